//! Reads the containers of AMD's GPU code. A [`Container`] describes the kernels and arguments of
//! any of them, and a [`CodeObject`] adds what an HSA runtime sees. [`find`] gets code objects out
//! of offload bundles and programs. `gfxisa-asm` lists, patches and assembles them.
//!
//! ```
//! # let source = ".p2align 8\nidle: s_endpgm\n.rodata\n.amdhsa_kernel idle
//! #     .amdhsa_next_free_vgpr 6\n.amdhsa_next_free_sgpr 0\n.end_amdhsa_kernel";
//! # let assembler = gfxisa_asm::Assembler::for_target("gfx900")?;
//! # let file = assembler.output(gfxisa_asm::Output::Container).assemble(source)?.code;
//! let object = gfxisa_object::CodeObject::read(&file)?;
//! let kernel = object.kernel("idle").ok_or("no such kernel")?;
//! assert_eq!(kernel.descriptor().vector_registers(), 8);
//! assert_eq!(kernel.isa().decode(object.code(kernel))?.to_string(), "s_endpgm");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
mod bundle;
mod chip;
#[doc(hidden)]
pub mod compact;
mod container;
#[doc(hidden)]
pub mod driver;
#[doc(hidden)]
pub mod elf;
mod error;
#[doc(hidden)]
pub mod facts;
#[doc(hidden)]
pub mod gallium;
#[doc(hidden)]
pub mod hsa;

pub use argument::{Access, AddressSpace, Argument, ArgumentType, ImageShape, Qualifiers, Scalar};
pub use bundle::{Found, find};
pub use chip::Chip;
pub use container::{Container, Format, KernelSummary};
pub use error::Error;
pub use hsa::code_object::{CodeObject, Kernel};
pub use hsa::descriptor::Descriptor;
pub use hsa::identity::{gfxip, target_with_gfxip};

/// No file or loaded image is made larger than this many bytes.
#[doc(hidden)]
pub const LARGEST_OUTPUT: u64 = 1 << 30;
