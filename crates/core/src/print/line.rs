//! A line of text in a fixed buffer.

use crate::tables::{Span, TEXT_PADDING};

/// The size of the buffer that one instruction is printed into.
pub const LINE_CAPACITY: usize = 1024;

/// Text under construction. What does not fit is dropped; the spec's limits on names keep an
/// instruction well short of that.
#[derive(Debug)]
pub struct Line<'a> {
    buffer: &'a mut [u8; LINE_CAPACITY],
    length: usize,
}

impl<'a> Line<'a> {
    /// An empty line in `buffer`.
    #[inline]
    pub fn new(buffer: &'a mut [u8; LINE_CAPACITY]) -> Self {
        Self { buffer, length: 0 }
    }

    /// A line that has the first `length` bytes of `buffer`.
    #[inline]
    pub fn resume(buffer: &'a mut [u8; LINE_CAPACITY], length: usize) -> Self {
        Self { buffer, length: length.min(LINE_CAPACITY) }
    }

    /// How many bytes it has.
    #[inline]
    pub fn length(&self) -> usize {
        self.length
    }

    /// The text, with no check of its encoding.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        core::str::from_utf8(self.as_bytes()).unwrap_or_default()
    }

    /// Drops what follows the first `length` bytes.
    #[inline]
    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    /// Appends `text`.
    #[inline]
    pub fn push(&mut self, text: &str) {
        if let Some(room) = self.buffer.get_mut(self.length..self.length + text.len()) {
            room.copy_from_slice(text.as_bytes());
            self.length += text.len();
        }
    }

    /// Appends the first `used` bytes of `block`. A copy of fixed size needs no call.
    #[inline]
    fn push_block<const N: usize>(&mut self, block: &[u8; N], used: usize) {
        if self.length <= LINE_CAPACITY - N {
            let room = &mut self.buffer[self.length..self.length + N];
            room.copy_from_slice(block);
            self.length += used;
        }
    }

    /// Appends a span of the tables' padded `text`.
    #[inline]
    pub fn push_span(&mut self, text: &str, span: Span) {
        let range = span.range();
        match text.as_bytes().get(range.start..).and_then(<[u8]>::first_chunk::<TEXT_PADDING>) {
            Some(block) if range.len() <= TEXT_PADDING => self.push_block(block, range.len()),
            _ => self.push(&text[range]),
        }
    }

    /// Appends a number in decimal.
    #[inline]
    pub fn decimal(&mut self, value: u32) {
        match SMALL_DECIMALS.get(value as usize) {
            Some(digits) => self.push_block(digits, digits[3].into()),
            None => self.large_decimal(value),
        }
    }

    fn large_decimal(&mut self, value: u32) {
        self.decimal(value / 1000);
        self.push_block(&[value / 100, value / 10, value].map(|rest| b'0' + (rest % 10) as u8), 3);
    }

    /// Appends `0x` and a number in hexadecimal, with at least `digits` digits.
    #[inline]
    pub fn hex(&mut self, value: u32, digits: u32) {
        self.push("0x");
        self.hex_digits(value, digits);
    }

    /// Appends a number in hexadecimal, with from `digits` to 8 digits.
    #[inline]
    pub fn hex_digits(&mut self, value: u32, digits: u32) {
        let count = (8 - value.leading_zeros() / 4).max(digits).clamp(1, 8);
        let aligned = value << (32 - 4 * count);
        let block: [u8; 8] = core::array::from_fn(|index| {
            b"0123456789abcdef"[(aligned >> (28 - 4 * index) & 15) as usize]
        });
        self.push_block(&block, count as usize);
    }
}

impl core::fmt::Write for Line<'_> {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.push(text);
        Ok(())
    }
}

/// The digits of each number below 1000, then how many there are.
static SMALL_DECIMALS: [[u8; 4]; 1000] = {
    let mut table = [[0; 4]; 1000];
    let mut value = 0;
    while value < 1000 {
        let digits =
            [b'0' + (value / 100) as u8, b'0' + (value / 10 % 10) as u8, b'0' + (value % 10) as u8];
        table[value] = match value {
            0..10 => [digits[2], 0, 0, 1],
            10..100 => [digits[1], digits[2], 0, 2],
            _ => [digits[0], digits[1], digits[2], 3],
        };
        value += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_numbers() {
        let mut buffer = [0; LINE_CAPACITY];
        let mut line = Line::new(&mut buffer);
        for value in [0, 42, 999, 1000, 1_002_003, u32::MAX] {
            line.decimal(value);
            line.push(" ");
        }
        line.hex(0, 1);
        line.hex(0xabc, 8);
        assert_eq!(line.as_str(), "0 42 999 1000 1002003 4294967295 0x00x00000abc");
    }
}
