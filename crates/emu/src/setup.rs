//! What the driver and the hardware put in memory and registers before a wave starts.

use gfxisa_core::containers::{Figure, Record};
use gfxisa_dispatch::Wave;
use gfxisa_isa::containers::{
    BUFFER_DESCRIPTOR, DISPATCH_PACKET, FLAT_SCRATCH_UNIT, LARGEST_GROUP, LOCAL_MEMORY,
    MODE_REGISTER, PACKED_ITEM_BITS, PRELOAD_SKIP, QUEUE, TRAP_TEMPORARIES, WORKGROUP_INFO,
};
use gfxisa_isa::registers::{
    exec, flat_scratch, mode, s, src_private_base, src_private_limit, src_shared_base,
    src_shared_limit, ttmp, v,
};
use gfxisa_isa::{Register, internal};
use gfxisa_object::{Kernel, LARGEST_OUTPUT};

use crate::arguments::{Laid, Shape};
use crate::memory::{PRIVATE_APERTURE, Region, SCRATCH, SHARED_APERTURE};
use crate::{Error, Launch};

/// A wave's scratch memory starts at a multiple of this, which suits every generation's unit.
const SCRATCH_ALIGNMENT: u64 = 1024;
const AXES: [&str; 3] = ["x", "y", "z"];

/// How the waves of one launch start.
pub(crate) struct Setup<'a> {
    kernel: &'a Kernel,
    pub shape: Shape,
    pub lanes: u32,
    pub local_bytes: usize,
    /// The scratch bytes of a work-item.
    pub private_bytes: u64,
    /// The first scalar registers, which are the same in every wave.
    user: Vec<u32>,
    /// The axes for which a scalar register takes the work-group's number.
    numbered_axes: Vec<usize>,
    has_info: bool,
    has_scratch_offset: bool,
    /// The hardware sets FLAT_SCRATCH itself.
    sets_flat_scratch: bool,
    item_axes: usize,
    /// The per-lane registers that the kernel asks for.
    vectors: Vec<Register>,
    /// How many vector and scalar registers it asks for.
    allocation: [u32; 2],
    mode: u32,
    entry: u64,
}

/// Where a wave stands in the grid.
#[derive(Clone, Copy)]
pub(crate) struct Seat {
    pub group: [u32; 3],
    pub wave: u32,
}

fn figure(figure: &Figure, kernel: &Kernel) -> Option<u32> {
    figure.on(internal::processor_set(kernel.isa().target()))
}

