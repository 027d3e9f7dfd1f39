//! A source's sections by their numbers. Each kernel may have several that only collect its bytes, so
//! those are parked while they are out of use.

use std::borrow::Cow;

use gfxisa_object::compact::Scratch;
use gfxisa_object::elf::Section;

use crate::parking::{Depot, ParkedSection, Parking};

/// At least so many collectors come into use between two rounds of parking.
const LEAST_ARRIVALS: usize = 1 << 9;
/// One that is fetched more often stays at hand, since each parking may copy its bytes.
const MOST_FETCHES: u8 = 3;
/// The place of a section that is not at hand.
const ABSENT: u32 = u32::MAX;

pub struct SectionList {
    /// The index of each among those at hand.
    places: Vec<u32>,
    /// Those with names keep their order.
    at_hand: Vec<Section>,
    tags: Vec<Tag>,
    /// The number of the one that statements add to. It is at hand.
    current: u32,
    /// Each with the count of its fetches.
    parked: Parking<(ParkedSection, u8)>,
    depot: Depot,
    /// How many collectors have come into use since the last were parked.
    arrivals: usize,
}

/// What is known of a section at hand.
#[derive(Clone, Copy)]
struct Tag {
    number: u32,
    /// If not, it is a collector.
    is_named: bool,
    fetches: u8,
}

impl SectionList {
    /// Without `scratch` none is parked.
    pub fn new(code: Section, scratch: Option<Scratch>) -> Self {
        Self {
            places: vec![0],
            at_hand: vec![code],
            tags: vec![Tag { number: 0, is_named: true, fetches: 0 }],
            current: 0,
            parked: Parking::new(scratch.clone()),
            depot: Depot::new(scratch),
            arrivals: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    /// `.text`, which has the number 0.
    pub fn code(&self) -> &Section {
        &self.at_hand[0]
    }

    /// All that have names, and some collectors.
    pub fn at_hand(&self) -> &[Section] {
        &self.at_hand
    }

    pub fn at_hand_mut(&mut self) -> &mut [Section] {
        &mut self.at_hand
    }

    /// The number of the current one, and its size.
    #[inline]
    pub fn end(&self) -> (u32, u64) {
        (self.current, self.at_hand[self.places[self.current as usize] as usize].size())
    }

    #[inline]
    pub fn current(&mut self) -> &mut Section {
        &mut self.at_hand[self.places[self.current as usize] as usize]
    }

    /// Makes the section with this number the current one, and returns the number of the last.
    pub fn choose(&mut self, number: u32) -> u32 {
        self.get_mut(number);
        std::mem::replace(&mut self.current, number)
    }

    /// The section with this number, or a copy if it is parked.
    #[inline]
    pub fn get(&self, number: u32) -> Cow<'_, Section> {
        match self.at_hand.get(self.places[number as usize] as usize) {
            Some(section) => Cow::Borrowed(section),
            None => Cow::Owned(self.unparked(number).0),
        }
    }

    /// The section with this number, which is fetched if it is parked.
    #[inline]
    pub fn get_mut(&mut self, number: u32) -> &mut Section {
        if self.places[number as usize] == ABSENT {
            let (section, fetches) = self.unparked(number);
            self.receive(section, Tag { number, is_named: false, fetches: fetches + 1 });
        }
        &mut self.at_hand[self.places[number as usize] as usize]
    }

    /// Takes a section for its last use.
    pub fn take(&mut self, number: u32) -> Section {
        match self.at_hand.get_mut(self.places[number as usize] as usize) {
            Some(section) => std::mem::take(section),
            None => self.unparked(number).0,
        }
    }

    /// Adds one that reaches the file under its name, and returns its number.
    pub fn add_named(&mut self, section: Section) -> u32 {
        self.add(section, true)
    }

    /// Adds one that only collects bytes, likewise.
    pub fn add_collector(&mut self, section: Section) -> u32 {
        self.add(section, false)
    }

    /// Those with names that pass, and the index among them of each number.
    pub fn into_named(
        mut self,
        is_kept: impl Fn(u32, &Section) -> bool,
    ) -> (Vec<Section>, Vec<Option<usize>>) {
        self.retain(|_, tag, section| tag.is_named && is_kept(tag.number, section));
        let places = self.places.into_iter().map(|it| (it != ABSENT).then_some(it as usize));
        (self.at_hand, places.collect())
    }

    fn add(&mut self, section: Section, is_named: bool) -> u32 {
        let number = self.places.len() as u32;
        self.places.push(ABSENT);
        self.receive(section, Tag { number, is_named, fetches: 0 });
        number
    }

    #[cold]
    fn unparked(&self, number: u32) -> (Section, u8) {
        let (parked, fetches) = self.parked.get(number as usize);
        (self.depot.fetch(parked), fetches)
    }

    fn receive(&mut self, section: Section, tag: Tag) {
        self.arrivals += usize::from(!tag.is_named && self.depot.has_file());
        // A pass looks at all that are at hand, so enough must be new to pay for it.
        if self.arrivals > LEAST_ARRIVALS.max(self.at_hand.len() / 2) {
            self.park_collectors();
        }
        self.places[tag.number as usize] = self.at_hand.len() as u32;
        self.at_hand.push(section);
        self.tags.push(tag);
    }

    fn park_collectors(&mut self) {
        self.arrivals = 0;
        self.retain(|list, Tag { number, is_named, fetches }, section| {
            let stays = is_named || number == list.current || fetches > MOST_FETCHES;
            if !stays {
                list.parked.put(number as usize, &(list.depot.park(section), fetches));
            }
            stays
        });
        self.depot.store();
    }

    /// Keeps at hand only those that pass.
    fn retain(&mut self, mut stays: impl FnMut(&mut Self, Tag, &Section) -> bool) {
        let (mut sections, mut index, mut count) = (std::mem::take(&mut self.at_hand), 0, 0);
        sections.retain(|section| {
            let tag = self.tags[index];
            let stays = stays(self, tag, section);
            self.places[tag.number as usize] = if stays { count as u32 } else { ABSENT };
            self.tags[count] = tag;
            (index, count) = (index + 1, count + usize::from(stays));
            stays
        });
        self.tags.truncate(count);
        self.at_hand = sections;
    }
}

#[cfg(test)]
mod tests {
    use gfxisa_object::elf::abi;

