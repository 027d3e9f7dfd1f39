//! An instruction that is ready to run.

use core::fmt;

use gfxisa_isa::{Instruction, Opcode, internal};
use gfxisa_semantics::Plan;
use gfxisa_semantics::tables::{Control, Does};

use crate::tables::BEHAVIOURS;
use crate::{Error, ErrorKind, Memory, Outcome, Wave};

/// Whether the spec says what an operation does, if only that it is left to the host.
pub fn has_behaviour(opcode: Opcode) -> bool {
    BEHAVIOURS.does(internal::row(opcode)).is_some()
}

/// Whether every instruction of an operation goes to [`Host::perform`]. Some of other operations do
/// too: those with `gds`, and most messages.
pub fn is_left_to_host(opcode: Opcode) -> bool {
    matches!(BEHAVIOURS.does(internal::row(opcode)), Some(Does::Control(Control::Host)))
}

/// What lies around a wave: its memory, and the units that the spec does not describe.
pub trait Host: Memory {
    /// Carries out an instruction for images, exports, interpolation, ray tracing, the global data
    /// share or a message. The program counter is already past it. `None` stops the run.
    fn perform(&mut self, instruction: &Instruction, wave: &mut Wave) -> Option<Outcome> {
        let _ = (instruction, wave);
        None
    }
}

/// A host without memory, for instructions that need only registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct NoHost;

impl Memory for NoHost {}
impl Host for NoHost {}

/// An instruction that is ready to run. Keep it to run the instruction again, on any wave of its
/// size.
#[derive(Clone)]
#[repr(C)]
pub struct Step {
    pub(crate) plan: Plan,
    instruction: Instruction,
}

impl Step {
    /// Prepares `instruction`, with both halves if it is a pair.
    pub fn new(instruction: Instruction) -> Result<Self, Error> {
        match Plan::new(internal::view(&instruction), instruction.size() as u8, &BEHAVIOURS) {
            Ok(plan) => Ok(Self { plan, instruction }),
            Err((refusal, is_second)) => {
                let half = instruction.second().filter(|_| is_second).unwrap_or(instruction);
                Err(Error::new(half, ErrorKind::of(refusal)))
            }
        }
    }

    /// The instruction that it was made from.
    pub fn instruction(&self) -> Instruction {
        self.instruction
    }

    /// Whether it goes to [`Host::perform`], which may change the program counter.
    pub fn is_left_to_host(&self) -> bool {
        self.plan.is_left_to_host()
    }

    /// Moves the wave's program counter past the instruction, and runs it. It reads every source
    /// before it writes any result. Lanes that are off keep their values, and give 0 to a lane mask
    /// that is written. It never gives [`Outcome::LeftToHost`]: that is an error.
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, host: &mut impl Host) -> Result<Outcome, Error> {
        let kind = match self.plan.run(&mut wave.0, host) {
            Ok(Outcome::LeftToHost) => match host.perform(&self.instruction, wave) {
                None | Some(Outcome::LeftToHost) => ErrorKind::LeftToHost,
                Some(outcome) => return Ok(outcome),
            },
            Ok(outcome) => return Ok(outcome),
            Err(fault) => ErrorKind::Memory(fault),
        };
        Err(Error::new(self.instruction, kind))
    }
}

impl fmt::Debug for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Step({})", self.instruction)
    }
}
