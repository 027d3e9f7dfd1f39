//! Bytes of which some are not in memory: long fills, and those in a scratch file.

use std::borrow::Cow;
use std::ops::Range;

use gfxisa_core::Words;
use gfxisa_isa::{DecodeError, Instruction, Isa};

use super::Scratch;

/// How many bytes are brought into memory together.
const WINDOW: usize = 1 << 16;

/// A view of such bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sparse<'a> {
    /// Those in memory.
    pub held: &'a [u8],
    /// The others, in order.
    pub absences: &'a [Absence],
}

/// A run of bytes that are not in memory.
#[derive(Clone, Debug)]
pub struct Absence {
    pub(crate) offsets: Range<u64>,
    /// How many of the held bytes come before it.
    pub(crate) held: usize,
    pub(crate) origin: Origin,
}

#[derive(Clone, Debug)]
pub(crate) enum Origin {
    /// Copies of a pattern.
    Fill(Box<[u8]>),
    /// What a file has from this place on.
    Stored(Scratch, u64),
}

/// Where some bytes are found.
pub(crate) enum Run {
    /// At these indices among those held.
    Held(Range<usize>),
    /// So many of them are the first of this.
    Absent(Origin, usize),
}

impl Absence {
    /// How many of the bytes up to its end are not held.
    #[inline]
    fn omitted(&self) -> u64 {
        self.offsets.end - self.held as u64
    }
}

impl Origin {
    fn without_first(&self, count: u64) -> Self {
        match self {
            Self::Fill(pattern) => {
                let (first, rest) = pattern.split_at((count % pattern.len() as u64) as usize);
                Self::Fill([rest, first].concat().into())
            }
            Self::Stored(scratch, start) => Self::Stored(scratch.clone(), start + count),
        }
    }

    /// Adds its first `length` bytes to `bytes`.
    pub(crate) fn append_to(&self, bytes: &mut Vec<u8>, length: usize) {
        match self {
            Self::Fill(pattern) => {
                bytes.extend_from_slice(&pattern.repeat(length.div_ceil(pattern.len()))[..length]);
            }
            // A failure shows in the file's check.
            Self::Stored(scratch, start) => {
                bytes.extend(scratch.read(*start, length).unwrap_or_else(|| vec![0; length]))
            }
        }
    }
}

impl Run {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Held(indices) => indices.len(),
            Self::Absent(_, length) => *length,
        }
    }
}

impl<'a> From<&'a [u8]> for Sparse<'a> {
    fn from(held: &'a [u8]) -> Self {
        Self { held, absences: &[] }
    }
}

impl<'a> Sparse<'a> {
    /// How many bytes it has.
    #[inline]
    pub fn size(self) -> u64 {
        self.held.len() as u64 + self.absences.last().map_or(0, Absence::omitted)
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.size() == 0
    }

    /// Whether it has `length` bytes at `offset`.
    #[inline]
    pub fn holds(self, offset: u64, length: usize) -> bool {
        offset.checked_add(length as u64).is_some_and(|end| end <= self.size())
    }

    /// The first run of the bytes at `offsets`, which it has.
    #[inline]
    pub(crate) fn run(self, offsets: Range<u64>) -> Run {
        let up_to = |end: u64| (end.min(offsets.end) - offsets.start) as usize;
        let passed = self.absences.partition_point(|it| it.offsets.end <= offsets.start);
        match self.absences.get(passed) {
            Some(Absence { offsets: own, origin, .. }) if own.start <= offsets.start => {
                Run::Absent(origin.without_first(offsets.start - own.start), up_to(own.end))
            }
            next => {
                let omitted = self.absences[..passed].last().map_or(0, Absence::omitted);
                let first = (offsets.start - omitted) as usize;
                Run::Held(first..first + up_to(next.map_or(u64::MAX, |it| it.offsets.start)))
            }
        }
    }

    /// Each run of those in turn.
    pub(crate) fn runs(self, mut offsets: Range<u64>) -> impl Iterator<Item = Run> {
        std::iter::from_fn(move || {
            let run = (!offsets.is_empty()).then(|| self.run(offsets.clone()))?;
            offsets.start += run.len() as u64;
            Some(run)
        })
    }

    /// The `length` bytes at `offset`, if it has them.
    pub fn read(self, offset: u64, length: usize) -> Option<Cow<'a, [u8]>> {
        let mut all = self.holds(offset, length).then(Vec::new)?;
        for run in self.runs(offset..offset + length as u64) {
            match run {
                Run::Held(indices) if indices.len() == length => {
                    return Some(self.held[indices].into());
                }
                Run::Held(indices) => all.extend_from_slice(&self.held[indices]),
                Run::Absent(origin, count) => origin.append_to(&mut all, count),
            }
        }
        Some(all.into())
    }

    /// All its bytes in order, some at a time.
    pub fn windows(self) -> impl Iterator<Item = Cow<'a, [u8]>> {
        let starts = (0..self.size()).step_by(WINDOW);
        starts.filter_map(move |start| {
            self.read(start, (self.size() - start).min(WINDOW as u64) as usize)
        })
    }

    /// Shows what the bytes at `offsets` decode to, each with its offset. It has those bytes.
    pub fn decode(
        self,
        isa: Isa,
        mut offsets: Range<u64>,
        mut show: impl FnMut(u64, Result<Instruction, DecodeError>),
    ) {
        while !offsets.is_empty() {
            // The last instruction that starts within the window is whole too.
            let length = (offsets.end - offsets.start).min((WINDOW + size_of::<Words>()) as u64);
            let (code, mut passed) = (self.read(offsets.start, length as usize), length);
            for (offset, decoded) in isa.instructions(&code.unwrap_or_default()) {
                if offset >= WINDOW {
                    passed = offset as u64;
                    break;
                }
                show(offsets.start + offset as u64, decoded);
            }
            offsets.start += passed;
        }
    }
}

#[cfg(test)]
mod tests {
    use gfxisa_isa::Target;

    use super::*;

    #[test]
    fn code_decodes_in_windows_as_it_does_whole() {
        let (isa, mut code) = (Isa::new(Target::GFX1201), vec![0; 8 * WINDOW + 3]);
        fastrand::Rng::with_seed(3).fill(&mut code);
        let mut seen = Vec::new();
        let show = |offset: u64, decoded| seen.push((offset as usize - 4, decoded));
        Sparse::from(&code[..]).decode(isa, 4..code.len() as u64, show);
        assert!(seen.into_iter().eq(isa.instructions(&code[4..])));
    }
}
