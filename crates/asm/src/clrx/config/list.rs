//! Reads settings out of a kernel's records, and writes them as directives.

use gfxisa_isa::containers::{GALLIUM_SCRATCH_BLOCK, KERNEL_DESCRIPTOR, LDS_BLOCK, SCALAR_LIMIT};
use gfxisa_object::hsa::descriptor::SCALAR_BLOCKS;
use gfxisa_object::hsa::figure;

use super::build::USUAL_BLOCK;
use super::*;

impl Config {
    /// Adds the settings of [`PROGRAM`] that `record` has, each after `prefix`.
    pub fn add_program(&mut self, record: &Descriptor, prefix: &str) {
        let target = record.target();
        let times =
            |field: &str, block: Option<u32>| Some(vec![record.get(field)? * u64::from(block?)]);
        for setting in &*PROGRAM {
            let values = match setting.name {
                "dims" => Some(record.dimensions().into()),
                "sgprsnum" => {
                    record.get(SCALAR_BLOCKS).map(|it| vec![(it + 1) * u64::from(USUAL_BLOCK)])
                }
                "vgprsnum" => Some(vec![record.vector_registers().into()]),
                "shared_vgprs" => {
                    times(SHARED_BLOCKS, Some(USUAL_BLOCK)).filter(|_| is_descriptor(record))
                }
                "pgmrsrc3" if !is_descriptor(record) => None,
                "localsize" => times(LDS_BLOCKS, figure(&LDS_BLOCK, target)),
                "scratchbuffer" => times(SCRATCH_BLOCKS, figure(&GALLIUM_SCRATCH_BLOCK, target)),
                _ => setting.read(record),
            };
            self.0.extend(values.map(|values| ([prefix, setting.name].concat(), values)));
        }
    }

    /// Adds the further settings of a header or a descriptor.
    pub fn add_header(&mut self, record: &Descriptor) {
        let own = if is_descriptor(record) { &DESCRIPTOR[..] } else { &[] };
        let others = HEADER.iter().filter(|it| own.iter().all(|own| own.fields != it.fields));
        self.0.extend(
            own.iter().chain(others).filter_map(|it| Some((it.name.into(), it.read(record)?))),
        );
    }

    /// Makes the settings after `prefix` say what CLRX's listing does. It takes the exceptions from
    /// the wrong word, and shows no more scalar registers than have names.
    pub fn add_slips(&mut self, record: &Descriptor, prefix: &str) {
        let name = |own: &str| [prefix, own].concat();
        let word = Setting::named("exceptions").and_then(|it| it.fields_in(record));
        if let Some(([field], first)) =
            word.as_deref().and_then(|it| it.first_chunk()).zip(self.number(&name("pgmrsrc1")))
        {
            self.set(&name("exceptions"), first >> (field.start % u32::BITS) & field.max());
        }
        let limit = figure(&SCALAR_LIMIT, record.target()).map(u64::from);
        if let Some((count, limit)) = self.number(&name("sgprsnum")).zip(limit) {
            self.set(&name("sgprsnum"), count.min(limit));
        }
    }

    /// Drops the settings that a listing leaves out while they are 0.
    pub fn drop_rare(&mut self) {
        self.0.retain(|name, values| {
            let is_rare = Setting::named(name).is_some_and(|it| {
                matches!(it.style, Style::Flag | Style::Axes | Style::Numbers { is_rare: true, .. })
            });
            !is_rare || values.iter().any(|&value| value != 0)
        });
    }
}

fn is_descriptor(record: &Descriptor) -> bool {
    record.bytes().len() == KERNEL_DESCRIPTOR.bytes
}

impl Setting {
    fn read(&self, record: &Descriptor) -> Option<Vec<u64>> {
        let bits: Vec<u64> =
            self.fields_in(record)?.iter().map(|it| it.get(record.bytes())).collect();
        match (self.style, &bits[..]) {
            (Style::Power(less), &[power]) => Some(vec![1u64.checked_shl((power + less) as u32)?]),
            (Style::Registers, &[first, count]) => Some(vec![first, first + count.checked_sub(1)?]),
            (Style::Axes, _) => Some(vec![(0..).zip(bits).map(|(axis, bit)| bit << axis).sum()]),
            _ => Some(bits),
        }
    }
}

/// The letters of some dimensions.
pub fn axes(bits: u64) -> String {
    (0..).zip(AXES).filter(|(axis, _)| bits >> axis & 1 != 0).map(|(_, letter)| letter).collect()
}

/// Writes each setting after `indent`.
pub fn write(out: &mut String, config: &Config, indent: &str) {
    for (name, values) in &config.0 {
        let style = Setting::named(name).map_or(PLAIN, |setting| setting.style);
        let texts: Vec<String> = match (style, &values[..]) {
            (Style::Flag, _) => Vec::new(),
            (Style::Dimensions, &[groups, items]) if groups == items => vec![axes(groups)],
            (Style::Dimensions | Style::Axes, _) => values.iter().copied().map(axes).collect(),
            (Style::Numbers { digits: digits @ 1.., .. }, _) => {
                values.iter().map(|it| format!("0x{it:0digits$x}")).collect()
            }
            _ => values.iter().map(u64::to_string).collect(),
        };
        *out += format!("{indent}.{name} {}", texts.join(", ")).trim_end();
        out.push('\n');
    }
}
