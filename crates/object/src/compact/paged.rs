//! A list whose start is in memory, and whose rest lies in a scratch file.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::pages::{Page, Pages};
use super::pile::merged;
use super::{List, Numbers, Pack, Packed, Scratch, Vector};

/// The most bytes of usual items in a page.
const PAGE_SIZE: usize = 1 << 12;
/// At least so many items are sorted in memory at a time.
pub(crate) const SHORTEST_RUN: usize = 1 << 15;

/// Any item can be read and changed, and quickly if it is near one of the last. Without a scratch file it
/// is just an `L`. Items that the file has lost read as defaults.
pub struct Paged<T, L = Vec<T>> {
    held: L,
    rest: Option<Box<Rest<L>>>,
    item: PhantomData<T>,
}

/// A [`Paged`] list of records in their short forms.
pub type PagedPack<T> = Paged<T, Packed<T>>;

/// A [`Paged`] list of plain numbers.
pub type PagedNumbers<T> = Paged<T, Numbers<T>>;

struct Rest<L> {
    scratch: Scratch,
    /// How many items may be held.
    allowance: usize,
    count: usize,
    pages: Mutex<Pages<L>>,
}

impl<L: Page> Rest<L> {
    /// The page for the item at `index`, which may be the next, for a change.
    #[inline]
    fn page_for(&mut self, index: usize, stand_in: fn() -> L) -> &mut L {
        self.pages.get_mut().unwrap_or_else(PoisonError::into_inner).edit(index, stand_in)
    }
}

impl<T: Copy + Default, L: List<T>> Paged<T, L> {
    /// How many items a page has.
    const PAGE: usize = 1 << (PAGE_SIZE / L::ITEM_SIZE).ilog2();

    /// An empty one, which holds what `scratch` [allows](Scratch::allowance).
    pub fn new(scratch: Option<&Scratch>) -> Self {
        let mut list = Self::default();
        list.overflow_to(scratch);
        list
    }

    /// An empty one, which holds nothing if it has a file.
    pub fn in_file(scratch: Option<&Scratch>) -> Self {
        let mut list = Self::new(scratch);
        list.rest.iter_mut().for_each(|rest| rest.allowance = 0);
        list
    }

    /// Gives it a file for later items, unless it has one.
    pub fn overflow_to(&mut self, scratch: Option<&Scratch>) {
        if let Some(scratch) = scratch.filter(|_| self.rest.is_none()) {
            let (allowance, pages) =
                (scratch.allowance(), Pages::new(scratch.clone(), Self::PAGE).into());
            self.rest = Some(Rest { scratch: scratch.clone(), allowance, count: 0, pages }.into());
        }
    }

    /// The file for its rest.
    pub fn scratch(&self) -> Option<&Scratch> {
        self.rest.as_ref().map(|rest| &rest.scratch)
    }

