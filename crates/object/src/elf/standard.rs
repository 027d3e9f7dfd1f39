//! The layout of a file that brings none. A linked one gets the addresses that `lld` would give.

use super::{
    Elf, Entries, Info, Layout, Meaning, PAGE, Reach, Relocation, SHT_LLVM_ADDRSIG, Section,
    Segment, Slot, Start, Strings, Table, abi,
};

const WORD: u64 = size_of::<u32>() as u64;
const ADDRESS: u64 = size_of::<u64>() as u64;
/// A longer table of strings is in the order of use, as `lld`'s all are, since merging holds it in memory.
const MOST_MERGED: usize = 1 << 14;
const MOST_MERGED_BYTES: usize = 1 << 20;
/// Types of section that describe another layout than the one being made.
const TABLE_KINDS: [abi::SectionType; 9] = [
    abi::SHT_SYMTAB,
    abi::SHT_DYNSYM,
    abi::SHT_RELA,
    abi::SHT_REL,
    abi::SHT_HASH,
    abi::SHT_GNU_HASH,
    abi::SHT_DYNAMIC,
    abi::SHT_GROUP,
    SHT_LLVM_ADDRSIG,
];

/// The parts of a linked file, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Region {
    ReadOnly,
    Code,
    /// Written only by the loader.
    Relocated,
    Writable,
    NotLoaded,
}

impl Section {
    fn region(&self) -> Region {
        let is_loaders = [abi::SHT_DYNAMIC, abi::SHT_INIT_ARRAY, abi::SHT_FINI_ARRAY]
            .contains(&self.kind)
            || [".got", ".data.rel.ro"].contains(&self.name.as_str());
        match () {
            () if !self.has(abi::SHF_ALLOC) => Region::NotLoaded,
            () if self.has(abi::SHF_EXECINSTR) => Region::Code,
            () if !self.has(abi::SHF_WRITE) => Region::ReadOnly,
            () if is_loaders => Region::Relocated,
            () => Region::Writable,
        }
    }
}

impl Elf {
    /// The name of a section that the file needs and that `layout` lacks.
    pub(crate) fn unplaced(&self, layout: &Layout) -> Option<String> {
        let (mut placed, mut relocated) =
            (vec![false; self.sections.len()], vec![false; self.sections.len()]);
        for slot in &layout.slots {
            placed[slot.section] = true;
            match (slot.table(), slot.linkage().info) {
                (Some(Table::Relocations), _) if self.header.is_linked() => relocated.fill(true),
                (Some(Table::Relocations), Info::Section(section)) => relocated[section] = true,
                _ => {}
            }
        }
        self.sections.each().enumerate().find_map(|(index, section)| {
            match self.header.is_linked() {
                _ if !placed[index] => Some(section.name.to_string()),
                _ if relocated[index] => None,
                true => section.fixups.iter().any(|it| it.for_loader).then(|| ".rela.dyn".into()),
                false => (!section.fixups.is_empty()).then(|| format!(".rela{}", section.name)),
            }
        })
    }

    pub(super) fn standard_layout(&mut self) -> Layout {
        let is_linked = self.header.is_linked();
        let is_kept = |section: &Section| {
            let is_stale = TABLE_KINDS.contains(&section.kind)
                || section.kind == abi::SHT_STRTAB && section.contents().is_empty();
            let is_for_linker = section.has(abi::SHF_EXCLUDE) || section.name == ".note.GNU-stack";
            !(is_stale || is_linked && is_for_linker || section.name == ".relro_padding")
        };
        let kept = (0..self.sections.len()).filter(|&section| is_kept(&self.sections.at(section)));
        let mut slots: Vec<Slot> = kept.map(Slot::new).collect();
        self.sections.edit_where(|it| it.has(abi::SHF_GROUP), |it| it.flags.0 &= !abi::SHF_GROUP.0);
        let names = self.symbols.names();
        let is_short = names.len() + slots.len() <= MOST_MERGED
            && names.size() + self.sections.each().map(|it| it.name.len()).sum::<usize>()
                <= MOST_MERGED_BYTES;
        let order = if is_short { Strings::Merged } else { Strings::AsUsed };
        let strings = self.table(".strtab", abi::SHT_STRTAB, Table::Strings(order), None);
        let symbols = self.table(
            ".symtab",
            abi::SHT_SYMTAB,
            Table::Symbols(Entries::default()),
            Some(strings.section),
        );
        let names = Some(strings.section);
        if is_linked {
            slots = self.with_loader_tables(slots);
        } else {
            slots.extend(self.linker_tables(&slots, symbols.section));
        }
        slots.extend([symbols, strings]);
        let segments = if is_linked { self.segments(&mut slots) } else { Vec::new() };
        Layout { slots, segments, names, page: PAGE, ..Layout::default() }
    }

