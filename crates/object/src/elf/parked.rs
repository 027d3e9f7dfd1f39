//! A section as plain values, which can go to a scratch file.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use smol_str::SmolStr;

use super::{Section, abi};
use crate::compact::{Absence, Origin, ParkedPile, Pile, Scratch};

/// A section that holds more bytes stores them apart.
const MOST_PARKED: usize = 1 << 8;

#[derive(Serialize, Deserialize)]
pub struct ParkedSection {
    name: SmolStr,
    kind: u32,
    /// The flags, the size of an entry, the alignment, the zeros, the address and the offset.
    numbers: [u64; 6],
    bytes: ByteBuf,
    absences: Vec<(Range<u64>, usize, ParkedOrigin)>,
    fixups: ParkedPile,
}

#[derive(Serialize, Deserialize)]
enum ParkedOrigin {
    Fill(Box<[u8]>),
    Stored(u64),
}

impl Section {
    /// All that it has stored must be in `scratch`.
    pub(super) fn park(&mut self, scratch: &Scratch) -> ParkedSection {
        if self.bytes.len() > MOST_PARKED {
            self.store(scratch);
        }
        let parked = |Absence { offsets, held, origin }: &Absence| {
            let origin = match origin {
                Origin::Fill(pattern) => ParkedOrigin::Fill(pattern.clone()),
                &Origin::Stored(_, start) => ParkedOrigin::Stored(start),
            };
            (offsets.clone(), *held, origin)
        };
        let Self { kind, flags, entry_size, alignment, zeros, address, offset, .. } = *self;
        ParkedSection {
            name: self.name.clone(),
            kind: kind.0,
            numbers: [flags.0, entry_size, alignment, zeros, address, offset],
            bytes: self.bytes.clone().into(),
            absences: self.absences.iter().map(parked).collect(),
            fixups: self.fixups.park(scratch),
        }
    }
}

impl ParkedSection {
    pub fn fetch(self, scratch: &Scratch) -> Section {
        let [flags, entry_size, alignment, zeros, address, offset] = self.numbers;
        let absence = |(offsets, held, origin): (Range<u64>, usize, ParkedOrigin)| {
            let origin = match origin {
                ParkedOrigin::Fill(pattern) => Origin::Fill(pattern),
                ParkedOrigin::Stored(start) => Origin::Stored(scratch.clone(), start),
            };
            Absence { offsets, held, origin }
        };
        Section {
            name: self.name,
            kind: abi::SectionType(self.kind),
            flags: abi::SectionFlags(flags),
            entry_size,
            alignment,
            bytes: self.bytes.into_vec(),
            absences: self.absences.into_iter().map(absence).collect(),
            zeros,
            fixups: Pile::unpark(self.fixups, scratch),
            address,
            offset,
        }
    }
}
