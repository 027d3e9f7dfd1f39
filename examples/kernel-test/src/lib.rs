//! Assembles a string, and checks its result in the emulator. Run it with `cargo test`.

#![cfg(test)]

use gfxisa_asm::{Assembler, Output};
use gfxisa_emu::{Buffer, Cause, Error, Launch};
use gfxisa_object::CodeObject;

const SOURCE: &str = include_str!("collatz.s");

/// What `items` work-items make of `numbers`.
fn run(numbers: &[u32], items: u32) -> Result<Vec<u32>, Error> {
    let mut assembler = Assembler::for_target("gfx900").unwrap().output(Output::Container);
    let assembly = assembler.assemble(SOURCE).unwrap_or_else(|error| panic!("{error}"));
    let object = CodeObject::read(&assembly.code)?;
    let buffer = Buffer::from_words(numbers)?;
    Launch::new(&object, &object.kernels()[0], [items, 1, 1], [256, 1, 1])
        .max_steps(100_000)
        .run(&[(&buffer).into()])?;
    Ok(buffer.to_words())
}

fn steps(number: u32) -> u32 {
    match number {
        1 => 0,
        _ if number % 2 == 0 => 1 + steps(number / 2),
        _ => 1 + steps(3 * number + 1),
    }
}

#[test]
fn the_kernel_agrees_with_the_host() {
    let numbers: Vec<u32> = (1..=200).collect();
    let expected: Vec<u32> = numbers.iter().copied().map(steps).collect();
    assert_eq!(run(&numbers, 200).unwrap(), expected);
}

#[test]
fn zero_never_arrives() {
    let Err(Error::Stopped(stop)) = run(&[0], 1) else { panic!("it did not stop") };
    assert!(matches!(stop.cause, Cause::StepLimit(_)), "{stop}");
}

#[test]
fn a_short_buffer_is_caught_at_its_lane() {
    let Err(Error::Stopped(stop)) = run(&[1, 2, 3], 4) else { panic!("it did not stop") };
    assert!(matches!(stop.cause, Cause::OutOfBounds { .. }), "{stop}");
    assert_eq!(stop.lane, Some(3));
}
