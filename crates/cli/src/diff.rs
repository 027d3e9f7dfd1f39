//! `gfxisa diff`.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
use gfxisa_isa::{Format, Isa, Opcode, Target};
use serde_json::{Value, json};

use crate::{columns, target};

#[derive(clap::Args)]
pub struct Options {
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    /// The processor, chip or generation to start from
    #[arg(value_name = "FROM", value_parser = target::parse)]
    from: Target,
    /// The one to compare with it
    #[arg(value_name = "TO", value_parser = target::parse)]
    to: Target,
}

pub fn run(options: &Options) -> Result<()> {
    let changes = Changes::between(options.from, options.to);
    let mut out = BufWriter::new(io::stdout().lock());
    if options.json {
        writeln!(out, "{:#}", changes.as_json())?;
    } else {
        changes.write(&mut out)?;
    }
    Ok(out.flush()?)
}

/// An operation as one target has it.
struct Entry {
    operation: Opcode,
    mnemonic: &'static str,
    /// Forms that follow from these, such as a long form of a short one, add nothing.
    opcodes: BTreeMap<Format, u32>,
}

impl Entry {
    fn new(target: Target, operation: Opcode) -> Option<Self> {
        let isa = Isa::new(target);
        let opcodes = isa.forms(operation).map(|form| (form.format(), form.number_in_format()));
        Some(Self { operation, mnemonic: isa.mnemonic(operation)?, opcodes: opcodes.collect() })
    }

    fn opcodes_text(&self) -> String {
        let each = self.opcodes.iter().map(|(format, number)| format!("{format} {number:#04x}"));
        each.collect::<Vec<_>>().join(", ")
    }

    fn opcodes_json(&self) -> Value {
        self.opcodes.iter().map(|(format, &number)| (format.name(), number)).collect()
    }
}

/// Each list is in the order of its mnemonics on the later target, or on the only one.
struct Changes {
    from: Target,
    to: Target,
    added: Vec<Entry>,
    removed: Vec<Entry>,
    /// The operations that both targets have, as the first and the second has them.
    kept: Vec<(Entry, Entry)>,
}

impl Changes {
    fn between(from: Target, to: Target) -> Self {
        let (mut added, mut removed, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for operation in Opcode::all() {
            match (Entry::new(from, operation), Entry::new(to, operation)) {
                (Some(old), Some(new)) => kept.push((old, new)),
                (Some(old), None) => removed.push(old),
                (None, new) => added.extend(new),
            }
        }
        added.sort_by_key(|entry| entry.mnemonic);
        removed.sort_by_key(|entry| entry.mnemonic);
        kept.sort_by_key(|(_, new)| new.mnemonic);
        Self { from, to, added, removed, kept }
    }

    fn renamed(&self) -> impl Iterator<Item = &(Entry, Entry)> {
        self.kept.iter().filter(|(old, new)| old.mnemonic != new.mnemonic)
    }

    /// Each format in which an operation's number changed, with the old number and the new.
    fn renumbered(&self) -> impl Iterator<Item = (&Entry, Format, u32, u32)> {
        self.kept.iter().flat_map(|(old, new)| {
            new.opcodes.iter().filter_map(move |(&format, &to)| {
                let from = *old.opcodes.get(&format)?;
                (from != to).then_some((new, format, from, to))
            })
        })
    }

    /// The operations that are in none of their old formats.
    fn moved(&self) -> impl Iterator<Item = &(Entry, Entry)> {
        self.kept
            .iter()
            .filter(|(old, new)| old.opcodes.keys().all(|it| !new.opcodes.contains_key(it)))
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let (added, removed) = (self.added.len(), self.removed.len());
        let (renamed, renumbered, moved) =
            (self.renamed().count(), self.renumbered().count(), self.moved().count());
        writeln!(
            out,
            "{} to {}: {added} added, {removed} removed, {renamed} renamed, {renumbered} renumbered, {moved} moved",
            self.from, self.to
        )?;
        let whole = |entry: &Entry| [entry.mnemonic.into(), entry.opcodes_text()];
        columns::section(out, "Added", self.added.iter().map(whole))?;
        columns::section(out, "Removed", self.removed.iter().map(whole))?;
        let rows =
            self.renamed().map(|(old, new)| [old.mnemonic.into(), format!("-> {}", new.mnemonic)]);
        columns::section(out, "Renamed", rows)?;
        let rows = self.renumbered().map(|(entry, format, from, to)| {
            [entry.mnemonic.into(), format.to_string(), format!("{from:#04x} -> {to:#04x}")]
        });
        columns::section(out, "Renumbered", rows)?;
        let rows = self.moved().map(|(old, new)| {
            [new.mnemonic.into(), format!("{} -> {}", old.opcodes_text(), new.opcodes_text())]
        });
        columns::section(out, "Moved to another format", rows)
    }

    fn as_json(&self) -> Value {
        let whole = |entry: &Entry| {
            json!({
                "operation": entry.operation.name(),
                "mnemonic": entry.mnemonic,
                "opcodes": entry.opcodes_json(),
            })
        };
        let renamed = self.renamed().map(|(old, new)| {
            json!({ "operation": new.operation.name(), "from": old.mnemonic, "to": new.mnemonic })
        });
        let renumbered = self.renumbered().map(|(entry, format, from, to)| {
            json!({
                "operation": entry.operation.name(),
                "mnemonic": entry.mnemonic,
                "format": format.name(),
                "from": from,
                "to": to,
            })
        });
        let moved = self.moved().map(|(old, new)| {
            json!({
                "operation": new.operation.name(),
                "mnemonic": new.mnemonic,
                "from": old.opcodes_json(),
                "to": new.opcodes_json(),
            })
        });
        json!({
            "format_version": crate::json::FORMAT_VERSION,
            "from": self.from.to_string(),
            "to": self.to.to_string(),
            "added": Value::from_iter(self.added.iter().map(whole)),
            "removed": Value::from_iter(self.removed.iter().map(whole)),
            "renamed": Value::from_iter(renamed),
            "renumbered": Value::from_iter(renumbered),
            "moved": Value::from_iter(moved),
        })
    }
}
