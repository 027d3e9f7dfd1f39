//! An index of names that takes 2.5 to 5 bytes of memory for each.
//!
//! Each so many names have a hash table of their own in the scratch file. A directory in memory says
//! which of those to ask, and for nearly every new name that it need ask none.

use crate::compact::{Paged, PagedNumbers, Scratch};

/// How many names share a table, and its size.
const GROUP: usize = 1 << 15;
const TABLE: usize = 2 * GROUP;
/// The directory's room doubles up to this, which is all that expansions may make. Then it grows by quarters.
const MOST_DOUBLED: usize = 1 << 21;

pub struct FarIndex {
    /// The number of a group, with bits of a hash above it. An empty entry is 0.
    directory: Vec<u16>,
    /// How many names that has room for.
    capacity: usize,
    /// Likewise a number within its group, with other bits.
    tables: PagedNumbers<u32>,
    /// What the directory takes of each name's hash, for when it grows.
    hashes: PagedNumbers<u32>,
}

/// The places of a table of `size` entries, from the one that `hash` picks on.
fn probes(hash: u32, size: usize) -> impl Iterator<Item = usize> {
    let home = ((u64::from(hash) * size as u64) >> u32::BITS) as usize;
    (home..size).chain(0..home)
}

/// The part of a hash for the directory, and that for a table.
fn halves(hash: u64) -> (u32, u32) {
    // Names that count up have hashes that do, which would crowd in these tables.
    let mixed = (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed >> u32::BITS) as u32, (mixed as u32).wrapping_mul(0x85eb_ca6b))
}

/// An entry of a table, but for its number. It is never empty.
fn table_tag(hash: u32) -> u32 {
    hash.wrapping_mul(GROUP as u32).max(GROUP as u32)
}

impl FarIndex {
    pub fn new(scratch: &Scratch) -> Self {
        let [tables, hashes] = [Some(scratch); 2].map(Paged::in_file);
        Self { directory: Vec::new(), capacity: 0, tables, hashes }
    }

    /// The bits of an entry of the directory that hold its group.
    fn group_bits(&self) -> u16 {
        (self.capacity.div_ceil(GROUP).next_power_of_two() - 1) as u16
    }

    /// The other bits, for this hash. They are never all 0.
    fn tag(&self, hash: u32) -> u16 {
        let unit = self.group_bits() + 1;
        (hash as u16).wrapping_mul(unit).max(unit)
    }

    /// The number of a name with this hash. `is_it` is asked about those that may be the one.
    pub fn find(&self, hash: u64, is_it: &dyn Fn(usize) -> bool) -> Option<usize> {
        let ((outer, inner), group_bits) = (halves(hash), self.group_bits());
        let (tag, entries) = (self.tag(outer), probes(outer, self.directory.len()));
        let entries = entries.map(|place| self.directory[place]).take_while(|&entry| entry != 0);
        entries.filter(|entry| entry & !group_bits == tag).find_map(|entry| {
            let group = usize::from(entry & group_bits);
            let entries = probes(inner, TABLE).map(|place| self.tables.at(group * TABLE + place));
            let numbers =
                entries.take_while(|&it| it != 0).map(|it| (it ^ table_tag(inner)) as usize);
            numbers.filter(|&it| it < GROUP).map(|it| group * GROUP + it).find(|&it| is_it(it))
        })
    }

    /// Adds the next number.
    pub fn push(&mut self, hash: u64) {
        let ((outer, inner), number) = (halves(hash), self.hashes.len());
        if number == self.capacity {
            self.grow();
        }
        self.hashes.push(outer);
        self.enter(outer, number);
        let start = number / GROUP * TABLE;
        self.tables.fill_up(start + TABLE);
        let mut places = probes(inner, TABLE).map(|place| start + place);
        if let Some(free) = places.find(|&place| self.tables.at(place) == 0) {
            self.tables.set(free, table_tag(inner) | (number % GROUP) as u32);
        }
    }

    fn enter(&mut self, hash: u32, number: usize) {
        if let Some(free) = probes(hash, self.directory.len()).find(|&it| self.directory[it] == 0) {
            self.directory[free] = self.tag(hash) | (number / GROUP) as u16;
        }
    }

    fn grow(&mut self) {
        let more = if self.capacity < MOST_DOUBLED { self.capacity } else { self.capacity / 4 };
        self.capacity += more.max(GROUP);
        // The old one goes first, so that the two are never held at once.
        self.directory = Vec::new();
        self.directory = vec![0; self.capacity + self.capacity / 4];
        (0..self.hashes.len()).for_each(|number| self.enter(self.hashes.at(number), number));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_is_found_even_among_equal_hashes() {
        const COUNT: usize = 3 * GROUP + 5;
        let mut index = FarIndex::new(&Scratch::new(tempfile::tempfile().unwrap()));
        assert_eq!(index.find(7, &|_| true), None);
        let hash =
            |number: usize| fastrand::Rng::with_seed((number % (GROUP + 9) / 2) as u64).u64(..);
        (0..COUNT).for_each(|number| index.push(hash(number)));
        assert!((0..COUNT).all(|own| index.find(hash(own), &|it| it == own) == Some(own)));
        assert_eq!(index.find(hash(0), &|it| it >= COUNT), None);
    }
}
