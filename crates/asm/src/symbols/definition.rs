//! What a symbol is set to.

use gfxisa_core::{Given, Half, Number, Register};
use serde::{Deserialize, Serialize};

use super::formulas::FormulaId;
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Definition {
    Known(Value),
    /// It names a later symbol, so each use works it out.
    Open(FormulaId),
    /// Registers or a constant, as CLRX's `%` gives them.
    Operand(Operand),
}

impl Definition {
    #[inline]
    pub fn number(number: i64) -> Self {
        Self::Known(Value::plain(number))
    }

    /// A place is kept without the symbol through which it was named.
    #[inline]
    pub fn known(value: Value) -> Self {
        let section = value.section().filter(|_| value.forward.is_none());
        Self::Known(section.map_or(value, |it| Value::address(it, value.number as u64)))
    }

    /// Its value, if that needs no working out.
    #[inline]
    pub fn value(self) -> Option<Value> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

/// A [`Given`] that `serde` can take, which the engine does without.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Operand {
    Off,
    Registers(Registers),
    /// With whether it must be a literal.
    Integer(i64, bool),
    Float(f64, bool),
}

/// The file, the first index, the count, and for a half whether it is the high one.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Registers(u8, u16, u8, Option<bool>);

impl From<Given> for Operand {
    fn from(given: Given) -> Self {
        let is_literal = matches!(given, Given::Literal(_));
        match given {
            Given::Off => Self::Off,
            Given::Register(Register { file, index, count, half }) => {
                Self::Registers(Registers(file, index, count, half.map(|it| it == Half::High)))
            }
            Given::Number(number) | Given::Literal(number) => match number {
                Number::Integer(number) => Self::Integer(number, is_literal),
                Number::Float(number) => Self::Float(number, is_literal),
            },
        }
    }
}

impl From<Operand> for Given {
    fn from(operand: Operand) -> Self {
        let (number, is_literal) = match operand {
            Operand::Off => return Self::Off,
            Operand::Registers(Registers(file, index, count, is_high)) => {
                let half = is_high.map(|is_high| if is_high { Half::High } else { Half::Low });
                return Self::Register(Register { file, index, count, half });
            }
            Operand::Integer(number, is_literal) => (Number::Integer(number), is_literal),
            Operand::Float(number, is_literal) => (Number::Float(number), is_literal),
        };
        if is_literal { Self::Literal(number) } else { Self::Number(number) }
    }
}
