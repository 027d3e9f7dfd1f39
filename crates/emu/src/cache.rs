//! What a thread keeps of the code. It takes a fixed amount of memory, however long the kernel is.

use std::collections::hash_map::Entry;
use std::hash::Hash;

use foldhash::HashMap;

/// Something that is made again if it was dropped.
pub(crate) trait Cached {
    /// About how much memory all of its kind may take.
    const MOST_BYTES: usize;

    /// The memory that it takes.
    fn bytes(&self) -> usize;
}

pub(crate) struct Cache<K, V> {
    known: HashMap<K, V>,
    bytes: usize,
}

impl<K: Eq + Hash, V: Cached> Cache<K, V> {
    pub fn new() -> Self {
        Self { known: HashMap::default(), bytes: 0 }
    }

    #[inline(always)]
    pub fn get_or_make<E>(&mut self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<&V, E> {
        if self.bytes > V::MOST_BYTES {
            self.thin_out();
        }
        Ok(match self.known.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => {
                let value = room.insert(make()?);
                self.bytes += value.bytes();
                value
            }
        })
    }

    /// Drops an eighth, by chance. Dropping the oldest would leave nothing of a loop that is too long.
    #[cold]
    fn thin_out(&mut self) {
        let mut chance = fastrand::Rng::with_seed(self.bytes as u64);
        for (_, value) in self.known.extract_if(|_, _| chance.u8(..8) == 0) {
            self.bytes -= value.bytes();
        }
    }
}
