//! Prints instructions from the text of operands and modifiers that were printed before.
//!
//! Whole instructions seldom repeat, but their parts do. A [`Wording`] says which bits each part depends
//! on, and prints it the first time; after that it is a lookup and a copy, with no branch on its kind.

use gfxisa_core::{Flow, LINE_CAPACITY, Line, Machine, Raw, View, Words};

use super::pieces::{Piece, Walk};
use super::wording::Wording;

/// A key is the first three words, with the part's number in place of the fourth.
const KEY_WORDS: usize = 3;
const NUMBER_SHIFT: u32 = KEY_WORDS as u32 * u32::BITS;
const MOST_PARTS: usize = 6;
const LONGEST_HEAD: usize = 48;
const LONGEST_INLINE: usize = 14;
/// A line's length must fit a byte. So a block can be copied to any place that a byte names, with no check.
const ROOM: usize = u8::MAX as usize + LONGEST_INLINE + 2;
const PLACE_BITS: u32 = 16;
const PLACES: usize = 1 << PLACE_BITS;
/// Less code is printed sooner than the tables are set up.
const LEAST_CODE: usize = 1 << 15;
/// Beyond any form's budget: it has an instruction printed whole.
const REFUSED: u8 = 32;

/// How a form is printed.
struct Plan {
    head: [u8; LONGEST_HEAD],
    head_length: u8,
    budget: u8,
    part_count: u8,
    /// Some bits, and the values that they must have.
    fixed: [u128; 2],
    /// The bits of each part, with its number.
    parts: [u128; MOST_PARTS],
}

/// The text of a part, its length and its cost. One copy of fixed size takes them all.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Phrase {
    key: u128,
    /// If the text is too long, this starts with its place among the long texts.
    block: [u8; LONGEST_INLINE + 2],
}

#[derive(Clone, Copy)]
enum Planned {
    NotYet,
    Never,
    At(u16),
}

pub struct Phrases {
    machine: Machine,
    /// For each form.
    planned: Vec<Planned>,
    plans: Vec<Plan>,
    /// The number of each phrase, or 0, by open addressing. It is at most a quarter full, and a hit takes
    /// a third of the work that `HashMap` does.
    table: Box<[u16; PLACES]>,
    /// In the order of their first use, which keeps the common ones in few cache lines. The first has no key.
    phrases: Vec<Phrase>,
    long_texts: Vec<u8>,
    /// For [`Self::lines`].
    buffer: Vec<u8>,
}

/// Where a run of lines ends at the latest.
#[derive(Clone, Copy)]
pub struct Until<F> {
    /// No instruction reaches beyond this offset.
    pub end: usize,
    /// Whether the code that starts with these bytes is listed otherwise.
    pub is_special: F,
}

impl Phrases {
    /// For listing `size` bytes of code, if that is worth it.
    pub fn new(machine: Machine, size: usize) -> Option<Self> {
        let table = (size >= LEAST_CODE).then(|| vec![0; PLACES])?.try_into().ok()?;
        Some(Self {
            machine,
            planned: vec![Planned::NotYet; machine.tables.forms.len()],
            plans: Vec::new(),
            table,
            phrases: vec![Phrase::default()],
            long_texts: Vec::new(),
            buffer: vec![0; 16 * LINE_CAPACITY],
        })
    }

    /// Writes lines to the start of `text`, up to an instruction that has a branch target, is unusual in
    /// some way or has no room. Returns their length.
    pub fn write_lines(
        &mut self,
        wording: &mut dyn Wording,
        walk: &mut Walk<'_>,
        until: Until<impl Fn(&[u8]) -> bool + Copy>,
        text: &mut [u8],
    ) -> usize {
        let mut filled = 0;
        loop {
            filled += self.known_lines(walk, until, &mut text[filled..]);
            if walk.offset >= until.end || self.learn(wording, walk) != Some(true) {
                return filled;
            }
        }
    }