    use super::*;

    #[test]
    fn it_is_like_a_list_in_memory() {
        let scratch = Scratch::new(tempfile::tempfile().unwrap());
        let (mut list, mut plain) =
            (SectionList::new(Section::default(), Some(scratch.clone())), vec![Section::default()]);
        let mut random = fastrand::Rng::with_seed(4);
        for round in 0..40 * LEAST_ARRIVALS {
            let number = random.u32(..plain.len() as u32) >> random.u8(..4);
            if round % 8 == 0 {
                let is_named = random.u8(..9) == 0;
                let name = if is_named { format!("n{round}") } else { "*".into() };
                let new = Section::new(&name, abi::SHT_NOTE, abi::SHF_EXCLUDE);
                let new = Section { alignment: 8, entry_size: 3, zeros: round as u64, ..new };
                let add =
                    if is_named { SectionList::add_named } else { SectionList::add_collector };
                assert_eq!(add(&mut list, new.clone()), plain.len() as u32);
                plain.push(new);
                continue;
            }
            if round % 2001 == 1 {
                list.choose(number);
            }
            let (byte, count) = (random.u8(..), if round % 999 == 0 { 20_000 } else { 40 });
            for section in [list.get_mut(number), &mut plain[number as usize]] {
                section.repeat(&[byte], count);
                section.overwrite(1, &[!byte]);
            }
            assert_eq!(list.end().1, plain[list.current as usize].size());
        }
        assert!(list.at_hand().len() < list.count());
        let shown = |mut section: Section| {
            section.spell_out();
            format!("{section:?}")
        };
        for (number, expected) in (0..).zip(&plain) {
            assert_eq!(shown(list.get(number).into_owned()), shown(expected.clone()));
        }
        let (kept, places) = list.into_named(|_, _| true);
        let names = places.iter().map(|it| it.map_or("*", |it| &kept[it].name));
        assert!(names.eq(plain.iter().map(|it| &it.name)) && places.iter().flatten().is_sorted());
        assert!(scratch.check().is_ok());
    }
}
