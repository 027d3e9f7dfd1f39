//! The dialect's scopes. A symbol in one is kept under its whole path.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::Syntax;
use super::text::PATH_MARK;
use crate::effort::Effort;
use crate::symbols::Symbols;

/// Each scope is named by what stands before the names in it, which for the global one is nothing.
#[derive(Default)]
pub struct Scopes {
    /// Those that are open, the innermost last.
    open: Vec<String>,
    known: HashSet<String>,
    /// What each scope is using, in the order of the source.
    usings: HashMap<String, Vec<String>>,
    /// The next value of `.enum` in each.
    counters: HashMap<String, i64>,
    /// From which epoch on a name is looked for in which scopes.
    views: Vec<(u32, Vec<String>)>,
}

impl Scopes {
    pub fn current(&self) -> &str {
        self.open.last().map_or("", String::as_str)
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Opens the scope `name`, or with no name a new one that nothing else can name.
    pub fn open(&mut self, name: &str) {
        let own = if name.is_empty() { self.known.len().to_string() } else { name.into() };
        let scope = [self.current(), &own, PATH_MARK].concat();
        self.known.insert(scope.clone());
        self.open.push(scope);
    }

    /// Returns whether one was open.
    pub fn close(&mut self) -> bool {
        self.open.pop().is_some()
    }

    pub fn usings(&mut self) -> &mut Vec<String> {
        self.usings.entry(self.current().into()).or_default()
    }

    pub fn counter(&mut self) -> &mut i64 {
        self.counters.entry(self.current().into()).or_default()
    }

    /// The scope with this path, which ends in a mark. An unknown one lies in the current scope.
    pub fn find(&self, path: &str) -> String {
        if let Some(absolute) = path.strip_prefix(PATH_MARK) {
            return absolute.into();
        }
        let first = path.split_inclusive(PATH_MARK).next().unwrap_or_default();
        let holder = self.view(u32::MAX).find(|it| self.known.contains(&[it, first].concat()));
        [holder.unwrap_or(self.current()), path].concat()
    }

    /// Makes the last changes hold from `epoch` on. Returns how many bytes that takes.
    pub fn publish(&mut self, epoch: u32) -> usize {
        let (mut view, mut seen) = (Vec::new(), HashSet::default());
        let mut waiting: Vec<&str> =
            [""].into_iter().chain(self.open.iter().map(|it| &**it)).collect();
        while let Some(scope) = waiting.pop() {
            if seen.insert(scope) {
                view.push(String::from(scope));
                waiting.extend(self.usings.get(scope).into_iter().flatten().map(String::as_str));
            }
        }
        let size = view.iter().map(|scope| scope.len() + size_of::<String>()).sum();
        self.views.push((epoch, view));
        size
    }

    fn view(&self, epoch: u32) -> impl Iterator<Item = &str> + Clone {
        let earlier = &self.views[..self.views.partition_point(|&(start, _)| start <= epoch)];
        earlier.last().into_iter().flat_map(|(_, view)| view).map(String::as_str)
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
        let candidates = self.scopes.view(epoch).map(|scope| self.counted([scope, name].concat()));
        let defined_by = |epoch: u32| {
            candidates.clone().find(|it| self.all.get(it).is_some_and(|it| it.by(epoch).is_some()))
        };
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
                self.effort.add(Effort::SEARCH * self.scopes.view(u32::MAX).count());
                self.counted(self.scopes.find(path) + own).into()
            }
            None => self.counted([self.scopes.current(), name].concat()).into(),
        }
    }

    /// Scopes can make a short name stand for many long ones.
    fn counted(&self, whole_name: String) -> String {
        self.effort.add(Effort::SEARCH + whole_name.len() / size_of::<u32>());
        whole_name
    }
}
