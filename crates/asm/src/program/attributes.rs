//! Statements that define symbols and say what they are.

use std::borrow::Cow;
use std::num::NonZeroU8;

use gfxisa_object::elf::abi;

use super::{Done, Program, Reader, Task, sections};
use crate::failure::Problem;
use crate::symbols::{Binding, Definition, Formula, Later, Moment, Visibility};
use crate::value::Value;

/// Ends the label that a listing gives to a read of the program counter.
pub const COUNTER_LABEL: &str = ".pc";

impl Program<'_> {
    pub(super) fn predefine(&mut self, name: &str, number: i64) {
        self.symbols.define(name, self.epoch, Definition::number(number), false);
    }

    pub(super) fn label(&mut self, reader: &Reader<'_>, name: &str) -> Done {
        self.look_ahead(reader);
        let (section, offset) = self.sections.end();
        if name.starts_with(".L") && name.ends_with(COUNTER_LABEL) {
            let later =
                Later { text: reader.text.clone(), at: reader.head.start, moment: self.moment() };
            self.object.counter_labels.push(later, reader.head.end, reader.head.len());
        }
        // A kernel's new code may start with the kernel's label, which the listing has too.
        let is_here = |old: Value| (old.section(), old.number) == (Some(section), offset as i64);
        if self.replacement.is_some()
            && self.depth > 0
            && self.final_value(name).is_some_and(is_here)
        {
            return Ok(());
        }
        self.define(reader, name, Definition::known(Value::address(section, offset)), true)
    }

    pub(super) fn define(
        &mut self,
        reader: &Reader<'_>,
        name: &str,
        definition: Definition,
        is_label: bool,
    ) -> Done {
        match name {
            "." => reader.refuse("`.` cannot be a label"),
            _ if self.depth > 0 && self.replacement.is_some_and(|it| it.taken.contains(name)) => {
                reader.refuse(format!(
                    "the rest of the file has a label `{name}`: choose another name"
                ))
            }
            _ => {
                let (whole, known) = (self.symbols.qualified(name), self.symbols.all.count());
                if !self.symbols.define(&whole, self.epoch, definition, is_label) {
                    return reader.refuse(format!("`{}` is already defined", name.escape_debug()));
                }
                let added =
                    whole.len().saturating_sub(name.len()) * (self.symbols.all.count() - known);
                self.spend_on(reader, added as u64, "the paths of the symbols in scopes")
            }
        }
    }

    /// What follows `NAME =`.
    pub(super) fn equation(&mut self, reader: &mut Reader<'_>, name: &str) -> Done {
        if self.object.is_in_header() {
            self.header_field(reader, name)
        } else {
            self.assign(reader, name)
        }
    }

    /// `.set NAME, VALUE`. With `.equiv` the name must be new.
    pub(super) fn set(&mut self, reader: &mut Reader<'_>, must_be_new: bool) -> Done {
        let start = reader.cursor.at;
        let name = &*reader.cursor.symbol_name()?;
        reader.head = reader.cursor.since(start);
        if must_be_new && self.symbols.is_defined_by(name, self.epoch) {
            return reader.refuse(format!("`{}` is already defined", name.escape_debug()));
        }
        reader.cursor.expect(b',')?;
        self.assign(reader, name)
    }

    fn assign(&mut self, reader: &mut Reader<'_>, name: &str) -> Done {
        if name.starts_with(|first: char| first.is_ascii_digit()) {
            return reader.refuse("a symbol's name cannot start with a digit");
        }
        if name == "." {
            return self.origin(reader);
        }
        if self.next_free.named(name).is_some() {
            let number = self.integer_in(reader, 0, u32::MAX.into())? as u32;
            self.next_free.named(name).into_iter().for_each(|count| *count = number);
            return Ok(());
        }
        if self.is_clrx() && reader.cursor.eat(b'%') {
            return self.register_symbol(reader, name);
        }
        let start = reader.cursor.at;
        // A symbol without a value would make each use another error.
        let value = self
            .parse(reader, |parser| parser.expression())
            .inspect_err(|_| self.predefine(name, 0))?;
        let definition = match value.is_pending {
            true => self.open_definition(reader, start, false),
            false => Definition::known(value),
        };
        self.define(reader, name, definition, false)
    }

    /// One that each use works out, from the expression that was read since `start`.
    pub(super) fn open_definition(
        &mut self,
        reader: &Reader<'_>,
        start: usize,
        is_live: bool,
    ) -> Definition {
        let (moment, formulas) =
            (self.put_off(reader.text, start).moment, &mut self.symbols.formulas);
        let text = reader.text.content[start..reader.cursor.at].into();
        let scratch = self
            .options
            .scratch
            .as_ref()
            .filter(|_| formulas.size() > self.limits.most_held_formulas);
        Definition::Open(formulas.add(&Formula { text, moment, is_live }, scratch))
    }

    pub(super) fn bind(&mut self, reader: &mut Reader<'_>, binding: Binding) -> Done {
        reader.each(|reader| {
            self.symbols.attributes_of(&reader.cursor.symbol_name()?).binding = Some(binding);
            Ok(())
        })
    }

    pub(super) fn show(&mut self, reader: &mut Reader<'_>, visibility: Visibility) -> Done {
        reader.each(|reader| {
            self.symbols.attributes_of(&reader.cursor.symbol_name()?).visibility = Some(visibility);
            Ok(())
        })
    }

    /// `.type NAME, @TYPE`
    pub(super) fn symbol_type(&mut self, reader: &mut Reader<'_>) -> Done {
        let symbol = self.symbols.attributes_of(&reader.cursor.symbol_name()?);
        reader.cursor.eat(b',');
        let _ = b"@%#".iter().any(|&mark| reader.cursor.eat(mark));
        let start = reader.cursor.at;
        symbol.kind = match reader.cursor.name()?.to_ascii_lowercase().as_str() {
            "function" | "stt_func" => abi::STT_FUNC,
            "object" | "stt_object" => abi::STT_OBJECT,
            "notype" | "stt_notype" => abi::STT_NOTYPE,
            "tls_object" | "stt_tls" => abi::STT_TLS,
            _ => {
                return Err(reader
                    .cursor
                    .blame(start, Problem::Expected("`function`, `object` or `notype`"))
                    .into());
            }
        };
        Ok(())
    }

    /// `.size NAME, VALUE`
    pub(super) fn size(&mut self, reader: &mut Reader<'_>) -> Done {
        let at = reader.cursor.at;
        self.symbols.number(&reader.cursor.symbol_name()?);
        reader.cursor.expect(b',')?;
        let later = self.expression_for_later(reader)?;
        self.deferred.push(Later { at, ..later }, reader.cursor.at, Task::Size);
        Ok(())
    }

    pub(super) fn size_again(&mut self, reader: &mut Reader<'_>, moment: Moment) -> Done {
        let name = &*reader.cursor.symbol_name()?;
        reader.cursor.expect(b',')?;
        let size = self.recall(reader, moment)?;
        self.symbols.set_size(name, size as u64);
        Ok(())
    }

    /// Reads `NAME, SIZE, ALIGNMENT`, makes the symbol a variable, and returns the three.
    fn variable<'t>(
        &mut self,
        reader: &mut Reader<'t>,
        usual_alignment: u64,
        binding: Binding,
    ) -> Done<(Cow<'t, str>, u64, u64)> {
        let name = reader.cursor.symbol_name()?;
        reader.cursor.expect(b',')?;
        let size = self.integer_in(reader, 0, i64::MAX)? as u64;
        let alignment = if reader.cursor.eat(b',') {
            self.alignment_in_bytes(reader)?
        } else {
            usual_alignment
        };
        let symbol = self.symbols.attributes_of(&name);
        (symbol.kind, symbol.binding) = (abi::STT_OBJECT, symbol.binding.or(Some(binding)));
        self.symbols.set_size(&name, size);
        Ok((name, size, alignment))
    }

    /// `.comm` and `.lcomm`, which give a variable room in `.bss`.
    pub(super) fn common(&mut self, reader: &mut Reader<'_>, binding: Binding) -> Done {
        let (name, size, alignment) = self.variable(reader, 1, binding)?;
        self.in_section(sections::usual(".bss"), |program| {
            program.pad(reader, alignment, None, u64::MAX)?;
            program.label(reader, &name)?;
            program.append_repeated(reader, &[0], size)
        })
    }

    pub(super) fn local_memory_variable(&mut self, reader: &mut Reader<'_>) -> Done {
        let (name, _, alignment) =
            self.variable(reader, size_of::<u32>() as u64, Binding::Global)?;
        self.symbols.attributes_of(&name).local_alignment =
            NonZeroU8::new(alignment.ilog2() as u8 + 1);
        Ok(())
    }
}
