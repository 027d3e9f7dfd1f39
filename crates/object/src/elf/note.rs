//! Notes.

use std::borrow::Cow;
use std::ops::Range;

use super::{Elf, Section, abi};
use crate::compact::Sparse;

const HEADER: usize = 12;

/// A note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note<'a> {
    /// Who defines its type, with the closing zero.
    pub owner: &'a [u8],
    /// Its type.
    pub kind: u32,
    /// Its contents.
    pub body: &'a [u8],
}

/// What the start of a note says of it.
struct Outline {
    kind: u32,
    owner: Range<usize>,
    body: Range<usize>,
}

impl Outline {
    fn read(bytes: &[u8]) -> Option<Self> {
        let [owner, body, kind] = bytes.as_chunks().0.first_chunk()?.map(u32::from_le_bytes);
        let owner = HEADER..HEADER.checked_add(owner as usize)?;
        let start = owner.end.checked_next_multiple_of(4)?;
        Some(Self { kind, owner, body: start..start.checked_add(body as usize)? })
    }
}

impl<'a> Note<'a> {
    /// The note at the start of `bytes`, if there is a whole one.
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let Outline { kind, owner, body } = Outline::read(bytes)?;
        Some(Self { owner: bytes.get(owner)?, kind, body: bytes.get(body)? })
    }

    /// Each note at the start of `bytes`, with its offset.
    pub fn all(bytes: &'a [u8]) -> impl Iterator<Item = (usize, Self)> {
        let at = move |offset: usize| Some((offset, Self::read(bytes.get(offset..)?)?));
        std::iter::successors(at(0), move |(offset, note)| at(offset + note.size()))
    }

    /// Its size, with padding.
    pub fn size(&self) -> usize {
        HEADER + self.owner.len().next_multiple_of(4) + self.body.len().next_multiple_of(4)
    }

    /// Its bytes, with padding.
    pub fn to_bytes(&self) -> Vec<u8> {
        Self::around(self.owner, self.kind, self.body.into()).bytes
    }

    /// The same for a body that need not be in memory.
    pub fn around(owner: &[u8], kind: u32, body: Sparse<'_>) -> Section {
        let header = [owner.len() as u32, body.size() as u32, kind];
        let mut note =
            Section { bytes: header.map(u32::to_le_bytes).concat(), ..Section::default() };
        for part in [owner.into(), body] {
            note.extend(part);
            note.repeat(&[0], part.size().wrapping_neg() % 4);
        }
        note
    }
}

impl Elf {
    /// The bytes of each note with one of these types, and its offset in the file. The others may be
    /// large, and stay where they are.
    pub(crate) fn notes_of(&self, kinds: [u32; 2]) -> impl Iterator<Item = (u64, Cow<'_, [u8]>)> {
        let places = (0..self.sections.len())
            .filter(|&it| self.sections.at(it).kind == abi::SHT_NOTE)
            .flat_map(move |index| {
                let at = move |offset: u64| {
                    Some((
                        index,
                        offset,
                        Outline::read(&self.sections.at(index).contents().read(offset, HEADER)?)?,
                    ))
                };
                std::iter::successors(at(0), move |(_, offset, it)| {
                    at((offset + it.body.end as u64).next_multiple_of(4))
                })
            });
        places.filter(move |(.., it)| kinds.contains(&it.kind)).filter_map(|(index, offset, it)| {
            let section = &self.sections[index];
            Some((section.offset + offset, section.contents().read(offset, it.body.end)?))
        })
    }

    /// The notes of all sections of a file that was read, each with its offset in that.
    pub fn notes(&self) -> impl Iterator<Item = (u64, Note<'_>)> {
        let sections = self.sections.iter().filter(|section| section.kind == abi::SHT_NOTE);
        sections.flat_map(|it| {
            Note::all(&it.bytes).map(|(offset, note)| (it.offset + offset as u64, note))
        })
    }
}
