//! A list of records whose numbers are nearly always small.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::draining;

/// A record with a short form for its usual values.
pub trait Pack: Copy {
    /// That form. An enum or a `bool` in it saves the list a tag.
    type Short: Copy;

    /// Its short form, if that loses nothing.
    fn pack(self) -> Option<Self::Short>;

    /// The record that gave `short`.
    fn unpack(short: Self::Short) -> Self;
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Entry<Short> {
    Short(Short),
    /// An index among the records that are kept whole. Each of those has one entry.
    Long(u32),
}

/// A list that keeps each record in its short form if it has one.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound(serialize = "T: Serialize, T::Short: Serialize"))]
#[serde(bound(deserialize = "T: Deserialize<'de>, T::Short: Deserialize<'de>"))]
pub struct Packed<T: Pack> {
    entries: ThinVec<Entry<T::Short>>,
    long: ThinVec<T>,
}

impl<Short: Copy> Entry<Short> {
    #[inline]
    fn record<T: Pack<Short = Short>>(self, long: &[T]) -> T {
        match self {
            Self::Short(short) => T::unpack(short),
            Self::Long(index) => long[index as usize],
        }
    }
}

impl<T: Pack> Packed<T> {
    /// The bytes that a record takes in its short form.
    pub const SHORT_SIZE: usize = size_of::<Entry<T::Short>>();

    /// How many records it has.
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The bytes that they take.
    #[inline]
    pub fn size(&self) -> usize {
        size_of_val(&self.entries[..]) + size_of_val(&self.long[..])
    }

    /// The record at `index`, which must exist.
    #[inline]
    pub fn at(&self, index: usize) -> T {
        self.entries[index].record(&self.long)
    }

    /// Has the processor fetch the record at `index`.
    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch_index::prefetch_index(&self.entries, index);
    }

    /// Each in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {
        self.range(0..self.len())
    }

    /// Those with these indices.
    pub fn range(
        &self,
        indices: Range<usize>,
    ) -> impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Clone {
        self.entries[indices].iter().map(|entry| entry.record(&self.long))
    }

    /// Each in turn, while the list [gives its memory back](draining).
    pub fn drain(self) -> impl Iterator<Item = T> {
        let Self { entries, mut long } = self;
        let wanted = entries.iter().filter_map(|&entry| match entry {
            Entry::Short(_) => None,
            Entry::Long(index) => Some(index as usize),
        });
        if !wanted.clone().is_sorted() {
            long = wanted.map(|index| long[index]).collect();
        }
        let mut long = draining(long);
        draining(entries).filter_map(move |entry| match entry {
            Entry::Short(short) => Some(T::unpack(short)),
            Entry::Long(_) => long.next(),
        })
    }

    /// The index of the first that does not pass, if all that pass come first.
    #[inline]
    pub fn partition_point(&self, passes: impl Fn(T) -> bool) -> usize {
        self.entries.partition_point(|entry| passes(entry.record(&self.long)))
    }

    #[inline]
    fn entry(&mut self, record: T) -> Entry<T::Short> {
        record.pack().map(Entry::Short).unwrap_or_else(|| {
            self.long.push(record);
            Entry::Long(self.long.len() as u32 - 1)
        })
    }

    /// Adds one at the end.
    #[inline]
    pub fn push(&mut self, record: T) {
        let entry = self.entry(record);
        if self.entries.is_empty() {
            // Of very many lists, most have only one.
            self.entries.reserve_exact(1);
        }
        self.entries.push(entry);
    }

    /// Changes the record at `index`.
    #[inline]
    pub fn edit<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        match self.entries[index] {
            Entry::Long(long) => change(&mut self.long[long as usize]),
            Entry::Short(short) => {
                let mut record = T::unpack(short);
                let result = change(&mut record);
                self.entries[index] = self.entry(record);
                result
            }
        }
    }

    /// Changes each in turn.
    pub fn edit_all(&mut self, mut change: impl FnMut(&mut T)) {
        (0..self.len()).for_each(|index| self.edit(index, &mut change));
    }

    /// Those with equal keys keep their order.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl Fn(T) -> K) {
        self.entries.sort_by_key(|entry| key(entry.record(&self.long)));
    }
}

impl<T: Pack> Default for Packed<T> {
    fn default() -> Self {
        Self { entries: ThinVec::new(), long: ThinVec::new() }
    }
}

impl<T: Pack> Extend<T> for Packed<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, records: I) {
        records.into_iter().for_each(|record| self.push(record));
    }
}

impl<T: Pack> FromIterator<T> for Packed<T> {
    fn from_iter<I: IntoIterator<Item = T>>(records: I) -> Self {
        let mut all = Self::default();
        all.extend(records);
        all
    }
}

impl<T: Pack + fmt::Debug> fmt::Debug for Packed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Pack for u64 {
        type Short = u8;

        fn pack(self) -> Option<u8> {
            self.try_into().ok()
        }

        fn unpack(short: u8) -> Self {
            short.into()
        }
    }

    #[test]
    fn records_may_outgrow_their_short_form() {
        let mut list = Packed::from_iter([300u64, 7, 255, 256]);
        list.edit_all(|number| *number ^= 256);
        assert!(list.iter().eq([44, 263, 511, 0]));
        list.sort_by_key(|number| number);
        assert_eq!(list.partition_point(|number| number < 300), 3);
        assert!(list.drain().eq([0, 44, 263, 511]));
    }
}
