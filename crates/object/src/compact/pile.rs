//! A list of records of which most may wait in a scratch file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Pack, Packed, Scratch};

/// The most records that are written or read together.
const PAGE: usize = 1 << 9;
/// With fewer to a page, the notes of where they went would take too much room.
const LEAST_STORED: usize = 64;
/// So many are sorted in memory at a time.
const RUN: usize = 1 << 16;

/// A record in a scratch file.
pub type Stowed = [u64; 4];
const STOWED_SIZE: usize = size_of::<Stowed>();

/// A record that a scratch file can take.
pub trait Stow: Pack {
    /// All that it holds.
    fn stow(self) -> Stowed;

    /// The record that gave `words`. Zeros must give a harmless one, since they stand for lost bytes.
    fn unstow(words: Stowed) -> Self;
}

/// A list that is [packed](Packed) until it is [stored](Self::store). From then on it is quick only
/// when read in order, and its clones share what is stored.
#[derive(Clone)]
pub struct Pile<T: Stow> {
    shelf: Option<Box<Shelf<T>>>,
    /// Those after the shelf's.
    recent: Packed<T>,
}

#[derive(Clone)]
struct Shelf<T> {
    scratch: Scratch,
    pages: Vec<Page<T>>,
    count: usize,
}

#[derive(Clone)]
struct Page<T> {
    start: u64,
    /// The index of its first record.
    first: usize,
    count: usize,
    last: T,
}

/// A [`Pile`] as plain numbers.
#[derive(Serialize, Deserialize)]
pub(crate) struct ParkedPile {
    /// The start, the count and the last record of each.
    pages: Vec<(u64, usize, Stowed)>,
    recent: Vec<Stowed>,
}

/// Some records of a [`Pile`], in order.
#[derive(Clone)]
pub struct Walk<'a, T: Stow> {
    pile: &'a Pile<T>,
    indices: Range<usize>,
    /// The stored bytes of the next few, and how many of those are used up.
    fetched: (Vec<u8>, usize),
}

fn bytes_of<T: Stow>(record: T) -> [[u8; size_of::<u64>()]; 4] {
    record.stow().map(u64::to_ne_bytes)
}

#[inline]
fn record_of<T: Stow>(bytes: &[u8; STOWED_SIZE]) -> T {
    T::unstow(std::array::from_fn(|word| u64::from_ne_bytes(bytes.as_chunks().0[word])))
}

impl<T: Stow> Shelf<T> {
    fn new(scratch: &Scratch) -> Box<Self> {
        Box::new(Self { scratch: scratch.clone(), pages: Vec::new(), count: 0 })
    }

    /// A failure shows in the file's check.
    fn read(&self, page: &Page<T>, skipped: usize, most: usize) -> Vec<u8> {
        let start = page.start + (skipped * STOWED_SIZE) as u64;
        let length = (page.count - skipped).min(most) * STOWED_SIZE;
        self.scratch.read(start, length).unwrap_or_else(|| vec![0; length])
    }

    fn page_with(&self, index: usize) -> &Page<T> {
        &self.pages[self.pages.partition_point(|it| it.first <= index) - 1]
    }

    /// The first of `indices`, and those after it in its page.
    #[cold]
    fn fetch(&self, indices: &Range<usize>) -> Vec<u8> {
        let page = self.page_with(indices.start);
        self.read(page, indices.start - page.first, indices.len())
    }
}

impl<T: Stow> Pile<T> {
    #[inline]
    fn stored(&self) -> usize {
        self.shelf.as_ref().map_or(0, |shelf| shelf.count)
    }

    /// How many records it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.stored() + self.recent.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The file that it is stored in.
    pub fn scratch(&self) -> Option<&Scratch> {
        self.shelf.as_ref().map(|shelf| &shelf.scratch)
    }

    /// An empty one, which is stored from the start if it has a file.
    pub fn in_file(scratch: Option<&Scratch>) -> Self {
        Self { shelf: scratch.map(Shelf::new), recent: Packed::default() }
    }

