//! Decodes, inspects, prints and builds the instructions of AMD's GPUs. It needs neither `std` nor
//! an allocator.
//!
//! Start with an [`Isa`], made from a [`Target`]. [`Isa::decode`] gives an [`Instruction`], and
//! [`Isa::build`] makes one from an [`Opcode`] and [`registers`].
//!
//! ```
//! use gfxisa_isa::registers::{s, v};
//! use gfxisa_isa::{Isa, Opcode, Target};
//!
//! let isa = Isa::new(Target::GFX1100);
//! let add = isa.decode(&[0x01, 0x04, 0x00, 0x06])?;
//! assert_eq!(add.to_string(), "v_add_f32_e32 v0, s1, v2");
//! assert!(add.writes().eq([v(0)]));
//! assert_eq!(isa.build(Opcode::V_ADD_F32).operands([v(0), s(1), v(2)]).encode()?, add);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[rustfmt::skip]
mod constants;
#[doc(hidden)]
#[rustfmt::skip]
pub mod containers;
#[rustfmt::skip]
pub mod registers;
#[rustfmt::skip]
#[allow(unused_imports, reason = "a spec need not use every kind of row")]
mod tables;

mod builder;
mod effects;
mod instruction;
#[doc(hidden)]
pub mod internal;
mod isa;
mod names;
mod operand;
mod register;
mod target;

pub use builder::{Builder, EncodeError};
pub use effects::MemoryUse;
pub use gfxisa_core::{Access, DecodeError, Flow, Half, MemoryAccess, MemorySpace};
pub use instruction::{Bytes, Instruction};
pub use isa::{Form, Instructions, Isa};
pub use names::{Format, Layout, Modifier, Opcode, OperandType, RegisterFile, Role};
pub use operand::{Argument, Operand, Setting, Value};
pub use register::Register;
pub use target::{Generation, ParseTargetError, Target, WaveSize};
