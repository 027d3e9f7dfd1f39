//! Reads what a file holds: sections, symbols and fixups.

use foldhash::HashMap;
use thin_vec::ThinVec;

use super::raw::{LE, Raw, RelocationEntry, SymbolEntry};
use super::shape::within;
use super::{
    Elf, Entries, Fixup, Locator, Meaning, Place, Referent, Relocation, Section, Sections, Symbol,
    Symbols, abi,
};
use crate::Error;
use crate::compact::{Scratch, ahead, prefetch_ends};

/// A section that asks for more is treated as if it asked for none.
const LARGEST_ALIGNMENT: u64 = 1 << 24;
/// How many bytes of a name are fetched before its length is known.
const USUAL_NAME: usize = 48;

/// For each section that was read as a table, what it held.
#[derive(Default)]
pub(super) struct Tables {
    /// With the null entry, if there is one.
    pub symbols: HashMap<usize, Entries>,
    pub relocations: Vec<usize>,
}

impl Elf {
    /// Reads what a file holds, but not how it is arranged.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let raw = Raw::new(bytes)?;
        let (mut elf, _) = Self::read_contents(&raw, None)?;
        (0..elf.sections.len()).try_for_each(|section| elf.sections[section].load(bytes))?;
        Ok(elf)
    }

    /// Each section is only as many zeros as it has bytes, until it is [loaded](Section::load). So
    /// a table that will be computed is never copied.
    pub(super) fn read_contents(
        raw: &Raw<'_>,
        scratch: Option<&Scratch>,
    ) -> Result<(Self, Tables), Error> {
        let header = raw.summary();
        let mut elf = Self { header, ..Self::default() };
        elf.sections.overflow_to(scratch.filter(|it| !Sections::fit(raw.sections.len(), it)));
        let mut room = raw.bytes.len();
        for index in 1..raw.sections.len() {
            let contents = raw.contents(index)?;
            room = room
                .checked_sub(contents.len())
                .ok_or_else(|| raw.fault(index, "sections overlap"))?;
            elf.sections.push(section(raw, index, header.is_linked())?);
        }
        let mut tables = Tables { symbols: elf.read_symbols(raw)?, relocations: Vec::new() };
        let locator = Locator::new(&elf);
        for section in 0..elf.sections.len() {
            if [abi::SHT_RELA, abi::SHT_REL].contains(&elf.sections.at(section).kind)
                && elf.read_fixups(raw, section, &tables, &locator)?
            {
                tables.relocations.push(section);
            }
        }
        elf.sections.edit_where(
            |it| !it.fixups.is_empty(),
            |section| section.fixups.sort_by_key(|fixup| fixup.offset),
        );
        Ok((elf, tables))
    }

    pub(super) fn first_of(&self, kind: abi::SectionType) -> Option<usize> {
        self.sections.each().position(|section| section.kind == kind)
    }

    /// The section that a header names by this number.
    pub(super) fn numbered(&self, number: u32) -> Option<usize> {
        (number as usize).checked_sub(1).filter(|&section| section < self.sections.len())
    }

    /// Returns the entries of each table. The symbols come in the order of the full one, which is
    /// mostly that of their places, and one that the loader's table repeats is not added again.
    fn read_symbols(&mut self, raw: &Raw<'_>) -> Result<HashMap<usize, Entries>, Error> {
        let read = |kind: abi::SectionType| {
            self.first_of(kind).map(|table| Ok((table, self.read_table(raw, table)?))).transpose()
        };
        let (loaders, full) = (read(abi::SHT_DYNSYM)?, read(abi::SHT_SYMTAB)?);
        let mut tables = HashMap::default();
        if let Some((table, (symbols, entries))) = full {
            self.symbols = symbols;
            tables.insert(table, entries);
        }
        if let Some((table, (symbols, entries))) = loaders {
            let indices = self.symbols.merge(&symbols);
            let renumbered = entries.iter().map(|entry| match entry {
                Referent::Symbol(symbol) => Referent::Symbol(indices[symbol] as usize),
                other => other,
            });
            tables.insert(table, renumbered.collect());
        }
        Ok(tables)
    }

    fn read_table(&self, raw: &Raw<'_>, table: usize) -> Result<(Symbols, Entries), Error> {
        let mut symbols = Symbols::default();
        let mut referents =
            Entries::from_iter((!raw.is_headless(table + 1)).then_some(Referent::Nothing));
        let entries = raw.entries::<SymbolEntry>(table + 1, raw.shapes.symbol)?;
        let fault = |index: usize, cause: String| {
            let Section { name, offset, .. } = &self.sections[table];
            let offset = offset + index as u64 * raw.shapes.symbol.size();
            Error::damaged(format!("symbol {index} of {name:?}"), offset, cause)
        };
        let entries = entries.iter().enumerate().skip(referents.len());
        let strings = raw.sections[table + 1].sh_link.get(LE) as usize;
        // Names may be stored in any order, so their first bytes are fetched ahead.
        let text =
            raw.sections.get(strings).and_then(|_| raw.contents(strings).ok()).unwrap_or_default();
        let fetch = |(_, entry): (usize, &SymbolEntry)| {
            let rest = text.get(entry.st_name.get(LE) as usize..).unwrap_or_default();
            prefetch_ends(&rest[..rest.len().min(USUAL_NAME)]);
        };
        for (index, entry) in ahead(entries, fetch) {
            let name =
                &*raw.string(strings, entry.st_name.get(LE)).map_err(|it| fault(index, it))?;
            let symbol = self.symbol(raw, entry).map_err(|cause| fault(index, cause))?;
            referents.push(match symbol.place() {
                Some(Place { section, offset: 0 })
                    if symbol.kind == abi::STT_SECTION && name.is_empty() =>
                {
                    Referent::Section(section)
                }
                _ => Referent::Symbol(symbols.push(name, symbol)),
            });
        }
        Ok((symbols, referents))
    }

    fn symbol(&self, raw: &Raw<'_>, entry: &SymbolEntry) -> Result<Symbol, String> {
        let value = entry.st_value.get(LE);
        let meaning = match entry.st_shndx.get(LE) {
            abi::SHN_UNDEF => Meaning::Undefined,
            abi::SHN_ABS => Meaning::Number(value),
            index if index.0 >= abi::SHN_LORESERVE => Meaning::Special(index.0, value),
            // AMD's drivers leave such symbols in a program without kernels.
            index if !raw.is_for_gpu() && self.numbered(index.0.into()).is_none() => {
                Meaning::Special(index.0, value)
            }
            index => {
                let section = self.numbered(index.0.into());
                let section = section.ok_or_else(|| {
                    format!("it lies in section {}, which does not exist", index.0)
                })?;
                Meaning::Place(Place {
                    section,
                    offset: value.wrapping_sub(self.sections.at(section).address) as i64,
                })
            }
        };
        Ok(Symbol {
            meaning,
            size: entry.st_size.get(LE),
            kind: entry.st_info.st_type(),
            binding: entry.st_info.st_bind(),
            visibility: entry.st_other.visibility(),
        })
    }

    /// Returns `false` for a table that a linker has applied and only left behind.
    fn read_fixups(
        &mut self,
        raw: &Raw<'_>,
        table: usize,
        tables: &Tables,
        locator: &Locator,
    ) -> Result<bool, Error> {
        let (header, for_loader) = (&raw.sections[table + 1], self.header.is_linked());
        if for_loader && !self.sections.at(table).has(abi::SHF_ALLOC) {
            return Ok(false);
        }
        let symbols =
            self.numbered(header.sh_link.get(LE)).and_then(|link| tables.symbols.get(&link));
        let symbols = symbols.ok_or_else(|| raw.fault(table + 1, "it links to no symbol table"))?;
        let shape = raw.shapes.relocation(self.sections.at(table).kind);
        for (index, entry) in raw.entries::<RelocationEntry>(table + 1, shape)?.iter().enumerate() {
            let fault = |cause: &str| {
                let offset = self.sections.at(table).offset + index as u64 * shape.size();
                Error::damaged(
                    format!("relocation {index} of {:?}", self.sections.at(table).name),
                    offset,
                    cause,
                )
            };
            let (offset, info, mut addend) =
                (entry.r_offset.get(LE), entry.r_info.get(LE), entry.r_addend.get(LE));
            if self.header.is_32_bit {
                addend = (addend as i32).into();
            }
            let place = match for_loader {
                true => locator.place_at(offset),
                false => self
                    .numbered(header.sh_info.get(LE))
                    .map(|section| Place { section, offset: offset as i64 }),
            };
            let holds_data = |section: &Section| {
                [abi::SHT_PROGBITS, abi::SHT_NOTE, abi::SHT_INIT_ARRAY, abi::SHT_FINI_ARRAY]
                    .contains(&section.kind)
                    || section.kind.0 >= abi::SHT_LOOS
            };
            let place = place.filter(|it| {
                holds_data(&self.sections.at(it.section))
                    && (it.offset as u64) < self.sections.at(it.section).size()
            });
            let place = place.ok_or_else(|| fault("it lies in no section's data"))?;
            let mut referent = symbols
                .get((info >> 32) as usize)
                .ok_or_else(|| fault("its symbol does not exist"))?;
            let kind = Relocation(info as u32);
            if for_loader
                && kind == Relocation::RELATIVE64
                && let Some(target) = locator.place_at(addend as u64)
            {
                (referent, addend) = (Referent::Section(target.section), target.offset);
            }
            let fixup = Fixup { offset: place.offset as u64, kind, referent, addend, for_loader };
            self.sections[place.section].fixups.push(fixup);
        }
        Ok(true)
    }
}

