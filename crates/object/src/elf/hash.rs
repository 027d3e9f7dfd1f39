//! Computes the two hash tables through which a loader finds symbols.

use std::cell::Cell;

use prefetch_index::prefetch_index;

use super::shape::Sink;
use super::symbol_table::SymbolTable;
use super::{Elf, GnuHash, Meaning, Referent, abi};
use crate::compact::ahead;

impl GnuHash {
    /// The shape that `lld` picks for this many symbols.
    pub(super) fn usual(symbols: usize) -> Self {
        let words = (symbols * 12 / 64 + 1).next_power_of_two() as u32;
        Self { buckets: (symbols as u32 / 4).max(1), words, shift: 26 }
    }
}

const WORD: u64 = size_of::<u32>() as u64;

fn write_words(words: impl IntoIterator<Item = u32>, out: &mut Sink<'_>) {
    words.into_iter().for_each(|word| out(&word.to_le_bytes()));
}

impl Elf {
    /// Whether GNU's hash table has it.
    pub(super) fn is_hashed(&self, entry: Referent) -> bool {
        matches!(entry, Referent::Symbol(symbol) if self.symbols.at(symbol).meaning != Meaning::Undefined && !self.is_local(entry))
    }
}

impl SymbolTable {
    /// The hash of each name from `first` on, as a loader finds it in `strings`. They mostly lie
    /// there in the entries' order, which is not that of the symbols.
    fn hashes(
        &self,
        strings: &[u8],
        first: usize,
        hash: fn(&[u8]) -> u32,
    ) -> impl Iterator<Item = u32> {
        (first..self.entries.len()).map(move |index| {
            let rest = self.names.get(index).and_then(|&start| strings.get(start as usize..));
            let rest = rest.unwrap_or_default();
            hash(&rest[..memchr::memchr(0, rest).unwrap_or(0)])
        })
    }

    fn bucket_count(&self, given: Option<u32>) -> u32 {
        given.unwrap_or(self.entries.len() as u32).max(1)
    }

    pub fn gnu_hash_shape(&self, given: Option<GnuHash>) -> GnuHash {
        given.unwrap_or_else(|| GnuHash::usual(self.hashed))
    }

    fn first_hashed(&self, elf: &Elf) -> usize {
        self.entries.iter().position(|it| elf.is_hashed(it)).unwrap_or(self.entries.len())
    }

    pub fn hash_size(&self, given: Option<u32>) -> u64 {
        WORD * (2 + u64::from(self.bucket_count(given)) + self.entries.len() as u64)
    }

    pub fn gnu_hash_size(&self, elf: &Elf, given: Option<GnuHash>) -> u64 {
        let GnuHash { buckets, words, .. } = self.gnu_hash_shape(given);
        let chained = self.entries.len() - self.first_hashed(elf);
        WORD * (4 + 2 * u64::from(words) + u64::from(buckets) + chained as u64)
    }

    /// Writes the System V table.
    pub fn hash(&self, strings: &[u8], given: Option<u32>, out: &mut Sink<'_>) {
        let count = self.bucket_count(given);
        let (buckets, mut chains) =
            (vec![Cell::new(0); count as usize], vec![0; self.entries.len()]);
        let chosen = self.hashes(strings, 1, abi::hash).map(|hash| (hash % count) as usize);
        for (bucket, index) in ahead(chosen, |it| prefetch_index(&buckets, it)).zip(1..) {
            chains[index] = buckets[bucket].replace(index as u32);
        }
        let buckets = buckets.into_iter().map(Cell::into_inner);
        write_words([count, chains.len() as u32].into_iter().chain(buckets).chain(chains), out);
    }

    pub fn gnu_hash(&self, elf: &Elf, strings: &[u8], given: Option<GnuHash>, out: &mut Sink<'_>) {
        let (shape, first) = (self.gnu_hash_shape(given), self.first_hashed(elf));
        let hashes: Vec<u32> = self.hashes(strings, first, abi::gnu_hash).collect();
        let (mut filter, mut buckets) =
            (vec![0u64; shape.words as usize], vec![0; shape.buckets as usize]);
        let mut chains = Vec::new();
        for chain in hashes.chunk_by(|a, b| a % shape.buckets == b % shape.buckets) {
            buckets[(chain[0] % shape.buckets) as usize] = (first + chains.len()) as u32;
            for (place, hash) in chain.iter().enumerate() {
                filter[(hash / 64 % shape.words) as usize] |=
                    1 << (hash % 64) | 1 << (hash.wrapping_shr(shape.shift) % 64);
                chains.push(hash & !1 | u32::from(place + 1 == chain.len()));
            }
        }
        write_words([shape.buckets, first as u32, shape.words, shape.shift], out);
        filter.into_iter().for_each(|bits| out(&bits.to_le_bytes()));
        write_words(buckets.into_iter().chain(chains), out);
    }
}
