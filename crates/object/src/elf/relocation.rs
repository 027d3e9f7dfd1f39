//! The kinds of relocation for AMD's GPUs.

use serde::{Deserialize, Serialize};

/// How the bytes of a fixup follow from an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Relocation(pub u32);

macro_rules! kinds {
    ($($name:ident = $number:literal: $doc:literal),* $(,)?) => {
        impl Relocation {
            $(#[doc = $doc] pub const $name: Self = Self($number);)*
            /// Each kind, with its name.
            pub const NAMED: &[(Self, &str)] = &[$((Self::$name, concat!("R_AMDGPU_", stringify!($name)))),*];
        }
    };
}

kinds! {
    NONE = 0: "Nothing.",
    ABS32_LO = 1: "The low word of the address.",
    ABS32_HI = 2: "Its high word.",
    ABS64 = 3: "The address.",
    REL32 = 4: "The distance from the fixup to the address, in one word.",
    REL64 = 5: "That distance in two.",
    ABS32 = 6: "The address in one word.",
    GOTPCREL = 7: "The distance to a table entry that holds the address, in one word.",
    GOTPCREL32_LO = 8: "The low word of the distance to that entry.",
    GOTPCREL32_HI = 9: "The high word of the distance to that entry.",
    REL32_LO = 10: "The low word of the distance to the address.",
    REL32_HI = 11: "The high word of the distance to the address.",
    RELATIVE64 = 13: "An address within the file, which the loader moves.",
    REL16 = 14: "The distance of a branch.",
}

const WORD: i64 = 4;

impl Relocation {
    /// What follows a symbol in a source to ask for each kind.
    pub const SUFFIXES: [(Self, &str); 8] = [
        (Self::REL32_LO, "@rel32@lo"),
        (Self::REL32_HI, "@rel32@hi"),
        (Self::ABS32_LO, "@abs32@lo"),
        (Self::ABS32_HI, "@abs32@hi"),
        (Self::GOTPCREL32_LO, "@gotpcrel32@lo"),
        (Self::GOTPCREL32_HI, "@gotpcrel32@hi"),
        (Self::GOTPCREL, "@gotpcrel"),
        (Self::REL64, "@rel64"),
    ];

    /// How many bytes it changes.
    pub fn size(self) -> usize {
        match self {
            Self::NONE => 0,
            Self::REL16 => 2,
            Self::ABS64 | Self::REL64 | Self::RELATIVE64 => 8,
            _ => 4,
        }
    }

    /// Whether it holds a distance from its own place.
    pub fn is_relative(self) -> bool {
        let direct = self.to_entry().unwrap_or(self);
        matches!(direct, Self::REL16 | Self::REL32 | Self::REL64 | Self::REL32_LO | Self::REL32_HI)
    }

    /// If it goes through the table of addresses, the kind that reaches the entry.
    pub fn to_entry(self) -> Option<Self> {
        match self {
            Self::GOTPCREL => Some(Self::REL32),
            Self::GOTPCREL32_LO => Some(Self::REL32_LO),
            Self::GOTPCREL32_HI => Some(Self::REL32_HI),
            _ => None,
        }
    }

    /// Fills in `address` at `offset` of `bytes`, which are loaded at `base`.
    pub fn apply(
        self,
        bytes: &mut [u8],
        offset: u64,
        base: u64,
        address: u64,
    ) -> Result<(), &'static str> {
        let origin = if self.is_relative() { base.wrapping_add(offset) } else { 0 };
        let value = address.wrapping_sub(origin) as i64;
        let fitting = match self {
            Self::NONE | Self::ABS32_LO | Self::REL32_LO => Some(value),
            Self::ABS64 | Self::REL64 | Self::RELATIVE64 => Some(value),
            Self::ABS32_HI | Self::REL32_HI => Some(value >> 32),
            Self::ABS32 => u32::try_from(value).ok().map(i64::from),
            Self::REL32 => i32::try_from(value).ok().map(i64::from),
            Self::REL16 => {
                i16::try_from(value / WORD - 1).ok().filter(|_| value % WORD == 0).map(i64::from)
            }
            _ => return Err("this kind of relocation cannot be filled in"),
        };
        let value = fitting.ok_or("the address is out of reach")?.to_le_bytes();
        let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..));
        let place = rest.and_then(|rest| rest.get_mut(..self.size()));
        place.ok_or("it lies outside its section")?.copy_from_slice(&value[..self.size()]);
        Ok(())
    }
}
