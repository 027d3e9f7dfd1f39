//! A directive that is a list of words, numbers and strings, some with a key. It is read
//! again once the sections and symbols that it names are known.

use std::ops::Range;

use gfxisa_core::Number;

use super::layout::Directive;
use super::{Done, Fault, Program, Reader};
use crate::failure::Problem;
use crate::text::Site;

/// A record whose items are known to be well formed.
pub struct Unread {
    pub directive: Directive,
    pub site: Site,
}

impl Unread {
    pub fn read(&self) -> Record {
        let items =
            items(&mut Reader::new(&self.site.text, self.site.span.end)).unwrap_or_default();
        Record { directive: self.directive, site: self.site.clone(), items }
    }
}

pub struct Record {
    pub directive: Directive,
    pub site: Site,
    pub items: Vec<Item>,
}

pub struct Item {
    /// Empty if it has none.
    pub key: String,
    pub atom: Atom,
    pub span: Range<usize>,
}

#[derive(PartialEq)]
pub enum Atom {
    Word(String),
    Number(u64),
    Text(Vec<u8>),
}

impl Item {
    pub fn refuse<T>(&self, message: impl Into<String>) -> Done<T> {
        Err(Fault::Said(self.span.clone(), message.into()))
    }

    pub fn unexpected<T>(&self) -> Done<T> {
        self.refuse("this directive takes no such item")
    }

    pub fn word(&self) -> &str {
        if let Atom::Word(word) = &self.atom { word } else { "" }
    }

    pub fn number<T: TryFrom<u64>>(&self) -> Done<T> {
        match self.atom {
            Atom::Number(number) => {
                T::try_from(number).or_else(|_| self.refuse("this number is too large"))
            }
            _ => self.refuse("expected a number"),
        }
    }

    pub fn number_in<T: TryFrom<u64>>(&self, min: u64, max: u64) -> Done<T> {
        if (min..=max).contains(&self.number()?) {
            self.number()
        } else {
            self.refuse(format!("expected {min} to {max}"))
        }
    }

    /// A word, or a string.
    pub fn text(&self) -> Done<String> {
        match &self.atom {
            Atom::Word(word) => Ok(word.clone()),
            Atom::Text(bytes) => Ok(String::from_utf8_lossy(bytes).into_owned()),
            Atom::Number(_) => self.refuse("expected a name"),
        }
    }

    /// The value that its word has among `choices`.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Done<T> {
        match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(self.word())) {
            Some(&(_, value)) => Ok(value),
            None => self.refuse(format!(
                "expected one of: {}",
                choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
            )),
        }
    }
}

impl Program<'_> {
    pub(super) fn record(&mut self, reader: &mut Reader<'_>, directive: Directive) -> Done {
        self.count_record(reader)?;
        let (site, items) = (reader.head_site(), items(reader)?);
        self.first_record.get_or_insert_with(|| Record { directive, site: site.clone(), items });
        self.records.push(Unread { directive, site: site.excerpt(reader.cursor.at) });
        Ok(())
    }
}

/// Reads the rest of a statement.
pub fn items(reader: &mut Reader<'_>) -> Done<Vec<Item>> {
    let mut items = Vec::new();
    reader.each(|Reader { cursor, .. }| {
        let (start, mut key) = (cursor.at, "");
        if cursor.after(cursor.loose_word().len()).byte(0) == b'=' {
            key = cursor.take(cursor.loose_word().len());
            cursor.advance(1);
        }
        let atom = match cursor.byte(0) {
            b'"' => Atom::Text(cursor.string()?),
            _ if !cursor.at_number() => Atom::Word(cursor.name()?.into()),
            _ if let Number::Integer(number) = cursor.number()? => Atom::Number(number as u64),
            _ => return Err(cursor.blame(start, Problem::Expected("an integer")).into()),
        };
        items.push(Item { key: key.to_ascii_lowercase(), atom, span: cursor.since(start) });
        Ok(())
    })?;
    Ok(items)
}
