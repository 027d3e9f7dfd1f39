//! Labels and symbols, with the values that they have had.

mod archive;
mod dated;
mod definition;
mod formulas;
mod history;
mod memos;
mod sizes;

use std::cell::RefCell;
use std::rc::Rc;

pub use dated::Dated;
pub use definition::{Definition, Reading};
use foldhash::HashMap;
pub use formulas::{Formula, FormulaId};
use gfxisa_core::Register;
use gfxisa_isa::{RegisterFile, Target, internal};
use gfxisa_object::compact::{Scratch, Texts};
use gfxisa_object::elf::abi::{self, SymbolBind, SymbolType, SymbolVisibility};
use history::{History, Pasts};

use crate::Syntax;
use crate::clrx::address::Addresses;
use crate::clrx::scopes::Scopes;
use crate::effort::Effort;
use crate::name_map::{NameList, NameMap};
use crate::text::Text;

const MANY_EXTERNALS: usize = 1 << 13;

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
    pub vector: u32,
    pub scalar: u32,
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

/// What directives say of a symbol.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub kind: SymbolType,
    pub binding: Option<Binding>,
    pub visibility: Option<Visibility>,
}

pub struct Symbols {
    /// The last definition of each.
    pub all: NameMap<Dated>,
    pasts: Pasts,
    /// By number, up to the last symbol that has any.
    attributes: Vec<Attributes>,
    pub sizes: sizes::Sizes,
    pub formulas: formulas::Formulas,
    /// The alignment of each variable in local memory, by its number.
    pub local_alignments: HashMap<usize, u64>,
    pub memos: RefCell<memos::Memos>,
    /// A section's name stands for its start.
    pub sections: NameMap<u32>,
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
    /// Where long histories go.
    pub scratch: Option<Scratch>,
}

impl Symbols {
    pub fn new(target: Target) -> Self {
        let (all, sections, externals, syntax, scopes, absolute) = Default::default();
        Self {
            all,
            pasts: Pasts::default(),
            attributes: Vec::new(),
            sizes: Default::default(),
            formulas: Default::default(),
            local_alignments: HashMap::default(),
            memos: RefCell::default(),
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
            scratch: None,
        }
    }

    /// The number of the symbol `name`, which is added if it is new.
    pub fn number(&mut self, name: &str) -> usize {
        self.all.number(name)
    }

    pub fn attributes(&self, number: usize) -> Attributes {
        self.attributes.get(number).copied().unwrap_or_default()
    }

    pub fn attributes_of(&mut self, name: &str) -> &mut Attributes {
        let number = self.number(name);
        self.attributes.resize(self.attributes.len().max(number + 1), Attributes::default());
        &mut self.attributes[number]
    }

    /// The numbers of those that are global or weak.
    pub fn exported(&self) -> impl Iterator<Item = usize> {
        let is_exported = |it: &Attributes| it.binding.is_some_and(|it| it != Binding::Local);
        (0..).zip(&self.attributes).filter(move |it| is_exported(it.1)).map(|it| it.0)
    }

    /// Replaces the last definition of each symbol where that is open, by one of `values` in turn. A
    /// removal takes the symbol's attributes too.
    pub fn settle_all(&mut self, values: Vec<Definition>) {
        let open = self.all.values_mut().enumerate().filter(|it| it.1.is_open());
        for ((number, latest), value) in open.zip(values) {
            if let Some(attributes) = self.attributes.get_mut(number).filter(|_| value.is_removal())
            {
                *attributes = Attributes::default();
            }
            *latest = Dated::new(latest.epoch(), value, false);
        }
        (self.memos, self.formulas) = Default::default();
    }

    /// Gives back the memory of all attributes, once the file has them.
    pub fn forget_attributes(&mut self) {
        (self.attributes, self.local_alignments) = Default::default();
    }

    /// Forgets all externals but the first, which are `lasting`, once there are many. One that a relocation
    /// names is a symbol by then, and would be kept twice.
    pub fn forget_externals(&mut self, lasting: &Texts) {
        let externals = self.externals.get_mut();
        if externals.texts.len() > MANY_EXTERNALS {
            *externals = NameList::default();
            lasting.iter().for_each(|name| _ = externals.number(name));
            // Memos may hold their numbers.
            self.changes += 1;
        }
    }

    /// The attributes of each symbol that has a definition.
    pub fn attributes_of_defined(&mut self) -> impl Iterator<Item = &mut Attributes> {
        self.attributes.resize(self.all.len(), Attributes::default());
        let all = self.attributes.iter_mut().zip(self.all.iter());
        all.filter_map(|(attributes, (_, latest))| latest.is_defined().then_some(attributes))
    }

    pub fn set_size(&mut self, name: &str, size: u64) {
        self.sizes.add(self.all.number(name), size, self.scratch.as_ref());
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
        let number = self.number(name);
        let latest = &mut self.all[number];
        let may_repeat = if is_label { is_numeric(name) } else { !latest.is_label() };
        if !may_repeat && latest.is_defined() {
            return false;
        }
        let next = Dated::new(epoch, definition, is_label);
        self.pasts.succeed(number, latest, next, self.scratch.as_ref());
        true
    }

    /// Returns whether it had a definition.
    pub fn remove(&mut self, name: &str, epoch: u32) -> bool {
        self.changes += 1;
        let found = self.all.names.find(name).filter(|&number| self.all[number].is_defined());
        let Some(number) = found else { return false };
        let scratch = self.scratch.as_ref();
        self.pasts.succeed(number, &mut self.all[number], Dated::Removed(epoch), scratch);
        true
    }

    #[inline]
    pub fn history(&self, number: usize) -> History<'_> {
        History { symbol: number, latest: &self.all[number], pasts: &self.pasts }
    }

    /// The definition in `epoch` of the symbol with this whole name.
    #[inline]
    pub fn reading(&self, name: &str, epoch: u32) -> Option<Reading<'_>> {
        self.history(self.all.names.find(name)?).by(epoch)
    }

    pub fn is_defined_by(&self, name: &str, epoch: u32) -> bool {
        self.reading(&self.resolved(name, epoch), epoch).is_some()
    }

    /// The names that have a definition.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().filter(|(_, latest)| latest.is_defined()).map(|(name, _)| name)
    }

    /// Takes each name with its last definition, and forgets the older ones.
    pub fn take_all(&mut self) -> NameMap<Dated> {
        self.pasts = Pasts::default();
        std::mem::take(&mut self.all)
    }
}

fn is_numeric(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a name stays out of the symbol table.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(".L") || is_numeric(name)
}
