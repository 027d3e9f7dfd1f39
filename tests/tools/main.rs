//! The checks and measurements that need LLVM 22. `cargo xtask` starts them.

mod bench;
mod conformance;
mod fuzz;
mod llvm;
mod process;
mod shared;
mod sweep;
mod workload;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Compare with LLVM 22: the corpora, typed lines, every opcode, and compiled kernels
    Conformance(conformance::Options),
    /// Measure speed and memory beside each peer that is installed
    Bench(bench::Options),
    /// Look for inputs that break a parser or the emulator, with cargo-fuzz
    Fuzz(fuzz::Options),
    /// Decode and encode every first word
    Sweep(sweep::Options),
    /// Load one of AMD's XML files, for `bench` to measure
    #[command(hide = true)]
    LoadXml { file: PathBuf },
    /// Run a program and print its peak of memory, for `bench`
    #[command(hide = true)]
    PeakMemory {
        program: PathBuf,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Conformance(options) => conformance::run(&options),
        Command::Bench(options) => bench::run(&options),
        Command::Fuzz(options) => fuzz::run(&options),
        Command::Sweep(options) => sweep::run(&options),
        Command::PeakMemory { program, arguments } => {
            process::print_peak_memory(&program, &arguments)
        }
        Command::LoadXml { file } => bench::xml::load(&file),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
