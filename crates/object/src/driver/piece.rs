//! What a program puts into a section of an ELF file. Its bytes stay where they are.

use std::borrow::Cow;

use super::{Blob, Kernel, Link, Part};
use crate::compact::Sparse;
use crate::elf::{Symbol, abi};

/// The pieces of a file, each with a number. A kernel's are made whenever they are asked for, since
/// there may be very many.
#[derive(Default)]
pub struct Pieces<'a> {
    /// How many numbers each group takes, and what makes its pieces.
    groups: Vec<(usize, Maker<'a>)>,
}

type Maker<'a> = Box<dyn Fn(usize) -> Option<Piece<'a>> + 'a>;

impl<'a> Pieces<'a> {
    pub fn push(&mut self, piece: Piece<'a>) {
        self.add(1, move |_| Some(piece.clone()));
    }

    /// Adds those that `make` gives for the numbers below `count`.
    pub fn add(&mut self, count: usize, make: impl Fn(usize) -> Option<Piece<'a>> + 'a) {
        self.groups.push((count, Box::new(make)));
    }

    pub fn get(&self, mut number: usize) -> Option<Piece<'a>> {
        for (count, make) in &self.groups {
            match number.checked_sub(*count) {
                Some(later) => number = later,
                None => return make(number),
            }
        }
        None
    }

    /// Each in turn, with its number.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Piece<'a>)> {
        let all = self.groups.iter().flat_map(|(count, make)| (0..*count).map(make));
        all.enumerate().filter_map(|(number, piece)| Some((number, piece?)))
    }
}

impl<'a> FromIterator<Piece<'a>> for Pieces<'a> {
    fn from_iter<I: IntoIterator<Item = Piece<'a>>>(pieces: I) -> Self {
        let mut all = Self::default();
        pieces.into_iter().for_each(|piece| all.push(piece));
        all
    }
}

/// Some of a section's bytes.
#[derive(Clone)]
pub struct Piece<'a> {
    /// The key of its section.
    pub section: &'static str,
    /// The name of its symbol. Without one, it ends its section.
    name: Option<String>,
    kind: abi::SymbolType,
    binding: abi::SymbolBind,
    /// The offset of its symbol is a multiple of this.
    pub alignment: u32,
    body: Body<'a>,
}

#[derive(Clone)]
pub enum Body<'a> {
    /// Bytes that were made for it.
    Made(Blob<'a>),
    Bytes(Sparse<'a>),
    Blob(&'a Blob<'a>),
    /// A record that the kernel has.
    Record(Part, Cow<'a, Kernel<'a>>),
    /// Some records of a kernel, and then its code.
    Kernel(&'static [Part], Cow<'a, Kernel<'a>>),
}

impl<'a> Piece<'a> {
    pub fn new(section: &'static str, body: Body<'a>) -> Self {
        let Symbol { kind, binding, .. } = Symbol::default();
        Self { section, name: None, kind, binding, alignment: 0, body }
    }

    pub fn made(section: &'static str, bytes: Vec<u8>) -> Self {
        Self::new(section, Body::Made(Blob { bytes: bytes.into(), ..Blob::default() }))
    }

    /// A record of `kernel` if it has that, whose symbol has the kernel's name between `affixes`.
    pub fn record(kernel: Cow<'a, Kernel<'a>>, part: Part, affixes: [&str; 2]) -> Option<Self> {
        let name = kernel.records.contents(part).map(|_| affixes.join(&kernel.name))?;
        Some(Self::new(".rodata", Body::Record(part, kernel)).named(name, abi::STT_OBJECT))
    }

    pub fn whole(section: &'static str, bytes: Sparse<'a>) -> Self {
        Self::new(section, Body::Bytes(bytes))
    }

    /// The same with a local symbol.
    pub fn named(self, name: impl Into<String>, kind: abi::SymbolType) -> Self {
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
            Body::Made(blob) => (None, blob.contents()),
            Body::Bytes(bytes) => (None, *bytes),
            Body::Blob(blob) => (None, blob.contents()),
            Body::Record(part, kernel) => {
                (None, kernel.records.contents(*part).unwrap_or_default())
            }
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
    pub fn blob(&self) -> Option<&Blob<'a>> {
        match &self.body {
            Body::Blob(blob) => Some(blob),
            Body::Kernel(_, kernel) => Some(&kernel.code),
            Body::Made(_) | Body::Bytes(_) | Body::Record(..) => None,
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
