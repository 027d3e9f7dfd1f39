//! What a file's metadata says of its kernels. Version 2 has other keys than the later ones.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use heck::ToSnakeCase;
pub use rmpv::Value;

use super::notes::{self, Kind};
use super::packed::Node;
use super::site::{DESCRIPTOR_SUFFIX, Site};
use super::yaml;
use crate::elf::Elf;
use crate::{Access, AddressSpace, Argument, ArgumentType, Error, Qualifiers, Scalar};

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
        for (offset, note) in elf.notes() {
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
            let kernels = document.get("amdhsa.kernels").or_else(|| document.get("Kernels"));
            for entry in kernels.into_iter().flat_map(Node::items) {
                let symbol = entry.get(".symbol").or_else(|| entry.get("Name"));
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

    /// A kernel that it describes, and that is none of `sites`.
    pub fn stray_name(&self, sites: &[Site]) -> Option<&str> {
        let known: HashSet<&str> = sites.iter().map(|site| site.name.as_str()).collect();
        self.0.keys().map(String::as_str).filter(|name| !known.contains(name)).min()
    }

    /// Where it says something else than the kernel's descriptor.
    pub fn disagreements(&self, site: &Site) -> impl Iterator<Item = String> {
        let entry = self.entry(&site.name);
        REPEATED.into_iter().filter_map(move |key| {
            let (said, own) = (entry.as_ref()?.get([key, key])?, site.descriptor.get(&key[1..])?);
            (said.as_u64() != Some(own))
                .then(|| format!("`{key}` is {own} in this descriptor, and {said} in the metadata"))
        })
    }
}

/// A map of the metadata. Each key is given as later versions write it, and as version 2 does.
#[derive(Clone, Debug)]
pub(super) struct Entry(pub Value);

impl Entry {
    fn get(&self, keys: [&str; 2]) -> Option<&Value> {
        keys.into_iter().map(|key| &self.0[key]).find(|value| !value.is_nil())
    }

    fn text(&self, keys: [&str; 2]) -> Option<String> {
        self.get(keys)?.as_str().map(String::from)
    }

    fn number(&self, keys: [&str; 2]) -> Option<u64> {
        self.get(keys)?.as_u64()
    }

    fn list(&self, keys: [&str; 2]) -> impl Iterator<Item = Self> {
        self.get(keys).and_then(Value::as_array).into_iter().flatten().cloned().map(Self)
    }

    pub fn largest_group(&self) -> Option<u64> {
        let old = &self.0["CodeProps"]["MaxFlatWorkGroupSize"];
        self.0[".max_flat_workgroup_size"].as_u64().or(old.as_u64())
    }

    pub fn required_group(&self) -> Option<[u64; 3]> {
        let lists = [&self.0[".reqd_workgroup_size"], &self.0["Attrs"]["ReqdWorkGroupSize"]];
        lists.into_iter().find_map(|it| Some([it[0].as_u64()?, it[1].as_u64()?, it[2].as_u64()?]))
    }

    pub fn arguments(&self) -> Vec<Argument> {
        let mut end = 0u64;
        let argument = |entry: Self| {
            let next = end.checked_next_multiple_of(entry.0["Align"].as_u64().unwrap_or(1));
            let offset = entry.0[".offset"].as_u64().or(next).unwrap_or(end);
            let size = entry.number([".size", "Size"]).unwrap_or(0);
            end = offset.saturating_add(size);
            let word = |keys: [&str; 2]| entry.text(keys).map(|word| word.to_snake_case());
            let flag = |keys: [&str; 2]| entry.get(keys).and_then(Value::as_bool) == Some(true);
            let access = |keys: [&str; 2]| Access::named(&word(keys)?);
            let kind = word([".value_kind", "ValueKind"]).unwrap_or_default();
            let type_name = entry.text([".type_name", "TypeName"]);
            let element = word([".value_type", "ValueType"]);
            let (value_type, pointee) = types(&kind, type_name.as_deref(), element.as_deref());
            Argument {
                name: entry.text([".name", "Name"]),
                type_name,
                kind,
                value_type,
                pointee,
                pointee_alignment: entry.number([".pointee_align", "PointeeAlign"]),
                address_space: word([".address_space", "AddrSpaceQual"])
                    .and_then(|name| AddressSpace::named(&name)),
                access: access([".access", "AccQual"]),
                actual_access: access([".actual_access", "ActualAccQual"]),
                qualifiers: Qualifiers {
                    is_const: flag([".is_const", "IsConst"]),
                    is_restrict: flag([".is_restrict", "IsRestrict"]),
                    is_volatile: flag([".is_volatile", "IsVolatile"]),
                },
                offset,
                size,
                ..Argument::default()
            }
        };
        self.list([".args", "Args"]).map(argument).collect()
    }
}

/// An argument's type and what it points to. Only older metadata names the type of an `element`.
fn types(
    kind: &str,
    type_name: Option<&str>,
    element: Option<&str>,
) -> (Option<ArgumentType>, Option<ArgumentType>) {
    let bare = type_name.map(|name| name.trim_end_matches('*').trim_end_matches("_t"));
    let named = bare.and_then(ArgumentType::named).or_else(|| match element? {
        "struct" => Some(ArgumentType::Structure),
        short => Some(ArgumentType::Number(Scalar::with_short_name(short)?, 1)),
    });
    match kind {
        "global_buffer" | "dynamic_shared_pointer" => (Some(ArgumentType::Pointer), named),
        "sampler" | "pipe" | "queue" => (ArgumentType::named(kind), None),
        "image" if !matches!(named, Some(ArgumentType::Image(_))) => {
            (ArgumentType::named(kind), None)
        }
        _ => (named, None),
    }
}
