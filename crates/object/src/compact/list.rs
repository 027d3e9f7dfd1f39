//! The lists in memory that the pages of a longer one are made of.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Pack, Packed};

/// A list whose items are copied in and out.
pub trait List<T>: Default + Serialize + DeserializeOwned {
    /// The bytes that a usual item takes.
    const ITEM_SIZE: usize;

    /// How many items it has.
    fn count(&self) -> usize;

    /// The bytes that they take.
    fn size(&self) -> usize;

    /// The item at `index`, which must exist.
    fn at(&self, index: usize) -> T;

    /// Has the processor fetch the item at `index`, if that exists.
    fn prefetch(&self, index: usize);

    /// Changes the item at `index`.
    fn edit<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R;

    /// Adds one at the end.
    fn push(&mut self, item: T);
}

impl<T: Copy + Serialize + DeserializeOwned> List<T> for Vec<T> {
    const ITEM_SIZE: usize = size_of::<T>();

    #[inline]
    fn count(&self) -> usize {
        self.len()
    }

    #[inline]
    fn size(&self) -> usize {
        size_of_val(&self[..])
    }

    #[inline]
    fn at(&self, index: usize) -> T {
        self[index]
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        prefetch_index::prefetch_index(self, index);
    }

    #[inline]
    fn edit<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut self[index])
    }

    #[inline]
    fn push(&mut self, item: T) {
        self.push(item);
    }
}

impl<T: Pack> List<T> for Packed<T>
where
    Self: Serialize + DeserializeOwned,
{
    const ITEM_SIZE: usize = Self::SHORT_SIZE;

    #[inline]
    fn count(&self) -> usize {
        self.len()
    }

    #[inline]
    fn size(&self) -> usize {
        self.size()
    }

    #[inline]
    fn at(&self, index: usize) -> T {
        self.at(index)
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        self.prefetch(index);
    }

    #[inline]
    fn edit<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        self.edit(index, change)
    }

    #[inline]
    fn push(&mut self, item: T) {
        self.push(item);
    }
}
