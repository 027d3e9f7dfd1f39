//! The version of the listings' format. It stands in a comment, which other assemblers pass over.

use std::ops::Range;

use crate::text::{Site, Text};
use crate::{Diagnostic, Error, Severity, Syntax};

/// The version that listings state, and the latest that the assembler reads. One that states none has 1.
pub const FORMAT_VERSION: u32 = 1;
/// What stands before the number.
const MARK: &str = "; gfxisa listing, format version ";

/// A listing's first line.
pub(crate) fn line() -> String {
    format!("{MARK}{FORMAT_VERSION}\n")
}

/// The place of a later version's number, and the message. Listings may have been joined or added
/// to, so any line counts.
pub(crate) fn refusal(source: &str) -> Option<(Range<usize>, String)> {
    memchr::memmem::find_iter(source.as_bytes(), MARK).find_map(|at| {
        let before = source[..at].trim_end_matches([' ', '\t', '\u{feff}']);
        let start = at + MARK.len();
        let span = start..start + source[start..].bytes().take_while(u8::is_ascii_digit).count();
        let number = &source[span.clone()];
        let is_later =
            !number.is_empty() && !number.parse().is_ok_and(|it: u32| it <= FORMAT_VERSION);
        (is_later && (before.is_empty() || before.ends_with(['\n', '\r']))).then(|| {
            let message = format!(
                "this listing has format version {number:.20}, and needs a newer gfxisa: this one \
                 reads only version {FORMAT_VERSION}"
            );
            (span, message)
        })
    })
}

/// Gives a listing of a later format one error, instead of one for each thing that is new.
pub fn check_version(source: &str) -> Result<(), Error> {
    let Some((span, message)) = refusal(source) else { return Ok(()) };
    let site = Site { text: Text::source(source.into(), Syntax::Llvm, None, None), span };
    Err(Error { diagnostics: vec![Diagnostic::new(Severity::Error, &site, message)] })
}
