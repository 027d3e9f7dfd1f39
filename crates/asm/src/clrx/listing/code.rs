//! Lists code and data as CLRX does.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gfxisa_core::{Machine, Raw};
use gfxisa_isa::{Isa, internal};

use super::pages::Pages;
use crate::clrx::Sheets;
use crate::clrx::wording::Dialect;
use crate::listing::outline::{branch_of, branch_target};
use crate::listing::phrases::{Phrases, Until};
use crate::listing::pieces::{Piece, Walk, pieces};

const WORD: usize = size_of::<u32>();
const BYTES_PER_LINE: usize = 8;
/// The most bytes that a string stands for, and the most characters between its quotes.
const TEXT_PER_LINE: usize = 72;
const STRING_WIDTH: usize = 75;
pub const INDENT: &str = "        ";

/// The code of one section. Its parts are written in order, with anything else between them.
pub struct Code<'a> {
    isa: Isa,
    bytes: &'a [u8],
    /// Ends the name of each label.
    pub section: usize,
    /// Whether each instruction starts with a comment that has its words.
    pub encoding: bool,
    /// What stands for the literal at an offset.
    pub literals: BTreeMap<usize, String>,
    targets: BTreeSet<usize>,
    /// The labels before this offset are written.
    labelled: usize,
    dialect: Dialect,
    /// For wave32 and wave64.
    phrases: [Option<Phrases>; 2],
}

impl<'a> Code<'a> {
    /// The code in `parts` of `bytes`.
    pub fn new(isa: Isa, bytes: &'a [u8], parts: impl IntoIterator<Item = Range<usize>>) -> Self {
        let machine = internal::machine(&isa);
        let all = parts.into_iter().flat_map(|part| pieces(*machine, bytes, part));
        Self {
            isa,
            bytes,
            section: 0,
            encoding: false,
            literals: BTreeMap::new(),
            targets: all.filter_map(|(at, piece)| branch_of(machine, piece, bytes, at)).collect(),
            labelled: 0,
            dialect: Dialect::new(Sheets::new(isa)),
            phrases: [None, None],
        }
    }

    /// Writes all of `bytes` as code.
    pub fn whole(mut self, out: &mut Pages<'_>) {
        self.write(out, self.isa, 0..self.bytes.len());
        self.finish(out);
    }

    /// Writes one of the parts, which is for `isa`.
    pub fn write(&mut self, out: &mut Pages<'_>, isa: Isa, part: Range<usize>) {
        let machine = *internal::machine(&isa);
        let wave = usize::from(machine.wave64());
        let new = || (!self.encoding).then(|| Phrases::new(machine, self.bytes.len()))?;
        let mut phrases = self.phrases[wave].take().or_else(new);
        let all: Vec<Piece> = pieces(machine, self.bytes, part.clone()).map(|it| it.1).collect();
        let mut walk = Walk { code: self.bytes, offset: part.start, pieces: &all };
        while let Some((line, raw)) = walk.next() {
            out.turn();
            self.reach(out, line.start);
            let (words, odd_bytes) = self.bytes[line.start..part.end].as_chunks::<WORD>();
            let zeros = words.iter().take_while(|&&word| word == [0; WORD]).count();
            if zeros > 0 {
                *out += &format!(".fill {zeros}, {WORD}, 0\n");
                walk.skip_to(line.start + zeros * WORD);
            } else if words.is_empty() {
                data(out, odd_bytes, INDENT);
            } else {
                self.statement(out, machine, line, raw);
            }
            if let Some(phrases) = &mut phrases {
                let label = self.targets.range(self.labelled..).next();
                let literal = self.literals.range(walk.offset..).next().map(|it| it.0);
                let end = label.into_iter().chain(literal).fold(part.end, |end, &it| end.min(it));
                let until = Until { end, is_special: |rest: &[u8]| rest.starts_with(&[0; WORD]) };
                *out += phrases.lines(&mut self.dialect, &mut walk, until);
            }
        }
        self.phrases[wave] = phrases;
    }

