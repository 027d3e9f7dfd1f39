//! The directives of Catalyst and OpenCL 2.0 sources that choose where bytes go.

mod argument;
mod config;
mod extras;
mod frame;
mod output;
mod records;
mod spool;

use std::collections::BTreeMap;

use extras::Extras;
use gfxisa_isa::containers::CAL_NOTES;
use gfxisa_object::compact::{Paged, Scratch};
use gfxisa_object::driver::{Area, Config, Part, number_of, opencl2};
use gfxisa_object::elf::{Section, abi};
use serde::{Deserialize, Serialize};

use super::{COLLECTOR, Format, find};
use crate::clrx::driver::{NUMBER_NOTES, directives};
use crate::program::directives::Handler;
use crate::program::site_log::Logged;
use crate::program::{Done, Program, Reader, sections};

/// One of a binary's ELF files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Scope {
    #[default]
    Main,
    Inner,
    /// That of the kernel with this number. In an OpenCL 2.0 binary that is the inner one.
    Kernel(usize),
}

/// The names that the sections of all kernels' code and records have, and those that the format lacks. They start with [`COLLECTOR`].
const KERNEL_CODE: &str = "*kernel code";
const KERNEL_RECORD: &str = "*kernel record";
const EXTRA: &str = "*further section";

/// What a kernel is made of. Each section is given by its number.
#[derive(Default, Serialize, Deserialize)]
pub struct Makings {
    /// The section in which its scope was left.
    left_in: Option<u32>,
    config: Option<Config>,
    /// The numbers of the program's samplers that it uses. A configuration has its own.
    samplers: Vec<u32>,
    code: Option<u32>,
    /// The records that the source has as data.
    records: BTreeMap<Part, u32>,
    /// Each note's type and section.
    notes: Vec<(u32, u32)>,
}

/// What a source has said of its binary, besides its kernels.
#[derive(Default)]
pub struct Driver {
    scope: Scope,
    /// The section of each area.
    areas: BTreeMap<Area, u32>,
    extras: Extras,
    /// The sections in which the main and the inner scope were left.
    left_in: [Option<u32>; 2],
    options: Vec<u8>,
    maker: Option<Vec<u8>>,
    /// Each sampler's offset among the constants, and its number.
    sampler_places: Paged<(Logged, u64, u32)>,
    fill: Option<u32>,
    /// Whether all code lies in `.text`, with a label and room for the setup before each kernel.
    has_hsa_layout: bool,
    /// Whether the binary gets no record and no padding that the source does not give.
    is_verbatim: bool,
    /// Each layout, with the place of its first directive among those of all.
    frames: Vec<(Scope, usize)>,
}

impl Driver {
    pub fn new(scratch: Option<&Scratch>) -> Self {
        Self {
            extras: Extras::new(scratch),
            sampler_places: Paged::new(scratch),
            ..Self::default()
        }
    }
}

#[rustfmt::skip]
pub const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".kernel"], |it, text| it.enter_kernel(text)),
    (&[".main"], |it, _| it.enter(Scope::Main)),
    (&[".text"], |it, text| it.kernel_code(text)),
    (&[".globaldata", ".rodata"], |it, text| it.area(text, Area::Constants)),
    (&[".data"], |it, text| it.data_section(text)),
    (&[".bss"], |it, text| it.area(text, Area::Zeros)),
    (&[".section"], |it, text| it.extra_section(text)),
    (&[".metadata"], |it, text| it.raw_record(text, Part::Metadata)),
    (&[".sampler"], |it, text| it.samplers(text)),
    (&[".compile_options"], |it, text| Ok(text.cursor.string().map(|bytes| it.driver.options = bytes)?)),
    (&[".config"], |it, text| it.configure(text, false)),
    (&[".arg"], |it, text| it.driver_argument(text)),
    (&[".dims"], |it, text| it.dimensions(text)),
    (&[".cws", ".reqd_work_group_size"], |it, text| it.group_size(text, |config| &mut config.required_group)),
    (&[".verbatim"], |it, _| { it.driver.is_verbatim = true; Ok(()) }),
    (&[".amend"], |it, text| it.amend(text)),
];

