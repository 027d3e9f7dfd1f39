//! What a listing says between the bytes of a section: labels, symbols' sizes and relocations.

use std::fmt::Write;

use foldhash::HashMap;
use gfxisa_object::compact::Texts;
use gfxisa_object::elf::{Elf, Place, Symbol, abi};
use roaring::RoaringBitmap;

use super::names::Names;
use super::placed::Placed;

/// The labels of less code take less room in a list.
const LEAST_FOR_BITMAP: u64 = 128;

/// Those at one place are printed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// A symbol ends here.
    End(u32),
    Symbol(u32),
    /// A label that is only in the listing.
    Label,
    /// The section's fixup with this index needs a `.reloc`.
    Relocation(u32),
}

pub struct Marks<'a> {
    elf: &'a Elf,
    /// All but `targets`.
    pub all: Placed<Mark>,
    /// The offsets with a [`Mark::Label`] in each section of code, where each word may have one.
    targets: HashMap<usize, RoaringBitmap>,
    /// The symbols in the order of their places, the best name for each first.
    symbols: Vec<u32>,
    stems: Texts,
}

/// The marks of a section that are still to be printed.
#[derive(Default)]
pub struct Pending<'a> {
    section: usize,
    rest: &'a [(i64, Mark)],
    /// The next of the branches' targets, and those after it.
    target: Option<u32>,
    targets: Option<roaring::bitmap::Iter<'a>>,
}

impl Pending<'_> {
    #[inline]
    fn first(&self) -> Option<(i64, Mark)> {
        let label = self.target.map(|offset| (offset.into(), Mark::Label));
        self.rest.first().copied().into_iter().chain(label).min()
    }

    /// Where the first stands, if that is before `end`.
    pub fn next_before(&self, end: usize) -> usize {
        self.first().map_or(end, |(offset, _)| end.min(offset as usize))
    }

    #[inline]
    pub fn next_if(&mut self, is_due: impl Fn(Place, Mark) -> bool) -> Option<(Place, Mark)> {
        let first @ (offset, mark) = self.first()?;
        let place = Place { section: self.section, offset };
        if !is_due(place, mark) {
            return None;
        }
        self.rest = self.rest.strip_prefix(&[first]).unwrap_or(self.rest);
        if mark == Mark::Label && self.target.map(i64::from) == Some(offset) {
            self.target = self.targets.as_mut().and_then(Iterator::next);
        }
        Some((place, mark))
    }
}

/// Where a symbol ends, if that is within its section.
pub fn end_of(elf: &Elf, symbol: Symbol) -> Option<Place> {
    let start = symbol.place()?;
    let end = u64::try_from(start.offset).ok()?.checked_add(symbol.size)?;
    let is_within =
        symbol.size > 0 && end <= elf.sections[start.section].size().min(i64::MAX as u64);
    is_within.then_some(Place { offset: end as i64, ..start })
}

impl<'a> Marks<'a> {
    pub fn new(elf: &'a Elf, names: &Names<'_>) -> Self {
        let (mut all, mut symbols) = (Placed::new(), Vec::new());
        for (symbol, index) in elf.symbols.iter().zip(0..) {
            let Some(place) = symbol.place() else { continue };
            symbols.push(index);
            all.insert(place, Mark::Symbol(index));
            end_of(elf, symbol).into_iter().for_each(|end| all.insert(end, Mark::End(index)));
        }
        symbols.sort_unstable_by_key(|&index| {
            let symbol = elf.symbols.at(index as usize);
            (symbol.place(), symbol.kind == abi::STT_NOTYPE, index)
        });
        Self { elf, all, targets: HashMap::default(), symbols, stems: names.label_stems() }
    }

    pub fn symbols_at(&self, place: Place) -> impl Iterator<Item = usize> {
        let own = |index: &u32| self.elf.symbols.at(*index as usize).place();
        let rest = &self.symbols[self.symbols.partition_point(|it| own(it) < Some(place))..];
        rest.iter().take_while(move |it| own(it) == Some(place)).map(|&index| index as usize)
    }

    pub fn label_name(&self, place: Place) -> String {
        let stem = &self.stems[place.section];
        // Left to itself, the string would grow several times.
        let mut name = String::with_capacity(stem.len() + 2 * size_of::<i64>());
        name += stem;
        let _ = write!(name, "{:04x}", place.offset);
        name
    }

    pub fn add_label(&mut self, place: Place) {
        let section = &self.elf.sections[place.section];
        match u32::try_from(place.offset) {
            Ok(offset) if section.has(abi::SHF_EXECINSTR) && section.size() >= LEAST_FOR_BITMAP => {
                self.targets.entry(place.section).or_default().insert(offset);
            }
            _ => self.all.insert(place, Mark::Label),
        }
    }

    /// Those of a section from `start` on.
    pub fn pending(&self, start: Place) -> Pending<'_> {
        let own = self.targets.get(&start.section).zip(u32::try_from(start.offset.max(0)).ok());
        let mut targets = own.map(|(targets, start)| targets.range(start..));
        let target = targets.as_mut().and_then(Iterator::next);
        Pending { section: start.section, rest: self.all.starting(start), target, targets }
    }

    /// The offset of the first after `place` in its section.
    pub fn next_after(&self, place: Place) -> Option<i64> {
        self.pending(place.plus(1)).first().map(|(offset, _)| offset)
    }
}
