//! Integer expressions, with the operators and precedence of LLVM's assembler.

use gfxisa_core::tables::{Part, Tables};
use gfxisa_core::{Machine, Number};

use crate::Syntax;
use crate::clrx;
use crate::cursor::Cursor;
use crate::failure::{Failure, Parsed, Problem};
use crate::symbols::{Moment, Symbols};
use crate::value::Value;

pub const DEEPEST_NESTING: u8 = 128;

/// Longer operators stand before those that they start with.
const OPERATORS: [(&str, u8); 20] = [
    ("||", 1),
    ("&&", 2),
    ("==", 3),
    ("!=", 3),
    ("<>", 3),
    ("<=", 3),
    (">=", 3),
    ("<<", 6),
    (">>", 6),
    ("<", 3),
    (">", 3),
    ("+", 4),
    ("-", 4),
    ("|", 5),
    ("^", 5),
    ("&", 5),
    ("!", 5),
    ("*", 6),
    ("/", 6),
    ("%", 6),
];

const STARTS_OPERATOR: [bool; 256] = {
    let (mut table, mut index) = ([false; 256], 0);
    while index < OPERATORS.len() {
        table[OPERATORS[index].0.as_bytes()[0] as usize] = true;
        index += 1;
    }
    table[clrx::expression::CHOICE.as_bytes()[0] as usize] = true;
    table
};

