//! Reads an expansion that comes in pieces. Conditionals and blocks carry on from one to the next.

use std::rc::Rc;

use super::conditions::Conditions;
use super::macros::Expansion;
use super::{Done, Program, Reader, Stop};
use crate::text::Text;

/// What follows the piece that is being read.
pub struct Sequel {
    expansion: Expansion,
    /// The piece in which a block has ended, and where.
    begun: Option<(Rc<Text>, usize)>,
}

impl Program<'_> {
    /// As [`Self::read_nested`], for a text that is made while it is read.
    #[inline(never)]
    pub(super) fn read_pieces(&mut self, caller: &Reader<'_>, expansion: Expansion) -> Done {
        self.check_depth(caller)?;
        let mut sequel = Some(Box::new(Sequel { expansion, begun: None }));
        let mut conditions = Conditions::default();
        while let Some((text, at)) = self.next_piece(caller, &mut sequel)? {
            let mut reader = Reader { conditions, sequel, ..Reader::new(&text, at) };
            self.depth += 1;
            self.resume(&mut reader);
            self.read_on(&mut reader);
            self.depth -= 1;
            if self.stop != Stop::No {
                // The whole body may have been fetched or copied for this call.
                self.limits.count_text(reader.sequel.map_or(0, |it| it.expansion.size_of_rest()));
                return Ok(());
            }
            (conditions, sequel) = (reader.conditions, reader.sequel);
        }
        self.report_open_conditions(&conditions);
        Ok(())
    }

    /// Finishes the statement that began in an earlier piece.
    fn resume(&mut self, reader: &mut Reader<'_>) {
        let skipped = self.skip_branches(reader);
        if let Err(fault) = skipped.and_then(|()| Ok(reader.cursor.expect_statement_end()?)) {
            self.report(reader.text, fault);
            reader.cursor.rest_of_statement();
        }
    }

    /// The next piece, and the offset at which to start in it. Too much text is blamed on `reader`.
    fn next_piece(
        &mut self,
        reader: &Reader<'_>,
        sequel: &mut Option<Box<Sequel>>,
    ) -> Done<Option<(Rc<Text>, usize)>> {
        let Some(Sequel { expansion, begun }) = sequel.as_deref_mut() else { return Ok(None) };
        if begun.is_some() {
            return Ok(begun.take());
        }
        let room = self.limits.text_room as usize;
        let Some((text, taken)) = expansion.next(&self.macros, room) else { return Ok(None) };
        self.admit(reader, &text, taken)?;
        Ok(Some((text, 0)))
    }

    /// Gives `keep` the lines of a block that begins at `start` and does not end in the reader's text.
    /// `skip` moves past the word `closer` if a piece has that, and returns where the lines end.
    #[cold]
    pub(super) fn rest_of_block(
        &mut self,
        reader: &mut Reader<'_>,
        start: usize,
        closer: &str,
        mut skip: impl FnMut(&mut Reader<'_>) -> Option<usize>,
        mut keep: impl FnMut(&mut Self, &str),
    ) -> Done {
        let (own, mut sequel) = (&reader.text.content, reader.sequel.take());
        reader.cursor = reader.cursor.moved_to(own.len());
        if sequel.is_some() {
            keep(self, &own[start..]);
        }
        while let Some((text, _)) = self.next_piece(reader, &mut sequel)? {
            let piece = &mut Reader::new(&text, 0);
            let end = skip(piece);
            keep(self, &text.content[..end.unwrap_or(text.content.len())]);
            if let Some(mut sequel) = sequel.take_if(|_| end.is_some()) {
                sequel.begun = Some((text.clone(), piece.cursor.at));
                reader.sequel = Some(sequel);
                return Ok(());
            }
        }
        reader.refuse(format!("no `{closer}` closes this"))
    }
}
