//! Input and output files, where `-` is the standard stream.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// ROCm's libraries have more than a gigabyte.
const LARGEST_FILE: u64 = 4 << 30;
/// A stream shows its size only by filling memory.
const LARGEST_STREAM: u64 = 512 << 20;

/// Makes a write past `ulimit -f` fail as on a full disk. Otherwise a signal would end the process.
pub fn survive_size_limit() {
    // A valid signal cannot be refused.
    #[cfg(unix)]
    {
        use std::sync::{Arc, atomic::AtomicBool};
        _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::<AtomicBool>::default());
    }
}

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call an input.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = match is_standard(path) {
        true => read_all(io::stdin(), 0, LARGEST_STREAM),
        false => File::open(path).and_then(|file| match file.metadata()? {
            it if !it.is_file() => read_all(file, 0, LARGEST_STREAM),
            it if it.len() > LARGEST_FILE => Err(too_large(LARGEST_FILE)),
            it => read_all(file, it.len(), LARGEST_FILE),
        }),
    };
    read.with_context(|| format!("cannot read {}", name(path)))
}

fn read_all(mut input: impl Read, expected: u64, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(expected as usize)?;
    input.by_ref().take(most).read_to_end(&mut bytes)?;
    let has_more = bytes.len() as u64 == most && input.read(&mut [0])? != 0;
    if has_more { Err(too_large(most)) } else { Ok(bytes) }
}

fn too_large(most: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it has more than {} MiB", most >> 20))
}

/// UTF-8, unless a byte order mark says otherwise.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// As [`text`], with no copy of a file that is UTF-8 already.
pub fn into_text(mut bytes: Vec<u8>) -> String {
    let length = match text(&bytes) {
        Cow::Borrowed(text) => text.len(),
        Cow::Owned(text) => return text,
    };
    bytes.drain(..bytes.len() - length);
    String::from_utf8(bytes).unwrap_or_default()
}

/// The one name of the file that an output goes to. A stream or a device has none.
pub fn destination(path: &Path) -> io::Result<Option<PathBuf>> {
    if is_standard(path) {
        return Ok(None);
    }
    match fs::metadata(path) {
        Ok(existing) if existing.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) => existing.is_file().then(|| path.canonicalize()).transpose(),
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        // A link to a file that is yet to be made.
        Err(_) if let Ok(to) = path.read_link() => {
            destination(&std::path::absolute(path)?.with_file_name(to))
        }
        Err(cause) => {
            let names_folder = path.to_string_lossy().ends_with(std::path::is_separator);
            let path = std::path::absolute(path)?;
            let parts = path.parent().zip(path.file_name()).filter(|_| !names_folder);
            let (folder, name) = parts.ok_or(cause)?;
            Ok(Some(folder.canonicalize()?.join(name)))
        }
    }
}

/// Refuses an output that would take the place of this input.
pub fn spare(input: &Path, output: &Path) -> Result<()> {
    let file = |path| destination(path).ok().flatten().filter(|it| it.exists());
    ensure!(
        file(input).is_none_or(|input| Some(input) != file(output)),
        "{} is both an input and an output: choose another output",
        output.display()
    );
    Ok(())
}

/// Finds out whether [`write()`] could replace the file at a [`destination`].
pub fn probe(destination: &Path) -> io::Result<()> {
    tempfile::tempfile_in(destination.parent().unwrap_or(destination)).map(drop)
}

/// A file without a name. It lies beside `output` if it can, since the temporary folder may be memory.
pub fn scratch(output: &Path) -> io::Result<File> {
    match destination(output)?.as_deref().and_then(Path::parent) {
        Some(folder) => tempfile::tempfile_in(folder),
        None => tempfile::tempfile(),
    }
}

/// Replaces a file only once all of it is written.
pub fn write(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    Draft::new(path, contents)?.finish()
}

/// An output that is written, and has not yet replaced its file. A stream or a device has it at once.
#[must_use]
pub struct Draft(Option<(NamedTempFile, PathBuf)>);

impl Draft {
    pub fn new(
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        if is_standard(path) {
            let mut out = io::stdout().lock();
            return Ok(contents(&mut out).and_then(|()| out.flush()).map(|()| Self(None))?);
        }
        Self::beside(path, contents).with_context(|| format!("cannot write {}", path.display()))
    }

    fn beside(
        path: &Path,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        let Some(path) = destination(path)? else {
            // A device or a pipe must stay what it is.
            return contents(&mut File::create(path)?).map(|()| Self(None));
        };
        // Unlike the default for temporary files, this gives the permissions that a new file gets.
        let create = |path: &Path| File::create_new(path);
        let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
        if let Ok(existing) = fs::metadata(&path) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        contents(file.as_file_mut())?;
        Ok(Self(Some((file, path))))
    }

    pub fn finish(self) -> Result<()> {
        let Some((file, path)) = self.0 else { return Ok(()) };
        let moved = file.persist(&path).map(drop).map_err(|failure| failure.error);
        moved.with_context(|| format!("cannot write {}", path.display()))
    }
}
