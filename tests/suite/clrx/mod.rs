//! CLRX's dialect, and the containers that it describes. The rows of `data/clrx` hold CLRX's answers.

mod driver;
mod gallium;
mod rocm;

use gfxisa_asm::{Assembler, Assembly, ClrxListing, Error, Listing, ObjectError, Output, Syntax};
use gfxisa_isa::{Isa, Target, WaveSize};
use gfxisa_tests::tsv;

use crate::{assert_none, data};

fn assemble(target: &str, source: &str) -> Result<Assembly, Error> {
    Assembler::for_target(target)
        .unwrap()
        .chip(target.parse().unwrap())
        .syntax(Syntax::Clrx)
        .assemble(source)
}

/// The container that a source describes, in the syntax that it opens with.
fn container(source: &str, symbols: &[(&str, i64)]) -> Result<Assembly, Error> {
    let assembler = Assembler::new(Isa::new(gfxisa_asm::stated_target(source).unwrap()));
    let assembler = symbols.iter().fold(assembler, |it, &(name, value)| it.define(name, value));
    assembler.output(Output::Container).assemble(source)
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(data("clrx").join(name)).unwrap()
}

/// The lines of a listing, with single spaces.
fn lines(listing: &str) -> Vec<String> {
    listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
fn assert_has(listing: &str, wanted: &[&str]) {
    let lines = lines(listing);
    let missing = wanted.iter().filter(|&wanted| !lines.iter().any(|line| line == wanted));
    assert_none(missing.map(|line| format!("no `{line}` in\n{listing}")));
}

/// Runs `check` on the target, the text and the bytes of each row of a file.
fn each(name: &str, check: impl Fn(&str, &str, &[u8]) -> Option<String>) {
    let rows = tsv::read(&data("clrx").join(name)).unwrap();
    assert!(!rows.is_empty());
    assert_none(rows.into_iter().filter_map(|tsv::Row { line, columns: [target, text, hex] }| {
        let fault = check(&target, &text.replace('⏎', "\n"), &hex::decode(hex).unwrap())?;
        Some(format!("tests/data/clrx/{name}:{line}: {text}\n  {fault}"))
    }));
}

fn gives_its_bytes(target: &str, text: &str, bytes: &[u8]) -> Option<String> {
    match assemble(target, text) {
        Ok(assembly) => (assembly.code != bytes).then(|| assembly.hex()),
        Err(error) => Some(error.to_string()),
    }
}

#[test]
fn the_language_gives_clrxs_bytes() {
    each("language.tsv", gives_its_bytes);
}

#[test]
fn instructions_are_read_and_printed_as_clrx_does() {
    each("instructions.tsv", |target, text, bytes| {
        let isa = Isa::new(target.parse().unwrap()).wave_size(WaveSize::W64);
        let printed = lines(&ClrxListing::default().code(isa, bytes).unwrap()).pop().unwrap();
        gives_its_bytes(target, text, bytes).or((printed != text).then_some(printed))
    });
}

#[test]
fn labels_zeros_and_odd_bytes_assemble_again() {
    let source = "s_branch 1f+4; .fill 3,4,0; 1: s_mov_b32 s0, 99; s_branch 1b; .int -1; .byte 7";
    let code = assemble("Tahiti", source).unwrap().code;
    let listing =
        ClrxListing::default().encoding(true).code(Isa::new(Target::GFX600), &code).unwrap();
    assert_has(
        &listing,
        &["/*bf820004 */ s_branch .L20_0", ".fill 3, 4, 0", ".L16_0:", ".L20_0=.-4"],
    );
    assert_eq!(container(&listing, &[]).unwrap().code, code);
}

#[test]
fn mistakes_are_named_where_they_stand() {
    let cases = [
        (".regvar x:v:4", 1, ".regvar", "`.regvar`"),
        ("s_nop 0; s_nop 1 # note\ns_nop 2; s_mov_b32 s0, a::b", 2, "a::b", "a::b"),
        (".byte 1, \\\n 2\n.byte 1 // 0", 3, "1 // 0", "division by zero"),
        ("r = %v[2:3]\nv_mov_b32 r[2], 0", 2, "2", "0 to 1"),
        ("r = %v1; .byte r", 1, "r", "no number"),
        ("s_mov_b32_e64 s0, s1", 1, "s_mov_b32_e64", "size"),
        ("exp mrt0, v1, v1, v2, off compr", 1, "exp mrt0, v1, v1, v2, off compr", "twice"),
        (".ends", 1, ".ends", "no `.scope`"),
        (".gpu Fiji", 1, ".gpu", "for Fiji"),
        ("v_mov_b32 v0, v1 glc", 1, "glc", "glc"),
        ("ds_read_b32 v0, v1 offset:65536", 1, "65536", "65535"),
        (".oldmodparam; ds_read_b32 v0, v1 gds:2", 1, "2", "0 to 1"),
        (".altmacro; .macro m\nlocal a\ns_nop 0\nlocal b\n.byte 256\n.endm; m", 5, "256", "255"),
    ];
    assert_none(cases.into_iter().filter_map(|(source, line, token, words)| {
        let Err(error) = assemble("Tahiti", source) else {
            return Some(format!("{source} is taken"));
        };
        let first = error.errors().next().unwrap();
        let is_right =
            (first.line(), first.token()) == (line, token) && first.message().contains(words);
        (!is_right).then(|| format!("{source}: {error} at {:?}", first.token()))
    }));
}

#[test]
fn a_borrowed_form_keeps_the_limits_of_its_own() {
    for text in [
        "v_cmp_lt_f32 s[2:3], v1, v2 row_shl:1",
        "v_cmp_lt_f32 vcc, s1, v2 row_shl:1",
        "v_cmp_lt_f32 vcc, 1, v2 row_shl:1",
        "v_cmp_lt_f64 vcc, v[0:1], v[2:3] row_shl:1",
        "v_swap_b32 v1, s2 vop3",
        "buffer_atomic_rsub v1, v3, s[4:7], s2 idxen",
        "buffer_load_dword v1, s[4:7], s2 offen",
    ] {
        assert!(assemble("gfx900", text).is_err(), "{text}");
    }
}

#[test]
fn llvms_syntax_has_none_of_the_additions() {
    let isa = Isa::new(Target::GFX900);
    for text in [
        "v_cmp_lt_f32 vcc, v1, v2 row_shl:1",
        "flat_load_dword v1, v[2:3] nv",
        "v_swap_b32_e64 v1, v2",
    ] {
        assert!(gfxisa_asm::assemble(isa, text).is_err(), "{text}");
        let listing = Listing::new(isa, &assemble("gfx900", text).unwrap().code).to_string();
        assert!(listing.trim_start().starts_with(".long"), "{listing}");
    }
    for text in [r#".ascii "\a""#, r#".asciz "\\\v""#, r#".ascii "" "\'""#, r#".file "\a""#] {
        assert!(gfxisa_asm::assemble(isa, text).unwrap_err().to_string().contains("escape"));
    }
    assert_eq!(gfxisa_asm::assemble(isa, r#".ascii "\\a""#).unwrap(), br"\a");
}

#[test]
fn a_structure_may_go_backwards() {
    let source = ".struct 8; a: .org 3; b: .offset .+20; c: .text; .byte a, b, c";
    assert_eq!(assemble("Tahiti", source).unwrap().code, [8, 3, 23]);
}

#[test]
fn what_clrx_lets_pass_gets_a_warning() {
    for (source, words) in
        [(".byte 1,", "empty"), (".while 0; .endr", "once"), (".purgem m", "no macro")]
    {
        let warnings = assemble("Tahiti", source).unwrap().warnings;
        assert!(warnings[0].message().contains(words), "{source}");
    }
}

#[test]
fn what_never_ends_is_refused() {
    for (source, words) in [
        (".for i = 0, 1, i + 1; .get_gpu g; .endr", "ever end"),
        (".rocm; .kernel k; .while 1; .config; .endr", "ever end"),
        (".macro m a; m \\a\\a; .endm; m x", "ever end"),
        (".macro m; .while 1; m; .endr; .endm; m", "nest"),
    ] {
        let error = assemble("Tahiti", source).unwrap_err();
        let first = error.errors().next().unwrap();
        assert!(first.message().contains(words) && first.render("it").len() < 1 << 16, "{source}");
    }
}

#[test]
fn only_an_opening_format_chooses_the_dialect() {
    let code = |source: &str| gfxisa_asm::assemble(Isa::new(Target::GFX600), source).unwrap();
    assert_eq!(
        code("\u{feff}# caf\u{e9}\r\n/* a\r\n b */ .GPU Tahiti\r\n.rawcode\r\n.byte 1; .byte 2"),
        [1, 2]
    );
    assert_eq!(code(".byte 1; .byte 2\n.rawcode"), [1]);
}

#[test]
fn later_generations_have_no_listing() {
    let listing = ClrxListing::default().code(Isa::new(Target::GFX1100), &[]);
    assert_eq!(listing, Err(ObjectError::NotInDialect(Target::GFX1100)));
}

#[test]
fn damaged_sources_cause_no_panic() {
    let mut sources = vec![fixture("gallium.s"), fixture("rocm.s")];
    let rows = tsv::read::<3>(&data("clrx/language.tsv")).unwrap();
    sources.extend(
        rows.into_iter()
            .map(|row| format!(".rawcode; .gpu {}; {}", row.columns[0], row.columns[1])),
    );
    // A damaged loop would run until it has used up all room.
    sources.retain(|source| !source.contains(".while") && !source.contains(".for"));
    let pieces =
        ["", ";", "::", "%", "@", "[", "]", ",", "-1", "99999", "\"", "'\\", "\u{e9}", "\n"];
    let mut random = fastrand::Rng::with_seed(7);
    for (source, _) in
        sources.iter().flat_map(|source| (0..source.len() / 4).map(move |it| (source, it)))
    {
        let start = source.floor_char_boundary(random.usize(..source.len()));
        let end = source.ceil_char_boundary(start + random.usize(..3));
        let damaged = [&source[..start], random.choice(pieces).unwrap(), &source[end..]].concat();
        if gfxisa_asm::stated_target(&damaged).is_some() {
            let outcome = container(&damaged, &[("LLVM", 40_000), ("WIDE", 1), ("DESCRIPTORS", 1)]);
            assert!(
                outcome
                    .err()
                    .is_none_or(|error| error.errors().all(|it| !it.render("it").is_empty()))
            );
        }
    }
}
