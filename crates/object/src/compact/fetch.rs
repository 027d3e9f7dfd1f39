//! Hides the waits for memory in a pass that jumps about in lists too large for the cache.

use prefetch_index::prefetch_index;

/// The same items, each of which is shown to `fetch` well before it is handed out.
pub fn ahead<T: Copy>(
    items: impl Iterator<Item = T>,
    fetch: impl Fn(T),
) -> impl Iterator<Item = T> {
    delayed(items.inspect(move |&item| fetch(item)))
}

/// The same items, each of which is made well before it is handed out.
pub(crate) fn delayed<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    const LEAD: usize = 16;
    let mut items = items.fuse();
    let (mut ring, mut turn): ([Option<T>; LEAD], usize) =
        (std::array::from_fn(|_| items.next()), 0);
    std::iter::from_fn(move || {
        let oldest = std::mem::replace(&mut ring[turn % LEAD], items.next());
        turn += 1;
        oldest
    })
}

/// Has the processor fetch both ends of `items`, which for a usual name is all of it.
#[inline]
pub fn prefetch_ends<T>(items: &[T]) {
    prefetch_index(items, 0);
    prefetch_index(items, items.len().saturating_sub(1));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_item_is_lost_or_moved() {
        for count in 0..200 {
            assert!(ahead(0..count, drop).eq(0..count));
        }
    }
}
