//! One definition of a symbol, with the epoch from which it holds.

use gfxisa_object::compact::{Pack, Packed};
use serde::{Deserialize, Serialize};

use super::Definition;
use super::definition::{Operand, Registers};
use crate::value::{Base, Value};

/// By default it is that of a symbol which was only named.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Dated {
    pub epoch: u32,
    pub definition: Option<Definition>,
    pub is_label: bool,
    /// Whether `.undef` has ended the last definition.
    pub is_removal: bool,
}

impl Dated {
    #[inline]
    pub fn new(epoch: u32, definition: Definition, is_label: bool) -> Self {
        Self { epoch, definition: Some(definition), is_label, is_removal: false }
    }

    pub fn removal(epoch: u32) -> Self {
        Self { epoch, is_removal: true, ..Self::default() }
    }

    /// Its value in `epoch`, if it holds by then and is a number.
    #[inline]
    pub fn number_by(self, epoch: u32) -> Option<i64> {
        let is_number = |it: &Value| *it == Value::plain(it.number) && self.epoch <= epoch;
        Some(self.value().filter(is_number)?.number)
    }

    /// Its value, if that needs no working out.
    #[inline]
    pub fn value(self) -> Option<Value> {
        self.definition?.value()
    }

    pub fn is_open(self) -> bool {
        matches!(self.definition, Some(Definition::Open(_)))
    }

    /// Whether it gives its symbol a definition.
    #[inline]
    pub fn is_defined(self) -> bool {
        self.definition.is_some()
    }
}

/// The usual kinds of [`Dated`], since a source may be little else than labels. Each starts with its epoch.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum ShortDated {
    Empty,
    /// The low word first.
    Number(Epoch, [u32; 2]),
    /// A section and an offset.
    Address(Epoch, u32, u32),
    Label(Epoch, u32, u32),
    Open(Epoch, u32),
    Registers(Epoch, Registers),
    Removal(Epoch),
}

/// An epoch in the three bytes that the other fields leave.
type Epoch = [u8; 3];

const _: () = assert!(Packed::<Dated>::SHORT_SIZE == 12);

impl Pack for Dated {
    type Short = ShortDated;

    #[inline]
    fn pack(self) -> Option<ShortDated> {
        let [epoch @ .., 0] = self.epoch.to_le_bytes() else { return None };
        Some(match self.definition {
            None if self.is_removal => ShortDated::Removal(epoch),
            None => ShortDated::Empty,
            Some(Definition::Known(Value {
                number,
                base,
                less: None,
                suffix: None,
                forward: None,
                is_pending: false,
            })) => match (base, self.is_label) {
                (None, false) => ShortDated::Number(epoch, [number as u32, (number >> 32) as u32]),
                (Some(Base::Section(section, None)), false) => {
                    ShortDated::Address(epoch, section, number.try_into().ok()?)
                }
                (Some(Base::Section(section, None)), true) => {
                    ShortDated::Label(epoch, section, number.try_into().ok()?)
                }
                _ => return None,
            },
            _ if self.is_label => return None,
            Some(Definition::Open(formula)) => ShortDated::Open(epoch, formula.try_into().ok()?),
            Some(Definition::Operand(Operand::Registers(all))) => ShortDated::Registers(epoch, all),
            Some(_) => return None,
        })
    }

    #[inline]
    fn unpack(short: ShortDated) -> Self {
        let long = |[first, second, third]: Epoch| u32::from_le_bytes([first, second, third, 0]);
        let (epoch, definition) = match short {
            ShortDated::Empty => return Self::default(),
            ShortDated::Removal(epoch) => return Self::removal(long(epoch)),
            ShortDated::Number(epoch, [low, high]) => {
                (epoch, Definition::number(i64::from(high) << 32 | i64::from(low)))
            }
            ShortDated::Address(epoch, section, offset)
            | ShortDated::Label(epoch, section, offset) => {
                (epoch, Definition::Known(Value::address(section, offset.into())))
            }
            ShortDated::Open(epoch, formula) => (epoch, Definition::Open(formula.into())),
            ShortDated::Registers(epoch, all) => {
                (epoch, Definition::Operand(Operand::Registers(all)))
            }
        };
        Self::new(long(epoch), definition, matches!(short, ShortDated::Label(..)))
    }
}

#[cfg(test)]
mod tests {
    use gfxisa_core::{Given, Half, Number, Register};
    use gfxisa_object::compact::{PagedPack, Scratch};

    use super::*;

    #[test]
    fn definitions_of_any_size_come_back_from_a_file() {
        let (half, mut all) = (Some(Half::High), vec![Dated::default()]);
        let register = Given::Register(Register { file: 2, index: 300, count: 1, half });
        for number in [0, -1, 1 << 31, 1 << 32, i64::MIN] {
            let distance = Value { less: Some(2), ..Value::address(1, number as u64) };
            let values = [Value::plain(number), Value::address(1 << 16, number as u64), distance];
            let operands = [
                register,
                Given::Number(Number::Integer(number)),
                Given::Literal(Number::Float(0.1)),
            ];
            assert_eq!(operands.map(|it| Given::from(Operand::from(it))), operands);
            let known =
                values.map(Definition::known).into_iter().chain([Definition::Open(number as u64)]);
            for definition in known.chain(operands.map(|it| Definition::Operand(it.into()))) {
                for epoch in [0, (1 << 24) - 1, 1 << 24] {
                    all.extend(
                        [false, true].map(|is_label| Dated::new(epoch, definition, is_label)),
                    );
                    all.push(Dated::removal(epoch));
                }
            }
        }
        let (scratch, all) = (Scratch::new(tempfile::tempfile().unwrap()), all.repeat(4));
        assert!(PagedPack::gathered(Some(&scratch), all.clone()).iter().eq(all));
    }
}
