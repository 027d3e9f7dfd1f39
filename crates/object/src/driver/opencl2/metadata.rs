//! An OpenCL 2.0 kernel's metadata: a header, strings, the arguments and their names.

use gfxisa_core::containers::Record;
use gfxisa_isa::Target;
use gfxisa_isa::containers::{
    OPENCL2_ARGUMENT_32, OPENCL2_ARGUMENT_64, OPENCL2_METADATA_32, OPENCL2_METADATA_64,
};

use super::{FULL_HEADERS, INNER_FILES, NAMED_GENERATIONS, arguments, constant};
use crate::driver::amendment::Region;
use crate::driver::config::MOST_ARGUMENTS;
use crate::driver::resources::{SLOT, is_used, name, type_name, type_of};
use crate::driver::{Config, Context, Platform, Reading, Setting, padded};
use crate::{ArgumentType, Descriptor};

const FIRST_KERNEL_ID: u64 = constant("first_kernel_id");
const KERNEL_NAME: &str = "__OpenCL_dummy_kernel";
/// So many addresses of zeros end it.
const TRAILER: u64 = constant("trailer");
const AXES: [&str; 3] = ["x", "y", "z"];

/// The records of the header and of an argument.
fn records(is_32_bit: bool) -> [&'static Record; 2] {
    if is_32_bit {
        [&OPENCL2_METADATA_32, &OPENCL2_ARGUMENT_32]
    } else {
        [&OPENCL2_METADATA_64, &OPENCL2_ARGUMENT_64]
    }
}

/// Metadata, taken apart.
struct Parts<'a> {
    header: Descriptor,
    header_size: usize,
    device: &'a [u8],
    vector_hint: &'a [u8],
    /// Where the arguments start.
    start: usize,
    /// Each with its name and that of its type.
    arguments: Vec<(Descriptor, &'a str, &'a str)>,
}

fn split(bytes: &[u8], is_32_bit: bool, target: Target) -> Option<Parts<'_>> {
    let [header, argument] = records(is_32_bit);
    let header_size = padded(header, target, bytes).value("header_size") as usize;
    let (own, mut rest) = bytes.split_at_checked(header_size)?;
    let (is_full, header) = (header_size >= header.bytes, padded(header, target, own));
    let string = |rest: &mut &'_ [u8], length: u64| -> Option<std::ops::Range<usize>> {
        let start = bytes.len() - rest.len();
        *rest = rest.get(usize::try_from(length).ok()?..)?.get(1..)?;
        Some(start..start + length as usize)
    };
    string(&mut rest, header.value("name_length"))?;
    let device = &bytes[string(&mut rest, header.value("device_length"))?];
    let vector_hint =
        if is_full { &bytes[string(&mut rest, header.value("vector_hint_length"))?] } else { &[] };
    let (start, count) = (bytes.len() - rest.len(), header.value("argument_count") as usize);
    let count = Some(count).filter(|&count| count <= MOST_ARGUMENTS)?;
    let (entries, mut rest) = rest.split_at_checked((count + 1) * argument.bytes)?;
    let arguments = entries.chunks(argument.bytes).take(count).map(|entry| {
        let entry = Descriptor::new(argument, target, entry);
        let mut text =
            |field: &str| str::from_utf8(&bytes[string(&mut rest, entry.value(field))?]).ok();
        let (name, type_name) = (text("name_length")?, text("type_name_length")?);
        Some((entry, name, type_name))
    });
    let arguments = arguments.collect::<Option<_>>()?;
    Some(Parts { header, header_size, device, vector_hint, start, arguments })
}

/// What metadata tells of the driver that wrote it.
#[derive(Clone, Copy)]
pub struct Signs {
    pub has_full_header: bool,
    pub names_generation: bool,
}

pub fn signs(bytes: &[u8], is_32_bit: bool) -> Option<Signs> {
    // These records are the same on all targets.
    let parts = split(bytes, is_32_bit, Target::all().next()?)?;
    let has_full_header = parts.header_size >= records(is_32_bit)[0].bytes;
    Some(Signs { has_full_header, names_generation: parts.device.starts_with(b"GFX") })
}

pub fn regions(bytes: &[u8], platform: Platform) -> Option<Vec<Region>> {
    let (parts, [header, argument]) =
        (split(bytes, platform.is_32_bit, platform.target)?, records(platform.is_32_bit));
    let mut regions = vec![
        (String::new(), 0..parts.header_size, Some(header)),
        ("strings.".into(), parts.header_size..parts.start, None),
    ];
    let mut end = parts.start;
    for (_, name, _) in parts.arguments {
        regions.push((format!("{name}."), end..end + argument.bytes, Some(argument)));
        end += argument.bytes;
    }
    regions.push(("names.".into(), end..bytes.len(), None));
    Some(regions)
}

