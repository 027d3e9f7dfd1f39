//! Makes a kernel's records from its settings.

use gfxisa_core::containers::{Figure, Record};
use gfxisa_isa::Target;
use gfxisa_isa::containers::{
    AMD_KERNEL_CODE_T, ASIDE_FOR_FLAT_SCRATCH, ASIDE_FOR_VCC, ASIDE_FOR_XNACK_MASK,
    CLRX_USUAL_FEATURES, CLRX_USUAL_VALUES, GALLIUM_PROGRAM_INFO, GALLIUM_SCRATCH_BLOCK, LDS_BLOCK,
    LOCAL_MEMORY, SCALAR_BLOCK, SCALAR_LIMIT,
};
use gfxisa_object::Descriptor;
use gfxisa_object::driver::number_of;
use gfxisa_object::facts::number_in;
use gfxisa_object::hsa::descriptor::{SCALAR_BLOCKS, VECTOR_BLOCKS};
use gfxisa_object::hsa::figure;

use super::*;
use crate::grants;

const USUAL_FLOAT_MODE: u64 = number_in(&CLRX_USUAL_VALUES, "float_mode") as u64;
/// The user registers of a kernel without a header.
const USUAL_USER_REGISTERS: u64 = number_in(&CLRX_USUAL_VALUES, "user_registers") as u64;
const USUAL_ALIGNMENT: u64 = number_in(&CLRX_USUAL_VALUES, "segment_alignment") as u64;
/// CLRX counts scalar and shared registers in blocks of this many on every processor.
pub(super) const USUAL_BLOCK: u32 = number_in(&CLRX_USUAL_VALUES, "register_block");

/// The registers that a kernel's code writes.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Usage {
    pub scalars: u64,
    pub vectors: u64,
    pub flat_scratch: bool,
    pub xnack_mask: bool,
}

/// A setting whose value does not fit, and why.
pub type Misfit = (String, String);

pub struct Builder<'a> {
    pub config: &'a Config,
    pub target: Target,
    pub usage: Usage,
    /// The values of a header's settings where the source has none.
    pub defaults: &'a Config,
    /// Whether `.pgmrsrc2` is only for bits that no other setting has.
    pub masks_words: bool,
}

/// One record under construction.
struct Draft<'a> {
    builder: &'a Builder<'a>,
    record: Descriptor,
    /// Whether the settings that are for the header alone count.
    is_header: bool,
}

impl Builder<'_> {
    /// Gallium's program info. A `header` says which user registers the kernel asks for.
    pub fn program_info(&self, header: Option<&Descriptor>) -> Result<Descriptor, Misfit> {
        let record = Descriptor::with_defaults(&GALLIUM_PROGRAM_INFO, self.target);
        let mut draft = Draft { builder: self, record, is_header: false };
        draft.program(header, true)?;
        draft.blocks(
            "scratchbuffer",
            SCRATCH_BLOCKS,
            figure(&GALLIUM_SCRATCH_BLOCK, self.target).unwrap_or(1),
        )?;
        Ok(draft.record)
    }

    /// A header or a descriptor, and its scalar and vector registers. Only for Gallium and the
    /// first ROCm does it hold the blocks of local memory; later drivers fill them in.
    pub fn header(
        &self,
        record: &'static Record,
        has_lds_blocks: bool,
    ) -> Result<(Descriptor, [u64; 2]), Misfit> {
        let record = Descriptor::new(record, self.target, &vec![0; record.bytes]);
        let mut draft = Draft { builder: self, record, is_header: true };
        for (setting, field) in [
            ("localsize", "group_segment_fixed_size"),
            ("scratchbuffer", "private_segment_fixed_size"),
        ] {
            draft.put(setting, field, draft.number(setting).unwrap_or(0))?;
        }
        HEADER.iter().chain(&*DESCRIPTOR).try_for_each(|setting| draft.apply(setting))?;
        let counts = draft.program(Some(&draft.record.clone()), has_lds_blocks)?;
        for (field, count) in
            ["wavefront_sgpr_count", "workitem_vgpr_count"].into_iter().zip(counts)
        {
            draft.put(field, field, draft.number(field).unwrap_or(count))?;
        }
        Ok((draft.record, counts))
    }
}

impl Config {
    /// What CLRX gives a Gallium kernel that has neither settings nor program info.
    pub fn for_bare_kernel() -> Self {
        let (mut config, all_axes) = (Self::default(), (1 << AXES.len()) - 1);
        config.0.insert("dims".into(), vec![all_axes; 2]);
        config.set("tgsize", 1);
        config.set("vgprsnum", 1);
        config.set("sgprsnum", 1);
        config
    }

