//! All else works with the entries of 64-bit files. Here they become those of a file's own class.

use std::borrow::Cow;
use std::fmt::Display;

use object::pod::{self, Pod};

use super::{Header, abi};
use crate::Error;

/// Takes bytes as they are made, so that no table is held whole.
pub type Sink<'a> = dyn FnMut(&[u8]) + 'a;

/// An entry as it lies in a file: runs of the 64-bit entry's bytes, each an offset and a length.
#[derive(Clone, Copy)]
pub struct Shape(&'static [(usize, usize)]);

/// The shapes of one class of files.
pub struct Shapes {
    pub file: Shape,
    pub section: Shape,
    pub segment: Shape,
    pub symbol: Shape,
    pub dynamic: Shape,
    with_addend: Shape,
    without_addend: Shape,
    /// The size of an address.
    pub address: u64,
}

const WIDE: Shapes = Shapes {
    file: Shape(&[(0, 64)]),
    section: Shape(&[(0, 64)]),
    segment: Shape(&[(0, 56)]),
    symbol: Shape(&[(0, 24)]),
    dynamic: Shape(&[(0, 16)]),
    with_addend: Shape(&[(0, 24)]),
    without_addend: Shape(&[(0, 16)]),
    address: 8,
};

const NARROW: Shapes = Shapes {
    file: Shape(&[(0, 28), (32, 4), (40, 4), (48, 16)]),
    section: Shape(&[(0, 12), (16, 4), (24, 4), (32, 4), (40, 12), (56, 4)]),
    segment: Shape(&[(0, 4), (8, 4), (16, 4), (24, 4), (32, 4), (40, 4), (4, 4), (48, 4)]),
    symbol: Shape(&[(0, 4), (8, 4), (16, 4), (4, 4)]),
    dynamic: Shape(&[(0, 4), (8, 4)]),
    with_addend: Shape(&[(0, 4), (8, 1), (12, 3), (16, 4)]),
    without_addend: Shape(&[(0, 4), (8, 1), (12, 3)]),
    address: 4,
};

impl Shapes {
    pub fn of(is_32_bit: bool) -> &'static Self {
        if is_32_bit { &NARROW } else { &WIDE }
    }

    /// That of the relocations in a section of this type.
    pub fn relocation(&self, kind: abi::SectionType) -> Shape {
        if kind == abi::SHT_REL { self.without_addend } else { self.with_addend }
    }
}

impl Header {
    pub(super) fn shapes(&self) -> &'static Shapes {
        Shapes::of(self.is_32_bit)
    }

    /// The size of an entry in a table of symbols, of relocations or for the loader.
    pub fn entry_size(&self, kind: abi::SectionType) -> u64 {
        match kind {
            abi::SHT_SYMTAB | abi::SHT_DYNSYM => self.shapes().symbol.size(),
            abi::SHT_REL | abi::SHT_RELA => self.shapes().relocation(kind).size(),
            abi::SHT_DYNAMIC => self.shapes().dynamic.size(),
            _ => 0,
        }
    }
}

impl Shape {
    pub fn size(self) -> u64 {
        self.0.iter().map(|&(_, length)| length as u64).sum()
    }

    fn places(self) -> impl Iterator<Item = usize> {
        self.0.iter().flat_map(|&(offset, length)| offset..offset + length)
    }

    /// `count` entries at `offset`, of which the file says that each has `size` bytes.
    pub fn read<'a, T: Pod>(
        self,
        file: &'a [u8],
        what: &str,
        (offset, count, size): (u64, u64, u64),
    ) -> Result<Cow<'a, [T]>, Error> {
        let fault = |cause: String| Error::damaged(what, offset, cause);
        if count != 0 && size != self.size() {
            return Err(fault(format!("an entry has {size} bytes instead of {}", self.size())));
        }
        let bytes = within(file, what, offset, count.saturating_mul(size))?;
        let misfit = |()| fault("its entries cannot be read".into());
        if self.size() == size_of::<T>() as u64 {
            return pod::slice_from_all_bytes(bytes).map(Cow::Borrowed).map_err(misfit);
        }
        let mut wide = vec![0; count as usize * size_of::<T>()];
        for (wide, own) in wide.chunks_mut(size_of::<T>()).zip(bytes.chunks(self.size() as usize)) {
            self.places().zip(own).for_each(|(place, &byte)| wide[place] = byte);
        }
        pod::slice_from_all_bytes(&wide).map(|all| all.to_vec().into()).map_err(misfit)
    }

    pub fn write<T: Pod>(self, entries: impl IntoIterator<Item = T>, out: &mut Sink<'_>) {
        for entry in entries {
            for &(offset, length) in self.0 {
                out(&pod::bytes_of(&entry)[offset..][..length]);
            }
        }
    }
}

/// The `size` bytes at `offset` of a file, which hold `what`.
pub fn within(file: &[u8], what: impl Display, offset: u64, size: u64) -> Result<&[u8], Error> {
    let rest = usize::try_from(offset).ok().and_then(|offset| file.get(offset..));
    let bytes = rest.and_then(|rest| rest.get(..size.try_into().ok()?));
    bytes.or((size == 0).then_some(&[])).ok_or_else(|| {
        let cause = format!("{size} bytes are needed, but the file ends at {:#x}", file.len());
        Error::damaged(what.to_string(), offset, cause)
    })
}
