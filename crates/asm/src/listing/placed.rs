//! Small items in the order of their places.

use gfxisa_object::elf::Place;
use thin_vec::ThinVec;

/// A set that is filled, then [sorted](Self::sort), and only then read. It takes far less memory
/// than a tree.
pub struct Placed<T> {
    /// The items of each section, with their offsets, up to the last that has any.
    sections: Vec<ThinVec<(i64, T)>>,
}

fn sort<T: Ord>(items: &mut ThinVec<T>) {
    items.sort_unstable();
    items.dedup();
}

impl<T: Copy + Ord> Placed<T> {
    pub fn new() -> Self {
        Self { sections: Vec::new() }
    }

    pub fn insert(&mut self, place: Place, item: T) {
        self.sections.resize_with(self.sections.len().max(place.section + 1), ThinVec::new);
        let items = &mut self.sections[place.section];
        // Repeats go before it grows.
        if items.len() == items.capacity() {
            sort(items);
            items.reserve_exact(items.len() + 1);
        }
        if items.last() != Some(&(place.offset, item)) {
            items.push((place.offset, item));
        }
    }

    pub fn sort(&mut self) {
        self.sections.iter_mut().for_each(sort);
    }

    /// The items of a section from `start` on.
    pub fn starting(&self, start: Place) -> &[(i64, T)] {
        let items = self.sections.get(start.section).map_or(&[][..], |items| items);
        &items[items.partition_point(|&(offset, _)| offset < start.offset)..]
    }

    /// Those among them that lie before the offset `end`.
    pub fn between(&self, start: Place, end: usize) -> &[(i64, T)] {
        let items = self.starting(start);
        &items[..items.partition_point(|&(offset, _)| offset < end as i64)]
    }

    /// The first item at `place`.
    pub fn at(&self, place: Place) -> Option<T> {
        self.starting(place).first().filter(|it| it.0 == place.offset).map(|&(_, item)| item)
    }

    /// The offset of the first item after `place` in its section.
    pub fn next_after(&self, place: Place) -> Option<i64> {
        self.starting(place.plus(1)).first().map(|&(offset, _)| offset)
    }
}
