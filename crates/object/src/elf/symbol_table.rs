//! Decides what a symbol table holds, and in which order.

use std::cell::OnceCell;

use super::{Elf, Entries, GnuHash, Meaning, Place, Referent, Symbol, abi};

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

    /// Has the processor fetch an entry's symbol.
    #[inline]
    pub(super) fn prefetch(&self, entry: Referent) {
        entry.symbol().into_iter().for_each(|symbol| self.symbols.prefetch(symbol));
    }

    /// The name of an entry, which only a symbol has.
    #[inline]
    pub(super) fn name_of(&self, entry: Referent) -> &[u8] {
        if let Referent::Symbol(symbol) = entry { self.symbols.names().bytes(symbol) } else { &[] }
    }

    /// A list with `value` for each referent, at its [`Self::rank`].
    pub(super) fn list_by_referent<T: Clone>(&self, value: T) -> Vec<T> {
        vec![value; 1 + self.sections.len() + self.symbols.len()]
    }

    pub(super) fn rank(&self, referent: Referent) -> usize {
        match referent {
            Referent::Nothing => 0,
            Referent::Section(section) => 1 + section,
            Referent::Symbol(symbol) => 1 + self.sections.len() + symbol,
        }
    }
}

#[derive(Default)]
pub struct SymbolTable {
    /// With the null entry, if there is one.
    pub entries: Entries,
    /// The index of each referent's first entry, by its rank. Few tables are asked for any.
    indices: OnceCell<Vec<u32>>,
    /// How many of them belong in GNU's hash table.
    pub hashed: usize,
    /// The offset of each entry's name.
    pub names: Vec<u32>,
    /// The section that has those names.
    pub strings: Option<usize>,
}

impl SymbolTable {
    /// Has `entries`, and then those that are `needed` besides.
    pub fn new(elf: &Elf, mut entries: Entries, needed: impl Iterator<Item = Referent>) -> Self {
        let mut is_present = elf.list_by_referent(false);
        entries.iter().for_each(|entry| is_present[elf.rank(entry)] = true);
        entries
            .extend(needed.filter(|&it| !std::mem::replace(&mut is_present[elf.rank(it)], true)));
        let hashed = entries.iter().filter(|&it| elf.is_hashed(it)).count();
        Self { entries, hashed, ..Self::default() }
    }

    /// Puts the local symbols first, and last those of GNU's hash table, by their buckets.
    pub fn sort(&mut self, elf: &Elf, hash: Option<GnuHash>) {
        let keys =
            elf.symbols.fetched(self.entries.iter(), Referent::symbol).map(|entry| {
                match hash.filter(|_| elf.is_hashed(entry)) {
                    Some(shape) => 2 + abi::gnu_hash(elf.name_of(entry)) % shape.buckets,
                    None => u32::from(!elf.is_local(entry)),
                }
            });
        let keys: Vec<u32> = keys.collect();
        self.entries.sort_by_buckets(&keys);
    }

    /// It is 0 for a referent that has no entry.
    pub fn index(&self, elf: &Elf, referent: Referent) -> u32 {
        let indices = self.indices.get_or_init(|| {
            let mut indices = elf.list_by_referent(0);
            for (index, entry) in self.entries.iter().enumerate().rev() {
                indices[elf.rank(entry)] = index as u32;
            }
            indices
        });
        indices[elf.rank(referent)]
    }
}
