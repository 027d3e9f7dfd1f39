//! The definitions that one symbol has had.

use gfxisa_core::Given;
use gfxisa_object::compact::Scratch;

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
    Rare(Unaligned<Box<Rare>>),
    /// Each is of a kind above.
    Two(Unaligned<Box<[History; 2]>>),
    Many(Unaligned<Box<List>>),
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

/// A definition that the small kinds of [`History`] cannot hold.
pub struct Rare {
    epoch: u32,
    definition: Definition,
    is_label: bool,
}

pub struct List {
    /// At least two, each a single definition.
    recent: Vec<History>,
    archive: Option<Box<Archive>>,
}

impl History {
    /// Its definition in `epoch`.
    #[inline]
    pub fn by(&self, epoch: u32) -> Option<Reading<'_>> {
        match self.latest() {
            // Nearly every use is of the latest.
            latest if latest.epoch() <= epoch => latest.reading(),
            _ => self.older_by(epoch),
        }
    }

    #[inline(never)]
    fn older_by(&self, epoch: u32) -> Option<Reading<'_>> {
        match self.split_after(epoch) {
            ([.., last], _) => last.reading(),
            _ => self.archive()?.by(epoch),
        }
    }

    /// Its value in `epoch`, if that is its last and a number.
    #[inline]
    pub fn number_by(&self, epoch: u32) -> Option<i64> {
        let Self::Number(own, Unaligned(number)) = *self.latest() else { return None };
        (own.get() <= epoch).then_some(number)
    }

    /// Its first definition after `epoch`, with the epoch of that.
    pub fn after(&self, epoch: u32) -> Option<(u32, Reading<'_>)> {
        match self.archive().filter(|archive| archive.reaches_beyond(epoch)) {
            Some(archive) => archive.after(epoch),
            None => {
                let next = self.split_after(epoch).1.first()?;
                Some((next.epoch(), next.reading()?))
            }
        }
    }

    #[inline]
    pub fn last(&self) -> Option<Reading<'_>> {
        self.latest().reading()
    }

    /// Its last value, if that needs no working out.
    pub fn value(&self) -> Option<Value> {
        self.last()?.value()
    }

    /// Whether its last definition is that of a label.
    pub fn is_label(&self) -> bool {
        match self.latest() {
            Self::Address { is_label, .. } => *is_label,
            Self::Rare(rare) => rare.0.is_label,
            _ => false,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.last(), Some(Reading::Open(_)))
    }

    pub fn is_reassigned(&self) -> bool {
        self.recent().len() > 1
    }

    /// Replaces its last definition, which is [open](Definition::Open).
    pub fn settle(&mut self, definition: Definition) {
        if let [.., last] = self.recent_mut() {
            *last = Self::of(last.epoch(), definition, false);
        }
    }

    #[inline]
    pub(super) fn push(&mut self, epoch: u32, definition: Definition, is_label: bool) {
        let next = Self::of(epoch, definition, is_label);
        match self.recent_mut() {
            [] => *self = next,
            // An earlier use takes the first value, also after a removal, so that one stays.
            [.., before, last]
                if last.epoch() == epoch
                    && !is_label
                    && ![&*before, last, &next].into_iter().any(Self::is_removal) =>
            {
                *last = next
            }
            _ => self.lengthen(next),
        }
    }

    fn lengthen(&mut self, next: Self) {
        *self = match std::mem::take(self) {
            Self::Many(Unaligned(mut list)) => {
                // Very many symbols may have a few, so doubling would waste much.
                if list.recent.len() == list.recent.capacity() {
                    list.recent.reserve_exact(1 + list.recent.len() / 4);
                }
                list.recent.push(next);
                Self::Many(Unaligned(list))
            }
            Self::Two(Unaligned(pair)) => {
                let [first, second] = *pair;
                Self::Many(Unaligned(Box::new(List {
                    recent: vec![first, second, next],
                    archive: None,
                })))
            }
            first => Self::Two(Unaligned(Box::new([first, next]))),
        }
    }

    /// Moves its old definitions to `scratch`, each time that it has come to have many.
    #[inline]
    pub(super) fn shorten(&mut self, scratch: &Scratch) {
        if let Self::Many(list) = self
            && let List { recent, archive } = &mut *list.0
            && recent.len() >= LONGEST_LIST
        {
            // `push` replaces the last only if another is before it.
            let old = recent.drain(..recent.len() - 2).map(|it| (it.epoch(), it.into_definition()));
            archive.get_or_insert_default().add(old, scratch);
        }
    }

    /// Each definition that is not in its archive.
    #[inline]
    fn recent(&self) -> &[Self] {
        match self {
            Self::Empty => &[],
            Self::Two(pair) => &*pair.0,
            Self::Many(list) => &list.0.recent,
            single => std::slice::from_ref(single),
        }
    }

    #[inline]
    fn recent_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Empty => &mut [],
            Self::Two(pair) => &mut *pair.0,
            Self::Many(list) => &mut list.0.recent,
            single => std::slice::from_mut(single),
        }
    }

    /// The recent definitions up to `epoch`, and the later ones.
    fn split_after(&self, epoch: u32) -> (&[Self], &[Self]) {
        let recent = self.recent();
        recent.split_at(recent.partition_point(|it| it.epoch() <= epoch))
    }

    #[inline]
    fn latest(&self) -> &Self {
        self.recent().last().unwrap_or(self)
    }

    fn archive(&self) -> Option<&Archive> {
        if let Self::Many(list) = self { list.0.archive.as_deref() } else { None }
    }
}

/// These are for a single definition.
impl History {
    #[inline]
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
            definition => Self::Rare(Unaligned(Box::new(Rare { epoch, definition, is_label }))),
        }
    }

    fn into_definition(self) -> Definition {
        match self {
            Self::Number(_, Unaligned(number)) => Definition::Number(number),
            Self::Other(_, Unaligned(value)) => Definition::Other(value),
            Self::Operand(_, Unaligned(given)) => Definition::Operand(given),
            Self::Address { section, offset, .. } => {
                Definition::Address(section.into(), offset.into())
            }
            Self::Open { formula, .. } => Definition::Open(formula.into()),
            Self::Rare(Unaligned(rare)) => rare.definition,
            Self::Empty | Self::Two(_) | Self::Many(_) => Definition::Removed,
        }
    }

    #[inline]
    fn epoch(&self) -> u32 {
        match self {
            Self::Number(epoch, _) | Self::Other(epoch, _) | Self::Operand(epoch, _) => epoch.get(),
            Self::Address { epoch, .. } | Self::Open { epoch, .. } => *epoch,
            Self::Rare(rare) => rare.0.epoch,
            Self::Empty | Self::Two(_) | Self::Many(_) => 0,
        }
    }

    #[inline]
    #[allow(clippy::explicit_auto_deref, reason = "a packed field cannot be borrowed")]
    fn reading(&self) -> Option<Reading<'_>> {
        Some(match *self {
            Self::Number(_, Unaligned(number)) => Reading::Known(Value::plain(number)),
            Self::Other(_, ref value) => Reading::Known(*value.0),
            Self::Operand(_, ref given) => Reading::Operand(&*given.0),
            Self::Address { section, offset, .. } => {
                Reading::Known(Value::address(section.into(), offset.into()))
            }
            Self::Open { formula, .. } => Reading::Open(formula.into()),
            Self::Rare(ref rare) => return rare.0.definition.reading(),
            Self::Empty | Self::Two(_) | Self::Many(_) => return None,
        })
    }

    #[inline]
    fn is_removal(&self) -> bool {
        matches!(self, Self::Rare(rare) if rare.0.definition.is_removal())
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
