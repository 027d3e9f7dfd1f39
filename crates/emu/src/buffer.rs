//! Global memory that the threads share.

use std::fmt;
use std::io::{self, Read, Write};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use crate::Error;

/// Files are moved in pieces of this many bytes.
const PIECE: usize = 1 << 16;

/// Bytes in the GPU's global memory. Several launches may use one in turn.
pub struct Buffer {
    words: Vec<AtomicU32>,
    size: usize,
}

impl Buffer {
    /// No buffer has more bytes than this.
    pub const MAX_SIZE: u64 = 1 << 34;

    /// A buffer of zeros.
    pub fn zeroed(size: u64) -> Result<Self, Error> {
        // Asking first turns a lack of memory into an error. Zeros from `vec!` come as pages that
        // nothing has touched, so the threads that write them share that work.
        let size = reserve(&mut Vec::new(), size)?;
        Ok(Self {
            words: vec![0; size.div_ceil(4)].into_iter().map(AtomicU32::new).collect(),
            size,
        })
    }

    /// A buffer that holds `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::zeroed(bytes.len() as u64).inspect(|buffer| buffer.store(0, bytes))
    }

    /// A buffer that holds these 32-bit words. `f32::to_bits` makes one of a float.
    pub fn from_words(words: &[u32]) -> Result<Self, Error> {
        let mut own = Vec::new();
        let size = reserve(&mut own, size_of_val(words) as u64)?;
        own.extend(words.iter().copied().map(AtomicU32::new));
        Ok(Self { words: own, size })
    }

    /// A buffer that holds all that `source` gives.
    pub fn from_reader(mut source: impl Read) -> io::Result<Self> {
        let (mut buffer, mut piece) =
            (Self { words: Vec::new(), size: 0 }, Vec::with_capacity(PIECE));
        while source.by_ref().take(PIECE as u64).read_to_end(&mut piece)? != 0 {
            let size = (buffer.size + piece.len()) as u64;
            buffer.size = reserve(&mut buffer.words, size).map_err(io::Error::other)?;
            let is_last = piece.len() < PIECE;
            piece.resize(piece.len().next_multiple_of(4), 0);
            buffer.words.extend(
                piece.as_chunks().0.iter().map(|&it| AtomicU32::new(u32::from_le_bytes(it))),
            );
            if is_last {
                break;
            }
            piece.clear();
        }
        Ok(buffer)
    }

    /// How many bytes it has.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its bytes.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size];
        self.load(0, &mut bytes);
        bytes
    }

    /// Its 32-bit words. Zeros fill up the last.
    pub fn to_words(&self) -> Vec<u32> {
        self.words.iter().map(|word| word.load(Acquire)).collect()
    }

    /// Writes its bytes to `out`.
    pub fn write_to(&self, mut out: impl Write) -> io::Result<()> {
        let mut piece = vec![0; PIECE];
        (0..self.size).step_by(PIECE).try_for_each(|start| {
            let piece = &mut piece[..PIECE.min(self.size - start)];
            self.load(start, piece);
            out.write_all(piece)
        })
    }

    /// Fills `bytes` with its own from `start` on.
    pub fn read(&self, start: usize, bytes: &mut [u8]) -> Result<(), Error> {
        self.check(start, bytes.len()).map(|()| self.load(start, bytes))
    }

    /// Replaces its bytes from `start` on. If not all of them fit, none changes.
    pub fn write(&self, start: usize, bytes: &[u8]) -> Result<(), Error> {
        self.check(start, bytes.len()).map(|()| self.store(start, bytes))
    }

    fn check(&self, start: usize, count: usize) -> Result<(), Error> {
        let fits = start.checked_add(count).is_some_and(|end| end <= self.size);
        if fits { Ok(()) } else { Err(Error::Range { start, count, size: self.size }) }
    }

    /// The bytes must lie within it, here and below.
    #[inline]
    pub(crate) fn load(&self, start: usize, bytes: &mut [u8]) {
        let (whole, rest) =
            bytes.split_at_mut(if start.is_multiple_of(4) { bytes.len() / 4 * 4 } else { 0 });
        for (bytes, word) in whole.as_chunks_mut().0.iter_mut().zip(&self.words[start / 4..]) {
            *bytes = word.load(Acquire).to_le_bytes();
        }
        for (byte, at) in rest.iter_mut().zip(start + whole.len()..) {
            *byte = self.words[at / 4].load(Acquire).to_le_bytes()[at % 4];
        }
    }

    #[inline]
    pub(crate) fn store(&self, start: usize, bytes: &[u8]) {
        let (whole, rest) =
            if start.is_multiple_of(4) { bytes.as_chunks() } else { (&[][..], bytes) };
        for (bytes, word) in whole.iter().zip(&self.words[start / 4..]) {
            word.store(u32::from_le_bytes(*bytes), Release);
        }
        // Another thread may own the word's other bytes.
        for (&byte, at) in rest.iter().zip(start + 4 * whole.len()..) {
            let low = at % 4 * 8;
            self.update_word(at, |old| old & !(0xff << low) | u32::from(byte) << low);
        }
    }

    /// Changes the word that holds this byte in one step, and gives its old value.
    pub(crate) fn update_word(&self, byte: usize, change: impl Fn(u32) -> u32) -> u32 {
        let updated = self.words[byte / 4].fetch_update(AcqRel, Acquire, |old| Some(change(old)));
        updated.unwrap_or_else(|old| old)
    }
}

/// Makes room for `size` bytes in all, and gives that number.
fn reserve(words: &mut Vec<AtomicU32>, size: u64) -> Result<usize, Error> {
    let bytes = usize::try_from(size).ok().filter(|_| size <= Buffer::MAX_SIZE);
    let has_room = |bytes: &usize| words.try_reserve(bytes.div_ceil(4) - words.len()).is_ok();
    let bytes = bytes.filter(has_room);
    // The compiler may drop an allocation that nothing uses, and with it the failure.
    std::hint::black_box(words);
    bytes.ok_or(Error::OutOfMemory(size))
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} bytes)", self.size)
    }
}
