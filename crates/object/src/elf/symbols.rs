//! The symbols of a file.

use std::borrow::Cow;
use std::cell::Cell;
use std::hash::BuildHasher;

use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};

use super::Place;
use super::abi::{self, SymbolBind, SymbolType, SymbolVisibility};
use crate::compact::{
    HashIndex, Pack, Packed, Paged, PagedPack, PagedTexts, Scratch, Texts, ahead, prefetch_ends,
};

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Meaning {
    /// Something in another file.
    #[default]
    Undefined,
    /// A number.
    Number(u64),
    /// A place in this file.
    Place(Place),
    /// A reserved section index, such as that of common symbols, and the value that goes with it.
    Special(u16, u64),
}

/// A symbol, but for its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Symbol {
    /// What it stands for.
    pub meaning: Meaning,
    /// Its size.
    pub size: u64,
    /// Its type.
    #[serde(with = "SerdeType")]
    pub kind: SymbolType,
    /// Its binding.
    #[serde(with = "SerdeBind")]
    pub binding: SymbolBind,
    /// Its visibility.
    #[serde(with = "SerdeVisibility")]
    pub visibility: SymbolVisibility,
}

/// Lets `serde` take a [`SymbolType`].
#[derive(Serialize, Deserialize)]
#[serde(remote = "SymbolType")]
pub struct SerdeType(u8);

#[derive(Serialize, Deserialize)]
#[serde(remote = "SymbolBind")]
struct SerdeBind(u8);

#[derive(Serialize, Deserialize)]
#[serde(remote = "SymbolVisibility")]
struct SerdeVisibility(u8);

impl Symbol {
    /// Where it lies, if in a section.
    #[inline]
    pub fn place(self) -> Option<Place> {
        if let Meaning::Place(place) = self.meaning { Some(place) } else { None }
    }

    /// Whether a loader can see it.
    pub fn is_exported(self) -> bool {
        self.binding != abi::STB_LOCAL
            && [abi::STV_DEFAULT, abi::STV_PROTECTED].contains(&self.visibility)
    }

    /// Whether a loader may take it from another file.
    pub fn is_replaceable(self) -> bool {
        self.meaning == Meaning::Undefined
            || self.is_exported() && self.visibility == abi::STV_DEFAULT
    }
}

/// A [`Symbol`] with small numbers, or a number of any size that has no size of its own.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ShortSymbol {
    class: Class,
    /// The value, and then the section and the size in 16 bits each. A number takes both words.
    words: [u32; 2],
    /// The type, the binding and the visibility.
    marks: [u8; 3],
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Class {
    Undefined,
    Number,
    Place,
    Special,
}

const _: () = assert!(Packed::<Symbol>::SHORT_SIZE == 12);

impl Pack for Symbol {
    type Short = ShortSymbol;

    #[inline]
    fn pack(self) -> Option<ShortSymbol> {
        let Self { meaning, size, kind, binding, visibility } = self;
        let small = |section: u16, value: i64| {
            let (value, size) = (i32::try_from(value).ok()?, u16::try_from(size).ok()?);
            Some([value as u32, u32::from(section) << 16 | u32::from(size)])
        };
        let (class, words) = match meaning {
            Meaning::Undefined => (Class::Undefined, small(0, 0)?),
            Meaning::Number(_) if size != 0 => return None,
            Meaning::Number(number) => (Class::Number, [number as u32, (number >> 32) as u32]),
            Meaning::Place(it) => (Class::Place, small(it.section.try_into().ok()?, it.offset)?),
            Meaning::Special(section, value) => (Class::Special, small(section, value as i64)?),
        };
        Some(ShortSymbol { class, words, marks: [kind.0, binding.0, visibility.0] })
    }

