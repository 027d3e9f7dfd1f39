//! `gfxisa explain`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::{Result, bail};
use gfxisa_isa::{Form, Isa, Opcode, Target, internal};

use crate::{columns, target};

#[derive(clap::Args)]
pub struct Options {
    /// Only this processor, chip or generation, instead of all
    #[arg(short, long, value_parser = target::parse)]
    target: Option<Target>,
    /// Taken wherever -t is; the answer covers both wave sizes
    #[arg(long)]
    wave64: bool,
    /// Any name that the operation has had, with or without a suffix
    mnemonic: String,
}

/// Something, and the targets on which it holds.
type Where<T> = (T, Vec<Target>);

pub fn run(options: &Options) -> Result<()> {
    let word = options.mnemonic.trim().to_lowercase();
    let splits = splits(&word);
    let Some(query) = splits.iter().find_map(|(name, suffix)| Query::new(name, suffix)) else {
        let advice = splits.iter().find_map(|(name, suffix)| {
            Some(format!("; did you mean `{}{suffix}`?", closest(name, options.target)?))
        });
        bail!("unknown instruction `{}`{}", word.escape_debug(), advice.unwrap_or_default());
    };
    let mut out = io::stdout().lock();
    match options.target {
        Some(target) => query.on_one(target.processor(), &mut out),
        None => query.on_all(&mut out),
    }
}

/// A name that is known somewhere.
struct Query<'a> {
    name: &'a str,
    suffix: &'a str,
    /// Each operation that it has meant.
    meanings: Vec<Where<Opcode>>,
}

impl<'a> Query<'a> {
    fn new(name: &'a str, suffix: &'a str) -> Option<Self> {
        let mut meanings = gather(Target::all(), |isa| isa.opcode(name));
        if meanings.is_empty() {
            // An operation's key need not be a mnemonic.
            let key = Opcode::from_name(name)?;
            meanings = gather(Target::all(), |isa| isa.mnemonic(key).and(Some(key)));
        }
        Some(Self { name, suffix, meanings })
    }

    fn on_all(&self, out: &mut impl Write) -> Result<()> {
        let all: Vec<Target> = Target::all().collect();
        for (place, (opcode, targets)) in self.meanings.iter().enumerate() {
            if self.meanings.len() > 1 {
                let gap = if place > 0 { "\n" } else { "" };
                writeln!(out, "{gap}On {}, `{}` is this operation:\n", list(targets), self.name)?;
            }
            writeln!(out, "{opcode}")?;
            self.describe(*opcode, &all, out)?;
            columns::section(out, "Names", names(*opcode, ""))?;
        }
        Ok(())
    }

    fn on_one(&self, target: Target, out: &mut impl Write) -> Result<()> {
        let (isa, name) = (Isa::new(target), self.name);
        let own = self.meanings.iter().find(|(_, targets)| targets.contains(&target));
        let wanted = own.map_or(&self.meanings[..], std::slice::from_ref);
        let here: Vec<_> = wanted.iter().filter_map(|it| Some((it, isa.mnemonic(it.0)?))).collect();
        if here.is_empty() {
            let has = |it: &Target| wanted.iter().any(|of| Isa::new(*it).mnemonic(of.0).is_some());
            let others: Vec<Target> = Target::all().filter(has).collect();
            bail!("{target} has no `{name}`: it exists on {}", list(&others));
        }
        for (place, ((opcode, targets), mnemonic)) in here.into_iter().enumerate() {
            write!(out, "{}", if place > 0 { "\n" } else { "" })?;
            if own.is_none() {
                let places = list(targets);
                writeln!(
                    out,
                    "`{name}` is its name on {places}; {target} calls it `{mnemonic}`.\n"
                )?;
            }
            writeln!(out, "{mnemonic} on {target}")?;
            self.describe(*opcode, &[target], out)?;
            columns::section(out, "Other names", names(*opcode, mnemonic))?;
        }
        for (opcode, targets) in self.meanings.iter().filter(|it| own.is_some_and(|own| own != *it))
        {
            let fate = match isa.mnemonic(*opcode) {
                Some(mnemonic) => format!("calls `{mnemonic}`"),
                None => "lacks".into(),
            };
            let places = list(targets);
            writeln!(out, "\nOn {places}, `{name}` is another operation, which {target} {fate}.")?;
        }
        Ok(())
    }

