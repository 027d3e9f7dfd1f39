//! The generated JSON Schemas take what the loader and the export give, and refuse slips.

use std::fs;
use std::path::Path;

use serde_json::json;
use walkdir::WalkDir;

use crate::EXPORT;
use crate::validator::Validator;

fn schema(name: &str) -> Validator {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../generated/schemas");
    Validator::new(&fs::read_to_string(folder.join(format!("{name}.schema.json"))).unwrap())
}

fn check(schema: &Validator, text: &str) -> Result<(), String> {
    schema.validate(&toml::from_str(text).unwrap())
}

#[test]
fn every_file_of_the_spec_fits_its_schema() {
    let (root, schemas) =
        (Path::new("../isa-spec/data"), [schema("sections"), schema("operations")]);
    let mut counts = [0; 2];
    for entry in WalkDir::new(root) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|it| it == "toml") {
            let kind = usize::from(path.starts_with(root.join("operations")));
            let verdict = check(&schemas[kind], &fs::read_to_string(&path).unwrap());
            assert_eq!(verdict, Ok(()), "{}: mend isa-spec/src/schema, then gen", path.display());
            counts[kind] += 1;
        }
    }
    assert!(!counts.contains(&0));
}

#[test]
fn an_editor_is_shown_a_slip() {
    let (operations, sections) = (schema("operations"), schema("sections"));
    for (line, error) in [
        ("vop9.gcn1 = 1", "/op/vop9: not allowed"),
        ("vop2 = 1", "/op/vop2: type"),
        ("vop2.gcn1 = -1", "/op/vop2/gcn1: minimum"),
        ("vop2.'gcn1, gcn2' = 1", "/op/vop2/gcn1, gcn2: not allowed"),
        ("flow = 'jumps'", "/op/flow: anyOf"),
        ("operands = ['dst out u32']", "/op/operands/0: pattern"),
        ("bind.dst = { feild = 'vdst' }", "/op/bind/dst/feild: not allowed"),
    ] {
        let entry = format!("[op]\nsummary = 'A.'\nshape = 'b'\n{line}");
        assert_eq!(check(&operations, &entry), Err(error.into()));
    }
    assert_eq!(check(&operations, "[op]\nshape = 'b'"), Err("/op: required".into()));
    assert_eq!(check(&sections, "[layout.a]"), Err("/layout: not allowed".into()));
    let bits = check(&sections, "layouts.a.bits.op = '3-0'");
    assert_eq!(bits, Err("/layouts/a/bits/op: pattern".into()));
}

#[test]
fn the_export_fits_its_schema() {
    let schema = schema("export");
    assert_eq!(schema.validate(&EXPORT), Ok(()));
    let mut damaged = EXPORT.clone();
    damaged["processors"]["gfx900"]["chips"] = json!([1]);
    assert_eq!(schema.validate(&damaged), Err("/processors/gfx900/chips/0: type".into()));
}
