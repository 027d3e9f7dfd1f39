//! Directives that make notes: metadata, and what names the version and target in version 2.

use std::borrow::Cow;

use gfxisa_object::compact::Sparse;
use gfxisa_object::elf::{STT_AMDGPU_HSA_KERNEL, Section, abi};
use gfxisa_object::hsa::identity::VERSIONS;
use gfxisa_object::hsa::notes::{self, IsaVersion, Kind};
use gfxisa_object::hsa::yaml;

use crate::failure::Failure;
use crate::lookup::OLD_VERSION_NAMES;
use crate::program::{Done, Fault, Program, Reader};
use crate::symbols::NextFree;
use crate::text::{Site, Text};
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
        let block = self.block(reader, ".end_amdgpu_metadata")?;
        let Some(document) = self.pack_or_report(&block, &without_comments(block.as_str())) else {
            return Ok(());
        };
        self.object.metadata = Some(reader.head_site());
        self.note(reader, notes::METADATA, &document)
    }

    /// Version 2 keeps the YAML as it is written.
    pub(in crate::program) fn old_metadata(&mut self, reader: &mut Reader<'_>) -> Done {
        let block = self.block(reader, ".end_amd_amdgpu_hsa_metadata")?;
        let text = without_comments(block.as_str());
        if self.pack_or_report(&block, &text).is_none() {
            return Ok(());
        }
        self.use_old_version();
        self.note(
            reader,
            notes::YAML_METADATA,
            text.replace("\r\n", "\n").replace('\r', "\n").as_bytes(),
        )
    }

    /// Takes the lines between this one and the one that starts with `closer`.
    fn block(&mut self, reader: &mut Reader<'_>, closer: &str) -> Done<Site> {
        reader.cursor.expect_statement_end()?;
        let (own, head_end) = (reader.text, reader.cursor.at);
        let (text, span) = match skip_block(reader, closer) {
            Some(end) => (own.clone(), head_end..end),
            None => {
                // With the whole of the first line, for a message about the second.
                let (start, mut lines) = (own.line_around(head_end).start, String::new());
                let skip = |piece: &mut Reader<'_>| skip_block(piece, closer);
                self.rest_of_block(reader, start, closer, skip, |_, more| lines += more)?;
                let (span, first_line) = (head_end - start..lines.len(), own.line_number(start));
                (Text::new(lines, own.file.clone(), first_line, own.caller.clone()), span)
            }
        };
        let head_end = span.start + text.content[span.clone()].find(['\n', '\r']).unwrap_or(0);
        let start = head_end + if text.content[head_end..].starts_with("\r\n") { 2 } else { 1 };
        Ok(Site { text, span: start.min(span.end)..span.end })
    }

    /// The MessagePack for the `yaml` of `block`, unless there is an error to report.
    fn pack_or_report(&mut self, block: &Site, yaml: &str) -> Option<Vec<u8>> {
        packed(block, yaml).map_err(|fault| self.report(&block.text, fault)).ok()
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

/// Moves past the next `closer` that starts a line, and returns where that line starts.
fn skip_block(reader: &mut Reader<'_>, closer: &str) -> Option<usize> {
    while reader.cursor.next_line() {
        let at = reader.cursor.at;
        if reader.cursor.eat_word(closer) {
            return Some(reader.text.line_around(at).start);
        }
    }
    None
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

fn packed(Site { text: whole, span }: &Site, text: &str) -> Done<Vec<u8>> {
    let document = yaml::packed(text).map_err(|fault| {
        let at = whole.content.floor_char_boundary(span.start + fault.offset);
        Fault::Said(at..at, format!("bad metadata: {}", fault.cause))
    })?;
    // In a comment it does no harm.
    let is_kept = || memchr::memmem::find(&document, LOST_BYTE.to_string().as_bytes()).is_some();
    match text.find(LOST_BYTE).filter(|_| is_kept()).map(|offset| span.start + offset) {
        Some(at) => Err(Failure { span: at..at + LOST_BYTE.len_utf8(), problem: NOT_UTF8 }.into()),
        None => Ok(document),
    }
}
