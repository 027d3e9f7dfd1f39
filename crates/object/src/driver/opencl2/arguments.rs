//! An argument's record in an OpenCL 2.0 kernel's metadata.

use gfxisa_isa::containers::{OPENCL2_KINDS, OPENCL2_RESOURCES, OPENCL2_SPACES, OPENCL2_TYPES};

use super::{FULL_HEADERS, INNER_FILES, constant};
use crate::driver::resources::{self, Pool, SLOT, is_used, name, type_name, type_named, type_of};
use crate::driver::{Platform, Reading, name_of, number_of};
use crate::{Access, AddressSpace, Argument, ArgumentType, Descriptor, ImageShape, Scalar};

const PIPE_ALIGNMENT: u64 = constant("pipe_alignment");
const QUEUE_ALIGNMENT: u64 = constant("queue_alignment");
const OLD_QUEUE_ALIGNMENT: u64 = constant("old_queue_alignment");
/// Each use of a pointer has its place here, counted from 1.
const USES: [Access; 3] = [Access::ReadOnly, Access::WriteOnly, Access::ReadWrite];
/// Signed and unsigned numbers of one size.
const SIGNS: [(Scalar, Scalar); 4] = [
    (Scalar::Char, Scalar::UChar),
    (Scalar::Short, Scalar::UShort),
    (Scalar::Int, Scalar::UInt),
    (Scalar::Long, Scalar::ULong),
];

fn code(name: &str) -> u64 {
    number_of(&OPENCL2_TYPES, name).unwrap_or(0).into()
}

fn unsigned(scalar: Scalar) -> Scalar {
    SIGNS.into_iter().find(|it| it.0 == scalar).map_or(scalar, |it| it.1)
}

fn signed(scalar: Scalar) -> Scalar {
    SIGNS.into_iter().find(|it| it.1 == scalar).map_or(scalar, |it| it.0)
}

/// The arguments, each image and sampler with its number.
pub fn numbered(arguments: &[Argument]) -> Result<Vec<Argument>, String> {
    let mut arguments = arguments.to_vec();
    resources::number(&mut arguments, |it| {
        let what = match (type_of(it), it.access) {
            (ArgumentType::Sampler, _) => "samplers",
            (ArgumentType::Image(_), Some(Access::ReadOnly)) => "read_only_images",
            (ArgumentType::Image(_), Some(Access::WriteOnly)) => "write_only_images",
            (ArgumentType::Image(_), _) => "read_write_images",
            _ => return None,
        };
        Some(Pool::of(&OPENCL2_RESOURCES, what))
    })?;
    Ok(arguments)
}

/// How many elements a vector counts as.
fn elements(count: u8, platform: Platform) -> u64 {
    if platform.driver < INNER_FILES { count } else { count.next_power_of_two() }.into()
}

/// The room that it would take among a Catalyst kernel's arguments.
pub fn room(argument: &Argument, platform: Platform) -> u64 {
    match type_of(argument) {
        ArgumentType::Number(scalar, count) => scalar.size().max(4) * elements(count, platform),
        ArgumentType::Structure => argument.size,
        ArgumentType::Image(_) => 2 * SLOT,
        _ => 1,
    }
    .next_multiple_of(SLOT)
}

/// Gives each its offset in the buffer that the kernel gets, and returns the size of that. A structure
/// is passed by its address.
pub fn place(arguments: &mut [Argument], platform: Platform) -> u64 {
    arguments.iter_mut().fold(0, |end, argument| {
        let (alignment, count) = match type_of(argument) {
            ArgumentType::Number(scalar, count) => (scalar.size(), elements(count, platform)),
            _ => (platform.address_size(), 1),
        };
        argument.offset = end.next_multiple_of(alignment);
        argument.offset + alignment * count
    })
}

/// The code and alignment of what a pointer points to.
fn pointee(argument: &Argument, platform: Platform) -> Option<(u64, u64)> {
    let (name, size) = match argument.pointee? {
        ArgumentType::Void => (Scalar::UChar.name(), 1),
        ArgumentType::Number(scalar, count) => {
            (unsigned(scalar).name(), scalar.size() * elements(count, platform))
        }
        ArgumentType::Structure => ("structure", argument.pointee_size.unwrap_or(0)),
        ArgumentType::Pipe => ("pointer", SLOT),
        _ => return None,
    };
    Some((code(name), if size == 0 { 0 } else { size.next_power_of_two() }))
}

