//! What the listing of a Gallium binary has before its ELF file. Each kernel's settings are the
//! fewest that give its records back, so that one edit changes every place that holds a value.

use std::ops::Range;

use gfxisa_isa::Target;
use gfxisa_isa::containers::AMD_KERNEL_CODE_T;
use gfxisa_object::Descriptor;
use gfxisa_object::elf::{Elf, Place, Symbol};
use gfxisa_object::gallium::{Binary, Module, Part, fill_relocations, program_info};
use gfxisa_object::hsa::identity::{Identity, VERSIONS};
use gfxisa_object::hsa::site::Site;

use super::names::Names;
use super::{ObjectError, ObjectListing};
use crate::clrx::config::{self, Config, FOR_HEADER, PROGRAM, Usage};
use crate::clrx::gallium::{Recipe, write_arguments, write_entries};
use crate::clrx::listing::Pages;
use crate::tokens::quoted;

const INDENTS: [&str; 2] = ["\t\t", "\t\t\t"];
/// The settings that a listing has even at their defaults.
const ALWAYS: [&str; 7] =
    ["dims", "sgprsnum", "vgprsnum", "floatmode", "localsize", "userdatanum", "scratchbuffer"];
/// The settings that the program info has in blocks, each with the header's field that is exact.
const EXACT: [(&str, &str); 4] = [
    ("sgprsnum", "wavefront_sgpr_count"),
    ("vgprsnum", "workitem_vgpr_count"),
    ("localsize", "group_segment_fixed_size"),
    ("scratchbuffer", "private_segment_fixed_size"),
];
const WORDS: [&str; 2] = ["pgmrsrc1", "pgmrsrc2"];
/// The bytes of an address and its value.
const ENTRY_BYTES: usize = 8;

/// What a binary has besides its ELF file, and what follows from the two together.
#[derive(Clone, Debug)]
pub struct Wrapping {
    module: Module,
    llvm_version: u32,
    follows_symbols: bool,
    /// The word that each relocation held, which `.reloc_fill` says once for all.
    fill: u32,
    pub computed_section: Option<usize>,
    text: usize,
    /// Each kernel's symbol, program info and code.
    pub symbols: Vec<usize>,
    infos: Vec<Box<[u8]>>,
    code: Vec<Range<usize>>,
}

impl Wrapping {
    fn take_off(binary: Binary) -> (Self, Elf) {
        let infos = binary.program_infos().into_iter().map(|it| it.unwrap_or_default().into());
        let (infos, code) = (infos.collect(), binary.code());
        let (fill, computed_section) = (binary.relocation_fill(), computed_section(&binary));
        let Binary { module, mut elf, text, symbols, llvm_version, follows_symbols } = binary;
        if fill != 0 {
            fill_relocations(&mut elf, 0);
        }
        (
            Self {
                module,
                llvm_version,
                follows_symbols,
                fill,
                computed_section,
                text,
                symbols,
                infos,
                code,
            },
            elf,
        )
    }

    /// Each kernel's name and code.
    pub fn kernels(&self) -> impl Iterator<Item = (&str, Range<Place>)> {
        let place = |offset: usize| Place { section: self.text, offset: offset as i64 };
        let all = self.module.kernels.iter().zip(&self.code);
        all.map(move |(kernel, code)| (kernel.name.as_str(), place(code.start)..place(code.end)))
    }
}

