//! What both formats do with arguments: numbers their resources, and works out their sizes.

use foldhash::HashSet;
use gfxisa_core::containers::Glossary;
use gfxisa_isa::containers::{CATALYST_VALUES, OPENCL2_SETUP_ARGUMENTS};

use super::{Platform, number_in, number_of};
use crate::{AddressSpace, Argument, ArgumentType};

/// The room of an argument in a Catalyst kernel's buffer is a multiple of this.
pub const SLOT: u64 = number_in(&CATALYST_VALUES, "slot") as u64;

/// The numbers that one kind of resource can have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pool {
    pub what: &'static str,
    /// The first that is handed out.
    pub first: u32,
    pub count: u32,
}

impl Pool {
    /// The one that `limits` has under the key `what`.
    pub fn of(limits: &Glossary, what: &'static str) -> Self {
        Self { what, first: 0, count: number_of(limits, what).unwrap_or(0) }
    }
}

/// Gives each argument that is in a pool, and has no number, the first that is free.
pub fn number(
    arguments: &mut [Argument],
    pool: impl Fn(&Argument) -> Option<Pool>,
) -> Result<(), String> {
    let mut taken = HashSet::default();
    for is_stated in [true, false] {
        for argument in arguments.iter_mut().filter(|it| it.resource.is_some() == is_stated) {
            let Some(pool) = pool(argument) else { continue };
            let free = || (pool.first..pool.count).find(|&it| !taken.contains(&(pool, it)));
            let number = argument.resource.or_else(free).filter(|&it| it < pool.count);
            let (name, what) = (name(argument).escape_debug(), pool.what.replace('_', " "));
            match number {
                None => {
                    return Err(format!(
                        "`{name}` needs one of the {} numbers for {what}",
                        pool.count
                    ));
                }
                Some(number) if !taken.insert((pool, number)) => {
                    return Err(format!(
                        "`{name}` has the number {number}, as another of its {what} does"
                    ));
                }
                Some(_) => argument.resource = number,
            }
        }
    }
    Ok(())
}

pub fn name(argument: &Argument) -> &str {
    argument.name.as_deref().unwrap_or_default()
}

pub fn type_name(argument: &Argument) -> &str {
    argument.type_name.as_deref().unwrap_or_default()
}

pub fn type_of(argument: &Argument) -> ArgumentType {
    argument.value_type.unwrap_or(ArgumentType::Void)
}

pub fn is_used(argument: &Argument) -> bool {
    argument.is_used != Some(false)
}

pub fn points_to(argument: &Argument, space: AddressSpace) -> bool {
    type_of(argument) == ArgumentType::Pointer && argument.address_space == Some(space)
}

/// The size of a number or a vector, in which three elements take the room of four.
pub fn number_size(of: ArgumentType, least_element: u64) -> Option<u64> {
    let ArgumentType::Number(scalar, count) = of else { return None };
    Some(scalar.size().max(least_element) * u64::from(count.next_power_of_two()))
}

/// The type that a name in the source stands for.
pub fn type_named(name: &str) -> Option<ArgumentType> {
    match name {
        "clk_event_t" => Some(ArgumentType::Event),
        "queue_t" | "sampler_t" => ArgumentType::from_name(name.trim_end_matches("_t")),
        "pointer" | "sampler" | "queue" | "clkevent" | "counter64" => None,
        _ => ArgumentType::from_name(name).filter(|_| !name.starts_with("half")),
    }
}

/// Fills in the kind of an argument that was read, and its size unless it is a structure.
pub fn complete(argument: &mut Argument, platform: Platform) {
    let hidden =
        OPENCL2_SETUP_ARGUMENTS.on(u128::MAX).find(|it| it.1.first() == Some(&name(argument)));
    let kind = match type_of(argument) {
        _ if let Some((kind, _)) = hidden => kind,
        _ if points_to(argument, AddressSpace::Local) => "dynamic_shared_pointer",
        ArgumentType::Pointer | ArgumentType::Event => "global_buffer",
        ArgumentType::Image(_) => "image",
        ArgumentType::Sampler => "sampler",
        ArgumentType::Pipe => "pipe",
        ArgumentType::Queue => "queue",
        ArgumentType::Counter32 | ArgumentType::Counter64 => "counter",
        _ => "by_value",
    };
    argument.kind = kind.into();
    if type_of(argument) != ArgumentType::Structure {
        argument.size = number_size(type_of(argument), 1).unwrap_or(platform.address_size());
    }
}
