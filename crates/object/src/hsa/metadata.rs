//! What a file's metadata says of its kernels. Version 2 has other keys than the later ones.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use gfxisa_isa::containers::HSA_METADATA_KEYS;
use heck::ToSnakeCase;
pub use rmpv::Value;

use super::descriptor::Descriptor;
use super::notes::{self, Kind};
use super::packed::Node;
use super::site::{DESCRIPTOR_SUFFIX, described_by};
use super::yaml;
use crate::elf::Elf;
use crate::elf::note::Note;
use crate::facts::words_in;
use crate::{Access, AddressSpace, Argument, ArgumentType, Error, Qualifiers, Scalar};

/// A key in version 2, where a slash leads into an inner map, and in later versions.
pub type Key = [&'static str; 2];

/// The key that later versions write as `name`. Only for constants.
pub const fn key(name: &'static str) -> Key {
    [words_in(&HSA_METADATA_KEYS, name)[0], name]
}

/// What `map` has under a key of either version.
pub fn get<'a>(map: &'a Value, [old, new]: [&str; 2]) -> Option<&'a Value> {
    let mut found =
        [new, old].into_iter().map(|it| it.split('/').fold(map, |map, step| &map[step]));
    found.find(|value| !value.is_nil())
}

/// The body of a metadata note.
pub fn pack(document: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to a vector cannot fail.
    let _ = rmpv::encode::write_value(&mut bytes, document);
    bytes
}

/// The document in the body of a metadata note.
pub fn unpack(mut body: &[u8]) -> Result<Value, String> {
    // The reader counts two steps for each level, and three for a string.
    let document =
        rmpv::decode::read_value_with_max_depth(&mut body, 2 * yaml::DEEPEST_NESTING + 3);
    document.map_err(|cause| format!("it is no MessagePack: {cause}"))
}

/// The keys that repeat a descriptor's field of the same name. Runtimes read them here.
const REPEATED: [&str; 2] = [".group_segment_fixed_size", ".private_segment_fixed_size"];

/// What a file's metadata says of each kernel, by the kernel's name. An entry stays packed until it is used.
#[derive(Default)]
pub struct Metadata(HashMap<String, Box<[u8]>>);

impl Metadata {
    /// That of `elf`.
    pub fn read(elf: &Elf) -> Result<Self, Error> {
        let mut entries = HashMap::default();
        for (offset, whole) in elf.notes_of([notes::METADATA.1, notes::YAML_METADATA.1]) {
            let Some(note) = Note::read(&whole) else { continue };
            let damaged = |cause: String| Error::damaged("the metadata", offset, cause);
            let bytes: Cow<'_, [u8]> = match Kind::of(&note) {
                Some(notes::METADATA) => note.body.into(),
                Some(notes::YAML_METADATA) => {
                    let text = String::from_utf8_lossy(note.body);
                    yaml::packed(text.trim_end_matches('\0'))
                        .map_err(|fault| damaged(fault.cause))?
                        .into()
                }
                _ => continue,
            };
            let document = Node::read(&bytes).map_err(damaged)?;
            let kernels = document.under(const { key("amdhsa.kernels") });
            for entry in kernels.into_iter().flat_map(Node::items) {
                let symbol = entry.under([const { key(".name")[0] }, ".symbol"]);
                let name = symbol.and_then(Node::as_str).unwrap_or_default();
                entries
                    .insert(name.trim_end_matches(DESCRIPTOR_SUFFIX).into(), entry.bytes().into());
            }
        }
        Ok(Self(entries))
    }

    pub(super) fn entry(&self, kernel: &str) -> Option<Entry> {
        unpack(self.0.get(kernel)?).ok().map(Entry)
    }

    /// A kernel that it describes, and for which `elf` has no descriptor.
    pub fn stray_name(&self, elf: &Elf) -> Option<&str> {
        let mut strays: HashSet<&str> = self.0.keys().map(String::as_str).collect();
        for (name, ..) in (0..elf.symbols.len()).filter_map(|it| described_by(&elf.symbols, it)) {
            strays.remove(name.as_str());
        }
        strays.into_iter().min()
    }

    /// Where it says something else than the descriptor of the kernel `name`.
    pub fn disagreements(
        &self,
        name: &str,
        descriptor: &Descriptor,
    ) -> impl Iterator<Item = String> {
        let entry = self.0.get(name).and_then(|bytes| Node::read(bytes).ok());
        REPEATED.into_iter().filter_map(move |key| {
            let (said, own) = (entry?.get(key)?.unpacked(), descriptor.get(&key[1..])?);
            (said.as_u64() != Some(own))
                .then(|| format!("`{key}` is {own} in this descriptor, and {said} in the metadata"))
        })
    }
}

