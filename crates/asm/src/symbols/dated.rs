//! One definition of a symbol, with the epoch from which it holds.

use gfxisa_core::Given;

use super::{Definition, Reading};
use crate::value::Value;

/// A source may be little else than labels, so the usual kinds need no allocation.
#[derive(Default)]
pub enum Dated {
    #[default]
    Empty,
    Number(ShortEpoch, Unaligned<i64>),
    Address {
        epoch: u32,
        section: u16,
        offset: u32,
        is_label: bool,
    },
    /// A label in a section beyond those, as a driver's binary has one for each kernel.
    FarLabel {
        epoch: ShortEpoch,
        section: u32,
        offset: u32,
    },
    Open {
        epoch: u32,
        formula: u32,
    },
    Other(ShortEpoch, Unaligned<Box<Value>>),
    Operand(ShortEpoch, Unaligned<Box<Given>>),
    Rare(Unaligned<Box<Rare>>),
    Removed(u32),
}

const _: () = assert!(size_of::<Dated>() == 12);

/// Eight bytes that need no more padding than the other kinds of [`Dated`].
#[repr(Rust, packed(4))]
pub struct Unaligned<T>(T);

/// An epoch in the three bytes that those leave.
#[derive(Clone, Copy)]
pub struct ShortEpoch([u8; 3]);

impl ShortEpoch {
    fn new(epoch: u32) -> Option<Self> {
        let [low @ .., 0] = epoch.to_le_bytes() else { return None };
        Some(Self(low))
    }

    #[inline]
    fn get(self) -> u32 {
        let Self([first, second, third]) = self;
        u32::from_le_bytes([first, second, third, 0])
    }
}

/// A definition that the small kinds of [`Dated`] cannot hold.
pub struct Rare {
    epoch: u32,
    definition: Definition,
    is_label: bool,
}

impl Dated {
    /// Its value in `epoch`, if it holds by then and is a number.
    #[inline]
    pub fn number_by(&self, epoch: u32) -> Option<i64> {
        let Self::Number(own, Unaligned(number)) = *self else { return None };
        (own.get() <= epoch).then_some(number)
    }

    /// Its value, if that needs no working out.
    pub fn value(&self) -> Option<Value> {
        self.reading()?.value()
    }

    pub fn is_label(&self) -> bool {
        match self {
            Self::Address { is_label, .. } => *is_label,
            Self::FarLabel { .. } => true,
            Self::Rare(rare) => rare.0.is_label,
            _ => false,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.reading(), Some(Reading::Open(_)))
    }

    /// Whether it gives its symbol a definition.
    #[inline]
    pub fn is_defined(&self) -> bool {
        !matches!(self, Self::Empty | Self::Removed(_))
    }

    #[inline]
    pub(super) fn new(epoch: u32, definition: Definition, is_label: bool) -> Self {
        let short = ShortEpoch::new(epoch).filter(|_| !is_label);
        match definition {
            Definition::Address(section, offset)
                if let (Ok(section), Ok(offset)) = (section.try_into(), offset.try_into()) =>
            {
                Self::Address { epoch, section, offset, is_label }
            }
            Definition::Address(section, offset)
                if let (true, Some(epoch), Ok(offset)) =
                    (is_label, ShortEpoch::new(epoch), offset.try_into()) =>
            {
                Self::FarLabel { epoch, section, offset }
            }
            Definition::Number(number) if let Some(epoch) = short => {
                Self::Number(epoch, Unaligned(number))
            }
            Definition::Other(value) if let Some(epoch) = short => {
                Self::Other(epoch, Unaligned(value))
            }
            Definition::Operand(given) if let Some(epoch) = short => {
                Self::Operand(epoch, Unaligned(given))
            }
            Definition::Open(formula) if let Ok(formula) = formula.try_into() => {
                Self::Open { epoch, formula }
            }
            Definition::Removed => Self::Removed(epoch),
            definition => Self::Rare(Unaligned(Box::new(Rare { epoch, definition, is_label }))),
        }
    }

    pub(super) fn into_definition(self) -> Definition {
        match self {
            Self::Number(_, Unaligned(number)) => Definition::Number(number),
            Self::Other(_, Unaligned(value)) => Definition::Other(value),
            Self::Operand(_, Unaligned(given)) => Definition::Operand(given),
            Self::Address { section, offset, .. } => {
                Definition::Address(section.into(), offset.into())
            }
            Self::FarLabel { section, offset, .. } => Definition::Address(section, offset.into()),
            Self::Open { formula, .. } => Definition::Open(formula.into()),
            Self::Rare(Unaligned(rare)) => rare.definition,
            Self::Empty | Self::Removed(_) => Definition::Removed,
        }
    }

    #[inline]
    pub(super) fn epoch(&self) -> u32 {
        match self {
            Self::Number(epoch, _)
            | Self::Other(epoch, _)
            | Self::Operand(epoch, _)
            | Self::FarLabel { epoch, .. } => epoch.get(),
            Self::Address { epoch, .. } | Self::Open { epoch, .. } | Self::Removed(epoch) => *epoch,
            Self::Rare(rare) => rare.0.epoch,
            Self::Empty => 0,
        }
    }

    #[inline]
    #[allow(clippy::explicit_auto_deref, reason = "a packed field cannot be borrowed")]
    pub fn reading(&self) -> Option<Reading<'_>> {
        Some(match *self {
            Self::Number(_, Unaligned(number)) => Reading::Known(Value::plain(number)),
            Self::Other(_, ref value) => Reading::Known(*value.0),
            Self::Operand(_, ref given) => Reading::Operand(&*given.0),
            Self::Address { section, offset, .. } => {
                Reading::Known(Value::address(section.into(), offset.into()))
            }
            Self::FarLabel { section, offset, .. } => {
                Reading::Known(Value::address(section, offset.into()))
            }
            Self::Open { formula, .. } => Reading::Open(formula.into()),
            Self::Rare(ref rare) => return rare.0.definition.reading(),
            Self::Empty | Self::Removed(_) => return None,
        })
    }

    #[inline]
    pub(super) fn is_removal(&self) -> bool {
        matches!(self, Self::Removed(_))
    }
}
