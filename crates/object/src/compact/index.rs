//! A hash table of four bytes an entry. Unlike `hashbrown`'s, a search reads one place in memory, and
//! that can be fetched ahead.

use std::cell::Cell;

const EMPTY: u32 = 0;

/// Finds the number of an item in a list that is kept elsewhere, by linear probing.
#[derive(Default)]
pub struct HashIndex {
    /// A number, counted from 1. The bits above it are those of the hash, which saves looks at wrong items.
    entries: Vec<Cell<u32>>,
    number_bits: u32,
    capacity: usize,
}

impl HashIndex {
    /// Hashes that differ only in these bits and in the upper ones of their low word get places side by side.
    pub const NEARBY: u64 = 0x3f;

    /// It has room for the numbers below `capacity`, and never grows.
    pub fn new(capacity: usize) -> Self {
        let entries =
            vec![Cell::new(EMPTY); capacity + capacity * 2 / 3 + Self::NEARBY as usize + 1];
        Self { entries, number_bits: ((capacity + 1).next_power_of_two() - 1) as u32, capacity }
    }

    /// The first number that it has no room for.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    fn home(&self, hash: u64) -> usize {
        let spread = (self.entries.len() as u64).saturating_sub(Self::NEARBY);
        ((((hash >> u32::BITS) * spread) >> u32::BITS) + (hash & Self::NEARBY)) as usize
    }

    /// The entry for an item with this hash that `is_it` accepts, or else the empty one where it would go.
    #[inline]
    fn search(&self, hash: u64, is_it: impl Fn(usize) -> bool) -> Option<&Cell<u32>> {
        let mut place = self.home(hash);
        loop {
            let entry = self.entries.get(place)?;
            let is_alike = (entry.get() ^ hash as u32) & !self.number_bits == 0;
            if entry.get() == EMPTY || is_alike && self.number(entry).is_some_and(&is_it) {
                return Some(entry);
            }
            place = if place + 1 == self.entries.len() { 0 } else { place + 1 };
        }
    }

    #[inline]
    fn number(&self, entry: &Cell<u32>) -> Option<usize> {
        ((entry.get() & self.number_bits) as usize).checked_sub(1)
    }

    /// The number of an item with this hash. `is_it` is asked about those that may be the one.
    #[inline]
    pub fn find(&self, hash: u64, is_it: impl Fn(usize) -> bool) -> Option<usize> {
        self.number(self.search(hash, is_it)?)
    }

    /// Adds a new number that it has room for, unless it [finds](Self::find) one. Returns whether it did.
    #[inline]
    pub fn insert(&self, hash: u64, number: usize, is_it: impl Fn(usize) -> bool) -> bool {
        assert!(number < self.capacity);
        let free = self.search(hash, is_it).filter(|entry| entry.get() == EMPTY);
        free.inspect(|it| it.set(hash as u32 & !self.number_bits | (number as u32 + 1))).is_some()
    }

    /// Has the processor fetch the first entries that a search for this hash will read.
    #[inline]
    pub fn prefetch(&self, hash: u64) {
        const USUAL_PROBES: usize = 8;
        prefetch_index::prefetch_index(&self.entries, self.home(hash));
        prefetch_index::prefetch_index(&self.entries, self.home(hash) + USUAL_PROBES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_index_finds_each_number_even_among_equal_hashes() {
        assert_eq!(HashIndex::default().find(7, |_| true), None);
        for count in [1, 7, 8, 1000] {
            let (index, hash) =
                (HashIndex::new(count), |it: usize| !(it as u64 / 30).wrapping_mul(!0 / 77));
            assert!((0..count).all(|number| index.insert(hash(number), number, |_| false)));
            assert!((0..count).all(|own| index.find(hash(own), |it| it == own) == Some(own)));
            assert_eq!(index.find(hash(0), |it| it >= count), None);
            assert!(!index.insert(hash(0), 0, |it| it == 0));
        }
    }
}
