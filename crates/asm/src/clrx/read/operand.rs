//! Reads registers and constants.

use gfxisa_core::tables::{CodedSlot, Content, Files};
use gfxisa_core::{Argument, Cause, FloatFormat, Given, Number, Register};
use gfxisa_isa::containers::CLRX_REGISTERS;

use crate::clrx::ANYWHERE;
use crate::clrx::address::as_offset;
use crate::clrx::print::is_inline;
use crate::cursor::Cursor;
use crate::expression::Parser;
use crate::failure::{Parsed, Problem};
use crate::instruction::ADDRESS_STAND_IN;
use crate::symbols::Definition;

/// No instruction names a register from this code on, so its name is free for a symbol.
const NAMED_CODES: u16 = 512;

impl Parser<'_> {
    pub(super) fn clrx_operand(&mut self, slot: &CodedSlot, is_literal: bool) -> Parsed<Argument> {
        let sext = self.cursor.eat_call("sext");
        let neg = self.cursor.byte(0) == b'-' && self.is_negated(slot)?;
        if neg {
            self.cursor.advance(1);
        }
        let call = self.cursor.eat_call("abs");
        let bars = !call && self.cursor.eat(b'|');
        let given = match self.named_operand(slot.accepts)? {
            Some(Given::Number(Number::Float(value))) => {
                self.float(slot, value, None, is_literal)?
            }
            Some(Given::Number(Number::Integer(value))) => {
                self.integer_operand(slot, value, is_literal)
            }
            Some(given) => given,
            None if self.cursor.eat_word("off") => Given::Off,
            None => self.clrx_constant(slot, bars, is_literal)?,
        };
        for (is_open, closer) in [(bars, b'|'), (call, b')'), (sext, b')')] {
            if is_open {
                self.cursor.expect(closer)?;
            }
        }
        Ok(Argument { given, neg, abs: call || bars, sext })
    }

    /// Whether the minus that is next is an operand's own. Otherwise it belongs to a constant.
    fn is_negated(mut self, slot: &CodedSlot) -> Parsed<bool> {
        self.cursor.advance(1);
        Ok(self.cursor.byte(0) == b'|'
            || self.cursor.eat_call("abs")
            || self.named_operand(slot.accepts)?.is_some())
    }

    /// Reads what follows the `%` in the definition of a register symbol.
    pub fn register_symbol(&mut self) -> Parsed<Given> {
        match self.named_operand(Files::MAX)? {
            Some(given) => Ok(given),
            None if let Some((value, _)) = self.cursor.suffixed_float() => {
                Ok(Given::Number(Number::Float(value)))
            }
            None => Ok(Given::Number(Number::Integer(self.integer()?))),
        }
    }

    /// Reads `[v1, v[4:5]]` as single registers.
    pub(super) fn address_list(&mut self) -> Parsed<Vec<Register>> {
        let mut all = Vec::new();
        self.cursor.expect(b'[')?;
        while all.is_empty() || self.cursor.eat(b',') {
            let start = self.cursor;
            let Some(Given::Register(first)) = self.named_operand(Files::MAX)? else {
                return Err(start.fail(Problem::Expected("a register")));
            };
            let indices = (0..first.count.into()).map(|step| first.index.saturating_add(step));
            all.extend(indices.map(|index| Register { index, count: 1, ..first }));
        }
        self.cursor.expect(b']').map(|()| all)
    }

    /// Reads registers or a register symbol, and the part of those in brackets, if such a name is next.
    /// A symbol hides the name of a register only if that is not in `files`.
    pub(super) fn named_operand(&mut self, files: Files) -> Parsed<Option<Given>> {
        let word = self.cursor.word();
        let (symbols, epoch) = (self.symbols, self.moment.epoch);
        let definition = || symbols.definition(&symbols.resolved(word, epoch), epoch);
        let is_register = |mut ahead: Self| {
            ahead.own_register(word).ok().flatten().is_some_and(|it| files >> it.file & 1 != 0)
        };
        let given = match symbols.has_operand_symbols.then(definition).flatten() {
            _ if word.is_empty() => None,
            Some(Definition::Operand(operand))
                if !is_register(*self) && self.cursor.eat_word(word) =>
            {
                Some(operand.into())
            }
            _ => self.own_register(word)?.map(Given::Register),
        };
        match given {
            Some(Given::Register(all)) if self.cursor.byte(0) == b'[' => {
                self.part_of(all).map(Some)
            }
            // Each part of a constant is that constant.
            Some(Given::Number(_)) if self.cursor.eat(b'[') => {
                self.integer()?;
                if self.cursor.eat(b':') {
                    self.integer()?;
                }
                self.cursor.expect(b']').map(|()| given)
            }
            other => Ok(other),
        }
    }

    fn own_register(&mut self, word: &str) -> Parsed<Option<Register>> {
        let (machine, before) = (self.machine, (self.cursor, self.moment.next_free));
        let exists =
            |it: &Register| machine.bank_for(it.file).is_some_and(|it| it.first < NAMED_CODES);
        if let Some(register) = self.register(word)?.filter(exists) {
            return Ok(Some(register));
        }
        (self.cursor, self.moment.next_free) = before;
        let Some(name) = CLRX_REGISTERS.key(word, ANYWHERE) else { return Ok(None) };
        let register = Parser { cursor: Cursor::new(name, 0), ..*self }.register(name)?;
        Ok(register.filter(exists).inspect(|_| self.cursor.advance(word.len())))
    }

    fn part_of(&mut self, all: Register) -> Parsed<Given> {
        self.cursor.expect(b'[')?;
        let end = u32::from(all.count) - 1;
        let first = self.integer_in(0, end)?;
        let last = if self.cursor.eat(b':') { self.integer_in(first, end)? } else { first };
        self.cursor.expect(b']')?;
        let (index, count) = (all.index.saturating_add(first as u16), (last - first + 1) as u8);
        Ok(Given::Register(Register { index, count, ..all }))
    }

    fn clrx_constant(
        &mut self,
        slot: &CodedSlot,
        between_bars: bool,
        is_literal: bool,
    ) -> Parsed<Given> {
        let is_call = self.cursor.eat_call("lit");
        let is_literal = is_literal || is_call;
        let (is_expression, start) = (self.cursor.eat(b'@'), self.cursor.at);
        let float = if is_expression { None } else { self.cursor.suffixed_float() };
        let given = if let Some((value, format)) = float {
            let given = self.float(slot, value, format, is_literal);
            given.map_err(|failure| self.cursor.blame(start, failure.problem))?
        } else {
            let value = if between_bars && !is_call { self.term() } else { self.expression() }?;
            let is_field = value.section().is_some() && value.section() == self.symbols.absolute;
            let value = if is_field { as_offset(value) } else { value };
            let span = self.cursor.since(start);
            match value.is_plain() {
                // The size of the code cannot wait for a symbol's value.
                true => {
                    self.integer_operand(slot, value.number, is_literal || value.forward.is_some())
                }
                false if self.reference.replace((value, [span.start, span.end])).is_some() => {
                    return Err(self.cursor.blame(start, Cause::SecondLiteral));
                }
                false => Given::Literal(Number::Integer(ADDRESS_STAND_IN)),
            }
        };
        if is_call {
            self.cursor.expect(b')')?;
        }
        Ok(given)
    }

    /// Only an integer's own value makes it inline, and never its bits.
    fn integer_operand(&self, slot: &CodedSlot, value: i64, is_literal: bool) -> Given {
        if !is_literal && slot.constant.is_none() && is_inline(self.machine, value) {
            return Given::Number(Number::Integer(value));
        }
        Given::Literal(Number::Integer(i32::try_from(value).map_or(value, |it| (it as u32).into())))
    }

    /// A float has the operand's format, unless its suffix names one.
    fn float(
        &self,
        slot: &CodedSlot,
        value: f64,
        format: Option<FloatFormat>,
        is_literal: bool,
    ) -> Parsed<Given> {
        let ty = &self.tables().types[usize::from(slot.ty)];
        let format = format.unwrap_or(match ty.bits {
            64 if ty.float => FloatFormat::F64,
            16 => FloatFormat::F16,
            _ if ty.constants == FloatFormat::F16 => FloatFormat::F16,
            _ => FloatFormat::F32,
        });
        let word = |bits: u64| match format {
            FloatFormat::F64 => (bits >> 31).div_ceil(2),
            _ => bits,
        };
        let bits = word(
            format.round(value).ok_or_else(|| self.cursor.fail(Cause::FloatOutOfRange.into()))?,
        );
        let inline = self.machine.constants().find_map(|bank| match bank.content {
            Content::Float(.., all) if word(all[format as usize]) == bits => {
                Some(all[FloatFormat::F64 as usize])
            }
            _ => None,
        });
        Ok(match inline {
            _ if is_literal || slot.constant.is_some() => {
                Given::Literal(Number::Integer(bits as i64))
            }
            Some(exact) => Given::Number(Number::Float(f64::from_bits(exact))),
            None if bits == 0 => Given::Number(Number::Integer(0)),
            None => Given::Literal(Number::Integer(bits as i64)),
        })
    }
}
