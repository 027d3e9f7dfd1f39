//! `cargo xtask book`: lays out the pages as mdBook wants them, and runs it.

pub mod stage;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};

use crate::checkout;

const INSTALL: &str = "install it with `cargo install mdbook --locked --version '^0.5'`";
/// Every site of ours has this file.
const SITE_MARK: &str = "docs/reference/search-index.js";
/// What a host needs beside the pages, as when the folder is a checkout of a branch for them.
const KEPT: [&str; 2] = [".git", "CNAME"];

#[derive(clap::Args)]
pub struct Options {
    /// Take `README.md` and `docs/` from this folder, such as one that `gen --out` wrote
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Write the site to this folder, replacing an earlier one [default: target/book]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The mdBook program
    #[arg(long, value_name = "PATH", default_value = "mdbook")]
    mdbook: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let root = options.from.as_deref().unwrap_or(checkout());
    let docs = root.join("docs");
    let out = options.out.clone().unwrap_or_else(|| checkout().join("target/book"));
    let out = std::path::absolute(out).context("cannot use --out")?;
    let is_empty = !out.exists() || replaceable(&out).is_ok_and(|names| names.is_empty());
    let is_site = out.join(SITE_MARK).exists() && out.join("index.html").exists();
    ensure!(
        is_empty || is_site,
        "{} is neither empty nor a book: choose another folder",
        out.display()
    );
    ensure!(
        !out.starts_with(std::path::absolute(&docs)?),
        "--out must not lie in {}",
        docs.display()
    );

    // Follow a link, so that the stage lies on the site's own file system.
    let out = out.canonicalize().unwrap_or(out);
    ensure!(
        !root.canonicalize().is_ok_and(|root| root.starts_with(&out)),
        "--out must not hold the pages that the book is made from"
    );

    check_version(&options.mdbook)?;
    // Beside its place, so that the finished site can be moved there.
    let parent = out.parent().context("--out must not be the root")?;
    let stage = fs::create_dir_all(parent)
        .and_then(|()| tempfile::tempdir_in(parent))
        .with_context(|| format!("cannot write to {}", parent.display()))?;
    stage::lay_out(root, stage.path())?;
    let site = stage.path().join("site");
    let mut build = Command::new(&options.mdbook);
    build.arg("build").arg(stage.path()).arg("--dest-dir").arg(&site).env("MDBOOK_LOG", "warn");
    let status = build.status().context("cannot run mdBook")?;
    ensure!(status.success(), "mdBook failed: {status}");
    replace(&out, &site).with_context(|| format!("cannot replace {}", out.display()))?;
    eprintln!("open {}", out.join("index.html").display());
    Ok(())
}

/// The names in `folder`, but for those that are [`KEPT`].
fn replaceable(folder: &Path) -> io::Result<Vec<OsString>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| KEPT.iter().all(|kept| name != kept));
    Ok(names)
}

/// Moves what is in `site` to `out`. The folder itself stays, as a server or a shell may be in it.
fn replace(out: &Path, site: &Path) -> io::Result<()> {
    fs::create_dir_all(out)?;
    for old in replaceable(out)?.into_iter().map(|name| out.join(name)) {
        if old.is_dir() { fs::remove_dir_all(old)? } else { fs::remove_file(old)? }
    }
    replaceable(site)?.iter().try_for_each(|name| fs::rename(site.join(name), out.join(name)))
}

/// The search box relies on the page elements of one series of mdBook.
fn check_version(mdbook: &Path) -> Result<()> {
    let output = match Command::new(mdbook).arg("--version").output() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            bail!("cannot find `{}`: {INSTALL}, or name it with --mdbook", mdbook.display())
        }
        output => output.with_context(|| format!("cannot run `{}`", mdbook.display()))?,
    };
    let version = String::from_utf8_lossy(&output.stdout);
    ensure!(
        version.contains(" v0.5."),
        "the book needs mdBook 0.5, not `{}`: {INSTALL}",
        version.trim()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_mdbook_is_explained_and_other_files_are_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let mdbook = folder.path().join("absent");
        let options = Options { from: None, out: Some(folder.path().into()), mdbook };
        assert!(run(&options).unwrap_err().to_string().contains("cargo install mdbook"));
        fs::write(folder.path().join("notes.txt"), "mine").unwrap();
        assert!(run(&options).unwrap_err().to_string().contains("neither empty nor a book"));
    }

    fn folder_with(files: &[&str]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for path in files.iter().map(|file| folder.path().join(file)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        folder
    }

    #[test]
    fn a_new_site_replaces_the_pages_and_keeps_the_repository() {
        let out = folder_with(&[".git/HEAD", "CNAME", "old.html", "docs/old.html"]);
        replace(out.path(), folder_with(&["docs/new.html"]).path()).unwrap();
        let exists = |file| out.path().join(file).exists();
        assert_eq!([".git/HEAD", "CNAME", "docs/new.html"].map(exists), [true; 3]);
        assert_eq!(["old.html", "docs/old.html"].map(exists), [false; 2]);
    }

    #[test]
    fn a_site_does_not_replace_its_own_sources() {
        let out = folder_with(&["index.html", SITE_MARK, "isa/README.md"]);
        let (from, mdbook) = (Some(out.path().join("isa")), out.path().join("absent"));
        let error = run(&Options { from, out: Some(out.path().into()), mdbook }).unwrap_err();
        assert!(error.to_string().contains("must not hold the pages"), "{error}");
    }
}
