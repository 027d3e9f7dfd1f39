//! The statements that are read again at the end.
//!
//! Every other line may be one, and each may stand in an expansion of its own. So they are written
//! down with those texts, as MessagePack in pages that can wait in a scratch file.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;
use std::rc::Rc;

use foldhash::fast::RandomState;
use gfxisa_object::compact::Scratch;
use indexmap::IndexSet;

use crate::symbols::{Later, Moment, NextFree};
use crate::text::{Caller, Site, Text};

/// A page is full with this many bytes.
const PAGE: usize = 1 << 17;
/// So many pages stay in memory.
const HELD_PAGES: usize = 8;
/// Starts the record of a text. That of a task starts with the task's number.
const TEXT: i64 = -1;

/// How deep a statement's text lies, the place in that, and its moment.
type Position = [i64; 7];

/// Tasks of the type `T`, of which few differ, each with the place of its statement.
pub struct Backlog<T> {
    tasks: IndexSet<T, RandomState>,
    /// The files of the texts, and their callers' roles.
    origins: IndexSet<(Option<Rc<str>>, &'static str), RandomState>,
    /// Each text without a caller, as often as it was entered.
    roots: VecDeque<Rc<Text>>,
    pages: VecDeque<Page>,
    page: Vec<u8>,
    scratch: Option<Scratch>,
    /// The text of the last statement, after those that led to it.
    texts: Vec<Rc<Text>>,
    /// Each position is written as its distance from this one.
    last: Position,
    count: usize,
}

enum Page {
    Held(Vec<u8>),
    /// Its start in the scratch file, and its size.
    Stored(u64, usize),
}

impl<T> Default for Backlog<T> {
    fn default() -> Self {
        Self::new(None)
    }
}

impl<T> Backlog<T> {
    pub fn new(scratch: Option<Scratch>) -> Self {
        let (tasks, origins, roots, pages, page, texts, last, count) = Default::default();
        Self { tasks, origins, roots, pages, page, scratch, texts, last, count }
    }
}

impl<T: Copy + Eq + Hash> Backlog<T> {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn push(&mut self, Later { text, at, moment }: Later, task: T) {
        self.enter(&text);
        let (Moment { epoch, section, offset, next_free }, depth) = (moment, self.texts.len());
        let [epoch, section, vector, scalar] =
            [epoch, section, next_free.vector, next_free.scalar].map(i64::from);
        let position = [depth as i64, at as i64, epoch, section, offset as i64, vector, scalar];
        let (number, last) = (self.tasks.insert_full(task).0, self.last);
        self.write([number as i64]);
        self.write(position.iter().zip(last).map(|(own, last)| own.wrapping_sub(last)));
        (self.last, self.count) = (position, self.count + 1);
        if self.page.len() >= PAGE {
            self.turn_page();
        }
    }

    fn write(&mut self, numbers: impl IntoIterator<Item = i64>) {
        // Writing to memory cannot fail.
        numbers.into_iter().for_each(|it| _ = rmp::encode::write_sint(&mut self.page, it));
    }

    /// Makes `text` the last of `texts`. Since a source is read in order, each is written only once.
    fn enter(&mut self, text: &Rc<Text>) {
        if let Some(depth) = self.texts.iter().rposition(|known| Rc::ptr_eq(known, text)) {
            return self.texts.truncate(depth + 1);
        }
        if let Some(Caller { site, role }) = &text.caller {
            self.enter(&site.text);
            let (origin, _) = self.origins.insert_full((text.file.clone(), role));
            let (depth, Range { start, end }) = (self.texts.len(), site.span.clone());
            let numbers = [depth, origin, text.first_line, start, end, text.content.len()];
            self.write([TEXT].into_iter().chain(numbers.map(|it| it as i64)));
            self.page.extend_from_slice(text.content.as_bytes());
        } else {
            self.texts.clear();
            self.roots.push_back(text.clone());
            self.write([TEXT, 0]);
        }
        self.texts.push(text.clone());
    }

    fn turn_page(&mut self) {
        let page = std::mem::take(&mut self.page);
        self.pages.push_back(
            match self.scratch.as_ref().filter(|_| self.pages.len() >= HELD_PAGES) {
                Some(scratch) => Page::Stored(scratch.store(&page), page.len()),
                None => Page::Held(page),
            },
        );
    }

    /// All that was put off, in order. It ends early if the scratch file fails.
    pub fn into_tasks(mut self) -> impl Iterator<Item = (Later, T)> {
        self.turn_page();
        (self.texts, self.last) = Default::default();
        let mut read = 0;
        std::iter::from_fn(move || {
            if read == self.page.len() {
                (self.page, read) = (self.next_page()?, 0);
            }
            let page = std::mem::take(&mut self.page);
            let mut rest = &page[read..];
            let task = self.next_task(&mut rest)?;
            (read, self.page) = (page.len() - rest.len(), page);
            Some(task)
        })
    }

    fn next_page(&mut self) -> Option<Vec<u8>> {
        match self.pages.pop_front()? {
            Page::Held(bytes) => Some(bytes),
            Page::Stored(start, size) => {
                let mut bytes = Vec::new();
                self.scratch.as_ref()?.read(start, size, &mut bytes).then_some(bytes)
            }
        }
    }

    fn next_task(&mut self, rest: &mut &[u8]) -> Option<(Later, T)> {
        let number = loop {
            match rmp::decode::read_int(rest).ok()? {
                TEXT => self.next_text(rest)?,
                number => break number as usize,
            }
        };
        for own in &mut self.last {
            *own = own.wrapping_add(rmp::decode::read_int(rest).ok()?);
        }
        let [depth, at, epoch, section, offset, vector, scalar] = self.last;
        let next_free = NextFree { vector: vector as u32, scalar: scalar as u32 };
        let moment = Moment {
            epoch: epoch as u32,
            section: section as u32,
            offset: offset as u64,
            next_free,
        };
        self.texts.truncate(depth as usize);
        Some((
            Later { text: self.texts.last()?.clone(), at: at as usize, moment },
            self.tasks[number],
        ))
    }

    fn next_text(&mut self, rest: &mut &[u8]) -> Option<()> {
        let mut next = || rmp::decode::read_int::<usize, _>(rest).ok();
        self.texts.truncate(next()?);
        let text = match self.texts.last().cloned() {
            Some(text) => {
                let ((file, role), first_line) = (self.origins[next()?].clone(), next()?);
                let (site, length) = (Site { text, span: next()?..next()? }, next()?);
                let content = str::from_utf8(rest.split_off(..length)?).ok()?;
                Text::new(content.into(), file, first_line, Some(Caller { site, role }))
            }
            None => self.roots.pop_front()?,
        };
        self.texts.push(text);
        Some(())
    }
}
