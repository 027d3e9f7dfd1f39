//! Listings in the dialect.

pub mod code;
mod driver;
mod gallium;
mod metadata;
mod pages;
mod rocm;

use code::Code;
use gfxisa_isa::{Isa, Target, WaveSize};
use gfxisa_object::driver::Binary;
use gfxisa_object::{Chip, Descriptor, Format};
pub use pages::Pages;

use super::config::{self, CONTROL_BYTES, Config};
use super::device::Device;
use crate::ObjectError;

/// What stands before a kernel's blocks, and before the lines in those.
const INDENTS: [&str; 2] = ["    ", "        "];

/// Makes listings in CLRX's dialect. They say what CLRX's say, so they may leave bits out.
///
/// ```
/// use gfxisa_isa::{Isa, Target};
///
/// let chip: gfxisa_object::Chip = "Ellesmere".parse()?;
/// let listing = gfxisa_asm::ClrxListing::default().chip(chip);
/// let text = listing.code(Isa::new(Target::GFX803), &[0x70, 0x00, 0x8c, 0xbf])?;
/// assert!(text.starts_with(".rawcode\n.gpu Ellesmere\n"));
/// assert!(text.ends_with("s_waitcnt       vmcnt(0) & lgkmcnt(0)\n"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct ClrxListing {
    pub(crate) encoding: bool,
    config: bool,
    pub(crate) hsa_config: bool,
    llvm_version: Option<u32>,
    chip: Option<Chip>,
}

impl ClrxListing {
    /// Whether each instruction starts with a comment that has its words.
    #[must_use]
    pub fn encoding(self, encoding: bool) -> Self {
        Self { encoding, ..self }
    }

    /// Whether kernels are described by their settings, and not by their records.
    #[must_use]
    pub fn config(self, config: bool) -> Self {
        Self { config, ..self }
    }

    /// Whether kernels are described by their settings, which for OpenCL 2.0 are then HSA's.
    #[must_use]
    pub fn hsa_config(self, hsa_config: bool) -> Self {
        Self { hsa_config, ..self }
    }

    /// Says which LLVM wrote a Gallium binary, as 40000 for 4.0.0. Otherwise its contents show that.
    #[must_use]
    pub fn llvm_version(self, version: u32) -> Self {
        Self { llvm_version: Some(version), ..self }
    }

    /// Names the chip or target to assume where a container leaves that open, and which of a
    /// processor's chips stands in `.gpu`. It overrules neither a file nor an [`Isa`].
    #[must_use]
    pub fn chip(self, chip: impl Into<Chip>) -> Self {
        Self { chip: Some(chip.into()), ..self }
    }

    /// Lists bare machine code.
    pub fn code(&self, isa: Isa, code: &[u8]) -> Result<String, ObjectError> {
        let mut text = String::new();
        self.stream_code(isa, code, |piece| text += piece).map(|()| text)
    }

    /// Lists a container of any format. A Gallium binary needs a [chip](Self::chip).
    pub fn container(&self, file: &[u8]) -> Result<String, ObjectError> {
        let mut text = String::new();
        self.stream_container(file, |piece| text += piece).map(|()| text)
    }

    /// As [`Self::code`], but gives the text to `sink` in pieces. An error comes before the first.
    pub fn stream_code(
        &self,
        isa: Isa,
        code: &[u8],
        mut sink: impl FnMut(&str),
    ) -> Result<(), ObjectError> {
        let mut out = Pages::new(&mut sink);
        out += &format!(".rawcode\n.gpu {}\n", self.device_for(isa.target())?.name);
        out += if isa.wave() == WaveSize::W32 { ".wave32\n.text\n" } else { ".text\n" };
        self.code_in(isa, code, std::iter::once(0..code.len())).whole(&mut out);
        out.finish();
        Ok(())
    }

    /// As [`Self::container`], but gives the text to `sink` in pieces. An error comes before the first.
    pub fn stream_container(
        &self,
        file: &[u8],
        mut sink: impl FnMut(&str),
    ) -> Result<(), ObjectError> {
        let (target, mut out) = (self.chip.map(Chip::target), Pages::new(&mut sink));
        match Format::of(file)? {
            Format::Gallium => {
                self.gallium(&mut out, file, target.ok_or(ObjectError::NoTarget)?)?
            }
            Format::Catalyst | Format::OpenCl2 => {
                self.driver_binary(&mut out, &Binary::read_with(file, self.chip, None)?)
            }
            _ => self.rocm(&mut out, file, target)?,
        }
        out.finish();
        Ok(())
    }

    /// Whether kernels are described by settings of either kind.
    pub(crate) fn has_settings(&self) -> bool {
        self.config || self.hsa_config
    }

    pub(crate) fn device_for(&self, target: Target) -> Result<Device, ObjectError> {
        let named = self
            .chip
            .and_then(Device::for_chip)
            .filter(|device| device.target == target.processor());
        named.or_else(|| Device::of(target)).ok_or(ObjectError::NotInDialect(target))
    }

    /// The code in `parts` of `bytes`.
    pub(crate) fn code_in<'a>(
        &self,
        isa: Isa,
        bytes: &'a [u8],
        parts: impl IntoIterator<Item = std::ops::Range<usize>>,
    ) -> Code<'a> {
        let mut code = Code::new(isa, bytes, parts);
        code.encoding = self.encoding;
        code
    }

    /// Writes a record that stands in a section: as room for what its settings make, or as data.
    fn record(&self, out: &mut Pages<'_>, bytes: &[u8], indent: &str) {
        match self.has_settings() {
            true => *out += &format!(".skip {}\n", bytes.len()),
            false => out.data(bytes, indent),
        }
    }
}

/// Writes `.config`, and the control directives of a header.
fn write_config(out: &mut String, config: Config, header: Option<&Descriptor>) {
    out.extend([INDENTS[0], ".config\n"]);
    write_settings(out, config, header);
}

fn write_settings(out: &mut String, mut config: Config, header: Option<&Descriptor>) {
    config.drop_rare();
    config::write(out, &config, INDENTS[1]);
    if let Some((_, control)) = header.and_then(|it| it.bytes().split_last_chunk::<CONTROL_BYTES>())
    {
        out.extend([INDENTS[0], ".control_directive\n"]);
        code::data(out, control, INDENTS[1]);
    }
}

/// A name from a file, in quotes unless the assembler reads it as it is.
pub fn name(text: &str) -> String {
    let is_plain = !text.is_empty() && crate::cursor::Cursor::new(text, 0).word() == text;
    if is_plain { text.into() } else { crate::tokens::quoted(text) }
}
