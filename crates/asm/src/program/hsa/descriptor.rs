//! Makes the record of a kernel from its settings.

use gfxisa_core::containers::{Record, RecordField};
use gfxisa_isa::containers::{
    ACCUMULATOR_BLOCK, AMD_KERNEL_CODE_T, KERNEL_DESCRIPTOR, SCALAR_LIMIT,
};
use gfxisa_isa::{Isa, WaveSize};
use gfxisa_object::Descriptor;
use gfxisa_object::hsa::descriptor::{
    ACCUMULATOR_BLOCKS, ENTRY, SCALAR_BLOCKS, VECTOR_BLOCKS, WAVE32,
};
use gfxisa_object::hsa::figure;

use crate::advice::suggestion;
use crate::grants::{self, Reserved};
use crate::text::Site;

/// The field of a header with the logarithm of the wave size.
pub const WAVE_POWER: &str = "wavefront_size";
const USER_REGISTERS: &str = "user_sgpr_count";
const MACHINE_VERSION: [&str; 3] =
    ["amd_machine_version_major", "amd_machine_version_minor", "amd_machine_version_stepping"];
/// The settings from which a descriptor's fields are worked out.
const COUNTS: [&str; 6] = [
    "next_free_vgpr",
    "next_free_sgpr",
    "accum_offset",
    "reserve_vcc",
    "reserve_flat_scratch",
    "reserve_xnack_mask",
];
/// Sets the bit with this number, which no field has.
const RESERVED_BIT: &str = "reserved_bit";

pub struct Setting<'a> {
    pub key: &'a str,
    pub value: i64,
    pub key_site: Site,
    pub value_site: Site,
}

pub struct Draft {
    pub record: Descriptor,
    pub errors: Vec<(Site, String)>,
    pub warnings: Vec<(Site, String)>,
}

fn answers_to(field: &RecordField, key: &str) -> bool {
    field.name == key || field.keys.contains(&key)
}

impl Draft {
    fn new(record: &'static Record, isa: Isa) -> Self {
        let mut record = Descriptor::with_defaults(record, isa.target());
        record.set(WAVE32, (isa.wave() == WaveSize::W32).into());
        Self { record, errors: Vec::new(), warnings: Vec::new() }
    }

