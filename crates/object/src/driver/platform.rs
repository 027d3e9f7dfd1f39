//! The chip and the driver that a binary is for.

use gfxisa_core::containers::Figure;
use gfxisa_isa::Target;
use gfxisa_isa::containers::{
    CATALYST_CHIPS, CLRX_DEVICES, LDS_BLOCK, OPENCL2_CHIPS, OPENCL2_EARLY_VERSIONS,
    OPENCL2_VERSIONS,
};

use super::opencl2::{FULL_HEADERS, INNER_FILES, NAMED_GENERATIONS};
use super::{number, number_of};
use crate::{Chip, Error, Format};

/// What a binary is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Platform {
    /// Catalyst or OpenCL 2.0.
    pub format: Format,
    /// The name of its chip.
    pub chip: &'static str,
    /// That chip's processor.
    pub target: Target,
    /// Whether its addresses have 32 bits.
    pub is_32_bit: bool,
    /// The version of its driver: 100 times the major number, and the minor.
    pub driver: u32,
}

/// What an OpenCL 2.0 binary lets on about its chip and driver.
pub(super) struct Clues {
    pub is_32_bit: bool,
    /// The chip's number, which each driver counts in its own way.
    pub code: u32,
    /// The first driver that writes such a file.
    pub era: u32,
    /// Whether its metadata names a generation, if it has any.
    pub names_generation: Option<bool>,
    pub gfxip: Option<[u32; 3]>,
}

impl Platform {
    /// That of a chip which CLRX knows by this name.
    pub fn new(format: Format, chip: &'static str, is_32_bit: bool, driver: u32) -> Option<Self> {
        let target = CLRX_DEVICES.word(chip, u128::MAX)?.parse().ok()?;
        Some(Self { format, chip, target, is_32_bit, driver })
    }

    /// The number by which the outermost ELF header names the chip, if the driver knows it.
    pub fn code(self) -> Option<u32> {
        match self.format {
            Format::Catalyst => number_of(&CATALYST_CHIPS, self.chip),
            _ => chips(self.driver).find(|&(chip, _)| chip == self.chip).map(|(_, code)| code),
        }
    }

    /// The first driver from its own on that knows the chip.
    pub fn first_driver(self) -> Option<u32> {
        let later = drivers().filter(|&driver| driver > self.driver);
        [self.driver]
            .into_iter()
            .chain(later)
            .find(|&driver| Self { driver, ..self }.code().is_some())
    }

    /// The first driver from its own on for which the chip's number does not first mean another.
    pub fn first_clear_driver(self) -> Option<u32> {
        let is_clear = |&driver: &u32| {
            let code = Self { driver, ..self }.code();
            chips(driver).find(|it| Some(it.1) == code).is_some_and(|it| it.0 == self.chip)
        };
        let later = drivers().filter(|&driver| driver > self.driver);
        [self.driver]
            .into_iter()
            .chain(later)
            .find(is_clear)
            .filter(|_| self.format == Format::OpenCl2)
    }

    /// The GFXIP version that an OpenCL 2.0 binary gives for the chip.
    pub fn gfxip(self) -> [u32; 3] {
        let early = OPENCL2_EARLY_VERSIONS.key(self.chip, u128::MAX);
        let early = early.filter(|_| self.driver < FULL_HEADERS);
        let number =
            early.or(OPENCL2_VERSIONS.key(self.chip, u128::MAX)).and_then(number).unwrap_or(0);
        [number / 10_000, number / 100 % 100, number % 100]
    }

    /// The size of an address.
    pub fn address_size(self) -> u64 {
        if self.is_32_bit { 4 } else { 8 }
    }

    /// The blocks that this many bytes of local memory take.
    pub(super) fn lds_blocks(self, bytes: u32) -> u64 {
        bytes.div_ceil(self.figure(&LDS_BLOCK).max(1)).into()
    }

    pub(super) fn figure(self, figure: &Figure) -> u32 {
        crate::hsa::figure(figure, self.target).unwrap_or(0)
    }
}

/// The drivers that have numbered the chips anew.
fn drivers() -> impl Iterator<Item = u32> + Clone {
    OPENCL2_CHIPS.on(u128::MAX).filter_map(|(driver, _)| number(driver))
}

