//! A kernel's configuration: the few values from which its records follow.

use std::collections::BTreeMap;

use gfxisa_isa::containers::{
    AMD_KERNEL_CODE_T, ASIDE_FOR_FLAT_SCRATCH, ASIDE_FOR_VCC, CLRX_USUAL_VALUES,
    DRIVER_SCALAR_LIMIT, DRIVER_VECTOR_LIMIT, LOCAL_MEMORY,
};
use serde::{Deserialize, Serialize};

use super::{
    Amendment, Kernel, MadeRecords, Part, Platform, amendment, catalyst, fixed, names, number_in,
    opencl2,
};
use crate::compact::Sparse;
use crate::hsa::descriptor::{
    GROUP_IDS, HAS_SCRATCH, ITEM_IDS, LDS_BLOCKS, SCALAR_BLOCKS, USER_REGISTERS, VECTOR_BLOCKS,
};
use crate::{Argument, Descriptor, Format};

/// No driver takes more, and some work takes time for each pair.
pub(super) const MOST_ARGUMENTS: usize = 2048;

/// The most vector registers that a kernel can have.
pub const VECTOR_LIMIT: u32 = fixed(&DRIVER_VECTOR_LIMIT);

/// A number or a switch of a configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the manual describes the directive of each")]
pub enum Setting {
    /// Without those set aside.
    ScalarCount,
    VectorCount,
    LocalSize,
    /// Whether an OpenCL 2.0 kernel's `PGM_RSRC2` holds the local size too.
    LocalSizeInRsrc2,
    /// Bytes of global shared memory.
    RegionSize,
    ScratchSize,
    FloatMode,
    Priority,
    Exceptions,
    /// Bits that are set besides those that follow from the rest.
    Rsrc1,
    Rsrc2,
    Ieee,
    Dx10Clamp,
    Privileged,
    Debug,
    GroupInfo,
    UsesArguments,
    UsesSetup,
    UsesEnqueue,
    UsesGeneric,
    UsesPrintf,
    UsesConstants,
    /// The resource of the buffers that are not used.
    UavId,
    PrivateSize,
    PrintfId,
    PrivateId,
    ConstantsId,
    EarlyExit,
    ConditionalOutput,
}

/// The settings that are a field of `PGM_RSRC1` or `PGM_RSRC2` as they stand.
const PLAIN_FIELDS: [(Setting, &str); 8] = [
    (Setting::FloatMode, "float_mode"),
    (Setting::Priority, "priority"),
    (Setting::Exceptions, "enable_exception"),
    (Setting::Ieee, "ieee_mode"),
    (Setting::Dx10Clamp, "dx10_clamp"),
    (Setting::Privileged, "priv"),
    (Setting::Debug, "debug_mode"),
    (Setting::GroupInfo, "system_sgpr_workgroup_info"),
];
pub(super) const RSRC1: &str = "compute_pgm_rsrc1";
pub(super) const RSRC2: &str = "compute_pgm_rsrc2";
const USUAL_FLOAT_MODE: u32 = number_in(&CLRX_USUAL_VALUES, "float_mode");

/// The dimensions whose numbers a kernel gets, with a bit for each of X, Y and Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dimensions {
    /// Those of its work-group.
    pub groups: u32,
    /// Those of its work-item, if they are stated apart.
    pub items: Option<u32>,
}

/// A kernel's configuration.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Config {
    /// What is stated. A switch is 0 or 1.
    pub values: BTreeMap<Setting, u32>,
    /// Its dimensions, unless [`Setting::Rsrc2`] gives them.
    pub dimensions: Option<Dimensions>,
    /// The size that its work-groups must have, or zeros.
    pub required_group: [u32; 3],
    /// The size that they are likely to have, or zeros.
    pub group_hint: [u32; 3],
    /// The type in which it mostly computes.
    pub vector_hint: String,
    /// What the driver loads into registers: a class, a slot, the first register and their number.
    pub user_data: Vec<[u32; 4]>,
    /// Its arguments.
    pub arguments: Vec<Argument>,
    /// Its samplers: their values in a Catalyst binary, and else their numbers.
    pub samplers: Vec<u32>,
    /// Where its records are not as all this gives them.
    pub amendments: Vec<Amendment>,
}

