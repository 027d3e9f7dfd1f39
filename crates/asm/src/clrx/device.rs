//! The chips and generations that CLRX names.

use std::sync::LazyLock;

use gfxisa_isa::containers::{
    CLRX_ARCHITECTURES, CLRX_DEVICES, CLRX_HEADER_VERSIONS, CLRX_VERSIONS,
};
use gfxisa_isa::{Isa, Target, internal};
use gfxisa_object::Chip;

use super::ANYWHERE;

/// A chip as CLRX knows it. Several may have one processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Device {
    pub name: &'static str,
    /// Its place among the devices.
    pub number: usize,
    pub target: Target,
}

impl Device {
    pub fn all() -> impl Iterator<Item = Self> {
        static ALL: LazyLock<Vec<Device>> = LazyLock::new(|| {
            let entries = CLRX_DEVICES.on(ANYWHERE).enumerate();
            let devices = entries.filter_map(|(number, (name, words))| {
                Some(Device { name, number, target: words.first()?.parse().ok()? })
            });
            devices.collect()
        });
        ALL.iter().copied()
    }

    /// The device with this name in CLRX, or else the one for a target of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::for_chip(name.parse().ok()?)
    }

    pub fn for_chip(chip: Chip) -> Option<Self> {
        chip.name().and_then(Self::with_own_name).or_else(|| Self::of(chip.target()))
    }

    fn with_own_name(name: &str) -> Option<Self> {
        let is_it = |own: &&str| own.eq_ignore_ascii_case(name);
        let mut entries = CLRX_DEVICES.on(ANYWHERE);
        let number =
            entries.position(|(own, words)| is_it(&own) || words[1..].iter().any(is_it))?;
        Self::all().find(|it| it.number == number)
    }

    /// A device with the processor of `target`, or else with its instructions.
    pub fn of(target: Target) -> Option<Self> {
        let processor = target.processor();
        let profile = |target: Target| internal::machine(&Isa::new(target)).profile_row();
        Self::with_own_name(processor.name())
            .or_else(|| Self::all().find(|it| it.target == processor))
            .or_else(|| Self::all().find(|it| profile(it.target) == profile(target)))
            .or_else(|| Self::all().find(|it| it.target.generation() == target.generation()))
    }

    /// The GFXIP version that CLRX gives it in a note or `in_header`, if that is not its processor's.
    pub fn version(self, in_header: bool) -> Option<[u32; 3]> {
        let own = CLRX_HEADER_VERSIONS.word(self.name, ANYWHERE).filter(|_| in_header);
        let parts = own.or(CLRX_VERSIONS.word(self.name, ANYWHERE))?.split('.');
        parts.map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()?.try_into().ok()
    }

    /// The first device whose code objects have this version.
    pub fn with_version(version: [u32; 3]) -> Option<Self> {
        Self::all()
            .find(|it| it.version(false).unwrap_or(gfxisa_object::gfxip(it.target)) == version)
    }

    /// The device that an architecture's name stands for.
    pub fn for_architecture(name: &str) -> Option<Self> {
        Self::named(CLRX_ARCHITECTURES.key(name, ANYWHERE)?)
    }

    /// The place of its architecture among those. A generation may have several.
    pub fn architecture(self) -> usize {
        let firsts = CLRX_ARCHITECTURES.on(ANYWHERE).filter_map(|(name, _)| Self::named(name));
        let own = firsts.enumerate().filter(|(_, first)| {
            first.target.generation() == self.target.generation() && first.number <= self.number
        });
        own.last().map_or(0, |(place, _)| place)
    }
}
