//! The JSON export, as a tool in another language sees it.

mod decoder;
mod schemas;
mod validator;

use std::sync::LazyLock;

use gfxisa_core::tables::{Content, SlotKind};
use gfxisa_core::{Machine, View, Words};
use gfxisa_spec::model::Scope;
use gfxisa_spec::{Resolved, Spec};
use serde_json::{Value, json};

use decoder::{Decoded, Decoder, Operand, Operation};

static SPEC: LazyLock<Spec> = LazyLock::new(|| Spec::load("../isa-spec/data").unwrap());
static RESOLVED: LazyLock<Resolved<'_>> = LazyLock::new(|| SPEC.resolve().unwrap());
static EXPORT: LazyLock<Value> = LazyLock::new(|| export(Scope::ALL));

fn export(scope: Scope) -> Value {
    serde_json::from_str(&gfxisa_codegen::export_json_of(&RESOLVED, scope).unwrap()).unwrap()
}

fn by_engine(machine: Machine, words: Words) -> Option<Decoded> {
    let raw = machine.decode(words.map(u32::to_le_bytes).as_flattened()).ok()?;
    let (tables, first) = (machine.tables, View::new(machine, raw.form, words));
    let operations = [first].into_iter().chain(first.second()).map(|view| {
        let operands = view.operands().chain(view.implicit()).map(|slot| match &slot.kind {
            SlotKind::Immediate(immediate) => Operand::Number(immediate.number(tables, &words)),
            SlotKind::Coded(coded) => match view.read(coded) {
                reading if reading.count == 0 => Operand::Off,
                reading => match reading.bank.content {
                    Content::Registers => Operand::Registers {
                        file: tables.str(tables.files[usize::from(reading.bank.file)].name).into(),
                        first: reading.index().into(),
                        count: reading.count.into(),
                    },
                    Content::Integers(first, step) => Operand::Number(
                        i64::from(first) + i64::from(step) * i64::from(reading.index()),
                    ),
                    Content::Float(text, ..) => Operand::Float(tables.str(text).into()),
                    Content::Literal => Operand::Literal,
                    Content::Reserved => Operand::Reserved,
                },
            },
        });
        Operation {
            mnemonic: tables.str(view.mnemonic().text).into(),
            operands: operands.collect(),
        }
    });
    Some(Decoded { words: raw.length.into(), operations: operations.collect() })
}

#[test]
fn the_export_alone_decodes_as_the_engine_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let tables = RESOLVED.tables;
    for name in EXPORT["instruction_sets"].as_object().unwrap().keys() {
        let machine = RESOLVED.machine(SPEC.targets.processors.get_index_of(name).unwrap());
        for form in tables.forms.iter().filter(|form| machine.is_among(form.profiles())) {
            let machine = if random.bool() { machine } else { machine.in_other_wave_size() };
            let signature = &tables.signatures[form.signature()];
            let mut words: Words = std::array::from_fn(|word| {
                let idle = signature.idle[word];
                random.u32(..) & !idle | signature.template[word] & idle
            });
            tables.layouts[form.layout()].opcode.set(&mut words, form.opcode().into());
            if random.u8(..8) == 0 {
                signature.sources[0].set(&mut words, tables.literal_code.into());
            }
            let decoder = Decoder::new(&EXPORT, name, machine.wave64(), &words);
            assert_eq!(decoder.decode(), by_engine(machine, words), "{name} {words:08x?}");
        }
    }
}

#[test]
fn one_generation_has_all_that_it_needs_and_no_more() {
    let targets = &SPEC.targets;
    let export = export(targets.generation_scope(targets.find_generation("GFX11").unwrap()));
    assert_eq!(export["generations"].as_object().unwrap().keys().collect::<Vec<_>>(), ["rdna3"]);
    assert!(export["processors"]["gfx900"].is_null());
    assert!(export["operations"]["v_mac_f32"].is_null());

    // v_add_nc_u32 v1, 0x12345678, v3
    let decoded = Decoder::new(&export, "gfx1103", false, &[0x4a02_06ff, 0x1234_5678]).decode();
    let Decoded { words, operations } = decoded.unwrap();
    let v = |first| Operand::Registers { file: "v".into(), first, count: 1 };
    assert_eq!((words, operations[0].mnemonic.as_str()), (2, "v_add_nc_u32"));
    assert_eq!(operations[0].operands[..3], [v(1), Operand::Literal, v(3)]);
}

/// The expected values are those of LLVM's description of AMDGPU code objects.
#[test]
fn records_figures_and_groups_are_worked_out_for_each_processor() {
    let targets = &SPEC.targets;
    let export = export(targets.generation_scope(targets.find_generation("cdna3").unwrap()));
    let fields = export["records"]["kernel_descriptor"]["fields"].as_array().unwrap();
    let field = |name: &str| fields.iter().find(|field| field["name"] == name);
    let denormals = field("float_denorm_mode_16_64").unwrap();
    let numbers = ["low", "width", "default"].map(|member| denormals[member].as_u64().unwrap());
    assert_eq!(numbers, [384 + 18, 2, 3]);
    assert_eq!(denormals["processors"], json!(["gfx942", "gfx9-4-generic"]));
    assert_eq!(field("enable_private_segment").unwrap()["keys"], json!(["enable_private_segment"]));
    assert_eq!(field("wavefront_size32"), None);
    let machines = json!({ "gfx942": [0x4c, 0x40, 0x4b], "gfx9-4-generic": [0x5f] });
    assert_eq!(export["figures"]["elf_machine"]["values"], machines);
    assert_eq!(export["figures"]["entry_alignment"]["values"]["gfx942"], json!([256]));
    assert_eq!(export["groups"]["reads_pc"]["operations"], json!(["s_getpc_b64"]));
}

/// The paths of all members, and the words of those that come from Rust's enums.
fn promises(value: &Value, path: &str, found: &mut std::collections::BTreeSet<String>) {
    const WORDS: [&str; 8] =
        ["kind", "access", "flow", "space", "shown", "naming", "radix", "float_format"];
    const BY_NAME: [&str; 20] = [
        "/records",
        "/figures",
        "/figures/*/values",
        "/groups",
        "/generations",
        "/processors",
        "/files",
        "/types",
        "/roles",
        "/modifiers",
        "/formats",
        "/operations",
        "/instruction_sets",
        "/signatures",
        "/syntaxes",
        "/lookups",
        "/instruction_sets/*/aliases",
        "/instruction_sets/*/layouts",
        "/instruction_sets/*/layouts/*/fields",
        "/instruction_sets/*/layouts/*/forms",
    ];
    match value {
        Value::Array(items) => items.iter().for_each(|item| promises(item, path, found)),
        Value::Object(members) => {
            for (name, member) in members {
                let name = if BY_NAME.contains(&path) { "*" } else { name };
                promises(member, &format!("{path}/{name}"), found);
            }
        }
        Value::String(word) if WORDS.iter().any(|name| path.rsplit('/').next() == Some(name)) => {
            found.insert(format!("{path} = {word}"));
        }
        Value::String(_) => drop(found.insert(format!("{path}: string"))),
        Value::Bool(_) => drop(found.insert(format!("{path}: boolean"))),
        _ => drop(found.insert(format!("{path}: number"))),
    }
}

#[test]
fn what_version_1_has_stays() {
    let mut found = Default::default();
    promises(&EXPORT, "", &mut found);
    let lost = include_str!("version1.txt").lines().filter(|line| !found.contains(*line));
    assert_eq!(lost.collect::<Vec<_>>(), [""; 0], "readers of version 1 rely on these");
    assert_eq!(EXPORT["format_version"], 1);
}
