//! Reads an instruction in the dialect. As in LLVM's syntax each form directs the reading in turn,
//! but modifiers can change operands here, so the encoder gets the statement only once it is read.

mod encode;
mod immediate;
mod modifier;
mod operand;

use std::rc::Rc;

use gfxisa_core::tables::SlotKind;
use gfxisa_core::{Argument, Field, Given, Machine, Raw, View, Words};
use gfxisa_isa::containers::{CLRX_MNEMONICS, CLRX_SIZES};

use super::loan::Loan;
use super::sheet::{Sheet, Sheets};
use crate::effort::Effort;
use crate::expression::Parser;
use crate::failure::{Failure, Furthest, Parsed, Problem};
use crate::mnemonic::splits;

/// Few statements give more fields a value.
const USUAL_VALUES: usize = 16;

/// A statement as one form reads it.
struct Statement<'a> {
    sheet: &'a Sheet,
    view: View,
    processor: u128,
    /// For each of the sheet's operands: what it names and where, unless it is left out or an immediate.
    arguments: Vec<Option<(Argument, std::ops::Range<usize>)>>,
    /// The values of immediates and modifiers. Of two for one field, the later holds.
    values: Vec<(Field, u32)>,
}

/// What a mnemonic may stand for.
#[derive(Default)]
pub struct Choices {
    sheets: Vec<Rc<Sheet>>,
    /// How many words its suffix asks for, if that chooses no form.
    words: Option<u8>,
}

/// One way to read a statement.
#[derive(Clone, Copy, Default)]
struct Attempt {
    /// Whether the optional operands are left out.
    is_short: bool,
    /// Whether those are that only the dialect may leave out.
    omits_idle: bool,
    /// Whether to take what CLRX takes and LLVM's rules forbid.
    is_lenient: bool,
    /// Whether a constant is a literal even if it could be inline.
    has_literal: bool,
}

impl Sheets {
    fn choices(&mut self, machine: Machine, word: &str) -> Rc<Choices> {
        if let Some(known) = self.choices.get(word) {
            return known.clone();
        }
        let Some((forms, words)) = self.forms(machine, &word.to_ascii_lowercase()) else {
            return Rc::default();
        };
        let sheets = forms.into_iter().map(|form| self.of(machine, form)).collect();
        let choices = Rc::new(Choices { sheets, words });
        self.choices.insert(word.into(), choices.clone());
        choices
    }

    /// The forms of a mnemonic, and how many words its suffix asks for if that chooses no form.
    fn forms(&mut self, machine: Machine, word: &str) -> Option<(Vec<u16>, Option<u8>)> {
        let processor = self.processor;
        let mut find = |word: &str| {
            let renamed = splits(machine.tables, word).find_map(|(name, suffix)| {
                Some([CLRX_MNEMONICS.key(name, processor)?, suffix].concat())
            });
            let found = self.mnemonics.find(machine, renamed.as_deref().unwrap_or(word))?;
            Some(self.mnemonics.get(found).forms.clone())
        };
        find(word).map(|forms| (forms, None)).or_else(|| {
            let (name, suffix) = word.split_at(word.rfind('_')?);
            let words = CLRX_SIZES.word(suffix, processor)?.parse().ok()?;
            Some((find(name)?, Some(words)))
        })
    }

    fn loans_named(&mut self, machine: Machine, word: &str) -> Choices {
        let (tables, loans, mut found) = (machine.tables, self.loans(machine), Vec::new());
        for (name, suffix) in splits(tables, word) {
            let name = CLRX_MNEMONICS.key(name, self.processor).unwrap_or(name);
            let is_meant = |loan: &&Loan| {
                loan.name == name && (suffix.is_empty() || loan.suffix(machine) == Some(suffix))
            };
            found.extend(loans.iter().filter(is_meant).map(|&it| self.for_loan(machine, it)));
        }
        Choices { sheets: found, words: None }
    }
}

