//! What a linker does to one relocatable file before it gives out addresses.

use foldhash::HashMap;

use super::{Elf, Fixup, Meaning, Place, Referent, Relocation, Section, Symbols, abi, align};
use crate::compact::{Paged, Pile};

/// A section named `NAME.anything` joins the one named `NAME`. Longer names stand first.
const JOINED: [&str; 7] =
    [".data.rel.ro", ".text", ".rodata", ".data", ".bss", ".init_array", ".fini_array"];
const ADDRESS: usize = size_of::<u64>();

fn has_fixups(section: &Section) -> bool {
    !section.fixups.is_empty()
}

impl Elf {
    /// Decides which fixups only the loader can fill in. A `fresh` file has never been linked.
    pub(super) fn leave_to_loader(&mut self, fresh: bool) {
        if fresh {
            self.join_sections();
            self.symbols.edit_all(|symbol| {
                if !symbol.is_exported() && symbol.meaning != Meaning::Undefined {
                    symbol.binding = abi::STB_LOCAL;
                }
            });
        }
        self.make_address_table();
        self.sections.edit_where(has_fixups, |section| {
            let is_loaded = section.has(abi::SHF_ALLOC);
            section.fixups.edit_all(|fixup| {
                fixup.for_loader &= is_loaded && !fresh;
                if is_loaded
                    && !fixup.for_loader
                    && let Some(kind) = fixup.loader_kind(&self.symbols)
                {
                    (fixup.kind, fixup.for_loader) = (kind, true);
                }
            });
        });
    }

    /// Links a relocatable file in memory: its sections follow each other from address 0.
    pub(crate) fn give_addresses(&mut self) {
        self.leave_to_loader(true);
        let mut end = 0;
        self.sections.edit_where(
            |section| section.has(abi::SHF_ALLOC),
            |section| {
                section.address = align(end, section.alignment);
                end = section.address.saturating_add(section.size());
            },
        );
    }

    fn join_sections(&mut self) {
        let (scratch, mut wholes) = (self.sections.scratch().cloned(), HashMap::default());
        let mut moved = Paged::<Option<Place>>::filled(scratch.as_ref(), self.sections.len());
        for index in 0..moved.len() {
            let section = self.sections.at(index);
            let is_its_start = |name: &&str| {
                section
                    .name
                    .strip_prefix(name)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            let name = JOINED
                .into_iter()
                .find(is_its_start)
                .filter(|&name| name != section.name && section.has(abi::SHF_ALLOC));
            let Some(name) = name else { continue };
            let kept = abi::SHF_ALLOC.0 | abi::SHF_WRITE.0 | abi::SHF_EXECINSTR.0;
            let flags = abi::SectionFlags(section.flags.0 & kept);
            let kind = section.kind;
            drop(section);
            let whole = *wholes
                .entry((name, kind))
                .or_insert_with(|| self.ensure_section(Section::new(name, kind, flags)));
            let part = std::mem::replace(
                &mut self.sections[index],
                Section::new("", abi::SHT_NULL, abi::SHF_EXCLUDE),
            );
            self.sections[whole].flags.0 |= flags.0;
            let offset = self.sections[whole].append(part, scratch.as_ref()) as i64;
            moved.set(index, Some(Place { section: whole, offset }));
        }
        if wholes.is_empty() {
            return;
        }
        let new_start = |section: usize| moved.get(section).flatten();
        self.symbols.edit_all(|symbol| {
            if let Some(place) = symbol.place()
                && let Some(start) = new_start(place.section)
            {
                symbol.meaning = Meaning::Place(start.plus(place.offset));
            }
        });
        self.edit_fixups(|fixup| {
            if let Referent::Section(section) = fixup.referent
                && let Some(start) = new_start(section)
            {
                (fixup.referent, fixup.addend) =
                    (Referent::Section(start.section), start.plus(fixup.addend).offset);
            }
        });
    }

    /// The section with this name and type, which is added if there is none.
    fn ensure_section(&mut self, wanted: Section) -> usize {
        let found =
            self.sections.each().position(|it| it.name == wanted.name && it.kind == wanted.kind);
        found.unwrap_or_else(|| self.sections.push(wanted))
    }

    fn edit_fixups(&mut self, mut change: impl FnMut(&mut Fixup)) {
        self.sections.edit_where(has_fixups, |section| section.fixups.edit_all(&mut change));
    }

    /// Gives each symbol that is reached through `.got` an entry there.
    fn make_address_table(&mut self) {
        if self.fixups().all(|it| it.for_loader || it.kind.to_entry().is_none()) {
            return;
        }
        let flags = abi::SectionFlags(abi::SHF_ALLOC.0 | abi::SHF_WRITE.0);
        let table = self.ensure_section(Section::new(".got", abi::SHT_PROGBITS, flags));
        let start = align(self.sections.at(table).size(), ADDRESS as u64);
        let mut entries = Section { alignment: ADDRESS as u64, ..Section::default() };
        let scratch = self.symbols.scratch().cloned();
        entries.fixups = Pile::in_file(scratch.as_ref());
        let (mut numbers, sections) = (self.list_by_referent::<u32>(), self.sections.len());
        self.edit_fixups(|fixup| {
            let Some(kind) = fixup.kind.to_entry().filter(|_| !fixup.for_loader) else { return };
            // They count from 1.
            let number = numbers.at_mut(fixup.referent.rank(sections));
            if *number == 0 {
                let offset = entries.gather([0; ADDRESS][..].into(), scratch.as_ref()).start;
                entries.fixups.push(Fixup { offset, kind: Relocation::ABS64, addend: 0, ..*fixup });
                *number = entries.fixups.len() as u32;
            }
            let offset = u64::from(*number - 1) * ADDRESS as u64;
            let addend = fixup.addend.wrapping_add_unsigned(start + offset);
            *fixup = Fixup { kind, referent: Referent::Section(table), addend, ..*fixup };
        });
        if !entries.fixups.is_empty() {
            self.sections[table].append(entries, scratch.as_ref());
        }
    }
}

impl Fixup {
    /// The relocation that a linker leaves of this fixup in a loaded section, if any.
    pub fn loader_kind(&self, symbols: &Symbols) -> Option<Relocation> {
        match self.referent {
            _ if ![Relocation::ABS64, Relocation::RELATIVE64].contains(&self.kind) => None,
            Referent::Symbol(symbol) if symbols.at(symbol).is_replaceable() => {
                Some(Relocation::ABS64)
            }
            Referent::Symbol(symbol) => symbols.at(symbol).place().map(|_| Relocation::RELATIVE64),
            Referent::Section(_) => Some(Relocation::RELATIVE64),
            Referent::Nothing => None,
        }
    }
}
