//! The tests that span crates. They need nothing but Rust.

mod behaviour;
mod book;
mod c_interface;
mod cases;
mod clrx;
mod data;
mod effects;
mod emulator;
mod exhaustive;
mod fast_paths;
mod findings;
mod lossless;
mod mutation;
mod objects;
mod vector_effects;
mod versions;

use std::path::PathBuf;

/// A file or folder of `tests/data`.
fn data(name: &str) -> PathBuf {
    gfxisa_tests::checkout().join("tests/data").join(name)
}

/// Fails with the first of `faults` and their number, if there are any.
#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    const SHOWN: usize = 40;
    let faults: Vec<String> = faults.into_iter().collect();
    let shown = faults[..faults.len().min(SHOWN)].join("\n");
    assert!(faults.is_empty(), "{} fault(s), starting with:\n{shown}", faults.len());
}
