//! The `.elf_*` directives, with which a listing says how its file was arranged.

use std::rc::Rc;

use gfxisa_object::compact::{Texts, draining};
use gfxisa_object::elf::abi::{self, ProgramType};
use gfxisa_object::elf::{
    DYNAMIC_TAGS, Elf, Entries, GnuHash, Header, Info, Layout, Meaning, PAGE, Place, Reach,
    Referent, Residue, Segment, Slot, Start, Strings, Symbols, Table,
};

use super::output::Numbering;
use super::record::{Atom, Item, Record};
use super::{Done, Fault, Program};
use crate::text::Text;
use crate::value::Value;

/// A directive's name, and what it does.
pub type Directive = (&'static str, fn(&mut Arranger<'_>, &Record) -> Done);

const FILE: &str = ".elf_file";
pub const DIRECTIVES: &[Directive] = &[
    (FILE, |it, record| it.file(record)),
    (".elf_symbol", |it, record| it.symbol(record)),
    (".elf_section", |it, record| it.section(record)),
    (".elf_symbols", |it, record| it.table(record, Table::Symbols(Entries::default()))),
    (".elf_strings", |it, record| {
        it.table(record, Table::Strings(Strings::Listed(Default::default())))
    }),
    (".elf_relocations", |it, record| it.table(record, Table::Relocations)),
    (".elf_hash", |it, record| it.table(record, Table::Hash(None))),
    (".elf_gnu_hash", |it, record| it.table(record, Table::GnuHash(None))),
    (".elf_dynamic", |it, record| it.table(record, Table::Dynamic(Default::default()))),
    (".elf_addrsig", |it, record| it.table(record, Table::Significant(Entries::default()))),
    (".elf_page_padding", |it, record| it.table(record, Table::PagePadding)),
    (".elf_segment", |it, record| it.segment(record)),
    (".elf_residue", |it, record| it.residue(record)),
    (".elf_patch", |it, record| it.patch(record)),
];

/// The names of a segment's types.
pub const SEGMENT_TYPES: [(&str, ProgramType); 6] = [
    ("phdr", abi::PT_PHDR),
    ("load", abi::PT_LOAD),
    ("dynamic", abi::PT_DYNAMIC),
    ("note", abi::PT_NOTE),
    ("gnu_relro", abi::PT_GNU_RELRO),
    ("gnu_stack", abi::PT_GNU_STACK),
];
/// The names of the ways in which a section starts.
pub const STARTS: [(&str, Start); 5] = [
    ("next", Start::Next),
    ("next_page", Start::NextPage),
    ("page_start", Start::PageStart),
    ("nowhere", Start::Nowhere),
    ("packed", Start::Packed),
];
/// The names of a segment's sizes in memory, but for the usual one.
pub const REACHES: [(&str, Reach); 3] =
    [("fills_page", Reach::Page), ("as_in_file", Reach::File), ("no_memory", Reach::Nothing)];
/// The names of the kinds of file.
pub const KINDS: [(&str, abi::FileType); 3] =
    [("linked", abi::ET_DYN), ("relocatable", abi::ET_REL), ("executable", abi::ET_EXEC)];
/// Limits a hash table's size.
const MOST_BUCKETS: u64 = 1 << 22;

/// Finds what a layout's directives name.
pub struct Directory<'a> {
    pub section: &'a dyn Fn(&str) -> Option<usize>,
    pub symbol: &'a dyn Fn(&Symbols, &str) -> Option<usize>,
    /// Where the label of the entry point stands.
    pub entry: Option<Place>,
}

pub struct Arranger<'a> {
    directory: Directory<'a>,
    elf: &'a mut Elf,
    layout: Layout,
    /// What `.elf_file` says.
    header: Option<Header>,
    is_placed: Vec<bool>,
    /// The symbols keep their old names until the end, since the directives go by those.
    new_names: Texts,
    renamed: Vec<usize>,
}

impl Program<'_> {
    /// Whether the layout's first directive is an `.elf_file` of that kind.
    pub(super) fn describes_relocatable(&self) -> bool {
        self.first_record.as_ref().is_some_and(|record| {
            record.directive.0 == FILE
                && record
                    .items
                    .first()
                    .is_some_and(|kind| kind.choice(&KINDS).ok() == Some(abi::ET_REL))
        })
    }

    /// The value of the label that the layout names as the entry point.
    pub(super) fn entry_point(&self) -> Option<Value> {
        let mut items = self.first_record.as_ref()?.items.iter();
        self.final_value(items.rfind(|item| item.key == "entry")?.word())
    }

    pub(super) fn lay_out(&mut self, elf: &mut Elf, numbering: &Numbering, entry: Option<Value>) {
        let directory = Directory {
            section: &|name| numbering.section(self.symbols.sections.get(name)?),
            symbol: &|symbols, name| numbering.named(symbols, name),
            entry: entry.and_then(|it| numbering.place(it.section()?, it.number)),
        };
        let records = std::mem::take(&mut self.records);
        let (layout, header, faults) =
            arrange(elf, &mut draining(records).map(|it| it.read()), directory);
        // A linked file's layout is of no use to a relocatable one.
        if let Some(header) = header {
            elf.layout = (header.is_linked() == elf.header.is_linked()).then_some(layout);
            elf.header = Header {
                kind: if elf.layout.is_some() { header.kind } else { elf.header.kind },
                ..header
            };
        }
        faults.into_iter().for_each(|(text, fault)| self.report(&text, fault));
    }
}

