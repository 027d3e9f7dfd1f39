//! Reads an instruction. Each form of its mnemonic directs the reading in turn, and the first that
//! takes the whole statement wins.

mod count;
mod immediate;
mod modifier;
mod operand;
mod phrasebook;
mod register;
mod rule;
mod swizzle;
mod symbolic;

use gfxisa_core::tables::{Pairing, Slot, SlotKind};
use gfxisa_core::{Cause, Encoder, Fault, MAX_OPERANDS, Place, Raw, View};

use crate::expression::Parser;
use crate::failure::{Failure, Furthest, Parsed, Problem};
use crate::mnemonic::Mnemonics;
use modifier::Given;
pub use operand::ADDRESS_STAND_IN;
pub use phrasebook::Phrasebook;

/// An instruction that was read.
pub struct Encoded {
    pub raw: Raw,
    /// Whether a double lost its low bits in the literal.
    pub cut_short: bool,
    /// Where a modifier stands that has no bits in this instruction.
    pub ignored: Option<std::ops::Range<usize>>,
}

/// One way to read an operation's operands.
#[derive(Clone, Copy)]
struct Reading {
    /// A bit for each optional operand that is left out.
    omitted: u32,
    listed_role: Option<u8>,
}

/// Where each operand stands, from the start of the statement.
type Places = [[u32; 2]; MAX_OPERANDS];

