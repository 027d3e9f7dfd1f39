//! What stands before an OpenCL 2.0 kernel's code: its setup, and in older binaries a stub.

use gfxisa_isa::Isa;
use gfxisa_isa::containers::{
    AMD_KERNEL_CODE_T, ASIDE_FOR_FLAT_SCRATCH, ASIDE_FOR_VCC, ASIDE_FOR_XNACK_MASK,
    OPENCL2_ACCESSES, OPENCL2_FLAT_SCRATCH, OPENCL2_SPARE_USER_SGPRS, SCALAR_BLOCK,
};

use super::metadata::used_pipes;
use super::{INNER_FILES, arguments, constant};
use crate::driver::config::{VECTOR_LIMIT, blank_words};
use crate::driver::resources::SLOT;
use crate::driver::{Config, Context, Platform, Reading, Setting};
use crate::hsa::descriptor::{ENTRY, LDS_BLOCKS, SCALAR_BLOCKS, VECTOR_BLOCKS};
use crate::{Argument, Descriptor};

const FLAT_SCRATCH: &str = "user_sgpr_flat_scratch_init";
/// Each switch asks for these registers, and for those of the switches before it.
const REQUESTS: [(Setting, &str); 4] = [
    (Setting::UsesArguments, "user_sgpr_kernarg_segment_ptr"),
    (Setting::UsesSetup, "user_sgpr_dispatch_ptr"),
    (Setting::UsesEnqueue, FLAT_SCRATCH),
    (Setting::UsesGeneric, "user_sgpr_queue_ptr"),
];
const SIZES: [(Setting, &str); 3] = [
    (Setting::ScratchSize, "private_segment_fixed_size"),
    (Setting::LocalSize, "group_segment_fixed_size"),
    (Setting::RegionSize, "gds_segment_byte_size"),
];
const ALIGNMENTS: [&str; 3] =
    ["kernarg_segment_alignment", "group_segment_alignment", "private_segment_alignment"];
const OLD_ARGUMENT_POWER: u64 = constant("old_argument_power");
const OLD_LOCAL_POWER: u64 = constant("old_local_power");
const OLD_SCRATCH_POWER: u64 = constant("old_scratch_power");
const OLD_QUEUE_POWER: u64 = constant("old_queue_power");

fn request(mut header: Descriptor, config: &Config) -> Descriptor {
    let count =
        REQUESTS.iter().rposition(|&(setting, _)| config.has(setting)).map_or(0, |last| last + 1);
    REQUESTS[..count].iter().for_each(|(_, field)| header.set(field, 1));
    header.with(&[("user_sgpr_private_segment_buffer", 1)])
}

/// How many scalar registers the kernel asks the driver to load.
pub fn requested_registers(config: &Config, platform: Platform) -> u32 {
    request(blank_words(platform), config).user_registers() as u32
}

fn program_words(config: &Config, platform: Platform, lds: u32) -> Descriptor {
    let is_flat = config.has(Setting::UsesEnqueue) || config.has(Setting::UsesGeneric);
    let spare = if is_flat { 0 } else { platform.figure(&OPENCL2_SPARE_USER_SGPRS) };
    config.program_words(platform, requested_registers(config, platform) + spare, lds)
}

/// The size of the buffer in which a kernel gets these arguments.
pub fn argument_size(arguments: &[Argument], platform: Platform) -> u64 {
    let size = arguments::place(&mut arguments.to_vec(), platform);
    if platform.driver < INNER_FILES { size } else { size.next_multiple_of(SLOT) }
}

/// The setup that a configuration gives.
pub fn write(config: &Config, platform: Platform) -> Descriptor {
    let (is_new, local) = (platform.driver >= INNER_FILES, config.get(Setting::LocalSize));
    let mut words = program_words(config, platform, config.get(Setting::LocalSizeInRsrc2) * local);
    // A word that counts local memory at all must not count less than the kernel has.
    if words.value(LDS_BLOCKS) != 0 {
        words.set(LDS_BLOCKS, words.value(LDS_BLOCKS).max(platform.lds_blocks(local)));
    }
    let mut header = request(words, config);
    let [scalars, vectors] =
        [Setting::ScalarCount, Setting::VectorCount].map(|it| u64::from(config.get(it)));
    let total = scalars + u64::from(config.aside(platform));
    header.join(VECTOR_BLOCKS, vectors.saturating_sub(1) / u64::from(header.vector_block()));
    header.join(
        SCALAR_BLOCKS,
        total.saturating_sub(1) / u64::from(platform.figure(&SCALAR_BLOCK).max(1)),
    );
    header.join("dx10_clamp", is_new.into());
    header.join(FLAT_SCRATCH, platform.figure(&OPENCL2_FLAT_SCRATCH).into());
    SIZES.iter().for_each(|&(setting, field)| header.set(field, config.get(setting).into()));
    let private = match () {
        () if config.has(Setting::UsesEnqueue) => OLD_QUEUE_POWER,
        () if config.has(Setting::ScratchSize) => OLD_SCRATCH_POWER,
        () => OLD_QUEUE_POWER * u64::from(used_pipes(config) > 0),
    };
    let alignments = if is_new {
        [SLOT.ilog2().into(); 3]
    } else {
        [OLD_ARGUMENT_POWER, OLD_LOCAL_POWER * u64::from(local > 0), private]
    };
    ALIGNMENTS.into_iter().zip(alignments).for_each(|(field, power)| header.set(field, power));
    let may_retry = platform.driver == INNER_FILES && platform.figure(&ASIDE_FOR_XNACK_MASK) > 0;
    let lanes = header.wave_size().lanes();
    header.with(&[
        ("amd_code_version_major", 1),
        ("amd_code_version_minor", is_new.into()),
        ("amd_machine_kind", 1),
        (ENTRY, AMD_KERNEL_CODE_T.bytes as u64),
        ("private_element_size", 1),
        ("is_ptr64", (!platform.is_32_bit).into()),
        ("is_xnack_enabled", may_retry.into()),
        ("kernarg_size", argument_size(&config.arguments, platform)),
        ("wavefront_sgpr_count", total),
        ("workitem_vgpr_count", vectors),
        ("reserved_vgpr_first", vectors),
        ("reserved_sgpr_first", scalars),
        ("wavefront_size", lanes.ilog2().into()),
    ])
}

