//! Works out the layout that gives a file back from its contents.

use super::place::{Cursor, Extent};
use super::plan::Plan;
use super::raw::{DynamicEntry, LE, ProgramHeader, Raw};
use super::read::Tables;
use super::shape::within;
use super::strings::StringTable;
use super::tables::{DYNAMIC_TAGS, Writer};
use super::{
    Elf, Entries, GnuHash, Info, Layout, Linkage, Locator, PAGE, Reach, Referent, Residue,
    SHT_LLVM_ADDRSIG, Section, Segment, Slot, Start, Strings, Table, abi, align,
};
use crate::Error;
use crate::compact::Scratch;

const LARGEST_PAGE: u64 = 1 << 21;
/// Matching segments to sections takes time for each pair.
const MOST_SEGMENTS: usize = 256;

impl Elf {
    /// Reads a file with its layout, so that [`Elf::write`] gives the same bytes.
    pub fn read_exactly(bytes: &[u8]) -> Result<Self, Error> {
        Self::read_with(bytes, None)
    }

    /// The same. If it has very many sections, the later ones go to `scratch`.
    pub(crate) fn read_with(bytes: &[u8], scratch: Option<&Scratch>) -> Result<Self, Error> {
        let raw = Raw::new(bytes)?;
        let (mut elf, tables) = Self::read_contents(&raw, scratch)?;
        if raw.segments.len() > MOST_SEGMENTS {
            let offset = raw.header.e_phoff.get(LE);
            return Err(Error::damaged(
                "the program headers",
                offset,
                format!("there are over {MOST_SEGMENTS}"),
            ));
        }
        elf.add_unlisted(&raw);
        // A relocatable file's addresses mean nothing to its symbols, so only the layout keeps them.
        let is_linked = elf.header.is_linked();
        for (index, header) in raw.sections.iter().skip(1).enumerate() {
            let section = &mut elf.sections[index];
            if !is_linked && section.has(abi::SHF_ALLOC) {
                section.address = header.sh_addr.get(LE);
            }
        }
        let layout = elf.infer_layout(&raw, &tables)?;
        let section_headers = raw.header.e_shoff.get(LE);
        drop((tables, raw));
        for slot in layout.slots.iter().filter(|slot| slot.table().is_some()) {
            elf.sections[slot.section].fixups = Default::default();
        }
        let mut writer = Writer::with_orders(elf, layout, |writer, slot, _| {
            writer.strings_like(slot, writer.elf.sections.at(slot.section).bytes_in(bytes))
        });
        writer.infer_spacing();
        let Writer { elf, layout, .. } = &mut writer;
        elf.sections.edit_where(|_| !is_linked, |section| section.address = 0);
        for slot in &layout.slots {
            let section = &mut elf.sections[slot.section];
            match slot.table() {
                Some(_) => section.zeros = 0,
                None => section.load(bytes)?,
            }
        }
        let limit = 2 * bytes.len() as u64 + 2 * LARGEST_PAGE;
        let plan = Plan::new(writer, limit).map_err(|cause| {
            Error::damaged(
                "the section headers",
                section_headers,
                format!("they do not fit together: {cause}"),
            )
        })?;
        let residue = Residue::between(&plan, bytes);
        let (elf, layout) = plan.into_parts();
        Ok(Self { layout: Some(Layout { residue, ..layout }), ..elf })
    }