    /// How many items it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.held.count() + self.rest.as_ref().map_or(0, |rest| rest.count)
    }

    /// Whether it has none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether all are in memory.
    #[inline]
    pub fn is_held(&self) -> bool {
        self.rest.as_ref().is_none_or(|rest| rest.count == 0)
    }

    /// The item at `index`, which must exist.
    #[inline]
    pub fn at(&self, index: usize) -> T {
        if index < self.held.count() { self.held.at(index) } else { self.paged_at(index) }
    }

    #[inline(never)]
    fn paged_at(&self, index: usize) -> T {
        self.read_page(index, 1, L::at)
    }

    /// The item at `index`, if it exists.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        (index < self.len()).then(|| self.at(index))
    }

    /// Has the processor fetch the item at `index`, if that is held.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        self.held.prefetch(index);
    }

    /// Each in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {
        self.range(0..self.len())
    }

    /// Those with these indices.
    pub fn range(
        &self,
        indices: Range<usize>,
    ) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {
        indices.map(|index| self.at(index))
    }

    /// The index of the first that does not pass, if all that pass come first.
    pub fn partition_point(&self, passes: impl Fn(T) -> bool) -> usize {
        self.partition_point_in(0..self.len(), passes)
    }

    /// The same among those with these indices.
    pub fn partition_point_in(&self, indices: Range<usize>, passes: impl Fn(T) -> bool) -> usize {
        let Range { mut start, mut end } = indices;
        while start < end {
            let middle = start.midpoint(end);
            (start, end) =
                if passes(self.at(middle)) { (middle + 1, end) } else { (start, middle) };
        }
        start
    }

    /// Changes the item at `index`.
    #[inline]
    pub fn edit<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        let (list, index) = self.list_with(index);
        list.edit(index, change)
    }

    /// Replaces the item at `index`.
    #[inline]
    pub fn set(&mut self, index: usize, item: T) {
        self.edit(index, |old| *old = item);
    }

    /// Changes each in turn. A page in which none changes is not written again.
    pub fn edit_all(&mut self, mut change: impl FnMut(&mut T))
    where
        T: PartialEq,
    {
        for index in 0..self.len() {
            let old = self.at(index);
            let mut new = old;
            change(&mut new);
            if new != old {
                self.set(index, new);
            }
        }
    }

    /// Adds one at the end.
    #[inline]
    pub fn push(&mut self, item: T) {
        match &mut self.rest {
            Some(rest)
                if rest.count > 0
                    || !Scratch::allows(rest.allowance, self.held.count(), self.held.size()) =>
            {
                rest.page_for(rest.count, Self::stand_in).push(item);
                rest.count += 1;
            }
            _ => self.held.push(item),
        }
    }

    /// Adds defaults until it has `count` items.
    #[inline]
    pub fn fill_up(&mut self, count: usize) {
        (self.len()..count).for_each(|_| self.push(T::default()));
    }

    /// One with `count` defaults.
    pub fn filled(scratch: Option<&Scratch>, count: usize) -> Self {
        let mut list = Self::new(scratch);
        list.fill_up(count);
        list
    }

    /// One with these items.
    pub fn gathered(scratch: Option<&Scratch>, items: impl IntoIterator<Item = T>) -> Self {
        let mut list = Self::new(scratch);
        list.extend(items);
        list
    }

    fn stand_in() -> L {
        let mut page = L::default();
        (0..Self::PAGE).for_each(|_| page.push(T::default()));
        page
    }

    /// Shows the page with the item at `index`, which is not held, and the index within that. So many
    /// items are `wanted` from there on.
    #[inline]
    fn read_page<R>(&self, index: usize, wanted: usize, read: impl FnOnce(&L, usize) -> R) -> R {
        let index = index - self.held.count();
        let rest = self.rest.as_ref().filter(|rest| index < rest.count).expect("the item exists");
        let mut pages = rest.pages.lock().unwrap_or_else(PoisonError::into_inner);
        pages.credit(wanted - 1);
        read(pages.get(index, Self::stand_in), index % Self::PAGE)
    }

    /// The list with the item at `index`, for a change, and the index within that.
    #[inline]
    fn list_with(&mut self, index: usize) -> (&mut L, usize) {
        match (index.checked_sub(self.held.count()), &mut self.rest) {
            (Some(index), Some(rest)) if index < rest.count => {
                (rest.page_for(index, Self::stand_in), index % Self::PAGE)
            }
            _ => (&mut self.held, index),
        }
    }
}

impl<T: Copy + Default, V: Vector<T>> Paged<T, V> {
    /// The item at `index`, for a change.
    #[inline]
    pub fn at_mut(&mut self, index: usize) -> &mut T {
        let (list, index) = self.list_with(index);
        &mut list.borrow_mut()[index]
    }

    /// Adds these at the end.
    #[inline]
    pub fn extend_from_slice(&mut self, mut items: &[T]) {
        while let Some((&first, others)) = items.split_first() {
            self.push(first);
            items = others;
            if let Some(rest) = self.rest.as_mut().filter(|rest| rest.count > 0) {
                let fitting;
                (fitting, items) =
                    items.split_at(items.len().min(rest.count.wrapping_neg() % Self::PAGE));
                rest.page_for(rest.count - 1, Self::stand_in)
                    .borrow_mut()
                    .extend_from_slice(fitting);
                rest.count += fitting.len();
            }
        }
    }

    /// Takes the last.
    pub fn pop(&mut self) -> Option<T> {
        let Some(rest) = self.rest.as_mut().filter(|rest| rest.count > 0) else {
            return self.held.borrow_mut().pop();
        };
        rest.count -= 1;
        rest.page_for(rest.count, Self::stand_in).borrow_mut().pop()
    }

    /// A copy of those with these indices.
    pub fn to_vec(&self, indices: Range<usize>) -> Vec<T> {
        let mut all = Vec::with_capacity(indices.len());
        self.show(indices, |some| all.extend_from_slice(some));
        all
    }

