//! `gfxisa targets`.

use std::io::{self, Write};

use anyhow::Result;
use gfxisa_isa::{Target, WaveSize};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Options {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let mut out = io::stdout().lock();
    if options.json {
        return Ok(writeln!(out, "{:#}", Value::from_iter(Target::all().map(as_json)))?);
    }
    let mut row = |[name, generation, waves, switches, chips]: [&str; 5]| {
        writeln!(
            out,
            "{}",
            format!("{name:17}{generation:12}{waves:8}{switches:16}{chips}").trim_end()
        )
    };
    row(["TARGET", "GENERATION", "WAVES", "SWITCHES", "CHIPS"])?;
    for target in Target::all() {
        let waves = join(target.wave_sizes().map(WaveSize::lanes));
        row([
            target.name(),
            target.generation().name(),
            &waves,
            &join(target.switches()),
            &join(target.chips()),
        ])?;
    }
    Ok(())
}

fn join(items: impl Iterator<Item = impl ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn as_json(target: Target) -> Value {
    json!({
        "format_version": crate::json::FORMAT_VERSION,
        "name": target.name(),
        "generation": target.generation().name(),
        "wave_sizes": Value::from_iter(target.wave_sizes().map(WaveSize::lanes)),
        "features": Value::from_iter(target.features()),
        "switches": Value::from_iter(target.switches()),
        "chips": Value::from_iter(target.chips()),
    })
}
