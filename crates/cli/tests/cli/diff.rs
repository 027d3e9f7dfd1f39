//! `gfxisa diff`, run as a user runs it.

use std::process::Output;

use serde_json::{Value, json};

use crate::gfxisa;

const LISTS: [&str; 5] = ["added", "removed", "renamed", "renumbered", "moved"];

fn run(arguments: &[&str]) -> Output {
    gfxisa().arg("diff").args(arguments).output().unwrap()
}

fn diff(from: &str, to: &str) -> Value {
    serde_json::from_slice(&run(&["--json", from, to]).stdout).unwrap()
}

/// The entries of a list that are about one operation.
fn about(diff: &Value, list: &str, key: &str) -> Value {
    diff[list].as_array().unwrap().iter().filter(|it| it["operation"] == key).cloned().collect()
}

#[test]
fn features_add_and_remove_operations() {
    let diff = diff("Vega10", "gfx906");
    assert_eq!((&diff["from"], &diff["to"]), (&json!("gfx900"), &json!("gfx906")));
    assert_eq!(
        about(&diff, "added", "v_fmac_f32"),
        json!([{ "operation": "v_fmac_f32", "mnemonic": "v_fmac_f32", "opcodes": { "vop2": 0x3b } }])
    );
    assert_eq!(about(&diff, "removed", "v_mad_mix_f32")[0]["opcodes"], json!({ "vop3p": 0x20 }));
    assert_eq!(diff["renumbered"], json!([]));
}

#[test]
fn a_rename_is_neither_added_nor_removed() {
    let diff = diff("gcn3", "gcn5");
    assert_eq!(
        about(&diff, "renamed", "v_add_co_u32"),
        json!([{ "operation": "v_add_co_u32", "from": "v_add_u32", "to": "v_add_co_u32" }])
    );
    assert_eq!(about(&diff, "removed", "v_add_co_u32"), json!([]));
    assert_eq!(about(&diff, "added", "v_add_co_u32"), json!([]));
    // The old name went to a new operation.
    assert_eq!(about(&diff, "added", "v_add_u32")[0]["mnemonic"], "v_add_u32");
}

#[test]
fn only_a_number_within_a_format_counts_as_renumbered() {
    let diff = diff("gfx700", "gfx803");
    let expected = json!([
        { "operation": "v_add_f32", "mnemonic": "v_add_f32", "format": "vop2", "from": 3, "to": 1 }
    ]);
    assert_eq!(about(&diff, "renumbered", "v_add_f32"), expected);
    // Its long form went from 0x181 to 0x141, as that of every VOP1 operation did.
    assert_eq!(about(&diff, "renumbered", "v_mov_b32"), json!([]));
    assert_eq!(about(&diff, "renumbered", "v_bfm_b32"), json!([]));
    let moved = &about(&diff, "moved", "v_bfm_b32")[0];
    assert_eq!((&moved["from"], &moved["to"]), (&json!({"vop2": 0x1e}), &json!({"vop3": 0x293})));
}

#[test]
fn a_new_layout_for_the_same_format_is_no_change() {
    let diff = diff("gfx1100", "gfx1201");
    for list in LISTS {
        assert_eq!(about(&diff, list, "buffer_load_dword"), json!([]), "{list}");
    }
}

#[test]
fn the_other_direction_mirrors_it() {
    let (forth, back) = (diff("gcn1", "rdna4"), diff("rdna4", "gcn1"));
    assert_eq!((&forth["added"], &forth["removed"]), (&back["removed"], &back["added"]));
    for list in LISTS {
        assert_ne!(forth[list], json!([]));
        assert_eq!(diff("gfx900", "gfx902:xnack+")[list], json!([]));
    }
}

#[test]
fn the_text_has_a_line_for_each_entry() {
    let text = String::from_utf8(run(&["gcn2", "gcn3"]).stdout).unwrap();
    let counts = LISTS.map(|list| diff("gcn2", "gcn3")[list].as_array().unwrap().len());
    assert!(text.starts_with(&format!("gfx700 to gfx803: {} added, ", counts[0])), "{text}");
    let rows: Vec<Vec<&str>> = (text.lines().filter(|line| line.starts_with(' ')))
        .map(|line| line.split_whitespace().collect())
        .collect();
    assert_eq!(rows.len(), counts.iter().sum::<usize>());
    assert!(rows.contains(&vec!["v_add_i32", "->", "v_add_u32"]));
    assert!(rows.contains(&vec!["v_add_f32", "vop2", "0x03", "->", "0x01"]));
}

#[test]
fn a_bad_target_is_bad_usage() {
    for arguments in [&["gfx900"][..], &["gfx900", "rdna9"]] {
        let output = run(arguments);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    }
}