pub fn used_pipes(config: &Config) -> u64 {
    config.arguments.iter().filter(|it| type_of(it) == ArgumentType::Pipe && is_used(it)).count()
        as u64
}

pub fn write(config: &Config, context: &Context<'_>) -> Result<Vec<u8>, String> {
    let (platform, index) = (context.platform, context.index as u64);
    let ([header, argument], is_old) = (records(platform.is_32_bit), platform.driver < INNER_FILES);
    let device = if platform.driver < NAMED_GENERATIONS {
        "generic".into()
    } else {
        format!("GFX{}", platform.gfxip()[0])
    };
    let hint = (platform.driver >= FULL_HEADERS).then_some(config.vector_hint.as_str());
    let mut body: Vec<u8> =
        [KERNEL_NAME, &device].into_iter().chain(hint).flat_map(terminated).collect();
    let mut offset = 0;
    for own in arguments::numbered(&config.arguments)? {
        let entry =
            arguments::write(&own, Descriptor::with_defaults(argument, platform.target), platform)?;
        body.extend(entry.with(&[("slot_offset", offset)]).bytes());
        offset += arguments::room(&own, platform);
    }
    body.resize(body.len() + argument.bytes, 0);
    body.extend(
        config.arguments.iter().flat_map(|it| [name(it), type_name(it)]).flat_map(terminated),
    );
    body.resize(body.len() + (TRAILER * platform.address_size()) as usize, 0);

    let mut record = Descriptor::with_defaults(header, platform.target);
    let start_of = |field: &str| record.field(field).map(|it| it.start as usize / 8);
    let marker = start_of("early_queue_marker").filter(|_| platform.driver < FULL_HEADERS);
    let marker = if marker.is_some() { "early_queue_marker" } else { "queue_marker" };
    let size = match platform.driver {
        ..INNER_FILES => start_of("third_constant"),
        INNER_FILES..FULL_HEADERS => start_of(marker).map(|start| start + size_of::<u32>()),
        _ => None,
    };
    let (size, pipes) = (size.unwrap_or(header.bytes), used_pipes(config));
    let (enqueues, scratch) =
        (config.has(Setting::UsesEnqueue), u64::from(config.get(Setting::ScratchSize)));
    let has_extra_memory = enqueues || pipes > 0 || scratch > 0 || config.has(Setting::LocalSize);
    for ((axis, required), hint) in
        AXES.into_iter().zip(config.required_group).zip(config.group_hint)
    {
        record.set(&format!("required_group_{axis}"), required.into());
        record.set(&format!("group_hint_{axis}"), hint.into());
    }
    let record = record.with(&[
        ("header_size", size as u64),
        ("total_size", (size + body.len()) as u64),
        ("has_required_group", (config.required_group[0] != 0).into()),
        ("is_64_bit", (!platform.is_32_bit).into()),
        ("has_extra_memory", (is_old && has_extra_memory).into()),
        ("unique_id", FIRST_KERNEL_ID + index),
        ("name_length", KERNEL_NAME.len() as u64),
        ("device_length", device.len() as u64),
        ("private_size", u64::from(is_old) * if scratch > 0 { scratch } else { pipes * SLOT }),
        ("argument_count", config.arguments.len() as u64),
        ("uses_enqueue", enqueues.into()),
        ("kernel_index", index),
        (marker, if enqueues || pipes > 0 { 0 } else { u32::MAX.into() }),
        ("vector_hint_length", config.vector_hint.len() as u64),
    ]);
    Ok([&record.bytes()[..size], &body].concat())
}

fn terminated(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().chain([0])
}

pub fn read(bytes: &[u8], platform: Platform, reading: Reading) -> Option<Config> {
    let parts = split(bytes, platform.is_32_bit, platform.target)?;
    let sizes = |stem: &str| AXES.map(|axis| parts.header.value(&format!("{stem}_{axis}")) as u32);
    let arguments = parts
        .arguments
        .iter()
        .map(|(entry, name, type_name)| arguments::read(entry, name, type_name, platform, reading));
    let mut arguments: Vec<_> = arguments.collect::<Option<_>>()?;
    arguments::place(&mut arguments, platform);
    Some(Config {
        required_group: sizes("required_group"),
        group_hint: sizes("group_hint"),
        vector_hint: String::from_utf8_lossy(parts.vector_hint).into(),
        arguments,
        ..Config::default()
    })
}
