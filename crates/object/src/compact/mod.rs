//! Ways to keep much in little memory. No part of the stable interface.

mod fetch;
mod index;
mod list;
mod names;
mod packed;
mod paged;
mod paged_texts;
mod pages;
mod pile;
mod scratch;
mod sparse;
mod texts;

pub(crate) use fetch::delayed;
pub use fetch::{ahead, prefetch_ends};
pub use index::HashIndex;
pub use list::{List, Numbers, Vector};
pub use names::{NameHasher, NameIndex, NameList, NameMap};
pub use packed::{Pack, Packed};
pub(crate) use paged::SHORTEST_RUN;
pub use paged::{Paged, PagedNumbers, PagedPack};
pub use paged_texts::PagedTexts;
pub(crate) use pages::{Page, Pages};
pub(crate) use pile::ParkedPile;
pub use pile::{Pile, Runs, Stow, Stowed, Walk};
pub use scratch::Scratch;
pub use sparse::{Absence, Sparse};
pub(crate) use sparse::{Origin, Run};
pub use texts::Texts;
use thin_vec::ThinVec;

/// The items of a list in order. It gives its memory back on the way, to what is made of them.
pub fn draining<T>(mut items: ThinVec<T>) -> impl Iterator<Item = T> {
    const STRIDE: usize = 1 << 14;
    items.reverse();
    std::iter::from_fn(move || {
        if items.capacity() - items.len() >= STRIDE.max(items.len() / 16) {
            items.shrink_to_fit();
        }
        items.pop()
    })
}
