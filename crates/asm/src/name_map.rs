//! A map from names that keeps them all in one string.

use std::hash::{BuildHasher, Hasher};
use std::ops::{Deref, Index, IndexMut, Range};

use foldhash::fast::RandomState;
use gfxisa_object::elf::Name;
use hashbrown::HashTable;

const FIRST_CAPACITY: usize = 14;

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

/// Names, numbered in the order in which they came. The limits on a source keep them under 4 GiB.
#[derive(Default)]
pub struct NameList<Text = String> {
    text: Text,
    /// Where each ends in `text`.
    ends: Vec<u32>,
    numbers: HashTable<u32>,
    hasher: NameHasher,
}

impl<Text: Deref<Target = str>> NameList<Text> {
    /// The bytes of them all.
    pub fn size(&self) -> usize {
        self.text.len()
    }

    #[inline]
    fn span(&self, number: usize) -> Range<usize> {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[number] as usize
    }

    #[inline]
    pub fn name(&self, number: usize) -> &str {
        &self.text[self.span(number)]
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<usize> {
        let is_it =
            |&number: &u32| self.text.as_bytes()[self.span(number as usize)] == *name.as_bytes();
        self.numbers.find(self.hasher.hash(name), is_it).map(|&number| number as usize)
    }
}

impl NameList<Name> {
    /// A name for a file's symbol, which is no copy.
    pub fn shared(&self, number: usize) -> Name {
        self.text.piece(self.span(number)).unwrap_or_default()
    }
}

impl NameList {
    pub fn into_shared(self) -> NameList<Name> {
        let Self { text, ends, numbers, hasher } = self;
        NameList { text: text.into(), ends, numbers, hasher }
    }

    /// The number of `name`, which is added if it is new.
    #[inline]
    pub fn number(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| self.add(name))
    }

    fn add(&mut self, name: &str) -> usize {
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        let mut numbers = std::mem::take(&mut self.numbers);
        // Left to itself, the table would hold both sizes at once, and visit the names in no order.
        if numbers.len() == numbers.capacity() {
            drop(numbers);
            numbers = HashTable::with_capacity(self.ends.len().max(FIRST_CAPACITY));
        }
        let hash = |&number: &u32| self.hasher.hash(self.name(number as usize));
        for number in numbers.len() as u32..self.ends.len() as u32 {
            numbers.insert_unique(hash(&number), number, hash);
        }
        self.numbers = numbers;
        self.ends.len() - 1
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
