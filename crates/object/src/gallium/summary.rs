//! A Gallium binary in the terms of all containers.

use std::ops::Range;

use gfxisa_isa::containers::{GALLIUM_KINDS, GALLIUM_SCRATCH_BLOCK, GALLIUM_SEMANTICS, LDS_BLOCK};
use gfxisa_isa::{Generation, Target};

use super::{Binary, argument_offsets, program_info};
use crate::hsa::figure;
use crate::{Access, AddressSpace, Argument, ArgumentType, Container, Format, KernelSummary};

impl Binary {
    /// Without a `target`, a size of local memory is known only if a header has it.
    pub(crate) fn summary(&self, target: Option<Target>) -> Container {
        // Gallium's chips all count registers as the first generation does.
        let counted_as = target.or(Generation::all().next().map(Generation::default_target));
        let kernels = self.module.kernels.iter().zip(self.program_infos()).zip(self.code());
        let kernels = kernels.map(|((kernel, info), code)| {
            let info = info.zip(counted_as).map(|(bytes, target)| program_info(bytes, target));
            let header = counted_as.and_then(|target| self.header(kernel, target));
            let size = |exact: &str, blocks: &str, block: Option<u32>| {
                let exact = header.as_ref().and_then(|it| it.get(exact)).filter(|&size| size != 0);
                exact.or(match info.as_ref()?.get(blocks)? {
                    0 => Some(0),
                    blocks => block.map(|block| blocks * u64::from(block)),
                })
            };
            let arguments = kernel.arguments.iter().zip(argument_offsets(&kernel.arguments));
            KernelSummary {
                name: kernel.name.clone(),
                code_size: code.len() as u64,
                vector_registers: info.as_ref().map(|it| it.vector_registers()),
                scalar_registers: info.as_ref().and_then(|it| it.scalar_registers()),
                lds_size: size(
                    "group_segment_fixed_size",
                    "granulated_lds_size",
                    target.and_then(|it| figure(&LDS_BLOCK, it)),
                ),
                scratch_size: size(
                    "private_segment_fixed_size",
                    "granulated_scratch_size",
                    counted_as.and_then(|it| figure(&GALLIUM_SCRATCH_BLOCK, it)),
                ),
                required_group: None,
                arguments: Some(arguments.map(|(own, bytes)| argument(own, bytes)).collect()),
            }
        });
        Container {
            format: Format::Gallium,
            target,
            chip: None,
            is_32_bit: self.elf.header.is_32_bit,
            // Mesa's version has a third number.
            driver_version: self.module.driver_version().map(|version| version / 100),
            kernels: kernels.collect(),
        }
    }
}

fn argument(own: &super::Argument, bytes: Range<u64>) -> Argument {
    let words = GALLIUM_KINDS.words(&own.kind.to_string(), u128::MAX);
    let hidden = GALLIUM_SEMANTICS.words(&own.semantic.to_string(), u128::MAX).get(1);
    let detail = |index: usize| words.get(index).copied().unwrap_or_default();
    let address_space = AddressSpace::from_name(detail(2));
    Argument {
        kind: hidden.copied().unwrap_or(detail(1)).into(),
        value_type: address_space
            .map(|_| ArgumentType::Pointer)
            .or(ArgumentType::from_name(detail(2))),
        address_space,
        access: Access::from_name(detail(3)),
        offset: bytes.start,
        size: bytes.end - bytes.start,
        ..Argument::default()
    }
}
