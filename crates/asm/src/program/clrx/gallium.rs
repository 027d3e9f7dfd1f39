//! The directives of a Gallium binary, and its making.

use gfxisa_core::containers::Glossary;
use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, CLRX_FILLS, GALLIUM_KINDS, GALLIUM_SEMANTICS};
use gfxisa_object::compact::{Paged, PagedTexts};
use gfxisa_object::elf::{Contents, Elf, Relocation, Section, abi};
use gfxisa_object::facts::number_in;
use gfxisa_object::gallium::{
    self, Argument, CONFIG_SECTION, LLVM_WITH_HEADERS, Module, Part, SCRATCH_SYMBOLS,
};

use crate::clrx::ANYWHERE;
use crate::clrx::config::Config;
use crate::clrx::gallium::{EXTENSIONS, Recipe};
use crate::failure::Problem;
use crate::program::directives::Handler;
use crate::program::output::Numbering;
use crate::program::references::Subject;
use crate::program::{Done, Program, Reader, sections};
use crate::symbols::{Binding, Definition};
use crate::text::Site;
use crate::value::{Base, Value};

const WORD: u32 = size_of::<u32>() as u32;
/// What CLRX puts where the driver fills in an address.
const RELOCATION_FILL: u32 = number_in(&CLRX_FILLS, "gallium");

/// What a source has said of the module, besides its kernels.
#[derive(Default)]
pub struct Gallium {
    module: Module,
    /// Whether the program info is in the order of the kernels, and not in that of their code.
    follows_kernels: bool,
    has_scratch_symbol: bool,
    /// The word that each relocation holds.
    fill: Option<u32>,
}

/// The kernels of a module in order, but for their arguments.
pub struct Entrances {
    /// Those of their symbols, which a layout may have changed.
    names: PagedTexts,
    /// The number and the offset of each.
    places: Paged<(usize, u32)>,
}

#[rustfmt::skip]
pub const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".args"], |it, text| it.kernel_block(text).map(drop)),
    (&[".arg"], |it, text| it.gallium_argument(text)),
    (&[".proginfo"], |it, text| it.kernel_block(text).map(|kernel| _ = kernel.program_info.get_or_insert_default())),
    (&[".entry"], |it, text| it.program_entry(text)),
    (&[".scratchsym"], |it, text| it.scratch_symbol(text)),
    (&[".reloc_fill"], |it, text| it.word(text).map(|fill| it.gallium.fill = Some(fill))),
    (&[".module_part"], |it, text| it.module_part(text)),
    (&[".module_tail"], |it, text| Ok(text.cursor.string().map(|bytes| it.gallium.module.tail.extend(bytes))?)),
    (&[".proginfo_as_listed"], |it, _| { it.gallium.follows_kernels = true; Ok(()) }),
];

/// The number whose name in `names` is `word`. CLRX's manual writes the images' names out.
fn number_named(names: &Glossary, word: &str) -> Option<u32> {
    let word = word.to_ascii_lowercase();
    let word = word.strip_suffix("only").unwrap_or(&word);
    names.on(ANYWHERE).find(|(_, words)| words[0] == word)?.0.parse().ok()
}

