//! Gives sections and segments their offsets and addresses.

use serde::{Deserialize, Serialize};

use super::{Elf, Header, Reach, Section, Segment, Slot, Start, Table, abi, align};

/// Where something lies in the file and in memory.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Extent {
    pub offset: u64,
    pub file_size: u64,
    pub address: u64,
    pub size: u64,
}

impl Extent {
    pub fn as_read(section: &Section) -> Self {
        let file_size = if section.is_implicit() { 0 } else { section.size() };
        Self { offset: section.offset, file_size, address: section.address, size: section.size() }
    }

    pub fn program_headers(header: &Header, count: usize) -> Self {
        let (offset, size) =
            (header.shapes().file.size(), count as u64 * header.shapes().segment.size());
        Self { offset, file_size: size, address: offset, size }
    }
}

/// The ends of what is placed so far.
#[derive(Clone)]
pub struct Cursor<'a> {
    elf: &'a Elf,
    page: u64,
    pub offset: u64,
    address: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(elf: &'a Elf, page: u64, segments: usize) -> Self {
        let headers = Extent::program_headers(&elf.header, segments);
        let end = headers.offset + headers.size;
        Self {
            elf,
            page: page.max(1),
            offset: end,
            address: if elf.header.is_linked() { end } else { 0 },
        }
    }

    /// Places the headers of this many sections and the null one, and returns their offset.
    pub fn section_headers(&mut self, count: usize) -> u64 {
        let shapes = self.elf.header.shapes();
        let start = align(self.offset, shapes.address);
        self.offset = start.saturating_add((count as u64 + 1) * shapes.section.size());
        start
    }

    pub fn place(&mut self, slot: &Slot, mut size: u64) -> Extent {
        let (section, page) = (self.elf.sections.at(slot.section), self.page);
        let (mut offset, mut address) = (align(self.offset, section.alignment), 0);
        let is_linked = self.elf.header.is_linked();
        if !is_linked && slot.start == Start::Packed {
            address = align(self.address, section.alignment).wrapping_add(slot.skip);
            self.address = address.wrapping_add(size);
            offset = if section.is_implicit() { 0 } else { offset };
        } else if is_linked && section.has(abi::SHF_ALLOC) && slot.start != Start::Nowhere {
            let start = match slot.start {
                Start::Next | Start::Nowhere | Start::Packed => self.address,
                Start::NextPage => align(self.address, page).wrapping_add(self.address % page),
                Start::PageStart => align(self.address, page),
            };
            address = align(start, section.alignment).wrapping_add(slot.skip);
            // A loader maps whole pages, so the offset and the address must agree within one.
            let is_mapped = !section.is_implicit() || slot.start != Start::Next;
            let padding = if is_mapped { address.wrapping_sub(self.offset) % page } else { 0 };
            offset = self.offset.saturating_add(padding);
            match slot.table() {
                Some(Table::PagePadding) => size = align(address, page).wrapping_sub(address),
                _ => self.address = address.wrapping_add(size),
            }
        }
        let (offset, file_size) =
            (offset.saturating_add(slot.gap), if section.is_implicit() { 0 } else { size });
        self.offset = self.offset.max(offset.saturating_add(file_size));
        Extent { offset, file_size, address, size }
    }
}

impl Segment {
    pub(super) fn extent(&self, of_section: impl Fn(usize) -> Extent, page: u64) -> Extent {
        let Some(last) = self.last.map(&of_section) else { return Extent::default() };
        let first = self.first.map(of_section).unwrap_or_default();
        let end = last.address.wrapping_add(last.size);
        let file_size = last.offset.wrapping_add(last.file_size).checked_sub(first.offset);
        let file_size = file_size.unwrap_or(last.address.wrapping_sub(first.address));
        let size = match self.reach {
            Reach::Sections => end.wrapping_sub(first.address),
            Reach::Page => align(end, page).wrapping_sub(first.address),
            Reach::File => file_size,
            Reach::Nothing => 0,
        };
        Extent { file_size, size, ..first }
    }
}
