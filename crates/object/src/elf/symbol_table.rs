//! Decides what a symbol table holds, and in which order.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::num::NonZeroU32;
use std::ops::Range;

use super::entries::{code_of, referent_of};
use super::{Elf, Entries, GnuHash, Meaning, Place, Referent, Symbol, Symbols, abi};
use crate::compact::{List, Paged, PagedTexts, SHORTEST_RUN, Scratch, ahead};

impl Elf {
    pub(super) fn is_local(&self, entry: Referent) -> bool {
        !matches!(entry, Referent::Symbol(symbol) if self.symbols.at(symbol).binding != abi::STB_LOCAL)
    }

    /// What a table says of an entry.
    #[inline]
    pub(super) fn symbol_of(&self, entry: Referent) -> Symbol {
        match entry {
            Referent::Nothing => Symbol::default(),
            Referent::Symbol(symbol) => self.symbols.at(symbol),
            Referent::Section(section) => {
                let meaning = Meaning::Place(Place { section, offset: 0 });
                Symbol { meaning, kind: abi::STT_SECTION, ..Symbol::default() }
            }
        }
    }

    /// The name of an entry, which only a symbol has.
    #[inline]
    pub(super) fn name_of(&self, entry: Referent) -> Cow<'_, str> {
        entry.symbol().map_or("".into(), |symbol| self.symbols.name(symbol))
    }

    /// A list with a default for each referent, at its [`Self::rank`].
    pub(super) fn list_by_referent<T: Copy + Default>(&self) -> Paged<T>
    where
        Vec<T>: List<T>,
    {
        Paged::filled(self.symbols.scratch(), self.referent_count())
    }

    fn referent_count(&self) -> usize {
        1 + self.sections.len() + self.symbols.len()
    }

    /// Divides the numbers below `count` into ranges, for each of which a list of words fits in memory.
    pub(super) fn windows(&self, count: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        const SHORTEST: usize = if cfg!(test) { 1 << 12 } else { 1 << 19 };
        let length = self.symbols.scratch().map_or(count, Scratch::allowance).max(SHORTEST);
        (0..count).step_by(length).map(move |start| start..count.min(start + length))
    }

    pub(super) fn rank(&self, referent: Referent) -> usize {
        referent.rank(self.sections.len())
    }
}

impl Referent {
    /// Its place among the referents of a file with this many sections.
    pub(super) fn rank(self, sections: usize) -> usize {
        match self {
            Self::Nothing => 0,
            Self::Section(section) => 1 + section,
            Self::Symbol(symbol) => 1 + sections + symbol,
        }
    }
}

#[derive(Default)]
pub struct SymbolTable {
    /// With the null entry, if there is one.
    pub entries: Entries,
    /// Their symbols in that order, if it is one of hashes. The passes that follow would jump about the file's.
    copies: Option<Symbols>,
    /// The index of each referent's first entry, by its rank. Few tables are asked for any.
    indices: OnceCell<Paged<u32>>,
    /// How many of them belong in GNU's hash table.
    pub hashed: usize,
    /// The section that has their names, and how many other uses that serves before them.
    pub strings: Option<(usize, usize)>,
}

impl SymbolTable {
    /// Has `entries`, and then those that are `needed` besides.
    pub fn new(elf: &Elf, mut entries: Entries, needed: impl Iterator<Item = Referent>) -> Self {
        let mut needed = needed.peekable();
        if needed.peek().is_some() {
            let mut is_present = elf.list_by_referent::<bool>();
            entries.iter().for_each(|entry| is_present.set(elf.rank(entry), true));
            entries.extend(
                needed.filter(|&it| !std::mem::replace(is_present.at_mut(elf.rank(it)), true)),
            );
        }
        let hashed = entries.iter().filter(|&it| elf.is_hashed(it)).count();
        Self { entries, hashed, ..Self::default() }
    }