impl Parser<'_> {
    /// Reads the instruction that starts with the mnemonic `word`.
    #[inline(always)]
    pub fn instruction(&mut self, word: &str, mnemonics: &mut Mnemonics) -> Parsed<Encoded> {
        if let Some(found) = mnemonics.find(self.machine, word)
            && let (candidates, book) = mnemonics.with_phrasebook(found)
            && let Some(raw) =
                self.recite(self.cursor.after(word.len()).at, &candidates.forms, book)
        {
            return Ok(Encoded { raw, cut_short: false, ignored: None });
        }
        self.operation(word, mnemonics, None)
    }

    /// Reads an operation alone, a pair, or after `first` the second half of a pair.
    #[inline(never)]
    fn operation(
        &mut self,
        word: &str,
        mnemonics: &mut Mnemonics,
        first: Option<&Encoder>,
    ) -> Parsed<Encoded> {
        let tables = self.tables();
        let mnemonic = self.cursor;
        let found = mnemonics.find(self.machine, word);
        let found = found.ok_or_else(|| mnemonic.fail(Problem::UnknownMnemonic))?;
        let (operands, provisional) = (mnemonic.after(word.len()), self.provisional);
        let reference = self.reference;
        let mut furthest = Furthest::default();
        for index in 0..mnemonics.get(found).forms.len() {
            let candidates = mnemonics.get(found);
            let (row, listed_role) = (candidates.forms[index], candidates.listed_role);
            let form = &tables.forms[usize::from(row)];
            if (tables.layouts[form.layout()].pairing == Pairing::Second) != first.is_some() {
                continue;
            }
            let slots = tables.listed(tables.signatures[form.signature()].operands, tables.slots);
            let optional = || slots.clone().filter(|slot| slot.optional).count();
            for omitted in (0..).take_while(|&omitted| omitted == 0 || omitted >> optional() == 0) {
                (self.cursor, self.provisional, self.reference) =
                    (operands, provisional, reference);
                let reading = Reading { omitted, listed_role };
                match self.form(row, reading, mnemonic.at, mnemonics, first) {
                    Ok(encoded) => return Ok(encoded),
                    // It is left over only because this reading skipped an operand.
                    Err((_, Failure { problem: Problem::ExtraOperand, .. })) if omitted != 0 => {}
                    Err((reached, failure)) => furthest.note_at(reached, failure),
                }
            }
        }
        let failure = furthest.or_else(|| {
            mnemonic.fail(Problem::Other(match first {
                Some(_) => "this operation cannot be the second of a pair",
                None => "this operation can only be the second of a pair",
            }))
        });
        self.cursor = operands;
        Err(self.miscounted(&mnemonics.get(found).forms, failure))
    }

    /// A failure comes with how far the text was understood.
    #[inline]
    fn form(
        &mut self,
        form: u16,
        reading: Reading,
        start: usize,
        mnemonics: &mut Mnemonics,
        first: Option<&Encoder>,
    ) -> Result<Encoded, (usize, Failure)> {
        let in_place = |failure: Failure| (failure.span.start, failure);
        let mut places = Places::default();
        let mut encoder = match first {
            None => Encoder::new(self.machine, form),
            Some(first) => {
                let mut encoder = first.clone();
                let begun = encoder.begin_second(form);
                begun.map_err(|fault| in_place(self.cursor.blame(start, fault.cause)))?;
                encoder
            }
        };
        let mut given = Given::default();
        self.operands(&mut encoder, reading, start, &mut places, &mut given).map_err(in_place)?;
        let modifiers = self.cursor.at;
        self.modifiers(&mut encoder, &mut given).map_err(in_place)?;
        let whole = |failure: Failure| (usize::MAX, failure);
        given.check_conditions(encoder.view()).map_err(whole)?;
        if encoder.view().layout.pairing == Pairing::First {
            if !self.at_pair_mark() {
                return Err(in_place(
                    self.cursor.fail(Problem::Expected("`::` and a second operation")),
                ));
            }
            self.cursor.advance(2);
            return self.operation(self.cursor.word(), mnemonics, Some(&encoder)).map_err(whole);
        }
        if !self.cursor.at_statement_end() {
            return Err(in_place(
                self.cursor.fail(Problem::Other("`::` cannot follow this operation")),
            ));
        }
        let raw = encoder.finish().map_err(|fault| {
            whole(self.locate(fault, form, encoder.view(), start, modifiers, &places))
        })?;
        Ok(Encoded { raw, cut_short: encoder.cut_a_double_short(), ignored: given.ignored })
    }

    fn at_pair_mark(&self) -> bool {
        self.cursor.rest().starts_with(b"::")
    }

    #[inline]
    fn at_operation_end(&self) -> bool {
        self.cursor.at_statement_end() || self.cursor.byte(0) == b':' && self.at_pair_mark()
    }

    fn locate(
        &self,
        fault: Fault,
        form: u16,
        view: &View,
        start: usize,
        modifiers: usize,
        places: &Places,
    ) -> Failure {
        let whole = |problem: Problem| self.cursor.blame(start, problem);
        match (fault.place, fault.cause) {
            (_, Cause::MissingModifier(name)) => {
                let slot = view.modifiers().find(|slot| slot.modifier == name);
                whole(slot.map_or(fault.cause.into(), |slot| {
                    Problem::MissingModifier(slot.immediate.spellings)
                }))
            }
            (Place::Operand(position), cause) => {
                let position = usize::from(position);
                match (places.get(position), view.operands().nth(position)) {
                    (Some(&[from, to]), _) if to != 0 => Failure {
                        span: start + from as usize..start + to as usize,
                        problem: cause.into(),
                    },
                    (_, Some(slot)) if matches!(cause, Cause::WrongCount { given: 0, .. }) => {
                        let short =
                            Problem::Other("the address has too few parts for these modifiers");
                        whole(if slot.listed { short } else { Problem::LeftOut(slot.role, form) })
                    }
                    _ => whole(cause.into()),
                }
            }
            (Place::Instruction, cause @ Cause::Rule(message)) => {
                match self.culprit(view, message, start, modifiers, places) {
                    Some(span) => Failure { span, problem: cause.into() },
                    None => whole(cause.into()),
                }
            }
            (Place::Instruction, cause) => whole(cause.into()),
        }
    }

    #[inline]
    fn operands(
        &mut self,
        encoder: &mut Encoder,
        Reading { mut omitted, listed_role }: Reading,
        origin: usize,
        places: &mut Places,
        given: &mut Given,
    ) -> Parsed<()> {
        let mut slots = encoder.view().operands().enumerate().peekable();
        let mut list = List::Unopened;
        while let Some((position, slot)) = slots.next() {
            let is_left_out =
                slot.optional && omitted & 1 != 0 || slot.listed && list == List::Closed;
            omitted >>= u32::from(slot.optional);
            if is_left_out {
                encoder.omit(position, slot).map_err(|cause| self.cursor.fail(cause.into()))?;
                continue;
            }
            let next = slots.peek().map(|&(_, next)| next);
            if next.is_none() {
                self.leading_modifiers(encoder, given)?;
            }
            if self.at_operation_end() {
                return Err(self.cursor.fail(Problem::MissingOperand(slot.role)));
            }
            if slot.listed && list == List::Unopened && self.cursor.eat(b'[') {
                list = List::Open;
            }
            let start = self.cursor.at;
            self.operand(encoder, position, slot, listed_role != Some(slot.role))?;
            let span = self.cursor.since(start);
            places[position] = [span.start, span.end].map(|place| (place - origin) as u32);
            if slot.listed {
                list = self.after_list_item(list, next.is_some_and(|next| next.listed))?;
            }
            self.cursor.eat(b',');
        }
        Ok(())
    }

    fn after_list_item(&mut self, list: List, has_room: bool) -> Parsed<List> {
        match self.cursor.byte(0) {
            _ if list == List::Unopened || self.cursor.eat(b']') => Ok(List::Closed),
            b',' if has_room => Ok(List::Open),
            b',' => Err(self.cursor.fail(Problem::Other("this address list is too long"))),
            _ => Err(self.cursor.fail(Problem::Missing(b']'))),
        }
    }

    #[inline]
    fn operand(
        &mut self,
        encoder: &mut Encoder,
        position: usize,
        slot: &Slot,
        brackets_join: bool,
    ) -> Parsed<()> {
        match &slot.kind {
            SlotKind::Coded(coded) => self.coded(encoder, position, coded, brackets_join),
            SlotKind::Immediate(immediate) => self.immediate_operand(encoder, immediate),
        }
    }
}

/// How far an address list has been read.
#[derive(Clone, Copy, PartialEq)]
enum List {
    Unopened,
    Open,
    Closed,
}
