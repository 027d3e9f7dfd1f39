//! `targets`, `encode`, `decode`, `asm` and `disasm`, run as a user runs them.

use std::fs;
use std::io::{Seek, Write};

use serde_json::{Value, json};

use crate::{gfxisa, outcome};

/// The exit code, standard output and standard error.
fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> (i32, String, String) {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_ref()).unwrap();
    stdin.rewind().unwrap();
    outcome(gfxisa().args(arguments).stdin(stdin))
}

fn decoded(target: &str, text: &str) -> Value {
    let (_, hex, _) = run(&["encode", "-t", target, text], "");
    serde_json::from_str(&run(&["decode", "-t", target, "--json"], hex).1).unwrap()
}

#[test]
fn a_target_has_many_names() {
    for target in ["gfx900", "GFX90A:xnack-:sramecc+", "ellesmere", "GCN5", "gfx9-generic"] {
        assert_eq!(run(&["encode", "-t", target, "s_endpgm"], "").1, "000081bf\n", "{target}");
    }
    for (target, advice) in
        [("tahitti", "`Tahiti`"), ("gfx900:sramecc+", "xnack"), ("gfx900:xnack", "`+`")]
    {
        let (code, _, message) = run(&["encode", "-t", target, "s_endpgm"], "");
        assert_eq!(code, 2);
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn another_number_is_no_slip() {
    let (code, _, message) = run(&["encode", "-t", "gfx1250", "s_endpgm"], "");
    assert_eq!((code, message.contains("did you mean")), (2, false), "{message}");
}

#[test]
fn likely_misreadings_get_a_warning() {
    let (code, _, message) = run(&["decode", "-t", "gfx900", "0xbf810000"], "");
    assert_eq!((code, message.contains("memory order")), (0, true), "{message}");
    let (code, _, message) = run(&["disasm", "--raw", "-t", "gfx900", "-"], "\x7fELF");
    assert_eq!((code, message.contains("ELF file")), (0, true), "{message}");
}

#[test]
fn an_error_names_its_argument() {
    let (_, _, message) = run(&["encode", "-t", "gfx900", "s_endpgm", "bad"], "");
    assert!(message.contains("argument 2"), "{message}");
}

#[test]
fn targets_are_listed() {
    let all: Value = serde_json::from_str(&run(&["targets", "--json"], "").1).unwrap();
    let navi = all.as_array().unwrap().iter().find(|target| target["name"] == "gfx1010").unwrap();
    assert_eq!((&navi["generation"], &navi["wave_sizes"]), (&json!("rdna1"), &json!([32, 64])));
    assert_eq!(run(&["targets"], "").1.lines().count(), all.as_array().unwrap().len() + 1);
}

#[test]
fn each_line_of_input_gets_one_line() {
    let (code, out, _) =
        run(&["encode", "-t", "gfx900"], b"\xef\xbb\xbfs_endpgm\r\n\nbad\ns_nop 1 ; caf\xe9");
    let lines: Vec<_> = out.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!((code, lines), (1, vec!["000081bf", "", "error", "010080bf"]));

    let input = "[0x0,0x00,0x81,0xBF]\n00 00 81 bf\nff0085be\nxyz\n000081bf000081bf\n";
    let (code, out, _) = run(&["decode", "-t", "gfx900"], input);
    let lines: Vec<_> = out.lines().map(|line| line.split(':').next().unwrap()).collect();
    assert_eq!((code, lines), (1, vec!["s_endpgm", "s_endpgm", "error", "error", "error"]));
}

#[test]
fn hex_arguments_may_be_split_or_joined() {
    assert_eq!(run(&["decode", "-t", "gfx900", "00", "00", "81", "bf"], "").1, "s_endpgm\n");
    assert_eq!(run(&["decode", "-t", "gfx900", "010080bf000081bf"], "").1, "s_nop 1\ns_endpgm\n");
}

#[test]
fn the_wave_size_is_an_option() {
    assert_eq!(
        run(&["decode", "-t", "rdna3", "0105287c"], "").1,
        "v_cmp_gt_f32_e32 vcc_lo, v1, v2\n"
    );
    assert_eq!(
        run(&["decode", "-t", "rdna3", "--wave64", "0105287c"], "").1,
        "v_cmp_gt_f32_e32 vcc, v1, v2\n"
    );
}

#[test]
fn json_gives_operands_and_effects() {
    let add = decoded("gfx803", "v_add_u32 v0, vcc, 0x1234, v2");
    assert_eq!(add["opcode"], "v_add_co_u32");
    assert_eq!((&add["reads"], &add["writes"]), (&json!(["v2", "exec"]), &json!(["v0", "vcc"])));
    assert_eq!(add["operands"][2]["value"], 0x1234);

    let branch = decoded("gfx900", "s_cbranch_vccz -3");
    assert_eq!((&branch["flow"], &branch["branch_target"]), (&json!("branch"), &json!(-8)));

    let atomic = decoded("gfx1100", "ds_add_rtn_u32 v0, v1, v2 offset:8");
    assert_eq!(atomic["memory"], json!([{ "space": "lds", "access": "atomic" }]));
    assert_eq!(atomic["modifiers"]["offset"], 8);

    let pair = decoded("gfx1100", "v_dual_mul_f32 v0, v1, v2 :: v_dual_add_f32 v3, v4, v5");
    assert_eq!(
        (&pair["second"]["opcode"], &pair["writes"]),
        (&json!("v_add_f32"), &json!(["v0", "v3"]))
    );
}

#[test]
fn an_output_file_is_replaced_only_on_success() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.bin");
    let asm = ["asm", "-t", "gfx900", "--raw", "-", "-o", path.to_str().unwrap()];
    assert_eq!(run(&asm, "top: s_branch top").0, 0);

    let (code, _, message) = run(&asm, "s_endpgm\ns_nop x y\ns_nopp 0");
    assert_eq!(code, 1);
    assert!(
        message.contains("standard input:2:7") && message.contains("standard input:3:1"),
        "{message}"
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    let (_, listing, _) = run(&["disasm", "-t", "gfx900", "--raw", path.to_str().unwrap()], "");
    assert_eq!(listing, "; gfxisa listing, format version 1\nlabel_0000:\n\ts_branch label_0000\n");
}

#[test]
fn a_missing_file_is_named() {
    let (code, _, message) = run(&["disasm", "-t", "gfx900", "--raw", "no-such.bin"], "");
    assert_eq!(code, 1);
    assert!(message.contains("no-such.bin"), "{message}");
}

#[test]
fn all_json_states_its_version() {
    let folder = tempfile::tempdir().unwrap();
    let [hsa, catalyst] =
        ["hsa", "catalyst"].map(|name| folder.path().join(name).display().to_string());
    for (path, source) in
        [(&hsa, "s_endpgm"), (&catalyst, ".amd\n.kernel k\n.config\n.text\ns_endpgm")]
    {
        assert_eq!(run(&["asm", "-t", "Tahiti", "-", "-o", path], source).0, 0);
    }
    for command in [
        &["targets"][..],
        &["decode", "-t", "gfx900", "000081bf"],
        &["diff", "gfx900", "gfx906"],
        &["info", &hsa],
        &["info", &catalyst],
    ] {
        let json: Value =
            serde_json::from_str(&run(&[command, &["--json"]].concat(), "").1).unwrap();
        let objects = json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice);
        assert!(objects.iter().all(|object| object["format_version"] == 1), "{command:?}");
    }
}

#[test]
fn a_later_listing_is_refused_before_its_target() {
    let listing =
        "; gfxisa listing, format version 2\n.amdgcn_target \"amdgcn-amd-amdhsa--gfx9999\"";
    let (code, _, message) = run(&["asm", "-", "-o", "-"], listing);
    assert_eq!((code, message.contains("needs a newer gfxisa")), (1, true), "{message}");
}