    /// Makes a section of each segment that lies apart from all sections and headers.
    fn add_unlisted(&mut self, raw: &Raw<'_>) {
        let headers = [
            (0, raw.shapes.file.size() + raw.segments.len() as u64 * raw.shapes.segment.size()),
            (raw.header.e_shoff.get(LE), raw.sections.len() as u64 * raw.shapes.section.size()),
        ];
        for (number, segment) in raw.segments.iter().enumerate().filter(|_| raw.sections.len() > 1)
        {
            let (offset, size) = (segment.p_offset.get(LE), segment.p_filesz.get(LE));
            let Ok([_, ..]) = within(raw.bytes, "", offset, size) else { continue };
            let sections =
                self.sections.each().map(|it| (it.offset, Extent::as_read(&it).file_size));
            if sections.chain(headers).all(|(start, length)| {
                start.saturating_add(length) <= offset || start >= offset + size
            }) {
                let is_notes = segment.p_type.get(LE) == abi::PT_NOTE;
                let kind = if is_notes { abi::SHT_NOTE } else { abi::SHT_PROGBITS };
                let empty = Section::new(&format!(".segment{number}"), kind, Default::default());
                self.sections.push(Section { zeros: size, offset, ..empty });
            }
        }
    }

    fn infer_layout(&self, raw: &Raw<'_>, tables: &Tables) -> Result<Layout, Error> {
        let loads = raw.segments.iter().filter(|it| it.p_type.get(LE) == abi::PT_LOAD);
        let pages = loads
            .map(|it| it.p_align.get(LE))
            .filter(|it| it.is_power_of_two() && *it <= LARGEST_PAGE);
        let page = pages.max().unwrap_or(PAGE);
        let mut order: Vec<usize> = (0..self.sections.len()).collect();
        order.sort_by_cached_key(|&section| {
            let Extent { offset, file_size, .. } = Extent::as_read(&self.sections.at(section));
            (offset, file_size > 0)
        });
        // Zeros that have no offset stand where their header does.
        let is_adrift = |&section: &usize| {
            self.sections.at(section).is_implicit() && self.sections.at(section).offset == 0
        };
        if let Some(adrift) = order.first().copied().filter(is_adrift) {
            let before = order.iter().position(|&section| section + 1 == adrift);
            order[..=before.unwrap_or(0)].rotate_left(1);
        }
        let after_headers = order
            .iter()
            .filter(|&&it| self.sections.at(it).offset > raw.header.e_shoff.get(LE))
            .count();
        let is_listed = |section: usize| section + 1 < raw.sections.len();
        let is_in_order = order.iter().filter(|&&section| is_listed(section)).is_sorted();
        let slot = |&section: &usize| {
            if !is_listed(section) {
                return Ok(Slot { section, is_unlisted: true, ..Slot::default() });
            }
            let rank = if is_in_order { 0 } else { section as u32 + 1 };
            Ok(Slot { rank, ..Slot::linked(section, self.linkage(raw, tables, section, page)?) })
        };
        let slots = order.iter().map(slot).collect::<Result<_, Error>>()?;
        let entry = Some(raw.header.e_entry.get(LE)).filter(|&entry| entry != 0);
        Ok(Layout {
            segments: raw
                .segments
                .iter()
                .map(|header| self.segment(header, &order, page))
                .collect(),
            slots,
            after_headers,
            names: self.numbered(raw.header.e_shstrndx.get(LE).0.into()),
            entry: entry.and_then(|entry| Locator::new(self).place_at(entry)),
            page,
            residue: None,
        })
    }

