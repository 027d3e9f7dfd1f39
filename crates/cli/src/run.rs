//! `gfxisa run`.

mod argument;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use gfxisa_asm::kernel_names;
use gfxisa_dispatch::Simd;
use gfxisa_emu::{Launch, Progress, Report};
use gfxisa_object::{CodeObject, Kernel};

use crate::files::{self, Draft};
use crate::messages;
use argument::Given;

/// Where standard error is no terminal, progress takes a line only after this many seconds.
const LOGGED_SECONDS: u64 = 10;

#[derive(clap::Args)]
pub struct Options {
    /// An HSA code object, an offload bundle or a program with bundles
    file: PathBuf,
    /// The code object to take from a bundle, as `info` numbers them
    #[arg(long, value_name = "NUMBER")]
    object: Option<usize>,
    /// The kernel to run, if there are several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The work-items of the whole grid
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes)]
    grid: [u32; 3],
    /// The work-items of a work-group
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes)]
    group: [u32; 3],
    /// The kernel's next argument: in:FILE, out:BYTES:FILE, inout:FILE:FILE, local:BYTES, bytes:HEX,
    /// or a number such as u32:7, i64:-1 or f32:0.5
    #[arg(long = "arg", value_name = "ARG", value_parser = Given::parse)]
    arguments: Vec<Given>,
    /// Local memory that no argument names, as for HIP's `extern __shared__`
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    local: u32,
    /// Each work-item's stack, beyond the private memory that the kernel states [default: 16384 if
    /// it has `uses_dynamic_stack`, and else 0]
    #[arg(long, value_name = "BYTES")]
    stack: Option<u32>,
    /// Run work-groups on this many threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Write each instruction with the registers and memory that it changed, on one thread
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Stop after this many instructions in all
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// Use no wider lane loops than these: off, portable, avx2 or avx512. All give the same bytes
    #[arg(long, value_name = "KIND", value_parser = simd)]
    simd: Option<Simd>,
    /// Print how often each instruction ran
    #[arg(long)]
    stats: bool,
}

fn sizes(text: &str) -> Result<[u32; 3], String> {
    let given: Option<Vec<u32>> =
        text.split(',').map(|size| size.trim().parse().ok().filter(|&it| it != 0)).collect();
    let given = given.filter(|given| given.len() <= 3);
    let given = given.ok_or(format!(
        "expected up to three numbers from 1 to {}, as in 256 or 16,16",
        u32::MAX
    ))?;
    Ok([0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(1)))
}

fn simd(text: &str) -> Result<Simd, &'static str> {
    let mut all = [Simd::Off, Simd::Portable, Simd::Avx2, Simd::Avx512].into_iter();
    all.find(|it| format!("{it:?}").eq_ignore_ascii_case(text))
        .ok_or("expected off, portable, avx2 or avx512")
}

