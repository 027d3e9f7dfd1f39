//! How a syntax divides an instruction's text into parts that each depend on few bits.

use gfxisa_core::{Line, View, Words};

/// The parts of a form's line.
pub struct Recipe {
    /// What stands before the first: the indent and the mnemonic.
    pub head: String,
    /// The bits that each depends on, and a number that is not 0. Parts with the same number and the
    /// same values of their bits have the same text, in any form.
    pub parts: Vec<(Words, u32)>,
    /// These bits must be as in the form's template.
    pub fixed: Words,
    /// If more parts than this have a cost, the instruction must be printed whole.
    pub budget: u8,
}

pub trait Wording {
    /// `None` if the form's instructions must be printed whole.
    fn divide(&mut self, form: &View) -> Option<Recipe>;

    /// Appends the text of a part, and says whether it has a cost. `None` if the instruction must be
    /// printed whole.
    fn print_part(&mut self, view: &View, index: usize, line: &mut Line<'_>) -> Option<bool>;
}

/// LLVM's syntax, which the engine divides. The parts with a cost are the scalar reads.
pub struct Llvm;

impl Wording for Llvm {
    fn divide(&mut self, form: &View) -> Option<Recipe> {
        let (division, tables) = (form.division()?, form.machine.tables);
        Some(Recipe {
            head: ["\t", tables.str(form.mnemonic().text), tables.str(form.signature.suffix)]
                .concat(),
            parts: form.text_parts().map(|part| (part.bits, part.number)).collect(),
            fixed: division.fixed,
            budget: division.spare_scalar_reads,
        })
    }

    fn print_part(&mut self, view: &View, index: usize, line: &mut Line<'_>) -> Option<bool> {
        view.print_part(line, &view.text_parts().nth(index)?)
    }
}
