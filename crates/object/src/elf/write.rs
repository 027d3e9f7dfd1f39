//! Links and writes a file.

use std::io::{self, Write};

use smol_str::SmolStr;

use super::shape::Sink;
use super::tables::Writer;
use super::{Elf, Fixup, Plan, Referent, Residue, Section, abi};
use crate::compact::Scratch;
use crate::{Error, LARGEST_OUTPUT};

/// A file that is complete.
pub struct Written {
    /// Its bytes.
    pub contents: Contents,
    /// What it could not keep of the file that it came from.
    pub loss: Option<Loss>,
}

/// What an edit cost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The layout had no place for the section of this name, so the standard one was used.
    Layout(String),
    /// The residue no longer fits.
    Residue,
}

/// The bytes of a file.
pub enum Contents {
    /// They are in memory.
    Whole(Vec<u8>),
    /// They are those of one section.
    Bare(Box<Section>),
    /// They are made on their way out, which cannot fail.
    Planned(Box<Plan>),
}

impl Default for Contents {
    fn default() -> Self {
        Self::Whole(Vec::new())
    }
}

impl Contents {
    /// All of them.
    pub fn into_vec(self) -> Vec<u8> {
        match self {
            Self::Whole(bytes) => bytes,
            Self::Bare(mut section) => {
                section.spell_out();
                section.bytes
            }
            Self::Planned(plan) => plan.bytes(),
        }
    }

    /// The name and address of each section, if they are a planned ELF file.
    pub fn addresses(&self) -> Vec<(SmolStr, u64)> {
        match self {
            Self::Planned(plan) => plan.addresses().collect(),
            Self::Whole(_) | Self::Bare(_) => Vec::new(),
        }
    }

    /// As the contents of a section, to go into another file. With `scratch`, few of them stay in memory.
    pub fn into_section(self, scratch: Option<&Scratch>) -> Section {
        let mut section = Section::default();
        match scratch {
            Some(_) => self.append_to(&mut section, scratch),
            None => section.bytes = self.into_vec(),
        }
        section
    }

    /// The same at the end of `section`.
    pub fn append_to(&self, section: &mut Section, scratch: Option<&Scratch>) {
        self.stream(&mut |bytes| _ = section.gather(bytes.into(), scratch));
    }

    fn stream(&self, out: &mut Sink<'_>) {
        match self {
            Self::Whole(bytes) => out(bytes),
            Self::Bare(section) => section.contents().windows().for_each(|it| out(&it)),
            Self::Planned(plan) => plan.stream(out),
        }
    }

    /// Writes them, some in small pieces.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        let mut result = Ok(());
        self.stream(&mut |bytes| {
            if result.is_ok() {
                result = out.write_all(bytes);
            }
        });
        result.and_then(|()| out.flush())
    }
}

impl Written {
    /// The file of `plan`, with a `residue` if that still fits. `loss` is what it has cost so far.
    pub(crate) fn new(
        mut plan: Plan,
        residue: Option<Residue>,
        loss: Option<Loss>,
    ) -> Result<Self, Error> {
        let loss = match residue {
            Some(residue) => (!plan.restore(residue)?).then(|| loss.unwrap_or(Loss::Residue)),
            None => loss,
        };
        Ok(Self { contents: Contents::Planned(plan.into()), loss })
    }
}

impl Elf {
    /// Links the file if its header says so, and gives everything its place.
    pub(crate) fn plan(mut self) -> Result<(Plan, Option<Loss>), Error> {
        let (given, is_linked) = (self.layout.take(), self.header.is_linked());
        if is_linked {
            self.leave_to_loader(given.is_none());
        }
        let (layout, unplaced) = match given.map(|layout| (self.unplaced(&layout), layout)) {
            Some((None, layout)) => (layout, None),
            given => (self.standard_layout(), given.and_then(|(name, _)| name)),
        };
        let mut plan = Plan::new(Writer::new(self, layout), LARGEST_OUTPUT)?;
        if is_linked {
            plan.fill_in_fixups()?;
        }
        Ok((plan, unplaced.map(Loss::Layout)))
    }

    /// Links the file if its header says so, and writes it.
    pub fn write(mut self) -> Result<Written, Error> {
        let residue = self.layout.as_mut().and_then(|layout| layout.residue.take());
        let (plan, loss) = self.plan()?;
        Written::new(plan, residue.filter(|_| loss.is_none()), loss)
    }

