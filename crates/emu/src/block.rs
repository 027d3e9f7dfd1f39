//! Instructions of which only the last can branch, and the loop that runs them.

use gfxisa_dispatch::{Error, Host, Outcome, Simd, Step, Wave, internal};
use gfxisa_isa::Instruction;
use gfxisa_semantics::{LocalPlan, Shortcut, Undone};

use crate::cache::{Cache, Cached};

/// The steps that blocks lack because they have shortcuts, for the times when those do not serve. A
/// key is a block's address and the step's number.
pub(crate) type SpareSteps = Cache<(u64, usize), Box<Step>>;

pub(crate) struct Block {
    /// Its address, that of its last instruction, and the one after that.
    pub start: u64,
    pub last: u64,
    end: u64,
    /// The steps as they run, packed closely and without those that do nothing.
    stretches: Vec<Stretch>,
    pub instructions: Vec<Instruction>,
}

/// Steps that have shortcuts, and the next one that has none.
#[derive(Default)]
struct Stretch {
    shortcuts: Vec<Shortcut>,
    /// That step, its number, and its address.
    whole: Option<(Box<Step>, usize, u64)>,
    /// What may stand in for that step.
    local: Option<LocalPlan>,
    /// The number of each shortcut's step.
    owners: Vec<usize>,
}

/// The step that did not simply go on: its number, its address, and what it gave.
pub(crate) type Exit = (usize, u64, Result<Outcome, Error>);

impl Block {
    pub fn new(start: u64) -> Self {
        Self { start, last: start, end: start, stretches: Vec::new(), instructions: Vec::new() }
    }

    /// Adds a step. Only its shortcuts are kept if it has some, since they take a tenth of the room.
    pub fn push(&mut self, step: Step, simd: Simd, is_last: bool) {
        let (at, instruction) = (self.instructions.len(), step.instruction());
        let mut stretch = self.stretches.pop_if(|it| it.whole.is_none()).unwrap_or_default();
        match internal::plan(&step).shortcuts(simd, is_last) {
            Some(own) => {
                stretch.shortcuts.extend(own.into_iter().flatten());
                stretch.owners.resize(stretch.shortcuts.len(), at);
            }
            None => {
                stretch.local = internal::plan(&step).local();
                stretch.whole = Some((step.into(), at, self.end));
            }
        }
        if stretch.whole.is_some() || !stretch.shortcuts.is_empty() {
            self.stretches.push(stretch);
        }
        self.instructions.push(instruction);
        (self.last, self.end) = (self.end, self.end + instruction.size() as u64);
    }

    /// Its step with this number.
    #[inline]
    pub fn step<'a>(&self, at: usize, spare: &'a mut SpareSteps) -> &'a Step {
        let make = || Step::new(self.instructions[at]).map(Box::new);
        spare.get_or_make((self.start, at), make).expect("the block was made from this step")
    }

    /// Runs it when the clock shows `time`. Only a whole step needs that and its own address, so the
    /// program counter waits at the end of the block for a branch to read it. `host` does not hear of
    /// every store.
    #[inline(always)]
    pub fn run(
        &self,
        time: u64,
        wave: &mut Wave,
        host: &mut impl Host,
        spare: &mut SpareSteps,
    ) -> Option<Exit> {
        wave.set_pc(self.end);
        for stretch in &self.stretches {
            let undone = Shortcut::run_all(&stretch.shortcuts, internal::state(wave));
            if undone.count() != 0 {
                self.finish(stretch, undone, wave, spare);
            }
            if stretch.local.as_ref().is_some_and(|it| it.run(internal::state(wave), host.local()))
            {
                continue;
            }
            let Some((ref step, at, pc)) = stretch.whole else { break };
            wave.set_pc(pc);
            wave.set_clock(time + at as u64);
            match step.run(wave, host) {
                Ok(Outcome::Next) if pc < self.last => wave.set_pc(self.end),
                Ok(Outcome::Next) => {}
                outcome => return Some((at, pc, outcome)),
            }
        }
        None
    }

    /// Runs the rest of a stretch's shortcuts, after one has stopped.
    #[cold]
    fn finish(
        &self,
        stretch: &Stretch,
        mut undone: Undone,
        wave: &mut Wave,
        spare: &mut SpareSteps,
    ) {
        let state = internal::state(wave);
        while undone.count() != 0 {
            let at = stretch.shortcuts.len() - undone.count();
            let plan = internal::plan(self.step(stretch.owners[at], spare));
            plan.finish(&stretch.shortcuts[at], undone.lanes(), state);
            undone = Shortcut::run_all(&stretch.shortcuts[at + 1..], state);
        }
    }
}

impl Cached for Block {
    const MOST_BYTES: usize = 32 << 20;

    fn bytes(&self) -> usize {
        fn room<T>(list: &Vec<T>) -> usize {
            list.capacity() * size_of::<T>()
        }
        let own = |Stretch { shortcuts, whole, owners, .. }: &Stretch| {
            room(shortcuts) + room(owners) + usize::from(whole.is_some()) * size_of::<Step>()
        };
        let stretches: usize = self.stretches.iter().map(own).sum();
        size_of::<Self>() + room(&self.stretches) + room(&self.instructions) + stretches
    }
}

impl Cached for Box<Step> {
    const MOST_BYTES: usize = 8 << 20;

    fn bytes(&self) -> usize {
        size_of::<Step>()
    }
}