/// What a kernel's records depend on, besides its configuration.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    /// What the binary is for.
    pub platform: Platform,
    /// The kernel's number.
    pub index: usize,
    /// Its name.
    pub name: &'a str,
    /// Its code.
    pub code: Sparse<'a>,
    /// The size of the program's constants.
    pub constants: usize,
}

/// For whom records are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// So as to make them again.
    Faithful,
    /// So as to say what CLRX says.
    Clrx,
}

/// A kernel's records, as a configuration and those that it does not give.
#[derive(Clone, Debug)]
pub struct Described<'a> {
    /// The configuration, if the records can be read.
    pub config: Option<Config>,
    /// The records that stay data.
    pub raw: BTreeMap<Part, &'a [u8]>,
}

impl Kernel<'_> {
    /// A description from which the same records are made.
    pub fn describe(&self, context: &Context<'_>) -> Described<'_> {
        let all = self.records.parts().filter_map(|part| Some((part, self.records.get(part)?)));
        let mut raw: BTreeMap<Part, &[u8]> = all.collect();
        let made = Config::read(self, context.platform, Reading::Faithful)
            .and_then(|config| Some((config.records(context).ok()?, config)))
            .filter(|(made, _)| made.keys().all(|part| raw.contains_key(part)));
        let Some((made, mut config)) = made else { return Described { config: None, raw } };
        for (part, bytes) in made {
            if let Some(found) = amendment::between(part, context.platform, &bytes, raw[&part]) {
                config.amendments.extend(found);
                raw.remove(&part);
            }
        }
        Described { config: Some(config), raw }
    }
}

impl Config {
    /// What a kernel's records say, if they can be read.
    pub fn read(kernel: &Kernel, platform: Platform, reading: Reading) -> Option<Self> {
        match platform.format {
            Format::Catalyst => catalyst::config(&kernel.records, platform, reading),
            _ => opencl2::config(kernel, platform, reading),
        }
    }

    /// The records that it gives, or what is wrong with it.
    pub fn records(&self, context: &Context<'_>) -> Result<MadeRecords, String> {
        self.check(context.platform)?;
        names::check(self, context)?;
        let mut records = match context.platform.format {
            Format::Catalyst => catalyst::records(self, context)?,
            _ => opencl2::records(self, context)?,
        };
        if let Some(stray) = self.amendments.iter().find(|it| !records.contains_key(&it.part)) {
            return Err(format!(
                "it has no record in which to amend `{}`",
                stray.key.escape_debug()
            ));
        }
        for (&part, bytes) in &mut records {
            let own: Vec<&Amendment> =
                self.amendments.iter().filter(|it| it.part == part).collect();
            if !own.is_empty() {
                *bytes = amendment::apply(part, context.platform, bytes, &own)?;
            }
        }
        Ok(records)
    }

    fn check(&self, platform: Platform) -> Result<(), String> {
        let scalars = platform.figure(&DRIVER_SCALAR_LIMIT) - self.aside(platform);
        let limits = [
            (self.get(Setting::ScalarCount) as usize, scalars as usize, "scalar registers"),
            (
                self.get(Setting::LocalSize) as usize,
                platform.figure(&LOCAL_MEMORY) as usize,
                "bytes of local memory",
            ),
            (self.arguments.len(), MOST_ARGUMENTS, "arguments"),
            (self.samplers.len(), MOST_ARGUMENTS, "samplers"),
            (self.amendments.len(), amendment::MOST_ENTRIES, "amendments"),
        ];
        match limits.into_iter().find(|(count, most, _)| count > most) {
            Some((count, most, what)) => {
                Err(format!("it has {count} {what}, and can have at most {most}"))
            }
            None => Ok(()),
        }
    }

    /// A setting, or what it is unless stated.
    pub fn get(&self, setting: Setting) -> u32 {
        let usual = if setting == Setting::FloatMode { USUAL_FLOAT_MODE } else { 0 };
        self.values.get(&setting).copied().unwrap_or(usual)
    }

    /// Whether a switch is on, or a size is not 0.
    pub fn has(&self, setting: Setting) -> bool {
        self.get(setting) != 0
    }

    pub(super) fn set(&mut self, setting: Setting, value: impl Into<u64>) {
        self.values.insert(setting, value.into() as u32);
    }

    /// How many scalar registers are set aside.
    pub fn aside(&self, platform: Platform) -> u32 {
        let is_flat = self.has(Setting::UsesEnqueue) || self.has(Setting::UsesGeneric);
        platform.figure(if is_flat { &ASIDE_FOR_FLAT_SCRATCH } else { &ASIDE_FOR_VCC })
    }

