//! Divides a form's text into parts that each depend on few bits, so that a listing can print each
//! part once and copy it from then on.

use super::{Line, Printer};
use crate::tables::{
    Halves, ImmediateSlot, LITERAL, Pairing, Quantity, Rule, Slot, SlotKind, Span,
};
use crate::{Field, View, Words};

/// What it takes for a form's text to be its mnemonic and then its parts.
#[derive(Clone, Copy, Debug)]
pub struct Division {
    /// These bits must be as in the signature's template.
    pub fixed: Words,
    /// At most so many parts may be scalar reads.
    pub spare_scalar_reads: u8,
}

/// An operand with the separator before it, or all the modifiers.
#[derive(Clone, Copy, Debug)]
pub struct TextPart {
    /// Parts with the same number and the same values of their bits have the same text, in any form.
    /// It is never 0.
    pub number: u32,
    /// The bits that it depends on.
    pub bits: Words,
    operand: Option<&'static Slot>,
    follows_comma: bool,
}

impl View {
    /// `None` if this form's operands affect each other's text, or a rule that is no count spans them.
    pub fn division(&self) -> Option<Division> {
        if self.layout.pairing != Pairing::Alone || self.operands().any(|slot| slot.listed) {
            return None;
        }
        let (mut fixed, mut spare_scalar_reads) =
            (self.signature.idle, self.operands().count() as u8);
        for rule in self.signature.rules.of(self.machine.tables.rules) {
            match *rule {
                Rule::Require(..) => {}
                Rule::ScalarReads(limit) => spare_scalar_reads = self.spare_scalar_reads(limit),
                Rule::WholeOverlap(..) => return None,
            }
        }
        // While these bits are clear, no operand's text looks at the others.
        for extras in self.operands().filter_map(|slot| slot.coded()?.extras) {
            let half = extras.half.filter(|half| half.named == Halves::WhenNeeded && !half.shared);
            let switch = extras.bank_switch.and_then(|switch| switch.bit);
            for bit in [half.map(|half| half.bit), switch].into_iter().flatten().map(Field::bit) {
                if bit.get(&self.signature.template) != 0 {
                    return None;
                }
                bit.mark(&mut fixed);
            }
        }
        Some(Division { fixed, spare_scalar_reads })
    }

    /// The parts of this form's text, in order.
    pub fn text_parts(&self) -> impl Iterator<Item = TextPart> {
        let rows = self.signature.operands.of(self.machine.tables.lists);
        let commas = [false].into_iter().chain(self.operands().map(|slot| slot.comma));
        let operands =
            self.operands().zip(rows).zip(commas).map(|((slot, &row), follows_comma)| {
                let kind = u32::from(self.layout.words) << 1 | u32::from(follows_comma);
                let (number, bits) = (kind << u16::BITS | u32::from(row), self.bits_of(slot));
                TextPart { number, bits, operand: Some(slot), follows_comma }
            });
        operands.chain(self.last_part())
    }

    /// The modifiers. The conditions that the form requires are checked with them.
    fn last_part(&self) -> Option<TextPart> {
        let mut bits = Words::default();
        self.modifiers().for_each(|slot| self.mark_immediate(&slot.immediate, &mut bits));
        self.requirements().for_each(|condition| self.mark_inputs(condition, &mut bits));
        let is_needed =
            !self.signature.modifiers.is_empty() || self.requirements().next().is_some();
        let number = 1 << u16::BITS | self.form.signature() as u32;
        is_needed.then_some(TextPart { number, bits, operand: None, follows_comma: false })
    }

    /// Appends a part's text, and says whether it is a scalar read. `None` if it would lose bits or is
    /// left out: then the instruction must be printed whole.
    pub fn print_part(&self, line: &mut Line<'_>, part: &TextPart) -> Option<bool> {
        let mut printer = Printer::new(self, line, None);
        match part.operand {
            Some(slot) if slot.optional && self.is_absent(slot) => return None,
            Some(slot) => {
                printer.separator(part.follows_comma);
                printer.operand(slot);
            }
            None if self.requirements().all(|condition| self.holds(condition)) => {
                printer.modifiers()
            }
            None => return None,
        }
        printer.exact.then_some(printer.scalars != 0)
    }

    fn requirements(&self) -> impl Iterator<Item = Quantity> {
        let rules = self.signature.rules.of(self.machine.tables.rules).iter();
        rules.filter_map(|rule| if let Rule::Require(it, _) = *rule { Some(it) } else { None })
    }

    /// The bits that an operand's text depends on.
    pub fn bits_of(&self, slot: &Slot) -> Words {
        let mut bits = Words::default();
        match &slot.kind {
            SlotKind::Immediate(immediate) => self.mark_immediate(immediate, &mut bits),
            SlotKind::Coded(coded) => {
                coded.field.mark(&mut bits);
                let extras = coded.extras.unwrap_or_default();
                extras.bits().for_each(|bit| Field::bit(bit).mark(&mut bits));
                self.mark_inputs(coded.registers, &mut bits);
                if let Some(literal) = bits.get_mut(usize::from(self.layout.words))
                    && (coded.accepts >> LITERAL & 1 != 0 || coded.empty_literal)
                {
                    *literal = u32::MAX;
                }
            }
        }
        bits
    }

    /// Adds those of an immediate or a modifier to `bits`.
    pub fn mark_immediate(&self, slot: &ImmediateSlot, bits: &mut Words) {
        slot.field.mark(bits);
        let spellings = slot.spellings.of(self.machine.tables.spellings);
        spellings.iter().for_each(|spelling| self.mark_inputs(spelling.when, bits));
    }

    fn mark_inputs(&self, quantity: Quantity, bits: &mut Words) {
        let tables = self.machine.tables;
        let inputs = match quantity {
            Quantity::Fixed(..) => Span::default(),
            Quantity::Varying(row) => tables.lookups[usize::from(row)].inputs,
        };
        inputs.of(tables.runs).iter().for_each(|run| run.set(bits, u32::MAX));
    }
}
