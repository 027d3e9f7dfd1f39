//! Reads names and strings, and steps over statements without understanding them.

use std::borrow::Cow;
use std::ops::Range;

use crate::Syntax;
use crate::cursor::Cursor;
use crate::failure::{Parsed, Problem};

const UNKNOWN_ESCAPE: Problem = Problem::Other("this string has an unknown escape");
/// Decoding a file leaves this for each byte that is not UTF-8.
pub const LOST_BYTE: char = char::REPLACEMENT_CHARACTER;
pub const NOT_UTF8: Problem =
    Problem::Other("this has a byte that is not UTF-8: save the file so, or use an escape");

impl<'a> Cursor<'a> {
    /// Takes a symbol's name. As in LLVM, its only escapes are those of a quote and a backslash.
    #[inline]
    pub fn symbol_name(&mut self) -> Parsed<Cow<'a, str>> {
        match self.byte(0) {
            b'"' => self.quoted_name(),
            _ => self.name().map(Cow::Borrowed),
        }
    }

    #[cold]
    fn quoted_name(&mut self) -> Parsed<Cow<'a, str>> {
        let (start, name) = (self.at, self.name()?);
        if name.contains(LOST_BYTE) {
            return Err(self.blame(start, NOT_UTF8));
        }
        let pieces: Vec<String> = name.split(r"\\").map(|it| it.replace("\\\"", "\"")).collect();
        Ok(pieces.join("\\").into())
    }

    /// Takes a name as it is written, plain or between quotes.
    #[inline]
    pub fn name(&mut self) -> Parsed<&'a str> {
        match self.word() {
            "" if let Some(length @ 3..) = self.string_length() => {
                Ok(&self.take(length)[1..length - 1])
            }
            "" => Err(self.fail(Problem::Expected("a name"))),
            word => Ok(self.take(word.len())),
        }
    }

    #[inline(always)]
    pub fn take(&mut self, length: usize) -> &'a str {
        let token = self.ahead(length);
        self.advance(length);
        token
    }

    /// The digits of `1b` or `1f`, if that comes next.
    #[inline]
    pub fn numeric_label(&self) -> Option<&'a str> {
        let digits = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_label = digits > 0
            && matches!(self.byte(digits), b'b' | b'f')
            && self.loose_word().len() == digits + 1;
        is_label.then(|| self.ahead(digits))
    }

    /// The length of the string that comes next, with its quotes.
    #[inline]
    pub fn string_length(&self) -> Option<usize> {
        let mut length = 1;
        while self.byte(0) == b'"' {
            match self.byte(length) {
                b'"' => return Some(length + 1),
                b'\n' | b'\r' => break,
                b'\\' if matches!(self.byte(length + 1), b'"' | b'\\') => length += 2,
                _ => length += 1,
            }
        }
        None
    }

    /// Takes a string, with C's escapes.
    pub fn string(&mut self) -> Parsed<Vec<u8>> {
        let length = self
            .string_length()
            .ok_or_else(|| self.fail(Problem::Expected("a string between quotes")))?;
        let (start, text) = (self.at, self.take(length));
        if text.contains(LOST_BYTE) {
            return Err(self.blame(start, NOT_UTF8));
        }
        let (mut rest, mut bytes) = (&text.as_bytes()[1..length - 1], Vec::new());
        while let Some((&first, after)) = rest.split_first() {
            let bad_escape = || self.blame(start, UNKNOWN_ESCAPE);
            let (byte, length) =
                if first == b'\\' { escape(after).ok_or_else(bad_escape)? } else { (first, 0) };
            bytes.push(byte);
            rest = &after[length..];
        }
        Ok(bytes)
    }

    /// Takes a string that stands for data. There LLVM lacks some of C's escapes.
    pub fn data_string(&mut self, syntax: Syntax) -> Parsed<Vec<u8>> {
        let (start, bytes) = (self.at, self.string()?);
        let mut pieces = self.slice(self.since(start)).split(r"\\");
        let has_foreign = |piece: &str| [r"\a", r"\v", r"\'"].iter().any(|it| piece.contains(it));
        match syntax == Syntax::Llvm && pieces.any(has_foreign) {
            true => Err(self.blame(start, UNKNOWN_ESCAPE)),
            false => Ok(bytes),
        }
    }

    /// Takes a character constant with any of a string's escapes.
    pub fn escaped_character(&mut self) -> Parsed<u8> {
        let found = escape(&self.rest()[2..]).filter(|&(_, length)| self.byte(2 + length) == b'\'');
        let (byte, length) = found.ok_or_else(|| self.fail(Problem::Expected("a character")))?;
        self.advance(length + 3);
        Ok(byte)
    }

    /// Takes a name, or a string with its escapes.
    pub fn name_or_string(&mut self) -> Parsed<String> {
        if self.byte(0) == b'"' { self.text_string() } else { self.name().map(String::from) }
    }

    pub fn text_string(&mut self) -> Parsed<String> {
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// The length of the next string, character constant, word or other character.
    pub fn token_length(&self) -> usize {
        let character = || match self.rest() {
            [b'\'', b'\\', b' '..=b'~', b'\'', ..] => 4,
            [b'\'', b' '..=b'~', b'\'', ..] => 3,
            [first, ..] => (first.leading_ones() as usize).max(1),
            [] => 0,
        };
        self.string_length().unwrap_or_else(|| self.loose_word().len().max(character()))
    }

    /// Takes what is left of the statement.
    pub fn rest_of_statement(&mut self) -> Range<usize> {
        let start = self.at;
        while !self.at_statement_end() {
            self.advance(self.token_length());
        }
        self.since(start)
    }

    /// Moves to the next statement, past comments that hide line breaks. Returns whether there is one.
    pub fn skip_statement(&mut self) -> bool {
        let rest = self.rest();
        match memchr::memchr3(b'\n', b'\r', b'*', rest) {
            None => return false,
            Some(end) if rest[end] != b'*' => {
                self.leave_line(end);
                return true;
            }
            Some(_) if self.byte(0) == b'#' => {}
            Some(_) => _ = self.rest_of_statement(),
        }
        self.next_line()
    }

    pub fn expect_statement_end(&self) -> Parsed<()> {
        if self.at_statement_end() { Ok(()) } else { Err(self.fail(Problem::Unexpected)) }
    }
}

/// The byte that the text after a backslash stands for, and how long that text is.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |digits: &[u8], radix: u32, most: usize| {
        let digits = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (value, count) =
            digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
        u8::try_from(value).ok().filter(|_| count > 0).map(|value| (value, count))
    };
    let byte = match text.first()? {
        b'0'..=b'7' => return number(text, 8, 3),
        b'x' | b'X' => return number(&text[1..], 16, 7).map(|(value, count)| (value, count + 1)),
        b'a' => 7,
        b'b' => 8,
        b'v' => 11,
        b't' => b'\t',
        b'n' => b'\n',
        b'f' => 12,
        b'r' => b'\r',
        &itself @ (b'"' | b'\\' | b'\'') => itself,
        _ => return None,
    };
    Some((byte, 1))
}

/// Any bytes as a string that [`Cursor::string`] reads back.
pub fn quoted(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b'"' | b'\\' | b'\n' | b'\t' => text.extend(byte.escape_ascii().map(char::from)),
            b' '..=b'~' => text.push(byte.into()),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text + "\""
}
