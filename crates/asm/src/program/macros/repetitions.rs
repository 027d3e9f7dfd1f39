//! Reads the same lines several times.

use std::rc::Rc;

use super::gaps::Values;
use super::{Brackets, Macro, Parameter};
use crate::failure::Problem;
use crate::program::{Done, Program, Reader, Stop};
use crate::text::Text;

pub const REPETITION: Brackets =
    [&[".rept", ".rep", ".irp", ".irpc", ".for", ".while"], &[".endr", ".endrept"]];
const IN_LOOP: &str = "in this repetition";

/// A body while it is repeated.
struct Loop {
    body: Macro,
    /// Unless it varies, each round reads what the first did.
    varies: bool,
    /// The count of calls and whether `.altmacro` holds, as of the round whose text is read.
    calls: u64,
    is_alternate: bool,
    /// That text, if it is short and does not vary.
    same: Option<Rc<Text>>,
}

impl Program<'_> {
    /// `.rept COUNT`
    pub(in crate::program) fn repeat(&mut self, reader: &mut Reader<'_>) -> Done {
        let count = self
            .integer_in(reader, 0, i64::MAX)
            .and_then(|count| reader.cursor.expect_statement_end().map(|()| count));
        let (body, count) = (self.body(reader, REPETITION)?, count?);
        self.cost_of(reader, body.bytes.len(), count as u64)?;
        self.repetitions(reader, Macro::new(body, Vec::new()), (0..count).map(|_| String::new()))
    }

    /// `.irp NAME, VALUES`, or with `by_character` `.irpc NAME, TEXT`.
    pub(in crate::program) fn repeat_over(
        &mut self,
        reader: &mut Reader<'_>,
        by_character: bool,
    ) -> Done {
        // The values share one string, since a source may be little else.
        let (mut all, mut ends) = (String::new(), Vec::new());
        let mut head = || -> Done<Parameter> {
            let name = reader.cursor.name()?.into();
            if !reader.cursor.eat(b',') && !self.is_clrx() {
                return Err(reader.cursor.fail(Problem::Missing(b',')).into());
            }
            while !reader.cursor.at_statement_end() {
                all += &self.argument(reader, false)?;
                ends.push(all.len() as u32);
                // CLRX counts a comma among the characters.
                if reader.cursor.eat(b',') && by_character && self.is_clrx() {
                    all.push(',');
                }
            }
            Ok(Parameter { name, ..Parameter::default() })
        };
        let head = head();
        let body = Macro::new(self.body(reader, REPETITION)?, vec![head?]);
        let starts = [0].iter().chain(&ends);
        let words =
            starts.zip(&ends).map(|(&start, &end)| all[start as usize..end as usize].into());
        let is_empty = if by_character { all.is_empty() } else { ends.is_empty() };
        match () {
            () if is_empty && self.is_clrx() => {
                self.repetitions(reader, body, [String::new()].into_iter())
            }
            () if by_character => self.repetitions(reader, body, all.chars().map(String::from)),
            () => self.repetitions(reader, body, words),
        }
    }

    /// Repeats the lines up to `.endr` while `goes_on`, which is told whether it is asked first.
    /// As in CLRX, they are read at least once.
    pub(in crate::program) fn repeat_while(
        &mut self,
        reader: &mut Reader<'_>,
        mut goes_on: impl FnMut(&mut Self, bool) -> Done<bool>,
    ) -> Done {
        let head_length = reader.cursor.rest_of_statement().len();
        let body = Macro::new(self.body(reader, REPETITION)?, Vec::new());
        let mut rounds = self.begin_loop(body, false);
        if !goes_on(self, true)? {
            let message = "this condition never holds, but CLRX's loops run once before they ask";
            self.reports.warn(reader.head_site(), message);
        }
        loop {
            self.round(reader, &mut rounds, String::new())?;
            self.symbols.effort.add(head_length);
            if self.stop != Stop::No || !goes_on(self, false)? {
                break;
            }
        }
        self.leave_expansion();
        Ok(())
    }

    fn repetitions(
        &mut self,
        reader: &Reader<'_>,
        body: Macro,
        values: impl Iterator<Item = String>,
    ) -> Done {
        let varies = !body.parameters.is_empty() || body.body.contains("\\+", &self.macros.runs);
        let mut rounds = self.begin_loop(body, varies);
        for value in values {
            self.round(reader, &mut rounds, value)?;
            if self.stop != Stop::No {
                break;
            }
        }
        self.leave_expansion();
        Ok(())
    }

    fn begin_loop(&self, body: Macro, varies: bool) -> Loop {
        let (calls, is_alternate) = (self.macros.calls, self.macros.are_alternate);
        Loop { body, varies, calls, is_alternate, same: None }
    }

    fn round(&mut self, reader: &Reader<'_>, rounds: &mut Loop, value: String) -> Done {
        if let Some(text) = &rounds.same {
            return self.read_nested(reader, text);
        }
        let uses = rounds.body.uses.get();
        if rounds.varies {
            (rounds.calls, rounds.is_alternate) = (self.macros.calls, self.macros.are_alternate);
            rounds.body.uses.set(uses + 1);
        }
        let Loop { calls, is_alternate, .. } = *rounds;
        let values = Values { arguments: &[value], calls, uses, is_alternate };
        let text = self.read_expansion(reader, &rounds.body, values, IN_LOOP)?;
        rounds.same = text.filter(|_| !rounds.varies);
        Ok(())
    }
}
