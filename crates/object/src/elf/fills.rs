//! Long repetitions in a section, which are spelt out only on their way to a file.

use std::ops::Range;

use super::shape::Sink;
use super::{Fixup, Section, align};

/// A shorter repetition is among a section's bytes.
const SHORTEST: u64 = 1 << 10;
/// How many copies of a pattern are written together.
const COPIES_AT_ONCE: u64 = 1 << 12;

/// Further copies of a pattern. The first is among the section's bytes.
#[derive(Clone, Debug)]
pub struct Fill {
    /// Where that lies among them.
    pattern: Range<usize>,
    /// The offsets in the section that the copies take.
    copies: Range<u64>,
}

impl Fill {
    /// How many of the section's bytes up to its end are not held.
    #[inline]
    pub(super) fn omitted(&self) -> u64 {
        self.copies.end - self.pattern.end as u64
    }
}

impl Section {
    /// Adds `count` copies of `pattern` at its end.
    pub fn repeat(&mut self, pattern: &[u8], count: u64) {
        let size = count * pattern.len() as u64;
        if size < SHORTEST {
            return self.bytes.extend(pattern.repeat(count as usize));
        }
        let (first, end) = (self.bytes.len(), self.size() + size);
        self.bytes.extend(pattern);
        self.fills.push(Fill { pattern: first..self.bytes.len(), copies: self.size()..end });
    }

    /// The indices in `bytes` of what lies from `offset` up to the next fill, unless that is in one.
    /// Without a next one, they run up to `length`.
    #[inline]
    pub(super) fn held(&self, offset: u64, length: usize) -> Option<Range<usize>> {
        let passed = self.fills.partition_point(|fill| fill.copies.end <= offset);
        let start = offset - self.fills[..passed].last().map_or(0, Fill::omitted);
        let end = self.fills.get(passed).map_or(length, |next| next.pattern.end);
        Some(usize::try_from(start).ok().filter(|&start| start <= end)?..end)
    }

    /// Its bytes from `offset` up to the next fill.
    #[inline]
    pub fn rest(&self, offset: u64) -> Option<&[u8]> {
        Some(&self.bytes[self.held(offset, self.bytes.len())?])
    }

    /// The same, to change them.
    #[inline]
    pub fn rest_mut(&mut self, offset: u64) -> Option<&mut [u8]> {
        self.held(offset, self.bytes.len()).map(|held| &mut self.bytes[held])
    }

    /// Hands out all its bytes in order.
    pub(super) fn stream(&self, out: &mut Sink<'_>) {
        let mut done = 0;
        for Fill { pattern, copies } in &self.fills {
            out(&self.bytes[std::mem::replace(&mut done, pattern.end)..pattern.end]);
            let count = (copies.end - copies.start) / pattern.len() as u64;
            let some = self.bytes[pattern.clone()].repeat(count.min(COPIES_AT_ONCE) as usize);
            for start in copies.clone().step_by(some.len().max(1)) {
                out(&some[..some.len().min((copies.end - start) as usize)]);
            }
        }
        out(&self.bytes[done..]);
    }

    /// Puts its fills among its bytes.
    pub fn spell_out(&mut self) {
        if !self.fills.is_empty() {
            let mut all = Vec::with_capacity(self.size() as usize);
            self.stream(&mut |bytes| all.extend_from_slice(bytes));
            (self.bytes, self.fills) = (all, Vec::new());
        }
    }

    /// Adds another's contents at its end, and returns where they start.
    pub(super) fn append(&mut self, part: Self) -> u64 {
        let start = align(self.size(), part.alignment);
        self.alignment = self.alignment.max(part.alignment);
        if self.is_implicit() {
            self.zeros = start.saturating_add(part.zeros);
        } else {
            self.bytes.resize(self.bytes.len() + (start - self.size()) as usize, 0);
            let first = self.bytes.len();
            self.fills.extend(part.fills.into_iter().map(|Fill { pattern, copies }| Fill {
                pattern: first + pattern.start..first + pattern.end,
                copies: start + copies.start..start + copies.end,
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
    fn a_section_with_fills_is_like_one_without() {
        let (mut part, mut plain) = (Section { alignment: 16, ..Section::default() }, Vec::new());
        for (pattern, count) in [("a", 3), ("bcd", 5000), ("e", 1024), ("fg", 2), ("h", 9000)] {
            part.repeat(pattern.as_bytes(), count);
            plain.extend(pattern.repeat(count as usize).bytes());
        }
        let mut whole = part.clone();
        plain = [&plain[..], &vec![0; plain.len().wrapping_neg() % 16], &plain].concat();
        whole.append(part);
        assert_eq!(whole.size(), plain.len() as u64);
        let held = (0..=plain.len() + 1).filter_map(|at| Some((at, whole.rest(at as u64)?)));
        assert!(held.clone().all(|(at, rest)| plain[at..].starts_with(rest)));
        assert_eq!(held.filter(|it| !it.1.is_empty()).count(), whole.bytes.len());
        whole.spell_out();
        assert!(whole.bytes == plain);
    }
}
