//! A file's sections, of which the later ones may lie in a scratch file.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Index, IndexMut};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use thin_vec::ThinVec;

use super::{ParkedSection, Section};
use crate::compact::{Page, Pages, Scratch};

/// How many sections go to the file and come back together.
const SHEAF: usize = 16;
/// A section counts as so many items against an allowance.
const WEIGHT: usize = 32;

/// A list of sections. Without a scratch file all are in memory.
///
/// A section that is borrowed by an index or by [`Self::iter`] stays in memory from then on. So code that
/// may meet very many uses [`Self::at`] and [`Self::each`].
#[derive(Default)]
pub struct Sections {
    held: ThinVec<Section>,
    rest: Option<Box<Rest>>,
}

struct Rest {
    scratch: Scratch,
    most_held: usize,
    count: usize,
    sheaves: Mutex<Pages<Sheaf>>,
    /// The sheaves that are borrowed.
    pinned: Vec<OnceLock<Sheaf>>,
}

#[derive(Clone, Default)]
struct Sheaf(Arc<Vec<Section>>);

/// A section that is at hand for as long as this is.
pub struct SectionRef<'a>(Source<'a>);

enum Source<'a> {
    Held(&'a Section),
    Fetched(Sheaf, usize),
}

impl Deref for SectionRef<'_> {
    type Target = Section;

    #[inline]
    fn deref(&self) -> &Section {
        match &self.0 {
            Source::Held(section) => section,
            Source::Fetched(sheaf, index) => &sheaf.0[*index],
        }
    }
}

impl Sheaf {
    fn stand_in() -> Self {
        Self(vec![Section::default(); SHEAF].into())
    }
}

impl Page for Sheaf {
    fn to_bytes(&mut self, scratch: &Scratch) -> Vec<u8> {
        let sections = Arc::make_mut(&mut self.0).iter_mut();
        Vec::from_iter(sections.map(|section| section.park(scratch))).to_bytes(scratch)
    }

    fn from_bytes(bytes: &[u8], scratch: &Scratch) -> Option<Self> {
        let parked = Vec::<ParkedSection>::from_bytes(bytes, scratch)?;
        Some(Self(Vec::from_iter(parked.into_iter().map(|it| it.fetch(scratch))).into()))
    }
}

impl Rest {
    fn sheaf(&self, index: usize) -> Sheaf {
        let mut sheaves = self.sheaves.lock().unwrap_or_else(PoisonError::into_inner);
        sheaves.get(index, Sheaf::stand_in).clone()
    }

    fn sheaves(&mut self) -> &mut Pages<Sheaf> {
        self.sheaves.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// The sheaf for the section at `index`, which may be the next.
    fn sheaf_mut(&mut self, index: usize) -> &mut Vec<Section> {
        self.pinned[index / SHEAF].take();
        Arc::make_mut(&mut self.sheaves().edit(index, Sheaf::stand_in).0)
    }
}

impl Sections {
    /// An empty list, which holds what `scratch` [allows](Scratch::allowance).
    pub fn new(scratch: Option<&Scratch>) -> Self {
        let mut sections = Self::default();
        sections.overflow_to(scratch);
        sections
    }

    /// Gives it a file for later sections, unless it has one.
    pub fn overflow_to(&mut self, scratch: Option<&Scratch>) {
        if let Some(scratch) = scratch.filter(|_| self.rest.is_none()).cloned() {
            let (most_held, sheaves) =
                (scratch.allowance() / WEIGHT, Pages::new(scratch.clone(), SHEAF).into());
            self.rest =
                Some(Rest { scratch, most_held, count: 0, sheaves, pinned: Vec::new() }.into());
        }
    }

    /// Whether a list with this file would hold so many.
    pub(super) fn fit(count: usize, scratch: &Scratch) -> bool {
        count <= scratch.allowance() / WEIGHT
    }

    /// The file for its later sections.
    pub fn scratch(&self) -> Option<&Scratch> {
        self.rest.as_ref().map(|rest| &rest.scratch)
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.held.len() + self.rest.as_ref().map_or(0, |rest| rest.count)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The section at `index`, for a short use.
    #[inline]
    pub fn at(&self, index: usize) -> SectionRef<'_> {
        SectionRef(match (index.checked_sub(self.held.len()), &self.rest) {
            (Some(index), Some(rest)) => Source::Fetched(rest.sheaf(index), index % SHEAF),
            _ => Source::Held(&self.held[index]),
        })
    }

    /// The bytes of its name, likewise.
    pub(super) fn name(&self, index: usize) -> Cow<'_, [u8]> {
        match self.held.get(index) {
            Some(section) => section.name.as_bytes().into(),
            None => self.at(index).name.as_bytes().to_vec().into(),
        }
    }

