//! Runs single instructions of AMD's GPUs on registers and memory that you keep. It needs neither
//! `std` nor an allocator; the feature `std` adds lane loops for the host's vector unit.
//!
//! Keep a [`Wave`] for each wave, implement [`Memory`] and [`Host`], make a [`Step`] from a decoded
//! instruction, and [run](Step::run) it as often as you like.
//!
//! ```
//! use gfxisa_dispatch::{NoHost, Step, Wave};
//! use gfxisa_isa::registers::{s, src_scc};
//! use gfxisa_isa::{Isa, Opcode, Target};
//!
//! let add = Isa::new(Target::GFX900).build(Opcode::S_ADD_U32).operands([s(0), s(1)]).operand(5);
//! let mut wave = Wave::new();
//! wave.set_scalar(s(1), u32::MAX);
//! Step::new(add.encode()?)?.run(&mut wave, &mut NoHost)?;
//! assert_eq!((wave.scalar(s(0)), wave.scalar(src_scc())), (4, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[rustfmt::skip]
mod bodies;
#[rustfmt::skip]
#[allow(unused_imports, reason = "a spec need not use every kind of row")]
mod tables;

mod error;
mod step;
mod wave;

pub use error::{Error, ErrorKind};
pub use gfxisa_semantics::{Barriers, Fault, Memory, Outcome, Simd, Space, Unmapped};
pub use step::{Host, NoHost, Step, has_behaviour, is_left_to_host};
pub use wave::{Wave, stored_bits, stored_registers};

/// For `gfxisa-emu`, which runs blocks of steps by their shortcuts. It is no public interface.
#[doc(hidden)]
pub mod internal {
    use gfxisa_semantics::Plan;
    use gfxisa_semantics::state::State;

    #[inline]
    pub fn plan(step: &crate::Step) -> &Plan {
        &step.plan
    }

    #[inline]
    pub fn state(wave: &mut crate::Wave) -> &mut State {
        &mut wave.0
    }
}
