//! Ways to keep much in little memory. No part of the stable interface.

mod packed;
mod scratch;
mod texts;

use std::collections::VecDeque;

pub use packed::{Pack, Packed};
pub use scratch::Scratch;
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

/// The same items, made some at a time. If each is fetched from another part of a list that is too
/// large for the cache, the processor then waits for them together and not in turn.
pub fn batched<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    prefetched(items, |_| &[])
}

/// As [`batched`], and the `bytes` of a whole batch are fetched before any of it is handed out.
pub fn prefetched<'a, T>(
    mut items: impl Iterator<Item = T>,
    bytes: impl Fn(&T) -> &'a [u8],
) -> impl Iterator<Item = T> {
    const BATCH: usize = 64;
    let mut batch = VecDeque::new();
    std::iter::from_fn(move || {
        if batch.is_empty() {
            batch.extend(items.by_ref().take(BATCH));
            for own in batch.iter().map(&bytes) {
                // Safe Rust has no prefetch, but it has a read that nothing waits for.
                std::hint::black_box(own.first().copied().zip(own.last().copied()));
            }
        }
        batch.pop_front()
    })
}