    #[inline]
    fn unpack(short: ShortSymbol) -> Self {
        let ShortSymbol { class, words: [low, high], marks: [kind, binding, visibility] } = short;
        let (value, section, size) = (i64::from(low as i32), (high >> 16) as u16, high as u16);
        let (meaning, size) = match class {
            Class::Undefined => (Meaning::Undefined, size),
            Class::Number => (Meaning::Number(u64::from(high) << 32 | u64::from(low)), 0),
            Class::Place => {
                (Meaning::Place(Place { section: section.into(), offset: value }), size)
            }
            Class::Special => (Meaning::Special(section, value as u64), size),
        };
        Self {
            meaning,
            size: size.into(),
            kind: SymbolType(kind),
            binding: SymbolBind(binding),
            visibility: SymbolVisibility(visibility),
        }
    }
}

/// A list of symbols with their names.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    names: PagedTexts,
    all: PagedPack<Symbol>,
}

impl Symbols {
    /// The list of `all`, which have `names` in turn.
    pub fn new(names: PagedTexts, all: PagedPack<Symbol>) -> Self {
        debug_assert_eq!(names.len(), all.len());
        Self { names, all }
    }

    /// An empty list, which holds none if it has a file.
    pub(super) fn in_file(scratch: Option<&Scratch>) -> Self {
        Self::new(PagedTexts::in_file(scratch), Paged::in_file(scratch))
    }

    /// Gives it a file for later symbols, and for the tables that are made of them.
    pub fn overflow_to(&mut self, scratch: Option<&Scratch>) {
        self.names.overflow_to(scratch);
        self.all.overflow_to(scratch);
    }

    /// That file.
    pub fn scratch(&self) -> Option<&Scratch> {
        self.all.scratch()
    }

    /// Whether all are in memory.
    pub(super) fn are_held(&self) -> bool {
        self.all.is_held() && self.names.held().len() == self.len()
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// The symbol at `index`.
    #[inline]
    pub fn at(&self, index: usize) -> Symbol {
        self.all.at(index)
    }

    /// The name of the symbol at `index`.
    #[inline]
    pub fn name(&self, index: usize) -> Cow<'_, str> {
        self.names.at(index)
    }

    /// The names of them all.
    pub fn names(&self) -> &PagedTexts {
        &self.names
    }

