//! Catalyst binaries. Each kernel is an ELF file of its own within the program's.

mod lines;
mod metadata;
mod notes;

use std::ops::RangeInclusive;

use gfxisa_isa::containers::{self as spec, CAL_ENCODING, CATALYST_CHIPS, CATALYST_HEADER};
pub(super) use lines::{metadata_entries, metadata_from};
pub(super) use notes::{note_entries, notes_from, user_registers};
pub use notes::{note_header, split_notes};

use super::frame::Frame;
use super::piece::{Body, Piece, Pieces};
use super::shell::Recipe;
use super::{
    Area, Binary, Blob, Config, Context, Kernel, KernelList, Losses, MadeRecords, Part, Platform,
    Reading, Records, Setting, Shell, Shells, Slicer, fixed, name_of, nested, number, number_in,
    padded,
};
use crate::compact::{Paged, Scratch, Sparse};
use crate::elf::{Elf, Header, Info, Plan, Reach, Section, Segment, Strings, Table, abi};
use crate::{Descriptor, Error, Format};

/// A kernel's `.data` is these zeros, unless it says otherwise.
pub const USUAL_DATA: &[u8] = &[0; fixed(&spec::CATALYST_DATA_SIZE) as usize];

/// The driver for a source that names none.
pub const USUAL_DRIVER: u32 = fixed(&spec::CATALYST_USUAL_DRIVER);
// The spec says what each of these changed.
const SHORT_USER_DATA: u32 = fixed(&spec::CATALYST_SHORT_USER_DATA);
const CONSTANTS_AS_BUFFERS: u32 = fixed(&spec::CATALYST_CONSTANTS_AS_BUFFERS);
const LAST_WITH_OPTIONAL_UAV: u32 = fixed(&spec::CATALYST_LAST_WITH_OPTIONAL_UAV);
const PRINTF_ALWAYS: u32 = fixed(&spec::CATALYST_PRINTF_ALWAYS);
const EXACT_PRIVATE_SIZE: u32 = fixed(&spec::CATALYST_EXACT_PRIVATE_SIZE);
const PRIVATE_SIZE_TWICE: u32 = fixed(&spec::CATALYST_PRIVATE_SIZE_TWICE);
/// What a driver counts as if its version cannot be read.
const NEWEST: u32 = 99_999_909;

const fn in_elf(key: &str) -> u32 {
    number_in(&spec::CATALYST_ELF, key)
}

const fn constant(key: &str) -> u32 {
    number_in(&spec::CATALYST_VALUES, key)
}

/// The same driver's builds for a CPU have these machine numbers.
const CPU_MACHINES: RangeInclusive<u32> = in_elf("first_cpu_machine")..=in_elf("last_cpu_machine");
/// Its builds for graphics chips, from before GCN too, have these.
const GPU_MACHINES: RangeInclusive<u32> = in_elf("first_gpu_machine")..=in_elf("last_gpu_machine");
/// What stands around a kernel's name in those of its symbols.
const FILE: [&str; 2] = ["__OpenCL_", "_kernel"];
const METADATA: [&str; 2] = ["__OpenCL_", "_metadata"];
const HEADER: [&str; 2] = ["__OpenCL_", "_header"];
const OPTIONS: &str = "__OpenCL_compile_options";
const CONSTANTS: [&str; 2] = ["__OpenCL_0_global", "__OpenCL_2_global"];
const ENCODINGS: &str = ".encodings";
const NOTES: &str = ".notes";
const PT_ENCODINGS: abi::ProgramType = abi::ProgramType(in_elf("encodings_segment"));
const KERNEL_HEADER: Header = Header {
    kind: abi::ET_EXEC,
    os_abi: in_elf("kernel_os_abi") as u8,
    abi_version: in_elf("kernel_abi_version") as u8,
    flags: in_elf("kernel_flags"),
    machine: in_elf("kernel_machine") as u16,
    is_32_bit: true,
};

