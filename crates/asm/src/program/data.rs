//! Directives that place data, and alignment.

use gfxisa_core::Number;
use gfxisa_isa::containers::PADS;
use gfxisa_object::elf::abi;

use super::{Done, Program, Reader, Task};
use crate::failure::{Failure, Parsed, Problem};
use crate::symbols::Moment;

const LARGEST_ALIGNMENT_POWER: i64 = 24;
/// CLRX's `nan`. LLVM's has every further bit set.
const QUIET_NAN: u64 = 0x7ff8 << 48;

/// How a directive writes an alignment.
#[derive(Clone, Copy)]
pub enum Alignment {
    Power,
    Bytes,
}

/// The instruction that fills the space which alignment leaves in code.
pub fn padding_word(isa: gfxisa_isa::Isa) -> [u8; 4] {
    let built = PADS.iter().find_map(|&opcode| isa.build(opcode).operand(0).encode().ok());
    built.map_or([0; 4], |instruction| instruction.words()[0].to_le_bytes())
}

/// The values that fit `size` bytes with either sign.
fn limits(size: u8) -> (i64, i64) {
    let unused = 64 - 8 * u32::from(size);
    (i64::MIN >> unused, (u64::MAX >> unused).min(i64::MAX as u64) as i64)
}

fn fitting(number: i64, size: u8, span: std::ops::Range<usize>) -> Parsed<[u8; 8]> {
    let (min, max) = limits(size);
    let failure = Failure { span, problem: Problem::OutOfRange(min, max) };
    (min..=max).contains(&number).then_some(number.to_le_bytes()).ok_or(failure)
}

