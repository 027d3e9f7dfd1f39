//! A file for bytes that would not fit in memory.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const PAGE: u64 = 1 << 14;
/// So many changed bytes wait, so that a page takes many changes at once, in whatever order they come.
const MOST_CHANGES: usize = 1 << 18;
/// Short reads mostly follow each other through a few lists, so one that follows another reads ahead.
const LONGEST_SHORT_READ: u64 = PAGE / 4;
const MOST_WINDOWS: usize = 8;

/// Bytes that are kept in a file. Its clones share them. Whatever is made of them is good only
/// if [`Self::check`] says so.
#[derive(Clone, Debug)]
pub struct Scratch(Arc<Mutex<Store>>);

#[derive(Debug)]
struct Store {
    file: File,
    size: u64,
    is_full: bool,
    allowance: usize,
    /// By the start of their page: the place in that, and the new byte.
    changes: BTreeMap<u64, Vec<(u16, u8)>>,
    change_count: usize,
    /// The start and the bytes of the last [cached read](Scratch::read_cached).
    cached: Option<(u64, Arc<[u8]>)>,
    /// The start and the bytes of what the last short reads have brought in, the latest first.
    windows: VecDeque<(u64, Vec<u8>)>,
    /// Why some bytes are lost.
    failure: Option<io::Error>,
}

impl Scratch {
    /// `file` is empty, and open for reading and writing.
    pub fn new(file: File) -> Self {
        let (changes, cached, windows, failure) = Default::default();
        let store = Store {
            file,
            size: 0,
            is_full: false,
            allowance: 0,
            changes,
            change_count: 0,
            cached,
            windows,
            failure,
        };
        Self(Arc::new(Mutex::new(store)))
    }

    fn lock(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets all its bytes, so that their room is used again, and sets its [allowance](Self::allowance).
    pub fn restart(&self, allowance: usize) {
        let mut store = self.lock();
        (store.size, store.changes, store.change_count, store.cached) = Default::default();
        store.windows.clear();
        store.allowance = allowance;
    }

    /// How many items a list may hold in memory before the rest go here. It is fewer if they are large.
    pub fn allowance(&self) -> usize {
        self.lock().allowance
    }

    /// Whether a list that holds `count` items in `size` bytes is within an `allowance`.
    #[inline]
    pub(super) fn allows(allowance: usize, count: usize, size: usize) -> bool {
        const BYTES_PER_ITEM: usize = 12;
        count < allowance && size < allowance * BYTES_PER_ITEM
    }

    /// Adds `bytes` after the last, and returns where they start. Once the file takes no more, the caller
    /// keeps them.
    pub fn store(&self, bytes: &[u8]) -> Option<u64> {
        let mut store = self.lock();
        let start = store.size;
        store.is_full = store.is_full || store.write(start, bytes).is_err();
        store.size += if store.is_full { 0 } else { bytes.len() as u64 };
        (!store.is_full).then_some(start)
    }

    /// Replaces a few that it has.
    pub fn overwrite(&self, start: u64, bytes: &[u8]) {
        let mut store = self.lock();
        for page in (start / PAGE * PAGE..start + bytes.len() as u64).step_by(PAGE as usize) {
            let own = (start..).zip(bytes).filter(|(place, _)| (page..page + PAGE).contains(place));
            let changes = own.map(|(place, &byte)| ((place - page) as u16, byte));
            store.changes.entry(page).or_default().extend(changes);
        }
        store.change_count += bytes.len();
        if store.change_count > MOST_CHANGES {
            let applied = store.apply_changes(0, u64::MAX);
            store.note(applied);
        }
    }

    /// Replaces many that it has, none of which was ever [overwritten](Self::overwrite).
    pub fn rewrite(&self, start: u64, bytes: &[u8]) {
        let mut store = self.lock();
        let written = store.write(start, bytes);
        store.note(written);
        store.cached = None;
    }

    /// Its `length` bytes from `start` on, unless it has failed.
    pub fn read(&self, start: u64, length: usize) -> Option<Vec<u8>> {
        let mut store = self.lock();
        let read =
            store.apply_changes(start, start + length as u64).and_then(|()| match length as u64 {
                ..=LONGEST_SHORT_READ => store.read_short(start, length),
                _ => store.read(start, length),
            });
        store.note(read)
    }

    /// The same for bytes that are never [overwritten](Self::overwrite). To ask again at once costs no read.
    pub fn read_cached(&self, start: u64, length: usize) -> Option<Arc<[u8]>> {
        let known = self.lock().cached.clone().filter(|it| (it.0, it.1.len()) == (start, length));
        if let Some((_, bytes)) = known {
            return Some(bytes);
        }
        let bytes = Arc::<[u8]>::from(self.read(start, length)?);
        self.lock().cached = Some((start, bytes.clone()));
        Some(bytes)
    }

    /// Fails from the time on at which it has lost any bytes.
    pub fn check(&self) -> io::Result<()> {
        let described = |cause: &io::Error| {
            io::Error::new(cause.kind(), format!("its scratch file has failed: {cause}"))
        };
        self.lock().failure.as_ref().map(described).map_or(Ok(()), Err)
    }
}

impl Store {
    /// Keeps the first failure, after which no result counts.
    fn note<T>(&mut self, result: io::Result<T>) -> Option<T> {
        result
            .map_err(|cause| self.failure.get_or_insert(cause))
            .ok()
            .filter(|_| self.failure.is_none())
    }

