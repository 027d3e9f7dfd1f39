//! The tool, run as a user runs it.

mod commands;
mod diff;
mod eval;
mod explain;
mod limits;
mod objects;
mod paging;
mod pieces;
mod run;
mod scratch;
#[cfg(unix)]
mod shell;
mod sources;

use std::process::Command;

fn gfxisa() -> Command {
    Command::new(env!("CARGO_BIN_EXE_gfxisa"))
}

/// The exit code, standard output and standard error.
fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
}

/// The [`outcome`] of a command line without quotes, in `folder`.
fn run_in(folder: &std::path::Path, line: &str) -> (i32, String, String) {
    outcome(gfxisa().args(line.split_whitespace()).current_dir(folder))
}