    /// Moves its records to `scratch`, unless they are few. Later ones follow by themselves.
    pub fn store(&mut self, scratch: &Scratch) {
        if self.recent.len() < LEAST_STORED {
            return;
        }
        let shelf = self.shelf.get_or_insert_with(|| Shelf::new(scratch));
        let (mut done, total) = (0, self.recent.len());
        while done < total {
            let count = PAGE.min(total - done);
            let bytes: Vec<_> = self.recent.range(done..done + count).map(bytes_of).collect();
            let Some(start) = shelf.scratch.store(bytes.as_flattened().as_flattened()) else {
                break;
            };
            let last = self.recent.at(done + count - 1);
            shelf.pages.push(Page { start, first: shelf.count, count, last });
            (shelf.count, done) = (shelf.count + count, done + count);
        }
        if done > 0 {
            self.recent = self.recent.range(done..total).collect();
        }
    }

    /// What it takes to get it back, once all but a few records are in `scratch`.
    pub(crate) fn park(&mut self, scratch: &Scratch) -> ParkedPile {
        self.store(scratch);
        let pages = self.shelf.iter().flat_map(|shelf| &shelf.pages);
        let pages = pages.map(|page| (page.start, page.count, page.last.stow())).collect();
        ParkedPile { pages, recent: self.recent.iter().map(T::stow).collect() }
    }

    pub(crate) fn unpark(ParkedPile { pages, recent }: ParkedPile, scratch: &Scratch) -> Self {
        let mut pile = Self::from_iter(recent.into_iter().map(T::unstow));
        for (start, count, last) in pages {
            let shelf = pile.shelf.get_or_insert_with(|| Shelf::new(scratch));
            shelf.pages.push(Page { start, first: shelf.count, count, last: T::unstow(last) });
            shelf.count += count;
        }
        pile
    }

    /// Adds one at the end.
    #[inline]
    pub fn push(&mut self, record: T) {
        self.recent.push(record);
        // Once the file is full, the list grows past this size and is not tried again.
        if self.recent.len() == PAGE
            && let Some(scratch) = self.scratch().cloned()
        {
            self.store(&scratch);
        }
    }

    /// Adds the records of `other` at its end, each as `change` makes it. It is stored in `scratch` from then on.
    pub fn append(&mut self, other: Self, scratch: Option<&Scratch>, change: impl FnMut(T) -> T) {
        if let Some(scratch) = scratch.filter(|_| self.shelf.is_none()) {
            self.shelf = Some(Shelf::new(scratch));
            self.store(scratch);
        }
        self.extend(other.drain().map(change));
    }

    /// The record at `index`, which must exist.
    #[inline]
    pub fn at(&self, index: usize) -> T {
        match &self.shelf {
            Some(shelf) if index < shelf.count => {
                record_of(&shelf.fetch(&(index..index + 1)).as_chunks().0[0])
            }
            _ => self.recent.at(index - self.stored()),
        }
    }

