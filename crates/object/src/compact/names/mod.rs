//! Lists of names, and maps from them, that keep them all in one string or in a scratch file.

mod far;

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, Hasher};

use far::FarIndex;
use foldhash::fast::RandomState;

use super::{HashIndex, List, Paged, PagedTexts, Scratch, Texts, ahead};

const FIRST_CAPACITY: usize = 16;

/// A hash that puts names which count up, as generated ones do, side by side in a table. A table that
/// is too large for the cache is then seldom missed.
#[derive(Default)]
pub struct NameHasher(RandomState);

impl NameHasher {
    /// The hash of `name`.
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
    /// Those that the list holds in memory.
    near: HashIndex,
    /// The others, and the number of their first.
    far: Option<Box<(FarIndex, usize)>>,
    hasher: NameHasher,
}

impl NameIndex {
    /// The number of `name`. `has_it` is asked about those that may be.
    #[inline(always)]
    pub fn find(&self, name: &str, has_it: impl Fn(usize) -> bool) -> Option<usize> {
        let hash = self.hasher.hash(name);
        self.near.find(hash, &has_it).or_else(|| {
            let (far, first) = self.far.as_deref()?;
            Some(first + far.find(hash, &|number| has_it(first + number))?)
        })
    }

    /// Brings the places of some names into the cache.
    pub fn fetch<'a>(&self, names: impl Iterator<Item = &'a str>) {
        names.for_each(|name| self.near.prefetch(self.hasher.hash(name)));
    }

    /// Makes room in memory for `count` names. It has those in `names` already.
    fn reserve(&mut self, names: &Texts, count: usize, most: usize) {
        if count <= self.near.capacity() {
            return;
        }
        let capacity = count.max(2 * self.near.capacity()).max(FIRST_CAPACITY).min(most);
        // The old table goes first, so that the two are never held at once.
        self.near = HashIndex::default();
        self.near = HashIndex::new(capacity);
        let hashes = names.iter().map(|name| self.hasher.hash(name));
        for (number, hash) in ahead(hashes, |hash| self.near.prefetch(hash)).enumerate() {
            self.near.insert(hash, number, |_| false);
        }
    }
}

/// Different names, numbered in the order in which they came.
#[derive(Default)]
pub struct NameList {
    /// The names. Only this list adds to them.
    pub texts: PagedTexts,
    /// What finds their numbers.
    pub index: NameIndex,
}

impl NameList {
    /// An empty list, which holds what `scratch` [allows](Scratch::allowance).
    pub fn new(scratch: Option<&Scratch>) -> Self {
        Self { texts: PagedTexts::new(scratch), index: NameIndex::default() }
    }

    /// The name with this number.
    #[inline]
    pub fn name(&self, number: usize) -> Cow<'_, str> {
        self.texts.at(number)
    }

    /// The number of `name`, if it has that.
    #[inline]
    pub fn find(&self, name: &str) -> Option<usize> {
        self.index.find(name, |number| self.texts.is(number, name))
    }

    /// The number of `name`, which is added if it is new.
    #[inline]
    pub fn number(&mut self, name: &str) -> usize {
        self.find(name).unwrap_or_else(|| self.add(name))
    }

    fn add(&mut self, name: &str) -> usize {
        let (number, hash) = (self.texts.len(), self.index.hasher.hash(name));
        self.reserve(1);
        self.texts.push(name);
        match self.texts.scratch().filter(|_| number >= self.texts.held().len()) {
            Some(scratch) => {
                self.index
                    .far
                    .get_or_insert_with(|| (FarIndex::new(scratch), number).into())
                    .0
                    .push(hash);
            }
            None => _ = self.index.near.insert(hash, number, |_| false),
        }
        number
    }

    /// Makes room for `more` names.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        let (held, most) = (self.texts.held(), self.texts.most_held());
        self.index.reserve(held, most.min(held.len() + more), most);
    }
}

impl Clone for NameList {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.texts.scratch());
        self.texts.iter().for_each(|name| _ = copy.add(&name));
        copy
    }
}

impl fmt::Debug for NameList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.texts.iter()).finish()
    }
}

/// A value for each name, in the order of their numbers.
#[derive(Default)]
pub struct NameMap<T, L = Vec<T>> {
    /// The names.
    pub names: NameList,
    /// The value of each.
    pub values: Paged<T, L>,
}

impl<T: Copy + Default, L: List<T>> NameMap<T, L> {
    /// An empty map, which holds what `scratch` [allows](Scratch::allowance).
    pub fn new(scratch: Option<&Scratch>) -> Self {
        Self { names: NameList::new(scratch), values: Paged::new(scratch) }
    }

    /// How many names it has.
    #[inline]
    pub fn count(&self) -> usize {
        self.values.len()
    }

    /// The value of `name`, if it has that.
    #[inline]
    pub fn get(&self, name: &str) -> Option<T> {
        self.names.find(name).map(|number| self.values.at(number))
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

    /// Gives `name` a value, and returns its number.
    pub fn insert(&mut self, name: &str, value: T) -> usize {
        let number = self.number(name);
        self.values.set(number, value);
        number
    }
}
