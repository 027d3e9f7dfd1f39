//! A body's loop over all lanes, in the host's arithmetic. It reads its operands where they lie, and
//! stores its results itself. That gives the right bits unless MODE rounds in one direction, a
//! denormal must be flushed or a NaN comes out. The wiring's guard rules out the first two, and at a
//! NaN it stops.

mod cell;
mod half;

use core::marker::PhantomData;

pub use self::cell::Cell;
use self::half::run_half;
use crate::Simd;
use crate::frame::Body;
use crate::shortcut::{Run, Shortcut, Undone, go_on};
use crate::simd::versions;
use crate::state::{Columns, HALF, Scalars, slot};
use crate::unit::Unit;
use crate::wiring::Wiring;

/// The most words that a loop gives to a lane, and the most lane masks.
pub const LOOP_RESULTS: usize = 2;

/// A body, and what its loop must know before it runs it.
pub trait LoopBody {
    /// The body.
    type Body: Body;
    /// `u64` if any of its numbers has two words, and else `u32`.
    type Cell: Cell;
    /// The words of the number that it gives.
    const WORDS: usize;
    /// The lane masks that it gives.
    const MASKS: usize;
    /// Whether that number is a float.
    const IS_FLOAT: bool;
}

/// The `LoopBody` with these items.
#[derive(Debug)]
pub struct Looped<B, C, const WORDS: usize, const MASKS: usize, const IS_FLOAT: bool>(
    PhantomData<(B, C)>,
);

impl<B: Body, C: Cell, const WORDS: usize, const MASKS: usize, const IS_FLOAT: bool> LoopBody
    for Looped<B, C, WORDS, MASKS, IS_FLOAT>
{
    type Body = B;
    type Cell = C;
    const WORDS: usize = WORDS;
    const MASKS: usize = MASKS;
    const IS_FLOAT: bool = IS_FLOAT;
}

/// A body's loops, each for every kind of vector unit.
#[derive(Debug)]
pub struct Loops {
    general: [Run; 4],
    /// For a wiring whose words are all columns, and whose flags are off.
    plain: [Run; 4],
}

impl Loops {
    /// The loops of a body, if this build has any. Each version takes time to compile, so only those
    /// that pay are used: a lane mask among the results means a comparison or a carry, which are many
    /// and seldom hot.
    pub const fn of<L: LoopBody>() -> Option<Self> {
        let general = masked_versions::<L, false>();
        let plain = match plain::versions::<L>() {
            _ if L::MASKS != 0 => general,
            [.., avx2, avx512] if cfg!(target_arch = "x86_64") => {
                [general[0], general[1], avx2, avx512]
            }
            all => all,
        };
        if cfg!(feature = "std") { Some(Self { general, plain }) } else { None }
    }

    /// `simd` must be no more than [`Simd::best`].
    #[inline(always)]
    pub(crate) fn version(&self, is_plain: bool, simd: Simd) -> Option<Run> {
        let all = if is_plain { &self.plain } else { &self.general };
        (simd != Simd::Off).then_some(all[simd as usize])
    }
}

const fn masked_versions<L: LoopBody, const IS_PLAIN: bool>() -> [Run; 4] {
    let [_, portable, avx2, _] = masked::versions::<L, IS_PLAIN>();
    [portable, portable, avx2, avx2]
}

#[inline(always)]
fn is_guarded(wiring: &Wiring, scalars: &Scalars) -> bool {
    scalars.word(slot::MODE) & wiring.guard.0 != wiring.guard.1
}

/// Spreads the lanes of the first of `list`, and starts it again. So no loop has to make a call.
#[inline(never)]
fn spread_first(list: &[Shortcut], scalars: &mut Scalars, columns: &mut Columns) -> Undone {
    if let Some(first) = list.first() {
        columns.1.of(scalars.pair(first.wiring.active));
    }
    go_on(list, scalars, columns)
}

/// Lane masks are stored last, since the upper half may read their slots.
#[inline(always)]
fn any_lanes<U: Unit, L: LoopBody, const IS_PLAIN: bool>(
    list: &[Shortcut],
    scalars: &mut Scalars,
    columns: &mut Columns,
) -> Undone {
    let [Shortcut { wiring, .. }, rest @ ..] = list else { return Undone::NOTHING };
    let active = scalars.pair(wiring.active);
    if is_guarded(wiring, scalars) {
        return Undone::from_half(0, list);
    } else if L::WORDS != 0 && columns.1.mask != active {
        return spread_first(list, scalars, columns);
    }
    let (mut masks, mut half) = ([0; LOOP_RESULTS], 0);
    loop {
        let Some(bits) = run_half::<U, L, IS_PLAIN, false>(wiring, scalars, columns, half % 2)
        else {
            return Undone::from_half(half, list);
        };
        masks = [0, 1].map(|at| masks[at] | u64::from(bits[at]) << (half % 2 * HALF));
        half += 1;
        if half >= wiring.halves.into() {
            break;
        }
    }
    for (mask, &slot) in masks.into_iter().zip(&wiring.results[..L::MASKS]) {
        let upper = if wiring.halves > 1 { slot.wrapping_add(1) } else { slot::SINK };
        scalars.set_word(slot, (mask & active) as u32);
        scalars.set_word(upper, ((mask & active) >> HALF) as u32);
    }
    go_on(rest, scalars, columns)
}

/// The commonest case needs half the instructions: a plain wiring, and every lane on.
#[inline(always)]
#[allow(unsafe_code, reason = "the host's vector instructions are chosen at run time")]
fn all_lanes<U: Unit, L: LoopBody>(
    list: &[Shortcut],
    scalars: &mut Scalars,
    columns: &mut Columns,
) -> Undone {
    let [Shortcut { wiring, .. }, rest @ ..] = list else { return Undone::NOTHING };
    if scalars.word(slot::EXEC) & scalars.word(wiring.last_exec) != u32::MAX
        || is_guarded(wiring, scalars)
    {
        // Only floats gain enough from a further loop, for a plain wiring with some lanes off.
        let masked = const {
            let all = if L::IS_FLOAT {
                masked_versions::<L, true>()
            } else {
                masked_versions::<L, false>()
            };
            all[U::SIMD as usize]
        };
        // SAFETY: it was compiled for this function's unit, or a narrower one.
        return unsafe { masked(list, scalars, columns) };
    }
    for half in 0..2 {
        if run_half::<U, L, true, true>(wiring, scalars, columns, half).is_none() {
            return Undone::from_half(half, list);
        } else if wiring.halves == 1 {
            break;
        }
    }
    go_on(rest, scalars, columns)
}

versions! {
    masked[L: LoopBody, const IS_PLAIN: bool][L, IS_PLAIN]
    (list: &[Shortcut], scalars: &mut Scalars, columns: &mut Columns) -> Undone = any_lanes
}

versions! {
    plain[L: LoopBody][L]
    (list: &[Shortcut], scalars: &mut Scalars, columns: &mut Columns) -> Undone = all_lanes
}