/// A map of the metadata. Each key is given as later versions write it.
#[derive(Clone, Debug)]
pub(super) struct Entry(pub Value);

impl Entry {
    fn get(&self, key: &str) -> Option<&Value> {
        get(&self.0, [HSA_METADATA_KEYS.word(key, u128::MAX)?, key])
    }

    fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.as_str().map(String::from)
    }

    fn number(&self, key: &str) -> Option<u64> {
        self.get(key)?.as_u64()
    }

    fn list(&self, key: &str) -> impl Iterator<Item = Self> {
        self.get(key).and_then(Value::as_array).into_iter().flatten().cloned().map(Self)
    }

    pub fn largest_group(&self) -> Option<u64> {
        self.number(".max_flat_workgroup_size")
    }

    pub fn required_group(&self) -> Option<[u64; 3]> {
        let sizes = self.get(".reqd_workgroup_size")?;
        Some([sizes[0].as_u64()?, sizes[1].as_u64()?, sizes[2].as_u64()?])
    }

    pub fn arguments(&self) -> Vec<Argument> {
        let mut end = 0u64;
        let argument = |entry: Self| {
            let [alignment, offset] = const { key(".offset") }.map(|key| entry.0[key].as_u64());
            let next = end.checked_next_multiple_of(alignment.unwrap_or(1));
            let offset = offset.or(next).unwrap_or(end);
            let size = entry.number(".size").unwrap_or(0);
            end = offset.saturating_add(size);
            let word = |key: &str| entry.text(key).map(|word| word.to_snake_case());
            let flag = |key: &str| entry.get(key).and_then(Value::as_bool) == Some(true);
            let access = |key: &str| Access::from_name(&word(key)?);
            let kind = word(".value_kind").unwrap_or_default();
            let type_name = entry.text(".type_name");
            let element = word(".value_type");
            let (value_type, pointee) = types(&kind, type_name.as_deref(), element.as_deref());
            Argument {
                name: entry.text(".name"),
                type_name,
                kind,
                value_type,
                pointee,
                pointee_alignment: entry.number(".pointee_align"),
                address_space: word(".address_space")
                    .and_then(|name| AddressSpace::from_name(&name)),
                access: access(".access"),
                actual_access: access(".actual_access"),
                qualifiers: Qualifiers {
                    is_const: flag(".is_const"),
                    is_restrict: flag(".is_restrict"),
                    is_volatile: flag(".is_volatile"),
                },
                offset,
                size,
                ..Argument::default()
            }
        };
        self.list(".args").map(argument).collect()
    }
}

/// An argument's type and what it points to. Only older metadata names the type of an `element`.
fn types(
    kind: &str,
    type_name: Option<&str>,
    element: Option<&str>,
) -> (Option<ArgumentType>, Option<ArgumentType>) {
    let bare = type_name.map(|name| name.trim_end_matches('*').trim_end_matches("_t"));
    let named = bare.and_then(ArgumentType::from_name).or_else(|| match element? {
        "struct" => Some(ArgumentType::Structure),
        short => Some(ArgumentType::Number(Scalar::with_short_name(short)?, 1)),
    });
    match kind {
        "global_buffer" | "dynamic_shared_pointer" => (Some(ArgumentType::Pointer), named),
        "sampler" | "pipe" | "queue" => (ArgumentType::from_name(kind), None),
        "image" if !matches!(named, Some(ArgumentType::Image(_))) => {
            (ArgumentType::from_name(kind), None)
        }
        _ => (named, None),
    }
}
