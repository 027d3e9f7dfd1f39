//! Computes the contents of the sections that are tables.

use foldhash::HashMap;

use super::place::Extent;
use super::raw::{DynamicEntry, RelocationEntry, SymbolEntry};
use super::shape::Sink;
use super::strings::{Numbered, StringTable};
use super::symbol_table::SymbolTable;
use super::{
    Elf, Entries, Fixup, Info, Layout, Meaning, Place, Referent, Relocation, Slot, Strings, Symbol,
    Table, abi,
};
use crate::compact::{Paged, PagedTexts, Runs};

/// The dynamic entries whose values are computed, with their names in a listing.
pub const DYNAMIC_TAGS: [(abi::DynamicTag, &str); 14] = [
    (abi::DT_RELA, "rela"),
    (abi::DT_RELASZ, "relasz"),
    (abi::DT_RELAENT, "relaent"),
    (abi::DT_RELACOUNT, "relacount"),
    (abi::DT_SYMTAB, "symtab"),
    (abi::DT_SYMENT, "syment"),
    (abi::DT_STRTAB, "strtab"),
    (abi::DT_STRSZ, "strsz"),
    (abi::DT_GNU_HASH, "gnu_hash"),
    (abi::DT_HASH, "hash"),
    (abi::DT_INIT_ARRAY, "init_array"),
    (abi::DT_INIT_ARRAYSZ, "init_arraysz"),
    (abi::DT_FINI_ARRAY, "fini_array"),
    (abi::DT_FINI_ARRAYSZ, "fini_arraysz"),
];

/// A file whose tables have their entries, and can be written for any addresses.
pub struct Writer {
    pub elf: Elf,
    pub layout: Layout,
    /// The numbers of the slots, in two orders.
    by_header: Vec<u32>,
    by_link: Vec<usize>,
    /// The header of each section, or 0 if the layout leaves it out.
    pub numbers: Vec<u32>,
    pub extents: Paged<Extent>,
    symbols: HashMap<usize, SymbolTable>,
    strings: HashMap<usize, StringTable>,
}

impl Writer {
    pub fn new(elf: Elf, layout: Layout) -> Self {
        Self::with_orders(elf, layout, |writer, slot, order| (writer.strings(slot, &order), order))
    }

    /// As [`Self::new`], but `make` gives each table of strings, and the order that replaces the layout's.
    pub fn with_orders(
        elf: Elf,
        layout: Layout,
        make: impl Fn(&Self, &Slot, Strings) -> (StringTable, Strings),
    ) -> Self {
        let mut writer = Self::without_strings(elf, layout);
        for number in 0..writer.layout.slots.len() {
            let Some(Table::Strings(order)) = writer.layout.slots[number].table_mut() else {
                continue;
            };
            let (order, slot) =
                (std::mem::replace(order, Strings::AsUsed), &writer.layout.slots[number]);
            let (table, order) = make(&writer, slot, order);
            writer.hand_out_names(slot.section, table);
            writer.layout.slots[number].linkage_mut().table = Some(Table::Strings(order));
        }
        writer
    }

    fn without_strings(elf: Elf, layout: Layout) -> Self {
        let (slots, by_header) = (&layout.slots, layout.by_header());
        let mut numbers = vec![0; elf.sections.len()];
        by_header
            .iter()
            .zip(1..)
            .for_each(|(&slot, number)| numbers[slots[slot as usize].section] = number);
        let mut by_link: Vec<usize> =
            (0..slots.len()).filter(|&slot| slots[slot].linkage().link.is_some()).collect();
        by_link.sort_by_key(|&slot| slots[slot].linkage().link);
        let mut is_listed = elf.list_by_referent();
        for entry in layout.symbol_tables().flat_map(|(_, all)| all.iter()) {
            is_listed.set(elf.rank(entry), true);
        }
        let mut writer = Self {
            extents: Paged::filled(elf.sections.scratch(), elf.sections.len()),
            symbols: HashMap::default(),
            strings: HashMap::default(),
            elf,
            layout,
            by_header,
            by_link,
            numbers,
        };
        for slot in &writer.layout.slots {
            if let Some(Table::Symbols(listed)) = slot.table() {
                writer.symbols.insert(slot.section, writer.symbol_table(slot, listed, &is_listed));
            }
        }
        writer
    }

    /// The slots in the order of the section headers.
    pub fn headers(&self) -> impl ExactSizeIterator<Item = &Slot> {
        self.by_header.iter().map(|&slot| &self.layout.slots[slot as usize])
    }

    fn linked_to(&self, section: usize) -> impl Iterator<Item = &Slot> {
        let slots = &self.layout.slots;
        let first =
            self.by_link.partition_point(|&slot| slots[slot].linkage().link < Some(section));
        let rest = self.by_link[first..].iter().map(|&slot| &slots[slot]);
        rest.take_while(move |slot| slot.linkage().link == Some(section))
    }

