//! Lists machine code as text that assembles to the same bytes.

mod addresses;
mod buffer;
mod code;
mod data;
mod descriptor;
mod driver;
mod gallium;
mod interest;
mod layout;
mod marks;
mod names;
mod object;
pub mod outline;
mod parts;
pub mod phrases;
pub mod pieces;
mod placed;
mod printer;
mod references;
mod shell;
mod statements;
pub mod wording;

use std::fmt::{self, Write as _};
use std::io;
use std::ops::Range;

use gfxisa_core::{LINE_CAPACITY, Line, Raw, View};
use gfxisa_isa::{DecodeError, Isa, internal};

pub use object::{ObjectError, ObjectListing};
use outline::Outline;
use phrases::{Phrases, Until};
use pieces::Walk;
use wording::Llvm;

/// Text is handed on in pieces of about this many bytes.
pub const CHUNK: usize = 1 << 18;
/// Where the comment with an instruction's bytes starts.
const ENCODING_COLUMN: usize = 60;

/// A listing of bare machine code. Print it, or [write](Self::write_to) it.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    isa: Isa,
    code: &'a [u8],
    encoding: bool,
    labels: bool,
    version: bool,
}

impl<'a> Listing<'a> {
    /// A listing of `code`, with a label for each branch target.
    pub fn new(isa: Isa, code: &'a [u8]) -> Self {
        Self { isa, code, encoding: false, labels: true, version: false }
    }

    /// Whether each line ends in a comment with its offset and bytes.
    #[must_use]
    pub fn encoding(self, encoding: bool) -> Self {
        Self { encoding, ..self }
    }

    /// Whether branch targets are labels, and not distances.
    #[must_use]
    pub fn labels(self, labels: bool) -> Self {
        Self { labels, ..self }
    }

    /// Whether it opens with a comment that states its [format version](crate::FORMAT_VERSION), as
    /// one that is kept in a file should.
    #[must_use]
    pub fn version(self, version: bool) -> Self {
        Self { version, ..self }
    }

    /// Writes the listing in large pieces, so `out` needs no buffer.
    pub fn write_to(&self, mut out: impl io::Write) -> io::Result<()> {
        self.chunks(|text| out.write_all(text))
    }

    fn chunks<E>(&self, mut emit: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        if self.version {
            emit(crate::version::line().as_bytes())?;
        }
        let machine = internal::machine(&self.isa);
        let outline = Outline::new(machine, self.code, self.labels);
        let mut phrases = Phrases::new(*machine, self.code.len());
        let mut text = vec![0; CHUNK.min(self.code.len() * 8) + LINE_CAPACITY];
        let mut walk = Walk { code: self.code, offset: 0, pieces: &outline.pieces };
        let (mut labels, mut filled) = (outline.labels().peekable(), 0);
        loop {
            let Some(buffer) = text[filled..].first_chunk_mut() else {
                emit(&text[..std::mem::take(&mut filled)])?;
                continue;
            };
            let (mut line, start) = (Line::new(buffer), walk.offset);
            if labels.next_if_eq(&start).is_some() {
                name_label(&mut line, start);
                line.push(":\n");
                filled += line.length();
                continue;
            }
            let Some(piece) = walk.pieces.first() else { return emit(&text[..filled]) };
            // A comment follows each line, or else only a label comes between.
            let next_label = labels.peek().copied().unwrap_or(self.code.len());
            let end = if self.encoding { start + piece.size() } else { next_label };
            let until = Until { end, is_special: |_: &[u8]| false };
            let room = &mut text[filled..];
            let mut length =
                phrases.as_mut().map_or(0, |it| it.write_lines(&mut Llvm, &mut walk, until, room));
            if length == 0
                && let Some((buffer, (bytes, raw))) = room.first_chunk_mut().zip(walk.next())
            {
                let mut line = Line::new(buffer);
                self.statement(&mut line, bytes, raw, &outline);
                line.push("\n");
                length = line.length();
            }
            if let Some(buffer) = room.first_chunk_mut().filter(|_| self.encoding) {
                length = with_encoding(buffer, length, start, &self.code[start..walk.offset]);
            }
            filled += length;
        }
    }

