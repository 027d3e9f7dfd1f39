//! Many strings, of which the first are in memory and the rest in a scratch file.

use std::borrow::Cow;
use std::ops::Range;

use super::{Paged, PagedNumbers, Scratch, Texts};

/// [`Texts`] that keep to the [allowance](Scratch::allowance) of a scratch file.
#[derive(Clone, Debug, Default)]
pub struct PagedTexts {
    held: Texts,
    rest: Option<Box<Rest>>,
}

#[derive(Clone, Debug)]
struct Rest {
    allowance: usize,
    bytes: PagedNumbers<u8>,
    /// Where each ends in `bytes`.
    ends: PagedNumbers<u32>,
}

impl PagedTexts {
    /// An empty list. Without `scratch` it holds all.
    pub fn new(scratch: Option<&Scratch>) -> Self {
        let mut texts = Self::default();
        texts.overflow_to(scratch);
        texts
    }

    /// An empty list, which holds none if it has a file.
    pub fn in_file(scratch: Option<&Scratch>) -> Self {
        let mut texts = Self::new(scratch);
        texts.rest.iter_mut().for_each(|rest| rest.allowance = 0);
        texts
    }

    /// Gives it a file for later strings, unless it has one.
    pub fn overflow_to(&mut self, scratch: Option<&Scratch>) {
        if let Some(allowance) = scratch.filter(|_| self.rest.is_none()).map(Scratch::allowance) {
            let (bytes, ends) = (Paged::in_file(scratch), Paged::in_file(scratch));
            self.rest = Some(Rest { allowance, bytes, ends }.into());
        }
    }

    /// The file for its rest.
    pub fn scratch(&self) -> Option<&Scratch> {
        self.rest.as_ref()?.ends.scratch()
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.held.len() + self.rest.as_ref().map_or(0, |rest| rest.ends.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The first ones, which are in memory.
    #[inline]
    pub fn held(&self) -> &Texts {
        &self.held
    }

    /// How many those may become.
    #[inline]
    pub fn most_held(&self) -> usize {
        match &self.rest {
            Some(rest) if rest.ends.is_empty() => rest.allowance,
            Some(_) => self.held.len(),
            None => usize::MAX,
        }
    }

    /// The bytes of them all.
    pub fn size(&self) -> usize {
        self.held.size() + self.rest.as_ref().map_or(0, |rest| rest.bytes.len())
    }

    /// The one at `index`, which must exist.
    #[inline]
    pub fn at(&self, index: usize) -> Cow<'_, str> {
        match index < self.held.len() {
            true => self.held[index].into(),
            false => String::from_utf8(self.fetch(index)).unwrap_or_default().into(),
        }
    }

    /// The same as [bytes](Texts::bytes).
    #[inline]
    pub fn bytes(&self, index: usize) -> Cow<'_, [u8]> {
        if index < self.held.len() {
            self.held.bytes(index).into()
        } else {
            self.fetch(index).into()
        }
    }

    /// Whether the one at `index` is `text`.
    #[inline]
    pub fn is(&self, index: usize, text: &str) -> bool {
        if index < self.held.len() {
            return self.held.bytes(index) == text.as_bytes();
        }
        let ((bytes, span), mut rest) = (self.locate(index), Some(text.as_bytes()));
        span.len() == text.len() && {
            bytes.show(span, |some| rest = rest.and_then(|rest| rest.strip_prefix(some)));
            rest.is_some()
        }
    }

    #[inline(never)]
    fn fetch(&self, index: usize) -> Vec<u8> {
        let (bytes, span) = self.locate(index);
        bytes.to_vec(span)
    }

    /// Where one lies that is not held.
    fn locate(&self, index: usize) -> (&PagedNumbers<u8>, Range<usize>) {
        let Rest { bytes, ends, .. } = self.rest.as_deref().expect("the string exists");
        let index = index - self.held.len();
        let start = index.checked_sub(1).map_or(0, |before| ends.at(before));
        (bytes, start as usize..ends.at(index) as usize)
    }

    /// Each in turn.
    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = Cow<'_, str>> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|index| self.at(index))
    }

    /// Adds one at the end.
    #[inline]
    pub fn push(&mut self, text: &str) {
        let (count, size) = (self.held.len(), self.held.size());
        match &mut self.rest {
            Some(rest)
                if !rest.ends.is_empty() || !Scratch::allows(rest.allowance, count, size) =>
            {
                rest.bytes.extend_from_slice(text.as_bytes());
                rest.ends.push(rest.bytes.len() as u32);
            }
            _ => self.held.push(text),
        }
    }

    /// Keeps those whose indices pass, without a second copy of them in memory.
    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        if (0..self.len()).all(&is_kept) {
            return;
        }
        let (first, rest) =
            (self.held.len(), Self { held: Texts::default(), rest: self.rest.take() });
        self.held.retain(&is_kept);
        self.overflow_to(rest.scratch());
        (0..rest.len()).filter(|it| is_kept(first + it)).for_each(|it| self.push(&rest.at(it)));
    }
}

impl<T: AsRef<str>> Extend<T> for PagedTexts {
    fn extend<I: IntoIterator<Item = T>>(&mut self, texts: I) {
        texts.into_iter().for_each(|text| self.push(text.as_ref()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_of_any_length_come_back() {
        let scratch = Scratch::new(tempfile::tempfile().unwrap());
        scratch.restart(100);
        let all: Vec<_> =
            (0..3000).map(|it| format!("é{it}").repeat(it % 7 * (it % 500))).collect();
        let mut texts = PagedTexts::new(Some(&scratch));
        texts.extend(&all);
        assert!(texts.held().len() < 100 && texts.iter().eq(all.iter().map(String::as_str)));
        texts.retain(|index| index % 3 == 1);
        assert!(texts.iter().eq(all.iter().skip(1).step_by(3).map(String::as_str)));
    }
}