impl Program<'_> {
    /// `.arg KIND, SIZE, TARGET_SIZE, ALIGNMENT, EXTENSION, SEMANTIC`. All after the size have
    /// defaults, and a semantic may stand for the kind.
    fn gallium_argument(&mut self, reader: &mut Reader<'_>) -> Done {
        let implied = number_named(&GALLIUM_SEMANTICS, reader.cursor.word());
        let kind = self.named_or_number(reader, |word| {
            number_named(&GALLIUM_KINDS, word).or(implied.map(|_| 0))
        })?;
        let follows = |reader: &mut Reader<'_>| reader.cursor.eat(b',') && !reader.is_item_empty();
        let size = match follows(reader) {
            true => self.word(reader)?,
            false if implied.is_some() => WORD,
            false => {
                return Err(reader.cursor.fail(Problem::Expected("the argument's size")).into());
            }
        };
        let padded = size.checked_next_multiple_of(WORD).unwrap_or(size);
        let target_size = if follows(reader) { self.word(reader)? } else { padded };
        let target_alignment = if follows(reader) {
            self.word(reader)?
        } else {
            padded.checked_next_power_of_two().unwrap_or(1)
        };
        let extension = |word: &str| {
            EXTENSIONS.iter().position(|it| it.eq_ignore_ascii_case(word)).map(|it| it as u32)
        };
        let extends_sign =
            if follows(reader) { self.named_or_number(reader, extension)? } else { 0 };
        let semantic = match follows(reader) {
            true => self.named_or_number(reader, |word| number_named(&GALLIUM_SEMANTICS, word))?,
            false => implied.unwrap_or(0),
        };
        let argument =
            Argument { kind, size, target_size, target_alignment, extends_sign, semantic };
        self.kernel(reader)?.arguments.push(argument);
        Ok(())
    }

    fn named_or_number(
        &self,
        reader: &mut Reader<'_>,
        named: impl Fn(&str) -> Option<u32>,
    ) -> Done<u32> {
        if reader.cursor.at_number() {
            return self.word(reader);
        }
        let start = reader.cursor.at;
        let number = named(reader.cursor.name()?);
        number.map_or_else(
            || {
                reader
                    .refuse_since(start, "this is no kind, extension or semantic that belongs here")
            },
            Ok,
        )
    }

    /// `.entry ADDRESS, VALUE`
    fn program_entry(&mut self, reader: &mut Reader<'_>) -> Done {
        let entry: [u32; 2] = self.words(reader)?;
        let Some(info) = &mut self.kernel(reader)?.program_info else {
            return reader.refuse("this belongs in a `.proginfo`");
        };
        info.extend(entry.map(u32::to_le_bytes).as_flattened());
        Ok(())
    }

    fn scratch_symbol(&mut self, reader: &mut Reader<'_>) -> Done {
        let number = self.symbols.externals.get_mut().number(SCRATCH_SYMBOLS[0]);
        let value = Value { base: Some(Base::External(number as u32)), ..Value::default() };
        self.gallium.has_scratch_symbol = true;
        let name = &*reader.cursor.symbol_name()?;
        self.define(reader, name, Definition::known(value), false)
    }

    /// `.module_part ID, TYPE, "BYTES"`, or without bytes for the ELF file.
    fn module_part(&mut self, reader: &mut Reader<'_>) -> Done {
        let [id, kind] = self.words(reader)?;
        let bytes = if reader.cursor.eat(b',') { Some(reader.cursor.string()?) } else { None };
        if bytes.is_none() && self.gallium.module.code_part().is_some() {
            return reader.refuse("the ELF file has its part already");
        }
        self.gallium.module.parts.push(Part { id, kind, bytes });
        Ok(())
    }

    /// Makes the kernels' records, and leaves the module's kernels in their order.
    pub(in crate::program) fn finish_gallium(&mut self) {
        let llvm_version = self.setup.llvm_version.unwrap_or(0);
        let skip = if llvm_version >= LLVM_WITH_HEADERS { AMD_KERNEL_CODE_T.bytes } else { 0 };
        let Some(places) = self.survey_kernels(skip) else { return };
        let scratch = self.options.scratch.as_ref();
        let (mut all, mut infos) = (Paged::<u8>::new(scratch), Paged::<[usize; 3]>::new(scratch));
        for (kernel, place) in places.iter().enumerate() {
            let start = all.len();
            all.extend(self.gallium_records(kernel, place, llvm_version));
            infos.push([place.0, start, all.len()]);
        }
        if !self.gallium.follows_kernels {
            infos.sort_by_key(|[code, ..]| code);
        }
        let has_own = self
            .symbols
            .sections
            .get(CONFIG_SECTION)
            .is_some_and(|it| self.sections.get(it).size() > 0);
        // A listing whose layout has no such section has no program info.
        if !has_own
            && (self.records.is_empty() || self.symbols.sections.get(CONFIG_SECTION).is_some())
        {
            self.switch_to(sections::usual(CONFIG_SECTION));
            for [_, start, end] in infos.iter() {
                self.sections.current().gather(all.to_vec(start..end)[..].into(), scratch);
            }
        }
        if self.records.is_empty() {
            self.switch_to(sections::usual(".text"));
            self.align_code_and_data();
            // The driver takes every global symbol for a kernel.
            self.symbols.edit_defined(|it| it.binding = None);
            self.kernels
                .names
                .texts
                .iter()
                .for_each(|name| self.symbols.attributes_of(&name).binding = Some(Binding::Global));
        }
        self.split_scratch_address();
    }

    /// Places a kernel's header, and returns its program info.
    fn gallium_records(
        &mut self,
        index: usize,
        place: (usize, crate::clrx::config::Usage),
        llvm_version: u32,
    ) -> Vec<u8> {
        let (kernel, target) = (&self.kernels.finished(index), self.isa.target());
        let none = if self.is_clrx() { Config::for_bare_kernel() } else { Config::default() };
        let recipe = Recipe {
            target,
            gfxip: self.gfxip(true),
            llvm_version,
            arguments: &kernel.arguments,
            usage: place.1,
            is_clrx: self.is_clrx(),
        };
        let (given, has_config) = (kernel.program_info.clone(), kernel.config.is_some());
        let (info, header) = match recipe.records(kernel.config.as_ref().unwrap_or(&none)) {
            Ok(records) => records,
            Err(misfit) => {
                self.report_misfit(kernel, misfit);
                return Vec::new();
            }
        };
        if let Some(header) = header.filter(|_| has_config) {
            self.place_header(kernel, header, place.0);
        }
        if self.is_clrx() && given.as_ref().is_some_and(|given| given.len() != info.len()) {
            let message = format!(
                "this kernel's `.proginfo` needs {} entries with this `.llvm_version`",
                info.len() / (2 * WORD as usize)
            );
            self.site_log.refuse(kernel.site, message);
        }
        let info = given.unwrap_or(info);
        self.check_kernel((index, kernel), &gallium::program_info(&info, target), place);
        info
    }

    /// Each word of the scratch buffer's address has a symbol of its own.
    fn split_scratch_address(&mut self) {
        if self.gallium.has_scratch_symbol {
            let [low, high] = SCRATCH_SYMBOLS.map(|name| self.symbols.number(name) as u32);
            self.references.edit_all(|reference| match reference.kind {
                _ if reference.subject != Subject::Symbol(low) => {}
                Relocation::ABS32_HI => reference.subject = Subject::Symbol(high),
                _ => reference.kind = Relocation::ABS32_LO,
            });
        }
    }

    /// The file's symbol for each kernel.
    pub(in crate::program) fn kernel_symbols(
        &self,
        elf: &Elf,
        numbering: &Numbering,
    ) -> Paged<Option<usize>> {
        let names = self.kernels.names.texts.iter();
        Paged::gathered(
            elf.symbols.scratch(),
            names.map(|name| numbering.named(&elf.symbols, &name)),
        )
    }

    /// Gives `elf` its header and layout if the source has none. Returns the kernels of the module around it.
    pub(in crate::program) fn lay_out_gallium(
        &mut self,
        elf: &mut Elf,
        kernel_symbols: Paged<Option<usize>>,
        start: &Site,
    ) -> Entrances {
        let placed = |(index, symbol): (usize, Option<usize>)| {
            Some((symbol?, (index, elf.symbols.at(symbol?).place()?.offset as u32)))
        };
        let scratch = self.options.scratch.as_ref();
        let placed = kernel_symbols.iter().enumerate().filter_map(placed);
        let mut kernels = Paged::<(usize, (usize, u32))>::gathered(scratch, placed);
        if elf.layout.is_none() {
            elf.header = gallium::header(
                elf.header,
                self.setup.is_64bit,
                self.setup.llvm_version.unwrap_or(0),
            );
            // In this order Mesa and CLRX agree on whose program info is which.
            if !self.gallium.follows_kernels {
                kernels.sort_by_key(|(_, (_, offset))| offset);
            }
        }
        gallium::lay_out(elf, kernels.iter().map(|(symbol, _)| symbol));
        if let Some(word) = self.gallium.fill.or(self.is_clrx().then_some(RELOCATION_FILL)) {
            gallium::fill_relocations(elf, word);
        }
        let has_addends = elf.fixups().any(|fixup| fixup.addend != 0);
        if has_addends && elf.sections.each().any(|section| section.kind == abi::SHT_REL) {
            self.report_at(
                start,
                "a Gallium binary's relocations cannot add a number to an address",
            );
        }
        let mut names = PagedTexts::new(scratch);
        names.extend(kernels.iter().map(|(symbol, _)| elf.symbols.name(symbol)));
        Entrances {
            names,
            places: Paged::gathered(scratch, kernels.iter().map(|(_, place)| place)),
        }
    }

    /// The module with these kernels, around `file`.
    pub(in crate::program) fn gallium_module(
        &mut self,
        Entrances { names, places }: Entrances,
        file: Contents,
    ) -> Section {
        let (mut module, scratch) =
            (std::mem::take(&mut self.gallium.module), self.options.scratch.as_ref());
        if module.code_part().is_none() {
            module.parts.push(Part::usual(self.setup.driver_version.unwrap_or(0)));
        }
        let kernels =
            names.iter().zip(places.iter()).map(|(name, (index, offset))| gallium::Kernel {
                name: name.into(),
                offset,
                arguments: self.kernels.finished(index).arguments,
            });
        module.write(kernels, file.into_section(scratch).contents(), scratch)
    }
}
