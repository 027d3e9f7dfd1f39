//! The short path for an expression of numbers, and of symbols that are numbers already. Macros are full
//! of those, and this way each part stays in a register.

use gfxisa_core::Number;

use crate::expression::{DEEPEST_NESTING, Parser};
use crate::value::compute;

impl Parser<'_> {
    /// The value of the expression that comes next, if it is such a one. If not, the cursor is anywhere.
    pub fn arithmetic(&mut self, looser: u8, depth: u8) -> Option<i64> {
        let mut left = self.arithmetic_term(depth)?;
        while let Some((operator, precedence)) = self.operator().filter(|&(_, own)| own > looser) {
            self.cursor.advance(operator.len());
            left = compute(operator, left, self.arithmetic(precedence, depth)?).ok()?;
        }
        Some(left)
    }

    #[inline]
    fn arithmetic_term(&mut self, depth: u8) -> Option<i64> {
        if self.cursor.at_number() {
            let number = self.cursor.numeric_label().is_none().then(|| self.cursor.number())?;
            return if let Ok(Number::Integer(number)) = number { Some(number) } else { None };
        }
        if depth < DEEPEST_NESTING && self.cursor.eat(b'(') {
            return self.arithmetic(0, depth + 1).filter(|_| self.cursor.eat(b')'));
        }
        let name = Some(self.cursor.word()).filter(|&word| !matches!(word, "" | "."))?;
        let number = self.symbols.all.get(name)?.number_by(self.moment.epoch)?;
        self.cursor.advance(name.len());
        self.is_plain = false;
        // A function or a suffix.
        (!matches!(self.cursor.byte(0), b'(' | b'@')).then_some(number)
    }
}
