//! CLRX's dialect: how it writes instructions, expressions and listings. Its directives are in
//! `program::clrx`, and its words in the spec.

pub mod address;
pub mod config;
pub mod device;
pub mod driver;
pub mod expression;
pub mod gallium;
pub mod listing;
mod loan;
pub mod metadata;
mod print;
mod read;
pub mod scopes;
mod sheet;
pub mod text;
mod wording;

pub use sheet::Sheets;

/// A way to write sources and listings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Syntax {
    /// LLVM's, in which no listing loses a bit.
    #[default]
    Llvm,
    /// The dialect of CLRadeonExtender, for GCN1 to RDNA1. Its listings say what CLRX's say, so they
    /// may leave bits out.
    Clrx,
}

/// The symbol that is defined while `.oldmodparam` holds. No file gets it.
pub const LIMITED_FLAGS: &str = ".L oldmodparam";

/// The set of all processors, for a glossary that is the same on each.
pub const ANYWHERE: u128 = u128::MAX;
