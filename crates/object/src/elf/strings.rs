//! Builds string tables.

use std::cell::Cell;

use super::Strings;
use super::endings::{self, Ending};
use super::shape::Sink;
use crate::compact::{Texts, ahead, prefetch_ends};

pub struct StringTable {
    /// Unless it is [unwritten](Numbered::unwritten).
    pub bytes: Option<Vec<u8>>,
    /// Where each use finds its string.
    pub offsets: Vec<u32>,
}

/// Strings that are looked up by their numbers, since a list of them would be large.
#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    pub count: usize,
    pub get: &'a dyn Fn(usize) -> &'a [u8],
    /// Has the processor fetch what `get` needs to find one.
    pub prepare: &'a dyn Fn(usize),
}

/// The offset of an empty name, until the table is complete.
const EMPTY: u32 = u32::MAX;

impl Strings {
    pub(super) fn build(&self, uses: Numbered<'_>, is_headless: bool) -> StringTable {
        let mut bytes = vec![0; usize::from(!is_headless)];
        let offsets = match self {
            Self::AsUsed => uses.offsets(|name| append(&mut bytes, name)),
            Self::Merged => merged(&mut bytes, uses),
            Self::Listed(strings) => listed(&mut bytes, strings, uses),
        };
        let empty = memchr::memchr(0, &bytes).unwrap_or(0) as u32;
        StringTable::new(Some(bytes), offsets, empty)
    }
}

impl StringTable {
    /// Empty names get the offset `empty`.
    fn new(bytes: Option<Vec<u8>>, mut offsets: Vec<u32>, empty: u32) -> Self {
        offsets.iter_mut().filter(|it| **it == EMPTY).for_each(|offset| *offset = empty);
        Self { bytes, offsets }
    }
}

impl<'a> Numbered<'a> {
    /// Each item with the string of its `number`, which is fetched [`ahead`].
    pub fn with_strings<T: Copy>(
        self,
        items: impl Iterator<Item = T>,
        number: impl Fn(T) -> usize + Copy,
    ) -> impl Iterator<Item = (T, &'a [u8])> {
        let prepared = ahead(items, move |item| (self.prepare)(number(item)));
        ahead(prepared.map(move |item| (item, (self.get)(number(item)))), |it| prefetch_ends(it.1))
    }

    /// The table in the order of use, without the bytes that [`Self::write`] gives.
    pub fn unwritten(self, is_headless: bool) -> StringTable {
        let (mut size, mut empty) = (u32::from(!is_headless), (!is_headless).then_some(0));
        let offsets = self.offsets(|name| {
            empty.get_or_insert_with(|| memchr::memchr(0, name).unwrap_or(name.len()) as u32);
            let next = size + name.len() as u32 + 1;
            std::mem::replace(&mut size, next)
        });
        StringTable::new(None, offsets, empty.unwrap_or(0))
    }

    pub fn write(self, is_headless: bool, out: &mut Sink<'_>) {
        out(if is_headless { &[] } else { &[0] });
        for name in self.iter().filter(|name| !name.is_empty()) {
            out(name);
            out(&[0]);
        }
    }

    fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        self.with_strings(0..self.count, |number| number).map(|(_, string)| string)
    }

    /// What `find` gives for each that is not empty.
    fn offsets(self, mut find: impl FnMut(&[u8]) -> u32) -> Vec<u32> {
        self.iter().map(|name| if name.is_empty() { EMPTY } else { find(name) }).collect()
    }
}

/// Stores only the names that are no other's end, in the order of their ends. To visit the names
/// themselves in that order would miss the cache each time, so they get their places by their lengths.
fn merged(bytes: &mut Vec<u8>, uses: Numbered<'_>) -> Vec<u32> {
    let order = endings::sorted(uses);
    let (mut offsets, mut size) = (uses.offsets(|name| name.len() as u32), bytes.len() as u32);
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
    let placed = placed.map(|(name, &offset)| (name, &cells[offset as usize..][..name.len()]));
    for (name, place) in ahead(placed, |it| prefetch_ends(it.1)) {
        place.iter().zip(name).for_each(|(cell, &byte)| cell.set(byte));
    }
    offsets
}

/// Stores `strings`, and after them each name that is the end of none.
fn listed(bytes: &mut Vec<u8>, strings: &Texts, uses: Numbered<'_>) -> Vec<u32> {
    let starts: Vec<u32> = strings.iter().map(|string| append(bytes, string.as_bytes())).collect();
    let (get, prepare) = (&|it| strings.bytes(it), &|it| strings.prefetch_span(it));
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

    #[test]
    fn each_order_finds_every_name() {
        let uses = [".text", "", ".rela.text", "a", "a"];
        let table = |order: Strings| {
            let table = order.build(
                Numbered {
                    count: uses.len(),
                    get: &|number| uses[number].as_bytes(),
                    prepare: &drop,
                },
                false,
            );
            (String::from_utf8(table.bytes.unwrap()).unwrap().replace('\0', "|"), table.offsets)
        };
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
    fn an_unwritten_table_is_the_one_in_the_order_of_use() {
        let lists: [&[&str]; 4] = [&[], &[""], &["", "ab", "", "c", "ab"], &["a\0b", ""]];
        for (names, is_headless) in lists.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            let get = &|number: usize| names[number].as_bytes();
            let (uses, mut bytes) =
                (Numbered { count: names.len(), get, prepare: &drop }, Vec::new());
            uses.write(is_headless, &mut |some| bytes.extend_from_slice(some));
            let built = Strings::AsUsed.build(uses, is_headless);
            assert_eq!(
                (Some(bytes), uses.unwritten(is_headless).offsets),
                (built.bytes, built.offsets)
            );
        }
    }
}
