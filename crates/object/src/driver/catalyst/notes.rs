//! A Catalyst kernel's CAL notes: lists of words, of which `proginfo` sets the kernel up.

use foldhash::HashMap;
use gfxisa_isa::containers::{
    CAL_NOTES, CAL_UAV, CATALYST_IMAGES, CATALYST_LOCAL_BLOCK, CATALYST_LOCAL_LIMIT,
    CATALYST_USER_DATA, COMPUTE_PGM_RSRC2, DRIVER_SCALAR_LIMIT, PROGRAM_INFO,
};

use super::metadata::{
    BUFFER_COUNT, CONSTANTS_ID, FIRST_CONSTANT_BUFFER, PRINTF_ID, is_buffer, is_image, room,
    sampler_arguments,
};
use super::{CONSTANTS_AS_BUFFERS, SHORT_USER_DATA, constant};
use crate::driver::amendment::{Entry, Value};
use crate::driver::config::{RSRC2, VECTOR_LIMIT, blank_words};
use crate::driver::resources::{SLOT, is_used, points_to, type_of};
use crate::driver::{
    Config, Context, Platform, Reading, Setting, fixed, name_of, number, number_of, padded, words,
};
use crate::hsa::descriptor::LDS_BLOCKS;
use crate::{Access, AddressSpace, Argument, ArgumentType, Descriptor};

const OWNER: &[u8; 8] = b"ATI CAL\0";
const WORD: u32 = size_of::<u32>() as u32;
const MOST_USER_DATA: usize = fixed(&CATALYST_USER_DATA) as usize;
const LOCAL_LIMIT: u32 = fixed(&CATALYST_LOCAL_LIMIT);
const LOCAL_BLOCK: u32 = fixed(&CATALYST_LOCAL_BLOCK);
const USUAL_GROUP: [u32; 3] = [constant("usual_group"), 0, 0];
/// In slots: a constant buffer of unknown size, and the one that holds the grid's sizes.
const LARGEST_CONSTANT_BUFFER: u32 = constant("most_slots");
const GRID_BUFFER: u32 = constant("grid_slots");
const USUAL_USER_REGISTERS: u32 = constant("usual_user_registers");
/// What a `cal_uav` holds.
const IMAGE: u64 = constant("uav_image") as u64;
const BUFFER: u64 = constant("uav_buffer") as u64;
const IMAGE_DIMENSIONS: u64 = constant("image_dimensions") as u64;
const OLD_IMAGE_FORMAT: u64 = constant("old_image_format") as u64;

/// What stands before a note's body of `size` bytes. Unlike other notes, it has no padding.
pub fn note_header(kind: u32, size: u64) -> Vec<u8> {
    [&bytes_of(&[OWNER.len() as u32, size as u32, kind]), &OWNER[..]].concat()
}

fn note(kind: u32, body: &[u8]) -> Vec<u8> {
    [&note_header(kind, body.len() as u64), body].concat()
}

/// The type and body of each note, if `bytes` are nothing else.
pub fn split_notes(mut bytes: &[u8]) -> Option<Vec<(u32, &[u8])>> {
    let mut notes = Vec::new();
    while !bytes.is_empty() {
        let (header, rest) = bytes.split_at_checked(3 * WORD as usize)?;
        let [8, size, kind] = words(header)[..] else { return None };
        let (body, rest) = rest.strip_prefix(OWNER)?.split_at_checked(size as usize)?;
        notes.push((kind, body));
        bytes = rest;
    }
    Some(notes)
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn key(name: &str) -> u32 {
    number_of(&PROGRAM_INFO, name).unwrap_or(0)
}

pub fn user_registers(config: &Config) -> u32 {
    config
        .user_data
        .iter()
        .map(|&[.., first, count]| first.saturating_add(count))
        .max()
        .unwrap_or(0)
}

fn with_resource<'a>(
    config: &'a Config,
    wanted: impl Fn(&Argument) -> bool + 'a,
) -> impl DoubleEndedIterator<Item = (u32, &'a Argument)> {
    config.arguments.iter().filter(move |it| wanted(it)).map(|it| (it.resource.unwrap_or(0), it))
}