#[rustfmt::skip]
pub const CATALYST: &[(&[&str], Handler)] = &[
    (&[".driver_info"], |it, text| { it.setup.driver_version = None; it.maker(text) }),
    (&[".header"], |it, text| it.raw_record(text, Part::Header)),
    (&[".calnote"], |it, text| it.word(text).and_then(|kind| it.cal_note(text, kind))),
    (&[".entry", ".segment", ".cbmask"], |it, text| it.note_entry(text)),
    (&[".userdata"], |it, text| it.user_data(text)),
];

#[rustfmt::skip]
pub const OPENCL2: &[(&[&str], Handler)] = &[
    (&[".acl_version"], |it, text| it.maker(text)),
    (&[".inner"], |it, _| it.enter(Scope::Inner)),
    (&[".rwdata"], |it, text| it.area(text, Area::Variables)),
    (&[".bssdata"], |it, text| it.area(text, Area::Zeros)),
    (&[".samplerinit"], |it, text| it.area(text, Area::Samplers)),
    (&[".samplerreloc"], |it, text| it.sampler_place(text)),
    (&[".reloc_fill"], |it, text| it.word(text).map(|fill| it.driver.fill = Some(fill))),
    (&[".isametadata"], |it, text| it.raw_record(text, Part::IsaMetadata)),
    (&[".stub"], |it, text| it.raw_record(text, Part::Stub)),
    (&[".setup"], |it, text| it.raw_record(text, Part::Setup)),
    (&[".hsalayout"], |it, text| it.hsa_layout(text)),
    (&[".hsaconfig"], |it, text| it.configure(text, true)),
    (&[".setupargs"], |it, text| it.setup_arguments(text)),
    (&[".work_group_size_hint"], |it, text| it.group_size(text, |config| &mut config.group_hint)),
    (&[".vectypehint"], |it, text| it.vector_hint(text)),
];