/// Whether an ELF file for this machine is a Catalyst binary, or why it is of no use if it is one.
pub(crate) fn recognise(machine: u16) -> Result<bool, Error> {
    match name_of(&CATALYST_CHIPS, machine.into()) {
        _ if CPU_MACHINES.contains(&machine.into()) => Err(Error::Foreign(format!(
            "it is a Catalyst binary built for an x86 CPU (ELF machine {machine}), not for a GPU"
        ))),
        None if GPU_MACHINES.contains(&machine.into()) => {
            Err(Error::UnknownProcessor(format!("Catalyst's chip {machine}")))
        }
        chip => Ok(chip.is_some()),
    }
}

/// The version in a driver's description of itself.
pub fn driver_in(description: &[u8]) -> u32 {
    let text = String::from_utf8_lossy(description);
    let version = || {
        let (major, rest) = text.split_once("AMD-APP (")?.1.split_once('.')?;
        let minor = rest.split(|it: char| !it.is_ascii_digit()).next()?;
        major.parse::<u32>().ok()?.checked_mul(100)?.checked_add(minor.parse().ok()?)
    };
    version().unwrap_or(NEWEST)
}

/// The header of the program's file, or of a kernel's.
pub fn header(platform: Platform, is_kernel: bool) -> Header {
    let machine = platform.code().unwrap_or(0) as u16;
    let own =
        Header { kind: abi::ET_EXEC, machine, is_32_bit: platform.is_32_bit, ..Header::default() };
    if is_kernel { KERNEL_HEADER } else { own }
}

pub(super) fn read<'a>(
    file: &'a [u8],
    mut shells: Option<Shells<'_>>,
) -> Result<Binary<'a>, Error> {
    let scratch = shells.as_ref().and_then(|it| it.scratch);
    let mut elf = Elf::read_with(file, scratch)?;
    elf.unload();
    let mut slicer = Slicer::new(&elf, file);
    let options = slicer.bytes(OPTIONS)?.unwrap_or_default();
    let comment = elf
        .sections
        .each()
        .find(|it| it.name == ".comment")
        .map_or(&[][..], |it| it.bytes_in(file));
    let maker = comment.strip_prefix(options).unwrap_or(comment).to_vec();
    let chip = name_of(&CATALYST_CHIPS, elf.header.machine.into()).unwrap_or_default();
    let platform = Platform::new(Format::Catalyst, chip, elf.header.is_32_bit, driver_in(&maker))
        .ok_or_else(|| Error::UnknownProcessor(chip.into()))?;
    let mut binary =
        Binary { options: options.into(), maker: Some(maker), ..Binary::new(platform, Vec::new()) };
    let name = CONSTANTS.into_iter().find(|name| slicer.symbol(name).is_some());
    if let Some(bytes) = slicer.bytes(name.unwrap_or(CONSTANTS[0]))?.filter(|it| !it.is_empty()) {
        binary.areas.insert(Area::Constants, bytes.into());
    }
    let mut files = Vec::new();
    for name in slicer.names(FILE) {
        files.push(slicer.need(&FILE.join(name))?);
        let mut kernel = Kernel { name: name.into(), ..Kernel::default() };
        for (part, affixes) in [(Part::Metadata, METADATA), (Part::Header, HEADER)] {
            if let Some(bytes) = slicer.bytes(&affixes.join(name))? {
                kernel.records.add(part, bytes);
            }
        }
        binary.kernels.push(kernel);
    }
    if binary.kernels.is_empty() && !slicer.names(METADATA).is_empty() {
        return Err(Error::Foreign(
            "it is a Catalyst binary from which the machine code was left out".into(),
        ));
    }
    drop(slicer);
    binary.platform = named_platform(&binary).unwrap_or(platform);
    let inner = |index: usize| Body::Bytes(files[index].0.into());
    let main = shells.is_some().then_some(elf);
    let main =
        main.map(|elf| Shell::read(file, elf, &[], |frame, _| recipe(&binary, frame, inner)));
    binary.main = main.transpose()?.unwrap_or_default();
    for (kernel, (file, offset)) in binary.kernels.iter_mut().zip(files) {
        let what = format!("the kernel {:?}", kernel.name);
        read_kernel(kernel, file, platform, shells.as_ref()).map_err(nested(&what, offset))?;
        shells.iter_mut().for_each(|shells| (shells.inspect)(kernel, binary.platform));
    }
    Ok(binary)
}

