//! The folder that mdBook builds: its settings, the pages and their list.
//!
//! The pages lie as they do in the checkout, so the same links work in both.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::checkout;

const FRONT: &str = "README.md";
const REFERENCE: &str = "docs/reference/";
/// The reference's part of the sidebar, which the generator writes.
const REFERENCE_LIST: &str = "docs/reference/SUMMARY.md";
/// The front page of a book that has no README.
const BARE_FRONT: &str = "# Instruction sets

Open the [reference](docs/reference/README.md), or press `/` to search.
";

/// Fills `stage` with the files of `book/`, and its `src/` with the pages below `root`.
pub fn lay_out(root: &Path, stage: &Path) -> Result<()> {
    let reference =
        read(&root.join(REFERENCE_LIST)).context("`cargo xtask gen` has not written there")?;
    let source = stage.join("src");
    copy(&checkout().join("book"), stage)?;
    copy(&root.join("docs"), &source.join("docs"))?;
    fs::write(source.join(FRONT), BARE_FRONT)?;
    for entry in fs::read_dir(root)? {
        let name = entry?.file_name();
        if name == FRONT || name.to_string_lossy().starts_with("LICENSE") {
            copy(&root.join(&name), &source.join(&name))?;
        }
    }
    let pages = pages(&source)?;
    for path in pages.iter().map(String::as_str).chain([FRONT]) {
        // mdBook would show a byte order mark as text, and miss the heading after it.
        fs::write(source.join(path), read(&source.join(path))?)?;
    }
    Ok(fs::write(source.join("SUMMARY.md"), sidebar(&source, pages, &reference)?)?)
}

/// The reference, then the manual in the order of the README's tables. Pages that neither names
/// come last in their part, so no page is ever missing.
fn sidebar(source: &Path, mut pages: Vec<String>, reference: &str) -> Result<String> {
    let front = read(&source.join(FRONT))?;
    let tables: String = front.lines().filter(|line| line.starts_with('|')).collect();
    pages.sort_by_key(|path| tables.find(&format!("]({path}")).unwrap_or(usize::MAX));

    let listed = reference.lines().filter_map(|line| line.strip_suffix(')')?.rsplit_once("]("));
    let mut reference = String::new();
    for (title, path) in listed {
        pages.retain(|page| page.strip_prefix(REFERENCE) != Some(path));
        reference += &format!("{title}]({REFERENCE}{path})\n");
    }
    let mut manual = String::new();
    for path in pages {
        let text = read(&source.join(&path))?;
        let title = text.lines().find_map(|line| line.strip_prefix("# ")).unwrap_or(&path);
        let part = if path.starts_with(REFERENCE) { &mut reference } else { &mut manual };
        *part += &format!("- [{title}](<{path}>)\n");
    }
    let parts = [("Reference", reference), ("Manual", manual)].into_iter();
    let parts = parts.filter(|(_, list)| !list.is_empty());
    let parts: String = parts.map(|(title, list)| format!("\n# {title}\n\n{list}")).collect();
    Ok(format!("# Summary\n\n[Introduction]({FRONT})\n{parts}"))
}

/// The paths of the Markdown pages in `docs/`, as links spell them.
fn pages(source: &Path) -> Result<Vec<String>> {
    let mut pages = Vec::new();
    for entry in WalkDir::new(source.join("docs")).sort_by_file_name() {
        let path = entry?.path().strip_prefix(source)?.to_string_lossy().replace('\\', "/");
        if path.ends_with(".md") && path != REFERENCE_LIST {
            pages.push(path);
        }
    }
    Ok(pages)
}

fn read(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path);
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// Copies a file or a folder.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).follow_links(true) {
        let entry = entry?;
        let place = to.iter().chain(entry.path().strip_prefix(from)?).collect::<PathBuf>();
        let copied = match entry.file_type().is_dir() {
            true => fs::create_dir_all(place),
            false => fs::copy(entry.path(), place).map(drop),
        };
        copied.with_context(|| format!("cannot copy {}", entry.path().display()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sidebar of a book made of these files.
    fn sidebar_of(files: &[(&str, &str)]) -> Result<String> {
        let [root, stage] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        fs::create_dir_all(root.path().join(REFERENCE)).unwrap();
        files.iter().for_each(|(path, text)| fs::write(root.path().join(path), text).unwrap());
        lay_out(root.path(), stage.path())?;
        read(&stage.path().join("src/SUMMARY.md"))
    }

    const LIST: (&str, &str) = (REFERENCE_LIST, "# Reference\n\n- [A](a.md)\n  - [B](b.md)\n");

    #[test]
    fn the_readmes_table_orders_the_manual_and_no_page_is_left_out() {
        let sidebar = sidebar_of(&[
            (FRONT, "See [b](docs/b.md).\n\n| [z](docs/z.md#top) |\n|---|\n| [b](docs/b.md) |\n"),
            ("docs/a page.md", "No heading.\n"),
            ("docs/b.md", "\u{feff}# Größe\r\n"),
            ("docs/z.md", "# Zed\n"),
            ("docs/reference/a.md", "# The first\n"),
            ("docs/reference/b.md", "# The second\n"),
            ("docs/reference/c.md", "# The third\n"),
            LIST,
        ]);
        let expected = "# Summary

[Introduction](README.md)

# Reference

- [A](docs/reference/a.md)
  - [B](docs/reference/b.md)
- [The third](<docs/reference/c.md>)

# Manual

- [Zed](<docs/z.md>)
- [Größe](<docs/b.md>)
- [docs/a page.md](<docs/a page.md>)
";
        assert_eq!(sidebar.unwrap(), expected);
    }

    #[test]
    fn a_book_needs_a_reference_but_no_manual() {
        assert!(!sidebar_of(&[LIST]).unwrap().contains("Manual"));
        assert!(sidebar_of(&[]).unwrap_err().to_string().contains("cargo xtask gen"));
    }
}