    /// As [`Self::write_lines`], but into a buffer of its own, which takes some hundred lines.
    pub fn lines(
        &mut self,
        wording: &mut dyn Wording,
        walk: &mut Walk<'_>,
        until: Until<impl Fn(&[u8]) -> bool + Copy>,
    ) -> &str {
        let mut buffer = std::mem::take(&mut self.buffer);
        let filled = self.write_lines(wording, walk, until, &mut buffer);
        self.buffer = buffer;
        str::from_utf8(&self.buffer[..filled]).unwrap_or_default()
    }

    /// It changes no table, and so keeps them in registers.
    #[inline(never)]
    fn known_lines(
        &self,
        walk: &mut Walk<'_>,
        Until { end, is_special }: Until<impl Fn(&[u8]) -> bool>,
        text: &mut [u8],
    ) -> usize {
        let (Walk { code, mut offset, mut pieces }, mut filled) = (*walk, 0);
        while let [piece, later @ ..] = pieces
            && offset + piece.size() <= end
            && let Some(rest) = code.get(offset..).filter(|rest| !is_special(rest))
            && let Some(room) = text.get_mut(filled..).and_then(<[u8]>::first_chunk_mut)
            && let Some(length) = self.line(room, *piece, rest)
        {
            (pieces, offset, filled) = (later, offset + piece.size(), filled + length);
        }
        (walk.offset, walk.pieces) = (offset, pieces);
        filled
    }

    #[inline(always)]
    fn line(&self, room: &mut [u8; ROOM], piece: Piece, bytes: &[u8]) -> Option<usize> {
        let Planned::At(place) = *self.planned.get(usize::from(piece.form()))? else { return None };
        let bits = key_bits(piece, bytes)?;
        let plan = self.plans.get(usize::from(place)).filter(|it| it.takes(bits))?;
        room[..LONGEST_HEAD].copy_from_slice(&plan.head);
        let (mut end, mut cost) = (usize::from(plan.head_length), 0);
        for &part in plan.parts.get(..plan.part_count.into())? {
            let block @ [.., length, own_cost] = &self.find(bits & part).ok()?.block;
            // A line for which this wraps is refused below.
            let (start, length) = (usize::from(end as u8), usize::from(*length));
            (end, cost) = (end + length, cost + usize::from(*own_cost));
            if length <= LONGEST_INLINE {
                room[start..start + block.len()].copy_from_slice(block);
            } else {
                let text = &self.long_texts[usize::from_le_bytes(*block.first_chunk()?)..];
                room.get_mut(start..start + length)?.copy_from_slice(&text[..length]);
            }
        }
        room[usize::from(u8::try_from(end).ok()?)] = b'\n';
        (cost <= plan.budget.into()).then_some(end + 1)
    }

    /// The phrase for `key`, or else its place in the table.
    #[inline]
    fn find(&self, key: u128) -> Result<&Phrase, usize> {
        const MIXER: u64 = 0x9e37_79b9_7f4a_7c15;
        let folded = (key as u64)
            .wrapping_add(((key >> u64::BITS) as u64).wrapping_mul(MIXER).rotate_left(23));
        let mut place = (folded.wrapping_mul(MIXER) >> (u64::BITS - PLACE_BITS)) as usize;
        loop {
            match &self.phrases[usize::from(self.table[place])] {
                phrase if phrase.key == key => return Ok(phrase),
                Phrase { key: 0, .. } => return Err(place),
                _ => place = (place + 1) % PLACES,
            }
        }
    }

