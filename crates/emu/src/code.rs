//! Decodes the loaded code into blocks.

use gfxisa_dispatch::{Simd, Step};
use gfxisa_isa::{Flow, Instruction, Isa};
use gfxisa_object::hsa::image::Image;

use crate::Cause;
use crate::block::Block;
use crate::memory::Region;

/// No block reaches beyond a page of this many bytes, which limits how often any jump into the
/// middle of one has the same instructions decoded again.
const PAGE: u64 = 512;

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
    pub fn block(&self, start: u64) -> Result<Block, Cause> {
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
