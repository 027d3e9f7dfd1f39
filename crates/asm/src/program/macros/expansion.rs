//! Puts arguments into a body. A long expansion is made piece by piece, so that little of it is in memory.

use std::rc::Rc;

use super::body::Body;
use super::gaps::{Finder, Values};
use super::{Macro, Macros, Parameter};
use crate::Syntax;
use crate::cursor::Cursor;
use crate::text::{Caller, Text};

/// A piece ends with the first line that takes it to so many bytes. The next starts with that line's break.
pub const PIECE: usize = 1 << 13;
const USUAL_LINE: usize = 1 << 8;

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
    /// The whole expansion, if it is short.
    #[inline]
    pub(super) fn expand_short(&self, values: Values<'_>, is_alternate: bool) -> Option<String> {
        let body = self.body.first_lines();
        if body.len() > PIECE || !self.body.parked.is_empty() {
            return None;
        }
        let gaps = self.gaps[usize::from(is_alternate)]
            .get_or_init(|| Finder::new(&self.parameters, is_alternate).all(body));
        let added: usize = gaps.iter().map(|it| values.most_bytes(it.filling)).sum();
        if added > PIECE {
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
    pub(super) fn new(of: &Macro, values: Values<'_>, is_alternate: bool, caller: Caller) -> Self {
        Self {
            rest: of.body.clone(),
            parameters: of.parameters.clone(),
            arguments: values.arguments.into(),
            calls: values.calls,
            uses: values.uses,
            is_alternate,
            caller,
            first_line: of.body.first_line,
        }
    }

    /// The next piece, and how many bytes of the body it took. It is cut short once either is more than `room`.
    pub fn next(&mut self, macros: &Macros, room: usize) -> Option<(Rc<Text>, usize)> {
        let parameters = self.parameters.clone();
        let finder = Finder::new(&parameters, self.is_alternate);
        let (mut text, mut taken, mut is_in_comment) = (String::with_capacity(PIECE), 0, false);
        // Under `.altmacro`, `!` takes even a line break into an argument.
        while (text.len() < PIECE || is_in_comment || text.ends_with('!'))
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

    /// Expands one line, and more while `text` is less than a piece. Returns their length in the body.
    fn add_lines(&mut self, finder: &Finder<'_>, text: &mut String, room: usize) -> usize {
        let (lines, syntax) = (self.rest.first_lines(), self.rest.text.syntax);
        let values = Values { arguments: &self.arguments, calls: self.calls, uses: self.uses };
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
        // CR stands for `;`. Only a very long line is cut there, since a message shows the line.
        Syntax::Clrx => {
            end + bytes[end..].iter().take(USUAL_LINE).position(|&it| it == b'\n').unwrap_or(0)
        }
    }
}

/// Whether a block comment is open after these lines. In doubt it is, which only makes a piece longer.
fn may_end_in_comment(lines: &str, is_open: bool) -> bool {
    if !is_open && !lines.contains("/*") {
        return false;
    }
    lines.split(['\n', '\r']).fold(is_open, |is_open, line| {
        match (line.rfind("/*"), line.rfind("*/")) {
            (opener, Some(closer)) => opener.is_some_and(|it| it + "/*".len() > closer),
            (opener, None) => is_open || opener.is_some() && may_open_comment(line),
        }
    })
}

/// Whether a `/*` of this line may stand outside its strings and its own comment.
fn may_open_comment(line: &str) -> bool {
    let mut cursor = Cursor::new(line, 0);
    let is_comment = cursor.byte(0) == b'#';
    while !is_comment && !cursor.at_statement_end() {
        // Arguments may be quoted in further ways.
        if matches!(cursor.rest(), [b'/', b'*', ..] | [b'<' | b'\'', ..]) {
            return true;
        }
        cursor.advance(cursor.token_length());
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_open_block_comment_holds_a_piece_together() {
        for closed in ["a /* b */", "/**/", "; a/*", "// a/*", "# a/*", ".ascii \"/*\"", "/*\n*/ a"]
        {
            assert!(!may_end_in_comment(closed, false), "{closed}");
        }
        for open in ["a /* b", "/*/", "/* a */ /*", "m <;> /*", "/*\n; */ /*", "/*\n; a\n"] {
            assert!(may_end_in_comment(open, false), "{open}");
        }
        assert!(may_end_in_comment("\na", true) && !may_end_in_comment("\na */", true));
    }
}
