//! Reads the value of an immediate or a modifier.

use gfxisa_core::containers::Glossary;
use gfxisa_core::tables::{Files, ImmediateSlot, Part, Span, Spelling, Symbolic, Syntax};
use gfxisa_isa::containers::{
    CLRX_HARDWARE_REGISTERS, CLRX_MESSAGE_OPERATIONS, CLRX_MESSAGES, CLRX_REGISTERS, CLRX_VALUES,
};

use super::Statement;
use crate::cursor::Cursor;
use crate::expression::Parser;
use crate::failure::{Furthest, Parsed, Problem};

/// What may stand before the name of a hardware register, a message or its operation.
const PREFIXES: [&str; 4] = ["hwreg_", "hw_reg_", "msg_", "gs_op_"];

impl Parser<'_> {
    pub(super) fn clrx_immediate(
        &mut self,
        slot: &ImmediateSlot,
        statement: &Statement<'_>,
    ) -> Parsed<u32> {
        let spellings = slot.spellings.of(self.tables().spellings).iter();
        if slot.field.width() == u32::BITS && self.cursor.eat_call("lit") {
            let value = self.late_integer_to(u32::MAX)?;
            return self.cursor.expect(b')').map(|()| value);
        }
        let value = self.any_spelling(slot, spellings, statement)?;
        // A listing gives all the bits after a text that lacks some.
        if self.cursor.eat(b':') { self.late_integer_to(slot.field.max()) } else { Ok(value) }
    }

    /// Reads a value in the first of `spellings` that takes it.
    pub(super) fn any_spelling<'s>(
        &mut self,
        slot: &ImmediateSlot,
        spellings: impl Iterator<Item = &'s Spelling>,
        statement: &Statement<'_>,
    ) -> Parsed<u32> {
        let (start, mut furthest) = (*self, Furthest::default());
        for spelling in spellings {
            *self = start;
            match self.in_spelling(slot, spelling, statement) {
                Ok(value) => return Ok(value),
                Err(failure) => furthest.note(failure),
            }
        }
        Err(furthest.or_else(|| start.cursor.fail(Problem::Unexpected)))
    }

    fn in_spelling(
        &mut self,
        slot: &ImmediateSlot,
        spelling: &Spelling,
        statement: &Statement<'_>,
    ) -> Parsed<u32> {
        let (tables, start, max) = (self.tables(), self.cursor.at, slot.field.max());
        let bad_value = Problem::BadValue(slot.spellings, spelling.keyword);
        let processor = statement.processor;
        match spelling.syntax {
            Syntax::Number(syntax) => {
                // CLRX knows its own names for sources only where a source stands.
                let is_symbol = CLRX_REGISTERS.key(self.cursor.word(), processor).is_some();
                if !self.cursor.eat(b'@') && !is_symbol && self.named_operand(Files::MAX)?.is_some()
                {
                    return Err(self.cursor.blame(start, Problem::Expected("a constant")));
                }
                let was_provisional = std::mem::take(&mut self.provisional);
                let number = self.late_integer()?;
                let number = if self.provisional { syntax.min.max(0) } else { number };
                self.provisional |= was_provisional;
                // A signed field may also be given by its bits.
                let top = if syntax.signed { max.into() } else { syntax.max };
                match (syntax.min..=top).contains(&number) {
                    true => Ok(((number - syntax.bias) as u32).wrapping_add(spelling.code) & max),
                    false => Err(self.cursor.blame(start, bad_value)),
                }
            }
            Syntax::List(_) if self.cursor.byte(0) != b'[' => self.late_integer_to(max),
            Syntax::Named(..) if self.cursor.eat(b'@') => self.late_integer_to(max),
            Syntax::Named(prefix, names) => self
                .value_named(prefix, names, processor)
                .ok_or_else(|| self.cursor.fail(bad_value)),
            Syntax::Symbolic(kind @ (Symbolic::Arguments | Symbolic::Message), call, parts)
                if self.cursor.eat_call(tables.str(call)) =>
            {
                let names: &[&Glossary] = match kind {
                    Symbolic::Arguments => &[&CLRX_HARDWARE_REGISTERS],
                    _ => &[&CLRX_MESSAGES, &CLRX_MESSAGE_OPERATIONS],
                };
                self.call(parts.of(tables.parts), names, processor)
            }
            Syntax::Symbolic(Symbolic::BufferFormat, _, parts)
                if parts.range().len() == 2 && self.cursor.eat(b'[') =>
            {
                self.formats(parts.of(tables.parts), processor)
            }
            Syntax::Symbolic(Symbolic::Attribute, ..) => {
                let text = self.dotted_name();
                let mut parser = Parser { cursor: Cursor::new(&text, 0), ..*self };
                let value = parser.spelled(slot, spelling, &statement.view);
                value.map_err(|failure| self.cursor.blame(start, failure.problem))
            }
            _ => self.spelled(slot, spelling, &statement.view),
        }
    }

    /// Takes two words and the dot between them, around which there may be spaces.
    fn dotted_name(&mut self) -> String {
        let mut text = String::from(self.cursor.take(self.cursor.word().len()));
        if !text.contains('.') && self.cursor.byte(0) == b'.' {
            text += self.cursor.take(self.cursor.word().len());
        }
        if text.ends_with('.') {
            text += self.cursor.take(self.cursor.word().len());
        }
        text
    }

    /// Takes one of `names`, in any letter case and with or without its prefix. Zeros may lead a number
    /// at its end.
    fn value_named(&mut self, prefix: Span, names: Span, processor: u128) -> Option<u32> {
        let (tables, word) = (self.tables(), self.cursor.loose_word());
        let short = without(word, tables.str(prefix)).unwrap_or(word);
        let (stem, digits) = short.split_at(short.trim_end_matches(char::is_numeric).len());
        let unpadded = digits.parse::<u32>().map(|number| format!("{stem}{number}"));
        let is_meant = |name: &str| {
            name.eq_ignore_ascii_case(unpadded.as_deref().unwrap_or(short))
                || CLRX_VALUES
                    .words(name, processor)
                    .iter()
                    .any(|it| it.eq_ignore_ascii_case(short))
        };
        let name = names.of(tables.names).iter().find(|name| is_meant(tables.str(name.text)))?;
        self.cursor.advance(word.len());
        Some(name.value)
    }

    /// Reads the arguments of a call, of which the first have `names`.
    fn call(&mut self, parts: &[Part], names: &[&Glossary], processor: u128) -> Parsed<u32> {
        let mut value = parts.iter().fold(0, |value, part| part.field.insert(value, part.default));
        for (index, part) in parts.iter().enumerate() {
            if index > 0 && !self.cursor.eat(b',') {
                break;
            }
            let (start, bias) = (self.cursor.at, u32::from(part.bias));
            let number = match names.get(index) {
                Some(names) if !self.cursor.eat(b'@') && !self.cursor.at_number() => {
                    self.argument_named(names, part, processor)?
                }
                _ => self.late_integer_to(part.field.max() + bias)?,
            };
            let bits = number.checked_sub(bias).or(self.provisional.then_some(0));
            let range = Problem::OutOfRange(bias.into(), (part.field.max() + bias).into());
            value = part.field.insert(value, bits.ok_or_else(|| self.cursor.blame(start, range))?);
        }
        self.cursor.expect(b')').map(|()| value)
    }

    fn argument_named(&mut self, names: &Glossary, part: &Part, processor: u128) -> Parsed<u32> {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        let word = self.cursor.ahead(self.cursor.rest().iter().take_while(is_part).count());
        let short = PREFIXES.iter().find_map(|prefix| without(word, prefix)).unwrap_or(word);
        let own = names.key(short, processor).and_then(|number| number.parse().ok());
        let number = own.or_else(|| Some(self.name_among(part.names, word)?.value));
        let number = number.ok_or_else(|| {
            self.cursor.fail(Problem::Expected("a known name, or `@` and a number"))
        })?;
        self.cursor.advance(word.len());
        Ok(number)
    }

    /// Reads the rest of `[DATA_FORMAT, NUMBER_FORMAT]`, where either may be left out.
    fn formats(&mut self, parts: &[Part], processor: u128) -> Parsed<u32> {
        let mut value = parts.iter().fold(0, |value, part| part.field.insert(value, part.default));
        for part in parts {
            let number = match self.cursor.eat(b'@') {
                true => Some(self.late_integer_to(part.field.max())?),
                false => self.value_named(part.name, part.names, processor),
            };
            if let Some(number) = number {
                value = part.field.insert(value, number);
                if !self.cursor.eat(b',') {
                    return self.cursor.expect(b']').map(|()| value);
                }
            }
        }
        Err(self.cursor.fail(Problem::Expected("a data format or a number format")))
    }
}

/// What follows `prefix` in `word`, in any letter case.
fn without<'a>(word: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = word.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
