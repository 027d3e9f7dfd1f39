//! A Catalyst kernel's metadata: lines of text, each a semicolon and fields with colons between them.

use gfxisa_isa::containers::{self as spec, CATALYST_IMAGES, CATALYST_RESOURCES};

use super::{
    CONSTANTS_AS_BUFFERS, EXACT_PRIVATE_SIZE, LAST_WITH_OPTIONAL_UAV, PRINTF_ALWAYS,
    SHORT_USER_DATA, constant,
};
use crate::driver::config::MOST_ARGUMENTS;
use crate::driver::resources::{
    self, Pool, SLOT, is_used, name, number_size, points_to, type_name, type_of,
};
use crate::driver::{Config, Context, Platform, Reading, Setting, fixed};
use crate::{Access, AddressSpace, Argument, ArgumentType, ImageShape, Scalar};

const FIRST_KERNEL_ID: usize = constant("first_kernel_id") as usize;
const REVISIONS: [u32; 2] = [constant("old_revision"), constant("revision")];
/// The bytes that describe an image.
const IMAGE_SIZE: u64 = constant("image_size") as u64;
const PRIVATE_ID: u32 = fixed(&spec::CATALYST_PRIVATE_ID);
pub const PRINTF_ID: u32 = fixed(&spec::CATALYST_PRINTF_ID);
pub const CONSTANTS_ID: u32 = fixed(&spec::CATALYST_CONSTANTS_ID);
const UNUSED_ID: u32 = fixed(&spec::CATALYST_UNUSED_ID);
/// Before constants were buffers, the first two constant buffers held sizes and arguments.
pub const FIRST_CONSTANT_BUFFER: u32 = constant("first_constant_buffer");
pub const BUFFER_COUNT: u32 = fixed(&spec::CATALYST_BUFFERS);

const ACCESSES: [(&str, Access); 3] =
    [("RO", Access::ReadOnly), ("WO", Access::WriteOnly), ("RW", Access::ReadWrite)];
const SIZES: [(&str, Setting); 3] = [
    ("uavprivate", Setting::PrivateSize),
    ("hwlocal", Setting::LocalSize),
    ("hwregion", Setting::RegionSize),
];
const IDS: [(&str, Setting); 4] = [
    ("uavid", Setting::UavId),
    ("printfid", Setting::PrintfId),
    ("cbid", Setting::ConstantsId),
    ("privateid", Setting::PrivateId),
];

