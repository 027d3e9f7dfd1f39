//! An ELF file as what it holds, and a layout that says how that is arranged. Nothing here keeps a
//! size, an offset or a hash, so contents can change freely. No part of the stable interface.

mod contents;
mod endings;
mod entries;
mod fixup;
mod hash;
mod infer;
mod layout;
mod link;
mod locator;
pub mod note;
mod parked;
mod place;
mod plan;
mod raw;
mod read;
mod relocation;
mod residue;
mod sections;
mod shape;
mod standard;
mod strings;
mod symbol_table;
mod symbols;
mod tables;
mod write;

pub use entries::Entries;
pub use fixup::Fixup;
pub use layout::*;
pub use locator::Locator;
pub use object::elf as abi;
use parked::ParkedSection;
pub use plan::Plan;
pub(crate) use raw::Raw;
pub use relocation::Relocation;
pub use residue::Patches;
pub use sections::{SectionRef, Sections};
pub use symbols::{Meaning, SerdeType, Symbol, Symbols};
pub use tables::DYNAMIC_TAGS;
pub use write::{Contents, Loss, Written};

use abi::{FileType, SectionFlags, SectionType, SymbolType};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use thin_vec::ThinVec;

use crate::compact::{Absence, Pile, Scratch};

/// The section of the symbols whose addresses matter.
pub const SHT_LLVM_ADDRSIG: SectionType = SectionType(0x6fff_4c03);
/// The symbol of a kernel in a code object of version 2.
pub const STT_AMDGPU_HSA_KERNEL: SymbolType = SymbolType(10);

/// An ELF file.
#[derive(Clone, Debug, Default)]
pub struct Elf {
    /// What it is for.
    pub header: Header,
    /// Its sections, without the null one. Those that the layout computes have no bytes.
    pub sections: Sections,
    /// The symbols of all its tables, without those of sections.
    pub symbols: Symbols,
    /// The symbols whose addresses matter, if a relocatable file with the standard layout says so.
    pub significant: Option<Entries>,
    /// Whether the standard layout puts the code at the same offset in the file as in memory.
    pub is_code_in_place: bool,
    /// How it is arranged, if not in the standard way.
    pub layout: Option<Layout>,
}

/// What a file's header says of its use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Relocatable or linked.
    pub kind: FileType,
    /// The runtime that loads it.
    pub os_abi: u8,
    /// The version of that runtime's rules.
    pub abi_version: u8,
    /// The processor and its features.
    pub flags: u32,
    /// The kind of processor.
    pub machine: u16,
    /// Whether its addresses and offsets have 32 bits, and not 64.
    pub is_32_bit: bool,
}

impl Header {
    /// Whether the file's sections have addresses.
    pub fn is_linked(&self) -> bool {
        self.kind != abi::ET_REL
    }
}

/// A section.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// Its name.
    pub name: SmolStr,
    /// Its type.
    pub kind: SectionType,
    /// Its flags.
    pub flags: SectionFlags,
    /// The size of its entries, or 0.
    pub entry_size: u64,
    /// A power of two, or 0.
    pub alignment: u64,
    /// Its contents, without the absences.
    pub bytes: Vec<u8>,
    /// In order. One that was read without a scratch file has none.
    pub absences: ThinVec<Absence>,
    /// Its size, if it takes no room in the file.
    pub zeros: u64,
    /// The places in it that need an address.
    pub fixups: Pile<Fixup>,
    /// Its address in the file that it was read from. Writing ignores this.
    pub address: u64,
    /// Its offset in that file, likewise.
    pub offset: u64,
}

impl Section {
    /// An empty section.
    pub fn new(name: &str, kind: SectionType, flags: SectionFlags) -> Self {
        Self { name: name.into(), kind, flags, alignment: 1, ..Self::default() }
    }

    /// Its size in memory.
    #[inline]
    pub fn size(&self) -> u64 {
        self.contents().size() + self.zeros
    }

    /// Whether it has this flag.
    pub fn has(&self, flag: SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    /// Whether it is only zeros that take no room in the file.
    pub fn is_implicit(&self) -> bool {
        self.kind == abi::SHT_NOBITS
    }

    /// The `length` bytes at `offset` of one without absences, if it has them.
    pub fn slice(&self, offset: u64, length: usize) -> Option<&[u8]> {
        debug_assert!(self.absences.is_empty());
        self.bytes.get(usize::try_from(offset).ok()?..)?.get(..length)
    }
}

/// A section, and an offset from its start that may lie outside it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Place {
    /// The section's index in [`Elf::sections`].
    pub section: usize,
    /// The offset.
    pub offset: i64,
}

impl Place {
    /// The place this many bytes on.
    #[must_use]
    pub fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// What a fixup, or an entry of a symbol table, refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    /// Address 0.
    Nothing,
    /// An index in [`Elf::symbols`].
    Symbol(usize),
    /// The start of a section.
    Section(usize),
}

impl Referent {
    /// The index of the symbol, if it is one.
    #[inline]
    pub fn symbol(self) -> Option<usize> {
        if let Self::Symbol(symbol) = self { Some(symbol) } else { None }
    }
}

impl Elf {
    /// Gives it a file for later sections and symbols, and for what writing makes of them.
    pub fn overflow_to(&mut self, scratch: Option<&Scratch>) {
        self.sections.overflow_to(scratch);
        self.symbols.overflow_to(scratch);
    }

    /// The place that a referent names.
    pub fn place_of(&self, referent: Referent) -> Option<Place> {
        match referent {
            Referent::Nothing => None,
            Referent::Symbol(symbol) => self.symbols.at(symbol).place(),
            Referent::Section(section) => Some(Place { section, offset: 0 }),
        }
    }

    /// The fixups of one section.
    pub(super) fn fixups_of(&self, section: usize) -> impl Iterator<Item = Fixup> + Clone {
        const AT_ONCE: usize = 1 << 9;
        let count = self.sections.at(section).fixups.len();
        (0..count).step_by(AT_ONCE).flat_map(move |start| {
            Vec::from_iter(
                self.sections.at(section).fixups.range(start..count.min(start + AT_ONCE)),
            )
        })
    }

    /// The fixups of all its sections.
    pub fn fixups(&self) -> impl Iterator<Item = Fixup> {
        (0..self.sections.len()).flat_map(|section| self.fixups_of(section))
    }

    /// The address of a place in a linked file that was read.
    pub fn address_of(&self, place: Place) -> u64 {
        self.sections.at(place.section).address.wrapping_add_signed(place.offset)
    }
}

/// The first multiple of `alignment` from `value` on. Damaged files have any numbers, so it wraps.
fn align(value: u64, alignment: u64) -> u64 {
    value.checked_next_multiple_of(alignment.max(1)).unwrap_or(0)
}
