//! The `gfxisa` command.

mod asm;
mod columns;
mod completions;
mod decode;
mod diff;
mod disasm;
mod encode;
mod eval;
mod examples;
mod explain;
mod files;
mod heap;
mod info;
mod json;
mod lines;
mod messages;
mod run;
mod syntax;
mod target;
mod targets;

use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

#[derive(Parser)]
#[command(name = "gfxisa", version, about, after_help = examples::OVERVIEW)]
enum Command {
    /// List the processors, with their generations, wave sizes and chips
    #[command(after_help = examples::TARGETS)]
    Targets(targets::Options),
    /// Turn instructions into hex, a line for each
    #[command(after_help = examples::ENCODE)]
    Encode(encode::Options),
    /// Turn hex into instructions, a line for each
    #[command(after_help = examples::DECODE)]
    Decode(decode::Options),
    /// Assemble a source file into a code object or bare machine code
    #[command(after_help = examples::ASM)]
    Asm(asm::Options),
    /// List a code object or machine code as text that assembles to the same bytes
    #[command(after_help = examples::DISASM)]
    Disasm(disasm::Options),
    /// Show a code object's target, kernels, arguments and resources
    #[command(after_help = examples::INFO)]
    Info(info::Options),
    /// Replace one kernel's code in a code object
    #[command(after_help = examples::PATCH)]
    Patch(asm::PatchOptions),
    /// Run instructions on one wave's registers
    #[command(after_help = examples::EVAL)]
    Eval(eval::Options),
    /// Run a kernel of a code object on the host
    #[command(after_help = examples::RUN)]
    Run(run::Options),
    /// Show an operation's summary, syntax, encodings and other names
    #[command(after_help = examples::EXPLAIN)]
    Explain(explain::Options),
    /// Show what was added, removed, renamed and renumbered between two targets
    #[command(after_help = examples::DIFF)]
    Diff(diff::Options),
    /// Print a script with which a shell completes commands, options and targets
    #[command(after_help = examples::COMPLETIONS)]
    Completions(completions::Options),
}

/// Ends the command with a failure whose messages are already out.
#[derive(Debug)]
struct Reported;

impl std::fmt::Display for Reported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("see the messages above")
    }
}

impl std::error::Error for Reported {}

fn main() -> ExitCode {
    heap::return_large_blocks();
    files::survive_size_limit();
    let result = match Command::parse() {
        Command::Targets(options) => targets::run(&options),
        Command::Encode(options) => encode::run(&options),
        Command::Decode(options) => decode::run(&options),
        Command::Asm(options) => asm::assemble(&options),
        Command::Disasm(options) => disasm::run(&options),
        Command::Info(options) => info::run(&options),
        Command::Patch(options) => asm::patch(&options),
        Command::Eval(options) => eval::run(&options),
        Command::Run(options) => run::run(&options),
        Command::Explain(options) => explain::run(&options),
        Command::Diff(options) => diff::run(&options),
        Command::Completions(options) => completions::run(&options, Command::command()),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    // A reader such as `head` may stop early.
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    if !error.is::<Reported>() {
        messages::error(format_args!("{error:#}"));
    }
    ExitCode::FAILURE
}
