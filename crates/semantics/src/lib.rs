//! What lies under `gfxisa-dispatch`: the [`helpers`] that `does` bodies call, the loops that fetch
//! their operands and store their results, and the mechanisms for memory, control and matrices. It
//! knows no instruction.
//!
//! **Depend on `gfxisa-dispatch` instead.** Only the types that it exports as its own are stable. All
//! else here serves the generator and the generated code, and may change in any release.
//!
//! ```
//! // What `add_carry` means in a spec's `does` line.
//! assert_eq!(gfxisa_semantics::helpers::add_carry(u32::MAX, 4, true), (4, true));
//! ```

#![no_std]

#[cfg(feature = "std")]
extern crate std;

mod control;
mod frame;
pub mod helpers;
mod host;
mod loops;
mod matrix;
mod memory;
pub mod number;
mod operand;
mod plan;
mod scalar;
mod shortcut;
mod simd;
pub mod state;
pub mod tables;
mod unit;
mod vector;
mod wiring;

pub use control::Barriers;
pub use frame::{Body, Frame, Lanes};
pub use host::{Fault, Memory, Space, Unmapped};
pub use loops::{LOOP_RESULTS, Looped, Loops};
pub use memory::LocalPlan;
pub use operand::Refusal;
pub use plan::{Outcome, Plan};
pub use shortcut::{Shortcut, Undone};
pub use simd::Simd;
pub use wiring::WIRED_WORDS;

/// The most values that a body reads.
pub const MAX_INPUTS: usize = 8;
/// The most values that a body writes.
pub const MAX_OUTPUTS: usize = 3;

/// The sources of [`helpers`]. The generator reads their public items as the allow-list.
pub const HELPER_SOURCES: [&str; 4] = [
    include_str!("helpers/float.rs"),
    include_str!("helpers/integer.rs"),
    include_str!("helpers/lanes.rs"),
    include_str!("helpers/narrow.rs"),
];
