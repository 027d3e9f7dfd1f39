//! The memory that a loader makes of a code object.

use std::borrow::Cow;

use crate::elf::{Meaning, Referent, Section, abi};
use crate::{CodeObject, Error, LARGEST_OUTPUT};

/// A loaded code object, which borrows each section that loading leaves as it is.
#[derive(Debug)]
pub struct Image<'a> {
    /// Its bytes in all. Those outside the parts are zeros.
    pub size: usize,
    /// Each section's distance from the start, and its contents, from the lowest on.
    pub parts: Vec<(usize, Cow<'a, [u8]>)>,
}

impl<'a> Image<'a> {
    /// Loads `object` at the address `base`.
    pub fn new(object: &'a CodeObject, base: u64) -> Result<Self, Error> {
        let elf = &object.elf;
        let loaded = || elf.sections.iter().filter(|section| section.has(abi::SHF_ALLOC));
        let size = loaded().map(|it| it.address.saturating_add(it.size())).max().unwrap_or(0);
        if size > LARGEST_OUTPUT {
            return Err(Error::TooLarge { limit: LARGEST_OUTPUT, unit: "bytes" });
        }
        let value = |referent: Referent| match referent {
            Referent::Nothing => Some(0),
            Referent::Symbol(symbol)
                if let Meaning::Number(number) = elf.symbols.at(symbol).meaning =>
            {
                Some(number)
            }
            _ => elf.place_of(referent).map(|place| base.wrapping_add(elf.address_of(place))),
        };
        let part = |section: &'a Section| {
            let (mut bytes, start) =
                (Cow::from(&section.bytes), base.wrapping_add(section.address));
            for fixup in section.fixups.iter() {
                let own = elf.resolved_bytes(section, fixup, value(fixup.referent), start)?;
                bytes.to_mut()[fixup.offset as usize..][..own.len()].copy_from_slice(&own);
            }
            Ok((section.address as usize, bytes))
        };
        let mut parts: Vec<_> = loaded().map(part).collect::<Result<_, Error>>()?;
        parts.retain(|(_, bytes)| !bytes.is_empty());
        parts.sort_by_key(|&(start, _)| start);
        Ok(Self { size: size as usize, parts })
    }

    /// The bytes from `offset` to the end of the section there, if one has contents there.
    pub fn rest(&self, offset: usize) -> Option<&[u8]> {
        let before = &self.parts[..self.parts.partition_point(|&(start, _)| start <= offset)];
        let (start, bytes) = before.last()?;
        bytes.get(offset - start..).filter(|rest| !rest.is_empty())
    }
}
