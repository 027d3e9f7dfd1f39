//! The text of whatever holds an address. It is made when it is printed, since all of it would take
//! many times the memory of the file.

use gfxisa_core::Raw;
use gfxisa_isa::{Isa, internal};
use gfxisa_object::elf::{Fixup, Meaning, Place, Referent, Relocation, abi};

use super::code::{with_label, with_literal};
use super::outline::branch_target;
use super::references::References;
use crate::program::{COUNTER_LABEL, names_symbol};

const WORD: usize = size_of::<u32>();
/// A sum that leads further than this from every section is taken for no address.
const FARTHEST_MISS: u64 = 1 << 16;

/// What bytes with an address are. A literal's origin stands `back` bytes before its instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Statement {
    /// Data with a fixup.
    Datum { size: u8 },
    /// The distance from a descriptor to its kernel's code.
    Entry { size: u8, kernel: u32 },
    /// An instruction that reads the program counter. Its label stands on its own line, so that no
    /// edit comes between.
    Origin,
    /// An instruction whose literal has a fixup.
    Relocated { back: Option<u32> },
    /// An instruction whose literal is a word of a distance that has been filled in.
    Sum { back: u32, distance: i32, role: Role },
}

/// What a literal is to a sum.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Low,
    High,
    Subtracted,
}

/// What an address is named by.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// The symbol that a fixup names.
    Symbol(usize),
    /// A place, by a symbol there or else by a label.
    At(Place, Option<usize>),
}

/// A number that is added to an expression.
pub fn plus(number: i64) -> String {
    if number == 0 { String::new() } else { format!("{number:+}") }
}

fn suffix(kind: Relocation) -> Option<&'static str> {
    Relocation::SUFFIXES.into_iter().find(|&(known, _)| known == kind).map(|(_, suffix)| suffix)
}

fn size(raw: &Raw) -> i64 {
    i64::from(raw.length) * WORD as i64
}

/// An instruction that reads the program counter.
struct Origin {
    label: String,
    size: i64,
}

impl Origin {
    /// What makes the distance from the literal of `user` one from here.
    fn correction(&self, user: &Raw) -> String {
        format!("+(.-{}){}", self.label, plus(size(user) - WORD as i64 - self.size))
    }

    /// The offset that it reads.
    fn value(&self) -> String {
        format!("({}+{})", self.label, self.size)
    }
}

impl<'a> References<'a> {
    /// The text of the data at `place` and its size, if it holds an address.
    pub fn data_text(&self, place: Place) -> Option<(String, usize)> {
        match self.statements.at(place)? {
            Statement::Datum { size } => {
                let (_, fixup) = self.lone_fixup(place, size.into())?;
                let ((anchor, addend), suffix) =
                    (self.subject(fixup, 0)?, self.data_suffix(fixup.kind)?);
                let directive = if usize::from(size) == WORD { ".long" } else { ".quad" };
                Some((
                    format!("{directive} {}{suffix}{}", self.name(anchor), plus(addend)),
                    size.into(),
                ))
            }
            Statement::Entry { size, kernel } => {
                let kernel = &self.kernels[kernel as usize];
                let (name, within) =
                    (self.name(self.anchor(kernel.entry?)), place.offset - kernel.place.offset);
                Some((format!(".quad {name}@rel64+{within}"), size.into()))
            }
            _ => None,
        }
    }