    /// The bytes for a fixup of a section that lies at `base`. `value` is that of its referent.
    pub fn resolved_bytes(
        &self,
        section: &Section,
        fixup: Fixup,
        value: Option<u64>,
        base: u64,
    ) -> Result<Vec<u8>, Error> {
        let fault = |cause: String| Error::Link {
            section: section.name.to_string(),
            offset: fixup.offset,
            cause,
        };
        let value = match fixup.referent {
            Referent::Symbol(symbol)
                if value.is_none() && self.symbols.at(symbol).binding != abi::STB_WEAK =>
            {
                return Err(fault(format!("{:?} is not defined", self.symbols.name(symbol))));
            }
            _ => value.unwrap_or(0).wrapping_add_signed(fixup.addend),
        };
        let mut bytes = vec![0; fixup.kind.size()];
        match fixup.kind.apply(&mut bytes, 0, base.wrapping_add(fixup.offset), value) {
            Err(cause) => Err(fault(cause.into())),
            Ok(()) if section.contents().holds(fixup.offset, bytes.len()) => Ok(bytes),
            Ok(()) => Err(fault("it lies outside its section".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use object::read::elf::{ElfFile64, SectionHeader as _, VersionTable};

    use super::*;
    use crate::elf::raw::LE;
    use crate::elf::{Header, Meaning, Place, Relocation, Symbol};

    const COUNT: usize = 70_000;

    /// Every third symbol is local and every seventh undefined, and each fifth has a relocation.
    fn file(scratch: Option<&Scratch>) -> Vec<u8> {
        let mut elf =
            Elf { header: Header { kind: abi::ET_DYN, ..Header::default() }, ..Elf::default() };
        elf.overflow_to(scratch);
        for number in 0..COUNT / 100 {
            let mut data =
                Section::new(&format!(".data.{number}"), abi::SHT_PROGBITS, abi::SHF_ALLOC);
            data.repeat(&[number as u8], 800);
            elf.sections.push(data);
        }
        for number in 0..COUNT {
            let (section, offset) = (number / 100, number % 100 * 8);
            let meaning = Meaning::Place(Place { section, offset: offset as i64 });
            let symbol = Symbol {
                meaning: if number % 7 == 0 { Meaning::Undefined } else { meaning },
                binding: if number % 3 == 0 { abi::STB_LOCAL } else { abi::STB_GLOBAL },
                size: number as u64,
                ..Symbol::default()
            };
            let referent = Referent::Symbol(elf.symbols.push(&format!("s{number}"), symbol));
            let fixup = Fixup {
                offset: offset as u64,
                kind: Relocation::ABS64,
                referent,
                addend: 0,
                for_loader: false,
            };
            elf.sections[section].fixups.extend((number % 5 == 0).then_some(fixup));
        }
        elf.write().unwrap().contents.into_vec()
    }

    #[test]
    fn tables_from_a_scratch_file_are_the_same_and_lead_another_reader_to_each_symbol() {
        let scratch = Scratch::new(tempfile::tempfile().unwrap());
        scratch.restart(100);
        let bytes = &file(Some(&scratch))[..];
        assert!(bytes == file(None) && scratch.check().is_ok());
        let read = ElfFile64::<object::LittleEndian>::parse(bytes).unwrap();
        let (sections, symbols) = (read.elf_section_table(), read.elf_dynamic_symbol_table());
        let gnu = sections.iter().find_map(|it| it.gnu_hash(LE, bytes).unwrap()).unwrap().0;
        let plain = sections.iter().find_map(|it| it.hash(LE, bytes).unwrap()).unwrap().0;
        for number in (0..COUNT).filter(|it| it % 7 != 0) {
            let (name, versions) = (format!("s{number}").into_bytes(), VersionTable::default());
            let found = [
                gnu.find(LE, &name, abi::gnu_hash(&name), None, symbols, &versions),
                plain.find(LE, &name, abi::hash(&name), None, symbols, &versions),
            ];
            let sizes = found.map(|it| it.map(|(_, symbol)| symbol.st_size.get(LE)));
            assert_eq!(sizes, [(number % 3 != 0).then_some(number as u64); 2]);
        }
    }
}
