//! Keeps the bytes of a file that nothing else explains.

use std::ops::Range;

use rangemap::RangeMap;

use super::shape::Sink;
use super::{Plan, Residue};
use crate::{Error, LARGEST_OUTPUT};

/// Differences with fewer equal bytes between them make one patch.
const PATCH_GAP: usize = 8;
/// So many bytes are patched together.
const WINDOW: usize = 1 << 16;

/// A residue that fits its file.
pub(super) struct Overlay {
    patches: Vec<(u64, Vec<u8>)>,
    /// The index of the patch that gives some bytes. Where they overlap, the last counts.
    cover: RangeMap<u64, usize>,
    size: u64,
}

impl Residue {
    /// What turns the file of `plan` into `original`, if they differ.
    pub fn between(plan: &Plan, original: &[u8]) -> Option<Self> {
        if plan.gives(original) {
            return None;
        }
        let (mut ranges, mut expected): (Vec<Range<usize>>, _) = (Vec::new(), (0..).zip(original));
        let mut compare = |rebuilt: &mut dyn Iterator<Item = &u8>| {
            for (_, (offset, _)) in rebuilt.zip(&mut expected).filter(|(own, it)| *own != it.1) {
                match ranges.last_mut() {
                    Some(last) if offset - last.end < PATCH_GAP => last.end = offset + 1,
                    _ => ranges.push(offset..offset + 1),
                }
            }
        };
        plan.stream(&mut |bytes| compare(&mut bytes.iter()));
        compare(&mut std::iter::repeat(&0));
        let patches = ranges.into_iter().map(|it| (it.start as u64, original[it].to_vec()));
        let (checksum, size) = (checksum(plan), original.len() as u64);
        Some(Self { checksum, size, patches: patches.collect() })
    }

    /// What it lays over the file of `plan`, if that is the one that was rebuilt.
    pub(super) fn over(self, plan: &Plan) -> Result<Option<Overlay>, Error> {
        if checksum(plan) != self.checksum {
            return Ok(None);
        }
        let ranges = self.patches.iter().map(|(at, it)| *at..at.saturating_add(it.len() as u64));
        let size = ranges.clone().map(|range| range.end).fold(self.size, u64::max);
        if size > LARGEST_OUTPUT {
            return Err(Error::TooLarge { limit: LARGEST_OUTPUT, unit: "bytes" });
        }
        let cover = ranges.zip(0..).filter(|(range, _)| !range.is_empty()).collect();
        Ok(Some(Overlay { patches: self.patches, cover, size }))
    }
}

fn checksum(plan: &Plan) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    plan.stream(&mut |bytes| hasher.update(bytes));
    hasher.finalize()
}

impl Overlay {
    /// The size of the file.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Hands out what `rebuild` does, with the patches, and cut or padded to its size.
    pub fn stream(&self, rebuild: impl FnOnce(&mut Sink<'_>), out: &mut Sink<'_>) {
        let (mut window, mut start) = (Vec::with_capacity(WINDOW), 0);
        let mut flush = |window: &mut Vec<u8>| {
            window.resize(WINDOW.min((self.size - start) as usize), 0);
            self.patch(window, start);
            out(window);
            start += window.len() as u64;
            window.clear();
            start < self.size
        };
        rebuild(&mut |mut bytes| {
            while let Some(rest) = bytes.get(WINDOW - window.len()..) {
                window.extend(&bytes[..bytes.len() - rest.len()]);
                flush(&mut window);
                bytes = rest;
            }
            window.extend(bytes);
        });
        while flush(&mut window) {}
    }

    /// `window` lies at `start` in the file.
    fn patch(&self, window: &mut [u8], start: u64) {
        let end = start + window.len() as u64;
        for (range, &index) in self.cover.overlapping(start..end) {
            let ((offset, bytes), first) = (&self.patches[index], range.start.max(start));
            let own = &bytes[(first - offset) as usize..(range.end.min(end) - offset) as usize];
            window[(first - start) as usize..][..own.len()].copy_from_slice(own);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::elf::{Elf, Header, Section, abi};

    fn plan() -> Plan {
        let mut data = Section::new(".data", abi::SHT_PROGBITS, abi::SHF_ALLOC);
        data.repeat(b"abc", WINDOW as u64);
        let header = Header { kind: abi::ET_REL, ..Header::default() };
        Elf { header, sections: vec![data], ..Elf::default() }.plan().unwrap().0
    }

    #[test]
    fn patches_in_any_order_give_a_file_of_any_size() {
        let (plain, mut random) = (plan().bytes(), fastrand::Rng::with_seed(7));
        let restored = |residue: Residue| {
            let mut plan = plan();
            assert!(plan.restore(residue).unwrap());
            plan.bytes()
        };
        for size in [0, 9, WINDOW, 2 * WINDOW + 1, plain.len(), 6 * WINDOW] {
            let (mut expected, mut patches) = (plain.clone(), Vec::new());
            expected.resize(size, 0);
            for _ in 0..9 {
                let (offset, byte) = (random.usize(..=size), random.u8(..));
                let bytes = &mut expected[offset..random.usize(offset..=size)];
                bytes.iter_mut().enumerate().for_each(|(at, own)| *own = byte ^ at as u8);
                patches.push((offset as u64, bytes.to_vec()));
            }
            let checksum = crc32fast::hash(&plain);
            assert!(restored(Residue { checksum, size: size as u64, patches }) == expected);
            assert!(restored(Residue::between(&plan(), &expected).unwrap()) == expected);
        }
        assert!(Residue::between(&plan(), &plain).is_none());
        assert!(!plan().restore(Residue::default()).unwrap());
    }
}
