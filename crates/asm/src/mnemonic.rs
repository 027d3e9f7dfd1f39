//! Finds the forms that a mnemonic can stand for.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use gfxisa_core::Machine;
use gfxisa_core::tables::{Form, Span, Tables};

use crate::instruction::Phrasebook;

/// The forms of a mnemonic, in the order in which they are tried.
#[derive(Clone, Debug)]
pub struct Candidates {
    pub forms: Vec<u16>,
    /// The role that some form takes as an address list, so that brackets there are never a range.
    pub listed_role: Option<u8>,
}

/// The mnemonics met so far. A source uses few, so none is looked up before it is needed.
#[derive(Clone, Debug, Default)]
pub struct Mnemonics {
    /// Each word's place in `candidates`.
    by_key: HashMap<Key, usize>,
    /// The same for a word that has no key.
    by_text: HashMap<Box<str>, usize>,
    candidates: Vec<Candidates>,
    phrasebook: Phrasebook,
}

/// A word's first, middle and last eight bytes with its length: quicker to hash and compare than text.
type Key = (u128, u128);

/// There is one if those bytes are all of the word.
#[inline(always)]
fn key(word: &[u8]) -> Option<Key> {
    let middle = word.get((word.len() / 2).checked_sub(4)?..).filter(|_| word.len() <= 24)?;
    let number = |bytes: &[u8; 8]| u128::from(u64::from_le_bytes(*bytes));
    let ends = number(word.first_chunk()?) << 64 | number(word.last_chunk()?);
    Some((ends, (word.len() as u128) << 64 | number(middle.first_chunk()?)))
}

impl Mnemonics {
    #[inline(always)]
    pub fn find(&mut self, machine: Machine, word: &str) -> Option<usize> {
        let known = match key(word.as_bytes()) {
            Some(key) => self.by_key.get(&key),
            None => self.by_text.get(word),
        };
        known.copied().or_else(|| self.add(machine, word))
    }

    #[inline(never)]
    fn add(&mut self, machine: Machine, word: &str) -> Option<usize> {
        let place = self.candidates.len();
        self.candidates.push(candidates(machine, &word.to_ascii_lowercase())?);
        match key(word.as_bytes()) {
            Some(key) => self.by_key.insert(key, place),
            None => self.by_text.insert(word.into(), place),
        };
        Some(place)
    }

    #[inline]
    pub fn get(&self, found: usize) -> &Candidates {
        &self.candidates[found]
    }

    #[inline]
    pub fn with_phrasebook(&mut self, found: usize) -> (&Candidates, &mut Phrasebook) {
        (&self.candidates[found], &mut self.phrasebook)
    }
}

fn candidates(machine: Machine, word: &str) -> Option<Candidates> {
    let tables = machine.tables;
    splits(tables, word).find_map(|(name, suffix)| {
        let row = tables.mnemonics_named(name).iter().find(|row| machine.is_among(row.profiles))?;
        let implied = tables.str(row.suffix);
        let all = machine.forms_of(row.operation);
        let listed = all.clone().find_map(|(_, form)| {
            let operands = tables.signatures[form.signature()].operands;
            tables.listed(operands, tables.slots).find(|slot| slot.listed)
        });
        let forms: Vec<u16> = all
            .filter(|(_, form)| form.mnemonic() == usize::from(row.printed))
            .filter(|(_, form)| {
                let has = |suffix: &str| suffixes(tables, form).any(|own| own == suffix);
                [suffix, implied].into_iter().all(|suffix| suffix.is_empty() || has(suffix))
            })
            .map(|(row, _)| row)
            .collect();
        (!forms.is_empty()).then(|| Candidates { forms, listed_role: listed.map(|slot| slot.role) })
    })
}

/// The suffixes that ask for a form.
pub fn suffixes(tables: &Tables, form: &Form) -> impl Iterator<Item = &'static str> + use<> {
    tables.str(tables.layouts[form.layout()].suffixes).split_ascii_whitespace()
}

/// Each way to read `word` as a name and a suffix, the longest name first.
pub fn splits<'a>(tables: &Tables, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    static SUFFIXES: OnceLock<HashSet<&'static str>> = OnceLock::new();
    let all = || {
        let lists: HashSet<Span> = tables.layouts.iter().map(|layout| layout.suffixes).collect();
        lists.into_iter().flat_map(|list| tables.str(list).split_ascii_whitespace()).collect()
    };
    let is_suffix = move |end: &str| SUFFIXES.get_or_init(all).contains(end);
    let suffixed = word.rmatch_indices('_').map(|(place, _)| word.split_at(place));
    [(word, "")].into_iter().chain(suffixed.filter(move |(_, end)| is_suffix(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_depends_on_each_byte_of_its_word() {
        for length in 0..40 {
            let word = vec![b'a'; length];
            assert_eq!(key(&word).is_some(), (8..=24).contains(&length));
            for place in (0..length).filter(|_| key(&word).is_some()) {
                let mut other = word.clone();
                other[place] = b'b';
                assert_ne!(key(&word), key(&other), "byte {place} of {length}");
            }
        }
    }
}
