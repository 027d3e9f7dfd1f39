//! Directives that make notes: metadata, and what names the version and target in version 2.

use std::borrow::Cow;
use std::ops::Range;

use gfxisa_object::compact::Sparse;
use gfxisa_object::elf::{STT_AMDGPU_HSA_KERNEL, Section, abi};
use gfxisa_object::hsa::identity::VERSIONS;
use gfxisa_object::hsa::notes::{self, IsaVersion, Kind};
use gfxisa_object::hsa::yaml;

use crate::failure::Failure;
use crate::lookup::OLD_VERSION_NAMES;
use crate::program::{Done, Fault, Program, Reader};
use crate::symbols::NextFree;
use crate::tokens::{LOST_BYTE, NOT_UTF8};

const NOTE_ALIGNMENT: u64 = 4;

impl Program<'_> {
    /// A note goes in the current section if that holds notes, and else in `.note`.
    pub(in crate::program) fn note(
        &mut self,
        reader: &Reader<'_>,
        kind: Kind,
        body: &[u8],
    ) -> Done {
        self.long_note(reader, kind, body.into())
    }

    /// The same for a body that need not be in memory.
    pub(in crate::program) fn long_note(
        &mut self,
        reader: &Reader<'_>,
        kind: Kind,
        body: Sparse<'_>,
    ) -> Done {
        let note = kind.with(body);
        let append = |program: &mut Self| {
            note.contents().windows().try_for_each(|it| program.append(reader, &it))
        };
        if self.sections.current().kind == abi::SHT_NOTE {
            return append(self);
        }
        self.in_section(Section::new(".note", abi::SHT_NOTE, abi::SHF_ALLOC), |program| {
            program.pad(reader, NOTE_ALIGNMENT, None, u64::MAX)?;
            append(program)
        })
    }

    pub(in crate::program) fn metadata(&mut self, reader: &mut Reader<'_>) -> Done {
        let span = block(reader, ".end_amdgpu_metadata")?;
        let document = packed(reader, &without_comments(reader.cursor.slice(span.clone())), &span)?;
        self.object.metadata = Some(reader.head_site());
        self.note(reader, notes::METADATA, &document)
    }

    /// Version 2 keeps the YAML as it is written.
    pub(in crate::program) fn old_metadata(&mut self, reader: &mut Reader<'_>) -> Done {
        let span = block(reader, ".end_amd_amdgpu_hsa_metadata")?;
        let text = without_comments(reader.cursor.slice(span.clone()));
        packed(reader, &text, &span)?;
        self.use_old_version();
        self.note(
            reader,
            notes::YAML_METADATA,
            text.replace("\r\n", "\n").replace('\r', "\n").as_bytes(),
        )
    }

    pub(super) fn use_old_version(&mut self) {
        // Other formats have no such versions, and must not get these symbols.
        if self.object.version.is_none() && self.setup.is_hsa() {
            self.object.version = Some(*VERSIONS.start());
            for (name, part) in
                OLD_VERSION_NAMES.into_iter().zip(gfxisa_object::gfxip(self.isa.target()))
            {
                self.predefine(name, part.into());
            }
        }
    }

    pub(in crate::program) fn words<const N: usize>(
        &self,
        reader: &mut Reader<'_>,
    ) -> Done<[u32; N]> {
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            if index > 0 {
                reader.cursor.expect(b',')?;
            }
            *word = self.integer_in(reader, 0, u32::MAX.into())? as u32;
        }
        Ok(words)
    }

    /// `.hsa_code_object_version MAJOR, MINOR`
    pub(in crate::program) fn version_note(&mut self, reader: &mut Reader<'_>) -> Done {
        let version: [u32; 2] = self.words(reader)?;
        self.use_old_version();
        self.note(reader, notes::VERSION, version.map(u32::to_le_bytes).as_flattened())
    }

    /// `.hsa_code_object_isa MAJOR, MINOR, STEPPING, "VENDOR", "ARCHITECTURE"`, or alone for the target.
    pub(in crate::program) fn isa_note(&mut self, reader: &mut Reader<'_>) -> Done {
        let mut version = IsaVersion::new(gfxisa_object::gfxip(self.isa.target()));
        if !reader.cursor.at_statement_end() {
            version.numbers = self.words(reader)?;
            for name in [&mut version.vendor, &mut version.architecture] {
                reader.cursor.expect(b',')?;
                *name = reader.cursor.string()?;
            }
        }
        self.use_old_version();
        self.note(reader, notes::ISA_VERSION, &version.to_bytes())
    }

    pub(in crate::program) fn isa_name_note(&mut self, reader: &mut Reader<'_>) -> Done {
        let name = reader.cursor.string()?;
        self.note(reader, notes::ISA_NAME, &name)
    }

    /// `.amdgpu_hsa_kernel NAME`, which also starts the count of registers again.
    pub(in crate::program) fn old_kernel_symbol(&mut self, reader: &mut Reader<'_>) -> Done {
        self.symbols.attributes_of(&reader.cursor.symbol_name()?).kind = STT_AMDGPU_HSA_KERNEL;
        self.next_free = NextFree::default();
        self.use_old_version();
        Ok(())
    }
}

