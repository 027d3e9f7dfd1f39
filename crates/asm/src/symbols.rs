//! Labels and symbols, with the values that they have had.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use gfxisa_core::{Given, Register};
use gfxisa_isa::{RegisterFile, Target, internal};
use gfxisa_object::elf::abi::{self, SymbolBind, SymbolType, SymbolVisibility};

use crate::Syntax;
use crate::clrx::address::Addresses;
use crate::clrx::scopes::Scopes;
use crate::effort::Effort;
use crate::name_map::{NameList, NameMap};
use crate::text::Text;
use crate::value::Value;

/// What an expression can see of the place where it stands.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    /// Goes up whenever something is put off, so that it finds each symbol as it was.
    pub epoch: u32,
    pub section: u32,
    pub offset: u64,
    pub next_free: NextFree,
}

/// The first vector and scalar register above all that were named.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NextFree {
    vector: u32,
    scalar: u32,
}

impl NextFree {
    #[inline]
    pub fn note(&mut self, register: Register) {
        let end = u32::from(register.index) + u32::from(register.count);
        if register.file == internal::file_row(RegisterFile::VECTOR) {
            self.vector = self.vector.max(end);
        } else if register.file == internal::file_row(RegisterFile::SCALAR) {
            self.scalar = self.scalar.max(end);
        }
    }

    #[inline]
    pub fn cover(&mut self, other: Self) {
        (self.vector, self.scalar) = (self.vector.max(other.vector), self.scalar.max(other.scalar));
    }

    /// The count that a predefined symbol stands for.
    pub fn named(&mut self, name: &str) -> Option<&mut u32> {
        match name {
            ".amdgcn.next_free_vgpr" | ".kernel.vgpr_count" => Some(&mut self.vector),
            ".amdgcn.next_free_sgpr" | ".kernel.sgpr_count" => Some(&mut self.scalar),
            _ => None,
        }
    }
}

/// Text that is read again once more symbols are known.
#[derive(Clone)]
pub struct Later {
    pub text: Rc<Text>,
    pub at: usize,
    pub moment: Moment,
}

/// It is kept small, since a source may have a label on every other line.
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

    /// What was given to [`Self::known`].
    #[inline]
    pub fn value(&self) -> Option<Value> {
        match self {
            &Self::Number(number) => Some(Value::plain(number)),
            &Self::Address(section, offset) => Some(Value::address(section, offset as u64)),
            Self::Other(value) => Some(**value),
            _ => None,
        }
    }
}

pub struct Open {
    pub expression: Later,
    /// Whether its symbols have the values that they have at each use.
    pub is_live: bool,
    /// The last result, with [`Symbols::changes`] and the user's epoch. A chain of definitions
    /// would take exponential time without it.
    pub memo: Cell<Option<((u64, u32), Value)>>,
}

/// Each definition of a symbol that something may still look back to.
#[derive(Default)]
enum History {
    #[default]
    Empty,
    One(Definition),
    /// Each with its epoch.
    #[expect(clippy::box_collection, reason = "it keeps every symbol smaller")]
    Many(Box<Vec<(u32, Definition)>>),
}

/// How far a symbol reaches.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Binding {
    Local = abi::STB_LOCAL.0,
    Global = abi::STB_GLOBAL.0,
    Weak = abi::STB_WEAK.0,
}

impl From<Binding> for SymbolBind {
    fn from(binding: Binding) -> Self {
        Self(binding as u8)
    }
}

/// How a symbol is kept from other files.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Visibility {
    Internal = abi::STV_INTERNAL.0,
    Hidden = abi::STV_HIDDEN.0,
    Protected = abi::STV_PROTECTED.0,
}

impl From<Visibility> for SymbolVisibility {
    fn from(visibility: Visibility) -> Self {
        Self(visibility as u8)
    }
}

/// It is kept small: what few symbols have is in [`Symbols::storage`].
#[derive(Default)]
pub struct Symbol {
    history: History,
    /// That of its last definition.
    epoch: u32,
    is_label: bool,
    pub kind: SymbolType,
    pub binding: Option<Binding>,
    pub visibility: Option<Visibility>,
}

const _: () = assert!(size_of::<Symbol>() <= 24);

/// The memory that a symbol names.
#[derive(Clone, Copy, Default)]
pub struct Storage {
    pub size: u64,
    /// For a variable in local memory, the power of two that is its alignment.
    pub local_alignment: Option<u8>,
}

impl Symbol {
    /// Its definition in `epoch`.
    #[inline]
    pub fn by(&self, epoch: u32) -> Option<&Definition> {
        let last = match &self.history {
            History::One(only) if self.epoch <= epoch => Some(only),
            // Nearly every use is of the latest.
            History::Many(all) if self.epoch <= epoch => all.last().map(|it| &it.1),
            History::Many(all) => {
                all[..all.partition_point(|it| it.0 <= epoch)].last().map(|it| &it.1)
            }
            _ => None,
        };
        last.filter(|definition| !matches!(definition, Definition::Removed))
    }

