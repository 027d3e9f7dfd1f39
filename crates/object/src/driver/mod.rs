//! The binaries of AMD's own OpenCL drivers: Catalyst and OpenCL 2.0. No part of the stable interface.
//!
//! A [`Binary`] holds kernels as records and code. A [`Config`] makes a kernel's records, and can be
//! read back from them; [`Amendment`]s keep what it does not explain.

mod amendment;
pub mod catalyst;
mod config;
mod frame;
mod names;
pub mod opencl2;
mod platform;
mod resources;
mod shell;
mod splice;
mod summary;

use std::collections::BTreeMap;

pub use amendment::{Amendment, Value};
pub use config::{Config, Context, Described, Dimensions, Reading, Setting, VECTOR_LIMIT};
use foldhash::HashSet;
pub use frame::{Frame, REST};
use gfxisa_core::containers::{Glossary, Record};
use gfxisa_isa::Target;
use gfxisa_isa::containers::ENTRY_ALIGNMENT;
pub use platform::Platform;
pub use shell::Shell;
use thin_vec::ThinVec;

use crate::compact::{Absence, Scratch, Sparse};
use crate::elf::{Elf, Loss, Relocation, Section, Symbol, Written};
use crate::facts::{fixed, number, number_in};
use crate::{Chip, Descriptor, Error, Format};

/// A program.
#[derive(Clone, Debug)]
pub struct Binary {
    /// What it is for.
    pub platform: Platform,
    /// What CLRX takes it to be for. The file does not always tell.
    pub platform_for_clrx: Platform,
    /// The options with which it was compiled.
    pub options: Vec<u8>,
    /// The version of the driver or the compiler, as text.
    pub maker: Option<Vec<u8>>,
    /// The minor number and stepping of its GFXIP version, if they are not the chip's own.
    pub revision: [Option<u32>; 2],
    /// The data that its kernels share.
    pub areas: BTreeMap<Area, Blob>,
    /// Its kernels.
    pub kernels: Vec<Kernel>,
    /// The rest of the outermost ELF file.
    pub main: Shell,
    /// The rest of the one that holds the code of an OpenCL 2.0 binary.
    pub inner: Shell,
}

/// A kernel.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// What describes it to the driver.
    pub records: Records,
    /// Its code.
    pub code: Blob,
    /// The numbers of the program's samplers that it uses.
    pub samplers: Vec<u32>,
    /// Kernels that share a section lie there in the order of this number.
    pub rank: u64,
    /// The rest of a Catalyst kernel's own ELF file.
    pub shell: Shell,
}

/// The bytes of a kernel's records.
pub type Records = BTreeMap<Part, Vec<u8>>;

/// A kind of record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    /// A `catalyst_header`.
    Header,
    /// The arguments and needs of the kernel: text in a Catalyst binary.
    Metadata,
    /// An `opencl2_isa_metadata`.
    IsaMetadata,
    /// An `opencl2_stub`.
    Stub,
    /// An `amd_kernel_code_t`.
    Setup,
    /// A Catalyst kernel's `.data`, if that is not as [`catalyst::USUAL_DATA`] says.
    Data,
    /// A Catalyst kernel's CAL notes.
    Notes,
}

/// A kind of shared data. A Catalyst binary has only constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Area {
    /// Variables with first values.
    Variables,
    /// Variables that start as zeros.
    Zeros,
    /// Constants.
    Constants,
    /// An `opencl2_sampler` for each sampler.
    Samplers,
}

/// Code or data.
#[derive(Clone, Debug, Default)]
pub struct Blob {
    /// Its bytes, without the absences.
    pub bytes: Vec<u8>,
    /// In order. One that was read has none.
    pub absences: ThinVec<Absence>,
    /// Its size, if it takes no room in the file.
    pub zeros: u64,
    /// Its alignment, where that can be chosen.
    pub alignment: u64,
    /// The places in it that the driver fills in, in order.
    pub links: Vec<Link>,
}

impl Blob {
    /// Its bytes, wherever they are.
    pub fn contents(&self) -> Sparse<'_> {
        Sparse { held: &self.bytes, absences: &self.absences }
    }
}

impl From<Section> for Blob {
    fn from(Section { bytes, absences, zeros, .. }: Section) -> Self {
        Self { bytes, absences, zeros, ..Self::default() }
    }
}

/// A relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// Where it lies.
    pub offset: u64,
    /// What is put there.
    pub kind: Relocation,
    /// The area that it leads to.
    pub area: Area,
    /// The offset in that.
    pub addend: i64,
}

impl Binary {
    /// One without kernels or data.
    pub fn new(platform: Platform) -> Self {
        let (options, maker, revision, areas, kernels, main, inner) = Default::default();
        Self {
            platform,
            platform_for_clrx: platform,
            options,
            maker,
            revision,
            areas,
            kernels,
            main,
            inner,
        }
    }

    /// Reads a file, so that [`Self::write`] gives the same bytes. A `chip` settles what an OpenCL 2.0
    /// binary leaves open.
    pub fn read(file: &[u8], chip: Option<Chip>) -> Result<Self, Error> {
        match Format::of(file)? {
            Format::Catalyst => catalyst::read(file),
            Format::OpenCl2 => opencl2::read(file, chip),
            _ => Err(Error::Foreign("it is no Catalyst or OpenCL 2.0 binary".into())),
        }
    }

