//! Metadata as YAML, in LLVM's reading: a scalar's type follows from its text, quoted or not, unless
//! the tag `!str` says otherwise, and a map's keys are sorted.

use std::fmt::Write as _;

use rmpv::{Value, ValueRef};
use saphyr_parser::{Event, Parser, Span};

use super::metadata::{pack, unpack};
use super::packed::{Head, Node};

/// Documents that nest deeper are refused.
pub const DEEPEST_NESTING: usize = 32;
/// These keys hold names, so `.name: n` is not taken for "no".
const NAME_KEYS: [&str; 5] = [".name", ".symbol", ".type_name", "Name", "TypeName"];

/// Why text is no metadata.
#[derive(Debug)]
pub struct Fault {
    /// The byte at fault.
    pub offset: usize,
    /// What is wrong.
    pub cause: String,
}

/// A list or a map whose items are being read, or the whole text.
#[derive(Default)]
struct Open {
    /// Where its bytes start.
    start: usize,
    items: u32,
    /// For a map, where each item ends.
    ends: Option<Vec<usize>>,
}

/// Reads a document into MessagePack.
pub fn packed(text: &str) -> Result<Vec<u8>, Fault> {
    let fault = |character: usize, cause: &str| {
        let offset = text.char_indices().nth(character).map_or(text.len(), |(offset, _)| offset);
        Fault { offset, cause: cause.into() }
    };
    let (mut bytes, mut open, mut follows_name_key) = (Vec::new(), vec![Open::default()], false);
    for event in Parser::new_from_str(text) {
        let (event, Span { start, .. }) =
            event.map_err(|it| fault(it.marker().index(), it.info()))?;
        let refuse = |cause: &str| Err(fault(start.index(), cause));
        let may_be_name = std::mem::take(&mut follows_name_key);
        match event {
            Event::Alias(_) => return refuse("metadata has no aliases"),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() > DEEPEST_NESTING => {
                return refuse("this nests too deeply");
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                let ends = matches!(event, Event::MappingStart(..)).then(Vec::new);
                open.push(Open { start: bytes.len(), items: 0, ends });
                continue;
            }
            Event::Scalar(text, _, _, tag) => {
                let is_text = may_be_name || tag.is_some_and(|it| it.suffix == "str");
                follows_name_key = NAME_KEYS.contains(&&*text);
                // Writing to a vector cannot fail.
                let _ = match guess(&text).filter(|_| !is_text) {
                    Some(value) => rmpv::encode::write_value(&mut bytes, &value),
                    None => rmp::encode::write_str(&mut bytes, &text),
                };
            }
            Event::SequenceEnd | Event::MappingEnd => {
                if let Err(key) = open.pop().unwrap_or_default().close(&mut bytes) {
                    return refuse(&format!("the map that ends here has the key {key} twice"));
                }
            }
            _ => continue,
        }
        if let Some(holder) = open.last_mut() {
            holder.items += 1;
            holder.ends.iter_mut().for_each(|ends| ends.push(bytes.len()));
        }
    }
    match open[..] {
        [Open { items: 1, .. }] if rmp::decode::read_map_len(&mut &bytes[..]).is_ok() => Ok(bytes),
        _ => Err(fault(0, "metadata is one YAML document that holds a map")),
    }
}

impl Open {
    /// Puts its head before its items, which end `bytes`. The error is a repeated key.
    fn close(self, bytes: &mut Vec<u8>) -> Result<(), Value> {
        let mut head = Vec::new();
        // Writing to a vector cannot fail.
        let _ = match &self.ends {
            Some(ends) => {
                sort_pairs(bytes, self.start, ends)?;
                rmp::encode::write_map_len(&mut head, self.items / 2)
            }
            None => rmp::encode::write_array_len(&mut head, self.items),
        };
        bytes.splice(self.start..self.start, head);
        Ok(())
    }
}

/// Sorts the pairs that lie from `first` on by their keys. The error is a repeated key.
fn sort_pairs(bytes: &mut [u8], first: usize, ends: &[usize]) -> Result<(), Value> {
    let mut start = first;
    let pair = |&[middle, end]: &[usize; 2]| {
        let start = std::mem::replace(&mut start, end);
        (unpack(&bytes[start..middle]).unwrap_or(Value::Nil), start..end)
    };
    let mut pairs: Vec<_> = ends.as_chunks().0.iter().map(pair).collect();
    pairs.sort_by(|(a, _), (b, _)| (a.as_str(), a.as_u64()).cmp(&(b.as_str(), b.as_u64())));
    if let Some(pair) = pairs.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(pair[0].0.clone());
    }
    if !pairs.is_sorted_by_key(|(_, own)| own.start) {
        let sorted = pairs.into_iter().map(|(_, own)| &bytes[own]).collect::<Vec<_>>().concat();
        bytes[first..][..sorted.len()].copy_from_slice(&sorted);
    }
    Ok(())
}

