//! Answers each argument, or each line of standard input, with one line.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use anyhow::{Context, Result};

use crate::{Reported, messages};

/// The most bytes in a line of standard input.
const LONGEST: u64 = 1 << 20;
const UNREADABLE: &str = "cannot read standard input";

/// `answer` gives the line for an input, or why the input is bad.
pub fn answer_each(
    arguments: &[String],
    mut answer: impl FnMut(&str) -> Result<String, String>,
) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut failed = false;
    for argument in arguments {
        match answer(argument) {
            Ok(line) => writeln!(out, "{line}")?,
            Err(message) => {
                failed = true;
                out.flush()?;
                messages::error(message);
            }
        }
    }
    if arguments.is_empty() {
        let mut input = BufReader::new(io::stdin());
        let mut line = Vec::new();
        while input.by_ref().take(LONGEST).read_until(b'\n', &mut line).context(UNREADABLE)? != 0 {
            let is_cut = line.len() as u64 == LONGEST && !line.ends_with(b"\n");
            let result = match is_cut {
                true => Err(format!("the line has more than {} MiB", LONGEST >> 20)),
                false => {
                    answer(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim_end())
                }
            };
            failed |= result.is_err();
            writeln!(out, "{}", result.unwrap_or_else(|message| format!("error: {message}")))?;
            line.clear();
            if is_cut {
                out.flush()?;
                input.skip_until(b'\n').context(UNREADABLE)?;
            }
            // Whoever waits for this answer before asking again must get it.
            if !input.buffer().contains(&b'\n') {
                out.flush()?;
            }
        }
    }
    out.flush()?;
    if failed { Err(Reported.into()) } else { Ok(()) }
}
