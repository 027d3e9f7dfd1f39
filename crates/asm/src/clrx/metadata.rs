//! The directives with which the dialect describes a code object's metadata, and their keys there.

use gfxisa_core::containers::Glossary;
use gfxisa_isa::containers::{CLRX_ACCESSES, CLRX_ADDRESS_SPACES};
pub use gfxisa_object::hsa::metadata::{Key, get};
use gfxisa_object::hsa::metadata::{Value, key};

pub const VERSION: Key = key("amdhsa.version");
pub const PRINTF: Key = key("amdhsa.printf");
pub const KERNELS: Key = key("amdhsa.kernels");
pub const NAME: Key = key(".name");
pub const LANGUAGE_VERSION: Key = key(".language_version");
pub const ARGUMENTS: Key = key(".args");
pub const TYPE_NAME: Key = key(".type_name");
pub const SIZE: Key = key(".size");
/// An argument's alignment in version 2, and later its offset.
pub const PLACE: Key = key(".offset");
pub const VALUE_KIND: Key = key(".value_kind");
pub const VALUE_TYPE: Key = key(".value_type");

/// How a directive's value is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Text,
    Word,
    Number,
    /// A size in each dimension.
    Sizes,
    /// A text, and then the two numbers of [`LANGUAGE_VERSION`].
    Language,
}

/// A kernel's directives without their dots, in the order of a listing.
#[rustfmt::skip]
pub const KERNEL: &[(&str, Shape, Key)] = &[
    ("md_symname", Shape::Text, key(".symbol")),
    ("md_language", Shape::Language, key(".language")),
    ("reqd_work_group_size", Shape::Sizes, key(".reqd_workgroup_size")),
    ("work_group_size_hint", Shape::Sizes, key(".workgroup_size_hint")),
    ("vectypehint", Shape::Word, key(".vec_type_hint")),
    ("runtime_handle", Shape::Word, key(".device_enqueue_symbol")),
    ("md_kernarg_segment_size", Shape::Number, key(".kernarg_segment_size")),
    ("md_kernarg_segment_align", Shape::Number, key(".kernarg_segment_align")),
    ("md_group_segment_fixed_size", Shape::Number, key(".group_segment_fixed_size")),
    ("md_private_segment_fixed_size", Shape::Number, key(".private_segment_fixed_size")),
    ("md_wavefront_size", Shape::Number, key(".wavefront_size")),
    ("md_sgprsnum", Shape::Number, key(".sgpr_count")),
    ("md_vgprsnum", Shape::Number, key(".vgpr_count")),
    ("spilledsgprs", Shape::Number, key(".sgpr_spill_count")),
    ("spilledvgprs", Shape::Number, key(".vgpr_spill_count")),
    ("max_flat_work_group_size", Shape::Number, key(".max_flat_workgroup_size")),
    ("fixed_work_group_size", Shape::Sizes, key(".fixed_workgroup_size")),
];

/// What follows the type in `.arg`: each key, the names of its values if it is no number, and the
/// kinds of argument that have it.
pub static DETAILS: [(Key, Option<&Glossary>, &[&str]); 4] = [
    (key(".pointee_align"), None, &["dynamic_shared_pointer"]),
    (
        key(".address_space"),
        Some(&CLRX_ADDRESS_SPACES),
        &["dynamic_shared_pointer", "global_buffer"],
    ),
    (key(".access"), Some(&CLRX_ACCESSES), &["image", "pipe"]),
    (key(".actual_access"), Some(&CLRX_ACCESSES), &["image", "pipe", "global_buffer"]),
];
/// The access of an argument that states none.
pub const NO_ACCESS: &str = "default";

/// The words that may end an `.arg`.
pub const FLAGS: [(&str, Key); 4] = [
    ("const", key(".is_const")),
    ("restrict", key(".is_restrict")),
    ("volatile", key(".is_volatile")),
    ("pipe", key(".is_pipe")),
];

/// The value at `path` in `map`, which is made if it is missing.
fn entry<'a>(map: &'a mut Value, path: &str) -> &'a mut Value {
    path.split('/').fold(map, |map, step| {
        if !map.is_map() {
            *map = Value::Map(Vec::new());
        }
        let Value::Map(entries) = map else { return map };
        let place = entries.iter().position(|(key, _)| key.as_str() == Some(step));
        entries.extend(place.is_none().then(|| (step.into(), Value::Nil)));
        let last = entries.len() - 1;
        &mut entries[place.unwrap_or(last)].1
    })
}

/// Gives a key of one version its value.
pub fn set(map: &mut Value, path: &str, value: Value) {
    *entry(map, path) = value;
}

/// One of the metadata's words as version 2 writes it.
pub fn capitalised(word: &str) -> String {
    let parts = word.split('_').flat_map(|part| part.split_at_checked(1));
    parts.map(|(first, rest)| first.to_uppercase() + rest).collect()
}

/// The key of `names` that is this word in either version.
pub fn word_among(names: &Glossary, word: &Value) -> Option<&'static str> {
    let word = word.as_str()?.replace('_', "");
    names
        .on(super::ANYWHERE)
        .map(|(key, _)| key)
        .find(|key| key.replace('_', "").eq_ignore_ascii_case(&word))
}
