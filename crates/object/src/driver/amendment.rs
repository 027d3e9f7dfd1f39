//! Keeps the places where a kernel's records are not as its configuration gives them.
//!
//! A record is seen as a list of entries with keys. An amendment names the value that it replaces, so
//! it gives way once an edit of the configuration changes that value.

use foldhash::{HashMap, HashSet};
use gfxisa_core::containers::{Record, RecordField};
use gfxisa_isa::containers::{
    AMD_KERNEL_CODE_T, CATALYST_HEADER, OPENCL2_ISA_METADATA, OPENCL2_STUB,
};
use serde::{Deserialize, Serialize};

use super::{Part, Platform, catalyst, opencl2, padded};
use crate::Format;

/// Finding and applying amendments takes time for each pair of entries.
pub(super) const MOST_ENTRIES: usize = 1 << 13;

/// A record with so many bytes more than its configuration gives stays data.
const MOST_ADDED: usize = 1 << 18;

/// What an entry holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Value {
    /// A field's bits.
    Number(u64),
    /// The rest of a line, or the words of a note.
    Text(Vec<u8>),
}

/// A change to one entry of a record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Amendment {
    /// The record.
    pub part: Part,
    /// The entry.
    pub key: String,
    /// What the configuration gives for it. Without this and with `to`, the entry is new.
    pub from: Option<Value>,
    /// What it holds instead. Without this and with `from`, the entry is left out.
    pub to: Option<Value>,
    /// The entry that it follows, or an empty key for the first place.
    pub after: Option<String>,
}

pub(super) type Entry = (String, Value);

