//! A spec's files in memory, where they are edited and checked before any is written.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gfxisa_spec::Spec;
use gfxisa_spec::xml::Architecture;
use toml_edit::{Array, Key, Value};
use walkdir::WalkDir;

use super::addition::{Addition, Base};
use super::file::{File, Newcomer};
use crate::replacement::Replacement;

const OPERATIONS: &str = "operations";
const ARCHITECTURES: &[&str] = &["amd_xml", "architectures"];
/// The tables whose keys name generations without being scopes.
const UNSCOPED: [&[&str]; 4] = [&["features"], &["generations"], &["processors"], ARCHITECTURES];
/// AMD's descriptions are not ours to take.
const NO_SUMMARY: &str = "TODO: write a summary.";

#[derive(Clone, PartialEq)]
pub struct Draft {
    /// By their paths within the spec's folder.
    files: BTreeMap<PathBuf, File>,
}

impl Draft {
    pub fn read(folder: &Path) -> Result<Self> {
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let mut files = BTreeMap::new();
        for entry in WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_shown) {
            let path = entry?.into_path();
            if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) && path.is_file()
            {
                let text = fs::read_to_string(&path)
                    .with_context(|| format!("cannot read {}", path.display()))?;
                files.insert(path.strip_prefix(folder)?.to_owned(), File(text));
            }
        }
        Ok(Self { files })
    }

    pub fn load(&self) -> Result<Spec> {
        let folder = tempfile::tempdir()?;
        for (path, File(text)) in &self.files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
            fs::write(path, text)?;
        }
        Ok(Spec::load(folder.path())?)
    }

    /// Replaces the files that differ from `original`, once all are ready. Returns how many.
    pub fn write(&self, original: &Self, folder: &Path) -> Result<usize> {
        let changed = self.files.iter().filter(|(path, file)| original.files[*path].0 != file.0);
        let ready = changed.map(|(path, File(text))| Replacement::new(&folder.join(path), text));
        let ready = ready.collect::<Result<Vec<_>, _>>();
        let ready = ready.with_context(|| format!("cannot write in {}", folder.display()))?;
        let count = ready.len();
        ready.into_iter().try_for_each(Replacement::finish)?;
        Ok(count)
    }

    /// Adds a generation that follows the last of its family, with one processor like `like`'s.
    pub fn add_generation(
        &mut self,
        spec: &Spec,
        name: &str,
        processor: &str,
        like: usize,
    ) -> Result<()> {
        let (generations, processors) = (&spec.targets.generations, &spec.targets.processors);
        let like = &generations[like];
        let last =
            generations.iter().rfind(|(_, it)| it.family == like.family).map_or("", |it| it.0);
        let sizes: Array = like.wave_sizes.iter().map(|&size| i64::from(size)).collect();
        let [title, family, default] =
            [&name.to_uppercase(), &like.family, processor].map(Value::from);
        let table = format!(
            "\n[generations.{}]\ntitle = {title}\nfamily = {family}\nwave_sizes = {sizes}\ndefault = {default}",
            Key::new(name)
        );
        self.section("generations")?.insert_after(&["generations", last], &table)?;
        let features: Array =
            processors[&like.default.value].features.iter().map(|it| &it.value).collect();
        let features =
            if features.is_empty() { String::new() } else { format!(", features = {features}") };
        let line = format!(
            "\n{} = {{ generation = {}{features} }}",
            Key::new(processor),
            Value::from(name)
        );
        self.section("processors")?.insert_after(&["processors"], &line)
    }

    /// Keeps AMD's name and number for a new generation, if the spec has a place for them.
    pub fn add_architecture(
        &mut self,
        generation: &str,
        architecture: &Architecture,
    ) -> Result<()> {
        let (key, name, id) =
            (Key::new(generation), Value::from(&architecture.name), architecture.id);
        let line = format!("{key} = {{ name = {name}, id = {id} }}");
        let file = self.files.values_mut().find(|file| file.has(ARCHITECTURES));
        file.map_or(Ok(()), |file| file.insert_after(ARCHITECTURES, &line))
    }

    fn section(&mut self, name: &str) -> Result<&mut File> {
        self.files
            .values_mut()
            .rfind(|file| file.has(&[name]))
            .with_context(|| format!("no `{name}`"))
    }

    /// Gives the newcomer all that `processor` has, except operations.
    pub fn inherit(&mut self, newcomer: Newcomer<'_>, processor: usize) -> Result<()> {
        let mut files = self.files.iter_mut().filter(|(path, _)| !path.starts_with(OPERATIONS));
        files.try_for_each(|(_, file)| {
            file.inherit(newcomer, processor, &|path| !UNSCOPED.contains(&path))
        })
    }

    /// Makes all the additions to one table, or none.
    pub fn add(
        &mut self,
        spec: &Spec,
        newcomer: Newcomer<'_>,
        additions: &[&Addition],
    ) -> Result<()> {
        let Some(first) = additions.first() else { return Ok(()) };
        let path = Path::new(OPERATIONS).join(format!("{}.toml", first.topic));
        let original =
            self.files.get_mut(&path).with_context(|| format!("no {}", path.display()))?;
        let mut file = original.clone();
        let mut opcodes = BTreeMap::new();
        for addition in additions {
            let offset = family_offset(spec, newcomer, &file, addition);
            for (format, opcode) in &addition.opcodes {
                let opcode = i64::from(*opcode) - offset;
                if opcode < 0 || *opcodes.entry(format).or_insert(opcode) != opcode {
                    bail!("the file spaces this family's opcodes otherwise");
                }
            }
        }
        let table = first.table.as_str();
        match &first.base {
            Base::Present => {}
            &Base::Inherited { processor, is_renamed } => {
                if additions.iter().any(|it| {
                    it.table != it.key
                        && matches!(it.base, Base::Inherited { is_renamed: true, .. })
                }) {
                    bail!("the file renames members of this family");
                }
                let is_own =
                    |key: &str| spec.formats.contains_key(key) || is_renamed && key == "name";
                file.inherit(newcomer, processor, &|path| {
                    path[0] == table && path.get(1).is_none_or(|key| !is_own(key))
                })?;
                if is_renamed && first.name != first.key {
                    file.set(newcomer, [table, "name"], &first.name.as_str().into())?;
                }
            }
            Base::Drafted { model, shape, traits } => {
                let mut lines =
                    format!("# Drafted after {model}: check the shape and the traits.\n");
                let [summary, shape] = [NO_SUMMARY, shape].map(Value::from);
                lines += &format!("[{}]\nsummary = {summary}\nshape = {shape}\n", Key::new(table));
                if !traits.is_empty() {
                    lines += &format!("traits = {}\n", traits.iter().collect::<Array>());
                }
                if first.name != first.key {
                    lines += &format!("name = {}\n", Value::from(&first.name));
                }
                file.append(&lines);
            }
        }
        for alias in first.aliases.iter().filter(|_| first.table == first.key) {
            file.push(newcomer, [table, "aliases"], alias)?;
        }
        for (format, opcode) in opcodes {
            file.set(newcomer, [table, format], &format!("{opcode:#04x}").parse()?)?;
        }
        *original = file;
        Ok(())
    }
}

/// How far a member's opcodes lie beyond those that its family's table gives.
fn family_offset(spec: &Spec, newcomer: Newcomer<'_>, file: &File, addition: &Addition) -> i64 {
    let offset = || {
        let (format, opcodes) =
            spec.operations.get(&addition.key)?.opcodes.iter().find(|it| !it.1.0.is_empty())?;
        let (scope, opcode) = opcodes.0.first()?;
        let processor = (0..spec.targets.processors.len()).find(|&it| scope.contains(it))?;
        Some(
            i64::from(opcode.value)
                - file.number(newcomer, [&addition.table, format], processor)?,
        )
    };
    if addition.table == addition.key { 0 } else { offset().unwrap_or(0) }
}
