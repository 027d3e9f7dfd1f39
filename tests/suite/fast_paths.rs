//! The decoder's short way, and the phrases that listings and the assembler reuse, give what the
//! general paths give. Those are taken by an instruction that stands alone.

use fastrand::Rng;
use gfxisa_asm::{Assembler, ClrxListing, Listing, ObjectListing, Output};
use gfxisa_isa::{Instruction, Isa, Operand, Value};
use gfxisa_tests::{isas, noise};
use rayon::prelude::*;

use crate::assert_none;
use crate::exhaustive::EXAMPLES;

/// Runs `check` on each distinct instruction set with its examples, some flipped bits and some noise.
fn on_each_set(check: impl Fn(Isa, &[Instruction], &mut Rng) -> Vec<String> + Sync) {
    let distinct = EXAMPLES.par_iter().filter(|(isa, _)| isas::representative(*isa) == *isa);
    let faults = distinct.flat_map(|(isa, examples)| {
        let mut random = Rng::with_seed(examples.len() as u64);
        let mut all = Vec::new();
        for example in examples {
            let mut bytes = [&example.bytes()[..], &noise::bytes(&mut random, 20)].concat();
            for _ in 0..4 {
                all.extend(isa.decode(&bytes));
                bytes[random.usize(..example.size())] ^= 1 << random.u8(..8);
            }
        }
        let faults = check(*isa, &all, &mut random).into_iter();
        faults.map(|fault| format!("{}: {fault}", isas::name(*isa))).collect::<Vec<_>>()
    });
    assert_none(faults.collect::<Vec<_>>());
}

#[test]
fn decoding_does_not_depend_on_what_follows() {
    on_each_set(|isa, all, random| {
        let literal = |it: &Instruction| [&[0xff], &it.bytes()[1..], &[7; 20]].concat();
        let padded = all.iter().map(|it| [&it.bytes()[..], &[0xff; 20]].concat());
        let noise: Vec<_> = (0..20_000).map(|_| noise::bytes(random, 24)).collect();
        let differs = |bytes: &Vec<u8>| {
            let long = isa.decode(bytes);
            long.is_ok_and(|it| it.size() < 20) && long != isa.decode(&bytes[..19])
        };
        let inputs = padded.chain(all.iter().map(literal)).chain(noise);
        inputs.filter(differs).map(|bytes| format!("{bytes:02x?}")).collect()
    });
}

#[test]
fn an_operands_value_has_the_registers_that_its_code_names() {
    on_each_set(|_, all, _| {
        let differs = |operand: &Operand| match operand.value() {
            Value::Register(register) => operand.register() != Some(register),
            _ => operand.register().is_some(),
        };
        let operands = all.iter().flat_map(|it| it.operands().chain(it.implicit_operands()));
        operands.filter(differs).map(|operand| format!("{operand:?}")).collect()
    });
}

#[test]
fn a_long_listing_has_the_text_of_each_instruction() {
    on_each_set(|isa, all, _| {
        // The second time round, every part has been printed before.
        let twice = || all.chunks(64).flat_map(|some| some.iter().chain(some));
        let code: Vec<u8> = twice().flat_map(|it| it.bytes().to_vec()).collect();
        let listing = Listing::new(isa, &code).labels(false).to_string();
        assert_eq!(listing.lines().count(), 2 * all.len());
        let pairs = listing.lines().zip(twice().map(|it| format!("\t{it}")));
        pairs.filter(|(ours, own)| ours != own).map(|pair| format!("{pair:?}")).collect()
    });
}

/// A line's nearest reading in the spellings and spacings that people use.
fn retyped(instruction: &Instruction, random: &mut Rng) -> String {
    let text = format!("{instruction:#}");
    match random.u8(..12) {
        0 | 1 => text.replacen("_e32 ", " ", 1).replacen("_e64 ", " ", 1),
        2 => text.replace(", ", ","),
        3 => text.replace(", ", " "),
        4 => text + " ; note",
        5 => text + "  + 1",
        6 => text.replacen(" vcc,", "", 1),
        7 => text.to_uppercase(),
        _ => text,
    }
}

#[test]
fn a_long_source_gives_the_bytes_and_messages_of_each_line() {
    on_each_set(|isa, all, random| {
        let mut lines: Vec<String> = all.iter().map(|it| retyped(it, random)).collect();
        random.shuffle(&mut lines);
        lines.truncate(4000);
        let mut used = Assembler::new(isa);
        let differs = |line: &&String| {
            let source = format!("{line}\n{:20}", "");
            let [ours, own] = [&mut used, &mut Assembler::new(isa)]
                .map(|assembler| assembler.assemble(&source).map_err(|error| error.to_string()));
            ours != own
        };
        lines.iter().filter(differs).cloned().collect()
    });
}