/// A bit for each resource that the kernel uses. Images have theirs by their order.
fn used_resources(config: &Config, platform: Platform) -> Vec<u32> {
    let images = (0..).zip(with_resource(config, |it| is_image(it, Access::WriteOnly)));
    let images = images.map(|(order, (_, image))| (order, image));
    let arguments = images.chain(with_resource(config, move |it| is_buffer(it, platform)));
    let printf = config.values.get(&Setting::PrintfId).copied().unwrap_or(PRINTF_ID);
    let has_constants =
        config.has(Setting::UsesConstants) && platform.driver >= CONSTANTS_AS_BUFFERS;
    let own = [
        (config.get(Setting::ConstantsId), has_constants),
        (printf, config.has(Setting::UsesPrintf)),
    ];
    let mut mask = vec![0; (BUFFER_COUNT / u32::BITS) as usize];
    for (bit, is_set) in arguments.map(|(bit, it)| (bit, is_used(it))).chain(own) {
        mask.get_mut((bit / u32::BITS) as usize)
            .into_iter()
            .for_each(|it| *it |= u32::from(is_set) << (bit % u32::BITS));
    }
    mask
}

fn writable(config: &Config, platform: Platform) -> Vec<u32> {
    let is_old = platform.driver < SHORT_USER_DATA;
    let entry = |resource: u32, kind: u64, more: &[(&str, u64)]| {
        let entry = Descriptor::with_defaults(&CAL_UAV, platform.target);
        words(entry.with(&[("resource", resource.into()), ("kind", kind)]).with(more).bytes())
    };
    let wanted =
        |it: &Argument| is_image(it, Access::WriteOnly) || points_to(it, AddressSpace::Global);
    // Older drivers list images, then the buffer of printf, then the others.
    let mut entries: Vec<(u8, Vec<u32>)> = with_resource(config, wanted)
        .map(|(resource, argument)| match type_of(argument) {
            ArgumentType::Image(shape) if is_old => {
                let dimensions = CATALYST_IMAGES.words(shape.name(), u128::MAX).last();
                let dimensions = dimensions.and_then(|it| number(it)).unwrap_or(0).into();
                (
                    0,
                    entry(
                        resource,
                        IMAGE,
                        &[("dimensions", dimensions), ("format", OLD_IMAGE_FORMAT)],
                    ),
                )
            }
            ArgumentType::Image(_) => {
                (0, entry(resource, IMAGE, &[("dimensions", IMAGE_DIMENSIONS)]))
            }
            _ => (2, entry(resource, BUFFER, &[])),
        })
        .collect();
    if config.has(Setting::UsesPrintf) {
        entries.push((1, entry(config.get(Setting::UavId), if is_old { BUFFER } else { 0 }, &[])));
    }
    entries.sort_by_key(|&(rank, _)| is_old.then_some(rank));
    entries.into_iter().flat_map(|(_, words)| words).collect()
}

/// The number of each constant buffer, and its size in slots where the driver gives that.
fn constant_buffers(config: &Config, context: &Context<'_>) -> Vec<u32> {
    let slots = |bytes: u64| bytes.div_ceil(SLOT) as u32;
    let has_own = context.constants > 0 && context.platform.driver < CONSTANTS_AS_BUFFERS;
    let own = has_own.then(|| [FIRST_CONSTANT_BUFFER, slots(context.constants as u64)]);
    let fixed = [[0, GRID_BUFFER], [1, slots(config.arguments.iter().map(room).sum())]];
    let passed =
        with_resource(config, |it| points_to(it, AddressSpace::Constant)).map(|(resource, it)| {
            [
                resource,
                it.buffer_limit.filter(|&size| size > 0).map_or(LARGEST_CONSTANT_BUFFER, slots),
            ]
        });
    if context.platform.driver < SHORT_USER_DATA {
        fixed.into_iter().chain(own).chain(passed).rev().flatten().collect()
    } else {
        fixed.into_iter().chain(passed).chain(own).flat_map(|[resource, _]| [resource, 0]).collect()
    }
}

fn program_info(config: &Config, platform: Platform, used: &[u32]) -> Vec<u32> {
    let has_local_arguments = config.arguments.iter().any(|it| points_to(it, AddressSpace::Local));
    let local = if has_local_arguments { LOCAL_LIMIT } else { config.get(Setting::LocalSize) };
    let loaded =
        Some(user_registers(config)).filter(|&count| count > 0).unwrap_or(USUAL_USER_REGISTERS);
    let header = config.program_words(platform, loaded, local);
    let mut user_data = config.user_data.concat();
    if platform.driver < SHORT_USER_DATA {
        user_data.resize(MOST_USER_DATA * 4, 0);
    }
    let group =
        if config.required_group.contains(&0) { USUAL_GROUP } else { config.required_group };
    let entries: [(&str, &[u32]); 18] = [
        ("user_data_count", &[config.user_data.len() as u32]),
        ("user_data", &user_data),
        ("vector_count", &[config.get(Setting::VectorCount)]),
        ("scalar_count", &[config.get(Setting::ScalarCount)]),
        ("scalar_limit", &[platform.figure(&DRIVER_SCALAR_LIMIT) - config.aside(platform)]),
        ("vector_limit", &[VECTOR_LIMIT]),
        ("float_mode", &[config.get(Setting::FloatMode)]),
        ("ieee_mode", &[config.get(Setting::Ieee)]),
        ("scratch_words", &[config.get(Setting::ScratchSize).div_ceil(WORD)]),
        ("pgm_rsrc2", &[header.value(RSRC2) as u32]),
        ("group_size", &group),
        ("ordered_append", &[0]),
        ("first_uav_mask", &used[..1]),
        ("uav_mask", used),
        ("waves_per_simd", &[1]),
        ("wave_size", &[header.wave_size().lanes()]),
        ("local_limit", &[LOCAL_LIMIT]),
        ("local_size", &[header.value(LDS_BLOCKS) as u32 * LOCAL_BLOCK]),
    ];
    let pairs = entries.into_iter().flat_map(|(name, values)| (key(name)..).zip(values));
    pairs.flat_map(|(key, &value)| [key, value]).collect()
}

