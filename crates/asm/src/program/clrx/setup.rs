//! The directives that choose the format and the device, and those that ask for them.

use gfxisa_core::Raw;
use gfxisa_isa::{Isa, WaveSize, internal};

use crate::assembler::Options;
use crate::clrx::Sheets;
use crate::clrx::device::Device;
use crate::cursor::Cursor;
use crate::effort::Effort;
use crate::expression::Parser;
use crate::failure::Parsed;
use crate::program::directives::Handler;
use crate::program::{Done, Program, Reader};
use crate::symbols::Definition;
use crate::value::Value;

/// The version of CLRX whose language this is.
const VERSION: u32 = 109;

/// A kind of binary, in the order in which `.get_format` counts them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Catalyst,
    Gallium,
    Raw,
    OpenCl2,
    Rocm,
}

const FORMATS: [(&str, Format); 6] = [
    ("amd", Format::Catalyst),
    ("catalyst", Format::Catalyst),
    ("gallium", Format::Gallium),
    ("raw", Format::Raw),
    ("amdcl2", Format::OpenCl2),
    ("rocm", Format::Rocm),
];

/// What a source has chosen.
#[derive(Default)]
pub struct Setup {
    pub format: Option<Format>,
    /// Only if the source or the caller names one.
    pub device: Option<Device>,
    pub is_64bit: bool,
    pub driver_version: Option<u32>,
    pub llvm_version: Option<u32>,
    pub policy: Option<u32>,
    /// What the reader of instructions has worked out for the target.
    sheets: Option<Sheets>,
}

impl Setup {
    /// Whether a container would be an HSA code object.
    pub fn is_hsa(&self) -> bool {
        matches!(self.format, None | Some(Format::Rocm))
    }

    pub fn new(options: &Options) -> Self {
        Self { device: options.device, llvm_version: options.llvm_version, ..Self::default() }
    }

    /// Reads an instruction in the dialect. Kernels of both wave sizes may stand in one source, with
    /// nothing between them that says so.
    #[inline(never)]
    pub fn instruction(&mut self, parser: &mut Parser<'_>, isa: Isa) -> Parsed<Raw> {
        let (sheets, start) = (self.sheets.get_or_insert_with(|| Sheets::new(isa)), *parser);
        parser.clrx_instruction(sheets).or_else(|failure| {
            if isa.target().wave_sizes().count() == 1 {
                return Err(failure);
            }
            *parser = start;
            parser.machine = start.machine.in_other_wave_size();
            parser.clrx_instruction(sheets).map_err(|_| failure)
        })
    }
}

#[rustfmt::skip]
pub const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".amd"], |it, text| it.choose_format(text, Format::Catalyst)),
    (&[".amdcl2"], |it, text| it.choose_format(text, Format::OpenCl2)),
    (&[".gallium"], |it, text| it.choose_format(text, Format::Gallium)),
    (&[".rocm"], |it, text| it.choose_format(text, Format::Rocm)),
    (&[".amd3"], |it, text| it.choose_format(text, Format::Rocm).and(it.use_descriptors())),
    (&[".rawcode"], |it, text| it.choose_format(text, Format::Raw)),
    (&[".format"], |it, text| format(text).and_then(|format| it.choose_format(text, format))),
    (&[".gpu"], |it, text| device(text, Device::named).and_then(|device| it.choose_device(text, device))),
    (&[".arch"], |it, text| device(text, Device::for_architecture).and_then(|device| it.choose_device(text, device))),
    (&[".32bit"], |it, _| it.choose_width(false)),
    (&[".64bit"], |it, _| it.choose_width(true)),
    (&[".nowave32"], |it, text| it.wave_size(text, WaveSize::W64)),
    (&[".driver_version"], |it, text| it.word(text).map(|version| it.setup.driver_version = Some(version))),
    (&[".llvm_version"], |it, text| it.word(text).map(|version| it.setup.llvm_version = Some(version))),
    (&[".policy"], |it, text| it.word(text).map(|version| it.setup.policy = Some(version))),

    (&[".get_64bit"], |it, text| it.answer(text, it.setup.is_64bit.into())),
    (&[".get_arch"], |it, text| it.answer(text, it.device().map_or(0, Device::architecture))),
    (&[".get_gpu"], |it, text| it.answer(text, it.device().map_or(0, |device| device.number))),
    (&[".get_format"], |it, text| it.answer(text, it.setup.format.unwrap_or(Format::Raw) as usize)),
    (&[".get_version"], |it, text| it.answer(text, VERSION as usize)),
    (&[".get_policy"], |it, text| it.answer(text, it.setup.policy.unwrap_or(VERSION) as usize)),
    (&[".get_driver_version"], |it, text| it.answer(text, it.setup.driver_version.unwrap_or(0) as usize)),
    (&[".get_llvm_version"], |it, text| it.answer(text, it.setup.llvm_version.unwrap_or(0) as usize)),
];

