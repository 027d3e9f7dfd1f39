//! Places that may be blamed once the whole source is read. A [`Site`] would keep its expansion in
//! memory until then.

use gfxisa_object::compact::Scratch;
use serde::{Deserialize, Serialize};

use super::report::MOST_OF_A_KIND;
use super::{Backlog, Program};
use crate::Severity;
use crate::symbols::{Later, Moment};
use crate::text::Site;

/// The number of a place in a [`SiteLog`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Logged(usize);

#[derive(Default)]
pub struct SiteLog {
    /// Each with its length.
    sites: Backlog<usize>,
    errors: Vec<(Logged, String)>,
    warnings: Vec<(Logged, String)>,
}

impl SiteLog {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self { sites: Backlog::new(scratch), ..Self::default() }
    }

    pub fn add(&mut self, Site { text, span }: Site) -> Logged {
        let later = Later { text, at: span.start, moment: Moment::default() };
        self.sites.push(later, span.end, span.len());
        Logged(self.sites.len() - 1)
    }

    pub fn refuse(&mut self, site: Logged, message: impl Into<String>) {
        self.errors.push((site, message.into()));
        keep_first(&mut self.errors);
    }

    pub fn warn(&mut self, site: Logged, message: String) {
        self.warnings.push((site, message));
        keep_first(&mut self.warnings);
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }
}

/// Drops those that will not be shown, once they are many. One stays, for the report to say so.
fn keep_first(messages: &mut Vec<(Logged, String)>) {
    if messages.len() > 2 * MOST_OF_A_KIND {
        messages.sort_by_key(|&(site, _)| site);
        messages.truncate(MOST_OF_A_KIND + 1);
    }
}

impl Program<'_> {
    /// Reports all that was said of logged places, and forgets those.
    pub(super) fn report_logged(&mut self) {
        let SiteLog { sites, errors, warnings } = std::mem::take(&mut self.site_log);
        let errors = errors.into_iter().map(|it| (it, Severity::Error));
        let mut all: Vec<_> =
            errors.chain(warnings.into_iter().map(|it| (it, Severity::Warning))).collect();
        all.sort_by_key(|&((number, _), _)| number);
        let mut sites = sites.into_tasks().enumerate().peekable();
        for ((Logged(number), message), severity) in all {
            while sites.next_if(|&(own, _)| own < number).is_some() {}
            let Some((_, (Later { text, at, .. }, length))) = sites.peek() else { return };
            let site = Site { text: text.clone(), span: *at..at + length };
            match severity {
                Severity::Error => self.report_at(&site, message),
                Severity::Warning => self.reports.warn(site, message),
            }
        }
    }
}
