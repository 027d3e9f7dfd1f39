//! The macros by their names. A source may define very many and call each once, so most are parked as text.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;
use gfxisa_object::compact::{NameMap, Scratch};
use serde::{Deserialize, Serialize};

use super::{Body, Macro, parameters};
use crate::Syntax;
use crate::parking::Parking;
use crate::program::Reader;
use crate::text::Text;

/// The first so many macros are never parked.
const ALWAYS_READY: usize = 1 << 10;
/// The others stay ready after a call, until they take about this many bytes together.
const MOST_FETCHED: usize = 1 << 20;
/// One that is fetched more often stays ready, since it may be among many that are called in turn.
const MOST_FETCHES: u8 = 6;
/// What each takes besides its text.
const OVERHEAD: usize = 1 << 9;

#[derive(Default)]
pub struct Macros {
    /// A macro that was purged leaves its name.
    defined: NameMap<Option<Counts>>,
    ready: Vec<Option<Rc<Macro>>>,
    /// They count from the first that may be parked.
    parked: Parking<Parked>,
    fetched: HashMap<usize, Rc<Macro>>,
    fetched_size: usize,
    /// Those that have come back so often that they stay.
    regulars: HashMap<usize, Rc<Macro>>,
    /// The bytes of parameters that were read again, and are not yet counted among the text.
    pub(super) reread: u64,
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
    body: String,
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
        let (bytes, first_line) = (0..self.body.len(), self.first_line);
        let text = Rc::new(Text::plain(self.body, syntax, self.file.map(Rc::from), first_line));
        Macro::new(Body { text, bytes, first_line }, parameters)
    }
}

impl Macros {
    pub fn new(scratch: Option<&Scratch>) -> Self {
        Self {
            defined: NameMap::new(scratch),
            parked: Parking::new(scratch.cloned()),
            ..Self::default()
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        // The first is never parked.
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
        self.ready.get(number).cloned().unwrap_or_else(|| self.fetch(number))
    }

    #[inline(never)]
    fn fetch(&mut self, number: usize) -> Option<Rc<Macro>> {
        let counts = self.defined.values.at_mut(number).as_mut()?;
        let known = self.regulars.get(&number).or(self.fetched.get(&number)).cloned();
        let ready = known.unwrap_or_else(|| {
            let parked = self.parked.get(number - ALWAYS_READY);
            let size = parked.parameters.len() + parked.body.len() + OVERHEAD;
            self.reread += parked.parameters.len() as u64;
            counts.fetches += 1;
            let ready = Rc::new(parked.ready());
            if counts.fetches > MOST_FETCHES {
                self.regulars.insert(number, ready.clone());
                return ready;
            } else if self.fetched_size > MOST_FETCHED {
                self.fetched.clear();
                self.fetched_size = 0;
            }
            self.fetched_size += size;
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
        if let Some(index) = number.checked_sub(ALWAYS_READY) {
            let Body { text, first_line, .. } = &new.body;
            let parked = Parked {
                parameters: parameters.into(),
                body: new.body.as_str().into(),
                file: text.file.as_deref().map(String::from),
                first_line: *first_line,
                is_clrx: text.syntax == Syntax::Clrx,
            };
            self.parked.put(index, &parked);
            self.fetched.remove(&number);
            self.regulars.remove(&number);
        } else {
            self.ready.resize(self.ready.len().max(number + 1), None);
            self.ready[number] = Some(new.into());
        }
        self.defined.values.at_mut(number).replace(Counts::default()).is_none()
    }

    /// Returns whether there was such a macro.
    pub(super) fn purge(&mut self, name: &str) -> bool {
        let Some(number) = self.defined.names.find(&self.key(name)) else { return false };
        self.ready.get_mut(number).map(Option::take);
        self.defined.values.at_mut(number).take().is_some()
    }

    #[inline]
    fn key<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.ignores_case { name.to_ascii_lowercase().into() } else { name.into() }
    }
}
