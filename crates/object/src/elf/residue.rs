//! Keeps the bytes of a file that nothing else explains.

use std::ops::Range;

use super::shape::Sink;
use super::{Plan, Residue};
use crate::{Error, LARGEST_OUTPUT};

/// Differences with fewer equal bytes between them make one patch.
const PATCH_GAP: usize = 8;
/// So many bytes are patched together.
const WINDOW: usize = 1 << 16;

/// Bytes for some places in a file. Where they overlap, the later count.
#[derive(Clone, Debug, Default)]
pub struct Patches {
    bytes: Vec<u8>,
    /// Each one's offset in the file, and its start among `bytes`.
    places: Vec<(u64, usize)>,
}

/// A residue that fits its file.
pub(super) struct Overlay {
    patches: Patches,
    /// Their indices, in the order of their offsets.
    order: Vec<usize>,
    size: u64,
}

impl Patches {
    /// Adds one.
    pub fn push(&mut self, offset: u64, bytes: &[u8]) {
        self.places.push((offset, self.bytes.len()));
        self.bytes.extend(bytes);
    }

    /// Each with its offset.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &[u8])> {
        (0..self.places.len()).map(|index| self.at(index))
    }

    fn at(&self, index: usize) -> (u64, &[u8]) {
        let (offset, start) = self.places[index];
        let end = self.places.get(index + 1).map_or(self.bytes.len(), |next| next.1);
        (offset, &self.bytes[start..end])
    }
}

impl Residue {
    /// What turns the file of `plan` into `original`, if they differ.
    pub fn between(plan: &Plan, original: &[u8]) -> Option<Self> {
        if plan.gives(original) {
            return None;
        }
        let (mut patches, mut last): (Patches, Option<Range<usize>>) = Default::default();
        let mut add = |range: Range<usize>| patches.push(range.start as u64, &original[range]);
        let mut expected = (0..).zip(original);
        let mut compare = |rebuilt: &mut dyn Iterator<Item = &u8>| {
            for (_, (offset, _)) in rebuilt.zip(&mut expected).filter(|(own, it)| *own != it.1) {
                match &mut last {
                    Some(last) if offset - last.end < PATCH_GAP => last.end = offset + 1,
                    _ => last.replace(offset..offset + 1).into_iter().for_each(&mut add),
                }
            }
        };
        plan.stream(&mut |bytes| compare(&mut bytes.iter()));
        compare(&mut std::iter::repeat(&0));
        if let Some(last) = last {
            add(last);
        }
        Some(Self { checksum: checksum(plan), size: original.len() as u64, patches })
    }

    /// What it lays over the file of `plan`, if that is the one that was rebuilt.
    pub(super) fn over(self, plan: &Plan) -> Result<Option<Overlay>, Error> {
        if checksum(plan) != self.checksum {
            return Ok(None);
        }
        let ends = self.patches.iter().map(|(at, bytes)| at.saturating_add(bytes.len() as u64));
        let size = ends.fold(self.size, u64::max);
        if size > LARGEST_OUTPUT {
            return Err(Error::TooLarge { limit: LARGEST_OUTPUT, unit: "bytes" });
        }
        let mut order: Vec<usize> = (0..self.patches.places.len()).collect();
        order.sort_unstable_by_key(|&index| self.patches.places[index].0);
        Ok(Some(Overlay { patches: self.patches, order, size }))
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
        let (mut waiting, mut begun) = (self.order.iter().peekable(), Vec::new());
        let mut flush = |window: &mut Vec<u8>| {
            window.resize(WINDOW.min((self.size - start) as usize), 0);
            let end = start + window.len() as u64;
            let begins = |&&index: &&usize| self.patches.places[index].0 < end;
            begun.extend(std::iter::from_fn(|| waiting.next_if(begins)));
            begun.sort_unstable();
            begun.retain(|&index| self.patch(index, window, start));
            out(window);
            start = end;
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

    /// Applies a patch that has begun to `window`, which lies at `start`. Returns whether it goes on.
    fn patch(&self, index: usize, window: &mut [u8], start: u64) -> bool {
        let (offset, bytes) = self.patches.at(index);
        let rest = &bytes[start.saturating_sub(offset) as usize..];
        let room = &mut window[offset.saturating_sub(start) as usize..];
        let length = rest.len().min(room.len());
        room[..length].copy_from_slice(&rest[..length]);
        length < rest.len()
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
        Elf { header, sections: [data].into_iter().collect(), ..Elf::default() }.plan().unwrap().0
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
            let (mut expected, mut patches) = (plain.clone(), Patches::default());
            expected.resize(size, 0);
            for _ in 0..9 {
                let (offset, byte) = (random.usize(..=size), random.u8(..));
                let bytes = &mut expected[offset..random.usize(offset..=size)];
                bytes.iter_mut().enumerate().for_each(|(at, own)| *own = byte ^ at as u8);
                patches.push(offset as u64, bytes);
            }
            let checksum = crc32fast::hash(&plain);
            assert!(restored(Residue { checksum, size: size as u64, patches }) == expected);
            assert!(restored(Residue::between(&plan(), &expected).unwrap()) == expected);
        }
        assert!(Residue::between(&plan(), &plain).is_none());
        assert!(!plan().restore(Residue::default()).unwrap());
    }
}