pub fn stub(mut stub: Descriptor, config: &Config, context: &Context<'_>) -> Descriptor {
    let (platform, local) = (context.platform, config.get(Setting::LocalSize));
    program_words(config, platform, local)
        .fields()
        .for_each(|(field, value)| stub.set(field, value));
    let mut by_layout: foldhash::HashMap<&str, u64> = Default::default();
    context.code.decode(Isa::new(platform.target), 0..context.code.size(), |_, decoded| {
        *by_layout.entry(decoded.map_or("", |it| it.form().layout().name())).or_default() += 1;
    });
    for (field, counted) in OPENCL2_ACCESSES.on(u128::MAX) {
        stub.set(field, counted.iter().filter_map(|layout| by_layout.get(layout)).sum());
    }
    let instructions = by_layout.values().sum();
    let [scalars, vectors] =
        [Setting::ScalarCount, Setting::VectorCount].map(|it| u64::from(config.get(it)));
    let aside =
        if config.has(Setting::UsesEnqueue) { &ASIDE_FOR_FLAT_SCRATCH } else { &ASIDE_FOR_VCC };
    let total = scalars + u64::from(platform.figure(aside));
    let program = AMD_KERNEL_CODE_T.bytes as u64 + context.code.size();
    let (whole, features) = (program + stub.bytes().len() as u64, stub.value("features"));
    stub.with(&[
        ("instruction_count", instructions),
        ("instruction_cost", instructions),
        ("vector_count", vectors),
        ("vector_total", vectors),
        ("vector_count_again", vectors),
        ("scalar_count", scalars),
        ("scalar_total", total),
        ("scalar_total_again", total),
        ("register_sum", scalars + vectors),
        ("features", features + u64::from(local > 0)),
        ("program_size", program),
        ("total_size", whole),
        ("total_size_again", whole),
        ("float_mode", config.get(Setting::FloatMode).into()),
        ("scratch_words", config.get(Setting::ScratchSize).div_ceil(4).into()),
        ("local_size", local.into()),
    ])
}

/// Adds what the setup says to what the metadata has said.
pub fn read(config: &mut Config, header: &Descriptor, platform: Platform, reading: Reading) {
    let (total, scalars) =
        (header.value("wavefront_sgpr_count"), header.value("reserved_sgpr_first"));
    let is_generic = REQUESTS.iter().all(|(_, field)| header.value(field) != 0);
    // Where flat scratch is always asked for, only the registers set aside tell.
    let enqueues = match platform.figure(&OPENCL2_SPARE_USER_SGPRS) {
        0 => header.value(FLAT_SCRATCH) != 0,
        _ => scalars + u64::from(platform.figure(&ASIDE_FOR_FLAT_SCRATCH)) == total,
    };
    REQUESTS[..2]
        .iter()
        .chain(&SIZES)
        .for_each(|&(setting, field)| config.set(setting, header.value(field)));
    config.set(Setting::UsesEnqueue, enqueues && !is_generic);
    config.set(Setting::UsesGeneric, is_generic);
    config.read_program_words(header, reading);
    if reading == Reading::Clrx {
        config.set(Setting::ScalarCount, scalars | header.value("reserved_sgpr_count") << 16);
        config.set(
            Setting::VectorCount,
            header.value("reserved_vgpr_first") | header.value("reserved_vgpr_count") << 16,
        );
    } else {
        config.set(Setting::ScalarCount, total.saturating_sub(config.aside(platform).into()));
        config.set(
            Setting::VectorCount,
            header.value("workitem_vgpr_count").min(VECTOR_LIMIT.into()),
        );
        config.set(Setting::LocalSizeInRsrc2, header.value(LDS_BLOCKS) != 0);
    }
}
