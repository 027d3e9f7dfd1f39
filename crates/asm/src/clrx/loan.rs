//! Instructions that only the dialect has text for. Each borrows the form of another, and differs
//! from that in its opcode.

use gfxisa_core::tables::Slot;
use gfxisa_core::{Encoder, Field, Machine, Raw, View, Words};
use gfxisa_isa::containers::{CLRX_BORROWED_FORMS, CLRX_ENCODINGS};
use gfxisa_object::facts::number;

use crate::mnemonic::{Mnemonics, suffixes};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Loan {
    /// The mnemonic, as LLVM has it if at all.
    pub name: &'static str,
    /// The form that places its operands and modifiers.
    pub lender: u16,
    /// Its form in another layout, which says what its operands may be.
    pub own: Option<u16>,
    /// The opcodes that tell it from the lender. An unused one has no bits.
    pub marks: [(Field, u32); 2],
}

impl Loan {
    /// All on a processor.
    pub fn all(machine: Machine, processor: u128, mnemonics: &mut Mnemonics) -> Vec<Self> {
        let (tables, mut loans) = (machine.tables, Vec::new());
        let view = |form: u16| View::new(machine, form, Words::default());
        let mut forms = |name: &str| {
            let found = mnemonics.find(machine, name);
            found.map_or_else(Vec::new, |found| mnemonics.get(found).forms.clone())
        };
        for (key, words) in CLRX_BORROWED_FORMS.on(processor) {
            let Some(opcode) = words.get(1).and_then(|it| number(it)) else { continue };
            let members: Vec<u16> = super::sheet::rows_in(machine, key).collect();
            for lender in forms(words[0]) {
                let marks = [(view(lender).layout.opcode, opcode), Default::default()];
                let named = Self { name: key, lender, own: forms(key).first().copied(), marks };
                let member = |&own: &u16| {
                    let (form, layout) = (view(own).form, view(own).layout);
                    let marks = [marks[0], (layout.opcode, form.opcode().into())];
                    let name = tables.str(view(own).mnemonic().text);
                    let loan = Self { name, lender, own: Some(own), marks };
                    has_room(&view(lender), &view(own)).then_some(loan)
                };
                loans.extend(members.iter().filter_map(member));
                loans.extend(members.is_empty().then_some(named));
            }
        }
        loans
    }

    /// The instruction in `bytes` as one of the lender's form, if it is this one.
    pub fn recognise(&self, machine: Machine, bytes: &[u8]) -> Option<Raw> {
        let mut words = Words::default();
        let given = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        words.iter_mut().zip(given).for_each(|(word, given)| *word = given);
        if self.marks.iter().any(|(field, value)| field.get(&words) != *value) {
            return None;
        }
        let lender = View::new(machine, self.lender, words);
        lender.layout.opcode.set(&mut words, lender.form.opcode().into());
        let raw = machine.decode(words.map(u32::to_le_bytes).as_flattened()).ok()?;
        let size = usize::from(raw.length) * size_of::<u32>();
        Some(raw).filter(|raw| raw.form == self.lender && size == bytes.len())
    }

    /// The suffix that asks for its encoding.
    pub fn suffix(&self, machine: Machine) -> Option<&'static str> {
        let (tables, lender) = (machine.tables, View::new(machine, self.lender, Words::default()));
        let format = tables.str(tables.format_names[lender.layout.format as usize]);
        CLRX_ENCODINGS.key(format, super::ANYWHERE).or(suffixes(tables, lender.form).next())
    }

    /// The lender's words before any operand.
    pub fn blank(&self, machine: Machine) -> Words {
        Encoder::new(machine, self.lender).view().words
    }
}

/// Whether each operand of `own` that `lender` has too is of the same size there.
fn has_room(lender: &View, own: &View) -> bool {
    let size = |slot: &Slot| slot.coded().map(|coded| own.quantity(coded.registers));
    own.operands()
        .all(|slot| lender.operands().all(|it| it.role != slot.role || size(it) == size(slot)))
}
