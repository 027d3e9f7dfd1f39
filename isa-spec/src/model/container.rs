//! What binary containers hold: records, figures for each processor, groups of operations and glossaries.

use super::{Map, Scope, Scoped, ScopedList, Spec};
use crate::At;

/// A block of bytes with named fields.
#[derive(Clone, Debug)]
pub struct Record {
    /// What it is for.
    pub summary: String,
    /// Its size.
    pub bytes: u16,
    /// The records within it, each with its offset in bytes.
    pub includes: Map<At<u16>>,
    /// Its own fields.
    pub fields: Map<At<RecordField>>,
    /// The values of fields that a source leaves out, where they are not 0.
    pub defaults: Map<At<u64>>,
    /// How a source writes a field if not by its name. The first is printed.
    pub keys: Map<At<ScopedList<String>>>,
}

/// Adjacent bits of a record.
#[derive(Clone, Debug)]
pub struct RecordField {
    /// What it holds.
    pub summary: String,
    /// The byte from which its bits count.
    pub at: u16,
    /// Its bits.
    pub bits: Scoped<BitRun>,
    /// Where it exists.
    pub scope: Scope,
    /// How many scalar registers the driver loads for each unit of its value.
    pub user_sgprs: u8,
    /// Whether it is a signed number.
    pub signed: bool,
    /// Whether a listing leaves it out while it has its default.
    pub rare: bool,
    /// Whether it is only another way to write some other fields at once.
    pub joins: bool,
}

/// Up to 64 adjacent bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitRun {
    /// The lowest.
    pub low: u8,
    /// How many there are.
    pub width: u8,
}

/// A field of a record or of one that it includes, on the processors where it has these bits.
#[derive(Clone, Copy, Debug)]
pub struct PlacedField<'a> {
    /// Its name.
    pub name: &'a str,
    /// What the spec says of it.
    pub field: &'a At<RecordField>,
    /// Its lowest bit, from the start of the record.
    pub start: u32,
    /// How many bits it has.
    pub width: u8,
    /// Where that holds.
    pub scope: Scope,
}

/// A number that depends on the processor.
#[derive(Clone, Debug)]
pub struct Figure {
    /// What it means.
    pub summary: String,
    /// Its value by scope.
    pub value: Scoped<u32>,
    /// Its values on single processors: first its own, then others that stand for it too.
    pub processors: Map<At<Vec<u32>>>,
}

/// Operations that play one part.
#[derive(Clone, Debug)]
pub struct Group {
    /// That part.
    pub summary: String,
    /// Their keys.
    pub operations: Vec<At<String>>,
}

/// The words by which a format or another syntax calls some things.
#[derive(Clone, Debug)]
pub struct Glossary {
    /// What its keys and words are.
    pub summary: String,
    /// The words for each key.
    pub entries: Map<At<ScopedList<String>>>,
}

impl Record {
    /// How a source for a processor writes a field. The first is printed.
    pub fn keys_on<'a>(&'a self, field: &'a str, processor: usize) -> Vec<&'a str> {
        let keys = self.keys.get(field).into_iter().flat_map(|keys| keys.on(processor));
        let keys: Vec<&str> = keys.map(|key| key.as_str()).collect();
        if keys.is_empty() { vec![field] } else { keys }
    }
}

impl Figure {
    /// Its values on the processor with that name and place, its own first.
    pub fn on(&self, name: &str, processor: usize) -> Vec<u32> {
        let single = self.processors.get(name).into_iter().flat_map(|values| &values.value);
        let scoped = self.value.on(processor).filter(|_| !self.processors.contains_key(name));
        single.copied().chain(scoped.map(|value| value.value)).collect()
    }
}

#[doc(hidden)]
impl Spec {
    /// A record's fields and those of the records that it includes, in the order of their bits.
    pub fn placed_fields<'a>(&'a self, record: &'a Record) -> Vec<PlacedField<'a>> {
        let included = record.includes.iter();
        let included =
            included.filter_map(|(name, at)| Some((&self.records.get(name)?.value, at.value)));
        let mut placed = Vec::new();
        for (part, offset) in included.chain([(record, 0)]) {
            for (name, field) in &part.fields {
                placed.extend(field.bits.0.iter().map(|(scope, bits)| PlacedField {
                    name,
                    field,
                    start: (u32::from(offset) + u32::from(field.at)) * 8 + u32::from(bits.low),
                    width: bits.width,
                    scope: *scope & field.scope,
                }));
            }
        }
        placed.sort_by_key(|field| field.start);
        placed
    }

    /// Each value of a figure with the processors that have it. Earlier ones take precedence.
    pub fn figure_values(&self, figure: &Figure) -> Vec<(Scope, u32)> {
        let single = figure.processors.iter().flat_map(|(name, values)| {
            let scope = self.targets.processors.get_index_of(name).map_or(Scope::NONE, Scope::only);
            values.iter().map(move |&value| (scope, value))
        });
        single.chain(figure.value.0.iter().map(|(scope, value)| (*scope, value.value))).collect()
    }
}