impl Program<'_> {
    fn is_catalyst(&self) -> bool {
        self.setup.format == Some(Format::Catalyst)
    }

    /// Reads the directive `word`, if it is one of the format's.
    pub(super) fn driver_directive(&mut self, reader: &mut Reader<'_>, word: &str) -> Option<Done> {
        let (own, name) = (
            if self.is_catalyst() { CATALYST } else { OPENCL2 },
            word.get(1..)?.to_ascii_lowercase(),
        );
        if let Some(handler) = find(DIRECTIVES, word).or_else(|| find(own, word)) {
            return Some(handler(self, reader));
        }
        if name == "elf_file" {
            self.driver.frames.push((self.file_scope(), self.records.len()));
        }
        let note = number_of(&CAL_NOTES, &name).filter(|_| self.is_catalyst());
        // Some of a configuration's directives have the names of notes and their entries.
        let is_configuring = self.is_configured() && !self.is_in_note();
        match (self.config_directive(&name), note) {
            (Some(_), _) if name == "cbid" && self.is_in_note() => Some(self.note_entry(reader)),
            (Some(directive), _) if is_configuring || note.is_none() => {
                Some(self.configured(reader, directive))
            }
            (_, Some(kind)) => Some(self.cal_note(reader, kind).and_then(|()| {
                if NUMBER_NOTES.contains(&&*name) { self.note_entry(reader) } else { Ok(()) }
            })),
            _ if self.is_catalyst() => self.foreign_directive(reader, word, &name),
            _ => (self.hsa_directive(reader, word, &name))
                .or_else(|| self.foreign_directive(reader, word, &name)),
        }
    }

    /// Refuses the directive `word`, which is `name` with a dot, if only the other format has it.
    fn foreign_directive(&self, reader: &Reader<'_>, word: &str, name: &str) -> Option<Done> {
        let (other, table, title) = match self.is_catalyst() {
            true => (gfxisa_object::Format::OpenCl2, OPENCL2, "amdcl2"),
            false => (gfxisa_object::Format::Catalyst, CATALYST, "amd"),
        };
        let is_setting = directives(other).iter().any(|it| it.names.contains(&name));
        (is_setting || find(table, word).is_some()).then(|| {
            reader.refuse(format!("this is for `.format {title}`, and not for this format"))
        })
    }

    /// The ELF file to which a further section or a layout belongs.
    fn file_scope(&self) -> Scope {
        match self.driver.scope {
            Scope::Kernel(_) if !self.is_catalyst() => Scope::Inner,
            scope => scope,
        }
    }

    /// The section in which the current scope was left.
    fn left_in(&mut self) -> &mut Option<u32> {
        match (self.driver.scope, self.kernels.current_mut()) {
            (Scope::Kernel(_), Some(kernel)) => &mut kernel.makings.left_in,
            (scope, _) => &mut self.driver.left_in[usize::from(scope == Scope::Inner)],
        }
    }

    fn enter(&mut self, scope: Scope) -> Done {
        self.driver.scope = scope;
        match *self.left_in() {
            Some(section) => self.sections.enter(section),
            None => self.switch_to(sections::usual(".text")),
        }
        Ok(())
    }

    fn enter_kernel(&mut self, reader: &mut Reader<'_>) -> Done {
        let start = reader.cursor.at;
        self.choose_kernel(reader)?;
        let name = self.kernels.names.name(self.kernels.index().unwrap_or(0));
        if name.is_empty() || name.contains('\0') {
            return reader
                .refuse_since(start, "a kernel's name cannot be empty or hold a zero byte");
        }
        match self.makings(reader)?.left_in {
            Some(_) => self.enter(self.driver.scope),
            None => self.kernel_code(reader),
        }
    }

    /// Goes on in a section that is `known`, or else in a new one like `template`. Returns its number.
    fn go_on_in(&mut self, known: Option<u32>, name: &str, template: Section) -> u32 {
        let new = || Section { name: name.into(), ..template };
        let number = known.unwrap_or_else(|| self.sections.add(new()));
        *self.left_in() = Some(number);
        self.sections.enter(number);
        number
    }

    /// Goes on in the section of `area`, which is like `template` if it is new.
    fn serve(&mut self, area: Area, template: Section) {
        let number = self.go_on_in(self.driver.areas.get(&area).copied(), COLLECTOR, template);
        self.driver.areas.insert(area, number);
    }

    /// Makes the last `.kernel` the scope again, and returns what that is made of.
    fn makings(&mut self, reader: &Reader<'_>) -> Done<&mut Makings> {
        self.driver.scope = self.kernels.index().map_or(self.driver.scope, Scope::Kernel);
        Ok(&mut self.kernel(reader)?.makings)
    }

    fn kernel_code(&mut self, reader: &Reader<'_>) -> Done {
        if self.driver.has_hsa_layout || self.is_raw() {
            self.driver.scope = self.kernels.index().map_or(Scope::Inner, Scope::Kernel);
            *self.left_in() = None;
            return self.enter(self.driver.scope);
        }
        let known = self.makings(reader)?.code;
        self.makings(reader)?.code =
            Some(self.go_on_in(known, KERNEL_CODE, sections::usual(".text")));
        Ok(())
    }

    fn hsa_layout(&mut self, reader: &Reader<'_>) -> Done {
        if self.kernels.count() > 0 {
            return reader.refuse("this comes before the first `.kernel`");
        }
        self.driver.has_hsa_layout = true;
        Ok(())
    }

    /// What follows the directive may be `align=BYTES`.
    fn area(&mut self, reader: &mut Reader<'_>, area: Area) -> Done {
        if self.is_catalyst() && area != Area::Constants {
            return reader.refuse("a Catalyst binary has only constant data, in `.globaldata`");
        }
        self.driver.scope = if self.is_catalyst() { Scope::Main } else { Scope::Inner };
        let template = match area {
            Area::Zeros => Section { alignment: opencl2::ALIGNMENT, ..sections::usual(".bss") },
            _ => sections::usual(".data"),
        };
        self.serve(area, template);
        self.section_alignment(reader)
    }

    fn data_section(&mut self, reader: &mut Reader<'_>) -> Done {
        match self.driver.scope {
            _ if !self.is_catalyst() => self.area(reader, Area::Variables),
            Scope::Kernel(_) => self.raw_record(reader, Part::Data),
            _ => self.area(reader, Area::Constants),
        }
    }

    fn extra_section(&mut self, reader: &mut Reader<'_>) -> Done {
        let wanted = self.wanted_section(reader)?;
        match wanted.name.as_str() {
            ".text" => self.kernel_code(reader)?,
            ".rodata" => self.area(reader, Area::Constants)?,
            ".data" => self.data_section(reader)?,
            ".bss" => self.area(reader, Area::Zeros)?,
            _ if ![abi::SHT_PROGBITS, abi::SHT_NOBITS, abi::SHT_NOTE].contains(&wanted.kind) => {
                return reader
                    .refuse("in this format a section is `@progbits`, `@nobits` or `@note`");
            }
            name => {
                let scope = self.file_scope();
                let section =
                    self.go_on_in(self.driver.extras.get(scope, name), EXTRA, wanted.clone());
                self.driver.extras.insert(scope, name, section);
            }
        }
        self.section_alignment(reader)
    }

    fn raw_record(&mut self, reader: &Reader<'_>, part: Part) -> Done {
        let known = self.makings(reader)?.records.get(&part).copied();
        let section = self.go_on_in(known, KERNEL_RECORD, sections::usual(".data"));
        self.makings(reader)?.records.insert(part, section);
        Ok(())
    }

    fn maker(&mut self, reader: &mut Reader<'_>) -> Done {
        self.driver.maker =
            Some(reader.cursor.string()?).filter(|text| !text.is_empty() || !self.is_clrx());
        Ok(())
    }

    fn cal_note(&mut self, reader: &Reader<'_>, kind: u32) -> Done {
        self.makings(reader)?;
        let section = self.go_on_in(None, KERNEL_RECORD, sections::usual(".data"));
        self.makings(reader)?.notes.push((kind, section));
        Ok(())
    }

    fn is_in_note(&self) -> bool {
        // A note cannot be opened again, so only the last can be open.
        let last = self.kernels.current().and_then(|kernel| kernel.makings.notes.last());
        last.is_some_and(|&(_, section)| section == self.sections.end().0)
    }

    fn note_entry(&mut self, reader: &mut Reader<'_>) -> Done {
        if !self.is_in_note() {
            return reader.refuse("this belongs in a note, such as `.proginfo`");
        }
        self.integers(reader, size_of::<u32>() as u8)
    }

    /// An entry of a note, a kernel's samplers, or those of the program.
    fn samplers(&mut self, reader: &mut Reader<'_>) -> Done {
        if self.is_in_note() {
            return self.note_entry(reader);
        }
        reader.each(|reader| {
            let value = self.word(reader)?;
            match self.driver.scope {
                Scope::Kernel(_) if !self.is_catalyst() && !self.is_configured() => {
                    self.makings(reader)?.samplers.push(value);
                }
                Scope::Main | Scope::Inner if !self.is_catalyst() => {
                    let (before, _) = self.sections.end();
                    self.serve(Area::Samplers, sections::usual(".data"));
                    let record = opencl2::sampler(value, self.isa.target());
                    self.append(reader, &record)?;
                    self.sections.enter(before);
                    *self.left_in() = Some(before);
                }
                _ => self.config(reader)?.samplers.push(value),
            }
            Ok(())
        })
    }

    /// `.samplerreloc PLACE, NUMBER`
    fn sampler_place(&mut self, reader: &mut Reader<'_>) -> Done {
        let start = reader.cursor.at;
        let place = self.parse(reader, |parser| {
            let value = parser.expression()?;
            parser.known(value).map(|_| value)
        })?;
        let constants = self.driver.areas.get(&Area::Constants).copied();
        if !place.is_plain() && (constants.is_none() || place.section() != constants) {
            return reader.refuse_since(start, "expected a place in `.globaldata`");
        }
        reader.cursor.expect(b',')?;
        let number = self.word(reader)?;
        self.driver.sampler_places.push((
            self.site_log.add(reader.site(reader.cursor.since(start))),
            place.number as u64,
            number,
        ));
        Ok(())
    }
}
