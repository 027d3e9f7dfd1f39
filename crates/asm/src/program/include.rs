//! Brings in other files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::macros::Macros;
use super::{Done, Program, Reader, Stop};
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
        let (path, bytes) = self.file(reader)?;
        let content = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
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
            if self.sections.all[section as usize].size() == start {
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
        let (_, bytes) = self.file(reader)?;
        self.spend(reader, bytes.len() as u64)?;
        let has_skip = reader.cursor.eat(b',') && reader.cursor.byte(0) != b',';
        let rest = &bytes
            [if has_skip { self.integer_in(reader, 0, bytes.len() as i64)? as usize } else { 0 }..];
        let count = if reader.cursor.eat(b',') {
            self.integer_in(reader, 0, i64::MAX)? as usize
        } else {
            rest.len()
        };
        self.append(reader, &rest[..count.min(rest.len())])
    }

    /// Reads the file whose name comes next, or a little more of it than there is room for.
    fn file(&mut self, reader: &mut Reader<'_>) -> Done<(PathBuf, Vec<u8>)> {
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
        let mut bytes = Vec::new();
        match File::open(&path).and_then(|file| {
            file.take(self.limits.data_room.max(self.limits.text_room) + 1).read_to_end(&mut bytes)
        }) {
            Ok(_) => {
                self.reports.files.insert(path.clone());
                Ok((path, bytes))
            }
            Err(cause) => reader.refuse_since(start, format!("cannot read {path:?}: {cause}")),
        }
    }
}
