//! Divides a section into code, data, notes and kernels' records.

use std::ops::Range;

use gfxisa_isa::containers::{ENTRY_ALIGNMENT, PRELOAD_SKIP};
use gfxisa_isa::{Isa, WaveSize};
use gfxisa_object::elf::{Place, abi};
use gfxisa_object::hsa::descriptor::PRELOAD_LENGTH;
use gfxisa_object::hsa::figure;

use super::ObjectListing;

/// It is kept small, since each function has one.
#[derive(Clone)]
pub struct Part {
    pub section: usize,
    pub bytes: Range<usize>,
    pub kind: Kind,
    /// What its start must stay a multiple of, or 1.
    pub alignment: u32,
    /// Its index among all parts of the file.
    pub number: u32,
}

/// The parts of a file, in the order of their places.
#[derive(Default)]
pub struct Parts(pub Vec<Part>);

#[derive(Clone, Copy)]
pub enum Kind {
    /// The descriptor or header of the kernel with this index.
    Record(u32),
    Code(WaveSize),
    Data,
    Notes,
}

impl Part {
    pub fn place(&self, offset: usize) -> Place {
        Place { section: self.section, offset: offset as i64 }
    }
}

impl Parts {
    pub fn of(&self, section: usize) -> &[Part] {
        let before = |section: usize| self.0.partition_point(|part| part.section < section);
        &self.0[before(section)..before(section + 1)]
    }

    fn push(&mut self, section: usize, bytes: Range<usize>, kind: Kind, alignment: u32) {
        self.0.push(Part { section, bytes, kind, alignment, number: self.0.len() as u32 });
    }
}

/// Where a part must start.
struct Cut {
    place: Place,
    /// What stands there and its size, if it is not the section's usual kind.
    inset: Option<(Kind, u64)>,
    wave: Option<WaveSize>,
    alignment: u32,
}

impl ObjectListing {
    /// The instruction set of a part with code for such waves.
    pub(super) fn isa(&self, wave: WaveSize) -> Isa {
        Isa::new(self.identity.target).wave_size(wave)
    }

    /// One starts at each of `further`.
    pub(super) fn parts(&self, further: impl Iterator<Item = Place>) -> Parts {
        let mut cuts = self.cuts();
        cuts.extend(further.map(|place| Cut { place, inset: None, wave: None, alignment: 1 }));
        cuts.sort_by_key(|cut| cut.place);
        let (mut rest, mut parts) = (&cuts[..], Parts::default());
        for section in 0..self.elf.sections.len() {
            let own;
            (own, rest) = rest.split_at(rest.partition_point(|cut| cut.place.section == section));
            self.divide(section, own, &mut parts);
        }
        parts
    }

    /// Of those at one place, the first counts most.
    fn cuts(&self) -> Vec<Cut> {
        let entry_alignment = figure(&ENTRY_ALIGNMENT, self.identity.target).unwrap_or(1);
        let mut cuts = Vec::new();
        let starts = self
            .gallium
            .iter()
            .flat_map(|it| &it.symbols)
            .filter_map(|&it| self.elf.symbols.at(it).place());
        cuts.extend(starts.map(|place| Cut {
            place,
            inset: None,
            wave: None,
            alignment: entry_alignment,
        }));
        for (index, kernel) in self.kernels.iter().enumerate() {
            let descriptor = kernel.descriptor(&self.elf);
            let (size, wave) = (kernel.record.bytes, Some(descriptor.wave_size()));
            cuts.push(Cut {
                place: kernel.place,
                inset: Some((Kind::Record(index as u32), size as u64)),
                wave: None,
                alignment: size as u32,
            });
            let alignment = if kernel.has_header() { 1 } else { entry_alignment };
            cuts.extend(kernel.entry.map(|place| Cut { place, inset: None, wave, alignment }));
            let skip = figure(&PRELOAD_SKIP, self.identity.target)
                .filter(|_| descriptor.get(PRELOAD_LENGTH) > Some(0));
            let second = kernel.entry.zip(skip).map(|(entry, skip)| entry.plus(skip.into()));
            cuts.extend(second.map(|place| Cut { place, inset: None, wave, alignment }));
        }
        for symbol in self.elf.symbols.iter().filter(|symbol| symbol.kind != abi::STT_NOTYPE) {
            let place =
                symbol.place().filter(|it| self.elf.sections[it.section].has(abi::SHF_EXECINSTR));
            let inset = (symbol.kind == abi::STT_OBJECT).then_some((Kind::Data, symbol.size));
            cuts.extend(place.map(|place| Cut { place, inset, wave: None, alignment: 1 }));
        }
        cuts
    }

    fn divide(&self, index: usize, cuts: &[Cut], parts: &mut Parts) {
        let section = &self.elf.sections[index];
        let isa = Isa::new(self.identity.target);
        let mut wave =
            self.kernels.first().map_or(isa.wave(), |it| it.descriptor(&self.elf).wave_size());
        let usual = |wave: WaveSize| match () {
            () if section.has(abi::SHF_EXECINSTR) => Kind::Code(isa.wave_size(wave).wave()),
            () if section.kind == abi::SHT_NOTE => Kind::Notes,
            () => Kind::Data,
        };
        let (mut start, mut alignment, size) = (0, 1, section.bytes.len());
        for cut in cuts {
            let Some(at) =
                usize::try_from(cut.place.offset).ok().filter(|at| (start..size).contains(at))
            else {
                continue;
            };
            if at > start {
                parts.push(index, start..at, usual(wave), alignment);
                (start, alignment) = (at, 1);
            }
            if at.is_multiple_of(cut.alignment as usize)
                && u64::from(cut.alignment) <= section.alignment
            {
                alignment = alignment.max(cut.alignment);
            }
            wave = cut.wave.unwrap_or(wave);
            if let Some((kind, length @ 1..)) = cut.inset {
                let end = at + length.min((size - at) as u64) as usize;
                parts.push(index, at..end, kind, alignment);
                (start, alignment) = (end, 1);
            }
        }
        if start < size {
            parts.push(index, start..size, usual(wave), alignment);
        }
    }
}
