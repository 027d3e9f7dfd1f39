//! The definitions that one symbol has had.

use gfxisa_core::Given;
use gfxisa_object::compact::Scratch;
use smallvec::{SmallVec, smallvec};

use super::archive::Archive;
use super::{Definition, Reading};
use crate::value::Value;

/// With so many definitions in its list, a symbol moves most to its archive.
const LONGEST_LIST: usize = 64;

/// Each definition of a symbol that something may still look back to, with its epoch. A source may
/// be little else than labels, so the usual first and second definitions need no list.
#[derive(Default)]
pub enum History {
    #[default]
    Empty,
    Number(ShortEpoch, Unaligned<i64>),
    Address {
        epoch: u32,
        section: u16,
        offset: u32,
        is_label: bool,
    },
    Open {
        epoch: u32,
        formula: u32,
    },
    Other(ShortEpoch, Unaligned<Box<Value>>),
    Operand(ShortEpoch, Unaligned<Box<Given>>),
    /// Each is of a kind above.
    Two(Unaligned<Box<[History; 2]>>),
    Any(Unaligned<Box<List>>),
}

const _: () = assert!(size_of::<History>() == 12);

/// Eight bytes that need no more padding than the other kinds of [`History`].
#[repr(Rust, packed(4))]
pub struct Unaligned<T>(T);

/// An epoch in the three bytes that those leave.
#[derive(Clone, Copy)]
pub struct ShortEpoch([u8; 3]);

impl ShortEpoch {
    fn new(epoch: u32) -> Option<Self> {
        let [low @ .., 0] = epoch.to_le_bytes() else { return None };
        Some(Self(low))
    }

    #[inline]
    fn get(self) -> u32 {
        let Self([first, second, third]) = self;
        u32::from_le_bytes([first, second, third, 0])
    }
}

#[derive(Default)]
pub struct List {
    /// There is always one.
    recent: SmallVec<[(u32, Definition); 2]>,
    archive: Option<Box<Archive>>,
    /// Whether the last is that of a label.
    is_label: bool,
}

impl From<List> for History {
    fn from(list: List) -> Self {
        Self::Any(Unaligned(Box::new(list)))
    }
}

impl List {
    fn of(sole: (u32, Definition), is_label: bool) -> Self {
        Self { recent: smallvec![sole], archive: None, is_label }
    }

    fn followed_by(mut self, later: Self) -> Self {
        for (epoch, definition) in later.recent {
            self.push(epoch, definition, later.is_label);
        }
        self
    }

    #[inline]
    fn by(&self, epoch: u32) -> Option<Reading<'_>> {
        match self.recent.last()? {
            // Nearly every use is of the latest.
            (own, last) if *own <= epoch => last.reading(),
            _ => self.older_by(epoch),
        }
    }

    #[inline(never)]
    fn older_by(&self, epoch: u32) -> Option<Reading<'_>> {
        match self.recent[..self.recent.partition_point(|it| it.0 <= epoch)].last() {
            Some((_, definition)) => definition.reading(),
            None => self.archive.as_ref()?.by(epoch),
        }
    }

    fn after(&self, epoch: u32) -> Option<(u32, Reading<'_>)> {
        match self.archive.as_ref().filter(|archive| archive.reaches_beyond(epoch)) {
            Some(archive) => archive.after(epoch),
            None => {
                let (own, next) =
                    self.recent.get(self.recent.partition_point(|it| it.0 <= epoch))?;
                Some((*own, next.reading()?))
            }
        }
    }

    #[inline]
    fn push(&mut self, epoch: u32, definition: Definition, is_label: bool) {
        self.is_label = is_label;
        match &mut self.recent[..] {
            // An earlier use takes the first value, also after a removal, so that one stays.
            [.., before, last]
                if last.0 == epoch
                    && !is_label
                    && ![&before.1, &last.1, &definition]
                        .into_iter()
                        .any(Definition::is_removal) =>
            {
                last.1 = definition
            }
            _ => self.recent.push((epoch, definition)),
        }
    }
}

