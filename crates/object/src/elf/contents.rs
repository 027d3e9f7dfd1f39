//! Changes the contents of a section, which need not all be in memory.

use std::ops::Range;

use super::{Fixup, Section, align};
use crate::compact::{Absence, Origin, Run, Scratch, Sparse};

/// A shorter repetition is spelt out.
const SHORTEST_FILL: u64 = 1 << 12;
/// Fewer bytes take no more room than the note of where they went.
const LEAST_STORED: usize = 1 << 7;
/// A section that gathers bytes stores them once it holds more.
const MOST_GATHERED: usize = 1 << 19;
/// It copies a shorter absence, since it may be given very many.
const LEAST_SHARED: usize = 1 << 14;

impl Section {
    /// Its bytes, wherever they are.
    #[inline]
    pub fn contents(&self) -> Sparse<'_> {
        Sparse { held: &self.bytes, absences: &self.absences }
    }

    fn add_absent(&mut self, origin: Origin, size: u64) {
        let start = self.contents().size();
        // Most sections have only one.
        self.absences.reserve_exact(self.absences.is_empty().into());
        self.absences.push(Absence {
            offsets: start..start + size,
            held: self.bytes.len(),
            origin,
        });
    }

    /// Adds `count` copies of `pattern` at its end.
    pub fn repeat(&mut self, pattern: &[u8], count: u64) {
        match count * pattern.len() as u64 {
            size if size < SHORTEST_FILL => self.bytes.extend(pattern.repeat(count as usize)),
            size => self.add_absent(Origin::Fill(pattern.into()), size),
        }
    }

    /// Adds the bytes that `other` has at `offsets`. Those in a scratch file are shared, and not copied.
    pub fn extend_from(&mut self, other: Sparse<'_>, offsets: Range<u64>) {
        for run in other.runs(offsets) {
            match run {
                Run::Held(indices) => self.bytes.extend_from_slice(&other.held[indices]),
                Run::Absent(origin, size) => self.add_absent(origin, size as u64),
            }
        }
    }

    /// The same for all of them.
    pub fn extend(&mut self, other: Sparse<'_>) {
        self.extend_from(other, 0..other.size());
    }

    /// The same for a section that is made of very many parts. With `scratch`, it holds few bytes and
    /// has few absences. Returns where they lie in it.
    pub fn gather(&mut self, other: Sparse<'_>, scratch: Option<&Scratch>) -> Range<u64> {
        let offsets = self.size()..self.size() + other.size();
        let Some(scratch) = scratch else {
            self.extend(other);
            return offsets;
        };
        for run in other.runs(0..other.size()) {
            match run {
                Run::Held(indices) => self.bytes.extend_from_slice(&other.held[indices]),
                Run::Absent(origin, size @ ..LEAST_SHARED) => {
                    origin.append_to(&mut self.bytes, size)
                }
                Run::Absent(origin, size) => self.add_absent(origin, size as u64),
            }
            if self.bytes.len() > MOST_GATHERED {
                self.store(scratch);
            }
        }
        offsets
    }

    /// Moves the bytes that it holds to `scratch`, unless they are few.
    pub fn store(&mut self, scratch: &Scratch) {
        let stored = (self.bytes.len() >= LEAST_STORED).then(|| scratch.store(&self.bytes));
        let Some(start) = stored.flatten() else { return };
        let total = std::mem::take(&mut self.bytes).len();
        let later = self.absences.split_off(self.absences.partition_point(|it| it.held == 0));
        let mut done = 0;
        for next in later.into_iter().map(Some).chain([None]) {
            let end = next.as_ref().map_or(total, |it| it.held);
            if done < end {
                self.add_absent(
                    Origin::Stored(scratch.clone(), start + done as u64),
                    (end - done) as u64,
                );
            }
            self.absences.extend(next.map(|it| Absence { held: 0, ..it }));
            done = end;
        }
    }

    /// If `offset` lies in a fill, spells that out in `scratch`, where it can be changed.
    pub fn store_fill(&mut self, offset: u64, scratch: &Scratch) {
        let index = self.absences.partition_point(|it| it.offsets.end <= offset);
        if let Some(Absence { offsets, origin: origin @ Origin::Fill(_), .. }) =
            self.absences.get_mut(index)
            && offsets.contains(&offset)
        {
            let alone = [Absence {
                offsets: 0..offsets.end - offsets.start,
                held: 0,
                origin: origin.clone(),
            }];
            let starts =
                Sparse { held: &[], absences: &alone }.windows().map(|it| scratch.store(&it));
            if let Some(&[start, ..]) = starts.collect::<Option<Vec<u64>>>().as_deref() {
                *origin = Origin::Stored(scratch.clone(), start);
            }
        }
    }

    /// Replaces the bytes at `offset`. Returns whether it has them. If some lie in a fill, all come into memory.
    pub fn overwrite(&mut self, offset: u64, mut bytes: &[u8]) -> bool {
        let holds_them = self.contents().holds(offset, bytes.len());
        let end = offset.wrapping_add(bytes.len() as u64);
        while holds_them && !bytes.is_empty() {
            let run = self.contents().run(end - bytes.len() as u64..end);
            let (own, rest) = bytes.split_at(run.len());
            match run {
                Run::Held(indices) => self.bytes[indices].copy_from_slice(own),
                Run::Absent(Origin::Stored(scratch, start), _) => scratch.overwrite(start, own),
                Run::Absent(Origin::Fill(_), _) => {
                    self.spell_out();
                    continue;
                }
            }
            bytes = rest;
        }
        holds_them
    }

    /// Brings all its bytes into memory, and returns them.
    pub fn spell_out(&mut self) -> &mut [u8] {
        if !self.absences.is_empty() {
            let mut all = Vec::with_capacity(self.size() as usize);
            self.contents().windows().for_each(|bytes| all.extend_from_slice(&bytes));
            (self.bytes, self.absences) = (all, Default::default());
        }
        &mut self.bytes
    }

    /// Adds another's contents at its end, and returns where they start.
    pub(super) fn append(&mut self, part: Self, scratch: Option<&Scratch>) -> u64 {
        let start = align(self.size(), part.alignment);
        self.alignment = self.alignment.max(part.alignment);
        if self.is_implicit() {
            self.zeros = start.saturating_add(part.zeros);
        } else {
            self.repeat(&[0], start - self.size());
            self.gather(part.contents(), scratch);
        }
        self.fixups.append(part.fixups, scratch, |it| Fixup { offset: start + it.offset, ..it });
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
                section.store_fill(random.u64(..=start as u64), &scratch);
            }
            let last = plain.len() - 1;
            assert!(
                section.overwrite(last as u64, &[7]) && !section.overwrite(last as u64, &[8; 2])
            );
            plain[last] = 7;
            if round == 200 {
                plain = [&plain[..], &vec![0; plain.len().wrapping_neg() % 16], &plain].concat();
                section.append(section.clone(), None);
            }
            let some = random.usize(..=start)..random.usize(start..=plain.len());
            assert!(
                section.contents().read(some.start as u64, some.len()).unwrap() == &plain[some]
            );
        }
        assert!(section.bytes.len() < plain.len() / 10);
        assert_eq!(section.contents().read(plain.len() as u64, 1), None);
        plain[5..].fill(3);
        section.overwrite(5, &plain[5..]);
        assert!(section.absences.is_empty() && section.bytes == plain);
    }
}