    /// What a section refers to, and how it is computed.
    fn linkage(
        &self,
        raw: &Raw<'_>,
        tables: &Tables,
        index: usize,
        page: u64,
    ) -> Result<Linkage, Error> {
        let (header, section) = (&raw.sections[index + 1], self.sections.at(index));
        let (link, number) = (self.numbered(header.sh_link.get(LE)), header.sh_info.get(LE));
        let symbols = link.and_then(|link| tables.symbols.get(&link));
        let bytes = raw.contents(index + 1)?;
        let words: Vec<u32> =
            bytes.as_chunks().0.iter().take(4).map(|&it| u32::from_le_bytes(it)).collect();
        let is_sane = |count: u32| (1..=bytes.len()).contains(&(count as usize));
        let table = match (section.kind, symbols, &words[..]) {
            _ if let Some(own) = tables.symbols.get(&index) => Some(Table::Symbols(
                own.iter().skip(usize::from(!raw.is_headless(index + 1))).collect(),
            )),
            _ if tables.relocations.binary_search(&index).is_ok() => Some(Table::Relocations),
            (abi::SHT_STRTAB, ..) => Some(Table::Strings(Strings::AsUsed)),
            (abi::SHT_HASH, Some(symbols), &[buckets, ..]) if is_sane(buckets) => {
                Some(Table::Hash((buckets as usize != symbols.len()).then_some(buckets)))
            }
            (abi::SHT_GNU_HASH, Some(symbols), &[buckets, _, words, shift])
                if is_sane(buckets) && is_sane(words) =>
            {
                let usual = GnuHash::usual(symbols.iter().filter(|&it| self.is_hashed(it)).count());
                Some(Table::GnuHash(
                    Some(GnuHash { buckets, words, shift }).filter(|&it| it != usual),
                ))
            }
            (abi::SHT_DYNAMIC, ..) => Some(dynamic(&raw.entries(index + 1, raw.shapes.dynamic)?)),
            (SHT_LLVM_ADDRSIG, Some(symbols), _) => significant(bytes, symbols),
            (abi::SHT_NOBITS, ..) if section.name == ".relro_padding" => (section.zeros
                == align(section.address, page).wrapping_sub(section.address))
            .then_some(Table::PagePadding),
            _ => None,
        };
        let entry = symbols.and_then(|symbols| symbols.get(number as usize));
        let info = match (section.kind, self.numbered(number), entry) {
            _ if let Some(own) = tables.symbols.get(&index) => {
                let are_first = |(place, entry)| self.is_local(entry) == (place < number);
                let is_computed =
                    number as usize <= own.len() && (0..).zip(own.iter()).all(are_first);
                if is_computed { Info::Nothing } else { Info::Number(number) }
            }
            _ if number == 0 => Info::Nothing,
            (abi::SHT_GROUP, _, Some(entry)) => Info::Entry(entry),
            (abi::SHT_RELA | abi::SHT_REL, Some(target), _) => Info::Section(target),
            _ => Info::Number(number),
        };
        let is_headless = matches!(table, Some(Table::Symbols(_) | Table::Strings(_)))
            && raw.is_headless(index + 1);
        Ok(Linkage { link, info, table, is_headless })
    }

    /// Gives a slot the plainest spacing that puts its section where it was, and moves past it.
    fn spaced(&self, mut slot: Slot, size: u64, cursor: &mut Cursor<'_>) -> Slot {
        let section = self.sections.at(slot.section);
        let tried = |slot: &Slot| cursor.clone().place(slot, size);
        let reaches = |&start: &Start| {
            tried(&Slot { start, section: slot.section, ..Slot::default() }).address
                == section.address
        };
        if self.header.is_linked() {
            let starts = [Start::Next, Start::NextPage, Start::PageStart, Start::Nowhere];
            slot.start = starts.into_iter().find(reaches).unwrap_or_default();
        }
        slot.skip = section.address.wrapping_sub(tried(&slot).address);
        slot.gap = section.offset.saturating_sub(tried(&slot).offset);
        cursor.place(&slot, size);
        slot
    }

    fn segment(&self, header: &ProgramHeader, order: &[usize], page: u64) -> Segment {
        let (offset, address) = (header.p_offset.get(LE), header.p_vaddr.get(LE));
        let sizes = (header.p_filesz.get(LE), header.p_memsz.get(LE));
        let extent = |section: usize| Extent::as_read(&self.sections.at(section));
        let first = order
            .iter()
            .copied()
            .find(|&it| (extent(it).offset, extent(it).address) == (offset, address));
        let plain = Segment {
            kind: header.p_type.get(LE),
            flags: header.p_flags.get(LE),
            alignment: header.p_align.get(LE),
            ..Segment::default()
        };
        let reaches = [Reach::Sections, Reach::Page, Reach::File, Reach::Nothing];
        let candidates = reaches.into_iter().flat_map(|reach| {
            order.iter().map(move |&last| Segment { first, last: Some(last), reach, ..plain })
        });
        let mut candidates =
            candidates.filter(|_| first.is_some() || offset == 0 && sizes != (0, 0));
        let fits = |segment: &Segment| {
            let covered = segment.extent(extent, page);
            (covered.file_size, covered.size) == sizes
        };
        candidates.find(fits).unwrap_or(plain)
    }
}

