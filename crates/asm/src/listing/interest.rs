//! Tells by its form whether an instruction can matter to the addresses in code. Few do.

use gfxisa_core::tables::{CodedSlot, Pairing, Slot};
use gfxisa_core::{Flow, Machine, View, Words};
use gfxisa_isa::containers::READS_PC;
use gfxisa_isa::internal;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Interest {
    None,
    /// It may add to an address, or overwrite one.
    WritesScalars,
    /// It branches, or reads the program counter.
    NamesAddress,
}

/// That of each form of one target, once it has been asked for.
#[derive(Default)]
pub struct Interests(Vec<Option<Interest>>);

impl Interests {
    #[inline]
    pub fn of(&mut self, machine: &Machine, form: u16) -> Interest {
        self.0
            .get(usize::from(form))
            .copied()
            .flatten()
            .unwrap_or_else(|| self.learn(machine, form))
    }

    #[cold]
    fn learn(&mut self, machine: &Machine, form: u16) -> Interest {
        let (tables, index) = (machine.tables, usize::from(form));
        let Some(row) = tables.forms.get(index) else { return Interest::None };
        let view = View::new(*machine, form, Words::default());
        let operation = tables.mnemonics[row.mnemonic()].operation;
        let writes_scalars = |slot: &CodedSlot| {
            let mut files = tables.files.iter().zip(0..);
            slot.access.writes()
                && files.any(|(file, row)| !file.per_lane && slot.accepts >> row & 1 != 0)
        };
        let mut slots = view.operands().chain(view.implicit()).filter_map(Slot::coded);
        let interest = match () {
            () if view.signature.flow != Flow::Next => Interest::NamesAddress,
            () if READS_PC.iter().any(|&it| internal::row(it) == operation) => {
                Interest::NamesAddress
            }
            () if view.layout.pairing == Pairing::First || slots.any(writes_scalars) => {
                Interest::WritesScalars
            }
            () => Interest::None,
        };
        self.0.resize(tables.forms.len(), None);
        self.0[index] = Some(interest);
        interest
    }
}
