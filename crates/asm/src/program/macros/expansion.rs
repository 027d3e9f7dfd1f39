//! Puts arguments into a body. A long expansion is made piece by piece, so that little of it is in memory.

use std::rc::Rc;

use super::body::Body;
use super::comments::may_end_in_comment;
use super::gaps::{Finder, Values};
use super::{Macro, Macros, Parameter};
use crate::Syntax;
use crate::text::{Caller, Text};

/// A piece ends with the first line that takes it to so many bytes. The next starts with that line's break.
pub const PIECE: usize = 1 << 13;

/// The part of a long expansion that is still to be made.
pub struct Expansion {
    rest: Body,
    parameters: Rc<[Parameter]>,
    arguments: Vec<String>,
    /// These three are as they were at the call.
    calls: u64,
    uses: u64,
    is_alternate: bool,
    caller: Caller,
    first_line: usize,
}

impl Macro {
    /// The whole expansion, if neither the body nor what is put into it has more than `most` bytes.
    #[inline]
    pub(super) fn expand_short(&self, values: Values<'_>, most: usize) -> Option<String> {
        let body = self.body.first_lines();
        if body.len() > most || !self.body.runs.is_empty() {
            return None;
        }
        let gaps = self.gaps[usize::from(values.is_alternate)]
            .get_or_init(|| Finder::new(&self.parameters, values.is_alternate).all(body))
            .as_ref()?;
        let added: usize = gaps.iter().map(|it| values.most_bytes(it.filling)).sum();
        if added > most {
            return None;
        }
        let (mut text, mut done) = (String::with_capacity(body.len() + added), 0);
        for gap in gaps {
            text += &body[done..gap.start.into()];
            values.write(gap.filling, &mut text);
            done = gap.end.into();
        }
        Some(text + &body[done..])
    }
}

impl Expansion {
    pub(super) fn new(of: &Macro, values: Values<'_>, caller: Caller) -> Self {
        Self {
            rest: of.body.clone(),
            parameters: of.parameters.clone(),
            arguments: values.arguments.into(),
            calls: values.calls,
            uses: values.uses,
            is_alternate: values.is_alternate,
            caller,
            first_line: of.body.first_line,
        }
    }

    /// The next piece, and how many bytes of the body it took. It is cut short once either is more than `room`.
    pub fn next(&mut self, macros: &Macros, room: usize) -> Option<(Rc<Text>, usize)> {
        let parameters = self.parameters.clone();
        let finder = Finder::new(&parameters, self.is_alternate);
        let (mut text, mut taken, mut is_in_comment) = (String::with_capacity(PIECE), 0, false);
        while (text.len() < PIECE || is_in_comment)
            && text.len().max(taken) <= room
            && self.rest.has_lines(&macros.runs)
        {
            let start = text.len();
            taken += self.add_lines(&finder, &mut text, room);
            is_in_comment = may_end_in_comment(&text[start..], is_in_comment);
        }
        if taken == 0 {
            return None;
        }
        let file = self.rest.text.file.clone();
        let piece = Text::new(text, file, self.first_line, Some(self.caller.clone()));
        self.first_line = piece.line_number(piece.content.len());
        Some((piece, taken))
    }

    /// About how many bytes of the body are not expanded yet.
    pub fn size_of_rest(&self) -> usize {
        self.rest.size()
    }

    /// Expands one line, and more while `text` is less than a piece. Returns their length in the body.
    fn add_lines(&mut self, finder: &Finder<'_>, text: &mut String, room: usize) -> usize {
        let (lines, syntax) = (self.rest.first_lines(), self.rest.text.syntax);
        let Self { calls, uses, is_alternate, .. } = *self;
        let values = Values { arguments: &self.arguments, calls, uses, is_alternate };
        let mut end = cut(lines, PIECE.saturating_sub(text.len()).max("\r\n".len()), syntax);
        let mut done = 0;
        while let Some(gap) = finder.next(&lines[..end], done).filter(|_| text.len() <= room) {
            let had_room = text.len() < PIECE;
            *text += &lines[done..gap.start];
            values.write(gap.filling, text);
            done = gap.end;
            if had_room && text.len() >= PIECE {
                end = cut(lines, done, syntax).min(end);
            }
        }
        *text += &lines[done..end];
        self.rest.bytes.start += end;
        end
    }
}

/// The first place from about `offset` on where a piece may end: before a line break, or at the end.
pub(super) fn cut(lines: &str, offset: usize, syntax: Syntax) -> usize {
    let bytes = lines.as_bytes();
    let rest = bytes.get(offset..).unwrap_or_default();
    let Some(length) = memchr::memchr2(b'\n', b'\r', rest) else { return lines.len() };
    let end = offset + length;
    match syntax {
        Syntax::Llvm => end - usize::from(bytes[..=end].ends_with(b"\r\n")),
        // CR stands for `;`. Only a line that is longer than a piece is cut there, since a message shows the line.
        Syntax::Clrx => {
            end + memchr::memchr(b'\n', &bytes[end..bytes.len().min(end + PIECE)]).unwrap_or(0)
        }
    }
}