/// The device of the first `.gpu` or `.arch` in a source.
pub fn stated_device(source: &str) -> Option<Device> {
    let text = crate::clrx::text::normalised(source);
    let mut cursor = Cursor::new(&text, 0);
    loop {
        if cursor.eat_word(".gpu") {
            return Device::named(cursor.word());
        } else if cursor.eat_word(".arch") {
            return Device::for_architecture(cursor.word());
        } else if !cursor.skip_statement() {
            return None;
        }
    }
}

fn format(reader: &mut Reader<'_>) -> Done<Format> {
    let found = FORMATS.into_iter().find(|(name, _)| reader.cursor.eat_word(name));
    found.map_or_else(
        || reader.refuse("expected `amd`, `amdcl2`, `gallium`, `rocm` or `raw`"),
        |it| Ok(it.1),
    )
}

fn device(reader: &mut Reader<'_>, named: fn(&str) -> Option<Device>) -> Done<Device> {
    let start = reader.cursor.at;
    let device = named(reader.cursor.name()?);
    device.map_or_else(
        || reader.refuse_since(start, "CLRX's dialect has no GPU or architecture of this name"),
        Ok,
    )
}

impl Program<'_> {
    /// The device that the source names, or else the target's.
    pub(in crate::program) fn device(&self) -> Option<Device> {
        self.symbols.effort.add(Effort::DESCRIPTION);
        self.setup.device.or_else(|| Device::of(self.isa.target()))
    }

    /// A number of 32 bits that is known here.
    pub(in crate::program) fn word(&self, reader: &mut Reader<'_>) -> Done<u32> {
        Ok(self.integer_in(reader, 0, u32::MAX.into())? as u32)
    }

    fn choose_format(&mut self, reader: &Reader<'_>, format: Format) -> Done {
        if self.setup.format.is_some_and(|earlier| earlier != format) && self.has_contents() {
            return reader.refuse("the source has begun in another format");
        }
        self.setup.format = Some(format);
        self.symbols.addresses.exist = self.is_linked();
        Ok(())
    }

    fn has_contents(&self) -> bool {
        self.sections.count() > 1 || self.sections.code().size() > 0
    }

    fn choose_width(&mut self, is_64bit: bool) -> Done {
        self.setup.is_64bit = is_64bit;
        Ok(())
    }

    /// The dialect lets a source pick another processor of the target's generation.
    fn choose_device(&mut self, reader: &Reader<'_>, device: Device) -> Done {
        self.symbols.effort.add(Effort::DESCRIPTION);
        let (own, isa) = (self.isa.target(), Isa::new(device.target).wave_size(self.isa.wave()));
        let is_alike =
            internal::machine(&isa).profile_row() == internal::machine(&self.isa).profile_row();
        let may_change = self.is_clrx()
            && own.generation() == device.target.generation()
            && !self.has_contents();
        if !is_alike && !may_change {
            return reader
                .refuse(format!("this source is for {}, and the target is {own}", device.name));
        }
        if own.processor() != device.target {
            (self.isa, self.setup.sheets) = (isa, None);
        }
        self.setup.device = Some(device);
        Ok(())
    }

    fn answer(&mut self, reader: &mut Reader<'_>, number: usize) -> Done {
        let name = reader.cursor.name()?;
        self.define(reader, name, Definition::known(Value::plain(number as i64)), false)
    }

    pub(in crate::program) fn is_format(&self, reader: &mut Reader<'_>) -> Done<bool> {
        Ok(format(reader)? == self.setup.format.unwrap_or(Format::Raw))
    }

    pub(in crate::program) fn is_device(&self, reader: &mut Reader<'_>) -> Done<bool> {
        Ok(Some(device(reader, Device::named)?) == self.device())
    }

    /// A later architecture of a generation counts as the earlier ones too.
    pub(in crate::program) fn is_architecture(&self, reader: &mut Reader<'_>) -> Done<bool> {
        let first = device(reader, Device::for_architecture)?;
        Ok(self.device().is_some_and(|own| {
            own.target.generation() == first.target.generation()
                && own.architecture() >= first.architecture()
        }))
    }
}