    /// The text of the instruction at `place`, if it holds an address or one counts from it.
    /// `statement` is the first at that place.
    pub fn instruction_text(
        &self,
        isa: Isa,
        place: Place,
        raw: &Raw,
        statement: Option<Statement>,
    ) -> Option<String> {
        let stated = statement.and_then(|statement| match statement {
            Statement::Origin => Some(format!(
                "{}: {}",
                self.origin(isa, place)?.label,
                internal::instruction(&isa, *raw)
            )),
            Statement::Relocated { back } => {
                self.relocated_text(isa, place, back).map(|(_, text)| text)
            }
            Statement::Sum { back, distance, role } => {
                let reader = place.plus(-i64::from(back));
                let name = self.name(self.anchor(self.target(isa, reader, distance)?));
                let origin = self.origin(isa, reader)?;
                let value = match (self.elf.header.is_linked(), role) {
                    (_, Role::Subtracted) => format!("lit({}-{name})", origin.value()),
                    (true, Role::Low) => format!("{name}@rel32@lo{}", origin.correction(raw)),
                    (true, Role::High) => format!("{name}@rel32@hi{}", origin.correction(raw)),
                    (false, Role::Low) => format!("lit({name}-{})", origin.value()),
                    (false, Role::High) => format!("lit(({name}-{})>>32)", origin.value()),
                };
                with_literal(isa, raw, &value)
            }
            Statement::Datum { .. } | Statement::Entry { .. } => None,
        });
        stated.or_else(|| {
            with_label(isa, raw, &self.name(self.anchor(self.branch_target(&isa, place, raw)?)))
        })
    }

    /// What the fixup in the literal of the instruction at `place` names, and the instruction's text.
    pub fn relocated_text(
        &self,
        isa: Isa,
        place: Place,
        back: Option<u32>,
    ) -> Option<(Anchor, String)> {
        let raw = self.instruction_at(isa, place)?;
        let to_literal = size(&raw) - WORD as i64;
        let (_, fixup) = self.lone_fixup(place.plus(to_literal), WORD)?;
        let (bias, correction) = match back.map(i64::from) {
            Some(back) => {
                let origin = self.origin(isa, place.plus(-back))?;
                (back + to_literal - origin.size, origin.correction(&raw))
            }
            None => (0, String::new()),
        };
        let (suffix, (anchor, addend)) = (suffix(fixup.kind)?, self.subject(fixup, bias)?);
        let value = format!("{}{suffix}{correction}{}", self.name(anchor), plus(addend));
        Some((anchor, with_literal(isa, &raw, &value)?))
    }

    /// What follows the place in the `.reloc` of a fixup.
    pub fn relocation_text(&self, fixup: Fixup) -> String {
        let named = Relocation::NAMED.iter().find(|&&(kind, _)| kind == fixup.kind);
        let kind = named.map_or_else(|| fixup.kind.0.to_string(), |&(_, name)| name.into());
        let value = match fixup.referent {
            Referent::Nothing => fixup.addend.to_string(),
            Referent::Symbol(symbol) => {
                format!("{}{}", self.names.symbol(symbol), plus(fixup.addend))
            }
            Referent::Section(section) => {
                self.marks.label_name(Place { section, offset: fixup.addend })
            }
        };
        format!("{kind}, {value}")
    }

    /// The first symbol at `target`, or else its label.
    pub fn anchor(&self, target: Place) -> Anchor {
        Anchor::At(target, self.marks.symbols_at(target).next())
    }

    fn name(&self, anchor: Anchor) -> String {
        match anchor {
            Anchor::Symbol(symbol) | Anchor::At(_, Some(symbol)) => {
                self.names.symbol(symbol).into()
            }
            Anchor::At(place, None) => self.marks.label_name(place),
        }
    }

    pub fn instruction_at(&self, isa: Isa, place: Place) -> Option<Raw> {
        let code = self.elf.sections[place.section].bytes.get(place.offset as usize..)?;
        internal::machine(&isa).decode(code).ok()
    }

    fn origin(&self, isa: Isa, place: Place) -> Option<Origin> {
        let label = self.marks.label_name(place) + COUNTER_LABEL;
        Some(Origin { label, size: size(&self.instruction_at(isa, place)?) })
    }

