//! OpenCL 2.0 binaries. Their metadata lies in the outer ELF file, and their code and data in an inner
//! one. The first drivers had no inner file, and put a stub before each kernel instead.

mod arguments;
mod inner;
mod metadata;
mod notes;
mod setup;

use std::borrow::Cow;

use gfxisa_isa::containers::{self as spec, AMD_KERNEL_CODE_T, OPENCL2_ISA_METADATA, OPENCL2_STUB};
pub use inner::{ALIGNMENT, CODE, INNER_HEADER, SAMPLER, sampler};
pub(super) use metadata::regions;
pub(super) use setup::requested_registers;
pub use setup::{argument_size, write as setup};

use super::frame::Frame;
use super::piece::{Body, Piece, Pieces};
use super::platform::Clues;
use super::shell::Recipe;
use super::{
    Binary, Config, Context, Kernel, KernelList, Losses, MadeRecords, Part, Platform, Reading,
    Shell, Shells, Slicer, fixed, nested, number_in, words,
};
use crate::compact::{Scratch, Sparse};
use crate::elf::{Elf, Header, Section, Sections, Symbol, abi};
use crate::hsa::descriptor::ENTRY;
use crate::{Chip, Descriptor, Error};

/// The first driver with such binaries.
pub const FIRST_DRIVER: u32 = fixed(&spec::OPENCL2_FIRST_DRIVER);
/// The first with an inner file, and so with global data.
pub const INNER_FILES: u32 = fixed(&spec::OPENCL2_INNER_FILES);
// The spec says what each of these changed.
pub(super) const FULL_HEADERS: u32 = fixed(&spec::OPENCL2_FULL_HEADERS);
const PRO_DRIVERS: [u32; 2] =
    [fixed(&spec::OPENCL2_FIRST_PRO_DRIVER), fixed(&spec::OPENCL2_SECOND_PRO_DRIVER)];
pub(super) const NAMED_GENERATIONS: u32 = fixed(&spec::OPENCL2_NAMED_GENERATIONS);

const fn in_elf(key: &str) -> u32 {
    number_in(&spec::OPENCL2_ELF, key)
}

const fn constant(key: &str) -> u64 {
    number_in(&spec::OPENCL2_VALUES, key) as u64
}

/// The ELF machines of binaries with 32 and with 64 bits.
pub(crate) const MACHINES: [u16; 2] = [in_elf("machine_32") as u16, in_elf("machine_64") as u16];
const OPTIONS: &str = "__OpenCL_compiler_options";
const MAKER: &str = "acl_version_string";
const METADATA: [&str; 2] = ["__OpenCL_&__OpenCL_", "_kernel_metadata"];
const OLD_CODE: [&str; 2] = ["__ISA_&__OpenCL_", "_kernel_binary"];
const OLD_METADATA: [&str; 2] = ["__ISA_&__OpenCL_", "_kernel_metadata"];

/// The header of the outer file.
pub fn header(platform: Platform) -> Header {
    let (is_32_bit, flags) = (platform.is_32_bit, platform.code().unwrap_or(0));
    Header {
        kind: abi::ET_EXEC,
        machine: MACHINES[usize::from(!is_32_bit)],
        flags,
        is_32_bit,
        ..Header::default()
    }
}

