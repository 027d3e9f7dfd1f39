//! Runs other programs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use gfxisa_isa::Generation;
use gfxisa_tests::{cargo, checkout};
use wait4::Wait4;

/// How long a program ran, and what it needed.
#[derive(Clone, Copy)]
pub struct Times {
    pub wall: Duration,
    /// User and system time together.
    pub cpu: Duration,
    /// The most bytes that it or this program has held: see [`peak_memory`].
    peak_memory: u64,
}

/// Runs `command`, which must succeed.
pub fn run(command: &mut Command) -> Result<()> {
    output_of(command).map(drop)
}

/// What `command`, which must succeed, prints.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let first: Vec<&str> = messages.lines().take(20).collect();
    ensure!(output.status.success(), "{command:?} failed:\n{}", first.join("\n"));
    Ok(output.stdout)
}

/// Runs `command`, which must succeed, and times it.
pub fn time(command: &mut Command) -> Result<Times> {
    let (status, times) = measure(command)?;
    ensure!(status.success(), "{command:?} failed");
    Ok(times)
}

fn measure(command: &mut Command) -> Result<(ExitStatus, Times)> {
    let start = Instant::now();
    let child = command.stdin(Stdio::null()).spawn();
    let ended = child.with_context(|| format!("cannot start {command:?}"))?.wait4()?;
    let (wall, used) = (start.elapsed(), ended.rusage);
    Ok((ended.status, Times { wall, cpu: used.utime + used.stime, peak_memory: used.maxrss }))
}

/// The most bytes that `command` holds. Linux starts a child's peak at its parent's size, so a new
/// copy of this program starts it.
pub fn peak_memory(command: &Command) -> Result<u64> {
    let mut starter = Command::new(std::env::current_exe()?);
    starter.arg("peak-memory").arg(command.get_program()).args(command.get_args());
    starter.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    Ok(String::from_utf8(output_of(&mut starter)?)?.trim().parse()?)
}

/// The starter's side of [`peak_memory`].
pub fn print_peak_memory(program: &Path, arguments: &[OsString]) -> Result<()> {
    let (status, times) = measure(Command::new(program).args(arguments).stdout(Stdio::null()))?;
    ensure!(status.code().is_some(), "{} ended with {status}", program.display());
    println!("{}", times.peak_memory);
    Ok(())
}

/// The run with the least CPU time, of each command. They take turns, so that all meet the same load.
pub fn best(runs: u32, commands: impl Fn() -> Result<Vec<Command>>) -> Result<Vec<Times>> {
    let round = || commands()?.iter_mut().map(time).collect::<Result<Vec<Times>>>();
    (1..runs).try_fold(round()?, |best, _| {
        let quicker = |(a, b)| std::cmp::min_by_key(a, b, |it: &Times| it.cpu);
        Ok(best.into_iter().zip(round()?).map(quicker).collect())
    })
}

/// The program behind `cargo xtask`, without Cargo's own time and memory.
pub struct Xtask(PathBuf);

impl Xtask {
    pub fn build() -> Result<Self> {
        run(cargo().current_dir(checkout()).args(["build", "--package", "xtask"]))?;
        Ok(Self(std::env::current_exe()?.with_file_name("xtask")))
    }

    pub fn command(&self, name: &str) -> Command {
        let mut command = Command::new(&self.0);
        command.arg(name);
        command
    }

    pub fn export_xml(&self, generation: Generation, schema: &str, file: &Path) -> Result<()> {
        let options =
            ["--format", "amd-xml", "--generation", generation.name(), "--schema", schema];
        run(self.command("export").args(options).arg("-o").arg(file))
    }
}