impl Elf {
    /// Gives back the memory of the sections' bytes, which are then [found](Section::bytes_in) in their file.
    pub(crate) fn unload(&mut self) {
        self.sections.edit_where(
            |section| !section.is_implicit(),
            |section| {
                (section.zeros, section.bytes, section.absences) =
                    (section.size(), Vec::new(), ThinVec::new())
            },
        );
    }
}

impl Section {
    /// Where the bytes of a section that was read lie in its `file`. It need not be loaded.
    pub(crate) fn bytes_in<'a>(&self, file: &'a [u8]) -> &'a [u8] {
        let size = if self.is_implicit() { 0 } else { self.size() };
        within(file, "", self.offset, size).unwrap_or_default()
    }

    /// Gives a section that was read its bytes.
    pub(super) fn load(&mut self, file: &[u8]) -> Result<(), Error> {
        if !self.is_implicit() {
            self.bytes =
                within(file, &self.name, self.offset, std::mem::take(&mut self.zeros))?.into();
        }
        Ok(())
    }
}

fn section(raw: &Raw<'_>, index: usize, is_linked: bool) -> Result<Section, Error> {
    let header = &raw.sections[index];
    let mut section = Section {
        entry_size: header.sh_entsize.get(LE),
        zeros: header.sh_size.get(LE),
        offset: header.sh_offset.get(LE),
        ..Section::new(&raw.section_name(index)?, header.sh_type.get(LE), header.sh_flags.get(LE))
    };
    if is_linked && section.has(abi::SHF_ALLOC) {
        section.address = header.sh_addr.get(LE);
    }
    let alignment = header.sh_addralign.get(LE);
    if alignment == 0 || alignment.is_power_of_two() && alignment <= LARGEST_ALIGNMENT {
        section.alignment = alignment;
    }
    Ok(section)
}
