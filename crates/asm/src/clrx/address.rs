//! Arithmetic on addresses, of which the dialect allows more than a linker could do.

use std::cell::Cell;

use gfxisa_object::elf::Relocation;

use super::text::UNSIGNED_DIVISION;
use crate::failure::Problem;
use crate::value::{Base, Value};

const WORD_VALUES: i64 = 1 << u32::BITS;

/// Where the sections lie in a linked file. A source that asks is read again until that is right.
#[derive(Default)]
pub struct Addresses {
    /// Whether the file is of a kind whose sections have addresses.
    pub exist: bool,
    /// By section, as of the last pass.
    known: Vec<u64>,
    are_used: Cell<bool>,
}

impl Addresses {
    /// The number for a value that is the distance from one section to another. It is 0 until
    /// a pass has shown it.
    pub fn distance(&self, value: Value) -> Option<i64> {
        let (Some(Base::Section(to, _)), Some(from), true) = (value.base, value.less, self.exist)
        else {
            return None;
        };
        self.are_used.set(true);
        if self.known.is_empty() {
            return Some(0);
        }
        let address = |section: u32| self.known.get(section as usize).copied().unwrap_or(0);
        Some(value.number.wrapping_add_unsigned(address(to).wrapping_sub(address(from))))
    }

    pub fn are_used(&self) -> bool {
        self.are_used.get()
    }

    /// Returns whether they have changed.
    pub fn update(&mut self, actual: Vec<u64>) -> bool {
        std::mem::replace(&mut self.known, actual) != self.known
    }

    /// Applies `operator` in the expression at `start`. A word of an address is a relocation, and
    /// sums and multiples stay addresses. For any other operator an address counts as its offset.
    pub fn apply(
        &self,
        left: Value,
        operator: &str,
        right: Value,
        start: usize,
    ) -> Result<Value, Problem> {
        if left.is_plain() && right.is_plain() || left.is_pending || right.is_pending {
            return left.apply(operator, right);
        }
        let forward = left.forward.or(right.forward);
        if let Some(word) = word_of(left, operator, right) {
            return Ok(Value { suffix: Some(word), forward, ..left });
        }
        if let Some(value) = linear(left, operator, right) {
            return Ok(Value { forward, ..value });
        }
        // The size of the code cannot wait for a distance, so that counts as a later symbol.
        let resolved = |value: Value| match self.distance(value).filter(|_| value.suffix.is_none())
        {
            Some(number) => {
                let (forward, is_pending) = (value.forward.or(Some(start)), self.known.is_empty());
                Value { forward, is_pending, ..Value::plain(number) }
            }
            None => value,
        };
        match operator {
            "+" | "-" => left
                .apply(operator, right)
                .or_else(|_| resolved(left).apply(operator, resolved(right))),
            _ => as_offset(resolved(left)).apply(operator, as_offset(resolved(right))),
        }
    }
}

/// The word of the address `left` that an operation picks.
fn word_of(left: Value, operator: &str, right: Value) -> Option<Relocation> {
    let is_address = matches!(left.base, Some(Base::Section(..) | Base::External(_)));
    let number =
        Some(right.number).filter(|_| is_address && left.suffix.is_none() && right.is_plain())?;
    match (operator, number) {
        ("&", 0xffff_ffff) => Some(Relocation::ABS32_LO),
        ("%" | "%%", 1..) if number % WORD_VALUES == 0 => Some(Relocation::ABS32_LO),
        (">>", 32) | ("/" | UNSIGNED_DIVISION, WORD_VALUES) => Some(Relocation::ABS32_HI),
        _ => None,
    }
}

/// Whose address a value holds, and how many times.
#[derive(Clone, Copy)]
struct Term {
    /// The number of a section or an external name, and whether it is the latter.
    owner: (u32, bool),
    factor: i64,
}

impl Term {
    fn of(value: Value) -> Option<Self> {
        let (owner, factor) = match (value.base, value.less, value.suffix) {
            (Some(Base::Section(section, _)), None, None) => ((section, false), 1),
            (Some(Base::External(number)), None, None) => ((number, true), 1),
            (Some(Base::Multiple { number, is_external, factor }), None, None) => {
                ((number, is_external), factor.into())
            }
            (None, Some(section), None) => ((section, false), -1),
            _ => return None,
        };
        Some(Self { owner, factor })
    }

    /// `number` and `factor` times the address of this term's owner.
    fn value(self, factor: i64, number: i64) -> Option<Value> {
        let (base, less) = match (factor, self.owner) {
            (0, _) => (None, None),
            (1, (section, false)) => (Some(Base::Section(section, None)), None),
            (1, (number, true)) => (Some(Base::External(number)), None),
            (-1, (section, false)) => (None, Some(section)),
            (_, (number, is_external)) => (
                Some(Base::Multiple { number, is_external, factor: factor.try_into().ok()? }),
                None,
            ),
        };
        Some(Value { base, less, ..Value::plain(number) })
    }
}

/// The result of an operation that only changes how often one address counts.
fn linear(left: Value, operator: &str, right: Value) -> Option<Value> {
    let (term, factor) = match (Term::of(left), operator, Term::of(right)) {
        (Some(a), "+", Some(b)) if a.owner == b.owner => (a, a.factor + b.factor),
        (Some(a), "-", Some(b)) if a.owner == b.owner => (a, a.factor - b.factor),
        (Some(a), "*", _) if right.is_plain() => (a, a.factor.checked_mul(right.number)?),
        (_, "*", Some(b)) if left.is_plain() => (b, b.factor.checked_mul(left.number)?),
        (_, "-", Some(b)) if left.is_plain() => (b, -b.factor),
        // `~` comes as this.
        (_, "^", Some(b)) if left.is_plain() && left.number == -1 => (b, -b.factor),
        _ => return None,
    };
    let number = Value::plain(left.number).apply(operator, Value::plain(right.number)).ok()?.number;
    term.value(factor, number)
}

/// The one section whose address a value adds, however often.
pub fn section_of(value: Value) -> Option<u32> {
    match value.base.filter(|_| value.less.is_none())? {
        Base::Section(number, _) | Base::Multiple { number, is_external: false, .. } => {
            Some(number)
        }
        _ => None,
    }
}

/// A place in a section as the number of bytes before it.
pub fn as_offset(value: Value) -> Value {
    let is_place = section_of(value).is_some() && value.suffix.is_none();
    if is_place { Value { base: None, ..value } } else { value }
}
