//! `cargo xtask sweep`: every first word decodes without a panic, and what decodes encodes back.

use std::ops::Add;
use std::time::Instant;

use anyhow::{Result, bail};
use gfxisa_core::tables::{CodedSlot, Content, SlotKind};
use gfxisa_core::{Argument, Encoder, Given, Number, View};
use gfxisa_isa::{Isa, internal};
use gfxisa_tests::isas;
use rayon::prelude::*;

/// The words that one task takes.
const TASK: u64 = 1 << 16;
/// More than the longest instruction has.
const WORDS: usize = 8;

#[derive(clap::Args)]
pub struct Options {
    /// An instruction set, as in gfx1030-wave64
    #[arg(short, long = "target", value_parser = isas::named)]
    #[arg(default_values = ["gfx600", "gfx900", "gfx1201"])]
    targets: Vec<Isa>,
    /// Try only one word in so many. An odd number varies every field
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    step: u32,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    /// Those that the encoder makes again from their operands' and modifiers' values.
    encoded: u64,
    /// Those that no instruction's text has. They keep their words, and are listed as data.
    kept: u64,
    unknown: u64,
}

impl Add for Counts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            encoded: self.encoded + other.encoded,
            kept: self.kept + other.kept,
            unknown: self.unknown + other.unknown,
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    let count = (1u64 << u32::BITS).div_ceil(options.step.into());
    for isa in &options.targets {
        let start = Instant::now();
        let tasks = (0..count.div_ceil(TASK)).into_par_iter().map(|task| {
            let numbers = task * TASK..count.min((task + 1) * TASK);
            let mut words = numbers.map(|number| number as u32 * options.step);
            words.try_fold(Counts::default(), |counts, word| Ok(counts + try_word(isa, word)?))
        });
        let sum = |one: Counts, other: Counts| anyhow::Ok(one + other);
        let Counts { encoded, kept, unknown } = tasks.try_reduce(Counts::default, sum)?;
        println!(
            "{}: {count} words in {:.0} s: {encoded} encode back, {kept} are kept as data, {unknown} are unknown",
            isas::name(*isa),
            start.elapsed().as_secs_f64()
        );
    }
    Ok(())
}

/// Zeros follow the word, since they are a valid literal and set no unused bit.
fn try_word(isa: &Isa, word: u32) -> Result<Counts> {
    let mut code = [[0; 4]; WORDS];
    code[0] = word.to_le_bytes();
    let (code, machine, none) = (code.as_flattened(), *internal::machine(isa), Counts::default());
    let Ok(raw) = machine.decode(code) else { return Ok(Counts { unknown: 1, ..none }) };
    let instruction = internal::instruction(isa, raw);
    let is_whole = *instruction.bytes() == code[..instruction.size()];

    let (view, mut encoder) = (internal::view(&instruction), Encoder::new(machine, raw.form));
    let filled = fill(&mut encoder, &view).and_then(|()| {
        let Some(form) = view.second_form() else { return Some(()) };
        encoder.begin_second(form).ok()?;
        fill(&mut encoder, &View::new(machine, form, raw.words))
    });
    if is_whole && filled.is_some() && encoder.finish().is_ok_and(|again| again == raw) {
        Ok(Counts { encoded: 1, ..none })
    } else if is_whole && !instruction.is_canonical() {
        Ok(Counts { kept: 1, ..none })
    } else {
        bail!("{word:#010x} on {} is `{instruction}`, which does not encode back", isa.target())
    }
}

/// Gives `encoder` the values that `view` has. The builder would take three times as long, since it
/// also finds the form and prints the result.
fn fill(encoder: &mut Encoder, view: &View) -> Option<()> {
    for (position, slot) in view.operands().enumerate() {
        let is_absent = (slot.optional || slot.listed) && view.is_absent(slot);
        let written = match &slot.kind {
            _ if is_absent => encoder.omit(position, slot),
            SlotKind::Coded(coded) => encoder.operand(position, coded, &argument(view, coded)?),
            SlotKind::Immediate(it) => encoder.set(it.field, it.field.get(&view.words)),
        };
        written.ok()?;
    }
    let mut fields = view.modifiers().map(|slot| slot.immediate.field);
    fields.try_for_each(|field| encoder.set(field, field.get(&view.words)).ok())
}

fn argument(view: &View, slot: &CodedSlot) -> Option<Argument> {
    let reading = view.read(slot);
    let given = match (view.register(&reading), reading.bank.content) {
        (Some(register), _) => Given::Register(register),
        _ if reading.count == 0 => Given::Off,
        (_, Content::Literal) => Given::Literal(Number::Integer(view.literal().into())),
        (_, content) => match &view.machine.tables.types[usize::from(slot.ty)] {
            // A float would stand for the low half alone.
            ty if ty.repeats && matches!(content, Content::Float(..)) => {
                Given::Number(Number::Integer(reading.inline_bits(ty)? as i64))
            }
            _ => Given::Number(reading.inline_value()?),
        },
    };
    Some(Argument { given, neg: reading.neg, abs: reading.abs, sext: reading.sext })
}
