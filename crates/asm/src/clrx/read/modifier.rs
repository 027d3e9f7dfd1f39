//! Reads modifiers, in any order.

use gfxisa_core::tables::{Spelling, Syntax};
use gfxisa_core::{Cause, Field, View, Words};
use gfxisa_isa::containers::{CLRX_ENCODINGS, CLRX_MODIFIERS};

use super::Statement;
use crate::clrx::LIMITED_FLAGS;
use crate::clrx::sheet::Modifier;
use crate::cursor::Cursor;
use crate::expression::Parser;
use crate::failure::{Parsed, Problem};
use crate::mnemonic::suffixes;

/// The modifiers that give each source one of its signs.
const SIGNS: [&str; 3] = ["neg", "abs", "sext"];

impl Parser<'_> {
    pub(super) fn clrx_modifiers(&mut self, statement: &mut Statement<'_>) -> Parsed<()> {
        while !self.cursor.at_statement_end() {
            let (start, word) = (self.cursor, self.cursor.word().to_ascii_lowercase());
            if word.is_empty() {
                return Err(start.fail(Problem::Unexpected));
            }
            self.cursor.advance(word.len());
            if !self.clrx_modifier(statement, &word)? {
                let own = statement.sheet.loan.and_then(|loan| loan.own);
                let view =
                    own.map_or(statement.view, |it| View::new(self.machine, it, Words::default()));
                return Err(start.fail(Problem::UnknownModifier(view.mnemonic().operation)));
            }
        }
        Ok(())
    }

    /// Reads what follows `word`. Returns whether the form has such a modifier.
    fn clrx_modifier(&mut self, statement: &mut Statement<'_>, word: &str) -> Parsed<bool> {
        let (tables, sheet) = (self.tables(), statement.sheet);
        if let Some(suffix) = CLRX_ENCODINGS.key(word, statement.processor) {
            let is_so = suffixes(tables, statement.view.form).any(|it| it == suffix);
            return Ok(!self.flag()? || is_so || sheet.format == word);
        }
        if let Some(sign) = SIGNS.iter().position(|&name| name == word) {
            return self.signs(statement, sign).map(|()| true);
        }
        if let Some(&(_, field)) = sheet.unused.iter().find(|(name, _)| *name == word) {
            self.cursor.expect(b'=')?;
            statement.values.push((field, self.late_integer_to(field.max())?));
            return Ok(true);
        }
        let text = CLRX_MODIFIERS.key(word, statement.processor).unwrap_or(word);
        let text = text.rsplit_once('.').map_or(text, |(_, own)| own);
        let (keyword, fixed) = text.split_once(':').unzip();
        let keyword = keyword.unwrap_or(text);
        let spellings = |modifier: &Modifier| {
            let all = modifier.slot.immediate.spellings.of(tables.spellings).iter();
            all.filter(|it| !it.leads && tables.str(it.keyword) == keyword).collect::<Vec<_>>()
        };
        let found =
            sheet.modifiers.iter().find(|it| it.name == keyword || !spellings(it).is_empty());
        let Some(modifier) = found.filter(|it| it.field().width() != 0) else {
            // A flag that is off asks for nothing.
            let mut flags = tables.spellings.iter().filter(|it| it.syntax == Syntax::Keyword);
            return Ok(flags.any(|it| tables.str(it.keyword) == keyword) && !self.flag()?);
        };
        let value = match fixed {
            Some(fixed) => Parser { cursor: Cursor::new(fixed, 0), ..*self }.any_spelling(
                &modifier.slot.immediate,
                spellings(modifier).into_iter(),
                statement,
            )?,
            None => self.modifier_bits(modifier, &spellings(modifier), statement)?,
        };
        statement.values.extend([(modifier.whole, 0), (modifier.field(), value)]);
        Ok(true)
    }

    fn modifier_bits(
        &mut self,
        modifier: &Modifier,
        spellings: &[&Spelling],
        statement: &Statement<'_>,
    ) -> Parsed<u32> {
        let Some(first) = spellings.first() else {
            // By its own name, a modifier takes the bits of its field.
            self.cursor.expect(b':')?;
            return self.late_integer_to(modifier.field().max());
        };
        let value = match first.syntax {
            Syntax::Keyword => first.code,
            Syntax::Number(number) if number.max == 1 && self.cursor.byte(0) != b':' => {
                first.code + (1 - number.bias) as u32
            }
            _ => {
                self.cursor.expect(b':')?;
                self.any_spelling(&modifier.slot.immediate, spellings.iter().copied(), statement)?
            }
        };
        Ok(if self.flag()? { value } else { modifier.default })
    }

    /// Whether a flag is on. It is, unless a colon and an expression say otherwise.
    fn flag(&mut self) -> Parsed<bool> {
        let limit = self.symbols.definition(LIMITED_FLAGS, self.moment.epoch);
        Ok(match self.cursor.eat(b':') {
            false => true,
            true if limit.is_some() => self.late_integer_to(1)? != 0,
            true => self.late_integer()? != 0,
        })
    }

    /// Reads a bit for each source, as a number or a list.
    fn signs(&mut self, statement: &mut Statement<'_>, sign: usize) -> Parsed<()> {
        let start = self.cursor.at;
        self.cursor.expect(b':')?;
        let mut bits = 0;
        if self.cursor.eat(b'[') {
            for place in 0..SIGNS.len() {
                bits |= u32::from(self.late_integer()? != 0) << place;
                if !self.cursor.eat(b',') {
                    break;
                }
            }
            self.cursor.expect(b']')?;
        } else {
            bits = self.late_integer_to((1 << SIGNS.len()) - 1)?;
        }
        // An interpolation's immediate lies in the first source's field, and has that one's bit.
        let has_immediate = statement.sheet.operands.iter().any(|it| it.slot.coded().is_none());
        if has_immediate && bits % 2 == 0 {
            bits >>= 1;
        } else if has_immediate {
            return Err(self.cursor.blame(start, Cause::NoOperandModifier("this modifier")));
        }
        for bit in statement.sheet.operands.iter().filter_map(|operand| operand.signs[sign]) {
            statement.values.push((Field::bit(bit), bits & 1));
            bits >>= 1;
        }
        match bits {
            0 => Ok(()),
            _ => Err(self.cursor.blame(start, Cause::NoOperandModifier("this modifier"))),
        }
    }
}
