//! Turns what was read into bare code or an ELF file.

use std::num::NonZeroU32;

use gfxisa_isa::internal;
use gfxisa_object::compact::{NameIndex, NameList, NameMap, Paged, Pile};
use gfxisa_object::elf::{
    self, Contents, Elf, Entries, Fixup, Loss, Meaning, Place, Referent, Section, SectionRef,
    Written, abi,
};
use gfxisa_object::hsa::identity::{Identity, VERSIONS};

use super::Program;
use super::clrx::Format;
use super::references::{Reference, Subject, storing};
use super::report::MOST_OF_A_KIND;
use super::sections::Sections;
use crate::Output;
use crate::cursor::Cursor;
use crate::expression::Parser;
use crate::symbols::{Attributes, Dated, is_temporary};
use crate::text::Site;
use crate::value::Value;

/// The section index of a variable in local memory, whose address the linker picks.
const SHN_AMDGPU_LDS: u16 = 0xff00;

/// The place in the file's lists of each section and symbol of the source that it keeps.
pub struct Numbering {
    sections: Paged<Option<u32>>,
    /// They count from 1 here.
    symbols: Paged<Option<NonZeroU32>>,
    /// Unless nothing will ask for one by its name.
    names: Option<NameIndex>,
}

impl Numbering {
    pub fn section(&self, number: u32) -> Option<usize> {
        self.sections.at(number as usize).map(|it| it as usize)
    }

    fn symbol(&self, number: usize) -> Option<usize> {
        self.symbols.at(number).map(|it| it.get() as usize - 1)
    }

    /// The file's symbol of this name.
    pub fn named(&self, symbols: &elf::Symbols, name: &str) -> Option<usize> {
        let has_it = |number: usize| self.symbol(number).is_some_and(|it| symbols.name(it) == name);
        self.symbol(self.names.as_ref()?.find(name, has_it)?)
    }

    pub fn place(&self, section: u32, offset: i64) -> Option<Place> {
        Some(Place { section: self.section(section)?, offset })
    }

    /// Makes each reference a fixup of its section. They are stored if the references were.
    fn distribute(&self, references: Pile<Reference>, sections: &mut elf::Sections) {
        for (reference, due) in storing(references) {
            let Reference { section, offset, kind, subject, addend, is_explicit } = reference;
            let referent = match subject {
                Subject::Nothing => None,
                Subject::Symbol(symbol) => self.symbol(symbol as usize).map(Referent::Symbol),
                Subject::Section(home, _) => self.section(home).map(Referent::Section),
            };
            let referent = referent.unwrap_or(Referent::Nothing);
            if let Some(section) = self.section(section) {
                let fixup = Fixup { offset, kind, referent, addend, for_loader: is_explicit };
                sections[section].fixups.push(fixup);
            }
            if let Some(scratch) = &due {
                sections.edit_at_hand(|section| section.fixups.store(scratch));
            }
        }
        sections.edit_where(
            |section| !section.fixups.iter().is_sorted_by_key(|fixup| fixup.offset),
            |section| section.fixups.sort_by_key(|fixup| fixup.offset),
        );
    }
}

/// Whether a fixup names a symbol, and not its section. The pieces of a merged section move apart, so
/// an offset into it does not tell which is meant.
pub fn names_symbol(
    binding: abi::SymbolBind,
    section: &Section,
    kind: elf::Relocation,
    addend: i64,
) -> bool {
    binding != abi::STB_LOCAL
        || kind.to_entry().is_some()
        || section.has(abi::SHF_MERGE) && addend != 0
}