    /// Has the parts of the next instruction printed that are new. Returns whether there were any.
    fn learn(&mut self, wording: &mut dyn Wording, walk: &Walk<'_>) -> Option<bool> {
        let piece = *walk.pieces.first()?;
        let plan = match *self.planned.get(usize::from(piece.form()))? {
            Planned::At(place) => usize::from(place),
            Planned::Never => return None,
            Planned::NotYet => return Some(self.add_plan(wording, piece.form())),
        };
        if self.phrases.len() + MOST_PARTS > PLACES / 4 {
            self.table.fill(0);
            self.phrases.truncate(1);
            self.long_texts.clear();
        }
        let bits = key_bits(piece, &walk.code[walk.offset..]);
        let (bits, known) = (bits.filter(|&it| self.plans[plan].takes(it))?, self.phrases.len());
        for index in 0..self.plans[plan].part_count.into() {
            let key = bits & self.plans[plan].parts[index];
            if let Err(place) = self.find(key) {
                let words = Raw::new(&bits.to_le_bytes(), piece.form(), KEY_WORDS as u8).words;
                let block =
                    self.block(wording, &View::new(self.machine, piece.form(), words), index);
                self.table[place] = self.phrases.len() as u16;
                self.phrases.push(Phrase { key, block });
            }
        }
        Some(self.phrases.len() > known)
    }

    /// Returns whether the form has one.
    #[cold]
    fn add_plan(&mut self, wording: &mut dyn Wording, form: u16) -> bool {
        let plan = Plan::new(wording, &View::new(self.machine, form, Words::default()));
        let place = plan.is_some().then_some(self.plans.len());
        self.planned[usize::from(form)] = place.map_or(Planned::Never, |it| Planned::At(it as u16));
        self.plans.extend(plan);
        place.is_some()
    }

    #[cold]
    fn block(
        &mut self,
        wording: &mut dyn Wording,
        view: &View,
        part: usize,
    ) -> [u8; LONGEST_INLINE + 2] {
        let mut buffer = [0; LINE_CAPACITY];
        let mut line = Line::new(&mut buffer);
        let printed =
            wording.print_part(view, part, &mut line).zip(u8::try_from(line.length()).ok());
        let (cost, length) = printed.map_or((REFUSED, 0), |(is, it)| (is.into(), it));
        let (mut block, start) = ([0; _], self.long_texts.len().to_le_bytes());
        let held = match &line.as_bytes()[..length.into()] {
            text if text.len() <= LONGEST_INLINE => text,
            text => {
                self.long_texts.extend(text);
                &start
            }
        };
        block[..held.len()].copy_from_slice(held);
        block[LONGEST_INLINE..].copy_from_slice(&[length, cost]);
        block
    }
}

/// The bits of the instruction at the start of `bytes`, and ones in the place of a part's number.
#[inline(always)]
fn key_bits(piece: Piece, bytes: &[u8]) -> Option<u128> {
    static OWN_BITS: [u128; KEY_WORDS + 1] = [0, (1 << 32) - 1, (1 << 64) - 1, (1 << 96) - 1];
    let own = OWN_BITS.get(piece.size() / size_of::<u32>())?;
    Some(u128::from_le_bytes(*bytes.first_chunk()?) & own | u128::MAX << NUMBER_SHIFT)
}

impl Plan {
    #[inline]
    fn takes(&self, bits: u128) -> bool {
        bits & self.fixed[0] == self.fixed[1]
    }

    fn new(wording: &mut dyn Wording, form: &View) -> Option<Self> {
        let recipe = wording.divide(form).filter(|_| form.signature.flow == Flow::Next)?;
        let joined = |words: Words| {
            words[..KEY_WORDS]
                .iter()
                .rev()
                .fold(0, |all, &word| all << u32::BITS | u128::from(word))
        };
        let (mut parts, mut head) = ([0; MOST_PARTS], [0; LONGEST_HEAD]);
        for (index, &(bits, number)) in recipe.parts.iter().enumerate() {
            *parts.get_mut(index)? = joined(bits) | u128::from(number) << NUMBER_SHIFT;
        }
        head.get_mut(..recipe.head.len())?.copy_from_slice(recipe.head.as_bytes());
        let fixed = joined(recipe.fixed);
        Some(Self {
            head,
            head_length: recipe.head.len() as u8,
            budget: recipe.budget.min(REFUSED - 1),
            part_count: recipe.parts.len() as u8,
            fixed: [fixed, fixed & joined(form.signature.template)],
            parts,
        })
    }
}
