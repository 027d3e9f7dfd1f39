//! The listing of a Catalyst or OpenCL 2.0 binary. Its code and data become the sections of a stand-in
//! ELF file, so that they are listed as those of a code object are. A script says what stands between.

use std::collections::BTreeMap;
use std::ops::Range;

use gfxisa_isa::containers::OPENCL2_SAMPLER;
use gfxisa_object::compact::{Scratch, draining};
use gfxisa_object::driver::{
    Amendment, Area, Binary, Blob, Described, Kernel, Link, Part, Platform, Shell, Shells, Value,
    catalyst, opencl2, words,
};
use gfxisa_object::elf::{Elf, Fixup, Header, Meaning, Place, Referent, Section, Symbol, abi};
use gfxisa_object::hsa::identity::{Identity, VERSIONS};
use gfxisa_object::{Chip, Format};

use super::printer::Printer;
use super::shell::{KernelShells, Remainder};
use super::{ObjectError, ObjectListing, parts};
use crate::Syntax;
use crate::clrx::driver::Writer;
use crate::clrx::listing::{Pages, name};
use crate::tokens::quoted;

const WORD: usize = size_of::<u32>();
/// What a list may hold in memory if there is a scratch file. No driver writes as many sections.
const MOST_HELD_ITEMS: usize = 1 << 15;
/// Each area with its directive, and the word in its labels.
const AREAS: [(Area, &str, &str); 4] = [
    (Area::Samplers, ".samplerinit", "samplers"),
    (Area::Constants, ".globaldata", "constants"),
    (Area::Variables, ".rwdata", "variables"),
    (Area::Zeros, ".bssdata", "zeros"),
];

/// What a listing says around the sections of its stand-in.
#[derive(Clone, Debug, Default)]
pub struct Script {
    /// What comes before each section.
    pub openings: Vec<Box<str>>,
    /// What follows the last.
    pub ending: String,
    /// The sections of the kernels' code, which have their names.
    pub kernels: Vec<usize>,
    /// The sections that are a kernel's CAL notes, and whether a configuration comes before each.
    pub notes: BTreeMap<usize, bool>,
    /// What follows the code of each kernel, and what follows the ending.
    kernel_shells: KernelShells,
    remainders: Vec<Remainder>,
    /// Where those may lie.
    pub scratch: Option<Scratch>,
}

struct Author<'a> {
    binary: &'a Binary<'a>,
    elf: Elf,
    script: Script,
    /// The word that each relocation in the code holds, if that is the same in all.
    fill: u32,
}

impl Script {
    /// Each kernel with its code.
    pub fn kernels<'a>(&'a self, elf: &'a Elf) -> impl Iterator<Item = (&'a str, Range<Place>)> {
        self.kernels.iter().map(|&section| {
            let (Section { name, bytes, .. }, start) =
                (&elf.sections[section], Place { section, offset: 0 });
            (name.as_str(), start..start.plus(bytes.len() as i64))
        })
    }
}

impl ObjectListing {
    pub(super) fn driver_binary(
        file: &[u8],
        chip: Option<Chip>,
        scratch: Option<&Scratch>,
    ) -> Result<Self, ObjectError> {
        scratch.inspect(|it| it.restart(MOST_HELD_ITEMS));
        let mut kernel_shells = KernelShells::new(scratch.cloned());
        let inspect =
            &mut |kernel: &mut Kernel<'_>, platform: Platform| kernel_shells.add(kernel, platform);
        let binary = Binary::read_with(file, chip, Some(Shells { scratch, inspect }))?;
        let identity = Identity { target: binary.platform.target, version: *VERSIONS.start() };
        let (elf, script) = stand_in(binary);
        Ok(Self {
            elf,
            identity,
            kernels: Vec::new(),
            gallium: None,
            script: Some(Script { kernel_shells, scratch: scratch.cloned(), ..script }),
            encoding: false,
            chosen: None,
        })
    }
}

impl Printer<'_> {
    pub fn script(&mut self, script: &Script, parts: &parts::Parts) {
        let mut kernels = script.kernels.iter().enumerate().peekable();
        for (section, opening) in script.openings.iter().enumerate() {
            self.out.push(opening);
            match &self.references.left_out {
                Some(code) if code.start.section == section => self.line(".include \"\""),
                _ if let Some(&follows_config) = script.notes.get(&section) => {
                    let bytes = &self.listing.elf.sections[section].bytes;
                    let sink = &mut |text: &str| self.out.push(text);
                    write(Format::Catalyst, sink, |writer| writer.notes(bytes, follows_config));
                }
                _ => self.contents(section, parts.of(section)),
            }
            if let Some((kernel, _)) = kernels.next_if(|&(_, &code)| code == section) {
                script.kernel_shells.show(kernel, |text| self.out.push(text));
            }
        }
        self.out.push(&script.ending);
        // The buffer keeps a failure for the end.
        _ = script
            .remainders
            .iter()
            .try_for_each(|it| it.write(&mut self.out, self.listing.identity.target));
    }
}

