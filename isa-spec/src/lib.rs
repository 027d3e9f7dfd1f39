//! A description of AMD's GPU instruction sets, with its loader and its checks.
//!
//! [`Spec::load`] reads a folder of TOML files, and [`Spec::load_xml`] one of AMD's XML files.
//! [`Spec::resolve`] works out every form of every operation on every processor, which is what
//! `gfxisa-codegen` takes. Each reports all that is wrong, every error with its file and line.
//!
//! ```
//! let spec = gfxisa_spec::Spec::load("data")?;
//! spec.resolve()?;
//! assert!(spec.operation_keys().any(|key| key == "v_add_f32"));
//! # Ok::<(), gfxisa_spec::Error>(())
//! ```
//!
//! With the feature `bundled` the crate carries gfxisa's own spec: `Spec::bundled` loads it, and
//! `copy_bundled` writes its files to a folder, to be edited.
//!
//! The files are the interface to a spec's contents, and so is the JSON that `gfxisa-codegen`
//! exports. The model is hidden, and may change in any release.

#[doc(hidden)]
pub mod asked;
#[cfg(feature = "bundled")]
mod bundled;
mod check;
mod diagnostic;
mod load;
#[doc(hidden)]
pub mod model;
mod resolve;
mod schema;
#[doc(hidden)]
pub mod xml;

#[cfg(feature = "bundled")]
pub use bundled::copy_bundled;
pub use diagnostic::Error;
#[doc(hidden)]
pub use diagnostic::{At, Diagnostic, Origin, Sources, did_you_mean};
#[doc(inline)]
pub use model::Spec;
#[doc(hidden)]
pub use resolve::PlacedLayout;
pub use resolve::Resolved;

/// The latest version of the spec format that this release reads. A spec that states none has 1.
pub const FORMAT_VERSION: u32 = 1;
