//! Rewrites the dialect's punctuation into what a cursor reads, so that LLVM's syntax pays nothing
//! for it. Each line keeps its number.

use std::borrow::Cow;

use super::Syntax;
use crate::cursor::Cursor;

/// Stands for `;`. Every real line ends in LF by then.
pub const STATEMENT_BREAK: &str = "\r";
/// Stands for `::`, and can be part of a name.
pub const PATH_MARK: &str = "$$";
/// Stands for `//`, which would start a comment.
pub const UNSIGNED_DIVISION: &str = "/@";
const STAND_INS: [(&str, &str); 3] =
    [(";", STATEMENT_BREAK), ("::", PATH_MARK), ("//", UNSIGNED_DIVISION)];

/// For each byte, whether [`normalised`] must look at it.
static IS_PUNCTUATION: [bool; 256] = {
    let (mut table, mut marks) = ([false; _], b"\\\"'\n#;:/".as_slice());
    while let [mark, rest @ ..] = marks {
        (table[*mark as usize], marks) = (true, rest);
    }
    table
};

/// The directives that show a source to be in the dialect, and those that may stand before them.
const FORMATS: [&str; 6] = [".amd", ".amdcl2", ".gallium", ".rocm", ".amd3", ".rawcode"];
const PRELUDE: [&str; 7] =
    [".gpu", ".arch", ".32bit", ".64bit", ".driver_version", ".llvm_version", ".policy"];

/// The syntax that the start of `source` asks for.
pub fn stated_syntax(source: &str) -> Syntax {
    let mut cursor = Cursor::new(source, 0);
    loop {
        let is_among =
            |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(cursor.word()));
        if is_among(&FORMATS) {
            return Syntax::Clrx;
        }
        let is_blank = cursor.at_statement_end() || cursor.byte(0) == b'#';
        if !(is_blank || is_among(&PRELUDE)) || !cursor.next_line() {
            return Syntax::Llvm;
        }
    }
}

/// `source` without its comments and continued lines, and with the stand-ins above.
pub fn normalised(source: &str) -> String {
    let source: Cow<'_, str> = match source.contains('\r') {
        true => source.replace("\r\n", "\n").replace('\r', "\n").into(),
        false => source.into(),
    };
    let (mut rest, mut text) = (&*source, String::with_capacity(source.len()));
    let (mut is_in_string, mut joined) = (false, 0);
    while let Some(start) = rest.bytes().position(|byte| IS_PUNCTUATION[usize::from(byte)]) {
        text += &rest[..start];
        rest = &rest[start..];
        let mut length = 1;
        match rest.as_bytes() {
            [b'\\', b'\n', ..] => (length, joined) = (2, joined + 1),
            [b'\n', ..] => {
                text.extend(std::iter::repeat_n('\n', joined + 1));
                (is_in_string, joined) = (false, 0);
            }
            [b'#', ..] if !is_in_string => length = rest.find('\n').unwrap_or(rest.len()),
            _ if let Some((own, stand_in)) =
                STAND_INS.iter().find(|(own, _)| !is_in_string && rest.starts_with(own)) =>
            {
                length = own.len();
                text += stand_in;
            }
            bytes => {
                length = verbatim_length(bytes, is_in_string);
                is_in_string ^= bytes[0] == b'"';
                text += &rest[..length];
            }
        }
        rest = &rest[length..];
    }
    text + rest
}

/// The length of the escape, character constant or block comment that starts `bytes`, or else 1.
fn verbatim_length(bytes: &[u8], is_in_string: bool) -> usize {
    match bytes {
        [b'\\', b'"' | b'\\', ..] => 2,
        _ if is_in_string => 1,
        [b'\'', b'\\', b' '..=b'~', rest @ ..] => {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
            if rest.get(digits) == Some(&b'\'') { digits + 4 } else { 1 }
        }
        [b'\'', b' '..=b'~', b'\'', ..] => 3,
        [b'/', b'*', rest @ ..] => {
            memchr::memmem::find(rest, b"*/").map_or(bytes.len(), |it| it + 4)
        }
        _ => 1,
    }
}

/// Normalised text as its author wrote it. Each byte keeps its place.
pub fn as_written(text: &str) -> String {
    STAND_INS.iter().fold(text.into(), |text, (own, stand_in)| text.replace(stand_in, own))
}
