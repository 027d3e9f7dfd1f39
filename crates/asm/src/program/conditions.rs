//! The `.if` family.

use super::directives::{later_condition, opens_condition};
use super::report::MOST_OF_A_KIND;
use super::{Done, Program, Reader};
use crate::lookup::OLD_VERSION_NAMES;
use crate::text::Site;

/// The conditionals whose `.endif` is still to come.
#[derive(Default)]
pub struct Conditions {
    open: Vec<Condition>,
    /// If a branch of the last is being skipped. That can outlast a piece of an expansion.
    skip: Option<Skip>,
}

struct Condition {
    /// None for one so deep that its error would never be shown. A place keeps its text in memory.
    head: Option<Site>,
    has_else: bool,
}

#[derive(Clone, Copy)]
struct Skip {
    /// How many conditionals are open within the branch.
    inner: usize,
    /// Whether a later branch may be read.
    seeks_branch: bool,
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
        let open = &reader.conditions.open;
        let head = (open.len() <= MOST_OF_A_KIND).then(|| reader.head_site());
        reader.conditions.open.push(Condition { head, has_else: false });
        self.ask(reader, test, wanted);
        self.skip_branches(reader)
    }

    /// Decides whether the branch that follows is read. Without an answer, none is.
    fn ask(&mut self, reader: &mut Reader<'_>, test: Test, wanted: bool) {
        let seeks_branch = match self.test(reader, test) {
            Ok(outcome) if outcome == wanted => return,
            answer => answer.map_err(|fault| self.report(reader.text, fault)).is_ok(),
        };
        reader.conditions.skip = Some(Skip { inner: 0, seeks_branch });
    }

    /// Moves on to text that is read, or to the end.
    pub(super) fn skip_branches(&mut self, reader: &mut Reader<'_>) -> Done {
        while let Some(mut skip) = reader.conditions.skip.take() {
            let Some(next) = skip_branch(reader, &mut skip.inner) else {
                reader.conditions.skip = Some(skip);
                break;
            };
            enter(reader, next)?;
            if !skip.seeks_branch {
                reader.conditions.skip = Some(skip).filter(|_| next != Next::End);
            } else if next == Next::ElseIf
                && let Some((test, wanted)) =
                    later_condition(reader.cursor.slice(reader.head.clone()))
            {
                self.ask(reader, test, wanted);
            }
        }
        Ok(())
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
    pub(super) fn other_branch(&mut self, reader: &mut Reader<'_>, next: Next) -> Done {
        enter(reader, next)?;
        reader.conditions.skip = Some(Skip { inner: 0, seeks_branch: false });
        self.skip_branches(reader)
    }

    pub(super) fn end_condition(reader: &mut Reader<'_>) -> Done {
        enter(reader, Next::End)
    }

    pub(super) fn report_open_conditions(&mut self, conditions: &Conditions) {
        for head in conditions.open.iter().flat_map(|it| &it.head) {
            self.report_at(head, "this conditional has no `.endif`");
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
    match reader.conditions.open.last_mut() {
        None => return reader.refuse("no `.if` is open"),
        Some(_) if next == Next::End => drop(reader.conditions.open.pop()),
        Some(open) if open.has_else => {
            return reader.refuse("this conditional has had its `.else`");
        }
        Some(open) => open.has_else = next == Next::Else,
    }
    Ok(())
}

/// Moves past the word that ends the branch, if the text has that.
fn skip_branch(reader: &mut Reader<'_>, inner: &mut usize) -> Option<Next> {
    while reader.skip_statement() {
        let word = if reader.cursor.byte(0) == b'.' { reader.cursor.word() } else { continue };
        let is = |name: &str| word.eq_ignore_ascii_case(name);
        let next = match *inner {
            0 if is(".endif") => Next::End,
            0 if is(".else") => Next::Else,
            0 if later_condition(word).is_some() => Next::ElseIf,
            _ => {
                *inner = *inner + usize::from(opens_condition(word)) - usize::from(is(".endif"));
                continue;
            }
        };
        reader.head = reader.cursor.at..reader.cursor.at + word.len();
        reader.cursor.advance(word.len());
        return Some(next);
    }
    reader.cursor.rest_of_statement();
    None
}
