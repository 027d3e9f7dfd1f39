//! The sizes of symbols. Few have one, so they are in a list apart.

use gfxisa_object::compact::{Pack, Pile, Scratch, Stow, Stowed};

/// With so many, they go to the scratch file.
const MOST_HELD_SIZES: usize = 1 << 13;

/// In the order in which they were given.
#[derive(Default)]
pub struct Sizes(Pile<Size>);

#[derive(Clone, Copy)]
struct Size {
    symbol: usize,
    bytes: u64,
}

impl Pack for Size {
    type Short = [u32; 2];

    fn pack(self) -> Option<[u32; 2]> {
        Some([self.symbol.try_into().ok()?, self.bytes.try_into().ok()?])
    }

    fn unpack([symbol, bytes]: [u32; 2]) -> Self {
        Self { symbol: symbol as usize, bytes: bytes.into() }
    }
}

impl Stow for Size {
    fn stow(self) -> Stowed {
        [self.symbol as u64, self.bytes, 0, 0]
    }

    fn unstow([symbol, bytes, ..]: Stowed) -> Self {
        Self { symbol: symbol as usize, bytes }
    }
}

impl Sizes {
    pub fn add(&mut self, symbol: usize, bytes: u64, scratch: Option<&Scratch>) {
        self.0.push(Size { symbol, bytes });
        if let Some(scratch) = scratch.filter(|_| self.0.len() == MOST_HELD_SIZES) {
            self.0.store(scratch);
        }
    }

    /// The size of each symbol in turn, and then zeros. The last that a symbol was given counts.
    pub fn take(&mut self) -> impl Iterator<Item = u64> + use<> {
        self.0.sort_by_key(|size| size.symbol);
        let mut given = std::mem::take(&mut self.0).drain().peekable();
        (0..).map(move |symbol| {
            let own = std::iter::from_fn(|| given.next_if(|size| size.symbol == symbol));
            own.last().map_or(0, |size| size.bytes)
        })
    }
}