pub fn run(options: &Options) -> Result<()> {
    let name = files::name(&options.file);
    let object = load(&files::read(&options.file)?, options.object)
        .with_context(|| format!("cannot load {name}"))?;
    let kernel = choose(&object, options.kernel.as_deref()).with_context(|| name.clone())?;
    check_outputs(options)?;
    let buffers =
        argument::buffers(&options.arguments, options.threads != Some(NonZeroUsize::MIN))?;
    let given = || options.arguments.iter().zip(&buffers);
    let arguments: Vec<_> =
        given().map(|(given, buffer)| given.argument(buffer.as_ref())).collect();

    // A trace is wanted most when the run fails, so it is written in place.
    let mut trace: Option<BufWriter<Box<dyn Write + Send>>> = match &options.trace {
        None => None,
        Some(path) if path.as_os_str() == "-" => Some(BufWriter::new(Box::new(io::stdout()))),
        Some(path) => {
            let file =
                File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
            Some(BufWriter::new(Box::new(file)))
        }
    };
    let (mut seconds, is_terminal) = (0, io::stderr().is_terminal());
    let mut show = |Progress { groups_done, groups, instructions, .. }| {
        seconds += 1;
        let line = format!(
            "{seconds} s: {groups_done} of {groups} work-groups, {instructions} instructions"
        );
        if is_terminal {
            messages::plain(format_args!("\r{line}"));
        } else if seconds % LOGGED_SECONDS == 0 {
            messages::plain(format_args!("{line}\n"));
        }
    };
    let mut launch = Launch::new(&object, kernel, options.grid, options.group)
        .local_bytes(options.local)
        .max_steps(options.max_steps.unwrap_or(u64::MAX))
        .limit_simd(options.simd.unwrap_or(Simd::best()))
        .count_mnemonics(options.stats)
        .progress(&mut show);
    if let Some(stack) = options.stack {
        launch = launch.stack_bytes(stack);
    }
    if let Some(threads) = options.threads {
        launch = launch.threads(threads);
    }
    if let Some(trace) = &mut trace {
        launch = launch.trace(trace);
    }
    let result = launch.run(&arguments);
    if is_terminal && seconds != 0 {
        messages::plain("\n");
    }
    let flushed = trace.map_or(Ok(()), |mut trace| trace.flush());
    if let Err(gfxisa_emu::Error::Stopped(stop)) = &result {
        // The stop matters more than a failure to print this.
        let _ = print_counts(options, &stop.report);
    }
    let report = result.map_err(|error| match error {
        // `main` must see a reader that has stopped early.
        gfxisa_emu::Error::Io(cause) if cause.kind() == io::ErrorKind::BrokenPipe => cause.into(),
        error => anyhow!("{error}"),
    })?;
    flushed.context("cannot write the trace")?;

    // No file is replaced before all are written.
    let outputs = given().filter_map(|(given, buffer)| given.output().zip(buffer.as_ref()));
    let drafts = outputs.map(|(path, buffer)| Draft::new(path, |out| buffer.write_to(out)));
    drafts.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Draft::finish)?;
    Ok(print_counts(options, &report)?)
}

/// A run may be long, so an output that would be lost is refused before it.
fn check_outputs(options: &Options) -> Result<()> {
    let outputs = options.arguments.iter().filter_map(Given::output).map(|path| (path, true));
    let mut taken = HashSet::new();
    for (path, is_replaced) in outputs.chain(options.trace.as_deref().map(|path| (path, false))) {
        files::spare(&options.file, path)?;
        if !is_replaced {
            let mut inputs = options.arguments.iter().filter_map(Given::input);
            inputs.try_for_each(|input| files::spare(input, path))?;
        }
        let failed = || format!("cannot write {}", path.display());
        let Some(file) = files::destination(path).with_context(failed)? else { continue };
        if is_replaced {
            files::probe(&file).with_context(failed)?;
        }
        ensure!(taken.insert(file), "two outputs go to {}", path.display());
    }
    Ok(())
}

fn load(file: &[u8], number: Option<usize>) -> Result<CodeObject> {
    let found = gfxisa_object::find(file)?;
    let chosen =
        number.or((found.len() == 1).then_some(1)).and_then(|it| found.get(it.checked_sub(1)?));
    let chosen = chosen.with_context(|| {
        format!("choose one of its code objects with --object, from 1 to {}", found.len())
    })?;
    Ok(CodeObject::read(&chosen.bytes)?)
}

fn choose<'a>(object: &'a CodeObject, name: Option<&str>) -> Result<&'a Kernel> {
    let names: Vec<&str> = object.kernels().iter().map(Kernel::name).collect();
    match (name, object.kernels()) {
        (_, []) => bail!("it has no kernel"),
        (None, [only]) => Ok(only),
        (None, _) => bail!("choose a kernel with --kernel: {}", kernel_names::some_of(&names)),
        (Some(name), _) => {
            object.kernel(name).with_context(|| kernel_names::no_such_kernel(name, &names))
        }
    }
}

fn print_counts(options: &Options, report: &Report) -> io::Result<()> {
    if !options.stats {
        return Ok(());
    }
    let mut counts: Vec<(&str, u64)> =
        report.mnemonics.iter().map(|(&name, &count)| (name, count)).collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let is_taken = options.arguments.iter().filter_map(Given::output).any(files::is_standard);
    let out: &mut dyn Write = if is_taken { &mut io::stderr() } else { &mut io::stdout() };
    let width = report.instructions.to_string().len();
    writeln!(out, "{} instructions in {} work-group(s)", report.instructions, report.groups)?;
    counts.iter().try_for_each(|(name, count)| writeln!(out, "{count:>width$} {name}"))
}
