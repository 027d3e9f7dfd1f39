//! The inner file of an OpenCL 2.0 binary: an early kind of HSA code object.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use gfxisa_isa::Target;
use gfxisa_isa::containers::{ENTRY_ALIGNMENT, OPENCL2_SAMPLER, OPENCL2_SECTIONS};

use super::{FULL_HEADERS, in_elf, notes, take_setup_and_code};
use crate::driver::frame::Frame;
use crate::driver::piece::{Body, Piece, Pieces};
use crate::driver::shell::Recipe;
use crate::driver::{Area, Binary, Blob, Kernel, KernelList, Link, Part, Platform, Slicer};
use crate::elf::{
    Elf, Fixup, Header, Info, Place, Referent, Relocation, STT_AMDGPU_HSA_KERNEL, Segment, Start,
    Symbol, abi,
};
use crate::facts::{number, words_in};
use crate::{Descriptor, Error};

/// The header of an inner file.
pub const INNER_HEADER: Header = Header {
    kind: abi::ET_REL,
    os_abi: in_elf("inner_os_abi") as u8,
    abi_version: 0,
    flags: 0,
    machine: abi::EM_AMDGPU.0,
    is_32_bit: false,
};
/// The relocation that puts a sampler among the constants.
pub const SAMPLER: Relocation = Relocation(in_elf("sampler_relocation"));

/// The section of the kernels.
pub const CODE: &str = loaded("code", None).0;
const NOTES: &str = ".note";
const KERNEL: [&str; 2] = ["&__OpenCL_", "_kernel"];
const SECTION_SYMBOL: &str = "__hsa_section";
const STT_SAMPLER: abi::SymbolType = abi::SymbolType(in_elf("sampler_symbol") as u8);
/// That of data, unless it has its own.
pub const ALIGNMENT: u64 = in_elf("alignment") as u64;
/// The loaded sections in their order, with their areas, flags and types of segment.
const LOADED: [(&str, Option<Area>, u64, u32); 4] = [
    loaded("variables", Some(Area::Variables)),
    loaded("zeros", Some(Area::Zeros)),
    loaded("constants", Some(Area::Constants)),
    loaded("code", None),
];

const fn loaded(key: &str, area: Option<Area>) -> (&'static str, Option<Area>, u64, u32) {
    let [name, flags, segment] = words_in(&OPENCL2_SECTIONS, key) else { panic!("three words") };
    (name, area, number(flags).expect("flags") as u64, number(segment).expect("a type"))
}

fn section_of(area: Area) -> &'static str {
    LOADED.iter().find(|it| it.1 == Some(area)).map_or(".hsaimage_samplerinit", |it| it.0)
}

/// The record of a sampler with this value.
pub fn sampler(value: u32, target: Target) -> Vec<u8> {
    Descriptor::with_defaults(&OPENCL2_SAMPLER, target)
        .with(&[("value", value.into())])
        .bytes()
        .into()
}

/// Adds the code and data in `elf`, which was read from `file`.
pub fn read<'a>(binary: &mut Binary<'a>, elf: &mut Elf, file: &'a [u8]) -> Result<(), Error> {
    elf.unload();
    let sections = Area::ALL
        .map(|area| (elf.sections.each().position(|it| it.name == section_of(area)), area));
    let link = |fixup: Fixup, start: u64| {
        let target = elf.place_of(fixup.referent)?.plus(fixup.addend);
        let &(_, area) = sections.iter().find(|(section, _)| *section == Some(target.section))?;
        Some(Link { offset: fixup.offset - start, kind: fixup.kind, area, addend: target.offset })
    };
    for (section, area) in
        sections.iter().filter_map(|&(section, area)| Some((&elf.sections[section?], area)))
    {
        let links = section.fixups.iter().filter_map(|it| link(it, 0)).collect();
        let blob = match area {
            Area::Zeros => {
                // A source cannot tell 0 from 1.
                Blob {
                    zeros: if section.is_implicit() { section.zeros } else { 0 },
                    alignment: section.alignment.max(1),
                    ..Blob::default()
                }
            }
            _ => Blob { links, ..section.bytes_in(file).into() },
        };
        binary.areas.insert(area, blob);
    }
    let known = sampler_places(binary).filter(|it| (it.0 as usize) < binary.sampler_count());
    let samplers: HashMap<i64, u32> = known.map(|(number, offset)| (offset, number)).collect();
    let mut slicer = Slicer::new(elf, file);
    for kernel in &mut binary.kernels {
        let name = KERNEL.join(&kernel.name);
        let (bytes, offset) = slicer.need(&name)?;
        take_setup_and_code(kernel, bytes, offset, binary.platform)?;
        let Some(place) = slicer.symbol(&name).and_then(Symbol::place) else { continue };
        let size = kernel.code.bytes.len() as u64;
        let start = place.offset as u64 + bytes.len() as u64 - size;
        let fixups = elf.sections[place.section].fixups_in(start, size);
        kernel.code.links = fixups.filter_map(|it| link(it, start)).collect();
        let constants = kernel.code.links.iter().filter(|it| it.area == Area::Constants);
        kernel.samplers = constants.filter_map(|it| samplers.get(&it.addend).copied()).collect();
        kernel.samplers.sort_unstable();
        kernel.samplers.dedup();
    }
    Ok(())
}

