//! A file's headers and tables as they stand, checked against its size.

use std::borrow::Cow;
use std::cell::Cell;

use object::pod::Pod;
use object::{LittleEndian, elf as abi};

use super::Header;
use super::shape::{Shape, Shapes, within};
use crate::Error;

pub const LE: LittleEndian = LittleEndian;
pub type FileHeader = abi::FileHeader64<LittleEndian>;
pub type SectionHeader = abi::SectionHeader64<LittleEndian>;
pub type ProgramHeader = abi::ProgramHeader64<LittleEndian>;
pub type SymbolEntry = abi::Sym64<LittleEndian>;
pub type RelocationEntry = abi::Rela64<LittleEndian>;
pub type DynamicEntry = abi::Dyn64<LittleEndian>;

/// Names may share bytes, so a small file could ask for any amount of them.
fn name_budget(file_size: usize) -> usize {
    file_size.saturating_mul(4).saturating_add(16 << 20).min(u32::MAX as usize)
}

pub struct Raw<'a> {
    pub bytes: &'a [u8],
    pub(super) shapes: &'static Shapes,
    pub header: FileHeader,
    /// With the null one.
    pub sections: Cow<'a, [SectionHeader]>,
    pub segments: Cow<'a, [ProgramHeader]>,
    name_budget: Cell<usize>,
}

impl<'a> Raw<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self, Error> {
        let shapes = match bytes.strip_prefix(&abi::ELFMAG) {
            Some([1, 1, ..]) => Shapes::of(true),
            Some([2, 1, ..] | [] | [_]) => Shapes::of(false),
            Some(_) => {
                let reason = "it is ELF, but not little-endian with 32 or 64 bits";
                return Err(Error::Foreign(reason.into()));
            }
            None => return Err(Error::Foreign("it does not start as an ELF file does".into())),
        };
        let header: FileHeader =
            shapes.file.read(bytes, "the ELF header", (0, 1, shapes.file.size()))?[0];
        let (offset, count, size) =
            (header.e_shoff.get(LE), header.e_shnum.get(LE), header.e_shentsize.get(LE));
        let sections = shapes.section.read(
            bytes,
            "the section headers",
            (offset, count.into(), size.into()),
        )?;
        let (offset, count, size) =
            (header.e_phoff.get(LE), header.e_phnum.get(LE), header.e_phentsize.get(LE));
        let segments = shapes.segment.read(
            bytes,
            "the program headers",
            (offset, count.into(), size.into()),
        )?;
        let name_budget = Cell::new(name_budget(bytes.len()));
        Ok(Self { bytes, shapes, header, sections, segments, name_budget })
    }

    pub fn summary(&self) -> Header {
        Header {
            kind: self.header.e_type.get(LE),
            os_abi: self.header.e_ident.os_abi.0,
            abi_version: self.header.e_ident.abi_version,
            flags: self.header.e_flags.get(LE).0,
            machine: self.header.e_machine.get(LE).0,
            is_32_bit: self.header.e_ident.class == abi::ELFCLASS32,
        }
    }

    pub fn is_for_gpu(&self) -> bool {
        self.header.e_machine.get(LE) == abi::EM_AMDGPU
    }

    pub fn offset(&self, index: usize) -> u64 {
        self.sections[index].sh_offset.get(LE)
    }

    /// Blames the header of a section.
    pub fn fault(&self, index: usize, cause: impl Into<String>) -> Error {
        let offset = self.header.e_shoff.get(LE) + index as u64 * self.shapes.section.size();
        Error::damaged(format!("the header of section {index}"), offset, cause)
    }

    pub fn contents(&self, index: usize) -> Result<&'a [u8], Error> {
        let section = &self.sections[index];
        if section.sh_type.get(LE) == abi::SHT_NOBITS {
            return Ok(&[]);
        }
        let (offset, size) = (section.sh_offset.get(LE), section.sh_size.get(LE));
        within(self.bytes, format_args!("section {index}"), offset, size)
    }

    pub(super) fn entries<T: Pod>(
        &self,
        index: usize,
        shape: Shape,
    ) -> Result<Cow<'a, [T]>, Error> {
        let (bytes, size) = (self.contents(index)?, shape.size());
        if !(bytes.len() as u64).is_multiple_of(size) {
            return Err(self.fault(index, format!("its size is no multiple of {size} bytes")));
        }
        shape.read(bytes, "a table", (0, bytes.len() as u64 / size, size))
    }

    /// Whether a table of symbols or strings lacks the null entry with which it should start.
    pub(super) fn is_headless(&self, index: usize) -> bool {
        let is_strings = self.sections[index].sh_type.get(LE) == abi::SHT_STRTAB;
        let size = if is_strings { 1 } else { self.shapes.symbol.size() as usize };
        let first = self.contents(index).ok().and_then(|bytes| bytes.get(..size));
        first.is_none_or(|entry| entry.iter().any(|&byte| byte != 0))
    }

    pub fn section_name(&self, index: usize) -> Result<Cow<'a, str>, Error> {
        let offset = self.sections[index].sh_name.get(LE);
        match self.header.e_shstrndx.get(LE).0 {
            0 => Ok(Cow::default()),
            names => self.string(names.into(), offset).map_err(|cause| self.fault(index, cause)),
        }
    }

    pub fn string(&self, table: usize, offset: u32) -> Result<Cow<'a, str>, String> {
        if table >= self.sections.len() {
            return Err(format!("its name is in section {table}, which does not exist"));
        }
        let strings = self.contents(table).map_err(|cause| format!("its name is in {cause}"))?;
        let rest = strings.get(offset as usize..).unwrap_or_default();
        let length = memchr::memchr(0, rest).or((offset == 0).then_some(0));
        let length = length.ok_or_else(|| {
            format!("its name, at {offset:#x} of section {table}, runs past that section")
        })?;
        let name = String::from_utf8_lossy(&rest[..length]);
        let budget = self.name_budget.get().checked_sub(name.len());
        self.name_budget.set(budget.ok_or("the names are far longer than the file")?);
        Ok(name)
    }
}
