//! Takes a program's pieces out of an ELF file, and puts them into a frame.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use foldhash::{HashMap, HashSet};

use super::Link;
use super::by_name::ByName;
use super::frame::{END, Frame, REST};
use super::piece::{Piece, Pieces};
use super::shell::Refer;
use crate::compact::{Paged, Pile, Scratch};
use crate::elf::abi::{self, SectionFlags};
use crate::elf::{Elf, Fixup, Meaning, Place, Referent, Section, SectionRef, Sections, Table};

/// In a source these name the program's own sections.
const RESERVED: [&str; 4] = [".text", ".rodata", ".data", ".bss"];

impl Frame {
    /// Empties the sections, and returns what they held besides `pieces`. Those that are not loaded lie in `file`.
    pub(super) fn cut(&mut self, file: &[u8], pieces: &Pieces<'_>) -> Sections {
        let symbols = &self.elf.symbols;
        let by_name = ByName::placed(symbols, 0..symbols.len());
        let (mut found, mut unnamed) = (Vec::new(), Vec::new());
        for (_, piece) in pieces.iter() {
            match piece.name() {
                Some(name) => found.extend(by_name.find(symbols, name).and_then(|index| {
                    let symbol = symbols.at(index);
                    Some((symbol.place()?, symbol.size as usize, index, piece.alignment as usize))
                })),
                None => unnamed.push(piece),
            }
        }
        found.sort_unstable();
        let (mut extras, mut moves) = (Sections::new(self.elf.sections.scratch()), Vec::new());
        let slots = self.layout().slots.iter();
        let contents: Vec<usize> =
            slots.filter(|it| it.table().is_none()).map(|it| it.section).collect();
        for index in contents {
            let (section, key) = (&mut self.elf.sections[index], &*self.keys.name(index));
            section.spell_out();
            let held = std::mem::take(&mut section.bytes);
            let bytes = if held.is_empty() { section.bytes_in(file) } else { &held };
            let mut zeros = if section.is_implicit() { section.zeros } else { 0 };
            section.zeros = 0;
            section.fixups = Default::default();
            let (mut rest, mut end) = (Vec::new(), 0);
            let own = &found[found.partition_point(|it| it.0.section < index)..];
            let own = &own[..own.partition_point(|it| it.0.section == index)];
            for &(place, size, symbol, alignment) in own {
                let start = (place.offset as usize).clamp(end, bytes.len());
                let gap = &bytes[end..start];
                if gap.len() >= alignment || gap.iter().any(|&byte| byte != 0) {
                    rest.extend(gap);
                }
                end = start.saturating_add(size).min(bytes.len());
                moves.push((Place { offset: end as i64, ..place }, rest.len() as i64 - end as i64));
                let position = Place { offset: rest.len() as i64, ..place };
                self.elf
                    .symbols
                    .edit(symbol, |it| (it.meaning, it.size) = (Meaning::Place(position), 0));
                self.pieces.push(symbol);
            }
            let last = unnamed.iter().find(|it| it.section == key);
            let last = last.filter(|it| it.ends(&bytes[end..]) && it.zeros() == zeros);
            rest.extend(&bytes[end..bytes.len() - last.map_or(0, Piece::size) as usize]);
            zeros -= last.map_or(0, |it| it.zeros());
            let is_shared = last.is_some() || !own.is_empty() || RESERVED.contains(&key);
            if !is_shared || !rest.is_empty() || zeros > 0 {
                let name = format!("{key}{}", if is_shared { REST } else { "" });
                let kind = if section.is_implicit() || section.kind == abi::SHT_NOTE {
                    section.kind
                } else {
                    abi::SHT_PROGBITS
                };
                let flags =
                    section.flags.0 & (abi::SHF_ALLOC.0 | abi::SHF_WRITE.0 | abi::SHF_EXECINSTR.0);
                let empty = Section::new(&name, kind, SectionFlags(flags));
                extras.push(Section {
                    bytes: rest,
                    zeros,
                    alignment: section.alignment.max(1),
                    ..empty
                });
            }
        }
        moves.sort_by_key(|&(place, _)| place);
        self.move_others(&moves);
        extras
    }

