use gfxisa_spec::Spec;
use gfxisa_spec::model::{Scope, Scoped};

use super::*;

fn bundled() -> Spec {
    Spec::load("../isa-spec/data").unwrap()
}

fn table(spec: &Spec) -> Result<String, Error> {
    let resolved = spec.resolve()?;
    tables::text(&resolved, &distinct_rows(&resolved)?)
}

#[test]
fn a_bad_body_is_explained() {
    let spec = bundled();
    let (resolved, callables) = (spec.resolve().unwrap(), Callables::new().unwrap());
    let (nested, negated) = ("(".repeat(250) + &")".repeat(250), "!".repeat(200) + "true");
    for (key, does, words) in [
        ("v_and_b32", "dst = src0 &", "this body is not Rust"),
        ("v_and_b32", "dst = src0 } fn f() {", "this body is not Rust"),
        ("v_and_b32", "", "never sets the result `dst`"),
        ("v_and_b32", "dst = src2", "unknown name `src2`; this operation has dst, src0, src1,"),
        ("v_and_b32", "dst = src0 / src1", "`/` is not allowed"),
        ("v_and_b32", "dst = zextt(src0, 1)", "unknown helper `zextt`; did you mean `zext`?"),
        ("v_and_b32", "dst = zext(src0)", "`zext` takes 2 argument(s), not 1"),
        ("v_and_b32", "dst = 1 << src0", "give a number a suffix"),
        ("v_and_b32", "dst = src0.pow(src1)", "unknown method `pow`"),
        ("v_and_b32", "dst = src0.wrapping_abs()", "`src0` is `u32`, but `i32` is needed"),
        ("v_and_b32", "dst = std::process::id()", "unknown helper"),
        ("v_and_b32", "dst = unsafe { src0 }", "is not allowed"),
        ("v_and_b32", "dst = src0; loop {}", "is not allowed"),
        ("v_and_b32", "dst = src0; panic!();", "is not allowed"),
        ("v_and_b32", "#[cfg(any())] dst = src0", "cannot have attributes"),
        ("v_and_b32", "dst = /** which */ src0", "doc comments"),
        ("v_and_b32", "dst = sext(src0, 1)", "is `i32`, but `u32` is needed"),
        ("v_and_b32", "dst = -1", "`-1` does not fit `u32`"),
        ("v_and_b32", "dst = 0x100000000", "does not fit `u32`"),
        ("v_and_b32", "dst = src0 as u8 as u32", "cannot go to `u8`"),
        ("v_and_b32", "dst = if src0 { 1 } else { 0 }", "`src0` is `u32`, but `bool` is needed"),
        ("v_and_b32", "dst = if src0 == 0 { 1 }", "one branch"),
        ("v_and_b32", "let one = 1; dst = one", "give a number a suffix"),
        ("v_and_b32", "let src1 = src0; dst = src1", "needs a name of its own"),
        ("v_and_b32", "let (a, a) = (src0, src1); dst = a", "needs a name of its own"),
        ("v_and_b32", "let mut a = src0; dst = a", "`mut a` is not allowed"),
        ("v_and_b32", "dst == src0", "`dst` has no value here"),
        ("v_and_b32", "dst = src0; src1", "goes nowhere"),
        ("v_and_b32", "src0 = 1; dst = src0", "`src0` is no result"),
        ("v_and_b32", "if src0 == 0 { dst = 1 }", "every path must set it"),
        ("v_and_b32", "dst = src0; dst = dst[0]", "only as a source"),
        ("v_and_b32", &nested, "pairs of brackets"),
        ("v_and_b32", &negated, "nests too deeply"),
        ("s_and_b32", "dst = src0 & src1", "never sets the result `scc`"),
        ("v_add_f32", "dst = src0 & src1", "is `f32`, but an integer or `bool` is needed"),
        ("v_add_f32", "dst = fma(src0, src1, 1)", "`1` does not fit `f32`"),
        ("v_add_f32", "each_half(dst = src0)", "needs a result that is a pair"),
        ("v_pk_add_f16", "dst = [src0[2], src1[0]]", "is no item of an array"),
        ("s_mov_b32", "dst = src0; pc = 0", "`pc` is no result"),
        ("s_nop", "nothin()", "unknown mechanism `nothin`; did you mean `nothing`?"),
        ("s_nop", "load(b32)", "needs an operation that touches memory"),
        ("ds_read_b32", "dst = address", "needs `load`, `store` or `atomic`"),
        ("ds_read_b32", "load(b33)", "`b33` is no type in memory"),
        ("ds_read_b32", "load(b32, two = 3)", "`two` must be one of [1, 64]"),
        ("ds_read_b32", "load(b32, quickly)", "`load` does not take `quickly`"),
        ("ds_add_f32", "atomic(old == data)", "is `bool`, but `f32` is needed"),
        ("s_movrels_b32", "relative(dst = src0, src0 = 7)", "expected bits of M0"),
        ("v_mfma_f32_4x4x1f32", "mfma(f32, f32, f32, size = 4)", "needs its `size` and `depth`"),
    ] {
        let variables = Variables::of(&resolved, spec.operations.get_index_of(key).unwrap());
        let body = Row::new(does, &variables, &callables);
        let message = body.err().unwrap_or_else(|| panic!("`{does}` passed"));
        assert!(message.contains(words), "{does}: {message}");
    }
}

#[test]
fn every_bad_body_is_reported_at_its_line() {
    let mut spec = bundled();
    for key in ["s_not_b32", "v_not_b32"] {
        spec.operations[key].value.does.as_mut().unwrap().value = "dst = nothing".into();
    }
    let report = table(&spec).unwrap_err().to_string();
    for words in ["2 error(s)", "logic.toml:", "bitwise.toml:", "does = \"dst = !src0\""] {
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn equal_bodies_share_a_row_and_a_new_name_shows() {
    let mut spec = bundled();
    let operation = &mut spec.operations["v_bfrev_b32"];
    operation.value.does.as_mut().unwrap().value = "dst = !src0".into();
    let name = gfxisa_spec::At { value: "v_mirror_b32".into(), origin: operation.origin };
    operation.value.name = Scoped(vec![(Scope::ALL, name)]);
    let table = table(&spec).unwrap();
    let entry = |comment: &str| table.lines().find_map(|line| line.strip_suffix(comment)).unwrap();
    assert_eq!(entry("// v_bfrev_b32 v_mirror_b32"), entry("// v_not_b32"));
    assert_ne!(entry("// s_brev_b32"), entry("// s_mov_b32"));
}
