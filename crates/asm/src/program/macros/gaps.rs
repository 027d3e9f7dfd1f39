//! What an expansion replaces in a body.

use std::fmt::Write;

use foldhash::HashMap;

use super::Parameter;
use crate::cursor::{is_word_byte, word_length};

/// The most digits in a count.
const LONGEST_COUNT: usize = 10;
const FEW_GAPS: usize = 32;

/// The gaps of a short body, which it remembers.
pub type ShortGaps = Box<[Gap<u16>]>;

/// Some bytes of a body, and what stands in their place.
#[derive(Clone, Copy)]
pub struct Gap<Offset = usize> {
    pub start: Offset,
    pub end: Offset,
    pub filling: Filling,
}

#[derive(Clone, Copy)]
pub enum Filling {
    Argument(u32),
    Calls,
    Uses,
    Nothing,
}

/// What one expansion makes of the gaps.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub arguments: &'a [String],
    /// How many calls of any macro have come before it, and how many expansions of its own body.
    pub calls: u64,
    pub uses: u64,
    /// Whether `.altmacro` holds.
    pub is_alternate: bool,
}

impl Values<'_> {
    #[inline]
    pub fn write(self, filling: Filling, text: &mut String) {
        // Writing to a string cannot fail.
        let _ = match filling {
            Filling::Argument(index) => text.write_str(&self.arguments[index as usize]),
            Filling::Calls => write!(text, "{}", self.calls),
            Filling::Uses => write!(text, "{}", self.uses),
            Filling::Nothing => Ok(()),
        };
    }

    #[inline]
    pub fn most_bytes(self, filling: Filling) -> usize {
        match filling {
            Filling::Argument(index) => self.arguments[index as usize].len(),
            _ => LONGEST_COUNT,
        }
    }
}

pub struct Finder<'a> {
    numbers: HashMap<&'a [u8], u32>,
    /// Whether `.altmacro` holds.
    is_alternate: bool,
}

impl<'a> Finder<'a> {
    pub fn new(parameters: &'a [Parameter], is_alternate: bool) -> Self {
        let numbered = parameters.iter().enumerate();
        // A `local` may repeat a name, and the first counts.
        let numbers =
            numbered.rev().map(|(index, it)| (it.name.as_bytes(), index as u32)).collect();
        Self { numbers, is_alternate }
    }

    /// The first gap in `lines` from the offset `at` on.
    pub fn next(&self, lines: &str, mut at: usize) -> Option<Gap> {
        let lines = lines.as_bytes();
        loop {
            let skipped = match self.is_alternate && !self.numbers.is_empty() {
                true => lines[at..].iter().position(|&byte| byte == b'\\' || is_word_byte(byte)),
                false => memchr::memchr(b'\\', &lines[at..]),
            };
            let start = at + skipped?;
            let name_start = start + usize::from(lines[start] == b'\\');
            at = name_start + word_length(&lines[name_start..]);
            let (filling, more) = match (self.numbers.get(&lines[name_start..at]), &lines[start..])
            {
                (Some(&index), _) => (
                    Filling::Argument(index),
                    usize::from(self.is_alternate && lines.get(at) == Some(&b'&')),
                ),
                (_, [b'\\', b'(', b')', ..]) => (Filling::Nothing, 2),
                (_, [b'\\', b'@', ..]) => (Filling::Calls, 1),
                (_, [b'\\', b'+', ..]) => (Filling::Uses, 1),
                _ => continue,
            };
            return Some(Gap { start, end: at + more, filling });
        }
    }

    /// All the gaps in `lines`, unless those are too long or the list would take far more than they do.
    pub fn all(&self, lines: &str) -> Option<ShortGaps> {
        let most =
            FEW_GAPS + 2 * usize::from(u16::try_from(lines.len()).ok()?) / size_of::<Gap<u16>>();
        let gaps = std::iter::successors(self.next(lines, 0), |last| self.next(lines, last.end));
        let short =
            |it: Gap| Gap { start: it.start as u16, end: it.end as u16, filling: it.filling };
        Some(gaps.map(short).collect::<ShortGaps>()).filter(|all| all.len() <= most)
    }
}
