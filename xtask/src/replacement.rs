//! Replaces files so that a failure leaves the old ones whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

/// A file's new text, which is written beside it.
#[must_use]
pub struct Replacement(NamedTempFile, PathBuf);

impl Replacement {
    pub fn new(path: &Path, text: &str) -> io::Result<Self> {
        let path = path.canonicalize().or_else(|_| path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::Builder::new().make_in(folder, |it| File::create_new(it))?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        Ok(Self(file, path))
    }

    pub fn finish(self) -> io::Result<()> {
        Ok(self.0.persist(self.1).map(drop)?)
    }
}

/// Replaces one file. A device or a pipe stays what it is.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    match path.metadata().is_ok_and(|old| !old.is_file()) {
        true => fs::write(path, text),
        false => Replacement::new(path, text)?.finish(),
    }
}
