//! Writes a code object's listing, section by section.

use std::fmt::{self, Display, Write};
use std::ops::Range;

use foldhash::HashSet;
use gfxisa_isa::WaveSize;
use gfxisa_object::elf::{Meaning, Place, STT_AMDGPU_HSA_KERNEL, abi};

use super::buffer::Buffer;
use super::marks::{Mark, Pending, end_of};
use super::names::Names;
use super::parts::{Kind, Part, Parts};
use super::phrases::Phrases;
use super::references::References;
use super::statements::{Statement, plus};
use super::{ObjectListing, gallium};
use crate::clrx::listing::Pages;
use crate::program::{SECTION_FLAGS, SECTION_TYPES, padding_word, usual_section};

/// What is listed once a kernel is chosen.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Its code.
    Within,
    /// All else.
    Around,
}

pub struct Printer<'a> {
    pub listing: &'a ObjectListing,
    pub names: &'a Names<'a>,
    pub references: &'a References<'a>,
    pub out: Buffer<'a>,
    /// For wave32 and wave64.
    pub phrases: [Option<Phrases>; 2],
    /// The wave size that the assembler will be in, if that is certain.
    pub wave: Option<WaveSize>,
    /// The symbol that the next directive defines by itself.
    pub implied: Option<usize>,
    /// If code is left out, the labels of the rest.
    defined: HashSet<String>,
    pub marks: Pending<'a>,
}

impl<'a> Printer<'a> {
    /// Writes the text. Around a kernel, returns the labels that it defines.
    pub fn print(
        listing: &ObjectListing,
        extent: Extent,
        mut sink: impl FnMut(&[u8]) -> fmt::Result,
    ) -> Result<HashSet<String>, fmt::Error> {
        let (names, kernel) =
            (Names::new(&listing.elf, listing.identity.target), listing.chosen.clone());
        let parts = listing.parts(kernel.iter().flat_map(|code| [code.start, code.end]));
        let left_out = kernel.clone().filter(|_| extent == Extent::Around);
        let references = References::new(listing, &names, &parts, left_out);
        let mut printer = Printer {
            listing,
            names: &names,
            references: &references,
            out: Buffer::new(&mut sink),
            phrases: [None, None],
            wave: None,
            implied: None,
            defined: HashSet::default(),
            marks: Pending::default(),
        };
        match kernel.filter(|_| extent == Extent::Within) {
            Some(code) => printer.kernel(parts.of(code.start.section), &code),
            None if let Some(script) = &listing.script => printer.script(script, &parts),
            None => printer.file(&parts),
        }
        printer.out.flush().map(|()| printer.defined)
    }

    pub fn text(&mut self, pieces: &[&str]) {
        pieces.iter().for_each(|piece| self.out.push(piece));
    }

    /// Appends an indented line.
    pub fn line(&mut self, text: impl Display) {
        // The buffer keeps a failure for the end.
        let _ = writeln!(self.out, "\t{text}");
    }

    pub fn use_wave(&mut self, wave: WaveSize) {
        if self.wave.replace(wave) != Some(wave)
            && self.listing.identity.target.wave_sizes().count() > 1
        {
            self.line(format_args!(".wave{}", wave.lanes()));
        }
    }

    fn kernel(&mut self, parts: &[Part], code: &Range<Place>) {
        self.marks = self.references.marks.pending(code.start);
        while self.marks.next_if(|place, mark| place == code.start && mark < Mark::Label).is_some()
        {
        }
        let before = |end: Place| parts.partition_point(|part| part.place(part.bytes.start) < end);
        let parts = &parts[before(code.start)..before(code.end)];
        self.wave = parts
            .first()
            .and_then(|part| if let Kind::Code(wave) = part.kind { Some(wave) } else { None });
        self.parts(parts);
    }

