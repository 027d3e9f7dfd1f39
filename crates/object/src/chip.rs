//! Chips, for the containers that know those and not processors.

use std::str::FromStr;

use gfxisa_isa::containers::CLRX_DEVICES;
use gfxisa_isa::{ParseTargetError, Target};

/// A target, and which of the chips with its processor is meant, if that is known. It parses from any
/// name of a target, and from the names that only AMD's OpenCL drivers and CLRX have.
///
/// ```
/// use gfxisa_isa::Target;
///
/// let chip: gfxisa_object::Chip = "polaris12".parse()?;
/// assert_eq!((chip.target(), chip.name()), (Target::GFX803, Some("GFX804")));
/// # Ok::<(), gfxisa_isa::ParseTargetError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chip {
    target: Target,
    name: Option<&'static str>,
}

impl Chip {
    /// Its target.
    pub fn target(self) -> Target {
        self.target
    }

    /// Its name in `.gpu`, if it has one. A processor's or a generation's name means no one chip.
    pub fn name(self) -> Option<&'static str> {
        self.name
    }
}

impl From<Target> for Chip {
    fn from(target: Target) -> Self {
        Self { target, name: None }
    }
}

impl FromStr for Chip {
    type Err = ParseTargetError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_it = |name: &&str| name.eq_ignore_ascii_case(text);
        let mut devices = CLRX_DEVICES.on(u128::MAX);
        match devices.find(|(name, words)| is_it(name) || words.iter().any(is_it)) {
            Some((name, [processor, ..])) if !is_it(processor) => {
                Ok(Self { target: processor.parse()?, name: Some(name) })
            }
            _ => text.parse::<Target>().map(Self::from),
        }
    }
}
