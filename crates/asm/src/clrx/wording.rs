//! Divides the dialect's text into parts, so that a listing prints each once.

use foldhash::HashMap;
use gfxisa_core::tables::{Content, Quantity, Slot};
use gfxisa_core::{Field, Line, View, Words};

use super::listing::code::INDENT;
use super::print::{MNEMONIC_WIDTH, Printer};
use super::sheet::{Operand, Sheet, Sheets};
use crate::listing::wording::{Recipe, Wording};

/// The operands, then all modifiers. A part has a cost if it does not rule out a shorter form: where
/// all have, the text may need a tag.
pub struct Dialect {
    pub sheets: Sheets,
    numbers: HashMap<Likeness, u32>,
}

/// All besides its bits that the text of a part depends on.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    /// It is peculiar to this form and this place in it.
    Own(u16, usize),
    Operand {
        operand: Operand,
        is_first: bool,
        format: &'static str,
        words: u8,
        /// What stands in its place in each shorter form.
        rivals: Vec<Option<Slot>>,
    },
}

impl Dialect {
    pub fn new(sheets: Sheets) -> Self {
        Self { sheets, numbers: HashMap::default() }
    }

    fn printer<'a>(&self, view: &View, sheet: &'a Sheet) -> Printer<'a> {
        Printer { view: *view, sheet, processor: self.sheets.processor, symbol: None }
    }

    fn number(&mut self, likeness: Likeness) -> u32 {
        let next = self.numbers.len() as u32 + 1;
        *self.numbers.entry(likeness).or_insert(next)
    }
}

impl Wording for Dialect {
    fn divide(&mut self, form: &View) -> Option<Recipe> {
        let sheet = self.sheets.of(form.machine, form.row());
        if sheet.operands.is_empty() || sheet.operands.iter().any(|it| it.slot.listed) {
            return None;
        }
        let printer = self.printer(form, &sheet);
        let shorter: Vec<View> =
            printer.shorter_forms().filter(|_| printer.tag().is_some()).collect();
        let mut parts = Vec::new();
        for (index, &operand) in sheet.operands.iter().enumerate() {
            let likeness = match operand.slot.coded().map(|slot| slot.registers) {
                Some(Quantity::Fixed(1.., 1..)) => Likeness::Operand {
                    operand,
                    is_first: index == 0,
                    format: sheet.format,
                    words: form.layout.words,
                    rivals: shorter.iter().map(|it| it.operands().nth(index).copied()).collect(),
                },
                _ => Likeness::Own(sheet.form, index),
            };
            parts.push((operand.bits(form), self.number(likeness)));
        }
        let mut bits = Words::default();
        sheet.modifiers.iter().for_each(|it| form.mark_immediate(&it.slot.immediate, &mut bits));
        sheet.unused.iter().for_each(|(_, field)| field.mark(&mut bits));
        if !sheet.modifiers.is_empty() || !sheet.unused.is_empty() {
            parts.push((bits, self.number(Likeness::Own(sheet.form, parts.len()))));
        }
        Some(Recipe {
            head: format!("{INDENT}{:MNEMONIC_WIDTH$} ", sheet.mnemonic),
            budget: parts.len() as u8 - u8::from(!shorter.is_empty()),
            fixed: Words::default(),
            parts,
        })
    }

    fn print_part(&mut self, view: &View, index: usize, line: &mut Line<'_>) -> Option<bool> {
        let sheet = self.sheets.of(view.machine, view.row());
        let printer = self.printer(view, &sheet);
        let Some(operand) = sheet.operands.get(index) else {
            let words = printer.modifiers()?;
            words.iter().flat_map(|word| [" ", word]).for_each(|text| line.push(text));
            return Some(words.is_empty());
        };
        let is_literal = |slot| view.read(slot).bank.content == Content::Literal;
        let has_own_word =
            operand.bits(view).get(usize::from(view.layout.words)) == Some(&u32::MAX);
        if printer.vanishes(operand)
            || operand.slot.coded().is_some_and(is_literal) && !has_own_word
        {
            return None;
        }
        line.push(if index == 0 { "" } else { ", " });
        line.push(&printer.operand(operand).filter(|text| !text.is_empty())?);
        let takes =
            |other: View| other.operands().nth(index).is_none_or(|it| printer.fits(operand, it));
        Some(printer.shorter_forms().any(takes))
    }
}

impl Operand {
    /// The bits that its text depends on.
    fn bits(&self, form: &View) -> Words {
        let (mut bits, signs) = (form.bits_of(self.slot), self.signs.into_iter().flatten());
        signs.map(Field::bit).chain(self.sizing_flags()).for_each(|flag| flag.mark(&mut bits));
        bits
    }
}
