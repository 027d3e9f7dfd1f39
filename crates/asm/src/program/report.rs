//! Collects errors and warnings.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use gfxisa_isa::Isa;
use gfxisa_object::elf::Contents;

use super::{Program, Stop};
use crate::advice::Adviser;
use crate::failure::Failure;
use crate::symbols::Symbols;
use crate::text::{Site, Text};
use crate::{Diagnostic, Error, Severity, Unwritten};

/// A file in the wrong language would have an error on every line.
pub const MOST_OF_A_KIND: usize = 200;

pub type Done<T = ()> = Result<T, Fault>;

/// What is wrong at a place of the text being read.
pub enum Fault {
    /// Its message is made at the end, when all symbols are known.
    Found(Failure),
    Said(Range<usize>, String),
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::Found(failure)
    }
}

#[derive(Default)]
pub struct Reports {
    errors: Vec<(Rc<Text>, Fault, Isa)>,
    /// Each with where the source reached it. They hold no text, which can then go before the file is made.
    warnings: Vec<(usize, Diagnostic)>,
    /// Those that were read.
    pub files: BTreeSet<PathBuf>,
}

impl Reports {
    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn warn(&mut self, site: Site, message: impl Into<String>) {
        let message = match self.warnings.len() {
            ..MOST_OF_A_KIND => message.into(),
            MOST_OF_A_KIND => "too many warnings: the rest are not shown".into(),
            _ => return,
        };
        self.warnings
            .push((site.outermost_offset(), Diagnostic::new(Severity::Warning, &site, message)));
    }

    pub fn finish(self, contents: Contents, symbols: &Symbols) -> Result<Unwritten, Error> {
        let has_errors = self.has_errors();
        let errors = self.errors.into_iter().enumerate().map(|(rank, (text, fault, isa))| {
            let (span, message) = match fault {
                Fault::Found(failure) => (
                    failure.span.clone(),
                    Adviser { isa, source: &text.content, symbols, rank }.message(&failure),
                ),
                Fault::Said(span, message) => (span, message),
            };
            let site = Site { text, span };
            (site.outermost_offset(), Diagnostic::new(Severity::Error, &site, message))
        });
        let mut all: Vec<(usize, Diagnostic)> = errors.chain(self.warnings).collect();
        all.sort_by_key(|&(offset, _)| offset);
        let diagnostics = all.into_iter().map(|(_, diagnostic)| diagnostic).collect();
        if has_errors {
            Err(Error { diagnostics })
        } else {
            let included = self.files.into_iter().collect();
            Ok(Unwritten { contents, warnings: diagnostics, included })
        }
    }
}

impl Program<'_> {
    #[cold]
    pub(super) fn report(&mut self, text: &Rc<Text>, fault: Fault) {
        let mut fault = match (self.reports.errors.len(), fault) {
            (..MOST_OF_A_KIND, fault) => fault,
            (MOST_OF_A_KIND, Fault::Found(Failure { span, .. }) | Fault::Said(span, _)) => {
                self.stop = Stop::All;
                Fault::Said(span, "too many errors: the rest are not shown".into())
            }
            _ => return,
        };
        let (Fault::Found(Failure { span, .. }) | Fault::Said(span, _)) = &mut fault;
        let site = Site { text: text.clone(), span: span.clone() }.excerpt(span.end);
        *span = site.span;
        self.reports.errors.push((site.text, fault, self.isa));
    }

    pub(super) fn report_at(&mut self, site: &Site, message: impl Into<String>) {
        self.report(&site.text, Fault::Said(site.span.clone(), message.into()));
    }
}
