//! `cargo xtask import-xml`, which `docs/amd-xml.md` describes.

mod addition;
mod compare;
mod draft;
mod fields;
mod file;
mod ours;
mod report;
mod shape;
mod theirs;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use gfxisa_codegen::Dependencies;
use gfxisa_spec::model::{Scope, Targets};
use gfxisa_spec::xml::Document;
use gfxisa_spec::{Diagnostic, Spec};
use indexmap::IndexMap;

use addition::{Addition, Additions};
use compare::compare;
use draft::Draft;
use file::Newcomer;
use ours::Ours;

#[derive(clap::Args)]
pub struct Options {
    /// One of AMD's XML files, or an excerpt
    file: PathBuf,
    /// The generation that it describes, such as `rdna4`
    #[arg(long, value_name = "G")]
    generation: String,
    /// Add the new facts to the spec
    #[arg(long)]
    write: bool,
    /// The folder of another spec
    #[arg(long, value_name = "PATH")]
    spec: Option<PathBuf>,
    /// The first processor of a generation that the spec does not have yet, such as `gfx1300`
    /// [default: G-generic]
    #[arg(long, value_name = "NAME")]
    processor: Option<String>,
    /// The generation from which a new one starts [default: the one before it in its family]
    #[arg(long, value_name = "G")]
    like: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let document = Document::load(&options.file)?;
    let folder = &options.spec.clone().unwrap_or_else(crate::own_spec);
    let mut spec = Spec::load(folder)?;
    let original = Draft::read(folder)?;
    let mut draft = original.clone();
    match spec.targets.find_generation(&options.generation) {
        Ok(generation) => check_processor(&spec.targets, generation, options)?,
        Err(unknown) => {
            begin(&mut draft, &spec, &document, options, &unknown)?;
            spec = draft.load().context("cannot add the generation")?;
        }
    }
    let generation = find(&spec.targets, &options.generation)?;
    let like = options.like.as_deref().map(|like| find(&spec.targets, like)).transpose()?;
    let others = nearest_first(&spec.targets, generation, like);
    let name = spec.targets.generations.keys()[generation].clone();

    let mut out = String::new();
    if is_bare(&spec, generation)? {
        let like = *others.first().context("there is no generation to start from")?;
        let like = inherit(&mut draft, &spec.targets, generation, like)?;
        writeln!(
            out,
            "{name} is new: it starts with the registers, layouts and shapes of {like}."
        )?;
        spec = draft.load().with_context(|| format!("cannot start {name} from {like}"))?;
    } else if let Some(other) = described(&spec, &document, &name) {
        ensure!(!options.write, "the file describes {other}, so nothing was written to {name}");
        writeln!(out, "The file describes {other}, not {name}.")?;
    }

