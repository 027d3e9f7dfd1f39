//! The old definitions of a symbol that a loop keeps changing, in a scratch file.

use std::cell::{Ref, RefCell};

use gfxisa_object::compact::Scratch;
use thin_vec::ThinVec;

use super::{Definition, Reading};
use crate::value::Value;

/// An epoch, a section and a number.
type Record = [u8; size_of::<u128>()];
/// In the place of a section: the number is plain, or an index among the other definitions.
const PLAIN: u32 = u32::MAX;
const OTHER: u32 = u32::MAX - 1;

pub struct Archive {
    scratch: Scratch,
    blocks: Vec<Block>,
    /// Those that are neither numbers nor addresses.
    others: Vec<Definition>,
    /// The index and the records of the last block that was read.
    fetched: RefCell<Option<(usize, Vec<u8>)>>,
}

struct Block {
    last_epoch: u32,
    start: u64,
    size: usize,
}

impl Archive {
    pub fn new(scratch: Scratch) -> Self {
        Self { scratch, blocks: Vec::new(), others: Vec::new(), fetched: RefCell::default() }
    }

    /// Takes all but the last `kept` of `definitions`, if the file has room.
    pub fn take_from(&mut self, definitions: &mut ThinVec<(u32, Definition)>, kept: usize) {
        let (count, mut others) = (definitions.len() - kept, self.others.len() as i64..);
        let records = definitions[..count].iter().flat_map(|(epoch, definition)| {
            let (section, number) =
                plain_parts(definition).unwrap_or_else(|| (OTHER, others.next().unwrap_or(0)));
            (u128::from(*epoch) << 96 | u128::from(section) << 64 | u128::from(number as u64))
                .to_ne_bytes()
        });
        let bytes: Vec<u8> = records.collect();
        if let Some(start) = self.scratch.store(&bytes) {
            self.blocks.push(Block {
                last_epoch: definitions[count - 1].0,
                start,
                size: bytes.len(),
            });
            let taken = definitions.drain(..count).map(|(_, definition)| definition);
            self.others.extend(taken.filter(|it| plain_parts(it).is_none()));
        }
    }

    /// Whether it has a definition after `epoch`.
    pub fn reaches_beyond(&self, epoch: u32) -> bool {
        self.blocks.last().is_some_and(|last| last.last_epoch > epoch)
    }

    /// Its last definition up to `epoch`.
    pub fn by(&self, epoch: u32) -> Option<Reading<'_>> {
        let block = self.blocks.partition_point(|it| it.last_epoch <= epoch);
        let last_in = |block: usize| {
            let records = self.records(block)?;
            records[..records.partition_point(|it| parts(it).0 <= epoch)].last().copied()
        };
        self.reading(&last_in(block).or_else(|| last_in(block.checked_sub(1)?))?)
    }

    /// Its first definition after `epoch`.
    pub fn after(&self, epoch: u32) -> Option<Reading<'_>> {
        let records = self.records(self.blocks.partition_point(|it| it.last_epoch <= epoch))?;
        self.reading(records.get(records.partition_point(|it| parts(it).0 <= epoch))?)
    }

    fn records(&self, block: usize) -> Option<Ref<'_, [Record]>> {
        let &Block { start, size, .. } = self.blocks.get(block)?;
        if self.fetched.borrow().as_ref().is_none_or(|(index, _)| *index != block) {
            self.fetched.replace(Some((block, self.scratch.read(start, size)?)));
        }
        Ref::filter_map(self.fetched.borrow(), |it| Some(it.as_ref()?.1.as_chunks().0)).ok()
    }

    fn reading(&self, record: &Record) -> Option<Reading<'_>> {
        match parts(record) {
            (_, PLAIN, number) => Some(Reading::Known(Value::plain(number))),
            (_, OTHER, index) => self.others[index as usize].reading(),
            (_, section, offset) => Some(Reading::Known(Value::address(section, offset as u64))),
        }
    }
}

/// The section and the number for a definition that is no more than those.
fn plain_parts(definition: &Definition) -> Option<(u32, i64)> {
    match *definition {
        Definition::Number(number) => Some((PLAIN, number)),
        Definition::Address(section, offset) => Some((section, offset)),
        _ => None,
    }
}

fn parts(record: &Record) -> (u32, u32, i64) {
    let bits = u128::from_ne_bytes(*record);
    ((bits >> 96) as u32, (bits >> 64) as u32, bits as i64)
}
