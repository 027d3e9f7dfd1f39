//! Prepares the table of symbols for the labels to come, once it is too large for the cache.

use std::ops::Range;

use super::{Program, Reader};
use crate::cursor::is_word_byte;

/// A table with fewer names stays in the cache.
const MANY_NAMES: usize = 1 << 15;
const LEAST_BYTES_PER_LABEL: usize = 8;
/// How many bytes of the source are looked at together.
const WINDOW: usize = 1 << 11;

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

impl Program<'_> {
    /// Sizes the table once for all labels, and fetches the places of the next ones together.
    #[inline]
    pub(super) fn look_ahead(&mut self, reader: &Reader<'_>) {
        let (text, at) = (&reader.text.content, reader.cursor.at);
        if self.symbols.all.len() < MANY_NAMES || self.depth > 0 || at + WINDOW < self.looked_ahead
        {
            return;
        }
        let names = &mut self.symbols.all.names;
        if self.looked_ahead == 0 {
            // They may lie in text that is skipped, so the table must stay small beside the source.
            let most = (text.len() - at) / LEAST_BYTES_PER_LABEL;
            names
                .index
                .reserve(&names.texts, likely_labels(text, at..text.len()).take(most).count());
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
    fn only_a_line_s_first_word_is_taken_for_a_label() {
        let text = "\nfirst:\r\n.L2: ds_read_b32 v[0:0], v1 offset:4\n1:\n: é:\nlast:";
        assert!(likely_labels(text, 0..text.len()).eq(["first", ".L2", "last"]));
        assert!(likely_labels(text, 10..text.len() - 1).eq([".L2"]));
    }
}
