//! A list of values that wait as bytes, most of them in a scratch file.

use std::marker::PhantomData;
use std::ops::Range;

use gfxisa_object::compact::Scratch;
use gfxisa_object::elf::Section;
use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Default)]
pub struct Parking<T> {
    bytes: Section,
    /// Where each lies in those.
    spans: Vec<Range<u64>>,
    scratch: Option<Scratch>,
    kind: PhantomData<T>,
}

impl<T: Default + Serialize + DeserializeOwned> Parking<T> {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self { scratch, ..Self::default() }
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// The room of a value that this replaces is not used again.
    pub fn put(&mut self, index: usize, value: &T) {
        let bytes = postcard::to_allocvec(value).expect("its lists know their lengths");
        self.spans.resize(self.spans.len().max(index + 1), 0..0);
        self.spans[index] = self.bytes.gather(bytes[..].into(), self.scratch.as_ref());
    }

    /// Adds one at the end, and returns its index.
    pub fn push(&mut self, value: &T) -> usize {
        self.put(self.spans.len(), value);
        self.spans.len() - 1
    }

    /// It is the default if none was put there, or if the scratch file has failed.
    pub fn get(&self, index: usize) -> T {
        let read = |span: &Range<u64>| {
            let bytes = self.bytes.contents().read(span.start, (span.end - span.start) as usize)?;
            postcard::from_bytes(&bytes).ok()
        };
        self.spans.get(index).and_then(read).unwrap_or_default()
    }
}
