//! `gfxisa explain`, run as a user runs it.

use gfxisa_isa::{Generation, Isa};

use crate::gfxisa;

/// The exit code, and all that was printed with each line's runs of spaces made single.
fn explain(arguments: &[&str]) -> (i32, String) {
    let mut command = gfxisa();
    let output = command.arg("explain").args(arguments).output().unwrap();
    let code = output.status.code().unwrap();
    let (wanted, other) = match code {
        0 => (output.stdout, output.stderr),
        _ => (output.stderr, output.stdout),
    };
    assert!(other.is_empty(), "{}", String::from_utf8_lossy(&other));
    let text = String::from_utf8(wanted).unwrap();
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    (code, lines.map(|line| line + "\n").collect())
}

#[track_caller]
fn assert_says(arguments: &[&str], code: i32, pieces: &[&str]) {
    let (found, text) = explain(arguments);
    assert_eq!(found, code, "{text}");
    for piece in pieces {
        assert!(text.contains(piece), "`{piece}` is not in:\n{text}");
    }
}

#[test]
fn shows_summary_syntax_encodings_and_other_names() {
    let expected = format!(
        "ds_read_i8 on gfx900\n{}\n\n\
         Syntax\nds ds_read_i8 dst, address {{offset:0..65535}} {{gds}}\n\n\
         Encodings\nds opcode 0x39 (57) 8 bytes\n\n\
         Other names\nds_load_i8 rdna3..rdna4\n",
        gfxisa_isa::Opcode::DS_READ_I8.summary()
    );
    assert_eq!(explain(&["-t", "gfx900", "ds_read_i8"]), (0, expected));
}

#[test]
fn without_a_target_each_row_says_where_it_holds() {
    let rows = [
        "vop2 gcn1..gcn2 opcode 0x25 (37) 4 bytes",
        "vop3sd rdna1..rdna2 opcode 0x30f (783) 8 bytes",
        "vop2 gcn3 v_add_u32_e32 dst, vcc, src0, src1\n",
        "v_add_co_u32 gcn5, cdna, rdna\n",
    ];
    assert_says(&["v_add_co_u32"], 0, &rows);
    assert_says(&["v_fmac_f32"], 0, &["vop2 gfx906, cdna opcode 0x3b"]);
    assert_says(&["s_nop"], 0, &["sopp all opcode 0x00"]);
}

#[test]
fn syntax_shows_lists_fixed_registers_and_what_is_optional() {
    assert_says(&["-t", "gfx1030", "image_sample"], 0, &["dst, [address, ...], res", " dim:NAME "]);
    let atomic = ["{dst,} address, data, base {offset:-4096..4095}"];
    assert_says(&["-t", "gfx900", "global_atomic_add"], 0, &atomic);
    assert_says(&["-t", "gfx900", "v_add_f32"], 0, &["{clamp} {<omod>}\n", "src1 <dpp_ctrl> {"]);
}

#[test]
fn takes_any_case_suffix_or_alias() {
    let plain = explain(&["-t", "gfx1100", "v_add_nc_u32"]);
    for name in ["V_ADD_NC_U32", "v_add_nc_u32_e64_dpp", "v_dual_add_nc_u32", " v_add_nc_u32_E32"] {
        assert_eq!(explain(&["-t", "gfx1100", name]), plain, "{name}");
    }
    assert_eq!(explain(&["-t", "Navi31", "--wave64", "v_add_nc_u32"]), plain);
    assert_says(&["-t", "rdna3", "ds_read_i8"], 0, &["ds_load_i8 on", "rdna3..rdna4 alias"]);
    assert_says(&["-t", "gfx1100", "v_add_f32_sdwa"], 0, &["It has no `_sdwa` form."]);
}

#[test]
fn one_name_can_mean_two_operations() {
    let both = ["On gcn3, `v_add_u32` is this operation:\n\nv_add_co_u32\n", "\n\nv_add_u32\n"];
    assert_says(&["v_add_u32"], 0, &both);
    let remark = ["On gcn3, `v_add_u32` is another operation, which gfx900 calls `v_add_co_u32`."];
    assert_says(&["-t", "gfx900", "v_add_u32"], 0, &remark);
    assert_says(&["-t", "gfx803", "v_add_u32"], 0, &["another operation, which gfx803 lacks."]);
}

#[test]
fn a_name_from_elsewhere_leads_to_the_one_here() {
    let renamed = ["is its name on rdna3..rdna4; gfx900 calls it `ds_read_i8`.", "opcode 0x39"];
    assert_says(&["-t", "gfx900", "ds_load_i8"], 0, &renamed);
    let missing = ["gfx900 has no `v_fmac_f32`: it exists on gfx906, cdna, rdna\n"];
    assert_says(&["-t", "gfx900", "v_fmac_f32"], 1, &missing);
}

#[test]
fn a_slip_gets_a_suggestion() {
    assert_says(&["s_endpmg"], 1, &["unknown instruction `s_endpmg`; did you mean `s_endpgm`?"]);
    assert_says(&["-t", "gcn1", "v_mvo_b32_e64"], 1, &["did you mean `v_mov_b32_e64`?"]);
    for nonsense in ["", "_e32", "größe", &"_".repeat(5000)] {
        let expected = format!("error: unknown instruction `{nonsense}`\n");
        assert_eq!(explain(&[nonsense]), (1, expected));
    }
    assert_says(&["-t", "gfx9000", "s_nop"], 2, &["did you mean `gfx900`"]);
}

#[test]
fn names_and_aliases_agree_with_lookups() {
    for isa in Generation::all().map(|generation| Isa::new(generation.default_target())) {
        for (name, opcode) in isa.names() {
            assert_eq!(isa.opcode(name), Some(opcode));
            let is_printed = isa.forms(opcode).any(|form| form.mnemonic() == name);
            assert_ne!(isa.aliases(opcode).any(|alias| alias == name), is_printed, "{name}");
        }
    }
}