    fn file(&mut self, parts: &Parts) {
        let ObjectListing { elf, identity, .. } = self.listing;
        if elf.sections.is_empty() {
            self.out.push("; This file has no section headers, so its code is not found and all of it is data.\n");
        }
        let gallium = self.listing.gallium.as_deref();
        if let Some(binary) = gallium {
            let sink = &mut |text: &str| self.out.push(text);
            let mut pages = Pages::new(sink);
            gallium::write_module(&mut pages, self.listing, binary, self.names);
            pages.finish();
        } else {
            self.line(format_args!(".amdgcn_target \"amdgcn-amd-amdhsa--{}\"", identity.target));
            self.line(format_args!(".amdhsa_code_object_version {}", identity.version));
        }
        for (index, symbol) in
            elf.symbols.iter().enumerate().filter(|(_, symbol)| symbol.place().is_none())
        {
            self.attributes(index);
            if let Meaning::Number(number) = symbol.meaning {
                let name = self.names.symbol(index);
                self.line(format_args!(".set {name}, {number:#x}"));
            }
        }
        let slots = elf.layout.iter().flat_map(|layout| &layout.slots);
        let computed = gallium.and_then(|it| it.computed_section);
        let (tables, mut contents): (Vec<_>, Vec<_>) =
            slots.partition(|slot| slot.table().is_some() || Some(slot.section) == computed);
        // Readers come for the code.
        contents.sort_by_key(|slot| {
            let section = &elf.sections[slot.section];
            (
                !section.has(abi::SHF_EXECINSTR),
                !section.has(abi::SHF_ALLOC),
                section.kind == abi::SHT_NOTE,
            )
        });
        for slot in contents {
            self.out.push("\n");
            self.section(slot.section, parts.of(slot.section));
        }
        self.out.push("\n; The rest says how the file is laid out. Without it the file gets the standard layout.\n");
        tables.into_iter().for_each(|slot| self.section(slot.section, &[]));
        self.layout();
    }

    fn section(&mut self, index: usize, parts: &[Part]) {
        let section = &self.listing.elf.sections[index];
        self.section_directive(index);
        if section.alignment > 1
            && parts.first().is_none_or(|part| u64::from(part.alignment) < section.alignment)
        {
            self.line(format_args!(".p2align {}", section.alignment.ilog2()));
        }
        self.contents(index, parts);
    }

    pub fn contents(&mut self, index: usize, parts: &[Part]) {
        let section = &self.listing.elf.sections[index];
        let place = |offset: i64| Place { section: index, offset };
        self.marks = self.references.marks.pending(place(i64::MIN));
        if let Some(first) = parts.first() {
            self.align(first, 0, false);
        }
        self.parts(parts);
        let mut offset = section.bytes.len() as u64;
        while offset < section.zeros {
            let next = self
                .references
                .marks
                .next_after(place(offset as i64))
                .map_or(u64::MAX, |next| next as u64);
            let size = (next.min(section.zeros) - offset).min(i64::MAX as u64);
            self.marks_for(place(offset as i64), 1);
            self.line(format_args!(".zero {size}"));
            offset += size;
        }
        self.marks_while(place(offset as i64), |_, _| true);
    }

    fn parts(&mut self, parts: &[Part]) {
        let end_of = |part: &Part| part.place(part.bytes.end);
        for (number, part) in parts.iter().enumerate() {
            let start = part.place(part.bytes.start);
            let is_within =
                |code: &Range<Place>| code.contains(&start) && code.contains(&end_of(part));
            let next = parts
                .get(number + 1)
                .filter(|_| !self.references.left_out.as_ref().is_some_and(is_within));
            let (mut padding, is_zero) =
                next.map_or((0, false), |next| self.padding(part, next.alignment as usize));
            match self.references.left_out.clone().filter(|code| code.contains(&start)) {
                Some(code) => {
                    padding = 0;
                    if code.start == start {
                        self.replacement(part, &code);
                    }
                }
                None => self.part(part, part.bytes.end - padding),
            }
            next.into_iter().for_each(|next| self.align(next, padding, is_zero));
        }
    }

