//! What an instruction reads and writes, and where the wave goes next.

use gfxisa_core::tables::{File, Naming};

use crate::tables::TABLES;
use crate::{Access, Flow, Instruction, MemoryAccess, MemorySpace, Register, RegisterFile};

/// A memory space that an instruction touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MemoryUse {
    /// The space.
    pub space: MemorySpace,
    /// What it does there.
    pub access: MemoryAccess,
}

impl Instruction {
    /// The registers whose values it needs, each once. That takes in implicit operands, both halves
    /// of a pair, and results that are accumulated or written only in part.
    pub fn reads(&self) -> impl Iterator<Item = Register> + Clone + use<> {
        let wave64 = self.view().machine.wave64();
        let read = self.registers(Access::reads);
        each_once(read.flat_map(move |(mut register, access)| {
            // What a result in one half keeps is the rest of its register.
            register.0.half = register.0.half.filter(|_| access != Access::Merge);
            [Some(register), source_of(register, wave64)].into_iter().flatten()
        }))
    }

    /// The registers that it may change, each once, implicit ones and both halves of a pair included.
    pub fn writes(&self) -> impl Iterator<Item = Register> + Clone + use<> {
        each_once(self.registers(Access::writes).map(|(register, _)| register))
    }

    /// Where the wave goes next.
    pub fn flow(&self) -> Flow {
        self.view().signature.flow
    }

    /// Where it branches to if it lies at `address`, if its own bits say.
    pub fn branch_target(&self, address: u64) -> Option<u64> {
        let distance = self.view().branch_distance()? * size_of::<u32>() as i64;
        Some(address.wrapping_add(self.size() as u64).wrapping_add_signed(distance))
    }

    /// The memory that it touches. A load from a buffer into local memory touches two spaces.
    pub fn memory(&self) -> impl Iterator<Item = MemoryUse> + use<> {
        let own = self.view().touches().map(|touch| (touch.space, touch.access));
        let of_sources = self.reads().filter_map(|register| file_of(register).memory);
        own.chain(of_sources.map(|space| (space, MemoryAccess::Read)))
            .map(|(space, access)| MemoryUse { space, access })
    }

    fn registers(
        &self,
        is_wanted: fn(Access) -> bool,
    ) -> impl Iterator<Item = (Register, Access)> + Clone + use<> {
        [Some(*self), self.second()]
            .into_iter()
            .flatten()
            .flat_map(|half| half.operands().chain(half.implicit_operands()))
            .filter(move |operand| is_wanted(operand.access()))
            .filter_map(|operand| Some((operand.register()?, operand.access())))
    }
}

fn file_of(register: Register) -> &'static File {
    &TABLES.files[usize::from(register.0.file)]
}

/// The register from which the value of `register` is worked out, as `src_vccz` is from VCC.
fn source_of(register: Register, wave64: bool) -> Option<Register> {
    let file = file_of(register).reads?;
    let is_pair = wave64 && TABLES.files[usize::from(file)].naming == Naming::Pair;
    Some(Register::new(RegisterFile(file), 0, if is_pair { 2 } else { 1 }))
}

fn each_once(
    all: impl Iterator<Item = Register> + Clone,
) -> impl Iterator<Item = Register> + Clone {
    let earlier = all.clone();
    all.enumerate()
        .filter(move |&(index, own)| !earlier.clone().take(index).any(|other| other == own))
        .map(|(_, register)| register)
}