type Faults = Vec<(Rc<Text>, Fault)>;

/// The layout and the header that `records` give to `elf`, and what is wrong with them.
pub(super) fn arrange<'a>(
    elf: &'a mut Elf,
    records: &mut dyn Iterator<Item = Record>,
    directory: Directory<'a>,
) -> (Layout, Option<Header>, Faults) {
    let (layout, is_placed) =
        (Layout { page: PAGE, ..Layout::default() }, vec![false; elf.sections.len()]);
    let mut arranger = Arranger {
        directory,
        elf,
        layout,
        header: None,
        is_placed,
        new_names: Texts::default(),
        renamed: Vec::new(),
    };
    let faults = records.filter_map(|record| {
        let done = match arranger.header.is_some() == (record.directive.0 == FILE) {
            true => record.refuse("a layout has one `.elf_file`, at its start"),
            false => record.directive.1(&mut arranger, &record),
        };
        Some((record.site.text.clone(), done.err()?))
    });
    let faults = faults.collect();
    arranger.elf.symbols.rename(&arranger.renamed, &arranger.new_names);
    (arranger.layout, arranger.header, faults)
}

impl Record {
    pub(super) fn refuse<T>(&self, message: &str) -> Done<T> {
        Err(Fault::Said(self.site.span.clone(), message.into()))
    }

    /// Its first item, and the rest.
    pub(super) fn subject(&self) -> Done<(&Item, &[Item])> {
        self.items.split_first().map_or_else(|| self.refuse("this directive needs an item"), Ok)
    }
}

