//! `gfxisa eval`, run as a user runs it. Expected values are worked out from the manuals.

use crate::{gfxisa, outcome};

/// The exit code, standard output and standard error.
fn eval(target: &str, arguments: &[&str]) -> (i32, String, String) {
    let mut command = gfxisa();
    command.args(["eval", "-t", target.trim_end_matches("-wave64")]);
    command.args(target.ends_with("-wave64").then_some("--wave64"));
    outcome(command.args(arguments))
}

fn numbers(list: &str) -> Vec<u128> {
    let number = |text: &str| match text.strip_prefix("0x") {
        Some(digits) => u128::from_str_radix(digits, 16).unwrap(),
        None => text.parse().unwrap(),
    };
    list.split(',').map(number).collect()
}

/// Runs `instruction | settings`, and compares the registers in `expected`. A list there gives the
/// first lanes.
fn check(target: &str, input: &str, expected: &str) -> Result<(), String> {
    let (instruction, settings) = input.rsplit_once(" |").unwrap();
    let expected: Vec<(&str, &str)> =
        expected.split_whitespace().map(|it| it.split_once('=').unwrap()).collect();
    let mut arguments: Vec<&str> = instruction.split(" ;; ").collect();
    arguments.extend(settings.split_whitespace().flat_map(|setting| ["--set", setting]));
    arguments.extend(expected.iter().flat_map(|&(register, _)| ["--print", register]));
    let (code, out, message) = eval(target, &arguments);
    let agrees = |(line, (register, values)): (&str, &(&str, &str))| {
        let found = line.strip_prefix(&format!("{register} = "));
        found.is_some_and(|found| numbers(found).starts_with(&numbers(values)))
    };
    let is_complete = code == 0 && out.lines().count() == expected.len();
    if is_complete && out.lines().zip(&expected).all(agrees) {
        return Ok(());
    }
    Err(format!("{target}: {input}\n  expected {expected:?}\n{out}{message}"))
}

fn rows(table: &str) -> impl Iterator<Item = Vec<&str>> {
    let lines = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split('\t').collect())
}

#[test]
fn the_reported_cases_give_their_results() {
    let cases =
        rows(include_str!("../../../../tests/data/cases.tsv")).filter(|row| row[0] == "eval");
    assert_eq!(cases.map(|row| check(row[1], row[2], row[3]).unwrap()).count(), 6);
}