    /// Each in turn.
    pub fn iter(&self) -> Walk<'_, T> {
        self.range(0..self.len())
    }

    /// Those with these indices.
    #[inline]
    pub fn range(&self, indices: Range<usize>) -> Walk<'_, T> {
        Walk { pile: self, indices, fetched: (Vec::new(), 0) }
    }

    /// A list of those with these indices, which shares the stored ones.
    pub fn part(&self, indices: Range<usize>) -> Self {
        let (mut part, mut next) = (Self::default(), indices.start);
        if let Some(shelf) = self.shelf.as_ref().filter(|_| indices.len() >= LEAST_STORED) {
            let (own, end) =
                (part.shelf.insert(Shelf::new(&shelf.scratch)), indices.end.min(shelf.count));
            while next < end {
                let page = shelf.page_with(next);
                let (skipped, count) = (next - page.first, end.min(page.first + page.count) - next);
                let last = if skipped + count == page.count { page.last } else { self.at(end - 1) };
                let start = page.start + (skipped * STOWED_SIZE) as u64;
                own.pages.push(Page { start, first: own.count, count, last });
                (own.count, next) = (own.count + count, next + count);
            }
        }
        part.extend(self.range(next..indices.end));
        part
    }

    /// Each in turn, while the list gives its memory back.
    pub fn drain(self) -> impl Iterator<Item = T> {
        let stored = self.shelf.into_iter().flat_map(|shelf| {
            (0..shelf.pages.len()).flat_map(move |page| {
                let bytes = shelf.read(&shelf.pages[page], 0, PAGE);
                bytes.as_chunks().0.iter().map(record_of).collect::<Vec<T>>()
            })
        });
        stored.chain(self.recent.drain())
    }

    /// The index of the first that does not pass, if all that pass come first.
    #[inline]
    pub fn partition_point(&self, passes: impl Fn(T) -> bool) -> usize {
        if let Some(shelf) = &self.shelf
            && let Some(page) = shelf.pages.get(shelf.pages.partition_point(|it| passes(it.last)))
        {
            // Searches mostly follow each other through the list.
            let bytes = shelf.scratch.read_cached(page.start, page.count * STOWED_SIZE);
            let records = bytes.as_deref().unwrap_or_default().as_chunks().0;
            return page.first + records.partition_point(|it| passes(record_of(it)));
        }
        self.stored() + self.recent.partition_point(passes)
    }

    /// Changes each in turn.
    pub fn edit_all(&mut self, mut change: impl FnMut(&mut T)) {
        if let Some(shelf) = &mut self.shelf {
            for index in 0..shelf.pages.len() {
                let old = shelf.read(&shelf.pages[index], 0, PAGE);
                let page = &mut shelf.pages[index];
                let edited = old.as_chunks().0.iter().map(|bytes| {
                    page.last = record_of(bytes);
                    change(&mut page.last);
                    bytes_of(page.last)
                });
                let new: Vec<_> = edited.collect();
                if new.as_flattened().as_flattened() != old {
                    shelf.scratch.rewrite(page.start, new.as_flattened().as_flattened());
                }
            }
        }
        self.recent.edit_all(change);
    }

    /// Those with equal keys keep their order.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl Fn(T) -> K) {
        if self.shelf.is_none() {
            return self.recent.sort_by_key(key);
        } else if self.iter().is_sorted_by_key(&key) {
            return;
        }
        let empty = Self::in_file(self.scratch());
        let unsorted = std::mem::replace(self, empty);
        let runs = Runs::new(unsorted.drain(), self.scratch(), key);
        self.extend(runs.merged());
    }
}

/// Records that are sorted a part at a time.
pub struct Runs<T: Stow, F> {
    records: Pile<T>,
    key: F,
}

impl<T: Stow, K: Ord, F: Fn(T) -> K> Runs<T, F> {
    /// Each part but the last goes to `scratch`.
    pub fn new(unsorted: impl Iterator<Item = T>, scratch: Option<&Scratch>, key: F) -> Self {
        let (mut unsorted, mut records) = (unsorted.peekable(), Pile::default());
        while unsorted.peek().is_some() {
            if let Some(scratch) = scratch {
                records.store(scratch);
            }
            let mut run: Packed<T> = unsorted.by_ref().take(RUN).collect();
            run.sort_by_key(&key);
            records.recent.extend(run.iter());
        }
        Self { records, key }
    }

    /// All of them in order. Those with equal keys keep their order.
    pub fn merged(&self) -> impl Iterator<Item = T> {
        let (count, starts) = (self.records.len(), (0..self.records.len()).step_by(RUN));
        merged(
            starts.map(move |start| self.records.range(start..count.min(start + RUN))),
            &self.key,
        )
    }
}

