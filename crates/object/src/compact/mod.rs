//! Lists for inputs that are little else than symbols or relocations. No part of the stable interface.

mod packed;
mod texts;

pub use packed::{Pack, Packed};
pub use texts::Texts;

/// The items of a list in order. It gives its memory back on the way, to what is made of them.
pub fn draining<T>(mut items: Vec<T>) -> impl Iterator<Item = T> {
    const STRIDE: usize = 1 << 14;
    items.reverse();
    std::iter::from_fn(move || {
        if items.capacity() - items.len() >= STRIDE.max(items.len() / 16) {
            items.shrink_to_fit();
        }
        items.pop()
    })
}
