//! Lists data and notes.

use std::ops::Range;

use gfxisa_object::elf::note::Note;
use gfxisa_object::hsa::notes::{self, IsaVersion, Kind};
use gfxisa_object::hsa::packed::Node;
use gfxisa_object::hsa::yaml;

use super::parts::Part;
use super::printer::Printer;
use crate::program::without_comments;
use crate::tokens::{LOST_BYTE, quoted};

const WORD: usize = size_of::<u32>();
const BYTES_PER_LINE: usize = 32;
const SHORTEST_ZEROS: usize = 16;
const SHORTEST_STRING: usize = 5;
const LONGEST_STRING: usize = 512;

fn zeros(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == 0).count()
}

/// The length of the readable text at the start of `bytes`, up to the end of its line.
fn readable(bytes: &[u8]) -> usize {
    let length = bytes
        .iter()
        .take(LONGEST_STRING)
        .take_while(|byte| matches!(byte, b' '..=b'~' | b'\t'))
        .count();
    length + usize::from(bytes.get(length) == Some(&b'\n'))
}

/// A line for the start of `bytes`, and how many it takes. They lie `offset` bytes into their section.
pub fn statement(bytes: &[u8], offset: usize) -> (String, usize) {
    let is_text = |rest: &[u8]| {
        readable(rest) >= SHORTEST_STRING
            && (readable(rest) >= BYTES_PER_LINE
                || matches!(rest[readable(rest) - 1..], [b'\n', ..] | [_] | [_, 0, ..]))
    };
    let is_blank = |rest: &[u8]| {
        rest.get(..SHORTEST_ZEROS).is_some_and(|start| zeros(start) == SHORTEST_ZEROS)
    };
    if is_blank(bytes) {
        let count = zeros(bytes);
        let count = if count == bytes.len() { count } else { count / WORD * WORD };
        return (format!(".zero {count}"), count);
    }
    if is_text(bytes) {
        let (text, rest) = bytes.split_at(readable(bytes));
        let is_closed = rest.first() == Some(&0);
        return (
            format!("{} {}", if is_closed { ".asciz" } else { ".ascii" }, quoted(text)),
            text.len() + usize::from(is_closed),
        );
    }
    let most = if offset.is_multiple_of(WORD) { BYTES_PER_LINE } else { WORD - offset % WORD }
        .min(bytes.len());
    let length = (1..most)
        .find(|&at| is_text(&bytes[at..]) || at.is_multiple_of(WORD) && is_blank(&bytes[at..]))
        .unwrap_or(most);
    match bytes[..length].as_chunks::<WORD>() {
        ([], odd) => (
            format!(
                ".byte {}",
                odd.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", ")
            ),
            length,
        ),
        (words, _) => {
            let words: Vec<String> =
                words.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word))).collect();
            (format!(".long {}", words.join(", ")), words.len() * WORD)
        }
    }
}

/// The directive that makes a note, if there is one that gives its body back.
fn directive(note: &Note<'_>) -> Option<String> {
    let block = |name: &str, text: String| {
        let closer = format!(".end_{name}");
        let has_closer = memchr::memchr_iter(b'.', text.as_bytes()).any(|at| {
            text.get(at..at + closer.len()).is_some_and(|word| word.eq_ignore_ascii_case(&closer))
        });
        let is_safe = without_comments(&text) == text
            && !has_closer
            && !text
                .contains(|it: char| it.is_control() && !"\n\t".contains(it) || it == '\u{feff}')
            && !text.contains(LOST_BYTE)
            && !text.contains("/*");
        (is_safe && text.ends_with('\n')).then(|| {
            let mut all = text + "\t" + &closer;
            all.insert_str(0, &format!(".{name}\n"));
            all
        })
    };
    match Kind::of(note)? {
        notes::METADATA => {
            let text = yaml::document(Node::read(note.body).ok()?);
            yaml::packed(&text).ok().filter(|again| again == note.body)?;
            block("amdgpu_metadata", text)
        }
        notes::YAML_METADATA => block(
            "amd_amdgpu_hsa_metadata",
            str::from_utf8(note.body).ok().filter(|text| yaml::packed(text).is_ok())?.into(),
        ),
        notes::VERSION => match note.body.as_chunks() {
            (&[major, minor], []) => Some(format!(
                ".hsa_code_object_version {}, {}",
                u32::from_le_bytes(major),
                u32::from_le_bytes(minor)
            )),
            _ => None,
        },
        notes::ISA_VERSION => {
            let IsaVersion { numbers: [major, minor, stepping], vendor, architecture } =
                IsaVersion::read(note.body).filter(|it| it.to_bytes() == note.body)?;
            Some(format!(
                ".hsa_code_object_isa {major}, {minor}, {stepping}, {}, {}",
                quoted(vendor),
                quoted(architecture)
            ))
        }
        notes::ISA_NAME => Some(format!(".amd_amdgpu_isa {}", quoted(note.body))),
        _ => None,
    }
}

impl Printer<'_> {
    pub fn data(&mut self, part: &Part, range: Range<usize>) {
        let (bytes, mut offset) = (&self.listing.elf.sections[part.section].bytes, range.start);
        while offset < range.end {
            let place = part.place(offset);
            let (text, size) = self.references.data_text(place).unwrap_or_else(|| {
                statement(&bytes[offset..self.plain_end(place, range.end)], offset)
            });
            self.marks_for(place, size);
            self.line(text);
            offset += size;
        }
    }

    pub fn notes(&mut self, part: &Part, end: usize) {
        let bytes = &self.listing.elf.sections[part.section].bytes[..end];
        let mut done = part.bytes.start;
        for (offset, note) in Note::all(&bytes[part.bytes.start..]) {
            let range = part.bytes.start + offset..part.bytes.start + offset + note.size();
            let place = part.place(range.start);
            let is_plain = bytes.get(range.clone()) == Some(&note.to_bytes())
                && self.is_plain(place, range.len());
            if let Some(text) = directive(&note).filter(|_| is_plain) {
                self.data(part, done..range.start);
                self.marks_for(place, range.len());
                self.text(&["\t", &text, "\n"]);
                done = range.end;
            }
        }
        self.data(part, done..end);
    }
}