fn word_for<T: PartialEq>(table: &[(&'static str, T)], value: &T) -> &'static str {
    table.iter().find(|(_, own)| own == value).map_or("", |(word, _)| word)
}

fn meaning<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(own, _)| *own == word).map(|&(_, value)| value)
}

/// Whether the kernel reaches it through the table of buffers.
pub fn is_buffer(argument: &Argument, platform: Platform) -> bool {
    points_to(argument, AddressSpace::Global)
        || points_to(argument, AddressSpace::Constant) && platform.driver >= CONSTANTS_AS_BUFFERS
}

/// Whether it is an image with this access.
pub fn is_image(argument: &Argument, access: Access) -> bool {
    matches!(type_of(argument), ArgumentType::Image(_)) && argument.access == Some(access)
}

/// The room that it takes among the arguments.
pub fn room(argument: &Argument) -> u64 {
    match type_of(argument) {
        ArgumentType::Structure => argument.size,
        ArgumentType::Image(_) => IMAGE_SIZE,
        other => number_size(other, size_of::<u32>() as u64).unwrap_or(1),
    }
    .next_multiple_of(SLOT)
}

/// A kernel that takes structures or counters copies arguments into private memory.
fn private_size(config: &Config, driver: u32) -> u32 {
    let is_copied =
        |it: &Argument| matches!(type_of(it), ArgumentType::Structure | ArgumentType::Counter32);
    let size = |it: &Argument| match type_of(it) {
        ArgumentType::Structure if driver >= EXACT_PRIVATE_SIZE => room(it),
        _ if driver >= EXACT_PRIVATE_SIZE => 0,
        other => 2 * number_size(other, 1).unwrap_or(1).next_multiple_of(SLOT),
    };
    let copies =
        config.arguments.iter().any(is_copied).then(|| config.arguments.iter().map(size).sum());
    u32::try_from(copies.unwrap_or(0)).unwrap_or(u32::MAX).max(config.get(Setting::ScratchSize))
}

/// The configuration with each number that the driver would pick.
pub fn settled(config: &Config, context: &Context<'_>) -> Result<Config, String> {
    let (mut config, platform) = (config.clone(), context.platform);
    let (driver, prints) = (platform.driver, config.has(Setting::UsesPrintf));
    let is_new = driver >= CONSTANTS_AS_BUFFERS;
    let has_buffers = prints || config.arguments.iter().any(|it| is_buffer(it, platform));
    let usual = [
        (Setting::PrivateSize, Some(private_size(&config, driver))),
        (
            Setting::UavId,
            if is_new {
                (has_buffers || driver > LAST_WITH_OPTIONAL_UAV).then_some(UNUSED_ID)
            } else {
                Some(PRINTF_ID)
            },
        ),
        (Setting::PrintfId, (is_new && (prints || driver >= PRINTF_ALWAYS)).then_some(PRINTF_ID)),
        (Setting::ConstantsId, is_new.then_some(CONSTANTS_ID)),
        (Setting::PrivateId, Some(PRIVATE_ID)),
    ];
    for (setting, value) in usual.into_iter().filter_map(|(setting, value)| Some((setting, value?)))
    {
        config.values.entry(setting).or_insert(value);
    }
    let unused = config.get(Setting::UavId);
    let is_idle = |it: &Argument| is_buffer(it, platform) && !is_used(it);
    for argument in config.arguments.iter_mut().filter(|it| is_idle(it)) {
        argument.resource.get_or_insert(unused);
    }
    let pool = |what: &'static str| Pool::of(&CATALYST_RESOURCES, what);
    resources::number(&mut config.arguments, |it| match type_of(it) {
        _ if is_buffer(it, platform) && (is_idle(it) || it.resource == Some(unused)) => None,
        _ if is_buffer(it, platform) => {
            Some(Pool { what: "buffers", first: unused.saturating_add(1), count: BUFFER_COUNT })
        }
        _ if points_to(it, AddressSpace::Constant) => {
            let first = FIRST_CONSTANT_BUFFER + u32::from(context.constants > 0);
            Some(Pool { first, ..pool("constant_buffers") })
        }
        _ if is_image(it, Access::ReadOnly) => Some(pool("read_only_images")),
        ArgumentType::Image(_) => Some(pool("writable_images")),
        ArgumentType::Counter32 => Some(pool("counters")),
        _ => None,
    })?;
    Ok(config)
}

fn scalar_word(scalar: Scalar) -> &'static str {
    if scalar.short_name().starts_with('f') { scalar.name() } else { scalar.short_name() }
}

fn pointer_fields(argument: &Argument, offset: u64, platform: Platform) -> Option<String> {
    let (element, size) = match (argument.pointee?, argument.pointee_size.unwrap_or(0)) {
        (ArgumentType::Void, _) => (scalar_word(Scalar::UChar), 1),
        (ArgumentType::Structure, 0) => ("opaque", size_of::<u32>() as u64),
        (ArgumentType::Structure, size) => ("struct", size),
        (number @ ArgumentType::Number(scalar, _), _) => {
            (scalar_word(scalar), number_size(number, 1)?)
        }
        _ => return None,
    };
    let space = match argument.address_space? {
        AddressSpace::Global => "uav",
        AddressSpace::Local => "hl",
        _ if platform.driver < CONSTANTS_AS_BUFFERS => "hc",
        _ => "c",
    };
    let is_only_read = argument.qualifiers.is_const
        || points_to(argument, AddressSpace::Constant)
        || argument.actual_access == Some(Access::ReadOnly);
    Some(format!(
        "{element}:1:1:{offset}:{space}:{}:{size}:{}:{}:{}",
        argument.resource.unwrap_or(1),
        if is_only_read { "RO" } else { "RW" },
        u8::from(argument.qualifiers.is_volatile),
        u8::from(argument.qualifiers.is_restrict),
    ))
}

fn argument_line(argument: &Argument, offset: u64, platform: Platform) -> Option<String> {
    let (name, resource) = (name(argument), argument.resource.unwrap_or(0));
    let value = |word: &str, count: u64| format!("value:{name}:{word}:{count}:1:{offset}");
    Some(match type_of(argument) {
        ArgumentType::Number(scalar, count) => value(scalar_word(scalar), count.into()),
        ArgumentType::Structure => value("struct", argument.size),
        ArgumentType::Sampler => value(scalar_word(Scalar::UInt), 1),
        ArgumentType::Pointer => {
            format!("pointer:{name}:{}", pointer_fields(argument, offset, platform)?)
        }
        ArgumentType::Image(shape) => {
            let (shape, access) = (
                CATALYST_IMAGES.word(shape.name(), u128::MAX)?,
                word_for(&ACCESSES, &argument.access?),
            );
            format!("image:{name}:{shape}:{access}:{resource}:1:{offset}")
        }
        ArgumentType::Counter32 => format!("counter:{name}:32:{resource}:1:{offset}"),
        _ => return None,
    })
}

