//! What an expression stands for: a number, or an address that only linking turns into one.

use gfxisa_object::elf::Relocation;
use serde::{Deserialize, Serialize};

use crate::clrx::text::UNSIGNED_DIVISION;
use crate::failure::Problem;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Value {
    /// With the offsets of its labels within their sections.
    pub number: i64,
    /// The address that is added.
    pub base: Option<Base>,
    /// The section whose address is taken away.
    pub less: Option<u32>,
    /// The relocation that it asks for.
    pub suffix: Option<Relocation>,
    /// Where it names the first symbol that is defined only further on, or nowhere.
    pub forward: Option<usize>,
    /// Whether it is a mere stand-in until the whole source is read.
    pub is_pending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Base {
    /// A section's start, and the symbol through which it was named.
    Section(u32, Option<u32>),
    /// A name that the source never defines, by its number among those.
    External(u32),
    /// One of those, counted neither once nor not at all. Only the dialect makes it, on the way to a
    /// simpler value.
    Multiple { number: u32, is_external: bool, factor: i16 },
}

impl Value {
    #[inline]
    pub fn plain(number: i64) -> Self {
        Self { number, ..Self::default() }
    }

    pub fn address(section: u32, offset: u64) -> Self {
        Self { base: Some(Base::Section(section, None)), ..Self::plain(offset as i64) }
    }

    #[inline]
    pub fn is_plain(&self) -> bool {
        self.base.is_none() && self.less.is_none()
    }

    /// Its section, if it is just a place in one.
    pub fn section(&self) -> Option<u32> {
        match (self.base, self.less, self.suffix) {
            (Some(Base::Section(section, _)), None, None) => Some(section),
            _ => None,
        }
    }

    /// Whether an entry of a symbol table can have this value.
    pub fn fits_symbol_table(&self) -> bool {
        self.is_plain() || self.section().is_some()
    }

    pub fn is_external(&self) -> bool {
        matches!(self.base, Some(Base::External(_)))
    }

    pub fn apply(self, operator: &str, right: Self) -> Result<Self, Problem> {
        let forward = self.forward.or(right.forward);
        if self.is_pending || right.is_pending {
            return Ok(Self { forward, is_pending: true, ..Self::default() });
        }
        let value = match operator {
            _ if self.is_plain() && right.is_plain() => {
                Self::plain(compute(operator, self.number, right.number)?)
            }
            "+" => self.plus(right)?,
            "-" => self.plus(right.negated()?)?,
            _ => return Err(Problem::Address),
        };
        Ok(Self { forward, ..value })
    }

    fn negated(self) -> Result<Self, Problem> {
        let less = match (self.base, self.suffix) {
            (None, _) => None,
            (Some(Base::Section(section, _)), None) => Some(section),
            _ => return Err(Problem::Address),
        };
        let base = self.less.map(|section| Base::Section(section, None));
        Ok(Self { base, less, ..Self::plain(self.number.wrapping_neg()) })
    }

    fn plus(mut self, mut other: Self) -> Result<Self, Problem> {
        self.cancel(&mut other.less);
        other.cancel(&mut self.less);
        if self.base.is_some() && other.base.is_some()
            || self.less.is_some() && other.less.is_some()
        {
            return Err(Problem::Address);
        }
        Ok(Self {
            base: self.base.or(other.base),
            less: self.less.or(other.less),
            suffix: self.suffix.or(other.suffix),
            ..Self::plain(self.number.wrapping_add(other.number))
        })
    }

    /// A section's address drops out of the distance between two of its places.
    fn cancel(&mut self, less: &mut Option<u32>) {
        if let (Some(Base::Section(section, _)), None) = (self.base, self.suffix)
            && *less == Some(section)
        {
            (self.base, *less) = (None, None);
        }
    }
}

#[inline]
pub fn compute(operator: &str, a: i64, b: i64) -> Result<i64, Problem> {
    // A comparison that holds has every bit set.
    let truth = |holds: bool| -i64::from(holds);
    Ok(match operator {
        "/" | "%" | UNSIGNED_DIVISION | "%%" if b == 0 => {
            return Err(Problem::Other("division by zero"));
        }
        "<<" | ">>" | ">>>" if !(0..64).contains(&b) => {
            return Err(Problem::Other("a shift is by 0 to 63 bits"));
        }
        "||" => (a != 0 || b != 0).into(),
        "&&" => (a != 0 && b != 0).into(),
        "==" => truth(a == b),
        "!=" | "<>" => truth(a != b),
        "<" => truth(a < b),
        "<=" => truth(a <= b),
        ">" => truth(a > b),
        ">=" => truth(a >= b),
        "+" => a.wrapping_add(b),
        "-" => a.wrapping_sub(b),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "!" => a | !b,
        "*" => a.wrapping_mul(b),
        "/" => a.wrapping_div(b),
        "%" => a.wrapping_rem(b),
        UNSIGNED_DIVISION => (a as u64 / b as u64) as i64,
        "%%" => (a as u64 % b as u64) as i64,
        "<@" => truth((a as u64) < b as u64),
        "<=@" => truth(a as u64 <= b as u64),
        ">@" => truth(a as u64 > b as u64),
        ">=@" => truth(a as u64 >= b as u64),
        ">>>" => a >> b,
        "<<" => a << b,
        _ => (a as u64 >> b) as i64,
    })
}
