//! Writes the metadata that a source's directives describe, one kernel and one argument at a time. As a
//! tree, all of it would take some twenty times its size.

use gfxisa_object::compact::Scratch;
use gfxisa_object::elf::Section;
use gfxisa_object::hsa::metadata::{Value, pack};
use gfxisa_object::hsa::yaml;

/// What an item of a list has before it in YAML, after the margin of the list's key.
const BULLET: &str = "  - ";

/// The items of a list that is the value of a map's key.
pub struct List<'a> {
    /// Whether they are MessagePack, and not the YAML of version 2.
    is_packed: bool,
    /// What the first line of the map has before it.
    lead: String,
    bytes: Section,
    count: u32,
    scratch: Option<&'a Scratch>,
}

impl<'a> List<'a> {
    /// One in the document itself.
    pub fn new(is_packed: bool, scratch: Option<&'a Scratch>) -> Self {
        Self { is_packed, lead: String::new(), bytes: Section::default(), count: 0, scratch }
    }

    /// One in an item of this.
    pub fn inner(&self) -> Self {
        Self { lead: self.margin() + BULLET, ..Self::new(self.is_packed, self.scratch) }
    }

    fn margin(&self) -> String {
        " ".repeat(self.lead.len())
    }

    pub fn add(&mut self, item: &Value) {
        let bytes =
            if self.is_packed { pack(item) } else { lines(item, &(self.margin() + BULLET)) };
        self.add_written(&Section { bytes, ..Section::default() });
    }

    /// Adds what an [inner](Self::inner) list has made of its map.
    pub fn add_written(&mut self, item: &Section) {
        self.bytes.gather(item.contents(), self.scratch);
        self.count += 1;
    }

    /// Writes `map`, with the list as the value of `key`. An empty list is left out with its key.
    pub fn into_map(self, map: Value, key: &str) -> Section {
        let mut before: Vec<Pair> = map.try_into().unwrap_or_default();
        let place = before.iter().position(|(own, _)| own.as_str() == Some(key));
        let after: Vec<_> = before.drain(place.unwrap_or(before.len())..).skip(1).collect();
        let key = (self.count > 0).then_some(key);
        let (start, end) = match self.is_packed {
            true => self.packed_around(&before, key, &after),
            false => self.lines_around(before, key, after),
        };
        let mut whole = Section { bytes: start, ..Section::default() };
        whole.extend(self.bytes.contents());
        whole.bytes.extend(end);
        whole
    }

    /// The MessagePack before the items, and that after them.
    fn packed_around(
        &self,
        before: &[Pair],
        key: Option<&str>,
        after: &[Pair],
    ) -> (Vec<u8>, Vec<u8>) {
        let pair = |(key, value): &Pair| [pack(key), pack(value)].concat();
        let (mut start, keys) = (Vec::new(), before.len() + key.iter().len() + after.len());
        // Writing to a vector cannot fail.
        let _ = rmp::encode::write_map_len(&mut start, keys as u32);
        start.extend(before.iter().flat_map(pair));
        if let Some(key) = key {
            let _ = rmp::encode::write_str(&mut start, key);
            let _ = rmp::encode::write_array_len(&mut start, self.count);
        }
        (start, after.iter().flat_map(pair).collect())
    }

    /// The same in YAML. A map that is an item has some pairs `before`.
    fn lines_around(
        &self,
        before: Vec<Pair>,
        key: Option<&str>,
        after: Vec<Pair>,
    ) -> (Vec<u8>, Vec<u8>) {
        let pairs = |pairs: Vec<Pair>, lead: &str| {
            if pairs.is_empty() { Vec::new() } else { lines(&Value::Map(pairs), lead) }
        };
        let [opening, closing] =
            if self.lead.is_empty() { [yaml::OPENING, yaml::CLOSING] } else { [""; 2] };
        let key = key.map(|key| format!("{}{key}:\n", self.margin())).unwrap_or_default();
        (
            [opening.into(), pairs(before, &self.lead), key.into()].concat(),
            [pairs(after, &self.margin()), closing.into()].concat(),
        )
    }
}

type Pair = (Value, Value);

fn lines(value: &Value, lead: &str) -> Vec<u8> {
    // In version 2 a name needs no tag, and CLRX would take that for a part of it.
    yaml::lines(value, lead).replace("Name: !str ", "Name: ").into()
}
