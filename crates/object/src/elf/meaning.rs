//! What a symbol stands for.

use std::fmt;

use super::Place;

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// Something in another file.
    #[default]
    Undefined,
    /// A number.
    Number(u64),
    /// A place in this file.
    Place(Place),
    /// A reserved section index, such as that of common symbols, and the value that goes with it.
    Special(u16, u64),
}

/// A [`Meaning`] in 13 bytes, since a file may be little else than symbols.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PackedMeaning {
    class: Class,
    section: [u8; 4],
    value: [u8; 8],
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Class {
    #[default]
    Undefined,
    Number,
    Place,
    Special,
}

impl PackedMeaning {
    /// The meaning.
    #[inline]
    pub fn get(self) -> Meaning {
        let (section, value) = (u32::from_ne_bytes(self.section), u64::from_ne_bytes(self.value));
        match self.class {
            Class::Undefined => Meaning::Undefined,
            Class::Number => Meaning::Number(value),
            Class::Place => {
                Meaning::Place(Place { section: section as usize, offset: value as i64 })
            }
            Class::Special => Meaning::Special(section as u16, value),
        }
    }
}

impl From<Meaning> for PackedMeaning {
    #[inline]
    fn from(meaning: Meaning) -> Self {
        let (class, section, value) = match meaning {
            Meaning::Undefined => (Class::Undefined, 0, 0),
            Meaning::Number(number) => (Class::Number, 0, number),
            Meaning::Place(place) => (Class::Place, place.section as u32, place.offset as u64),
            Meaning::Special(section, value) => (Class::Special, section.into(), value),
        };
        Self { class, section: section.to_ne_bytes(), value: value.to_ne_bytes() }
    }
}

impl fmt::Debug for PackedMeaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_loses_nothing() {
        let place = Meaning::Place(Place { section: 70_000, offset: -4 });
        for meaning in
            [Meaning::Undefined, Meaning::Number(u64::MAX), place, Meaning::Special(0xfff2, 8)]
        {
            assert_eq!(PackedMeaning::from(meaning).get(), meaning);
        }
    }
}
