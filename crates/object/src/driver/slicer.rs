//! Finds a program's pieces in an ELF file by their symbols.

use super::by_name::ByName;
use crate::Error;
use crate::elf::{Elf, Symbol, abi};

/// Hands out the bytes of a file's symbols, but no more than the file has.
pub struct Slicer<'e, 'f> {
    elf: &'e Elf,
    file: &'f [u8],
    by_name: ByName,
    room: u64,
}

impl<'e, 'f> Slicer<'e, 'f> {
    /// `elf` was read from `file`.
    pub fn new(elf: &'e Elf, file: &'f [u8]) -> Self {
        let by_name = ByName::new(&elf.symbols, 0..elf.symbols.len());
        let room = elf.sections.each().map(|it| it.bytes_in(file).len() as u64).sum();
        Self { elf, file, by_name, room }
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.by_name.find(&self.elf.symbols, name).map(|index| self.elf.symbols.at(index))
    }

    /// What stands between `prefix` and `suffix` in the names of symbols, each once.
    pub fn names(&self, [prefix, suffix]: [&str; 2]) -> Vec<&'e str> {
        let symbols = &self.elf.symbols;
        let stem = |(index, name): (usize, &'e str)| {
            let stem = name.strip_prefix(prefix)?.strip_suffix(suffix)?;
            (!stem.is_empty() && self.by_name.find(symbols, name) == Some(index)).then_some(stem)
        };
        symbols.names().held().iter().enumerate().filter_map(stem).collect()
    }

    /// The bytes of the symbol `name` and their offset in the file, if it exists.
    fn find(&mut self, name: &str) -> Result<Option<(&'f [u8], u64)>, Error> {
        let Some((symbol, place)) = self.symbol(name).and_then(|it| Some((it, it.place()?))) else {
            return Ok(None);
        };
        let section = self.elf.sections.at(place.section);
        let offset = section.offset.wrapping_add_signed(place.offset);
        let fault = |cause: String| Error::damaged(format!("the symbol {name:?}"), offset, cause);
        let rest = section.bytes_in(self.file).get(place.offset as usize..);
        let bytes = rest.and_then(|rest| rest.get(..symbol.size as usize)).ok_or_else(|| {
            fault(format!("its {} bytes do not lie within {:?}", symbol.size, section.name))
        })?;
        self.room =
            self.room.checked_sub(symbol.size).ok_or_else(|| fault("it overlaps others".into()))?;
        Ok(Some((bytes, offset)))
    }

    pub fn bytes(&mut self, name: &str) -> Result<Option<&'f [u8]>, Error> {
        Ok(self.find(name)?.map(|(bytes, _)| bytes))
    }

    /// The bytes of a symbol that must exist, and their offset in the file.
    pub fn need(&mut self, name: &str) -> Result<(&'f [u8], u64), Error> {
        self.find(name)?.ok_or_else(|| {
            let table = self.elf.sections.iter().find(|it| it.kind == abi::SHT_SYMTAB);
            let cause = format!("it lacks {name:?}");
            Error::damaged("the symbol table", table.map_or(0, |it| it.offset), cause)
        })
    }
}
