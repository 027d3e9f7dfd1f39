//! The files of `data/effects`: what instructions read, write and touch, and where they go.

use gfxisa_isa::Register;
use gfxisa_tests::{isas, tsv};

use crate::{assert_none, data};

fn names(registers: impl Iterator<Item = Register>) -> String {
    let mut names: Vec<String> = registers.map(|register| register.to_string()).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn effects_are_as_the_manuals_say() {
    let mut faults = Vec::new();
    for (name, path) in tsv::files(&data("effects"), ".tsv").unwrap() {
        for tsv::Row { line, columns: [target, text, expected] } in tsv::read(&path).unwrap() {
            let isa = isas::named(&target).unwrap();
            let instruction = isa.decode(&gfxisa_asm::assemble(isa, &text).unwrap()).unwrap();
            let memory: String = instruction
                .memory()
                .map(|used| format!("; {:?} {:?}", used.access, used.space))
                .collect();
            let (reads, writes) = (names(instruction.reads()), names(instruction.writes()));
            let found = format!("({reads}) -> ({writes}); {:?}{memory}", instruction.flow());
            if found != expected {
                faults.push(format!("tests/data/effects/{name}.tsv:{line}: {text}\n  {found}"));
            }
        }
    }
    assert_none(faults);
}

#[test]
fn a_register_can_be_renamed_under_its_modifiers() {
    use gfxisa_isa::registers::v;
    use gfxisa_isa::{Isa, Target, Value};

    let isa = Isa::new(Target::GFX900);
    let code = gfxisa_asm::assemble(isa, "v_add_f64 v[0:1], -|v[2:3]|, v[4:5]").unwrap();
    let moved = isa.rebuild(&isa.decode(&code).unwrap()).map_operands(|_, old| match old.value() {
        Value::Register(it) if it.singles().eq([v(2), v(3)]) => {
            old.with_value(Value::Register(v(8).wide(2)))
        }
        _ => old,
    });
    assert_eq!(moved.encode().unwrap().to_string(), "v_add_f64 v[0:1], -|v[8:9]|, v[4:5]");
}
