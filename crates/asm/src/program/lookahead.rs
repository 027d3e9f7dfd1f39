//! Prepares the table of symbols for the names to come, once it is too large for the cache.

use std::ops::Range;

use super::{Program, Reader, Task};
use crate::cursor::is_word_byte;
use crate::symbols::Later;

/// A table with fewer names stays in the cache.
const MANY_NAMES: usize = 1 << 15;
const LEAST_BYTES_PER_LABEL: usize = 8;
/// How many bytes of the source are looked at together.
const WINDOW: usize = 1 << 9;
const TASKS_AT_ONCE: usize = 16;
const USUAL_LINE: usize = 128;

/// The words in `bytes` of `text` that start a line and have a colon after them. A wrong guess costs only time.
fn likely_labels(text: &str, bytes: Range<usize>) -> impl Iterator<Item = &str> {
    let (start, all) = (bytes.start, text.as_bytes());
    memchr::memchr_iter(b':', &all[bytes]).filter_map(move |colon| {
        let end = start + colon;
        let before = all[..end].iter().rposition(|&byte| !is_word_byte(byte))?;
        let word = (all[before] == b'\n').then(|| &text[before + 1..end])?;
        // A numeric label may stand any number of times.
        word.starts_with(|first: char| !first.is_ascii_digit()).then_some(word)
    })
}

/// The last word on the line that starts `text`, as a branch's target is.
fn likely_use(text: &str) -> Option<&str> {
    let near = &text.as_bytes()[..text.len().min(USUAL_LINE)];
    let end = memchr::memchr2(b'\n', b'\r', near)?;
    let start = near[..end].iter().rposition(|&byte| !is_word_byte(byte)).map_or(0, |it| it + 1);
    text.get(start..end)
}

impl Program<'_> {
    /// The next few of the tasks that were put off, with the places of their symbols fetched together.
    pub(super) fn next_tasks(
        &self,
        tasks: impl Iterator<Item = (Later, Task)>,
    ) -> Option<Vec<(Later, Task)>> {
        let some: Vec<(Later, Task)> = tasks.take(TASKS_AT_ONCE).collect();
        if self.symbols.all.count() >= MANY_NAMES {
            let names = some.iter().filter_map(|(it, _)| likely_use(it.text.content.get(it.at..)?));
            self.symbols.all.names.index.fetch(names);
        }
        (!some.is_empty()).then_some(some)
    }

    /// Sizes the table once for all labels, and fetches the places of the next ones together.
    #[inline]
    pub(super) fn look_ahead(&mut self, reader: &Reader<'_>) {
        let (text, at) = (&reader.text.content, reader.cursor.at);
        if self.symbols.all.count() < MANY_NAMES
            || self.depth > 0
            || at + WINDOW < self.looked_ahead
        {
            return;
        }
        let names = &mut self.symbols.all.names;
        if self.looked_ahead == 0 {
            // They may lie in text that is skipped, so the table must stay small beside the source.
            let most = (text.len() - at) / LEAST_BYTES_PER_LABEL;
            let labels = likely_labels(text, at..text.len()).take(most).count();
            // Other names may come too, and a few should not make it grow.
            names.reserve(labels + labels / 64);
        }
        let window = self.looked_ahead.max(at).min(text.len())..text.len().min(at + 2 * WINDOW);
        self.looked_ahead = at + 2 * WINDOW;
        names.index.fetch(likely_labels(text, window));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_s_last_word_is_taken_for_a_use() {
        assert_eq!(likely_use("s_branch .L2\r\nnext"), Some(".L2"));
        assert_eq!(likely_use("a\n"), Some("a"));
        assert_eq!(likely_use("a ; é\n"), Some(""));
    }

    #[test]
    fn only_a_line_s_first_word_is_taken_for_a_label() {
        let text = "\nfirst:\r\n.L2: ds_read_b32 v[0:0], v1 offset:4\n1:\n: é:\nlast:";
        assert!(likely_labels(text, 0..text.len()).eq(["first", ".L2", "last"]));
        assert!(likely_labels(text, 10..text.len() - 1).eq([".L2"]));
    }
}