/// A record with these values in those of the fields that the kernel's target has.
fn filled(record: &Record, kernel: &Kernel, values: &[(&str, u64)]) -> Vec<u8> {
    let (processor, mut bytes) =
        (internal::processor_set(kernel.isa().target()), vec![0; record.bytes]);
    for field in record.fields.iter().filter(|field| field.processors & processor != 0) {
        match values.iter().find(|(name, _)| *name == field.name).map_or(field.default, |it| it.1) {
            0 => {}
            value => field.set(&mut bytes, value),
        }
    }
    bytes
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

/// Refuses a work-group that the kernel or its target cannot have.
pub(crate) fn check_shape(kernel: &Kernel, Shape { grid, group }: Shape) -> Result<(), Error> {
    let text = |sizes: [u64; 3]| sizes.map(|size| size.to_string()).join(",");
    let sizes = group.map(u64::from);
    let items = sizes.into_iter().fold(1, u64::saturating_mul);
    let most = figure(&LARGEST_GROUP, kernel)
        .map_or(u64::MAX, u64::from)
        .min(kernel.largest_group().unwrap_or(u64::MAX));
    Err(Error::Size(match kernel.required_group() {
        _ if grid.contains(&0) || group.contains(&0) => {
            "the grid and the work-group need at least one work-item each way".into()
        }
        Some(required) if required != sizes => {
            format!("the kernel needs work-groups of {}, not {}", text(required), text(sizes))
        }
        _ if items > most => {
            format!("a work-group of this kernel has at most {most} work-items, not {items}")
        }
        _ if grid
            .into_iter()
            .try_fold(1u64, |all, size| all.checked_mul(size.into()))
            .is_none() =>
        {
            "the grid has too many work-items".into()
        }
        _ => return Ok(()),
    }))
}

impl<'a> Setup<'a> {
    /// `stack` is what a work-item gets beyond its fixed scratch memory. Without it, only a
    /// kernel that asks for more gets any.
    pub fn new(
        kernel: &'a Kernel,
        shape: Shape,
        arguments: &Laid<'_>,
        stack: Option<u32>,
    ) -> Result<Self, Error> {
        let (descriptor, isa) = (kernel.descriptor(), kernel.isa());
        let get = |name: &str| descriptor.get(name).unwrap_or(0);
        let (local, most) = (arguments.local_bytes, figure(&LOCAL_MEMORY, kernel).unwrap_or(0));
        if local > most.into() {
            let target = isa.target().name();
            return Err(Error::Size(format!(
                "a work-group needs {local} bytes of local memory, and {target} has {most}"
            )));
        }
        let modes = [
            ("rounding_32", "float_round_mode_32"),
            ("rounding_16_64", "float_round_mode_16_64"),
            ("denormals_32", "float_denorm_mode_32"),
            ("denormals_16_64", "float_denorm_mode_16_64"),
            ("dx10_clamp", "dx10_clamp"),
            ("ieee", "ieee_mode"),
            ("fp16_overflow", "fp16_overflow"),
        ];
        let sets_flat_scratch = descriptor.get("user_sgpr_flat_scratch_init").is_none();
        let is_used = |it: &Register| {
            it.file().is_per_lane() && u32::from(it.index()) < descriptor.vector_registers()
        };
        let usual_stack = get("uses_dynamic_stack") * u64::from(Launch::DEFAULT_STACK_BYTES);
        let mut setup = Self {
            kernel,
            shape,
            lanes: isa.wave().lanes(),
            local_bytes: local.next_multiple_of(4) as usize,
            private_bytes: (get("private_segment_fixed_size")
                + stack.map_or(usual_stack, u64::from))
            .next_multiple_of(4),
            user: Vec::new(),
            numbered_axes: (0..3)
                .filter(|&axis| get(&format!("system_sgpr_workgroup_id_{}", AXES[axis])) != 0)
                .collect(),
            has_info: get("system_sgpr_workgroup_info") != 0,
            has_scratch_offset: get("enable_private_segment") != 0 && !sets_flat_scratch,
            sets_flat_scratch,
            item_axes: (get("system_vgpr_workitem_id") as usize + 1).min(3),
            vectors: gfxisa_dispatch::stored_registers(isa).filter(is_used).collect(),
            allocation: [descriptor.vector_registers(), descriptor.scalar_registers().unwrap_or(0)],
            mode: words(&filled(
                &MODE_REGISTER,
                kernel,
                &modes.map(|(own, given)| (own, get(given))),
            ))
            .sum(),
            entry: Region::Image.address()
                + kernel.entry().min(LARGEST_OUTPUT)
                + figure(&PRELOAD_SKIP, kernel)
                    .filter(|_| get("user_sgpr_kernarg_preload_length") != 0)
                    .map_or(0, u64::from),
        };
        let scratch = setup.wave_scratch().saturating_mul(setup.most_waves().into());
        if scratch > SCRATCH {
            return Err(Error::Size(format!(
                "a work-group needs {scratch} bytes of scratch memory, and may have {SCRATCH}"
            )));
        }
        setup.user = setup.user_registers(&arguments.bytes);
        Ok(setup)
    }

    /// The scratch bytes of a wave.
    pub fn wave_scratch(&self) -> u64 {
        (self.private_bytes * u64::from(self.lanes)).next_multiple_of(SCRATCH_ALIGNMENT)
    }

    pub fn most_waves(&self) -> u32 {
        self.waves_in([0; 3])
    }

    /// How many work-groups there are each way.
    fn counts(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.shape.grid[axis].div_ceil(self.shape.group[axis]).into())
    }

    pub fn groups(&self) -> u64 {
        self.counts().iter().product()
    }

    /// X counts fastest.
    pub fn group_at(&self, number: u64) -> [u32; 3] {
        let [x, y, _] = self.counts();
        [number % x, number / x % y, number / x / y].map(|it| it as u32)
    }

    /// A work-group at the grid's edge may be smaller than the others.
    fn sizes_of(&self, group: [u32; 3]) -> [u32; 3] {
        let Shape { grid, group: full } = self.shape;
        [0, 1, 2].map(|axis| full[axis].min(grid[axis] - group[axis] * full[axis]))
    }

    pub fn waves_in(&self, group: [u32; 3]) -> u32 {
        self.sizes_of(group).iter().product::<u32>().div_ceil(self.lanes)
    }

    pub fn packet(&self) -> Vec<u8> {
        let ([x, y, z], [width, height, depth]) =
            (self.shape.group.map(u64::from), self.shape.grid.map(u64::from));
        let values = [
            ("dimensions", self.shape.dimensions()),
            ("group_size_x", x),
            ("group_size_y", y),
            ("group_size_z", z),
            ("grid_size_x", width),
            ("grid_size_y", height),
            ("grid_size_z", depth),
            ("private_segment_size", self.private_bytes),
            ("group_segment_size", self.local_bytes as u64),
            (
                "kernel_object",
                Region::Image.address().wrapping_add(self.kernel.descriptor_address()),
            ),
            ("kernarg_address", Region::Arguments.address()),
        ];
        filled(&DISPATCH_PACKET, self.kernel, &values)
    }

    pub fn queue(&self) -> Vec<u8> {
        let values = [
            ("shared_aperture", SHARED_APERTURE >> 32),
            ("private_aperture", PRIVATE_APERTURE >> 32),
        ];
        filled(&QUEUE, self.kernel, &values)
    }

    fn user_registers(&self, arguments: &[u8]) -> Vec<u32> {
        let descriptor = self.kernel.descriptor();
        let mut registers = Vec::new();
        for field in descriptor.layout().filter(|field| field.user_sgprs != 0) {
            let number = |value: u64| value.to_le_bytes().to_vec();
            let axis = AXES
                .iter()
                .position(|axis| field.name.ends_with(&format!("workgroup_count_{axis}")));
            let bytes = match field.name {
                "user_sgpr_private_segment_buffer" => self.scratch_descriptor(),
                "user_sgpr_dispatch_ptr" => number(Region::Packet.address()),
                "user_sgpr_queue_ptr" => number(Region::Queue.address()),
                "user_sgpr_kernarg_segment_ptr" => number(Region::Arguments.address()),
                "user_sgpr_flat_scratch_init" => number(
                    SCRATCH
                        | figure(&FLAT_SCRATCH_UNIT, self.kernel)
                            .map_or(0, |_| self.private_bytes << 32),
                ),
                "user_sgpr_private_segment_size" => number(self.private_bytes),
                "user_sgpr_kernarg_preload_length" => {
                    let first = descriptor.get("user_sgpr_kernarg_preload_offset").unwrap_or(0);
                    arguments.get(4 * first as usize..).unwrap_or_default().into()
                }
                _ => number(axis.map_or(0, |axis| self.counts()[axis])),
            };
            let count = field.get(descriptor.bytes()) as usize * usize::from(field.user_sgprs);
            registers.extend(words(&bytes).chain(std::iter::repeat(0)).take(count));
        }
        registers.resize(descriptor.get("user_sgpr_count").unwrap_or(0) as usize, 0);
        registers
    }

    /// Each lane's words lie between those of the others. The wave's own share is checked apart.
    fn scratch_descriptor(&self) -> Vec<u8> {
        let values = [
            ("base_address", SCRATCH),
            ("num_records", u32::MAX.into()),
            ("swizzle_enable", 1),
            ("swizzle_size", 1),
            ("element_size", 1),
            ("index_stride", (self.lanes / 8).ilog2().into()),
            ("add_lane", 1),
            ("range_check", 3),
        ];
        filled(&BUFFER_DESCRIPTOR, self.kernel, &values)
    }

    /// Makes `wave` ready to start. What the hardware leaves undefined is zero.
    pub fn start(&self, wave: &mut Wave, Seat { group, wave: number }: Seat) {
        wave.clear_scalars();
        self.vectors.iter().for_each(|&register| wave.lanes_mut(register).fill(0));
        wave.set_pc(self.entry);
        wave.set_number(number);
        wave.set_allocation(self.allocation[0], self.allocation[1]);
        wave.set_scalar(mode(), self.mode);
        for (base, limit, start) in [
            (src_shared_base(), src_shared_limit(), SHARED_APERTURE),
            (src_private_base(), src_private_limit(), PRIVATE_APERTURE),
        ] {
            wave.set_pair(base, start);
            wave.set_pair(limit, start | u64::from(u32::MAX));
        }
        let scratch = u64::from(number) * self.wave_scratch();
        if self.sets_flat_scratch {
            wave.set_pair(flat_scratch(), SCRATCH + scratch);
        }

        let [x, y, z] = group.map(u64::from);
        let place = [
            ("wave_count", self.waves_in(group).into()),
            ("wave_number", number.into()),
            ("is_first_wave", (number == 0).into()),
            ("wave_in_group", number.into()),
            ("group_x", x),
            ("group_y", y),
            ("group_z", z),
        ];
        let system = (self.numbered_axes.iter().map(|&axis| group[axis]))
            .chain(
                self.has_info.then(|| words(&filled(&WORKGROUP_INFO, self.kernel, &place)).sum()),
            )
            .chain(self.has_scratch_offset.then_some(scratch as u32));
        for (value, index) in self.user.iter().copied().chain(system).zip(0..) {
            wave.set_scalar(s(index), value);
        }
        for (value, index) in words(&filled(&TRAP_TEMPORARIES, self.kernel, &place)).zip(0..) {
            wave.set_scalar(ttmp(index), value);
        }

        let [width, height, depth] = self.sizes_of(group);
        let items = number * self.lanes..(width * height * depth).min((number + 1) * self.lanes);
        wave.set_pair(exec(), u64::MAX >> (64 - items.len()));
        let packed = figure(&PACKED_ITEM_BITS, self.kernel);
        for (lane, item) in items.enumerate() {
            let ids = [item % width, item / width % height, item / width / height];
            for (id, axis) in ids.into_iter().zip(0..).take(self.item_axes) {
                let (register, low) = packed.map_or((axis, 0), |bits| (0, u32::from(axis) * bits));
                wave.lanes_mut(v(register))[lane] |= id << low;
            }
        }
    }
}
