//! What a program puts into a section of an ELF file. Its bytes stay where they are.

use super::{Blob, Kernel, Link, Part};
use crate::compact::Sparse;
use crate::elf::{Symbol, abi};

/// Some of a section's bytes.
pub struct Piece<'a> {
    /// The key of its section.
    pub section: &'static str,
    /// The name of its symbol. Without one, it ends its section.
    name: Option<Box<str>>,
    kind: abi::SymbolType,
    binding: abi::SymbolBind,
    /// The offset of its symbol is a multiple of this.
    pub alignment: u32,
    body: Body<'a>,
}

pub enum Body<'a> {
    /// Bytes that were made for it.
    Made(Vec<u8>),
    Bytes(Sparse<'a>),
    Blob(&'a Blob<'a>),
    /// Some records of a kernel, and then its code.
    Kernel(&'static [Part], &'a Kernel<'a>),
}

impl<'a> Piece<'a> {
    pub fn new(section: &'static str, body: Body<'a>) -> Self {
        let Symbol { kind, binding, .. } = Symbol::default();
        Self { section, name: None, kind, binding, alignment: 0, body }
    }

    pub fn made(section: &'static str, bytes: Vec<u8>) -> Self {
        Self::new(section, Body::Made(bytes))
    }

    pub fn whole(section: &'static str, bytes: Sparse<'a>) -> Self {
        Self::new(section, Body::Bytes(bytes))
    }

    /// The same with a local symbol.
    pub fn named(self, name: &str, kind: abi::SymbolType) -> Self {
        Self { name: Some(name.into()), kind, ..self }
    }

    /// The same with its symbol global, and at a multiple of `alignment`.
    pub fn exported(self, alignment: u32) -> Self {
        Self { binding: abi::STB_GLOBAL, alignment, ..self }
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn symbol(&self) -> Symbol {
        Symbol { kind: self.kind, binding: self.binding, ..Symbol::default() }
    }

    /// Its bytes, in a few runs.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = Sparse<'_>> {
        let (front, last) = match &self.body {
            Body::Made(bytes) => (None, bytes[..].into()),
            Body::Bytes(bytes) => (None, *bytes),
            Body::Blob(blob) => (None, blob.contents()),
            Body::Kernel(parts, kernel) => (Some((parts, kernel)), kernel.code.contents()),
        };
        let front = front.into_iter().flat_map(|(parts, kernel)| {
            parts.iter().filter_map(|&part| kernel.records.contents(part))
        });
        front.chain([last])
    }

    pub fn size(&self) -> u64 {
        self.runs().map(Sparse::size).sum()
    }

    /// The code or data that it ends with.
    pub fn blob(&self) -> Option<&'a Blob<'a>> {
        match self.body {
            Body::Blob(blob) => Some(blob),
            Body::Kernel(_, kernel) => Some(&kernel.code),
            Body::Made(_) | Body::Bytes(_) => None,
        }
    }

    /// Its size, if it takes no room in the file.
    pub fn zeros(&self) -> u64 {
        self.blob().map_or(0, |blob| blob.zeros)
    }

    /// Its links, with their offsets in its section if it lies at `start` of that.
    pub fn links(&self, start: u64) -> impl Iterator<Item = Link> {
        self.blob().into_iter().flat_map(move |blob| {
            let base = start + self.size() - blob.contents().size();
            blob.links.iter().map(move |link| Link { offset: base + link.offset, ..link })
        })
    }

    /// Whether one that was read is the end of `bytes`.
    pub fn ends(&self, bytes: &[u8]) -> bool {
        self.runs().try_rfold(bytes, |rest, run| rest.strip_suffix(run.held)).is_some()
    }
}
