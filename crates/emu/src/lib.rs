//! Runs a kernel of an HSA code object on the host, as the driver would launch it.
//!
//! Make a [`Launch`], and [run](Launch::run) it with [`Argument`]s. The results are then in its
//! [`Buffer`]s.
//!
//! ```
//! use gfxisa_asm::{Assembler, Output};
//! use gfxisa_emu::{Buffer, Launch};
//! use gfxisa_object::CodeObject;
//!
//! // s[0:1] points to the arguments, and v0 is the work-item's number.
//! let source = "
//!     .p2align 8
//!     twice:
//!         s_load_dwordx2 s[0:1], s[0:1], 0
//!         v_lshlrev_b32 v0, 2, v0
//!         s_waitcnt lgkmcnt(0)
//!         global_load_dword v1, v0, s[0:1]
//!         s_waitcnt vmcnt(0)
//!         v_add_u32 v1, v1, v1
//!         global_store_dword v0, v1, s[0:1]
//!         s_endpgm
//!     .rodata
//!     .amdhsa_kernel twice
//!         .amdhsa_user_sgpr_kernarg_segment_ptr 1
//!         .amdhsa_next_free_vgpr 2
//!         .amdhsa_next_free_sgpr 2
//!     .end_amdhsa_kernel";
//! let file = Assembler::for_target("gfx900")?.output(Output::Container).assemble(source)?.code;
//! let object = CodeObject::read(&file)?;
//! let kernel = object.kernel("twice").ok_or("no such kernel")?;
//!
//! let numbers = Buffer::from_words(&[1, 2, 3])?;
//! let report = Launch::new(&object, kernel, [3, 1, 1], [64, 1, 1]).run(&[(&numbers).into()])?;
//! assert_eq!((numbers.to_words(), report.instructions), (vec![2, 4, 6], 8));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod block;
mod buffer;
mod cache;
mod code;
mod error;
mod group;
mod launch;
mod memory;
mod setup;
mod trace;

pub use arguments::Argument;
pub use buffer::Buffer;
pub use error::{Cause, Error, Stop};
pub use launch::{Launch, Performer, Progress, Report};
