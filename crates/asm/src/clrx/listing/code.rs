//! Lists code and data as CLRX does.

use std::iter::Peekable;
use std::ops::Range;

use gfxisa_core::{Machine, Raw};
use gfxisa_isa::{Isa, internal};
use roaring::RoaringTreemap;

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
/// Code is decoded in batches of this many, so that their list stays small.
const PIECES_AT_ONCE: usize = 1 << 12;
pub const INDENT: &str = "        ";

/// The code of one section. Its parts are written in order, with anything else between them.
pub struct Code<'a> {
    isa: Isa,
    bytes: &'a [u8],
    /// Ends the name of each label.
    pub section: usize,
    /// Whether each instruction starts with a comment that has its words.
    pub encoding: bool,
    /// The offsets of the literals that have relocations, in order.
    literals: Vec<usize>,
    /// What stands for the one at an offset.
    literal_text: Box<dyn Fn(usize) -> Option<String> + 'a>,
    /// The offsets whose labels are still to be written.
    targets: Peekable<roaring::treemap::IntoIter>,
    dialect: Dialect,
    /// For wave32 and wave64.
    phrases: [Option<Phrases>; 2],
}

impl<'a> Code<'a> {
    /// The code in `parts` of `bytes`.
    pub fn new(isa: Isa, bytes: &'a [u8], parts: impl IntoIterator<Item = Range<usize>>) -> Self {
        let machine = internal::machine(&isa);
        let all = parts.into_iter().flat_map(|part| pieces(*machine, bytes, part));
        let targets = all.filter_map(|(at, piece)| branch_of(machine, piece, bytes, at));
        let targets: RoaringTreemap = targets.map(|target| target as u64).collect();
        Self {
            isa,
            bytes,
            section: 0,
            encoding: false,
            literals: Vec::new(),
            literal_text: Box::new(|_| None),
            targets: targets.into_iter().peekable(),
            dialect: Dialect::new(Sheets::new(isa)),
            phrases: [None, None],
        }
    }

    /// Has `text` say what stands for the literals at `offsets`, which are in order.
    pub fn name_literals(
        &mut self,
        offsets: Vec<usize>,
        text: impl Fn(usize) -> Option<String> + 'a,
    ) {
        (self.literals, self.literal_text) = (offsets, Box::new(text));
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
        let mut done = part.start;
        while done < part.end {
            let some = pieces(machine, self.bytes, done..part.end).take(PIECES_AT_ONCE);
            let some: Vec<Piece> = some.map(|(_, piece)| piece).collect();
            let walk = Walk { code: self.bytes, offset: done, pieces: &some };
            done = self.write_pieces(out, machine, walk, part.end, phrases.as_mut());
        }
        self.phrases[wave] = phrases;
    }

    /// Returns where they end, or a run of zeros that starts among them. `end` is that of their part.
    fn write_pieces(
        &mut self,
        out: &mut Pages<'_>,
        machine: Machine,
        mut walk: Walk<'_>,
        end: usize,
        mut phrases: Option<&mut Phrases>,
    ) -> usize {
        let mut done = 0;
        while let Some((line, raw)) = walk.next() {
            out.turn();
            self.reach(out, line.start);
            let (words, odd_bytes) = self.bytes[line.start..end].as_chunks::<WORD>();
            let zeros = words.iter().take_while(|&&word| word == [0; WORD]).count();
            if zeros > 0 {
                *out += &format!(".fill {zeros}, {WORD}, 0\n");
                done = line.start + zeros * WORD;
                walk.skip_to(done);
            } else if words.is_empty() {
                data(out, odd_bytes, INDENT);
            } else {
                self.statement(out, machine, line, raw);
            }
            if let Some(phrases) = &mut phrases {
                let label = self.targets.peek().map(|&target| target as usize);
                let literal = self
                    .literals
                    .get(self.literals.partition_point(|&it| it < walk.offset))
                    .copied();
                let end = label.into_iter().chain(literal).fold(end, usize::min);
                let until = Until { end, is_special: |rest: &[u8]| rest.starts_with(&[0; WORD]) };
                *out += phrases.lines(&mut self.dialect, &mut walk, until);
            }
        }
        done.max(walk.offset)
    }

    /// Writes the labels that lie beyond the code.
    pub fn finish(mut self, out: &mut String) {
        self.reach(out, self.bytes.len());
        while let Some(target) = self.targets.next() {
            *out += &format!(".org {target:#x}\n{}:\n", self.label(target as usize));
        }
    }

    fn label(&self, offset: usize) -> String {
        format!(".L{offset}_{}", self.section)
    }

    /// Writes the labels up to `offset`, which is where the listing has got to.
    pub fn reach(&mut self, out: &mut String, offset: usize) {
        while let Some(target) = self.targets.next_if(|&it| it <= offset as u64) {
            let target = target as usize;
            *out += &match offset - target {
                0 => format!("{}:\n", self.label(target)),
                back => format!("{}=.-{back}\n", self.label(target)),
            };
        }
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
            let literal = self.literals.binary_search(&(line.end - WORD));
            let symbol = label.or_else(|| (self.literal_text)(self.literals[literal.ok()?]));
            self.dialect.sheets.print(machine, &raw, symbol.as_deref())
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
