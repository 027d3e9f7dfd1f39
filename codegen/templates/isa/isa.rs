//! One target's instruction set in one wave size.

use core::fmt;
use core::hash::{Hash, Hasher};

use gfxisa_core::{Machine, View};

use crate::tables::TABLES;
use crate::{
    Builder, DecodeError, Format, Instruction, Layout, Modifier, Opcode, Role, Target, WaveSize,
};

/// A target's instruction set in one wave size.
#[derive(Clone, Copy)]
pub struct Isa {
    pub(crate) machine: Machine,
    target: Target,
}

impl Isa {
    /// The instruction set of `target`, in its default wave size.
    pub fn new(target: Target) -> Self {
        let wave64 = target.wave_sizes().next() == Some(WaveSize::W64);
        Self { machine: Machine::new(&TABLES, target.row().profile, wave64), target }
    }

    /// The same in another wave size. A target without that size keeps its own: see
    /// [`Target::wave_sizes`].
    #[must_use]
    pub fn wave_size(self, size: WaveSize) -> Self {
        if size == self.wave() || self.target.wave_sizes().all(|own| own != size) {
            return self;
        }
        Self { machine: self.machine.in_other_wave_size(), ..self }
    }

    /// Its target.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Its wave size.
    pub fn wave(&self) -> WaveSize {
        WaveSize::new(self.machine.wave64())
    }

    /// Decodes the instruction at the start of `bytes`.
    #[inline(always)]
    pub fn decode(&self, bytes: &[u8]) -> Result<Instruction, DecodeError> {
        self.machine.decode(bytes).map(|raw| Instruction::new(&self.machine, raw))
    }

    /// Decodes all of `code`, stepping over what is no instruction.
    #[inline]
    pub fn instructions<'a>(&self, code: &'a [u8]) -> Instructions<'a> {
        Instructions { isa: *self, code, offset: 0 }
    }

    /// Begins an instruction.
    pub fn build(&self, opcode: Opcode) -> Builder {
        Builder::new(*self, opcode)
    }

    /// Begins an instruction with the layout, operands and modifiers of `instruction`; of a
    /// dual-issue pair, with those of that half.
    pub fn rebuild(&self, instruction: &Instruction) -> Builder {
        let begun = self.build(instruction.opcode()).layout(instruction.form().layout());
        let settings = instruction.modifiers();
        settings.fold(begun.operands(instruction.operands()), |builder, setting| {
            builder.modifier(setting.modifier(), setting.value())
        })
    }

    /// The operations that this target has.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + Clone + use<> {
        let isa = *self;
        Opcode::all().filter(move |&opcode| isa.mnemonic(opcode).is_some())
    }

    /// The operation that a mnemonic or an alias names here. It has no suffix and is in lower case.
    pub fn opcode(&self, mnemonic: &str) -> Option<Opcode> {
        let mut rows = TABLES.mnemonics_named(mnemonic).iter();
        rows.find(|row| self.machine.is_among(row.profiles)).map(|row| Opcode(row.operation))
    }

    /// An operation's mnemonic, if this target has it.
    pub fn mnemonic(&self, opcode: Opcode) -> Option<&'static str> {
        self.forms(opcode).next().map(|form| form.mnemonic())
    }

    /// The other names that the assembler takes for an operation here, in alphabetical order.
    pub fn aliases(&self, opcode: Opcode) -> impl Iterator<Item = &'static str> + Clone + use<> {
        let machine = self.machine;
        let rows = TABLES.mnemonics.iter().zip(0..).filter(move |&(row, place)| {
            row.operation == opcode.0 && row.printed != place && machine.is_among(row.profiles)
        });
        rows.map(|(row, _)| TABLES.str(row.text))
    }

    /// Every name that [`Isa::opcode`] knows, in alphabetical order, with its operation.
    pub fn names(&self) -> impl Iterator<Item = (&'static str, Opcode)> + Clone + use<> {
        let machine = self.machine;
        let rows = TABLES.mnemonics.iter().filter(move |row| machine.is_among(row.profiles));
        rows.map(|row| (TABLES.str(row.text), Opcode(row.operation)))
    }

    /// An operation's encodings, in the order in which the builder and the assembler try them.
    pub fn forms(&self, opcode: Opcode) -> impl Iterator<Item = Form> + Clone + use<> {
        let machine = self.machine;
        machine.forms_of(opcode.0).map(move |(row, _)| Form(View::new(machine, row, [0; _])))
    }
}