    /// Each in turn, likewise.
    pub fn each(
        &self,
    ) -> impl ExactSizeIterator<Item = SectionRef<'_>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|index| self.at(index))
    }

    /// Each in turn. They all stay in memory from then on.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Section> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    /// Changes each that `passes`.
    pub fn edit_where(
        &mut self,
        passes: impl Fn(&Section) -> bool,
        mut change: impl FnMut(&mut Section),
    ) {
        for index in 0..self.len() {
            if passes(&self.at(index)) {
                change(&mut self[index]);
            }
        }
    }

    /// Changes each that only memory has as it is.
    pub fn edit_at_hand(&mut self, mut change: impl FnMut(&mut Section)) {
        self.held.iter_mut().for_each(&mut change);
        let Some(rest) = &mut self.rest else { return };
        rest.pinned.fill(OnceLock::new());
        let sheaves = rest.sheaves().changed();
        sheaves.flat_map(|sheaf| Arc::make_mut(&mut sheaf.0)).for_each(change);
    }

    /// Takes the section at `index` for its last use.
    pub fn take(&mut self, index: usize) -> Section {
        self.held.get_mut(index).map(std::mem::take).unwrap_or_else(|| self.at(index).clone())
    }

    /// Adds one at the end, and returns its index.
    pub fn push(&mut self, section: Section) -> usize {
        match &mut self.rest {
            Some(rest) if rest.count > 0 || self.held.len() >= rest.most_held => {
                rest.pinned.resize_with(rest.count / SHEAF + 1, OnceLock::new);
                rest.sheaf_mut(rest.count).push(section);
                rest.count += 1;
            }
            _ => self.held.push(section),
        }
        self.len() - 1
    }
}

impl Index<usize> for Sections {
    type Output = Section;

    #[inline]
    fn index(&self, index: usize) -> &Section {
        match (index.checked_sub(self.held.len()), &self.rest) {
            (Some(index), Some(rest)) => {
                &rest.pinned[index / SHEAF].get_or_init(|| rest.sheaf(index)).0[index % SHEAF]
            }
            _ => &self.held[index],
        }
    }
}

impl IndexMut<usize> for Sections {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut Section {
        match (index.checked_sub(self.held.len()), &mut self.rest) {
            (Some(index), Some(rest)) => &mut rest.sheaf_mut(index)[index % SHEAF],
            _ => &mut self.held[index],
        }
    }
}

impl Extend<Section> for Sections {
    fn extend<I: IntoIterator<Item = Section>>(&mut self, sections: I) {
        sections.into_iter().for_each(|section| _ = self.push(section));
    }
}

impl FromIterator<Section> for Sections {
    fn from_iter<I: IntoIterator<Item = Section>>(sections: I) -> Self {
        Self { held: sections.into_iter().collect(), rest: None }
    }
}

impl Clone for Sections {
    fn clone(&self) -> Self {
        let mut copy = Self::new(self.scratch());
        copy.extend(self.each().map(|section| section.clone()));
        copy
    }
}

impl fmt::Debug for Sections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::elf::{Fixup, Referent, Relocation, abi};

    #[test]
    fn it_is_like_a_list_in_memory() {
        let scratch = Scratch::new(tempfile::tempfile().unwrap());
        scratch.restart(5 * WEIGHT);
        let (mut list, mut plain) = (Sections::new(Some(&scratch)), vec![Section::default()]);
        list.push(Section::default());
        let mut random = fastrand::Rng::with_seed(4);
        for round in 0..24_000 {
            let index = random.usize(..plain.len()) >> random.u8(..6);
            if round % 8 == 0 {
                let new = Section::new(&"n".repeat(round % 50), abi::SHT_NOTE, abi::SHF_EXCLUDE);
                let new = Section { alignment: 8, entry_size: 3, zeros: round as u64, ..new };
                assert_eq!(list.push(plain.push_mut(new).clone()), plain.len() - 1);
                continue;
            } else if round % 2001 == 1 {
                list.edit_at_hand(|section| section.store(&scratch));
            }
            let (byte, count) = (random.u8(..), if round % 999 == 0 { 20_000 } else { 40 });
            let (kind, referent) = (Relocation::ABS64, Referent::Symbol(round));
            let fixup =
                Fixup { offset: count, kind, referent, addend: random.i64(..), for_loader: true };
            for section in [&mut list[index], &mut plain[index]] {
                section.repeat(&[byte], count);
                section.overwrite(1, &[!byte]);
                section.fixups.extend((0..count / 40).map(|_| fixup));
            }
            assert_eq!(list[index].size(), plain[index].size());
        }
        let shown = |mut section: Section| {
            section.spell_out();
            format!("{section:?}")
        };
        let mut copy = list.clone();
        for (index, expected) in plain.into_iter().enumerate() {
            assert_eq!(shown(copy.take(index)), shown(expected));
        }
        assert!(scratch.check().is_ok());
    }
}
