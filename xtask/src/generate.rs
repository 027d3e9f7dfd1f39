//! `cargo xtask gen`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use gfxisa_codegen::Dependencies;
use gfxisa_spec::Spec;

use crate::{checkout, header, own_spec, replacement};

#[derive(clap::Args)]
pub struct Options {
    /// Write nothing, and fail if any file is not up to date
    #[arg(long)]
    check: bool,
    /// The folder of another spec, or one of AMD's XML files
    #[arg(long, value_name = "PATH", requires = "out")]
    spec: Option<PathBuf>,
    /// Put `generated/` and `docs/reference/` in this folder instead of the checkout
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Depend on this released version of the hand-written crates, not on this checkout
    #[arg(long, value_name = "VERSION", requires = "out")]
    core_version: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let spec = load(options.spec.as_deref())?;
    let root = options.out.as_deref().unwrap_or(checkout());
    let in_checkout = root.canonicalize().ok() == checkout().canonicalize().ok();
    let dependencies = match &options.core_version {
        _ if in_checkout => Dependencies::Workspace,
        Some(version) => Dependencies::Version(version.clone()),
        None => Dependencies::Checkout(checkout().into()),
    };
    let output = gfxisa_codegen::generate(&spec.resolve()?, &dependencies)?;
    let total = output.files().count() + usize::from(in_checkout);
    // The header follows from no spec, so only the checkout has one.
    let (header, header_path) =
        (in_checkout.then(header::generate).transpose()?, root.join(header::PATH));
    let new_header =
        header.filter(|new| !fs::read_to_string(&header_path).is_ok_and(|old| old == *new));
    if !options.check {
        let changed = output.write(root)?.len() + usize::from(new_header.is_some());
        if let Some(text) = new_header {
            fs::create_dir_all(header_path.parent().unwrap_or(root))
                .and_then(|()| replacement::write(&header_path, &text))
                .with_context(|| format!("cannot write {}", header::PATH))?;
        }
        eprintln!("{total} generated files, {changed} changed");
        return Ok(());
    }
    let mut differences: Vec<String> =
        output.differences(root)?.iter().map(ToString::to_string).collect();
    differences.extend(new_header.map(|_| format!("{} differs", header::PATH)));
    if !differences.is_empty() {
        differences.iter().for_each(|difference| eprintln!("{difference}"));
        bail!("{} generated file(s) are out of date: run `cargo xtask gen`", differences.len());
    }
    eprintln!("{total} generated files are up to date");
    Ok(())
}

/// The spec that `--spec` names, or else the checkout's. Says what an XML file lacks.
pub fn load(path: Option<&Path>) -> Result<Spec> {
    let spec = match path.unwrap_or(&own_spec()) {
        path if is_xml(path) => Spec::load_xml(path)?,
        folder => Spec::load(folder)?,
    };
    spec.caveats().for_each(|caveat| eprintln!("note: {caveat}"));
    Ok(spec)
}

fn is_xml(path: &Path) -> bool {
    let ends_in = |ending| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
    if path.exists() { !path.is_dir() && !ends_in("toml") } else { ends_in("xml") }
}
