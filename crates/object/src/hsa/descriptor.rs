//! The record that tells a driver how to start a kernel.

use gfxisa_core::containers::{Record, RecordField};
use gfxisa_isa::containers::{
    ACCUMULATOR_BLOCK, SCALAR_BLOCK, VECTOR_BLOCK_WAVE32, VECTOR_BLOCK_WAVE64,
};
use gfxisa_isa::{Target, WaveSize, internal};

use super::figure;

/// The field with the distance from the record to the code.
pub const ENTRY: &str = "kernel_code_entry_byte_offset";
/// The field with the blocks of vector registers.
pub const VECTOR_BLOCKS: &str = "granulated_workitem_vgpr_count";
/// The field with the blocks of scalar registers.
pub const SCALAR_BLOCKS: &str = "granulated_wavefront_sgpr_count";
/// The field with the blocks of vector registers before the accumulators.
pub const ACCUMULATOR_BLOCKS: &str = "granulated_accum_offset";
/// The field with the words of arguments that the firmware loads.
pub const PRELOAD_LENGTH: &str = "user_sgpr_kernarg_preload_length";
/// The field with the blocks of local memory.
pub const LDS_BLOCKS: &str = "granulated_lds_size";
/// The field that sets up scratch memory.
pub const HAS_SCRATCH: &str = "enable_private_segment";
/// The field with the number of scalar registers that the driver loads.
pub const USER_REGISTERS: &str = "user_sgpr_count";
/// The fields that load the work-group's number in X, Y and Z.
pub const GROUP_IDS: [&str; 3] =
    ["system_sgpr_workgroup_id_x", "system_sgpr_workgroup_id_y", "system_sgpr_workgroup_id_z"];
/// The field with the last dimension in which the work-item's number is loaded.
pub const ITEM_IDS: &str = "system_vgpr_workitem_id";
/// The field that chooses the wave size.
pub const WAVE32: &str = "wavefront_size32";

/// A kernel descriptor, or in version 2 an `amd_kernel_code_t`. A field has the same name in both:
/// the reference lists them under "Records".
#[derive(Clone, Debug)]
pub struct Descriptor {
    record: &'static Record,
    target: Target,
    bytes: Vec<u8>,
}

impl Descriptor {
    /// A field's bits, if the target has the field. A signed one is in two's complement.
    pub fn get(&self, field: &str) -> Option<u64> {
        self.field(field).map(|field| field.get(&self.bytes))
    }

    /// The name and the bits of each field, in the order of their bits.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.layout().filter(|field| !field.joins).map(|field| (field.name, field.get(&self.bytes)))
    }

    /// The record as it stands in the file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The size of the kernel's waves.
    pub fn wave_size(&self) -> WaveSize {
        if self.get(WAVE32) == Some(1) { WaveSize::W32 } else { WaveSize::W64 }
    }

    /// How many vector registers a work-item gets, with the accumulators where they share the file.
    pub fn vector_registers(&self) -> u32 {
        self.blocks(VECTOR_BLOCKS) * self.vector_block()
    }

    /// How many of those lie before the accumulators, where both share a file.
    pub fn accumulator_offset(&self) -> Option<u32> {
        figure(&ACCUMULATOR_BLOCK, self.target).map(|block| self.blocks(ACCUMULATOR_BLOCKS) * block)
    }

    /// How many scalar registers a wave gets, with those set aside, unless it always gets all.
    pub fn scalar_registers(&self) -> Option<u32> {
        figure(&SCALAR_BLOCK, self.target).map(|block| self.blocks(SCALAR_BLOCKS) * block)
    }

    fn blocks(&self, field: &str) -> u32 {
        self.get(field).unwrap_or(0) as u32 + 1
    }
}

/// What the assembler and the listings need.
#[doc(hidden)]
impl Descriptor {
    pub fn new(record: &'static Record, target: Target, bytes: &[u8]) -> Self {
        Self { record, target, bytes: bytes[..record.bytes].to_vec() }
    }

    pub fn with_defaults(record: &'static Record, target: Target) -> Self {
        let mut new = Self { record, target, bytes: vec![0; record.bytes] };
        new.layout().filter(|it| it.default != 0).for_each(|it| it.set(&mut new.bytes, it.default));
        new
    }

    pub fn target(&self) -> Target {
        self.target
    }

    pub fn layout(&self) -> impl Iterator<Item = &'static RecordField> + Clone + use<> {
        let processor = internal::processor_set(self.target);
        self.record.fields.iter().filter(move |field| field.processors & processor != 0)
    }

    pub fn field(&self, name: &str) -> Option<&'static RecordField> {
        self.layout().find(|field| field.name == name)
    }

    /// A field's value, with its sign if it has one.
    pub fn number(&self, field: &RecordField) -> i64 {
        let unused = if field.signed { 64 - field.width } else { 0 };
        (field.get(&self.bytes) as i64) << unused >> unused
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// Sets a field, if the target has it.
    pub fn set(&mut self, name: &str, value: u64) {
        self.field(name).into_iter().for_each(|field| field.set(&mut self.bytes, value));
    }

    /// Sets some more bits of a field.
    pub fn join(&mut self, name: &str, bits: u64) {
        self.set(name, self.value(name) | bits);
    }

    /// A field's value, or 0 if the target lacks the field.
    pub fn value(&self, name: &str) -> u64 {
        self.get(name).unwrap_or(0)
    }

    /// Sets several fields.
    #[must_use]
    pub fn with(mut self, values: &[(&str, u64)]) -> Self {
        values.iter().for_each(|&(name, value)| self.set(name, value));
        self
    }

    pub fn vector_block(&self) -> u32 {
        let is_narrow = self.wave_size() == WaveSize::W32;
        figure(if is_narrow { &VECTOR_BLOCK_WAVE32 } else { &VECTOR_BLOCK_WAVE64 }, self.target)
            .unwrap_or(1)
    }

    /// The dimensions in which the work-group's and the work-item's numbers are loaded, with a bit
    /// for each of X, Y and Z.
    pub fn dimensions(&self) -> [u64; 2] {
        let groups = (0..).zip(GROUP_IDS).map(|(axis, field)| self.value(field) << axis).sum();
        [groups, ((2 << self.value(ITEM_IDS)) - 1) % (1 << GROUP_IDS.len())]
    }

    /// A work-item's number is loaded in each dimension up to the last of `items`.
    pub fn set_dimensions(&mut self, [groups, items]: [u64; 2]) {
        (0..).zip(GROUP_IDS).for_each(|(axis, field)| self.set(field, groups >> axis & 1));
        self.set(ITEM_IDS, items.checked_ilog2().unwrap_or(0).into());
    }

    /// How many scalar registers the driver loads, by the fields that ask for some.
    pub fn user_registers(&self) -> u64 {
        self.layout()
            .map(|field| field.get(&self.bytes).wrapping_mul(field.user_sgprs.into()))
            .sum()
    }

    /// The numbers of the bits that are set, and that no field covers.
    pub fn reserved_bits(&self) -> Vec<usize> {
        let mut rest = self.bytes.clone();
        self.layout().filter(|field| !field.joins).for_each(|field| field.set(&mut rest, 0));
        (0..rest.len() * 8).filter(|bit| rest[bit / 8] >> (bit % 8) & 1 != 0).collect()
    }
}
