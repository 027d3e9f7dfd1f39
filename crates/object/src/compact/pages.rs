//! Pages in a scratch file, of which the last few that were used are at hand.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Scratch;

/// A pass in order gets by with so many pages at hand.
const FEWEST_FRAMES: usize = 2;
/// Uses at several places get up to so many at once.
const USUAL_FRAMES: usize = 96;
/// A miss is paid for once this part of a page's items has been used since.
const PART_THAT_PAYS: usize = 4;
/// A page that was missed so often while many misses were unpaid gets a further frame. So a list that is
/// used all over, again and again, comes back into memory, and time stays in step with the uses.
const MOST_STRIKES: u8 = 5;
const NO_FRAME: u32 = u32::MAX;

/// What can wait in a scratch file.
pub(crate) trait Page: Default {
    /// Its bytes. It may store large parts of itself apart.
    fn to_bytes(&mut self, scratch: &Scratch) -> Vec<u8>;

    fn from_bytes(bytes: &[u8], scratch: &Scratch) -> Option<Self>;
}

impl<T: Default + Serialize + DeserializeOwned> Page for T {
    fn to_bytes(&mut self, _: &Scratch) -> Vec<u8> {
        postcard::to_allocvec(self).expect("its lists know their lengths")
    }

    fn from_bytes(bytes: &[u8], _: &Scratch) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

pub(crate) struct Pages<P> {
    scratch: Scratch,
    /// A page has two to the power of this many items.
    item_bits: u32,
    homes: Vec<Home>,
    frames: Vec<Frame<P>>,
    /// The frame that is given up next.
    hand: usize,
    /// The page after the last one that was missed.
    expected: usize,
    /// How many more items must be used to pay for the misses, and the last that was.
    debt: usize,
    last_item: usize,
}

/// Where a page lies in the file, and which frame has it.
struct Home {
    start: u64,
    room: u32,
    frame: u32,
    strikes: u8,
}

struct Frame<P> {
    number: usize,
    page: P,
    is_changed: bool,
}

impl<P: Page> Pages<P> {
    /// Each page will have `items`, which is a power of two.
    pub fn new(scratch: Scratch, items: usize) -> Self {
        let (homes, frames, hand, expected, debt, last_item) = Default::default();
        Self { scratch, item_bits: items.ilog2(), homes, frames, hand, expected, debt, last_item }
    }

    /// The page for this item, for a change. It is added if the item is its first and is new.
    #[inline]
    pub fn edit(&mut self, item: usize, stand_in: fn() -> P) -> &mut P {
        if item >> self.item_bits == self.homes.len() {
            self.homes.push(Home { start: 0, room: 0, frame: NO_FRAME, strikes: 0 });
            let frame =
                Frame { number: self.homes.len() - 1, page: P::default(), is_changed: true };
            self.admit(frame, FEWEST_FRAMES);
        }
        let frame = self.frame_with(item, stand_in);
        frame.is_changed = true;
        &mut frame.page
    }

    /// The page with this item. `stand_in` replaces one that the file has lost.
    #[inline]
    pub fn get(&mut self, item: usize, stand_in: fn() -> P) -> &P {
        &self.frame_with(item, stand_in).page
    }

    #[inline]
    fn frame_with(&mut self, item: usize, stand_in: fn() -> P) -> &mut Frame<P> {
        let (number, is_another) = (item >> self.item_bits, self.last_item != item);
        self.last_item = item;
        self.credit(is_another.into());
        if self.homes[number].frame == NO_FRAME {
            self.fetch(number, stand_in);
        }
        &mut self.frames[self.homes[number].frame as usize]
    }

    /// Takes note that so many items were used.
    #[inline]
    pub fn credit(&mut self, items: usize) {
        self.debt = self.debt.saturating_sub(items);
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
        let price = (1 << self.item_bits) / PART_THAT_PAYS;
        let is_early = self.debt > 0;
        self.debt = (self.debt + price).min(2 * USUAL_FRAMES * price);
        let strikes = &mut self.homes[number].strikes;
        *strikes = if self.debt > USUAL_FRAMES * price { strikes.saturating_add(1) } else { 0 };
        let is_next = std::mem::replace(&mut self.expected, number + 1) == number;
        let most = match () {
            () if *strikes > MOST_STRIKES => self.homes.len(),
            () if is_early && !is_next => USUAL_FRAMES,
            () => FEWEST_FRAMES,
        };
        self.admit(Frame { number, page, is_changed: false }, most);
    }

    /// It gets a new frame if there are fewer than `most`.
    fn admit(&mut self, frame: Frame<P>, most: usize) {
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
    fn only_use_all_over_and_again_brings_many_pages_back() {
        const ITEMS: usize = 64;
        const COUNT: usize = 4 * USUAL_FRAMES * ITEMS;
        let frames_after = |order: &mut dyn Iterator<Item = usize>| {
            let mut pages =
                Pages::<Vec<usize>>::new(Scratch::new(tempfile::tempfile().unwrap()), ITEMS);
            (0..COUNT).for_each(|item| pages.edit(item, Vec::new).push(item));
            order.for_each(|item| assert_eq!(pages.get(item, Vec::new)[item % ITEMS], item));
            pages.frames.len()
        };
        assert!(frames_after(&mut (0..20 * COUNT).map(|it| it % COUNT)) <= FEWEST_FRAMES + 20);
        let streams = |count: usize| {
            (0..COUNT).map(move |it| (it % count * (COUNT / count) + it / count).min(COUNT - 1))
        };
        assert!((48..=USUAL_FRAMES).contains(&frames_after(&mut streams(48))));
        let columns = |count: usize| (0..count).flat_map(|first| (first..COUNT).step_by(ITEMS));
        assert!(frames_after(&mut columns(3)) <= FEWEST_FRAMES + 3);
        assert_eq!(frames_after(&mut columns(20)), COUNT / ITEMS);
        assert_eq!(frames_after(&mut (0..COUNT).map(|it| it * 7919 % COUNT)), COUNT / ITEMS);
    }
}
