//! The resolved model as JSON, for tools in other languages. `docs/json.md` describes it.

mod containers;
mod document;
pub mod schemas;
mod set;
mod shared;
mod signature;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use gfxisa_spec::model::{Map, Scope};
use gfxisa_spec::{At, Resolved};
use heck::ToSnakeCase;

use crate::Error;
use document::{Document, Explained, File, Generation, Named, Operation, Processor, Type};
use shared::Shared;

const FORMAT: &str = "gfxisa";
const FORMAT_VERSION: u32 = 1;

/// Describes every processor, and all that they use, as one line of JSON.
pub fn export_json(resolved: &Resolved<'_>) -> Result<String, Error> {
    export_json_of(resolved, Scope::ALL)
}

/// The same for the processors in `scope`.
pub fn export_json_of(resolved: &Resolved<'_>, scope: Scope) -> Result<String, Error> {
    Ok(serde_json::to_string(&document(resolved, scope)).map_err(Error::json)? + "\n")
}

fn document(resolved: &Resolved<'_>, scope: Scope) -> Document {
    let (spec, targets) = (resolved.spec, &resolved.spec.targets);
    let mut shared = Shared::new(resolved.tables);
    let (mut processors, mut instruction_sets) = (Named::new(), Named::new());
    let (mut set_names, mut generations) = (BTreeMap::new(), BTreeSet::new());
    let chosen = targets.processors.iter().enumerate().filter(|&(place, _)| scope.contains(place));
    for (place, (name, processor)) in chosen {
        let set = set_names.entry(resolved.machine(place).profile_row()).or_insert_with(|| {
            instruction_sets
                .insert(name.clone(), set::instruction_set(resolved, place, &mut shared));
            name
        });
        let generation = targets.generations.keys()[processor.generation].clone();
        generations.insert(generation.clone());
        let described = Processor {
            generation,
            features: processor.features.iter().map(|it| it.value.clone()).collect(),
            chips: processor.chips.clone(),
            instruction_set: (*set).clone(),
        };
        processors.insert(name.clone(), described);
    }
    let mut document = Document {
        format: FORMAT,
        format_version: FORMAT_VERSION,
        generations: each(&targets.generations, |generation| Generation {
            title: generation.title.clone(),
            family: generation.family.clone(),
            aliases: generation.aliases.clone(),
            wave_sizes: generation.wave_sizes.clone(),
            default_processor: generation.default.value.clone(),
        }),
        processors,
        files: each(&spec.files, |file| File {
            summary: file.summary.clone(),
            naming: word(file.naming),
            aliases: file.aliases.clone(),
            per_lane: file.per_lane,
            alignment: file.alignment,
            sizes: file.sizes.clone(),
        }),
        types: each(&spec.types, |ty| Type {
            summary: ty.summary.clone(),
            bits: ty.bits,
            float: ty.float,
            float_format: word(ty.constants),
        }),
        roles: each(&spec.roles, |summary| Explained { summary: summary.clone() }),
        modifiers: each(&spec.modifiers, |it| Explained { summary: it.summary.clone() }),
        formats: each(&spec.formats, |summary| Explained { summary: summary.clone() }),
        operations: each(&spec.operations, |operation| Operation {
            summary: operation.summary.clone(),
            topic: operation.topic.clone(),
            note: operation.note.clone(),
            does: operation.does.as_ref().map(|body| body.value.clone()),
        }),
        records: each(&spec.records, |record| containers::record(spec, record, scope)),
        figures: each(&spec.figures, |figure| containers::figure(spec, figure, scope)),
        groups: each(&spec.groups, |group| containers::group(spec, group, scope)),
        instruction_sets,
        signatures: shared.signatures.finish(),
        syntaxes: shared.syntaxes.finish(),
        lookups: shared.lookups.finish(),
    };
    document.generations.retain(|name, _| generations.contains(name));
    document.operations.retain(|key, _| spec.operations[key].scope() & scope != Scope::NONE);
    document
}

fn each<T, U>(entries: &Map<At<T>>, describe: impl Fn(&T) -> U) -> Named<U> {
    entries.iter().map(|(name, entry)| (name.clone(), describe(entry))).collect()
}

/// The name of an enum's variant. A test keeps these words from changing with the Rust names.
fn word(variant: impl Debug) -> String {
    format!("{variant:?}").to_snake_case()
}
