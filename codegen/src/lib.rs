//! Turns a resolved spec into files: the crates `gfxisa-isa` and `gfxisa-dispatch`, the reference and
//! the JSON export. It carries its templates, so it needs no checkout.
//!
//! [`generate`] makes all files in memory, so a bad spec changes nothing on disk. [`Output::write`]
//! and [`Output::differences`] then bring a folder up to date or compare it.
//!
//! ```
//! use gfxisa_codegen::Dependencies;
//!
//! # let spec_folder = "../isa-spec/data";
//! # let out = tempfile::tempdir()?;
//! let spec = gfxisa_spec::Spec::load(spec_folder)?;
//! let output = gfxisa_codegen::generate(&spec.resolve()?, &Dependencies::Registry)?;
//! output.write(&out)?;
//! assert!(out.path().join("generated/isa/Cargo.toml").exists());
//! assert_eq!(output.differences(&out)?, []);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amd_xml;
mod dispatch;
mod isa;
mod json;
mod manifest;
mod markdown;
mod output;
mod reference;
mod rust;

use std::path::PathBuf;

#[doc(hidden)]
pub use amd_xml::export_amd_xml;
use gfxisa_spec::Resolved;
pub use json::export_json;
#[doc(hidden)]
pub use json::export_json_of;
pub use manifest::Dependencies;
pub use output::{Change, Difference, Output};

/// Why nothing could be generated or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The spec has mistakes.
    #[error(transparent)]
    Spec(#[from] gfxisa_spec::Error),
    /// The generator wrote something that is not Rust.
    #[error("{path} would not be valid Rust: {cause}")]
    #[non_exhaustive]
    InvalidRust {
        /// The file.
        path: String,
        /// What the parser said.
        cause: String,
    },
    /// One of the reference's templates is wrong.
    #[error("cannot write the reference: {0}")]
    Template(String),
    /// Something has no form in JSON.
    #[error("cannot write JSON: {0}")]
    Json(String),
    /// A file or folder cannot be read or written.
    #[error("cannot access {}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// Why not.
        cause: std::io::Error,
    },
    /// A folder that the output would replace holds someone else's files.
    #[error("{} holds files that were not generated: move them, or choose another folder", .0.display())]
    Occupied(PathBuf),
}

impl Error {
    pub(crate) fn json(cause: serde_json::Error) -> Self {
        Self::Json(cause.to_string())
    }
}

/// Makes every generated file: the crates under `generated/`, and the reference under
/// `docs/reference/`.
pub fn generate(resolved: &Resolved<'_>, dependencies: &Dependencies) -> Result<Output, Error> {
    let (mut output, mut pages) = (Output::default(), Output::default());
    let code = || {
        isa::generate(resolved, dependencies, &mut output)?;
        dispatch::generate(resolved, dependencies, &mut output)?;
        manifest::workspace(dependencies, &mut output);
        json::schemas::generate(resolved.spec, &mut output)?;
        output.check_rust()
    };
    let (code, reference) = rayon::join(code, || reference::generate(resolved, &mut pages));
    code.and(reference)?;
    output.append(pages);
    Ok(output)
}
