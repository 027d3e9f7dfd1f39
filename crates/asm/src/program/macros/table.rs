//! The macros by their names. A source may define very many and call each once, so most are parked as text.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use gfxisa_object::compact::{NameMap, Scratch};
use serde::{Deserialize, Serialize};

use super::{Body, Macro, parameters};
use crate::Syntax;
use crate::parking::Parking;
use crate::program::Reader;
use crate::text::Text;

/// The first so many macros are not parked, while their bodies and parameters have at most so many bytes.
const MOST_READY: usize = 1 << 10;
const MOST_READY_SIZE: usize = 1 << 19;
/// The others stay ready after a call, until they take about this many bytes together.
const MOST_FETCHED: usize = 1 << 20;
/// One that is fetched more often stays ready, since it may be among many that are called in turn.
const MOST_FETCHES: u8 = 6;
/// The text of those has at most so many bytes more than the source.
const MOST_REGULAR: usize = 1 << 21;
/// What each takes besides its text.
const OVERHEAD: usize = 1 << 9;

#[derive(Default)]
pub struct Macros {
    /// A macro that was purged leaves its name.
    defined: NameMap<Option<Counts>>,
    /// Each with its size.
    ready: Vec<Option<(Rc<Macro>, usize)>>,
    ready_size: usize,
    parked: Parking<Parked>,
    /// The later lines of long bodies.
    pub(super) runs: Parking<String>,
    fetched: HashMap<usize, Rc<Macro>>,
    fetched_size: usize,
    /// Those that have come back so often that they stay.
    regulars: HashMap<usize, Rc<Macro>>,
    room_for_regulars: usize,
    /// The bytes of parameters that were read again, and are not yet counted among the text.
    pub(super) reread: usize,
    /// How many calls there have been.
    pub(super) calls: u64,
    /// How many names CLRX's `local` has made.
    pub(super) locals: u64,
    /// Whether `.altmacro` holds.
    pub are_alternate: bool,
    /// Whether a macro is kept under its name in small letters.
    pub ignores_case: bool,
}

/// What has become of a macro that was parked.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Counts {
    calls: u32,
    fetches: u8,
}

#[derive(Default, Serialize, Deserialize)]
struct Parked {
    parameters: String,
    first_lines: String,
    runs: Range<usize>,
    file: Option<String>,
    first_line: usize,
    is_clrx: bool,
}

impl Parked {
    fn ready(self) -> Macro {
        let syntax = if self.is_clrx { Syntax::Clrx } else { Syntax::Llvm };
        let head = Rc::new(Text::plain(self.parameters, syntax, None, self.first_line));
        // Its definition has shown them to be well formed.
        let parameters = parameters(&mut Reader::new(&head, 0)).unwrap_or_default();
        let text = Text::plain(self.first_lines, syntax, self.file.map(Rc::from), self.first_line);
        Macro::new(Body { runs: self.runs, ..Body::whole(text) }, parameters)
    }
}

impl Macros {
    pub fn new(scratch: Option<&Scratch>, source: &Text) -> Self {
        Self {
            room_for_regulars: MOST_REGULAR + source.content.len(),
            defined: NameMap::new(scratch),
            parked: Parking::new(scratch.cloned()),
            runs: Parking::new(scratch.cloned()),
            ..Self::default()
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        // The first has a place there even if it is parked.
        self.ready.is_empty()
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.defined.count()
    }

    /// The macro `name`, for a call.
    #[inline]
    pub fn named(&mut self, name: &str) -> Option<Rc<Macro>> {
        let number = self.defined.names.find(&self.key(name))?;
        match self.ready.get(number) {
            Some(Some((ready, _))) => Some(ready.clone()),
            _ => self.fetch(number),
        }
    }

    #[inline(never)]
    fn fetch(&mut self, number: usize) -> Option<Rc<Macro>> {
        let counts = self.defined.values.at_mut(number).as_mut()?;
        let known = self.regulars.get(&number).or(self.fetched.get(&number)).cloned();
        let ready = known.unwrap_or_else(|| {
            let parked = self.parked.get(number);
            let size = parked.parameters.len() + parked.first_lines.len();
            self.reread += parked.parameters.len();
            counts.fetches = counts.fetches.saturating_add(1);
            let ready = Rc::new(parked.ready());
            if counts.fetches > MOST_FETCHES && size <= self.room_for_regulars {
                self.room_for_regulars -= size;
                self.regulars.insert(number, ready.clone());
                return ready;
            } else if self.fetched_size > MOST_FETCHED {
                self.fetched.clear();
                self.fetched_size = 0;
            }
            self.fetched_size += size + OVERHEAD;
            self.fetched.insert(number, ready.clone());
            ready
        });
        ready.uses.set(counts.calls.into());
        counts.calls += 1;
        Some(ready)
    }

    /// Returns whether the name was free. `parameters` is the text of those.
    pub(super) fn define(&mut self, name: &str, new: Macro, parameters: &str) -> bool {
        let number = self.defined.number(&self.key(name));
        // A body that stands in a file takes no memory of its own.
        let size =
            parameters.len() + new.body.bytes.len() * usize::from(new.body.text.is_expansion);
        self.forget(number);
        if number < MOST_READY {
            self.ready.resize(self.ready.len().max(number + 1), None);
        }
        if number < MOST_READY && self.ready_size + size <= MOST_READY_SIZE {
            self.ready_size += size;
            self.ready[number] = Some((Macro { body: new.body.detached(), ..new }.into(), size));
        } else {
            let Body { text, first_line, runs, .. } = &new.body;
            let parked = Parked {
                parameters: parameters.into(),
                first_lines: new.body.first_lines().into(),
                runs: runs.clone(),
                file: text.file.as_deref().map(String::from),
                first_line: *first_line,
                is_clrx: text.syntax == Syntax::Clrx,
            };
            self.parked.put(number, &parked);
        }
        self.defined.values.at_mut(number).replace(Counts::default()).is_none()
    }

    /// Returns whether there was such a macro.
    pub(super) fn purge(&mut self, name: &str) -> bool {
        let Some(number) = self.defined.names.find(&self.key(name)) else { return false };
        self.forget(number);
        self.defined.values.at_mut(number).take().is_some()
    }

    /// Drops what is in memory of a macro.
    fn forget(&mut self, number: usize) {
        let ready = self.ready.get_mut(number).and_then(Option::take);
        self.ready_size -= ready.map_or(0, |(_, size)| size);
        self.fetched.remove(&number);
        self.regulars.remove(&number);
    }

    #[inline]
    fn key<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.ignores_case { name.to_ascii_lowercase().into() } else { name.into() }
    }
}