/// Some bytes of a record: what their keys start with, their range, and the fields in them.
pub(super) type Region = (String, std::ops::Range<usize>, Option<&'static Record>);

/// Numbers the keys that stand again.
fn distinct<T>(mut entries: Vec<(String, T)>) -> Vec<(String, T)> {
    let mut counts: HashMap<String, usize> = HashMap::default();
    for (key, _) in &mut entries {
        let count = counts.entry(key.clone()).or_default();
        *count += 1;
        if *count > 1 {
            *key = format!("{key}#{count}");
        }
    }
    entries
}

/// Fields for all bits of a record, unless it is a list.
fn fields(part: Part, platform: Platform, bytes: &[u8]) -> Option<Vec<(String, RecordField)>> {
    let whole = |record: &'static Record| vec![(String::new(), 0..bytes.len(), Some(record))];
    let regions = match part {
        Part::Header => whole(&CATALYST_HEADER),
        Part::IsaMetadata => whole(&OPENCL2_ISA_METADATA),
        Part::Stub => whole(&OPENCL2_STUB),
        Part::Setup => whole(&AMD_KERNEL_CODE_T),
        Part::Metadata if platform.format != Format::Catalyst => opencl2::regions(bytes, platform)?,
        _ => return None,
    };
    let mut all = Vec::new();
    for (prefix, range, record) in regions {
        let (base, size) = (range.start as u32 * 8, range.len() as u32 * 8);
        let named = record.into_iter().flat_map(|it| padded(it, platform.target, &[]).layout());
        let named = named.filter(|it| !it.joins && it.start + u32::from(it.width) <= size);
        let mut add = |name: &str, start: u32, width: u32| {
            let template = &CATALYST_HEADER.fields[0];
            all.push((
                format!("{prefix}{name}"),
                RecordField { start: base + start, width: width as u8, ..*template },
            ));
        };
        let mut end = 0;
        for field in named.map(Some).chain([None]) {
            let next = field.map_or(size, |it| it.start);
            while end < next {
                let width = (u32::BITS - end % u32::BITS).min(next - end);
                let bit = if end % 8 == 0 { String::new() } else { format!(".{}", end % 8) };
                add(&format!("at_{:#x}{bit}", end / 8), end, width);
                end += width;
            }
            field.into_iter().for_each(|it| add(it.name, it.start, it.width.into()));
            end += field.map_or(0, |it| it.width.into());
        }
    }
    Some(distinct(all))
}

fn entries(part: Part, platform: Platform, bytes: &[u8]) -> Option<Vec<Entry>> {
    let entries = match part {
        Part::Notes => catalyst::note_entries(bytes, platform)?,
        _ => catalyst::metadata_entries(bytes),
    };
    (entries.len() <= MOST_ENTRIES).then(|| distinct(entries))
}

/// The amendments that turn the record `made` into `wanted`, if there are any such.
pub(super) fn between(
    part: Part,
    platform: Platform,
    made: &[u8],
    wanted: &[u8],
) -> Option<Vec<Amendment>> {
    if made == wanted {
        return Some(Vec::new());
    } else if wanted.len() > made.len() + MOST_ADDED {
        return None;
    }
    let change = |key: &String, from: Option<&Value>, to: Option<&Value>| Amendment {
        part,
        key: key.clone(),
        from: from.cloned(),
        to: to.cloned(),
        after: None,
    };
    let mut found = Vec::new();
    if let Some(fields) = fields(part, platform, made) {
        for (key, field) in fields.iter().filter(|_| made.len() == wanted.len()) {
            let [from, to] = [made, wanted].map(|bytes| Value::Number(field.get(bytes)));
            found.extend((from != to).then(|| change(key, Some(&from), Some(&to))));
        }
    } else {
        let (made, wanted) = (entries(part, platform, made)?, entries(part, platform, wanted)?);
        let values: HashMap<&String, &Value> =
            wanted.iter().map(|(key, value)| (key, value)).collect();
        let changed = made.iter().filter(|(key, value)| values.get(key) != Some(&value));
        found
            .extend(changed.map(|(key, value)| change(key, Some(value), values.get(key).copied())));
        let mut order: Vec<&String> =
            made.iter().map(|it| &it.0).filter(|it| values.contains_key(it)).collect();
        let known: HashSet<&String> = order.iter().copied().collect();
        for (place, (key, value)) in wanted.iter().enumerate() {
            if order.get(place) != Some(&key) {
                order.retain(|&other| other != key);
                order.insert(place, key);
                let after =
                    Some(place.checked_sub(1).map_or(String::new(), |it| wanted[it].0.clone()));
                found.push(Amendment {
                    after,
                    ..change(key, None, (!known.contains(key)).then_some(value))
                });
            }
        }
    }
    let again = apply(part, platform, made, &found.iter().collect::<Vec<_>>());
    (again.as_deref() == Ok(wanted) && found.len() <= MOST_ENTRIES / Part::NAMED.len())
        .then_some(found)
}

pub(super) fn apply(
    part: Part,
    platform: Platform,
    made: &[u8],
    amendments: &[&Amendment],
) -> Result<Vec<u8>, String> {
    if let Some(fields) = fields(part, platform, made) {
        let mut bytes = made.to_vec();
        let fields: HashMap<String, RecordField> = fields.into_iter().collect();
        for Amendment { key, from, to, .. } in amendments {
            match (fields.get(key), to) {
                (Some(field), Some(Value::Number(to))) if *to <= field.max() => {
                    if from.as_ref().is_none_or(|from| *from == Value::Number(field.get(made))) {
                        field.set(&mut bytes, *to);
                    }
                }
                // An argument takes its amendments with it.
                (None, _) if from.is_some() && part == Part::Metadata => {}
                (None, _) => {
                    return Err(format!("it has no field `{}` to amend", key.escape_debug()));
                }
                (Some(field), _) => {
                    return Err(format!("`{key}` needs a number up to {}", field.max()));
                }
            }
        }
        return Ok(bytes);
    }
    let mut list = entries(part, platform, made).ok_or("its record is too long to amend")?;
    for Amendment { key, from, to, after, .. } in amendments {
        let place = list.iter().position(|(own, _)| own == key);
        if from.is_some() && from.as_ref() != place.map(|place| &list[place].1) {
            continue;
        }
        let old = place.map(|place| list.remove(place).1).filter(|_| from.is_none());
        let Some(value) = to.clone().or(old) else { continue };
        let asked = after.as_ref().and_then(|after| match after.as_str() {
            "" => Some(0),
            _ => list.iter().position(|(own, _)| own == after).map(|before| before + 1),
        });
        // The last line of metadata closes it.
        list.insert(asked.or(place).unwrap_or(list.len().saturating_sub(1)), (key.clone(), value));
    }
    for (key, _) in &mut list {
        let stem = key.rsplit_once('#').filter(|(_, count)| count.parse::<usize>().is_ok());
        key.truncate(stem.map_or(key.len(), |(stem, _)| stem.len()));
    }
    match part {
        Part::Notes => catalyst::notes_from(&list, platform),
        _ => Ok(catalyst::metadata_from(&list)),
    }
}