pub(super) fn read<'a>(
    file: &'a [u8],
    chip: Option<Chip>,
    shells: Option<Shells<'_>>,
) -> Result<Binary<'a>, Error> {
    let scratch = shells.as_ref().and_then(|it| it.scratch);
    let mut elf = Elf::read_with(file, scratch)?;
    elf.unload();
    let mut slicer = Slicer::new(&elf, file);
    let mut kernels = Vec::new();
    for name in slicer.names(METADATA) {
        let kernel = kernels.push_mut(Kernel { name: name.into(), ..Kernel::default() });
        kernel.records.add(Part::Metadata, slicer.need(&METADATA.join(name))?.0);
    }
    let text = elf.sections.each().position(|it| it.name == ".text");
    let text = text.filter(|_| slicer.names(OLD_CODE).is_empty());
    let code = text.map(|text| &elf.sections[text]);
    let within = nested("the inner file", code.map_or(0, |it| it.offset));
    let inner_file = code.map(|it| it.bytes_in(file));
    let inner =
        inner_file.map(|file| Elf::read_with(file, scratch)).transpose().map_err(&within)?;
    if inner.is_none() && !kernels.is_empty() && !elf.sections.each().any(|it| it.name == ".text") {
        return Err(Error::Foreign(
            "it is an OpenCL 2.0 binary from which the machine code was left out".into(),
        ));
    }
    let first = kernels.first().and_then(|it| it.records.get(Part::Metadata));
    let inner_bytes = inner_file.unwrap_or_default();
    let (is_32_bit, gfxip) =
        (elf.header.is_32_bit, inner.as_ref().and_then(|it| notes::gfxip(it, inner_bytes)));
    let signs = first.and_then(|bytes| metadata::signs(bytes, is_32_bit));
    let least = if signs.is_some_and(|it| it.has_full_header) { FULL_HEADERS } else { 0 };
    let era =
        inner.as_ref().map_or(FIRST_DRIVER, |inner| notes::era(inner, inner_bytes).max(least));
    let clues = Clues {
        is_32_bit,
        code: elf.header.flags,
        era,
        names_generation: signs.map(|it| it.names_generation),
        gfxip,
    };
    let guess = clues.likeliest()?;
    let settled = |guess: Platform| chip.and_then(|chip| clues.overruled(guess, chip));
    let (platform, for_clrx) = (settled(guess).unwrap_or(guess), clues.for_clrx().unwrap_or(guess));
    let mut binary = Binary {
        platform_for_clrx: settled(for_clrx).unwrap_or(for_clrx),
        options: slicer.bytes(OPTIONS)?.unwrap_or_default().into(),
        maker: Some(slicer.bytes(MAKER)?.unwrap_or_default().into()),
        revision: [1, 2].map(|place| Some(gfxip?[place])),
        ..Binary::new(platform, kernels)
    };
    let has_inner = inner.is_some();
    if !has_inner {
        binary.kernels.iter_mut().try_for_each(|it| read_old_kernel(it, &mut slicer, platform))?;
    }
    drop(slicer);
    if let Some(mut inner) = inner {
        inner::read(&mut binary, &mut inner, inner_bytes).map_err(&within)?;
        if shells.is_some() {
            binary.inner = Shell::read(inner_bytes, inner, &[], |_, _| inner::recipe(&binary))
                .map_err(within)?;
        }
    }
    if shells.is_some() {
        let inner_file: Cow<'_, [u8]> = match has_inner {
            true => inner_bytes.into(),
            false => self::inner_file(&binary, None, &mut None)?.bytes.into(),
        };
        binary.main = Shell::read(file, elf, &[], |_, extras| {
            recipe(&binary, extras, inner_file[..].into())
        })?;
    }
    Ok(binary)
}

fn read_old_kernel<'a>(
    kernel: &mut Kernel<'a>,
    slicer: &mut Slicer<'_, 'a>,
    platform: Platform,
) -> Result<(), Error> {
    let (bytes, offset) = slicer.need(&OLD_CODE.join(&kernel.name))?;
    let size = words(bytes.get(..size_of::<u32>()).unwrap_or_default()).first().copied();
    let (stub, rest) =
        size.and_then(|size| bytes.split_at_checked(size as usize)).ok_or_else(|| {
            Error::damaged(
                format!("the stub of {:?}", kernel.name),
                offset,
                "it is longer than the kernel",
            )
        })?;
    kernel.records.add(Part::Stub, stub);
    if let Some(bytes) = slicer.bytes(&OLD_METADATA.join(&kernel.name))? {
        kernel.records.add(Part::IsaMetadata, bytes);
    }
    take_setup_and_code(kernel, rest, offset + stub.len() as u64, platform)
}

/// `bytes` lie at `offset` in their file.
fn take_setup_and_code<'a>(
    kernel: &mut Kernel<'a>,
    bytes: &'a [u8],
    offset: u64,
    platform: Platform,
) -> Result<(), Error> {
    let size = super::padded(&AMD_KERNEL_CODE_T, platform.target, bytes).value(ENTRY);
    let (setup, code) = bytes.split_at_checked(size as usize).ok_or_else(|| {
        Error::damaged(
            format!("the setup of {:?}", kernel.name),
            offset,
            "its entry lies beyond the kernel",
        )
    })?;
    kernel.records.add(Part::Setup, setup);
    kernel.code.bytes = code.into();
    Ok(())
}

/// Writes the inner file, which is empty for a driver that has none.
pub(super) fn inner_file(
    binary: &Binary<'_, impl KernelList>,
    scratch: Option<&Scratch>,
    losses: &mut Losses,
) -> Result<Section, Error> {
    match binary.platform.driver {
        ..INNER_FILES => Ok(Section::default()),
        _ => Ok(binary.inner.write(inner::recipe(binary), scratch, losses)?.into_section(scratch)),
    }
}

