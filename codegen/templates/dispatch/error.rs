//! Why an instruction cannot run.

use core::fmt;

use gfxisa_isa::{Instruction, Modifier, Register, internal};
use gfxisa_semantics::{Fault, Refusal};

/// An instruction that cannot run, and why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    instruction: Instruction,
    kind: ErrorKind,
}

/// What keeps an instruction from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The spec does not say what its operation does.
    NoBehaviour,
    /// This modifier is set, and has no behaviour with this operation.
    Modifier(Modifier),
    /// It writes this register, which cannot be written.
    Register(Register),
    /// It has a reserved value, operands that an assembler refuses, or the bits of a modifier that
    /// its operation does not take.
    Invalid,
    /// The host refused an access to global memory.
    Memory(Fault),
    /// The spec leaves it to the host, which did not carry it out.
    LeftToHost,
}

impl ErrorKind {
    pub(crate) fn of(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NoBehaviour => Self::NoBehaviour,
            Refusal::Modifier(row) => Self::Modifier(internal::modifier(row)),
            Refusal::Register(register) => Self::Register(internal::register(register)),
            Refusal::Invalid => Self::Invalid,
        }
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(instruction: Instruction, kind: ErrorKind) -> Self {
        Self { instruction, kind }
    }

    /// The instruction; of a pair, the half at fault.
    pub fn instruction(&self) -> Instruction {
        self.instruction
    }

    /// What is wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mnemonic = self.instruction.form().mnemonic();
        match self.kind {
            ErrorKind::NoBehaviour => write!(f, "`{mnemonic}` has no behaviour in the spec"),
            ErrorKind::Modifier(modifier) => {
                write!(f, "`{mnemonic}` has no behaviour with the modifier `{modifier}`")?;
                // The text may have it under another name.
                let settings = self.instruction.modifiers();
                let mut own = settings.filter(|setting| setting.modifier() == modifier);
                own.try_for_each(|setting| write!(f, " (`{setting}`)"))
            }
            ErrorKind::Register(register) => {
                write!(f, "`{mnemonic}` cannot write `{register}`")
            }
            ErrorKind::Memory(Fault { address, size, is_write, .. }) => {
                let verb = if is_write { "write" } else { "read" };
                write!(f, "`{mnemonic}` cannot {verb} {size} byte(s) at {address:#x}")
            }
            ErrorKind::LeftToHost => {
                write!(f, "this `{mnemonic}` is left to the host, and none carries it out")
            }
            ErrorKind::Invalid => write!(
                f,
                "this `{mnemonic}` is not valid: it has a reserved value, or an operand or a \
                 modifier that it does not take"
            ),
        }
    }
}

impl core::error::Error for Error {}
