//! The old definitions of a symbol that a loop keeps changing, in a scratch file if there is one.

use std::cell::{Ref, RefCell};

use gfxisa_object::compact::Scratch;
use gfxisa_object::elf::Relocation;

use super::{Definition, Reading};
use crate::page::Page;
use crate::value::{Base, Value};

/// Four words. A definition has its epoch, its section or a mark, and the halves of its number.
type Record = [u8; size_of::<u128>()];
/// The number is plain.
const PLAIN: u32 = u32::MAX;
/// It is that of a formula.
const OPEN: u32 = u32::MAX - 1;
/// It is the index of two more records in the block, which hold a whole value.
const WHOLE: u32 = u32::MAX - 2;
/// It is an index among the other definitions.
const OTHER: u32 = u32::MAX - 3;

#[derive(Default)]
pub struct Archive {
    blocks: Vec<Block>,
    /// Those that only CLRX's dialect makes, whose loops are short.
    others: Vec<Definition>,
    /// The index and the records of the last block that was read.
    fetched: RefCell<Option<(usize, Vec<u8>)>>,
}

struct Block {
    last_epoch: u32,
    /// How many of its records are definitions.
    count: u32,
    records: Page,
}

impl Archive {
    /// Takes some definitions, which are later than all that it has.
    pub fn add(
        &mut self,
        all: impl ExactSizeIterator<Item = (u32, Definition)>,
        to: Option<&Scratch>,
    ) {
        let (count, mut last_epoch) = (all.len(), 0);
        let (mut records, mut values) = (Vec::with_capacity(count), Vec::new());
        for (epoch, definition) in all {
            let (section, number) = match definition {
                Definition::Number(number) => (PLAIN, number),
                Definition::Address(section, offset) => (section, offset),
                Definition::Open(formula) => (OPEN, formula as i64),
                Definition::Other(ref value) if let Some(pair) = records_of(value) => {
                    values.push(pair);
                    (WHOLE, (count + 2 * (values.len() - 1)) as i64)
                }
                other => {
                    self.others.push(other);
                    (OTHER, self.others.len() as i64 - 1)
                }
            };
            records.push(record(epoch, section, number));
            last_epoch = epoch;
        }
        records.extend(values.into_flattened());
        let records = Page::new(records.into_flattened(), to);
        self.blocks.push(Block { last_epoch, count: count as u32, records });
    }

    /// Whether it has a definition after `epoch`.
    pub fn reaches_beyond(&self, epoch: u32) -> bool {
        self.blocks.last().is_some_and(|last| last.last_epoch > epoch)
    }

    /// Its last definition up to `epoch`.
    pub fn by(&self, epoch: u32) -> Option<Reading<'_>> {
        let block = self.blocks.partition_point(|it| it.last_epoch <= epoch);
        let last_in = |block: usize| Some((block, self.count_by(block, epoch)?.checked_sub(1)?));
        let (block, index) = last_in(block).or_else(|| last_in(block.checked_sub(1)?))?;
        self.reading(block, index)
    }

    /// Its first definition after `epoch`, with the epoch of that.
    pub fn after(&self, epoch: u32) -> Option<(u32, Reading<'_>)> {
        let block = self.blocks.partition_point(|it| it.last_epoch <= epoch);
        let index = self.count_by(block, epoch)?;
        let (own, ..) = parts(self.records(block)?.get(index)?);
        Some((own, self.reading(block, index)?))
    }

    /// How many definitions a block has up to `epoch`.
    fn count_by(&self, block: usize, epoch: u32) -> Option<usize> {
        let definitions = &self.records(block)?[..self.blocks[block].count as usize];
        Some(definitions.partition_point(|it| parts(it).0 <= epoch))
    }

    fn records(&self, block: usize) -> Option<Ref<'_, [Record]>> {
        if self.fetched.borrow().as_ref().is_none_or(|(index, _)| *index != block) {
            self.fetched.replace(Some((block, self.blocks.get(block)?.records.read()?.into())));
        }
        Ref::filter_map(self.fetched.borrow(), |it| Some(it.as_ref()?.1.as_chunks().0)).ok()
    }

    fn reading(&self, block: usize, index: usize) -> Option<Reading<'_>> {
        let records = self.records(block)?;
        Some(match parts(records.get(index)?) {
            (_, PLAIN, number) => Reading::Known(Value::plain(number)),
            (_, OPEN, formula) => Reading::Open(formula as u64),
            (_, WHOLE, first) => Reading::Known(value_of(records[first as usize..].first_chunk()?)),
            (_, OTHER, index) => self.others[index as usize].reading()?,
            (_, section, offset) => Reading::Known(Value::address(section, offset as u64)),
        })
    }
}

/// Each word counts from 1, and is 0 for none. A use replaces the place of a later symbol by its own, so
/// only its presence is kept.
fn records_of(value: &Value) -> Option<[Record; 2]> {
    let section = match value.base {
        None => None,
        Some(Base::Section(section, _)) => Some(section),
        Some(_) => return None,
    };
    let [section, less, suffix] = [section, value.less, value.suffix.map(|it| it.0)]
        .map(|word| word.map_or(0, |word| word + 1));
    let flags = i64::from(value.forward.is_some()) | i64::from(value.is_pending) << 1;
    let symbol = if let Some(Base::Section(_, Some(symbol))) = value.base { symbol + 1 } else { 0 };
    Some([record(section, less, value.number), record(suffix, symbol, flags)])
}

fn value_of([first, second]: &[Record; 2]) -> Value {
    let ((section, less, number), (suffix, symbol, flags)) = (parts(first), parts(second));
    Value {
        number,
        base: section.checked_sub(1).map(|section| Base::Section(section, symbol.checked_sub(1))),
        less: less.checked_sub(1),
        suffix: suffix.checked_sub(1).map(Relocation),
        forward: (flags & 1 != 0).then_some(0),
        is_pending: flags & 2 != 0,
    }
}

fn record(first: u32, second: u32, number: i64) -> Record {
    (u128::from(first) << 96 | u128::from(second) << 64 | u128::from(number as u64)).to_ne_bytes()
}

fn parts(record: &Record) -> (u32, u32, i64) {
    let bits = u128::from_ne_bytes(*record);
    ((bits >> 96) as u32, (bits >> 64) as u32, bits as i64)
}
