//! gfxisa's own spec, as it was when this crate was built.

use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, DirEntry, include_dir};

use crate::diagnostic::Diagnostics;
use crate::{Error, Sources, Spec};

static DATA: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/data");

impl Spec {
    /// gfxisa's own spec. It reads no file.
    pub fn bundled() -> Result<Self, Error> {
        Self::from_sources(Path::new(""), Sources { files: files(&DATA) }, Diagnostics::default())
    }
}

/// Writes the files of gfxisa's own spec to `folder`, which must be new or empty.
pub fn copy_bundled(folder: impl AsRef<Path>) -> io::Result<()> {
    let folder = folder.as_ref();
    fs::create_dir_all(folder)?;
    if fs::read_dir(folder)?.next().is_some() {
        let message = format!("{} is not empty", folder.display());
        return Err(io::Error::new(io::ErrorKind::DirectoryNotEmpty, message));
    }
    DATA.extract(folder)
}

/// The spec's files below `folder`, in the order of their paths.
fn files(folder: &Dir<'_>) -> Vec<(PathBuf, String)> {
    let mut all = Vec::new();
    for entry in folder.entries().iter().filter(|entry| !crate::load::is_hidden(entry.path())) {
        match entry {
            DirEntry::Dir(inner) => all.extend(files(inner)),
            DirEntry::File(file) if crate::load::is_toml(file.path()) => {
                all.push((file.path().into(), String::from_utf8_lossy(file.contents()).into()));
            }
            DirEntry::File(_) => {}
        }
    }
    all.sort();
    all
}