    /// Moves each symbol that has a size, and is no piece, as far as the last of `moves` before it says.
    fn move_others(&mut self, moves: &[(Place, i64)]) {
        let mut is_piece = Paged::<bool>::filled(self.pieces.scratch(), self.elf.symbols.len());
        self.pieces.iter().for_each(|index| is_piece.set(index, true));
        for index in (0..is_piece.len()).filter(|&index| !is_piece.at(index)) {
            let symbol = self.elf.symbols.at(index);
            if let Some(place) = symbol.place().filter(|_| symbol.size > 0)
                && let Some((from, distance)) =
                    moves[..moves.partition_point(|it| it.0 <= place)].last()
                && from.section == place.section
            {
                self.elf
                    .symbols
                    .edit(index, |it| it.meaning = Meaning::Place(place.plus(*distance)));
            }
        }
    }

    /// The whole file, or the key of a section for which the frame has no place. Long sections
    /// go to `scratch`.
    pub(super) fn filled(
        mut self,
        pieces: &Pieces<'_>,
        extras: &Sections,
        refer: Refer,
        scratch: Option<&Scratch>,
    ) -> Result<Elf, String> {
        self.layout().residue = None;
        self.overflow_to(scratch);
        let mut rests = Paged::<Option<u32>>::filled(scratch, self.elf.sections.len());
        for (extra, number) in extras.each().zip(0..) {
            let key = extra.name.strip_suffix(REST).unwrap_or(&extra.name);
            let section = self.section(key).ok_or(key)?;
            rests.set(section, Some(number));
            self.elf.sections[section].zeros = extra.zeros;
        }
        let extra_for = |section: usize| rests.at(section).map(|number| extras.at(number as usize));
        let Order { named, unnamed, gone, sizes } = self.order(pieces, extras)?;
        // Of the moves from one place only the last counts, and most pieces share their place.
        let (mut used, mut moves, mut linked) =
            (HashMap::default(), BTreeMap::new(), Paged::<_>::new(scratch));
        // A section that grew piece by piece would be copied on the way.
        for (index, size) in sizes.into_iter().filter(|_| scratch.is_none()) {
            self.elf.sections[index]
                .bytes
                .reserve_exact(extra_for(index).map_or(0, |it| it.bytes.len()) + size);
        }
        let named = self
            .pieces
            .iter()
            .zip(named.iter())
            .filter_map(|(it, number)| Some((number?.get() - 1, Some(it))));
        for (number, symbol) in named.chain(unnamed.into_iter().map(|number| (number, None))) {
            let Some(piece) = pieces.get(number as usize) else { continue };
            let place = self.place_of(&piece, symbol).ok_or(piece.section)?;
            let (extra, used) = (extra_for(place.section), used.entry(place.section).or_insert(0));
            let rest = extra.as_ref().map(|it| it.contents()).unwrap_or_default();
            let (section, position) = (
                &mut self.elf.sections[place.section],
                (place.offset as u64).clamp(*used, rest.size()),
            );
            section.extend_from(rest, std::mem::replace(used, position)..position);
            let end = section.contents().size();
            let start = end.next_multiple_of(piece.alignment.max(1).into());
            section.repeat(&[0], start - end);
            piece.runs().for_each(|run| _ = section.gather(run, scratch));
            section.zeros = section.zeros.saturating_add(piece.zeros());
            if let Some(blob) = piece.blob() {
                section.alignment = section.alignment.max(blob.alignment);
                linked.extend((!blob.links.is_empty()).then_some((place.section, start, number)));
            }
            if let Some(symbol) = symbol {
                let distance = (section.contents().size() - position) as i64;
                moves
                    .insert(Place { offset: place.offset.max(position as i64), ..place }, distance);
                let meaning = Meaning::Place(Place { offset: start as i64, ..place });
                self.elf.symbols.edit(symbol, |it| (it.meaning, it.size) = (meaning, piece.size()));
            }
        }
        for (section, extra) in (0..rests.len()).filter_map(|it| Some((it, extra_for(it)?))) {
            let (rest, used) = (extra.contents(), used.get(&section).copied().unwrap_or(0));
            self.elf.sections[section].extend_from(rest, used..rest.size());
        }
        self.move_others(&Vec::from_iter(moves));
        self.forget(&gone);
        for (section, start, number) in linked.iter() {
            let piece = pieces.get(number as usize);
            piece.iter().try_for_each(|piece| self.link(section, start, piece, refer, scratch))?;
        }
        let is_mistyped = |it: SectionRef<'_>| {
            if it.is_implicit() { !it.contents().is_empty() } else { it.zeros > 0 }
        };
        if let Some(section) = self.elf.sections.each().position(is_mistyped) {
            return Err(self.keys.name(section).into());
        }
        let unplaced = self.elf.layout.as_ref().and_then(|layout| self.elf.unplaced(layout));
        unplaced.map_or(Ok(self.elf), Err)
    }

    /// Makes fixups of the links of a piece that lies at `start` of `section`.
    fn link(
        &mut self,
        section: usize,
        start: u64,
        piece: &Piece<'_>,
        refer: Refer,
        scratch: Option<&Scratch>,
    ) -> Result<(), String> {
        if self.elf.sections.at(section).fixups.is_empty() {
            self.elf.sections[section].fixups = Pile::in_file(scratch);
        }
        for Link { offset, kind, area, addend } in piece.links(start) {
            let found = refer(self, area, addend);
            let (referent, addend) = found.ok_or_else(|| format!("{area:?}").to_lowercase())?;
            let fixup = Fixup { offset, kind, referent, addend, for_loader: false };
            self.elf.sections[section].fixups.push(fixup);
        }
        Ok(())
    }

    /// Where a piece goes among the other bytes, if its section exists.
    fn place_of(&self, piece: &Piece<'_>, symbol: Option<usize>) -> Option<Place> {
        match symbol {
            Some(symbol) => self.elf.symbols.at(symbol).place(),
            None => Some(Place { section: self.section(piece.section)?, offset: END }),
        }
    }

    /// Finds or adds each piece's symbol. A piece without a name gives way to one of `extras`.
    fn order(&mut self, pieces: &Pieces<'_>, extras: &Sections) -> Result<Order, String> {
        let known = ByName::placed(&self.elf.symbols, self.pieces.iter());
        let mut order = Order { named: Paged::new(self.pieces.scratch()), ..Order::default() };
        let mut numbers = Paged::<Option<NonZeroU32>>::new(self.pieces.scratch());
        for (number, piece) in pieces.iter() {
            let symbol = match piece.name() {
                Some(name) => known.find(&self.elf.symbols, name).or_else(|| self.expect(&piece)),
                None if extras.each().any(|it| it.name == piece.section) => continue,
                None => None,
            };
            let section = match self.place_of(&piece, symbol) {
                Some(place) => place.section,
                None if piece.name().is_none() && piece.size() == 0 && piece.zeros() == 0 => {
                    continue;
                }
                None => return Err(piece.section.into()),
            };
            let held: usize = piece.runs().map(|run| run.held.len()).sum();
            *order.sizes.entry(section).or_default() += held + piece.alignment as usize;
            numbers.fill_up(self.elf.symbols.len());
            match symbol {
                Some(symbol) => numbers.set(symbol, NonZeroU32::new(number as u32 + 1)),
                None => order.unnamed.push(number as u32),
            }
        }
        numbers.fill_up(self.elf.symbols.len());
        for symbol in self.pieces.iter() {
            let number = numbers.at_mut(symbol).take();
            order.gone.extend(number.is_none().then_some(symbol));
            order.named.push(number);
        }
        Ok(order)
    }

    fn forget(&mut self, gone: &HashSet<usize>) {
        if gone.is_empty() {
            return;
        }
        let mut numbers = 0..;
        let numbers: Vec<Option<usize>> = (0..self.elf.symbols.len())
            .map(|it| if gone.contains(&it) { None } else { numbers.next() })
            .collect();
        self.elf.symbols.retain(|index| numbers[index].is_some());
        let renumbered = |entry: Referent| match entry {
            Referent::Symbol(symbol) => numbers[symbol].map(Referent::Symbol),
            other => Some(other),
        };
        for slot in &mut self.layout().slots {
            if let Some(Table::Symbols(entries) | Table::Significant(entries)) = slot.table_mut() {
                *entries = entries.iter().filter_map(renumbered).collect();
            }
        }
    }
}

/// How pieces go into a frame.
#[derive(Default)]
struct Order {
    /// For each of the frame's symbols of pieces, the number of its piece, counted from 1.
    named: Paged<Option<NonZeroU32>>,
    /// The numbers of those without a symbol, which come last.
    unnamed: Vec<u32>,
    /// The symbols of those that the program no longer has.
    gone: HashSet<usize>,
    /// The most bytes that they add to those which each section holds.
    sizes: HashMap<usize, usize>,
}
