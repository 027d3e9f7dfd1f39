//! Reads an operand that names registers or a constant, with its modifiers.

use gfxisa_core::tables::{Absorbs, CodedSlot};
use gfxisa_core::{Argument, Cause, Encoder, Given, Number};

use crate::expression::Parser;
use crate::failure::{Parsed, Problem};

/// Holds an address's place in the literal. Unlike 0, no other operand is likely to share it.
pub const ADDRESS_STAND_IN: i64 = 0x5a3d;

/// An operand, and where it names a symbol that is defined only further on.
type Operand = (Argument, Option<usize>);

impl Parser<'_> {
    #[inline]
    pub(super) fn coded(
        &mut self,
        encoder: &mut Encoder,
        position: usize,
        slot: &CodedSlot,
        brackets_join: bool,
    ) -> Parsed<()> {
        let start = self.cursor.at;
        let word = self.cursor.word();
        let register = if word == "off" { None } else { self.register(word)? };
        let (argument, forward) = match register {
            Some(register) => (Given::Register(register).into(), None),
            None if self.cursor.byte(0) == b'[' => {
                (Given::Register(self.register_list(brackets_join)?).into(), None)
            }
            None if self.cursor.eat_word("off") => (Given::Off.into(), None),
            None => self.sign_extended(slot)?,
        };
        encoder.operand(position, slot, &argument).map_err(|cause| match (cause, forward) {
            (Cause::NoLiteral | Cause::NotAccepted { .. }, Some(place)) => self.undefined(place),
            _ => self.cursor.blame(start, cause),
        })
    }

    fn sign_extended(&mut self, slot: &CodedSlot) -> Parsed<Operand> {
        let sext = self.cursor.eat_call("sext");
        let (argument, forward) = self.negated(slot)?;
        self.close(sext, b')')?;
        Ok((Argument { sext, ..argument }, forward))
    }

    fn negated(&mut self, slot: &CodedSlot) -> Parsed<Operand> {
        let call = self.cursor.eat_call("neg");
        let minus = !call && self.cursor.byte(0) == b'-' && {
            let mut after = *self;
            after.cursor.advance(1);
            if after.cursor.byte(0) == b'-' && takes_neg(slot) {
                return Err(self.cursor.fail(Problem::Other("`--` is ambiguous: write `neg(-1)`")));
            }
            // Before a number the sign belongs to the number.
            !after.cursor.at_number()
                && (after.cursor.byte(0) == b'|'
                    || after.at_register()
                    || after.cursor.eat_call("abs"))
        };
        if minus {
            self.cursor.advance(1);
        }
        let (argument, forward) = self.magnitude()?;
        self.close(call, b')')?;
        Ok((Argument { neg: call || minus, ..argument }, forward))
    }

    fn magnitude(&mut self) -> Parsed<Operand> {
        let call = self.cursor.eat_call("abs");
        let bars = !call && self.cursor.eat(b'|');
        let (given, forward) = self.value(bars)?;
        self.close(call, b')')?;
        self.close(bars, b'|')?;
        Ok((Argument { abs: call || bars, ..given.into() }, forward))
    }

    /// Between bars an expression needs brackets, since the closing bar would be an operator.
    fn value(&mut self, between_bars: bool) -> Parsed<(Given, Option<usize>)> {
        if self.cursor.byte(0) == b'[' {
            return Ok((Given::Register(self.register_list(true)?), None));
        }
        if let Some(register) = self.register(self.cursor.word())? {
            return Ok((Given::Register(register), None));
        }
        let literal = self.cursor.eat_call("lit");
        let earlier = self.reference.is_some();
        let (number, forward) = self.constant(between_bars && !literal)?;
        self.close(literal, b')')?;
        // The size of the code cannot wait for a symbol's value.
        let is_literal = literal || forward.is_some() || self.reference.is_some() != earlier;
        Ok((if is_literal { Given::Literal(number) } else { Given::Number(number) }, forward))
    }

    fn constant(&mut self, term_only: bool) -> Parsed<(Number, Option<usize>)> {
        let start = self.cursor.at;
        let mut ahead = self.cursor;
        let negative = ahead.eat(b'-');
        if ahead.at_number() && ahead.numeric_label().is_none() {
            match ahead.number()? {
                Number::Float(value) => {
                    self.cursor = ahead;
                    return Ok((Number::Float(if negative { -value } else { value }), None));
                }
                Number::Integer(value) if ahead.byte(0) == b',' || ahead.at_statement_end() => {
                    self.cursor = ahead;
                    return Ok((
                        Number::Integer(if negative { value.wrapping_neg() } else { value }),
                        None,
                    ));
                }
                Number::Integer(_) => {}
            }
        }
        if self.at_register() {
            return Err(self.cursor.fail(Problem::Expected("a constant")));
        }
        let value = if term_only { self.term() } else { self.expression() }?;
        if value.is_plain() {
            return Ok((Number::Integer(value.number), value.forward));
        }
        let span = self.cursor.since(start);
        match self.reference.replace((value, [span.start, span.end])) {
            Some(_) => Err(self.cursor.blame(start, Cause::SecondLiteral)),
            None => Ok((Number::Integer(ADDRESS_STAND_IN), value.forward)),
        }
    }

    pub(super) fn close(&mut self, is_open: bool, closer: u8) -> Parsed<()> {
        if is_open { self.cursor.expect(closer) } else { Ok(()) }
    }
}

fn takes_neg(slot: &CodedSlot) -> bool {
    slot.absorbs == Absorbs::Signs || slot.extras.is_some_and(|extras| extras.neg.is_some())
}
