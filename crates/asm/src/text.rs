//! The texts that are read: the source, included files and expansions.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;

use crate::diagnostic::LONGEST_LINE;
use crate::{Syntax, clrx};

/// So many bytes may stay in memory for the sake of one place in them.
const LITTLE: usize = 1 << 10;

/// Text to assemble, and where it came from.
pub struct Text {
    pub content: String,
    /// The included file in which it stands. The source itself has no name.
    pub file: Option<Rc<str>>,
    /// The line of that file on which it starts.
    pub first_line: usize,
    /// The statement that brought it in.
    pub caller: Option<Caller>,
    /// In CLRX's dialect the content is [normalised](crate::clrx::text::normalised).
    pub syntax: Syntax,
    /// Whether a macro or a repetition has made it.
    pub is_expansion: bool,
    /// The last offset whose line was asked for, and how many lines end before it.
    last_asked: Cell<(usize, usize)>,
    /// The excerpt of its caller's place, which all its own excerpts share.
    excerpted_call: OnceCell<Site>,
}

#[derive(Clone)]
pub struct Caller {
    pub site: Site,
    /// What a diagnostic says of that statement.
    pub role: &'static str,
}

/// Some bytes of a text.
#[derive(Clone)]
pub struct Site {
    pub text: Rc<Text>,
    pub span: Range<usize>,
}

impl Text {
    /// A file's text as its author wrote it.
    pub fn source(
        content: String,
        syntax: Syntax,
        file: Option<Rc<str>>,
        caller: Option<Caller>,
    ) -> Rc<Self> {
        let content =
            if syntax == Syntax::Clrx { clrx::text::normalised(&content) } else { content };
        Rc::new(Self { caller, ..Self::plain(content, syntax, file, 1) })
    }

    /// Text that is made from its caller's, and has the syntax of that.
    pub fn new(
        content: String,
        file: Option<Rc<str>>,
        first_line: usize,
        caller: Option<Caller>,
    ) -> Rc<Self> {
        let syntax = caller.as_ref().map_or(Syntax::Llvm, |caller| caller.site.text.syntax);
        Rc::new(Self {
            caller,
            is_expansion: true,
            ..Self::plain(content, syntax, file, first_line)
        })
    }

    /// Text that no statement has brought in.
    pub fn plain(
        content: String,
        syntax: Syntax,
        file: Option<Rc<str>>,
        first_line: usize,
    ) -> Self {
        Self {
            content,
            file,
            first_line,
            caller: None,
            syntax,
            is_expansion: false,
            last_asked: Cell::default(),
            excerpted_call: OnceCell::new(),
        }
    }

    /// Its start, with as much of it as a diagnostic shows. That does not keep the rest in memory.
    pub fn start(&self) -> Site {
        let shown = &self.content[..self.content.ceil_char_boundary(LONGEST_LINE + 1)];
        let text = Self::plain(shown.into(), self.syntax, self.file.clone(), self.first_line);
        Site { text: Rc::new(text), span: 0..0 }
    }

    /// A piece of it as its author wrote that. Each byte keeps its place.
    pub fn as_written(&self, piece: &str) -> String {
        if self.syntax == Syntax::Clrx { clrx::text::as_written(piece) } else { piece.into() }
    }

    /// The lines with these `bytes`, and where in this text they start. They keep little else of an
    /// expansion in memory, or of those that led to it.
    pub fn excerpt(self: &Rc<Self>, bytes: Range<usize>) -> (Rc<Self>, usize) {
        let texts = std::iter::successors(Some(self), |it| Some(&it.caller.as_ref()?.site.text));
        let held: usize = texts.take_while(|it| it.is_expansion).map(|it| it.content.len()).sum();
        let Some(Caller { site, role }) = self.caller.as_ref().filter(|_| held > LITTLE) else {
            return (self.clone(), 0);
        };
        let lines = self.lines_around(bytes);
        if lines.len() > LITTLE {
            // A copy for each place on a long line would take more than the text does.
            return (self.clone(), 0);
        }
        let site = self.excerpted_call.get_or_init(|| site.excerpt(site.span.end)).clone();
        let caller = Caller { site, role };
        let (content, first_line) = (&self.content[lines.clone()], self.line_number(lines.start));
        (Self::new(content.into(), self.file.clone(), first_line, Some(caller)), lines.start)
    }

    fn other_break(&self) -> u8 {
        if self.syntax == Syntax::Clrx { b'\n' } else { b'\r' }
    }

    /// The number of the line that holds `offset`.
    pub fn line_number(&self, offset: usize) -> usize {
        let (bytes, (last, before)) = (self.content.as_bytes(), self.last_asked.get());
        let start = last.min(offset);
        let breaks =
            memchr::memchr2_iter(b'\n', self.other_break(), &bytes[start..last.max(offset)]);
        let between = breaks.filter(|&at| !bytes[start + at..].starts_with(b"\r\n")).count();
        let before = if offset < last { before - between } else { before + between };
        self.last_asked.set((offset, before));
        self.first_line + before
    }

    /// The bytes of that line, without the line break.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let (bytes, other_break) = (self.content.as_bytes(), self.other_break());
        let mut breaks = memchr::memchr2_iter(b'\n', other_break, &bytes[..offset]);
        let start = breaks.rfind(|&at| !bytes[at..].starts_with(b"\r\n")).map_or(0, |at| at + 1);
        let length = memchr::memchr2(b'\n', other_break, &bytes[start..]);
        start..length.map_or(bytes.len(), |length| start + length)
    }

    /// The same for the lines with these `bytes`.
    pub fn lines_around(&self, bytes: Range<usize>) -> Range<usize> {
        self.line_around(bytes.start).start..self.line_around(bytes.end).end.max(bytes.end)
    }
}

impl Site {
    pub fn as_str(&self) -> &str {
        &self.text.content[self.span.clone()]
    }

    /// The same place in an [excerpt](Text::excerpt) that reaches to the offset `end`.
    pub fn excerpt(&self, end: usize) -> Self {
        let (text, skipped) = self.text.excerpt(self.span.start..end);
        Self { text, span: self.span.start - skipped..self.span.end - skipped }
    }

    /// The statements that led here, the nearest first.
    pub fn callers(&self) -> impl Iterator<Item = &Caller> {
        std::iter::successors(self.text.caller.as_ref(), |caller| caller.site.text.caller.as_ref())
    }

    /// Where in the source itself it was reached.
    pub fn outermost_offset(&self) -> usize {
        self.callers().last().map_or(self, |caller| &caller.site).span.start
    }
}
