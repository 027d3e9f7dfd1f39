//! Places in spec files, and the errors that point at them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ops::{Deref, Range};
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use indexmap::IndexMap;

/// Why a spec cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// Why not.
        cause: std::io::Error,
    },
    /// The folder holds no TOML file.
    #[error("{} holds no .toml file", .0.display())]
    Empty(PathBuf),
    /// No file has a section that every spec needs.
    #[error("no file in {} has a `[{section}]` section", folder.display())]
    #[non_exhaustive]
    Missing {
        /// The spec's folder.
        folder: PathBuf,
        /// The section.
        section: &'static str,
    },
    /// The spec has mistakes.
    #[error("the spec has {} error(s)\n\n{report}", diagnostics.len())]
    #[non_exhaustive]
    Invalid {
        #[doc(hidden)]
        diagnostics: Vec<Diagnostic>,
        /// Each with its file, its line and what stands there.
        report: String,
    },
}

/// A range of bytes in one of a spec's [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    file: usize,
    start: usize,
    end: usize,
}

impl Origin {
    pub(crate) fn new(file: usize, span: Range<usize>) -> Self {
        Self { file, start: span.start, end: span.end }
    }

    pub(crate) fn moved_to(self, span: Range<usize>) -> Self {
        Self::new(self.file, span)
    }

    /// Whether both places lie in one file.
    pub fn shares_file(self, other: Self) -> bool {
        self.file == other.file
    }

    /// A mistake at this place.
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            origin: self,
            message: message.into(),
            related: None,
            context: None,
            is_certain: false,
        }
    }
}

/// A value and where it was written. Comparisons ignore the place.
#[derive(Clone, Debug, Default)]
pub struct At<T> {
    /// The value.
    pub value: T,
    /// The place.
    pub origin: Origin,
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for At<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// One mistake in a spec.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// Where it is.
    pub origin: Origin,
    /// What it is.
    pub message: String,
    related: Option<Origin>,
    context: Option<String>,
    is_certain: bool,
}

impl Diagnostic {
    /// Shows the other place that this one clashes with.
    pub fn clashing_with(self, other: Origin) -> Self {
        Self { related: Some(other).filter(|&other| other != self.origin), ..self }
    }

    /// Marks a mistake that cannot follow from a missing or misspelt entry elsewhere.
    pub(crate) fn certain(self) -> Self {
        Self { is_certain: true, ..self }
    }

    pub(crate) fn is_certain(&self) -> bool {
        self.is_certain || self.related.is_some()
    }

    /// Says for which form or processor the mistake came to light.
    pub fn found(self, context: String) -> Self {
        Self { context: Some(context), ..self }
    }
}

/// The files of a spec.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub(crate) files: Vec<(PathBuf, String)>,
}

impl Sources {
    /// What is written at a place.
    pub fn text(&self, origin: Origin) -> &str {
        let file = self.files.get(origin.file);
        file.and_then(|(_, text)| text.get(origin.start..origin.end)).unwrap_or_default()
    }

    /// `Ok` if there are no `diagnostics`, else an error that shows each in its file.
    pub fn verdict(&self, mut diagnostics: Vec<Diagnostic>) -> Result<(), Error> {
        if diagnostics.is_empty() {
            return Ok(());
        }
        diagnostics.sort_by_key(|diagnostic| diagnostic.origin);
        let report = diagnostics
            .iter()
            .map(|diagnostic| self.render(diagnostic))
            .collect::<Vec<_>>()
            .join("\n\n");
        Err(Error::Invalid { diagnostics, report })
    }

    fn render(&self, diagnostic: &Diagnostic) -> String {
        let snippet = |origin: Origin, kind: AnnotationKind, label: Option<&'static str>| {
            let (path, text) = &self.files[origin.file];
            // The parser may point into a character, or past the end.
            let span = text.floor_char_boundary(origin.start)..text.ceil_char_boundary(origin.end);
            Snippet::source(text)
                .path(path.to_string_lossy())
                .annotation(kind.span(span).label(label))
        };
        let group = Level::ERROR
            .primary_title(&diagnostic.message)
            .element(snippet(diagnostic.origin, AnnotationKind::Primary, None))
            .elements(
                diagnostic
                    .related
                    .map(|other| snippet(other, AnnotationKind::Context, Some("the other one"))),
            )
            .elements(diagnostic.context.as_ref().map(|context| Level::NOTE.message(context)));
        Renderer::plain().render(&[group])
    }
}

/// Collects mistakes, each once however many processors it affects.
#[derive(Debug, Default)]
pub(crate) struct Diagnostics {
    found: RefCell<IndexMap<(Origin, String), Diagnostic>>,
    /// The keys of entries that were too faulty to keep. To name one is no further mistake.
    unreadable: RefCell<BTreeSet<String>>,
}

impl Diagnostics {
    pub fn push(&self, diagnostic: Diagnostic) {
        let key = (diagnostic.origin, diagnostic.message.clone());
        self.found.borrow_mut().entry(key).or_insert(diagnostic);
    }

    pub fn mark_unreadable(&self, key: &str) {
        self.unreadable.borrow_mut().insert(key.into());
    }

    pub fn is_unreadable(&self, key: &str) -> bool {
        self.unreadable.borrow().contains(key)
    }

    pub fn has_unreadable(&self) -> bool {
        !self.unreadable.borrow().is_empty()
    }

    pub fn count(&self) -> usize {
        self.found.borrow().len()
    }

    pub fn origins(&self) -> BTreeSet<Origin> {
        self.found.borrow().keys().map(|&(origin, _)| origin).collect()
    }

    pub fn take(&self) -> Vec<Diagnostic> {
        self.found.take().into_values().collect()
    }

    pub fn verdict(&self, sources: &Sources) -> Result<(), Error> {
        sources.verdict(self.take())
    }
}

/// The end of a message about the unknown `name`: a suggestion, if one of `known` is close.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let distances = known.into_iter().map(|known| {
        (strsim::damerau_levenshtein(&name.to_lowercase(), &known.to_lowercase()), known)
    });
    let closest = distances.min().filter(|&(distance, _)| distance <= name.len().div_ceil(3));
    closest.map_or_else(String::new, |(_, known)| format!("; did you mean `{known}`?"))
}
