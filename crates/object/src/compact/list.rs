//! The lists in memory that the pages of a longer one are made of.

use std::borrow::{Borrow, BorrowMut};

use object::pod::{self, Pod};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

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

/// A list that is a plain vector in memory.
pub trait Vector<T>: Default + Serialize + DeserializeOwned + BorrowMut<Vec<T>> {}

impl<T: Serialize + DeserializeOwned> Vector<T> for Vec<T> {}

/// Numbers that go to a file as they lie in memory, which is several times as quick as one by one.
#[derive(Default)]
pub struct Numbers<T>(pub Vec<T>);

impl<T: Pod + Default> Vector<T> for Numbers<T> {}

impl<T> Borrow<Vec<T>> for Numbers<T> {
    fn borrow(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> BorrowMut<Vec<T>> for Numbers<T> {
    fn borrow_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T: Pod> Serialize for Numbers<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(pod::bytes_of_slice(&self.0))
    }
}

impl<'de, T: Pod + Default> Deserialize<'de> for Numbers<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let bytes = <&[u8]>::deserialize(from)?;
        let mut numbers = vec![T::default(); bytes.len() / size_of::<T>()];
        let room = pod::bytes_of_slice_mut(&mut numbers);
        room.copy_from_slice(&bytes[..room.len()]);
        Ok(Self(numbers))
    }
}

impl<T: Copy, V: Vector<T>> List<T> for V {
    const ITEM_SIZE: usize = size_of::<T>();

    #[inline]
    fn count(&self) -> usize {
        self.borrow().len()
    }

    #[inline]
    fn size(&self) -> usize {
        size_of_val(&self.borrow()[..])
    }

    #[inline]
    fn at(&self, index: usize) -> T {
        self.borrow()[index]
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        prefetch_index::prefetch_index(self.borrow(), index);
    }

    #[inline]
    fn edit<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        change(&mut self.borrow_mut()[index])
    }

    #[inline]
    fn push(&mut self, item: T) {
        self.borrow_mut().push(item);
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