    fn table(
        &mut self,
        name: &str,
        kind: abi::SectionType,
        table: Table,
        link: Option<usize>,
    ) -> Slot {
        let (alignment, entry_size) = match table {
            Table::Symbols(_) | Table::Relocations | Table::Dynamic(_) => {
                (self.header.shapes().address, self.header.entry_size(kind))
            }
            Table::GnuHash(_) => (ADDRESS, 0),
            Table::Hash(_) => (WORD, WORD),
            _ => (1, 0),
        };
        let flags = match kind {
            abi::SHT_DYNAMIC => abi::SHF_ALLOC.0 | abi::SHF_WRITE.0,
            abi::SHT_RELA if !self.header.is_linked() => abi::SHF_INFO_LINK.0,
            SHT_LLVM_ADDRSIG => abi::SHF_EXCLUDE.0,
            _ if [".symtab", ".strtab"].contains(&name) => 0,
            _ => abi::SHF_ALLOC.0,
        };
        let section = self.sections.push(Section {
            alignment,
            entry_size,
            ..Section::new(name, kind, abi::SectionFlags(flags))
        });
        Slot::for_table(section, table, link)
    }

    fn linker_tables(&mut self, contents: &[Slot], symbols: usize) -> Vec<Slot> {
        let mut tables = Vec::new();
        for &Slot { section, .. } in contents {
            if !self.sections.at(section).fixups.is_empty() {
                let name = format!(".rela{}", self.sections.at(section).name);
                let slot = self.table(&name, abi::SHT_RELA, Table::Relocations, Some(symbols));
                tables.push_mut(slot).linkage_mut().info = Info::Section(section);
            }
        }
        if let Some(significant) = self.significant.take() {
            tables.push(self.table(
                ".llvm_addrsig",
                SHT_LLVM_ADDRSIG,
                Table::Significant(significant),
                Some(symbols),
            ));
        }
        tables
    }