#[test]
fn a_reused_operand_still_follows_symbols_and_counts_registers() {
    let isa = isas::named("gfx900").unwrap();
    let round = |number: u32| {
        format!(
            "n = {}\n.amdgcn.next_free_vgpr = 0\nv_mov_b32 v9, n\nds_read_b32 v1, v[n] offset:n\n\
             .long .amdgcn.next_free_vgpr\n",
            number % 20
        )
    };
    let alone = (0..300).flat_map(|it| gfxisa_asm::assemble(isa, &round(it)).unwrap());
    let together = gfxisa_asm::assemble(isa, &(0..300).map(round).collect::<String>());
    assert_eq!(together.unwrap(), alone.collect::<Vec<u8>>());
}

#[test]
fn more_operands_than_are_kept_come_back_from_a_listing() {
    let isa = isas::named("gfx900").unwrap();
    let literals = (0..100_000u32).map(|it| 0x1000 + it % 70_000);
    let source: String = literals.clone().map(|it| format!("s_mov_b32 s0, {it:#x}\n")).collect();
    let code: Vec<u8> =
        literals.flat_map(|it| [0xbe80_00ff, it]).flat_map(u32::to_le_bytes).collect();
    assert!(gfxisa_asm::assemble(isa, &source).unwrap() == code);
    assert!(gfxisa_asm::Listing::new(isa, &code).to_string().replace('\t', "") == source);
}

#[test]
fn a_long_listing_in_the_dialect_has_the_text_of_each_instruction() {
    on_each_set(|isa, all, _| {
        // With their words shown, instructions are printed whole.
        let list = |encoding: bool| {
            let twice = all.chunks(64).flat_map(|some| some.iter().chain(some));
            let code: Vec<u8> = twice.flat_map(|it| it.bytes().to_vec()).collect();
            assert!(code.len() > 1 << 15);
            ClrxListing::default().encoding(encoding).code(isa, &code).unwrap_or_default()
        };
        let (short, whole) = (list(false), list(true));
        assert_eq!(short.lines().count(), whole.lines().count());
        let bare = whole.lines().map(|line| match line.split_once("*/ ") {
            Some((_, text)) => format!("        {text}"),
            None => line.into(),
        });
        let pairs = short.lines().zip(bare);
        pairs.filter(|(ours, own)| ours != own).map(|pair| format!("{pair:?}")).collect()
    });
}

#[test]
fn a_long_code_object_has_its_labels_addresses_and_runs_in_place() {
    let round = |n: usize| {
        format!(
            ".p2align 8\n.type f{n},@function\nf{n}: v_mov_b32 v1, v2\ns_cbranch_scc1 .L{n}
            s_getpc_b64 s[4:5]\nv_mov_b32 v4, 1\ns_add_u32 s4, s4, f0@rel32@lo+8
            s_addc_u32 s5, s5, f0@rel32@hi+16\n.L{n}: s_mov_b32 s0, 0x1234\ninside{n} = .-4
            .rept {}\nv_add_f32 v0, v1, v2\n.endr\n.long -1\n.globl f{n}\n.protected f{n}\n",
            n % 40
        )
    };
    let source: String = (0..200).map(round).collect();
    for output in [Output::Container, Output::Relocatable] {
        let assembler = || Assembler::for_target("gfx900").unwrap().output(output);
        let file = assembler().assemble(&source).unwrap().code;
        let list = |encoding| ObjectListing::new(&file).unwrap().encoding(encoding).to_string();
        // With their bytes shown, instructions are printed whole.
        let (short, whole) = (list(false), list(true));
        let bare = |line: &str| line.split(" ; ").next().unwrap().trim_end().to_owned();
        assert!(short.lines().map(bare).eq(whole.lines().map(bare)));
        assert_eq!(short.matches("f0@rel32@").count(), 400);
        assert!(assembler().assemble(short).unwrap().code == file);
    }
}

#[test]
fn plain_arithmetic_gives_what_any_expression_does() {
    fn expression(random: &mut Rng, depth: u32) -> String {
        const TERMS: &str = "0 1 7 64 0x8000000000000000 010 1b 1.5 once twice max late here . max(1,2) once@abs32@hi -3";
        const OPERATORS: &str = "+ - * / % << >> & | ^ ! && || == != <> < <= > >=";
        let mut pick =
            |all: &str| random.choice(all.split(' ').collect::<Vec<_>>()).unwrap().to_string();
        let (term, operator) = (pick(TERMS), pick(OPERATORS));
        match random.u32(..=depth.min(3)) {
            0 => term,
            1 => format!("({})", expression(random, depth - 1)),
            _ => format!(
                "{} {operator} {}",
                expression(random, depth - 1),
                expression(random, depth - 1)
            ),
        }
    }
    let (isa, mut random, mut accepted) =
        (Isa::new("gfx900".parse().unwrap()), Rng::with_seed(8), 0);
    for _ in 0..20_000 {
        let text = expression(&mut random, 3);
        // A sign leads to the general path.
        let [short, general] = [text.clone(), format!("+({text})")].map(|text| {
            let source = format!("1: here: once = 5\ntwice = 2\ntwice = -9\nmax = 3\n.quad {text}\ntwice = 4\nlate = 6");
            gfxisa_asm::assemble(isa, &source).ok()
        });
        assert_eq!(short, general, "{text}");
        accepted += usize::from(short.is_some());
    }
    assert!(accepted > 5000);
}
