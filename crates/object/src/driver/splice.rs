//! Takes a program's pieces out of an ELF file, and puts them into a frame.

use foldhash::{HashMap, HashSet};

use super::Link;
use super::frame::{Frame, REST};
use super::piece::Piece;
use super::shell::Refer;
use crate::compact::{Pile, Sparse};
use crate::elf::abi::{self, SectionFlags};
use crate::elf::{Elf, Fixup, Meaning, Place, Referent, Section, Table};

/// In a source these name the program's own sections.
const RESERVED: [&str; 4] = [".text", ".rodata", ".data", ".bss"];

impl Frame {
    /// Empties the sections, and returns what they held besides `pieces`. Those that are not loaded lie in `file`.
    pub(super) fn cut(&mut self, file: &[u8], pieces: &[Piece<'_>]) -> Vec<Section> {
        let mut named: HashMap<&str, &Piece> =
            pieces.iter().filter_map(|it| Some((it.name()?, it))).collect();
        let symbols = self.elf.symbols.named().enumerate();
        let found = symbols.filter_map(|(index, (name, symbol))| {
            Some((
                symbol.place()?,
                symbol.size as usize,
                index,
                named.remove(name)?.alignment as usize,
            ))
        });
        let mut found: Vec<(Place, usize, usize, usize)> = found.collect();
        found.sort_unstable();
        let (mut extras, mut moves) = (Vec::new(), Vec::new());
        let slots = self.layout().slots.iter();
        let contents: Vec<usize> =
            slots.filter(|it| it.table.is_none()).map(|it| it.section).collect();
        for index in contents {
            let (section, key) = (&mut self.elf.sections[index], &self.keys[index]);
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
            let last = pieces.iter().find(|it| it.name().is_none() && it.section == key);
            let last = last.filter(|it| it.ends(&bytes[end..]) && it.zeros() == zeros);
            rest.extend(&bytes[end..bytes.len() - last.map_or(0, Piece::size) as usize]);
            zeros -= last.map_or(0, |it| it.zeros());
            let is_shared = last.is_some() || !own.is_empty() || RESERVED.contains(&key.as_str());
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
        let pieces: HashSet<usize> = self.pieces.iter().copied().collect();
        for index in 0..self.elf.symbols.len() {
            let symbol = self.elf.symbols.at(index);
            if let Some(place) =
                symbol.place().filter(|_| symbol.size > 0 && !pieces.contains(&index))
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

    /// The whole file, or the key of a section for which the frame has no place.
    pub(super) fn filled(
        mut self,
        pieces: &[&Piece<'_>],
        extras: &[Section],
        refer: Refer,
    ) -> Result<Elf, String> {
        self.layout().residue = None;
        let mut rests = vec![Sparse::default(); self.keys.len()];
        for extra in extras {
            let key = extra.name.strip_suffix(REST).unwrap_or(&extra.name);
            let section = self.section(key).ok_or(key)?;
            (rests[section], self.elf.sections[section].zeros) = (extra.contents(), extra.zeros);
        }
        let (order, gone) = self.order(pieces)?;
        let (mut used, mut moves, mut linked) = (vec![0; rests.len()], Vec::new(), Vec::new());
        // A section that grew piece by piece would be copied on the way.
        let mut sizes: Vec<usize> = rests.iter().map(|rest| rest.held.len()).collect();
        for (place, _, piece) in &order {
            let held: usize = piece.runs().map(|run| run.held.len()).sum();
            sizes[place.section] += held + piece.alignment as usize;
        }
        self.elf.sections.iter_mut().zip(sizes).for_each(|(it, size)| it.bytes.reserve_exact(size));
        for (place, symbol, piece) in order {
            let (section, rest) = (&mut self.elf.sections[place.section], rests[place.section]);
            let position = (place.offset as u64).clamp(used[place.section], rest.size());
            section
                .extend_from(rest, std::mem::replace(&mut used[place.section], position)..position);
            let end = section.contents().size();
            let start = end.next_multiple_of(piece.alignment.max(1).into());
            section.repeat(&[0], start - end);
            piece.runs().for_each(|run| section.extend(run));
            section.zeros = section.zeros.saturating_add(piece.zeros());
            if let Some(blob) = piece.blob() {
                section.alignment = section.alignment.max(blob.alignment);
                linked.extend((!blob.links.is_empty()).then_some((place.section, start, piece)));
            }
            if let Some(symbol) = symbol {
                let distance = (section.contents().size() - position) as i64;
                moves
                    .push((Place { offset: place.offset.max(position as i64), ..place }, distance));
                let meaning = Meaning::Place(Place { offset: start as i64, ..place });
                self.elf.symbols.edit(symbol, |it| (it.meaning, it.size) = (meaning, piece.size()));
            }
        }
        for ((section, rest), used) in self.elf.sections.iter_mut().zip(rests).zip(used) {
            section.extend_from(rest, used..rest.size());
        }
        moves.sort_by_key(|&(place, _)| place);
        self.move_others(&moves);
        self.forget(&gone);
        self.link(&linked, refer)?;
        let is_mistyped =
            |it: &Section| if it.is_implicit() { !it.contents().is_empty() } else { it.zeros > 0 };
        if let Some(section) = self.elf.sections.iter().position(is_mistyped) {
            return Err(self.keys.swap_remove(section));
        }
        let unplaced = self.elf.layout.as_ref().and_then(|layout| self.elf.unplaced(layout));
        unplaced.map_or(Ok(self.elf), Err)
    }

    /// Makes fixups of the links of some pieces, each of which comes with its section and its offset.
    fn link(&mut self, pieces: &[(usize, u64, &Piece<'_>)], refer: Refer) -> Result<(), String> {
        let scratch = pieces.iter().find_map(|(.., piece)| piece.blob()?.links.scratch());
        for &(section, start, piece) in pieces {
            if self.elf.sections[section].fixups.is_empty() {
                self.elf.sections[section].fixups = Pile::in_file(scratch);
            }
            for Link { offset, kind, area, addend } in piece.links(start) {
                let found = refer(self, area, addend);
                let (referent, addend) = found.ok_or_else(|| format!("{area:?}").to_lowercase())?;
                let fixup = Fixup { offset, kind, referent, addend, for_loader: false };
                self.elf.sections[section].fixups.push(fixup);
            }
        }
        Ok(())
    }

    /// Each piece with its place and symbol, in the order of their bytes, and the symbols of those
    /// that are gone.
    fn order<'a>(
        &mut self,
        pieces: &[&'a Piece<'a>],
    ) -> Result<(Vec<Placed<'a>>, HashSet<usize>), String> {
        let known: HashSet<&str> =
            self.pieces.iter().map(|&it| self.elf.symbols.name(it)).collect();
        let is_new = |piece: &&&Piece| piece.name().is_some_and(|name| !known.contains(name));
        for piece in pieces.iter().filter(is_new).collect::<Vec<_>>() {
            self.section(piece.section).ok_or(piece.section)?;
            self.expect(piece);
        }
        let mut named: HashMap<&str, &Piece> =
            pieces.iter().filter_map(|&it| Some((it.name()?, it))).collect();
        let (mut order, mut gone) = (Vec::new(), HashSet::default());
        for &index in &self.pieces {
            let (name, symbol) = (self.elf.symbols.name(index), self.elf.symbols.at(index));
            match symbol.place().and_then(|place| Some((place, named.remove(name)?))) {
                Some((place, piece)) => order.push((place, Some(index), piece)),
                None => drop(gone.insert(index)),
            }
        }
        for &piece in pieces.iter().filter(|it| it.name().is_none()) {
            match self.section(piece.section) {
                Some(section) => order.push((Place { section, offset: i64::MAX }, None, piece)),
                None if piece.size() == 0 && piece.zeros() == 0 => {}
                None => return Err(piece.section.into()),
            }
        }
        Ok((order, gone))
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
            if let Some(Table::Symbols(entries) | Table::Significant(entries)) = &mut slot.table {
                *entries = entries.iter().filter_map(renumbered).collect();
            }
        }
    }
}

type Placed<'a> = (Place, Option<usize>, &'a Piece<'a>);
