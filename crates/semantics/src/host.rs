//! The memory that a wave reaches, and what can go wrong while it runs.

use core::fmt;

use crate::Barriers;

/// Some byte of an access lies in no memory that allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unmapped;

impl fmt::Display for Unmapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no memory allows this access")
    }
}

impl core::error::Error for Unmapped {}

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Space {
    /// The memory that all waves share. Buffers and private memory lie in it too.
    Global,
    /// The work-group's local data share.
    Local,
}

/// The memory that a wave reaches. Without its own methods, a type has none.
pub trait Memory {
    /// Fills `bytes` from global memory. If a read or a write for several lanes is refused, each
    /// lane tries its own.
    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), Unmapped> {
        let _ = (address, bytes);
        Err(Unmapped)
    }

    /// Stores `bytes` in global memory.
    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Unmapped> {
        let _ = (address, bytes);
        Err(Unmapped)
    }

    /// Replaces the number of `size` bytes, 4 or 8, in global memory by what `change` makes of it,
    /// and gives the old one. Replace this method if waves run on several threads.
    fn update(
        &mut self,
        address: u64,
        size: usize,
        change: &dyn Fn(u64) -> u64,
    ) -> Result<u64, Unmapped> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes[..size])?;
        let old = u64::from_le_bytes(bytes);
        self.write(address, &change(old).to_le_bytes()[..size]).map(|()| old)
    }

    /// The work-group's local memory. Beyond its end, loads give zero and stores are dropped.
    fn local(&mut self) -> &mut [u8] {
        &mut []
    }

    /// The work-group's barriers. Without them the wave is alone, and none holds it up.
    fn barriers(&mut self) -> Option<&mut Barriers> {
        None
    }

    /// Whether it wants [`stored`](Self::stored) for every lane. If not, the accesses of several lanes
    /// may come as one, and without that call.
    fn hears_of_stores(&self) -> bool {
        false
    }

    /// Is told of each store after it is made, for a trace. The scalar unit has no lane.
    fn stored(&mut self, lane: Option<usize>, space: Space, address: u64, bytes: &[u8]) {
        let _ = (lane, space, address, bytes);
    }
}

/// An access to global memory that [`Memory`] refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Its first byte.
    pub address: u64,
    /// How many bytes it has.
    pub size: u8,
    /// The lane that made it. The scalar unit has none.
    pub lane: Option<u8>,
    /// Whether it is a store or an atomic operation.
    pub is_write: bool,
}
