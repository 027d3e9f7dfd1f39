//! The engine under gfxisa's generated crates: it walks tables to decode, print and encode, and
//! knows no instruction.
//!
//! **Depend on `gfxisa-isa` instead.** Only the types that it exports as its own are stable. All else
//! here serves the generator and the generated code, and may change in any release.
//!
//! ```
//! use gfxisa_core::{Access, Flow};
//!
//! assert!(Access::Merge.reads() && Access::Merge.writes());
//! assert!(Flow::Branch.falls_through() && !Flow::Jump.falls_through());
//! ```

#![no_std]

mod bits;
mod constant;
pub mod containers;
mod decode;
mod describe;
mod encode;
mod fault;
mod float;
mod machine;
mod operand;
mod print;
mod properties;
mod rules;
pub mod tables;
mod view;

pub use bits::{Field, MAX_WORDS, Run, Words};
pub use constant::Number;
pub use decode::{DecodeError, Raw};
pub use encode::{Argument, Contribution, Encoder, Given, MAX_OPERANDS};
pub use fault::{Cause, Fault, Place};
pub use float::FloatFormat;
pub use machine::Machine;
pub use operand::{Reading, Register};
pub use print::{Division, LINE_CAPACITY, Line, TextPart};
pub use properties::{Access, Flow, Half, MemoryAccess, MemorySpace};
pub use view::View;
