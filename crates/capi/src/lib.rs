//! A C interface that assembles, decodes and prints the instructions of AMD's GPUs. Building this
//! crate gives a static and a shared library, and its header is `include/gfxisa.h`. Rust programs
//! use `gfxisa-asm` and `gfxisa-isa` instead.
//!
//! ```
//! use gfxisa_capi::*;
//!
//! let (mut code, mut size) = ([0; 16], 0);
//! let handle = gfxisa_new();
//! // SAFETY: the handle is live, both strings end in a zero, and `code` has 16 bytes.
//! unsafe {
//!     assert_eq!(gfxisa_set_target(handle, c"gfx900".as_ptr(), 0), GFXISA_OK);
//!     let status = gfxisa_assemble(handle, c"s_endpgm".as_ptr(), code.as_mut_ptr(), 16, &mut size);
//!     assert_eq!(status, GFXISA_OK);
//!     gfxisa_free(handle);
//! }
//! assert_eq!(code[..size], [0x00, 0x00, 0x81, 0xbf]);
//! ```
//!
//! # Safety
//!
//! These rules hold for every function. A pointer is null, or valid for what its type and its size
//! say. A string ends in a zero. A handle comes from [`gfxisa_new`], has not been freed, and is in
//! one call at a time. What a function writes overlaps nothing else that it is given.

#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(non_camel_case_types, reason = "the names are those of the header")]
#![allow(clippy::missing_safety_doc, reason = "the rules above hold for every function")]

mod handle;
mod instruction;
mod pointers;
mod status;
mod text;

// `cargo xtask gen` writes the header from the public items of these modules.
pub use handle::*;
pub use instruction::*;
pub use status::*;
pub use text::*;