    /// The settings that fit their fields, and yet ask for more than `target` has.
    pub fn excesses(&self, target: Target) -> Vec<Misfit> {
        let figure = |wanted: &Figure| figure(wanted, target);
        let aside = figure(&ASIDE_FOR_FLAT_SCRATCH).max(figure(&ASIDE_FOR_VCC)).unwrap_or(0);
        let scalars = figure(&SCALAR_LIMIT).zip(figure(&SCALAR_BLOCK));
        let limits = [
            ("localsize", "bytes of local memory", figure(&LOCAL_MEMORY)),
            (
                "sgprsnum",
                "scalar registers",
                scalars.map(|(most, block)| (most + aside).next_multiple_of(block)),
            ),
        ];
        let excess = |(name, what, most): (&str, &str, Option<u32>)| {
            let most = most?;
            let setting = [name.into(), [FOR_HEADER, name].concat()]
                .into_iter()
                .find(|it: &String| self.number(it) > Some(most.into()))?;
            Some((setting, format!("{target} grants at most {most} {what}")))
        };
        limits.into_iter().filter_map(excess).collect()
    }

    /// The defaults of a header for a processor of this GFXIP version.
    pub fn for_header(
        [major, minor, stepping]: [u32; 3],
        code_version: u64,
        argument_size: u64,
    ) -> Self {
        let mut config = Self::default();
        config.0.insert("codeversion".into(), vec![1, code_version]);
        config.0.insert("machine".into(), [1, major, minor, stepping].map(u64::from).into());
        config.set("kernel_code_entry_offset", AMD_KERNEL_CODE_T.bytes as u64);
        config.set("kernarg_segment_size", argument_size);
        config.set("wavefront_size", gfxisa_isa::WaveSize::W64.lanes().into());
        for name in ["kernarg_segment_align", "group_segment_align", "private_segment_align"] {
            config.set(name, USUAL_ALIGNMENT);
        }
        config
    }
}

