//! The project's own commands, run as `cargo xtask`. None of them compiles generated code here, so
//! broken output can always be generated again.

mod book;
mod export;
mod generate;
mod header;
mod import;
mod packages;
mod replacement;
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask", about = "gfxisa's development commands")]
enum Command {
    /// Check the spec, and write the generated crates, the reference and the C header
    Gen(generate::Options),
    /// Build the manual and the reference into a static site, with mdBook
    Book(book::Options),
    /// Write the spec in a form for other tools
    Export(export::Options),
    /// Compare one of AMD's XML files with the spec, or add what is new in it
    ImportXml(import::Options),
    /// Package every crate, and run the examples and the tool outside the checkout
    Packages(packages::Options),
    /// Compare with LLVM 22: the corpora, typed lines, every opcode, and compiled kernels
    Conformance(tests::Options),
    /// Time disassembly and assembly beside LLVM 22, the generator and a downstream build
    Bench(tests::Options),
    /// Look for inputs that break a parser or the emulator, with cargo-fuzz
    Fuzz(tests::Options),
    /// Decode and encode every first word
    Sweep(tests::Options),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Gen(options) => generate::run(&options),
        Command::Book(options) => book::run(&options),
        Command::Export(options) => export::run(&options),
        Command::ImportXml(options) => import::run(&options),
        Command::Packages(options) => packages::run(&options),
        Command::Conformance(options) => tests::run("conformance", "dev", &options),
        Command::Bench(options) => tests::run("bench", "dev", &options),
        Command::Fuzz(options) => tests::run("fuzz", "dev", &options),
        Command::Sweep(options) => tests::run("sweep", "release", &options),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The root of the checkout.
fn checkout() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

/// The folder of the checkout's spec.
fn own_spec() -> PathBuf {
    checkout().join("isa-spec/data")
}
