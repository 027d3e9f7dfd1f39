//! Bytes that stand for an address.

use std::num::{NonZeroU16, NonZeroU32};
use std::ops::Range;

use gfxisa_object::compact::{Pack, Packed, Pile, Scratch, Stow, Stowed};
use gfxisa_object::elf::{Relocation, abi};

use super::{Done, Fault, Program, Reader, Task};
use crate::failure::{Failure, Problem};
use crate::symbols::{Binding, Moment, Symbols, is_temporary};
use crate::value::{Base, Value};

/// A fixup, before it is known which symbols the file has.
#[derive(Clone, Copy)]
pub struct Reference {
    pub section: u32,
    pub offset: u64,
    pub kind: Relocation,
    pub subject: Subject,
    pub addend: i64,
    /// Whether `.reloc` asked for it, so that linking leaves it to the loader.
    pub is_explicit: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Nothing,
    Symbol(u32),
    /// A section, and the symbol in it that was named. The addend counts from the section.
    Section(u32, Option<u32>),
}

/// A [`Reference`] with small numbers.
#[derive(Clone, Copy)]
pub struct ShortReference {
    section: u16,
    offset: u32,
    kind: u8,
    /// The subject's symbol and section. They count from 1 here.
    symbol: Option<NonZeroU32>,
    home: Option<NonZeroU16>,
    addend: i32,
    is_explicit: bool,
}

const _: () = assert!(Packed::<Reference>::SHORT_SIZE == 20);

impl Pack for Reference {
    type Short = ShortReference;

    fn pack(self) -> Option<ShortReference> {
        let (home, symbol) = self.subject.parts();
        let home = home.map(|home| u16::try_from(home + 1)).transpose().ok()?;
        Some(ShortReference {
            section: self.section.try_into().ok()?,
            offset: self.offset.try_into().ok()?,
            kind: self.kind.0.try_into().ok()?,
            symbol: symbol.and_then(|symbol| NonZeroU32::new(symbol + 1)),
            home: home.and_then(NonZeroU16::new),
            addend: self.addend.try_into().ok()?,
            is_explicit: self.is_explicit,
        })
    }

    fn unpack(short: ShortReference) -> Self {
        let symbol = short.symbol.map(|it| it.get() - 1);
        Self {
            section: short.section.into(),
            offset: short.offset.into(),
            kind: Relocation(short.kind.into()),
            subject: Subject::new(short.home.map(|it| u32::from(it.get()) - 1), symbol),
            addend: short.addend.into(),
            is_explicit: short.is_explicit,
        }
    }
}

impl Stow for Reference {
    #[inline]
    fn stow(self) -> Stowed {
        let (home, symbol) = self.subject.parts();
        let [home, symbol] = [home, symbol].map(|it| it.map_or(0, |number| number + 1));
        let pair = |high: u32, low: u32| u64::from(high) << u32::BITS | u64::from(low);
        let offset = self.offset << 1 | u64::from(self.is_explicit);
        [offset, self.addend as u64, pair(self.section, self.kind.0), pair(symbol, home)]
    }

    #[inline]
    fn unstow([offset, addend, place, subject]: Stowed) -> Self {
        let symbol = ((subject >> u32::BITS) as u32).checked_sub(1);
        Self {
            section: (place >> u32::BITS) as u32,
            offset: offset >> 1,
            kind: Relocation(place as u32),
            subject: Subject::new((subject as u32).checked_sub(1), symbol),
            addend: addend as i64,
            is_explicit: offset & 1 != 0,
        }
    }
}

impl Subject {
    fn new(home: Option<u32>, symbol: Option<u32>) -> Self {
        match home {
            Some(home) => Self::Section(home, symbol),
            None => symbol.map_or(Self::Nothing, Self::Symbol),
        }
    }

    /// Its section and its symbol.
    fn parts(self) -> (Option<u32>, Option<u32>) {
        match self {
            Self::Nothing => (None, None),
            Self::Symbol(symbol) => (None, Some(symbol)),
            Self::Section(home, symbol) => (Some(home), symbol),
        }
    }
}

