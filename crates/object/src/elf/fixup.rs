//! The places in a section that need an address.

use super::entries::{code_of, referent_of};
use super::{Referent, Relocation, Section};
use crate::compact::{Pack, Packed, Stow, Stowed};

/// Bytes that depend on an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// Where they lie in their section.
    pub offset: u64,
    /// How they are worked out.
    pub kind: Relocation,
    /// Whose address it is.
    pub referent: Referent,
    /// What is added to that.
    pub addend: i64,
    /// In a linked file, whether it is left to the loader as it stands.
    pub for_loader: bool,
}

/// A [`Fixup`] with small numbers.
#[derive(Clone, Copy)]
pub struct ShortFixup {
    offset: u32,
    kind: u16,
    referent: u32,
    addend: i32,
    for_loader: bool,
}

const _: () = assert!(Packed::<Fixup>::SHORT_SIZE == 16);

impl Pack for Fixup {
    type Short = ShortFixup;

    #[inline]
    fn pack(self) -> Option<ShortFixup> {
        Some(ShortFixup {
            offset: self.offset.try_into().ok()?,
            kind: self.kind.0.try_into().ok()?,
            referent: code_of(self.referent),
            addend: self.addend.try_into().ok()?,
            for_loader: self.for_loader,
        })
    }

    #[inline]
    fn unpack(short: ShortFixup) -> Self {
        Self {
            offset: short.offset.into(),
            kind: Relocation(short.kind.into()),
            referent: referent_of(short.referent),
            addend: short.addend.into(),
            for_loader: short.for_loader,
        }
    }
}

impl Stow for Fixup {
    #[inline]
    fn stow(self) -> Stowed {
        let kind = u64::from(self.kind.0) << 1 | u64::from(self.for_loader);
        [self.offset, self.addend as u64, kind, code_of(self.referent).into()]
    }

    #[inline]
    fn unstow([offset, addend, kind, referent]: Stowed) -> Self {
        Self {
            offset,
            kind: Relocation((kind >> 1) as u32),
            referent: referent_of(referent as u32),
            addend: addend as i64,
            for_loader: kind & 1 != 0,
        }
    }
}

impl Section {
    /// Its fixups within some bytes. They must be in order, as those of a file that was read are.
    pub fn fixups_in(
        &self,
        start: u64,
        length: u64,
    ) -> impl ExactSizeIterator<Item = Fixup> + Clone {
        let first = self.fixups.partition_point(|it| it.offset < start);
        let end = self.fixups.partition_point(|it| it.offset < start || it.offset - start < length);
        self.fixups.range(first..end)
    }

    /// Its fixup within some bytes, if it has just one there.
    pub fn only_fixup_in(&self, start: u64, length: u64) -> Option<Fixup> {
        let mut all = self.fixups_in(start, length);
        all.next().filter(|_| all.len() == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_gives_back_numbers_of_any_size() {
        let numbers = [0, 0xffff, 1 << 16, (1 << 31) - 1, 1 << 31, 1 << 32, !(1 << 31), u64::MAX];
        let referent = Referent::Section(70_000);
        let plain = Fixup { offset: 4, kind: Relocation(1), referent, addend: 8, for_loader: true };
        let all = numbers.into_iter().flat_map(|number| {
            let (kind, addend) = (Relocation(number as u32), number as i64);
            [Fixup { offset: number, ..plain }, Fixup { kind, ..plain }, Fixup { addend, ..plain }]
        });
        assert!(all.clone().all(|fixup| Fixup::unstow(fixup.stow()) == fixup));
        assert!(Packed::from_iter(all.clone()).iter().eq(all));
    }
}