/// The items of several sorted runs in order. Of equal ones, that of the earlier run comes first.
pub(super) fn merged<T: Copy, K: Ord>(
    runs: impl Iterator<Item = impl Iterator<Item = T>>,
    key: impl Fn(T) -> K,
) -> impl Iterator<Item = T> {
    let mut runs: Vec<_> = runs.map(Iterator::peekable).collect();
    let heads = runs.iter_mut().enumerate();
    let mut heads: BinaryHeap<Reverse<(K, usize)>> =
        heads.filter_map(|(number, run)| Some(Reverse((key(*run.peek()?), number)))).collect();
    std::iter::from_fn(move || {
        let mut least = heads.peek_mut()?;
        let run = &mut runs[least.0.1];
        let item = run.next();
        match run.peek() {
            Some(&next) => least.0.0 = key(next),
            None => drop(PeekMut::pop(least)),
        }
        item
    })
}

impl<T: Stow> Iterator for Walk<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        let (wanted, index) = (self.indices.clone(), self.indices.next()?);
        let Some(shelf) = self.pile.shelf.as_ref().filter(|shelf| index < shelf.count) else {
            return Some(self.pile.recent.at(index - self.pile.stored()));
        };
        let (bytes, used) = &mut self.fetched;
        if bytes.len() == *used * STOWED_SIZE {
            (*bytes, *used) = (shelf.fetch(&wanted), 0);
        }
        *used += 1;
        Some(record_of(&bytes.as_chunks().0[*used - 1]))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl<T: Stow> ExactSizeIterator for Walk<'_, T> {}

impl<T: Stow> Default for Pile<T> {
    fn default() -> Self {
        Self::in_file(None)
    }
}

impl<T: Stow> Extend<T> for Pile<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, records: I) {
        records.into_iter().for_each(|record| self.push(record));
    }
}

impl<T: Stow> FromIterator<T> for Pile<T> {
    fn from_iter<I: IntoIterator<Item = T>>(records: I) -> Self {
        Self { shelf: None, recent: records.into_iter().collect() }
    }
}

impl<T: Stow + fmt::Debug> fmt::Debug for Pile<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Stow for u64 {
        fn stow(self) -> Stowed {
            [0, 0, self, 0]
        }

        fn unstow(words: Stowed) -> Self {
            words[2]
        }
    }

    #[test]
    fn it_is_like_a_list_in_memory_even_if_its_file_is_full() {
        let named = tempfile::NamedTempFile::new().unwrap();
        let (read_only, writable) = (std::fs::File::open(named.path()), named.reopen());
        for (file, has_room) in [(read_only, false), (writable, true)] {
            let (scratch, mut random) = (Scratch::new(file.unwrap()), fastrand::Rng::with_seed(5));
            let (mut pile, mut plain) = (Pile::default(), Vec::new());
            while plain.len() < 2 * RUN + 9 {
                let more: Vec<u64> =
                    (0..random.usize(..3 * PAGE)).map(|_| random.u64(..)).collect();
                let mut other = Pile::from_iter(more.iter().copied());
                if random.bool() {
                    other.store(&scratch);
                }
                pile.append(other, Some(&scratch), |number| !number);
                plain.extend(more.iter().map(|number| !number));
            }
            assert_eq!(pile.recent.len() < PAGE, has_room);
            pile.sort_by_key(|number| number % 1000);
            plain.sort_by_key(|number| number % 1000);
            let halve = |number: &mut u64| *number = *number % 1000 / 2;
            assert!(pile.iter().eq(plain.iter().copied()));
            pile.edit_all(halve);
            plain.iter_mut().for_each(halve);
            for least in 0..=500 {
                let start = pile.partition_point(|number| number < least);
                assert_eq!(start, plain.partition_point(|&number| number < least));
                let some = start..plain.len().min(start + random.usize(..2 * PAGE));
                let part = pile.part(some.clone());
                let below = |bound: u64| plain[some.clone()].partition_point(|&it| it < bound);
                assert_eq!(part.partition_point(|it| it < least + 2), below(least + 2));
                assert!(part.iter().eq(pile.range(some.clone())));
                assert!(pile.range(some.clone()).eq(plain[some].iter().copied()));
                assert_eq!(pile.at(start.max(1) - 1), plain[start.max(1) - 1]);
            }
            assert!(pile.drain().eq(plain) && scratch.check().is_ok());
        }
    }
}
