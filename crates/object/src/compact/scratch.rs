//! A file for bytes that would not fit in memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const PAGE: usize = 1 << 14;
/// So many pages stay in memory, so that small changes to one cost no call each.
const HELD_PAGES: usize = 32;

/// Bytes that are kept in a file. Its clones share them. Whatever is made of them is good only
/// if [`Self::check`] says so.
#[derive(Clone, Debug)]
pub struct Scratch(Arc<Mutex<Pages>>);

#[derive(Debug)]
struct Pages {
    file: File,
    /// How many bytes were stored.
    size: u64,
    /// The last that was used comes first.
    held: VecDeque<Page>,
    failure: Option<io::Error>,
}

#[derive(Debug, Default)]
struct Page {
    start: u64,
    bytes: Vec<u8>,
    is_changed: bool,
}

impl Scratch {
    /// `file` is empty, and open for reading and writing.
    pub fn new(file: File) -> Self {
        Self(Arc::new(Mutex::new(Pages { file, size: 0, held: VecDeque::new(), failure: None })))
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds `bytes`, and returns where they start.
    pub fn store(&self, bytes: &[u8]) -> u64 {
        let mut pages = self.pages();
        let start = pages.size;
        pages.size += bytes.len() as u64;
        pages.write(start, bytes);
        start
    }

    /// Replaces some that it has.
    pub fn overwrite(&self, start: u64, bytes: &[u8]) {
        self.pages().write(start, bytes);
    }

    /// Adds its `length` bytes from `start` on to `bytes`, or zeros if it fails. Returns whether it has not.
    pub fn read(&self, start: u64, length: usize, bytes: &mut Vec<u8>) -> bool {
        let (mut pages, end) = (self.pages(), bytes.len() + length);
        bytes.reserve(length);
        pages.visit(start, length, |page, own, _| bytes.extend_from_slice(&page.bytes[own]));
        bytes.resize(end, 0);
        pages.failure.is_none()
    }

    /// Hands out its first failure.
    pub fn check(&self) -> io::Result<()> {
        self.pages().failure.take().map_or(Ok(()), Err)
    }
}

impl Pages {
    fn write(&mut self, start: u64, bytes: &[u8]) {
        self.visit(start, bytes.len(), |page, own, theirs| {
            page.bytes[own].copy_from_slice(&bytes[theirs]);
            page.is_changed = true;
        });
    }

    /// Shows each page with some of `length` bytes: which of its own they are, and which of those.
    fn visit(
        &mut self,
        start: u64,
        length: usize,
        mut show: impl FnMut(&mut Page, Range<usize>, Range<usize>),
    ) {
        let mut done = 0;
        while done < length && self.failure.is_none() {
            let within = ((start + done as u64) % PAGE as u64) as usize;
            let count = (length - done).min(PAGE - within);
            match self.take(start + done as u64 - within as u64) {
                Ok(mut page) => {
                    show(&mut page, within..within + count, done..done + count);
                    self.held.push_front(page);
                }
                Err(cause) => self.failure = Some(cause),
            }
            done += count;
        }
    }

    /// The page at `start`, which is no longer among those held.
    fn take(&mut self, start: u64) -> io::Result<Page> {
        let found = self.held.iter().position(|page| page.start == start);
        if let Some(page) = found.and_then(|index| self.held.remove(index)) {
            return Ok(page);
        }
        let oldest = self.held.remove(HELD_PAGES - 1).unwrap_or_default();
        if oldest.is_changed {
            self.file.seek(SeekFrom::Start(oldest.start))?;
            self.file.write_all(&oldest.bytes)?;
        }
        let mut bytes = oldest.bytes;
        bytes.clear();
        self.file.seek(SeekFrom::Start(start))?;
        (&self.file).take(PAGE as u64).read_to_end(&mut bytes)?;
        bytes.resize(PAGE, 0);
        Ok(Page { start, bytes, is_changed: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_like_a_list_of_bytes() {
        let (scratch, mut plain) = (Scratch::new(tempfile::tempfile().unwrap()), Vec::new());
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..200u8 {
            let bytes = vec![round; random.usize(1..2 * PAGE)];
            assert_eq!(scratch.store(&bytes), plain.len() as u64);
            plain.extend(&bytes);
            let (start, bytes) =
                (random.usize(..=plain.len() - bytes.len()), vec![!round; bytes.len()]);
            scratch.overwrite(start as u64, &bytes);
            plain[start..][..bytes.len()].copy_from_slice(&bytes);
        }
        let mut back = Vec::new();
        assert!(scratch.read(3, plain.len() - 3, &mut back));
        assert!(back == plain[3..] && scratch.check().is_ok());
    }

    #[test]
    fn a_file_that_takes_no_bytes_is_a_failure() {
        let named = tempfile::NamedTempFile::new().unwrap();
        let scratch = Scratch::new(File::open(named.path()).unwrap());
        scratch.store(&vec![1; 2 * PAGE * HELD_PAGES]);
        assert!(!scratch.read(0, 1, &mut Vec::new()) && scratch.check().is_err());
    }
}