    /// The summary, syntax and encodings. With several targets, each row says where it holds.
    fn describe(&self, opcode: Opcode, targets: &[Target], out: &mut impl Write) -> Result<()> {
        let places = |own: &[Target]| if targets.len() > 1 { list(own) } else { String::new() };
        let forms = || targets.iter().flat_map(|&target| Isa::new(target).forms(opcode));
        writeln!(out, "  {}", opcode.summary())?;
        if !self.suffix.is_empty() && !forms().any(|it| it.suffixes().any(|it| it == self.suffix)) {
            writeln!(out, "  It has no `{}` form.", self.suffix)?;
        }
        let syntax = by_layout(opcode, targets, |form| form.syntax().to_string());
        let syntax = syntax.map(|((layout, line), own)| [layout.into(), places(&own), line]);
        columns::section(out, "Syntax", syntax)?;
        let encodings = by_layout(opcode, targets, |form| (form.number(), form.size()));
        let encodings = encodings.map(|((layout, (number, size)), own)| {
            let (number, size) =
                (format!("opcode {number:#04x} ({number})"), format!("{size} bytes"));
            [layout.into(), places(&own), number, size]
        });
        Ok(columns::section(out, "Encodings", encodings)?)
    }
}

/// What `fact` says of an operation's forms, in the order in which the assembler tries them.
fn by_layout<T: PartialEq>(
    opcode: Opcode,
    targets: &[Target],
    fact: impl Fn(&Form) -> T,
) -> impl Iterator<Item = Where<(&'static str, T)>> {
    let facts = |isa: Isa| isa.forms(opcode).map(|form| (form.layout(), fact(&form)));
    let mut rows = gather(targets.iter().copied(), facts);
    rows.sort_by_key(|((layout, _), _)| *layout);
    rows.into_iter().map(|((layout, fact), targets)| ((layout.name(), fact), targets))
}

/// Every name of an operation but `except`, with its targets and whether it is an alias there.
fn names(opcode: Opcode, except: &str) -> impl Iterator<Item = [String; 3]> {
    let printed = gather(Target::all(), |isa| isa.forms(opcode).map(|form| form.mnemonic()));
    let aliases = gather(Target::all(), |isa| isa.aliases(opcode));
    let all =
        printed.into_iter().map(|it| (it, "")).chain(aliases.into_iter().map(|it| (it, "alias")));
    all.filter(move |((name, _), _)| *name != except)
        .map(|((name, targets), kind)| [name.into(), list(&targets), kind.into()])
}

/// Each distinct thing that `facts` gives for some targets, with those for which it does.
fn gather<T: PartialEq, I: IntoIterator<Item = T>>(
    targets: impl Iterator<Item = Target>,
    facts: impl Fn(Isa) -> I,
) -> Vec<Where<T>> {
    let mut all: Vec<Where<T>> = Vec::new();
    for target in targets {
        for fact in facts(Isa::new(target)) {
            match all.iter_mut().find(|(known, _)| *known == fact) {
                Some((_, targets)) => targets.push(target),
                None => all.push((fact, vec![target])),
            }
        }
    }
    all
}

fn list(targets: &[Target]) -> String {
    internal::target_list(targets).to_string()
}

/// Each way to read `word` as a name and a suffix that some form has, the longest name first.
fn splits(word: &str) -> Vec<(&str, &str)> {
    let forms = |isa: Isa| Opcode::all().flat_map(move |opcode| isa.forms(opcode));
    let suffixes = Target::all().map(Isa::new).flat_map(forms).flat_map(|form| form.suffixes());
    let suffixed = suffixes.filter_map(|suffix| Some((word.strip_suffix(suffix)?, suffix)));
    BTreeSet::from_iter(suffixed.chain([(word, "")])).into_iter().rev().collect()
}

/// The name that `name` is most likely a slip for. The target's own names come first.
fn closest(name: &str, target: Option<Target>) -> Option<&'static str> {
    let among = |targets: Vec<Target>| {
        let names = targets.into_iter().flat_map(|it| Isa::new(it).names()).map(|(name, _)| name);
        gfxisa_asm::closest(name, BTreeSet::from_iter(names))
    };
    among(Vec::from_iter(target)).or_else(|| among(Target::all().collect()))
}
