//! A program's code and data.

use std::borrow::Cow;
use std::ops::Range;

use thin_vec::ThinVec;

use crate::compact::{Absence, Pack, Pile, Sparse, Stow, Stowed};
use crate::elf::{Relocation, Section};

/// A kind of shared data. A Catalyst binary has only constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Area {
    /// Variables with first values.
    Variables,
    /// Variables that start as zeros.
    Zeros,
    /// Constants.
    Constants,
    /// An `opencl2_sampler` for each sampler.
    Samplers,
}

impl Area {
    /// In the order of their declaration.
    pub const ALL: [Self; 4] = [Self::Variables, Self::Zeros, Self::Constants, Self::Samplers];
}

/// Code or data.
#[derive(Clone, Debug, Default)]
pub struct Blob<'a> {
    /// Its bytes, without the absences.
    pub bytes: Cow<'a, [u8]>,
    /// In order. One that was read has none.
    pub absences: ThinVec<Absence>,
    /// Its size, if it takes no room in the file.
    pub zeros: u64,
    /// Its alignment, where that can be chosen.
    pub alignment: u64,
    /// The places in it that the driver fills in, in order.
    pub links: Pile<Link>,
}

impl<'a> Blob<'a> {
    /// The bytes that `all` has at `offsets`.
    pub fn within(all: Sparse<'a>, offsets: Range<u64>) -> Self {
        if all.absences.is_empty() {
            return all.held[offsets.start as usize..offsets.end as usize].into();
        }
        let mut section = Section::default();
        section.extend_from(all, offsets);
        section.into()
    }

    /// Its bytes, wherever they are.
    pub fn contents(&self) -> Sparse<'_> {
        Sparse { held: &self.bytes, absences: &self.absences }
    }
}

impl<'a> From<&'a [u8]> for Blob<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self { bytes: bytes.into(), ..Self::default() }
    }
}

impl From<Section> for Blob<'_> {
    fn from(Section { bytes, absences, zeros, .. }: Section) -> Self {
        Self { bytes: bytes.into(), absences, zeros, ..Self::default() }
    }
}

/// A relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// Where it lies.
    pub offset: u64,
    /// What is put there.
    pub kind: Relocation,
    /// The area that it leads to.
    pub area: Area,
    /// The offset in that.
    pub addend: i64,
}

impl Pack for Link {
    type Short = (u32, u16, Area, i32);

    fn pack(self) -> Option<Self::Short> {
        let (offset, kind) = (self.offset.try_into().ok()?, self.kind.0.try_into().ok()?);
        Some((offset, kind, self.area, self.addend.try_into().ok()?))
    }

    fn unpack((offset, kind, area, addend): Self::Short) -> Self {
        Self { offset: offset.into(), kind: Relocation(kind.into()), area, addend: addend.into() }
    }
}

impl Stow for Link {
    fn stow(self) -> Stowed {
        [self.offset, self.kind.0.into(), self.area as u64, self.addend as u64]
    }

    fn unstow([offset, kind, area, addend]: Stowed) -> Self {
        let (kind, area) = (Relocation(kind as u32), Area::ALL[area as usize]);
        Self { offset, kind, area, addend: addend as i64 }
    }
}
