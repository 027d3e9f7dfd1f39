//! Tells where a block comment may hide a line break, before the text is read.

use crate::cursor::Cursor;

/// Whether a block comment is open after these lines. In doubt it is, which only makes a piece longer.
pub fn may_end_in_comment(lines: &str, is_open: bool) -> bool {
    if !is_open && !lines.contains("/*") {
        return false;
    }
    lines.split(['\n', '\r']).fold(is_open, |is_open, line| match line.find("*/") {
        // That it was open may have been a doubt, so both readings count.
        Some(closer) if is_open => may_open(line) || may_open(&line[closer + "*/".len()..]),
        _ => is_open || may_open(line),
    })
}

/// Whether this line may start a comment that it does not close.
fn may_open(line: &str) -> bool {
    let is_unclosed = |&opener: &usize| !line[opener + "/*".len()..].contains("*/");
    let Some(opener) = line.rfind("/*").filter(is_unclosed) else { return false };
    let (mut cursor, mut last_token) = (Cursor::new(line, 0), 0);
    if cursor.byte(0) == b'#' {
        return false;
    }
    while cursor.at < opener && !cursor.at_statement_end() && !cursor.rest().starts_with(b"/*") {
        last_token = cursor.at;
        cursor.advance(cursor.token_length());
    }
    // What seems to hide it, a string or the line's comment, may itself stand in a quoted argument.
    let has_quoted_argument = |end: usize| line[..end].contains(['<', '\'']);
    match cursor.at {
        // A cursor passes every comment that is closed.
        _ if cursor.rest().starts_with(b"/*") => true,
        at if at > opener => has_quoted_argument(last_token),
        at => has_quoted_argument(at) && line[at..opener].contains(['>', '\'', '"']),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_open_block_comment_holds_a_piece_together() {
        for closed in [
            "a /* b */",
            "/**/",
            "; a/*",
            "// a/*",
            "# a/*",
            ".ascii \"/*\"",
            "/*\n*/ a",
            "a 1<<2 //****",
            "/* a */ b ; c/*.s",
            "/*\n*/ b ; c/*.s",
            "/* a */* 2",
            "/* a /*/",
        ] {
            assert!(!may_end_in_comment(closed, false), "{closed}");
        }
        for open in [
            "a /* b",
            "/*/",
            "/* a */ /*",
            "/* a ; /*",
            "m <;> /*",
            "m <\"> /* \"",
            "/*\n; */ /*",
            "/*\n; a\n",
        ] {
            assert!(may_end_in_comment(open, false), "{open}");
        }
        assert!(may_end_in_comment("\na", true) && !may_end_in_comment("\na */", true));
    }
}
