//! The lines of a macro or a repetition. An expansion can make more of them than fit in memory.

use std::ops::Range;
use std::rc::Rc;

use super::expansion::PIECE;
use crate::parking::Parking;
use crate::program::{Done, Program, Reader};
use crate::text::Text;

/// The words that open a kind of body, and those that close it.
pub type Brackets = [&'static [&'static str]; 2];

#[derive(Clone)]
pub struct Body {
    /// Its first lines are these `bytes` of `text`. Mostly there are no others.
    pub text: Rc<Text>,
    pub bytes: Range<usize>,
    pub first_line: usize,
    /// The numbers of the parked runs of lines that follow. Each starts with a line break.
    pub runs: Range<usize>,
}

impl Body {
    pub fn whole(text: Text) -> Self {
        let (bytes, first_line) = (0..text.content.len(), text.first_line);
        Self { text: Rc::new(text), bytes, first_line, runs: 0..0 }
    }

    #[inline]
    pub fn first_lines(&self) -> &str {
        &self.text.content[self.bytes.clone()]
    }

    /// A body of just these `lines`, that starts where this one does.
    pub fn with_lines(&self, lines: String) -> Self {
        Self::whole(Text::plain(lines, self.text.syntax, self.text.file.clone(), self.first_line))
    }

    /// The same, without keeping an expansion in memory.
    pub fn detached(self) -> Self {
        match self.text.is_expansion {
            true => Self { runs: self.runs.clone(), ..self.with_lines(self.first_lines().into()) },
            false => self,
        }
    }

    /// About how many bytes it has.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.runs.len() * PIECE
    }

    pub fn contains(&self, part: &str, parking: &Parking<String>) -> bool {
        self.first_lines().contains(part)
            || self.runs.clone().any(|it| parking.get(it).contains(part))
    }

    /// Whether any lines are left. Once its first lines are used up, the next take their place.
    pub fn has_lines(&mut self, parking: &Parking<String>) -> bool {
        while self.bytes.is_empty()
            && let Some(number) = self.runs.next()
        {
            *self = Self { runs: self.runs.clone(), ..self.with_lines(parking.get(number)) };
        }
        !self.bytes.is_empty()
    }
}

/// A body while its lines are gathered. Nothing else may be parked meanwhile.
pub struct Draft {
    first_lines: String,
    most_held: usize,
    runs: Option<Range<usize>>,
}

impl Draft {
    pub fn add(&mut self, lines: &str, parking: &mut Parking<String>) {
        if self.first_lines.len() < self.most_held {
            self.first_lines += lines;
        } else {
            let number = parking.push(&lines.into());
            let runs = self.runs.get_or_insert(number..number);
            debug_assert_eq!(runs.end, number);
            runs.end += 1;
        }
    }

    /// It stands in the file of `origin`.
    pub fn finish(self, origin: &Text, first_line: usize) -> Body {
        let mut text =
            Text::plain(self.first_lines, origin.syntax, origin.file.clone(), first_line);
        text.is_expansion = true;
        Body { runs: self.runs.unwrap_or_default(), ..Body::whole(text) }
    }
}

impl Program<'_> {
    pub(super) fn draft(&self) -> Draft {
        let most_held = match self.options.scratch {
            Some(_) => self.most_at_this_depth(),
            None => usize::MAX,
        };
        Draft { first_lines: String::new(), most_held, runs: None }
    }

    /// Takes the lines after this one, up to the word that closes them.
    pub(super) fn body(&mut self, reader: &mut Reader<'_>, brackets: Brackets) -> Done<Body> {
        reader.cursor.rest_of_statement();
        let (text, start, mut inner) = (reader.text, reader.cursor.at, 0);
        let first_line = text.line_number(start);
        if let Some(end) = skip_body(reader, brackets, &mut inner) {
            return Ok(Body { text: text.clone(), bytes: start..end, first_line, runs: 0..0 });
        }
        let mut draft = self.draft();
        self.rest_of_block(
            reader,
            start,
            brackets[1][0],
            |piece| skip_body(piece, brackets, &mut inner),
            |program, lines| draft.add(lines, &mut program.macros.runs),
        )?;
        Ok(draft.finish(text, first_line))
    }
}

/// Moves past the word that closes a body in which `inner` others are open, and returns where that starts.
fn skip_body(
    reader: &mut Reader<'_>,
    [openers, closers]: Brackets,
    inner: &mut usize,
) -> Option<usize> {
    while reader.skip_statement() {
        let (start, word) = (reader.cursor.at, reader.cursor.word());
        let is_among = |words: &[&str]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
        if is_among(closers) && *inner == 0 {
            reader.cursor.advance(word.len());
            return Some(start);
        }
        *inner = *inner + usize::from(is_among(openers)) - usize::from(is_among(closers));
    }
    None
}
