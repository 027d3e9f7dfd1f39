//! What the spec can say about operands and effects. `gfxisa-isa` exports these.

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// It reads it.
    Read,
    /// It writes it.
    Write,
    /// It reads it, then writes it.
    ReadWrite,
    /// It writes part of it and keeps the rest, so the old value matters.
    Merge,
}

impl Access {
    /// Whether the operand's old value matters.
    pub const fn reads(self) -> bool {
        !matches!(self, Self::Write)
    }

    /// Whether the operand may change.
    pub const fn writes(self) -> bool {
        !matches!(self, Self::Read)
    }
}

/// Sixteen bits of a vector register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Half {
    /// Bits 15 to 0.
    Low,
    /// Bits 31 to 16.
    High,
}

/// Where a wave goes after an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Flow {
    /// To the next instruction.
    #[default]
    Next,
    /// To the branch target.
    Jump,
    /// To the branch target or the next instruction.
    Branch,
    /// To the branch target, saving the return address.
    Call,
    /// To an address in registers.
    IndirectJump,
    /// To an address in registers or the next instruction.
    IndirectBranch,
    /// To an address in registers, saving the return address.
    IndirectCall,
    /// To the trap handler.
    Trap,
    /// Nowhere: the wave ends.
    End,
}

impl Flow {
    /// Whether the wave may come to the next instruction: at once, or when a call or the trap
    /// handler returns.
    pub const fn falls_through(self) -> bool {
        !matches!(self, Self::Jump | Self::IndirectJump | Self::End)
    }
}

/// A kind of memory, told apart by how it is addressed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MemorySpace {
    /// Device memory, by address.
    Global,
    /// Global, scratch or local memory, as each address says.
    Flat,
    /// Each lane's private memory.
    Scratch,
    /// Device memory, through a buffer descriptor.
    Buffer,
    /// Device memory, through an image descriptor.
    Image,
    /// The work-group's local data share.
    Lds,
    /// The device's global data share.
    Gds,
    /// The graphics pipeline's export targets.
    Export,
}

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum MemoryAccess {
    /// It loads.
    Read,
    /// It stores.
    Write,
    /// It loads and stores in one step.
    Atomic,
}