    fn section_directive(&mut self, index: usize) {
        let (section, name) = (&self.listing.elf.sections[index], self.names.section(index));
        let usual = usual_section(&self.names.sections[index]);
        if (usual.kind, usual.flags, usual.entry_size)
            == (section.kind, section.flags, section.entry_size)
        {
            return self.line(format_args!(".section {name}"));
        }
        let known = SECTION_FLAGS.into_iter().filter(|&(_, flag)| section.has(flag));
        let are_all_known = known.clone().map(|(_, flag)| flag.0).sum::<u64>() == section.flags.0;
        let flags = if are_all_known {
            known.map(|(letter, _)| letter).collect()
        } else {
            format!("{:#x}", section.flags.0)
        };
        let kind = SECTION_TYPES.into_iter().find(|&(_, kind)| kind == section.kind);
        let kind = kind.map_or_else(|| format!("{:#x}", section.kind.0), |(name, _)| name.into());
        let entry_size = if section.entry_size == 0 {
            String::new()
        } else {
            format!(",{}", section.entry_size)
        };
        self.line(format_args!(".section {name},\"{flags}\",@{kind}{entry_size}"));
    }

    fn part(&mut self, part: &Part, end: usize) {
        match part.kind {
            Kind::Code(wave) => self.code(part, self.listing.isa(wave), end),
            Kind::Data => self.data(part, part.bytes.start..end),
            Kind::Notes => self.notes(part, end),
            Kind::Record(kernel) => self.record(part, kernel as usize),
        }
    }

    /// Includes other code in the place of `code`. Its labels fall to the end of that, but for those
    /// that the rest of the program leads to.
    fn replacement(&mut self, part: &Part, code: &Range<Place>) {
        self.marks_while(code.start, |place, _| place <= code.start);
        if let Kind::Code(wave) = part.kind {
            self.use_wave(wave);
        }
        self.line(".include \"\"");
        self.wave = None;
        self.section_directive(part.section);
        while let Some((place, mark)) = self.marks.next_if(|place, _| place < code.end) {
            let name = match mark {
                Mark::Symbol(symbol) => self.names.symbol(symbol as usize).into(),
                Mark::Label => self.references.marks.label_name(place),
                Mark::End(_) | Mark::Relocation(_) => continue,
            };
            if !self.references.needed.contains(&place) {
                self.line(format_args!(".ifndef {name}\n{name}:\n\t.endif"));
            }
        }
    }

    /// How many bytes at the end of `part` only bring it to `alignment`, and whether they are zeros.
    fn padding(&self, part: &Part, alignment: usize) -> (usize, bool) {
        let bytes = &self.listing.elf.sections[part.section].bytes;
        let is_zero = bytes[part.bytes.end - 1] == 0;
        let fills = |start: usize, pattern: &[u8]| {
            let size = part.bytes.end - start;
            size < alignment
                && bytes[start..part.bytes.end].chunks(pattern.len()).all(|it| it == pattern)
                && self.is_plain(part.place(start), size)
        };
        let start = match part.kind {
            _ if alignment == 1 => None,
            Kind::Code(wave) => {
                let isa = self.listing.isa(wave);
                let pattern = if is_zero { [0; _] } else { padding_word(isa) };
                let sizes = self.references.decoded.of(part).iter().rev().map(|it| it.size());
                let starts = sizes.scan(part.bytes.end, |start, size| {
                    *start -= size;
                    Some(*start)
                });
                let near = starts.take_while(|start| part.bytes.end - start < alignment);
                near.filter(|&start| fills(start, &pattern)).last()
            }
            Kind::Data => {
                let References { statements, marks, .. } = self.references;
                let free = match statements.between(part.place(part.bytes.start), part.bytes.end) {
                    &[.., (offset, Statement::Datum { size } | Statement::Entry { size, .. })] => {
                        offset as usize + usize::from(size)
                    }
                    _ => part.bytes.start,
                };
                // Only after a symbol's end are zeros sure to be no data.
                let marks = marks.all.between(part.place(free), part.bytes.end).iter();
                marks
                    .filter(|(_, mark)| matches!(mark, Mark::End(_)))
                    .map(|&(offset, _)| offset as usize)
                    .find(|&start| fills(start, &[0]))
            }
            Kind::Notes | Kind::Record(_) => None,
        };
        start.map_or((0, false), |start| (part.bytes.end - start, is_zero))
    }

