//! The options that choose an instruction set.

use gfxisa_asm::closest;
use gfxisa_isa::{Generation, Isa, ParseTargetError, Target, WaveSize};
use gfxisa_object::Chip;

#[derive(clap::Args)]
pub struct TargetOptions {
    /// A processor or target ID (gfx90a:xnack-), a chip (Tahiti) or a generation (rdna3)
    #[arg(short, long, value_parser = parse)]
    target: Target,
    /// Use waves of 64 lanes where 32 is the default
    #[arg(long)]
    wave64: bool,
}

impl TargetOptions {
    pub fn isa(&self) -> Isa {
        isa(self.target, self.wave64)
    }
}

#[derive(clap::Args)]
pub struct OptionalTarget {
    /// A processor or target ID (gfx90a:xnack-), a chip (Tahiti) or a generation (rdna3), if the file
    /// states none
    #[arg(short, long, value_parser = chip)]
    pub target: Option<Chip>,
    /// Use waves of 64 lanes where 32 is the default and the file states no size
    #[arg(long)]
    pub wave64: bool,
}

/// A chip or any target, for a command that reads or writes containers.
pub fn chip(text: &str) -> Result<Chip, String> {
    text.parse().or_else(|_| parse(text).map(Chip::from))
}

impl OptionalTarget {
    pub fn target(&self) -> Option<Target> {
        self.target.map(Chip::target)
    }
}

/// Ends the command as bad usage, since it has no target for this `reason`.
pub fn missing(reason: &str) -> ! {
    clap::Error::raw(
        clap::error::ErrorKind::MissingRequiredArgument,
        format!("{reason}: name one with -t\n"),
    )
    .exit()
}

pub fn isa(target: Target, wave64: bool) -> Isa {
    if wave64 { Isa::new(target).wave_size(WaveSize::W64) } else { Isa::new(target) }
}

pub fn parse(text: &str) -> Result<Target, String> {
    text.parse().map_err(|error: ParseTargetError| {
        if error != ParseTargetError::UnknownName {
            return error.to_string();
        }
        // Another number names another processor, and is no slip.
        let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
        let advice = closest(text, names().filter(|name| digits(text).starts_with(&digits(name))))
            .map_or_else(String::new, |name| format!("did you mean `{name}`? "));
        format!("{error}; {advice}`gfxisa targets` lists them")
    })
}

/// Every processor, chip and generation.
pub fn names() -> impl Iterator<Item = &'static str> {
    let own = Target::all().flat_map(|target| [target.name()].into_iter().chain(target.chips()));
    own.chain(Generation::all().map(Generation::name))
}

/// Whether a file for `own` is what `wanted` asks for.
pub fn serves(own: Target, wanted: Target) -> bool {
    let agrees = |name: &str| {
        wanted.switch(name).zip(own.switch(name)).is_none_or(|(wanted, own)| wanted == own)
    };
    own.processor() == wanted.processor() && wanted.switches().all(agrees)
}

/// The error for a file that has code only for `others`.
pub fn absent(others: &[Target], wanted: Target) -> anyhow::Error {
    let others: Vec<String> = others.iter().map(Target::to_string).collect();
    anyhow::anyhow!("it has code for {}, and none for {wanted}", others.join(" and "))
}