    /// Where the instruction at `place` branches to, if that is in its section and no fixup has a say.
    #[inline]
    pub fn branch_target(&self, isa: &Isa, place: Place, raw: &Raw) -> Option<Place> {
        let target = branch_target(internal::machine(isa), raw, place.offset as usize)?;
        let section = &self.elf.sections[place.section];
        let is_plain = section.fixups_in(place.offset as u64, size(raw) as u64).len() == 0;
        (is_plain && target <= section.bytes.len())
            .then_some(Place { offset: target as i64, ..place })
    }

    /// What follows a name in data that asks for this kind, if anything can.
    pub fn data_suffix(&self, kind: Relocation) -> Option<&'static str> {
        match kind {
            Relocation::ABS32 | Relocation::ABS64 => Some(""),
            Relocation::RELATIVE64 if self.elf.header.is_linked() => Some(""),
            _ => suffix(kind),
        }
    }

    /// The one fixup that starts within `size` bytes, with its index, if it fills them and they are zero.
    pub fn lone_fixup(&self, place: Place, size: usize) -> Option<(usize, Fixup)> {
        let (section, offset) = (&self.elf.sections[place.section], place.offset as u64);
        let fixup = section.only_fixup_in(offset, size as u64)?;
        let is_blank = section.slice(offset, size)?.iter().all(|&byte| byte == 0);
        let index = section.fixups.partition_point(|earlier| earlier.offset < offset);
        (is_blank && fixup.offset == offset && fixup.kind.size() == size).then_some((index, fixup))
    }

    /// A name from which the assembler makes `fixup` again, and what is added to it besides `bias`.
    pub fn subject(&self, fixup: Fixup, bias: i64) -> Option<(Anchor, i64)> {
        let elf = self.elf;
        let is_kept = |symbol: usize, addend: i64| match elf.symbols.at(symbol).meaning {
            _ if elf.header.is_linked() => elf.symbols.at(symbol).is_replaceable(),
            Meaning::Place(place) => names_symbol(
                elf.symbols.at(symbol).binding,
                &elf.sections[place.section],
                fixup.kind,
                addend,
            ),
            Meaning::Number(_) => false,
            Meaning::Undefined | Meaning::Special(..) => true,
        };
        let is_number =
            |symbol: usize| matches!(elf.symbols.at(symbol).meaning, Meaning::Number(_));
        match fixup.referent {
            _ if elf.header.is_linked() && fixup.loader_kind(&elf.symbols) != Some(fixup.kind) => {
                None
            }
            Referent::Symbol(symbol) if is_kept(symbol, fixup.addend) && !is_number(symbol) => {
                Some((Anchor::Symbol(symbol), fixup.addend.wrapping_sub(bias)))
            }
            Referent::Section(section) => {
                let target = Place { section, offset: fixup.addend.wrapping_sub(bias) };
                let symbol = self.marks.symbols_at(target).find(|&symbol| !is_kept(symbol, bias));
                Some((Anchor::At(target, symbol), 0))
            }
            _ => None,
        }
    }

    /// The place `distance` bytes from what the instruction at `reader` reads.
    /// An address may lie a little outside its section.
    pub fn target(&self, isa: Isa, reader: Place, distance: i32) -> Option<Place> {
        let (elf, distance) = (self.elf, i64::from(distance));
        let origin = reader.plus(size(&self.instruction_at(isa, reader)?));
        let miss = |place: &Place| {
            let size = elf.sections[place.section].size().min(i64::MAX as u64) as i64;
            (place.offset.abs_diff(place.offset.clamp(0, size)), place.offset == size)
        };
        let locator =
            self.locator.as_ref().filter(|_| elf.sections[origin.section].has(abi::SHF_ALLOC));
        let address = elf.address_of(origin.plus(distance));
        (locator.into_iter().flat_map(|it| [it.place_at(address), it.place_ahead(address)]))
            .flatten()
            .chain([origin.plus(distance)])
            .min_by_key(miss)
            .filter(|place| miss(place).0 <= FARTHEST_MISS)
    }
}
