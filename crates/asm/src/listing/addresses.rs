//! Finds where code adds a distance to the program counter.

use gfxisa_isa::containers::{ADDS_HIGH, ADDS_LOW, KEEPS_ADDRESS, READS_PC, SUBTRACTS_LOW};
use gfxisa_isa::{Access, Instruction, Operand, Register, Value};

/// The program counter plus a constant.
#[derive(Clone, Copy)]
pub struct Sum {
    /// The offset of the instruction that reads the counter.
    pub origin: usize,
    pub low: Addend,
    pub high: Option<Addend>,
    pub subtracts: bool,
}

/// The constant of the instruction at an offset.
#[derive(Clone, Copy)]
pub struct Addend {
    pub offset: usize,
    pub bits: u32,
    pub is_literal: bool,
}

impl Sum {
    pub fn distance(&self) -> i64 {
        match self.high {
            _ if self.subtracts => -i64::from(self.low.bits),
            Some(high) => i64::from(high.bits) << 32 | i64::from(self.low.bits),
            None => (self.low.bits as i32).into(),
        }
    }
}

/// The registers that still hold a word of the program counter.
struct Held {
    low: Option<Register>,
    high: Option<Register>,
    origin: usize,
    /// The sum that waits for its high word.
    open: Option<Sum>,
}

#[derive(Default)]
pub struct Tracker {
    held: Vec<Held>,
    /// Those that are complete, for the caller to take.
    pub sums: Vec<Sum>,
}

impl Tracker {
    #[inline]
    pub fn is_following(&self) -> bool {
        !self.held.is_empty()
    }

    /// Completes the sums that still wait at the end of the code.
    pub fn finish(&mut self) {
        self.sums.extend(self.held.drain(..).filter_map(|held| held.open));
    }

    /// Takes the next instruction. Returns the origin of the sum that it adds to, if it does.
    #[inline(never)]
    pub fn step(&mut self, offset: usize, instruction: &Instruction) -> Option<usize> {
        let opcode = instruction.opcode();
        let may_change = self.is_following() && !KEEPS_ADDRESS.contains(&opcode);
        let origin = if may_change { self.follow(offset, instruction) } else { None };
        if READS_PC.contains(&opcode)
            && let Some(pair) = instruction.operands().find_map(|operand| operand.register())
        {
            let [low, high] =
                [0, 1].map(|word| Some(Register::new(pair.file(), pair.index() + word, 1)));
            self.held.push(Held { low, high, origin: offset, open: None });
        }
        origin
    }

    fn follow(&mut self, offset: usize, instruction: &Instruction) -> Option<usize> {
        let opcode = instruction.opcode();
        let subtracts = SUBTRACTS_LOW.contains(&opcode);
        let adds = subtracts || ADDS_LOW.contains(&opcode) || ADDS_HIGH.contains(&opcode);
        let origin = if adds { self.add(offset, instruction, subtracts) } else { None };
        // Unlike `writes`, this does not search for repeats.
        for half in [Some(*instruction), instruction.second()].into_iter().flatten() {
            half.operands().for_each(|operand| self.forget_overwritten(operand));
            half.implicit_operands().for_each(|operand| self.forget_overwritten(operand));
        }
        let is_spent =
            |held: &mut Held| held.low.is_none() && (held.high.is_none() || held.open.is_none());
        self.sums.extend(self.held.extract_if(.., is_spent).filter_map(|held| held.open));
        origin
    }

    #[inline]
    fn forget_overwritten(&mut self, operand: Operand) {
        if operand.access() != Access::Read
            && let Some(written) = operand.register()
        {
            for word in self.held.iter_mut().flat_map(|held| [&mut held.low, &mut held.high]) {
                *word = word.filter(|&word| !written.overlaps(word));
            }
        }
    }

    fn add(&mut self, offset: usize, instruction: &Instruction, subtracts: bool) -> Option<usize> {
        let opcode = instruction.opcode();
        let mut sources = instruction.operands().skip(1);
        let reads = {
            // Only the first source can have something taken from it.
            let sources = sources.clone().take(if subtracts { 1 } else { 2 });
            move |word: Option<Register>| {
                word.is_some() && sources.clone().any(|source| source.register() == word)
            }
        };
        let constant = sources.find_map(|source| match source.value() {
            Value::Literal(bits) => Some(Addend { offset, bits: bits as u32, is_literal: true }),
            _ => Some(Addend { offset, bits: source.inline_bits()? as u32, is_literal: false }),
        });
        let mut origin = None;
        for held in &mut self.held {
            match (constant, held.open) {
                (Some(low), _) if (subtracts || ADDS_LOW.contains(&opcode)) && reads(held.low) => {
                    let sum = Sum { origin: held.origin, low, high: None, subtracts };
                    self.sums.extend(held.open.replace(sum));
                }
                (Some(high), Some(sum)) if ADDS_HIGH.contains(&opcode) && reads(held.high) => {
                    held.open = None;
                    self.sums.push(Sum { high: Some(high), ..sum });
                }
                _ => continue,
            }
            origin = Some(held.origin);
        }
        origin
    }
}
