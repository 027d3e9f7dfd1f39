//! Lists how a file is arranged, as `.elf_*` directives.

use std::fmt;

use foldhash::HashSet;
use gfxisa_isa::Target;
use gfxisa_object::driver::Frame;
use gfxisa_object::elf::{
    DYNAMIC_TAGS, Elf, Entries, Header, Info, Layout, Meaning, PAGE, Referent,
    STT_AMDGPU_HSA_KERNEL, Segment, Slot, Start, Strings, Symbol, Table, abi,
};

use super::names::Names;
use super::printer::Printer;
use crate::program::layout::{KINDS, REACHES, SEGMENT_TYPES, STARTS};
use crate::tokens::quoted;

/// A list goes on in a new directive once its line is this long.
const LINE_WIDTH: usize = 90;
const PATCH_BYTES_PER_LINE: usize = 32;

/// `key=value`, if it is `wanted`.
fn item(wanted: bool, key: &str, value: impl fmt::Display) -> Option<String> {
    wanted.then(|| format!("{key}={value}"))
}

fn name_among<T: PartialEq>(choices: &[(&str, T)], value: &T) -> Option<String> {
    choices.iter().find(|(_, known)| known == value).map(|(name, _)| (*name).into())
}

struct Writer<'a> {
    elf: &'a Elf,
    names: &'a Names<'a>,
    /// A frame has no other directives that declare its sections and symbols.
    frame: Option<&'a Frame>,
    out: &'a mut dyn fmt::Write,
}

/// Appends the layout of one ELF file of a Catalyst or OpenCL 2.0 binary.
pub fn write_frame(out: &mut dyn fmt::Write, frame: &Frame, usual: Header, target: Target) {
    let names = &Names::with_sections(&frame.elf, target, frame.keys.texts.iter().collect());
    Writer { elf: &frame.elf, names, frame: Some(frame), out }.layout(
        usual,
        None,
        &HashSet::default(),
    );
}

impl Printer<'_> {
    pub fn layout(&mut self) {
        // `.amdhsa_kernel` changes the visibility of these unless another is given.
        let kernels = self.references.entries.iter().flat_map(|(&kernel, &code)| {
            let is_declared = self.listing.elf.symbols.at(code).visibility != abi::STV_DEFAULT;
            [Some(code), is_declared.then_some(self.listing.kernels[kernel].symbol)]
        });
        let kernels: HashSet<usize> = kernels.flatten().collect();
        let (elf, names) = (&self.listing.elf, self.names);
        let usual = self.listing.identity.header(elf.header.is_linked());
        let entry = elf.layout.as_ref().and_then(|layout| layout.entry);
        let entry = entry.map(|place| self.references.marks.label_name(place));
        Writer { elf, names, frame: None, out: &mut self.out }.layout(usual, entry, &kernels);
    }
}