/// Fills in `entry`, but for the argument's offset.
pub fn write(
    argument: &Argument,
    entry: Descriptor,
    platform: Platform,
) -> Result<Descriptor, String> {
    let (is_old, resource) = (platform.driver < INNER_FILES, argument.resource.unwrap_or(0).into());
    let refusal = || {
        format!(
            "an OpenCL 2.0 binary has no place for the type of `{}`",
            name(argument).escape_debug()
        )
    };
    let uses = |access: Access| USES.iter().position(|&it| it == access).unwrap_or(0) as u64 + 1;
    let pointer = |(pointee, alignment): (u64, u64), space: AddressSpace, is_pipe: bool| {
        let access = match argument.actual_access {
            _ if is_old && !is_pipe => Access::ReadWrite,
            _ if !is_used(argument) => Access::ReadOnly,
            access => access.filter(|_| !is_pipe).unwrap_or(Access::ReadWrite),
        };
        vec![
            ("pointee", pointee),
            ("pointee_alignment", alignment),
            ("address_space", number_of(&OPENCL2_SPACES, space.name()).unwrap_or(0).into()),
            ("usage", uses(access)),
            ("is_pipe", is_pipe.into()),
        ]
    };
    let (kind, value_type, count, more) = match type_of(argument) {
        ArgumentType::Number(scalar, count) => {
            let keeps_sign = count == 1 && platform.driver >= FULL_HEADERS;
            (
                "value",
                if keeps_sign { scalar } else { unsigned(scalar) }.name(),
                elements(count, platform),
                vec![],
            )
        }
        ArgumentType::Structure => ("value", "structure", argument.size, vec![]),
        ArgumentType::Sampler => ("sampler", "", resource, vec![]),
        ArgumentType::Image(_) => (
            "image",
            argument.access.unwrap_or(Access::ReadWrite).name(),
            resource,
            vec![("pointee_alignment", 1)],
        ),
        ArgumentType::Queue => {
            let alignment = if is_old { OLD_QUEUE_ALIGNMENT } else { QUEUE_ALIGNMENT };
            ("queue", "queue", 1, vec![("pointee_alignment", alignment)])
        }
        ArgumentType::Pointer => {
            let target = pointee(argument, platform).ok_or_else(refusal)?;
            (
                "pointer",
                "pointer",
                1,
                pointer(target, argument.address_space.ok_or_else(refusal)?, false),
            )
        }
        ArgumentType::Pipe => (
            "pointer",
            "pointer",
            1,
            pointer((code("structure"), PIPE_ALIGNMENT), AddressSpace::Global, true),
        ),
        ArgumentType::Event => (
            "pointer",
            "pointer",
            1,
            pointer((code("queue"), QUEUE_ALIGNMENT), AddressSpace::Global, false),
        ),
        _ => return Err(refusal()),
    };
    Ok(entry.with(&more).with(&[
        ("name_length", name(argument).len() as u64),
        ("type_name_length", type_name(argument).len() as u64),
        ("count", count),
        ("buffer", (kind != "sampler").into()),
        ("value_type", code(value_type)),
        ("kind", number_of(&OPENCL2_KINDS, kind).unwrap_or(0).into()),
        ("is_const", argument.qualifiers.is_const.into()),
        ("is_volatile", argument.qualifiers.is_volatile.into()),
        ("is_restrict", argument.qualifiers.is_restrict.into()),
    ]))
}

fn scalar_in(entry: &Descriptor, field: &str) -> Option<Scalar> {
    Scalar::from_name(name_of(&OPENCL2_TYPES, entry.value(field) as u32)?)
}

/// The types that a pointer may point to, starting with the one that CLRX takes.
fn pointees(entry: &Descriptor, type_name: &str) -> Vec<ArgumentType> {
    let word = type_name.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next();
    let (scalar, size) = (scalar_in(entry, "pointee"), entry.value("pointee_alignment"));
    let plain = scalar.map(|it| ArgumentType::Number(signed(it), 1));
    let first = match () {
        () if type_name.is_empty() => plain.unwrap_or(ArgumentType::Number(Scalar::Float, 1)),
        () if !type_name.contains('*') => ArgumentType::Void,
        () => word.and_then(type_named).or(plain).unwrap_or(ArgumentType::Structure),
    };
    let vector = scalar.and_then(|it| {
        let count =
            [1, 2, 4, 8, 16].into_iter().find(|&count| u64::from(count) * it.size() == size)?;
        Some(ArgumentType::Number(it, count))
    });
    [first].into_iter().chain(vector).chain([ArgumentType::Structure]).collect()
}

