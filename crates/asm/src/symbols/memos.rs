//! The results of open definitions. A chain of those would take exponential time without them.

use foldhash::HashMap;

use super::Open;
use crate::value::Value;

/// The count of definitions so far and the user's epoch. While both stay, so does each result.
pub type Occasion = (u64, u32);

#[derive(Default)]
pub struct Memos {
    occasion: Occasion,
    /// By the address of the definition, which no other can take within one occasion.
    values: HashMap<usize, Value>,
    /// How often one was asked for.
    pub requests: u64,
}

impl Memos {
    pub fn get(&mut self, open: &Open, occasion: Occasion) -> Option<Value> {
        self.requests += 1;
        if std::mem::replace(&mut self.occasion, occasion) != occasion {
            self.values = HashMap::default();
        }
        self.values.get(&std::ptr::from_ref(open).addr()).copied()
    }

    /// Keeps a result for the occasion of the last request.
    pub fn insert(&mut self, open: &Open, value: Value) {
        self.values.insert(std::ptr::from_ref(open).addr(), value);
    }
}
