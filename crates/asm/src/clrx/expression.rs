//! What the dialect's expressions have beyond LLVM's.

use gfxisa_core::{FloatFormat, Number};

use super::text::UNSIGNED_DIVISION;
use crate::cursor::{Cursor, word_length};
use crate::expression::Parser;
use crate::failure::{Parsed, Problem};
use crate::value::Value;

pub const CHOICE: &str = "?";

/// Each with how tightly it binds. Longer operators stand before those that they start with.
#[rustfmt::skip]
const OPERATORS: &[(&str, u8)] = &[
    (CHOICE, 1), ("||", 2), ("&&", 2),
    (">>>", 6), ("<<", 6), (">>", 6), (UNSIGNED_DIVISION, 6), ("%%", 6), ("*", 6), ("/", 6), ("%", 6),
    ("<=@", 3), (">=@", 3), ("<@", 3), (">@", 3),
    ("==", 3), ("!=", 3), ("<>", 3), ("<=", 3), (">=", 3), ("<", 3), (">", 3),
    ("+", 4), ("-", 4), ("|", 5), ("^", 5), ("&", 5), ("!", 5),
];

/// The operator at the start of `text`.
pub fn operator(text: &[u8]) -> Option<(&'static str, u8)> {
    let mut alike = OPERATORS.iter().filter(|(own, _)| own.as_bytes().first() == text.first());
    alike.find(|(own, _)| text.starts_with(own.as_bytes())).copied()
}

impl Parser<'_> {
    /// Reads what follows the `?` after `condition`.
    pub fn choice(&mut self, condition: Value, start: usize) -> Parsed<Value> {
        let holds = self.plain(condition, start)? != 0;
        let first = self.nested(Self::expression)?;
        self.cursor.expect(b':')?;
        let second = self.nested(Self::expression)?;
        let chosen = if holds { first } else { second };
        let forward = condition.forward.or(chosen.forward);
        Ok(if condition.is_pending { condition } else { Value { forward, ..chosen } })
    }

    /// An expression has no floats, so there `.5` is a name.
    pub fn dotted_symbol(&mut self) -> Parsed<Value> {
        let (start, name) = (self.cursor.at, self.cursor.take(self.cursor.loose_word().len()));
        let value =
            self.look_up(name, start).map_err(|problem| self.cursor.blame(start, problem))?;
        self.provisional |= value.is_pending;
        Ok(value)
    }

    /// A number that may name later symbols, and is 0 until they are known.
    pub fn late_integer(&mut self) -> Parsed<i64> {
        let start = self.cursor.at;
        let value = self.expression()?;
        self.plain(value, start)
    }

    /// As [`Self::late_integer`], from 0 to `max`.
    pub fn late_integer_to(&mut self, max: u32) -> Parsed<u32> {
        let start = self.cursor.at;
        let value = u32::try_from(self.late_integer()?).ok().filter(|&value| value <= max);
        value.ok_or_else(|| self.cursor.blame(start, Problem::OutOfRange(0, max.into())))
    }
}

impl Cursor<'_> {
    /// Takes a float with its sign if one comes next, and gives the format that its suffix asks for.
    pub fn suffixed_float(&mut self) -> Option<(f64, Option<FloatFormat>)> {
        let mut ahead = *self;
        let is_negative = !ahead.eat(b'+') && ahead.eat(b'-');
        let word = Some(ahead.loose_word()).filter(|_| ahead.at_number())?;
        let mut length = word.len();
        if word.ends_with(['e', 'E', 'p', 'P']) && matches!(ahead.byte(length), b'+' | b'-') {
            length += 1 + word_length(&ahead.rest()[length + 1..]);
        }
        let token = ahead.take(length);
        let format = match token.as_bytes()[length - 1].to_ascii_lowercase() {
            b'h' => Some(FloatFormat::F16),
            b's' => Some(FloatFormat::F32),
            b'l' => Some(FloatFormat::F64),
            _ => None,
        };
        let digits = &token[..length - usize::from(format.is_some())];
        let Ok(Number::Float(value)) = Cursor::new(digits, 0).number() else { return None };
        *self = ahead;
        Some((if is_negative { -value } else { value }, format))
    }
}
