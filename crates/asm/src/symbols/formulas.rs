//! The definitions that are worked out at each use.
//!
//! Each is written down with its own text alone, so the expansion that it stood in can go.

use std::cell::RefCell;

use gfxisa_object::compact::Scratch;
use smol_str::SmolStr;

use super::{Moment, NextFree};
use crate::page::Page;

/// A page is full with this many bytes. It is small, since uses may come in any order.
const PAGE: usize = 1 << 12;

/// An expression, and the place where it stood.
pub struct Formula {
    pub text: SmolStr,
    pub moment: Moment,
    /// Whether its symbols have the values that they have at each use.
    pub is_live: bool,
}

/// Where a [`Formula`] starts, if each page before it had [`PAGE`] bytes.
pub type FormulaId = u64;

/// All formulas of a source, as MessagePack.
#[derive(Default)]
pub struct Formulas {
    pages: Vec<Page>,
    page: Vec<u8>,
    size: usize,
    /// The index and the bytes of the last stored page that was read.
    fetched: RefCell<Option<(usize, Vec<u8>)>>,
}

impl Formulas {
    /// The bytes of their texts and places.
    pub fn size(&self) -> usize {
        self.size
    }

    /// A page that becomes full goes to `scratch`.
    pub fn add(&mut self, formula: &Formula, scratch: Option<&Scratch>) -> FormulaId {
        // A long one has a page of its own, or each use of its neighbours would read it too.
        if self.page.len() + formula.text.len() >= PAGE && !self.page.is_empty() {
            self.pages.push(Page::new(self.page.clone(), scratch));
            self.page.clear();
        }
        let (start, Moment { epoch, section, offset, next_free }) =
            (self.page.len(), formula.moment);
        let words = [epoch, section, next_free.vector, next_free.scalar, formula.is_live.into()];
        // Writing to memory cannot fail.
        for number in words.map(u64::from).into_iter().chain([offset]) {
            _ = rmp::encode::write_uint(&mut self.page, number);
        }
        _ = rmp::encode::write_str(&mut self.page, &formula.text);
        self.size += self.page.len() - start;
        (self.pages.len() * PAGE + start) as FormulaId
    }

    /// The formula, unless the scratch file has failed.
    pub fn get(&self, id: FormulaId) -> Option<Formula> {
        let (index, start) = (id as usize / PAGE, id as usize % PAGE);
        let mut fetched = self.fetched.borrow_mut();
        let page = match self.pages.get(index) {
            None => &self.page,
            Some(Page::Held(bytes)) => bytes,
            Some(stored) => {
                if fetched.as_ref().is_none_or(|(own, _)| *own != index) {
                    *fetched = Some((index, stored.read()?.into()));
                }
                &fetched.as_ref()?.1
            }
        };
        let mut rest = page.get(start..)?;
        let mut next = || rmp::decode::read_int::<u32, _>(&mut rest).ok();
        let (epoch, section) = (next()?, next()?);
        let (next_free, is_live) = (NextFree { vector: next()?, scalar: next()? }, next()? != 0);
        let moment =
            Moment { epoch, section, offset: rmp::decode::read_int(&mut rest).ok()?, next_free };
        let (text, _) = rmp::decode::read_str_from_slice(rest).ok()?;
        Some(Formula { text: text.into(), moment, is_live })
    }
}
