//! Assembles and lists machine code and its containers for AMD's GPUs, in LLVM's syntax or CLRX's. A
//! listing in LLVM's assembles to the bytes that it was made from, whatever they are.
//!
//! ```
//! use gfxisa_isa::{Isa, Target};
//!
//! let isa = Isa::new(Target::GFX900);
//! let code = gfxisa_asm::assemble(isa, "again: s_cbranch_scc1 again\ns_endpgm")?;
//! assert_eq!(code, [0xff, 0xff, 0x85, 0xbf, 0x00, 0x00, 0x81, 0xbf]);
//! assert_eq!(
//!     gfxisa_asm::disassemble(isa, &code),
//!     "label_0000:\n\ts_cbranch_scc1 label_0000\n\ts_endpgm\n"
//! );
//! # Ok::<(), gfxisa_asm::Error>(())
//! ```
//!
//! An [`Assembler`] has the options, and makes and patches containers. [`Listing`] lists bare code,
//! [`ObjectListing`] a container, and [`ClrxListing`] either in CLRX's dialect.

mod advice;
mod arithmetic;
mod assembler;
mod clrx;
mod cursor;
mod diagnostic;
mod effort;
mod expression;
mod failure;
mod grants;
mod instruction;
#[doc(hidden)]
pub mod kernel_names;
mod listing;
mod lookup;
mod mnemonic;
mod number;
mod page;
mod parking;
mod patch;
mod program;
mod symbols;
mod text;
mod tokens;
mod value;
mod version;

#[doc(hidden)]
pub use advice::closest;
#[doc(hidden)]
pub use assembler::Unwritten;
pub use assembler::{Assembler, Assembly, BufferError, Output};
pub use clrx::Syntax;
pub use clrx::listing::ClrxListing;
pub use diagnostic::{Diagnostic, Error, Severity};
use gfxisa_isa::Isa;
pub use listing::{Listing, ObjectError, ObjectListing};
pub use patch::PatchError;
pub use program::stated_target;
pub use version::FORMAT_VERSION;
#[doc(hidden)]
pub use version::check_version;

/// Assembles `source` into bare machine code. An [`Assembler`] also gives the warnings.
pub fn assemble(isa: Isa, source: &str) -> Result<Vec<u8>, Error> {
    Assembler::new(isa).assemble(source).map(|assembly| assembly.code)
}

/// Lists bare machine code. A [`Listing`] has options, and writes as it goes.
pub fn disassemble(isa: Isa, code: &[u8]) -> String {
    Listing::new(isa, code).to_string()
}
