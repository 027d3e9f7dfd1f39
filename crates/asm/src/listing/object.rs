//! The listing of an HSA code object.

use std::fmt;
use std::io;
use std::ops::Range;

use gfxisa_isa::Target;
use gfxisa_object::compact::Scratch;
use gfxisa_object::elf::{Elf, Place};
use gfxisa_object::hsa::identity::Identity;
use gfxisa_object::hsa::site::{Boundaries, Site};
use gfxisa_object::{Chip, Format};

use super::driver::Script;
use super::printer::{Extent, Printer};
use crate::kernel_names::no_such_kernel;

/// A listing of a container of any format, which assembles to the same file. Print it.
///
/// ```no_run
/// let file = std::fs::read("kernel.hsaco")?;
/// print!("{}", gfxisa_asm::ObjectListing::new(&file)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ObjectListing {
    pub(super) elf: Elf,
    pub(super) identity: Identity,
    pub(super) kernels: Vec<Site>,
    pub(super) encoding: bool,
    /// The file, if the ELF file is the inner one of a Gallium binary.
    pub(super) gallium: Option<Box<super::gallium::Wrapping>>,
    /// What stands around the sections, if the ELF file only stands in for a driver's binary.
    pub(super) script: Option<Script>,
    /// The code of the chosen kernel.
    pub(super) chosen: Option<Range<Place>>,
}

/// Why a code object, or a kernel in it, cannot be listed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ObjectError {
    /// The file cannot be read.
    File(gfxisa_object::Error),
    /// The file does not name its target, and none was given.
    NoTarget,
    /// CLRX's dialect has no listing for this target.
    NotInDialect(Target),
    /// The file has no code for a kernel of that name.
    #[non_exhaustive]
    NoSuchKernel {
        /// The name.
        name: String,
        /// The kernels that it has.
        known: Vec<String>,
    },
}

impl ObjectListing {
    /// Reads a code object. [`gfxisa_object::find`] gets them out of bundles and programs.
    pub fn new(file: &[u8]) -> Result<Self, ObjectError> {
        Self::read(file, None, None)
    }

    /// As [`Self::new`], with the chip or target to assume if the file names no known one. That of an
    /// OpenCL 2.0 binary can be any of its generation.
    pub fn with_fallback(file: &[u8], chip: impl Into<Chip>) -> Result<Self, ObjectError> {
        Self::read(file, Some(chip.into()), None)
    }

    /// As those. What would take much memory goes to `scratch`, which then serves this listing alone.
    #[doc(hidden)]
    pub fn read(
        file: &[u8],
        chip: Option<Chip>,
        scratch: Option<&Scratch>,
    ) -> Result<Self, ObjectError> {
        let fallback = chip.map(Chip::target);
        match Format::of(file)? {
            Format::Gallium => {
                return Self::gallium(file, fallback.ok_or(ObjectError::NoTarget)?, None);
            }
            Format::Catalyst | Format::OpenCl2 => return Self::driver_binary(file, chip, scratch),
            _ => {}
        }
        let elf = Elf::read_exactly(file)?;
        let identity = Identity::of(&elf, fallback)?;
        let kernels = Site::all(&elf, identity.target)?;
        Ok(Self {
            elf,
            identity,
            kernels,
            gallium: None,
            script: None,
            encoding: false,
            chosen: None,
        })
    }

    /// The file's target.
    pub fn target(&self) -> Target {
        self.identity.target
    }

    /// Whether each instruction ends in a comment with its offset and bytes.
    #[must_use]
    pub fn encoding(self, encoding: bool) -> Self {
        Self { encoding, ..self }
    }

    /// Lists only the code of one kernel, as [`Assembler::patch`](crate::Assembler::patch) takes it.
    pub fn kernel(self, name: &str) -> Result<Self, ObjectError> {
        let boundaries = Boundaries::new(&self.elf, &self.kernels);
        let code = |site: &Site| Some(site.entry?..site.end(&self.elf, &boundaries)?);
        let all: Vec<(&str, Range<Place>)> = match &self.gallium {
            Some(wrapping) => wrapping.kernels().collect(),
            None if let Some(script) = &self.script => script.kernels(&self.elf).collect(),
            None => {
                self.kernels.iter().filter_map(|site| Some((&*site.name, code(site)?))).collect()
            }
        };
        match all.iter().find(|(own, _)| *own == name) {
            Some((_, code)) => Ok(Self { chosen: Some(code.clone()), ..self }),
            None => {
                let known = all.into_iter().map(|(own, _)| own.into()).collect();
                Err(ObjectError::NoSuchKernel { name: name.into(), known })
            }
        }
    }

    /// Writes the listing in large pieces, so `out` needs no buffer.
    pub fn write_to(&self, mut out: impl io::Write) -> io::Result<()> {
        let mut written = out.write_all(crate::version::line().as_bytes());
        if written.is_ok() {
            let scratch = self.script.as_ref().and_then(|script| script.scratch.as_ref());
            // The printer fails only with this.
            let _ = Printer::print(self, Extent::Within, |text| {
                written = scratch.map_or(Ok(()), Scratch::check).and_then(|()| out.write_all(text));
                if written.is_ok() { Ok(()) } else { Err(fmt::Error) }
            });
        }
        written
    }

    /// All but the chosen kernel's code, for which an `.include` stands, and the labels in that.
    pub(crate) fn around_kernel(&self) -> (String, foldhash::HashSet<String>) {
        let mut text = String::new();
        let labels = Printer::print(self, Extent::Around, as_text(&mut text));
        (text, labels.unwrap_or_default())
    }
}

fn as_text(out: &mut dyn fmt::Write) -> impl FnMut(&[u8]) -> fmt::Result {
    |text| out.write_str(str::from_utf8(text).map_err(|_| fmt::Error)?)
}

impl fmt::Display for ObjectListing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::version::line())?;
        Printer::print(self, Extent::Within, as_text(f)).map(drop)
    }
}

impl fmt::Display for ObjectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(error) => error.fmt(f),
            Self::NoTarget => f.write_str("a Gallium binary does not name its chip"),
            Self::NotInDialect(target) => {
                write!(f, "CLRX's dialect is for GCN1 to RDNA1, and has no {target}")
            }
            Self::NoSuchKernel { name, known } => f.write_str(&no_such_kernel(name, known)),
        }
    }
}

impl std::error::Error for ObjectError {}

impl From<gfxisa_object::Error> for ObjectError {
    fn from(error: gfxisa_object::Error) -> Self {
        Self::File(error)
    }
}
