//! The definitions that one symbol has had.

use gfxisa_core::Given;
use gfxisa_object::compact::Scratch;
use smallvec::SmallVec;

use super::archive::Archive;
use super::formulas::FormulaId;
use crate::value::Value;

/// With so many definitions in its list, a symbol moves most to its archive.
const LONGEST_LIST: usize = 64;

/// It is kept small, since a loop may give a symbol many.
pub enum Definition {
    Number(i64),
    /// A section and an offset.
    Address(u32, i64),
    /// Any other value that is known.
    Other(Box<Value>),
    /// It names a later symbol, so each use works it out.
    Open(FormulaId),
    /// Registers or a constant, as CLRX's `%` gives them.
    Operand(Box<Given>),
    /// `.undef` has ended the last definition.
    Removed,
}

impl Definition {
    #[inline]
    pub fn known(value: Value) -> Self {
        match value.section() {
            _ if value.forward.is_some() || value.suffix.is_some() => Self::Other(Box::new(value)),
            Some(section) => Self::Address(section, value.number),
            None if value.is_plain() => Self::Number(value.number),
            None => Self::Other(Box::new(value)),
        }
    }

    #[inline]
    fn is_removal(&self) -> bool {
        matches!(self, Self::Removed)
    }

    #[inline]
    pub(super) fn reading(&self) -> Option<Reading<'_>> {
        Some(match self {
            &Self::Number(number) => Reading::Known(Value::plain(number)),
            &Self::Address(section, offset) => {
                Reading::Known(Value::address(section, offset as u64))
            }
            Self::Other(value) => Reading::Known(**value),
            &Self::Open(formula) => Reading::Open(formula),
            Self::Operand(given) => Reading::Operand(given),
            Self::Removed => return None,
        })
    }
}

/// What a [`Definition`] gives to a use of its symbol.
pub enum Reading<'a> {
    Known(Value),
    Open(FormulaId),
    Operand(&'a Given),
}

impl Reading<'_> {
    /// Its value, if that needs no working out.
    #[inline]
    pub fn value(self) -> Option<Value> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

/// Each definition of a symbol that something may still look back to, with its epoch. A source may
/// be little else than labels, so a usual first definition needs no list.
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

pub struct List {
    /// There is always one.
    recent: SmallVec<[(u32, Definition); 2]>,
    archive: Option<Box<Archive>>,
    /// Whether the last is that of a label.
    is_label: bool,
}

impl List {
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

    fn after(&self, epoch: u32) -> Option<Reading<'_>> {
        match self.archive.as_ref().filter(|archive| archive.reaches_beyond(epoch)) {
            Some(archive) => archive.after(epoch),
            None => self.recent.get(self.recent.partition_point(|it| it.0 <= epoch))?.1.reading(),
        }
    }

    #[inline]
    fn push(&mut self, epoch: u32, definition: Definition, is_label: bool) {
        self.is_label = is_label;
        match &mut self.recent[..] {
            // An earlier use takes the first value, so that one stays.
            [_, .., last]
                if last.0 == epoch
                    && !is_label
                    && !last.1.is_removal()
                    && !definition.is_removal() =>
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
            _ => self.sole().filter(|it| it.0 <= epoch).map(|it| it.1),
        }
    }

    /// Its value in `epoch`, if that is its last and a number.
    #[inline]
    pub fn number_by(&self, epoch: u32) -> Option<i64> {
        match *self {
            Self::Number(own, Unaligned(number)) => (own.get() <= epoch).then_some(number),
            Self::Any(ref list) => match *list.0.recent.last()? {
                (own, Definition::Number(number)) if own <= epoch => Some(number),
                _ => None,
            },
            _ => None,
        }
    }

    /// Its first definition after `epoch`.
    pub fn after(&self, epoch: u32) -> Option<Reading<'_>> {
        match self {
            Self::Any(list) => list.0.after(epoch),
            _ => self.sole().filter(|it| it.0 > epoch).map(|it| it.1),
        }
    }

    /// Its definition with the epoch, if it has no list.
    #[inline]
    fn sole(&self) -> Option<(u32, Reading<'_>)> {
        Some(match *self {
            Self::Number(epoch, Unaligned(number)) => {
                (epoch.get(), Reading::Known(Value::plain(number)))
            }
            Self::Other(epoch, ref value) => (epoch.get(), Reading::Known(*value.0)),
            Self::Operand(epoch, ref given) => (epoch.get(), Reading::Operand(&*given.0)),
            Self::Address { epoch, section, offset, .. } => {
                (epoch, Reading::Known(Value::address(section.into(), offset.into())))
            }
            Self::Open { epoch, formula } => (epoch, Reading::Open(formula.into())),
            Self::Empty | Self::Any(_) => return None,
        })
    }

    /// The same as a definition.
    fn into_sole(self) -> Option<(u32, Definition)> {
        Some(match self {
            Self::Number(epoch, Unaligned(number)) => (epoch.get(), Definition::Number(number)),
            Self::Other(epoch, Unaligned(value)) => (epoch.get(), Definition::Other(value)),
            Self::Operand(epoch, Unaligned(given)) => (epoch.get(), Definition::Operand(given)),
            Self::Address { epoch, section, offset, .. } => {
                (epoch, Definition::Address(section.into(), offset.into()))
            }
            Self::Open { epoch, formula } => (epoch, Definition::Open(formula.into())),
            Self::Empty | Self::Any(_) => return None,
        })
    }

    fn first(epoch: u32, definition: Definition, is_label: bool) -> Self {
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
            other => Self::with_list([(epoch, other)], is_label),
        }
    }

    fn with_list(definitions: impl IntoIterator<Item = (u32, Definition)>, is_label: bool) -> Self {
        let recent = definitions.into_iter().collect();
        Self::Any(Unaligned(Box::new(List { recent, archive: None, is_label })))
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
        match self {
            Self::Address { is_label, .. } => *is_label,
            Self::Any(list) => list.0.is_label,
            _ => false,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.last(), Some(Reading::Open(_)))
    }

    pub fn is_reassigned(&self) -> bool {
        matches!(self, Self::Any(list) if list.0.recent.len() > 1)
    }

    /// Replaces its last definition, which is [open](Definition::Open).
    pub fn settle(&mut self, definition: Definition) {
        match self {
            Self::Open { epoch, .. } => *self = Self::first(*epoch, definition, false),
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
            Self::Empty => *self = Self::first(epoch, definition, is_label),
            Self::Any(list) => list.0.push(epoch, definition, is_label),
            _ => {
                let first = std::mem::take(self).into_sole();
                *self = Self::with_list(first.into_iter().chain([(epoch, definition)]), is_label);
            }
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
                    for found in [history.by(epoch), history.after(epoch - 1)] {
                        assert_eq!(
                            format!("{:?}", found.unwrap().value().unwrap()),
                            format!("{value:?}")
                        );
                    }
                }
            }
        }
    }
}
