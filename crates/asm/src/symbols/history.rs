//! The definitions that one symbol has had.

use std::rc::Rc;

use gfxisa_core::Given;
use gfxisa_object::compact::Scratch;
use thin_vec::{ThinVec, thin_vec};

use super::archive::Archive;
use super::{Later, Moment};
use crate::text::Text;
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

    pub fn open(Later { text, at, moment }: Later, is_live: bool) -> Self {
        Self::Open(Box::new(Open { text, at: at as u32, moment, is_live }))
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

/// An expression that is worked out at each use.
pub struct Open {
    pub text: Rc<Text>,
    /// The limits on a source keep each text under 4 GiB.
    pub at: u32,
    pub moment: Moment,
    /// Whether its symbols have the values that they have at each use.
    pub is_live: bool,
}

/// Each definition of a symbol that something may still look back to, with its epoch. A source may
/// be little else than labels, so a first definition needs no list.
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
    Open {
        epoch: u32,
        open: Box<Open>,
    },
    Operand {
        epoch: u32,
        given: Box<Given>,
    },
    Any {
        all: ThinVec<(u32, Definition)>,
        is_label: bool,
    },
    /// The old definitions, and a list of the later ones.
    Long(Box<(Archive, History)>),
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
            Self::Long(long) => Self::long_by(long, epoch),
            _ => self.sole().filter(|it| it.0 <= epoch).map(|it| it.1),
        }
    }

    /// Its value in `epoch`, if that is its last and a number.
    #[inline]
    pub fn number_by(&self, epoch: u32) -> Option<i64> {
        match *self {
            Self::Number { epoch: own, number } => (own <= epoch).then_some(number),
            Self::Any { ref all, .. } => match *all.last()? {
                (own, Definition::Number(number)) if own <= epoch => Some(number),
                _ => None,
            },
            Self::Long(ref long) => long.1.number_by(epoch),
            _ => None,
        }
    }

    #[inline(never)]
    fn long_by((archive, recent): &(Archive, Self), epoch: u32) -> Option<Reading<'_>> {
        match recent {
            Self::Any { all, .. } if all[0].0 > epoch => archive.by(epoch),
            _ => recent.by(epoch),
        }
    }

    /// Its first definition after `epoch`.
    pub fn after(&self, epoch: u32) -> Option<Reading<'_>> {
        match self {
            Self::Any { all, .. } => all.get(all.partition_point(|it| it.0 <= epoch))?.1.reading(),
            Self::Long(long) if long.0.reaches_beyond(epoch) => long.0.after(epoch),
            Self::Long(long) => long.1.after(epoch),
            _ => self.sole().filter(|it| it.0 > epoch).map(|it| it.1),
        }
    }

    /// Its definition with the epoch, if it has no list.
    #[inline]
    fn sole(&self) -> Option<(u32, Reading<'_>)> {
        Some(match *self {
            Self::Number { epoch, number } => (epoch, Reading::Known(Value::plain(number))),
            Self::Address { epoch, section, offset, .. } => {
                (epoch, Reading::Known(Value::address(section, offset.into())))
            }
            Self::Open { epoch, ref open } => (epoch, Reading::Open(open)),
            Self::Operand { epoch, ref given } => (epoch, Reading::Operand(given)),
            Self::Empty | Self::Any { .. } | Self::Long(_) => return None,
        })
    }

    /// Its definition with the epoch, if it has no list.
    fn into_sole(self) -> Option<(u32, Definition)> {
        Some(match self {
            Self::Empty | Self::Any { .. } | Self::Long(_) => return None,
            Self::Number { epoch, number } => (epoch, Definition::Number(number)),
            Self::Address { epoch, section, offset, .. } => {
                (epoch, Definition::Address(section, offset.into()))
            }
            Self::Open { epoch, open } => (epoch, Definition::Open(open)),
            Self::Operand { epoch, given } => (epoch, Definition::Operand(given)),
        })
    }

    fn first(epoch: u32, definition: Definition, is_label: bool) -> Self {
        match definition {
            Definition::Address(section, offset) if let Ok(offset) = offset.try_into() => {
                Self::Address { epoch, section, offset, is_label }
            }
            Definition::Number(number) if !is_label => Self::Number { epoch, number },
            Definition::Open(open) => Self::Open { epoch, open },
            Definition::Operand(given) => Self::Operand { epoch, given },
            other => Self::Any { all: thin_vec![(epoch, other)], is_label },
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
        match self {
            Self::Address { is_label, .. } | Self::Any { is_label, .. } => *is_label,
            Self::Long(long) => long.1.is_label(),
            _ => false,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.last(), Some(Reading::Open(_)))
    }

    pub fn is_reassigned(&self) -> bool {
        matches!(self, Self::Any { all, .. } if all.len() > 1) || matches!(self, Self::Long(_))
    }

    /// Replaces its last definition, which is [open](Definition::Open).
    pub fn settle(&mut self, definition: Definition) {
        match self {
            Self::Open { epoch, .. } => *self = Self::first(*epoch, definition, false),
            Self::Any { all, .. } => {
                if let Some(last) = all.last_mut() {
                    last.1 = definition;
                }
            }
            Self::Long(long) => long.1.settle(definition),
            _ => {}
        }
    }

    #[inline]
    pub(super) fn push(&mut self, epoch: u32, definition: Definition, is_label: bool) {
        match self {
            Self::Empty => *self = Self::first(epoch, definition, is_label),
            Self::Any { all, is_label: own } => {
                *own = is_label;
                match &mut all[..] {
                    // An earlier use takes the first value, so that one stays.
                    [_, .., last]
                        if last.0 == epoch
                            && !is_label
                            && !last.1.is_removal()
                            && !definition.is_removal() =>
                    {
                        last.1 = definition
                    }
                    _ => all.push((epoch, definition)),
                }
            }
            Self::Long(long) => long.1.push(epoch, definition, is_label),
            _ => {
                let mut all = ThinVec::with_capacity(2);
                all.extend(
                    std::mem::take(self).into_sole().into_iter().chain([(epoch, definition)]),
                );
                *self = Self::Any { all, is_label };
            }
        }
    }

    /// Moves its old definitions to `scratch`, each time that it has come to have many.
    #[inline]
    pub(super) fn shorten(&mut self, scratch: &Scratch) {
        if matches!(self, Self::Any { all, .. } if all.len() == LONGEST_LIST) {
            *self = Self::Long(Box::new((Archive::new(scratch.clone()), std::mem::take(self))));
        }
        if let Self::Long(long) = self
            && let (archive, Self::Any { all, .. }) = &mut **long
            && all.len() == LONGEST_LIST
        {
            // `push` replaces the last only if another is before it.
            archive.take_from(all, 2);
        }
    }
}
