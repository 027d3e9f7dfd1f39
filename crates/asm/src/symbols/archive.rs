//! The old values of a symbol that a loop keeps changing, in a scratch file.

use gfxisa_object::compact::Scratch;

use super::Definition;
use crate::value::Value;

/// An epoch, a section and a number.
type Record = [u8; size_of::<u128>()];
/// The section of a plain number.
const NO_SECTION: u32 = u32::MAX;

/// Blocks of definitions, each of which starts with the last of the one before.
pub struct Archive {
    scratch: Scratch,
    blocks: Vec<Block>,
}

struct Block {
    last_epoch: u32,
    start: u64,
    size: usize,
}

impl Archive {
    pub fn new(scratch: Scratch) -> Self {
        Self { scratch, blocks: Vec::new() }
    }

    /// Adds a block, if these are all numbers and addresses. Returns whether they are.
    pub fn add(&mut self, definitions: &[(u32, Definition)]) -> bool {
        let records: Option<Vec<Record>> = definitions.iter().map(record).collect();
        let Some((records, &(last_epoch, _))) = records.zip(definitions.last()) else {
            return false;
        };
        let bytes = records.as_flattened();
        self.blocks.push(Block { last_epoch, start: self.scratch.store(bytes), size: bytes.len() });
        true
    }

    /// The value in `epoch` and the first after it, unless it has none after it.
    pub fn around(&self, epoch: u32) -> Option<(Option<Value>, Value)> {
        let block = self.blocks.get(self.blocks.partition_point(|it| it.last_epoch <= epoch))?;
        let mut bytes = Vec::new();
        self.scratch.read(block.start, block.size, &mut bytes);
        let (records, _) = bytes.as_chunks();
        let (earlier, later) = records.split_at(records.partition_point(|it| dated(it).0 <= epoch));
        Some((earlier.last().map(|it| dated(it).1), dated(later.first()?).1))
    }
}

fn record((epoch, definition): &(u32, Definition)) -> Option<Record> {
    let (section, number) = match *definition {
        Definition::Number(number) => (NO_SECTION, number),
        Definition::Address(section, offset) => (section, offset),
        _ => return None,
    };
    Some(
        (u128::from(*epoch) << 96 | u128::from(section) << 64 | u128::from(number as u64))
            .to_ne_bytes(),
    )
}

/// A record's epoch and value.
fn dated(record: &Record) -> (u32, Value) {
    let bits = u128::from_ne_bytes(*record);
    let value = match (bits >> 64) as u32 {
        NO_SECTION => Value::plain(bits as i64),
        section => Value::address(section, bits as u64),
    };
    ((bits >> 96) as u32, value)
}