/// Reads one statement.
#[derive(Clone, Copy)]
pub struct Parser<'a> {
    pub cursor: Cursor<'a>,
    pub machine: Machine,
    pub symbols: &'a Symbols,
    /// Where the text stands.
    pub moment: Moment,
    /// The epoch of the statement that wants the value, which for a symbol's definition is later.
    pub now: u32,
    /// The address that an instruction's literal stands for, and where it is written.
    pub reference: Option<(Value, [usize; 2])>,
    /// The distance of a branch to a label, unless `lit()` says that it must stay as it is.
    pub loose_distance: Option<i64>,
    /// The parts whose names are symbols too.
    pub vocabulary: &'static [Part],
    /// Whether the statement must be read again once all symbols are known.
    pub provisional: bool,
    /// Whether what was read means the same anywhere, since it names no symbol.
    pub is_plain: bool,
    pub depth: u8,
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn new(cursor: Cursor<'a>, machine: Machine, symbols: &'a Symbols, moment: Moment) -> Self {
        let (now, reference) = (moment.epoch, None);
        Self {
            cursor,
            machine,
            symbols,
            moment,
            now,
            reference,
            loose_distance: None,
            vocabulary: &[],
            provisional: false,
            is_plain: true,
            depth: 0,
        }
    }

    #[inline]
    pub fn tables(&self) -> &'static Tables {
        self.machine.tables
    }

    /// An expression whose value is known here and is no address.
    #[inline]
    pub fn integer(&mut self) -> Parsed<i64> {
        let start = self.cursor.at;
        let value = self.expression()?;
        self.known(value)?;
        self.plain(value, start)
    }

    /// As [`Self::integer`], within limits.
    #[inline]
    pub fn integer_in(&mut self, min: u32, max: u32) -> Parsed<u32> {
        let start = self.cursor.at;
        let value = u32::try_from(self.integer()?).ok().filter(|value| (min..=max).contains(value));
        value.ok_or_else(|| self.cursor.blame(start, Problem::OutOfRange(min.into(), max.into())))
    }

    #[inline]
    pub fn known(&self, value: Value) -> Parsed<()> {
        value.forward.map_or(Ok(()), |place| Err(self.undefined(place)))
    }

    pub fn undefined(&self, place: usize) -> Failure {
        let mut symbol = self.cursor;
        symbol.at = place;
        symbol.fail(Problem::Undefined)
    }

    /// The number of a value that was read from `start` on, if it is no address.
    #[inline]
    pub fn plain(&self, value: Value, start: usize) -> Parsed<i64> {
        match value.forward {
            _ if value.is_plain() => Ok(value.number),
            Some(place) if value.is_external() => Err(self.undefined(place)),
            _ if self.symbols.syntax == Syntax::Clrx && value.section().is_some() => {
                Ok(value.number)
            }
            _ => Err(self.cursor.blame(start, Problem::Address)),
        }
    }

    #[inline]
    pub fn expression(&mut self) -> Parsed<Value> {
        if self.symbols.syntax == Syntax::Llvm && self.vocabulary.is_empty() {
            let start = self.cursor;
            match self.arithmetic(0, self.depth) {
                Some(number) => return Ok(Value::plain(number)),
                None => self.cursor = start,
            }
        }
        self.binary(0)
    }

    fn binary(&mut self, looser: u8) -> Parsed<Value> {
        let start = self.cursor.at;
        let mut left = self.term()?;
        while let Some((operator, precedence)) = self.operator().filter(|&(_, own)| own > looser) {
            self.cursor.advance(operator.len());
            if operator == clrx::expression::CHOICE {
                return self.choice(left, start);
            }
            let right = self.binary(precedence)?;
            left = self.apply(operator, left, right, start)?;
        }
        Ok(left)
    }

    #[inline]
    pub fn operator(&self) -> Option<(&'static str, u8)> {
        let next = self.cursor.byte(0);
        if !STARTS_OPERATOR[usize::from(next)] {
            return None;
        }
        if self.symbols.syntax == Syntax::Clrx {
            return clrx::expression::operator(self.cursor.rest());
        }
        let two = [next, self.cursor.byte(1)];
        let is_it = |(text, _): &&(&str, u8)| *text.as_bytes() == two || *text.as_bytes() == [next];
        OPERATORS.iter().find(is_it).copied().filter(|_| !matches!(&two, b"/*" | b"//"))
    }

    fn apply(&self, operator: &str, left: Value, right: Value, start: usize) -> Parsed<Value> {
        let result = match self.symbols.syntax {
            Syntax::Llvm => left.apply(operator, right),
            Syntax::Clrx => self.symbols.addresses.apply(left, operator, right, start),
        };
        result.map_err(|problem| {
            let unknown =
                [left, right].into_iter().find(Value::is_external).and_then(|it| it.forward);
            unknown.map_or_else(|| self.cursor.blame(start, problem), |place| self.undefined(place))
        })
    }

    /// Runs `read` one level deeper.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST_NESTING {
            return Err(self.cursor.fail(Problem::Other("this expression nests too deeply")));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// An expression with no binary operator outside brackets.
    pub fn term(&mut self) -> Parsed<Value> {
        let start = self.cursor.at;
        if self.cursor.at_number() {
            if let Some(digits) = self.cursor.numeric_label() {
                return self.numeric_label(digits);
            }
            if self.symbols.syntax == Syntax::Clrx && self.cursor.byte(0) == b'.' {
                return self.dotted_symbol();
            }
            return match self.cursor.number()? {
                Number::Integer(number) => Ok(Value::plain(number)),
                Number::Float(_) => Err(self.cursor.blame(start, Problem::Expected("an integer"))),
            };
        }
        match *self.cursor.rest() {
            [sign @ (b'-' | b'+' | b'~' | b'!' | b'('), ..] => self.nested(|parser| {
                parser.cursor.advance(1);
                parser.prefixed(sign, start)
            }),
            [b'\'', b'\\', ..] if self.symbols.syntax == Syntax::Clrx => {
                self.cursor.escaped_character().map(|byte| Value::plain(byte.into()))
            }
            [b'\'', b'\\', escaped @ b' '..=b'~', b'\'', ..] => {
                self.cursor.advance(4);
                let character = match escaped {
                    b'b' => 8,
                    b't' => b'\t',
                    b'n' => b'\n',
                    b'f' => 12,
                    b'r' => b'\r',
                    itself => itself,
                };
                Ok(Value::plain(character.into()))
            }
            [b'\'', character @ b' '..=b'~', b'\'', ..] => {
                self.cursor.advance(3);
                Ok(Value::plain(character.into()))
            }
            _ => self.symbol(),
        }
    }

    fn prefixed(&mut self, sign: u8, start: usize) -> Parsed<Value> {
        if sign == b'(' {
            let value = self.binary(0)?;
            return self.cursor.expect(b')').map(|()| value);
        }
        let operand = self.term()?;
        match sign {
            b'-' => self.apply("-", Value::plain(0), operand, start),
            b'~' => self.apply("^", Value::plain(-1), operand, start),
            b'!' => self
                .apply("==", Value::plain(0), operand, start)
                .map(|truth| Value { number: truth.number & 1, ..truth }),
            _ => Ok(operand),
        }
    }

    pub fn vocabulary_value(&self, word: &str) -> Option<i64> {
        let tables = self.tables();
        self.vocabulary.iter().find_map(|part| {
            let is_flag = part.names.is_empty() && tables.str(part.name).eq_ignore_ascii_case(word);
            let value = if is_flag { 1 } else { self.name_among(part.names, word)?.value };
            Some(part.field.insert(0, value).into())
        })
    }
}
