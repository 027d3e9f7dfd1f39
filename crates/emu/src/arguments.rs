//! Checks a launch's arguments against the kernel's, and lays them out with the hidden ones.

use gfxisa_object::{Argument as Parameter, Kernel};

use crate::memory::{self, PRIVATE_APERTURE, Region, SHARED_APERTURE};
use crate::{Buffer, Error};

/// No kernel's arguments take more bytes than this.
const MOST_BYTES: u64 = 1 << 20;
/// Compilers load arguments in runs that may pass the last.
const SPARE_BYTES: u64 = 64;
/// The alignment of local memory, where the metadata names none.
const LOCAL_ALIGNMENT: u64 = 16;
/// The words in the names of OpenCL's plain scalar types.
const FLOAT_TYPES: [&str; 3] = ["half", "float", "double"];
const INTEGER_TYPES: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "signed", "unsigned"];

/// One of a kernel's arguments.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// The address of a buffer.
    Buffer(&'a Buffer),
    /// The address of this many bytes of each work-group's local memory.
    Local(u32),
    /// A value's bytes, lowest first. It fits any type of its size.
    Value(Vec<u8>),
    /// Likewise, but it is refused where the kernel takes a float.
    Integer(Vec<u8>),
    /// Likewise, but it is refused where the kernel takes an integer.
    Float(Vec<u8>),
}

macro_rules! values {
    ($kind:ident: $($ty:ty),*) => {$(
        impl From<$ty> for Argument<'_> {
            fn from(value: $ty) -> Self {
                Self::$kind(value.to_le_bytes().into())
            }
        }
    )*};
}

values!(Integer: u8, i8, u16, i16, u32, i32, u64, i64);
values!(Float: f32, f64);

impl<'a> From<&'a Buffer> for Argument<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl Argument<'_> {
    fn size(&self) -> u64 {
        match self {
            Self::Buffer(_) => 8,
            Self::Local(_) => 4,
            Self::Value(bytes) | Self::Integer(bytes) | Self::Float(bytes) => bytes.len() as u64,
        }
    }

    /// What the metadata calls a parameter that takes it.
    fn kind(&self) -> &'static str {
        match self {
            Self::Buffer(_) => "global_buffer",
            Self::Local(_) => "dynamic_shared_pointer",
            Self::Value(_) | Self::Integer(_) | Self::Float(_) => "by_value",
        }
    }
}

fn describe(kind: &str, size: u64) -> String {
    match kind {
        "global_buffer" => "a buffer".into(),
        "dynamic_shared_pointer" => "local memory".into(),
        "by_value" if size == 1 => "a value of 1 byte".into(),
        "by_value" => format!("a value of {size} bytes"),
        other => format!("`{}`", other.escape_debug()),
    }
}

fn own_parameters(kernel: &Kernel) -> Option<Vec<&Parameter>> {
    Some(kernel.arguments()?.iter().filter(|parameter| !parameter.is_hidden()).collect())
}

fn refusal(kernel: &Kernel, problem: String) -> Error {
    let parameters = own_parameters(kernel).unwrap_or_default().into_iter().map(|parameter| {
        let source = [&parameter.type_name, &parameter.name].into_iter().flatten();
        let source: Vec<String> = source.map(|word| word.escape_debug().to_string()).collect();
        let taken = describe(&parameter.kind, parameter.size);
        if source.is_empty() { taken } else { format!("{}: {taken}", source.join(" ")) }
    });
    let signature =
        format!("{}({})", kernel.name().escape_debug(), parameters.collect::<Vec<_>>().join(", "));
    Error::Arguments { problem, signature }
}

/// The arguments as the kernel finds them.
pub(crate) struct Laid<'a> {
    pub bytes: Vec<u8>,
    /// Each buffer, with its name for messages.
    pub buffers: Vec<(&'a Buffer, String)>,
    /// The local memory of a work-group, with every dynamic part.
    pub local_bytes: u64,
}

/// The sizes of a launch, which the hidden arguments repeat.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub grid: [u32; 3],
    pub group: [u32; 3],
}

impl Shape {
    pub fn dimensions(&self) -> u64 {
        (1..3)
            .rfind(|&axis| self.grid[axis] > 1 || self.group[axis] > 1)
            .map_or(1, |axis| axis as u64 + 1)
    }

    /// What the runtime passes for a hidden argument. Those that serve `printf` and the like are null.
    fn hidden(&self, kind: &str, dynamic_local: u64) -> u64 {
        let axis = ["_x", "_y", "_z"]
            .iter()
            .zip(0..)
            .find_map(|(end, axis)| Some((kind.strip_suffix(end)?, axis)));
        let (name, axis) = axis.unwrap_or((kind, 0));
        let (grid, group) = (u64::from(self.grid[axis]), u64::from(self.group[axis]));
        match name {
            "hidden_block_count" => grid / group,
            "hidden_group_size" => group,
            "hidden_remainder" => grid % group,
            "hidden_grid_dims" => self.dimensions(),
            "hidden_dynamic_lds_size" => dynamic_local,
            "hidden_private_base" => PRIVATE_APERTURE >> 32,
            "hidden_shared_base" => SHARED_APERTURE >> 32,
            "hidden_queue_ptr" => Region::Queue.address(),
            _ => 0,
        }
    }
}

