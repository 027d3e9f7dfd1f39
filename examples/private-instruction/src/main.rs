//! Assembles, decodes and runs the instruction in `private.toml`. The generator must run first:
//!
//! ```sh
//! cargo run --manifest-path generator/Cargo.toml
//! cargo run
//! ```

use gfxisa_asm::Assembler;
use gfxisa_dispatch::{NoHost, Step, Wave};
use gfxisa_isa::registers::{exec, v};
use gfxisa_isa::{Isa, Opcode, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let isa = Isa::new(Target::GFX1201);
    let assembly = Assembler::new(isa).assemble("v_andn2_b32 v0, v1, v2")?;
    let instruction = isa.decode(&assembly.code)?;
    assert_eq!(instruction.opcode(), Opcode::V_ANDN2_B32);
    println!("{}  {instruction}", assembly.hex());

    let (a, b) = (0b1100, 0b1010);
    let mut wave = Wave::new();
    wave.set_pair(exec(), 1);
    (wave.lanes_mut(v(1))[0], wave.lanes_mut(v(2))[0]) = (a, b);
    Step::new(instruction)?.run(&mut wave, &mut NoHost)?;
    let result = wave.lanes(v(0))[0];
    assert_eq!(result, a & !b);
    println!("{a:#06b} & !{b:#06b} = {result:#06b}");
    Ok(())
}
