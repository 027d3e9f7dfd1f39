//! The dialect's loops, and how it divides a macro's arguments.

use crate::clrx::text::as_written;
use crate::cursor::{Cursor, is_word_byte};
use crate::program::{Done, Program, Reader};

/// For dividing arguments, these count as letters.
const LIKE_LETTERS: &[u8] = b"%()*-[\\]{}";

impl Program<'_> {
    pub(super) fn macro_case(&mut self, is_ignored: bool) -> Done {
        self.macros.ignores_case = is_ignored;
        Ok(())
    }

    /// `.while CONDITION`
    pub(super) fn while_loop(&mut self, reader: &mut Reader<'_>) -> Done {
        let (text, condition) = (reader.text, reader.cursor.at);
        self.repeat_while(reader, |program, _| {
            let head = &mut Reader::new(text, condition);
            let holds = program.integer(head)? != 0;
            Ok(head.cursor.expect_statement_end().map(|()| holds)?)
        })
    }

    /// `.for NAME = FIRST, CONDITION, NEXT`
    pub(super) fn for_loop(&mut self, reader: &mut Reader<'_>) -> Done {
        let (text, start) = (reader.text, reader.cursor.at);
        let (mut condition, mut next) = (start, start);
        self.repeat_while(reader, |program, is_first| {
            let head = &mut Reader::new(text, start);
            let name = head.cursor.name()?;
            head.cursor.expect(b'=')?;
            if is_first {
                program.equation(head, name)?;
                head.cursor.expect(b',')?;
                condition = head.cursor.at;
            } else {
                let last = &mut Reader::new(text, next);
                program.equation(last, name)?;
                last.cursor.expect_statement_end()?;
            }
            head.cursor = head.cursor.moved_to(condition);
            let holds = program.integer(head)? != 0;
            head.cursor.expect(b',')?;
            next = head.cursor.at;
            Ok(holds)
        })
    }

    /// An argument ends at a comma or a space, even within brackets. Strings lose their quotes.
    pub(in crate::program) fn clrx_argument(&self, reader: &mut Reader<'_>) -> Done<String> {
        if reader.cursor.rest().starts_with(b"\\%") {
            reader.cursor.advance(2);
            return Ok(self.integer(reader)?.to_string());
        }
        let (start, cursor) = (reader.cursor.at, &mut reader.cursor);
        if let Some(length) = cursor.string_length() {
            return Ok(cursor.take(length)[1..length - 1].into());
        }
        let mut text = String::new();
        while !cursor.at_statement_end() && cursor.byte(0) != b',' {
            let follows_space = cursor.since(start).end < cursor.at;
            let last = text.bytes().next_back().filter(|_| follows_space);
            if cursor.string_length().is_some()
                || last.is_some_and(|it| divides(it, cursor.byte(0)))
            {
                break;
            }
            text += cursor.take(cursor.token_length());
        }
        Ok(text)
    }
}

/// Whether a space between two characters ends an argument.
fn divides(before: u8, after: u8) -> bool {
    match [before, after].map(|byte| is_word_byte(byte) || LIKE_LETTERS.contains(&byte)) {
        [false, false] => before != after,
        [first, second] => first && second,
    }
}

/// A text as `.ifc` compares it: outside strings, only a space between two tokens of a kind counts.
pub fn squeezed(text: &str) -> String {
    let (mut kept, mut is_in_string, mut follows_space) = (String::new(), false, false);
    for next in as_written(text).trim().chars() {
        if next.is_whitespace() && !is_in_string {
            follows_space = true;
            continue;
        }
        let both = |is_of_kind: fn(u8) -> bool| {
            kept.bytes().next_back().is_some_and(is_of_kind)
                && u8::try_from(next).is_ok_and(is_of_kind)
        };
        if std::mem::take(&mut follows_space)
            && (both(is_word_byte) || both(|byte| LIKE_LETTERS.contains(&byte)))
        {
            kept.push(' ');
        }
        is_in_string ^= next == '"';
        kept.push(next);
    }
    kept
}

/// Moves past the labels with which a statement starts.
pub fn skip_labels(cursor: &mut Cursor<'_>) {
    loop {
        // In a macro's body a name may be made of parameters.
        let is_part = |byte: &&u8| is_word_byte(**byte) || b"\\()@".contains(byte);
        let mut after = cursor.after(cursor.rest().iter().take_while(is_part).count());
        if after.at == cursor.at || !after.eat(b':') {
            return;
        }
        *cursor = after;
    }
}
