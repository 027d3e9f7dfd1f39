//! The entries of a symbol table, in four bytes each.

use super::Referent;
use crate::compact::{Numbers, Paged, PagedNumbers, Scratch};

/// A list of referents. No file has room for 2³¹ symbols or sections.
#[derive(Clone, Debug, Default)]
pub struct Entries(Box<PagedNumbers<u32>>);

pub(super) fn code_of(referent: Referent) -> u32 {
    match referent {
        Referent::Nothing => 0,
        Referent::Symbol(symbol) => 2 * symbol as u32 + 1,
        Referent::Section(section) => 2 * section as u32 + 2,
    }
}

pub(super) fn referent_of(code: u32) -> Referent {
    match code as usize {
        0 => Referent::Nothing,
        odd if odd % 2 == 1 => Referent::Symbol(odd / 2),
        even => Referent::Section(even / 2 - 1),
    }
}

impl Entries {
    /// These, of which some may go to `scratch`.
    pub fn new(scratch: Option<&Scratch>, referents: impl IntoIterator<Item = Referent>) -> Self {
        Self(Paged::gathered(scratch, referents.into_iter().map(code_of)).into())
    }

    /// Each in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Referent> + DoubleEndedIterator + Clone {
        self.0.iter().map(referent_of)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn get(&self, index: usize) -> Option<Referent> {
        self.0.get(index).map(referent_of)
    }

    pub(super) fn push(&mut self, referent: Referent) {
        self.0.push(code_of(referent));
    }

    /// Sorts them in memory by a small number for each. Those with equal keys keep their order.
    pub(super) fn sort_by_buckets(&mut self, keys: &[u32]) {
        if keys.is_sorted() {
            return;
        }
        let mut ends = vec![0u32; keys.iter().max().map_or(0, |&most| most as usize + 1)];
        keys.iter().for_each(|&key| ends[key as usize] += 1);
        (1..ends.len()).for_each(|key| ends[key] += ends[key - 1]);
        let mut sorted = vec![0; self.len()];
        for (code, &key) in self.0.iter().zip(keys).rev() {
            ends[key as usize] -= 1;
            sorted[ends[key as usize] as usize] = code;
        }
        *self.0 = Numbers(sorted).into();
    }
}

impl PartialEq for Entries {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Entries {}

impl Extend<Referent> for Entries {
    fn extend<I: IntoIterator<Item = Referent>>(&mut self, referents: I) {
        self.0.extend(referents.into_iter().map(code_of));
    }
}

impl FromIterator<Referent> for Entries {
    fn from_iter<I: IntoIterator<Item = Referent>>(referents: I) -> Self {
        Self::new(None, referents)
    }
}
