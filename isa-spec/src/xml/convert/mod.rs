//! Fills a [`Spec`] from a [`Document`].
//!
//! Each encoding, under each of its conditions, becomes a layout with a format of its own. Each
//! instruction becomes an operation, whose shape has a clause for each of those formats.

mod codes;
mod forms;
mod frames;
mod layouts;
mod notes;
mod operands;
mod operations;
mod targets;
mod types;

use super::Document;
use crate::diagnostic::Diagnostics;
use crate::model::{FieldPiece, FieldRef, Map, Scope, Scoped, Spec};
use crate::{At, Error, Origin};
use notes::Notes;

/// The most letters that a name keeps, which leaves room for a suffix.
const LONGEST_NAME: usize = 56;
const ALWAYS_MISSING: [&str; 3] = [
    "AMD's XML has no behaviour, so no operation can be run.",
    "It has no modifier syntax: each field that is no operand is written as `name` or `name:number`.",
    "It has no rules for operands, so alignment and the limit on scalar reads go unchecked.",
];

impl Spec {
    /// The spec of the one generation that one of AMD's XML files describes.
    ///
    /// What a spec cannot hold is left out, and counted in its [caveats](Spec::caveats()).
    pub fn load_xml(file: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        Self::from_xml(&Document::load(file.as_ref())?)
    }

    #[doc(hidden)]
    pub fn from_xml(document: &Document) -> Result<Self, Error> {
        let (notes, errors) = (Notes::default(), Diagnostics::default());
        let mut spec = Self {
            sources: document.sources.clone(),
            targets: targets::targets(&document.architecture, &notes),
            credit: Some(credit(document)),
            ..Self::default()
        };
        let codes = codes::CodeSpace::new(document, &notes, &mut spec);
        let frames = frames::frames(document, &notes);
        let mut layouts = layouts::Layouts::default();
        let forms = forms::place(document, &frames, &codes, &mut layouts, &notes);
        if forms.values().all(|forms| forms.placed.is_empty()) {
            let error = document.architecture.origin.error("this file has no usable instruction");
            let error = error.found(notes.lines().join("\n"));
            document.sources.verdict(vec![error])?;
        }
        layouts.add_to(&mut spec);
        let types = types::Types::new(document, &notes);
        let context = operands::Context { codes: &codes, types: &types, notes: &notes };
        operations::add(&forms, &layouts, &context, &mut spec);
        codes::allow_sizes(&mut spec);
        spec.caveats = ALWAYS_MISSING.map(String::from).into_iter().chain(notes.lines()).collect();
        crate::check::check(&spec, &errors);
        errors.verdict(&document.sources)?;
        Ok(spec)
    }
}

/// The output repeats the file's descriptions, so it must repeat its terms too.
fn credit(document: &Document) -> String {
    let stated = [
        ("Released", &document.release_date),
        ("Copyright notice", &document.copyright),
        ("Licence", &document.license),
        ("Sensitivity", &document.sensitivity),
    ];
    let stated = stated.into_iter().filter(|(_, text)| !text.is_empty());
    let stated = stated.map(|(what, text)| format!(" {what}: {}.", text.trim_end_matches('.')));
    let source = format!("Made from the XML file for {}.", document.architecture.name);
    [source].into_iter().chain(stated).collect()
}

/// `name` as the spec's names must be: in small letters, digits and underscores.
pub(super) fn identifier(name: &str) -> String {
    let letter = |it: char| if it.is_ascii_alphanumeric() { it.to_ascii_lowercase() } else { '_' };
    let start = if name.starts_with(|it: char| it.is_ascii_alphabetic()) { "" } else { "x" };
    start.chars().chain(name.chars().map(letter)).take(LONGEST_NAME).collect()
}

/// `name`, or else the first of `name_2`, `name_3` and so on that is not taken.
fn unique(name: String, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

/// A description, or a stand-in where the file has none.
fn summary(description: &str, name: &str) -> String {
    if description.is_empty() { format!("{name} in AMD's XML.") } else { description.into() }
}

fn everywhere<T>(value: At<T>) -> Scoped<T> {
    Scoped(vec![(Scope::ALL, value)])
}

fn whole(field: &str) -> FieldPiece {
    FieldPiece { name: field.into(), bits: None, inverted: false }
}

fn reference(pieces: impl Into<Vec<FieldPiece>>, origin: Origin) -> At<FieldRef> {
    origin.holding(FieldRef(pieces.into()))
}

/// The first of `items` for each name.
fn by_name<T>(items: &[T], name: impl Fn(&T) -> &String) -> Map<&T> {
    let mut map = Map::default();
    for item in items {
        map.entry(name(item).clone()).or_insert(item);
    }
    map
}