/// What a scalar is, if not a string.
fn guess(text: &str) -> Option<Value> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (radix, digits) = match magnitude.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &magnitude[2..]),
        [b'0', b'b' | b'B', ..] => (2, &magnitude[2..]),
        [b'0', b'o', ..] => (8, &magnitude[2..]),
        [b'0', _, ..] => (8, magnitude),
        _ => (10, magnitude),
    };
    if let Ok(magnitude) = u64::from_str_radix(digits, radix) {
        let negative = i64::try_from(-i128::from(magnitude)).ok().map(Value::from);
        return if sign > 0 { Some(magnitude.into()) } else { negative };
    }
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "on" => Some(true.into()),
        "false" | "no" | "n" | "off" => Some(false.into()),
        _ => text.parse::<f32>().ok().map(Value::from),
    }
}

/// The line that opens a document.
pub const OPENING: &str = "---\n";
/// The line that closes one.
pub const CLOSING: &str = "...\n";

/// Writes a document, with those lines.
pub fn document(document: Node<'_>) -> String {
    let mut text = String::from(OPENING);
    node(&mut text, document, 0);
    text + CLOSING
}

/// The lines for a value that nests no deeper than a file's may. The first has a `lead`.
pub fn lines(value: &Value, lead: &str) -> String {
    let mut text = String::from(lead);
    Node::read(&pack(value)).into_iter().for_each(|value| node(&mut text, value, lead.len()));
    text
}

/// The line is begun, and the node's own lines start in column `indent`.
fn node(text: &mut String, value: Node<'_>, indent: usize) {
    let margin = |text: &mut String, index: usize| {
        text.extend(std::iter::repeat_n(' ', indent * index.min(1)))
    };
    match value.head() {
        Head::Map(_) if is_block(value) => {
            for (index, (key, value)) in value.pairs().enumerate() {
                margin(text, index);
                text.push_str(&flow(key));
                if is_block(value) {
                    let _ = write!(text, ":\n{:1$}", "", indent + 2);
                } else {
                    text.push_str(": ");
                }
                node(text, value, indent + 2);
            }
        }
        Head::List(_) if is_block(value) => {
            for (index, item) in value.items().enumerate() {
                margin(text, index);
                text.push_str("- ");
                node(text, item, indent + 2);
            }
        }
        _ => text.extend([flow(value).as_str(), "\n"]),
    }
}

fn is_block(value: Node<'_>) -> bool {
    let is_number = |item: Node<'_>| {
        matches!(
            item.head(),
            Head::Scalar(ValueRef::Integer(_) | ValueRef::F32(_) | ValueRef::F64(_))
        )
    };
    match value.head() {
        Head::Map(keys) => keys > 0,
        Head::List(_) => !value.items().all(is_number),
        Head::Scalar(_) => false,
    }
}

/// A value on one line.
fn flow(value: Node<'_>) -> String {
    let Some(text) = value.as_str() else {
        return unpack(value.bytes()).unwrap_or(Value::Nil).to_string();
    };
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_.".contains(it);
    let tag = if guess(text).is_some() { "!str " } else { "" };
    if !text.is_empty()
        && !text.starts_with("..")
        && !text.starts_with(".end_")
        && text.chars().all(is_plain)
    {
        return format!("{tag}{text}");
    }
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        ' '..='~' => character.to_string(),
        _ => format!("\\U{:08x}", u32::from(character)),
    });
    format!("{tag}\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Value, Fault> {
        Ok(unpack(&packed(text)?).unwrap())
    }

    #[test]
    fn scalars_are_typed_as_llvm_types_them() {
        let document = read("b: [0x10, '7', -1, 010, on, !str 5, x]\n.name: n\na: {}").unwrap();
        assert_eq!(
            document.to_string(),
            r#"{".name": "n", "a": {}, "b": [16, 7, -1, 8, true, "5", "x"]}"#
        );
    }

    #[test]
    fn any_text_comes_back() {
        let texts = ["", "n", "1.5", "a: b", "é\n\"\\", "- x", "...", "#", "float*", " "];
        let list =
            Value::Array(texts.map(|text| Value::Map(vec![(text.into(), text.into())])).into());
        let items: String = list.as_array().unwrap().iter().map(|it| lines(it, "  - ")).collect();
        let document = Value::Map(vec![("list".into(), list)]);
        assert_eq!(lines(&document, ""), format!("list:\n{items}"));
        assert_eq!(read(&lines(&document, "")).unwrap(), document);
    }

    #[test]
    fn faults_have_places() {
        assert!(read("a: 1\n---\nb: 2").is_err() && read("[1]").is_err());
        assert_eq!(read("é: 1\nb: *c").unwrap_err().offset, 9);
        assert!(read("a: 1\na: 2").unwrap_err().cause.contains("\"a\" twice"));
        assert!(read(&"[".repeat(100)).is_err());
    }
}