pub fn sampler_arguments(config: &Config) -> impl Iterator<Item = &Argument> {
    config.arguments.iter().filter(|it| type_of(it) == ArgumentType::Sampler)
}

/// `config` must be [`settled`].
pub fn write(config: &Config, context: &Context<'_>) -> Result<String, String> {
    let (platform, id) = (context.platform, FIRST_KERNEL_ID + context.index);
    let mut lines = vec![
        format!("ARGSTART:__OpenCL_{}_kernel", context.name),
        format!("version:3:1:{}", REVISIONS[usize::from(platform.driver >= SHORT_USER_DATA)]),
        format!("device:{}", platform.chip.to_lowercase()),
        format!("uniqueid:{id}"),
    ];
    lines.extend(SIZES.map(|(word, setting)| format!("memory:{word}:{}", config.get(setting))));
    let [x, y, z] = config.required_group;
    lines.extend((config.required_group != [0; 3]).then(|| format!("cws:{x}:{y}:{z}")));
    let mut offset = 0;
    for (index, argument) in config.arguments.iter().enumerate() {
        lines.push(argument_line(argument, offset, platform).ok_or_else(|| {
            format!(
                "a Catalyst binary has no place for the type of `{}`",
                name(argument).escape_debug()
            )
        })?);
        lines.extend(
            argument.qualifiers.is_const.then(|| format!("constarg:{index}:{}", name(argument))),
        );
        offset += room(argument);
    }
    lines.extend((context.constants > 0).then(|| "memory:datareqd".into()));
    lines.push(format!("function:1:{id}"));
    let fixed = (sampler_arguments(config).count()..).zip(&config.samplers);
    lines
        .extend(fixed.map(|(number, value)| format!("sampler:unknown_{value}:{number}:1:{value}")));
    let passed = sampler_arguments(config).enumerate();
    lines.extend(passed.map(|(number, it)| format!("sampler:{}:{number}:0:0", name(it))));
    lines.extend((!platform.is_32_bit).then(|| "memory:64bitABI".into()));
    lines.extend(
        IDS.iter().filter_map(|(word, it)| Some(format!("{word}:{}", config.values.get(it)?))),
    );
    let types = config.arguments.iter().enumerate();
    lines.extend(types.map(|(index, it)| format!("reflection:{index}:{}", type_name(it))));
    lines.push(format!("ARGEND:__OpenCL_{}_kernel", context.name));
    Ok(lines.iter().flat_map(|line| [";", line, "\n"]).collect())
}

fn read_pointer(fields: &[&str], reading: Reading) -> Option<Argument> {
    let [element, _, _, offset, space, resource, size, access, flags @ ..] = fields else {
        return None;
    };
    let space = match *space {
        "uav" => AddressSpace::Global,
        "hl" => AddressSpace::Local,
        "hc" | "c" => AddressSpace::Constant,
        _ => return None,
    };
    let size: u32 = size.parse().ok()?;
    let (pointee, pointee_size) = match (*element, Scalar::with_short_name(element)) {
        ("opaque", _) => (ArgumentType::Structure, Some(0)),
        ("struct", _) => (ArgumentType::Structure, Some(size.into())),
        (_, Some(scalar)) if reading == Reading::Faithful => {
            let count =
                [2, 4, 8, 16].into_iter().find(|&it| u64::from(it) * scalar.size() == size.into());
            (ArgumentType::Number(scalar, count.unwrap_or(1)), None)
        }
        _ => (ArgumentType::Void, None),
    };
    let is_only_read = *access == "RO" && space == AddressSpace::Global;
    let mut argument = Argument {
        value_type: Some(ArgumentType::Pointer),
        pointee: Some(pointee),
        pointee_size,
        address_space: Some(space),
        resource: Some(resource.parse().ok()?).filter(|_| space != AddressSpace::Local),
        actual_access: (is_only_read && reading == Reading::Faithful).then_some(Access::ReadOnly),
        offset: offset.parse().ok()?,
        ..Argument::default()
    };
    argument.qualifiers.is_const = is_only_read && reading == Reading::Clrx;
    argument.qualifiers.is_volatile = flags.first() == Some(&"1");
    argument.qualifiers.is_restrict = flags.get(1) == Some(&"1");
    Some(argument)
}

