//! The assembler's options and results.

use std::fmt;
use std::path::PathBuf;

use gfxisa_isa::{Isa, ParseTargetError};
use gfxisa_object::Chip;
use gfxisa_object::compact::Scratch;
use gfxisa_object::elf::Contents;

use crate::Syntax;
use crate::clrx::device::Device;
use crate::diagnostic::{Diagnostic, Error};
use crate::mnemonic::Mnemonics;
use crate::program::{self, Replacement};

/// Assembles sources for one instruction set. Using it again saves looking mnemonics up.
#[derive(Clone, Debug)]
pub struct Assembler {
    options: Options,
    mnemonics: Mnemonics,
}

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub isa: Isa,
    pub output: Output,
    /// Unless the source is to say.
    pub syntax: Option<Syntax>,
    pub device: Option<Device>,
    pub llvm_version: Option<u32>,
    pub symbols: Vec<(String, i64)>,
    pub folders: Vec<PathBuf>,
    pub scratch: Option<Scratch>,
}

/// What an [`Assembler`] makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// Bare machine code: the bytes of `.text`.
    #[default]
    Raw,
    /// The container that the source describes, or else a loadable HSA code object.
    Container,
    /// A relocatable HSA code object.
    Relocatable,
}

/// What a source assembles to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assembly {
    /// The machine code, or the container.
    pub code: Vec<u8>,
    /// What may not be as the author meant it.
    pub warnings: Vec<Diagnostic>,
    /// The files that `.include` and `.incbin` have read, each once.
    pub included: Vec<PathBuf>,
}

impl Assembly {
    /// The code as hexadecimal digits, in memory order.
    pub fn hex(&self) -> String {
        hex::encode(&self.code)
    }
}

/// An [`Assembly`] whose file need never be whole in memory. No part of the stable interface.
#[doc(hidden)]
pub struct Unwritten {
    pub contents: Contents,
    pub warnings: Vec<Diagnostic>,
    pub included: Vec<PathBuf>,
}

impl Unwritten {
    pub(crate) fn into_assembly(self) -> Assembly {
        let Self { contents, warnings, included } = self;
        Assembly { code: contents.into_vec(), warnings, included }
    }
}

impl Assembler {
    /// An assembler for `isa`, which makes bare machine code and touches no file.
    pub fn new(isa: Isa) -> Self {
        let options = Options {
            isa,
            output: Output::Raw,
            syntax: None,
            device: None,
            llvm_version: None,
            symbols: Vec::new(),
            folders: Vec::new(),
            scratch: None,
        };
        Self { options, mnemonics: Mnemonics::default() }
    }

    /// An assembler for a processor, target ID, [chip](Self::chip) or generation.
    pub fn for_target(name: &str) -> Result<Self, ParseTargetError> {
        let chip: Chip = name.parse()?;
        Ok(Self::new(Isa::new(chip.target())).chip(chip))
    }

    /// An assembler for the processor that a driver reports with this major, minor and stepping.
    pub fn for_gfxip(version: [u32; 3]) -> Result<Self, ParseTargetError> {
        let target = gfxisa_object::target_with_gfxip(version);
        Ok(Self::new(Isa::new(target.ok_or(ParseTargetError::UnknownVersion(version))?)))
    }

    /// Its instruction set.
    pub fn isa(&self) -> Isa {
        self.options.isa
    }

    /// Chooses what it makes.
    #[must_use]
    pub fn output(mut self, output: Output) -> Self {
        self.options.output = output;
        self
    }

    /// Chooses the syntax. Otherwise it is LLVM's, unless a source opens with `.amd`, `.amdcl2`,
    /// `.gallium`, `.rocm` or `.rawcode`.
    #[must_use]
    pub fn syntax(mut self, syntax: Syntax) -> Self {
        self.options.syntax = Some(syntax);
        self
    }

    /// Names the chip, among those of the target, for a source that has no `.gpu`. A chip of
    /// another processor changes nothing.
    #[must_use]
    pub fn chip(mut self, chip: Chip) -> Self {
        let processor = self.isa().target().processor();
        self.options.device = Device::for_chip(chip).filter(|device| device.target == processor);
        self
    }

    /// Gives a source that has no `.llvm_version` this one, as 40000 for 4.0.0.
    #[must_use]
    pub fn llvm_version(mut self, version: u32) -> Self {
        self.options.llvm_version = Some(version);
        self
    }

    /// Gives a symbol a value before each source starts.
    #[must_use]
    pub fn define(mut self, name: &str, value: i64) -> Self {
        self.options.symbols.push((name.into(), value));
        self
    }

    /// Lets `.include` and `.incbin` read files, and adds a folder in which they look. A path in the
    /// source may lead out of the folder.
    #[must_use]
    pub fn include_from(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.folders.push(folder.into());
        self
    }

    /// Assembles `source`. No label, symbol or macro outlives the call. Passing a `String` saves a
    /// copy of it.
    pub fn assemble(&mut self, source: impl Into<String>) -> Result<Assembly, Error> {
        self.assemble_with(source.into(), None).map(Unwritten::into_assembly)
    }

    /// Keeps in `scratch` what would take much memory. The result is good only if that has not failed
    /// by the time it is written. No part of the stable interface.
    #[doc(hidden)]
    pub fn assemble_unwritten(
        mut self,
        source: String,
        scratch: Option<Scratch>,
    ) -> Result<Unwritten, Error> {
        self.options.scratch = scratch;
        self.assemble_with(source, None)
    }

    pub(crate) fn assemble_with(
        &mut self,
        source: String,
        replacement: Option<Replacement<'_>>,
    ) -> Result<Unwritten, Error> {
        crate::check_version(replacement.map_or(&source, |it| it.source))?;
        program::assemble(&self.options, &mut self.mnemonics, source, replacement)
    }

    /// Assembles `source` into the start of `buffer`, and returns how many bytes that takes. After an
    /// error the buffer is as it was.
    pub fn assemble_into(&mut self, source: &str, buffer: &mut [u8]) -> Result<usize, BufferError> {
        let code = self.assemble(source).map_err(BufferError::Source)?.code;
        let too_short = BufferError::TooShort { needed: code.len(), available: buffer.len() };
        buffer.get_mut(..code.len()).ok_or(too_short)?.copy_from_slice(&code);
        Ok(code.len())
    }
}

/// Why [`Assembler::assemble_into`] wrote nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BufferError {
    /// The source has errors.
    Source(Error),
    /// The code does not fit.
    #[non_exhaustive]
    TooShort {
        /// The size of the code.
        needed: usize,
        /// The size of the buffer.
        available: usize,
    },
}

impl fmt::Display for BufferError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source(error) => error.fmt(f),
            Self::TooShort { needed, available } => {
                write!(f, "the code needs {needed} bytes, and the buffer has {available}")
            }
        }
    }
}

impl std::error::Error for BufferError {}
