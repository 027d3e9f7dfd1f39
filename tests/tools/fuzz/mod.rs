//! `cargo xtask fuzz`: runs cargo-fuzz on each subject of the `fuzz` package.

mod seeds;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use gfxisa_fuzz::{SUBJECT_VARIABLE, SUBJECTS};
use gfxisa_tests::{cargo, checkout};
use tempfile::{NamedTempFile, TempPath};
use wait4::Wait4;

use crate::process;
use crate::shared::Shared;

/// The tests' own profile builds quickly and checks for overflow. Without a sanitizer, stable Rust will do.
const BUILD: [&str; 6] = [
    "inputs",
    "--dev",
    "--features=libfuzzer",
    "--sanitizer=none",
    "--codegen-units=16",
    "--no-cfg-fuzzing",
];
const SEARCH: [&str; 4] = [
    "-entropic_scale_per_exec_time=1",
    "-print_final_stats=1",
    "-rss_limit_mb=2048",
    // Counting each branch makes the code ten times slower than a release.
    "-timeout=100",
];
/// A search starts again after so many seconds, since a spec's tables are never freed.
const LONGEST_ROUND: u64 = 400;
/// More are likely to be the same ones again.
const MOST_FINDINGS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    /// What to fuzz [default: all, one after another]
    #[arg(value_parser = PossibleValuesParser::new(SUBJECTS.map(|it| it.name)))]
    subjects: Vec<String>,
    /// The CPU time that each gets
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    #[command(flatten)]
    shared: Shared,
}

pub fn run(options: &Options) -> Result<()> {
    let program = build()?;
    let is_wanted = |name: &&str| {
        options.subjects.is_empty() || options.subjects.iter().any(|wanted| wanted == name)
    };
    let mut total = 0;
    for name in SUBJECTS.map(|it| it.name).into_iter().filter(is_wanted) {
        let folder = checkout().join("target/fuzz").join(name);
        total += fuzz(&program, name, &folder, options)?;
    }
    ensure!(total == 0, "{total} finding(s): see target/fuzz/*/findings and the logs beside them");
    Ok(())
}

/// A copy of the fuzzer, which a later build leaves alone.
fn build() -> Result<TempPath> {
    process::run(cargo().current_dir(checkout()).args(["fuzz", "build"]).args(BUILD))
        .context("this needs a C++ compiler, and `cargo install --locked cargo-fuzz`")?;
    let host = process::output_of(Command::new("rustc").args(["--print", "host-tuple"]))?;
    let folder = checkout().join("target").join(String::from_utf8(host)?.trim());
    let copy = NamedTempFile::new_in(&folder)?.into_temp_path();
    fs::copy(folder.join("debug/inputs"), &copy)?;
    Ok(copy)
}

/// Returns the number of findings. The inputs that reach new code stay for the next run.
fn fuzz(program: &Path, name: &str, folder: &Path, options: &Options) -> Result<usize> {
    let [corpus, findings, words] = ["corpus", "findings", "words"].map(|it| folder.join(it));
    [&corpus, &findings].into_iter().try_for_each(fs::create_dir_all)?;
    let seeds = seeds::of(name, &options.shared)?;
    for (number, seed) in seeds.inputs.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed)?;
    }
    fs::write(&words, seeds.words.iter().map(|word| format!("\"{word}\"\n")).collect::<String>())?;

    let (mut seconds, mut runs, mut found) = (0, 0, 0);
    while seconds < options.seconds && found < MOST_FINDINGS {
        let mut command = Command::new(program);
        command.env(SUBJECT_VARIABLE, name).arg(&corpus).args(SEARCH);
        command.arg(format!(
            "-max_total_time={}",
            (options.seconds - seconds).clamp(30, LONGEST_ROUND)
        ));
        command.arg(format!("-max_len={}", seeds.longest));
        command.arg(format!("-artifact_prefix={}/", findings.display()));
        command.args((!seeds.words.is_empty()).then(|| format!("-dict={}", words.display())));
        let log = folder.join(format!("{found}.log"));
        let ended = command.stderr(File::create(&log)?).spawn()?.wait4()?;
        seconds += (ended.rusage.utime + ended.rusage.stime).as_secs();
        found += usize::from(!ended.status.success());

        let text = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
        let count = text.lines().find_map(|it| it.strip_prefix("stat::number_of_executed_units:"));
        let count = count.with_context(|| format!("nothing was fuzzed: see {}", log.display()))?;
        runs += count.trim().parse::<u64>()?;
    }
    println!("{name}: {runs} inputs in {seconds} s, {found} finding(s)");
    Ok(found)
}
