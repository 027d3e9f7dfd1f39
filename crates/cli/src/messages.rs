//! Writes to standard error: in colour on a terminal unless `NO_COLOR` is set, and without a panic
//! if nobody reads it.

use std::fmt::Display;
use std::io::Write;

use clap::builder::styling::{AnsiColor, Style};
use gfxisa_asm::Diagnostic;

pub fn error(message: impl Display) {
    labelled("error", AnsiColor::BrightRed.on_default().bold(), &message.to_string());
}

pub fn warning(message: impl Display) {
    labelled("warning", AnsiColor::Yellow.on_default().bold(), &message.to_string());
}

/// Shows a diagnostic of the source called `name` under its line.
pub fn diagnostic(diagnostic: &Diagnostic, name: &str) {
    plain(format_args!("{}\n\n", diagnostic.render_ansi(name)));
}

/// Writes `text` as it is, with no end of line.
pub fn plain(text: impl Display) {
    // There is nowhere left to report this failure.
    let _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

fn labelled(label: &str, style: Style, message: &str) {
    // A message may quote a file, which must not steer the terminal.
    let shown = |it: char| match it.is_control() && it != '\n' {
        true => it.escape_debug().to_string(),
        false => it.into(),
    };
    let message: String = message.chars().map(shown).collect();
    plain(format_args!("{style}{label}{style:#}: {message}\n"));
}
