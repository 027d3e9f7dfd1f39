//! `cargo xtask bench`.

mod builds;
mod chart;
mod emulator;
mod library;
mod macros;
mod refusals;
mod scaling;
mod text;
pub mod xml;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use gfxisa_isa::{Instruction, Isa, Target};
use gfxisa_tests::{cargo, checkout, isas};
use rayon::prelude::*;

use crate::shared::{self, Shared};
use crate::{llvm, process};

const INSTRUCTIONS: usize = 1_000_000;
const MEGABYTE: f64 = 1e6;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    shared: Shared,
    /// Compile the kernels for this target; may be repeated
    #[arg(short, long, value_parser = isas::named, default_values = ["gfx900", "gfx1201"])]
    target: Vec<Isa>,
    /// Measure only this; may be repeated
    #[arg(long, value_enum)]
    part: Vec<Part>,
    /// Take the best of this many runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[command(flatten)]
    macros: macros::Options,
    /// Draw the times beside the peers' into this SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// `disasm` and `asm` beside LLVM and CLRX
    Text,
    /// `asm` on each `--source`, beside LLVM
    Macros,
    /// Decoding and a small kernel in process, and the start of the tool
    Library,
    /// Time and memory for ten times the code, labels, macros and kernels
    Scaling,
    /// Time and memory to refuse sources that are past a limit
    Refusals,
    /// `gfxisa run` on three kernels, beside their native time
    Emulator,
    /// `cargo xtask gen`, once it is built
    Gen,
    /// A clean build of a new crate that depends on `gfxisa-isa`
    Downstream,
    /// A clean release build of the tool
    Release,
    /// Time and memory for the largest export to AMD's XML
    Xml,
}

pub fn run(options: &Options) -> Result<()> {
    let wants = |part| options.part.is_empty() || options.part.contains(&part);
    let mut races = Vec::new();
    if [Part::Text, Part::Library, Part::Scaling].into_iter().any(wants) {
        for &isa in &options.target {
            let bench = Bench::new(isa, options.runs)?;
            let code = workload(isa, &options.shared)?;
            fs::write(bench.folder.join("code.bin"), &code)?;
            if wants(Part::Text) {
                races.extend(bench.text(&code)?);
            }
            if wants(Part::Library) {
                bench.library()?;
            }
            if wants(Part::Scaling) {
                bench.scaling(&code)?;
            }
        }
    }
    if wants(Part::Refusals) {
        Bench::new(Isa::new(Target::GFX900), options.runs)?.refusals()?;
    }
    if wants(Part::Macros) {
        races.extend(macros::run(&options.macros, options.runs)?);
    }
    if wants(Part::Emulator) {
        races.extend(emulator::run(&options.shared, &options.target, options.runs)?);
    }
    if wants(Part::Gen) {
        println!("cargo xtask gen, once built: {:.2?}", builds::generator(options.runs)?);
    }
    if wants(Part::Downstream) {
        println!("Clean build of a crate that uses gfxisa-isa: {:.2?}", builds::downstream()?);
    }
    if wants(Part::Release) {
        println!("Clean release build of the tool: {:.0?}", builds::release()?);
    }
    if wants(Part::Xml) {
        xml::run(options.runs)?;
    }
    options.chart.iter().try_for_each(|file| Ok(fs::write(file, chart::draw(&races))?))
}

/// The release build of the tool, at work for one target. The files stay in `folder`, for a profiler.
struct Bench {
    isa: Isa,
    program: PathBuf,
    folder: PathBuf,
    runs: u32,
}

impl Bench {
    fn new(isa: Isa, runs: u32) -> Result<Self> {
        let folder = target_folder()?.join("bench").join(isas::name(isa).replace(':', "_"));
        fs::create_dir_all(&folder)?;
        Ok(Self { isa, program: build_release()?, folder, runs })
    }

    fn ours(&self, job: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args([job, "-t", &self.isa.target().to_string()]);
        command.args((!isas::has_default_wave(self.isa)).then_some("--wave64"));
        self.here(command, arguments)
    }

    fn here(&self, mut command: Command, arguments: &[&str]) -> Command {
        command.current_dir(&self.folder).args(arguments);
        command
    }

    fn writing(&self, mut command: Command, file: &str) -> Result<Command> {
        command.stdout(fs::File::create(self.folder.join(file))?);
        Ok(command)
    }

    fn read(&self, file: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.folder.join(file))?)
    }
}

/// The folder that Cargo built this program in.
pub fn target_folder() -> Result<PathBuf> {
    let own = std::env::current_exe()?;
    Ok(own.ancestors().nth(2).context("this program lies in no target folder")?.into())
}

pub fn build_release() -> Result<PathBuf> {
    let folder = target_folder()?;
    process::time(&mut release_build(&folder))?;
    Ok(folder.join("release/gfxisa"))
}

fn release_build(folder: &Path) -> Command {
    let mut command = cargo();
    command.current_dir(checkout()).args(["build", "--quiet", "--release", "--package", "gfxisa"]);
    command.arg("--target-dir").arg(folder);
    command
}

/// The kernels' instructions, over and over.
fn workload(isa: Isa, shared: &Shared) -> Result<Vec<u8>> {
    llvm::require(&llvm::COMPILERS)?;
    let kernels = shared.kernels()?;
    let compile = |(name, source): &(String, PathBuf)| {
        let code = shared::compile(source, isa)?;
        let decoded: Result<Vec<_>, _> = isa.instructions(&code).map(|(_, each)| each).collect();
        let mut instructions = decoded.with_context(|| format!("cannot decode {name}"))?;
        // A kernel ends in a long run of padding, which would flatter both sides.
        let last = instructions.last().copied();
        let padding = instructions.iter().rev().take_while(|&&each| Some(each) == last).count();
        instructions.truncate(instructions.len() - padding.saturating_sub(1));
        // LLVM refuses or cuts short the `lit()` that keeps a 16-bit operand's upper half.
        instructions.retain(|each| !each.to_string().contains("lit("));
        Ok(instructions)
    };
    let compiled: Vec<Vec<Instruction>> = kernels.par_iter().map(compile).collect::<Result<_>>()?;
    let instructions = compiled.iter().flatten().cycle().take(INSTRUCTIONS);
    Ok(instructions.flat_map(Instruction::words).flat_map(|word| word.to_le_bytes()).collect())
}