impl Writer<'_> {
    fn line(&mut self, text: fmt::Arguments<'_>) {
        // Neither a string nor the printer fails.
        let _ = writeln!(self.out, "\t{text}");
    }

    /// What the directives of a source would say of a symbol.
    fn declaration(&self, symbol: Symbol, is_piece: bool) -> [Option<String>; 7] {
        let offset = symbol.place().map_or(0, |place| place.offset as u64);
        [
            item(symbol.kind != abi::STT_NOTYPE, "type", symbol.kind.0),
            item(symbol.binding != abi::STB_LOCAL, "binding", symbol.binding.0),
            item(symbol.visibility != abi::STV_DEFAULT, "visibility", symbol.visibility.0),
            match symbol.meaning {
                Meaning::Number(number) => item(true, "number", number),
                _ => self.section_item("in", symbol.place().map(|place| place.section)),
            },
            item(offset != 0, "offset", offset),
            item(symbol.size != 0, "size", symbol.size),
            is_piece.then(|| "piece".into()),
        ]
    }

    fn directive(
        &mut self,
        directive: &str,
        subject: String,
        items: impl IntoIterator<Item = Option<String>>,
    ) {
        let items: Vec<String> = [subject].into_iter().chain(items.into_iter().flatten()).collect();
        self.line(format_args!("{directive} {}", items.join(", ")));
    }

    /// Prints the directive at least once.
    fn list(&mut self, directive: &str, items: impl Iterator<Item = impl AsRef<str>>) {
        let mut line = String::new();
        for item in items {
            if line.len() > LINE_WIDTH {
                self.line(format_args!("\t{directive}{}", std::mem::take(&mut line)));
            }
            line.extend([if line.is_empty() { " " } else { ", " }, item.as_ref()]);
        }
        self.line(format_args!("\t{directive}{line}"));
    }

    fn section_item(&self, key: &str, section: Option<usize>) -> Option<String> {
        item(true, key, self.names.section(section?))
    }

    /// `entry` is the label of the entry point, and `kernels` are the symbols of kernels.
    fn layout(&mut self, usual: Header, entry: Option<String>, kernels: &HashSet<usize>) {
        let (header, Some(layout)) = (self.elf.header, &self.elf.layout) else { return };
        let kind = name_among(&KINDS, &header.kind).unwrap_or_else(|| header.kind.0.to_string());
        let items = [
            item(
                header.is_32_bit != usual.is_32_bit,
                "bits",
                if header.is_32_bit { 32 } else { 64 },
            ),
            item(header.machine != usual.machine, "machine", format_args!("{:#x}", header.machine)),
            item(header.os_abi != usual.os_abi, "os_abi", header.os_abi),
            item(header.abi_version != usual.abi_version, "abi_version", header.abi_version),
            item(header.flags != usual.flags, "flags", format_args!("{:#x}", header.flags)),
            item(layout.page != PAGE, "page", format_args!("{:#x}", layout.page)),
            item(layout.after_headers != 0, "after_headers", layout.after_headers),
            entry.and_then(|label| item(true, "entry", label)),
            self.section_item("names", layout.names),
        ];
        self.directive(".elf_file", kind, items);
        self.odd_symbols(kernels);
        layout.slots.iter().for_each(|slot| self.slot(slot));
        layout.segments.iter().for_each(|segment| self.segment(segment));
        self.residue(layout);
    }

    fn odd_symbols(&mut self, kernels: &HashSet<usize>) {
        // A frame's pieces lie in the order of their directives.
        let pieces = self.frame.map_or(Vec::new(), |frame| frame.pieces.iter().collect());
        let is_piece: HashSet<usize> = pieces.iter().copied().collect();
        let others = (0..self.elf.symbols.len()).filter(|index| !is_piece.contains(index));
        for index in pieces.iter().copied().chain(others) {
            let (symbol, name) = (self.elf.symbols.at(index), self.names.symbol(index));
            let own = &*self.elf.symbols.name(index);
            let has_usual_kind =
                [abi::STT_NOTYPE, abi::STT_FUNC, abi::STT_OBJECT, STT_AMDGPU_HSA_KERNEL]
                    .contains(&symbol.kind);
            let items = [
                (own != name).then(|| format!("name={}", quoted(own))),
                item(!has_usual_kind && self.frame.is_none(), "type", symbol.kind.0),
                item(
                    ![abi::STB_LOCAL, abi::STB_GLOBAL, abi::STB_WEAK].contains(&symbol.binding)
                        && self.frame.is_none(),
                    "binding",
                    symbol.binding.0,
                ),
                item(
                    kernels.contains(&index) && symbol.visibility == abi::STV_DEFAULT,
                    "visibility",
                    0,
                ),
                if let Meaning::Special(section, value) = symbol.meaning {
                    Some(format!("section={section:#x}, value={value}"))
                } else {
                    None
                },
            ];
            let declared = self.frame.map(|_| self.declaration(symbol, is_piece.contains(&index)));
            if declared.is_some() || items.iter().any(Option::is_some) {
                self.directive(
                    ".elf_symbol",
                    name.into(),
                    items.into_iter().chain(declared.into_iter().flatten()),
                );
            }
        }
    }

    fn slot(&mut self, slot: &Slot) {
        let (section, name) =
            (self.elf.sections.at(slot.section), &self.names.sections[slot.section]);
        let is_frame = self.frame.is_some();
        let is_less_aligned = section.alignment == 0
            || name == ".text" && section.alignment < size_of::<u32>() as u64;
        let items = [
            item(section.name != name, "name", quoted(&section.name)),
            item(is_frame, "type", section.kind.0),
            item(is_frame && section.flags.0 != 0, "flags", format_args!("{:#x}", section.flags.0)),
            item(is_frame && section.entry_size != 0, "entry_size", section.entry_size),
            item(is_frame || is_less_aligned, "align", section.alignment),
            item(slot.rank != 0, "rank", slot.rank),
            name_among(&STARTS, &slot.start)
                .and_then(|start| item(slot.start != Start::Next, "start", start)),
            item(slot.gap != 0, "gap", slot.gap),
            item(slot.skip != 0, "skip", format_args!("{:#x}", slot.skip)),
            slot.linkage().is_headless.then(|| "headless".into()),
            slot.is_unlisted.then(|| "unlisted".into()),
            self.section_item("link", slot.linkage().link),
            match slot.linkage().info {
                Info::Nothing => None,
                Info::Number(number) => item(true, "info", number),
                Info::Section(section) => self.section_item("info", Some(section)),
                Info::Entry(entry) => {
                    self.names.referent(entry).and_then(|name| item(true, "info_entry", name))
                }
            },
        ];
        self.directive(".elf_section", self.names.section(slot.section), items);
        slot.table().into_iter().for_each(|table| self.table(table));
    }

    fn table(&mut self, table: &Table) {
        let (elf, names) = (self.elf, self.names);
        let named = |entries| {
            elf.symbols
                .fetched(Entries::iter(entries), Referent::symbol)
                .filter_map(|it| names.referent(it))
        };
        let (directive, items) = match table {
            Table::Symbols(entries) => {
                return self.list(".elf_symbols", named(entries));
            }
            Table::Significant(entries) => {
                return self.list(".elf_addrsig", named(entries));
            }
            Table::Strings(Strings::AsUsed) => (".elf_strings", vec!["as_used".into()]),
            Table::Strings(Strings::Merged) => (".elf_strings", vec!["merged".into()]),
            Table::Strings(Strings::Listed(all)) => {
                return self.list(".elf_strings", all.iter().map(quoted));
            }
            Table::Relocations => (".elf_relocations", Vec::new()),
            Table::Hash(buckets) => (".elf_hash", buckets.iter().map(u32::to_string).collect()),
            Table::GnuHash(shape) => (
                ".elf_gnu_hash",
                shape
                    .iter()
                    .flat_map(|it| [it.buckets, it.words, it.shift])
                    .map(|it| it.to_string())
                    .collect(),
            ),
            Table::PagePadding => (".elf_page_padding", Vec::new()),
            Table::Dynamic(entries) if entries.is_empty() => (".elf_dynamic", Vec::new()),
            Table::Dynamic(entries) => {
                for run in entries.chunk_by(|(_, a), (_, b)| a.is_none() && b.is_none()) {
                    let words = run.iter().filter_map(|&(tag, value)| match value {
                        Some(value) => Some(format!("{:#x}, {value:#x}", tag.0)),
                        None => name_among(&DYNAMIC_TAGS.map(|(tag, name)| (name, tag)), &tag),
                    });
                    self.list(".elf_dynamic", words);
                }
                return;
            }
        };
        self.list(directive, items.into_iter());
    }

    fn segment(&mut self, segment: &Segment) {
        let kind = name_among(&SEGMENT_TYPES, &segment.kind)
            .unwrap_or_else(|| format!("{:#x}", segment.kind.0));
        let items = [
            item(true, "flags", segment.flags.0),
            item(true, "align", format_args!("{:#x}", segment.alignment)),
            self.section_item("first", segment.first),
            self.section_item("last", segment.last),
            name_among(&REACHES, &segment.reach),
        ];
        self.directive(".elf_segment", kind, items);
    }

    fn residue(&mut self, layout: &Layout) {
        let Some(residue) = &layout.residue else { return };
        self.line(format_args!(".elf_residue {:#010x}, {}", residue.checksum, residue.size));
        for (offset, bytes) in residue.patches.iter() {
            for (piece, offset) in
                bytes.chunks(PATCH_BYTES_PER_LINE).zip((offset..).step_by(PATCH_BYTES_PER_LINE))
            {
                self.line(format_args!("\t.elf_patch {offset:#x}, {}", quoted(piece)));
            }
        }
    }
}