/// What an entry may stand for, starting with what CLRX takes it for.
fn readings(entry: &Descriptor, plain: &Argument) -> Option<Vec<Argument>> {
    let (count, type_name) = (entry.value("count"), type_name(plain));
    let typed = |value_type: ArgumentType| {
        let has_resource = matches!(value_type, ArgumentType::Image(_) | ArgumentType::Sampler);
        let size = if value_type == ArgumentType::Structure { count } else { 0 };
        Argument {
            value_type: Some(value_type),
            resource: has_resource.then_some(count as u32),
            size,
            ..plain.clone()
        }
    };
    if let Some(usage) = entry.value("usage").checked_sub(1) {
        let access = USES.get(usage as usize).copied();
        if entry.value("is_pipe") != 0 {
            return Some(vec![Argument {
                is_used: Some(access == Some(Access::ReadWrite)),
                ..typed(ArgumentType::Pipe)
            }]);
        }
        if entry.value("pointee") == code("queue") && !type_name.contains('*') {
            return Some(vec![Argument { actual_access: access, ..typed(ArgumentType::Event) }]);
        }
        let space = AddressSpace::from_name(name_of(
            &OPENCL2_SPACES,
            entry.value("address_space") as u32,
        )?)?;
        let mut pointer = Argument {
            actual_access: access,
            address_space: Some(space),
            ..typed(ArgumentType::Pointer)
        };
        pointer.qualifiers.is_volatile = entry.value("is_volatile") != 0;
        pointer.qualifiers.is_restrict = entry.value("is_restrict") != 0;
        let alignment = entry.value("pointee_alignment");
        let with_pointee = |pointee: ArgumentType| Argument {
            pointee: Some(pointee),
            pointee_size: (pointee == ArgumentType::Structure).then_some(alignment),
            pointee_alignment: Some(alignment),
            ..pointer.clone()
        };
        return Some(pointees(entry, type_name).into_iter().map(with_pointee).collect());
    }
    let coded = match name_of(&OPENCL2_KINDS, entry.value("kind") as u32)? {
        "image" => {
            let access = USES.into_iter().find(|it| code(it.name()) == entry.value("value_type"));
            let shape = ImageShape::from_name(type_name).unwrap_or(ImageShape::Unknown);
            return Some(vec![Argument {
                access: Some(access?),
                ..typed(ArgumentType::Image(shape))
            }]);
        }
        "value" if entry.value("value_type") == code("structure") => vec![ArgumentType::Structure],
        "value" => {
            let (scalar, count) = (
                scalar_in(entry, "value_type")?,
                [1, 2, 3, 4, 8, 16].into_iter().find(|&it| u64::from(it) == count)?,
            );
            vec![ArgumentType::Number(signed(scalar), count), ArgumentType::Number(scalar, count)]
        }
        other => vec![ArgumentType::from_name(other).filter(|&it| it != ArgumentType::Pointer)?],
    };
    Some(type_named(type_name).into_iter().chain(coded).map(typed).collect())
}

pub fn read(
    entry: &Descriptor,
    name: &str,
    type_name: &str,
    platform: Platform,
    reading: Reading,
) -> Option<Argument> {
    let mut plain = Argument {
        name: Some(name.into()),
        type_name: Some(type_name.into()),
        ..Argument::default()
    };
    let is_pointer = entry.value("pointee") != 0 && entry.value("is_pipe") == 0;
    plain.qualifiers.is_const =
        entry.value("is_const") != 0 && (is_pointer || reading == Reading::Faithful);
    let mut all = readings(entry, &plain)?;
    let gives_entry = |it: &Argument| {
        write(it, entry.clone(), platform).is_ok_and(|own| own.bytes() == entry.bytes())
    };
    let best = all.iter().position(gives_entry).filter(|_| reading == Reading::Faithful);
    let mut argument = all.swap_remove(best.unwrap_or(0));
    match (type_of(&argument), reading) {
        (ArgumentType::Image(_), Reading::Faithful)
            if let Some(shape) = ImageShape::from_name(type_name.trim_end_matches("_t")) =>
        {
            argument.value_type = Some(ArgumentType::Image(shape));
        }
        // A pointer that is not used counts as read, and for the first drivers as written too.
        (ArgumentType::Pointer, Reading::Faithful) if platform.driver >= INNER_FILES => {
            argument.is_used =
                argument.actual_access.filter(|&it| it != Access::ReadOnly).map(|_| true);
        }
        (ArgumentType::Pipe, Reading::Clrx) => argument.actual_access = Some(Access::ReadOnly),
        _ => {}
    }
    resources::complete(&mut argument, platform);
    Some(argument)
}