/// The chips that an OpenCL 2.0 driver knows, with their numbers.
fn chips(driver: u32) -> impl Iterator<Item = (&'static str, u32)> {
    let own = drivers().filter(|&first| first <= driver).last().or_else(|| drivers().next());
    let rows = OPENCL2_CHIPS
        .on(u128::MAX)
        .filter(move |(key, _)| number(key).is_none_or(|it| Some(it) == own));
    rows.flat_map(|(_, chips)| chips).filter_map(|entry| {
        let (chip, code) = entry.split_once(':')?;
        Some((chip, number(code)?))
    })
}

impl Clues {
    fn platform(&self, chip: &'static str, driver: u32) -> Option<Platform> {
        Platform::new(Format::OpenCl2, chip, self.is_32_bit, driver)
    }

    fn numbered(&self, driver: u32) -> impl Iterator<Item = Platform> + use<'_> {
        let chips = chips(driver).filter(|&(_, code)| code == self.code);
        chips.filter_map(move |(chip, _)| self.platform(chip, driver))
    }

    fn has_major(&self, platform: &Platform) -> bool {
        self.gfxip.is_none_or(|[major, ..]| major == platform.gfxip()[0])
    }

    /// The chip that the notes name, whatever its number.
    fn noted(&self, driver: u32, fits: impl Fn(&Platform) -> bool) -> Option<Platform> {
        let chips = OPENCL2_VERSIONS.on(u128::MAX).flat_map(|(_, chips)| chips);
        chips
            .filter_map(|chip| self.platform(chip, driver))
            .find(fits)
            .filter(|_| self.gfxip.is_some())
    }

    /// The drivers that write such a file.
    fn drivers(&self) -> std::ops::Range<u32> {
        match (self.era, self.names_generation) {
            (..=INNER_FILES, _) => self.era..self.era + 1,
            (_, Some(false)) => self.era..NAMED_GENERATIONS,
            (_, Some(true)) => NAMED_GENERATIONS..u32::MAX,
            (_, None) => self.era..u32::MAX,
        }
    }

    /// Each of those with each chip to which it gives the file's number.
    fn candidates(&self) -> impl Iterator<Item = Platform> {
        drivers().filter(|it| self.drivers().contains(it)).flat_map(|driver| self.numbered(driver))
    }

    /// What stands in the place of `guess` for a user who names another chip of its generation.
    pub fn overruled(&self, guess: Platform, chip: Chip) -> Option<Platform> {
        let is_meant = |it: &Platform| {
            it.target == chip.target().processor() && chip.name().is_none_or(|name| name == it.chip)
        };
        if is_meant(&guess) || guess.target.generation() != chip.target().generation() {
            return None;
        }
        let all = CLRX_DEVICES.on(u128::MAX).filter_map(|it| self.platform(it.0, guess.driver));
        self.candidates().chain(all.filter(|it| it.first_driver().is_some())).find(is_meant)
    }

    /// The first driver and chip that explain all of them.
    pub fn likeliest(&self) -> Result<Platform, Error> {
        let range = self.drivers();
        let is_noted = |platform: &Platform| Some(platform.gfxip()) == self.gfxip;
        // A stepping is easily left at 0, so the number counts for more.
        (self.candidates().find(is_noted))
            .or_else(|| self.candidates().find(|it| self.has_major(it)))
            .or_else(|| self.noted(range.start, is_noted))
            .or_else(|| self.noted(range.start, |it| self.has_major(it)))
            .ok_or_else(|| Error::UnknownProcessor(format!("OpenCL 2.0's chip {}", self.code)))
    }

    /// CLRX tries only the first driver of the era.
    pub fn for_clrx(&self) -> Option<Platform> {
        // It goes by the stepping only for the chips that came after all eras had begun.
        let is_late = |it: &Platform| {
            Some(it.gfxip()) == self.gfxip
                && self
                    .noted(self.era, |it| self.has_major(it))
                    .is_some_and(|first| first.code().is_none())
        };
        let platform = (self.numbered(self.era).next().filter(|it| self.has_major(it)))
            .or_else(|| self.noted(self.era, is_late))
            .or_else(|| self.noted(self.era, |it| self.has_major(it)))?;
        Some(Platform { driver: platform.first_driver()?, ..platform })
    }
}
