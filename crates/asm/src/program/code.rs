//! Places instructions.

use gfxisa_core::Words;
use gfxisa_isa::containers::{FAULTY_BRANCH_DISTANCE, READS_PC};
use gfxisa_isa::{Isa, internal};
use gfxisa_object::hsa::figure;

use super::{Done, Program, Reader, Task, padding_word};
use crate::Syntax;
use crate::expression::Parser;
use crate::failure::Problem;
use crate::instruction::Encoded;
use crate::symbols::{Later, Moment};
use crate::text::Site;
use crate::value::Value;

const WORD: usize = size_of::<u32>();

/// Whether the hardware can take a branch of this many words wrongly.
pub fn is_faulty(isa: Isa, distance: i64) -> bool {
    figure(&FAULTY_BRANCH_DISTANCE, isa.target()).map(i64::from) == Some(distance)
}

impl Program<'_> {
    #[inline]
    pub(super) fn instruction(&mut self, reader: &mut Reader<'_>) -> Done {
        let (start, moment) = (reader.cursor.at, self.moment());
        let mut parser =
            Parser::new(reader.cursor, *internal::machine(&self.isa), &self.symbols, moment);
        let encoded = match self.symbols.syntax {
            Syntax::Llvm => {
                parser.instruction(reader.cursor.slice(reader.head.clone()), self.mnemonics)?
            }
            Syntax::Clrx => {
                let raw = self.setup.instruction(&mut parser, self.isa)?;
                Encoded { raw, cut_short: false, ignored: None }
            }
        };
        reader.cursor = reader.cursor.level_with(parser.cursor);
        let (words, size) =
            (encoded.raw.words.map(u32::to_le_bytes), encoded.raw.length * WORD as u8);
        let is_unsettled = parser.provisional || parser.reference.is_some();
        let next_free = parser.moment.next_free;
        if is_unsettled {
            let later = self.put_off(reader.text, start);
            self.deferred.push(
                later,
                reader.cursor.at,
                Task::Instruction(size, self.isa.target(), self.isa.wave()),
            );
        }
        self.next_free = next_free;
        if let Some(span) = encoded.ignored {
            self.reports.warn(reader.site(span), "this instruction does not keep this modifier");
        }
        if encoded.cut_short {
            let message = "a literal holds only a double's upper 32 bits, so the rest are dropped";
            self.reports.warn(reader.site(reader.cursor.since(start)), message);
        }
        self.append(reader, &words.as_flattened()[..size.into()])?;
        if is_unsettled && self.padded.contains(self.deferred.len() as u32 - 1) {
            self.append(reader, &padding_word(self.isa))?;
        }
        Ok(())
    }

    pub(super) fn instruction_again(
        &mut self,
        reader: &mut Reader<'_>,
        moment: Moment,
        size: u8,
        isa: Isa,
        number: usize,
    ) -> Done {
        let mut parser =
            Parser::new(reader.cursor, *internal::machine(&isa), &self.symbols, moment);
        let raw = match self.symbols.syntax {
            Syntax::Llvm => parser.instruction(reader.cursor.word(), self.mnemonics)?.raw,
            Syntax::Clrx => self.setup.instruction(&mut parser, isa)?,
        };
        if raw.length * WORD as u8 != size {
            let problem =
                Problem::Other("a later symbol changes this instruction's size: define it first");
            return Err(reader.cursor.fail(problem).into());
        }
        let reference = parser.reference;
        // CLRX pads no branch, and its sources may count on that.
        if parser.loose_distance.is_some_and(|distance| is_faulty(isa, distance)) && !self.is_clrx()
        {
            self.padded.insert(number as u32);
        }
        let mut words = raw.words.map(u32::to_le_bytes);
        let words = &mut words[..raw.length.into()];
        if let Some((value, [start, end])) = reference {
            let literal =
                Moment { offset: moment.offset + u64::from(size) - WORD as u64, ..moment };
            let value = self.literal_address(value, literal);
            let number = if value.is_plain() {
                value.number
            } else {
                self.refer(reader, start..end, value, literal, WORD as u8)?
            };
            words[words.len() - 1] = (number as u32).to_le_bytes();
        }
        self.sections.overwrite(moment, words.as_flattened());
        Ok(())
    }

    /// An instruction that comes between such a label and its own would shift an address.
    pub(super) fn check_counter_labels(&mut self) {
        for (Later { text, at, moment }, length) in
            std::mem::take(&mut self.object.counter_labels).into_tasks()
        {
            let (site, Moment { section, offset, .. }) =
                (Site { text, span: at..at + length }, moment);
            let section = self.sections.get(section);
            let section = section.contents();
            let length = section.size().saturating_sub(offset).min(size_of::<Words>() as u64);
            let code = section.read(offset, length as usize).unwrap_or_default();
            if !self.isa.decode(&code).is_ok_and(|it| READS_PC.contains(&it.opcode())) {
                self.reports.warn(site, "addresses count from this label, so it belongs at the instruction that reads the program counter");
            }
        }
    }

    /// In a container LLVM takes a label that is alone in a literal for its distance from there.
    fn literal_address(&self, value: Value, literal: Moment) -> Value {
        let is_alone =
            value.suffix.is_none() && value.less.is_none() && !self.is_raw() && !self.is_clrx();
        let here = Value::address(literal.section, literal.offset);
        if is_alone { value.apply("-", here).unwrap_or(value) } else { value }
    }
}
