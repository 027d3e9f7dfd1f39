//! The statements that are read again at the end.
//!
//! Every other line may be one, and each may stand in an expansion of its own. So each is written down
//! with its line and those of its callers, as MessagePack in pages that can wait in a scratch file.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::RandomState;
use gfxisa_object::compact::Scratch;
use indexmap::IndexSet;

use crate::page::Page;
use crate::symbols::{Later, Moment, NextFree};
use crate::text::{Caller, Site, Text};

/// A page is full with this many bytes.
const PAGE: usize = 1 << 17;
/// So many pages stay in memory.
const HELD_PAGES: usize = 2;
/// Starts the record of an excerpt. That of a task starts with the task's number.
const EXCERPT: i64 = -1;

/// Tasks of the type `T`, of which few differ, each with the place of its statement.
pub struct Backlog<T> {
    tasks: IndexSet<T, RandomState>,
    log: Log,
    count: usize,
}

#[derive(Default)]
struct Log {
    /// The files of the texts, and their callers' roles.
    origins: IndexSet<(Option<Rc<str>>, &'static str), RandomState>,
    /// Each text without a caller, as often as it was entered. These are kept whole.
    roots: VecDeque<Rc<Text>>,
    pages: VecDeque<Page>,
    page: Vec<u8>,
    scratch: Option<Scratch>,
    /// The lines of the last statement, after those of its callers.
    excerpts: Vec<Site>,
    /// Each position is written as its distance from this one.
    last: Position,
}

/// A statement's depth among the excerpts, its place in its own, and its moment.
#[derive(Clone, Copy, Default)]
struct Position([i64; 7]);

impl Position {
    fn new(depth: usize, at: usize, Moment { epoch, section, offset, next_free }: Moment) -> Self {
        let [epoch, section, vector, scalar] =
            [epoch, section, next_free.vector, next_free.scalar].map(i64::from);
        Self([depth as i64, at as i64, offset as i64, epoch, section, vector, scalar])
    }

    fn parts(self) -> (usize, usize, Moment) {
        let Self([depth, at, offset, words @ ..]) = self;
        let [epoch, section, vector, scalar] = words.map(|it| it as u32);
        let next_free = NextFree { vector, scalar };
        (depth as usize, at as usize, Moment { epoch, section, offset: offset as u64, next_free })
    }
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        Self::new(None)
    }
}

impl<T> Backlog<T> {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self { tasks: IndexSet::default(), log: Log { scratch, ..Log::default() }, count: 0 }
    }
}

impl<T: Copy + Eq + Hash> Backlog<T> {
    pub fn len(&self) -> usize {
        self.count
    }

    /// The text of `later` will be read again as far as the line with the offset `end`.
    pub fn push(&mut self, later: Later, end: usize, task: T) {
        self.log.add(later, end, self.tasks.insert_full(task).0);
        self.count += 1;
    }

    /// All that was put off, in order. It ends early if the scratch file fails.
    pub fn into_tasks(self) -> impl Iterator<Item = (Later, T)> {
        self.log.replay().map(move |(later, number)| (later, self.tasks[number]))
    }
}

impl Log {
    fn add(&mut self, Later { text, at, moment }: Later, end: usize, task: usize) {
        let start = self.enter(&text, at..end);
        let position = Position::new(self.excerpts.len(), at - start, moment);
        let last = std::mem::replace(&mut self.last, position);
        self.write([task as i64]);
        self.write(position.0.iter().zip(last.0).map(|(own, last)| own.wrapping_sub(last)));
        if self.page.len() >= PAGE {
            self.turn_page();
        }
    }

    fn write(&mut self, numbers: impl IntoIterator<Item = i64>) {
        // Writing to memory cannot fail.
        numbers.into_iter().for_each(|it| _ = rmp::encode::write_sint(&mut self.page, it));
    }

    /// Makes an excerpt with these `bytes` of `text` the last, and returns where in that it starts.
    fn enter(&mut self, text: &Rc<Text>, bytes: Range<usize>) -> usize {
        let has_them = |it: &Site| {
            Rc::ptr_eq(&it.text, text) && it.span.start <= bytes.start && bytes.end <= it.span.end
        };
        if let Some(depth) = self.excerpts.iter().rposition(has_them) {
            self.excerpts.truncate(depth + 1);
            return self.excerpts[depth].span.start;
        }
        let span = if let Some(Caller { site, role }) = &text.caller {
            let skipped = self.enter(&site.text, site.span.clone());
            let lines = text.lines_around(bytes);
            let (origin, _) = self.origins.insert_full((text.file.clone(), role));
            let (depth, first_line) = (self.excerpts.len(), text.line_number(lines.start));
            let numbers = [
                depth,
                origin,
                first_line,
                site.span.start - skipped,
                site.span.end - skipped,
                lines.len(),
            ];
            self.write([EXCERPT].into_iter().chain(numbers.map(|it| it as i64)));
            self.page.extend_from_slice(text.content[lines.clone()].as_bytes());
            lines
        } else {
            self.excerpts.clear();
            self.roots.push_back(text.clone());
            self.write([EXCERPT, 0]);
            0..text.content.len()
        };
        self.excerpts.push(Site { text: text.clone(), span: span.clone() });
        span.start
    }

    fn turn_page(&mut self) {
        let page = std::mem::take(&mut self.page);
        let scratch = self.scratch.as_ref().filter(|_| self.pages.len() >= HELD_PAGES);
        self.pages.push_back(Page::new(page, scratch));
    }

    /// Each statement with the number of its task.
    fn replay(mut self) -> impl Iterator<Item = (Later, usize)> {
        self.turn_page();
        (self.excerpts, self.last) = Default::default();
        let (mut page, mut read) = (Vec::new(), 0);
        std::iter::from_fn(move || {
            if read == page.len() {
                (page, read) = (self.pages.pop_front()?.into_bytes()?, 0);
            }
            let mut rest = &page[read..];
            let task = self.next_task(&mut rest)?;
            read = page.len() - rest.len();
            Some(task)
        })
    }

    fn next_task(&mut self, rest: &mut &[u8]) -> Option<(Later, usize)> {
        let task = loop {
            match rmp::decode::read_int(rest).ok()? {
                EXCERPT => self.next_excerpt(rest)?,
                number => break number as usize,
            }
        };
        for own in &mut self.last.0 {
            *own = own.wrapping_add(rmp::decode::read_int(rest).ok()?);
        }
        let (depth, at, moment) = self.last.parts();
        self.excerpts.truncate(depth);
        Some((Later { text: self.excerpts.last()?.text.clone(), at, moment }, task))
    }

    fn next_excerpt(&mut self, rest: &mut &[u8]) -> Option<()> {
        let mut next = || rmp::decode::read_int::<usize, _>(rest).ok();
        self.excerpts.truncate(next()?);
        let text = match self.excerpts.last().map(|it| it.text.clone()) {
            Some(text) => {
                let ((file, role), first_line) = (self.origins[next()?].clone(), next()?);
                let (site, length) = (Site { text, span: next()?..next()? }, next()?);
                let content = str::from_utf8(rest.split_off(..length)?).ok()?;
                Text::new(content.into(), file, first_line, Some(Caller { site, role }))
            }
            None => self.roots.pop_front()?,
        };
        self.excerpts.push(Site { span: 0..text.content.len(), text });
        Some(())
    }
}