    /// Puts the local symbols first, and last those of GNU's hash table, by their buckets.
    pub fn sort(&mut self, elf: &Elf, hash: Option<GnuHash>) {
        let (all, scratch) = (&self.entries, elf.symbols.scratch());
        let Some(shape) = hash else {
            if !all.iter().is_sorted_by_key(|entry| !elf.is_local(entry)) {
                let part =
                    |is_local: bool| all.iter().filter(move |&it| elf.is_local(it) == is_local);
                self.entries = Entries::new(scratch, part(true).chain(part(false)));
            }
            return;
        };
        let keys = elf.symbols.fetched(all.iter(), Referent::symbol).map(|entry| {
            match elf.is_hashed(entry) {
                true => 2 + abi::gnu_hash(elf.name_of(entry).as_bytes()) % shape.buckets,
                false => u32::from(!elf.is_local(entry)),
            }
        });
        let mut copies = Symbols::in_file(scratch);
        if elf.symbols.are_held() {
            let keys: Vec<u32> = keys.collect();
            self.entries.sort_by_buckets(&keys);
            drop(keys);
            for entry in elf.symbols.fetched(self.entries.iter(), Referent::symbol) {
                copies.push(&elf.name_of(entry), elf.symbol_of(entry));
            }
        } else {
            self.entries = sorted_in_file(elf, keys.zip(all.iter()), &mut copies);
        }
        self.copies = Some(copies);
    }

    /// The symbol of each entry.
    pub fn symbols(&self, elf: &Elf) -> impl Iterator<Item = Symbol> {
        let fetch = |(_, entry): (usize, Referent)| {
            entry
                .symbol()
                .filter(|_| self.copies.is_none())
                .inspect(|&it| elf.symbols.prefetch(it));
        };
        ahead(self.entries.iter().enumerate(), fetch).map(|(index, entry)| {
            self.copies.as_ref().map_or_else(|| elf.symbol_of(entry), |copies| copies.at(index))
        })
    }

    /// The list that has the name of the entry at `index`, and its index there. Some have none.
    #[inline]
    pub fn name<'a>(&'a self, elf: &'a Elf, index: usize) -> Option<(&'a PagedTexts, usize)> {
        match &self.copies {
            Some(copies) => Some((copies.names(), index)),
            None => Some((elf.symbols.names(), self.entries.get(index)?.symbol()?)),
        }
    }

    /// It is 0 for a referent that has no entry.
    pub fn index(&self, elf: &Elf, referent: Referent) -> u32 {
        if referent == Referent::Nothing && self.entries.get(0) == Some(referent) {
            return 0;
        }
        self.indices.get_or_init(|| self.all_indices(elf)).at(elf.rank(referent))
    }

    fn all_indices(&self, elf: &Elf) -> Paged<u32> {
        let mut all = Paged::new(elf.symbols.scratch());
        for ranks in elf.windows(elf.referent_count()) {
            let mut indices = vec![None; ranks.len()];
            for (entry, index) in self.entries.iter().zip(1..) {
                if let Some(known) = indices.get_mut(elf.rank(entry).wrapping_sub(ranks.start)) {
                    *known = known.or(NonZeroU32::new(index));
                }
            }
            all.extend(indices.into_iter().map(|index| index.map_or(0, |it| it.get() - 1)));
        }
        all
    }
}

/// The entries in the order of their keys, whose symbols it adds to `copies`. They are copied twice, first
/// in short sorted runs, so that no pass reads at many places of the scratch file at once.
fn sorted_in_file(
    elf: &Elf,
    keyed: impl Iterator<Item = (u32, Referent)>,
    copies: &mut Symbols,
) -> Entries {
    /// Of the names in a run.
    const MOST_BYTES: usize = 1 << 20;
    let (scratch, mut keyed) = (elf.symbols.scratch(), keyed.peekable());
    let mut runs = Symbols::in_file(scratch);
    let mut rows: Paged<[u32; 3]> = Paged::in_file(scratch);
    while keyed.peek().is_some() {
        let (mut run, mut held) = (Vec::new(), Symbols::default());
        while run.len() < SHORTEST_RUN
            && held.names().size() < MOST_BYTES
            && let Some((key, entry)) = keyed.next()
        {
            run.push([
                key,
                code_of(entry),
                held.push(&elf.name_of(entry), elf.symbol_of(entry)) as u32,
            ]);
        }
        run.sort_by_key(|&[key, ..]| key);
        rows.extend(run.into_iter().map(|[key, code, own]| {
            [key, code, runs.push(&held.name(own as usize), held.at(own as usize)) as u32]
        }));
    }
    rows.sort_by_key(|[key, ..]| key);
    let entries = rows.iter().map(|[_, code, place]| {
        copies.push(&runs.name(place as usize), runs.at(place as usize));
        referent_of(code)
    });
    Entries::new(scratch, entries)
}