fn read_argument(kind: &str, fields: &[&str], reading: Reading) -> Option<Argument> {
    let mut argument = Argument::default();
    let (value_type, offset) = match (kind, fields) {
        ("pointer", _) => return read_pointer(fields, reading),
        ("value", ["struct", size, _, offset, ..]) => {
            argument.size = size.parse::<u32>().ok()?.into();
            (ArgumentType::Structure, offset)
        }
        ("value", [element, count, _, offset, ..]) => {
            let count = if *count == "1" { "" } else { count };
            (
                ArgumentType::from_name(&format!(
                    "{}{count}",
                    Scalar::with_short_name(element)?.name()
                ))?,
                offset,
            )
        }
        ("image", [shape, access, resource, _, offset, ..]) => {
            (argument.access, argument.resource) =
                (Some(meaning(&ACCESSES, access)?), Some(resource.parse().ok()?));
            let (shape, _) =
                CATALYST_IMAGES.on(u128::MAX).find(|it| it.1.first() == Some(shape))?;
            (ArgumentType::Image(ImageShape::from_name(shape)?), offset)
        }
        ("counter", ["32", resource, _, offset, ..]) => {
            argument.resource = Some(resource.parse().ok()?);
            (ArgumentType::Counter32, offset)
        }
        _ => return None,
    };
    Some(Argument { value_type: Some(value_type), offset: offset.parse().ok()?, ..argument })
}

/// The name of a pointer's type tells more than its line does, such as `void` or a vector of three.
fn name_type(argument: &mut Argument, type_name: &str, platform: Platform, reading: Reading) {
    argument.type_name = Some(type_name.into());
    let named = type_name.strip_suffix(|_| true).and_then(resources::type_named);
    let named =
        named.or(type_name.starts_with("enum ").then_some(ArgumentType::Number(Scalar::UInt, 1)));
    let renamed = Argument { pointee: named, ..argument.clone() };
    let fits = match reading {
        Reading::Clrx => argument.pointee == Some(ArgumentType::Void),
        Reading::Faithful => {
            pointer_fields(&renamed, 0, platform) == pointer_fields(argument, 0, platform)
        }
    };
    if fits && named.is_some() && argument.pointee.is_some() {
        *argument = renamed;
    }
}

pub fn read(text: &str, platform: Platform, reading: Reading) -> Option<Config> {
    let (mut config, mut samplers) = (Config::default(), Vec::new());
    for line in text.lines().filter_map(|line| line.strip_prefix(';')) {
        let number = |text: &str| text.parse::<u32>().ok();
        let numbered = |text: &str| text.parse::<usize>().ok();
        match line.split(':').collect::<Vec<_>>()[..] {
            ["memory", word, size] if let Some(setting) = meaning(&SIZES, word) => {
                config.set(setting, number(size)?)
            }
            [word, id] if let Some(setting) = meaning(&IDS, word) => {
                config.set(setting, number(id)?)
            }
            ["cws", x, y, z] => config.required_group = [number(x)?, number(y)?, number(z)?],
            [kind @ ("value" | "pointer" | "image" | "counter"), name, ref fields @ ..] => {
                let argument = read_argument(kind, fields, reading)
                    .filter(|_| config.arguments.len() < MOST_ARGUMENTS)?;
                config.arguments.push(Argument { name: Some(name.into()), ..argument });
            }
            ["constarg", index, ..] => {
                let argument =
                    config.arguments.get_mut(numbered(index)?).filter(|it| it.pointee.is_some());
                argument
                    .into_iter()
                    .for_each(|it| (it.qualifiers.is_const, it.actual_access) = (true, None));
            }
            ["sampler", name, id, _, value] if name.starts_with("unknown_") => {
                samplers.push((number(id)?, number(value)?))
            }
            ["sampler", own, ..] => {
                let named =
                    config.arguments.iter_mut().rfind(|it| name(it) == own && it.pointee.is_none());
                named.into_iter().for_each(|it| it.value_type = Some(ArgumentType::Sampler));
            }
            ["reflection", index, ..] => {
                let type_name = line.splitn(3, ':').nth(2)?;
                name_type(
                    config.arguments.get_mut(numbered(index)?)?,
                    type_name,
                    platform,
                    reading,
                );
            }
            _ => {}
        }
    }
    samplers.sort_by_key(|&(id, _)| id);
    config.samplers = samplers.into_iter().map(|(_, value)| value).collect();
    for argument in &mut config.arguments {
        resources::complete(argument, platform);
        match type_of(argument) {
            ArgumentType::Image(_) => argument.size = IMAGE_SIZE,
            _ if argument.kind == "global_buffer" || argument.kind == "by_value" => {}
            _ => argument.size = size_of::<u32>() as u64,
        }
    }
    Some(config)
}
