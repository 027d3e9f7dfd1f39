//! Divides what follows a macro's name into arguments, by LLVM's rules.

use super::macros::Parameter;
use super::{Done, Program, Reader};
use crate::cursor::Cursor;

/// Spaces beside these do not end an argument.
const OPERATORS: &[u8] = b"+-~/*=|^&!<>";

impl Program<'_> {
    /// The text for each parameter.
    pub(super) fn arguments(
        &self,
        reader: &mut Reader<'_>,
        parameters: &[Parameter],
    ) -> Done<Vec<String>> {
        let mut given = vec![String::new(); parameters.len()];
        let mut next = Some(0);
        while !reader.cursor.at_statement_end() {
            let (start, word) = (reader.cursor.at, reader.cursor.word());
            let after = reader.cursor.after(word.len());
            let index = if !word.is_empty()
                && after.byte(0) == b'='
                && after.byte(1) != b'='
                && !self.is_clrx()
            {
                (reader.cursor, next) = (after, None);
                let Some(index) = parameters.iter().position(|it| it.name == word) else {
                    return reader
                        .refuse_since(start, format!("this macro has no parameter `{word}`"));
                };
                reader.cursor.advance(1);
                index
            } else {
                let Some(index) = next.filter(|&index| index < parameters.len()) else {
                    reader.cursor.rest_of_statement();
                    return reader.refuse_since(
                        start,
                        match next {
                            Some(_) => {
                                format!("too many arguments: this macro takes {}", parameters.len())
                            }
                            None => "after an argument with a name, each needs its name".into(),
                        },
                    );
                };
                next = Some(index + 1);
                index
            };
            given[index] = self.argument(reader, parameters[index].takes_rest)?;
            reader.cursor.eat(b',');
        }
        for (text, parameter) in
            given.iter_mut().zip(parameters).filter(|(text, _)| text.is_empty())
        {
            if parameter.is_required {
                return reader
                    .refuse(format!("this macro needs an argument for `{}`", parameter.name));
            }
            text.clone_from(&parameter.default);
        }
        Ok(given)
    }

    pub(super) fn argument(&self, reader: &mut Reader<'_>, takes_rest: bool) -> Done<String> {
        if takes_rest && self.is_clrx() {
            let mut all = Vec::new();
            while !reader.cursor.at_statement_end() {
                all.push(self.argument(reader, false)?);
                reader.cursor.eat(b',');
            }
            return Ok(all.join(","));
        }
        if self.macros.are_alternate {
            if reader.cursor.eat(b'%') {
                return Ok(self.integer(reader)?.to_string());
            }
            if let Some(text) = enclosed(&mut reader.cursor, self.is_clrx()) {
                return Ok(text);
            }
        }
        if takes_rest {
            let span = reader.cursor.rest_of_statement();
            return Ok(reader.cursor.slice(span).into());
        }
        if self.is_clrx() { self.clrx_argument(reader) } else { plain_argument(reader) }
    }
}

/// An argument ends at a comma or a space, outside round brackets. Strings lose their quotes.
pub fn plain_argument(reader: &mut Reader<'_>) -> Done<String> {
    let (start, cursor) = (reader.cursor.at, &mut reader.cursor);
    let (mut text, mut depth, mut is_joined) = (String::new(), 0usize, true);
    while !cursor.at_statement_end() && (depth > 0 || cursor.byte(0) != b',') {
        let is_operator = OPERATORS.contains(&cursor.byte(0)) || cursor.loose_word() == ".";
        let follows_space = cursor.since(start).end < cursor.at;
        match depth {
            0 if follows_space && !is_joined && !is_operator => break,
            1.. if follows_space => text.push(' '),
            _ => {}
        }
        let is_string = cursor.string_length().is_some();
        let token = cursor.take(cursor.token_length());
        depth = (depth + usize::from(token == "(")).saturating_sub((token == ")").into());
        text += if is_string { &token[1..token.len() - 1] } else { token };
        is_joined = is_operator;
    }
    if depth > 0 {
        reader.refuse_since(start, "a bracket in this argument is never closed")
    } else {
        Ok(text)
    }
}

/// Takes `<text>`, in which `!` makes the next character plain. Quotes of either kind do the same
/// `in_dialect`.
fn enclosed(cursor: &mut Cursor<'_>, in_dialect: bool) -> Option<String> {
    let (mut characters, mut text) = (cursor.ahead(cursor.rest().len()).chars(), String::new());
    let closer = match characters.next()? {
        '<' => '>',
        quote @ ('"' | '\'') if in_dialect => quote,
        _ => return None,
    };
    loop {
        match characters.next()? {
            last if last == closer => break,
            '\n' | '\r' => return None,
            '!' => text.push(characters.next().filter(|it| !matches!(it, '\n' | '\r'))?),
            other => text.push(other),
        }
    }
    cursor.advance(cursor.rest().len() - characters.as_str().len());
    Some(text)
}