/// The section that the kernels' settings make. It must be listed as data instead if it holds more
/// than their program info, or if a place in it needs a label.
fn computed_section(binary: &Binary) -> Option<usize> {
    let (elf, index) = (&binary.elf, binary.config_section()?);
    let infos = binary.program_infos().into_iter().map(Option::unwrap_or_default);
    let mut order: Vec<_> = binary.module.kernels.iter().zip(infos).collect();
    if !binary.follows_symbols {
        order.sort_by_key(|(kernel, _)| kernel.offset);
    }
    let section = &elf.sections[index];
    let is_whole = order.iter().flat_map(|(_, info)| info.iter()).eq(&section.bytes)
        && order.iter().all(|(_, info)| info.len().is_multiple_of(ENTRY_BYTES))
        && section.fixups.is_empty();
    let referents = elf.fixups().map(|fixup| fixup.referent);
    let has_label = (elf.symbols.iter().map(Symbol::place))
        .chain(referents.map(|referent| elf.place_of(referent)))
        .any(|place| place.is_some_and(|place| place.section == index));
    (is_whole && (!has_label || section.bytes.is_empty())).then_some(index)
}

/// `names` are those of the ELF file's symbols in the listing.
pub fn write_module(
    out: &mut Pages<'_>,
    listing: &ObjectListing,
    binary: &Wrapping,
    names: &Names<'_>,
) {
    let (module, target) = (&binary.module, listing.identity.target);
    let bits = if listing.elf.header.is_32_bit { 32 } else { 64 };
    *out += &format!(
        "\t.format gallium\n\t.amdgcn_target \"amdgcn-mesa-mesa3d--{target}\"\n\t.{bits}bit\n"
    );
    out.extend(module.driver_version().map(|version| format!("\t.driver_version {version}\n")));
    if binary.llvm_version != 0 {
        *out += &format!("\t.llvm_version {}\n", binary.llvm_version);
    }
    if module.parts != [Part::usual(module.driver_version().unwrap_or(0))] {
        for Part { id, kind, bytes } in &module.parts {
            let bytes =
                bytes.as_ref().map_or_else(String::new, |bytes| format!(", {}", quoted(bytes)));
            *out += &format!("\t.module_part {id}, {kind}{bytes}\n");
        }
    }
    if !module.tail.is_empty() {
        *out += &format!("\t.module_tail {}\n", quoted(&module.tail));
    }
    if let fill @ 1.. = binary.fill {
        *out += &format!("\t.reloc_fill {fill:#010x}\n");
    }
    if binary.follows_symbols && !module.kernels.is_sorted_by_key(|kernel| kernel.offset) {
        *out += "\t.proginfo_as_listed\n";
    }
    for (index, (kernel, &symbol)) in module.kernels.iter().zip(&binary.symbols).enumerate() {
        out.turn();
        *out += &format!("\n\t.kernel {}\n", names.symbol(symbol));
        write_arguments(out, &kernel.arguments, INDENTS);
        let recipe = Recipe {
            target,
            gfxip: gfxisa_object::gfxip(target),
            llvm_version: binary.llvm_version,
            arguments: &kernel.arguments,
            usage: Usage::default(),
            is_clrx: false,
        };
        // Either each kernel has a header, or none.
        let header = listing.kernels.get(index).map(|site| site.descriptor(&listing.elf));
        write_settings(
            out,
            &recipe,
            &binary.infos[index],
            header,
            binary.computed_section.is_some(),
        );
    }
}

/// Writes `.config`, and what it cannot say. The program info is also needed if it `is_computed`.
fn write_settings(
    out: &mut String,
    recipe: &Recipe<'_>,
    info: &[u8],
    header: Option<Descriptor>,
    is_computed: bool,
) {
    let config = fewest_settings(recipe, info, header.as_ref());
    let (made_info, made_header) = recipe.records(&config).unwrap_or_default();
    let is_raw = is_computed && made_info != info;
    if is_raw {
        write_entries(out, info, INDENTS);
    }
    if header.is_some() || is_computed && !is_raw {
        out.extend([INDENTS[0], ".config\n"]);
        config::write(out, &config, INDENTS[1]);
    }
    if let Some((made, header)) = made_header.zip(header) {
        let differs =
            |bit: &usize| (made.bytes()[bit / 8] ^ header.bytes()[bit / 8]) >> (bit % 8) & 1 != 0;
        let bits = (0..AMD_KERNEL_CODE_T.bytes * 8).filter(differs);
        out.extend(bits.map(|bit| format!("{}.hsa_invert {bit}\n", INDENTS[1])));
    }
}