/// Takes the lines between this one and the one that starts with `closer`.
fn block(reader: &mut Reader<'_>, closer: &str) -> Done<Range<usize>> {
    reader.cursor.expect_statement_end()?;
    let mut start = None;
    while reader.cursor.next_line() {
        let line = reader.text.line_around(reader.cursor.at);
        // The second half of a CRLF counts as a line of its own.
        if reader.cursor.at > line.end {
            continue;
        }
        let start = *start.get_or_insert(line.start);
        if reader.cursor.eat_word(closer) {
            return Ok(start..line.start);
        }
    }
    reader.refuse(format!("no `{closer}` closes this"))
}

/// Blanks out the assembler's comments, and keeps every other byte in its place.
pub fn without_comments(yaml: &str) -> Cow<'_, str> {
    let (mut text, mut start) = (Cow::Borrowed(yaml), 0);
    for line in yaml.split_inclusive(['\n', '\r']) {
        let content = line.trim_end_matches(['\n', '\r']);
        let (mut quote, mut last) = (None, ' ');
        let starts_comment = |&(at, character): &(usize, char)| {
            let before = last;
            last = if last == '\\' { '_' } else { character };
            match (quote, character) {
                (None, '"' | '\'') if !before.is_alphanumeric() => quote = Some(character),
                (Some(open), _) if open == character && (open, before) != ('"', '\\') => {
                    quote = None
                }
                (None, _) => {
                    return before.is_whitespace()
                        && (character == ';' || content[at..].starts_with("//"));
                }
                _ => {}
            }
            false
        };
        if let Some((at, _)) = content.char_indices().find(starts_comment) {
            let comment = start + at..start + content.len();
            text.to_mut().replace_range(comment.clone(), &" ".repeat(comment.len()));
        }
        start += line.len();
    }
    text
}

/// The MessagePack for `text`, which stands in `span`.
fn packed(reader: &Reader<'_>, text: &str, span: &Range<usize>) -> Done<Vec<u8>> {
    let document = yaml::packed(text).map_err(|fault| {
        let at = reader.text.content.floor_char_boundary(span.start + fault.offset);
        Fault::Said(at..at, format!("bad metadata: {}", fault.cause))
    })?;
    // In a comment it does no harm.
    let is_kept = || memchr::memmem::find(&document, LOST_BYTE.to_string().as_bytes()).is_some();
    match text.find(LOST_BYTE).filter(|_| is_kept()).map(|offset| span.start + offset) {
        Some(at) => Err(Failure { span: at..at + LOST_BYTE.len_utf8(), problem: NOT_UTF8 }.into()),
        None => Ok(document),
    }
}