    /// Appends the indented text of the piece in `bytes`.
    fn statement(
        &self,
        line: &mut Line<'_>,
        bytes: Range<usize>,
        raw: Option<Raw>,
        outline: &Outline,
    ) {
        let machine = internal::machine(&self.isa);
        line.push("\t");
        let Some(raw) = raw else {
            return data(
                line,
                &self.code[bytes.clone()],
                machine.decode(&self.code[bytes.start..]).err(),
            );
        };
        let view = View::new(*machine, raw.form, raw.words);
        match outline.labelled_target(machine, &raw, bytes.start) {
            Some(target) => branch(line, self.isa, &view, raw.length.into(), target),
            None => view.print_lossless(line, raw.length.into(), None),
        }
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chunks(|text| f.write_str(&String::from_utf8_lossy(text)))
    }
}

/// Adds the comment to the indented line of `length` bytes in `buffer`. Returns its new length.
fn with_encoding(
    buffer: &mut [u8; LINE_CAPACITY],
    length: usize,
    offset: usize,
    bytes: &[u8],
) -> usize {
    let mut line = Line::resume(buffer, length - "\n".len());
    encoding_comment(&mut line, length - "\t\n".len(), offset, bytes);
    line.push("\n");
    line.length()
}

/// Appends the offset and bytes of a statement that is `width` characters long.
fn encoding_comment(line: &mut Line<'_>, width: usize, offset: usize, bytes: &[u8]) {
    (width..ENCODING_COLUMN).for_each(|_| line.push(" "));
    line.push(" ; ");
    offset_digits(line, offset, 6);
    line.push(": ");
    bytes.iter().for_each(|&byte| line.hex_digits(byte.into(), 2));
}

/// What stands around a branch's label, so that the assembler adds no padding.
fn label_brackets(isa: Isa, view: &View) -> [&'static str; 2] {
    let is_faulty =
        view.branch_distance().is_some_and(|distance| crate::program::is_faulty(isa, distance));
    if is_faulty { ["lit(", ")"] } else { ["", ""] }
}

fn branch(line: &mut Line<'_>, isa: Isa, view: &View, length: usize, target: usize) {
    let mut buffer = [0; LINE_CAPACITY];
    let mut label = Line::new(&mut buffer);
    let [open, close] = label_brackets(isa, view);
    label.push(open);
    name_label(&mut label, target);
    label.push(close);
    view.print_lossless(line, length, Some(label.as_str()));
}

/// Appends what is no instruction as data.
#[cold]
fn data(line: &mut Line<'_>, bytes: &[u8], why: Option<DecodeError>) {
    let (words, odd_bytes) = bytes.as_chunks();
    line.words(&words.iter().map(|&word| u32::from_le_bytes(word)).collect::<Vec<u32>>());
    for (index, &byte) in odd_bytes.iter().enumerate() {
        line.push(if index == 0 { ".byte " } else { ", " });
        line.hex(byte.into(), 2);
    }
    if let Some(why) = why.filter(|_| odd_bytes.is_empty()) {
        // Writing to a line cannot fail.
        let _ = write!(line, " ; {why}");
    }
}

fn name_label(line: &mut Line<'_>, offset: usize) {
    line.push("label_");
    offset_digits(line, offset, 4);
}

fn offset_digits(line: &mut Line<'_>, offset: usize, digits: u32) {
    match (offset as u64 >> 32) as u32 {
        0 => line.hex_digits(offset as u32, digits),
        high => [(high, 1), (offset as u32, 8)]
            .into_iter()
            .for_each(|(part, digits)| line.hex_digits(part, digits)),
    }
}
