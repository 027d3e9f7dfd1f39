//! The `.if` family.

use std::ops::Range;

use super::directives::later_condition;
use super::{Done, Fault, Program, Reader};
use crate::lookup::OLD_VERSION_NAMES;

/// A conditional whose `.endif` is still to come.
pub struct Condition {
    head: Range<usize>,
    has_else: bool,
}

/// What a conditional asks.
#[derive(Clone, Copy)]
pub enum Test {
    Number(fn(i64) -> bool),
    Defined,
    Blank,
    /// Two pieces of text are the same.
    Same,
    /// Two strings are.
    SameString,
    /// Something about the target or the format.
    Setup(fn(&Program<'_>, &mut Reader<'_>) -> Done<bool>),
}

impl Program<'_> {
    /// Begins a conditional whose first branch is for `test` coming out as `wanted`.
    pub(super) fn condition(&mut self, reader: &mut Reader<'_>, test: Test, wanted: bool) -> Done {
        reader.conditions.push(Condition { head: reader.head.clone(), has_else: false });
        let mut taken = self.test(reader, test).map(|outcome| outcome == wanted);
        while matches!(taken, Ok(false)) {
            taken = match skip_branch(reader)? {
                Next::ElseIf => {
                    let word = reader.cursor.slice(reader.head.clone());
                    let (test, wanted) = later_condition(word).unwrap_or((test, wanted));
                    self.test(reader, test).map(|outcome| outcome == wanted)
                }
                Next::Else | Next::End => return Ok(()),
            };
        }
        // Without an answer, neither branch is read.
        if taken.is_err() {
            skip_to_end(reader)?;
        }
        taken.map(drop)
    }

    fn test(&self, reader: &mut Reader<'_>, test: Test) -> Done<bool> {
        let cursor = &mut reader.cursor;
        let outcome = match test {
            Test::Number(holds) => holds(self.integer(reader)?),
            Test::Setup(holds) => holds(self, reader)?,
            Test::Defined => {
                let name = &*cursor.symbol_name()?;
                // Sources of later versions define the old names themselves.
                let is_predefined = !OLD_VERSION_NAMES.contains(&name)
                    && self.symbols.predefined(name, self.moment()).is_some();
                is_predefined || self.symbols.is_defined_by(name, self.epoch)
            }
            Test::Blank => cursor.rest_of_statement().is_empty(),
            Test::Same => {
                let span = cursor.rest_of_statement();
                let Some((first, second)) = cursor.slice(span).split_once(',') else {
                    return reader.refuse("expected two texts with a comma between them");
                };
                match self.is_clrx() {
                    true => super::clrx::squeezed(first) == super::clrx::squeezed(second),
                    false => first.trim() == second.trim(),
                }
            }
            Test::SameString => {
                let first = cursor.string()?;
                cursor.expect(b',')?;
                first == cursor.string()?
            }
        };
        reader.cursor.expect_statement_end()?;
        Ok(outcome)
    }

    /// `.else` or `.elseif` after the branch that was read.
    pub(super) fn other_branch(reader: &mut Reader<'_>, next: Next) -> Done {
        enter(reader, next)?;
        skip_to_end(reader)
    }

    pub(super) fn end_condition(reader: &mut Reader<'_>) -> Done {
        enter(reader, Next::End)
    }

    pub(super) fn report_open_conditions(&mut self, reader: &Reader<'_>) {
        for condition in &reader.conditions {
            self.report(
                reader.text,
                Fault::Said(condition.head.clone(), "this conditional has no `.endif`".into()),
            );
        }
    }
}

/// What ends a branch.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    ElseIf,
    Else,
    End,
}

fn enter(reader: &mut Reader<'_>, next: Next) -> Done {
    match reader.conditions.last_mut() {
        None => return reader.refuse("no `.if` is open"),
        Some(_) if next == Next::End => drop(reader.conditions.pop()),
        Some(open) if open.has_else => {
            return reader.refuse("this conditional has had its `.else`");
        }
        Some(open) => open.has_else = next == Next::Else,
    }
    Ok(())
}

fn skip_to_end(reader: &mut Reader<'_>) -> Done {
    while skip_branch(reader)? != Next::End {}
    Ok(())
}

/// Moves past the word that ends the branch. At the end of the text the conditional stays open.
fn skip_branch(reader: &mut Reader<'_>) -> Done<Next> {
    let mut inner = 0usize;
    while reader.skip_statement() {
        let word = if reader.cursor.byte(0) == b'.' { reader.cursor.word() } else { continue };
        let is = |name: &str| word.eq_ignore_ascii_case(name);
        let next = match inner {
            0 if is(".endif") => Next::End,
            0 if is(".else") => Next::Else,
            0 if later_condition(word).is_some() => Next::ElseIf,
            _ => {
                inner = inner + usize::from(super::directives::opens_condition(word))
                    - usize::from(is(".endif"));
                continue;
            }
        };
        reader.head = reader.cursor.at..reader.cursor.at + word.len();
        reader.cursor.advance(word.len());
        return enter(reader, next).map(|()| next);
    }
    reader.cursor.rest_of_statement();
    Ok(Next::End)
}
