//! Brings in other files.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::macros::Macros;
use super::{Done, Fault, Program, Reader, Stop};
use crate::text::{Caller, Site, Text};

/// Code that takes the place of a kernel's in a listing.
#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    pub source: &'a str,
    /// The labels of the listing around it.
    pub taken: &'a foldhash::HashSet<String>,
}

impl Program<'_> {
    pub(super) fn include(&mut self, reader: &mut Reader<'_>) -> Done {
        if let Some(Replacement { source, .. }) = self.replacement.filter(|_| self.depth == 0) {
            reader.cursor.string()?;
            return self.replace(reader, source);
        }
        let mut file = self.file(reader)?;
        // A little more than there is room for shows that it is too long. UTF-16 may shrink to a half.
        let content =
            encoding_rs::UTF_8.decode(&file.read(2 * self.limits.text_room + 4)?).0.into_owned();
        let path = file.path;
        if let Some((_, message)) = crate::version::refusal(&content) {
            return reader.refuse(format!("{path:?}: {message}"));
        }
        let caller = Caller { site: reader.head_site(), role: "in the file that is included here" };
        let name = path.display().to_string().into();
        self.read_nested(
            reader,
            &Text::source(content, reader.text.syntax, Some(name), Some(caller)),
        )
    }

    /// Reads a kernel's new code, whose macros and `.end` do not reach beyond it.
    fn replace(&mut self, reader: &Reader<'_>, source: &str) -> Done {
        // The user never sees the listing, so messages do not lead back to it.
        let site = Site { text: Text::new(source.into(), None, 1, None), span: 0..0 };
        let ((section, start), wave) = (self.sections.end(), self.isa.wave());
        self.read_nested(reader, &site.text)?;
        self.macros = Macros::default();
        if !self.reports.has_errors() {
            self.stop = Stop::No;
            if self.sections.get(section).size() == start {
                self.reports.warn(site.clone(), "this gives the kernel no code");
            }
        }
        if self.isa.wave() != wave {
            self.reports.warn(
                site.clone(),
                format!("the kernel's descriptor still says wave{}", wave.lanes()),
            );
        }
        self.object.patched = Some((site, section, start));
        Ok(())
    }

    /// `.incbin "FILE", SKIP, COUNT`
    pub(super) fn include_bytes(&mut self, reader: &mut Reader<'_>) -> Done {
        const CHUNK: u64 = 1 << 20;
        let mut file = self.file(reader)?;
        let length = file.attempt(|it| it.metadata())?.len();
        let has_skip = reader.cursor.eat(b',') && reader.cursor.byte(0) != b',';
        let skip = if has_skip { self.integer_in(reader, 0, length as i64)? } else { 0 };
        let has_count = reader.cursor.eat(b',');
        let mut wanted =
            if has_count { self.integer_in(reader, 0, i64::MAX)? } else { i64::MAX } as u64;
        file.attempt(|it| it.seek(SeekFrom::Start(skip as u64)))?;
        loop {
            let bytes = file.read(wanted.min(CHUNK))?;
            if bytes.is_empty() {
                return Ok(());
            }
            wanted -= bytes.len() as u64;
            self.spend(reader, bytes.len() as u64)?;
            self.append(reader, &bytes)?;
        }
    }

    /// Opens the file whose name comes next.
    fn file(&mut self, reader: &mut Reader<'_>) -> Done<Opened> {
        let start = reader.cursor.at;
        let name = reader.cursor.data_string(reader.text.syntax)?;
        let name = String::from_utf8_lossy(&name).into_owned();
        self.count_file(reader)?;
        if self.options.folders.is_empty() {
            return reader
                .refuse("this assembler may not read files: give it a folder with `include_from`");
        }
        let Some(path) = self
            .options
            .folders
            .iter()
            .map(|folder| folder.join(&name))
            .find(|path| path.is_file())
        else {
            let shown = |folder: &PathBuf| {
                format!("{:?}", if folder.as_os_str().is_empty() { Path::new(".") } else { folder })
            };
            let folders: Vec<String> = self.options.folders.iter().map(shown).collect();
            return reader
                .refuse_since(start, format!("there is no such file in {}", folders.join(" or ")));
        };
        let span = reader.cursor.since(start);
        let file = File::open(&path).map_err(|cause| unreadable(&path, &span, &cause))?;
        self.reports.files.insert(path.clone());
        Ok(Opened { file, path, span })
    }
}

struct Opened {
    file: File,
    path: PathBuf,
    /// Where the source names it.
    span: Range<usize>,
}

impl Opened {
    fn attempt<T>(&mut self, work: impl FnOnce(&mut File) -> io::Result<T>) -> Done<T> {
        work(&mut self.file).map_err(|cause| unreadable(&self.path, &self.span, &cause))
    }

    /// Its next bytes, up to `most`.
    fn read(&mut self, most: u64) -> Done<Vec<u8>> {
        let mut bytes = Vec::new();
        self.attempt(|file| file.take(most).read_to_end(&mut bytes)).map(|_| bytes)
    }
}

fn unreadable(path: &Path, span: &Range<usize>, cause: &io::Error) -> Fault {
    Fault::Said(span.clone(), format!("cannot read {path:?}: {cause}"))
}