    /// Keeps `part` aligned, in the place of the `padding` before it.
    fn align(&mut self, part: &Part, padding: usize, is_zero: bool) {
        if part.alignment > 1 {
            let (start, here) =
                (part.place(part.bytes.start), part.place(part.bytes.start - padding));
            self.marks_while(here, |place, mark| {
                place < start || place == start && padding == 0 && matches!(mark, Mark::End(_))
            });
            self.line(format_args!(
                ".p2align {}{}",
                part.alignment.ilog2(),
                if is_zero { ", 0" } else { "" }
            ));
        }
    }

    /// Where the next mark or statement after `place` stands, if that is before `end`.
    pub fn plain_end(&self, place: Place, end: usize) -> usize {
        [self.references.statements.next_after(place), self.references.marks.next_after(place)]
            .into_iter()
            .flatten()
            .fold(end, |end, next| end.min(next as usize))
    }

    /// Whether `size` bytes hold no address, and have no mark but at their start.
    pub fn is_plain(&self, place: Place, size: usize) -> bool {
        let end = place.offset as usize + size;
        self.references.statements.at(place).is_none() && self.plain_end(place, end) == end
    }

    /// Prints the marks up to the end of the `size` bytes at `here`.
    #[inline]
    pub fn marks_for(&mut self, here: Place, size: usize) {
        self.marks_while(here, |place, _| place < here.plus(size as i64));
    }

    fn marks_while(&mut self, here: Place, is_due: impl Fn(Place, Mark) -> bool) {
        while let Some((place, mark)) =
            self.marks.next_if(|place, mark| place.section == here.section && is_due(place, mark))
        {
            let distance = plus(place.offset.wrapping_sub(here.offset));
            let name = match mark {
                Mark::End(symbol) => {
                    let name = self.names.symbol(symbol as usize);
                    self.line(format_args!(".size {name}, .{distance}-{name}"));
                    continue;
                }
                Mark::Relocation(index) => {
                    let fixup = self.listing.elf.sections[place.section].fixups.at(index as usize);
                    let rest = self.references.relocation_text(fixup);
                    self.line(format_args!(".reloc .{distance}, {rest}"));
                    continue;
                }
                Mark::Label => &self.references.marks.label_name(place),
                Mark::Symbol(symbol) => {
                    self.attributes(symbol as usize);
                    if self.implied == Some(symbol as usize) {
                        continue;
                    }
                    self.names.symbol(symbol as usize)
                }
            };
            self.defined.extend(self.references.left_out.as_ref().map(|_| name.into()));
            match distance.as_str() {
                "" => self.text(&[name, ":\n"]),
                _ => self.line(format_args!(".set {name}, .{distance}")),
            }
        }
    }

    /// What the usual directives can say of a symbol. The layout says the rest.
    fn attributes(&mut self, index: usize) {
        let (elf, name) = (&self.listing.elf, self.names.symbol(index));
        let symbol = elf.symbols.at(index);
        let binding = match symbol.binding {
            abi::STB_WEAK => Some(".weak"),
            abi::STB_LOCAL => {
                let has_no_value =
                    matches!(symbol.meaning, Meaning::Undefined | Meaning::Special(..));
                (has_no_value || self.implied == Some(index)).then_some(".local")
            }
            _ => Some(".globl"),
        };
        let visibility = match symbol.visibility {
            abi::STV_INTERNAL => Some(".internal"),
            abi::STV_HIDDEN => Some(".hidden"),
            abi::STV_PROTECTED => Some(".protected"),
            _ => None,
        };
        let kernel = (symbol.kind == STT_AMDGPU_HSA_KERNEL).then_some(".amdgpu_hsa_kernel");
        [binding, visibility, kernel]
            .into_iter()
            .flatten()
            .for_each(|directive| self.line(format_args!("{directive} {name}")));
        match symbol.kind {
            abi::STT_FUNC => self.line(format_args!(".type {name},@function")),
            abi::STT_OBJECT if self.implied != Some(index) => {
                self.line(format_args!(".type {name},@object"))
            }
            _ => {}
        }
        if symbol.size != 0 && end_of(elf, symbol).is_none() {
            self.line(format_args!(".size {name}, {:#x}", symbol.size));
        }
    }
}