impl Program<'_> {
    #[inline]
    pub(super) fn append(&mut self, reader: &Reader<'_>, bytes: &[u8]) -> Done {
        let section = self.sections.current();
        if !section.is_implicit() {
            section.bytes.extend_from_slice(bytes);
            self.count_held(bytes.len());
        } else if bytes.iter().all(|&byte| byte == 0) {
            section.zeros = section.zeros.saturating_add(bytes.len() as u64);
        } else {
            return reader.refuse("this section takes no room in the file, so it holds only zeros");
        }
        Ok(())
    }

    pub(super) fn append_repeated(
        &mut self,
        reader: &Reader<'_>,
        pattern: &[u8],
        count: u64,
    ) -> Done {
        let (section, size) = (self.sections.current(), count.saturating_mul(pattern.len() as u64));
        if section.is_implicit() && pattern.iter().all(|&byte| byte == 0) {
            section.zeros = section.zeros.saturating_add(size);
            return Ok(());
        }
        self.spend(reader, size)?;
        match self.sections.current() {
            // One copy shows that it cannot hold them.
            section if section.is_implicit() && size > 0 => return self.append(reader, pattern),
            section => {
                let before = section.bytes.len();
                section.repeat(pattern, count);
                let added = section.bytes.len() - before;
                self.count_held(added);
            }
        }
        Ok(())
    }

    /// Reads numbers that take `size` bytes each. In the dialect an empty one is 0.
    #[inline]
    pub(super) fn numbers(
        &mut self,
        reader: &mut Reader<'_>,
        size: u8,
        number: impl Fn(&mut Self, &mut Reader<'_>) -> Done,
    ) -> Done {
        reader.each(|reader| {
            if !self.is_clrx() || !reader.is_item_empty() {
                return number(self, reader);
            }
            self.reports.warn(reader.head_site(), "an item of this data is empty, so it is 0");
            self.append(reader, &vec![0; size.into()])
        })
    }

    /// Integers of `size` bytes each, of either sign.
    pub(super) fn integers(&mut self, reader: &mut Reader<'_>, size: u8) -> Done {
        self.numbers(reader, size, |program, reader| {
            let start = reader.cursor.at;
            let value = program.parse(reader, |parser| parser.expression())?;
            if value.is_plain() && !value.is_pending {
                return program.append(
                    reader,
                    &fitting(value.number, size, reader.cursor.since(start))?[..size.into()],
                );
            }
            if program.sections.current().is_implicit() {
                return reader.refuse_since(start, "this section holds only zeros");
            }
            let later = program.put_off(reader.text, start);
            program.deferred.push(later, reader.cursor.at, Task::Datum(size));
            program.append(reader, &[0; 8][..size.into()])
        })
    }

    pub(super) fn datum_again(
        &mut self,
        reader: &mut Reader<'_>,
        moment: Moment,
        size: u8,
    ) -> Done {
        let start = reader.cursor.at;
        let value = self.parse_at(reader, moment, |parser| parser.expression())?;
        let span = reader.cursor.since(start);
        let number = if value.is_plain() {
            value.number
        } else {
            self.refer(reader, span.clone(), value, moment, size)?
        };
        self.sections.overwrite(moment, &fitting(number, size, span)?[..size.into()]);
        Ok(())
    }

    pub(super) fn floats(&mut self, reader: &mut Reader<'_>, is_double: bool) -> Done {
        self.numbers(reader, if is_double { 8 } else { 4 }, |program, reader| {
            let (start, value) = (reader.cursor.at, program.float(reader)?);
            match is_double {
                true => program.append(reader, &value.to_le_bytes()),
                false if value.is_finite() && (value as f32).is_infinite() => {
                    reader.refuse_since(start, "this float is too large")
                }
                false => program.append(reader, &(value as f32).to_le_bytes()),
            }
        })
    }

    pub(super) fn float(&self, reader: &mut Reader<'_>) -> Parsed<f64> {
        let cursor = &mut reader.cursor;
        let sign = if !cursor.eat(b'+') && cursor.eat(b'-') { -1.0 } else { 1.0 };
        let magnitude = match () {
            () if cursor.eat_word("inf") || cursor.eat_word("infinity") => f64::INFINITY,
            () if cursor.eat_word("nan") => {
                f64::from_bits(if self.is_clrx() { QUIET_NAN } else { u64::MAX >> 1 })
            }
            () if !cursor.at_number() => return Err(cursor.fail(Problem::Expected("a float"))),
            () => match cursor.number()? {
                Number::Float(value) => value,
                Number::Integer(value) => value as u64 as f64,
            },
        };
        Ok(magnitude.copysign(sign))
    }

    pub(super) fn strings(&mut self, reader: &mut Reader<'_>, ending: &[u8]) -> Done {
        reader.each(|reader| {
            let mut bytes = reader.cursor.data_string(reader.text.syntax)?;
            while ending.is_empty() && reader.cursor.byte(0) == b'"' {
                bytes.extend(reader.cursor.data_string(reader.text.syntax)?);
            }
            self.append(reader, &[&bytes, ending].concat())
        })
    }

    /// Numbers of seven bits a byte.
    pub(super) fn septets(&mut self, reader: &mut Reader<'_>, is_signed: bool) -> Done {
        reader.each(|reader| {
            let number = self.integer(reader)?;
            let mut rest = if is_signed { i128::from(number) } else { (number as u64).into() };
            loop {
                let is_last = if is_signed { (-64..64).contains(&rest) } else { rest < 128 };
                self.append(reader, &[rest as u8 & 0x7f | u8::from(!is_last) << 7])?;
                if is_last {
                    return Ok(());
                }
                rest >>= 7;
            }
        })
    }

    /// The bytes of `, VALUE` if that follows, and nothing between two commas.
    pub(super) fn optional_fill(
        &self,
        reader: &mut Reader<'_>,
        size: u8,
    ) -> Parsed<Option<Vec<u8>>> {
        if !reader.cursor.eat(b',')
            || reader.cursor.byte(0) == b','
            || self.is_clrx() && reader.is_item_empty()
        {
            return Ok(None);
        }
        let (min, max) = limits(size);
        Ok(Some(self.integer_in(reader, min, max)?.to_le_bytes()[..size.into()].into()))
    }

    /// `.zero SIZE, BYTE`
    pub(super) fn space(&mut self, reader: &mut Reader<'_>) -> Done {
        let size = self.integer_in(reader, 0, i64::MAX)?;
        let fill = self.optional_fill(reader, 1)?;
        self.append_repeated(reader, fill.as_deref().unwrap_or(&[0]), size as u64)
    }

    /// `.fill COUNT, SIZE, VALUE`
    pub(super) fn fill(&mut self, reader: &mut Reader<'_>) -> Done {
        let count = self.integer_in(reader, 0, i64::MAX)?;
        let size = if reader.cursor.eat(b',') { self.integer_in(reader, 1, 8)? as u8 } else { 1 };
        // The value has at most four bytes, and zeros follow them.
        let mut pattern = self.optional_fill(reader, size.min(4))?.unwrap_or_default();
        pattern.resize(size.into(), 0);
        self.append_repeated(reader, &pattern, count as u64)
    }

    /// `.org OFFSET, BYTE`
    pub(super) fn origin(&mut self, reader: &mut Reader<'_>) -> Done {
        let (start, (section, end)) = (reader.cursor.at, self.sections.end());
        let offset = self.parse(reader, |parser| {
            let value = parser.expression()?;
            parser.known(value)?;
            if value.section() == Some(section) {
                Ok(value.number)
            } else {
                parser.plain(value, start)
            }
        })?;
        if self.symbols.absolute == Some(section) {
            // Nothing is placed there, so it may go backwards too.
            self.sections.current().zeros = offset as u64;
            return Ok(self.optional_fill(reader, 1).map(drop)?);
        }
        let Some(size) = u64::try_from(offset).ok().and_then(|offset| offset.checked_sub(end))
        else {
            return reader.refuse_since(start, format!("the section has {end} bytes already"));
        };
        let fill = self.optional_fill(reader, 1)?;
        self.append_repeated(reader, fill.as_deref().unwrap_or(&[0]), size)
    }

    /// `.p2align ALIGNMENT, FILL, MOST`, with a fill of `size` bytes.
    pub(super) fn align(&mut self, reader: &mut Reader<'_>, unit: Alignment, size: u8) -> Done {
        let alignment = match unit {
            Alignment::Power => 1 << self.integer_in(reader, 0, LARGEST_ALIGNMENT_POWER)?,
            Alignment::Bytes => self.alignment_in_bytes(reader)?,
        };
        let fill = self.optional_fill(reader, size)?;
        let most = if reader.cursor.eat(b',') {
            self.integer_in(reader, 1, i64::MAX)? as u64
        } else {
            u64::MAX
        };
        self.pad(reader, alignment, fill, most)
    }

    pub(super) fn alignment_in_bytes(&self, reader: &mut Reader<'_>) -> Done<u64> {
        let start = reader.cursor.at;
        match self.integer_in(reader, 0, 1 << LARGEST_ALIGNMENT_POWER)?.max(1) as u64 {
            bytes if bytes.is_power_of_two() => Ok(bytes),
            _ => reader.refuse_since(start, "an alignment is a power of two"),
        }
    }

    pub(super) fn pad(
        &mut self,
        reader: &Reader<'_>,
        alignment: u64,
        fill: Option<Vec<u8>>,
        most: u64,
    ) -> Done {
        let section = self.sections.current();
        section.alignment = section.alignment.max(alignment);
        let missing = section.size().wrapping_neg() % alignment;
        let is_code = section.has(abi::SHF_EXECINSTR);
        let pattern =
            fill.unwrap_or_else(|| if is_code { padding_word(self.isa).into() } else { vec![0] });
        if missing > most {
            return Ok(());
        }
        self.append_repeated(reader, &[0], missing % pattern.len() as u64)?;
        self.append_repeated(reader, &pattern, missing / pattern.len() as u64)
    }
}
