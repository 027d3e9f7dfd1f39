//! The settings of a `.config` for Gallium and ROCm: how each is written, and the fields that it sets.

mod build;
mod list;

use std::sync::LazyLock;

pub use build::{Builder, Misfit, Usage};
use gfxisa_core::containers::{Glossary, RecordField};
use gfxisa_isa::containers::{
    CLRX_DESCRIPTOR_SETTINGS, CLRX_HEADER_SETTINGS, CLRX_PROGRAM_SETTINGS,
};
use gfxisa_object::Descriptor;
use gfxisa_object::hsa::descriptor::{
    GROUP_IDS, HAS_SCRATCH, ITEM_IDS, LDS_BLOCKS, USER_REGISTERS,
};
use indexmap::IndexMap;
pub use list::{axes, write};
use serde::{Deserialize, Serialize};

/// Stands before a setting of [`PROGRAM`] that is for the header alone.
pub const FOR_HEADER: &str = "hsa_";
/// The bytes at the end of a header that `.control_directive` gives.
pub const CONTROL_BYTES: usize = 128;
/// The letters of the dimensions, from the lowest bit on.
pub const AXES: [char; 3] = ['x', 'y', 'z'];

/// The values of each setting, by its directive without the dot.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Config(pub IndexMap<String, Vec<u64>>);

impl Config {
    pub fn number(&self, name: &str) -> Option<u64> {
        self.0.get(name)?.first().copied()
    }

    pub fn set(&mut self, name: &str, value: u64) {
        self.0.insert(name.into(), vec![value]);
    }
}

/// How a setting is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Its name alone.
    Flag,
    /// A number for each field. A listing has it in hexadecimal if it has a least number of digits,
    /// and may leave out a 0.
    Numbers { digits: usize, is_rare: bool },
    /// A power of two, whose field holds the logarithm less this.
    Power(u64),
    /// The first and the last of some registers, for the fields of the first and the count.
    Registers,
    /// Letters for a field in each dimension.
    Axes,
    /// The letters of the work-group's number, and then those of the work-item's if they differ.
    Dimensions,
}

pub struct Setting {
    pub name: &'static str,
    pub style: Style,
    /// None, if the value is worked out. Each may have a width that is not its own.
    fields: Vec<(&'static str, Option<u8>)>,
}

const PLAIN: Style = Style::Numbers { digits: 0, is_rare: false };
const WORD: Style = Style::Numbers { digits: 8, is_rare: false };

const SCRATCH_BLOCKS: &str = "granulated_scratch_size";
const SHARED_BLOCKS: &str = "shared_vgpr_count";

/// The settings of the words that start a kernel, in the order of a listing.
pub static PROGRAM: LazyLock<Vec<Setting>> = LazyLock::new(|| settings(&CLRX_PROGRAM_SETTINGS));
/// What only a descriptor of version 3 has before [`HEADER`]'s settings, in place of two of those.
static DESCRIPTOR: LazyLock<Vec<Setting>> = LazyLock::new(|| settings(&CLRX_DESCRIPTOR_SETTINGS));
/// The further settings of a header, in the order of a listing.
static HEADER: LazyLock<Vec<Setting>> = LazyLock::new(|| settings(&CLRX_HEADER_SETTINGS));

/// Turns on the settings that most kernels have.
pub static USUAL_FEATURES: Setting =
    Setting { name: "default_hsa_features", style: Style::Flag, fields: Vec::new() };

fn settings(glossary: &Glossary) -> Vec<Setting> {
    let field = |&word: &&'static str| {
        word.split_once(':').map_or((word, None), |(name, width)| (name, width.parse().ok()))
    };
    let setting = |(name, words): (&'static str, &'static [&'static str])| {
        let (style, fields) = words.split_first()?;
        Some(Setting {
            name,
            style: Style::named(style)?,
            fields: fields.iter().map(field).collect(),
        })
    };
    glossary.on(super::ANYWHERE).filter_map(setting).collect()
}

impl Style {
    fn named(name: &str) -> Option<Self> {
        let plain = name.trim_start_matches("rare_");
        let numbers = |digits: usize| Self::Numbers { digits, is_rare: plain != name };
        Some(match plain {
            "flag" => Self::Flag,
            "number" => numbers(0),
            "hex" => numbers(1),
            "byte" => numbers(2),
            "word" => numbers(8),
            "power" => Self::Power(0),
            "power_from_two" => Self::Power(1),
            "registers" => Self::Registers,
            "axes" => Self::Axes,
            "dimensions" => Self::Dimensions,
            _ => return None,
        })
    }
}

impl Setting {
    /// The one for a directive without its dot.
    pub fn named(name: &str) -> Option<&'static Self> {
        match name.strip_prefix(FOR_HEADER) {
            Some(own) => PROGRAM.iter().find(|it| it.name == own),
            None => [&*PROGRAM, &*DESCRIPTOR, &*HEADER]
                .into_iter()
                .flatten()
                .chain([&USUAL_FEATURES])
                .find(|it| it.name == name),
        }
    }

    /// How many numbers follow it.
    pub fn arity(&self) -> usize {
        self.fields.len().max(1)
    }

    /// Its fields in `record`, if that has them all.
    fn fields_in(&self, record: &Descriptor) -> Option<Vec<RecordField>> {
        let field = |&(name, width): &(&str, Option<u8>)| {
            let own = record.field(name)?;
            Some(RecordField { width: width.unwrap_or(own.width), ..*own })
        };
        self.fields.iter().map(field).collect()
    }
}

#[cfg(test)]
mod tests {
    use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, GALLIUM_PROGRAM_INFO, KERNEL_DESCRIPTOR};

    use super::*;

    #[test]
    fn each_setting_of_the_spec_has_a_style_and_its_fields() {
        let records = [&AMD_KERNEL_CODE_T, &KERNEL_DESCRIPTOR, &GALLIUM_PROGRAM_INFO]
            .map(|record| Descriptor::with_defaults(record, gfxisa_isa::Target::GFX1010));
        for glossary in [&CLRX_PROGRAM_SETTINGS, &CLRX_DESCRIPTOR_SETTINGS, &CLRX_HEADER_SETTINGS] {
            for (name, ..) in glossary.0 {
                let setting = Setting::named(name).expect(name);
                assert!(records.iter().any(|it| setting.fields_in(it).is_some()), "{name}");
            }
        }
    }
}
