//! Runs work-groups on one thread. The waves of a group take turns.

use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use gfxisa_dispatch::{Barriers, ErrorKind, Outcome, Wave};
use gfxisa_isa::Instruction;

use crate::block::{Block, SpareSteps};
use crate::cache::Cache;
use crate::launch::Shared;
use crate::memory::{GroupMemory, Region};
use crate::setup::{Seat, Setup};
use crate::trace::Trace;
use crate::{Cause, Error, Report, Stop};

/// A wave yields after about this many instructions, so that one that spins lets the others run.
const TURN: u64 = 1 << 14;

pub(crate) struct Worker<'a> {
    shared: &'a Shared<'a>,
    memory: GroupMemory<'a>,
    waves: Vec<Slot>,
    /// By their addresses.
    blocks: Cache<u64, Block>,
    spare: SpareSteps,
    trace: Option<Trace<'a>>,
    /// How often each mnemonic ran, if that is wanted.
    pub counts: Option<HashMap<&'static str, u64>>,
}

/// A wave, and how far it has come.
#[derive(Default)]
struct Slot {
    wave: Box<Wave>,
    steps: u64,
    has_ended: bool,
    /// The address of the last barrier at which it waited.
    waits_at: u64,
}

/// How a wave's turn ended, with the address of the instruction that ended it.
type Turn = (Result<Outcome, Cause>, u64);

impl<'a> Worker<'a> {
    pub fn new(shared: &'a Shared<'a>, trace: Option<Trace<'a>>) -> Result<Self, Error> {
        let setup = &shared.setup;
        let (size, mut scratch) =
            (setup.wave_scratch() * u64::from(setup.most_waves()), Vec::new());
        scratch.try_reserve_exact(size as usize).map_err(|_| Error::OutOfMemory(size))?;
        scratch.resize(size as usize, 0);
        let memory = GroupMemory {
            global: &shared.global,
            performer: shared.performer,
            local: vec![0; setup.local_bytes],
            barriers: Barriers::new(0),
            scratch,
            own_scratch: 0..0,
            stores: trace.is_some().then(Vec::new),
        };
        let mut waves: Vec<Slot> = (0..setup.most_waves()).map(|_| Slot::default()).collect();
        waves.iter_mut().for_each(|slot| slot.wave.limit_simd(shared.code.simd));
        let (blocks, spare) = (Cache::new(), Cache::new());
        let counts = shared.counts.then(HashMap::default);
        Ok(Self { shared, memory, waves, blocks, spare, trace, counts })
    }

    /// Runs a work-group to its end, unless the launch is called off.
    pub fn run(&mut self, group: [u32; 3]) -> Result<(), Error> {
        let (shared, count) = (self.shared, self.shared.setup.waves_in(group));
        self.memory.local.fill(0);
        self.memory.scratch.fill(0);
        self.memory.barriers = Barriers::new(count);
        for (slot, wave) in self.waves.iter_mut().zip(0..) {
            (slot.steps, slot.has_ended) = (0, wave >= count);
            if wave < count {
                shared.setup.start(&mut slot.wave, Seat { group, wave });
            }
        }
        while let Some(first) = self.waves.iter().position(|slot| !slot.has_ended) {
            if shared.is_called_off.load(Relaxed) {
                break;
            }
            let mut has_run = false;
            for wave in 0..count {
                if !self.waves[wave as usize].has_ended && !self.memory.barriers.holds_up(wave) {
                    has_run = true;
                    self.take_turn(Seat { group, wave })?;
                }
            }
            if !has_run {
                let pc = self.waves[first].waits_at;
                return Err(self.stop(Seat { group, wave: first as u32 }, pc, Cause::Deadlock));
            }
        }
        Ok(())
    }

    fn take_turn(&mut self, seat: Seat) -> Result<(), Error> {
        let (own, share) = (seat.wave as usize, self.shared.setup.wave_scratch() as usize);
        self.memory.own_scratch = own * share..(own + 1) * share;
        let (before, limit) = (self.waves[own].steps, self.shared.max_steps);
        let allowed = limit.saturating_sub(self.shared.steps.load(Relaxed));
        let is_watched = self.trace.is_some() || allowed < 2 * TURN;
        let (outcome, pc) = match is_watched {
            true => self.run_watched(seat, allowed)?,
            false => self.run_freely(own),
        };
        self.shared.steps.fetch_add(self.waves[own].steps - before, Relaxed);
        let outcome = outcome.map_err(|cause| self.stop(seat, pc, cause))?;
        let slot = &mut self.waves[own];
        match outcome {
            Outcome::End => {
                slot.has_ended = true;
                self.memory.barriers.end(seat.wave);
            }
            Outcome::Barrier => slot.waits_at = pc,
            Outcome::Trap => return Err(self.stop(seat, pc, Cause::Trap)),
            Outcome::Halt => return Err(self.stop(seat, pc, Cause::Halt)),
            _ => {}
        }
        Ok(())
    }

