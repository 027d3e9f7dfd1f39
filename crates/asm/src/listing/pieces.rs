//! Divides machine code into the lines of its listing.

use std::ops::Range;

use gfxisa_core::tables::NONE;
use gfxisa_core::{Machine, Raw};

use super::parts::Part;

const WORD: usize = size_of::<u32>();

/// An instruction, words that are none, or the odd bytes at the end. It takes three bytes, and saves
/// decoding again.
#[derive(Clone, Copy)]
pub struct Piece {
    form: [u8; 2],
    size: u8,
}

impl Piece {
    /// [`NONE`] if it is no instruction.
    #[inline]
    pub fn form(self) -> u16 {
        u16::from_ne_bytes(self.form)
    }

    #[inline]
    pub fn size(self) -> usize {
        self.size.into()
    }

    /// The instruction that it is, at the start of `bytes`.
    #[inline]
    pub fn instruction(self, bytes: &[u8]) -> Option<Raw> {
        (self.form() != NONE).then(|| Raw::new(bytes, self.form(), self.size / WORD as u8))
    }
}

/// Each piece of `range` in `code`, with its offset.
#[inline]
pub fn pieces(
    machine: Machine,
    code: &[u8],
    range: Range<usize>,
) -> impl Iterator<Item = (usize, Piece)> {
    let (code, mut end) = (&code[..range.end], range.start);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let (start, rest) = (end, code.get(end..).filter(|rest| !rest.is_empty())?);
            let (form, size) = match machine.decode(rest) {
                Ok(raw) => (raw.form, raw.length * WORD as u8),
                Err(_) if rest.len() < WORD => (NONE, rest.len() as u8),
                Err(error) => (NONE, (error.skip() / WORD * WORD) as u8),
            };
            end += usize::from(size);
            Some((start, Piece { form: form.to_ne_bytes(), size }))
        },
    )
}

/// The pieces of a file's parts, which are added in order.
#[derive(Default)]
pub struct Decoded {
    pieces: Vec<Piece>,
    /// The number of each part's first piece.
    starts: Vec<usize>,
}

impl Decoded {
    pub fn begin_part(&mut self) {
        self.starts.push(self.pieces.len());
    }

    #[inline]
    pub fn push(&mut self, piece: Piece) {
        self.pieces.push(piece);
    }

    pub fn of(&self, part: &Part) -> &[Piece] {
        let first = |part: u32| self.starts.get(part as usize).map_or(self.pieces.len(), |&it| it);
        &self.pieces[first(part.number)..first(part.number + 1)]
    }
}

/// The pieces that are still to be listed. It gives the bytes of each, and its instruction if it is one.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub code: &'a [u8],
    /// Where the first lies in `code`.
    pub offset: usize,
    pub pieces: &'a [Piece],
}

impl Walk<'_> {
    /// Steps over those that start before `offset`.
    pub fn skip_to(&mut self, offset: usize) {
        while self.offset < offset && self.next().is_some() {}
    }
}

impl Iterator for Walk<'_> {
    type Item = (Range<usize>, Option<Raw>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (piece, start) = (self.pieces.split_off_first()?, self.offset);
        self.offset += piece.size();
        Some((start..self.offset, piece.instruction(&self.code[start..])))
    }
}
