//! Lists the code of a container.

use std::ops::Range;

use gfxisa_core::{LINE_CAPACITY, Line, Raw, View};
use gfxisa_isa::{Isa, internal};

use super::parts::Part;
use super::phrases::{Phrases, Until};
use super::pieces::Walk;
use super::printer::Printer;
use super::wording::Llvm;

const WORD: usize = size_of::<u32>();
/// So many equal instructions in a row are written once.
const SHORTEST_RUN: usize = 16;
/// Printed in the place of a literal, and then replaced.
const LITERAL_STAND_IN: u32 = 0x7a5c_3e19;
const LABEL_STAND_IN: &str = "\0";

/// An instruction's exact text, with `text` for the one place where `stand_in` is printed.
fn replaced(isa: Isa, raw: &Raw, stand_in: &str, text: &str) -> Option<String> {
    let mut buffer = [0; LINE_CAPACITY];
    let mut line = Line::new(&mut buffer);
    let is_exact = View::new(*internal::machine(&isa), raw.form, raw.words)
        .print(&mut line, Some(stand_in).filter(|&it| it == LABEL_STAND_IN));
    let (before, after) = line.as_str().split_once(stand_in)?;
    (is_exact && !after.contains(stand_in)).then(|| [before, text, after].concat())
}

pub fn with_label(isa: Isa, raw: &Raw, label: &str) -> Option<String> {
    let view = View::new(*internal::machine(&isa), raw.form, raw.words);
    replaced(isa, raw, LABEL_STAND_IN, &super::label_brackets(isa, &view).join(label))
}

pub fn with_literal(isa: Isa, raw: &Raw, value: &str) -> Option<String> {
    let mut raw = *raw;
    raw.words[usize::from(raw.length) - 1] = LITERAL_STAND_IN;
    // Between bars or after a sign, an expression would read otherwise.
    let is_bare =
        |text: &String| [" ", ", "].iter().any(|before| text.contains(&[before, value].concat()));
    replaced(isa, &raw, &format!("{LITERAL_STAND_IN:#x}"), value).filter(is_bare)
}

#[inline]
fn may_start_run(code: &[u8]) -> bool {
    let (words, _) = code.as_chunks::<WORD>();
    words.get(1) == words.first() && words.get(SHORTEST_RUN - 1) == words.first()
}

impl Printer<'_> {
    /// Lists `part` up to `end`.
    pub fn code(&mut self, part: &Part, isa: Isa, end: usize) {
        self.use_wave(isa.wave());
        let code = &self.listing.elf.sections[part.section].bytes;
        let machine = *internal::machine(&isa);
        let mut phrases = self.phrases[usize::from(machine.wave64())]
            .take()
            .or_else(|| (!self.listing.encoding).then(|| Phrases::new(machine, code.len()))?);
        let pieces = self.references.decoded.of(part);
        let mut walk = Walk { code, offset: part.bytes.start, pieces };
        let mut statements = self.references.statements.starting(part.place(walk.offset));
        while let Some((bytes, raw)) = walk.next().filter(|(bytes, _)| bytes.start < end) {
            let place = part.place(bytes.start);
            self.marks_for(place, bytes.len());
            let statement = statements.first().filter(|it| it.0 == place.offset).map(|it| it.1);
            let text =
                raw.and_then(|raw| self.references.instruction_text(isa, place, &raw, statement));
            let may_repeat = text.is_none() && bytes.len() == WORD;
            match if may_repeat { self.run(part, &isa, bytes.start..end, raw) } else { 0 } {
                run @ SHORTEST_RUN.. => {
                    walk.skip_to(bytes.start + run * WORD);
                    if code[bytes.clone()] == [0; WORD] {
                        self.line(format_args!(".zero {}", run * WORD));
                    } else {
                        self.line(format_args!(".rept {run}"));
                        self.instruction(isa, code, bytes, raw, None);
                        self.line(".endr");
                    }
                }
                _ => self.instruction(isa, code, bytes, raw, text.as_deref()),
            }
            while let [(offset, _), later @ ..] = statements
                && *offset < walk.offset as i64
            {
                statements = later;
            }
            if let Some(phrases) = &mut phrases {
                let next_statement =
                    statements.first().map_or(end, |next| end.min(next.0 as usize));
                let until = Until {
                    end: self.marks.next_before(next_statement),
                    is_special: may_start_run,
                };
                self.out.fill(|room| phrases.write_lines(&mut Llvm, &mut walk, until, room));
            }
        }
        self.phrases[usize::from(machine.wave64())] = phrases;
    }

    /// How often the word at the start of `range` stands there in a row, with nothing said between.
    fn run(&self, part: &Part, isa: &Isa, range: Range<usize>, raw: Option<Raw>) -> usize {
        // With a label on each word, this saves a search for each.
        let range = range.start..self.marks.next_before(range.end);
        let (words, _) =
            self.listing.elf.sections[part.section].bytes[range.clone()].as_chunks::<WORD>();
        if words.get(SHORTEST_RUN - 1) != words.first() {
            return 1;
        }
        let start = part.place(range.start);
        let plain = (self.plain_end(start, range.end) - range.start) / WORD;
        let target = |index: usize| {
            self.references.branch_target(isa, start.plus((index * WORD) as i64), &raw?)
        };
        (0..plain).take_while(|&index| words[index] == words[0] && target(index).is_none()).count()
    }

    fn instruction(
        &mut self,
        isa: Isa,
        code: &[u8],
        bytes: Range<usize>,
        raw: Option<Raw>,
        text: Option<&str>,
    ) {
        let (machine, mut buffer) = (internal::machine(&isa), [0; LINE_CAPACITY]);
        let mut line = Line::new(&mut buffer);
        match (text, raw) {
            (Some(_), _) => {}
            (None, Some(raw)) => View::new(*machine, raw.form, raw.words).print_lossless(
                &mut line,
                raw.length.into(),
                None,
            ),
            (None, None) => super::data(
                &mut line,
                &code[bytes.clone()],
                machine.decode(&code[bytes.clone()]).err(),
            ),
        }
        let text = text.unwrap_or_default();
        if self.listing.encoding {
            let width = text.len() + line.length();
            super::encoding_comment(&mut line, width, bytes.start, &code[bytes]);
        }
        self.text(&["\t", text, line.as_str(), "\n"]);
    }
}
