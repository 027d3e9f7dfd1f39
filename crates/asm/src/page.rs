//! Bytes that wait in memory or in a scratch file.

use std::borrow::Cow;

use gfxisa_object::compact::Scratch;

pub enum Page {
    Held(Vec<u8>),
    /// Its start in the file, and its size.
    Stored(Scratch, u64, usize),
}

impl Page {
    /// It is held unless `scratch` takes it.
    pub fn new(bytes: Vec<u8>, scratch: Option<&Scratch>) -> Self {
        match scratch.and_then(|scratch| Some((scratch, scratch.store(&bytes)?))) {
            Some((scratch, start)) => Self::Stored(scratch.clone(), start, bytes.len()),
            None => Self::Held(bytes),
        }
    }

    /// Its bytes, unless the file has failed.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        match self {
            Self::Held(bytes) => Some(bytes),
            stored => stored.read().map(Cow::into_owned),
        }
    }

    /// Its bytes without giving it up, unless the file has failed.
    pub fn read(&self) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Held(bytes) => Some(bytes.into()),
            Self::Stored(scratch, start, size) => scratch.read(*start, *size).map(Cow::Owned),
        }
    }
}
