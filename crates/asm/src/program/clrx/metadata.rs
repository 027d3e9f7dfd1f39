//! Reads the directives that describe a code object's metadata.

use gfxisa_core::containers::Glossary;
use gfxisa_isa::containers::{CLRX_VALUE_KINDS, CLRX_VALUE_TYPES};
use gfxisa_object::hsa::metadata::Value;

use super::Format;
use super::roster::Tree;
use crate::clrx::ANYWHERE;
use crate::clrx::metadata::*;
use crate::program::{Done, Program, Reader};

const DIMENSIONS: usize = 3;

impl Program<'_> {
    /// The key as the source's version of the metadata has it.
    pub(super) fn key(&self, key: Key) -> &'static str {
        key[usize::from(self.rocm.has_packed_metadata)]
    }

    /// Reads a kernel's directive for its metadata, if `name` with a dot is one.
    pub(super) fn kernel_metadata(&mut self, reader: &mut Reader<'_>, name: &str) -> Option<Done> {
        let name = if name == "cws" { "reqd_work_group_size" } else { name };
        let &(_, shape, key) =
            KERNEL.iter().find(|it| it.0 == name && self.setup.format == Some(Format::Rocm))?;
        Some(self.metadata_value(reader, shape).and_then(|value| {
            self.describe(reader, key, value)?;
            if shape == Shape::Language {
                let version = if reader.cursor.eat(b',') { self.words(reader)? } else { [0u32; 2] };
                self.describe(reader, LANGUAGE_VERSION, version.into_iter().collect())?;
            }
            Ok(())
        }))
    }

    fn describe(&mut self, reader: &Reader<'_>, key: Key, value: Value) -> Done {
        let key = self.key(key);
        self.kernel(reader).map(|kernel| set(&mut kernel.metadata.0, key, value))
    }

    fn metadata_value(&self, reader: &mut Reader<'_>, shape: Shape) -> Done<Value> {
        Ok(match shape {
            Shape::Word if reader.cursor.byte(0) != b'"' => reader.cursor.name()?.into(),
            Shape::Word | Shape::Text | Shape::Language => reader.cursor.text_string()?.into(),
            Shape::Number => self.integer_in(reader, 0, i64::MAX)?.into(),
            Shape::Sizes => {
                let size =
                    |axis: usize| Ok(self.optional_word(reader, axis > 0)?.unwrap_or(1).into());
                Value::Array((0..DIMENSIONS).map(size).collect::<Done<_>>()?)
            }
        })
    }

    /// A number that may be left out, and that may come after a comma.
    fn optional_word(&self, reader: &mut Reader<'_>, is_after_comma: bool) -> Done<Option<u32>> {
        let is_given = (!is_after_comma || reader.cursor.eat(b',')) && !reader.is_item_empty();
        is_given.then(|| self.word(reader)).transpose()
    }

    /// The next of the metadata's words, after a comma.
    fn metadata_word(
        &self,
        reader: &mut Reader<'_>,
        names: &Glossary,
    ) -> Done<(&'static str, Value)> {
        reader.cursor.expect(b',')?;
        let start = reader.cursor.at;
        match names.key(reader.cursor.name()?, ANYWHERE) {
            Some(word) if self.rocm.has_packed_metadata => Ok((word, word.into())),
            Some(word) => Ok((word, capitalised(word).into())),
            None => {
                let known: Vec<&str> = names.on(ANYWHERE).map(|(_, words)| words[0]).collect();
                reader.refuse_since(start, format!("expected one of: {}", known.join(", ")))
            }
        }
    }

    /// `.arg NAME, "TYPE", SIZE, PLACE, KIND, VALUE_TYPE`, and then the details and flags of that kind.
    pub(super) fn rocm_argument(&mut self, reader: &mut Reader<'_>) -> Done {
        let mut entries: Vec<(Key, Value)> = Vec::new();
        if reader.cursor.byte(0) != b',' {
            entries.push((NAME, reader.cursor.name()?.into()));
        }
        reader.cursor.expect(b',')?;
        if reader.cursor.byte(0) == b'"' {
            let type_name = Some(reader.cursor.text_string()?).filter(|it| !it.is_empty());
            entries.extend(type_name.map(|it| (TYPE_NAME, it.into())));
            reader.cursor.expect(b',')?;
        }
        let size = u64::from(self.word(reader)?);
        let (end, alignment) = (self.kernel(reader)?.argument_end, size.next_power_of_two());
        let given = self.optional_word(reader, true)?.map(u64::from);
        let (place, start) = match self.rocm.has_packed_metadata {
            true => given.map_or([end.next_multiple_of(alignment); 2], |offset| [offset; 2]).into(),
            false => {
                let alignment = given.unwrap_or(alignment);
                (alignment, end.next_multiple_of(alignment.max(1)))
            }
        };
        entries.extend([(SIZE, size.into()), (PLACE, place.into())]);
        let (kind, value) = self.metadata_word(reader, &CLRX_VALUE_KINDS)?;
        entries.extend([
            (VALUE_KIND, value),
            (VALUE_TYPE, self.metadata_word(reader, &CLRX_VALUE_TYPES)?.1),
        ]);
        for &(key, names, _) in DETAILS.iter().filter(|(.., kinds)| kinds.contains(&kind)) {
            match names {
                None => entries
                    .extend(self.optional_word(reader, true)?.map(|number| (key, number.into()))),
                Some(names) => match self.metadata_word(reader, names)? {
                    (NO_ACCESS, _) if self.rocm.has_packed_metadata => {}
                    (_, value) => entries.push((key, value)),
                },
            }
        }
        while let Some(&(_, key)) = FLAGS.iter().find(|(flag, _)| reader.cursor.eat_word(flag)) {
            entries.push((key, true.into()));
        }
        let mut argument = Value::Nil;
        entries.into_iter().for_each(|(key, value)| set(&mut argument, self.key(key), value));
        let number = self.rocm.arguments.push(&Tree(argument));
        let kernel = self.kernel(reader)?;
        kernel.argument_numbers.push(number);
        kernel.argument_end = start + size;
        self.describe(reader, ARGUMENTS, Value::Nil)
    }

    /// `.printf ID, SIZE..., "FORMAT"`
    pub(super) fn printf(&mut self, reader: &mut Reader<'_>) -> Done {
        let earlier = self.rocm.formats.len();
        let id =
            if reader.cursor.byte(0) == b'"' { None } else { self.optional_word(reader, false)? };
        let mut sizes = Vec::new();
        while reader.cursor.eat(b',') && reader.cursor.byte(0) != b'"' {
            sizes.push(format!("{}:", self.word(reader)?));
        }
        let quoted = crate::tokens::quoted(reader.cursor.string()?);
        let format = quoted[1..quoted.len() - 1].replace(':', "\\072").replace("\\\"", "\"");
        let entry = format!(
            "{}:{}:{}{format}",
            id.unwrap_or(earlier as u32 + 1),
            sizes.len(),
            sizes.concat()
        );
        let key = self.key(PRINTF);
        set(&mut self.rocm.document.0, key, Value::Nil);
        self.rocm.formats.push(&entry);
        Ok(())
    }
}