    /// Writes the file. Those within it wait in `scratch`.
    pub fn write(&self, scratch: Option<&Scratch>) -> Result<Written, Error> {
        let mut loss = None;
        let (files, file);
        let recipe = if self.platform.format == Format::Catalyst {
            files = catalyst::kernel_files(self, scratch, &mut loss)?;
            catalyst::recipe(self, &self.main, files.iter().map(Section::contents))
        } else {
            file = opencl2::inner_file(self, scratch, &mut loss)?;
            opencl2::recipe(self, &self.main, file.contents())
        };
        let contents = self.main.write(&recipe, &mut loss)?;
        Ok(Written { contents, loss })
    }

    /// The zeros that the driver would add to the constants, so that the code after them is aligned.
    pub fn missing_padding(&self) -> usize {
        let is_padded = self.platform.format == Format::OpenCl2
            && self.platform.driver < opencl2::FULL_HEADERS
            && self.areas.get(&Area::Constants).is_some_and(|it| !it.contents().is_empty());
        let loaded = self.areas.iter().filter(|&(&area, _)| is_padded && area != Area::Samplers);
        let size = loaded.fold(0u64, |sum, (_, it)| {
            sum.wrapping_add(it.zeros).wrapping_add(it.contents().size())
        });
        (size.wrapping_neg() % u64::from(self.platform.figure(&ENTRY_ALIGNMENT).max(1))) as usize
    }

    /// What the records of the kernel with this number depend on, besides its configuration.
    pub fn context(&self, index: usize) -> Context<'_> {
        let (kernel, constants) = (&self.kernels[index], self.areas.get(&Area::Constants));
        Context {
            platform: self.platform,
            index,
            name: &kernel.name,
            code: kernel.code.contents(),
            constants: constants.map_or(0, |it| it.contents().size() as usize),
        }
    }
}

impl Kernel {
    /// Whether it lacks every record that would describe it to a driver.
    pub fn is_bare(&self) -> bool {
        self.records.keys().all(|&part| part == Part::Data)
    }
}

/// The first of the losses that writing has caused.
type Losses = Option<Loss>;

/// The number that a glossary gives for `key`.
pub fn number_of(glossary: &Glossary, key: &str) -> Option<u32> {
    number(glossary.word(key, u128::MAX)?)
}

/// The first key for which a glossary gives `wanted`.
pub fn name_of(glossary: &Glossary, wanted: u32) -> Option<&'static str> {
    let mut entries = glossary.on(u128::MAX);
    entries
        .find(|(_, words)| words.first().and_then(|it| number(it)) == Some(wanted))
        .map(|it| it.0)
}

/// The whole words in `bytes`.
pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// A record of which `bytes` may lack the end.
fn padded(record: &'static Record, target: Target, bytes: &[u8]) -> Descriptor {
    let mut bytes = bytes[..bytes.len().min(record.bytes)].to_vec();
    bytes.resize(record.bytes, 0);
    Descriptor::new(record, target, &bytes)
}

/// Hands out the bytes of a file's symbols, but no more than the file has.
struct Slicer<'a> {
    elf: &'a Elf,
    by_name: foldhash::HashMap<&'a str, Symbol>,
    room: u64,
}

impl<'a> Slicer<'a> {
    fn new(elf: &'a Elf) -> Self {
        let by_name = elf.symbols.named().rev().collect();
        Self { elf, by_name, room: elf.sections.iter().map(|it| it.bytes.len() as u64).sum() }
    }

    /// What stands between `prefix` and `suffix` in the names of symbols, each once.
    fn names(&self, prefix: &str, suffix: &str) -> Vec<&'a str> {
        let names = self.elf.symbols.names().iter();
        let mut seen = HashSet::default();
        let names = names.filter_map(|name| name.strip_prefix(prefix)?.strip_suffix(suffix));
        names.filter(|name| !name.is_empty() && seen.insert(*name)).collect()
    }

    /// The bytes of the symbol `name` and their offset in the file, if it exists.
    fn find(&mut self, name: &str) -> Result<Option<(&'a [u8], u64)>, Error> {
        let Some((symbol, place)) = self.by_name.get(name).and_then(|&it| Some((it, it.place()?)))
        else {
            return Ok(None);
        };
        let section = &self.elf.sections[place.section];
        let offset = section.offset.wrapping_add_signed(place.offset);
        let fault = |cause: String| Error::damaged(format!("the symbol {name:?}"), offset, cause);
        let bytes = section.slice(place.offset as u64, symbol.size as usize).ok_or_else(|| {
            fault(format!("its {} bytes do not lie within {:?}", symbol.size, section.name))
        })?;
        self.room =
            self.room.checked_sub(symbol.size).ok_or_else(|| fault("it overlaps others".into()))?;
        Ok(Some((bytes, offset)))
    }

    fn bytes(&mut self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.find(name)?.map(|(bytes, _)| bytes.to_vec()))
    }

    fn need(&mut self, name: &str) -> Result<(&'a [u8], u64), Error> {
        self.find(name)?.ok_or_else(|| {
            let table = self.elf.sections.iter().find(|it| it.kind == crate::elf::abi::SHT_SYMTAB);
            let cause = format!("it lacks {name:?}");
            Error::damaged("the symbol table", table.map_or(0, |it| it.offset), cause)
        })
    }
}

/// The `length` bytes at `offset`, which were read from there before.
fn part_of(file: &[u8], offset: u64, length: usize) -> &[u8] {
    file.get(offset as usize..).and_then(|rest| rest.get(..length)).unwrap_or_default()
}

/// Makes an error in a nested file, which lies at `base`, name its place in the whole.
fn nested(what: &str, base: u64) -> impl Fn(Error) -> Error {
    move |error| match error {
        Error::Damaged { structure, offset, cause } => {
            Error::damaged(format!("{structure} of {what}"), base.wrapping_add(offset), cause)
        }
        Error::Foreign(cause) => Error::damaged(what, base, cause),
        other => other,
    }
}
