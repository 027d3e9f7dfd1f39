//! A place in the source, which always rests at the start of a token.

use std::ops::Range;

use crate::failure::{Failure, Parsed, Problem};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    source: &'a str,
    /// Where the next token starts.
    pub at: usize,
    /// Where the last token ended.
    last_end: usize,
}

const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
        byte += 1;
    }
    table
};

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    WORD_BYTES[usize::from(byte)]
}

/// How many bytes at the start of `text` can be part of a name.
#[inline]
pub fn word_length(text: &[u8]) -> usize {
    let ends = |&byte: &u8| !is_word_byte(byte);
    // A block of fixed size is unrolled, with no test for its end.
    let early = text.first_chunk::<24>().and_then(|block| block.iter().position(ends));
    early.unwrap_or_else(|| long_word_length(text))
}

#[cold]
fn long_word_length(text: &[u8]) -> usize {
    text.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(text.len())
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(source: &'a str, at: usize) -> Self {
        let mut cursor = Self { source, at, last_end: at };
        cursor.advance(0);
        cursor
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.source.as_bytes()[self.at..]
    }

    /// The whole text.
    #[inline]
    pub fn all(&self) -> &'a [u8] {
        self.source.as_bytes()
    }

    /// The next `length` bytes, which end on a character's boundary.
    #[inline]
    pub fn ahead(&self, length: usize) -> &'a str {
        &self.source[self.at..self.at + length]
    }

    /// The byte `offset` bytes on; past the end, a line break.
    #[inline]
    pub fn byte(&self, offset: usize) -> u8 {
        self.source.as_bytes().get(self.at + offset).copied().unwrap_or(b'\n')
    }

    /// Takes a token of `length` bytes, and the space after it.
    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.at += length;
        self.last_end = self.at;
        loop {
            match self.byte(0) {
                b' ' | b'\t' => self.at += 1,
                b'/' | 0xef if self.skip_rare_space() => {}
                _ => return,
            }
        }
    }

    /// Skips a closed block comment, or a byte order mark: joined files have them in the middle too.
    #[cold]
    fn skip_rare_space(&mut self) -> bool {
        let length = match self.rest() {
            [0xef, 0xbb, 0xbf, ..] => Some(3),
            [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map(|inner| inner + 4),
            _ => None,
        };
        self.at += length.unwrap_or(0);
        length.is_some()
    }

    #[inline]
    pub fn at_statement_end(&self) -> bool {
        match self.byte(0) {
            b'\n' | b'\r' | b';' => true,
            b'/' => self.byte(1) == b'/',
            _ => false,
        }
    }

    /// Moves to the next line. Returns whether there is one.
    #[inline]
    pub fn next_line(&mut self) -> bool {
        let end = match self.rest() {
            [b'\n', ..] => Some(0),
            rest => memchr::memchr2(b'\n', b'\r', rest),
        };
        end.map(|end| self.leave_line(end)).is_some()
    }

    /// Takes the `length` bytes that are left of the line, its break, and the next one's indent.
    #[inline]
    pub fn leave_line(&mut self, length: usize) {
        let last_end = self.at + length + 1;
        self.at = last_end;
        // The spaces are counted without a branch for each.
        if let Some(&block @ [b' ', ..]) = self.rest().first_chunk::<{ size_of::<u128>() }>() {
            let others = u128::from_le_bytes(block) ^ u128::from_le_bytes([b' '; _]);
            self.at += (others.trailing_zeros() / u8::BITS) as usize;
        }
        self.advance(0);
        self.last_end = last_end;
    }

    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.byte(0) == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, punctuation: u8) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.fail(Problem::Missing(punctuation))) }
    }

    /// The name that comes next, or nothing.
    #[inline]
    pub fn word(&self) -> &'a str {
        let is_number =
            self.byte(0).is_ascii_digit() || self.byte(0) == b'.' && self.byte(1).is_ascii_digit();
        if is_number { "" } else { self.loose_word() }
    }

    /// As [`Self::word`], but it may start with a digit.
    #[inline]
    pub fn loose_word(&self) -> &'a str {
        self.ahead(word_length(self.rest()))
    }

    /// Takes `word`, in any letter case.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.byte(0).eq_ignore_ascii_case(word.as_bytes().first().unwrap_or(&0))
            && self.loose_word().eq_ignore_ascii_case(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    /// Takes `name(`.
    #[inline]
    pub fn eat_call(&mut self, name: &str) -> bool {
        let mut after = *self;
        let found = after.eat_word(name) && after.eat(b'(');
        if found {
            *self = after;
        }
        found
    }

    /// This cursor after a token of `length` bytes.
    #[inline]
    pub fn after(mut self, length: usize) -> Self {
        self.advance(length);
        self
    }

    /// This cursor at a token that it has passed.
    #[inline]
    pub fn moved_to(self, at: usize) -> Self {
        Self::new(self.source, at)
    }

    /// This cursor where `other` is, which reads the same text.
    #[inline]
    pub fn level_with(self, other: Cursor<'_>) -> Self {
        Self { at: other.at, last_end: other.last_end, ..self }
    }

    /// The text of some bytes.
    pub fn slice(&self, span: Range<usize>) -> &'a str {
        &self.source[span]
    }

    /// What was taken from `start` on.
    #[inline]
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.last_end.max(start)
    }

    /// Blames the next token.
    pub fn fail(&self, problem: Problem) -> Failure {
        let character = self.source[self.at..].chars().next().filter(|_| !self.at_statement_end());
        let length = word_length(self.rest()).max(character.map_or(0, char::len_utf8));
        Failure { span: self.at..self.at + length, problem }
    }

    /// Blames what was taken from `start` on.
    pub fn blame(&self, start: usize, problem: impl Into<Problem>) -> Failure {
        Failure { span: self.since(start), problem: problem.into() }
    }
}
