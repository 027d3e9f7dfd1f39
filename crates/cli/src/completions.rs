//! `gfxisa completions`.

use std::io::{self, Write};

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command};
use clap_complete::Shell;

use crate::target;

#[derive(clap::Args)]
pub struct Options {
    /// The shell that is to read the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(options: &Options, command: Command) -> Result<()> {
    // The real parser takes more than a list could hold, so only the script gets one.
    let with_targets = |argument: Arg| match argument.get_id().as_str() {
        "target" | "from" | "to" => {
            argument.value_parser(PossibleValuesParser::new(target::names()))
        }
        _ => argument,
    };
    let mut command = command.mut_subcommands(|it| it.mut_args(with_targets));
    // The generator would panic at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
    Ok(io::stdout().write_all(&script)?)
}
