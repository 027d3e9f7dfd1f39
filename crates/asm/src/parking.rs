//! Values and sections that wait as bytes, most of them in a scratch file.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Range;

use gfxisa_object::compact::{Pack, Paged, PagedPack, Scratch, Sparse};
use gfxisa_object::elf::{Section, abi};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A shorter section comes back into memory whole, where a change to it is quick.
const LEAST_LEFT_STORED: u64 = 1 << 8;

/// Very many runs of bytes. The room of one that is no longer needed is not used again.
#[derive(Default)]
pub struct Depot {
    bytes: Section,
    scratch: Option<Scratch>,
}

/// A section without fixups, whose bytes lie in a [`Depot`].
#[derive(Default, Serialize, Deserialize)]
pub struct ParkedSection {
    name: String,
    kind: u32,
    flags: u64,
    entry_size: u64,
    alignment: u64,
    zeros: u64,
    offsets: Range<u64>,
}

impl Depot {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self { bytes: Section::default(), scratch }
    }

    pub fn has_file(&self) -> bool {
        self.scratch.is_some()
    }

    pub fn contents(&self) -> Sparse<'_> {
        self.bytes.contents()
    }

    /// Returns where they lie in its contents.
    pub fn keep(&mut self, bytes: Sparse<'_>) -> Range<u64> {
        self.bytes.gather(bytes, self.scratch.as_ref())
    }

    /// Moves the bytes that it holds to its file, so that no long section is fetched as a copy.
    pub fn store(&mut self) {
        self.scratch.iter().for_each(|scratch| self.bytes.store(scratch));
    }

    pub fn park(&mut self, section: &Section) -> ParkedSection {
        debug_assert!(section.fixups.is_empty());
        let &Section { kind, flags, entry_size, alignment, zeros, .. } = section;
        let (name, offsets) = (section.name.to_string(), self.keep(section.contents()));
        ParkedSection { name, kind: kind.0, flags: flags.0, entry_size, alignment, zeros, offsets }
    }

    pub fn fetch(&self, parked: ParkedSection) -> Section {
        let ParkedSection { name, kind, flags, entry_size, alignment, zeros, offsets } = parked;
        let empty = Section::new(&name, abi::SectionType(kind), abi::SectionFlags(flags));
        let mut section = Section { entry_size, alignment, zeros, ..empty };
        section.extend_from(self.contents(), offsets);
        if section.contents().size() < LEAST_LEFT_STORED {
            section.spell_out();
        }
        section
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
