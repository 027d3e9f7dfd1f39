//! What the test suite, the conformance run and the benchmark share. `docs/testing.md` describes
//! all three.

mod codec;
pub mod examples;
pub mod fields;
pub mod isas;
pub mod noise;
pub mod objects;
pub mod tsv;

use std::path::Path;
use std::process::Command;

pub use codec::Codec;

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

/// The Cargo that started this program.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// The example in the manual is a test.
#[cfg(doctest)]
#[doc = include_str!("../../docs/behaviour.md")]
struct BehaviourPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/emulator.md")]
struct EmulatorPage;

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct LibraryPage;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