impl History {
    /// Its definition in `epoch`.
    #[inline]
    pub fn by(&self, epoch: u32) -> Option<Reading<'_>> {
        match self {
            Self::Any(list) => list.0.by(epoch),
            _ => Some(self.unlisted().rfind(|it| it.0 <= epoch)?.1),
        }
    }

    /// Its value in `epoch`, if that is its last and a number.
    #[inline]
    pub fn number_by(&self, epoch: u32) -> Option<i64> {
        match *self.latest() {
            Self::Number(own, Unaligned(number)) => (own.get() <= epoch).then_some(number),
            Self::Any(ref list) => match *list.0.recent.last()? {
                (own, Definition::Number(number)) if own <= epoch => Some(number),
                _ => None,
            },
            _ => None,
        }
    }

    /// Its first definition after `epoch`, with the epoch of that.
    pub fn after(&self, epoch: u32) -> Option<(u32, Reading<'_>)> {
        match self {
            Self::Any(list) => list.0.after(epoch),
            _ => self.unlisted().find(|it| it.0 > epoch),
        }
    }

    /// Its definitions with their epochs, if it has no list.
    #[inline]
    fn unlisted(&self) -> impl DoubleEndedIterator<Item = (u32, Reading<'_>)> {
        let all = if let Self::Two(pair) = self { &*pair.0 } else { std::slice::from_ref(self) };
        all.iter().filter_map(Self::sole)
    }

    /// The second of two, or else itself.
    #[inline]
    fn latest(&self) -> &Self {
        if let Self::Two(pair) = self { &pair.0[1] } else { self }
    }

    /// Its definition with the epoch, if it has just one and no list.
    #[inline]
    fn sole(&self) -> Option<(u32, Reading<'_>)> {
        Some(match *self {
            Self::Number(epoch, Unaligned(number)) => {
                (epoch.get(), Reading::Known(Value::plain(number)))
            }
            Self::Other(epoch, ref value) => (epoch.get(), Reading::Known(*value.0)),
            #[allow(clippy::explicit_auto_deref, reason = "a packed field cannot be borrowed")]
            Self::Operand(epoch, ref given) => (epoch.get(), Reading::Operand(&*given.0)),
            Self::Address { epoch, section, offset, .. } => {
                (epoch, Reading::Known(Value::address(section.into(), offset.into())))
            }
            Self::Open { epoch, formula } => (epoch, Reading::Open(formula.into())),
            Self::Empty | Self::Two(_) | Self::Any(_) => return None,
        })
    }

    fn into_list(self) -> List {
        let is_label = self.is_label();
        let sole = match self {
            Self::Empty => return List::default(),
            Self::Number(epoch, Unaligned(number)) => (epoch.get(), Definition::Number(number)),
            Self::Other(epoch, Unaligned(value)) => (epoch.get(), Definition::Other(value)),
            Self::Operand(epoch, Unaligned(given)) => (epoch.get(), Definition::Operand(given)),
            Self::Address { epoch, section, offset, .. } => {
                (epoch, Definition::Address(section.into(), offset.into()))
            }
            Self::Open { epoch, formula } => (epoch, Definition::Open(formula.into())),
            Self::Two(Unaligned(pair)) => {
                let [first, second] = *pair;
                return first.into_list().followed_by(second.into_list());
            }
            Self::Any(Unaligned(list)) => return *list,
        };
        List::of(sole, is_label)
    }

    fn of(epoch: u32, definition: Definition, is_label: bool) -> Self {
        let short = ShortEpoch::new(epoch).filter(|_| !is_label);
        match definition {
            Definition::Address(section, offset)
                if let (Ok(section), Ok(offset)) = (section.try_into(), offset.try_into()) =>
            {
                Self::Address { epoch, section, offset, is_label }
            }
            Definition::Number(number) if let Some(epoch) = short => {
                Self::Number(epoch, Unaligned(number))
            }
            Definition::Other(value) if let Some(epoch) = short => {
                Self::Other(epoch, Unaligned(value))
            }
            Definition::Operand(given) if let Some(epoch) = short => {
                Self::Operand(epoch, Unaligned(given))
            }
            Definition::Open(formula) if let Ok(formula) = formula.try_into() => {
                Self::Open { epoch, formula }
            }
            other => List::of((epoch, other), is_label).into(),
        }
    }

    #[inline]
    pub fn last(&self) -> Option<Reading<'_>> {
        self.by(u32::MAX)
    }

    /// Its last value, if that needs no working out.
    pub fn value(&self) -> Option<Value> {
        self.last()?.value()
    }

    /// Whether its last definition is that of a label.
    pub fn is_label(&self) -> bool {
        match self.latest() {
            Self::Address { is_label, .. } => *is_label,
            Self::Any(list) => list.0.is_label,
            _ => false,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.last(), Some(Reading::Open(_)))
    }

    pub fn is_reassigned(&self) -> bool {
        match self {
            Self::Any(list) => list.0.recent.len() > 1,
            _ => matches!(self, Self::Two(_)),
        }
    }

    /// Replaces its last definition, which is [open](Definition::Open).
    pub fn settle(&mut self, definition: Definition) {
        match self {
            Self::Open { epoch, .. } => *self = Self::of(*epoch, definition, false),
            Self::Two(pair) if let Self::Open { epoch, .. } = pair.0[1] => {
                *self = std::mem::take(&mut pair.0[0]);
                self.push(epoch, definition, false);
            }
            Self::Any(list) => {
                if let Some(last) = list.0.recent.last_mut() {
                    last.1 = definition;
                }
            }
            _ => {}
        }
    }

    #[inline]
    pub(super) fn push(&mut self, epoch: u32, definition: Definition, is_label: bool) {
        match self {
            Self::Empty => *self = Self::of(epoch, definition, is_label),
            Self::Any(list) => list.0.push(epoch, definition, is_label),
            _ => self.follow_with(Self::of(epoch, definition, is_label)),
        }
    }

    /// Does as [`List::push`] does, for one or two without a list.
    #[inline]
    fn follow_with(&mut self, next: Self) {
        let epoch_of = |history: &Self| history.sole().map(|it| it.0);
        match self {
            Self::Two(pair) if epoch_of(&pair.0[1]) == epoch_of(&next) && !next.is_label() => {
                pair.0[1] = next
            }
            _ if self.sole().is_some() && next.sole().is_some() => {
                *self = Self::Two(Unaligned(Box::new([std::mem::take(self), next])))
            }
            _ => *self = std::mem::take(self).into_list().followed_by(next.into_list()).into(),
        }
    }

    /// Moves its old definitions to `scratch`, each time that it has come to have many.
    #[inline]
    pub(super) fn shorten(&mut self, scratch: &Scratch) {
        if let Self::Any(list) = self
            && let List { recent, archive, .. } = &mut *list.0
            && recent.len() >= LONGEST_LIST
        {
            // `push` replaces the last only if another is before it.
            archive.get_or_insert_default().add(recent.drain(..recent.len() - 2), scratch);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn definitions_of_any_size_hold_from_their_epoch_on() {
        let numbers = [0, -1, 1 << 31, 1 << 32, i64::MIN];
        for (epoch, number) in
            [1, (1 << 24) - 1, 1 << 24].into_iter().flat_map(|it| numbers.map(|n| (it, n)))
        {
            let distance = Value { less: Some(2), ..Value::address(1, number as u64) };
            let addresses = [7, 1 << 16].map(|section| Value::address(section, number as u64));
            for value in addresses.into_iter().chain([Value::plain(number), distance]) {
                let mut history = History::default();
                for (own, next) in [(epoch, value), (epoch + 1, Value::plain(5))] {
                    history.push(own, Definition::known(next), false);
                    assert!(history.by(epoch - 1).is_none());
                    for found in [history.by(epoch), history.after(epoch - 1).map(|it| it.1)] {
                        assert_eq!(
                            format!("{:?}", found.unwrap().value().unwrap()),
                            format!("{value:?}")
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn a_use_finds_what_it_would_if_every_definition_were_kept() {
        let (mut random, scratch) = (fastrand::Rng::with_seed(1), tempfile::tempfile().unwrap());
        let scratch = Scratch::new(scratch);
        let definition = |kind: u8| match kind {
            0 => Definition::Removed,
            1 => Definition::Open(3),
            2 => Definition::Address(1 << 16, 4),
            3..6 => Definition::Address(1, kind.into()),
            _ => Definition::Number(kind.into()),
        };
        let shown =
            |it: Option<(u32, Reading<'_>)>| format!("{:?}", it.map(|it| (it.0, it.1.value())));
        for round in 0..2000 {
            let (mut history, mut all, mut epoch) = (History::Empty, Vec::new(), 1);
            for _ in 0..random.usize(1..if round % 50 == 0 { 300 } else { 7 }) {
                epoch += random.u32(..2);
                // Only what is defined can be removed.
                let kind = random.u8(u8::from(history.last().is_none())..9);
                history.push(epoch, definition(kind), false);
                history.shorten(&scratch);
                all.push((epoch, definition(kind)));
            }
            if history.is_open() {
                history.settle(definition(7));
                *all.last_mut().unwrap() = (epoch, definition(7));
            }
            assert_eq!(history.is_reassigned(), all.len() > 1);
            for used in 0..=epoch {
                let (before, later) = all.split_at(all.partition_point(|it| it.0 <= used));
                let expected = before.last().and_then(|it| Some((used, it.1.reading()?)));
                let next = later.first().and_then(|it| Some((it.0, it.1.reading()?)));
                let found = history.by(used).map(|it| (used, it)).or_else(|| history.after(used));
                assert_eq!(shown(found), shown(expected.or(next)));
            }
        }
    }
}
