//! Gathers a listing's text, and hands it on in large pieces.

use std::fmt;

use super::CHUNK;

/// There is always this much room for lines that are written in place.
const LEAST_ROOM: usize = 1 << 12;

/// Takes the pieces, each of which is whole characters.
pub type Sink<'a> = dyn FnMut(&[u8]) -> fmt::Result + 'a;

pub struct Buffer<'a> {
    buffer: Vec<u8>,
    filled: usize,
    sink: &'a mut Sink<'a>,
    /// Nothing more is handed on after a failure.
    written: fmt::Result,
}

impl<'a> Buffer<'a> {
    pub fn new(sink: &'a mut Sink<'a>) -> Self {
        Self { buffer: vec![0; CHUNK], filled: 0, sink, written: Ok(()) }
    }

    /// Hands on what it has, and returns whether all has arrived so far.
    pub fn flush(&mut self) -> fmt::Result {
        let text = &self.buffer[..std::mem::take(&mut self.filled)];
        self.written = self.written.and_then(|()| (self.sink)(text));
        self.written
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        if text.len() > LEAST_ROOM {
            self.written = self.flush().and_then(|()| (self.sink)(text.as_bytes()));
        } else {
            self.fill(|room| {
                room[..text.len()].copy_from_slice(text.as_bytes());
                text.len()
            });
        }
    }

    /// Has `write` put text at the start of the free room, and say how long that is.
    #[inline]
    pub fn fill(&mut self, write: impl FnOnce(&mut [u8]) -> usize) {
        if self.filled + LEAST_ROOM > CHUNK {
            self.written = self.flush();
        }
        self.filled += write(&mut self.buffer[self.filled..]);
    }
}

impl fmt::Write for Buffer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}
