//! Hands a listing on in pieces, since the whole is several times as large as its file.

use std::ops::{AddAssign, Deref, DerefMut};

use super::code;
use crate::listing::CHUNK;

/// The text that has not gone to `sink` yet. Whatever writes much of it calls [`Self::turn`].
pub struct Pages<'a> {
    text: String,
    sink: &'a mut dyn FnMut(&str),
}

impl<'a> Pages<'a> {
    pub fn new(sink: &'a mut dyn FnMut(&str)) -> Self {
        Self { text: String::new(), sink }
    }

    /// Hands the text on, if there is enough of it.
    pub fn turn(&mut self) {
        if self.text.len() >= CHUNK {
            (self.sink)(&self.text);
            self.text.clear();
        }
    }

    /// As [`code::data`], for any amount.
    pub fn data(&mut self, bytes: &[u8], indent: &str) {
        for line in code::data_lines(bytes) {
            self.text.extend([indent, &line, "\n"]);
            self.turn();
        }
    }

    pub fn finish(self) {
        (self.sink)(&self.text);
    }
}

impl Deref for Pages<'_> {
    type Target = String;

    fn deref(&self) -> &String {
        &self.text
    }
}

impl DerefMut for Pages<'_> {
    fn deref_mut(&mut self) -> &mut String {
        &mut self.text
    }
}

impl AddAssign<&str> for Pages<'_> {
    fn add_assign(&mut self, text: &str) {
        self.text += text;
    }
}
