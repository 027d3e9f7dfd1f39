//! How a file is arranged.

use thin_vec::ThinVec;

use super::Patches;
use super::abi::{DynamicTag, ProgramFlags, ProgramType};
use super::{Entries, Place, Referent};
use crate::compact::Texts;

/// The size of a page, unless a file says otherwise.
pub const PAGE: u64 = 0x1000;

/// The order and spacing of a file's parts, and how its tables are made.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The sections, in the order in which they lie in the file.
    pub slots: Vec<Slot>,
    /// How many of them lie after the section headers.
    pub after_headers: usize,
    /// The program headers.
    pub segments: Vec<Segment>,
    /// The section of the sections' names.
    pub names: Option<usize>,
    /// The entry point.
    pub entry: Option<Place>,
    /// The size of a page.
    pub page: u64,
    /// What the file had that all this does not explain.
    pub residue: Option<Residue>,
}

/// Where a section goes.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    /// Which section.
    pub section: usize,
    /// The section headers are in the order of this number, and then in that of the file.
    pub rank: u32,
    /// How its address follows from the end of the last.
    pub start: Start,
    /// Further bytes before it in the file.
    pub gap: u64,
    /// Further bytes before it in memory.
    pub skip: u64,
    /// Whether it has no section header, so that only a segment leads to it.
    pub is_unlisted: bool,
    /// Of very many sections, few have any.
    pub(crate) linkage: Option<Box<Linkage>>,
}

/// What ties a section to the rest of its file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linkage {
    /// The section that its header links to.
    pub link: Option<usize>,
    /// What else its header says.
    pub info: Info,
    /// How its contents are computed, if they are.
    pub table: Option<Table>,
    /// Whether its symbols or strings lack the null entry.
    pub is_headless: bool,
}

static NO_LINKAGE: Linkage =
    Linkage { link: None, info: Info::Nothing, table: None, is_headless: false };

impl Slot {
    /// That of a section which follows the last at once.
    pub fn new(section: usize) -> Self {
        Self { section, ..Self::default() }
    }

    /// The same with `linkage`.
    pub fn linked(section: usize, linkage: Linkage) -> Self {
        Self { linkage: (linkage != NO_LINKAGE).then(|| linkage.into()), ..Self::new(section) }
    }

    /// That of a section whose contents are computed, and whose header links to `link`.
    pub fn for_table(section: usize, table: Table, link: Option<usize>) -> Self {
        Self::linked(section, Linkage { link, table: Some(table), ..Linkage::default() })
    }

    /// What ties its section to the rest of the file.
    pub fn linkage(&self) -> &Linkage {
        self.linkage.as_deref().unwrap_or(&NO_LINKAGE)
    }

    /// The same, for a change.
    pub fn linkage_mut(&mut self) -> &mut Linkage {
        self.linkage.get_or_insert_default()
    }

    /// How its contents are computed, if they are.
    pub fn table(&self) -> Option<&Table> {
        self.linkage().table.as_ref()
    }

    /// The same, for a change.
    pub fn table_mut(&mut self) -> Option<&mut Table> {
        self.linkage.as_mut()?.table.as_mut()
    }
}

/// How a section's address follows from the end of the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// At once.
    #[default]
    Next,
    /// At the same place in the next page, so that the file needs no padding.
    NextPage,
    /// At the start of a page.
    PageStart,
    /// It has none, though the file is linked.
    Nowhere,
    /// At once, counting from 0, though the file is relocatable. Zeros have no offset then.
    Packed,
}

/// The `sh_info` of a section header. That of a symbol table is computed, unless a number is
/// given: then its local symbols need not come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Info {
    /// Zero.
    #[default]
    Nothing,
    /// A number.
    Number(u32),
    /// A section's index.
    Section(usize),
    /// The index of an entry of the linked symbol table.
    Entry(Referent),
}

/// Contents that follow from the rest of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Table {
    /// These symbols, and those that belong here and stand in no table.
    Symbols(Entries),
    /// The names of the tables that link here.
    Strings(Strings),
    /// The fixups of the section that `info` names, or else all that are left to the loader.
    Relocations,
    /// The System V hash table, with its number of buckets if that is not one for each symbol.
    Hash(Option<u32>),
    /// GNU's hash table, with its shape if that is not what `lld` picks.
    GnuHash(Option<GnuHash>),
    /// The dynamic entries before the closing one, with the values that are not computed.
    Dynamic(ThinVec<(DynamicTag, Option<u64>)>),
    /// The symbols whose addresses matter.
    Significant(Entries),
    /// Zeros up to the end of the page, which the next section may overlap.
    PagePadding,
}

/// The order of a string table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Strings {
    /// Each use in turn.
    AsUsed,
    /// Sorted by their ends, so that one string can be the tail of another.
    Merged,
    /// These, and then any that are missing.
    Listed(Box<Texts>),
}

/// The shape of GNU's hash table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GnuHash {
    /// How many buckets it has.
    pub buckets: u32,
    /// How many 64-bit words its Bloom filter has.
    pub words: u32,
    /// The shift that gives the filter's second bit.
    pub shift: u32,
}

/// A program header.
#[derive(Clone, Copy, Debug, Default)]
pub struct Segment {
    /// Its type.
    pub kind: ProgramType,
    /// Its access rights.
    pub flags: ProgramFlags,
    /// Its alignment.
    pub alignment: u64,
    /// The first section that it covers. Without one it starts with the file.
    pub first: Option<usize>,
    /// The last. Without one it covers nothing, or the program headers if it is their entry.
    pub last: Option<usize>,
    /// Its size in memory.
    pub reach: Reach,
}

/// How far a segment reaches in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// To the end of its last section.
    #[default]
    Sections,
    /// To the end of that page.
    Page,
    /// As far as in the file.
    File,
    /// It takes no memory.
    Nothing,
}

/// The bytes in which a file differs from what its contents and layout give.
#[derive(Clone, Debug, Default)]
pub struct Residue {
    /// The CRC-32 of what they give. If that changes, the patches no longer fit.
    pub checksum: u32,
    /// The size of the file.
    pub size: u64,
    /// The bytes that differ, with their offsets.
    pub patches: Patches,
}

impl Layout {
    /// The numbers of the slots, in the order of the section headers.
    pub(super) fn by_header(&self) -> Vec<u32> {
        let slot = |&number: &u32| &self.slots[number as usize];
        let mut numbers =
            Vec::from_iter((0..self.slots.len() as u32).filter(|it| !slot(it).is_unlisted));
        numbers.sort_by_key(|it| slot(it).rank);
        numbers
    }

    /// The slots before the section headers, and those after them.
    pub(super) fn around_headers(&self) -> (&[Slot], &[Slot]) {
        self.slots.split_at(self.slots.len().saturating_sub(self.after_headers))
    }

    /// The symbols of each symbol table, with its section.
    pub fn symbol_tables(&self) -> impl Iterator<Item = (usize, &Entries)> {
        self.slots.iter().filter_map(|slot| match slot.table() {
            Some(Table::Symbols(entries)) => Some((slot.section, entries)),
            _ => None,
        })
    }
}
