//! The TOML loader.

mod amd_xml;
mod behaviour;
mod clause;
mod container;
mod immediate;
mod operation;
mod reader;
mod salvage;
mod target;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};
use walkdir::WalkDir;

use crate::diagnostic::Diagnostics;
use crate::model::{Map, Scope, Spec, Targets};
use crate::{At, Error, FORMAT_VERSION, Origin, Sources};
use reader::{Node, Read, Table};

/// Files in this folder hold operations at their top level.
const OPERATIONS: &str = "operations";
/// The key that any file may have, with the version of its format.
pub(crate) const VERSION_KEY: &str = "format_version";
/// A file that is no TOML at all would get an error for every line.
const MOST_SYNTAX_ERRORS: usize = 50;
/// The sections that one file gives whole.
const SINGLE_SECTIONS: [&str; 3] = ["constants", "behaviour", "amd_xml"];
const UNQUOTED_SCOPE: &str = "a scope with a dot in it needs quotes";

impl Spec {
    /// Reads every `.toml` file under `folder`, and checks that all that they name exists.
    ///
    /// If it finds errors, it adds those that [`Spec::resolve`] finds in the rest.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let (folder, errors) = (folder.as_ref(), Diagnostics::default());
        Self::from_sources(folder, read_files(folder, &errors)?, errors)
    }

    /// The spec in files that lie under `folder`. `errors` has those from reading them.
    pub(crate) fn from_sources(
        folder: &Path,
        sources: Sources,
        errors: Diagnostics,
    ) -> Result<Self, Error> {
        let topics: Vec<Option<String>> =
            sources.files.iter().map(|(path, _)| topic(folder, path)).collect();
        let (documents, is_whole) = parse(&sources, &topics, &errors);
        check_version(&documents, &sources)?;
        // Entries that are missing altogether would be reported at every use.
        if !is_whole {
            errors.verdict(&sources)?;
        }
        let targets = target::read_targets(&documents, &topics, &errors);
        if errors.has_unreadable() || !(1..=Scope::CAPACITY).contains(&targets.processors.len()) {
            errors.verdict(&sources)?;
            return Err(Error::Missing { folder: folder.to_owned(), section: "processors" });
        }
        let mut spec =
            Self { sources: sources.clone(), targets: targets.clone(), ..Self::default() };
        let tables: Vec<Table<'_>> = roots(&documents, &targets, &errors).collect();
        let (mut families, mut singles) = (Map::default(), Map::default());
        for (table, _) in tables.iter().zip(&topics).filter(|(_, topic)| topic.is_none()) {
            for section in SINGLE_SECTIONS {
                let entry = table.key(section).map(|origin| origin.holding(()));
                entry
                    .into_iter()
                    .for_each(|it| add_entry(&mut singles, section.into(), it, &errors));
            }
            spec.read_sections(table);
            add_section(&mut families, table, "families");
        }
        for (table, topic) in tables.iter().zip(&topics) {
            if let Some(topic) = topic {
                table.take(VERSION_KEY);
                operation::read_operations(
                    table,
                    topic,
                    &spec.formats,
                    &families,
                    &mut spec.operations,
                );
            }
        }
        drop(tables);
        crate::check::check(&spec, &errors);
        if errors.count() > 0 {
            spec.clone().salvage(&errors);
            errors.verdict(&sources)?;
        }
        if !singles.contains_key("constants") {
            return Err(Error::Missing { folder: folder.to_owned(), section: "constants" });
        }
        Ok(spec)
    }

    fn read_sections(&mut self, file: &Table<'_>) {
        for section in target::SECTIONS.into_iter().chain([VERSION_KEY]) {
            file.take(section);
        }
        add_section(&mut self.files, file, "files");
        add_section(&mut self.sets, file, "sets");
        add_section(&mut self.types, file, "types");
        add_section(&mut self.roles, file, "roles");
        add_section(&mut self.formats, file, "formats");
        add_section(&mut self.layouts, file, "layouts");
        add_section(&mut self.parts, file, "parts");
        add_section(&mut self.shapes, file, "shapes");
        add_section(&mut self.traits, file, "traits");
        add_section(&mut self.modifiers, file, "modifiers");
        add_section(&mut self.immediates, file, "immediates");
        add_section(&mut self.names, file, "names");
        add_section(&mut self.records, file, "records");
        add_section(&mut self.figures, file, "figures");
        add_section(&mut self.groups, file, "groups");
        add_section(&mut self.glossaries, file, "glossaries");
        if let Some(constants) = file.get("constants") {
            self.constants = constants;
        }
        if let Some(names) = file.get("amd_xml") {
            self.amd_xml = names;
        }
        if let Some(behaviour) = file.get("behaviour") {
            self.behaviour = behaviour;
        }
        if let Some(common) = file.take("common").and_then(Node::table) {
            self.common.extend(clause::read_clauses(&common, clause::Holder::Other));
        }
    }
}

