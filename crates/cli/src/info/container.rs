//! Describes a container that is no HSA code object.

use std::io::{self, Write};

use gfxisa_object::{Container, KernelSummary};
use serde_json::{Map, Value, json};

use super::{arguments, shown};
use crate::columns;

/// What a kernel needs, each with its key in JSON and its title.
fn resources(kernel: &KernelSummary) -> [(&'static str, &'static str, Value); 6] {
    [
        ("code_size", "Code bytes", kernel.code_size.into()),
        ("vector_registers", "Vector registers", kernel.vector_registers.into()),
        ("scalar_registers", "Scalar registers", kernel.scalar_registers.into()),
        ("lds_size", "LDS bytes", kernel.lds_size.into()),
        ("scratch_size", "Scratch bytes a work-item", kernel.scratch_size.into()),
        ("required_group", "Required work-group", kernel.required_group.map(Vec::from).into()),
    ]
}

pub fn describe(out: &mut impl Write, container: &Container, as_json: bool) -> io::Result<()> {
    let bits = if container.is_32_bit { 32 } else { 64 };
    if as_json {
        return writeln!(out, "{}", super::document(vec![object_json(container, bits)]));
    }
    write!(out, "{}, {bits} bits", container.format)?;
    if let Some(version) = container.driver_version {
        write!(out, ", driver {}.{}", version / 100, version % 100)?;
    }
    match (container.chip, container.target) {
        (Some(chip), Some(target)) => writeln!(out, ", for {chip} ({target})")?,
        (None, Some(target)) => writeln!(out, ", for {target}")?,
        (_, None) => writeln!(out, ", for a chip that it does not name: give that with -t")?,
    }
    for kernel in &container.kernels {
        let known = resources(kernel).into_iter().filter(|(.., value)| !value.is_null());
        let rows = known.map(|(_, title, value)| [title.into(), value.to_string()]);
        columns::section(out, &format!("Kernel {}", shown(&kernel.name)), rows)?;
        arguments::describe(out, &kernel.name, kernel.arguments.as_deref().unwrap_or_default())?;
    }
    Ok(())
}

fn object_json(container: &Container, bits: u32) -> Value {
    let kernel = |kernel: &KernelSummary| {
        let mut entry = Map::from_iter([("name".into(), kernel.name.as_str().into())]);
        entry.extend(resources(kernel).map(|(key, _, value)| (key.into(), value)));
        entry.insert("arguments".into(), kernel.arguments.as_deref().map(arguments::json).into());
        entry
    };
    json!({
        "number": 1,
        "bundle_entry": null,
        "format": container.format.name(),
        "bits": bits,
        "driver_version": container.driver_version,
        "chip": container.chip,
        "target": container.target.map(|target| target.to_string()),
        "kernels": container.kernels.iter().map(kernel).collect::<Vec<_>>(),
    })
}
