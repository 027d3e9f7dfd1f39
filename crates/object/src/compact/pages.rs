//! Pages in a scratch file, of which the last few that were used are at hand.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Scratch;

/// A pass in order gets by with so many pages at hand.
const FEWEST_FRAMES: usize = 2;
/// Other uses get so many at once.
const USUAL_FRAMES: usize = 96;
/// They get one more for so many misses, once those are over one in [`USES_PER_MISS`] uses. So a
/// list that is used all over comes back into memory, and time stays in step with the uses.
const MISSES_PER_FRAME: usize = 3;
const USES_PER_MISS: usize = 64;
const NO_FRAME: u32 = u32::MAX;

/// What can wait in a scratch file.
pub(crate) trait Page: Sized {
    /// Its bytes. It may store large parts of itself apart.
    fn to_bytes(&mut self, scratch: &Scratch) -> Vec<u8>;

    fn from_bytes(bytes: &[u8], scratch: &Scratch) -> Option<Self>;
}

impl<T: Serialize + DeserializeOwned> Page for T {
    fn to_bytes(&mut self, _: &Scratch) -> Vec<u8> {
        postcard::to_allocvec(self).expect("its lists know their lengths")
    }

    fn from_bytes(bytes: &[u8], _: &Scratch) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

pub(crate) struct Pages<P> {
    scratch: Scratch,
    homes: Vec<Home>,
    frames: Vec<Frame<P>>,
    /// The frame that is given up next.
    hand: usize,
    uses: usize,
    /// The page after the last one that was missed, and how often another than that was.
    expected: usize,
    scattered_misses: usize,
}

/// Where a page lies in the file, and which frame has it.
struct Home {
    start: u64,
    room: u32,
    frame: u32,
}

struct Frame<P> {
    number: usize,
    page: P,
    is_changed: bool,
}

impl<P: Page> Pages<P> {
    pub fn new(scratch: Scratch) -> Self {
        let (homes, frames, hand, uses, expected, scattered_misses) = Default::default();
        Self { scratch, homes, frames, hand, uses, expected, scattered_misses }
    }

    pub fn count(&self) -> usize {
        self.homes.len()
    }

    /// Adds one at the end.
    pub fn push(&mut self, page: P) {
        self.homes.push(Home { start: 0, room: 0, frame: NO_FRAME });
        self.admit(Frame { number: self.homes.len() - 1, page, is_changed: true });
    }

    /// The page with this number. `stand_in` replaces one that the file has lost.
    #[inline]
    pub fn get(&mut self, number: usize, will_change: bool, stand_in: fn() -> P) -> &mut P {
        self.uses += 1;
        if self.homes[number].frame == NO_FRAME {
            self.fetch(number, stand_in);
        }
        let frame = &mut self.frames[self.homes[number].frame as usize];
        frame.is_changed |= will_change;
        &mut frame.page
    }

    /// Those at hand that differ from what the file has.
    pub fn changed(&mut self) -> impl Iterator<Item = &mut P> {
        self.frames.iter_mut().filter(|frame| frame.is_changed).map(|frame| &mut frame.page)
    }

    #[cold]
    fn fetch(&mut self, number: usize, stand_in: fn() -> P) {
        let Home { start, room, .. } = self.homes[number];
        let bytes = self.scratch.read(start, room as usize);
        let page = bytes.and_then(|it| P::from_bytes(&it, &self.scratch)).unwrap_or_else(stand_in);
        self.admit(Frame { number, page, is_changed: false });
    }

    fn admit(&mut self, frame: Frame<P>) {
        let is_scattered = std::mem::replace(&mut self.expected, frame.number + 1) != frame.number;
        self.scattered_misses += usize::from(is_scattered);
        let excess = self.scattered_misses.saturating_sub(self.uses / USES_PER_MISS);
        let most = match is_scattered {
            true => USUAL_FRAMES.max(excess / MISSES_PER_FRAME),
            false => FEWEST_FRAMES,
        };
        if self.frames.len() < most || !self.vacate(self.hand) {
            self.homes[frame.number].frame = self.frames.len() as u32;
            return self.frames.push(frame);
        }
        self.homes[frame.number].frame = self.hand as u32;
        self.frames[self.hand] = frame;
        self.hand = (self.hand + 1) % self.frames.len();
    }

    /// Sends the page in a frame home. Returns `false` if the file has no room for it.
    fn vacate(&mut self, frame: usize) -> bool {
        let Frame { number, page, is_changed } = &mut self.frames[frame];
        let home = &mut self.homes[*number];
        if *is_changed {
            let mut bytes = page.to_bytes(&self.scratch);
            if bytes.len() <= home.room as usize {
                self.scratch.rewrite(home.start, &bytes);
            } else {
                // One that has grown may go on growing.
                bytes.resize(bytes.len().max(2 * home.room as usize), 0);
                let Some(start) = self.scratch.store(&bytes) else { return false };
                (home.start, home.room) = (start, bytes.len() as u32);
            }
        }
        home.frame = NO_FRAME;
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_scattered_use_brings_many_pages_back() {
        const COUNT: usize = 4 * USUAL_FRAMES;
        let mut pages = Pages::new(Scratch::new(tempfile::tempfile().unwrap()));
        (0..COUNT).for_each(|number| pages.push(number));
        let mut visit = |order: &mut dyn Iterator<Item = usize>| {
            order.for_each(|number| assert_eq!(*pages.get(number, false, || COUNT), number));
            pages.frames.len()
        };
        assert!(visit(&mut (0..10 * COUNT).map(|it| it % COUNT)) <= FEWEST_FRAMES + 10);
        assert_eq!(visit(&mut (0..1000 * COUNT).map(|it| it / 100 * 7 % COUNT)), USUAL_FRAMES);
        assert_eq!(visit(&mut (0..100 * COUNT).map(|it| it * 7 % COUNT)), COUNT);
    }
}
