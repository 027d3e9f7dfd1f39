//! The binaries of AMD's own OpenCL drivers: Catalyst and OpenCL 2.0. No part of the stable interface.
//!
//! A [`Binary`] holds kernels as records and code. A [`Config`] makes a kernel's records, and can be
//! read back from them; [`Amendment`]s keep what it does not explain.

mod amendment;
mod blob;
mod by_name;
pub mod catalyst;
mod config;
mod frame;
mod names;
pub mod opencl2;
mod piece;
mod platform;
mod records;
mod resources;
mod shell;
mod slicer;
mod splice;
mod summary;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use amendment::{Amendment, Value};
pub use blob::{Area, Blob, Link};
pub use config::{Config, Context, Described, Dimensions, Reading, Setting, VECTOR_LIMIT};
pub use frame::{Frame, REST};
use gfxisa_core::containers::{Glossary, Record};
use gfxisa_isa::Target;
use gfxisa_isa::containers::ENTRY_ALIGNMENT;
pub use platform::Platform;
pub use records::{MadeRecords, Part, Records};
pub use shell::{Shell, Shells};
use slicer::Slicer;
use smol_str::SmolStr;
use thin_vec::ThinVec;

use crate::compact::Scratch;
use crate::elf::{Loss, Written};
use crate::facts::{fixed, number, number_in};
use crate::{Chip, Descriptor, Error, Format};

/// A program. One that was read borrows its code, data and records from its file.
#[derive(Clone, Debug)]
pub struct Binary<'a, K = Vec<Kernel<'a>>> {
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
    pub areas: BTreeMap<Area, Blob<'a>>,
    /// Its kernels.
    pub kernels: K,
    /// The rest of the outermost ELF file.
    pub main: Shell,
    /// The rest of the one that holds the code of an OpenCL 2.0 binary.
    pub inner: Shell,
}

/// A kernel.
#[derive(Clone, Debug, Default)]
pub struct Kernel<'a> {
    /// Its name.
    pub name: SmolStr,
    /// What describes it to the driver.
    pub records: Records<'a>,
    /// Its code.
    pub code: Blob<'a>,
    /// The numbers of the program's samplers that it uses.
    pub samplers: ThinVec<u32>,
    /// The rest of a Catalyst kernel's own ELF file.
    pub shell: Shell,
}

/// A program's kernels, which need not all be in memory at once.
pub trait KernelList {
    /// How many there are.
    fn count(&self) -> usize;

    /// The one with this number.
    fn at(&self, index: usize) -> Cow<'_, Kernel<'_>>;

    /// The number of the one that comes at `position` in a section which they share.
    fn placed_at(&self, position: usize) -> usize {
        position
    }
}

impl KernelList for Vec<Kernel<'_>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn at(&self, index: usize) -> Cow<'_, Kernel<'_>> {
        Cow::Borrowed(&self[index])
    }
}

impl<'a> Binary<'a> {
    /// Reads a file, so that [`Self::write`] gives the same bytes. A `chip` settles what an OpenCL 2.0
    /// binary leaves open.
    pub fn read(file: &'a [u8], chip: Option<Chip>) -> Result<Self, Error> {
        Self::read_with(file, chip, Some(Shells { scratch: None, inspect: &mut |_, _| {} }))
    }

    /// The same. Without `shells` it reads only the program, which is much quicker.
    pub fn read_with(
        file: &'a [u8],
        chip: Option<Chip>,
        shells: Option<Shells<'_>>,
    ) -> Result<Self, Error> {
        match Format::of(file)? {
            Format::Catalyst => catalyst::read(file, shells),
            Format::OpenCl2 => opencl2::read(file, chip, shells),
            _ => Err(Error::Foreign("it is no Catalyst or OpenCL 2.0 binary".into())),
        }
    }
}

impl<K: KernelList> Binary<'_, K> {
    /// One without data.
    pub fn new(platform: Platform, kernels: K) -> Self {
        let (options, maker, revision, areas, main, inner) = Default::default();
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

    /// Writes the file. Its long sections and the files within it wait in `scratch`.
    pub fn write(&self, scratch: Option<&Scratch>) -> Result<Written, Error> {
        let mut loss = None;
        let (files, file);
        let recipe = if self.platform.format == Format::Catalyst {
            files = catalyst::KernelFiles::write(self, scratch, &mut loss)?;
            catalyst::recipe(self, self.main.frame.as_deref(), |index| files.at(index))
        } else {
            file = opencl2::inner_file(self, scratch, &mut loss)?;
            opencl2::recipe(self, &self.main.extras, file.contents())
        };
        let contents = self.main.write(recipe, scratch, &mut loss)?;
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

    /// What the records of `kernel`, which has this number, depend on besides its configuration.
    pub fn context<'k>(&self, index: usize, kernel: &'k Kernel<'_>) -> Context<'k> {
        let constants = self.areas.get(&Area::Constants);
        Context {
            platform: self.platform,
            index,
            name: &kernel.name,
            code: kernel.code.contents(),
            constants: constants.map_or(0, |it| it.contents().size() as usize),
        }
    }
}

impl Kernel<'_> {
    /// Whether it lacks every record that would describe it to a driver.
    pub fn is_bare(&self) -> bool {
        self.records.parts().all(|part| part == Part::Data)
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