#[test]
fn worked_examples_give_their_results() {
    let cases = rows(include_str!("../../../../tests/data/eval.tsv"));
    let faults: Vec<String> = cases.filter_map(|row| check(row[0], row[1], row[2]).err()).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn without_print_it_shows_what_changed() {
    let program = [
        "s_add_u32 s0, s1, 5",
        "s_mov_b32 s2, 0",
        "s_mov_b32 vcc_lo, 1",
        "v_cmp_t_u32 vcc, v0, v0",
    ];
    let (code, out, _) = eval("gfx900", &[&["--set", "s1=-1"], &program[..]].concat());
    assert_eq!((code, &*out), (0, "s0 = 0x00000004\nscc = 0x00000001\nvcc = 0xffffffffffffffff\n"));
    assert_eq!(eval("gfx900", &["--set", "m0=2", "s_movreld_b32 s0, 1"]).1, "s2 = 0x00000001\n");
    assert_eq!(eval("gfx1100", &["s_mov_b32 null, 1"]), (0, String::new(), String::new()));
}

#[test]
fn a_vector_register_shows_every_lane() {
    for (target, lanes) in [("gfx900", 64), ("gfx1100", 32), ("gfx1100-wave64", 64)] {
        let out = eval(target, &["--set", "v1=1,2", "v_not_b32 v0, v1"]).1;
        assert_eq!(out, format!("v0 = 0xfffffffe,0xfffffffd{}\n", ",0xffffffff".repeat(lanes - 2)));
        let out = eval(target, &["--set", "V1=7", "--print", "v[0:1]", "s_mov_b32 s0, 0"]).1;
        assert_eq!(out, format!("v[0:1] = {}\n", vec!["0x0000000700000000"; lanes].join(",")));
    }
}

#[test]
fn a_bad_register_or_value_is_explained() {
    let too_many = format!("v0={}", ["1"; 65].join(","));
    for (option, value, code, words) in [
        ("--set", "s0", 2, "expected REG=VALUE"),
        ("--set", "q0=1", 1, "`q0` is no register"),
        ("--set", "v0.l=1", 1, "`v0.l` is no register"),
        ("--set", "s[3:2]=1", 1, "`s[3:2]` is no register"),
        ("--set", "s102=1", 1, "the last such register on gfx900 is `s101`"),
        ("--set", "v[65535:65535]=1", 1, "is `v255`"),
        ("--set", "a0=1", 1, "gfx900 has no `a0`"),
        ("--set", "vccz=1", 1, "`vccz` holds no value of its own"),
        ("--set", "s[0:7]=1", 1, "at most 128 bits"),
        ("--set", "s0=", 1, "a value is missing"),
        ("--set", "s0=1.5", 1, "`1.5` is no integer"),
        ("--set", "s0=1,2", 1, "a scalar register takes one value"),
        ("--set", "s0=0x100000000", 1, "does not fit 32 bits"),
        ("--set", "s0=-2147483649", 1, "does not fit 32 bits"),
        ("--set", "scc=2", 1, "`2` is not 0 or 1"),
        ("--set", "scc=-1", 1, "`-1` is not 0 or 1"),
        ("--set", &too_many, 1, "65 values are too many for 64 lanes"),
        ("--print", "v256", 1, "--print v256: the last such register"),
    ] {
        let (found, out, message) = eval("gfx900", &[option, value, "s_mov_b32 s0, 1"]);
        assert_eq!((found, &*out), (code, ""), "{value}");
        assert!(message.contains(words), "{value}: {message}");
    }
}

#[test]
fn what_cannot_run_is_named_and_nothing_is_printed() {
    for (target, instruction, words) in [
        ("gfx900", "exp mrt0 v0, v0, v0, v0", "this `exp` is left to the host"),
        ("gfx900", "ds_add_u32 v0, v1 gds", "this `ds_add_u32` is left to the host"),
        ("gfx900", "s_sendmsg sendmsg(MSG_GS_DONE, GS_OP_NOP)", "is left to the host"),
        ("gfx900", "s_getreg_b32 s0, hwreg(63)", "a reserved value"),
        ("gfx1100", "global_load_b32 v0, v1, s[2:3] offset:8", "cannot read 4 byte(s) at 0x8"),
        ("gfx900", "v_readfirstlane_b32 src_vccz, v0", "cannot write `src_vccz`"),
        ("gfx900", "s_trap 2", "`s_trap 2` traps"),
        ("gfx1010", "s_code_end", "`s_code_end` traps"),
        ("gfx1010", "v_illegal", "`v_illegal` traps"),
        ("gfx900", "s_branch -1", "still loop after"),
        ("gfx900", "s_branch 5", "goes to 0x1c, where no instruction starts"),
        // `v_and_b32_e64 v0, v1, v2` with the bit of `neg`, then with that of `clamp`.
        ("gfx900", ".long 0xd1130000, 0x20020501", "this `v_and_b32` is not valid"),
        ("gfx900", ".long 0xd1138000, 0x00020501", "this `v_and_b32` is not valid"),
        ("gfx900", ".long 0xffffffff", "cannot run `.long 0xffffffff`"),
        ("gfx900", "s_mov_b32 s0, v0", "s_mov_b32 s0, v0"),
        ("gfx900", "s_mov_b32 s0, v0", "argument 2:"),
        ("gfx900", "s_sethalt 1", "`s_sethalt 1` halts the wave"),
        ("gfx1100", "s_sendmsg_rtn_b32 s0, sendmsg(MSG_RTN_GET_TMA)", "is left to the host"),
    ] {
        let (code, out, message) = eval(target, &["s_mov_b32 s0, 1", instruction]);
        assert_eq!((code, &*out), (1, ""), "{instruction}");
        assert!(message.contains(words), "{instruction}: {message}");
    }
    assert!(eval("gfx900", &["; nothing"]).2.contains("holds no instruction"));
    assert_eq!(eval("gfx900", &[]).0, 2);
}