/// Of the chips with one number, the one that the first kernel's metadata names.
fn named_platform(binary: &Binary) -> Option<Platform> {
    let metadata = str::from_utf8(binary.kernels.first()?.records.get(Part::Metadata)?).ok()?;
    let device = metadata.lines().find_map(|line| line.strip_prefix(";device:"))?;
    let Platform { format, chip, is_32_bit, driver, .. } = binary.platform;
    let numbers = CATALYST_CHIPS.words(chip, u128::MAX);
    let mut alike = CATALYST_CHIPS.on(u128::MAX).filter(|it| it.1 == numbers);
    Platform::new(format, alike.find(|it| it.0.eq_ignore_ascii_case(device))?.0, is_32_bit, driver)
}

/// The chip's number in an encoding.
fn encoding_machine(platform: Platform) -> u64 {
    CATALYST_CHIPS
        .words(platform.chip, u128::MAX)
        .last()
        .and_then(|it| number(it))
        .unwrap_or(0)
        .into()
}

/// Adds to `kernel` what its own `file` holds.
fn read_kernel<'a>(
    kernel: &mut Kernel<'a>,
    file: &'a [u8],
    platform: Platform,
    shells: Option<&Shells<'_>>,
) -> Result<(), Error> {
    let mut elf = Elf::read_with(file, shells.and_then(|it| it.scratch))?;
    let segments = elf.layout.as_ref().map(|it| it.segments.clone()).unwrap_or_default();
    let encodings = segments.iter().find(|it| it.kind == PT_ENCODINGS).and_then(|it| it.first);
    // A file may hold the kernel in other forms too, each with its own notes and sections.
    let mut range = 0..u64::MAX;
    let entries = encodings
        .map(|section| elf.sections[section].spell_out().chunks_exact_mut(CAL_ENCODING.bytes));
    for bytes in entries.into_iter().flatten() {
        let entry = Descriptor::new(&CAL_ENCODING, platform.target, bytes);
        if entry.value("machine") == encoding_machine(platform) {
            range = entry.value("offset")..u64::MAX;
        }
        bytes.copy_from_slice(entry.with(&[("offset", 0), ("size", 0)]).bytes());
    }
    let find = |wanted: &dyn Fn(&crate::elf::Section) -> bool| {
        elf.sections
            .each()
            .position(|it| range.contains(&it.offset) && wanted(&it) && it.kind != abi::SHT_NOBITS)
    };
    let is_named = |name: &'static str| {
        move |it: &crate::elf::Section| it.name == name && it.kind == abi::SHT_PROGBITS
    };
    let (code, data) = (find(&is_named(".text")), find(&is_named(".data")));
    let notes = find(&|it| it.kind == abi::SHT_NOTE && split_notes(it.bytes_in(file)).is_some());
    let code = code.ok_or_else(|| Error::damaged("the file", 0, "it has no section \".text\""))?;
    let bytes_of = |section: usize| elf.sections.at(section).bytes_in(file);
    kernel.code = bytes_of(code).into();
    notes.into_iter().for_each(|notes| kernel.records.add(Part::Notes, bytes_of(notes)));
    if data.is_none_or(|it| elf.sections.at(it).entry_size != 0 || bytes_of(it) != USUAL_DATA) {
        kernel.records.add(Part::Data, data.map(bytes_of).unwrap_or_default());
    }
    let own = [(encodings, ENCODINGS), (notes, NOTES), (Some(code), ".text"), (data, ".data")];
    let own: Vec<(usize, &str)> =
        own.into_iter().filter_map(|(section, key)| Some((section?, key))).collect();
    if shells.is_some() {
        kernel.shell = Shell::read(file, elf, &own, |_, _| kernel_recipe(kernel, platform))?;
    }
    Ok(())
}

