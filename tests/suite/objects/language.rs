//! Macros, conditionals, data and included files.

use std::fs;

use gfxisa_asm::{Assembler, BufferError, Output};

use super::build;
use crate::data;

fn assembler() -> Assembler {
    Assembler::for_gfxip([9, 0, 0]).unwrap()
}

#[test]
fn the_language_means_what_it_does_to_llvm() {
    let source = fs::read_to_string(data("objects/language.s")).unwrap();
    let expected = fs::read_to_string(data("objects/language.hex")).unwrap().replace('\n', "");
    for ending in ["\n", "\r\n", "\r"] {
        assert_eq!(
            assembler().assemble(source.replace('\n', ending)).unwrap().hex(),
            expected,
            "{ending:?}"
        );
    }
}

#[test]
fn an_error_shows_the_calls_that_led_to_it() {
    let source = ".macro inner x\n\tv_mov_b32 \\x, 0\n.endm\n.macro outer\n.rept 1\ninner s1\n.endr\n.endm\nouter\nbad";
    let error = assembler().assemble(source).unwrap_err();
    let [first, second] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((first.line(), first.token(), second.line()), (2, "s1", 10));
    let shown = first.render("k.s");
    let places =
        ["k.s:2:12", "k.s:6:1", "k.s:5:1", "k.s:9:1"].map(|place| shown.find(place).expect(&shown));
    assert!(places.is_sorted(), "{shown}");
}

#[test]
fn a_mistake_is_one_error() {
    for (source, advice) in [
        (".macro m\nm\nm\n.endm\nm", "nest more than"),
        (".rept 1 << 60\n.endr", "add up to more"),
        (".fill 1 << 60, 8", "add up to more"),
        (".macro m a:req\n.endm\nm", "needs an argument for `a`"),
        (".macro m a\n.endm\nm 1 2", "takes 1"),
        (".macro m a\n.endm\nm b=1", "no parameter `b`"),
        (".macro m\ns_nop 0", "no `.endm`"),
        (".rept x\nbad\n.endr", "`x`"),
        (".if x\nbad\n.else\nbad\n.endif", "`x`"),
        (".if 0\ns_nop 0", "no `.endif`"),
        (".else", "no `.if`"),
        (".error \"no\\nway\"", "no way"),
        ("a = b\nb = a\n.long a", "circular"),
        ("a = 1 +\n.long a", "expected a value"),
        ("s_branch 1b", "no label"),
        (".ascii \"\\q\"", "escape"),
        (".balign 3", "power of two"),
        (".bss\n.long 1", "only zeros"),
        ("s_branch a\n.data\na:", "leave its section"),
        (".wave32", "no waves of 32"),
        (".include \"k.inc\"", "may not read files"),
    ] {
        let error = assembler().assemble(source).expect_err(source);
        assert!(
            error.errors().count() == 1 && error.to_string().contains(advice),
            "{source:?}: {error}"
        );
    }
}

#[test]
fn a_use_before_several_definitions_takes_the_first() {
    assert_eq!(
        assembler().assemble(".byte a\na = 1\na = 2\na = 3\n.byte a\n. = . + 1").unwrap().code,
        [1, 3, 0]
    );
}

#[test]
fn a_chain_of_later_symbols_takes_no_time() {
    let chain: String = (0..60).map(|it| format!("a{it} = a{0} + a{0}\n", it + 1)).collect();
    let code = assembler().assemble(format!("{chain}a60 = 1\n.quad a0")).unwrap().code;
    assert_eq!(code, (1u64 << 60).to_le_bytes());
}

