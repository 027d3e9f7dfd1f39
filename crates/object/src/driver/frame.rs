//! A frame is an ELF file without the program's pieces. It holds no size or offset of theirs.

use super::piece::Piece;
use crate::compact::{NameList, Paged, Scratch};
use crate::elf::abi::{self, SectionFlags, SectionType};
use crate::elf::{
    Elf, Header, Info, Layout, Linkage, Meaning, PAGE, Place, Section, Sections, Slot, Start,
    Strings, Symbol, Table,
};

/// Ends the name of the bytes that lie between a section's pieces.
pub const REST: &str = ".rest";

/// An offset after all of a section's other bytes. With a larger one a symbol would lose its short form.
pub(super) const END: i64 = i32::MAX as i64;

/// An ELF file with a layout, whose sections are empty.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// The file.
    pub elf: Elf,
    /// A name for each section that no other has.
    pub keys: NameList,
    /// The symbols of pieces, in the order of their bytes. Their places count only the other bytes.
    pub pieces: Paged<usize>,
}

impl Frame {
    pub(super) fn new(header: Header) -> Self {
        let layout = Some(Layout { page: PAGE, ..Layout::default() });
        Self { elf: Elf { header, layout, ..Elf::default() }, ..Self::default() }
    }

    /// Gives it a file for what is added to it.
    pub(super) fn overflow_to(&mut self, scratch: Option<&Scratch>) {
        self.elf.overflow_to(scratch);
        self.keys.texts.overflow_to(scratch);
        self.pieces.overflow_to(scratch);
    }

    pub(super) fn layout(&mut self) -> &mut Layout {
        self.elf.layout.get_or_insert_default()
    }

    pub(super) fn section(&self, key: &str) -> Option<usize> {
        self.keys.find(key)
    }

    /// Adds a section with a new name to the end of the file.
    pub(super) fn add(
        &mut self,
        name: &str,
        kind: SectionType,
        flags: u64,
        alignment: u64,
    ) -> &mut Slot {
        let (section, entry_size) = (self.keys.number(name), self.elf.header.entry_size(kind));
        let empty = Section::new(name, kind, SectionFlags(flags));
        self.elf.sections.push(Section { alignment, entry_size, ..empty });
        let (table, info) = match kind {
            abi::SHT_STRTAB => (Some(Table::Strings(Strings::AsUsed)), Info::Nothing),
            abi::SHT_SYMTAB => (Some(Table::Symbols(Default::default())), Info::Number(0)),
            abi::SHT_RELA => (Some(Table::Relocations), Info::Nothing),
            _ => (None, Info::Nothing),
        };
        let start = if self.elf.header.is_linked() { Start::Nowhere } else { Start::Next };
        let linkage = Linkage { table, info, ..Linkage::default() };
        self.layout().slots.push(Slot { start, ..Slot::linked(section, linkage) });
        &mut self.layout().slots[section]
    }

    /// Links the tables that [`Self::add`] has made.
    pub(super) fn link_tables(&mut self) {
        let [names, strings, symbols] =
            [".shstrtab", ".strtab", ".symtab"].map(|it| self.section(it));
        let layout = self.layout();
        layout.names = names;
        for slot in &mut layout.slots {
            match slot.table() {
                Some(Table::Symbols(_)) => slot.linkage_mut().link = strings,
                Some(Table::Relocations) => slot.linkage_mut().link = symbols,
                _ => {}
            }
        }
    }

    /// The start of an outermost file.
    pub(super) fn outermost(header: Header) -> Self {
        let mut frame = Self::new(header);
        frame.add(".shstrtab", abi::SHT_STRTAB, abi::SHF_STRINGS.0, 1);
        frame.add(".strtab", abi::SHT_STRTAB, abi::SHF_STRINGS.0, 1);
        frame.add(".symtab", abi::SHT_SYMTAB, 0, 8);
        frame.link_tables();
        frame
    }

    /// Makes room for each of these sections that the format does not have.
    pub(super) fn admit(&mut self, extras: &Sections) {
        self.overflow_to(extras.scratch());
        for extra in extras.each() {
            let key = extra.name.strip_suffix(REST).unwrap_or(&extra.name);
            if self.section(key).is_none() {
                self.add(key, extra.kind, extra.flags.0, extra.alignment);
                let layout = self.layout();
                layout.after_headers += usize::from(layout.after_headers > 0);
            }
        }
    }

    /// Adds a symbol at `offset` of the section `key`, and returns its index.
    pub(super) fn place(
        &mut self,
        name: &str,
        symbol: Symbol,
        key: &str,
        offset: i64,
    ) -> Option<usize> {
        let meaning = Meaning::Place(Place { section: self.section(key)?, offset });
        Some(self.elf.symbols.push(name, Symbol { meaning, ..symbol }))
    }

    /// Adds the symbol of a piece, whose bytes follow those of the others, and returns its index.
    pub(super) fn expect(&mut self, piece: &Piece<'_>) -> Option<usize> {
        let symbol = self.place(piece.name()?, piece.symbol(), piece.section, END)?;
        self.pieces.push(symbol);
        Some(symbol)
    }
}
