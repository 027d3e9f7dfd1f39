//! The statements that are read again at the end.

use std::rc::Rc;

use gfxisa_isa::{Target, WaveSize};
use gfxisa_object::compact::draining;

use crate::symbols::Later;

/// What to do with text that was put off.
#[derive(Clone, Copy)]
pub enum Task {
    /// It took this many bytes.
    Instruction(u8, Target, WaveSize),
    /// An integer of this many bytes.
    Datum(u8),
    /// A symbol's name and size.
    Size,
    Relocation,
}

/// Every other line may be put off, so each is kept as its distance from one before it.
#[derive(Default)]
pub struct Backlog {
    /// Each base, with the number of the first entry that counts from it.
    bases: Vec<(Later, usize)>,
    entries: Vec<(Distance, Task)>,
}

#[derive(Clone, Copy, Default)]
struct Distance {
    at: u16,
    offset: u16,
    epoch: u16,
}

impl Distance {
    fn between(base: &Later, later: &Later) -> Option<Self> {
        let (from, to) = (&base.moment, &later.moment);
        let is_alike = Rc::ptr_eq(&base.text, &later.text)
            && (from.section, from.next_free) == (to.section, to.next_free);
        is_alike.then_some(Self {
            at: later.at.checked_sub(base.at)?.try_into().ok()?,
            offset: to.offset.checked_sub(from.offset)?.try_into().ok()?,
            epoch: to.epoch.checked_sub(from.epoch)?.try_into().ok()?,
        })
    }

    fn after(self, base: &Later) -> Later {
        let mut later = base.clone();
        later.at += usize::from(self.at);
        later.moment.offset += u64::from(self.offset);
        later.moment.epoch += u32::from(self.epoch);
        later
    }
}

impl Backlog {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn push(&mut self, (later, task): (Later, Task)) {
        let distance = self.bases.last().and_then(|(base, _)| Distance::between(base, &later));
        if distance.is_none() {
            self.bases.push((later, self.entries.len()));
        }
        self.entries.push((distance.unwrap_or_default(), task));
    }

    /// All that was put off, in order.
    pub fn into_tasks(self) -> impl Iterator<Item = (Later, Task)> {
        let (mut bases, mut base) = (self.bases.into_iter().peekable(), None);
        draining(self.entries).enumerate().filter_map(move |(number, (distance, task))| {
            base = bases.next_if(|&(_, first)| first == number).or(base.take());
            Some((distance.after(&base.as_ref()?.0), task))
        })
    }
}