    /// Shows them, some at a time. `see` must not use this list.
    #[inline]
    pub(super) fn show(&self, mut indices: Range<usize>, mut see: impl FnMut(&[T])) {
        while !indices.is_empty() {
            let mut show_from = |list: &V, first: usize| {
                let rest: &[T] = &list.borrow()[first..];
                let count = rest.len().min(indices.len());
                see(&rest[..count]);
                count
            };
            indices.start += match indices.start < self.held.count() {
                true => show_from(&self.held, indices.start),
                false => self.read_page(indices.start, indices.len(), show_from),
            };
        }
    }

    /// Those with equal keys keep their order.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl Fn(T) -> K) {
        if self.is_held() {
            return self.held.borrow_mut().sort_by_key(|&item| key(item));
        } else if self.iter().is_sorted_by_key(&key) {
            return;
        }
        let (count, length) = (self.len(), SHORTEST_RUN.max(self.held.count() / 4));
        let spans = (0..count).step_by(length).map(|start| start..count.min(start + length));
        let mut runs = Self::in_file(self.scratch());
        for mut run in spans.clone().map(|span| self.to_vec(span)) {
            run.sort_by_key(|&item| key(item));
            runs.extend(run);
        }
        *self = Self::new(self.scratch());
        self.extend(merged(spans.map(|span| runs.range(span)), key));
    }
}

impl<T: Pack + Default> PagedPack<T>
where
    Packed<T>: List<T>,
{
    /// Each in turn, while the list gives its memory back.
    pub fn drain(mut self) -> impl Iterator<Item = T> {
        let held = std::mem::take(&mut self.held);
        held.drain().chain((0..self.len()).map(move |index| self.at(index)))
    }
}

impl<T, L: Default> Default for Paged<T, L> {
    fn default() -> Self {
        L::default().into()
    }
}

impl<T, L> From<L> for Paged<T, L> {
    fn from(held: L) -> Self {
        Self { held, rest: None, item: PhantomData }
    }
}

impl<T: Copy + Default, L: List<T>> Extend<T> for Paged<T, L> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}

impl<T: Copy + Default, L: List<T>> Clone for Paged<T, L> {
    fn clone(&self) -> Self {
        Self::gathered(self.scratch(), self.iter())
    }
}

impl<T: Copy + Default + fmt::Debug, L: List<T>> fmt::Debug for Paged<T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;

    use super::*;

    #[test]
    fn it_is_like_a_list_in_memory_even_if_its_file_is_full() {
        let named = tempfile::NamedTempFile::new().unwrap();
        for file in [File::open(named.path()), named.reopen()] {
            let (scratch, mut random) = (Scratch::new(file.unwrap()), fastrand::Rng::with_seed(5));
            scratch.restart(777);
            let (mut list, mut plain) = (Paged::<u64>::new(Some(&scratch)), Vec::new());
            while plain.len() < 3 * SHORTEST_RUN {
                list.push(*plain.push_mut(random.u64(..100)));
                while random.u8(..3) == 0 {
                    assert_eq!(list.pop(), plain.pop());
                }
                if random.u8(..40) == 0 && !plain.is_empty() {
                    let (index, large) = (random.usize(..plain.len()), random.u64(..));
                    assert_eq!(std::mem::replace(list.at_mut(index), large), plain[index]);
                    plain[index] = large;
                }
            }
            assert_eq!((list.held.len(), list.get(plain.len())), (777, None));
            list.sort_by_key(|number| number % 1000);
            plain.sort_by_key(|number| number % 1000);
            assert!(list.clone().iter().eq(plain.iter().copied()));
            list.edit_all(|number| *number %= 1000);
            plain.iter_mut().for_each(|number| *number %= 1000);
            for least in 0..=1000 {
                let start = list.partition_point(|number| number < least);
                assert_eq!(start, plain.partition_point(|&number| number < least));
                let some = start..plain.len().min(start + random.usize(..2000));
                assert_eq!(list.to_vec(some.clone()), plain[some]);
            }
            assert!(scratch.check().is_ok());
        }
    }

    #[test]
    fn long_records_count_against_the_allowance_and_lost_ones_are_defaults() {
        let named = tempfile::NamedTempFile::new().unwrap();
        let scratch = Scratch::new(File::create(named.path()).unwrap());
        scratch.restart(1000);
        let mut damaged = PagedPack::gathered(Some(&scratch), 0..9000u64);
        assert!(damaged.held.len() < 1000 && scratch.check().is_ok());
        assert_eq!((damaged.at(5), damaged.at(2000)), (5, 0));
        damaged.extend(0..9000);
        assert_eq!((damaged.at(9000), damaged.drain().count()), (0, 18_000));
        assert!(scratch.check().is_err());
    }
}