/// Each kernel's own ELF file, one after the other.
pub(super) struct KernelFiles {
    all: Section,
    ends: Paged<u64>,
}

impl KernelFiles {
    pub fn write(
        binary: &Binary<'_, impl KernelList>,
        scratch: Option<&Scratch>,
        losses: &mut Losses,
    ) -> Result<Self, Error> {
        let mut files = Self { all: Section::default(), ends: Paged::new(scratch) };
        for kernel in (0..binary.kernels.count()).map(|index| binary.kernels.at(index)) {
            let recipe = kernel_recipe(&kernel, binary.platform);
            kernel.shell.write(recipe, scratch, losses)?.append_to(&mut files.all, scratch);
            files.ends.push(files.all.size());
        }
        Ok(files)
    }

    pub fn at(&self, index: usize) -> Body<'_> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends.at(before));
        Body::Made(Blob::within(self.all.contents(), start..self.ends.at(index)))
    }
}

/// `file` gives that of a kernel. The constants keep the name that they have in `frame`.
pub(super) fn recipe<'a>(
    binary: &'a Binary<'_, impl KernelList>,
    frame: Option<&Frame>,
    file: impl Fn(usize) -> Body<'a> + 'a,
) -> Recipe<'a> {
    let platform = binary.platform;
    let mut standard = Frame::outermost(header(platform, false));
    standard.add(".rodata", abi::SHT_PROGBITS, abi::SHF_ALLOC.0, 1);
    standard.add(".text", abi::SHT_PROGBITS, abi::SHF_ALLOC.0 | abi::SHF_EXECINSTR.0, 1);
    standard.add(".comment", abi::SHT_PROGBITS, 0, 1);
    let mut pieces = Pieces::default();
    if !binary.options.is_empty() {
        let options = Piece::whole(".comment", binary.options[..].into());
        pieces.push(options.named(OPTIONS, abi::STT_OBJECT));
    }
    if let Some(constants) = binary.areas.get(&Area::Constants) {
        let names = || frame.iter().flat_map(|frame| frame.elf.symbols.names().iter());
        let known = CONSTANTS.into_iter().find(|&name| names().any(|it| it == name));
        let usual = CONSTANTS[usize::from(platform.driver < CONSTANTS_AS_BUFFERS)];
        let constants = Piece::whole(".rodata", constants.contents());
        pieces.push(constants.named(known.unwrap_or(usual), abi::STT_OBJECT));
    }
    pieces.add(3 * binary.kernels.count(), move |number| {
        let (index, kernel) = (number / 3, binary.kernels.at(number / 3));
        match number % 3 {
            0 => Piece::record(kernel, Part::Metadata, METADATA),
            1 => {
                Some(Piece::new(".text", file(index)).named(FILE.join(&kernel.name), abi::STT_FUNC))
            }
            _ => Piece::record(kernel, Part::Header, HEADER),
        }
    });
    let version = format!("{}.{}", platform.driver / 100, platform.driver % 100);
    let usual = format!("@(#) OpenCL 1.2 AMD-APP ({version}).  Driver version: {version} (VM)");
    pieces.push(Piece::made(".comment", binary.maker.clone().unwrap_or(usual.into())));
    Recipe::new(pieces, standard)
}

