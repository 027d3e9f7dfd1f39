//! An export to AMD's XML, read back as a spec, knows what the TOML spec knows.

use std::path::Path;
use std::sync::LazyLock;

use gfxisa_codegen::{Dependencies, export_amd_xml, generate};
use gfxisa_core::{Line, Machine, View, Words};
use gfxisa_spec::xml::{Document, Schema};
use gfxisa_spec::{Resolved, Spec};
use rayon::prelude::*;

const CORPUS_SAMPLE: &str = include_str!("../../tests/data/printed/corpus_sample.tsv");
/// Operands print as registers and constants.
const PRINTED: [(&str, &str, &str); 9] = [
    ("gfx1201", "ff02000678563412", "v_add_f32_e32 v0, 0x12345678, v1"),
    ("gfx1201", "010110ca03010000", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v3"),
    ("gfx1201", "0105227c", "v_cmp_lt_f32_e32 vcc_lo, v1, v2"),
    ("gfx1201", "0300a0bf", "s_branch 3"),
    (
        "gfx90a",
        "f90200060206860e",
        "v_subrev_f32_sdwa v0, s2, v1 dst_sel:6 dst_unused:0 omod:0 src0_sel:6 src1_sel:6 src1_sext",
    ),
    ("gfx90a", "008050dc02007f01", "global_load_dword v1, v[2:3], off"),
    ("gfx90a", "0080c2d301050214", "v_mfma_f32_4x4x1f32 a[0:3], v1, a2, a[0:3]"),
    ("gfx600", "800381be", "s_mov_b32 s1, 0"),
    ("gfx600", "7f008cbf", "s_waitcnt lgkmcnt(0)"),
];
/// The one export from which everything is generated, as that takes long.
const GENERATED: &str = "gfx600";

static SPEC: LazyLock<Spec> = LazyLock::new(|| Spec::load("../isa-spec/data").unwrap());
static RESOLVED: LazyLock<Resolved<'_>> = LazyLock::new(|| SPEC.resolve().unwrap());

fn export(processor: &str, schema: Schema) -> String {
    let processor = SPEC.targets.processors.get_index_of(processor).unwrap();
    export_amd_xml(&RESOLVED, processor, schema).unwrap().to_xml()
}

fn import(xml: String) -> Spec {
    Spec::from_xml(&Document::parse(Path::new("export.xml"), xml).unwrap()).unwrap()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// The mnemonic of each operation in `code`, and its length in words.
fn identify(machine: Machine, code: &[u8]) -> Option<(Vec<&'static str>, u8)> {
    let raw = machine.decode(code).ok()?;
    let view = View::new(machine, raw.form, raw.words);
    let second = view.second();
    let names = [Some(&view), second.as_ref()].into_iter().flatten();
    Some((names.map(|view| machine.tables.str(view.mnemonic().text)).collect(), raw.length))
}

fn text(machine: Machine, hex: &str) -> String {
    let raw = machine.decode(&bytes(hex)).unwrap();
    let mut buffer = [0; gfxisa_core::LINE_CAPACITY];
    let mut line = Line::new(&mut buffer);
    View::new(machine, raw.form, raw.words).print_lossless(&mut line, raw.length.into(), None);
    line.as_str().into()
}

/// Each form, then each form with each of its sources as the literal.
fn samples(machine: Machine) -> Vec<Vec<u8>> {
    let tables = machine.tables;
    let forms = tables.forms.iter().filter(|form| machine.is_among(form.profiles()));
    let samples = forms.flat_map(|form| {
        let signature = &tables.signatures[form.signature()];
        let mut words = signature.template;
        tables.layouts[form.layout()].opcode.set(&mut words, form.opcode().into());
        let with_literal = signature.sources.map(|source| {
            let mut words: Words = words;
            source.set(&mut words, tables.literal_code.into());
            words
        });
        [words].into_iter().chain(with_literal)
    });
    samples.map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect()).collect()
}

#[test]
fn every_generation_comes_back_with_its_opcodes_lengths_and_operands() {
    let defaults = SPEC.targets.generations.values().map(|it| it.default.as_str());
    let processors: Vec<&str> = defaults.chain(["gfx906"]).collect();
    assert!(
        PRINTED.iter().all(|row| processors.contains(&row.0)) && processors.contains(&GENERATED)
    );
    let schemas = [Schema::V1_0, Schema::V1_1, Schema::V1_2].into_iter().cycle();
    let jobs: Vec<_> = processors.into_iter().zip(schemas).collect();
    jobs.into_par_iter().for_each(|(name, schema)| {
        let original = RESOLVED.machine(SPEC.targets.processors.get_index_of(name).unwrap());
        let spec = import(export(name, schema));
        let lost: Vec<_> = spec.caveats.iter().filter(|it| it.contains("left out")).collect();
        assert!(lost.is_empty(), "{name}: {lost:?}");
        let resolved = spec.resolve().unwrap();
        let imported = resolved.machine(0);
        let rows =
            CORPUS_SAMPLE.lines().filter_map(|row| row.strip_prefix(name)?.strip_prefix('\t'));
        let rows: Vec<_> = rows.map(|row| bytes(row.split('\t').next().unwrap())).collect();
        assert!(!rows.is_empty(), "{name} has no corpus rows");
        for code in rows.into_iter().chain(samples(original)) {
            let expected = identify(original, &code);
            assert!(expected.is_some(), "{name} {code:02x?}");
            assert_eq!(identify(imported, &code), expected, "{name} {code:02x?}");
        }
        for (_, hex, expected) in PRINTED.iter().filter(|row| row.0 == name) {
            assert_eq!(text(imported, hex), *expected, "{name} {hex}");
        }
        if name == GENERATED {
            assert_generates(&resolved);
        }
    });
}

fn assert_generates(resolved: &Resolved<'_>) {
    let output = generate(resolved, &Dependencies::Workspace).unwrap();
    let file = |name: &str| output.files().find(|&(path, _)| path == name).unwrap().1;
    assert!(file("generated/isa/src/constants.rs").contains("pub const V_ADD_I32"));
    assert!(file("docs/reference/README.md").contains("has no behaviour"));
}

#[test]
fn spec_text_stays_text() {
    let mut spec = SPEC.clone();
    spec.operations.retain(|key, _| key == "s_nop");
    spec.operations["s_nop"].value.summary = "a < b && \"c\" ]]> </Description>\u{1}&x;".into();
    let xml = export_amd_xml(&spec.resolve().unwrap(), 0, Schema::V1_1).unwrap().to_xml();
    assert_eq!(import(xml).operations["s_nop"].summary, "a < b && \"c\" ]]> </Description> &x;");
}