impl Writer {
    /// The table of strings in the plainest order that gives `bytes`, and that order.
    fn strings_like(&self, slot: &Slot, bytes: &[u8]) -> (StringTable, Strings) {
        let made = |order: Strings| (self.strings(slot, &order), order);
        let mut usual = [Strings::AsUsed, Strings::Merged].into_iter().map(made);
        let gives_them = |table: &StringTable| {
            let mut rest = Some(bytes);
            table.size == bytes.len() as u64 && {
                self.write_strings(slot, table, &mut |some| {
                    rest = rest.and_then(|it| it.strip_prefix(some))
                });
                rest.is_some()
            }
        };
        usual
            .find(|(table, _)| gives_them(table))
            .unwrap_or_else(|| made(listed(&bytes[usize::from(!slot.linkage().is_headless)..])))
    }

    /// Keeps every address, even after a table whose computed size is not the one that it had.
    fn infer_spacing(&mut self) {
        let Self { elf, layout, .. } = &*self;
        let has_addresses = elf.sections.each().any(|it| it.address != 0);
        let mut cursor = Cursor::new(elf, layout.page, layout.segments.len());
        let spacings = layout.slots.iter().enumerate().map(|(position, slot)| {
            if position + layout.after_headers == layout.slots.len() {
                cursor.section_headers(self.headers().len());
            }
            let is_packed = has_addresses
                && !elf.header.is_linked()
                && elf.sections.at(slot.section).has(abi::SHF_ALLOC);
            let start = if is_packed { Start::Packed } else { Start::Next };
            // Only padding has a say in where it lies.
            let table = (slot.table() == Some(&Table::PagePadding)).then_some(Table::PagePadding);
            let bare = Slot {
                start,
                ..Slot::linked(slot.section, Linkage { table, ..Linkage::default() })
            };
            let Slot { start, skip, gap, .. } = elf.spaced(bare, self.size(slot), &mut cursor);
            (start, skip, gap)
        });
        let spacings: Vec<(Start, u64, u64)> = spacings.collect();
        for (slot, spacing) in self.layout.slots.iter_mut().zip(spacings) {
            (slot.start, slot.skip, slot.gap) = spacing;
        }
    }
}

fn listed(table: &[u8]) -> Strings {
    Strings::Listed(Box::new(String::from_utf8_lossy(table).split_terminator('\0').collect()))
}

fn dynamic(entries: &[DynamicEntry]) -> Table {
    let entries = entries.iter().map(|entry| (entry.d_tag.get(LE), entry.d_val.get(LE)));
    let entries = entries.take_while(|&(tag, _)| tag != abi::DT_NULL).map(|(tag, value)| {
        (tag, DYNAMIC_TAGS.iter().all(|&(known, _)| known != tag).then_some(value))
    });
    Table::Dynamic(entries.collect())
}

/// Reads symbol indices of seven bits a byte.
fn significant(bytes: &[u8], symbols: &Entries) -> Option<Table> {
    let numbers = bytes.split_inclusive(|byte| byte & 0x80 == 0);
    let index = |digits: &[u8]| {
        digits.iter().rev().fold(0, |index, digit| index << 7 | usize::from(digit & 0x7f))
    };
    let entries =
        numbers.map(|digits| symbols.get(index(digits)).filter(|&it| it != Referent::Nothing));
    entries.collect::<Option<_>>().map(Table::Significant)
}
