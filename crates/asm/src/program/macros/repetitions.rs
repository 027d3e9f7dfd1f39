//! Reads the same lines several times.

use std::rc::Rc;

use super::{Body, Brackets, Macro, Parameter};
use crate::failure::Problem;
use crate::program::{Done, Program, Reader, Stop};
use crate::text::Text;

pub const REPETITION: Brackets =
    [&[".rept", ".rep", ".irp", ".irpc", ".for", ".while"], &[".endr", ".endrept"]];

impl Program<'_> {
    /// `.rept COUNT`
    pub(in crate::program) fn repeat(&mut self, reader: &mut Reader<'_>) -> Done {
        let count = self
            .integer_in(reader, 0, i64::MAX)
            .and_then(|count| reader.cursor.expect_statement_end().map(|()| count));
        let body = Macro::new(Body::read(reader, REPETITION)?, Vec::new());
        let count = count?;
        self.cost_of(reader, body.body.bytes.len(), count as u64)?;
        self.repetitions(reader, &body, (0..count).map(|_| String::new()))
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
        let body = Macro::new(Body::read(reader, REPETITION)?, vec![head?]);
        let starts = [0].iter().chain(&ends);
        let words =
            starts.zip(&ends).map(|(&start, &end)| all[start as usize..end as usize].into());
        let is_empty = if by_character { all.is_empty() } else { ends.is_empty() };
        match () {
            () if is_empty && self.is_clrx() => {
                self.repetitions(reader, &body, [String::new()].into_iter())
            }
            () if by_character => self.repetitions(reader, &body, all.chars().map(String::from)),
            () => self.repetitions(reader, &body, words),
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
        let body = Macro::new(Body::read(reader, REPETITION)?, Vec::new());
        let text = self.expansion(reader, &body, &[], "in this repetition");
        if !goes_on(self, true)? {
            let message = "this condition never holds, but CLRX's loops run once before they ask";
            self.reports.warn(reader.head_site(), message);
        }
        loop {
            self.read_nested(reader, &text)?;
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
        body: &Macro,
        values: impl Iterator<Item = String>,
    ) -> Done {
        let varies = !body.parameters.is_empty() || body.body.as_str().contains("\\+");
        let mut last: Option<Rc<Text>> = None;
        for value in values {
            let same = last.take().filter(|_| !varies);
            let text = same
                .unwrap_or_else(|| self.expansion(reader, body, &[value], "in this repetition"));
            self.read_nested(reader, last.insert(text))?;
            if self.stop != Stop::No {
                break;
            }
        }
        self.leave_expansion();
        Ok(())
    }
}