/// Each reference in turn. If they were stored, every so many come with their file, as the sign to
/// store what was made of them.
pub fn storing(all: Pile<Reference>) -> impl Iterator<Item = (Reference, Option<Scratch>)> {
    const INTERVAL: usize = 1 << 16;
    let scratch = all.scratch().cloned();
    let due = (1..).map(move |count| scratch.as_ref().filter(|_| count % INTERVAL == 0).cloned());
    all.drain().zip(due)
}

impl Program<'_> {
    pub(super) fn add_reference(&mut self, reference: Reference) {
        self.references.push(reference);
        if self.references.len() == self.limits.most_held_relocations {
            self.options.scratch.iter().for_each(|scratch| self.references.store(scratch));
        }
    }

    /// Makes the `size` bytes at `place` stand for `value`, which is written at `span`. Returns what
    /// they hold until then.
    pub(super) fn refer(
        &mut self,
        reader: &Reader<'_>,
        span: Range<usize>,
        value: Value,
        place: Moment,
        size: u8,
    ) -> Done<i64> {
        let refuse = |message: &str| Err(Fault::Said(span.clone(), message.into()));
        if let Some(offset) = self.as_offset(value, place).filter(|_| !self.is_address_table(place))
        {
            return Ok(offset);
        }
        let (kind, addend) = match (value.suffix, value.less, size) {
            _ if matches!(value.base, Some(Base::Multiple { .. })) => {
                return refuse("a relocation cannot multiply an address");
            }
            // The dialect has no linker to ask.
            _ if self.is_clrx() && value.is_external() && value.forward.is_some() => {
                return Err(self.unknown_address(reader, span, value));
            }
            (Some(word), Some(less), 4) if less == place.section && self.is_clrx() => {
                let is_low = word == Relocation::ABS32_LO;
                let kind = if is_low { Relocation::REL32_LO } else { Relocation::REL32_HI };
                (kind, value.number.wrapping_add_unsigned(place.offset))
            }
            (Some(kind), None, _) if kind.size() == usize::from(size) => (kind, value.number),
            (Some(kind), None, _) => {
                return refuse(&format!("this suffix makes a value of {} bytes", kind.size()));
            }
            (None, None, 4) => (Relocation::ABS32, value.number),
            (None, None, 8) => (Relocation::ABS64, value.number),
            (None, Some(less), 4 | 8) if less == place.section && value.base.is_some() => {
                let kind = if size == 4 { Relocation::REL32 } else { Relocation::REL64 };
                (kind, value.number.wrapping_add_unsigned(place.offset))
            }
            _ => return Err(self.unknown_address(reader, span, value)),
        };
        let subject = self.subject(value);
        let is_loaded = self.sections.get(place.section).has(abi::SHF_ALLOC);
        let is_direct = kind.is_relative() && kind.to_entry().is_none();
        match subject {
            // Only the first section comes out as bare code.
            _ if self.is_raw() && place.section != 0 => return Ok(0),
            Subject::Section(0, _) if self.is_raw() && is_direct => {
                let mut bytes = [0; size_of::<i64>()];
                let applied = kind.apply(&mut bytes, 0, place.offset, addend as u64);
                return applied.map_or_else(refuse, |()| Ok(i64::from_le_bytes(bytes)));
            }
            _ if self.is_raw() => return Err(self.unknown_address(reader, span, value)),
            _ if !self.is_linked()
                || is_loaded && (kind == Relocation::ABS64 || kind.to_entry().is_some()) => {}
            Subject::Symbol(symbol)
                if self.symbols.attributes(symbol as usize).local_alignment.is_some() =>
            {
                return refuse(
                    "only a linker gives this symbol an address: make a relocatable file",
                );
            }
            Subject::Symbol(symbol)
                if self.symbols.attributes(symbol as usize).binding != Some(Binding::Weak) =>
            {
                return Err(self.unknown_address(reader, span, value));
            }
            _ if is_loaded && !is_direct => {
                return refuse(
                    "a loader cannot fill in a 32-bit address: use `@rel32`, or 64 bits of data",
                );
            }
            _ => {}
        }
        if let Subject::Symbol(symbol) = subject
            && self.is_linked()
            && self.symbols.attributes(symbol as usize).binding.is_none()
        {
            let message = "this symbol is never defined, so the loader must find it: declare it with `.globl` if that is meant";
            self.reports.warn(reader.site(span.clone()), message);
        }
        let Moment { section, offset, .. } = place;
        self.add_reference(Reference {
            section,
            offset,
            kind,
            subject,
            addend,
            is_explicit: false,
        });
        Ok(0)
    }

    fn unknown_address(&self, reader: &Reader<'_>, span: Range<usize>, value: Value) -> Fault {
        Fault::Found(match value.forward.filter(|_| value.is_external()) {
            Some(name) => reader.cursor.moved_to(name).fail(Problem::Undefined),
            None => Failure { span, problem: Problem::Address },
        })
    }

    pub(super) fn subject(&mut self, value: Value) -> Subject {
        match value.base {
            None | Some(Base::Multiple { .. }) => Subject::Nothing,
            Some(Base::Section(section, symbol)) => Subject::Section(section, symbol),
            Some(Base::External(number)) => {
                let Symbols { all, externals, .. } = &mut self.symbols;
                Subject::Symbol(all.number(&externals.get_mut().name(number as usize)) as u32)
            }
        }
    }

    /// `.reloc PLACE, KIND, VALUE`
    pub(super) fn relocation(&mut self, reader: &mut Reader<'_>) -> Done {
        let later = self.put_off(reader.text, reader.cursor.rest_of_statement().start);
        self.deferred.push(later, reader.cursor.at, Task::Relocation);
        Ok(())
    }

    pub(super) fn relocation_again(&mut self, reader: &mut Reader<'_>, moment: Moment) -> Done {
        let start = reader.cursor.at;
        let place = self.parse_at(reader, moment, |parser| parser.expression())?;
        let section = place.section().or(place.is_plain().then_some(moment.section));
        let holds_it =
            |&section: &u32| self.sections.get(section).contents().holds(place.number as u64, 0);
        let Some(section) = section.filter(holds_it).filter(|_| !self.is_raw()) else {
            return reader.refuse_since(start, "this is no place in a container's data");
        };
        self.open_fill(section, place.number as u64);
        reader.cursor.expect(b',')?;
        let kind = match Relocation::NAMED.iter().find(|(_, name)| reader.cursor.eat_word(name)) {
            Some(&(kind, _)) => kind,
            None if reader.cursor.at_number() => {
                Relocation(self.integer_in(reader, 0, u32::MAX.into())? as u32)
            }
            None => {
                return Err(reader
                    .cursor
                    .fail(Problem::Expected("a relocation such as `R_AMDGPU_ABS64`"))
                    .into());
            }
        };
        let (subject, addend) = if reader.cursor.eat(b',') {
            self.exact_subject(reader, moment)?
        } else {
            (Subject::Nothing, 0)
        };
        self.add_reference(Reference {
            section,
            offset: place.number as u64,
            kind,
            subject,
            addend,
            is_explicit: true,
        });
        Ok(reader.cursor.expect_statement_end()?)
    }

    /// A symbol at the start is the relocation's own, unless no symbol table can hold its value.
    fn exact_subject(&mut self, reader: &mut Reader<'_>, moment: Moment) -> Done<(Subject, i64)> {
        let (start, mut after) = (reader.cursor.at, reader.cursor);
        let name = after.name().ok().filter(|name| !is_temporary(name));
        if let Some(name) = name
            && let Some(symbol) = self.symbols.all.names.find(name)
            && (!self.symbols.all.values.at(symbol).is_defined()
                || self.final_value(name).is_some_and(|it| it.fits_symbol_table()))
        {
            reader.cursor = after;
            let addend =
                if matches!(after.byte(0), b'+' | b'-') { self.recall(reader, moment)? } else { 0 };
            return Ok((Subject::Symbol(symbol as u32), addend));
        }
        let value = self.parse_at(reader, moment, |parser| parser.expression())?;
        let is_multiple = matches!(value.base, Some(Base::Multiple { .. }));
        if is_multiple || value.less.is_some() || value.suffix.is_some() {
            return reader
                .refuse_since(start, "expected a symbol and a number that is added to it");
        }
        Ok((self.subject(value), value.number))
    }
}
