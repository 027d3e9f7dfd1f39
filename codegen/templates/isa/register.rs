//! Registers, by file and index.

use core::fmt;

use crate::tables::TABLES;
use crate::{Half, RegisterFile, instruction};

/// One register, adjacent registers or half of one. It prints as the assembler writes it, and
/// sorts by its file and then by its index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub(crate) gfxisa_core::Register);

impl Register {
    /// `count` registers of `file`, from `index`. [`registers`](crate::registers) has shorter ways.
    pub const fn new(file: RegisterFile, index: u16, count: u8) -> Self {
        Self(gfxisa_core::Register { file: file.0, index, count, half: None })
    }

    /// `count` registers that start with this one: `v(4).wide(2)` is `v[4:5]`.
    #[must_use]
    pub const fn wide(self, count: u8) -> Self {
        Self(gfxisa_core::Register { count, ..self.0 })
    }

    /// Bits 15 to 0 of this register.
    #[must_use]
    pub const fn low(self) -> Self {
        Self(gfxisa_core::Register { half: Some(Half::Low), ..self.0 })
    }

    /// Bits 31 to 16 of this register.
    #[must_use]
    pub const fn high(self) -> Self {
        Self(gfxisa_core::Register { half: Some(Half::High), ..self.0 })
    }

    /// Its file.
    pub const fn file(self) -> RegisterFile {
        RegisterFile(self.0.file)
    }

    /// The index of the first register. A pair's high word has index 1.
    pub const fn index(self) -> u16 {
        self.0.index
    }

    /// How many 32-bit registers it has.
    pub const fn count(self) -> u8 {
        self.0.count
    }

    /// The half, if it is only that.
    pub const fn half(self) -> Option<Half> {
        self.0.half
    }

    /// Each whole 32-bit register that it touches: `v[4:5]` gives `v4` and `v5`, and `v4.h` gives `v4`.
    pub fn singles(self) -> impl Iterator<Item = Self> + Clone {
        let indexes = (self.index()..=u16::MAX).take(self.count().into());
        indexes.map(move |index| Self::new(self.file(), index, 1))
    }

    /// Whether it shares any bit with `other`.
    pub fn overlaps(self, other: Self) -> bool {
        let starts_before_end =
            |a: Self, b: Self| u32::from(a.index()) < u32::from(b.index()) + u32::from(b.count());
        self.file() == other.file()
            && starts_before_end(self, other)
            && starts_before_end(other, self)
            && self.half().zip(other.half()).is_none_or(|(own, others)| own == others)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        instruction::pad(f, |line| line.register(&TABLES, self.0))
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Register({self})")
    }
}