    /// Has the entries that are `listed`, then those that no table lists, in the order that readers need.
    fn symbol_table(&self, slot: &Slot, listed: &Entries, is_listed: &Paged<bool>) -> SymbolTable {
        let (elf, section) = (&self.elf, slot.section);
        let for_loader = elf.sections.at(section).kind == abi::SHT_DYNSYM;
        let belongs = |&symbol: &usize| {
            let symbol = elf.symbols.at(symbol);
            symbol.place().is_none_or(|it| self.numbers[it.section] != 0)
                && (!for_loader || symbol.is_exported())
        };
        let new = (0..elf.symbols.len())
            .filter(|&symbol| !is_listed.at(elf.rank(Referent::Symbol(symbol))))
            .filter(belongs)
            .map(Referent::Symbol);
        let null = (!slot.linkage().is_headless).then_some(Referent::Nothing);
        let entries =
            Entries::new(elf.symbols.scratch(), null.into_iter().chain(listed.iter()).chain(new));
        let relocations =
            self.linked_to(section).filter(|slot| slot.table() == Some(&Table::Relocations));
        let needed =
            relocations.flat_map(|slot| self.fixups(slot)).map(|(_, fixup)| self.named_by(fixup));
        let mut table = SymbolTable::new(elf, entries, needed);
        if slot.linkage().info == Info::Nothing {
            let hash = self.linked_to(section).find_map(|slot| match slot.table() {
                Some(&Table::GnuHash(shape)) => Some(table.gnu_hash_shape(shape)),
                _ => None,
            });
            table.sort(elf, hash);
        }
        table
    }

    /// The string table of `slot`, in this order.
    pub fn strings(&self, slot: &Slot, order: &Strings) -> StringTable {
        self.with_uses(slot, |uses| {
            order.build(uses, slot.linkage().is_headless, self.elf.symbols.scratch())
        })
    }

    /// Writes `table`, which is that of `slot`.
    pub fn write_strings(&self, slot: &Slot, table: &StringTable, out: &mut Sink<'_>) {
        match &table.bytes {
            Some(bytes) => out(bytes),
            None => self.with_uses(slot, |uses| uses.write(slot.linkage().is_headless, out)),
        }
    }

