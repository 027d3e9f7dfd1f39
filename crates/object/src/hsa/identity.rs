//! How files and drivers name a target, and the version of a code object.

use std::ops::RangeInclusive;

use gfxisa_core::containers::Figure;
use gfxisa_isa::containers::{ELF_MACHINE, GENERIC_VERSION, GFXIP, HSA_ELF};
use gfxisa_isa::{Target, internal};

use super::figure;
use super::notes::{self, IsaVersion, Kind};
use crate::Error;
use crate::elf::{Elf, Header, abi};
use crate::facts::{number, number_in};

/// The versions of code objects.
pub const VERSIONS: RangeInclusive<u8> = 2..=6;
const OS_ABI_HSA: u8 = number_in(&HSA_ELF, "os_abi") as u8;
const MACHINE_MASK: u32 = number_in(&HSA_ELF, "machine_mask");
const GENERIC_SHIFT: u32 = number_in(&HSA_ELF, "generic_version_shift");
/// From this version on a feature has two bits, which say "any" (1), "off" (2) or "on" (3).
const THREE_STATES: u8 = number_in(&HSA_ELF, "three_states_version") as u8;

/// The GFXIP version of a target: its major and minor number and its stepping.
pub fn gfxip(target: Target) -> [u32; 3] {
    let digits = figure(&GFXIP, target).unwrap_or(0);
    [digits / 10_000, digits / 100 % 100, digits % 100]
}

/// The processor that a driver reports with this GFXIP version.
///
/// ```
/// use gfxisa_isa::Target;
///
/// assert_eq!(gfxisa_object::target_with_gfxip([9, 0, 10]), Some(Target::GFX90A));
/// ```
pub fn target_with_gfxip([major, minor, stepping]: [u32; 3]) -> Option<Target> {
    let fits = major < 100 && minor < 100 && stepping < 100;
    holder(&GFXIP, fits.then(|| major * 10_000 + minor * 100 + stepping)?)
}

/// The processor for which `value` stands. A real one goes before one that stands for several.
fn holder(numbers: &Figure, value: u32) -> Option<Target> {
    let holders = numbers.holders(value);
    let all = Target::all().filter(|&target| internal::processor_set(target) & holders != 0);
    all.min_by_key(|&target| figure(&GENERIC_VERSION, target))
}

/// What a code object is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Its target.
    pub target: Target,
    /// One of [`VERSIONS`].
    pub version: u8,
}

impl Identity {
    /// What a file says of itself. `otherwise` serves if it names no known processor.
    pub fn of(elf: &Elf, otherwise: Option<Target>) -> Result<Self, Error> {
        let Header { flags, abi_version, machine, is_32_bit, .. } = elf.header;
        if machine != abi::EM_AMDGPU.0 || is_32_bit {
            return Err(Error::Foreign(format!(
                "it is ELF of {} bits for machine {machine}, and no HSA code object",
                if is_32_bit { 32 } else { 64 }
            )));
        }
        let version = abi_version.saturating_add(*VERSIONS.start()).min(*VERSIONS.end());
        let mut notes = elf.notes().filter(|(_, note)| Kind::of(note) == Some(notes::ISA_VERSION));
        let noted = notes.find_map(|(_, note)| IsaVersion::read(note.body)).map(|it| it.numbers);
        let processor =
            holder(&ELF_MACHINE, flags & MACHINE_MASK).or_else(|| target_with_gfxip(noted?));
        let Some(processor) = processor else {
            let unknown = noted.map_or_else(
                || format!("ELF machine {:#x}", flags & MACHINE_MASK),
                |[major, minor, stepping]| format!("GFXIP {major}.{minor}.{stepping}"),
            );
            return otherwise
                .map(|target| Self { target, version })
                .ok_or(Error::UnknownProcessor(unknown));
        };
        let switch = |target: Target, (name, bit): (&str, u32)| {
            let sign = match (version >= THREE_STATES, flags >> bit & 3) {
                (true, 0 | 1) => return target,
                (_, state) if state & 1 == 0 => '-',
                _ => '+',
            };
            format!("{target}:{name}{sign}").parse().unwrap_or(target)
        };
        Ok(Self { target: feature_bits(processor, version).fold(processor, switch), version })
    }

    /// The header of such a file.
    pub fn header(self, is_linked: bool) -> Header {
        let Self { target, version } = self;
        let features = feature_bits(target, version).map(|(name, bit)| {
            let state = match (version >= THREE_STATES, target.switch(name)) {
                (true, Some(on)) => 2 + u32::from(on),
                (false, Some(false)) => 0,
                _ => 1,
            };
            state << bit
        });
        let generic = figure(&GENERIC_VERSION, target).unwrap_or(0) << GENERIC_SHIFT;
        Header {
            kind: if is_linked { abi::ET_DYN } else { abi::ET_REL },
            machine: abi::EM_AMDGPU.0,
            is_32_bit: false,
            os_abi: OS_ABI_HSA,
            abi_version: version - VERSIONS.start(),
            flags: figure(&ELF_MACHINE, target).unwrap_or(0) | generic | features.sum::<u32>(),
        }
    }
}

/// The features that a target can switch, with their lowest bits.
fn feature_bits(target: Target, version: u8) -> impl Iterator<Item = (&'static str, u32)> {
    let column = usize::from(version >= THREE_STATES);
    let bit = move |name| number(HSA_ELF.words(name, internal::processor_set(target)).get(column)?);
    target.switches().filter_map(move |name| Some((name, bit(name)?)))
}
