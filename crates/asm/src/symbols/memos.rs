//! The results of open definitions. A chain of those would take exponential time without them.

use foldhash::HashMap;

use super::formulas::FormulaId;
use crate::value::Value;

/// The count of definitions so far and the user's epoch. While both stay, so does each result.
pub type Occasion = (u64, u32);

#[derive(Default)]
pub struct Memos {
    occasion: Occasion,
    values: HashMap<FormulaId, Value>,
    /// How often one was asked for.
    pub requests: u64,
    /// That count at the first [trim](Self::trim).
    requests_before: u64,
}

impl Memos {
    pub fn get(&mut self, formula: FormulaId, occasion: Occasion) -> Option<Value> {
        self.requests += 1;
        if std::mem::replace(&mut self.occasion, occasion) != occasion {
            self.values = HashMap::default();
        }
        self.values.get(&formula).copied()
    }

    /// Forgets all results if they are many, after `count` symbols were worked out one by one. They may
    /// be more if those have taken many requests, which forgetting may have caused.
    pub fn trim(&mut self, count: u64) {
        const FEW: u64 = 1 << 12;
        const USUAL_REQUESTS: u64 = 16;
        let excess = (self.requests - self.requests_before).saturating_sub(USUAL_REQUESTS * count);
        match count {
            0 => self.requests_before = self.requests,
            _ if self.values.len() as u64 > FEW + excess => self.values.clear(),
            _ => {}
        }
    }

    /// Keeps a result for the occasion of the last request.
    pub fn insert(&mut self, formula: FormulaId, value: Value) {
        self.values.insert(formula, value);
    }
}