/// `config` must be settled.
pub fn write(config: &Config, context: &Context<'_>) -> Result<Vec<u8>, String> {
    let (platform, used) = (context.platform, used_resources(config, context.platform));
    if config.user_data.len() > MOST_USER_DATA || user_registers(config) as usize > MOST_USER_DATA {
        return Err(format!("its user data must fit {MOST_USER_DATA} entries and registers"));
    }
    let body = |name: &str| match name {
        "inputs" => {
            let images =
                0..with_resource(config, |it| is_image(it, Access::ReadOnly)).count() as u32;
            if platform.driver < SHORT_USER_DATA {
                images.rev().collect()
            } else {
                images.collect()
            }
        }
        "uav" => writable(config, platform),
        "condout" => vec![config.get(Setting::ConditionalOutput)],
        "earlyexit" => vec![config.get(Setting::EarlyExit)],
        "constantbuffers" => constant_buffers(config, context),
        "inputsamplers" => {
            let passed = sampler_arguments(config).count() as u32;
            (passed..).take(config.samplers.len()).chain(0..passed).flat_map(|it| [0, it]).collect()
        }
        "scratchbuffers" => vec![config.get(Setting::ScratchSize).div_ceil(WORD)],
        "proginfo" => program_info(config, platform, &used),
        "uavmailboxsize" => vec![0],
        "uavopmask" => used.clone(),
        _ => Vec::new(),
    };
    let names = CAL_NOTES.on(u128::MAX).map(|(name, _)| name);
    Ok(names
        .flat_map(|name| note(number_of(&CAL_NOTES, name).unwrap_or(0), &bytes_of(&body(name))))
        .collect())
}

/// Adds what the notes say to what the metadata has said.
pub fn read(config: &mut Config, bytes: &[u8], platform: Platform, reading: Reading) -> Option<()> {
    let notes = split_notes(bytes)?;
    let body = |name: &str| {
        let own = notes.iter().rfind(|&&(kind, _)| Some(kind) == number_of(&CAL_NOTES, name));
        own.map(|(_, body)| words(body)).unwrap_or_default()
    };
    let pairs =
        |name: &str| body(name).as_chunks().0.iter().map(|&[key, value]| (key, value)).collect();
    let (info, sizes): (HashMap<u32, u32>, HashMap<u32, u32>) =
        (pairs("proginfo"), pairs("constantbuffers"));
    let at =
        |name: &str, index: u32| info.get(&key(name).wrapping_add(index)).copied().unwrap_or(0);
    let first = |name: &str| body(name).first().copied().unwrap_or(0);
    config.read_program_words(
        &blank_words(platform).with(&[(RSRC2, at("pgm_rsrc2", 0).into())]),
        reading,
    );
    let has_bit = |bit: u32| at("first_uav_mask", 0) >> (bit % u32::BITS) & 1 != 0;
    let is_new = platform.driver >= CONSTANTS_AS_BUFFERS;
    config.values.extend([
        (Setting::VectorCount, at("vector_count", 0).min(VECTOR_LIMIT)),
        (Setting::ScalarCount, at("scalar_count", 0)),
        (Setting::FloatMode, at("float_mode", 0) & 0xff),
        (Setting::Ieee, (at("ieee_mode", 0) != 0).into()),
        (Setting::ScratchSize, first("scratchbuffers").saturating_mul(WORD)),
        (Setting::ConditionalOutput, first("condout")),
        (Setting::EarlyExit, first("earlyexit")),
        (Setting::UsesConstants, (is_new && has_bit(CONSTANTS_ID)).into()),
    ]);
    if reading == Reading::Clrx {
        let unused =
            config.values.get(&Setting::UavId).map(|&own| if is_new { own } else { PRINTF_ID });
        config.set(Setting::UavId, unused.filter(|&bit| !has_bit(bit)).unwrap_or(0));
    }
    let count = at("user_data_count", 0).min(MOST_USER_DATA as u32);
    config.user_data =
        (0..count).map(|entry| [0, 1, 2, 3].map(|it| at("user_data", 4 * entry + it))).collect();
    let mut images = 0..;
    for argument in &mut config.arguments {
        let resource = argument.resource.unwrap_or(0);
        if is_buffer(argument, platform) {
            argument.is_used =
                Some(at("uav_mask", resource / u32::BITS) >> (resource % u32::BITS) & 1 != 0);
        } else if is_image(argument, Access::WriteOnly) {
            argument.is_used = images.next().map(has_bit);
        } else if points_to(argument, AddressSpace::Constant) && platform.driver < SHORT_USER_DATA {
            argument.buffer_limit = sizes.get(&resource).map(|&slots| u64::from(slots) * SLOT);
        }
    }
    Some(())
}