    fn write(&mut self, start: u64, bytes: &[u8]) -> io::Result<()> {
        let end = start + bytes.len() as u64;
        self.windows.retain(|(first, known)| end <= *first || first + known.len() as u64 <= start);
        self.file.seek(SeekFrom::Start(start))?;
        self.file.write_all(bytes)
    }

    fn read(&mut self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        // One system call, and not two, halves the time of short reads all over the file.
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut bytes, start)?;
        #[cfg(not(unix))]
        {
            self.file.seek(SeekFrom::Start(start))?;
            io::Read::read_exact(&mut self.file, &mut bytes)?;
        }
        Ok(bytes)
    }

    fn read_short(&mut self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        let end_of = |(first, known): &(u64, Vec<u8>)| first + known.len() as u64;
        let end = start + length as u64;
        let found = self.windows.iter().position(|it| it.0 <= start && end <= end_of(it));
        let window = match found.and_then(|index| self.windows.remove(index)) {
            Some(window) => window,
            None => {
                let is_next =
                    |it: &(u64, Vec<u8>)| start.abs_diff(end_of(it)) <= LONGEST_SHORT_READ;
                let ahead =
                    if self.windows.iter().any(is_next) { self.size.min(start + PAGE) } else { 0 };
                (start, self.read(start, (end.max(ahead) - start) as usize)?)
            }
        };
        let bytes = window.1[(start - window.0) as usize..][..length].to_vec();
        self.windows.truncate(MOST_WINDOWS - 1);
        self.windows.push_front(window);
        Ok(bytes)
    }

    /// Brings the pages with any bytes from `start` up to `end` up to date.
    fn apply_changes(&mut self, start: u64, end: u64) -> io::Result<()> {
        let due: Vec<_> = self.changes.extract_if(start / PAGE * PAGE..end, |_, _| true).collect();
        self.change_count -= due.iter().map(|(_, changes)| changes.len()).sum::<usize>();
        due.into_iter().try_for_each(|(page, changes)| {
            let mut bytes = self.read(page, PAGE.min(self.size - page) as usize)?;
            changes.into_iter().for_each(|(place, byte)| bytes[usize::from(place)] = byte);
            self.write(page, &bytes)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_like_a_list_of_bytes() {
        let (scratch, mut plain) = (Scratch::new(tempfile::tempfile().unwrap()), Vec::new());
        let mut random = fastrand::Rng::with_seed(1);
        scratch.store(b"gone");
        scratch.overwrite(1, b"ap");
        scratch.restart(0);
        for round in 0..200u8 {
            let length = random.usize(1..2 * PAGE as usize);
            assert_eq!(scratch.store(&vec![round; length]), Some(plain.len() as u64));
            plain.resize(plain.len() + length, round);
            let [changed, asked] = [0; 2].map(|_| random.usize(..=plain.len() - length));
            plain[changed..][..length].fill(!round);
            scratch.overwrite(changed as u64, &plain[changed..][..length]);
            assert!(scratch.read(asked as u64, length).unwrap() == plain[asked..][..length]);
            // A short read must see a change to the bytes that the last one brought in.
            for (place, byte) in [(asked, round), (asked + length / 99, !round)] {
                plain[place] = byte;
                scratch.overwrite(place as u64, &[byte]);
                let short = 1 + length / 9;
                assert!(scratch.read(asked as u64, short).unwrap() == plain[asked..][..short]);
            }
        }
        assert!(scratch.read(0, plain.len()).unwrap() == plain && scratch.check().is_ok());
    }

    #[test]
    fn only_lost_bytes_are_a_failure_and_that_lasts() {
        let named = tempfile::NamedTempFile::new().unwrap();
        let read_only = Scratch::new(File::open(named.path()).unwrap());
        assert!(read_only.store(b"kept").is_none() && read_only.check().is_ok());

        let scratch = Scratch::new(named.reopen().unwrap());
        scratch.store(b"kept, lost");
        named.as_file().set_len(4).unwrap();
        assert_eq!([scratch.read(6, 4), scratch.read(0, 4)], [None, None]);
        assert!(scratch.check().is_err() && scratch.check().is_err());
    }
}