impl Parser<'_> {
    /// Reads the instruction that starts at the cursor.
    pub fn clrx_instruction(&mut self, sheets: &mut Sheets) -> Parsed<Raw> {
        let (word, processor) = (self.cursor.word(), sheets.processor);
        let (own, mut furthest) = (sheets.choices(self.machine, word), Furthest::default());
        let found = self.first_fit(processor, &own, &mut furthest).or_else(|| {
            let loans = sheets.loans_named(self.machine, &word.to_ascii_lowercase());
            self.first_fit(processor, &loans, &mut furthest)
        });
        found.ok_or_else(|| furthest.or_else(|| self.cursor.fail(Problem::UnknownMnemonic)))
    }

    /// Reads the instruction in the first of `choices` that takes it.
    fn first_fit(
        &mut self,
        processor: u128,
        &Choices { ref sheets, words }: &Choices,
        furthest: &mut Furthest,
    ) -> Option<Raw> {
        let start = *self;
        let plain = Attempt::default();
        let ways = [
            plain,
            Attempt { is_short: true, ..plain },
            Attempt { is_lenient: true, ..plain },
            Attempt { has_literal: true, ..plain },
            Attempt { omits_idle: true, is_lenient: true, ..plain },
        ];
        for attempt in ways.into_iter().filter(|it| !it.has_literal || words.is_some()) {
            for sheet in sheets {
                if attempt.omits_idle && !sheet.operands.iter().any(|it| it.may_be_idle) {
                    continue;
                }
                match self.attempt(sheet, processor, attempt) {
                    Ok(raw) if words.is_none_or(|words| words == raw.length) => return Some(raw),
                    Ok(_) => {
                        let problem = Problem::Other(
                            "this instruction cannot have the size that its suffix asks for",
                        );
                        furthest.note_at(usize::MAX, start.cursor.fail(problem));
                    }
                    Err(_) if attempt.is_short || attempt.omits_idle => {}
                    Err((reached, failure)) => furthest.note_at(reached, failure),
                }
                *self = start;
            }
        }
        None
    }

    /// A failure comes with how far the text was understood.
    fn attempt(
        &mut self,
        sheet: &Sheet,
        processor: u128,
        attempt: Attempt,
    ) -> Result<Raw, (usize, Failure)> {
        self.symbols.effort.add(Effort::ATTEMPT);
        let start = self.cursor.at;
        self.cursor.advance(self.cursor.word().len());
        let presets = sheet.modifiers.iter().filter(|modifier| modifier.is_preset);
        let presets = presets.map(|modifier| (modifier.field(), modifier.default));
        let mut statement = Statement {
            sheet,
            view: View::new(self.machine, sheet.form, Words::default()),
            processor,
            arguments: Vec::with_capacity(sheet.operands.len()),
            values: Vec::with_capacity(USUAL_VALUES),
        };
        statement.values.extend(presets.chain(sheet.unused.iter().map(|&(_, field)| (field, 0))));
        let read = self.clrx_operands(&mut statement, attempt);
        let read = read.and_then(|()| self.clrx_modifiers(&mut statement));
        read.map_err(|failure| (failure.span.start, failure))?;
        let whole = self.cursor.since(start);
        statement.encode(attempt, whole.clone()).map_err(|failure| {
            (
                if failure.span == whole { usize::MAX } else { whole.end + failure.span.start },
                failure,
            )
        })
    }

    fn clrx_operands(&mut self, statement: &mut Statement<'_>, attempt: Attempt) -> Parsed<()> {
        let mut list: Option<std::vec::IntoIter<_>> = None;
        let mut is_first = true;
        for operand in &statement.sheet.operands {
            let slot = operand.slot;
            let is_left_out = slot.optional && (attempt.is_short || self.cursor.at_statement_end())
                || operand.may_be_idle && attempt.omits_idle;
            let is_read_already = slot.listed && list.is_some();
            if !is_left_out && !is_read_already {
                if self.cursor.at_statement_end() {
                    return Err(self.cursor.fail(Problem::MissingOperand(slot.role)));
                }
                if !std::mem::take(&mut is_first) {
                    self.cursor.expect(b',')?;
                }
            }
            let start = self.cursor.at;
            let argument = match &slot.kind {
                _ if is_left_out => None,
                SlotKind::Coded(_) if slot.listed => {
                    if list.is_none() {
                        list = Some(self.address_list()?.into_iter());
                    }
                    list.as_mut().and_then(Iterator::next).map(|it| Given::Register(it).into())
                }
                SlotKind::Coded(coded) => Some(self.clrx_operand(coded, attempt.has_literal)?),
                SlotKind::Immediate(immediate) => {
                    let value = self.clrx_immediate(immediate, statement)?;
                    statement.values.push((immediate.field, value));
                    None
                }
            };
            statement.arguments.push(argument.map(|argument| (argument, self.cursor.since(start))));
        }
        match list {
            Some(rest) if rest.len() > 0 => {
                Err(self.cursor.fail(Problem::Other("the address list is too long")))
            }
            _ if self.cursor.byte(0) == b',' => {
                Err(self.cursor.after(1).fail(Problem::ExtraOperand))
            }
            _ => Ok(()),
        }
    }
}
