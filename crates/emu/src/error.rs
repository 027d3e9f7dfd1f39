//! Why a kernel cannot start, or does not end.

use std::fmt;

use gfxisa_dispatch::ErrorKind;
use gfxisa_isa::{DecodeError, Instruction};

use crate::Report;

/// Why a launch failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The arguments are not the kernel's.
    #[error("{problem}\n  the kernel is {signature}")]
    #[non_exhaustive]
    Arguments {
        /// What is wrong.
        problem: String,
        /// The kernel's name and parameters.
        signature: String,
    },
    /// The grid, the work-group or its memory is one that the kernel or its target cannot have.
    #[error("{0}")]
    Size(String),
    /// The code object cannot be loaded.
    #[error(transparent)]
    Object(#[from] gfxisa_object::Error),
    /// There is no room for this many bytes.
    #[error("there is no room for {0} bytes")]
    OutOfMemory(u64),
    /// A read or a write of a [`Buffer`](crate::Buffer) passes its end.
    #[error("{count} byte(s) at offset {start} do not lie within a buffer of {size}")]
    #[non_exhaustive]
    Range {
        /// The first byte.
        start: usize,
        /// How many were asked for.
        count: usize,
        /// How many the buffer has.
        size: usize,
    },
    /// The trace cannot be written, or a thread cannot be started.
    #[error("cannot write the trace or start a thread: {0}")]
    Io(#[from] std::io::Error),
    /// A wave could not go on.
    #[error(transparent)]
    Stopped(#[from] Box<Stop>),
}

/// Where a kernel stopped, and why.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stop {
    /// The kernel's name.
    pub kernel: String,
    /// Where the instruction lies, counted from the start of the code object's image.
    pub address: u64,
    /// The instruction, if there is one at that address.
    pub instruction: Option<Instruction>,
    /// The work-group's number in X, Y and Z.
    pub group: [u32; 3],
    /// The wave's number in the work-group.
    pub wave: u32,
    /// The lane at fault, if it is one lane.
    pub lane: Option<u8>,
    /// What happened.
    pub cause: Cause,
    /// What the launch did until then, with the work-groups that started.
    pub report: Report,
}

/// What stopped a wave.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Cause {
    /// An access to global memory lies in no buffer.
    #[non_exhaustive]
    OutOfBounds {
        /// The access.
        fault: gfxisa_dispatch::Fault,
        /// Where it lies from the nearest memory, in words.
        place: String,
    },
    /// The bytes are no instruction of the target.
    #[non_exhaustive]
    Unknown {
        /// Why not.
        error: DecodeError,
        /// Those bytes, in memory order.
        bytes: Vec<u8>,
    },
    /// The instruction is not valid, or is left to a host that there is not.
    Refused(gfxisa_dispatch::Error),
    /// The program counter has this value, which lies in no section with contents or is no multiple of
    /// 4. The stop names the instruction that led there.
    NoCode(u64),
    /// The wave halts, and no debugger will let it go on.
    Halt,
    /// The wave enters the trap handler, and there is none.
    Trap,
    /// Every wave of the work-group that has not ended waits at a barrier that none will complete.
    Deadlock,
    /// The launch has run this many instructions, as many as it may.
    StepLimit(u64),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfBounds { fault, place } => {
                let kind = if fault.is_write { "write" } else { "read" };
                write!(
                    f,
                    "a {kind} of {} byte(s) at {:#x} is out of bounds: {place}",
                    fault.size, fault.address
                )
            }
            Self::Unknown { error, bytes } => {
                f.write_str("cannot decode the bytes")?;
                bytes.iter().try_for_each(|byte| write!(f, " {byte:02x}"))?;
                write!(f, ": {error}")
            }
            Self::Refused(error) if error.kind() == ErrorKind::LeftToHost => write!(
                f,
                "`{}` needs hardware that the emulator leaves to a host program",
                error.instruction().form().mnemonic()
            ),
            Self::Refused(error) => error.fmt(f),
            Self::NoCode(pc) => {
                write!(f, "the wave goes to the absolute address {pc:#x}, where no code starts")
            }
            Self::Halt => f.write_str("the wave halts, and no debugger will let it go on"),
            Self::Trap => f.write_str("the wave traps"),
            Self::Deadlock => {
                f.write_str("deadlock: the waves wait at a barrier that not all of them signal")
            }
            Self::StepLimit(steps) => write!(f, "the limit of {steps} instructions is reached"),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, address, group: [x, y, z], wave, cause, .. } = self;
        write!(f, "{cause}\n  in kernel {} at {address:#x}", kernel.escape_debug())?;
        self.instruction.iter().try_for_each(|instruction| write!(f, ": {instruction}"))?;
        write!(f, "\n  in work-group {x},{y},{z}, wave {wave}")?;
        self.lane.iter().try_for_each(|lane| write!(f, ", lane {lane}"))
    }
}

impl std::error::Error for Stop {}