pub(super) fn recipe<'a>(
    binary: &'a Binary<'_, impl KernelList>,
    extras: &Sections,
    inner_file: Sparse<'a>,
) -> Recipe<'a> {
    let (platform, kernels) = (binary.platform, &binary.kernels);
    let (is_old, has_kernels) = (platform.driver < INNER_FILES, kernels.count() > 0);
    let mut standard = Frame::outermost(header(platform));
    standard.add(".comment", abi::SHT_PROGBITS, 0, 1);
    if has_kernels {
        standard.add(".rodata", abi::SHT_PROGBITS, abi::SHF_ALLOC.0, 1);
    }
    if has_kernels || !is_old {
        standard.add(".text", abi::SHT_PROGBITS, abi::SHF_ALLOC.0 | abi::SHF_EXECINSTR.0, 1);
    }
    let mut pieces = Pieces::default();
    if !binary.options.is_empty() {
        let options = Piece::whole(".comment", binary.options[..].into());
        pieces.push(options.named(OPTIONS, abi::STT_OBJECT));
    }
    pieces.add(kernels.count(), |index| Piece::record(kernels.at(index), Part::Metadata, METADATA));
    standard.admit(extras);
    if let Some(brig) = extras.each().find(|it| it.name == ".brig") {
        // Its symbol follows these, which would otherwise be added only as the frame is filled.
        pieces.iter().for_each(|(_, piece)| _ = standard.expect(&piece));
        let symbol = Symbol { kind: abi::STT_OBJECT, size: brig.size(), ..Symbol::default() };
        standard.place("__BRIG__", symbol, &brig.name, 0);
    }
    if is_old {
        pieces.add(2 * kernels.count(), |number| match (kernels.at(number / 2), number % 2) {
            (kernel, 0) => {
                let name = OLD_CODE.join(&kernel.name);
                let code = Piece::new(".text", Body::Kernel(&[Part::Stub, Part::Setup], kernel));
                Some(code.named(name, abi::STT_FUNC))
            }
            (kernel, _) => Piece::record(kernel, Part::IsaMetadata, OLD_METADATA),
        });
    } else {
        pieces.push(Piece::whole(".text", inner_file));
    }
    let usual =
        format!("AMD-COMP-LIB-v0.8 (0.0.{})", if is_old { "326" } else { "SC_BUILD_NUMBER" });
    let maker = binary.maker.clone().unwrap_or(usual.into());
    pieces.push(Piece::made(".comment", maker).named(MAKER, abi::STT_OBJECT));
    Recipe::new(pieces, standard)
}

pub(super) fn records(config: &Config, context: &Context<'_>) -> Result<MadeRecords, String> {
    let target = context.platform.target;
    let mut records = MadeRecords::from([
        (Part::Metadata, metadata::write(config, context)?),
        (Part::Setup, setup::write(config, context.platform).bytes().into()),
    ]);
    if context.platform.driver < INNER_FILES {
        let stub = setup::stub(Descriptor::with_defaults(&OPENCL2_STUB, target), config, context);
        let constant = Descriptor::with_defaults(&OPENCL2_ISA_METADATA, target);
        records.extend([
            (Part::Stub, stub.bytes().into()),
            (Part::IsaMetadata, constant.bytes().into()),
        ]);
    }
    Ok(records)
}

/// Makes `header` a kernel's setup, and brings the stub that repeats some of it into step.
pub fn replace_setup(records: &mut MadeRecords, header: &Descriptor, context: &Context<'_>) {
    records.insert(Part::Setup, header.bytes().into());
    if let Some(bytes) = records.get_mut(&Part::Stub) {
        let (mut config, platform) = (Config::default(), context.platform);
        setup::read(&mut config, header, platform, Reading::Faithful);
        let stub = Descriptor::with_defaults(&OPENCL2_STUB, platform.target);
        *bytes = setup::stub(stub, &config, context).bytes().into();
    }
}

pub(super) fn config(kernel: &Kernel, platform: Platform, reading: Reading) -> Option<Config> {
    let mut config = metadata::read(kernel.records.get(Part::Metadata)?, platform, reading)?;
    let header =
        kernel.records.get(Part::Setup).filter(|it| it.len() >= AMD_KERNEL_CODE_T.bytes)?;
    setup::read(
        &mut config,
        &Descriptor::new(&AMD_KERNEL_CODE_T, platform.target, header),
        platform,
        reading,
    );
    config.samplers = kernel.samplers.to_vec();
    Some(config)
}