impl<K> Binary<'_, K> {
    /// How many samplers the program has.
    pub fn sampler_count(&self) -> usize {
        self.areas
            .get(&Area::Samplers)
            .map_or(0, |it| it.contents().size() as usize / OPENCL2_SAMPLER.bytes)
    }
}

/// Each sampler's number, and its offset among the constants.
fn sampler_places<K>(binary: &Binary<'_, K>) -> impl Iterator<Item = (u32, i64)> {
    let links = binary.areas.get(&Area::Constants).into_iter().flat_map(|it| it.links.iter());
    let links = links.filter(|it| it.area == Area::Samplers);
    links.map(|it| ((it.addend / OPENCL2_SAMPLER.bytes as i64) as u32, it.offset as i64))
}

/// A sampler has a symbol of its own. Other data goes by the symbol of its section.
fn refer(frame: &mut Frame, area: Area, addend: i64) -> Option<(Referent, i64)> {
    let (key, is_sampler) = (section_of(area), area == Area::Samplers);
    let place = Place { section: frame.section(key)?, offset: if is_sampler { addend } else { 0 } };
    let kind = if is_sampler { STT_SAMPLER } else { abi::STT_SECTION };
    let known =
        frame.elf.symbols.iter().rposition(|it| it.kind == kind && it.place() == Some(place));
    let symbol = known.or_else(|| {
        let name = if is_sampler { String::new() } else { format!("{SECTION_SYMBOL}{key}") };
        frame.place(&name, Symbol { kind, ..Symbol::default() }, key, place.offset)
    })?;
    Some((Referent::Symbol(symbol), addend - place.offset))
}

fn kernel_piece<'a>(kernel: Cow<'a, Kernel<'a>>, platform: Platform) -> Piece<'a> {
    let name = KERNEL.join(&kernel.name);
    Piece::new(CODE, Body::Kernel(&[Part::Setup], kernel))
        .named(name, STT_AMDGPU_HSA_KERNEL)
        .exported(platform.figure(&ENTRY_ALIGNMENT))
}

pub fn recipe<'a>(binary: &'a Binary<'a, impl KernelList>) -> Recipe<'a> {
    let (platform, count) = (binary.platform, binary.kernels.count());
    let kernel_at = |position: usize| binary.kernels.at(binary.kernels.placed_at(position));
    let (mut pieces, mut standard) = (Pieces::default(), sections(binary));
    standard.overflow_to(binary.inner.extras.scratch());
    pieces.add(count, move |position| Some(kernel_piece(kernel_at(position), platform)));
    // A sampler's symbol comes before that of the first kernel that uses it.
    let (places, mut named): (Vec<(u32, i64)>, HashSet<u32>) =
        (sampler_places(binary).collect(), HashSet::default());
    let offsets: HashMap<u32, i64> = places.iter().copied().collect();
    let mut name_samplers = |frame: &mut Frame, numbers: &[u32]| {
        for number in numbers.iter().filter(|&&it| offsets.contains_key(&it) && named.insert(it)) {
            let (name, size) =
                (format!("&input_bc::&_.Samp{number}"), OPENCL2_SAMPLER.bytes as u64);
            let symbol = Symbol { size, kind: abi::STT_OBJECT, ..Symbol::default() };
            frame.place(&name, symbol, section_of(Area::Constants), offsets[number]);
        }
    };
    for kernel in (0..count).map(kernel_at) {
        name_samplers(&mut standard, &kernel.samplers);
        standard.expect(&kernel_piece(kernel, platform));
    }
    name_samplers(&mut standard, &places.iter().map(|it| it.0).collect::<Vec<_>>());
    for (key, ..) in LOADED {
        let name = format!("{SECTION_SYMBOL}{key}");
        standard.place(&name, Symbol { kind: abi::STT_SECTION, ..Symbol::default() }, key, 0);
    }
    for offset in (0..binary.sampler_count()).map(|number| (number * OPENCL2_SAMPLER.bytes) as i64)
    {
        standard.place(
            "",
            Symbol { kind: STT_SAMPLER, ..Symbol::default() },
            section_of(Area::Samplers),
            offset,
        );
    }
    for (&area, blob) in &binary.areas {
        pieces.push(Piece::new(section_of(area), Body::Blob(blob)));
    }
    pieces.push(Piece::made(NOTES, notes::write(binary)));
    Recipe { refer, ..Recipe::new(pieces, standard) }
}