    /// Each in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Symbol> + DoubleEndedIterator + Clone {
        self.all.iter()
    }

    /// Each in turn, with its name.
    pub fn named(
        &self,
    ) -> impl ExactSizeIterator<Item = (Cow<'_, str>, Symbol)> + DoubleEndedIterator {
        self.names.iter().zip(self.all.iter())
    }

    /// Has the processor fetch the symbol at `index`.
    #[inline]
    pub(super) fn prefetch(&self, index: usize) {
        self.all.prefetch(index);
    }

    /// The same items, with the symbol and the name at the `index` of each fetched [`ahead`].
    pub fn fetched<T: Copy>(
        &self,
        items: impl Iterator<Item = T>,
        index: impl Fn(T) -> Option<usize> + Copy,
    ) -> impl Iterator<Item = T> {
        let names = self.names.held();
        let located = ahead(items, move |item| {
            if let Some(index) = index(item) {
                self.prefetch(index);
                names.prefetch_span(index);
            }
        });
        ahead(located, move |item| {
            prefetch_ends(
                index(item).filter(|&it| it < names.len()).map_or(&[], |it| names.bytes(it)),
            )
        })
    }

    /// Adds one at the end, and returns its index.
    pub fn push(&mut self, name: &str, symbol: Symbol) -> usize {
        self.names.push(name);
        self.all.push(symbol);
        self.len() - 1
    }

    /// Changes the symbol at `index`.
    pub fn edit<R>(&mut self, index: usize, change: impl FnOnce(&mut Symbol) -> R) -> R {
        self.all.edit(index, change)
    }

    /// Changes each in turn.
    pub fn edit_all(&mut self, change: impl FnMut(&mut Symbol)) {
        self.all.edit_all(change);
    }

    /// Gives the symbols at `indices` the names in `new`. The last for each counts.
    pub fn rename(&mut self, indices: &[usize], new: &Texts) {
        if indices.is_empty() {
            return;
        }
        let mut chosen = Paged::<Option<u32>>::filled(self.scratch(), self.len());
        indices.iter().zip(0..).for_each(|(&index, number)| chosen.set(index, Some(number)));
        let old = std::mem::replace(&mut self.names, PagedTexts::new(self.all.scratch()));
        let names = old.iter().zip(chosen.iter());
        self.names
            .extend(names.map(|(old, number)| number.map_or(old, |it| new[it as usize].into())));
    }

    /// Adds those of `others` that it lacks, and returns the index that each now has here.
    pub(super) fn merge(&mut self, others: &Self) -> Vec<u32> {
        let twins = self.twins_of(others).into_iter().zip(others.named());
        twins
            .map(|(twin, (name, it))| twin.unwrap_or_else(|| self.push(&name, it) as u32))
            .collect()
    }

    /// For each of `others`, the index of an equal symbol here. One of ours serves only once.
    fn twins_of(&self, others: &Self) -> Vec<Option<u32>> {
        let mut twins = vec![None; others.len()];
        if others.is_empty() {
            return twins;
        }
        let hasher = foldhash::quality::RandomState::default();
        let index = HashIndex::new(others.len());
        let hashes = |all| {
            ahead(Self::named(all).map(|it| hasher.hash_one(it)), |it| index.prefetch(it))
                .zip(0usize..)
        };
        let is_twin = |list: &Self, own: usize, other: usize| {
            list.at(own) == others.at(other) && list.name(own) == others.name(other)
        };
        for (hash, other) in hashes(others) {
            index.insert(hash, other, |earlier| is_twin(others, other, earlier));
        }
        let likely =
            hashes(self).filter_map(|(hash, own)| Some((hash, own, index.find(hash, |_| true)?)));
        let pairs = others.fetched(likely, |it| Some(it.2)).filter_map(|(hash, own, _)| {
            Some((own, index.find(hash, |other| is_twin(self, own, other))?))
        });
        let cells = Cell::from_mut(&mut twins[..]).as_slice_of_cells();
        for (own, other) in ahead(pairs, |(_, other)| prefetch_index(cells, other)) {
            cells[other].update(|earlier| earlier.or(Some(own as u32)));
        }
        twins
    }

    /// Keeps those whose indices pass.
    pub(crate) fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        let kept = (0..self.len()).filter(|&it| is_kept(it)).map(|it| self.at(it));
        self.all = Paged::gathered(self.scratch(), kept);
        self.names.retain(is_kept);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_pairs_each_symbol_once() {
        let list = |all: &[(&str, u64)]| {
            let mut list = Symbols::default();
            for &(name, size) in all {
                list.push(name, Symbol { size, ..Symbol::default() });
            }
            list
        };
        let mut own = list(&[("a", 1), ("b", 1), ("b", 1), ("c", 1)]);
        assert_eq!(own.merge(&list(&[("c", 1), ("a", 2), ("b", 1), ("c", 1)])), [3, 4, 1, 5]);
        assert!(own.names().iter().eq(["a", "b", "b", "c", "a", "c"]));
    }

    #[test]
    fn a_list_gives_back_numbers_of_any_size() {
        let numbers = [0, 0xffff, 1 << 16, (1 << 31) - 1, 1 << 31, 1 << 32, !(1 << 31), u64::MAX];
        let mut all = Vec::new();
        for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
            let place = Meaning::Place(Place { section: b as usize, offset: a as i64 });
            for meaning in [Meaning::Undefined, Meaning::Number(a), place, Meaning::Special(7, a)] {
                let symbol = Symbol { meaning, binding: abi::STB_WEAK, ..Symbol::default() };
                all.extend([symbol, Symbol { size: b, kind: abi::STT_FUNC, ..symbol }]);
            }
        }
        assert!(Packed::from_iter(all.clone()).iter().eq(all));
    }
}
