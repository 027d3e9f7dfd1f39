//! Labels and symbols, with the values that they have had.

mod dated;
mod definition;
mod formulas;
mod history;
mod memos;
mod sizes;

use std::borrow::Cow;
use std::cell::RefCell;
use std::num::NonZeroU8;
use std::rc::Rc;

pub use dated::Dated;
pub use definition::Definition;
pub use formulas::{Formula, FormulaId};
use gfxisa_core::Register;
use gfxisa_isa::{RegisterFile, Target, internal};
use gfxisa_object::compact::{NameList, NameMap, Packed, Paged, PagedPack, PagedTexts, Scratch};
use gfxisa_object::elf::SerdeType;
use gfxisa_object::elf::abi::{self, SymbolBind, SymbolType, SymbolVisibility};
use history::{History, Pasts};
use serde::{Deserialize, Serialize};

use crate::Syntax;
use crate::clrx::address::Addresses;
use crate::clrx::scopes::Scopes;
use crate::effort::Effort;
use crate::text::Text;
use crate::value::Value;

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
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Attributes {
    #[serde(with = "SerdeType")]
    pub kind: SymbolType,
    pub binding: Option<Binding>,
    pub visibility: Option<Visibility>,
    /// If it is a variable in local memory, the number of bits that its alignment has.
    pub local_alignment: Option<NonZeroU8>,
}

pub struct Symbols {
    /// The last definition of each.
    pub all: NameMap<Dated, Packed<Dated>>,
    pasts: Pasts,
    /// By number, up to the last symbol that has any.
    attributes: Paged<Attributes>,
    pub sizes: sizes::Sizes,
    pub formulas: formulas::Formulas,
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
    scratch: Option<Scratch>,
}

impl Symbols {
    pub fn new(target: Target, scratch: Option<&Scratch>) -> Self {
        let (externals, syntax, absolute) = Default::default();
        Self {
            all: NameMap::new(scratch),
            pasts: Pasts::new(scratch),
            attributes: Paged::new(scratch),
            sizes: sizes::Sizes::new(scratch),
            formulas: Default::default(),
            memos: RefCell::default(),
            sections: NameMap::new(scratch),
            externals,
            target,
            syntax,
            scopes: Scopes::new(scratch),
            absolute,
            addresses: Addresses::default(),
            effort: Effort::default(),
            has_operand_symbols: false,
            changes: 0,
            complete: false,
            scratch: scratch.cloned(),
        }
    }

    /// The number of the symbol `name`, which is added if it is new.
    pub fn number(&mut self, name: &str) -> usize {
        self.all.number(name)
    }

    pub fn attributes(&self, number: usize) -> Attributes {
        self.attributes.get(number).unwrap_or_default()
    }

    pub fn attributes_of(&mut self, name: &str) -> &mut Attributes {
        let number = self.number(name);
        self.attributes.fill_up(number + 1);
        self.attributes.at_mut(number)
    }

    /// The numbers of those that are global or weak.
    pub fn exported(&self) -> impl Iterator<Item = usize> {
        let is_exported = |it: Attributes| it.binding.is_some_and(|it| it != Binding::Local);
        (0..).zip(self.attributes.iter()).filter(move |it| is_exported(it.1)).map(|it| it.0)
    }

    /// The last value of each symbol whose definition is open, as `value_of` gives it for the name.
    pub fn work_out_all(&self, value_of: impl Fn(&str) -> Option<Value>) -> PagedPack<Dated> {
        let open = self.all.values.iter().enumerate().filter(|(_, latest)| latest.is_open());
        let closed = open.enumerate().map(|(count, (number, Dated { epoch, .. }))| {
            self.memos.borrow_mut().trim(count as u64);
            let value = value_of(&self.all.names.name(number));
            value
                .map_or(Dated::removal(epoch), |it| Dated::new(epoch, Definition::known(it), false))
        });
        Paged::gathered(self.scratch.as_ref(), closed)
    }

    /// Makes those their last definitions. A removal takes the symbol's attributes too.
    pub fn settle_all(&mut self, values: PagedPack<Dated>) {
        let mut numbers = 0..self.all.count();
        for value in values.drain() {
            let Some(number) = numbers.find(|&it| self.all.values.at(it).is_open()) else { break };
            if value.is_removal && number < self.attributes.len() {
                self.attributes.set(number, Attributes::default());
            }
            self.all.values.set(number, value);
        }
        (self.memos, self.formulas) = Default::default();
    }

    /// Gives back the memory of all attributes, once the file has them.
    pub fn forget_attributes(&mut self) {
        self.attributes = Paged::default();
    }

    /// Forgets all externals but the first, which are `lasting`, once there are many. One that a relocation
    /// names is a symbol by then, and would be kept twice.
    pub fn forget_externals(&mut self, lasting: &PagedTexts) {
        let externals = self.externals.get_mut();
        if externals.texts.len() > MANY_EXTERNALS {
            *externals = NameList::default();
            lasting.iter().for_each(|name| _ = externals.number(&name));
            // Memos may hold their numbers.
            self.changes += 1;
        }
    }

    /// Changes the attributes of each symbol that has a definition.
    pub fn edit_defined(&mut self, change: impl Fn(&mut Attributes)) {
        self.attributes.fill_up(self.all.count());
        let defined = self.all.values.iter().enumerate().filter(|(_, latest)| latest.is_defined());
        defined.for_each(|(number, _)| self.attributes.edit(number, &change));
    }

    pub fn set_size(&mut self, name: &str, size: u64) {
        self.sizes.add(self.all.number(name), size);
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
        let (latest, next) = (self.all.values.at(number), Dated::new(epoch, definition, is_label));
        let may_repeat = if is_label { is_numeric(name) } else { !latest.is_label };
        if !may_repeat && latest.is_defined() {
            return false;
        }
        self.pasts.succeed(number, latest, next);
        self.all.values.set(number, next);
        true
    }

    /// Returns whether it had a definition.
    pub fn remove(&mut self, name: &str, epoch: u32) -> bool {
        self.changes += 1;
        let found = self.all.names.find(name).filter(|&it| self.all.values.at(it).is_defined());
        let Some(number) = found else { return false };
        self.pasts.succeed(number, self.all.values.at(number), Dated::removal(epoch));
        self.all.values.set(number, Dated::removal(epoch));
        true
    }

    #[inline]
    pub fn history(&self, number: usize) -> History<'_> {
        History { symbol: number, latest: self.all.values.at(number), pasts: &self.pasts }
    }

    /// The definition in `epoch` of the symbol with this whole name.
    #[inline]
    pub fn definition(&self, name: &str, epoch: u32) -> Option<Definition> {
        self.history(self.all.names.find(name)?).by(epoch)
    }

    pub fn is_defined_by(&self, name: &str, epoch: u32) -> bool {
        self.definition(&self.resolved(name, epoch), epoch).is_some()
    }

    /// The names that have a definition.
    pub fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let all = self.all.names.texts.iter().zip(self.all.values.iter());
        all.filter_map(|(name, latest)| latest.is_defined().then_some(name))
    }

    /// Takes each name with its last definition, and forgets the older ones.
    pub fn take_all(&mut self) -> NameMap<Dated, Packed<Dated>> {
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