    let mut found = compare(&document, &spec.resolve()?, generation, &others);
    let (encodings, instructions) = (document.encodings.len(), document.instructions.len());
    writeln!(
        out,
        "Compared {encodings} encoding(s) and {instructions} instruction(s) with {name}."
    )?;
    if found.is_excerpt {
        writeln!(
            out,
            "This is an excerpt: an operation is missing only if its encoding does not list it."
        )?;
    }
    // Checking an edit takes seconds, so only do it if there is one.
    if options.write && found.additions.is_empty() && draft == original {
        writeln!(out, "There is nothing to add.")?;
    } else if options.write {
        let Added { draft, spec, count, refused } =
            add(&draft, &spec, generation, &found.additions)?;
        let resolved = spec.resolve()?;
        gfxisa_codegen::generate(&resolved, &Dependencies::Workspace).context(UNCHANGED)?;
        let files = draft.write(&original, folder)?;
        writeln!(out, "Added to {count} table(s) of operations, and changed {files} file(s).")?;
        refused.iter().try_for_each(|(table, why)| writeln!(out, "Left out {table}: {why}"))?;
        found = compare(&document, &resolved, generation, &others);
    }
    write!(out, "\n{}", found.report)?;
    match io::stdout().write_all(out.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// `--processor` may be given again, but adds nothing to a generation that exists.
fn check_processor(targets: &Targets, generation: usize, options: &Options) -> Result<()> {
    let Some(name) = &options.processor else { return Ok(()) };
    ensure!(
        targets.processors.get(&name.to_lowercase()).is_some_and(|it| it.generation == generation),
        "--processor only begins a new generation: add `{name}` to the spec's `processors` instead"
    );
    Ok(())
}

/// Adds the generation of which the spec says that it is `unknown`.
fn begin(
    draft: &mut Draft,
    spec: &Spec,
    document: &Document,
    options: &Options,
    unknown: &str,
) -> Result<()> {
    let name = options.generation.to_lowercase();
    if let Some(processor) = spec.targets.processors.get(&name) {
        let generation = &spec.targets.generations.keys()[processor.generation];
        bail!("`{name}` is a processor: its generation is `{generation}`");
    }
    // A slip of the finger must not begin a generation.
    let is_described = document.architecture.key() == name;
    let implied = is_described.then(|| format!("{name}-generic"));
    let processor =
        options.processor.as_deref().map(str::to_lowercase).or(implied).with_context(|| {
            format!(
                "{unknown}\nTo begin a new generation, name its first processor with --processor."
            )
        })?;
    let like = match &options.like {
        Some(like) => find(&spec.targets, like)?,
        None => (spec.targets.generations.values())
            .rposition(|generation| name.starts_with(&generation.family))
            .with_context(|| format!("`{name}` is of no known family: name one with --like"))?,
    };
    draft.add_generation(spec, &name, &processor, like)?;
    // The name by which the next import knows the file, unless that is another generation's.
    if owner(spec, document).is_none() {
        draft.add_architecture(&name, &document.architecture)?;
    }
    Ok(())
}

/// Whether a generation has nothing but its name and processors.
fn is_bare(spec: &Spec, generation: usize) -> Result<bool> {
    let scope = spec.targets.generation_scope(generation);
    let has_operations = spec.operations.values().any(|it| it.scope() & scope != Scope::NONE);
    Ok(!has_operations && Ours::new(&spec.resolve()?, generation).layouts.is_empty())
}

/// Gives `generation` all that `like` has but operations, and returns the name of that.
fn inherit(draft: &mut Draft, targets: &Targets, generation: usize, like: usize) -> Result<String> {
    let processor = targets.processors.get_index_of(&targets.generations[like].default.value);
    draft.inherit(Newcomer { targets, generation }, processor.unwrap_or_default())?;
    Ok(targets.generations.keys()[like].clone())
}

/// The generation of the spec that the file says it describes.
fn owner(spec: &Spec, document: &Document) -> Option<String> {
    let mut known = spec.amd_xml.architectures.iter();
    let named = known.find(|(_, it)| it.name == document.architecture.name);
    let key = named.map_or_else(|| document.architecture.key(), |(key, _)| key.clone());
    spec.targets.generations.contains_key(&key).then_some(key)
}

/// What the file describes, if that is known not to be the generation `name`.
fn described(spec: &Spec, document: &Document, name: &str) -> Option<String> {
    match owner(spec, document) {
        Some(owner) => Some(owner).filter(|owner| owner != name),
        None => (spec.amd_xml.architectures.contains_key(name))
            .then(|| format!("`{}`", document.architecture.name)),
    }
}

const UNCHANGED: &str = "the new facts would break the spec, so nothing was written";

fn find(targets: &Targets, name: &str) -> Result<usize> {
    targets.find_generation(name).map_err(|message| anyhow!(message))
}

/// The other generations: `like`, then the earlier ones of the family, its later ones and the rest.
fn nearest_first(targets: &Targets, generation: usize, like: Option<usize>) -> Vec<usize> {
    let family = |place: usize| &targets.generations[place].family;
    let mut others: Vec<usize> =
        (0..targets.generations.len()).filter(|&it| it != generation).collect();
    others.sort_by_key(|&other| {
        let is_kin = family(other) == family(generation);
        (Reverse((Some(other) == like, is_kin, other < generation)), other.abs_diff(generation))
    });
    others
}

/// A topic and a key in its file. Families in two files may have the same key.
type Table<'a> = (&'a str, &'a str);

struct Added {
    draft: Draft,
    spec: Spec,
    count: usize,
    /// The tables that were left as they are, each with the reason.
    refused: BTreeMap<String, String>,
}

/// Makes the additions, leaving out those that the spec's checks object to.
fn add(start: &Draft, spec: &Spec, generation: usize, additions: &Additions) -> Result<Added> {
    let newcomer = Newcomer { targets: &spec.targets, generation };
    let mut tables: IndexMap<Table<'_>, Vec<&Addition>> = IndexMap::new();
    additions.values().for_each(|it| tables.entry((&it.topic, &it.table)).or_default().push(it));
    let mut refused = BTreeMap::new();
    loop {
        let mut draft = start.clone();
        tables.retain(|&(_, table), additions| {
            let fault = draft.add(spec, newcomer, additions).err();
            fault.map(|fault| refused.insert(table.to_owned(), fault.to_string())).is_none()
        });
        let edited = draft.load().context(UNCHANGED)?;
        let Err(error) = edited.resolve() else {
            return Ok(Added { draft, spec: edited, count: tables.len(), refused });
        };
        let before = tables.len();
        if let gfxisa_spec::Error::Invalid { diagnostics, .. } = &error {
            for diagnostic in diagnostics {
                let mut suspects = suspects(&edited, diagnostic).into_iter();
                let place =
                    suspects.find_map(|suspect| tables.keys().position(|it| *it == suspect));
                if let Some(((_, table), _)) = place.and_then(|it| tables.shift_remove_index(it)) {
                    refused.insert(table.to_owned(), diagnostic.message.clone());
                }
            }
        }
        if tables.len() == before {
            return Err(error).context(UNCHANGED);
        }
    }
}

/// The tables of operations that a mistake may come from: the one in which it lies, and those that
/// it names.
fn suspects<'a>(spec: &'a Spec, diagnostic: &Diagnostic) -> Vec<Table<'a>> {
    let earlier = spec.operations.iter().filter(|(_, it)| it.origin <= diagnostic.origin);
    let holder = earlier.max_by_key(|(_, it)| it.origin);
    let holder = holder.filter(|(_, it)| it.origin.shares_file(diagnostic.origin));
    let text = format!("{diagnostic:?}");
    let named = spec.operations.iter().filter(|(key, _)| text.contains(&format!("`{key}`")));
    holder
        .into_iter()
        .chain(named)
        .map(|(key, it)| (it.value.topic.as_str(), it.value.family.as_deref().unwrap_or(key)))
        .collect()
}