    /// Gives it the counts that it does not state: those of the scalar and vector registers that the
    /// code `names`, or that are loaded for it.
    pub fn count_registers(&mut self, platform: Platform, names: [u32; 2]) {
        let user = match platform.format {
            Format::Catalyst => catalyst::user_registers(self),
            _ => opencl2::requested_registers(self, platform),
        };
        let Dimensions { groups, items } = self.dimensions.unwrap_or_else(|| {
            let mut words = blank_words(platform);
            words.set(RSRC2, self.get(Setting::Rsrc2).into());
            dimensions(&words)
        });
        let further = [Setting::GroupInfo, Setting::ScratchSize].map(|it| u32::from(self.has(it)));
        let scalars = user.saturating_add(groups.count_ones() + further.iter().sum::<u32>());
        let limit = platform.figure(&DRIVER_SCALAR_LIMIT) - self.aside(platform);
        let is_unstated = self.dimensions.is_none() && platform.format == Format::Catalyst;
        let axes = if is_unstated { 0 } else { items.unwrap_or(groups) };
        let vectors = u32::BITS - axes.leading_zeros();
        self.values.entry(Setting::ScalarCount).or_insert(scalars.max(names[0]).min(limit));
        self.values.entry(Setting::VectorCount).or_insert(vectors.max(names[1]));
    }

    /// A kernel header with only `PGM_RSRC1` and `PGM_RSRC2`, but for the blocks of registers.
    pub(super) fn program_words(
        &self,
        platform: Platform,
        user_registers: u32,
        lds: u32,
    ) -> Descriptor {
        let mut words = blank_words(platform);
        words.set(RSRC1, self.get(Setting::Rsrc1).into());
        words.set(RSRC2, self.get(Setting::Rsrc2).into());
        words.set(HAS_SCRATCH, self.has(Setting::ScratchSize).into());
        words.set(USER_REGISTERS, user_registers.into());
        if let Some(Dimensions { groups, items }) = self.dimensions {
            let items =
                items.unwrap_or(if self.has(Setting::UsesEnqueue) { 0b111 } else { groups });
            words.set_dimensions([groups, items].map(u64::from));
        }
        words.join(LDS_BLOCKS, platform.lds_blocks(lds));
        PLAIN_FIELDS
            .iter()
            .for_each(|&(setting, field)| words.join(field, self.get(setting).into()));
        words
    }

    /// Takes over what `words` say. Read faithfully, the two words keep only what nothing else gives.
    pub(super) fn read_program_words(&mut self, words: &Descriptor, reading: Reading) {
        let mut rest = words.clone();
        PLAIN_FIELDS.iter().for_each(|&(setting, field)| self.set(setting, words.value(field)));
        let mut found = dimensions(words);
        found.items = found.items.filter(|&items| {
            items != found.groups || self.has(Setting::UsesEnqueue) && items != 0b111
        });
        self.dimensions = Some(found);
        if reading == Reading::Faithful {
            let computed =
                [VECTOR_BLOCKS, SCALAR_BLOCKS, HAS_SCRATCH, USER_REGISTERS, ITEM_IDS, LDS_BLOCKS];
            let known = computed.into_iter().chain(GROUP_IDS).chain(PLAIN_FIELDS.map(|it| it.1));
            known.for_each(|field| rest.set(field, 0));
        }
        self.set(Setting::Rsrc1, rest.value(RSRC1));
        self.set(Setting::Rsrc2, rest.value(RSRC2));
    }
}

pub(super) fn blank_words(platform: Platform) -> Descriptor {
    super::padded(&AMD_KERNEL_CODE_T, platform.target, &[])
}

fn dimensions(words: &Descriptor) -> Dimensions {
    let [groups, items] = words.dimensions().map(|bits| bits as u32);
    Dimensions { groups, items: Some(items) }
}

impl Part {
    /// Each kind, with the name by which a source calls it.
    pub const NAMED: [(&'static str, Self); 7] = [
        ("header", Self::Header),
        ("metadata", Self::Metadata),
        ("isametadata", Self::IsaMetadata),
        ("stub", Self::Stub),
        ("setup", Self::Setup),
        ("data", Self::Data),
        ("notes", Self::Notes),
    ];
}
