//! The bytes of a section that are not in memory: long fills, and those in a scratch file.

use std::borrow::Cow;
use std::ops::Range;

use super::shape::Sink;
use super::{Fixup, Section, align};
use crate::compact::Scratch;

/// Fewer bytes stay in memory.
const SHORTEST: usize = 1 << 12;
/// How many bytes are handed out together.
const WINDOW: u64 = 1 << 16;

/// A run of a section's bytes that it does not hold.
#[derive(Clone, Debug)]
pub struct Absence {
    offsets: Range<u64>,
    /// How many of the section's held bytes come before it.
    held: usize,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    /// Copies of a pattern.
    Fill(Box<[u8]>),
    /// What a file has from this place on.
    Stored(Scratch, u64),
}

/// Where the bytes from some offset on are found.
enum Run<'a> {
    /// From this index on among those held.
    Held(usize),
    /// This far into an absence.
    Absent(&'a Origin, u64),
}

impl Absence {
    /// How many of the section's bytes up to its end are not held.
    #[inline]
    pub(super) fn omitted(&self) -> u64 {
        self.offsets.end - self.held as u64
    }
}

impl Origin {
    /// Adds its `length` bytes from `start` on to `bytes`.
    fn append_to(&self, bytes: &mut Vec<u8>, start: u64, length: usize) {
        match self {
            Self::Fill(pattern) => {
                let skipped = (start % pattern.len() as u64) as usize;
                let copies = pattern.repeat((skipped + length).div_ceil(pattern.len()));
                bytes.extend_from_slice(&copies[skipped..skipped + length]);
            }
            Self::Stored(scratch, own) => _ = scratch.read(own + start, length, bytes),
        }
    }
}

impl Section {
    /// Adds `count` copies of `pattern` at its end.
    pub fn repeat(&mut self, pattern: &[u8], count: u64) {
        let (start, size) = (self.size(), count * pattern.len() as u64);
        if size < SHORTEST as u64 {
            return self.bytes.extend(pattern.repeat(count as usize));
        }
        let (held, origin) = (self.bytes.len(), Origin::Fill(pattern.into()));
        self.absences.push(Absence { offsets: start..start + size, held, origin });
    }

    /// Moves the bytes that it holds to `scratch`, unless they are few.
    pub fn store(&mut self, scratch: &Scratch) {
        if self.bytes.len() < SHORTEST {
            return;
        }
        let (start, total) = (scratch.store(&self.bytes), std::mem::take(&mut self.bytes).len());
        let later = self.absences.split_off(self.absences.partition_point(|it| it.held == 0));
        let mut done = 0;
        for next in later.into_iter().map(Some).chain([None]) {
            let (offset, end) = (self.size(), next.as_ref().map_or(total, |it| it.held));
            let stored = Absence {
                offsets: offset..offset + (end - done) as u64,
                held: 0,
                origin: Origin::Stored(scratch.clone(), start + done as u64),
            };
            self.absences.extend((done < end).then_some(stored));
            self.absences.extend(next.map(|it| Absence { held: 0, ..it }));
            done = end;
        }
    }

    /// Whether its contents have `length` bytes at `offset`.
    #[inline]
    pub fn holds(&self, offset: u64, length: usize) -> bool {
        offset.checked_add(length as u64).is_some_and(|end| end <= self.size() - self.zeros)
    }

    /// Where the byte at `offset` is, and how many of the `wanted` ones from there on are with it.
    #[inline]
    fn run(&self, offset: u64, wanted: usize) -> (Run<'_>, usize) {
        let up_to = |end: u64| (end - offset).min(wanted as u64) as usize;
        let passed = self.absences.partition_point(|it| it.offsets.end <= offset);
        match self.absences.get(passed) {
            Some(Absence { offsets, origin, .. }) if offsets.start <= offset => {
                (Run::Absent(origin, offset - offsets.start), up_to(offsets.end))
            }
            next => {
                let index = offset - self.absences[..passed].last().map_or(0, Absence::omitted);
                (Run::Held(index as usize), next.map_or(wanted, |it| up_to(it.offsets.start)))
            }
        }
    }