/// The name of a key in `proginfo`, with its place if it is in a list.
fn info_name(wanted: u32) -> String {
    let named = PROGRAM_INFO.on(u128::MAX).find_map(|(name, keys)| {
        let (first, last) = (number(keys.first()?)?, number(keys.last()?)?);
        let suffix =
            if first == last { String::new() } else { format!(".{}", wanted.wrapping_sub(first)) };
        (first..=last).contains(&wanted).then(|| format!("{name}{suffix}"))
    });
    named.unwrap_or_else(|| format!("key.{wanted:#x}"))
}

/// Each note with its words as text. `proginfo` has an entry for each of its own instead, and for each
/// field of `PGM_RSRC2`.
pub fn note_entries(bytes: &[u8], platform: Platform) -> Option<Vec<Entry>> {
    let mut entries = Vec::new();
    for (kind, body) in split_notes(bytes)? {
        let name = name_of(&CAL_NOTES, kind).map_or_else(|| format!("note.{kind}"), String::from);
        let (text, pairs) =
            if name == "proginfo" { (Vec::new(), words(body)) } else { (words(body), Vec::new()) };
        let text: Vec<String> = text.iter().map(u32::to_string).collect();
        entries.push((name, Value::Text(text.join(" ").into())));
        for &[own, value] in pairs.as_chunks().0 {
            let mut rest = padded(&COMPUTE_PGM_RSRC2, platform.target, &value.to_le_bytes());
            let fields: Vec<(&str, u64)> =
                rest.fields().filter(|_| own == key("pgm_rsrc2")).collect();
            fields.iter().for_each(|(name, _)| rest.set(name, 0));
            entries.push((info_name(own), Value::Number(words(rest.bytes())[0].into())));
            entries.extend(
                fields.into_iter().map(|(name, value)| (name.into(), Value::Number(value))),
            );
        }
    }
    Some(entries)
}

pub fn notes_from(entries: &[Entry], platform: Platform) -> Result<Vec<u8>, String> {
    let (mut notes, rsrc2) = (Vec::new(), padded(&COMPUTE_PGM_RSRC2, platform.target, &[]));
    let mut add = |(name, value): &Entry| {
        let (stem, index) = name
            .split_once('.')
            .map_or(Some((name.as_str(), 0)), |(stem, index)| Some((stem, number(index)?)))?;
        match value {
            Value::Text(text) => {
                let body = str::from_utf8(text)
                    .ok()?
                    .split_whitespace()
                    .map(number)
                    .collect::<Option<Vec<u32>>>()?;
                notes.push((
                    if stem == "note" { index } else { number_of(&CAL_NOTES, name)? },
                    body,
                ));
            }
            Value::Number(value) if let Some(field) = rsrc2.field(name) => {
                *notes.last_mut()?.1.last_mut()? |=
                    (*value <= field.max()).then(|| (*value as u32) << field.start)?;
            }
            Value::Number(value) => {
                let first = if stem == "key" { 0 } else { number_of(&PROGRAM_INFO, stem)? };
                notes
                    .last_mut()?
                    .1
                    .extend([first.checked_add(index)?, u32::try_from(*value).ok()?]);
            }
        }
        Some(())
    };
    for entry in entries {
        add(entry).ok_or_else(|| {
            format!("its notes have no place for this `{}`", entry.0.escape_debug())
        })?;
    }
    Ok(notes.iter().flat_map(|(kind, body)| note(*kind, &bytes_of(body))).collect())
}