/// Gives `sink` what `lines` writes.
fn write(format: Format, sink: &mut dyn FnMut(&str), lines: impl FnOnce(&mut Writer<'_, '_>)) {
    let mut out = Pages::new(sink);
    lines(&mut Writer { out: &mut out, format, syntax: Syntax::Llvm, indents: ["\t", "\t\t"] });
    out.finish();
}

fn stand_in(mut binary: Binary) -> (Elf, Script) {
    let mut held =
        binary.kernels.iter().flat_map(|kernel| {
            kernel.code.links.iter().map(|link| {
                words(kernel.code.bytes.get(link.offset as usize..)?.get(..WORD)?).pop()
            })
        });
    let fill =
        held.next().flatten().filter(|&first| held.all(|word| word == Some(first))).unwrap_or(0);
    let elf = Elf { header: opencl2::INNER_HEADER, ..Elf::default() };
    let mut author = Author { binary: &binary, elf, script: Script::default(), fill };
    author.platform();
    author.areas();
    // Each kernel gives its memory to its sections.
    let Author { elf, script, .. } = author;
    let kernels = draining(std::mem::take(&mut binary.kernels).into());
    let mut author = Author { binary: &binary, elf, script, fill };
    kernels.enumerate().for_each(|(index, kernel)| author.kernel(index, &kernel));
    let Author { elf, mut script, .. } = author;
    let mut add = |directive: &str, shell: Shell, usual: Header| {
        script.remainders.push(Remainder { directive: directive.into(), shell, usual });
    };
    if binary.platform.format == Format::Catalyst {
        add(".main", binary.main, catalyst::header(binary.platform, false));
    } else {
        add(".inner", binary.inner, opencl2::INNER_HEADER);
        add(".main", binary.main, opencl2::header(binary.platform));
    }
    (elf, script)
}

