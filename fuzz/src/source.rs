//! Arbitrary text for the assembler.

use std::hint::black_box;

use gfxisa_asm::{Assembler, Output, Syntax};
use gfxisa_isa::Isa;

use crate::{ISAS, container, split};

/// A larger result is only a longer fill, and would slow the search.
const LARGEST_LISTED: usize = 1 << 15;

/// A source gives messages that can be shown, or a file that comes back from its listing.
pub fn assemble(input: &[u8], syntax: Syntax) {
    let (choice, text) = split(input);
    let text = String::from_utf8_lossy(text);
    let isa = gfxisa_asm::stated_target(&text).map_or(ISAS[choice], Isa::new);
    let output = [Output::Container, Output::Relocatable, Output::Raw][text.len() % 3];
    let result = Assembler::new(isa).syntax(syntax).output(output).assemble(text);
    let diagnostics = match &result {
        Ok(assembly) => &assembly.warnings[..],
        Err(error) => {
            assert!(error.errors().next().is_some(), "a failure without a message");
            error.diagnostics()
        }
    };
    for diagnostic in diagnostics.iter().take(2) {
        black_box((diagnostic.to_string(), diagnostic.token(), diagnostic.render("source")));
    }
    if let Ok(assembly) = result
        && output != Output::Raw
        && assembly.code.len() <= LARGEST_LISTED
    {
        container::comes_back(&assembly.code, isa.target());
    }
}