    fn with_loader_tables(&mut self, mut slots: Vec<Slot>) -> Vec<Slot> {
        let left = || self.fixups().filter(|it| it.for_loader);
        let (has_relocations, has_addresses) =
            (left().next().is_some(), left().any(|it| it.kind == Relocation::RELATIVE64));
        let has = |kind: abi::SectionType| self.first_of(kind).is_some();
        let tags = [
            (has_relocations, &[abi::DT_RELA, abi::DT_RELASZ, abi::DT_RELAENT][..]),
            (has_addresses, &[abi::DT_RELACOUNT]),
            (
                true,
                &[
                    abi::DT_SYMTAB,
                    abi::DT_SYMENT,
                    abi::DT_STRTAB,
                    abi::DT_STRSZ,
                    abi::DT_GNU_HASH,
                    abi::DT_HASH,
                ],
            ),
            (has(abi::SHT_INIT_ARRAY), &[abi::DT_INIT_ARRAY, abi::DT_INIT_ARRAYSZ]),
            (has(abi::SHT_FINI_ARRAY), &[abi::DT_FINI_ARRAY, abi::DT_FINI_ARRAYSZ]),
        ];
        let tags = tags.into_iter().filter(|&(needed, _)| needed).flat_map(|(_, tags)| tags);
        let dynamic = Table::Dynamic(tags.map(|&tag| (tag, None)).collect());

        let strings = self.table(".dynstr", abi::SHT_STRTAB, Table::Strings(Strings::AsUsed), None);
        let dynamic = self.table(".dynamic", abi::SHT_DYNAMIC, dynamic, Some(strings.section));
        let symbols = self.table(
            ".dynsym",
            abi::SHT_DYNSYM,
            Table::Symbols(Entries::default()),
            Some(strings.section),
        );
        let link = Some(symbols.section);
        let gnu_hash = self.table(".gnu.hash", abi::SHT_GNU_HASH, Table::GnuHash(None), link);
        let hash = self.table(".hash", abi::SHT_HASH, Table::Hash(None), link);
        let relocations = has_relocations
            .then(|| self.table(".rela.dyn", abi::SHT_RELA, Table::Relocations, link));
        slots.splice(..0, [symbols, gnu_hash, hash, strings].into_iter().chain(relocations));
        slots.push(dynamic);
        slots.sort_by_cached_key(|slot| {
            let section = self.sections.at(slot.section);
            (
                section.region(),
                section.kind != abi::SHT_NOTE,
                section.is_implicit(),
                section.name == ".got",
            )
        });
        self.symbols.edit_all(|symbol| {
            if symbol.meaning == Meaning::Undefined && symbol.binding == abi::STB_LOCAL {
                symbol.binding = abi::STB_GLOBAL;
            }
        });
        slots
    }

    /// Starts each region in a page of its own, and describes them to the loader.
    fn segments(&self, slots: &mut [Slot]) -> Vec<Segment> {
        let [read, execute, write] =
            [abi::PF_R.0, abi::PF_R.0 | abi::PF_X.0, abi::PF_R.0 | abi::PF_W.0]
                .map(abi::ProgramFlags);
        let over = |kind: abi::ProgramType,
                    flags: abi::ProgramFlags,
                    alignment: u64,
                    slots: &[Slot]| Segment {
            kind,
            flags,
            alignment,
            first: slots.first().map(|slot| slot.section),
            last: slots.last().map(|slot| slot.section),
            reach: if kind == abi::PT_GNU_RELRO { Reach::Page } else { Reach::Sections },
        };
        let section = |slot: &Slot| self.sections.at(slot.section);
        let (mut segments, mut protected) = (vec![over(abi::PT_PHDR, read, ADDRESS, &[])], None);
        for part in slots.chunk_by_mut(|a, b| section(a).region() == section(b).region()) {
            let flags = match section(&part[0]).region() {
                Region::NotLoaded => continue,
                Region::ReadOnly => {
                    segments.push(Segment { first: None, ..over(abi::PT_LOAD, read, PAGE, part) });
                    continue;
                }
                Region::Code => execute,
                Region::Relocated => {
                    protected = Some(over(abi::PT_GNU_RELRO, read, 1, part));
                    write
                }
                Region::Writable => write,
            };
            let is_in_place = self.is_code_in_place && flags == execute;
            part[0].start = if is_in_place { Start::PageStart } else { Start::NextPage };
            segments.push(over(abi::PT_LOAD, flags, PAGE, part));
        }
        let of_kind = |kind: abi::SectionType| {
            let runs = slots.chunk_by(|a, b| {
                (section(a).kind, section(a).region()) == (section(b).kind, section(b).region())
            });
            runs.filter(move |run| {
                section(&run[0]).kind == kind && section(&run[0]).has(abi::SHF_ALLOC)
            })
        };
        segments.extend(
            of_kind(abi::SHT_DYNAMIC).map(|run| over(abi::PT_DYNAMIC, write, ADDRESS, run)),
        );
        segments.extend(protected);
        segments.push(over(abi::PT_GNU_STACK, write, 0, &[]));
        segments.extend(of_kind(abi::SHT_NOTE).map(|run| over(abi::PT_NOTE, read, WORD, run)));
        segments
    }
}
