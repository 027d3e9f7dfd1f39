//! JSON Schemas of the TOML files, with which editors complete and check a spec.
//!
//! The loader reads by hand, so that it finds every error in one run. The types here only describe
//! what it takes, and their comments are what an editor shows. A test keeps the two in step.

#![expect(dead_code, reason = "these types are described, never built")]

mod amd_xml;
mod clause;
mod container;
mod sections;
mod values;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::Spec;
use crate::load::VERSION_KEY;
use crate::model::Map;

impl Spec {
    /// The JSON Schema of the files outside `operations/`.
    #[doc(hidden)]
    pub fn sections_schema(&self) -> Value {
        let mut schema = schema_of::<sections::Sections>(generator());
        self.suggest_names(&mut schema);
        schema
    }

    /// The JSON Schema of the files under `operations/`. It knows this spec's formats.
    #[doc(hidden)]
    pub fn operations_schema(&self) -> Value {
        let mut generator = generator();
        let opcodes = generator.subschema_for::<values::ByScope<u32>>();
        let mut schema = schema_of::<Map<clause::Operation>>(generator);
        schema["title"] = "gfxisa operations".into();
        schema["properties"][VERSION_KEY] =
            json!({ "description": "The version of the spec format.", "type": "integer" });
        for (format, summary) in &self.formats {
            schema["definitions"]["Operation"]["properties"][format] = json!({
                "description": format!("Its opcode in this format, by scope. {}", summary.value),
                "allOf": [opcodes],
            });
        }
        self.suggest_names(&mut schema);
        schema
    }

    /// Offers the names that exist. Others pass too, since the schema is older than an edit.
    fn suggest_names(&self, schema: &mut Value) {
        for (definition, entries) in [("ShapeName", &self.shapes), ("TraitName", &self.traits)] {
            if let Some(name) = schema["definitions"].get_mut(definition) {
                name["examples"] = entries.keys().cloned().collect();
            }
        }
    }
}

/// In draft 7, which editors know best. TOML has no null, so an optional key is only left out.
fn generator() -> SchemaGenerator {
    let without_null = |schema: &mut Schema| {
        if let Some(Value::Array(types)) = schema.get_mut("type") {
            types.retain(|name| name != "null");
        }
        if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
            choices.retain(|choice| choice["type"] != "null");
        }
        schema.remove("format");
    };
    SchemaSettings::draft07().with_transform(RecursiveTransform(without_null)).into_generator()
}

fn schema_of<T: JsonSchema>(generator: SchemaGenerator) -> Value {
    generator.into_root_schema_for::<T>().to_value()
}
