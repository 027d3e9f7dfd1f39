//! An instruction as JSON. `docs/command-line.md` describes each key.

use std::fmt::Debug;

use gfxisa_isa::{Instruction, Operand, Register, Setting, Value as Named};
use serde_json::{Map, Value, json};

/// The version of all JSON that the tool prints. Keys and values may be added without raising it.
pub const FORMAT_VERSION: u32 = 1;

pub fn instruction(instruction: &Instruction) -> Value {
    let mut object = json!({
        "format_version": FORMAT_VERSION,
        "text": instruction.to_string(),
        "bytes": hex::encode(instruction.bytes()),
        "size": instruction.size(),
        "canonical": instruction.is_canonical(),
    });
    extend(&mut object, operation(instruction));
    let memory = instruction
        .memory()
        .map(|it| json!({ "space": word(it.space), "access": word(it.access) }));
    let effects = json!({
        "second": instruction.second().as_ref().map(operation),
        "reads": Value::from_iter(instruction.reads().map(|register| register.to_string())),
        "writes": Value::from_iter(instruction.writes().map(|register| register.to_string())),
        "flow": word(instruction.flow()),
        "branch_target": instruction.branch_target(0).map(|target| target as i64),
        "memory": Value::from_iter(memory),
    });
    extend(&mut object, effects);
    object
}

fn operation(instruction: &Instruction) -> Value {
    let form = instruction.form();
    let setting = |setting: Setting| (setting.modifier().name().into(), setting.value().into());
    json!({
        "opcode": instruction.opcode().name(),
        "mnemonic": form.mnemonic(),
        "layout": form.layout().name(),
        "number": form.number(),
        "operands": Value::from_iter(instruction.operands().map(operand)),
        "implicit": Value::from_iter(instruction.implicit_operands().map(operand)),
        "modifiers": Map::from_iter(instruction.modifiers().map(setting)),
    })
}

fn operand(operand: Operand) -> Value {
    let mut object = json!({
        "role": operand.role().name(),
        "access": word(operand.access()),
        "type": operand.ty().map(|ty| ty.name()),
        "text": operand.to_string(),
    });
    let value = match operand.value() {
        Named::Register(named) => register(named),
        Named::Integer(value) => json!({ "kind": "integer", "value": value }),
        Named::Float(value) => json!({ "kind": "float", "value": value }),
        Named::Literal(value) => json!({ "kind": "literal", "value": value }),
        Named::Reserved(code) => json!({ "kind": "reserved", "value": code }),
        other => json!({ "kind": word(other) }),
    };
    extend(&mut object, value);
    let flags = [
        ("neg", operand.is_negated()),
        ("abs", operand.is_absolute()),
        ("sext", operand.is_sign_extended()),
    ];
    extend(&mut object, flags.into_iter().filter(|&(_, is_set)| is_set).collect());
    object
}

fn register(register: Register) -> Value {
    json!({
        "kind": "register",
        "file": register.file().name(),
        "index": register.index(),
        "count": register.count(),
        "half": register.half().map(word),
    })
}

fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(object), Value::Object(more)) = (object, more) {
        object.extend(more);
    }
}

/// A variant's name in snake case.
fn word(variant: impl Debug) -> String {
    heck::AsSnakeCase(format!("{variant:?}")).to_string()
}