    /// Asks about the names that the string table of `slot` serves: the sections', then each symbol table's.
    fn with_uses<R>(&self, slot: &Slot, ask: impl FnOnce(Numbered<'_>) -> R) -> R {
        let sections =
            if self.layout.names == Some(slot.section) { &self.by_header[..] } else { &[] };
        let mut count = sections.len();
        let tables =
            self.linked_to(slot.section).filter_map(|slot| self.symbols.get(&slot.section));
        let tables: Vec<(usize, &SymbolTable)> = tables
            .map(|table| {
                count += table.entries.len();
                (count - table.entries.len(), table)
            })
            .collect();
        let symbol_name = |number: usize| -> Option<(&PagedTexts, usize)> {
            let (first, table) = tables[..tables.partition_point(|it| it.0 <= number)].last()?;
            table.name(&self.elf, number - first)
        };
        let get = &|number: usize| match sections.get(number) {
            Some(&slot) => self.elf.sections.name(self.layout.slots[slot as usize].section),
            None => symbol_name(number).map(|(names, it)| names.bytes(it)).unwrap_or_default(),
        };
        let prepare = &|number: usize| {
            symbol_name(number).into_iter().for_each(|(names, it)| names.held().prefetch_span(it));
        };
        ask(Numbered { count, get, prepare })
    }

    fn hand_out_names(&mut self, strings: usize, table: StringTable) {
        let mut first = if self.layout.names == Some(strings) { self.by_header.len() } else { 0 };
        let users: Vec<usize> = self.linked_to(strings).map(|slot| slot.section).collect();
        for user in users {
            if let Some(user) = self.symbols.get_mut(&user) {
                user.strings = Some((strings, first));
                first += user.entries.len();
            }
        }
        self.strings.insert(strings, table);
    }

    /// The offset of a section's name. It must have a header.
    pub fn name_offset(&self, section: usize) -> u32 {
        let names = self.layout.names.and_then(|names| self.strings.get(&names));
        names.map_or(0, |names| names.offset(self.numbers[section] as usize - 1))
    }

    /// The fixups that a table of relocations holds, each with its section.
    fn fixups(&self, slot: &Slot) -> impl Iterator<Item = (usize, Fixup)> + Clone {
        let (elf, is_linked) = (&self.elf, self.elf.header.is_linked());
        let sections = match slot.linkage().info {
            _ if is_linked => 0..elf.sections.len(),
            Info::Section(section) => section..section + 1,
            _ => 0..0,
        };
        let of = |section: usize| elf.fixups_of(section).map(move |fixup| (section, fixup));
        sections.flat_map(of).filter(move |(_, fixup)| fixup.for_loader || !is_linked)
    }

    /// The symbol that a fixup's relocation names.
    fn named_by(&self, fixup: Fixup) -> Referent {
        let is_address = self.elf.header.is_linked() && fixup.kind == Relocation::RELATIVE64;
        if is_address { Referent::Nothing } else { fixup.referent }
    }

    pub fn address(&self, place: Place) -> u64 {
        let base =
            if self.elf.header.is_linked() { self.extents.at(place.section).address } else { 0 };
        base.wrapping_add_signed(place.offset)
    }

    /// The value of a referent that this file defines.
    pub fn value(&self, referent: Referent) -> Option<u64> {
        match referent {
            Referent::Nothing => Some(0),
            Referent::Symbol(symbol)
                if let Meaning::Number(number) = self.elf.symbols.at(symbol).meaning =>
            {
                Some(number)
            }
            _ => self.elf.place_of(referent).map(|place| self.address(place)),
        }
    }

    fn linked_symbols(&self, slot: &Slot) -> Option<&SymbolTable> {
        self.symbols.get(&slot.linkage().link?)
    }

    /// Asks the symbol table that `slot` links to. Without one it is empty.
    fn with_linked<R>(&self, slot: &Slot, ask: impl FnOnce(&SymbolTable) -> R) -> R {
        ask(self.linked_symbols(slot).unwrap_or(&SymbolTable::default()))
    }

    fn index(&self, slot: &Slot, entry: Referent) -> u32 {
        self.linked_symbols(slot).map_or(0, |table| table.index(&self.elf, entry))
    }

    /// The `sh_info` of a section's header.
    pub fn info(&self, slot: &Slot) -> u32 {
        match (self.symbols.get(&slot.section), slot.linkage().info) {
            (Some(table), Info::Nothing) => {
                table.symbols(&self.elf).take_while(|it| it.binding == abi::STB_LOCAL).count()
                    as u32
            }
            (_, Info::Nothing) => 0,
            (_, Info::Number(number)) => number,
            (_, Info::Section(section)) => self.numbers[section],
            (_, Info::Entry(entry)) => self.index(slot, entry),
        }
    }

    /// The size of a section, which does not depend on any address.
    pub fn size(&self, slot: &Slot) -> u64 {
        let (section, shapes) = (self.elf.sections.at(slot.section), self.elf.header.shapes());
        match slot.table() {
            None => section.size(),
            Some(Table::Symbols(_)) => {
                self.symbols[&slot.section].entries.len() as u64 * shapes.symbol.size()
            }
            Some(Table::Strings(_)) => self.strings[&slot.section].size,
            Some(Table::Relocations) => {
                self.fixups(slot).count() as u64 * shapes.relocation(section.kind).size()
            }
            Some(Table::Hash(buckets)) => self.with_linked(slot, |table| table.hash_size(*buckets)),
            Some(Table::GnuHash(shape)) => {
                self.with_linked(slot, |table| table.gnu_hash_size(&self.elf, *shape))
            }
            Some(_) => {
                let mut size = 0;
                self.contents(slot, &mut |bytes| size += bytes.len() as u64);
                size
            }
        }
    }

    /// Writes the contents of a section.
    pub fn contents(&self, slot: &Slot, out: &mut Sink<'_>) {
        let shapes = self.elf.header.shapes();
        match slot.table() {
            None => self.elf.sections.at(slot.section).contents().windows().for_each(|it| out(&it)),
            Some(Table::Symbols(_)) => {
                let table = &self.symbols[&slot.section];
                let strings =
                    table.strings.map(|(section, first)| (&self.strings[&section], first));
                let entries = table.symbols(&self.elf).enumerate().map(|(index, symbol)| {
                    // A table that links to no strings has no names.
                    self.entry(symbol, strings.map_or(0, |(all, first)| all.offset(first + index)))
                });
                shapes.symbol.write(entries, out);
            }
            Some(Table::Strings(_)) => self.write_strings(slot, &self.strings[&slot.section], out),
            Some(Table::Relocations) => self.relocations(slot, out),
            Some(Table::Hash(buckets)) => {
                self.with_linked(slot, |it| it.hash(&self.elf, *buckets, out))
            }
            Some(Table::GnuHash(shape)) => {
                self.with_linked(slot, |it| it.gnu_hash(&self.elf, *shape, out))
            }
            Some(Table::Dynamic(entries)) => {
                let entries =
                    entries.iter().chain(&[(abi::DT_NULL, Some(0))]).map(|&(tag, value)| {
                        let value = value.or_else(|| self.dynamic_value(slot, tag)).unwrap_or(0);
                        DynamicEntry { d_tag: tag.into(), d_val: value.into() }
                    });
                shapes.dynamic.write(entries, out);
            }
            Some(Table::Significant(entries)) => {
                let bytes = entries.iter().flat_map(|entry| septets(self.index(slot, entry)));
                bytes.for_each(|byte| out(&[byte]));
            }
            Some(Table::PagePadding) => {}
        }
    }

    fn entry(&self, symbol: Symbol, name: u32) -> SymbolEntry {
        let (section, value) = match symbol.meaning {
            Meaning::Undefined => (abi::SHN_UNDEF.0, 0),
            Meaning::Number(number) => (abi::SHN_ABS.0, number),
            Meaning::Place(place) => (self.numbers[place.section] as u16, self.address(place)),
            Meaning::Special(section, value) => (section, value),
        };
        SymbolEntry {
            st_name: name.into(),
            st_info: abi::SymbolInfo::new(symbol.binding, symbol.kind),
            st_other: abi::SymbolOther(symbol.visibility.0),
            st_shndx: abi::SymbolSection(section).into(),
            st_value: value.into(),
            st_size: symbol.size.into(),
        }
    }

    fn relocations(&self, slot: &Slot, out: &mut Sink<'_>) {
        // From here on, a fixup has an address for its offset, and a place in the table for its symbol.
        let settled = self.fixups(slot).map(|(section, fixup)| {
            let named = self.named_by(fixup);
            let base =
                if named == fixup.referent { 0 } else { self.value(fixup.referent).unwrap_or(0) };
            Fixup {
                offset: self.address(Place { section, offset: fixup.offset as i64 }),
                referent: Referent::Symbol(self.index(slot, named) as usize),
                addend: fixup.addend.wrapping_add_unsigned(base),
                ..fixup
            }
        });
        let symbol = |fixup: Fixup| fixup.referent.symbol().unwrap_or(0) as u64;
        let order = |it: Fixup| (self.elf.header.is_linked().then_some(symbol(it)), it.offset);
        let entry = |fixup: Fixup| RelocationEntry {
            r_offset: fixup.offset.into(),
            r_info: (symbol(fixup) << 32 | u64::from(fixup.kind.0)).into(),
            r_addend: fixup.addend.into(),
        };
        let shape = self.elf.header.shapes().relocation(self.elf.sections.at(slot.section).kind);
        if settled.clone().is_sorted_by_key(order) {
            return shape.write(settled.map(entry), out);
        }
        let scratch = self.elf.sections.scratch();
        shape.write(Runs::new(settled, scratch, order).merged().map(entry), out);
    }

    fn dynamic_value(&self, slot: &Slot, tag: abi::DynamicTag) -> Option<u64> {
        let of_kind = |kind: abi::SectionType| {
            let section = self
                .headers()
                .find(|slot| self.elf.sections.at(slot.section).kind == kind)?
                .section;
            Some(self.extents.at(section))
        };
        Some(match tag {
            abi::DT_SYMTAB => of_kind(abi::SHT_DYNSYM)?.address,
            abi::DT_SYMENT => self.elf.header.entry_size(abi::SHT_DYNSYM),
            abi::DT_STRTAB => self.extents.at(slot.linkage().link?).address,
            abi::DT_STRSZ => self.extents.at(slot.linkage().link?).size,
            abi::DT_HASH => of_kind(abi::SHT_HASH)?.address,
            abi::DT_GNU_HASH => of_kind(abi::SHT_GNU_HASH)?.address,
            abi::DT_RELA => of_kind(abi::SHT_RELA)?.address,
            abi::DT_RELASZ => of_kind(abi::SHT_RELA)?.size,
            abi::DT_RELAENT => self.elf.header.entry_size(abi::SHT_RELA),
            abi::DT_RELACOUNT => {
                self.fixups(slot).filter(|(_, it)| it.kind == Relocation::RELATIVE64).count() as u64
            }
            abi::DT_INIT_ARRAY => of_kind(abi::SHT_INIT_ARRAY)?.address,
            abi::DT_INIT_ARRAYSZ => of_kind(abi::SHT_INIT_ARRAY)?.size,
            abi::DT_FINI_ARRAY => of_kind(abi::SHT_FINI_ARRAY)?.address,
            abi::DT_FINI_ARRAYSZ => of_kind(abi::SHT_FINI_ARRAY)?.size,
            _ => return None,
        })
    }
}

/// A number as seven bits a byte, the lowest first. All bytes but the last have their top bit set.
fn septets(number: u32) -> impl Iterator<Item = u8> {
    let rests =
        std::iter::successors(Some(number), |rest| Some(rest >> 7).filter(|&rest| rest != 0));
    rests.map(|rest| rest as u8 & 0x7f | u8::from(rest > 0x7f) << 7)
}
