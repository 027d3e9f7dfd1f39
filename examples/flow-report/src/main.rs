//! Reports the control flow and the registers of each kernel in a code object.
//!
//! `cargo run FILE` takes a code object, an offload bundle, a HIP program, or a source that ends in `.s`.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use gfxisa_asm::{Assembler, Output};
use gfxisa_isa::{Flow, Instruction, Register};
use gfxisa_object::{CodeObject, Kernel};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// An instruction and its offset in the kernel.
type Placed = (u64, Instruction);

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<()> {
    let path = env::args().nth(1).ok_or("usage: flow-report FILE")?;
    let file = if path.ends_with(".s") { assemble(&path)? } else { fs::read(&path)? };
    for found in gfxisa_object::find(&file)? {
        let object = CodeObject::read(&found.bytes)?;
        for kernel in object.kernels() {
            println!("{} on {}", kernel.name().escape_debug(), object.target());
            let code = decode(&object, kernel)?;
            report_blocks(&code);
            report_registers(&code, kernel);
        }
    }
    Ok(())
}

fn assemble(path: &str) -> Result<Vec<u8>> {
    let source = fs::read_to_string(path)?;
    let target = gfxisa_asm::stated_target(&source).ok_or("the source states no target")?;
    Ok(Assembler::new(target.into()).output(Output::Container).assemble(source)?.code)
}

fn decode(object: &CodeObject, kernel: &Kernel) -> Result<Vec<Placed>> {
    let placed = kernel.isa().instructions(object.code(kernel)).map(|(offset, decoded)| {
        Ok((offset as u64, decoded.map_err(|error| format!("at {offset:#x}: {error}"))?))
    });
    placed.collect()
}

/// A block ends where the flow changes, and before each target of a branch.
fn report_blocks(code: &[Placed]) {
    let targets: BTreeSet<u64> =
        code.iter().filter_map(|(offset, it)| it.branch_target(*offset)).collect();
    let goes_on = |(_, last): &Placed, (next, _): &Placed| {
        last.flow() == Flow::Next && !targets.contains(next)
    };
    for block in code.chunk_by(goes_on) {
        let (start, (offset, last)) = (block[0].0, block[block.len() - 1]);
        let next = last.flow().falls_through().then_some(offset + last.size() as u64);
        let successors = last.branch_target(offset).into_iter().chain(next);
        let successors: String = successors.map(|it| format!(" -> {it:#06x}")).collect();
        println!("  {start:#06x}: {} instruction(s), {:?}{successors}", block.len(), last.flow());
    }
}

fn report_registers(code: &[Placed], kernel: &Kernel) {
    let mut counts: BTreeMap<Register, [u32; 2]> = BTreeMap::new();
    for (_, instruction) in code {
        for register in instruction.reads().flat_map(Register::singles) {
            counts.entry(register).or_default()[0] += 1;
        }
        for register in instruction.writes().flat_map(Register::singles) {
            counts.entry(register).or_default()[1] += 1;
        }
    }
    for (register, [reads, writes]) in &counts {
        println!("  {register:<8} {reads} read(s), {writes} write(s)");
    }
    let used = counts.keys().filter(|register| register.file().is_per_lane()).count();
    println!("  {used} of {} vector registers are used", kernel.descriptor().vector_registers());
}