impl From<Target> for Isa {
    fn from(target: Target) -> Self {
        Self::new(target)
    }
}

impl PartialEq for Isa {
    fn eq(&self, other: &Self) -> bool {
        (self.target, self.wave()) == (other.target, other.wave())
    }
}

impl Eq for Isa {}

impl Hash for Isa {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.target, self.wave()).hash(state);
    }
}

impl fmt::Debug for Isa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Isa").field(&self.target).field(&self.wave()).finish()
    }
}

/// One encoding of an operation on a target.
#[derive(Clone, Copy)]
pub struct Form(pub(crate) View);

impl Form {
    /// Its mnemonic, without a suffix.
    pub fn mnemonic(&self) -> &'static str {
        TABLES.str(self.0.mnemonic().text)
    }

    /// What is printed after the mnemonic, such as `_e64`.
    pub fn suffix(&self) -> &'static str {
        TABLES.str(self.0.signature.suffix).trim_end()
    }

    /// The suffixes that ask the assembler for it, printed or not.
    pub fn suffixes(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        TABLES.str(self.0.layout.suffixes).split_ascii_whitespace()
    }

    /// How it is written, such as `v_add_f32_e64 dst, src0, src1 {clamp} {<omod>}`.
    ///
    /// An operand is its role, or the register that it must be. Braces mark what may be left out,
    /// and angle brackets a modifier that has several keywords.
    pub fn syntax(&self) -> impl fmt::Display + use<> {
        self.0.syntax()
    }

    /// The format from which its opcode comes.
    pub fn format(&self) -> Format {
        Format(self.0.layout.format)
    }

    /// Its opcode within its format. A layout may add to that: see [`Form::number`].
    pub fn number_in_format(&self) -> u32 {
        self.number() - u32::from(self.0.layout.offset)
    }

    /// Its layout.
    pub fn layout(&self) -> Layout {
        Layout(self.0.layout.name)
    }

    /// The value of the layout's opcode field.
    pub fn number(&self) -> u32 {
        self.0.form.opcode().into()
    }

    /// Its size in bytes, without a literal.
    pub fn size(&self) -> usize {
        usize::from(self.0.layout.words) * size_of::<u32>()
    }

    /// The roles of the operands that the text can show, with one for each part of an address list.
    pub fn roles(&self) -> impl Iterator<Item = Role> + Clone + use<> {
        self.0.operands().map(|slot| Role(slot.role))
    }

    /// The modifiers that it takes.
    pub fn modifiers(&self) -> impl Iterator<Item = Modifier> + Clone + use<> {
        self.0.modifiers().map(|slot| Modifier(slot.modifier))
    }
}

impl fmt::Debug for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Form({} in {} at {:#x})", self.mnemonic(), self.layout(), self.number())
    }
}

/// The instructions in some code, each with its offset. See [`Isa::instructions`].
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    isa: Isa,
    code: &'a [u8],
    offset: usize,
}

impl Iterator for Instructions<'_> {
    type Item = (usize, Result<Instruction, DecodeError>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let offset = self.offset;
        let decoded = self.isa.decode(self.code.get(offset..).filter(|rest| !rest.is_empty())?);
        self.offset += decoded.as_ref().map_or_else(DecodeError::skip, Instruction::size);
        Some((offset, decoded))
    }
}

impl core::iter::FusedIterator for Instructions<'_> {}
