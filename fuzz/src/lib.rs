//! What must hold for any input. Each check panics if it does not; `cargo xtask fuzz` looks for
//! inputs that make one do so.

pub mod code;
pub mod container;
pub mod source;
pub mod spec;

use std::sync::LazyLock;

use gfxisa_asm::Syntax;
use gfxisa_isa::{Isa, Target};
use gfxisa_object::Format;

/// The environment variable that names the fuzzer's [`Subject`].
pub const SUBJECT_VARIABLE: &str = "GFXISA_FUZZ";

/// Something that takes any bytes.
pub struct Subject {
    /// What `cargo xtask fuzz` calls it.
    pub name: &'static str,
    /// Tries one input.
    pub check: fn(&[u8]),
}

/// Every parser, and the emulator.
pub const SUBJECTS: [Subject; 10] = [
    Subject { name: "decoder", check: code::decode },
    Subject { name: "emulator", check: code::run },
    Subject { name: "toml", check: spec::load_toml },
    Subject { name: "xml", check: spec::load_xml },
    Subject { name: "llvm", check: |input| source::assemble(input, Syntax::Llvm) },
    Subject { name: "clrx", check: |input| source::assemble(input, Syntax::Clrx) },
    Subject { name: "hsa", check: |file| container::read(file, Format::Hsa) },
    Subject { name: "catalyst", check: |file| container::read(file, Format::Catalyst) },
    Subject { name: "opencl2", check: |file| container::read(file, Format::OpenCl2) },
    Subject { name: "gallium", check: |file| container::read(file, Format::Gallium) },
];

/// Every processor in each of its wave sizes.
static ISAS: LazyLock<Vec<Isa>> = LazyLock::new(|| {
    let sizes = |target: Target| target.wave_sizes().map(move |it| Isa::new(target).wave_size(it));
    Target::all().flat_map(sizes).collect()
});

/// An input of code or text, whose first byte chooses `isa`.
pub fn input_for(isa: Isa, rest: &[u8]) -> Vec<u8> {
    [&[ISAS.iter().position(|&it| it == isa).unwrap_or(0) as u8], rest].concat()
}

/// The place in [`ISAS`] that an input's first byte chooses, and the rest of it.
fn split(input: &[u8]) -> (usize, &[u8]) {
    let (&first, rest) = input.split_first().unwrap_or((&0, &[]));
    (usize::from(first) % ISAS.len(), rest)
}