fn fewest_settings(recipe: &Recipe<'_>, info: &[u8], header: Option<&Descriptor>) -> Config {
    let mut config = Config::default();
    config.add_program(&program_info(info, recipe.target), "");
    if let Some(header) = header {
        config.add_program(header, FOR_HEADER);
        config.add_header(header);
    }
    // A flag is on by being there.
    config.0.retain(|name, values| {
        config::Setting::named(name).is_none_or(|it| it.style != config::Style::Flag)
            || values[0] != 0
    });
    keep_only_stray_bits(recipe, &mut config);
    let records = |config: &Config| {
        let (info, header) = recipe.records(config).ok()?;
        Some((info, header.map(|header| header.bytes().to_vec())))
    };
    let wanted = records(&config);
    let attempt = |config: &mut Config, change: &dyn Fn(&mut Config)| {
        let mut changed = config.clone();
        change(&mut changed);
        if records(&changed) == wanted {
            *config = changed;
        }
    };
    for (setting, field) in EXACT {
        let Some(exact) = header.and_then(|header| header.get(field)) else { continue };
        attempt(&mut config, &|config| config.set(setting, exact));
    }
    let names: Vec<String> =
        config.0.keys().filter(|name| !ALWAYS.contains(&name.as_str())).cloned().collect();
    // Those of the header alone go first, while the settings that they repeat are still there.
    let is_shared = |name: &&String| PROGRAM.iter().any(|setting| setting.name == *name);
    for name in names.iter().filter(|name| !is_shared(name)).chain(names.iter().filter(is_shared)) {
        attempt(&mut config, &|config| _ = config.0.shift_remove(name));
    }
    config
}

/// Takes the bits that other settings give out of the whole words.
fn keep_only_stray_bits(recipe: &Recipe<'_>, config: &mut Config) {
    let names =
        ["", FOR_HEADER].into_iter().flat_map(|prefix| WORDS.map(|word| [prefix, word].concat()));
    let words: Vec<(u64, String)> =
        names.filter_map(|name| Some((config.number(&name)?, name))).collect();
    words.iter().for_each(|(_, name)| config.set(name, 0));
    let mut made = Config::default();
    if let Ok((info, header)) = recipe.records(config) {
        made.add_program(&program_info(&info, recipe.target), "");
        header.iter().for_each(|header| made.add_program(header, FOR_HEADER));
    }
    words.iter().for_each(|(bits, name)| config.set(name, bits & !made.number(name).unwrap_or(0)));
}

impl ObjectListing {
    /// Reads a Gallium binary, which names no target. Without `llvm_version`, such as 40000 for
    /// 4.0.0, its contents show which LLVM wrote it.
    pub fn gallium(
        file: &[u8],
        target: Target,
        llvm_version: Option<u32>,
    ) -> Result<Self, ObjectError> {
        let binary = Binary::read(file, llvm_version)?;
        let kernels =
            binary.module.kernels.iter().zip(&binary.symbols).filter_map(|(kernel, &symbol)| {
                binary.header(kernel, target)?;
                let (record, place) = (&AMD_KERNEL_CODE_T, binary.elf.symbols.at(symbol).place()?);
                let entry = Some(place.plus(record.bytes as i64));
                Some(Site { name: kernel.name.clone(), symbol, record, target, place, entry })
            });
        let (kernels, identity) =
            (kernels.collect(), Identity { target, version: *VERSIONS.end() });
        let (wrapping, elf) = Wrapping::take_off(binary);
        Ok(Self {
            elf,
            identity,
            kernels,
            gallium: Some(Box::new(wrapping)),
            script: None,
            encoding: false,
            chosen: None,
        })
    }
}
