//! The dialect's scopes. A symbol in one is kept under its whole path.

use std::borrow::Cow;

use foldhash::HashSet;
use gfxisa_object::compact::{NameList, Paged, Scratch};
use serde::{Deserialize, Serialize};

use super::Syntax;
use super::text::PATH_MARK;
use crate::effort::Effort;
use crate::parking::Parking;
use crate::symbols::Symbols;

/// The number of the scope that is open when no other is.
const GLOBAL: u32 = 0;
/// An entry of a list counts for more than its bytes, since each search for a name goes through them.
const ENTRY_COST: usize = 32;

#[derive(Default)]
pub struct Scopes {
    /// Each is named by what stands before the names in it. The global one has no name, and is not here.
    names: NameList,
    /// By their numbers, up to the last that has any.
    states: Paged<State>,
    /// Those that are open, the innermost last.
    open: Vec<u32>,
    /// What each is using, in the order of the source.
    usings: Parking<Vec<u32>>,
    /// One list after the other of the scopes in which a name is looked for.
    views: Paged<u32>,
    /// The epoch from which each list holds, and where it starts.
    changes: Paged<(u32, u32)>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct State {
    has_been_opened: bool,
    /// The next value of `.enum`.
    counter: i64,
}

impl Scopes {
    pub fn new(scratch: Option<&Scratch>) -> Self {
        Self {
            names: NameList::new(scratch),
            states: Paged::new(scratch),
            open: Vec::new(),
            usings: Parking::new(scratch.cloned()),
            views: Paged::new(scratch),
            changes: Paged::new(scratch),
        }
    }

    fn state(&mut self, scope: u32) -> &mut State {
        self.states.fill_up(scope as usize + 1);
        self.states.at_mut(scope as usize)
    }

    fn innermost(&self) -> u32 {
        self.open.last().copied().unwrap_or(GLOBAL)
    }

    fn path(&self, scope: u32) -> Cow<'_, str> {
        if scope == GLOBAL { "".into() } else { self.names.name(scope as usize - 1) }
    }

    fn number(&mut self, path: &str) -> u32 {
        if path.is_empty() { GLOBAL } else { self.names.number(path) as u32 + 1 }
    }

    pub fn current(&self) -> Cow<'_, str> {
        self.path(self.innermost())
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Opens the scope `name`, or with no name a new one that nothing else can name.
    pub fn open(&mut self, name: &str) {
        let own = if name.is_empty() { self.names.texts.len().to_string() } else { name.into() };
        let scope = self.number(&[&self.current(), &*own, PATH_MARK].concat());
        self.state(scope).has_been_opened = true;
        self.open.push(scope);
    }

    /// Returns whether one was open.
    pub fn close(&mut self) -> bool {
        self.open.pop().is_some()
    }

    /// Has the current scope begin or end its use of the one that [`Self::find`] gives for `path`.
    pub fn set_using(&mut self, path: &str, is_used: bool) {
        let scope = self.number(&self.find(path));
        let mut usings = self.usings.get(self.innermost() as usize);
        usings.retain(|&earlier| earlier != scope);
        usings.extend(is_used.then_some(scope));
        self.usings.put(self.innermost() as usize, &usings);
    }

    pub fn end_usings(&mut self) {
        self.usings.put(self.innermost() as usize, &Vec::new());
    }

    pub fn counter(&mut self) -> &mut i64 {
        &mut self.state(self.innermost()).counter
    }

    /// The scope with this path, which ends in a mark. An unknown one lies in the current scope.
    fn find(&self, path: &str) -> String {
        if let Some(absolute) = path.strip_prefix(PATH_MARK) {
            return absolute.into();
        }
        let first = path.split_inclusive(PATH_MARK).next().unwrap_or_default();
        let holds_it = |scope: &Cow<'_, str>| {
            let number = self.names.find(&[scope, first].concat());
            number.and_then(|it| self.states.get(it + 1)).is_some_and(|it| it.has_been_opened)
        };
        [&self.view(u32::MAX).find(holds_it).unwrap_or(self.current()), path].concat()
    }

    /// Makes the last changes hold from `epoch` on.
    pub fn publish(&mut self, epoch: u32) {
        self.changes.push((epoch, self.views.len() as u32));
        let mut waiting: Vec<u32> = [GLOBAL].iter().chain(&self.open).copied().collect();
        let mut seen = HashSet::default();
        while let Some(scope) = waiting.pop() {
            if seen.insert(scope) {
                self.views.push(scope);
                waiting.extend(self.usings.get(scope as usize));
            }
        }
    }

    /// What may grow faster than the source, in bytes.
    pub fn cost(&self) -> usize {
        self.names.texts.size() + self.views.len() * ENTRY_COST
    }

    fn view(&self, epoch: u32) -> impl ExactSizeIterator<Item = Cow<'_, str>> + Clone {
        let count = self.changes.partition_point(|(start, _)| start <= epoch);
        let start = |change: usize| self.changes.get(change).map(|it| it.1 as usize);
        let end = start(count).unwrap_or(self.views.len());
        let view = self.views.range(count.checked_sub(1).and_then(start).unwrap_or(end)..end);
        view.map(|scope| self.path(scope))
    }
}

impl Symbols {
    /// The whole name of the symbol that a use of `name` in `epoch` means: the nearest that is
    /// defined by then, or else the nearest that is defined later.
    #[inline]
    pub fn resolved<'a>(&self, name: &'a str, epoch: u32) -> Cow<'a, str> {
        if self.syntax == Syntax::Llvm {
            return name.into();
        }
        self.effort.add(Effort::SEARCH);
        if let Some(absolute) = name.strip_prefix(PATH_MARK) {
            return absolute.into();
        }
        let candidates = self.scopes.view(epoch).map(|scope| self.counted([&scope, name].concat()));
        let defined_by =
            |epoch: u32| candidates.clone().find(|it| self.definition(it, epoch).is_some());
        defined_by(epoch).or_else(|| defined_by(u32::MAX)).map_or(name.into(), Cow::Owned)
    }

    /// The whole name of the symbol that a definition of `name` makes.
    #[inline]
    pub fn qualified<'a>(&self, name: &'a str) -> Cow<'a, str> {
        if self.syntax == Syntax::Llvm {
            return name.into();
        }
        match name.rfind(PATH_MARK).map(|mark| name.split_at(mark + PATH_MARK.len())) {
            _ if name.starts_with(|first: char| first.is_ascii_digit()) => {
                self.counted(name.into()).into()
            }
            Some((path, own)) => {
                self.effort.add(Effort::SEARCH * self.scopes.view(u32::MAX).len());
                self.counted(self.scopes.find(path) + own).into()
            }
            None => self.counted([&self.scopes.current(), name].concat()).into(),
        }
    }

    /// Scopes can make a short name stand for many long ones.
    fn counted(&self, whole_name: String) -> String {
        self.effort.add(Effort::SEARCH + whole_name.len() / size_of::<u32>());
        whole_name
    }
}