impl Draft<'_> {
    /// The name under which the source gives the setting `name` for this record.
    fn given_as(&self, name: &str) -> String {
        let own = [FOR_HEADER, name].concat();
        if self.is_header && self.builder.config.0.contains_key(&own) { own } else { name.into() }
    }

    fn values(&self, name: &str) -> Option<Vec<u64>> {
        let Builder { config, defaults, .. } = self.builder;
        let feature = number_of(&CLRX_USUAL_FEATURES, name)
            .filter(|_| config.0.contains_key(USUAL_FEATURES.name));
        let given = config.0.get(&self.given_as(name)).cloned();
        given.or(feature.map(|it| vec![it.into()])).or_else(|| defaults.0.get(name).cloned())
    }

    fn number(&self, name: &str) -> Option<u64> {
        self.values(name)?.first().copied()
    }

    fn figure(&self, wanted: &Figure) -> Option<u32> {
        figure(wanted, self.builder.target)
    }

    /// Adds the bits of `value` to a field, if the record has that.
    fn add(&mut self, setting: &str, field: &RecordField, value: u64) -> Result<(), Misfit> {
        if value > field.max() {
            let message = format!(
                "`{}` would be {}, and it takes 0 to {}",
                field.name,
                value as i64,
                field.max()
            );
            return Err((self.given_as(setting), message));
        }
        let bits = field.get(self.record.bytes()) | value;
        field.set(self.record.bytes_mut(), bits);
        Ok(())
    }

    fn put(&mut self, setting: &str, field: &str, value: u64) -> Result<(), Misfit> {
        self.record.set(field, 0);
        self.record.field(field).map_or(Ok(()), |field| self.add(setting, field, value))
    }

    /// Adds the blocks of `block` bytes or registers that a setting needs to a field.
    fn blocks(&mut self, setting: &str, field: &str, block: u32) -> Result<(), Misfit> {
        let Some(field) = self.record.field(field) else { return Ok(()) };
        // In the dialect the header's own name for local memory is the same setting.
        let is_shared = setting == "localsize" && self.is_header && self.builder.masks_words;
        let stated = self.number("workgroup_group_segment_size").filter(|_| is_shared);
        let amount = stated.or(self.number(setting)).unwrap_or(0);
        self.at_most(setting, amount, field.max() * u64::from(block))?;
        self.add(setting, field, amount.div_ceil(block.into()))
    }

    fn at_most(&self, setting: &str, amount: u64, most: u64) -> Result<(), Misfit> {
        let name = self.given_as(setting);
        let message = format!("`.{name}` is {}, and it takes 0 to {most}", amount as i64);
        if amount > most { Err((name, message)) } else { Ok(()) }
    }

    fn apply(&mut self, setting: &Setting) -> Result<(), Misfit> {
        let Some((fields, values)) = setting.fields_in(&self.record).zip(self.values(setting.name))
        else {
            return Ok(());
        };
        let misfit = |message: &str| (self.given_as(setting.name), String::from(message));
        let values = match (setting.style, &values[..]) {
            (Style::Power(less), &[power]) => {
                let bits = power.checked_ilog2().filter(|_| power.is_power_of_two());
                let bits = bits.and_then(|it| u64::from(it).checked_sub(less));
                vec![bits.ok_or_else(|| {
                    misfit(&format!("expected a power of two, from {} on", 1 << less))
                })?]
            }
            (Style::Registers, &[first, last]) => {
                let further = last
                    .checked_sub(first)
                    .ok_or_else(|| misfit("the last register comes before the first"))?;
                vec![first, further.saturating_add(1)]
            }
            (Style::Axes, &[axes]) => (0..AXES.len()).map(|axis| axes >> axis & 1).collect(),
            _ => values,
        };
        for ((field, value), (_, width)) in fields.iter().zip(values).zip(&setting.fields) {
            if width.is_none() && setting.style != Style::Flag {
                field.set(self.record.bytes_mut(), 0);
            }
            self.add(setting.name, field, value)?;
        }
        Ok(())
    }

    /// Fills in the words that start the kernel. Returns its scalar and vector registers.
    fn program(
        &mut self,
        header: Option<&Descriptor>,
        has_lds_blocks: bool,
    ) -> Result<[u64; 2], Misfit> {
        let (words, others): (Vec<_>, Vec<_>) = PROGRAM.iter().partition(|it| it.style == WORD);
        words.into_iter().try_for_each(|setting| self.apply(setting))?;
        if self.builder.masks_words {
            self.record.set(HAS_SCRATCH, 0);
        }
        self.put(
            "userdatanum",
            USER_REGISTERS,
            header.map_or(USUAL_USER_REGISTERS, Descriptor::user_registers),
        )?;
        others.into_iter().try_for_each(|setting| self.apply(setting))?;
        if let (None, Some(fields)) = (
            self.number("floatmode"),
            Setting::named("floatmode").and_then(|it| it.fields_in(&self.record)),
        ) {
            self.add("floatmode", &fields[0], USUAL_FLOAT_MODE)?;
        }
        if let Some(&[groups, items]) = self.values("dims").as_deref() {
            self.record.set_dimensions([groups, items]);
        }
        let stated =
            self.record.get("private_segment_fixed_size").filter(|_| self.builder.masks_words);
        if self.number("scratchbuffer").max(stated).is_some_and(|size| size != 0) {
            self.record.set(HAS_SCRATCH, 1);
        }
        let most = self.figure(&LOCAL_MEMORY).unwrap_or(0);
        if self.builder.masks_words
            && self.number("localsize").is_some_and(|size| size > most.into())
        {
            return Err((
                self.given_as("localsize"),
                format!("a work-group has at most {most} bytes of local memory"),
            ));
        }
        if has_lds_blocks {
            self.blocks("localsize", LDS_BLOCKS, self.figure(&LDS_BLOCK).unwrap_or(1))?;
        }
        self.blocks("shared_vgprs", SHARED_BLOCKS, USUAL_BLOCK)?;
        let counts = self.counts(header);
        // Where the hardware ignores the blocks of scalar registers, CLRX leaves them 0.
        let usual = (!self.builder.masks_words).then_some(USUAL_BLOCK);
        let blocks = [
            ("sgprsnum", SCALAR_BLOCKS, self.figure(&SCALAR_BLOCK).or(usual)),
            ("vgprsnum", VECTOR_BLOCKS, Some(self.record.vector_block())),
        ];
        for ((setting, field, block), count) in blocks.into_iter().zip(counts) {
            let Some((field, block)) = self.record.field(field).zip(block) else { continue };
            self.at_most(setting, count, (field.max() + 1) * u64::from(block))?;
            self.add(setting, field, grants::blocks(count, block))?;
        }
        Ok(counts)
    }

    /// The scalar and vector registers: as given, or else those that are written or loaded.
    fn counts(&self, header: Option<&Descriptor>) -> [u64; 2] {
        let (usage, get) = (self.builder.usage, |field: &str| self.record.get(field).unwrap_or(0));
        let loaded = [USER_REGISTERS, HAS_SCRATCH, "system_sgpr_workgroup_info"]
            .into_iter()
            .chain(GROUP_IDS);
        let asks = |field: &str| header.is_some_and(|it| it.get(field) == Some(1));
        let asides = [
            (true, &ASIDE_FOR_VCC),
            (usage.flat_scratch || asks("user_sgpr_flat_scratch_init"), &ASIDE_FOR_FLAT_SCRATCH),
            (usage.xnack_mask || asks("is_xnack_enabled"), &ASIDE_FOR_XNACK_MASK),
        ];
        let aside = asides.into_iter().filter(|it| it.0).filter_map(|it| self.figure(it.1)).max();
        let scalars = usage.scalars.max(loaded.map(get).sum()) + u64::from(aside.unwrap_or(0));
        let vectors = usage.vectors.max(get(ITEM_IDS) + 1);
        [self.number("sgprsnum").unwrap_or(scalars), self.number("vgprsnum").unwrap_or(vectors)]
    }
}
