//! Names that share their bytes.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

/// A string that may be a piece of a longer one, so that all names of a table take one allocation.
#[derive(Clone, Default)]
pub struct Name {
    whole: Option<Arc<String>>,
    start: u32,
    end: u32,
}

impl Name {
    /// Some of its bytes, if they are whole characters.
    pub fn piece(&self, bytes: Range<usize>) -> Option<Self> {
        self.get(bytes.clone())?;
        let (start, end) = (self.start + bytes.start as u32, self.start + bytes.end as u32);
        Some(Self { whole: self.whole.clone(), start, end })
    }

    /// A name for each of `texts`, in one allocation.
    pub fn sharing<T: Borrow<str>, E>(
        texts: impl Iterator<Item = Result<T, E>>,
    ) -> Result<impl Iterator<Item = Self>, E> {
        let (mut all, mut ends) = (String::new(), vec![0]);
        for text in texts {
            all.push_str(text?.borrow());
            ends.push(all.len());
        }
        all.shrink_to_fit();
        let whole = Self::from(all);
        Ok((1..ends.len()).map(move |it| whole.piece(ends[it - 1]..ends[it]).unwrap_or_default()))
    }

    /// Its text.
    #[inline]
    pub fn as_str(&self) -> &str {
        self.whole.as_ref().map_or("", |whole| &whole[self.start as usize..self.end as usize])
    }
}

/// It ends after 4 GiB, which is more than a file may hold.
impl From<String> for Name {
    fn from(text: String) -> Self {
        let end = text.floor_char_boundary(u32::MAX as usize) as u32;
        Self { whole: Some(Arc::new(text)), start: 0, end }
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        String::from(text).into()
    }
}

impl Deref for Name {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<[u8]> for Name {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl<T: AsRef<[u8]> + ?Sized> PartialEq<T> for Name {
    fn eq(&self, other: &T) -> bool {
        self.as_bytes() == other.as_ref()
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_piece_has_whole_characters_of_its_own_name() {
        let middle = Name::from("one déjà two").piece(4..10).unwrap();
        assert_eq!(middle, "déjà");
        assert_eq!(middle.piece(1..4).unwrap(), Name::from("éj"));
        assert_eq!(middle.piece(2..4), None);
        assert_eq!(middle.piece(0..7), None);
    }
}