impl Author<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        self.script.ending.extend(["\t", text.as_ref(), "\n"]);
    }

    /// Lists `blob` here, with `stem` in its labels.
    fn section(&mut self, stem: &str, blob: &Blob, flags: abi::SectionFlags) -> &mut Section {
        self.script.openings.push(self.script.ending.as_str().into());
        self.script.ending.clear();
        // The areas come first, in this order.
        let present = || AREAS.iter().filter(|it| self.binary.areas.contains_key(&it.0));
        let fixup = |Link { offset, kind, area, addend }: Link| {
            let referent = Referent::Section(present().position(|it| it.0 == area)?);
            Some(Fixup { offset, kind, referent, addend, for_loader: false })
        };
        let kind = if blob.zeros > 0 { abi::SHT_NOBITS } else { abi::SHT_PROGBITS };
        let (bytes, fixups) = (blob.bytes.to_vec(), blob.links.iter().filter_map(fixup).collect());
        let index = self.elf.sections.push(Section {
            bytes,
            zeros: blob.zeros,
            fixups,
            ..Section::new(stem, kind, flags)
        });
        &mut self.elf.sections[index]
    }

    fn platform(&mut self) {
        let (binary, platform) = (self.binary, self.binary.platform);
        let is_catalyst = platform.format == Format::Catalyst;
        self.line(if is_catalyst { ".format amd" } else { ".format amdcl2" });
        self.line(format!(".gpu {}", platform.chip));
        self.line(format!(".{}bit", platform.address_size() * 8));
        if !is_catalyst {
            self.line(format!(".driver_version {}", platform.driver));
            let [_, minor, stepping] = platform.gfxip();
            for ((name, usual), stated) in
                [("minor", minor), ("stepping", stepping)].into_iter().zip(binary.revision)
            {
                stated
                    .filter(|&it| it != usual)
                    .into_iter()
                    .for_each(|it| self.line(format!(".arch_{name} {it}")));
            }
        }
        self.line(format!(".compile_options {}", quoted(&binary.options)));
        let maker = quoted(binary.maker.as_deref().unwrap_or_default());
        self.line(format!(".{} {maker}", if is_catalyst { "driver_info" } else { "acl_version" }));
        if binary.missing_padding() > 0 || binary.kernels.iter().any(Kernel::is_bare) {
            self.line(".verbatim");
        }
        if self.fill != 0 {
            self.line(format!(".reloc_fill {:#010x}", self.fill));
        }
    }

    fn areas(&mut self) {
        let (binary, size) = (self.binary, OPENCL2_SAMPLER.bytes);
        for (area, directive, stem) in AREAS {
            let Some(mut blob) = binary.areas.get(&area).cloned() else { continue };
            self.script.ending.push('\n');
            let records = if area == Area::Samplers { &blob.bytes[..] } else { &[] };
            let values: Vec<u32> =
                records.chunks(size).filter_map(|record| words(record).pop()).collect();
            let are_usual = || {
                values
                    .iter()
                    .flat_map(|&it| opencl2::sampler(it, binary.platform.target))
                    .eq(blob.bytes.iter().copied())
            };
            match area {
                Area::Samplers if !values.is_empty() && !is_referred_to(binary) && are_usual() => {
                    values.iter().for_each(|value| self.line(format!(".sampler {value:#x}")));
                    blob.bytes = Default::default();
                }
                Area::Zeros => self.line(format!("{directive} align={}", blob.alignment)),
                _ => self.line(directive),
            }
            let is_place = |link: &Link| area == Area::Constants && places_sampler(link);
            let places: Vec<Link> = blob.links.iter().filter(is_place).collect();
            blob.links = blob.links.iter().filter(|link| !is_place(link)).collect();
            self.section(stem, &blob, abi::SHF_ALLOC);
            for (index, link) in places.iter().enumerate() {
                let place =
                    Place { section: self.elf.sections.len() - 1, offset: link.offset as i64 };
                let name = format!("sampler_{index}");
                self.line(format!(".samplerreloc {name}, {}", link.addend / size as i64));
                self.elf
                    .symbols
                    .push(&name, Symbol { meaning: Meaning::Place(place), ..Symbol::default() });
            }
        }
    }

    fn kernel(&mut self, index: usize, kernel: &Kernel) {
        let Described { config, raw } = kernel.describe(&self.binary.context(index, kernel));
        self.script.ending += &format!("\n\t.kernel {}\n", name(&kernel.name));
        if let Some(config) = &config {
            self.write(|writer| {
                writer.config(config);
                config.amendments.iter().for_each(|it| writer.line(&amendment(it)));
            });
        } else {
            kernel.samplers.iter().for_each(|number| self.line(format!(".sampler {number}")));
        }
        for (name, part) in Part::NAMED {
            let Some(bytes) = raw.get(&part) else { continue };
            if part == Part::Notes {
                self.script.notes.insert(self.elf.sections.len(), config.is_some());
            } else {
                self.write(|writer| writer.block(name));
            }
            self.section("data", &bytes[..].into(), abi::SectionFlags(0));
        }
        self.write(|writer| writer.block("text"));
        self.script.kernels.push(self.elf.sections.len());
        let has_fill = self.fill != 0;
        let code = self.section(
            &kernel.name,
            &kernel.code,
            abi::SectionFlags(abi::SHF_ALLOC.0 | abi::SHF_EXECINSTR.0),
        );
        for link in kernel.code.links.iter().filter(|_| has_fill) {
            code.bytes[link.offset as usize..][..WORD].fill(0);
        }
    }

    fn write(&mut self, lines: impl FnOnce(&mut Writer<'_, '_>)) {
        write(self.binary.platform.format, &mut |text| self.script.ending += text, lines);
    }
}

fn places_sampler(link: &Link) -> bool {
    (link.area, link.kind) == (Area::Samplers, opencl2::SAMPLER)
        && u32::try_from(link.addend)
            .is_ok_and(|offset| (offset as usize).is_multiple_of(OPENCL2_SAMPLER.bytes))
}

/// Whether the samplers' records need labels.
fn is_referred_to(binary: &Binary) -> bool {
    let areas = binary.areas.iter().map(|(&area, blob)| (Some(area), blob));
    let mut blobs = areas.chain(binary.kernels.iter().map(|kernel| (None, &kernel.code)));
    blobs.any(|(area, blob)| {
        let is_plain = |link: Link| {
            link.area != Area::Samplers || area == Some(Area::Constants) && places_sampler(&link)
        };
        !blob.links.iter().all(is_plain) || area == Some(Area::Samplers) && !blob.links.is_empty()
    })
}

fn amendment(amendment: &Amendment) -> String {
    let record = Part::NAMED.iter().find(|it| it.1 == amendment.part).map_or("", |it| it.0);
    let mut text = format!("amend {record}, {}", name(&amendment.key));
    for (key, value) in [("from", &amendment.from), ("to", &amendment.to)] {
        match value {
            Some(Value::Number(number @ ..0x1_0000)) => text += &format!(", {key}={number}"),
            Some(Value::Number(number)) => text += &format!(", {key}={number:#x}"),
            Some(Value::Text(bytes)) => text += &format!(", {key}={}", quoted(bytes)),
            None => {}
        }
    }
    text.extend(amendment.after.iter().map(|key| format!(", after={}", name(key))));
    text
}