    /// Its first definition after `epoch`.
    pub fn after(&self, epoch: u32) -> Option<&Definition> {
        match &self.history {
            History::One(only) if self.epoch > epoch => Some(only),
            History::Many(all) => all.get(all.partition_point(|it| it.0 <= epoch)).map(|it| &it.1),
            _ => None,
        }
    }

    #[inline]
    pub fn last(&self) -> Option<&Definition> {
        self.by(u32::MAX)
    }

    pub fn is_reassigned(&self) -> bool {
        matches!(self.history, History::Many(_))
    }

    /// Its last value, if that needs no working out.
    pub fn value(&self) -> Option<Value> {
        self.last()?.value()
    }

    /// Replaces its last definition.
    pub fn settle(&mut self, definition: Definition) {
        let last = match &mut self.history {
            History::Empty => None,
            History::One(only) => Some(only),
            History::Many(all) => all.last_mut().map(|it| &mut it.1),
        };
        if let Some(last) = last {
            *last = definition;
        }
    }

    #[inline]
    fn push(&mut self, epoch: u32, definition: Definition) {
        let before = std::mem::replace(&mut self.epoch, epoch);
        if let History::Many(all) = &mut self.history {
            return all.push((epoch, definition));
        }
        self.history = match std::mem::take(&mut self.history) {
            History::One(first) => History::Many(vec![(before, first), (epoch, definition)].into()),
            _ => History::One(definition),
        };
    }
}

pub struct Symbols {
    pub all: NameMap<Symbol>,
    /// By the numbers of the symbols that have one.
    pub storage: HashMap<usize, Storage>,
    /// A section's name stands for its start.
    pub sections: HashMap<Box<str>, u32>,
    /// The names that were used and never defined.
    pub externals: RefCell<NameList>,
    pub target: Target,
    pub syntax: Syntax,
    pub scopes: Scopes,
    /// The section whose labels are numbers.
    pub absolute: Option<u32>,
    pub addresses: Addresses,
    pub effort: Effort,
    /// Whether any has been an [operand](Definition::Operand). Until then none is sought.
    pub has_operand_symbols: bool,
    /// Counts definitions.
    pub changes: u64,
    /// Whether the whole source has been read.
    pub complete: bool,
}

impl Symbols {
    pub fn new(target: Target) -> Self {
        let (all, storage, sections, externals, syntax, scopes, absolute) = Default::default();
        Self {
            all,
            storage,
            sections,
            externals,
            target,
            syntax,
            scopes,
            absolute,
            addresses: Addresses::default(),
            effort: Effort::default(),
            has_operand_symbols: false,
            changes: 0,
            complete: false,
        }
    }

    /// The number of the symbol `name`, which is added if it is new.
    pub fn number(&mut self, name: &str) -> usize {
        self.all.number(name)
    }

    pub fn named(&mut self, name: &str) -> &mut Symbol {
        let number = self.number(name);
        &mut self.all[number]
    }

    pub fn storage_of(&mut self, name: &str) -> &mut Storage {
        self.storage.entry(self.all.number(name)).or_default()
    }

    /// Returns `false` if that would move a label, or turn a symbol into one. A numeric label may
    /// stand many times.
    pub fn define(
        &mut self,
        name: &str,
        epoch: u32,
        definition: Definition,
        is_label: bool,
    ) -> bool {
        self.changes += 1;
        self.has_operand_symbols |= matches!(definition, Definition::Operand(_));
        let symbol = self.named(name);
        if symbol.last().is_some() && !(is_label && is_numeric(name)) {
            if is_label || symbol.is_label {
                return false;
            }
            // An earlier use takes the first value, so that one stays.
            if symbol.epoch == epoch && symbol.is_reassigned() {
                symbol.settle(definition);
                return true;
            }
        }
        symbol.is_label = is_label;
        symbol.push(epoch, definition);
        true
    }

    /// Returns whether it had a definition.
    pub fn remove(&mut self, name: &str, epoch: u32) -> bool {
        self.changes += 1;
        let symbol = self.all.get_mut(name).filter(|symbol| symbol.last().is_some());
        symbol.map(|symbol| symbol.push(epoch, Definition::Removed)).is_some()
    }

    pub fn is_defined_by(&self, name: &str, epoch: u32) -> bool {
        self.all.get(&self.resolved(name, epoch)).is_some_and(|symbol| symbol.by(epoch).is_some())
    }

    /// The names that have a definition.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter(|(_, symbol)| symbol.last().is_some()).map(|(name, _)| name)
    }
}

fn is_numeric(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a name stays out of the symbol table.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(".L") || is_numeric(name)
}