fn kernel_recipe<'a>(kernel: &'a Kernel<'a>, platform: Platform) -> Recipe<'a> {
    let data = kernel.records.contents(Part::Data);
    let mut frame = Frame::new(KERNEL_HEADER);
    frame.add(ENCODINGS, abi::SHT_PROGBITS, 0, 1).is_unlisted = true;
    // An empty name pads the table.
    let names = [".shstrtab", ".text", ".data", ".symtab", ".strtab", ""];
    frame.add(".shstrtab", abi::SHT_STRTAB, 0, 0).linkage_mut().table =
        Some(Table::Strings(Strings::Listed(Box::new(names.into_iter().collect()))));
    frame.add(NOTES, abi::SHT_NOTE, 0, 1).is_unlisted = true;
    frame.add(".text", abi::SHT_PROGBITS, 0, 0);
    let section = frame.add(".data", abi::SHT_PROGBITS, 0, 0).section;
    frame.elf.sections[section].entry_size = data.map_or(0, Sparse::size);
    frame.add(".symtab", abi::SHT_SYMTAB, 0, 0).linkage_mut().info = Info::Nothing;
    frame.add(".strtab", abi::SHT_STRTAB, 0, 0).linkage_mut().table =
        Some(Table::Strings(Strings::Listed(Box::new([""].into_iter().collect()))));
    frame.link_tables();
    let segments = [
        (PT_ENCODINGS, ENCODINGS, ENCODINGS, Reach::Nothing),
        (abi::PT_NOTE, NOTES, NOTES, Reach::Nothing),
        (abi::PT_LOAD, ".text", ".strtab", Reach::File),
    ];
    let segments = segments.map(|(kind, first, last, reach)| Segment {
        kind,
        first: frame.section(first),
        last: frame.section(last),
        reach,
        ..Segment::default()
    });
    let after_headers = frame.elf.sections.len() - frame.section(NOTES).unwrap_or(0);
    (frame.layout().segments, frame.layout().after_headers) = (segments.into(), after_headers);
    let encoding = Descriptor::with_defaults(&CAL_ENCODING, platform.target);
    let pieces = [
        Piece::made(
            ENCODINGS,
            encoding.with(&[("machine", encoding_machine(platform))]).bytes().to_vec(),
        ),
        Piece::whole(NOTES, kernel.records.contents(Part::Notes).unwrap_or_default()),
        Piece::whole(".text", kernel.code.contents()),
        Piece::whole(".data", data.unwrap_or(USUAL_DATA.into())),
    ];
    Recipe { finish: locate_encodings, ..Recipe::new(Pieces::from_iter(pieces), frame) }
}

/// Makes each encoding reach from its notes to the next ones, or to the end of the file.
fn locate_encodings(file: &mut Plan) {
    let starts: Vec<u64> = file.offsets_of(abi::PT_NOTE).chain([file.size()]).collect();
    let entries = file.start_of(PT_ENCODINGS).unwrap_or_default();
    for (entry, range) in entries.chunks_exact_mut(CAL_ENCODING.bytes).zip(starts.windows(2)) {
        for field in CAL_ENCODING.fields {
            match field.name {
                "offset" => field.set(entry, range[0]),
                "size" => field.set(entry, range[1].wrapping_sub(range[0])),
                _ => {}
            }
        }
    }
}

pub(super) fn records(config: &Config, context: &Context<'_>) -> Result<MadeRecords, String> {
    let (platform, config) = (context.platform, metadata::settled(config, context)?);
    let private_from = |driver: u32| {
        if platform.driver < driver { 0 } else { config.get(Setting::PrivateSize).into() }
    };
    let header = Descriptor::with_defaults(&CATALYST_HEADER, platform.target).with(&[
        ("private_size", private_from(PRIVATE_SIZE_TWICE)),
        ("private_buffer_size", private_from(CONSTANTS_AS_BUFFERS)),
        ("local_size", config.get(Setting::LocalSize).into()),
        ("uses_printf", config.get(Setting::UsesPrintf).into()),
        ("is_64_bit", (!platform.is_32_bit).into()),
    ]);
    Ok(MadeRecords::from([
        (Part::Header, header.bytes().into()),
        (Part::Metadata, metadata::write(&config, context)?.into()),
        (Part::Notes, notes::write(&config, context)?),
    ]))
}

pub(super) fn config(records: &Records, platform: Platform, reading: Reading) -> Option<Config> {
    let mut config =
        metadata::read(str::from_utf8(records.get(Part::Metadata)?).ok()?, platform, reading)?;
    let header = padded(&CATALYST_HEADER, platform.target, records.get(Part::Header)?);
    config.set(Setting::UsesPrintf, header.value("uses_printf"));
    notes::read(&mut config, records.get(Part::Notes)?, platform, reading)?;
    Some(config)
}