    #[inline(never)]
    fn run_freely(&mut self, own: usize) -> Turn {
        let (Slot { wave, steps, .. }, memory) = (&mut self.waves[own], &mut self.memory);
        let (end, mut last) = (*steps + TURN, wave.pc());
        loop {
            let start = wave.pc();
            let block = match self.blocks.get_or_make(start, || self.shared.code.block(start)) {
                Ok(block) => block,
                Err(cause @ Cause::NoCode(_)) => return (Err(cause), last),
                Err(cause) => return (Err(cause), start),
            };
            // The turn ends only here, so that a wild jump is found while its source is known.
            if *steps >= end {
                return (Ok(Outcome::Next), start);
            }
            let exit = block.run(*steps, wave, memory, &mut self.spare);
            let done = exit.as_ref().map_or(block.instructions.len(), |&(at, ..)| at + 1);
            *steps += done as u64;
            if let Some(counts) = &mut self.counts {
                count(counts, &block.instructions[..done]);
            }
            if let Some((_, pc, outcome)) = exit {
                return (outcome.map_err(|error| cause_of(error, memory, &self.shared.setup)), pc);
            }
            last = block.last;
        }
    }

    /// As [`run_freely`](Self::run_freely), but it traces, and stops after `allowed` instructions.
    fn run_watched(&mut self, seat: Seat, allowed: u64) -> Result<Turn, Error> {
        let (Slot { wave, steps, .. }, memory) =
            (&mut self.waves[seat.wave as usize], &mut self.memory);
        let (first, mut last) = (*steps, wave.pc());
        self.trace.iter_mut().for_each(|trace| trace.follow(wave));
        loop {
            let block =
                match self.blocks.get_or_make(wave.pc(), || self.shared.code.block(wave.pc())) {
                    Ok(block) => block,
                    Err(cause @ Cause::NoCode(_)) => return Ok((Err(cause), last)),
                    Err(cause) => return Ok((Err(cause), wave.pc())),
                };
            if *steps >= first + TURN {
                return Ok((Ok(Outcome::Next), wave.pc()));
            }
            for (at, &instruction) in block.instructions.iter().enumerate() {
                let pc = wave.pc();
                if *steps - first == allowed {
                    return Ok((Err(Cause::StepLimit(self.shared.max_steps)), pc));
                }
                wave.set_clock(*steps);
                (*steps, last) = (*steps + 1, pc);
                if let Some(counts) = &mut self.counts {
                    count(counts, &[instruction]);
                }
                let outcome = block.step(at, &mut self.spare).run(wave, memory);
                if let Some((trace, stores)) = self.trace.as_mut().zip(memory.stores.as_mut()) {
                    trace.instruction(seat, pc, instruction)?;
                    trace.changes(wave, stores.drain(..))?;
                }
                if outcome != Ok(Outcome::Next) {
                    return Ok((
                        outcome.map_err(|error| cause_of(error, memory, &self.shared.setup)),
                        pc,
                    ));
                }
            }
        }
    }

    fn stop(&self, Seat { group, wave }: Seat, pc: u64, cause: Cause) -> Error {
        Error::Stopped(Box::new(Stop {
            kernel: self.shared.kernel.name().into(),
            address: pc.wrapping_sub(Region::Image.address()),
            instruction: self.shared.code.instruction(pc),
            group,
            wave,
            lane: if let Cause::OutOfBounds { fault, .. } = &cause { fault.lane } else { None },
            cause,
            report: Report::default(),
        }))
    }
}

#[inline(never)]
fn count(counts: &mut HashMap<&'static str, u64>, instructions: &[Instruction]) {
    instructions.iter().for_each(|it| *counts.entry(it.form().mnemonic()).or_default() += 1);
}

#[cold]
fn cause_of(error: gfxisa_dispatch::Error, memory: &GroupMemory<'_>, setup: &Setup<'_>) -> Cause {
    match error.kind() {
        ErrorKind::Memory(fault) => {
            Cause::OutOfBounds { fault, place: memory.describe(fault.address, setup) }
        }
        _ => Cause::Refused(error),
    }
}