/// The generations and processors of this crate's own spec, as it was when the crate was built.
pub(crate) fn bundled_targets() -> Targets {
    let (table, _) = DeTable::parse_recoverable(include_str!("../../data/targets.toml"));
    target::read_targets(&[DeValue::Table(table.into_inner())], &[None], &Diagnostics::default())
}

fn read_files(folder: &Path, errors: &Diagnostics) -> Result<Sources, Error> {
    let mut files: Vec<(PathBuf, String)> = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let path =
            entry.as_ref().map_or_else(|error| error.path().unwrap_or(folder), |it| it.path());
        let path = path.to_owned();
        if path.strip_prefix(folder).is_ok_and(is_hidden) {
            continue;
        }
        entry.map_err(|error| Error::Io { path: path.clone(), cause: error.into() })?;
        if is_toml(&path) && !path.is_dir() {
            let bytes =
                std::fs::read(&path).map_err(|cause| Error::Io { path: path.clone(), cause })?;
            let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            if let Err(fault) = str::from_utf8(bytes) {
                let origin = Origin::new(files.len(), fault.valid_up_to()..fault.valid_up_to() + 1);
                errors.push(origin.error("this is not UTF-8: save the file in that encoding"));
            }
            files.push((path, String::from_utf8_lossy(bytes).into_owned()));
        }
    }
    if files.is_empty() { Err(Error::Empty(folder.to_owned())) } else { Ok(Sources { files }) }
}

/// Editors and archivers leave hidden files with the extension of a spec's.
pub(crate) fn is_hidden(path: &Path) -> bool {
    path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub(crate) fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
}

/// Each file's contents, or nothing after a syntax error; and whether only files of operations,
/// which no other file names, were lost.
fn parse<'a>(
    sources: &'a Sources,
    topics: &[Option<String>],
    errors: &Diagnostics,
) -> (Vec<DeValue<'a>>, bool) {
    let mut is_whole = true;
    let documents = sources.files.iter().enumerate().map(|(file, (_, text))| {
        let (table, faults) = DeTable::parse_recoverable(text);
        // The parser often stumbles several times over one mistake.
        let mut lines = BTreeSet::new();
        for fault in faults.iter().take(MOST_SYNTAX_ERRORS) {
            let span = fault.span().unwrap_or_default();
            if lines.insert(text.bytes().take(span.start).filter(|&byte| byte == b'\n').count()) {
                let is_range = text.as_bytes()[span.start.saturating_sub(1)..].starts_with(b"..");
                let message = if is_range { UNQUOTED_SCOPE } else { fault.message() };
                errors.push(Origin::new(file, span).error(message));
            }
        }
        is_whole &= faults.is_empty() || topics[file].is_some();
        DeValue::Table(if faults.is_empty() { table.into_inner() } else { DeTable::new() })
    });
    (documents.collect(), is_whole)
}

/// A spec in a later format gets one error, instead of one for each key that is new.
fn check_version(documents: &[DeValue<'_>], sources: &Sources) -> Result<(), Error> {
    let (targets, errors) = (Targets::default(), Diagnostics::default());
    for file in roots(documents, &targets, &errors) {
        match file.get::<At<u32>>(VERSION_KEY) {
            Some(At { value: 0, origin }) => errors.push(origin.error("versions count from 1")),
            Some(At { value, origin }) if value > FORMAT_VERSION => {
                errors.push(origin.error(format!(
                    "this file has version {value} of the spec format, and needs a newer gfxisa: \
                 this one reads only version {FORMAT_VERSION}"
                )))
            }
            _ => {}
        }
        file.rest();
    }
    errors.verdict(sources)
}

fn roots<'a>(
    documents: &'a [DeValue<'a>],
    targets: &'a Targets,
    errors: &'a Diagnostics,
) -> impl Iterator<Item = Table<'a>> {
    documents.iter().enumerate().filter_map(move |(file, value)| {
        Node { value, origin: Origin::new(file, 0..0), targets, errors }.table()
    })
}

/// The path of a file of operations within their folder, without the extension.
fn topic(folder: &Path, path: &Path) -> Option<String> {
    let inner = path.strip_prefix(folder.join(OPERATIONS)).ok()?.with_extension("");
    Some(inner.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}

/// Adds the entries of one of a file's sections to those of earlier files.
fn add_section<'a, T: Read>(all: &mut Map<At<T>>, file: &Table<'a>, section: &'a str) {
    for (key, node) in
        file.take(section).and_then(Node::table).map(|table| table.rest()).unwrap_or_default()
    {
        match node.read() {
            Some(value) => add_entry(all, key.value.into(), key.origin.holding(value), node.errors),
            None => node.errors.mark_unreadable(&key),
        }
    }
}

fn add_entry<T>(all: &mut Map<At<T>>, key: String, entry: At<T>, errors: &Diagnostics) {
    match all.get(&key) {
        Some(earlier) => errors.push(
            entry.origin.error(format!("`{key}` is defined twice")).clashing_with(earlier.origin),
        ),
        None => drop(all.insert(key, entry)),
    }
}
