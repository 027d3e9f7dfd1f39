//! An instruction beside the rows that describe it.

use core::ops::RangeInclusive;

use crate::tables::{
    Form, ImmediateSlot, Layout, Mnemonic, ModifierSlot, NONE, NumberSyntax, Pairing, Quantity,
    Shown, Signature, Slot, SlotKind, Spelling, Syntax, Tables, Touch,
};
use crate::{Machine, Words};

/// An instruction's words, read as one form.
#[derive(Clone, Copy, Debug)]
pub struct View {
    /// The instruction set.
    pub machine: Machine,
    /// The words.
    pub words: Words,
    /// The form.
    pub form: &'static Form,
    /// The form's signature.
    pub signature: &'static Signature,
    /// The form's layout.
    pub layout: &'static Layout,
}

impl View {
    /// Reads `words` as a row of the forms.
    #[inline]
    pub fn new(machine: Machine, form: u16, words: Words) -> Self {
        let tables = machine.tables;
        let form = &tables.forms[usize::from(form)];
        Self {
            machine,
            words,
            form,
            signature: &tables.signatures[form.signature()],
            layout: &tables.layouts[form.layout()],
        }
    }

    /// The row of its form.
    pub fn row(&self) -> u16 {
        self.machine.tables.forms.element_offset(self.form).map_or(NONE, |row| row as u16)
    }

    /// The mnemonic that is printed.
    #[inline]
    pub fn mnemonic(&self) -> &'static Mnemonic {
        &self.machine.tables.mnemonics[self.form.mnemonic()]
    }

    /// The form of the second half, if this is the first half of a pair.
    #[inline]
    pub fn second_form(&self) -> Option<u16> {
        if self.layout.pairing == Pairing::First {
            self.machine.second_form(&self.words)
        } else {
            None
        }
    }

    /// The second half, if this is the first half of a pair.
    #[inline]
    pub fn second(&self) -> Option<Self> {
        self.second_form().map(|form| Self::new(self.machine, form, self.words))
    }

    /// The operands that the text shows.
    #[inline]
    pub fn operands(&self) -> impl Iterator<Item = &'static Slot> + Clone + use<> {
        self.machine.tables.listed(self.signature.operands, self.machine.tables.slots)
    }

    /// The operands that the text does not show.
    #[inline]
    pub fn implicit(&self) -> impl Iterator<Item = &'static Slot> + Clone + use<> {
        self.machine.tables.listed(self.signature.implicit, self.machine.tables.slots)
    }

    /// The modifiers that the form has.
    #[inline]
    pub fn modifiers(&self) -> impl Iterator<Item = &'static ModifierSlot> + Clone + use<> {
        self.machine.tables.listed(self.signature.modifiers, self.machine.tables.modifiers)
    }

    /// Whether an operand takes no registers, or is an immediate of 0 that the text leaves out.
    #[inline]
    pub fn is_absent(&self, slot: &Slot) -> bool {
        match &slot.kind {
            SlotKind::Coded(coded) => self.quantity(coded.registers) == 0,
            SlotKind::Immediate(immediate) => {
                !slot.always_printed && immediate.field.get(&self.words) == 0
            }
        }
    }

    /// Whether the text shows this modifier.
    #[inline]
    pub fn shows(&self, slot: &ModifierSlot) -> bool {
        match slot.shown {
            Shown::IfSet => slot.immediate.field.get(&self.words) != slot.default,
            Shown::Always | Shown::Required => true,
            Shown::Never => false,
        }
    }

    /// The memory spaces that this instruction touches.
    pub fn touches(self) -> impl Iterator<Item = &'static Touch> {
        self.signature
            .touches
            .of(self.machine.tables.touches)
            .iter()
            .filter(move |touch| self.holds(touch.when))
    }

    /// The value of `quantity` for this instruction.
    #[inline]
    pub fn quantity(&self, quantity: Quantity) -> u8 {
        self.machine.quantity(quantity, &self.words)
    }

    /// Whether `condition` is true of this instruction.
    #[inline]
    pub fn holds(&self, condition: Quantity) -> bool {
        self.quantity(condition) != 0
    }

    /// The word after the layout's own.
    #[inline]
    pub fn literal(&self) -> u32 {
        self.words.get(usize::from(self.layout.words)).copied().unwrap_or(0)
    }

    /// How many words lie between the next instruction and the branch target, if there is one.
    pub fn branch_distance(&self) -> Option<i64> {
        self.operands().find_map(|slot| {
            let SlotKind::Immediate(immediate) = slot.kind else { return None };
            let first = immediate.spellings.of(self.machine.tables.spellings).first()?;
            (first.syntax == Syntax::Branch)
                .then(|| sign_extend(immediate.field.get(&self.words), immediate.field.width()))
        })
    }
}

impl ImmediateSlot {
    /// Whether the field is read as a signed number.
    pub fn is_signed(&self, tables: &Tables) -> bool {
        self.spellings.of(tables.spellings).first().is_some_and(|first| {
            matches!(
                first.syntax,
                Syntax::Branch | Syntax::Number(NumberSyntax { signed: true, .. })
            )
        })
    }

    /// The numbers that the field can be given.
    pub fn range(&self, tables: &Tables) -> RangeInclusive<i64> {
        let max = i64::from(self.field.max());
        if self.is_signed(tables) {
            return -(max / 2) - 1..=max / 2;
        }
        let least = |spelling: &Spelling| match spelling.syntax {
            Syntax::Number(number) => number.min,
            _ => 0,
        };
        self.spellings.of(tables.spellings).iter().map(least).fold(0, i64::min)..=max
    }

    /// The field's value in `words`, with its sign if it has one.
    #[inline]
    pub fn number(&self, tables: &Tables, words: &Words) -> i64 {
        let bits = self.field.get(words);
        if self.is_signed(tables) { sign_extend(bits, self.field.width()) } else { bits.into() }
    }
}

pub(crate) fn sign_extend(value: u32, bits: u32) -> i64 {
    i64::from(value).wrapping_shl(64 - bits).wrapping_shr(64 - bits)
}
