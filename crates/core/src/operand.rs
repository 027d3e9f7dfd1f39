//! Reads a coded operand, and says whether its registers exist.

use crate::bits::is_set;
use crate::tables::{Bank, CodedSlot, Extras, File, Naming, Vectors};
use crate::{Cause, Half, Machine, View, Words};

/// Registers: a file, the first one's index, how many, and the half if only one is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    /// The row of the file.
    pub file: u8,
    /// The index of the first.
    pub index: u16,
    /// How many there are.
    pub count: u8,
    /// The half.
    pub half: Option<Half>,
}

/// A coded operand as an instruction has it.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The code.
    pub code: u16,
    /// What the code means.
    pub bank: &'static Bank,
    /// How many registers it takes; 0 if it is off.
    pub count: u8,
    /// The half, if it names one.
    pub half: Option<Half>,
    /// Whether it is negated.
    pub neg: bool,
    /// Whether its magnitude is taken.
    pub abs: bool,
    /// Whether its sign is extended.
    pub sext: bool,
}

impl Reading {
    /// Its place in its bank.
    #[inline]
    pub fn index(&self) -> u16 {
        self.code.wrapping_sub(self.bank.first)
    }
}

impl CodedSlot {
    /// The registers that it names in the first two words, if they are among its [`vectors`](Self::vectors). Most
    /// are, and this takes no lookup.
    #[inline]
    pub fn vector(&self, low: u32, high: u32) -> Option<Register> {
        let Vectors { first, values, file, count } = self.vectors;
        let bits =
            (u64::from(high) << u32::BITS | u64::from(low)).wrapping_shr(self.field.0.0.into());
        let index = (bits as u16 & !(u32::MAX.wrapping_shl(self.field.0.width())) as u16)
            .wrapping_sub(first);
        if index >= values {
            // This keeps it a branch, which the caller's own match then follows.
            core::hint::cold_path();
            return None;
        }
        Some(Register { file, index, count, half: None })
    }
}

impl View {
    /// Reads an operand.
    #[inline(always)]
    pub fn read(&self, slot: &CodedSlot) -> Reading {
        self.machine.read(slot, &self.words)
    }

    #[inline]
    pub(crate) fn is_per_lane(&self, bank: &Bank) -> bool {
        self.machine.is_per_lane(bank)
    }

    /// The registers that a reading names, if it names any.
    #[inline]
    pub fn register(&self, reading: &Reading) -> Option<Register> {
        self.machine.register(reading)
    }
}

impl Machine {
    /// Reads an operand from an instruction's `words`.
    #[inline(always)]
    pub fn read(&self, slot: &CodedSlot, words: &Words) -> Reading {
        let code = ((slot.field.get(words) as u16) << slot.shift) + slot.base;
        let (bank, count) = (self.bank_of(code), self.quantity(slot.registers, words));
        let plain = Reading { code, bank, count, half: None, neg: false, abs: false, sext: false };
        match &slot.extras {
            None => plain,
            Some(extras) => self.with_extras(plain, extras, words),
        }
    }

    #[inline(always)]
    fn with_extras(&self, mut reading: Reading, extras: &Extras, words: &Words) -> Reading {
        let is_set = |bit: Option<u8>| is_set(bit, words);
        (reading.neg, reading.abs, reading.sext) =
            (is_set(extras.neg), is_set(extras.abs), is_set(extras.sext));
        if extras.present.is_some() && !is_set(extras.present) {
            reading.count = 0;
        }
        if let Some(half) = extras.half
            && self.is_per_lane(reading.bank)
        {
            reading.code &= !half.in_field;
            reading.half = Some(if is_set(Some(half.bit)) { Half::High } else { Half::Low });
        }
        if let Some(switch) = extras.bank_switch
            && reading.code >= switch.from
            && (switch.bit.is_none() || is_set(switch.bit))
        {
            reading.code += switch.to - switch.from;
            reading.bank = self.bank_of(reading.code);
        }
        reading
    }

    #[inline]
    fn is_per_lane(&self, bank: &Bank) -> bool {
        self.tables.files.get(usize::from(bank.file)).is_some_and(|file| file.per_lane)
    }

    /// The registers that a reading names, if it names any.
    #[inline]
    pub fn register(&self, reading: &Reading) -> Option<Register> {
        // Only banks of registers have a row among the files.
        let file = self.tables.files.get(usize::from(reading.bank.file))?;
        let count = if file.naming == Naming::Single { 1 } else { reading.count };
        let (file, index) = (reading.bank.file, reading.index());
        (reading.count != 0).then_some(Register { file, index, count, half: reading.half })
    }
}

/// Checks that `count` registers from `index` exist in `bank` and may form an operand.
#[inline]
pub(crate) fn check_registers(
    file: &File,
    bank: &Bank,
    slot: &CodedSlot,
    index: u16,
    count: u8,
) -> Result<(), Cause> {
    if file.sizes.checked_shr(count.into()).is_none_or(|sizes| sizes & 1 == 0) {
        return Err(Cause::NoSuchSize { file: bank.file, count });
    }
    if file.naming == Naming::Single {
        return Ok(());
    }
    if u32::from(index) + u32::from(count) > u32::from(bank.count) {
        return Err(Cause::PastLastRegister { file: bank.file, last: bank.count - 1 });
    }
    let natural = match count {
        1 => 1,
        _ if file.per_lane => slot.tuple_alignment,
        _ => count.next_power_of_two().min(file.alignment),
    };
    let alignment = natural.max(slot.alignment);
    if index & u16::from(alignment - 1) != 0 {
        return Err(Cause::Misaligned { alignment });
    }
    Ok(())
}
