//! Finds code objects in clang's offload bundles, and those in programs.

use std::borrow::Cow;
use std::io::Read;

use crate::elf::{Raw, abi};
use crate::{Error, Format, LARGEST_OUTPUT};

const BUNDLE: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_BUNDLE: &[u8] = b"CCOB";
/// The section in which a program keeps a bundle for each of its source files.
const FAT_BINARY: &str = ".hip_fatbin";
/// A small file may claim to unpack to any size. A file may unpack to [`LARGEST_OUTPUT`], and to so
/// many times its own size beyond that.
const LARGEST_RATIO: u64 = 32;

/// A code object within a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found<'a> {
    /// Its name in its bundle, such as `hipv4-amdgcn-amd-amdhsa--gfx90a`. A lone one has none.
    pub name: Option<String>,
    /// The code object.
    pub bytes: Cow<'a, [u8]>,
}

/// The code objects in a file: the file itself, the entries of an offload bundle, compressed or
/// not, or those of a program's bundles. There is at least one.
pub fn find(file: &[u8]) -> Result<Vec<Found<'_>>, Error> {
    let limit = LARGEST_OUTPUT + LARGEST_RATIO * file.len() as u64;
    let mut search = Search { found: Vec::new(), unpacked: 0, limit };
    if file.starts_with(BUNDLE) || file.starts_with(COMPRESSED_BUNDLE) {
        search.bundles(Reader { bytes: file, at: 0, origin: 0 })?;
    } else {
        let raw = Raw::new(file)?;
        let refusal = match Format::of(file) {
            Ok(_) => return Ok(vec![Found { name: None, bytes: file.into() }]),
            Err(refusal) => refusal,
        };
        let is_it = |&index: &usize| raw.section_name(index).is_ok_and(|name| name == FAT_BINARY);
        let section = (1..raw.sections.len()).find(is_it);
        let section = section.ok_or(refusal)?;
        search.bundles(Reader {
            bytes: raw.contents(section)?,
            at: 0,
            origin: raw.offset(section),
        })?;
    }
    match search.found.is_empty() {
        true => Err(Error::Foreign("its bundles hold no machine code for an AMD GPU".into())),
        false => Ok(search.found),
    }
}

struct Search<'a> {
    found: Vec<Found<'a>>,
    /// How many bytes were unpacked or copied, and how many may be.
    unpacked: u64,
    limit: u64,
}

impl<'a> Search<'a> {
    /// Reads bundles that follow each other, with zeros between them.
    fn bundles(&mut self, mut reader: Reader<'a>) -> Result<(), Error> {
        while let Some(padding) = reader.rest().iter().position(|&byte| byte != 0) {
            reader = reader.after(padding);
            let size = match reader.rest() {
                rest if rest.starts_with(COMPRESSED_BUNDLE) => self.compressed(reader)?,
                _ => self.plain(reader, |_, bytes| Ok(bytes.into()))?,
            };
            reader = reader.after(size);
        }
        Ok(())
    }

    /// Returns the bundle's size.
    fn plain<'b>(
        &mut self,
        mut reader: Reader<'b>,
        keep: impl Fn(&mut Self, &'b [u8]) -> Result<Cow<'a, [u8]>, Error>,
    ) -> Result<usize, Error> {
        if reader.take(BUNDLE.len() as u64)? != BUNDLE {
            return Err(reader.fault("it does not start as a bundle does"));
        }
        let mut end = 0;
        for _ in 0..reader.number(8)? {
            let (offset, size, name_size) =
                (reader.number(8)?, reader.number(8)?, reader.number(8)?);
            let name = String::from_utf8_lossy(reader.take(name_size)?).into_owned();
            let mut entry = Reader { at: 0, ..reader };
            let bytes = entry.take(offset).and_then(|_| entry.take(size))?;
            end = end.max(entry.at);
            if bytes.starts_with(&abi::ELFMAG) && name.contains("amdgcn") {
                let bytes = keep(self, bytes)?;
                self.found.push(Found { name: Some(name), bytes });
            }
        }
        Ok(end.max(reader.at))
    }

    /// Returns the bundle's size.
    fn compressed(&mut self, mut reader: Reader<'a>) -> Result<usize, Error> {
        reader.take(COMPRESSED_BUNDLE.len() as u64)?;
        let (version, method) = (reader.number(2)?, reader.number(2)?);
        let (total, unpacked_size) = match version {
            1 => (reader.bytes.len() as u64, reader.number(4)?),
            2 => (reader.number(4)?, reader.number(4)?),
            3 => (reader.number(8)?, reader.number(8)?),
            _ => {
                return Err(
                    reader.fault(format!("version {version} of compressed bundles is unknown"))
                );
            }
        };
        let _hash = reader.number(8)?;
        let packed = reader.take(total.saturating_sub(reader.at as u64))?;
        self.spend(unpacked_size)?;
        let unpacker: Box<dyn Read> = match method {
            0 => Box::new(flate2::read::ZlibDecoder::new(packed)),
            1 => Box::new(
                ruzstd::decoding::StreamingDecoder::new(packed)
                    .map_err(|it| reader.fault(it.to_string()))?,
            ),
            _ => return Err(reader.fault(format!("compression method {method} is unknown"))),
        };
        let mut unpacked = Vec::new();
        let read = unpacker.take(unpacked_size).read_to_end(&mut unpacked);
        read.map_err(|cause| reader.fault(format!("it cannot be unpacked: {cause}")))?;
        self.plain(Reader { bytes: &unpacked, at: 0, ..reader }, |search, bytes| {
            search.spend(bytes.len() as u64).map(|()| bytes.to_vec().into())
        })?;
        Ok(reader.at)
    }

    fn spend(&mut self, bytes: u64) -> Result<(), Error> {
        self.unpacked = self.unpacked.saturating_add(bytes);
        match self.unpacked > self.limit {
            true => Err(Error::TooLarge { limit: self.limit, unit: "bytes" }),
            false => Ok(()),
        }
    }
}

/// Reads a bundle that starts with `bytes`, at `origin` in its file.
#[derive(Clone, Copy)]
struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
    origin: u64,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    fn after(self, size: usize) -> Self {
        Self { bytes: &self.bytes[size..], at: 0, origin: self.origin + size as u64 }
    }

    fn fault(&self, cause: impl Into<String>) -> Error {
        Error::damaged("the offload bundle", self.origin, cause)
    }

    fn take(&mut self, size: u64) -> Result<&'a [u8], Error> {
        let taken = usize::try_from(size)
            .ok()
            .and_then(|size| self.rest().get(..size))
            .ok_or_else(|| {
                self.fault(format!(
                    "{size} bytes are needed at {:#x} in it, but it ends at {:#x}",
                    self.at,
                    self.bytes.len()
                ))
            })?;
        self.at += taken.len();
        Ok(taken)
    }

    fn number(&mut self, size: u64) -> Result<u64, Error> {
        Ok(self.take(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }
}
