//! `gfxisa encode`.

use anyhow::Result;
use gfxisa_asm::{Assembler, Diagnostic};

use crate::target::TargetOptions;
use crate::{lines, messages};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    /// Instructions; without any, each line of standard input
    #[arg(value_name = "INSTRUCTION")]
    instructions: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let mut assembler = Assembler::new(options.target.isa());
    let mut number = 0;
    lines::answer_each(&options.instructions, |text| {
        number += 1;
        let describe = |error: &Diagnostic| match options.instructions.as_slice() {
            [] => format!("column {}: {}", error.column(), error.message()),
            _ => error.render(&format!("argument {number}")).trim_start_matches("error: ").into(),
        };
        let assembly = assembler
            .assemble(text)
            .map_err(|error| error.errors().next().map_or_else(String::new, describe))?;
        for warning in &assembly.warnings {
            messages::warning(format_args!("{}: {}", warning.token(), warning.message()));
        }
        Ok(hex::encode(assembly.code))
    })
}
