//! A map from names that keeps them all in one string.

use std::hash::{BuildHasher, Hasher};
use std::ops::{Index, IndexMut};

use foldhash::fast::RandomState;
use gfxisa_object::compact::{HashIndex, Texts, ahead};
use thin_vec::ThinVec;

const FIRST_CAPACITY: usize = 16;

/// A hash that puts names which count up, as generated ones do, side by side in a table. A table that
/// is too large for the cache is then seldom missed.
#[derive(Default)]
pub struct NameHasher(RandomState);

impl NameHasher {
    #[inline]
    pub fn hash(&self, name: &str) -> u64 {
        // The last character's low bits choose among the places nearby and change the entry's tag.
        // Its high bits lead far away, which keeps the runs short.
        const NEAR: u64 = 0x9e37_0004;
        const FAR: u64 = 0x9e37_79b9_7f4a_7c15;
        let (&last, stem) = name.as_bytes().split_last().unwrap_or((&0, &[]));
        let mut hasher = self.0.build_hasher();
        hasher.write(stem);
        let steps = FAR.wrapping_mul((last >> 4).into()).wrapping_add(NEAR * u64::from(last & 0xf));
        hasher.finish().wrapping_add(steps)
    }
}

/// Finds the number of a name in a list that is kept elsewhere.
#[derive(Default)]
pub struct NameIndex {
    numbers: HashIndex,
    hasher: NameHasher,
}

impl NameIndex {
    /// The number of `name`. `has_it` is asked about those that may be.
    #[inline(always)]
    pub fn find(&self, name: &str, has_it: impl Fn(usize) -> bool) -> Option<usize> {
        self.numbers.find(self.hasher.hash(name), has_it)
    }

    /// Brings the places of some names into the cache.
    pub fn fetch<'a>(&self, names: impl Iterator<Item = &'a str>) {
        names.for_each(|name| self.numbers.prefetch(self.hasher.hash(name)));
    }

    /// Makes room for `more` names after `names`, which it has.
    pub fn reserve(&mut self, names: &Texts, more: usize) {
        if names.len() + more <= self.numbers.capacity() {
            return;
        }
        let least = (2 * self.numbers.capacity()).max(FIRST_CAPACITY);
        // The old table goes first, so that the two are never held at once.
        self.numbers = HashIndex::default();
        self.numbers = HashIndex::new((names.len() + more).max(least));
        let hashes = names.iter().map(|name| self.hasher.hash(name));
        for (number, hash) in ahead(hashes, |hash| self.numbers.prefetch(hash)).enumerate() {
            self.numbers.insert(hash, number, |_| false);
        }
    }
}

/// Different names, numbered in the order in which they came.
#[derive(Default)]
pub struct NameList {
    pub texts: Texts,
    pub index: NameIndex,
}

impl NameList {
    #[inline]
    pub fn name(&self, number: usize) -> &str {
        &self.texts[number]
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<usize> {
        self.index.find(name, |number| self.texts.bytes(number) == name.as_bytes())
    }

    /// The number of `name`, which is added if it is new.
    #[inline]
    pub fn number(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| {
            self.index.reserve(&self.texts, 1);
            self.index.numbers.insert(self.index.hasher.hash(name), self.texts.len(), |_| false);
            self.texts.push(name);
            self.texts.len() - 1
        })
    }
}

/// A value for each name. Indexing takes a name's number.
#[derive(Default)]
pub struct NameMap<T> {
    pub names: NameList,
    values: ThinVec<T>,
}

impl<T: Default> NameMap<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&T> {
        self.names.find(name).map(|number| &self.values[number])
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut T> {
        self.names.find(name).map(|number| &mut self.values[number])
    }

    /// The number of `name`, which is added if it is new.
    #[inline]
    pub fn number(&mut self, name: &str) -> usize {
        let number = self.names.number(name);
        if number == self.values.len() {
            self.values.push(T::default());
        }
        number
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.values.iter().enumerate().map(|(number, value)| (self.names.name(number), value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.values.iter_mut()
    }

    pub fn into_parts(self) -> (NameList, ThinVec<T>) {
        (self.names, self.values)
    }
}

impl<T> Index<usize> for NameMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, number: usize) -> &T {
        &self.values[number]
    }
}

impl<T> IndexMut<usize> for NameMap<T> {
    #[inline]
    fn index_mut(&mut self, number: usize) -> &mut T {
        &mut self.values[number]
    }
}
