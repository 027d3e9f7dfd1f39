//! What all containers have in common.

use std::fmt;

use gfxisa_isa::Target;

use crate::driver::{Binary, catalyst, opencl2};
use crate::elf::{Raw, abi};
use crate::{Argument, Chip, CodeObject, Error, Kernel, gallium};

/// A kind of container. It prints as `AMD Catalyst binary` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// An HSA code object, as ROCm loads it.
    Hsa,
    /// A binary of AMD's Catalyst driver for OpenCL 1.2.
    Catalyst,
    /// A binary of AMD's drivers for OpenCL 2.0.
    OpenCl2,
    /// A binary of Mesa's Gallium driver.
    Gallium,
}

impl Format {
    /// The format of a file, by its content. A bundle has none: [`find`](crate::find) opens it.
    pub fn of(file: &[u8]) -> Result<Self, Error> {
        if gallium::is_module(file) {
            return Ok(Self::Gallium);
        }
        let header = Raw::new(file)?.summary();
        match header.machine {
            machine if machine == abi::EM_AMDGPU.0 => Ok(Self::Hsa),
            machine if opencl2::MACHINES.contains(&machine) => Ok(Self::OpenCl2),
            machine if catalyst::recognise(machine)? => Ok(Self::Catalyst),
            machine => Err(Error::Foreign(format!(
                "it is ELF for machine {machine}, and has no .hip_fatbin"
            ))),
        }
    }

    /// A word for it: `hsa`, `catalyst`, `opencl2` or `gallium`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hsa => "hsa",
            Self::Catalyst => "catalyst",
            Self::OpenCl2 => "opencl2",
            Self::Gallium => "gallium",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hsa => "HSA code object",
            Self::Catalyst => "AMD Catalyst binary",
            Self::OpenCl2 => "AMD OpenCL 2.0 binary",
            Self::Gallium => "Mesa Gallium binary",
        })
    }
}

/// What a container of any format says of its kernels.
///
/// ```no_run
/// let container = gfxisa_object::Container::read(&std::fs::read("kernels.clo")?)?;
/// for argument in container.kernels[0].arguments.iter().flatten() {
///     println!("{:?} has {} bytes", argument.name, argument.size);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Container {
    /// Its format.
    pub format: Format,
    /// Its target. A Gallium binary has one only from [`Self::read_with_fallback`].
    pub target: Option<Target>,
    /// The [name](Chip::name) of its chip, where the format knows chips and not processors.
    pub chip: Option<&'static str>,
    /// Whether it is of the 32-bit kind of its format.
    pub is_32_bit: bool,
    /// The driver that it is for, as 191205 for 1912.5. For OpenCL 2.0 and Gallium, that is the
    /// first one that writes such a file.
    pub driver_version: Option<u32>,
    /// Its kernels.
    pub kernels: Vec<KernelSummary>,
}

/// A kernel in a [`Container`]. What that does not say is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelSummary {
    /// Its name.
    pub name: String,
    /// The bytes of its code.
    pub code_size: u64,
    /// How many vector registers a work-item gets. Catalyst and OpenCL 2.0 binaries state the count,
    /// and the others only whole blocks.
    pub vector_registers: Option<u32>,
    /// How many scalar registers a wave gets, with VCC and its like.
    pub scalar_registers: Option<u32>,
    /// The bytes of local memory that a work-group gets, besides those of its arguments.
    pub lds_size: Option<u64>,
    /// The bytes of scratch memory that a work-item gets.
    pub scratch_size: Option<u64>,
    /// The size that its work-groups must have.
    pub required_group: Option<[u64; 3]>,
    /// Its arguments, with the hidden ones, if the container describes them.
    pub arguments: Option<Vec<Argument>>,
}

impl Container {
    /// Reads a file of any format.
    pub fn read(file: &[u8]) -> Result<Self, Error> {
        Self::read_any(file, None)
    }

    /// As [`Self::read`], with the chip or target to assume if the file leaves that open: a Gallium
    /// binary names none, and an OpenCL 2.0 binary only its generation for certain.
    pub fn read_with_fallback(file: &[u8], chip: impl Into<Chip>) -> Result<Self, Error> {
        Self::read_any(file, Some(chip.into()))
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Option<&KernelSummary> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    fn read_any(file: &[u8], chip: Option<Chip>) -> Result<Self, Error> {
        match Format::of(file)? {
            Format::Hsa => Ok(Self::from(&CodeObject::read(file)?)),
            Format::Catalyst | Format::OpenCl2 => {
                Ok(Binary::read_with(file, chip, None)?.summary())
            }
            Format::Gallium => {
                Ok(gallium::Binary::read(file, None)?.summary(chip.map(Chip::target)))
            }
        }
    }
}

impl From<&CodeObject> for Container {
    fn from(object: &CodeObject) -> Self {
        let kernel = |kernel: &Kernel| KernelSummary {
            name: kernel.name().into(),
            code_size: kernel.code_size(),
            vector_registers: Some(kernel.descriptor().vector_registers()),
            scalar_registers: kernel.descriptor().scalar_registers(),
            lds_size: kernel.descriptor().get("group_segment_fixed_size"),
            scratch_size: kernel.descriptor().get("private_segment_fixed_size"),
            required_group: kernel.required_group(),
            arguments: kernel.arguments().map(Vec::from),
        };
        Self {
            format: Format::Hsa,
            target: Some(object.target()),
            chip: None,
            is_32_bit: false,
            driver_version: None,
            kernels: object.kernels().iter().map(kernel).collect(),
        }
    }
}