/// `extra_local` is the local memory that no argument names.
pub(crate) fn lay_out<'a>(
    kernel: &Kernel,
    arguments: &[Argument<'a>],
    shape: Shape,
    extra_local: u32,
) -> Result<Laid<'a>, Error> {
    let parameters = own_parameters(kernel);
    if let Some(parameters) = &parameters {
        check(parameters, arguments).map_err(|problem| refusal(kernel, problem))?;
    }
    let fixed_local = kernel.descriptor().get("group_segment_fixed_size").unwrap_or(0);
    let mut laid = Laid {
        bytes: Vec::new(),
        buffers: Vec::new(),
        local_bytes: fixed_local + u64::from(extra_local),
    };
    for (at, argument) in arguments.iter().enumerate() {
        let parameter = parameters.as_ref().map(|all| all[at]);
        let bytes = match argument {
            Argument::Value(bytes) | Argument::Integer(bytes) | Argument::Float(bytes) => {
                bytes.clone()
            }
            Argument::Buffer(buffer) => {
                let name = parameter
                    .and_then(|it| it.name.as_ref())
                    .map(|name| format!(" ({})", name.escape_debug()));
                let address = memory::buffer_address(laid.buffers.len());
                laid.buffers
                    .push((*buffer, format!("argument {}{}", at + 1, name.unwrap_or_default())));
                address
                    .ok_or_else(|| refusal(kernel, "there are too many buffers".into()))?
                    .to_le_bytes()
                    .into()
            }
            Argument::Local(size) => {
                let alignment =
                    parameter.and_then(|it| it.pointee_alignment).unwrap_or(LOCAL_ALIGNMENT);
                let start = laid.local_bytes.next_multiple_of(alignment.clamp(1, MOST_BYTES));
                laid.local_bytes = start + u64::from(*size);
                (start as u32).to_le_bytes().into()
            }
        };
        // Without metadata, each has its natural alignment.
        let natural =
            (laid.bytes.len() as u64).next_multiple_of(argument.size().next_power_of_two().min(8));
        laid.put(parameter.map_or(natural, |it| it.offset), &bytes)?;
    }
    for hidden in kernel.arguments().unwrap_or_default().iter().filter(|it| it.is_hidden()) {
        let value = shape.hidden(&hidden.kind, laid.local_bytes - fixed_local).to_le_bytes();
        laid.put(hidden.offset, &value[..hidden.size.min(8) as usize])?;
    }
    let end = kernel.descriptor().get("kernarg_size").unwrap_or(0).max(laid.bytes.len() as u64);
    laid.put(end, &[0; SPARE_BYTES as usize]).map(|()| laid)
}

fn check(parameters: &[&Parameter], arguments: &[Argument<'_>]) -> Result<(), String> {
    if parameters.len() != arguments.len() {
        return Err(format!("it takes {} argument(s), not {}", parameters.len(), arguments.len()));
    }
    for ((parameter, argument), number) in parameters.iter().zip(arguments).zip(1..) {
        let is_null = matches!(argument, Argument::Value(bytes) | Argument::Integer(bytes) if *bytes == [0; 8])
            && parameter.kind == "global_buffer";
        if (parameter.kind != argument.kind() || parameter.size != argument.size()) && !is_null {
            let (wanted, given) = (
                describe(&parameter.kind, parameter.size),
                describe(argument.kind(), argument.size()),
            );
            return Err(format!("argument {number} must be {wanted}, not {given}"));
        }
        let type_name = parameter.type_name.as_deref().unwrap_or_default();
        let is_among = |names: &[&str]| {
            !type_name.is_empty() && type_name.split(' ').all(|word| names.contains(&word))
        };
        match argument {
            Argument::Integer(_) if is_among(&FLOAT_TYPES) => {
                return Err(format!("argument {number} must be a float, not an integer"));
            }
            Argument::Float(_) if is_among(&INTEGER_TYPES) => {
                return Err(format!("argument {number} must be an integer, not a float"));
            }
            _ => {}
        }
    }
    Ok(())
}

impl Laid<'_> {
    fn put(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        let end = offset.saturating_add(bytes.len() as u64);
        if end > MOST_BYTES {
            return Err(Error::Size(format!(
                "the kernel's arguments take more than {MOST_BYTES} bytes"
            )));
        }
        self.bytes.resize(self.bytes.len().max(end as usize), 0);
        self.bytes[offset as usize..end as usize].copy_from_slice(bytes);
        Ok(())
    }
}
