//! What makes an ELF file an HSA code object. No part of the stable interface.

pub mod code_object;
pub mod descriptor;
pub mod identity;
pub mod image;
pub mod metadata;
pub mod notes;
pub mod packed;
pub mod site;
pub mod yaml;

use gfxisa_core::containers::Figure;
use gfxisa_isa::{Target, internal};

/// What a figure of the spec is on `target`.
pub fn figure(figure: &Figure, target: Target) -> Option<u32> {
    figure.on(internal::processor_set(target))
}