/// The standard file without its symbols.
fn sections(binary: &Binary<'_, impl KernelList>) -> Frame {
    let (mut frame, is_old) = (Frame::new(INNER_HEADER), binary.platform.driver < FULL_HEADERS);
    let table_alignment = if is_old { 1 } else { ALIGNMENT };
    let tables = |frame: &mut Frame, names: &[&str]| {
        for &name in names {
            match name {
                NOTES => frame.add(name, abi::SHT_NOTE, 0, ALIGNMENT),
                ".symtab" => frame.add(name, abi::SHT_SYMTAB, 0, ALIGNMENT),
                _ => frame.add(name, abi::SHT_STRTAB, abi::SHF_STRINGS.0, table_alignment),
            }
            .linkage_mut()
            .is_headless = is_old && [".symtab", ".strtab"].contains(&name);
        }
    };
    tables(&mut frame, if is_old { &[] } else { &[".shstrtab", ".strtab", NOTES] });
    let kernels = (0..binary.kernels.count()).map(|index| binary.kernels.at(index));
    let code_has_links = kernels.map(|it| !it.code.links.is_empty()).max();
    let has_links = |area: Option<Area>| match area {
        Some(area) => binary.areas.get(&area).map(|it| !it.links.is_empty()),
        None => code_has_links,
    };
    for (name, area, flags, kind) in LOADED.into_iter().filter(|it| has_links(it.1).is_some()) {
        let (section_kind, alignment) = match area {
            None => (abi::SHT_PROGBITS, binary.platform.figure(&ENTRY_ALIGNMENT).into()),
            Some(Area::Zeros) => (abi::SHT_NOBITS, binary.areas[&Area::Zeros].alignment),
            Some(_) => (abi::SHT_PROGBITS, ALIGNMENT),
        };
        let slot = frame.add(name, section_kind, flags, alignment);
        slot.start = Start::Packed;
        let (kind, section) = (abi::ProgramType(kind), Some(slot.section));
        let flags = abi::ProgramFlags(
            abi::PF_R.0 | if area.is_none() && !is_old { abi::PF_X } else { abi::PF_W }.0,
        );
        match frame.layout().segments.last_mut().filter(|last| last.kind == kind) {
            Some(segment) => segment.last = section,
            None => frame.layout().segments.push(Segment {
                kind,
                flags,
                alignment,
                first: section,
                last: section,
                ..Segment::default()
            }),
        }
    }
    tables(&mut frame, if is_old { &[] } else { &[".symtab"] });
    if binary.areas.contains_key(&Area::Samplers) {
        let section = frame
            .add(section_of(Area::Samplers), abi::SHT_PROGBITS, abi::SHF_MERGE.0, table_alignment)
            .section;
        frame.elf.sections[section].entry_size = OPENCL2_SAMPLER.bytes as u64;
    }
    for (name, ..) in LOADED.into_iter().filter(|it| has_links(it.1) == Some(true)) {
        let info = frame.section(name).map_or(Info::Nothing, Info::Section);
        frame.add(&format!(".rela{name}"), abi::SHT_RELA, 0, ALIGNMENT).linkage_mut().info = info;
    }
    tables(&mut frame, if is_old { &[NOTES, ".strtab", ".symtab", ".shstrtab"] } else { &[] });
    frame.link_tables();
    frame
}
