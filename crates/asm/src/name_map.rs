//! A map from names that keeps them all in one string.

use std::hash::{BuildHasher, Hasher};
use std::hint::black_box;
use std::ops::{Index, IndexMut};

use foldhash::fast::RandomState;
use gfxisa_object::compact::{Texts, batched};
use hashbrown::HashTable;

const FIRST_CAPACITY: usize = 14;
/// How many numbers of a table are likely to share a line of the cache with the first.
const NEIGHBOURS: usize = 8;

/// A hash that puts names which count up, as generated ones do, side by side in a table. A table that
/// is too large for the cache is then missed for one name in ten.
#[derive(Default)]
pub struct NameHasher(RandomState);

impl NameHasher {
    #[inline]
    pub fn hash(&self, name: &str) -> u64 {
        // The table takes a place from the lowest bits, and a tag from the highest.
        const STEP: u64 = 0x9e << 56 | 1;
        let (&last, stem) = name.as_bytes().split_last().unwrap_or((&0, &[]));
        let mut hasher = self.0.build_hasher();
        hasher.write(stem);
        hasher.finish().wrapping_add(STEP.wrapping_mul(last.into()))
    }
}

/// Finds the number of a name in a list that is kept elsewhere.
#[derive(Default)]
pub struct NameIndex {
    numbers: HashTable<u32>,
    hasher: NameHasher,
}

impl NameIndex {
    /// The number of `name`. `has_it` is asked about those that may be.
    #[inline]
    pub fn find(&self, name: &str, has_it: impl Fn(usize) -> bool) -> Option<usize> {
        let found = self.numbers.find(self.hasher.hash(name), |&number| has_it(number as usize));
        found.map(|&number| number as usize)
    }

    /// Brings the places of some names into the cache.
    pub fn fetch<'a>(&self, names: impl Iterator<Item = &'a str>) {
        let hashes: Vec<u64> = names.map(|name| self.hasher.hash(name)).collect();
        hashes.iter().for_each(|&hash| _ = black_box(self.numbers.find(hash, |_| true)));
        // The tags lie apart from the numbers, and only a number that is there can be read.
        let last = self.numbers.num_buckets() - 1;
        for hash in hashes {
            let mut near = (0..NEIGHBOURS).map(|step| (hash as usize).wrapping_add(step) & last);
            black_box(near.find_map(|it| self.numbers.get_bucket(it)).copied());
        }
    }

    /// Makes room for `more` names after those that it has of `names`.
    pub fn reserve(&mut self, names: &Texts, more: usize) {
        let known = self.numbers.len();
        if known + more <= self.numbers.capacity() {
            return;
        }
        // Left to itself, the table would hold both sizes at once, and visit the names in no order.
        self.numbers = HashTable::new();
        self.numbers = HashTable::with_capacity((known + more).max(FIRST_CAPACITY));
        let hash = |&number: &u32| self.hasher.hash(&names[number as usize]);
        for (own, number) in batched((0..known as u32).map(|number| hash(&number))).zip(0..) {
            self.numbers.insert_unique(own, number, hash);
        }
    }

    /// Adds the last of `names`, which differs from the others.
    fn add_last(&mut self, names: &Texts) {
        self.reserve(names, 1);
        let hash = |&number: &u32| self.hasher.hash(&names[number as usize]);
        let last = names.len() as u32 - 1;
        self.numbers.insert_unique(hash(&last), last, hash);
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
            self.texts.push(name);
            self.index.add_last(&self.texts);
            self.texts.len() - 1
        })
    }
}

/// A value for each name. Indexing takes a name's number.
#[derive(Default)]
pub struct NameMap<T> {
    pub names: NameList,
    values: Vec<T>,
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

    pub fn into_parts(self) -> (NameList, Vec<T>) {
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
