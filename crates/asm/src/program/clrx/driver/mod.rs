//! The directives of Catalyst and OpenCL 2.0 sources that choose where bytes go.

mod argument;
mod config;
mod frame;
mod output;

use gfxisa_isa::containers::CAL_NOTES;
use gfxisa_object::driver::{Area, Config, Part, number_of, opencl2};
use gfxisa_object::elf::{Section, abi};
use indexmap::IndexMap;

use super::{COLLECTOR, Format, find};
use crate::clrx::driver::{NUMBER_NOTES, directives};
use crate::program::directives::Handler;
use crate::program::{Done, Program, Reader, sections};
use crate::text::Site;

/// One of a binary's ELF files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Scope {
    #[default]
    Main,
    Inner,
    /// That of the kernel with this number. In an OpenCL 2.0 binary that is the inner one.
    Kernel(usize),
}

/// What a section of the source collects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Purpose {
    Area(Area),
    Code(usize),
    Record(usize, Part),
    /// A kernel's note of this type. The last number tells those of one type apart.
    Note(usize, u32, usize),
    /// A section of this name, which the format does not have.
    Extra(Scope, String),
}

/// What a source has said of its binary.
#[derive(Default)]
pub struct Driver {
    scope: Scope,
    /// The section for each purpose, in the order of the source.
    sections: IndexMap<Purpose, u32, foldhash::fast::RandomState>,
    /// The name of the section in which each scope was left.
    left_in: foldhash::HashMap<Scope, String>,
    /// The configuration of each kernel that has one, by the kernel's number.
    configs: foldhash::HashMap<usize, Config>,
    /// The samplers of the kernels that have none.
    samplers: foldhash::HashMap<usize, Vec<u32>>,
    options: Vec<u8>,
    maker: Option<Vec<u8>>,
    /// Each sampler's offset among the constants, and its number.
    sampler_places: Vec<(Site, u64, u32)>,
    fill: Option<u32>,
    /// Whether all code lies in `.text`, with a label and room for the setup before each kernel.
    has_hsa_layout: bool,
    /// Whether the binary gets no record and no padding that the source does not give.
    is_verbatim: bool,
    /// Each layout, with the place of its first directive among those of all.
    frames: Vec<(Scope, usize)>,
    /// The bytes of the records that were made so far.
    made: usize,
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
        let is_configuring = self.config(reader).is_ok() && !self.is_in_note();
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

    fn enter(&mut self, scope: Scope) -> Done {
        self.driver.scope = scope;
        self.switch_to(sections::usual(
            self.driver.left_in.get(&scope).map_or(".text", |name| name),
        ));
        Ok(())
    }

    fn enter_kernel(&mut self, reader: &mut Reader<'_>) -> Done {
        let start = reader.cursor.at;
        self.choose_kernel(reader)?;
        let chosen = self.kernels.current.and_then(|index| self.kernels.all.get_index(index));
        if chosen.is_some_and(|(name, _)| name.is_empty() || name.contains('\0')) {
            return reader
                .refuse_since(start, "a kernel's name cannot be empty or hold a zero byte");
        }
        let scope = Scope::Kernel(self.current_kernel(reader)?);
        if self.driver.left_in.contains_key(&scope) {
            self.enter(scope)
        } else {
            self.kernel_code(reader)
        }
    }

    /// Goes on in the section for `purpose`, which is like `template` if it is new.
    fn serve(&mut self, purpose: Purpose, template: Section) {
        let number =
            self.driver.sections.get_index_of(&purpose).unwrap_or(self.driver.sections.len());
        let name = format!("{COLLECTOR}{number}");
        self.driver.left_in.insert(self.driver.scope, name.clone());
        self.switch_to(Section { name: name.into(), ..template });
        self.driver.sections.insert(purpose, self.sections.end().0);
    }

    /// Makes the last `.kernel` the scope again, and returns its number.
    fn current_kernel(&mut self, reader: &Reader<'_>) -> Done<usize> {
        self.kernel(reader)?;
        let index = self.kernels.current.unwrap_or(0);
        self.driver.scope = Scope::Kernel(index);
        Ok(index)
    }

    fn kernel_code(&mut self, reader: &Reader<'_>) -> Done {
        if self.driver.has_hsa_layout || self.is_raw() {
            let scope = self.kernels.current.map_or(Scope::Inner, Scope::Kernel);
            self.driver.left_in.remove(&scope);
            return self.enter(scope);
        }
        let kernel = self.current_kernel(reader)?;
        self.serve(Purpose::Code(kernel), sections::usual(".text"));
        Ok(())
    }

    fn hsa_layout(&mut self, reader: &Reader<'_>) -> Done {
        if !self.kernels.all.is_empty() {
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
        self.serve(Purpose::Area(area), template);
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
            name => self.serve(Purpose::Extra(self.file_scope(), name.into()), wanted.clone()),
        }
        self.section_alignment(reader)
    }

    fn raw_record(&mut self, reader: &Reader<'_>, part: Part) -> Done {
        let kernel = self.current_kernel(reader)?;
        self.serve(Purpose::Record(kernel, part), sections::usual(".data"));
        Ok(())
    }

    fn maker(&mut self, reader: &mut Reader<'_>) -> Done {
        self.driver.maker =
            Some(reader.cursor.string()?).filter(|text| !text.is_empty() || !self.is_clrx());
        Ok(())
    }

    fn cal_note(&mut self, reader: &Reader<'_>, kind: u32) -> Done {
        let kernel = self.current_kernel(reader)?;
        self.serve(
            Purpose::Note(kernel, kind, self.driver.sections.len()),
            sections::usual(".data"),
        );
        Ok(())
    }

    fn is_in_note(&self) -> bool {
        // A note cannot be opened again, so it is the newest section while it is open.
        matches!(self.driver.sections.last(), Some((Purpose::Note(..), &own)) if own == self.sections.end().0)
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
                Scope::Kernel(index)
                    if !self.is_catalyst() && !self.driver.configs.contains_key(&index) =>
                {
                    self.driver.samplers.entry(index).or_default().push(value);
                }
                Scope::Main | Scope::Inner if !self.is_catalyst() => {
                    let before = self.sections.current().name.clone();
                    self.serve(Purpose::Area(Area::Samplers), sections::usual(".data"));
                    let record = opencl2::sampler(value, self.isa.target());
                    self.append(reader, &record)?;
                    self.switch_to(sections::usual(&before));
                    self.driver.left_in.insert(self.driver.scope, before.into());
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
        let constants = self.driver.sections.get(&Purpose::Area(Area::Constants)).copied();
        if !place.is_plain() && (constants.is_none() || place.section() != constants) {
            return reader.refuse_since(start, "expected a place in `.globaldata`");
        }
        reader.cursor.expect(b',')?;
        let number = self.word(reader)?;
        self.driver.sampler_places.push((
            reader.site(reader.cursor.since(start)),
            place.number as u64,
            number,
        ));
        Ok(())
    }
}
