//! The commands that need the generated crates. They live in the `tests` package.

use std::ffi::OsString;
use std::process::{self, Command};

use anyhow::{Context, Result};

use crate::checkout;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    /// The command's own options, which `--help` lists
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// Runs `command` of the `tests` package as Cargo's `profile` builds it, and exits with its status.
pub fn run(command: &str, profile: &str, options: &Options) -> Result<()> {
    let status = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()))
        .args([
            "run",
            "--quiet",
            "--profile",
            profile,
            "--package",
            "gfxisa-tests",
            "--manifest-path",
        ])
        .arg(checkout().join("Cargo.toml"))
        .args(["--", command])
        .args(&options.arguments)
        .status()
        .context("cannot start cargo")?;
    process::exit(status.code().unwrap_or(1))
}
