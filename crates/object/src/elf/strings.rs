//! Builds string tables.

use std::borrow::Cow;
use std::cell::Cell;

use super::Strings;
use super::endings::{self, Ending};
use super::shape::Sink;
use crate::compact::{Numbers, Paged, PagedNumbers, Scratch, Texts, ahead, delayed, prefetch_ends};

pub struct StringTable {
    /// Unless it is [unwritten](Numbered::unwritten).
    pub bytes: Option<Vec<u8>>,
    pub size: u64,
    /// Where each use finds its string, or [`EMPTY`].
    offsets: PagedNumbers<u32>,
    /// Where an empty one is found.
    empty: u32,
}

/// Strings that are looked up by their numbers, since a list of them would be large.
#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    pub count: usize,
    pub get: &'a dyn Fn(usize) -> Cow<'a, [u8]>,
    /// Has the processor fetch what `get` needs to find one.
    pub prepare: &'a dyn Fn(usize),
}

/// Stands for the offset of an empty name, which only the complete table shows.
const EMPTY: u32 = u32::MAX;

impl Strings {
    /// The table in this order. If that is the order of use, it is unwritten.
    pub(super) fn build(
        &self,
        uses: Numbered<'_>,
        is_headless: bool,
        scratch: Option<&Scratch>,
    ) -> StringTable {
        let mut bytes = vec![0; usize::from(!is_headless)];
        let offsets = match self {
            Self::AsUsed => return uses.unwritten(is_headless, scratch),
            Self::Merged => merged(&mut bytes, uses),
            Self::Listed(strings) => listed(&mut bytes, strings, uses),
        };
        let (size, empty) = (bytes.len() as u64, memchr::memchr(0, &bytes).unwrap_or(0) as u32);
        StringTable { bytes: Some(bytes), size, offsets: Numbers(offsets).into(), empty }
    }
}

impl StringTable {
    /// Where the use with this number finds its string.
    #[inline]
    pub fn offset(&self, number: usize) -> u32 {
        Some(self.offsets.at(number)).filter(|&it| it != EMPTY).unwrap_or(self.empty)
    }
}

impl<'a> Numbered<'a> {
    /// Each item with the string of its `number`, which is fetched [`ahead`].
    pub fn with_strings<T: Copy>(
        self,
        items: impl Iterator<Item = T>,
        number: impl Fn(T) -> usize + Copy,
    ) -> impl Iterator<Item = (T, Cow<'a, [u8]>)> {
        let prepared = ahead(items, move |item| (self.prepare)(number(item)));
        let strings = prepared.map(move |item| (item, (self.get)(number(item))));
        delayed(strings.inspect(|(_, string)| prefetch_ends(string)))
    }

    /// The table in the order of use, without the bytes that [`Self::write`] gives.
    fn unwritten(self, is_headless: bool, scratch: Option<&Scratch>) -> StringTable {
        let (mut size, mut empty) = (u32::from(!is_headless), (!is_headless).then_some(0));
        let offsets = self.offsets(|name| {
            empty.get_or_insert_with(|| memchr::memchr(0, name).unwrap_or(name.len()) as u32);
            let next = size + name.len() as u32 + 1;
            std::mem::replace(&mut size, next)
        });
        let offsets = Paged::gathered(scratch, offsets);
        StringTable { bytes: None, size: size.into(), offsets, empty: empty.unwrap_or(0) }
    }

    pub fn write(self, is_headless: bool, out: &mut Sink<'_>) {
        out(if is_headless { &[] } else { &[0] });
        for name in self.iter().filter(|name| !name.is_empty()) {
            out(&name);
            out(&[0]);
        }
    }

    fn iter(self) -> impl Iterator<Item = Cow<'a, [u8]>> {
        self.with_strings(0..self.count, |number| number).map(|(_, string)| string)
    }

    /// What `find` gives for each that is not empty.
    fn offsets(self, mut find: impl FnMut(&[u8]) -> u32) -> impl Iterator<Item = u32> {
        self.iter().map(move |name| if name.is_empty() { EMPTY } else { find(&name) })
    }
}

