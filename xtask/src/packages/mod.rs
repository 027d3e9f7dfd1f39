//! `cargo xtask packages`: uses gfxisa as someone would who has no checkout.
//!
//! The work happens in a folder outside the checkout, with a Cargo home of its own. There a folder
//! of unpacked crates stands in for crates.io, so nothing can come from the checkout or the network.

mod place;
mod uses;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;

use place::{Place, Source};

#[derive(clap::Args)]
pub struct Options {
    /// Take the crates only from here [default: both]
    #[arg(long, value_name = "SOURCE")]
    from: Option<Origin>,
    /// Run only these parts [default: all]
    #[arg(long, value_delimiter = ',')]
    part: Vec<Part>,
    /// Work in this new folder outside the checkout, and keep it
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Origin {
    /// A git URL of the checkout's files as they are now
    Git,
    /// What `cargo package` makes
    Packages,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Part {
    /// `cargo install`, and the tool's commands
    Tool,
    /// examples/flow-report
    Report,
    /// examples/kernel-test
    Test,
    /// examples/private-instruction
    Private,
    /// examples/c, in C and C++, static and shared
    C,
}

pub fn run(options: &Options) -> Result<()> {
    let temporary = tempfile::tempdir()?;
    let place = Place::new(options.keep.clone().unwrap_or(temporary.path().join("outside")))?;
    let parts = if options.part.is_empty() { Part::value_variants() } else { &options.part };
    // Git goes first, while no package is there to hide a file that the repository lacks.
    for &origin in Origin::value_variants() {
        if options.from.is_some_and(|wanted| wanted != origin) {
            continue;
        }
        let source = match origin {
            Origin::Git => place.commit(),
            Origin::Packages => place.publish(),
        }?;
        for &part in parts {
            let start = Instant::now();
            run_part(&place, &source, part).with_context(|| format!("{part:?} from {origin:?}"))?;
            eprintln!("{part:?} from {origin:?}: ok in {} s", start.elapsed().as_secs());
        }
    }
    Ok(())
}

fn run_part(place: &Place, source: &Source, part: Part) -> Result<()> {
    match part {
        Part::Tool => uses::tool(place, source),
        Part::Report => uses::report(place, source),
        Part::Test => uses::test(place, source),
        Part::Private => uses::private(place, source),
        Part::C => uses::c(place, source),
    }
}
