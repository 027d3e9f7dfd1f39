//! `gfxisa info`.

mod arguments;
mod container;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use gfxisa_object::{Chip, CodeObject, Container, Descriptor, Format, Kernel};
use serde_json::{Map, Value, json};

use crate::{Reported, columns, files, json, messages, target};

#[derive(clap::Args)]
pub struct Options {
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    /// The chip of a Gallium or OpenCL 2.0 binary, which leaves that open, or the target to pick from
    /// a bundle
    #[arg(short, long, value_parser = target::chip)]
    target: Option<Chip>,
    /// A container of any format, an offload bundle or a program with bundles
    file: PathBuf,
}

/// A code object with its number and its name in its bundle.
type Entry = (usize, Option<String>, CodeObject);

pub fn run(options: &Options) -> Result<()> {
    let (file, name) = (files::read(&options.file)?, files::name(&options.file));
    let wanted = options.target.map(Chip::target);
    if Format::of(&file).is_ok_and(|format| format != Format::Hsa) {
        let container = match options.target {
            Some(chip) => Container::read_with_fallback(&file, chip),
            None => Container::read(&file),
        };
        let container = container.with_context(|| name.clone())?;
        if let Some((own, wanted)) = container.target.zip(wanted)
            && !target::serves(own, wanted)
        {
            return Err(target::absent(&[own], wanted)).context(name);
        }
        return Ok(container::describe(&mut io::stdout().lock(), &container, options.json)?);
    }
    let (mut entries, mut failed) = (Vec::new(), false);
    for (number, found) in (1..).zip(gfxisa_object::find(&file).with_context(|| name.clone())?) {
        match (CodeObject::read(&found.bytes), found.name) {
            (Ok(object), own) => entries.push((number, own, object)),
            (Err(error), None) => return Err(error).context(name),
            (Err(error), Some(own)) => {
                messages::error(format_args!("{name}: code object {number} ({own:?}): {error}"));
                failed = true;
            }
        }
    }
    if let Some(wanted) = wanted {
        let all: Vec<_> = entries.iter().map(|(.., object)| object.target()).collect();
        entries.retain(|(.., object)| target::serves(object.target(), wanted));
        if entries.is_empty() && !all.is_empty() {
            return Err(target::absent(&all, wanted)).context(name);
        }
    }
    let mut out = io::BufWriter::new(io::stdout().lock());
    if options.json {
        writeln!(out, "{}", document(entries.iter().map(object_json).collect()))?;
    } else {
        for (index, entry) in entries.iter().enumerate() {
            write!(out, "{}", if index == 0 { "" } else { "\n" })?;
            describe(&mut out, entry)?;
        }
    }
    out.flush()?;
    if failed { Err(Reported.into()) } else { Ok(()) }
}

fn document(objects: Vec<Value>) -> String {
    let document = json!({ "format_version": json::FORMAT_VERSION, "code_objects": objects });
    let mut text = String::new();
    for character in format!("{document:#}").chars() {
        match character {
            // JSON lets these control characters stand in a string, but a terminal obeys them.
            '\x7f'..='\u{9f}' => text += &format!("\\u{:04x}", u32::from(character)),
            _ => text.push(character),
        }
    }
    text
}

/// Names come from the file, and must not steer the terminal.
fn shown(text: &str) -> String {
    text.escape_debug().to_string()
}

/// What a kernel needs, each with its key in JSON and its title.
fn resources(kernel: &Kernel) -> [(&'static str, &'static str, Value); 11] {
    let descriptor = kernel.descriptor();
    // Older descriptors leave the size to the metadata.
    let stated = descriptor.get("kernarg_size").filter(|&size| size > 0);
    let by_arguments =
        kernel.arguments().into_iter().flatten().map(|it| it.offset.saturating_add(it.size)).max();
    [
        ("code_size", "Code bytes", kernel.code_size().into()),
        ("wave_size", "Wave size", descriptor.wave_size().lanes().into()),
        ("vector_registers", "Vector registers", descriptor.vector_registers().into()),
        ("accumulator_offset", "Accumulators from", descriptor.accumulator_offset().into()),
        ("scalar_registers", "Scalar registers", descriptor.scalar_registers().into()),
        ("lds_size", "LDS bytes", descriptor.get("group_segment_fixed_size").into()),
        (
            "scratch_size",
            "Scratch bytes a work-item",
            descriptor.get("private_segment_fixed_size").into(),
        ),
        (
            "dynamic_stack",
            "Dynamic stack",
            descriptor.get("uses_dynamic_stack").map(|bit| bit == 1).into(),
        ),
        ("argument_size", "Argument bytes", stated.or(by_arguments).unwrap_or(0).into()),
        ("largest_group", "Largest work-group", kernel.largest_group().into()),
        ("required_group", "Required work-group", kernel.required_group().map(Vec::from).into()),
    ]
}

fn fields(descriptor: &Descriptor) -> Value {
    let value = |name, bits: u64| match descriptor.field(name).filter(|field| field.signed) {
        Some(field) => Value::from(descriptor.number(field)),
        None => bits.into(),
    };
    descriptor.fields().map(|(name, bits)| (name, value(name, bits))).collect()
}

fn object_json((number, name, object): &Entry) -> Value {
    let kernel = |kernel: &Kernel| {
        let mut entry = Map::from_iter([
            ("name".into(), kernel.name().into()),
            ("entry".into(), kernel.entry().into()),
        ]);
        entry.extend(resources(kernel).map(|(key, _, value)| (key.into(), value)));
        entry.insert("arguments".into(), kernel.arguments().map(arguments::json).into());
        entry.insert("descriptor".into(), fields(kernel.descriptor()));
        entry
    };
    json!({
        "number": number,
        "bundle_entry": name,
        "format": "hsa",
        "version": object.version(),
        "linked": object.is_linked(),
        "target": object.target().to_string(),
        "kernels": object.kernels().iter().map(kernel).collect::<Vec<_>>(),
    })
}

fn describe(out: &mut impl Write, (number, name, object): &Entry) -> io::Result<()> {
    if let Some(name) = name {
        writeln!(out, "Code object {number}: {}", shown(name))?;
    }
    let kind = if object.is_linked() { "linked" } else { "relocatable" };
    writeln!(
        out,
        "HSA code object, version {}, {kind}, for {}",
        object.version(),
        object.target()
    )?;
    for kernel in object.kernels() {
        let known = resources(kernel)
            .into_iter()
            .filter(|(.., value)| !matches!(value, Value::Null | Value::Bool(false)));
        let rows = known.map(|(_, title, value)| [title.into(), value.to_string()]);
        columns::section(out, &format!("Kernel {}", shown(kernel.name())), rows)?;
        arguments::describe(out, kernel.name(), kernel.arguments().unwrap_or_default())?;
    }
    Ok(())
}
