//! The sizes of symbols. Few have one, so they are in a list apart.

use gfxisa_object::compact::{Paged, Scratch};

/// Each after the number of its symbol, in the order in which they were given.
pub struct Sizes(Paged<(usize, u64)>);

impl Sizes {
    pub fn new(scratch: Option<&Scratch>) -> Self {
        Self(Paged::in_file(scratch))
    }

    pub fn add(&mut self, symbol: usize, bytes: u64) {
        self.0.push((symbol, bytes));
    }

    /// The size of each symbol in turn, and then zeros. The last that a symbol was given counts.
    pub fn take(&mut self) -> impl Iterator<Item = u64> + use<> {
        let mut all = std::mem::take(&mut self.0);
        all.sort_by_key(|(symbol, _)| symbol);
        let mut given = (0..all.len()).map(move |index| all.at(index)).peekable();
        (0..).map(move |symbol| {
            let own = std::iter::from_fn(|| given.next_if(|&(own, _)| own == symbol));
            own.last().map_or(0, |(_, bytes)| bytes)
        })
    }
}
