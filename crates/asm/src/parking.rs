//! Values that wait as bytes, most of them in a scratch file.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Range;

use gfxisa_object::compact::{Pack, Paged, PagedPack, Scratch, Sparse};
use gfxisa_object::elf::Section;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Very many runs of bytes. The room of one that is no longer needed is not used again.
#[derive(Default)]
pub struct Depot {
    bytes: Section,
    scratch: Option<Scratch>,
}

impl Depot {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self { bytes: Section::default(), scratch }
    }

    pub fn contents(&self) -> Sparse<'_> {
        self.bytes.contents()
    }

    /// Returns where they lie in its contents.
    pub fn keep(&mut self, bytes: Sparse<'_>) -> Range<u64> {
        self.bytes.gather(bytes, self.scratch.as_ref())
    }
}

/// A list of values in a [`Depot`].
#[derive(Default)]
pub struct Parking<T> {
    depot: Depot,
    spans: PagedPack<Span>,
    kind: PhantomData<T>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Span {
    start: u64,
    length: u64,
}

impl Pack for Span {
    /// The length counts from 1, which leaves a value for the tag.
    type Short = (u32, NonZeroU32);

    fn pack(self) -> Option<Self::Short> {
        Some((self.start.try_into().ok()?, NonZeroU32::new((self.length + 1).try_into().ok()?)?))
    }

    fn unpack((start, length): Self::Short) -> Self {
        Self { start: start.into(), length: u64::from(length.get()) - 1 }
    }
}

impl<T: Default + Serialize + DeserializeOwned> Parking<T> {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self { spans: Paged::new(scratch.as_ref()), depot: Depot::new(scratch), kind: PhantomData }
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    pub fn put(&mut self, index: usize, value: &T) {
        let bytes = postcard::to_allocvec(value).expect("its lists know their lengths");
        let Range { start, end } = self.depot.keep(bytes[..].into());
        self.spans.fill_up(index + 1);
        self.spans.set(index, Span { start, length: end - start });
    }

    /// Adds one at the end, and returns its index.
    pub fn push(&mut self, value: &T) -> usize {
        self.put(self.spans.len(), value);
        self.spans.len() - 1
    }

    /// It is the default if none was put there, or if the scratch file has failed.
    pub fn get(&self, index: usize) -> T {
        let span = self.spans.get(index).unwrap_or_default();
        let bytes = self.depot.contents().read(span.start, span.length as usize);
        bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
    }
}
