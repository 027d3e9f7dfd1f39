//! Many strings in one allocation.

use std::ops::{Index, Range};

use prefetch_index::prefetch_index;

/// A list of strings. The limits on files and sources keep them under 4 GiB together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    text: String,
    /// Where each ends in `text`.
    ends: Vec<u32>,
}

impl Texts {
    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The bytes of them all.
    pub fn size(&self) -> usize {
        self.text.len()
    }

    #[inline]
    fn span(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[index] as usize
    }

    /// One of them as bytes. Indexing would fetch them to check that they are whole characters.
    #[inline]
    pub fn bytes(&self, index: usize) -> &[u8] {
        &self.text.as_bytes()[self.span(index)]
    }

    /// Has the processor fetch where one of them lies.
    #[inline]
    pub fn prefetch_span(&self, index: usize) {
        prefetch_index(&self.ends, index.saturating_sub(1));
        prefetch_index(&self.ends, index);
    }

    /// Each in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    /// Adds one at the end.
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.ends.push(self.text.len() as u32);
    }

    /// Keeps those whose indices pass, without a second copy of them.
    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        let (mut index, mut start, mut size) = (0, 0, 0);
        self.ends.retain_mut(|end| {
            let (span, stays) = (start..*end as usize, is_kept(index));
            (index, start) = (index + 1, span.end);
            if stays {
                bytes.copy_within(span.clone(), size);
                size += span.len();
                *end = size as u32;
            }
            stays
        });
        bytes.truncate(size);
        bytes.shrink_to_fit();
        self.ends.shrink_to_fit();
        self.text = String::from_utf8(bytes).expect("only whole strings have moved");
    }
}

impl Index<usize> for Texts {
    type Output = str;

    #[inline]
    fn index(&self, index: usize) -> &str {
        &self.text[self.span(index)]
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let mut all = Self::default();
        texts.into_iter().for_each(|text| all.push(text.as_ref()));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_choice_of_strings_can_be_kept() {
        let all = ["déjà", "", "a", "vu", "", "é"];
        for choice in 0..1 << all.len() {
            let is_kept = |index: usize| choice >> index & 1 == 1;
            let mut texts = Texts::from_iter(all);
            texts.retain(is_kept);
            assert!(texts.iter().eq((0..all.len()).filter(|&it| is_kept(it)).map(|it| all[it])));
        }
    }
}
