//! Reads instructions from operands and modifiers that were read before.
//!
//! Whole statements seldom repeat, but their parts do. The parser reads each text once for each kind
//! of operand; after that it is a lookup. A statement with anything doubtful is left to the parser.

use std::ops::Range;

use foldhash::HashMap;
use gfxisa_core::tables::{ImmediateSlot, Pairing, Quantity, Slot, SlotKind};
use gfxisa_core::{Contribution, Encoder, Flow, Raw, View, Words};

use super::modifier::Given;
use crate::expression::Parser;
use crate::failure::{Failure, Problem};
use crate::symbols::NextFree;

/// A shorter source is read sooner than its phrases are learnt.
const LEAST_STATEMENTS: usize = 256;
/// So many fill a hash table of 32,768 entries. One more would double it.
const MOST_PHRASES: usize = 7 << 12;
/// Most doubtful ones name a symbol, and a source may name millions once each.
const MOST_DOUBTFUL: usize = 1 << 12;
const LONGEST_SHORT: usize = 12;
const LONGEST_PHRASE: usize = 128;

/// What a text means in one place.
#[derive(Clone, Copy, Debug)]
enum Meaning {
    Known(Contribution, NextFree),
    /// The form cannot take it.
    Refused,
    /// It depends on symbols, on the rest of the instruction or on the text around it.
    Doubtful,
}

/// A phrase's place: the wave size, and a row of the slots or, for modifiers, of the signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Place(u32);

