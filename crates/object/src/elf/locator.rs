//! Finds the places of addresses in a linked file that was read.

use super::{Elf, Place, abi};

/// The loaded sections, in the order of their addresses.
pub struct Locator(Vec<Span>);

struct Span {
    section: usize,
    address: u64,
    size: u64,
    /// The furthest end of this section and those before it.
    reach: u64,
}

impl Locator {
    /// Knows the loaded sections.
    pub fn new(elf: &Elf) -> Self {
        Self::of_size(elf, 0)
    }

    /// Knows those of them that have at least this many bytes.
    pub fn of_size(elf: &Elf, least: u64) -> Self {
        let loaded = elf.sections.each().enumerate();
        let loaded = loaded.filter(|(_, it)| it.has(abi::SHF_ALLOC) && it.size() >= least);
        let mut spans: Vec<Span> = loaded
            .map(|(section, it)| Span { section, address: it.address, size: it.size(), reach: 0 })
            .collect();
        spans.sort_unstable_by_key(|span| (span.address, span.section));
        let mut reach = 0;
        for span in &mut spans {
            reach = span.address.saturating_add(span.size).max(reach);
            span.reach = reach;
        }
        Self(spans)
    }

    /// The place in the section that holds `address`, or else in the last before it.
    pub fn place_at(&self, address: u64) -> Option<Place> {
        let before = &self.0[..self.0.partition_point(|span| span.address <= address)];
        let mut near = before.iter().rev().take_while(|span| span.reach > address);
        let span = near.find(|span| address - span.address < span.size).or(before.last())?;
        Some(span.place(address))
    }

    /// `address` as a place in the first section that starts after it.
    pub fn place_ahead(&self, address: u64) -> Option<Place> {
        Some(self.0.get(self.0.partition_point(|span| span.address <= address))?.place(address))
    }
}

impl Span {
    fn place(&self, address: u64) -> Place {
        Place { section: self.section, offset: address.wrapping_sub(self.address) as i64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::elf::Section;

    #[test]
    fn a_section_that_holds_an_address_goes_before_a_nearer_one() {
        let section = |(address, zeros)| Section {
            address,
            zeros,
            ..Section::new("", abi::SHT_NOBITS, abi::SHF_ALLOC)
        };
        let sections = [(40, 4), (16, 16), (20, 0)].map(section).into_iter().collect();
        let locator = Locator::new(&Elf { sections, ..Elf::default() });
        let found =
            [8, 24, 32, 40, 50].map(|it| locator.place_at(it).map(|it| (it.section, it.offset)));
        assert_eq!(found, [None, Some((1, 8)), Some((2, 12)), Some((0, 0)), Some((0, 10))]);
    }
}
