//! Finds a file's symbols by their names.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use crate::compact::HashIndex;
use crate::elf::Symbols;

/// Of the symbols with one name it knows the first.
pub struct ByName {
    indices: HashIndex,
    hasher: RandomState,
}

impl ByName {
    /// It knows those with these `indices`.
    pub fn new(symbols: &Symbols, indices: impl Iterator<Item = usize>) -> Self {
        let known = Self { indices: HashIndex::new(symbols.len()), hasher: RandomState::default() };
        for (index, name) in indices.map(|index| (index, symbols.name(index))) {
            known
                .indices
                .insert(known.hasher.hash_one(&*name), index, |it| symbols.name(it) == name);
        }
        known
    }

    /// The same, but for those without a place.
    pub fn placed(symbols: &Symbols, indices: impl Iterator<Item = usize>) -> Self {
        Self::new(symbols, indices.filter(|&index| symbols.at(index).place().is_some()))
    }

    pub fn find(&self, symbols: &Symbols, name: &str) -> Option<usize> {
        self.indices.find(self.hasher.hash_one(name), |it| symbols.name(it) == name)
    }
}
