//! Computes the two hash tables through which a loader finds symbols.

use std::cell::Cell;

use prefetch_index::prefetch_index;

use super::shape::Sink;
use super::symbol_table::SymbolTable;
use super::{Elf, GnuHash, Meaning, Referent, Symbol, abi};
use crate::compact::{Paged, PagedNumbers, ahead};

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
        is_hashed(self.symbol_of(entry))
    }
}

fn is_hashed(symbol: Symbol) -> bool {
    symbol.meaning != Meaning::Undefined && symbol.binding != abi::STB_LOCAL
}

impl SymbolTable {
    /// The hash of each name from `first` on. A loader finds it in the strings, where it ends at a zero byte.
    fn hashes(&self, elf: &Elf, first: usize, hash: fn(&[u8]) -> u32) -> PagedNumbers<u32> {
        let names = (first..self.entries.len())
            .map(|index| self.strings.and_then(|_| self.name(elf, index)));
        let hashes = names.map(|name| {
            let name = name.map(|(names, index)| names.bytes(index)).unwrap_or_default();
            hash(&name[..memchr::memchr(0, &name).unwrap_or(name.len())])
        });
        Paged::gathered(elf.symbols.scratch(), hashes)
    }

    fn bucket_count(&self, given: Option<u32>) -> u32 {
        given.unwrap_or(self.entries.len() as u32).max(1)
    }

    pub fn gnu_hash_shape(&self, given: Option<GnuHash>) -> GnuHash {
        given.unwrap_or_else(|| GnuHash::usual(self.hashed))
    }

    fn first_hashed(&self, elf: &Elf) -> usize {
        self.symbols(elf).position(is_hashed).unwrap_or(self.entries.len())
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
    pub fn hash(&self, elf: &Elf, given: Option<u32>, out: &mut Sink<'_>) {
        let (count, hashes) = (self.bucket_count(given), self.hashes(elf, 1, abi::hash));
        let mut chains = PagedNumbers::<u32>::filled(elf.symbols.scratch(), self.entries.len());
        write_words([count, chains.len() as u32], out);
        for window in elf.windows(count as usize) {
            let buckets = vec![Cell::new(0); window.len()];
            let chosen = hashes.iter().map(|it| ((it % count) as usize).wrapping_sub(window.start));
            let own = chosen.zip(1usize..).filter(|&(bucket, _)| bucket < buckets.len());
            for (bucket, index) in ahead(own, |(bucket, _)| prefetch_index(&buckets, bucket)) {
                chains.set(index, buckets[bucket].replace(index as u32));
            }
            write_words(buckets.into_iter().map(Cell::into_inner), out);
        }
        write_words(chains.iter(), out);
    }

    pub fn gnu_hash(&self, elf: &Elf, given: Option<GnuHash>, out: &mut Sink<'_>) {
        let (shape, first) = (self.gnu_hash_shape(given), self.first_hashed(elf));
        let hashes = self.hashes(elf, first, abi::gnu_hash);
        write_words([shape.buckets, first as u32, shape.words, shape.shift], out);
        // Each of the filter's words takes two.
        for window in elf.windows(2 * shape.words as usize).map(|it| it.start / 2..it.end / 2) {
            let mut filter = vec![0u64; window.len()];
            for hash in hashes.iter() {
                let word = ((hash / 64 % shape.words) as usize).wrapping_sub(window.start);
                if let Some(bits) = filter.get_mut(word) {
                    *bits |= 1 << (hash % 64) | 1 << (hash.wrapping_shr(shape.shift) % 64);
                }
            }
            filter.into_iter().for_each(|bits| out(&bits.to_le_bytes()));
        }
        let bucket_of = |index: usize| hashes.get(index).map(|hash| hash % shape.buckets);
        let mut buckets =
            PagedNumbers::<u32>::filled(elf.symbols.scratch(), shape.buckets as usize);
        let mut last = None;
        for (bucket, index) in hashes.iter().map(|hash| hash % shape.buckets).zip(first..) {
            if last.replace(bucket) != Some(bucket) {
                buckets.set(bucket as usize, index as u32);
            }
        }
        let chains = hashes.iter().zip(1..).map(|(hash, next)| {
            hash & !1 | u32::from(bucket_of(next) != Some(hash % shape.buckets))
        });
        write_words(buckets.iter().chain(chains), out);
    }
}