    pub fn header(isa: Isa, settings: &[Setting<'_>]) -> Self {
        let mut draft = Self::new(&AMD_KERNEL_CODE_T, isa);
        draft.record.set(WAVE_POWER, isa.wave().lanes().ilog2().into());
        for (name, part) in MACHINE_VERSION.into_iter().zip(gfxisa_object::gfxip(isa.target())) {
            draft.record.set(name, part.into());
        }
        settings.iter().for_each(|setting| draft.set(&AMD_KERNEL_CODE_T, setting, &[]));
        draft
    }

    pub fn descriptor(isa: Isa, site: &Site, settings: &[Setting<'_>]) -> Self {
        let mut draft = Self::new(&KERNEL_DESCRIPTOR, isa);
        let mut seen = foldhash::HashSet::default();
        for setting in settings {
            match setting.key {
                key if key != RESERVED_BIT && !seen.insert(key) => {
                    draft.refuse(&setting.key_site, "this field is given twice")
                }
                ENTRY => {
                    draft.refuse(&setting.key_site, "the entry is the label with the kernel's name")
                }
                key if COUNTS.contains(&key) => {}
                _ => draft.set(&KERNEL_DESCRIPTOR, setting, &COUNTS),
            }
        }
        let find = |key: &str| settings.iter().find(|setting| setting.key == key);
        draft.count_registers(site, find);
        let loaded = draft.record.user_registers();
        match find(USER_REGISTERS) {
            Some(given) if (given.value as u64) < loaded => {
                draft.warnings.push((
                    given.value_site.clone(),
                    format!("the fields above ask for {loaded} registers"),
                ));
            }
            None if draft
                .record
                .field(USER_REGISTERS)
                .is_some_and(|field| loaded > field.max()) =>
            {
                draft.refuse(
                    site,
                    format!("this kernel asks for {loaded} user registers, which is too many"),
                );
            }
            None => draft.record.set(USER_REGISTERS, loaded),
            Some(_) => {}
        }
        draft
    }

    fn refuse(&mut self, site: &Site, message: impl Into<String>) {
        self.errors.push((site.clone(), message.into()));
    }

    /// A setting's value, or the nearest that is allowed.
    fn within(&mut self, setting: &Setting<'_>, min: i64, max: i64) -> u64 {
        if !(min..=max).contains(&setting.value) {
            self.refuse(
                &setting.value_site,
                format!("{} is out of range: expected {min} to {max}", setting.value),
            );
        }
        setting.value.clamp(min, max) as u64
    }

    fn set(&mut self, record: &Record, setting: &Setting<'_>, other_keys: &[&'static str]) {
        let key = setting.key;
        match self.record.layout().find(|field| answers_to(field, key)) {
            Some(field) => {
                let min = if field.signed || field.width == 64 {
                    i64::MIN >> (64 - field.width)
                } else {
                    0
                };
                let value = self.within(setting, min, field.max().min(i64::MAX as u64) as i64);
                field.set(self.record.bytes_mut(), value);
            }
            None if key == RESERVED_BIT => {
                let bit = self.within(setting, 0, record.bytes as i64 * 8 - 1) as usize;
                self.record.bytes_mut()[bit / 8] |= 1 << (bit % 8);
            }
            None if !record.fields.iter().any(|field| answers_to(field, key)) => {
                let keys =
                    self.record.layout().map(|field| *field.keys.first().unwrap_or(&field.name));
                let advice = suggestion(key, keys.chain(other_keys.iter().copied()));
                self.refuse(
                    &setting.key_site,
                    format!("unknown field `{}`{advice}", key.escape_debug()),
                );
            }
            None if setting.value == 0 => {}
            None => self.refuse(
                &setting.key_site,
                format!("{} has no such field", self.record.target().name()),
            ),
        }
    }

    /// Works out each count of blocks that is not given as it is.
    fn count_registers<'a>(&mut self, site: &Site, find: impl Fn(&str) -> Option<&'a Setting<'a>>) {
        let target = self.record.target();
        let [vectors, scalars, offset, vcc, flat_scratch, xnack_mask] = COUNTS;
        let mut flag = |key: &str, usual: bool| {
            find(key).map_or(usual, |setting| self.within(setting, 0, 1) == 1)
        };
        let usual = Reserved::usual(target);
        let reserved = Reserved {
            vcc: flag(vcc, usual.vcc),
            flat_scratch: flag(flat_scratch, usual.flat_scratch),
            xnack_mask: flag(xnack_mask, usual.xnack_mask),
        };
        let derive =
            |draft: &mut Self, key: &str, field: &str, most: u64, blocks: &dyn Fn(u64) -> u64| {
                let Some(setting) = find(key) else {
                    return draft.refuse(site, format!("this kernel lacks `.amdhsa_{key}`"));
                };
                let count = draft.within(setting, 0, most as i64);
                if find(field).is_none() {
                    draft.record.set(field, blocks(count));
                }
            };
        let most = |record: &Descriptor, field: &str, block: u32| {
            record.field(field).map_or(0, |it| (it.max() + 1) * u64::from(block))
        };
        let block = self.record.vector_block();
        derive(self, vectors, VECTOR_BLOCKS, most(&self.record, VECTOR_BLOCKS, block), &|count| {
            grants::blocks(count, block)
        });
        let limit = figure(&SCALAR_LIMIT, target).unwrap_or(0);
        derive(self, scalars, SCALAR_BLOCKS, limit.into(), &|count| {
            reserved.scalar_blocks(target, count)
        });
        match (figure(&ACCUMULATOR_BLOCK, target), find(offset)) {
            (Some(block), Some(given))
                if given.value <= 0 || given.value % i64::from(block) != 0 =>
            {
                self.refuse(&given.value_site, format!("expected a multiple of {block}, above 0"));
            }
            (Some(block), _) => {
                derive(
                    self,
                    offset,
                    ACCUMULATOR_BLOCKS,
                    most(&self.record, ACCUMULATOR_BLOCKS, block),
                    &|count| grants::blocks(count, block),
                );
            }
            (None, Some(given)) => {
                self.refuse(&given.key_site, format!("{} has no such field", target.name()))
            }
            (None, None) => {}
        }
    }
}