impl Place {
    fn new(wave64: bool, is_operand: bool, row: u16) -> Self {
        Self(u32::from(row) << 2 | u32::from(is_operand) << 1 | u32::from(wave64))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Phrasebook {
    statements: usize,
    /// A short text and its place make one number, which is quick to hash and to compare.
    short: HashMap<u128, Meaning>,
    long: HashMap<Place, HashMap<Box<[u8]>, Meaning>>,
    count: usize,
    doubtful_count: usize,
}

impl Phrasebook {
    /// The meaning of the first `length` bytes of `rest`.
    #[inline(always)]
    fn meaning(&self, place: Place, rest: &[u8], length: usize) -> Option<&Meaning> {
        match short_key(place, rest, length) {
            Some(key) => self.short.get(&key),
            None => self.long_meaning(place, &rest[..length]),
        }
    }

    #[inline(never)]
    fn long_meaning(&self, place: Place, text: &[u8]) -> Option<&Meaning> {
        self.long.get(&place)?.get(text)
    }

    /// Returns whether it took the phrase.
    fn add(&mut self, place: Place, rest: &[u8], length: usize, meaning: Meaning) -> bool {
        if let Meaning::Doubtful = meaning {
            self.doubtful_count += 1;
            if self.doubtful_count > MOST_DOUBTFUL {
                return false;
            }
        }
        if self.count == MOST_PHRASES {
            *self = Self { statements: self.statements, ..Self::default() };
        }
        self.count += 1;
        match short_key(place, rest, length) {
            Some(key) => self.short.insert(key, meaning),
            None => self.long.entry(place).or_default().insert(rest[..length].into(), meaning),
        };
        true
    }
}

#[inline(always)]
fn short_key(place: Place, rest: &[u8], length: usize) -> Option<u128> {
    let text = u128::from_le_bytes(*rest.first_chunk()?) & SHORT_MASKS.get(length)?;
    Some(text | u128::from(place.0 << 4 | length as u32) << (8 * LONGEST_SHORT))
}

static SHORT_MASKS: [u128; LONGEST_SHORT + 1] = {
    let (mut masks, mut length) = ([0; LONGEST_SHORT + 1], 0);
    while length <= LONGEST_SHORT {
        masks[length] = (1 << (8 * length)) - 1;
        length += 1;
    }
    masks
};

/// Why a form gave no instruction.
enum Halt {
    /// The next form may take the statement.
    Refused,
    Doubtful,
    /// This operand, or else the modifiers, are not in the book yet.
    New(Option<usize>, Place, Range<usize>),
}

impl Parser<'_> {
    /// The instruction whose operands start at `start`, if all its parts are plain.
    #[inline(always)]
    pub(super) fn recite(
        &mut self,
        start: usize,
        forms: &[u16],
        book: &mut Phrasebook,
    ) -> Option<Raw> {
        book.statements += 1;
        let mut forms = if book.statements < LEAST_STATEMENTS { &[] } else { forms };
        loop {
            let (&form, others) = forms.split_first()?;
            match self.recite_form(start, form, book) {
                Ok(raw) => return Some(raw),
                Err(Halt::Refused) => forms = others,
                Err(Halt::Doubtful) => return None,
                Err(Halt::New(position, place, span)) => {
                    self.learn(form, position, place, span, book).then_some(())?
                }
            }
        }
    }

    #[inline(always)]
    fn recite_form(&mut self, start: usize, form: u16, book: &Phrasebook) -> Result<Raw, Halt> {
        let (tables, text, wave64) = (self.tables(), self.cursor.all(), self.machine.wave64());
        let mut encoder = Encoder::new(self.machine, form);
        let signature = encoder.view().signature;
        match encoder.view().layout.pairing {
            Pairing::Alone if signature.flow == Flow::Next => {}
            Pairing::Second => return Err(Halt::Refused),
            _ => return Err(Halt::Doubtful),
        }
        let rows = signature.operands.of(tables.lists);
        let (mut rest, mut next_free) = (&text[start..], self.moment.next_free);
        let span =
            |rest: &[u8], length: usize| text.len() - rest.len()..text.len() - rest.len() + length;
        for (position, &row) in rows.iter().enumerate() {
            let is_last = position + 1 == rows.len();
            // An immediate may have spaces and commas in it.
            let takes_line = is_last && tables.slots[usize::from(row)].coded().is_none();
            let length = if takes_line { line_length(rest) } else { operand_length(rest) };
            let (length, place) = (length.ok_or(Halt::Doubtful)?, Place::new(wave64, true, row));
            let after = match (rest.get(length..), is_last) {
                (Some([b',', b' ', after @ ..] | [b',', after @ ..]), false) => after,
                (
                    Some(after @ ([b'\n' | b'\r', ..] | [b' ', b'a'..=b'z' | b';' | b' ', ..])),
                    true,
                ) => after,
                _ => return Err(Halt::Doubtful),
            };
            match book.meaning(place, rest, length) {
                Some(Meaning::Known(part, used)) if encoder.add(position, part) => {
                    next_free.cover(*used)
                }
                Some(Meaning::Refused) if !encoder.view().operands().any(|slot| slot.optional) => {
                    return Err(Halt::Refused);
                }
                Some(_) => return Err(Halt::Doubtful),
                None => return Err(Halt::New(Some(position), place, span(rest, length))),
            }
            rest = after;
        }
        if !matches!(rest, [b'\n' | b'\r', ..]) {
            let place = Place::new(wave64, false, encoder.view().form.signature() as u16);
            let length = line_length(rest).ok_or(Halt::Doubtful)?;
            match book.meaning(place, rest, length) {
                Some(Meaning::Known(part, _)) if encoder.add(rows.len(), part) => {
                    rest = &rest[length..]
                }
                Some(_) => return Err(Halt::Doubtful),
                None => return Err(Halt::New(None, place, span(rest, length))),
            }
        }
        let raw = encoder.finish().or(Err(Halt::Doubtful))?;
        self.cursor.advance(text.len() - rest.len() - self.cursor.at);
        self.moment.next_free = next_free;
        Ok(raw)
    }

    /// Returns whether the book took the phrase.
    #[cold]
    fn learn(
        &self,
        form: u16,
        position: Option<usize>,
        place: Place,
        span: Range<usize>,
        book: &mut Phrasebook,
    ) -> bool {
        let slots = View::new(self.machine, form, Words::default()).operands();
        let meaning = match position.and_then(|at| Some((at, slots.clone().nth(at)?))) {
            Some((position, slot)) => self.learn_operand(form, position, slot, span.clone()),
            None => self.learn_modifiers(form, span.clone()),
        };
        book.add(place, &self.cursor.all()[span.start..], span.len(), meaning)
    }

    /// This parser at `at`, before it has named a register.
    fn learner(&self, at: usize) -> Self {
        let mut learner = Self { cursor: self.cursor.moved_to(at), is_plain: true, ..*self };
        learner.moment.next_free = NextFree::default();
        learner
    }

    fn learn_operand(
        &self,
        form: u16,
        position: usize,
        slot: &Slot,
        span: Range<usize>,
    ) -> Meaning {
        let text = &self.cursor.all()[span.clone()];
        let stands_alone = match slot.kind {
            // A name with capitals may be a symbol, and brackets may be an address list.
            SlotKind::Coded(_) => {
                !text.starts_with(b"[") && !text.iter().any(u8::is_ascii_uppercase)
            }
            SlotKind::Immediate(immediate) => self.is_unconditional(&immediate),
        };
        let (mut learner, mut encoder) =
            (self.learner(span.start), Encoder::new(self.machine, form));
        let outcome = learner.operand(&mut encoder, position, slot, true);
        let is_whole = learner.cursor.since(span.start) == span || learner.cursor.at == span.end;
        if slot.listed || !stands_alone || !learner.is_plain || !is_whole {
            return Meaning::Doubtful;
        }
        match (outcome, encoder.contribution(Some(position))) {
            (Ok(()), Some(part)) => Meaning::Known(part, learner.moment.next_free),
            (Err(Failure { problem: Problem::Engine(_), .. }), _) => Meaning::Refused,
            _ => Meaning::Doubtful,
        }
    }

    fn is_unconditional(&self, slot: &ImmediateSlot) -> bool {
        let mut spellings = slot.spellings.of(self.tables().spellings).iter();
        spellings.all(|it| matches!(it.when, Quantity::Fixed(..)))
    }

    fn learn_modifiers(&self, form: u16, span: Range<usize>) -> Meaning {
        let (mut learner, mut encoder) =
            (self.learner(span.start), Encoder::new(self.machine, form));
        let mut given = Given::default();
        let is_read = learner.modifiers(&mut encoder, &mut given).is_ok()
            && learner.cursor.at == span.end
            && learner.is_plain
            && given.is_plain();
        let part = encoder.contribution(None).filter(|_| is_read);
        part.map_or(Meaning::Doubtful, |part| Meaning::Known(part, NextFree::default()))
    }
}

/// How many bytes come before the first comma, space or control character.
#[inline(always)]
fn operand_length(text: &[u8]) -> Option<usize> {
    const EACH: u64 = u64::MAX / 0xff;
    // Marks the first byte below `limit`, and maybe later ones. Eight at once take no branch.
    let below =
        |bytes: u64, limit: u8| bytes.wrapping_sub(EACH * u64::from(limit)) & !bytes & EACH << 7;
    let blocks = text.as_chunks().0.iter().take(LONGEST_PHRASE / 8);
    blocks.map(|&block| u64::from_le_bytes(block)).enumerate().find_map(|(index, bytes)| {
        let ends = below(bytes, b' ' + 1) | below(bytes ^ (EACH * u64::from(b',')), 1);
        (ends != 0).then(|| 8 * index + ends.trailing_zeros() as usize / 8)
    })
}

/// How many bytes come before the end of the line or a comment.
#[inline]
fn line_length(text: &[u8]) -> Option<usize> {
    memchr::memchr3(b'\n', b'\r', b';', &text[..text.len().min(LONGEST_PHRASE)])
}