impl Arranger<'_> {
    fn named_section(&self, item: &Item) -> Done<usize> {
        let section = (self.directory.section)(&item.text()?);
        section.map_or_else(|| item.refuse("no section has this name"), Ok)
    }

    fn named_symbol(&self, item: &Item) -> Option<usize> {
        (self.directory.symbol)(&self.elf.symbols, item.word())
    }

    /// A section, or a symbol unless an edit has removed it.
    fn referent(&self, item: &Item) -> Done<Option<Referent>> {
        match item.atom {
            Atom::Word(ref word) if !word.starts_with('.') => {
                Ok(self.named_symbol(item).map(Referent::Symbol))
            }
            _ => Ok(Some(Referent::Section(self.named_section(item)?))),
        }
    }

    fn file(&mut self, record: &Record) -> Done {
        let header = self.header.insert(self.elf.header);
        let (kind, items) = record.subject()?;
        header.kind = kind.number().map(abi::FileType).or_else(|_| kind.choice(&KINDS))?;
        let mut header = *header;
        for item in items {
            match item.key.as_str() {
                "os_abi" => header.os_abi = item.number()?,
                "abi_version" => header.abi_version = item.number()?,
                "flags" => header.flags = item.number()?,
                "machine" => header.machine = item.number()?,
                "bits" => {
                    header.is_32_bit = match item.number::<u64>()? {
                        bits @ (32 | 64) => bits == 32,
                        _ => return item.refuse("expected 32 or 64"),
                    }
                }
                "page" => self.layout.page = item.number_in(1, u32::MAX.into())?,
                "after_headers" => self.layout.after_headers = item.number()?,
                "names" => self.layout.names = Some(self.named_section(item)?),
                "entry" => {
                    self.layout.entry = Some(
                        self.directory
                            .entry
                            .map_or_else(|| item.refuse("no label has this name"), Ok)?,
                    );
                }
                _ => return item.unexpected(),
            }
        }
        self.header = Some(header);
        Ok(())
    }

    fn symbol(&mut self, record: &Record) -> Done {
        let (name, items) = record.subject()?;
        let Some(index) = self.named_symbol(name) else { return Ok(()) };
        let mut symbol = self.elf.symbols.at(index);
        for item in items {
            match (item.key.as_str(), symbol.meaning) {
                ("name", _) => {
                    self.new_names.push(&item.text()?);
                    self.renamed.push(index);
                }
                ("type", _) => symbol.kind = abi::SymbolType(item.number_in(0, 15)?),
                ("binding", _) => symbol.binding = abi::SymbolBind(item.number_in(0, 15)?),
                ("visibility", _) => {
                    symbol.visibility = abi::SymbolVisibility(item.number_in(0, 3)?)
                }
                ("section", _) => symbol.meaning = Meaning::Special(item.number()?, 0),
                ("value", Meaning::Special(section, _)) => {
                    symbol.meaning = Meaning::Special(section, item.number()?)
                }
                _ => return item.unexpected(),
            }
        }
        self.elf.symbols.edit(index, |old| *old = symbol);
        Ok(())
    }

    fn section(&mut self, record: &Record) -> Done {
        let (name, items) = record.subject()?;
        let mut slot = Slot::new(self.named_section(name)?);
        if std::mem::replace(&mut self.is_placed[slot.section], true) {
            return name.refuse("this section has its place already");
        }
        for item in items {
            match item.key.as_str() {
                "name" => self.elf.sections[slot.section].name = item.text()?.into(),
                "align" => self.elf.sections[slot.section].alignment = item.number_in(0, 2)?,
                "rank" => slot.rank = item.number()?,
                "start" => slot.start = item.choice(&STARTS)?,
                "gap" => slot.gap = item.number()?,
                "skip" => slot.skip = item.number()?,
                "link" => slot.linkage_mut().link = Some(self.named_section(item)?),
                "info" => {
                    slot.linkage_mut().info = item
                        .number()
                        .map(Info::Number)
                        .or_else(|_| self.named_section(item).map(Info::Section))?
                }
                "" if item.word() == "headless" => slot.linkage_mut().is_headless = true,
                "" if item.word() == "unlisted" => slot.is_unlisted = true,
                "info_entry" => {
                    slot.linkage_mut().info =
                        self.referent(item)?.map_or(Info::Nothing, Info::Entry)
                }
                _ => return item.unexpected(),
            }
        }
        self.layout.slots.push(slot);
        Ok(())
    }

    /// Makes the last section a table, or adds to the one that it is.
    fn table(&mut self, record: &Record, empty: Table) -> Done {
        let Some(slot) = self.layout.slots.last_mut() else {
            return record.refuse("this follows an `.elf_section`");
        };
        let mut table = slot.linkage_mut().table.take().unwrap_or_else(|| empty.clone());
        let section = &self.elf.sections[slot.section];
        if std::mem::discriminant(&table) != std::mem::discriminant(&empty) || section.size() > 0 {
            return record.refuse("that section has other contents");
        }
        match (&mut table, &record.items[..]) {
            (_, []) => {}
            (Table::Symbols(entries) | Table::Significant(entries), items) => {
                for item in items {
                    entries.extend(self.referent(item)?);
                }
            }
            (Table::Strings(order), [item]) if !item.word().is_empty() => {
                *order = if item.choice(&[("as_used", false), ("merged", true)])? {
                    Strings::Merged
                } else {
                    Strings::AsUsed
                };
            }
            (Table::Strings(Strings::Listed(all)), items) => {
                for item in items {
                    all.push(&item.text()?);
                }
            }
            (Table::Hash(buckets), [item]) => *buckets = Some(item.number_in(1, MOST_BUCKETS)?),
            (Table::GnuHash(shape), [buckets, words, shift]) => {
                let (buckets, words) =
                    (buckets.number_in(1, MOST_BUCKETS)?, words.number_in(1, MOST_BUCKETS)?);
                *shape = Some(GnuHash { buckets, words, shift: shift.number()? });
            }
            (Table::Dynamic(entries), [tag, value]) if tag.word().is_empty() => {
                entries.push((abi::DynamicTag(tag.number::<u64>()? as i64), Some(value.number()?)));
            }
            (Table::Dynamic(entries), items) => {
                for item in items {
                    entries
                        .push((item.choice(&DYNAMIC_TAGS.map(|(tag, name)| (name, tag)))?, None));
                }
            }
            (_, [item, ..]) => return item.unexpected(),
        }
        if let Some(slot) = self.layout.slots.last_mut() {
            slot.linkage_mut().table = Some(table);
        }
        Ok(())
    }

    fn segment(&mut self, record: &Record) -> Done {
        let (kind, items) = record.subject()?;
        let kind = kind.number().map(ProgramType).or_else(|_| kind.choice(&SEGMENT_TYPES))?;
        let mut segment = Segment { kind, ..Segment::default() };
        for item in items {
            match item.key.as_str() {
                "flags" => segment.flags = abi::ProgramFlags(item.number()?),
                "align" => segment.alignment = item.number()?,
                "first" => segment.first = Some(self.named_section(item)?),
                "last" => segment.last = Some(self.named_section(item)?),
                "" => segment.reach = item.choice(&REACHES)?,
                _ => return item.unexpected(),
            }
        }
        self.layout.segments.push(segment);
        Ok(())
    }

    fn residue(&mut self, record: &Record) -> Done {
        let [checksum, size] = &record.items[..] else {
            return record.refuse("expected a checksum and a size");
        };
        self.layout.residue = Some(Residue {
            checksum: checksum.number()?,
            size: size.number()?,
            patches: Default::default(),
        });
        Ok(())
    }

    fn patch(&mut self, record: &Record) -> Done {
        match (&mut self.layout.residue, &record.items[..]) {
            (Some(residue), [offset, Item { atom: Atom::Text(bytes), .. }]) => {
                residue.patches.push(offset.number()?, bytes)
            }
            _ => return record.refuse("expected an offset and a string, after `.elf_residue`"),
        }
        Ok(())
    }
}
