//! Computes the two hash tables through which a loader finds symbols.

use super::shape::Sink;
use super::{Elf, Entries, GnuHash, Meaning, Referent, abi};

impl GnuHash {
    /// The shape that `lld` picks for this many symbols.
    pub(super) fn usual(symbols: usize) -> Self {
        let words = (symbols * 12 / 64 + 1).next_power_of_two() as u32;
        Self { buckets: (symbols as u32 / 4).max(1), words, shift: 26 }
    }
}

const WORD: u64 = size_of::<u32>() as u64;

fn bucket_count(given: Option<u32>, symbols: &Entries) -> u32 {
    given.unwrap_or(symbols.len() as u32).max(1)
}

fn write_words(words: impl IntoIterator<Item = u32>, out: &mut Sink<'_>) {
    words.into_iter().for_each(|word| out(&word.to_le_bytes()));
}

impl Elf {
    /// Whether GNU's hash table has it.
    pub(super) fn is_hashed(&self, entry: Referent) -> bool {
        matches!(entry, Referent::Symbol(symbol) if self.symbols.at(symbol).meaning != Meaning::Undefined && !self.is_local(entry))
    }

    pub(super) fn gnu_hash_of(&self, entry: Referent) -> u32 {
        abi::gnu_hash(self.name_of(entry).as_bytes())
    }

    pub(super) fn gnu_hash_shape(&self, given: Option<GnuHash>, symbols: &Entries) -> GnuHash {
        given.unwrap_or_else(|| {
            GnuHash::usual(symbols.iter().filter(|&it| self.is_hashed(it)).count())
        })
    }

    pub(super) fn hash_size(given: Option<u32>, symbols: &Entries) -> u64 {
        WORD * (2 + u64::from(bucket_count(given, symbols)) + symbols.len() as u64)
    }

    pub(super) fn gnu_hash_size(&self, given: Option<GnuHash>, symbols: &Entries) -> u64 {
        let GnuHash { buckets, words, .. } = self.gnu_hash_shape(given, symbols);
        let hashed = symbols.iter().skip_while(|&it| !self.is_hashed(it)).count();
        WORD * (4 + 2 * u64::from(words) + u64::from(buckets) + hashed as u64)
    }

    /// Writes the System V table.
    pub(super) fn hash(&self, given: Option<u32>, symbols: &Entries, out: &mut Sink<'_>) {
        let count = bucket_count(given, symbols);
        let (mut buckets, mut chains) = (vec![0; count as usize], vec![0; symbols.len()]);
        for (index, entry) in symbols.iter().enumerate().skip(1) {
            let bucket = abi::hash(self.name_of(entry).as_bytes()) % count;
            chains[index] = std::mem::replace(&mut buckets[bucket as usize], index as u32);
        }
        write_words([count, chains.len() as u32].into_iter().chain(buckets).chain(chains), out);
    }

    pub(super) fn gnu_hash(&self, given: Option<GnuHash>, symbols: &Entries, out: &mut Sink<'_>) {
        let shape = self.gnu_hash_shape(given, symbols);
        let first = symbols.iter().position(|it| self.is_hashed(it)).unwrap_or(symbols.len());
        let hashes: Vec<u32> = symbols.iter().skip(first).map(|it| self.gnu_hash_of(it)).collect();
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