    /// The `length` bytes at `offset`, wherever they are, if it has them.
    pub fn read(&self, offset: u64, length: usize) -> Option<Cow<'_, [u8]>> {
        let mut all = self.holds(offset, length).then(Vec::new)?;
        while all.len() < length {
            match self.run(offset + all.len() as u64, length - all.len()) {
                (Run::Held(index), count) if count == length => {
                    return Some(self.bytes[index..][..count].into());
                }
                (Run::Held(index), count) => all.extend_from_slice(&self.bytes[index..][..count]),
                (Run::Absent(origin, start), count) => origin.append_to(&mut all, start, count),
            }
        }
        Some(all.into())
    }

    /// Replaces the bytes at `offset`. Returns whether it has them.
    pub fn overwrite(&mut self, offset: u64, bytes: &[u8]) -> bool {
        let (holds_them, mut done) = (self.holds(offset, bytes.len()), 0);
        while holds_them && done < bytes.len() {
            let (run, count) = self.run(offset + done as u64, bytes.len() - done);
            let own = &bytes[done..done + count];
            match run {
                Run::Held(index) => self.bytes[index..][..count].copy_from_slice(own),
                Run::Absent(Origin::Stored(scratch, start), at) => {
                    scratch.overwrite(start + at, own)
                }
                // Only a `.reloc` can lie in a fill.
                Run::Absent(Origin::Fill(_), _) => {
                    self.spell_out();
                    continue;
                }
            }
            done += count;
        }
        holds_them
    }

    /// Hands out all its bytes in order.
    pub(super) fn stream(&self, out: &mut Sink<'_>) {
        let size = self.size() - self.zeros;
        for start in (0..size).step_by(WINDOW as usize) {
            out(&self.read(start, WINDOW.min(size - start) as usize).unwrap_or_default());
        }
    }

    /// Brings all its bytes into memory.
    pub fn spell_out(&mut self) {
        if !self.absences.is_empty() {
            let mut all = Vec::with_capacity(self.size() as usize);
            self.stream(&mut |bytes| all.extend_from_slice(bytes));
            (self.bytes, self.absences) = (all, Default::default());
        }
    }

    /// Adds another's contents at its end, and returns where they start.
    pub(super) fn append(&mut self, part: Self) -> u64 {
        let start = align(self.size(), part.alignment);
        self.alignment = self.alignment.max(part.alignment);
        if self.is_implicit() {
            self.zeros = start.saturating_add(part.zeros);
        } else {
            self.repeat(&[0], start - self.size());
            self.absences.extend(part.absences.into_iter().map(|it| Absence {
                offsets: start + it.offsets.start..start + it.offsets.end,
                held: self.bytes.len() + it.held,
                ..it
            }));
            self.bytes.extend(part.bytes);
        }
        self.fixups.extend(part.fixups.drain().map(|it| Fixup { offset: start + it.offset, ..it }));
        start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_with_absences_is_like_one_without() {
        let (scratch, mut random) =
            (Scratch::new(tempfile::tempfile().unwrap()), fastrand::Rng::with_seed(2));
        let (mut section, mut plain) =
            (Section { alignment: 16, ..Section::default() }, Vec::new());
        for round in 0..400 {
            let bytes: Vec<u8> = (0..random.usize(1..9)).map(|_| random.u8(..)).collect();
            let (start, count) = (plain.len(), random.usize(..1200));
            section.repeat(&bytes, count as u64);
            section.bytes.extend(&bytes);
            plain.extend(bytes.repeat(count + 1));
            if random.u8(..5) == 0 {
                section.store(&scratch);
            }
            let last = plain.len() - 1;
            assert!(
                section.overwrite(last as u64, &[7]) && !section.overwrite(last as u64, &[8; 2])
            );
            plain[last] = 7;
            if round == 200 {
                plain = [&plain[..], &vec![0; plain.len().wrapping_neg() % 16], &plain].concat();
                section.append(section.clone());
            }
            let some = random.usize(..=start)..random.usize(start..=plain.len());
            assert!(section.read(some.start as u64, some.len()).unwrap() == &plain[some]);
        }
        assert!(section.bytes.len() < plain.len() / 10);
        assert_eq!(section.read(plain.len() as u64, 1), None);
        plain[5..].fill(3);
        section.overwrite(5, &plain[5..]);
        assert!(section.absences.is_empty() && section.bytes == plain);
    }
}