/// Stores only the names that are no other's end, in the order of their ends. To visit the names
/// themselves in that order would miss the cache each time, so they get their places by their lengths.
fn merged(bytes: &mut Vec<u8>, uses: Numbered<'_>) -> Vec<u32> {
    let order = endings::sorted(uses);
    let (mut offsets, mut size) = (Vec::with_capacity(uses.count), bytes.len() as u32);
    offsets.extend(uses.offsets(|name| name.len() as u32));
    for (number, is_end) in order.rev() {
        let length = offsets[number as usize];
        if length != EMPTY {
            size += if is_end { 0 } else { length + 1 };
            offsets[number as usize] = size - 1 - length;
        }
    }
    bytes.resize(size as usize, 0);
    let cells = Cell::from_mut(&mut bytes[..]).as_slice_of_cells();
    let placed = uses.iter().zip(&offsets).filter(|it| *it.1 != EMPTY);
    let placed = placed.map(|(name, &offset)| (&cells[offset as usize..][..name.len()], name));
    for (place, name) in delayed(placed.inspect(|it| prefetch_ends(it.0))) {
        place.iter().zip(&*name).for_each(|(cell, &byte)| cell.set(byte));
    }
    offsets
}

/// Stores `strings`, and after them each name that is the end of none.
fn listed(bytes: &mut Vec<u8>, strings: &Texts, uses: Numbered<'_>) -> Vec<u32> {
    let starts: Vec<u32> = strings.iter().map(|string| append(bytes, string.as_bytes())).collect();
    let (get, prepare) = (&|it| strings.bytes(it).into(), &|it| strings.prefetch_span(it));
    let by_end: Vec<(Ending, u32)> =
        endings::sorted(Numbered { count: strings.len(), get, prepare })
            .map(|(number, _)| (Ending::new(strings.bytes(number as usize), 0), number))
            .collect();
    let stored = |rank: usize| {
        by_end
            .get(rank)
            .map(|&(_, number)| (strings.bytes(number as usize), starts[number as usize]))
    };
    // A string that is stored several times serves its uses in turn.
    let mut served = vec![0u32; strings.len() + 1];
    uses.offsets(|name| {
        let wanted = Ending::new(name, 0);
        let first = by_end.partition_point(|&(own, number)| {
            own < wanted
                || own == wanted && backwards(strings.bytes(number as usize)).lt(backwards(name))
        });
        match (stored(first + served[first] as usize), stored(first)) {
            (Some((copy, start)), _) if copy == name => {
                served[first] += 1;
                start
            }
            (_, Some((string, start))) if string.ends_with(name) => {
                start + (string.len() - name.len()) as u32
            }
            _ => append(bytes, name),
        }
    })
    .collect()
}

fn backwards(string: &[u8]) -> impl Iterator<Item = u8> {
    string.iter().copied().rev()
}

fn append(bytes: &mut Vec<u8>, string: &[u8]) -> u32 {
    let offset = bytes.len() as u32;
    bytes.extend_from_slice(string);
    bytes.push(0);
    offset
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes with a bar for each zero, and the offsets.
    fn table(order: Strings, names: &[&str], is_headless: bool) -> (String, Vec<u32>) {
        let get = &|number: usize| names[number].as_bytes().into();
        let uses = Numbered { count: names.len(), get, prepare: &drop };
        let table = order.build(uses, is_headless, None);
        let bytes = table.bytes.clone().unwrap_or_else(|| {
            let mut bytes = Vec::new();
            uses.write(is_headless, &mut |some| bytes.extend_from_slice(some));
            bytes
        });
        assert_eq!(table.size, bytes.len() as u64);
        let offsets = (0..names.len()).map(|it| table.offset(it)).collect();
        (String::from_utf8(bytes).unwrap().replace('\0', "|"), offsets)
    }

    #[test]
    fn each_order_finds_every_name() {
        let table = |order: Strings| table(order, &[".text", "", ".rela.text", "a", "a"], false);
        assert_eq!(
            table(Strings::AsUsed),
            ("|.text|.rela.text|a|a|".into(), vec![1, 0, 7, 18, 20])
        );
        assert_eq!(table(Strings::Merged), ("|.rela.text|a|".into(), vec![6, 0, 1, 12, 12]));
        let listed = Strings::Listed(Texts::from_iter(["old", "a", ".rela.text"]).into());
        assert_eq!(table(listed), ("|old|a|.rela.text|".into(), vec![12, 0, 7, 5, 5]));
        let twice = Strings::Listed(Texts::from_iter(["a", "ba", "a"]).into());
        assert_eq!(table(twice), ("|a|ba|a|.text|.rela.text|".into(), vec![8, 0, 14, 1, 6]));
    }

    #[test]
    fn without_a_head_an_empty_name_is_the_first_zero() {
        let table = |names: &[&str]| table(Strings::AsUsed, names, true);
        assert_eq!(table(&[""]), ("".into(), vec![0]));
        assert_eq!(table(&["", "ab", "", "c"]), ("ab|c|".into(), vec![2, 0, 2, 3]));
        assert_eq!(table(&["a\0b", ""]), ("a|b|".into(), vec![0, 1]));
    }
}