    /// Writes the labels that lie beyond the code.
    pub fn finish(mut self, out: &mut String) {
        self.reach(out, self.bytes.len());
        for &target in self.targets.range(self.labelled..) {
            *out += &format!(".org {target:#x}\n{}:\n", self.label(target));
        }
    }

    fn label(&self, offset: usize) -> String {
        format!(".L{offset}_{}", self.section)
    }

    /// Writes the labels up to `offset`, which is where the listing has got to.
    pub fn reach(&mut self, out: &mut String, offset: usize) {
        for &target in self.targets.range(self.labelled..).take_while(|&&it| it <= offset) {
            *out += &match offset - target {
                0 => format!("{}:\n", self.label(target)),
                back => format!("{}=.-{back}\n", self.label(target)),
            };
        }
        self.labelled = self.labelled.max(offset + 1);
    }

    fn statement(
        &mut self,
        out: &mut String,
        machine: Machine,
        line: Range<usize>,
        raw: Option<Raw>,
    ) {
        let words = self.bytes[line.clone()].as_chunks().0.iter().map(|&it| u32::from_le_bytes(it));
        let hex = |prefix: &str, separator: &str| {
            words
                .clone()
                .map(|word| format!("{prefix}{word:08x}"))
                .collect::<Vec<_>>()
                .join(separator)
        };
        let text = raw.and_then(|raw| {
            let label = branch_target(&machine, &raw, line.start).map(|target| self.label(target));
            let symbol = label.as_ref().or_else(|| self.literals.get(&(line.end - WORD)));
            self.dialect.sheets.print(machine, &raw, symbol.map(String::as_str))
        });
        let text =
            text.or_else(|| self.dialect.sheets.print_loan(machine, &self.bytes[line.clone()]));
        *out += &if self.encoding { format!("/*{:17}*/ ", hex("", " ")) } else { INDENT.into() };
        *out += &text.unwrap_or_else(|| format!(".int {}", hex("0x", ", ")));
        out.push('\n');
    }
}

/// Writes `bytes` as lines of `.byte` and `.fill`, each after `indent`.
pub fn data(out: &mut String, bytes: &[u8], indent: &str) {
    data_lines(bytes).for_each(|line| out.extend([indent, &line, "\n"]));
}

pub fn data_lines(mut bytes: &[u8]) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let first = bytes.first()?;
        let run = bytes.iter().take_while(|&byte| byte == first).count();
        if run >= BYTES_PER_LINE {
            let count = if run == bytes.len() { run } else { run - run % BYTES_PER_LINE };
            bytes = &bytes[count..];
            return Some(format!(".fill {count}, 1, {first:#04x}"));
        }
        let start = bytes.split_off(..bytes.len().min(BYTES_PER_LINE))?;
        let items: Vec<String> = start.iter().map(|byte| format!("{byte:#04x}")).collect();
        Some(format!(".byte {}", items.join(", ")))
    })
}

/// Text as strings in quotes, each for a line of its own.
pub fn strings(mut bytes: &[u8]) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let (mut text, mut takes_digit) = (String::new(), false);
        for &byte in bytes.iter().take(TEXT_PER_LINE) {
            let letter = b"\x07\x08\t\n\x0b\x0c\r\"'\\"
                .iter()
                .zip("abtnvfr\"'\\".chars())
                .find(|it| *it.0 == byte);
            let is_plain =
                matches!(byte, b' '..=b'~') && !(takes_digit && matches!(byte, b'0'..=b'7'));
            let piece = match letter {
                Some((_, letter)) => format!("\\{letter}"),
                None if is_plain => char::from(byte).into(),
                None => format!("\\{byte:o}"),
            };
            if text.len() + piece.len() > STRING_WIDTH {
                break;
            }
            // An octal escape of fewer than three digits would swallow the next.
            takes_digit = letter.is_none() && !is_plain && byte < 0o100;
            (text, bytes) = (text + &piece, &bytes[1..]);
            if byte == b'\n' {
                break;
            }
        }
        (!text.is_empty()).then(|| format!("\"{text}\""))
    })
}
