//! Runs a body in half of the larger wave, which is as much as the host's registers hold. The
//! compiler vectorises this loop, and small changes to its shape can stop that: measure them.

use super::{Cell, LOOP_RESULTS, LoopBody};
use crate::frame::{Body, Frame};
use crate::helpers::join;
use crate::number::Mode;
use crate::state::{Columns, HALF, Half, Scalars};
use crate::unit::Unit;
use crate::wiring::{Input, WIRED_WORDS, Wiring};

/// What the lanes of a cell share.
struct Round<'a, C> {
    wiring: &'a Wiring,
    scalars: &'a Scalars,
    columns: &'a Columns,
    half: usize,
    cell: usize,
    /// The bits that it keeps of each source.
    kept: C,
}

impl<C: Cell> Round<'_, C> {
    #[inline(always)]
    fn own(&self, input: &Input) -> C {
        C::all(input.own(self.columns, self.half))[self.cell]
    }
}

/// One lane of a loop. Once the body is inlined, the counts are constants.
struct LoopFrame<'a, C, const IS_PLAIN: bool> {
    round: &'a Round<'a, C>,
    /// Its number in the cell.
    lane: usize,
    taken: usize,
    words: ([u32; LOOP_RESULTS], usize),
    bits: ([bool; LOOP_RESULTS], usize),
}

impl<'a, C, const IS_PLAIN: bool> LoopFrame<'a, C, IS_PLAIN> {
    #[inline(always)]
    fn next(&mut self) -> &'a Input {
        self.taken += 1;
        &self.round.wiring.inputs[(self.taken - 1) % WIRED_WORDS]
    }
}

#[inline(always)]
fn in_each_lane<C: Cell>(word: u32) -> C {
    C::with(word, 0) | C::with(word, C::LANES - 1)
}

impl<C: Cell, const IS_PLAIN: bool> Frame for LoopFrame<'_, C, IS_PLAIN> {
    #[inline(always)]
    fn mode(&self) -> Mode {
        let Round { wiring, scalars, .. } = self.round;
        Mode::on_host(scalars.word(wiring.mode), wiring.facts)
    }

    #[inline(always)]
    fn word(&mut self) -> u32 {
        let (input, round) = (self.next(), self.round);
        let own = round.own(input);
        let cell = if IS_PLAIN { own } else { own ^ in_each_lane(input.shared(round.scalars)) };
        (cell & round.kept).word(self.lane)
    }

    /// Unless they are plain, the words are joined first, which leaves the loop fewer values to hold.
    #[inline(always)]
    fn pair(&mut self) -> u64 {
        if IS_PLAIN {
            return join(self.word(), self.word());
        }
        let (low, high, round, lane) = (self.next(), self.next(), self.round, self.lane);
        let own = join(round.own(low).word(lane), round.own(high).word(lane));
        let (shared, kept) =
            (join(low.shared(round.scalars), high.shared(round.scalars)), round.kept.word(lane));
        (own ^ shared) & join(kept, kept)
    }

    #[inline(always)]
    fn flag(&mut self) -> bool {
        self.word() != 0 && !IS_PLAIN
    }

    #[inline(always)]
    fn mask_bit(&mut self) -> bool {
        let (input, round) = (self.next(), self.round);
        input.mask(round.scalars, round.half) & 1 << (round.cell * C::LANES + self.lane) != 0
    }

    #[inline(always)]
    fn put(&mut self, word: u32) {
        self.words.0[self.words.1 % LOOP_RESULTS] = word;
        self.words.1 += 1;
    }

    #[inline(always)]
    fn put_mask_bit(&mut self, bit: bool) {
        self.bits.0[self.bits.1 % LOOP_RESULTS] = bit;
        self.bits.1 += 1;
    }
}

/// What the lanes so far have given, apart from their words.
#[derive(Default)]
struct Gathered {
    masks: [u32; LOOP_RESULTS],
    /// Only a float of two words is tested lane by lane.
    has_nan: bool,
}

/// Gives the lane's words, in their place in the cell.
#[inline(always)]
fn run_lane<L: LoopBody, const IS_PLAIN: bool>(
    round: &Round<'_, L::Cell>,
    lane: usize,
    gathered: &mut Gathered,
) -> [L::Cell; LOOP_RESULTS] {
    let mut frame = LoopFrame::<_, IS_PLAIN> {
        round,
        lane,
        taken: 0,
        words: ([0; _], 0),
        bits: ([false; _], 0),
    };
    L::Body::run(&mut frame);
    let ([low, high], [one, other]) = (frame.words.0, frame.bits.0);
    let weight = 1 << (round.cell * L::Cell::LANES + lane);
    gathered.masks[0] |= if one { weight } else { 0 };
    gathered.masks[1] |= if other { weight } else { 0 };
    if L::IS_FLOAT && L::WORDS == 2 {
        gathered.has_nan |= f64::from_bits(join(low, high)).is_nan();
    }
    [L::Cell::with(low, lane), L::Cell::with(high, lane)]
}

/// Stores the words, and gives the lane masks. At a NaN it stores nothing. Unless all lanes are on,
/// the active ones must have been spread.
#[inline(always)]
pub(super) fn run_half<U: Unit, L: LoopBody, const IS_PLAIN: bool, const ALL_ON: bool>(
    wiring: &Wiring,
    scalars: &Scalars,
    columns: &mut Columns,
    half: usize,
) -> Option<[u32; LOOP_RESULTS]> {
    let (mut low, mut high, mut gathered) = (Half::ZERO, Half::ZERO, Gathered::default());
    let mut unmerged = Half::ZERO;
    for cell in 0..HALF / L::Cell::LANES {
        let is_on = L::Cell::all(&columns.1.column.halves()[half])[cell];
        // What a lane that is off holds may be a NaN, or a denormal that slows the host down.
        let kept = if L::IS_FLOAT && !ALL_ON { is_on } else { in_each_lane(u32::MAX) };
        let round = Round { wiring, scalars, columns, half, cell, kept };
        let mut new = run_lane::<L, IS_PLAIN>(&round, 0, &mut gathered);
        if L::Cell::LANES > 1 {
            let other = run_lane::<L, IS_PLAIN>(&round, 1, &mut gathered);
            new = [new[0] | other[0], new[1] | other[1]];
        }
        L::Cell::all_mut(&mut unmerged)[cell] = new[0];
        let merged = |word: usize| {
            let old = L::Cell::all(&wiring.columns[word].halves(columns)[half])[cell];
            if ALL_ON { new[word] } else { (old ^ new[word]) & is_on ^ old }
        };
        if L::WORDS > 0 {
            L::Cell::all_mut(&mut low)[cell] = merged(0);
        }
        if L::WORDS > 1 {
            L::Cell::all_mut(&mut high)[cell] = merged(1);
        }
    }
    if gathered.has_nan || L::IS_FLOAT && L::WORDS == 1 && U::has_nan(&unmerged.0) {
        return None;
    }
    if L::WORDS > 0 {
        wiring.columns[0].halves_mut(columns)[half] = low;
    }
    if L::WORDS > 1 {
        wiring.columns[1].halves_mut(columns)[half] = high;
    }
    Some(gathered.masks)
}
