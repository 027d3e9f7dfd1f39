//! A thread's decoded instructions. They take a fixed amount of memory, however long the kernel is.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use gfxisa_dispatch::{Simd, Step};
use gfxisa_isa::{Flow, Instruction, Isa};
use gfxisa_object::hsa::image::Image;

use crate::Cause;
use crate::block::Block;
use crate::memory::Region;

/// No block reaches beyond a page of this many bytes, which limits how often any jump into the
/// middle of one has the same instructions decoded again.
const PAGE: u64 = 512;
/// About how many bytes a thread's blocks may take.
const BLOCK_BYTES: usize = 12 << 20;
/// How many steps it keeps outside them.
const SPARE_STEPS: usize = 7 << 10;

/// The code as it was loaded. A store into it changes what is read there, and not what runs.
pub(crate) struct Code<'a> {
    pub isa: Isa,
    pub simd: Simd,
    pub image: Image<'a>,
}

impl Code<'_> {
    fn bytes_at(&self, pc: u64) -> Option<&[u8]> {
        let offset = usize::try_from(pc.wrapping_sub(Region::Image.address())).ok()?;
        self.image.rest(offset).filter(|_| offset.is_multiple_of(4))
    }

    pub fn instruction(&self, pc: u64) -> Option<Instruction> {
        self.isa.decode(self.bytes_at(pc)?).ok()
    }

    fn step(&self, pc: u64) -> Result<Step, Cause> {
        let rest = self.bytes_at(pc).ok_or(Cause::NoCode(pc))?;
        let instruction = self.isa.decode(rest).map_err(|error| Cause::Unknown {
            error,
            bytes: rest.iter().copied().take(error.skip()).collect(),
        })?;
        Step::new(instruction).map_err(Cause::Refused)
    }

    /// What cannot run ends a block, and is an error only for a wave that gets there.
    #[cold]
    fn block(&self, start: u64) -> Result<Block, Cause> {
        let (mut block, mut pc) = (Block::new(start), start);
        let mut next = Some(self.step(start)?);
        while let Some(step) = next {
            let instruction = step.instruction();
            pc += instruction.size() as u64;
            let goes_on = instruction.flow() == Flow::Next
                && !step.is_left_to_host()
                && pc / PAGE == start / PAGE;
            next = if goes_on { self.step(pc).ok() } else { None };
            block.push(step, self.simd, next.is_none());
        }
        Ok(block)
    }
}

/// The blocks that a thread has come to, by their addresses.
#[derive(Default)]
pub(crate) struct Blocks {
    known: HashMap<u64, Block>,
    bytes: usize,
}

impl Blocks {
    /// The block that starts at `pc`.
    #[inline(always)]
    pub fn at(&mut self, pc: u64, code: &Code<'_>) -> Result<&Block, Cause> {
        if self.bytes > BLOCK_BYTES {
            self.thin_out();
        }
        Ok(match self.known.entry(pc) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => {
                let block = room.insert(code.block(pc)?);
                self.bytes += block.memory();
                block
            }
        })
    }

    /// Drops a quarter, by chance. Dropping the oldest would leave nothing of a loop that is too long.
    #[cold]
    fn thin_out(&mut self) {
        let mut chance = fastrand::Rng::with_seed(self.bytes as u64);
        for (_, block) in self.known.extract_if(|_, _| chance.u8(..4) == 0) {
            self.bytes -= block.memory();
        }
    }
}

/// The steps that blocks lack because they have shortcuts, for the times when those do not serve.
#[derive(Default)]
pub(crate) struct SpareSteps(HashMap<(u64, usize), Box<Step>>);

impl SpareSteps {
    /// The step with the number `at` in `block`.
    #[inline]
    pub fn of(&mut self, block: &Block, at: usize) -> &Step {
        if self.0.len() == SPARE_STEPS {
            self.0.clear();
        }
        let make =
            || Step::new(block.instructions[at]).expect("its block has had this step").into();
        self.0.entry((block.start, at)).or_insert_with(make)
    }
}
