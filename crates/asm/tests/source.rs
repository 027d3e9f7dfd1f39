//! Labels, symbols, data, errors and listings.

use gfxisa_asm::{Assembler, Listing, Severity, assemble, disassemble};
use gfxisa_isa::{Isa, Target};

fn words(source: &str) -> Vec<u32> {
    let code = assemble(Isa::new(Target::GFX900), source).unwrap();
    code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The token at fault and the message.
fn error(target: Target, source: &str) -> (String, String) {
    let error = assemble(Isa::new(target), source).expect_err(source);
    let first = error.errors().next().unwrap();
    (first.token().into(), first.message().into())
}

#[test]
fn branches_reach_labels_either_way() {
    assert_eq!(
        words("top: s_branch end\ns_mov_b32 s0, 0x1234\ns_branch top\ns_branch .\nend:"),
        [0xbf820004, 0xbe8000ff, 0x1234, 0xbf82fffc, 0xbf82ffff]
    );
    assert_eq!(words("s_branch -2\ns_branch 65534"), [0xbf82fffe; 2]);
}

#[test]
fn a_branch_has_a_limit() {
    let source = |nops| format!("s_branch far\n{}far:", "s_nop 0\n".repeat(nops));
    assert_eq!(words(&source(32767))[0], 0xbf827fff);
    assert!(error(Target::GFX900, &source(32768)).1.contains("too far"));
}

#[test]
fn a_later_symbol_is_a_literal_and_an_earlier_one_keeps_its_value_of_then() {
    let source = "n = 1\na: s_mov_b32 s0, b - a + n\nb: .set n, 5\ns_mov_b32 s0, b - a + n";
    assert_eq!(words(source), [0xbe8000ff, 9, 0xbe80008d]);
}

#[test]
fn a_definition_keeps_the_first_value_of_a_later_symbol() {
    assert_eq!(words("a = b\n.long a\nb = 1\n.long a\nb = 2\n.long a, b"), [1, 1, 1, 2]);
    assert_eq!(words("a = b\nb = c\nb = 2\n.long a\nc = 3\nc = 4\n.long a"), [3, 3]);
}

#[test]
fn a_distance_is_known_once_its_numeric_label_has_passed() {
    let source =
        "d = 1f - .\ns_mov_b32 s0, d\n1:\ns_mov_b32 s0, d\n.rept d / 8\n.long 5\n.endr\n1:";
    assert_eq!(words(source), [0xbe8000ff, 8, 0xbe800088, 5]);
}

#[test]
fn operators_bind_as_in_llvm() {
    let source =
        ".long 1 + 2 & 4, 1 + 1 << 2, 2 > 1, !0, -8 >> 60, 010 + 0b11, 7 % -4, 1 || 0 && 0, 'a'";
    assert_eq!(words(source), [1, 5, u32::MAX, 1, 15, 11, 3, 1, 97]);
}

#[test]
fn data_takes_either_sign() {
    assert_eq!(
        words(".byte -1, 255\n.short -2\n.quad 0xffffffff00000001"),
        [0xfffeffff, 1, u32::MAX]
    );
}

#[test]
fn files_as_people_save_them_work() {
    let clean = words("top:\nv_add_f32 v0, -v1, v2 clamp mul:2\ns_branch top\n");
    for source in [
        "\u{feff}top:\r\n\tv_add_f32\tv0,-v1,v2 clamp mul:2 ; déjà vu\r\n\ts_branch top",
        "# à\rtop: V_ADD_F32 V0, -V1, V2 MUL:2 CLAMP // 加\rS_BRANCH top\r",
        "top: v_add_f32 /* two\nlines */ v0, -v1, v2, clamp, mul:2\n\n.text\ns_branch top  \n",
    ] {
        assert_eq!(words(source), clean, "{source:?}");
    }
}

#[test]
fn a_no_break_space_after_a_name_is_named() {
    for source in ["x\u{a0}= 1", "x \u{a0}:"] {
        assert_eq!(error(Target::GFX900, source).1, "`\\u{a0}` after `x` is no plain space");
    }
}

#[test]
fn an_error_points_at_the_token_and_says_what_would_work() {
    for (target, source, token, advice) in [
        (Target::GFX900, "buffer_load_dword v0, off, s[4:7], s0 offset:4100", "4100", "4095"),
        (
            Target::GFX1010,
            "v_addc_co_u32 v0, vcc_lo, v1, v2, vcc_lo",
            "v_addc_co_u32",
            "`v_add_co_ci_u32`",
        ),
        (
            Target::GFX900,
            "global_load_b32 v0, v[0:1], off",
            "global_load_b32",
            "`global_load_dword`",
        ),
        (Target::GFX900, "v_fmac_f32 v0, v1, v2", "v_fmac_f32", "gfx906"),
        (Target::GFX1010, "v_mov_b32 v0, v1 row_bcast:15", "row_bcast", "gcn3..gcn5"),
        (Target::GFX1010, "v_cmp_eq_u32 s[0:1], v0, v1", "s[0:1]", "wave32"),
        (Target::GFX1010, "v_cndmask_b32 v0, v1, v2, vcc", "vcc", "wave32"),
        (Target::GFX1100, "v_mov_b32_sdwa v0, v1", "v_mov_b32_sdwa", "`_dpp`"),
        (Target::GFX900, "v_add_f23_e64 v0, v1, v2", "v_add_f23_e64", "`v_add_f32_e64`"),
        (Target::GFX900, "v_add_f32 v0, v1, v2 clmap", "clmap", "`clamp`"),
        (Target::GFX900, "v_add_f32 v0, s1, s2", "s2", "constant bus"),
        (Target::GFX900, "v_add_f32 v0, v1, v2, v3", "v3", "too many operands"),
        (Target::GFX900, "v_add_f32 v0, v1", "", "`src1` is missing"),
        (
            Target::GFX900,
            "v_mov_b32 v0, v1 row_mask:1",
            "v_mov_b32 v0, v1 row_mask:1",
            "`quad_perm`",
        ),
        (Target::GFX900, "s_mov_b32 s0, vcc_l", "vcc_l", "`vcc_lo`"),
        (Target::GFX900, "s_waitcnt vmct(1)", "vmct", "`vmcnt`"),
        (Target::GFX900, "loop: s_branch lopo", "lopo", "`loop`"),
        (Target::GFX900, "a:\na: s_nop 0", "a", "already defined"),
        (Target::GFX900, "s_nop n\nn = 1", "n", "before this use"),
        (Target::GFX900, "a: s_mov_b32 s0, a", "a", "address"),
        (Target::GFX900, ".lnog 1", ".lnog", "`.long`"),
        (Target::GFX900, ".byte 256", "256", "-128 to 255"),
        (Target::GFX900, ".long 1 / 0", "1 / 0", "division by zero"),
        (Target::GFX900, ".quad 18446744073709551616", "18446744073709551616", "64 bits"),
        (Target::GFX900, "s_nop 0 /* open", "/", "never closed"),
    ] {
        let (found, message) = error(target, source);
        assert_eq!(found, token, "{source}: {message}");
        assert!(message.contains(advice), "{source}: {message}");
    }
}

#[test]
fn every_error_is_reported_in_order_with_its_place() {
    let source = "s_branch nowhere\r\n/* é */ bad\r\ns_nop 0\r\n\ts_nop 0x10000";
    let error = assemble(Isa::new(Target::GFX900), source).unwrap_err();
    let places: Vec<_> = error.errors().map(|each| (each.line(), each.column())).collect();
    assert_eq!(places, [(1, 10), (2, 9), (4, 8)]);
    assert!(error.diagnostics()[1].render("k.s").contains("k.s:2:9"));
}

#[test]
fn deep_nesting_and_endless_errors_are_cut_short() {
    assert!(
        error(Target::GFX900, &format!(".long {}", "-(".repeat(100_000))).1.contains("too deeply")
    );
    let error = assemble(Isa::new(Target::GFX900), &"?\n".repeat(100_000)).unwrap_err();
    assert!(error.errors().last().unwrap().message().contains("too many errors"));
}

#[test]
fn a_double_that_loses_bits_gets_a_warning() {
    let mut assembler = Assembler::new(Isa::new(Target::GFX900));
    let assembly = assembler.assemble("v_rcp_f64 v[0:1], 1.5\nv_rcp_f64 v[0:1], 0.1").unwrap();
    assert_eq!(assembly.code[12..], 0x3fb99999u32.to_le_bytes());
    let found: Vec<_> =
        assembly.warnings.iter().map(|each| (each.severity(), each.line())).collect();
    assert_eq!(found, [(Severity::Warning, 2)]);
}

#[test]
fn a_modifier_that_is_not_encoded_gets_a_warning() {
    let mut assembler = Assembler::new(Isa::new(Target::GFX1030));
    let source =
        "buffer_atomic_or v1, off, s[4:7], 0 nodlc\nbuffer_atomic_or v1, off, s[4:7], 0 dlc";
    let assembly = assembler.assemble(source).unwrap();
    assert_eq!(assembly.code[..8], assembly.code[8..]);
    let found: Vec<_> = assembly.warnings.iter().map(|each| (each.line(), each.token())).collect();
    assert_eq!(found, [(2, "dlc")]);
}

#[test]
fn a_broken_rule_blames_the_text_that_it_reads() {
    let gather = "image_gather4 v[0:3], v4, s[0:7], s[8:11] dim:1D glc dmask:0x6 slc";
    assert_eq!(error(Target::GFX1100, gather).0, "dmask:0x6");
    assert_eq!(error(Target::GFX1100, "lds_param_load v1, attr40.x wait_vdst:1").0, "attr40.x");
}

#[test]
fn only_a_branch_to_a_line_gets_a_label() {
    let isa = Isa::new(Target::GFX900);
    let source = "s_branch 3\ns_branch 9\ns_branch 2\ns_mov_b32 s0, 0x1234\n.byte 1, 2";
    let code = assemble(isa, source).unwrap();
    assert_eq!(
        disassemble(isa, &code),
        "\ts_branch 3\n\ts_branch 9\n\ts_branch label_0014\n\ts_mov_b32 s0, 0x1234\nlabel_0014:\n\t.byte 0x01, 0x02\n"
    );
    let plain = Listing::new(isa, &code).labels(false).encoding(true).to_string();
    assert!(
        plain.contains("s_branch 2 ") && plain.contains("; 00000c: ff0080be34120000\n"),
        "{plain}"
    );
    assert_eq!(assemble(isa, &plain).unwrap(), code);
}

#[test]
fn rdna1_gets_no_branch_of_63_words() {
    let source = "s_branch b\ns_branch a\n.fill 61, 4, 0\nb: .fill 2, 4, 0\na:";
    let start = |target, source| assemble(Isa::new(target), source).unwrap()[..16].to_vec();
    let bytes = |words: [u32; 4]| words.map(u32::to_le_bytes).concat();
    assert_eq!(
        start(Target::GFX1010, source),
        bytes([0xbf820040, 0xbf800000, 0xbf820040, 0xbf800000])
    );
    assert_eq!(start(Target::GFX1030, source), bytes([0xbf82003e, 0xbf82003f, 0, 0]));
    let isa = Isa::new(Target::GFX1010);
    let code = assemble(isa, "s_branch 63\n.fill 63, 4, 0").unwrap();
    assert!(disassemble(isa, &code).contains("lit(label_0100)"));
    assert_eq!(assemble(isa, &disassemble(isa, &code)).unwrap(), code);
}

#[test]
fn a_symbol_replaces_a_name_that_a_long_source_has_used() {
    let lines = "s_getreg_b32 s0, hwreg(HW_REG_MODE)\ns_sendmsg sendmsg(MSG_INTERRUPT)\n";
    let symbols = "HW_REG_MODE = 5\nMSG_INTERRUPT = 4\n";
    let code = words(&format!("{}{symbols}{lines}", lines.repeat(200)));
    assert_eq!(code[398..], [0xb880f801, 0xbf900001, 0xb880f805, 0xbf900004]);
}

#[test]
fn each_of_very_many_macros_keeps_its_parameters_count_and_lines() {
    let define = |n| format!(".macro m{n} a, b={n}\r\n.long \\a + \\b, \\+\r\n.endm\r\n");
    let macros: String = (0..2000).map(define).collect();
    for n in [0, 1999] {
        let calls = format!("m{n} 1\n").repeat(6) + &format!("m{n} b=2, a=3\n");
        let expected = (0..6).flat_map(|uses| [1 + n, uses]).chain([5, 6]);
        assert_eq!(words(&(macros.clone() + &calls)), expected.collect::<Vec<u32>>());
        let error = assemble(Isa::new(Target::GFX900), &format!("{macros}m{n} ]")).unwrap_err();
        assert_eq!(error.errors().next().unwrap().line(), 3 * n as usize + 2);
    }
    assert_eq!(words(&format!("{macros}.purgem m1999\n.macro m1999\n.long 7\n.endm\nm1999")), [7]);
}

#[test]
fn what_is_put_off_finds_its_place_and_symbols_at_any_distance() {
    let far = " ".repeat(70_000);
    let source = format!(
        ".macro put\n.long end - . + n\n.endm\nn = 1\n.long end - . + n\n{far}n = 2\n\
         .long end - . + n\n.zero 70000\n.long end - . + n\nn = 3\nput\n.long end - . + n\nend:"
    );
    let found: Vec<u32> = words(&source).into_iter().filter(|&word| word != 0).collect();
    assert_eq!(found, [70_021, 70_018, 14, 11, 7]);
}
