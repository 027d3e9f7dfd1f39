//! The schemas for editors agree with the loader.

use std::collections::BTreeSet;

use gfxisa_spec::Spec;
use gfxisa_spec::asked::{self, Words};
use serde_json::Value;

/// The keys of each table and the words of each choice in `schema`.
fn described(schema: &Value, all: &mut BTreeSet<Words>) {
    if let Some(keys) = schema["properties"].as_object() {
        all.insert(keys.keys().cloned().collect());
        for (key, value) in keys {
            assert!(value["description"].is_string(), "`{key}` has no description");
        }
    }
    if let Some(words) = schema["enum"].as_array() {
        all.insert(words.iter().filter_map(Value::as_str).map(String::from).collect());
    }
    let inner = schema.as_object().into_iter().flat_map(|members| members.values());
    inner.chain(schema.as_array().into_iter().flatten()).for_each(|it| described(it, all));
}

#[test]
fn the_schemas_have_the_keys_and_words_that_the_loader_takes() {
    let (spec, asked) = asked::during(|| Spec::load("data").unwrap());
    let mut known = BTreeSet::new();
    described(&spec.sections_schema(), &mut known);
    described(&spec.operations_schema(), &mut known);
    for words in &asked {
        let lacking = known.iter().map(|known| words - known).min_by_key(Words::len).unwrap();
        assert!(lacking.is_empty(), "add {lacking:?} to a type in isa-spec/src/schema");
    }
    // The loader reads some tables in several ways, each of which asks for some of the keys.
    for words in &known {
        let ways = asked.iter().filter(|asked| asked.is_subset(words));
        let spare = ways.fold(words.clone(), |spare, asked| &spare - asked);
        assert!(spare.is_empty(), "the loader does not take {spare:?} of {words:?}");
    }
}
