//! What a symbol is set to.

use gfxisa_core::Given;

use super::formulas::FormulaId;
use crate::value::Value;

/// It is kept small, since a loop may give a symbol many.
pub enum Definition {
    Number(i64),
    /// A section and an offset.
    Address(u32, i64),
    /// Any other value that is known.
    Other(Box<Value>),
    /// It names a later symbol, so each use works it out.
    Open(FormulaId),
    /// Registers or a constant, as CLRX's `%` gives them.
    Operand(Box<Given>),
    /// `.undef` has ended the last definition.
    Removed,
}

impl Definition {
    #[inline]
    pub fn known(value: Value) -> Self {
        match value.section() {
            _ if value.forward.is_some() || value.suffix.is_some() => Self::Other(Box::new(value)),
            Some(section) => Self::Address(section, value.number),
            None if value.is_plain() => Self::Number(value.number),
            None => Self::Other(Box::new(value)),
        }
    }

    #[inline]
    pub(super) fn is_removal(&self) -> bool {
        matches!(self, Self::Removed)
    }

    #[inline]
    pub(super) fn reading(&self) -> Option<Reading<'_>> {
        Some(match self {
            &Self::Number(number) => Reading::Known(Value::plain(number)),
            &Self::Address(section, offset) => {
                Reading::Known(Value::address(section, offset as u64))
            }
            Self::Other(value) => Reading::Known(**value),
            &Self::Open(formula) => Reading::Open(formula),
            Self::Operand(given) => Reading::Operand(given),
            Self::Removed => return None,
        })
    }
}

/// What a [`Definition`] gives to a use of its symbol.
pub enum Reading<'a> {
    Known(Value),
    Open(FormulaId),
    Operand(&'a Given),
}

impl Reading<'_> {
    /// Its value, if that needs no working out.
    #[inline]
    pub fn value(self) -> Option<Value> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}
