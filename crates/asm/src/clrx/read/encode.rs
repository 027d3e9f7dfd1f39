//! Gives a statement to the encoder. What only CLRX can say goes in as a stand-in, whose bits are
//! replaced afterwards.

use std::ops::Range;

use gfxisa_core::tables::{CodedSlot, Content, Shown};
use gfxisa_core::{Cause, Encoder, Field, FloatFormat, Given, Number, Place, Raw, Register, View};

use super::{Attempt, Statement};
use crate::clrx::sheet::Operand;
use crate::failure::{Failure, Parsed};

const SIGN_NAMES: [&str; 3] = ["`neg`", "`abs`", "`sext`"];
/// A vector operation takes a pair of scalar registers that lies within a group of this many.
const SCALAR_GROUP: u16 = 4;

impl Statement<'_> {
    /// `whole` is where the statement stands.
    pub fn encode(&mut self, attempt: Attempt, whole: Range<usize>) -> Parsed<Raw> {
        let (machine, loan) = (self.view.machine, self.sheet.loan);
        // With a form of its own in another layout, the encoder only checks the operands.
        let own = loan.and_then(|loan| loan.own);
        let mut encoder = Encoder::new(machine, own.unwrap_or(self.sheet.form));
        self.view.words = loan.map_or(encoder.view().words, |loan| loan.blank(machine));
        self.add_operand_bits()?;
        self.values.iter().for_each(|(field, value)| field.set(&mut self.view.words, *value));
        let mut has_literal = false;
        for (operand, argument) in self.sheet.operands.iter().zip(&self.arguments) {
            let Some(position) = operand.position else { continue };
            let checked = own.and_then(|_| encoder.view().operands().nth(position));
            let checked = checked.unwrap_or(operand.slot);
            let Some((slot, placed)) = checked.coded().zip(operand.slot.coded()) else { continue };
            let given =
                argument.as_ref().map(|(it, _)| self.stand_in(operand, slot, it.given, attempt));
            has_literal |= matches!(given, Some(Given::Literal(_))) && !slot.empty_literal;
            let written = match given {
                Some(Given::Number(_) | Given::Literal(_)) if own.is_some() => {
                    Err(Cause::NotAccepted { accepts: slot.accepts & placed.accepts })
                }
                Some(given) if given != Given::Off || !operand.slot.optional => {
                    encoder.operand(position, &operand.widened(slot), &given.into())
                }
                _ => encoder.omit(position, checked),
            };
            let span = argument.as_ref().map_or(&whole, |(_, span)| span);
            written.map_err(|cause| Failure { span: span.clone(), problem: cause.into() })?;
        }
        let required = self.sheet.modifiers.iter().filter(|it| it.shown == Shown::Required);
        let implied = required.map(|it| it.field()).filter(|_| attempt.is_lenient);
        for field in
            self.values.iter().map(|&(field, _)| field).chain(implied).filter(|_| own.is_none())
        {
            // Bits that an operand has written are set below.
            let _ = encoder.set(field, field.get(&self.view.words));
        }
        // Such a modifier is only there to be refused, since it belongs to another form.
        let mut foreign = self.sheet.modifiers.iter().filter(|it| it.shown == Shown::Never);
        let is_lenient =
            attempt.is_lenient && foreign.all(|it| it.field().get(&self.view.words) == it.default);
        match encoder.finish() {
            Err(fault) if !(is_lenient && matches!(fault.cause, Cause::Rule(_))) => {
                let span = self.span_of(fault.place).unwrap_or(whole);
                Err(Failure { span, problem: fault.cause.into() })
            }
            _ => {
                let mut words = if own.is_some() { self.view.words } else { encoder.view().words };
                let marks = loan.iter().flat_map(|loan| &loan.marks);
                self.values
                    .iter()
                    .chain(marks)
                    .for_each(|(field, value)| field.set(&mut words, *value));
                Ok(Raw {
                    words,
                    form: self.sheet.form,
                    length: self.view.layout.words + u8::from(has_literal),
                })
            }
        }
    }

    fn span_of(&self, place: Place) -> Option<Range<usize>> {
        let Place::Operand(position) = place else { return None };
        let index =
            self.sheet.operands.iter().position(|it| it.position == Some(position.into()))?;
        self.arguments[index].as_ref().map(|(_, span)| span.clone())
    }

    /// Adds the signs, the registers and the inline floats to the values.
    fn add_operand_bits(&mut self) -> Parsed<()> {
        for (operand, argument) in self.sheet.operands.iter().zip(&self.arguments) {
            let Some(((argument, span), slot)) = argument.as_ref().zip(operand.slot.coded()) else {
                continue;
            };
            let fail = |cause: Cause| Failure { span: span.clone(), problem: cause.into() };
            let own = slot.extras.unwrap_or_default();
            let wanted =
                [(argument.neg, own.neg), (argument.abs, own.abs), (argument.sext, own.sext)];
            for (index, (_, own)) in
                wanted.into_iter().enumerate().filter(|(_, (is_set, _))| *is_set)
            {
                let bit = operand.signs[index].or(own).or([operand.listed_neg, None, None][index]);
                let bit = bit.ok_or_else(|| fail(Cause::NoOperandModifier(SIGN_NAMES[index])))?;
                self.values.push((Field::bit(bit), 1));
            }
            if let Some(code) = code(&self.view, argument.given).filter(|_| slot.field.width() != 0)
            {
                let accepts =
                    operand.widened(slot).accepts >> self.view.machine.bank_of(code).file & 1 != 0;
                let offset = code.checked_sub(slot.base).filter(|_| accepts);
                let offset =
                    offset.ok_or_else(|| fail(Cause::NotAccepted { accepts: slot.accepts }))?;
                self.values.push((slot.field, u32::from(offset >> slot.shift) & slot.field.max()));
            }
        }
        Ok(())
    }

    /// What the encoder gets for `given`.
    fn stand_in(
        &self,
        operand: &Operand,
        slot: &CodedSlot,
        given: Given,
        attempt: Attempt,
    ) -> Given {
        let (view, tables) = (&self.view, self.view.machine.tables);
        let register = match given {
            Given::Register(register) => register,
            Given::Number(Number::Float(_)) => return Given::Number(Number::Integer(0)),
            other => return other,
        };
        let count = view.quantity(slot.registers);
        let mut files = tables.files.iter().enumerate();
        let mut is_vector = || files.any(|(file, it)| it.per_lane && slot.accepts >> file & 1 != 0);
        let is_scalar = !tables.files[usize::from(register.file)].per_lane;
        if register.count != count && register.count == self.sheet.count(view, operand, slot) {
            let index = register.index % (1 << slot.shift);
            if count == 0 {
                Given::Off
            } else {
                Given::Register(Register { index, count, ..register })
            }
        } else if attempt.is_lenient
            && is_vector()
            && is_scalar
            && count == 2
            && register.index % SCALAR_GROUP == 1
        {
            Given::Register(Register { index: register.index - 1, ..register })
        } else {
            given
        }
    }
}

/// The code of a register that exists, or of an inline float.
fn code(view: &View, given: Given) -> Option<u16> {
    match given {
        Given::Register(Register { file, index, .. }) => view
            .machine
            .bank_for(file)
            .filter(|bank| index < bank.count)
            .map(|bank| bank.first + index),
        Given::Number(Number::Float(value)) => view.machine.constants().find_map(|bank| {
            let Content::Float(.., bits) = bank.content else { return None };
            (bits[FloatFormat::F64 as usize] == value.to_bits()).then_some(bank.first)
        }),
        _ => None,
    }
}