impl Program<'_> {
    pub(super) fn is_raw(&self) -> bool {
        self.options.output == Output::Raw || self.setup.format == Some(Format::Raw)
    }

    pub(super) fn is_linked(&self) -> bool {
        self.options.output == Output::Container
            && self.setup.is_hsa()
            && !self.describes_relocatable()
    }

    /// What concerns no one statement is reported at `start`.
    pub(super) fn output(&mut self, start: &Site) -> Contents {
        match () {
            () if self.reports.has_errors() => Contents::default(),
            () if self.is_raw() => Contents::Bare(self.bare_code(start).into()),
            () => self.container(start),
        }
    }

    fn bare_code(&mut self, start: &Site) -> Section {
        let is_lost = |section: &SectionRef<'_>| {
            section.has(abi::SHF_ALLOC) && !section.contents().is_empty()
        };
        if let Some(lost) =
            (1..self.sections.count() as u32).map(|it| self.sections.get(it)).find(is_lost)
        {
            self.reports.warn(
                start.clone(),
                format!("bare code is only `.text`, so {:?} is left out", lost.name),
            );
        }
        self.sections.take(0)
    }

    fn container(&mut self, start: &Site) -> Contents {
        if !self.setup.is_hsa() && self.options.output == Output::Relocatable {
            self.reports.warn(start.clone(), "this format has no relocatable kind of file");
        }
        match self.setup.format {
            Some(Format::Gallium) => self.finish_gallium(),
            Some(Format::Rocm) => self.finish_rocm(start),
            Some(Format::Catalyst | Format::OpenCl2) => return self.driver_binary(start),
            _ => {}
        }
        let identity = Identity {
            target: self.isa.target(),
            version: self.object.version.unwrap_or(*VERSIONS.end()),
        };
        let site = self.records.first().map_or(start, |record| &record.site).clone();
        if !self.is_clrx() {
            self.check_exports(start);
        }
        let (entry, (mut elf, numbering)) = (self.entry_point(), self.contents());
        elf.header = identity.header(false);
        let metadata = self.check_kernels(&elf, &numbering);
        self.report_logged();
        let metadata_site = std::mem::take(&mut self.object).metadata;
        elf.header = identity.header(self.is_linked());
        elf.header.flags = self.rocm.flags.unwrap_or(elf.header.flags);
        // CLRX takes an address in the code for an offset in the file.
        elf.is_code_in_place = self.setup.format == Some(Format::Rocm);
        let is_gallium = self.setup.format == Some(Format::Gallium);
        let kernels = is_gallium.then(|| self.kernel_symbols(&elf, &numbering));
        self.lay_out(&mut elf, &numbering, entry);
        drop(numbering);
        if !self.symbols.addresses.exist {
            // No further pass will ask for a section by its name.
            self.symbols.sections = Default::default();
        }
        metadata_site.into_iter().for_each(|site| self.check_described(&elf, &metadata, site));
        drop(metadata);
        let kernels = kernels.map(|kernels| self.lay_out_gallium(&mut elf, kernels, start));
        if self.reports.has_errors() {
            return Contents::default();
        }
        let file = self.deliver(elf.write(), start, site);
        match kernels {
            Some(kernels) => Contents::Bare(self.gallium_module(kernels, file).into()),
            None => file,
        }
    }

    /// The bytes of a file that was written. What its layout has lost is reported at `site`.
    pub(super) fn deliver(
        &mut self,
        written: Result<Written, gfxisa_object::Error>,
        start: &Site,
        site: Site,
    ) -> Contents {
        let written = match written {
            Ok(written) => written,
            Err(cause) => {
                self.report_at(start, cause.to_string());
                return Contents::default();
            }
        };
        match written.loss {
            Some(Loss::Layout(name)) => self.reports.warn(
                site,
                format!("this layout has no place for {name:?}, so the standard one is used"),
            ),
            Some(Loss::Residue) => self.reports.warn(
                site,
                "the file has changed, so the stray bytes in `.elf_patch` are left out",
            ),
            None => {}
        }
        written.contents
    }

    /// The last value of the symbol `name`.
    pub(super) fn final_value(&self, name: &str) -> Option<Value> {
        let parser = Parser::new(
            Cursor::new("", 0),
            *internal::machine(&self.isa),
            &self.symbols,
            self.moment(),
        );
        parser.look_up(name, 0).ok()
    }

    /// Reports each exported symbol whose value no symbol table can hold. Like LLVM, it passes over
    /// another name for an undefined symbol.
    fn check_exports(&mut self, start: &Site) {
        let is_lost = |number: usize| {
            let (name, latest) =
                (|| self.symbols.all.names.name(number), self.symbols.all.values.at(number));
            let is_alias = |it: Value| it.is_external() && it.less.is_none() && it.suffix.is_none();
            let value = || latest.value().or_else(|| self.final_value(&name()));
            latest.is_defined() && !value().is_some_and(|it| it.fits_symbol_table() || is_alias(it))
        };
        let lost: Vec<usize> =
            self.symbols.exported().filter(|&it| is_lost(it)).take(MOST_OF_A_KIND + 1).collect();
        for number in lost {
            let name = self.symbols.all.names.name(number).escape_debug().to_string();
            let message =
                format!("`{name}` is exported, so its value must be a number or an address");
            self.report_at(start, message);
        }
    }

    /// Gives each symbol whose definition is still open its last value. One without a value that a symbol
    /// table can hold becomes as if it had never been named.
    fn close_definitions(&mut self) {
        let values = self
            .symbols
            .work_out_all(|name| self.final_value(name).filter(Value::fits_symbol_table));
        self.symbols.settle_all(values);
    }

    /// Takes the sections that reach the file, and gives the index among them of each of the source's.
    fn kept_sections(&mut self, uses_code: bool) -> (elf::Sections, Paged<Option<u32>>) {
        let mut all = std::mem::replace(&mut self.sections, Sections::new(None));
        let code = (uses_code || all.code().size() > 0).then_some(0);
        let is_kept = |&number: &u32| {
            let is_debug =
                || self.object.has_debug_directives && all.get(number).name.starts_with(".debug_");
            number != 0 && self.symbols.absolute != Some(number) && !is_debug()
        };
        let named = self.symbols.sections.values.iter().filter(is_kept);
        all.select(&Paged::gathered(self.options.scratch.as_ref(), code.into_iter().chain(named)))
    }

    /// Moves the sections, symbols and references into a file.
    fn contents(&mut self) -> (Elf, Numbering) {
        self.close_definitions();
        self.symbols.externals.take();
        let mut references = std::mem::take(&mut self.references);
        references.edit_all(|reference| self.choose_subject(reference));
        let NameMap { names: NameList { mut texts, index }, values: symbols } =
            self.symbols.take_all();
        // Only a layout and Gallium's kernels go on asking for symbols by their names.
        let is_asked = !self.records.is_empty() || self.setup.format == Some(Format::Gallium);
        let (index, scratch) = (is_asked.then_some(index), self.options.scratch.as_ref());
        let uses_code = self.sections.has_code_section
            || symbols.iter().filter_map(Dated::value).any(|value| value.section() == Some(0))
            || references.iter().any(|it| matches!(it.subject, Subject::Section(0, _)));
        let (sections, places) = self.kept_sections(uses_code);
        let mut elf = Elf { sections, ..Elf::default() };
        let mut numbering = Numbering { sections: places, symbols: Paged::default(), names: index };
        let mut is_named = Paged::<bool>::filled(scratch, symbols.len());
        for reference in references.iter().filter(|it| numbering.section(it.section).is_some()) {
            if let Subject::Symbol(symbol) = reference.subject {
                is_named.set(symbol as usize, true);
            }
        }
        let (mut kept, sized) =
            (Paged::new(scratch), symbols.drain().zip(self.symbols.sizes.take()));
        let numbers = sized.enumerate().map(|(number, (latest, size))| {
            let symbol = self.file_symbol(
                number,
                &texts.at(number),
                latest.value(),
                is_named.at(number),
                &numbering,
            )?;
            kept.push(elf::Symbol { size, ..symbol });
            NonZeroU32::new(kept.len() as u32)
        });
        numbering.symbols = Paged::gathered(scratch, numbers);
        texts.retain(|number| numbering.symbol(number).is_some());
        elf.symbols = elf::Symbols::new(texts, kept);
        self.symbols.forget_attributes();
        numbering.distribute(references, &mut elf.sections);
        let kept = |symbols: Paged<usize>| {
            let kept = symbols.iter().filter_map(|it| numbering.symbol(it));
            Entries::new(scratch, kept.map(Referent::Symbol))
        };
        elf.significant = self.object.significant.take().map(kept);
        (elf, numbering)
    }

    /// Makes a reference to a place in a section name the symbol there, if its fixup must.
    fn choose_subject(&self, reference: &mut Reference) {
        let Subject::Section(section, Some(number)) = reference.subject else { return };
        let Some(value) = self.symbols.all.values.at(number as usize).value() else { return };
        let addend = reference.addend.wrapping_sub(value.number);
        let binding =
            self.symbols.attributes(number as usize).binding.map_or(abi::STB_LOCAL, Into::into);
        // A layout lists every symbol, and has no room for a temporary one.
        let can_be_named = !self.symbols.history(number as usize).is_reassigned()
            && (self.records.is_empty()
                || !is_temporary(&self.symbols.all.names.name(number as usize)));
        if can_be_named
            && names_symbol(binding, &self.sections.get(section), reference.kind, addend)
        {
            (reference.subject, reference.addend) = (Subject::Symbol(number), addend);
        }
    }

    /// The symbol table's entry for a symbol, but for its size, if it gets one. A fixup needs one that `is_named`.
    fn file_symbol(
        &self,
        number: usize,
        name: &str,
        value: Option<Value>,
        is_named: bool,
        numbering: &Numbering,
    ) -> Option<elf::Symbol> {
        let Attributes { kind, binding, visibility, local_alignment } =
            self.symbols.attributes(number);
        let meaning = match (value, local_alignment) {
            _ if (is_temporary(name) || self.is_clrx()) && !is_named && binding.is_none() => {
                return None;
            }
            (_, Some(bits)) => Meaning::Special(SHN_AMDGPU_LDS, 1 << (bits.get() - 1)),
            (Some(value), _) if value.is_plain() => Meaning::Number(value.number as u64),
            (Some(value), _) => Meaning::Place(numbering.place(value.section()?, value.number)?),
            (None, _) if is_named || binding.is_some() || visibility.is_some() => {
                Meaning::Undefined
            }
            (None, _) => return None,
        };
        let usual = if meaning == Meaning::Undefined { abi::STB_GLOBAL } else { abi::STB_LOCAL };
        Some(elf::Symbol {
            meaning,
            size: 0,
            kind,
            binding: binding.map_or(usual, Into::into),
            visibility: visibility.map_or(abi::STV_DEFAULT, Into::into),
        })
    }
}
