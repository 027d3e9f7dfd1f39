//! Processors and generations.

use core::fmt;
use core::str::{FromStr, SplitAsciiWhitespace};

use gfxisa_core::tables::{self, Span};

use crate::tables::TABLES;

fn words(span: Span) -> SplitAsciiWhitespace<'static> {
    TABLES.str(span).split_ascii_whitespace()
}

/// How many lanes a wave has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WaveSize {
    /// 32 lanes.
    W32,
    /// 64 lanes.
    W64,
}

impl WaveSize {
    /// The size with this number of lanes.
    pub const fn from_lanes(lanes: u32) -> Option<Self> {
        match lanes {
            32 => Some(Self::W32),
            64 => Some(Self::W64),
            _ => None,
        }
    }

    /// The number of lanes.
    pub const fn lanes(self) -> u32 {
        match self {
            Self::W32 => 32,
            Self::W64 => 64,
        }
    }

    pub(crate) const fn new(wave64: bool) -> Self {
        if wave64 { Self::W64 } else { Self::W32 }
    }
}

/// A generation of processors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Generation(u8);

impl Generation {
    pub(crate) const fn at(row: u8) -> Self {
        Self(row)
    }

    fn row(self) -> &'static tables::Generation {
        &TABLES.generations[usize::from(self.0)]
    }

    /// Every generation, family by family and oldest first.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..TABLES.generations.len()).map(|row| Self(row as u8))
    }

    /// Its short name, in lower case.
    pub fn name(self) -> &'static str {
        words(self.row().names).next().unwrap_or_default()
    }

    /// Its name in prose.
    pub fn title(self) -> &'static str {
        TABLES.str(self.row().title)
    }

    /// Its processors.
    pub fn targets(self) -> impl Iterator<Item = Target> + Clone {
        Target::all().filter(move |target| target.generation() == self)
    }

    /// The processor that its name stands for.
    pub fn default_target(self) -> Target {
        Target::at(self.row().default)
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Generation({self})")
    }
}

/// A processor, with any features that its target ID turns on or off.
///
/// It parses from a processor, a target ID, a chip or a generation, in any letter case, and prints
/// as a target ID.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    pub(crate) processor: u8,
    /// A bit for each of the processor's switches that the ID names.
    stated: u8,
    /// A bit for each that it turns on.
    on: u8,
}

impl Target {
    pub(crate) const fn at(processor: u8) -> Self {
        Self { processor, stated: 0, on: 0 }
    }

    pub(crate) fn row(self) -> &'static tables::Processor {
        &TABLES.processors[usize::from(self.processor)]
    }

    /// Every processor, generation by generation.
    pub fn all() -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..TABLES.processors.len()).map(|row| Self::at(row as u8))
    }

    /// The processor's name, without features.
    pub fn name(self) -> &'static str {
        TABLES.str(self.row().name)
    }

    /// The processor alone, which equals its constant.
    pub const fn processor(self) -> Self {
        Self::at(self.processor)
    }

    /// Its generation.
    pub fn generation(self) -> Generation {
        Generation(self.row().generation)
    }

    /// The chips that have this processor.
    pub fn chips(self) -> impl Iterator<Item = &'static str> + Clone {
        words(self.row().chips)
    }

    /// What sets it apart from others of its generation.
    pub fn features(self) -> impl Iterator<Item = &'static str> + Clone {
        words(self.row().features)
    }

    /// The features that a target ID can turn on or off.
    pub fn switches(self) -> impl Iterator<Item = &'static str> + Clone {
        words(self.row().switches)
    }

    /// Whether the target ID turns a feature on or off, if it names it.
    pub fn switch(self, feature: &str) -> Option<bool> {
        let bit = self.switch_bit(feature)?;
        (self.stated & bit != 0).then_some(self.on & bit != 0)
    }

    /// Its wave sizes, the default first.
    pub fn wave_sizes(self) -> impl Iterator<Item = WaveSize> + Clone {
        let row = self.generation().row();
        [row.wave32.then_some(WaveSize::W32), row.wave64.then_some(WaveSize::W64)]
            .into_iter()
            .flatten()
    }

    fn switch_bit(self, feature: &str) -> Option<u8> {
        let place = self.switches().position(|own| own.eq_ignore_ascii_case(feature))?;
        1u8.checked_shl(place as u32)
    }

    fn named(name: &str) -> Option<Self> {
        let is_it = |known: &str| known.eq_ignore_ascii_case(name);
        Self::all().find(|target| is_it(target.name()) || target.chips().any(is_it)).or_else(|| {
            let mut generations = Generation::all();
            generations
                .find(|each| words(each.row().names).any(is_it))
                .map(Generation::default_target)
        })
    }

    fn with_switch(self, text: &str) -> Result<Self, ParseTargetError> {
        let feature = text.strip_suffix(['+', '-']).ok_or(ParseTargetError::MissingSign)?;
        let bit =
            self.switch_bit(feature).ok_or(ParseTargetError::UnknownFeature(self.processor()))?;
        if self.stated & bit != 0 {
            return Err(ParseTargetError::RepeatedFeature);
        }
        let on = if text.ends_with('+') { bit } else { 0 };
        Ok(Self { stated: self.stated | bit, on: self.on | on, ..self })
    }
}

impl FromStr for Target {
    type Err = ParseTargetError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut parts = text.trim().split(':');
        let processor = parts.next().and_then(Self::named).ok_or(ParseTargetError::UnknownName)?;
        parts.try_fold(processor, Self::with_switch)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())?;
        // A target ID lists its features in alphabetical order.
        let mut last = "";
        while let Some(feature) = self.switches().filter(|&feature| feature > last).min() {
            if let Some(on) = self.switch(feature) {
                write!(f, ":{feature}{}", if on { '+' } else { '-' })?;
            }
            last = feature;
        }
        Ok(())
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({self})")
    }
}

/// Why text or a version names no [`Target`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseTargetError {
    /// No processor, chip or generation has this name.
    UnknownName,
    /// No processor has this GFXIP version.
    UnknownVersion([u32; 3]),
    /// This processor cannot switch the feature.
    UnknownFeature(Target),
    /// A feature lacks its `+` or `-`.
    MissingSign,
    /// A feature is named twice.
    RepeatedFeature,
}

impl fmt::Display for ParseTargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UnknownName => f.write_str("no processor, chip or generation has this name"),
            Self::UnknownVersion([major, minor, stepping]) => {
                write!(f, "no processor has the GFXIP version {major}.{minor}.{stepping}")
            }
            Self::UnknownFeature(target) if target.switches().next().is_none() => {
                write!(f, "{target} has no feature to turn on or off")
            }
            Self::UnknownFeature(target) => {
                write!(f, "the features that {target} can turn on or off are:")?;
                target.switches().try_for_each(|feature| write!(f, " {feature}"))
            }
            Self::MissingSign => f.write_str("a feature after `:` ends in `+` or `-`"),
            Self::RepeatedFeature => f.write_str("a feature is named twice"),
        }
    }
}

impl core::error::Error for ParseTargetError {}