#[test]
fn files_are_read_from_the_given_folders() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.inc"), "\u{feff}.macro m\r\n.byte \\+, N\r\n.endm\r\n")
        .unwrap();
    fs::write(folder.path().join("k.bin"), [1, 2, 3, 4]).unwrap();
    let mut assembler = assembler().include_from(folder.path());
    let source = ".include \"k.inc\"\nm\n.incbin \"k.bin\", 1, 2";
    assert_eq!(assembler.clone().define("N", 9).assemble(source).unwrap().code, [0, 9, 2, 3]);
    let error = assembler.assemble(source).unwrap_err();
    let first = error.errors().next().unwrap();
    assert!(first.file().unwrap().ends_with("k.inc") && first.line() == 2, "{error}");
}

#[test]
fn debug_directives_get_one_warning() {
    let assembly = assembler()
        .assemble(".file 0 \"a\" md5 0x1\n.cfi_startproc\n.loc 0 1 2\ns_endpgm")
        .unwrap();
    assert_eq!((assembly.hex().as_str(), assembly.warnings.len()), ("000081bf", 1));
}

#[test]
fn a_short_buffer_gives_the_size_needed() {
    let mut buffer = [7; 6];
    let error = assembler().assemble_into("s_nop 0\ns_endpgm", &mut buffer);
    assert!(matches!(error, Err(BufferError::TooShort { needed: 8, available: 6, .. })));
    assert_eq!(buffer, [7; 6]);
    assert_eq!(
        (assembler().assemble_into("s_endpgm", &mut buffer), buffer),
        (Ok(4), [0, 0, 0x81, 0xbf, 7, 7])
    );
}

#[test]
fn each_kernel_needs_the_registers_of_all_that_it_reaches() {
    let function = |name: &str, register: u32, callees: &[&str]| {
        let calls: String =
            callees.iter().map(|it| format!("s_add_u32 s0, s0, {it}@rel32@lo+4\n")).collect();
        format!(
            ".text\n.p2align 8\n.globl {name}\n.type {name},@function\n{name}:\n{calls}\
             v_mov_b32 v{register}, 0\n.size {name}, .-{name}\n"
        )
    };
    let kernel = |name: &str, callee: &str| {
        function(name, 0, &[callee])
            + &format!(
                ".rodata\n.p2align 6\n.amdhsa_kernel {name}\n.amdhsa_next_free_vgpr 4\n\
                 .amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n"
            )
    };
    let source = [
        function("ring_a", 1, &["ring_b", "wide"]),
        function("ring_b", 1, &["ring_c"]),
        function("ring_c", 1, &["ring_a", "narrow"]),
        function("wide", 40, &["narrow"]),
        function("narrow", 9, &[]),
        function("tiny", 2, &["tiny"]),
        kernel("k0", "ring_a"),
        kernel("k1", "ring_b"),
        kernel("k2", "narrow"),
        kernel("k3", "tiny"),
    ];
    let warnings =
        assembler().output(Output::Relocatable).assemble(source.concat()).unwrap().warnings;
    let needs: Vec<_> =
        warnings.iter().map(|it| it.message().rsplit(' ').next().unwrap()).collect();
    assert_eq!(needs, ["41", "41", "10"]);
}

#[test]
fn a_value_that_no_symbol_table_holds_is_never_lost_silently() {
    let object = |source: &str| build("gfx900", 5, Output::Relocatable, source);
    for value in ["x - y", "y@rel32@lo", "1 / zero", "outside * 2", "d + 1", "outside - y"] {
        for (before, after) in [("", "y:"), ("y:", "")] {
            let source = format!(".data\nx:\n.text\n{before}\nd = {value}\n{after}\nzero = 0\n");
            let error = object(&format!("{source}.globl d")).unwrap_err().to_string();
            assert!(error.contains("`d` is exported"), "{value}: {error}");
            assert!(object(&format!("{source}.quad 0\n.reloc y, R_AMDGPU_ABS64, d")).is_err());
        }
    }
    let file = |value: &str| {
        let source =
            format!("d = outside + 4\n.globl d\n.quad 0\n.reloc 0, R_AMDGPU_ABS64, {value}");
        object(&source).unwrap().code
    };
    assert!(file("d + 1") == file("outside + 5"));
}
