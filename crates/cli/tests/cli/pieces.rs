//! Expansions that are too long to be made at once, and bodies that are too long to stay in memory.

use gfxisa_asm::Assembler;

use crate::scratch::assembled;

/// A value whose text takes an expansion past the end of a piece, wherever it stands.
fn long(value: u32) -> String {
    format!("{value}{}", "+0".repeat(5000))
}

/// A source that calls a macro with this body, and with a long 7 for `\a`. The comment makes the body long.
fn called(body: &str) -> String {
    format!(".macro m a\n{body}\n/*{}*/ .endm\nm {}\n", "é".repeat(1 << 15), long(7))
}

/// The tool has a scratch file and the library has none, and both must agree.
fn words(source: &str) -> Vec<u32> {
    let (_, messages, code) = assembled(source, "-t Fiji --raw");
    assert_eq!(messages, "");
    assert_eq!(Assembler::for_target("Fiji").unwrap().assemble(source).unwrap().code, code);
    code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The line and column of each place in the messages.
fn places(source: &str) -> Vec<String> {
    let (_, messages, _) = assembled(source, "-t gfx900");
    messages.lines().filter_map(|line| Some(line.split_once("--> k.s:")?.1.into())).collect()
}

#[test]
fn blocks_and_conditionals_carry_on_from_piece_to_piece() {
    for (body, expected) in [
        (".if \\a\n.long \\a\n.else\n.long \\a, 1\n.endif\n.long 2", &[7, 2][..]),
        (
            ".if \\a-7\n.if \\a\n.else\n.endif\n.elseif \\a-7\n.elseif \\a\n.long 1\n.else\n.endif",
            &[1],
        ),
        (".ifeq \\a\n.long \\a\n.else\n.long \\a+1\n.endif", &[8]),
        (
            ".rept 2\n.long \\a\n.rept \\a-5\n.long \\a+1\n.endr\n.endr\n.long 1",
            &[7, 8, 8, 7, 8, 8, 1],
        ),
        (".irp b, 1, 2\n.long \\a\n.long \\b\n.endr", &[7, 1, 7, 2]),
        (".macro n b\n.long \\a\n.long \\b\n.endm\nn 1\nn 2", &[7, 1, 7, 2]),
        (".long \\a /* \\a\n\\a\n.endif\n*/, 1\n.long \\a ; /*\n.long 2", &[7, 1, 7, 2]),
        (".if \\a\n.long \\a\n.exitm\n.endif\n.long 1", &[7]),
        (".long \\a+end-.\n.long \\a+end-.\nend:", &[15, 11]),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            assert_eq!(words(&called(body).replace('\n', line_end)), expected, "{body}");
        }
    }
}

#[test]
fn counts_and_the_kind_of_macro_stay_as_they_were_at_the_call() {
    let source = ".macro other\n.endm\na = 1\n".to_owned()
        + &called(
            ".long \\a, \\@, \\+\nother\n.altmacro\n.long \\a, \\@, \\+\n.long a\n.noaltmacro",
        );
    assert_eq!(words(&source), [7, 0, 0, 7, 0, 0, 1]);
}

#[test]
fn an_argument_may_open_a_block() {
    let source = format!(
        ".macro m a, b\n\\b 2\n{}.endr\n.endm\nm {}, .rept",
        ".long \\a\n".repeat(60),
        long(7)
    );
    assert_eq!(words(&source), [7; 120]);
}

#[test]
fn a_body_in_the_scratch_file_keeps_its_order_and_its_parameters() {
    let lines: String = (0..100).map(|it| format!(".long \\a+{it}+\\b\n")).collect();
    let expected = |b: u32| (7..107).map(move |it| it + b);
    for source in [
        called(&format!(".irp b, 0, 1000\n{lines}.endr")),
        called(&format!(".macro n b\n{lines}.endm")) + "n 0\nn 1000",
        ".rawcode\n.altmacro\n".to_owned()
            + &called(&format!(".macro n b\n{lines}.endm"))
            + "n 0\nn 1000",
    ] {
        assert!(words(&source).into_iter().eq(expected(0).chain(expected(1000))));
    }
}

#[test]
fn a_local_name_holds_from_its_statement_on() {
    let lines = ".long \\a\n".repeat(3);
    let body = format!("{lines}.long x\nlocal x\n{lines}x = 2; .long \\a; .long x\n.long \\+");
    let source = ".rawcode\n.altmacro\nx = 1\n".to_owned() + &called(&body) + "m 3";
    assert_eq!(words(&source), [7, 7, 7, 1, 7, 7, 7, 7, 2, 0, 3, 3, 3, 1, 3, 3, 3, 3, 2, 1]);
}

#[test]
fn metadata_is_one_document() {
    let block = ".amdgpu_metadata\nfirst: \\a\nsecond: \\a\n.end_amdgpu_metadata\ns_endpgm";
    let written = assembled(&block.replace("\\a", &long(7)), "-t gfx900");
    assert_eq!(written.0, 0, "{}", written.1);
    assert_eq!(assembled(&called(block), "-t gfx900"), written);
}

#[test]
fn an_error_names_its_line_and_its_call() {
    let before = ".long \\a\n".repeat(60);
    for (lines, place) in [
        (" wrong", "62:2"),
        (".long nowhere", "62:7"),
        (".if 1\n.long \\a\n.long \\a", "62:1"),
        (".if 0\n.long \\a\n.elseif ?\n.long \\a\n.endif", "64:9"),
        (".if 1\n.long \\a\n.else\n.long \\a\n.else\n.endif", "66:1"),
        (".rept 1\n.long \\a\n.long \\a", "62:1"),
        (".rept 1\n.long \\a\n.endr 1", "64:7"),
        (".amdgpu_metadata\na: \\a\nb: *c\n.end_amdgpu_metadata", "64:4"),
    ] {
        let call = format!("{}:1", 63 + lines.lines().count());
        for line_end in ["\n", "\r\n"] {
            let source = called(&(before.clone() + lines)).replace('\n', line_end);
            assert_eq!(places(&source), [place, &call], "{lines}");
        }
    }
    let source = called(&format!(".rept 1\n{before}wrong\n.endr"));
    assert_eq!(places(&source), ["63:1", "2:1", "66:1"]);
}

#[test]
fn a_conditional_keeps_its_error_if_a_later_branch_has_one_too() {
    assert_eq!(places(".if ?\n.else\n.else\n.endif"), ["1:5", "3:1"]);
}

#[test]
fn text_counts_once_against_its_limit() {
    // It reads about 100 MB. The bodies are too large to stay ready.
    let body = format!(".long 1 ; {}\n", "x".repeat(1000)).repeat(200);
    let names = "a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y";
    let source = format!(
        ".irp i, {names}\n.macro m\\i\n{body}.endm\n.endr\n.rept 20\n.irp i, {names}\nm\\i\n.endr\n.endr"
    );
    assert_eq!(words(&source).len(), 25 * 20 * 200);
}

#[test]
fn a_column_counts_from_the_start_of_a_line_with_several_statements() {
    let line = ".long 1; ".repeat(100);
    let source = ".rawcode\n".to_owned() + &called(&format!("{line}wrong\n").repeat(20));
    let places = places(&source);
    assert!(
        places.iter().step_by(2).cloned().eq((3..23).map(|it| format!("{it}:901"))),
        "{places:?}"
    );
}
