//! Errors and warnings, with their places in the source.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};

use crate::text::Site;

/// A longer chain of calls is shown without its middle.
const MOST_CALLS: usize = 8;
/// How many bytes of a line are kept. A macro can make one of many megabytes.
pub(crate) const LONGEST_LINE: usize = 1 << 16;

/// How bad something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// No code is made.
    Error,
    /// Code is made, but it may not be what was meant.
    Warning,
}

/// Something wrong at a place in the source. It prints as `LINE:COLUMN: MESSAGE`, after the file's
/// name if that is an included one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    severity: Severity,
    message: String,
    place: Excerpt,
    /// The statements that led there, the nearest first.
    calls: Vec<(&'static str, Excerpt)>,
}

/// A line as it was read, with a macro's arguments in it.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    file: Option<String>,
    line: usize,
    /// How many characters of the line come before `text`.
    skipped: usize,
    text: String,
    /// The bytes of `text` at fault.
    span: Range<usize>,
}

impl Excerpt {
    fn new(Site { text: whole, span }: &Site) -> Self {
        let (line, mut bytes) = (whole.line_number(span.start), whole.line_around(span.start));
        let mut skipped = 0;
        if bytes.len() > LONGEST_LINE {
            let start = span.start.saturating_sub(LONGEST_LINE / 2).max(bytes.start);
            let [start, end] = [start, bytes.end.min(start + LONGEST_LINE)]
                .map(|it| whole.content.floor_char_boundary(it));
            (skipped, bytes) = (whole.content[bytes.start..start].chars().count(), start..end);
        }
        let text = whole.content[bytes.clone()].trim_start_matches('\u{feff}');
        let within = |place: usize| place.min(bytes.end).saturating_sub(bytes.end - text.len());
        let file = whole.file.as_deref().map(String::from);
        Self {
            file,
            line,
            skipped,
            text: whole.as_written(text),
            span: within(span.start)..within(span.end),
        }
    }

    fn snippet<'a>(&'a self, source: &'a str) -> Snippet<'a, Annotation<'a>> {
        Snippet::source(&self.text)
            .line_start(self.line)
            .path(self.file.as_deref().unwrap_or(source))
            .annotation(AnnotationKind::Primary.span(self.span.clone()))
    }
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, site: &Site, message: String) -> Self {
        let mut callers: Vec<_> = site.callers().collect();
        if callers.len() > MOST_CALLS {
            callers.drain(MOST_CALLS - 1..callers.len() - 1);
        }
        let calls =
            callers.iter().map(|caller| (caller.role, Excerpt::new(&caller.site))).collect();
        Self { severity, message: site.text.as_written(&message), place: Excerpt::new(site), calls }
    }

    /// The included file in which it stands, if not in the source itself.
    pub fn file(&self) -> Option<&str> {
        self.place.file.as_deref()
    }

    /// Whether it is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What is wrong, and often what would work. It is one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Its line, from 1.
    pub fn line(&self) -> usize {
        self.place.line
    }

    /// Its column in characters, from 1.
    pub fn column(&self) -> usize {
        self.place.skipped + self.place.text[..self.place.span.start].chars().count() + 1
    }

    /// The text at fault, which is empty if something is missing.
    pub fn token(&self) -> &str {
        &self.place.text[self.place.span.clone()]
    }

    /// The message above its line of the source, which is called `name`, and the macro calls that
    /// led there.
    pub fn render(&self, name: &str) -> String {
        self.render_with(&Renderer::plain(), name)
    }

    /// As [`render`](Self::render), with a terminal's codes for colour.
    pub fn render_ansi(&self, name: &str) -> String {
        self.render_with(&Renderer::styled(), name)
    }

    fn render_with(&self, renderer: &Renderer, name: &str) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let first = level.primary_title(&self.message).element(self.place.snippet(name));
        let calls = self
            .calls
            .iter()
            .map(|(role, it)| Level::NOTE.secondary_title(*role).element(it.snippet(name)));
        renderer.render(&[first].into_iter().chain(calls).collect::<Vec<_>>())
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file().map_or(Ok(()), |file| write!(f, "{file}:"))?;
        write!(f, "{}:{}: {}", self.line(), self.column(), self.message)
    }
}

/// Why a source does not assemble. It prints a line for each error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// The errors and warnings, in the order of the source.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The errors alone. There is at least one.
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|each| each.severity == Severity::Error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.errors().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for Error {}
