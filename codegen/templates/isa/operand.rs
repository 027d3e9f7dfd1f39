//! An instruction's operands and modifiers.

use core::fmt;
use core::ops::Neg;

use gfxisa_core::tables::{Content, ModifierSlot, Slot, SlotKind};
use gfxisa_core::{Machine, Number, Reading, View};

use crate::tables::TABLES;
use crate::{Access, Instruction, Modifier, OperandType, Register, Role, instruction};

/// What an operand names.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Registers.
    Register(Register),
    /// An inline integer, or a number in the instruction's own bits, such as a branch's distance in
    /// words. The builder makes a literal of one that cannot be inline.
    Integer(i64),
    /// An inline float. The builder makes a literal of one that cannot be inline.
    Float(f64),
    /// The bits that follow the instruction. For a double they are its upper half.
    Literal(u64),
    /// Nothing.
    Off,
    /// A code with no meaning on this target.
    Reserved(u16),
}

/// A value with its operand modifiers, as the [`Builder`](crate::Builder) takes it.
///
/// Registers, integers, floats and [`Value`]s convert into it, and `-` negates it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Argument {
    pub(crate) value: Value,
    pub(crate) neg: bool,
    pub(crate) abs: bool,
    pub(crate) sext: bool,
}

impl Argument {
    /// What it names.
    pub const fn value(self) -> Value {
        self.value
    }

    /// Another value with the same operand modifiers.
    #[must_use]
    pub const fn with_value(self, value: Value) -> Self {
        Self { value, ..self }
    }

    /// Its magnitude.
    #[must_use]
    pub const fn abs(self) -> Self {
        Self { abs: true, neg: false, ..self }
    }

    /// With its sign extended.
    #[must_use]
    pub const fn sext(self) -> Self {
        Self { sext: true, ..self }
    }
}

impl Neg for Argument {
    type Output = Self;

    fn neg(self) -> Self {
        Self { neg: !self.neg, ..self }
    }
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self { value, neg: false, abs: false, sext: false }
    }
}

macro_rules! arguments_from {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Argument {
            fn from(value: $ty) -> Self {
                Value::$variant(value.into()).into()
            }
        }
    )*};
}

arguments_from!(Register => Register, i32 => Integer, u32 => Integer, i64 => Integer, f32 => Float, f64 => Float);

impl From<Operand> for Argument {
    fn from(operand: Operand) -> Self {
        let (neg, abs, sext) =
            (operand.is_negated(), operand.is_absolute(), operand.is_sign_extended());
        Self { value: operand.value(), neg, abs, sext }
    }
}

/// An operand of an instruction. It prints as in the instruction's text.
#[derive(Clone, Copy)]
pub struct Operand {
    pub(crate) instruction: Instruction,
    pub(crate) slot: &'static Slot,
}

impl Operand {
    /// What it is for.
    #[inline]
    pub fn role(&self) -> Role {
        Role(self.slot.role)
    }

    /// What it holds, unless it is a number in the instruction's own bits.
    #[inline]
    pub fn ty(&self) -> Option<OperandType> {
        match &self.slot.kind {
            SlotKind::Coded(coded) => Some(OperandType(coded.ty)),
            SlotKind::Immediate(_) => None,
        }
    }

    /// What the instruction does with it. Lanes that the execute mask turns off always keep their
    /// values, and that alone is not [`Access::Merge`].
    #[inline]
    pub fn access(&self) -> Access {
        match &self.slot.kind {
            SlotKind::Coded(coded)
                if coded.access == Access::Write
                    && self.machine().quantity(coded.merges, &self.instruction.words) != 0 =>
            {
                Access::Merge
            }
            SlotKind::Coded(coded) => coded.access,
            SlotKind::Immediate(_) => Access::Read,
        }
    }

    /// What it names.
    #[inline(always)]
    pub fn value(&self) -> Value {
        let [low, high, ..] = self.instruction.words;
        match self.slot.coded().and_then(|coded| coded.vector(low, high)) {
            Some(register) => Value::Register(Register(register)),
            None => self.any_value(),
        }
    }

    // By value, so that only this path needs the instruction in memory.
    #[inline(always)]
    fn any_value(self) -> Value {
        let reading = match &self.slot.kind {
            SlotKind::Coded(coded) => self.machine().read(coded, &self.instruction.words),
            SlotKind::Immediate(immediate) => {
                return Value::Integer(immediate.number(&TABLES, &self.instruction.words));
            }
        };
        if let Some(register) = self.machine().register(&reading) {
            return Value::Register(Register(register));
        }
        match reading.inline_value() {
            _ if reading.count == 0 => Value::Off,
            Some(Number::Integer(value)) => Value::Integer(value),
            // As in the text, since a float would stand for the low half alone.
            Some(Number::Float(value)) => {
                match self.ty().map(|it| &TABLES.types[usize::from(it.0)]) {
                    Some(ty) if ty.repeats => {
                        Value::Integer(reading.inline_bits(ty).unwrap_or_default() as i64)
                    }
                    _ => Value::Float(value),
                }
            }
            None if reading.bank.content == Content::Literal => {
                Value::Literal(self.instruction.view().literal().into())
            }
            None => Value::Reserved(reading.code),
        }
    }

    /// The registers that it names, if any.
    #[inline]
    pub fn register(&self) -> Option<Register> {
        self.machine().register(&self.reading()?).map(Register)
    }

    /// The bits that an inline constant has in this operand's type.
    pub fn inline_bits(&self) -> Option<u64> {
        self.reading()?.inline_bits(&TABLES.types[usize::from(self.ty()?.0)])
    }

    /// Whether it is negated, after any magnitude is taken.
    pub fn is_negated(&self) -> bool {
        self.reading().is_some_and(|reading| reading.neg)
    }

    /// Whether its magnitude is taken.
    pub fn is_absolute(&self) -> bool {
        self.reading().is_some_and(|reading| reading.abs)
    }

    /// Whether its sign is extended.
    pub fn is_sign_extended(&self) -> bool {
        self.reading().is_some_and(|reading| reading.sext)
    }

    #[inline]
    fn reading(&self) -> Option<Reading> {
        match &self.slot.kind {
            SlotKind::Coded(coded) => Some(self.machine().read(coded, &self.instruction.words)),
            SlotKind::Immediate(_) => None,
        }
    }

    #[inline]
    fn machine(&self) -> Machine {
        self.instruction.machine()
    }

    pub(crate) fn is_off(&self) -> bool {
        self.reading().is_some_and(|reading| reading.count == 0)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        instruction::pad(f, |line| self.instruction.view().print_operand(line, self.slot))
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Operand({}: {:?} {self})", self.role(), self.access())
    }
}

/// A modifier of an instruction, with its value. It prints as in the instruction's text, or as
/// nothing if the text does not show it.
#[derive(Clone, Copy)]
pub struct Setting {
    pub(crate) view: View,
    pub(crate) slot: &'static ModifierSlot,
}

impl Setting {
    /// Which modifier it is.
    pub fn modifier(&self) -> Modifier {
        Modifier(self.slot.modifier)
    }

    /// Its bits as a number: 1 for a flag that is set, negative for a negative offset, and with the
    /// first item lowest for a list.
    pub fn value(&self) -> i64 {
        self.slot.immediate.number(&TABLES, &self.view.words)
    }

    /// Whether the instruction's text shows it.
    pub fn is_shown(&self) -> bool {
        self.view.shows(self.slot)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        instruction::pad(f, |line| {
            if self.is_shown() {
                self.view.print_modifier(line, self.slot);
            }
        })
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Setting({} = {})", self.modifier(), self.value())
    }
}
