//! Writes the metadata that a source's directives describe, one kernel at a time. As a tree, all of
//! it would take some twenty times its size.

use gfxisa_object::compact::Scratch;
use gfxisa_object::elf::Section;
use gfxisa_object::hsa::metadata::{Value, pack};
use gfxisa_object::hsa::yaml;

use crate::clrx::metadata::{KERNELS, VERSION, get, set};

/// The items of the list of kernels.
pub struct KernelEntries<'a> {
    /// Whether they are MessagePack, and not the YAML of version 2.
    is_packed: bool,
    bytes: Section,
    count: u32,
    scratch: Option<&'a Scratch>,
}

impl<'a> KernelEntries<'a> {
    pub fn new(is_packed: bool, scratch: Option<&'a Scratch>) -> Self {
        Self { is_packed, bytes: Section::default(), count: 0, scratch }
    }

    pub fn add(&mut self, entry: &Value) {
        let bytes = match self.is_packed {
            true => pack(entry),
            // In version 2 a name needs no tag, and CLRX would take that for a part of it.
            false => yaml::list_item(entry).replace("Name: !str ", "Name: ").into(),
        };
        self.bytes.gather(bytes[..].into(), self.scratch);
        self.count += 1;
    }

    /// The whole document: what is `given`, the kernels, and the version unless that was given.
    pub fn into_document(self, given: Value) -> Section {
        let [kernels, version] = [KERNELS, VERSION].map(|key| key[usize::from(self.is_packed)]);
        let mut usual = Value::Nil;
        if get(&given, VERSION).is_none() {
            set(&mut usual, version, [1, 0].into_iter().collect());
        }
        let [before, after] = [given, usual].map(|map| Vec::try_from(map).unwrap_or_default());
        let list = (self.count > 0).then_some(kernels);
        let (start, end) = match self.is_packed {
            true => self.packed_around(&before, list, &after),
            false => {
                let key = list.map(|key| format!("{key}:\n")).unwrap_or_default();
                let start = [yaml::OPENING, &yaml::pairs(before), &key].concat();
                (start.into(), (yaml::pairs(after) + yaml::CLOSING).into())
            }
        };
        let mut document = Section { bytes: start, ..Section::default() };
        document.extend(self.bytes.contents());
        document.bytes.extend(end);
        document
    }

    /// The MessagePack before the entries and after them. `list` is their key, if there are any.
    fn packed_around(
        &self,
        before: &[(Value, Value)],
        list: Option<&str>,
        after: &[(Value, Value)],
    ) -> (Vec<u8>, Vec<u8>) {
        let pair = |(key, value): &(Value, Value)| [pack(key), pack(value)].concat();
        let (mut start, keys) = (Vec::new(), before.len() + list.iter().len() + after.len());
        // Writing to a vector cannot fail.
        let _ = rmp::encode::write_map_len(&mut start, keys as u32);
        start.extend(before.iter().flat_map(pair));
        if let Some(key) = list {
            let _ = rmp::encode::write_str(&mut start, key);
            let _ = rmp::encode::write_array_len(&mut start, self.count);
        }
        (start, after.iter().flat_map(pair).collect())
    }
}
