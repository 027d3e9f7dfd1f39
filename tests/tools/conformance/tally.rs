//! What one check found on one instruction set.

use gfxisa_isa::Isa;

/// A kind of comparison: a column of the report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    /// A corpus row's bytes print as its text.
    Decode,
    /// A corpus row's text assembles to its bytes.
    Encode,
    /// A typed line that LLVM accepts gives the same bytes.
    Accept,
    /// A typed line that LLVM refuses is refused.
    Refuse,
    /// Damaged code survives listing and assembling.
    Lossless,
    /// LLVM's assembler gives our bytes for our text of each form.
    Forms,
    /// LLVM's disassembler reads each opcode as we do.
    Sweep,
    /// A kernel lists without data and assembles to the same bytes.
    Kernels,
    /// A code object comes back from its listing.
    Objects,
    /// A compiler's text gives the code, descriptors and metadata that LLVM makes of it.
    Sources,
    /// A binary of any format comes back from a readable listing.
    Binaries,
    /// A binary lists in CLRX's dialect as it does with CLRX.
    Dialect,
    /// A damaged binary gives an error, or comes back from its listing.
    Damaged,
    /// A kernel gives the same bytes in the emulator as natively.
    Run,
    /// An example in the list of differences still differs.
    Examples,
    /// Crates made from an export to AMD's XML find a corpus row's mnemonic and size.
    Xml,
}

impl Check {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// An input on which we differ.
#[derive(Clone, Debug)]
pub struct Finding {
    pub input: String,
    pub expected: String,
    pub found: String,
}

pub struct Tally {
    pub check: Check,
    pub isa: Isa,
    pub cases: usize,
    pub findings: Vec<Finding>,
}

impl Tally {
    pub fn new(check: Check, isa: Isa) -> Self {
        Self { check, isa, cases: 0, findings: Vec::new() }
    }

    /// Counts a case, which is right if `found` is what was `expected`.
    pub fn compare(&mut self, input: &str, expected: &str, found: &str) {
        self.count(found == expected, input, expected, found);
    }

    /// Counts a case.
    pub fn count(&mut self, is_right: bool, input: &str, expected: &str, found: &str) {
        self.cases += 1;
        if !is_right {
            let [input, expected, found] = [input, expected, found].map(str::to_owned);
            self.findings.push(Finding { input, expected, found });
        }
    }

    /// Counts a case that either works or has a fault.
    pub fn expect(&mut self, input: &str, expected: &str, result: Result<(), String>) {
        self.count(result.is_ok(), input, expected, &result.err().unwrap_or_default());
    }
}
