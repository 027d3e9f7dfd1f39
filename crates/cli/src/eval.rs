//! `gfxisa eval`.

mod name;
mod wave;

use std::io::{self, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gfxisa_asm::Assembler;
use gfxisa_dispatch::{Host, Memory, Outcome, Step, stored_registers};
use gfxisa_isa::{Isa, Register};

use crate::messages;
use crate::target::TargetOptions;
use wave::Wave;

/// A loop is stopped after this many instructions.
const MOST_STEPS: u32 = 100_000;
const LOCAL_BYTES: usize = 1 << 16;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: TargetOptions,
    /// Set a register first. One value sets every lane, a list sets the first lanes
    #[arg(long, value_name = "REG=VALUE[,VALUE]...", value_parser = setting)]
    set: Vec<(String, String)>,
    /// Print this register afterwards, instead of those that changed
    #[arg(long, value_name = "REG")]
    print: Vec<String>,
    /// Instructions to run in order, on zeroed registers with all lanes on
    #[arg(value_name = "INSTRUCTION", required = true)]
    instructions: Vec<String>,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (register, values) = text.split_once('=').ok_or("expected REG=VALUE, as in s0=7")?;
    Ok((register.trim().into(), values.into()))
}

pub fn run(options: &Options) -> Result<()> {
    let isa = options.target.isa();
    let mut wave = Wave::new(isa);
    for (register, values) in &options.set {
        name::parse(isa, register)
            .and_then(|register| wave.set(register, values))
            .with_context(|| format!("--set {register}={values}"))?;
    }
    let mut shown = Vec::new();
    for text in &options.print {
        let register = name::parse(isa, text.trim()).with_context(|| format!("--print {text}"))?;
        shown.push((text.trim().to_owned(), register));
    }
    let steps = prepare(isa, &options.instructions)?;

    let before = wave.clone();
    execute(&steps, &mut wave)?;
    if shown.is_empty() {
        let changed = |register: &Register| wave.text(*register) != before.text(*register);
        let mut all: Vec<Register> = written(&steps).into_iter().filter(changed).collect();
        // One that is relative to M0 is not the one that the instruction names.
        let is_new = |register: &Register| !all.iter().any(|it| it.overlaps(*register));
        let others: Vec<Register> = stored_registers(isa).filter(is_new).filter(changed).collect();
        all.extend(others);
        shown.extend(all.into_iter().map(|it| (name::of(it), it)));
    }
    let mut out = io::stdout().lock();
    for (name, register) in shown {
        writeln!(out, "{name} = {}", wave.text(register))?;
    }
    Ok(())
}

/// Local memory, and no other.
struct Local(Vec<u8>);

impl Memory for Local {
    fn local(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

impl Host for Local {}

/// The instructions lie one after another from address 0. The run ends just after the last.
fn execute(steps: &[Step], wave: &mut Wave) -> Result<()> {
    let mut starts = vec![0];
    steps
        .iter()
        .for_each(|it| starts.push(starts[starts.len() - 1] + it.instruction().size() as u64));
    let mut local = Local(vec![0; LOCAL_BYTES]);
    for time in 0..MOST_STEPS {
        wave.registers.set_clock(time.into());
        let pc = wave.registers.pc();
        let place = starts
            .binary_search(&pc)
            .map_err(|_| anyhow!("a branch goes to {pc:#x}, where no instruction starts"))?;
        let Some(step) = steps.get(place) else { return Ok(()) };
        let failed = || format!("cannot run `{}`", step.instruction());
        match step.run(&mut wave.registers, &mut local).with_context(failed)? {
            Outcome::End => return Ok(()),
            Outcome::Trap => bail!("`{}` traps", step.instruction()),
            Outcome::Halt => bail!("`{}` halts the wave", step.instruction()),
            // The wave is alone at any barrier.
            _ => {}
        }
    }
    bail!("the instructions still loop after {MOST_STEPS} steps")
}

/// The arguments are the lines of one source, so they share their labels.
fn prepare(isa: Isa, arguments: &[String]) -> Result<Vec<Step>> {
    let source = arguments.join("\n");
    let assembly = Assembler::new(isa).assemble(&source).map_err(|error| {
        let numbers =
            arguments.iter().zip(1..).flat_map(|(it, at)| it.split('\n').map(move |_| at));
        let numbers: Vec<usize> = numbers.collect();
        let messages = error.errors().map(|it| {
            let number = numbers.get(it.line().saturating_sub(1)).copied();
            it.render(&format!("argument {}", number.unwrap_or(arguments.len())))
        });
        anyhow!("{}", messages.collect::<Vec<_>>().join("\n").trim_start_matches("error: "))
    })?;
    for warning in &assembly.warnings {
        messages::warning(format_args!("{}: {}", warning.token(), warning.message()));
    }
    ensure!(!assembly.code.is_empty(), "`{source}` holds no instruction");
    let steps = isa.instructions(&assembly.code).map(|(offset, decoded)| {
        let step = || anyhow::Ok(Step::new(decoded?)?);
        step().with_context(|| match argument_at(isa, arguments, offset) {
            Some(text) => format!("cannot run `{}`", text.trim()),
            None => format!("cannot run the code at {offset:#x}"),
        })
    });
    steps.collect()
}

/// The argument that gave a byte of the code. It assembles them again with a label after each, and
/// reads the labels' places from a table at the end.
fn argument_at(isa: Isa, arguments: &[String], offset: usize) -> Option<&String> {
    let (mut source, mut table) = (String::from(".Lbefore_arguments:\n"), String::new());
    for (at, text) in arguments.iter().enumerate() {
        source += &format!("{text}\n.Lafter_argument_{at}:\n");
        table += &format!(".long .Lafter_argument_{at} - .Lbefore_arguments\n");
    }
    let code = Assembler::new(isa).assemble(&(source + &table)).ok()?.code;
    let ends = code[code.len().checked_sub(4 * arguments.len())?..].as_chunks().0;
    arguments.get(ends.iter().position(|&end| u32::from_le_bytes(end) as usize > offset)?)
}

/// The registers that `steps` may change, in order. One that lies within another is left out.
fn written(steps: &[Step]) -> Vec<Register> {
    let mut all: Vec<Register> = Vec::new();
    let covers = |a: Register, b: Register| a.overlaps(b) && a.count() >= b.count();
    let whole = |it: Register| Register::new(it.file(), it.index(), it.count());
    for register in steps.iter().flat_map(|step| step.instruction().writes()).map(whole) {
        if !all.iter().any(|&earlier| covers(earlier, register)) {
            all.retain(|&earlier| !covers(register, earlier));
            all.push(register);
        }
    }
    all
}
