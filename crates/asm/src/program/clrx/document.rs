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
}

/// Writes `map`, where each of `lists` is the value of its key. An empty list is left out with its key.
/// There is at least one, and they all lie at one depth.
pub fn write_map(map: Value, lists: &[(&str, &List<'_>)]) -> Section {
    let (style, pairs): (_, Vec<(Value, Value)>) = (lists[0].1, map.try_into().unwrap_or_default());
    let list_of = |key: &Value| lists.iter().find(|(own, _)| key.as_str() == Some(own));
    let pairs = pairs.into_iter().filter(|(key, _)| list_of(key).is_none_or(|it| it.1.count > 0));
    let (pairs, mut whole) = (Vec::from_iter(pairs), Section::default());
    let is_document = !style.is_packed && style.lead.is_empty();
    // Writing to a vector cannot fail.
    if style.is_packed {
        _ = rmp::encode::write_map_len(&mut whole.bytes, pairs.len() as u32);
    } else if is_document {
        whole.bytes.extend(yaml::OPENING.bytes());
    }
    let margin = style.margin();
    for (index, (key, value)) in pairs.into_iter().enumerate() {
        let (lead, list) = (if index == 0 { &style.lead } else { &margin }, list_of(&key));
        match (list, style.is_packed) {
            (None, true) => whole.bytes.extend([pack(&key), pack(&value)].concat()),
            (None, false) => whole.bytes.extend(lines(&Value::Map(vec![(key, value)]), lead)),
            (Some((_, list)), true) => {
                whole.bytes.extend(pack(&key));
                _ = rmp::encode::write_array_len(&mut whole.bytes, list.count);
            }
            (Some((key, _)), false) => whole.bytes.extend(format!("{lead}{key}:\n").bytes()),
        }
        list.inspect(|(_, list)| whole.extend(list.bytes.contents()));
    }
    whole.bytes.extend(if is_document { yaml::CLOSING } else { "" }.bytes());
    whole
}

fn lines(value: &Value, lead: &str) -> Vec<u8> {
    // In version 2 a name needs no tag, and CLRX would take that for a part of it.
    yaml::lines(value, lead).replace("Name: !str ", "Name: ").into()
}
