//! The definitions that one symbol has had.

use std::cell::Cell;

use gfxisa_core::Given;

use super::Later;
use crate::value::Value;

/// It is kept small, since a loop may give a symbol many.
pub enum Definition {
    Number(i64),
    /// A section and an offset.
    Address(u32, i64),
    /// Any other value that is known.
    Other(Box<Value>),
    /// It names a later symbol, so each use works it out.
    Open(Box<Open>),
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
    fn is_some(&self) -> bool {
        !matches!(self, Self::Removed)
    }

    #[inline]
    fn reading(&self) -> Option<Reading<'_>> {
        Some(match self {
            &Self::Number(number) => Reading::Known(Value::plain(number)),
            &Self::Address(section, offset) => {
                Reading::Known(Value::address(section, offset as u64))
            }
            Self::Other(value) => Reading::Known(**value),
            Self::Open(open) => Reading::Open(open),
            Self::Operand(given) => Reading::Operand(given),
            Self::Removed => return None,
        })
    }
}

/// What a [`Definition`] gives to a use of its symbol.
pub enum Reading<'a> {
    Known(Value),
    Open(&'a Open),
    Operand(&'a Given),
}

impl Reading<'_> {
    /// Its value, if that needs no working out.
    #[inline]
    pub fn value(self) -> Option<Value> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }
}

pub struct Open {
    pub expression: Later,
    /// Whether its symbols have the values that they have at each use.
    pub is_live: bool,
    /// The last result, with [`changes`](super::Symbols::changes) and the user's epoch. A chain of definitions
    /// would take exponential time without it.
    pub memo: Cell<Option<((u64, u32), Value)>>,
}

/// Each definition of a symbol that something may still look back to, with its epoch. A source may
/// be little else than labels, so one plain definition takes no allocation.
#[derive(Default)]
pub enum History {
    #[default]
    Empty,
    Number {
        epoch: u32,
        number: i64,
    },
    Address {
        epoch: u32,
        section: u32,
        offset: u32,
        is_label: bool,
    },
    #[expect(clippy::box_collection, reason = "it keeps every symbol smaller")]
    Any {
        all: Box<Vec<(u32, Definition)>>,
        is_label: bool,
    },
}

const _: () = assert!(size_of::<History>() <= 16);

impl History {
    /// Its definition in `epoch`.
    #[inline]
    pub fn by(&self, epoch: u32) -> Option<Reading<'_>> {
        match self {
            Self::Any { all, .. } => match all.last()? {
                // Nearly every use is of the latest.
                (own, last) if *own <= epoch => last.reading(),
                _ => all[..all.partition_point(|it| it.0 <= epoch)].last()?.1.reading(),
            },
            _ => self.only().filter(|it| it.0 <= epoch).map(|it| Reading::Known(it.1)),
        }
    }

    /// Its first definition after `epoch`.
    pub fn after(&self, epoch: u32) -> Option<Reading<'_>> {
        match self {
            Self::Any { all, .. } => all.get(all.partition_point(|it| it.0 <= epoch))?.1.reading(),
            _ => self.only().filter(|it| it.0 > epoch).map(|it| Reading::Known(it.1)),
        }
    }

    /// The epoch and the value of one that has no allocation.
    #[inline]
    fn only(&self) -> Option<(u32, Value)> {
        match *self {
            Self::Number { epoch, number } => Some((epoch, Value::plain(number))),
            Self::Address { epoch, section, offset, .. } => {
                Some((epoch, Value::address(section, offset.into())))
            }
            Self::Empty | Self::Any { .. } => None,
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
        matches!(self, Self::Address { is_label: true, .. } | Self::Any { is_label: true, .. })
    }

    pub fn is_reassigned(&self) -> bool {
        matches!(self, Self::Any { all, .. } if all.len() > 1)
    }

    /// Replaces its last definition, which is [open](Definition::Open).
    pub fn settle(&mut self, definition: Definition) {
        if let Self::Any { all, .. } = self
            && let Some(last) = all.last_mut()
        {
            last.1 = definition;
        }
    }

    #[inline]
    pub(super) fn push(&mut self, epoch: u32, definition: Definition, is_label: bool) {
        match (&mut *self, definition) {
            (Self::Empty, Definition::Number(number)) if !is_label => {
                *self = Self::Number { epoch, number }
            }
            (Self::Empty, Definition::Address(section, offset))
                if let Ok(offset) = offset.try_into() =>
            {
                *self = Self::Address { epoch, section, offset, is_label };
            }
            (Self::Any { all, is_label: own }, definition) => {
                *own = is_label;
                match &mut all[..] {
                    // An earlier use takes the first value, so that one stays.
                    [_, .., last]
                        if last.0 == epoch
                            && !is_label
                            && last.1.is_some()
                            && definition.is_some() =>
                    {
                        last.1 = definition
                    }
                    _ => all.push((epoch, definition)),
                }
            }
            (_, definition) => {
                let first = self.only().map(|(epoch, value)| (epoch, Definition::known(value)));
                let all = Box::new(first.into_iter().chain([(epoch, definition)]).collect());
                *self = Self::Any { all, is_label };
            }
        }
    }
}
