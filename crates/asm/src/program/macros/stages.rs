//! Divides a body at CLRX's `local` statements, which it takes out. CLRX numbers a name when it gets
//! there, so one outside any block starts a stage.

use super::body::Body;
use super::expansion::{PIECE, cut};
use super::gaps::Values;
use super::{IN_CALL, MACRO, Macro, Parameter, REPETITION};
use crate::Syntax;
use crate::cursor::Cursor;
use crate::program::clrx::skip_labels;
use crate::program::{Done, Program, Reader, Stop};

struct Stages {
    rest: Body,
    first_line: usize,
    /// The names that start the next stage, if there is one.
    locals: Option<Vec<String>>,
}

impl Program<'_> {
    /// Each name that a macro declares with CLRX's `local` is a further parameter from there on.
    #[inline(never)]
    pub(super) fn call_with_locals(
        &mut self,
        reader: &Reader<'_>,
        called: &Macro,
        values: Values<'_>,
    ) -> Done {
        let mut names: Vec<String> = called.parameters.iter().map(|it| it.name.clone()).collect();
        let (mut arguments, mut stages) = (values.arguments.to_vec(), Stages::new(&called.body));
        while self.stop == Stop::No
            && let Some((locals, body)) = stages.next(self)
        {
            let numbers = (self.macros.locals..).take(locals.len());
            arguments.extend(numbers.map(|number| format!(".LL{number}")));
            self.macros.locals += locals.len() as u64;
            names.extend(locals);
            self.symbols.effort.add(names.len());
            let named = |name: &String| Parameter { name: name.clone(), ..Parameter::default() };
            let stage = Macro::new(body, names.iter().map(named).collect());
            let is_alternate = self.macros.are_alternate;
            let values = Values { arguments: &arguments, is_alternate, ..values };
            self.read_expansion(reader, &stage, values, IN_CALL)?;
        }
        self.limits.count_text(stages.rest.size());
        Ok(())
    }
}

impl Stages {
    fn new(body: &Body) -> Self {
        Self { rest: body.clone(), first_line: body.first_line, locals: Some(Vec::new()) }
    }

    /// The names that the next stage declares, and its lines.
    fn next(&mut self, program: &mut Program<'_>) -> Option<(Vec<String>, Body)> {
        let (mut locals, first_line) = (self.locals.take()?, self.first_line);
        let (mut draft, mut depth) = (program.draft(), 0);
        while self.locals.is_none() && self.rest.has_lines(&program.macros.runs) {
            let left = self.rest.bytes.len();
            let lines = self.take_lines(&mut locals, &mut depth);
            self.first_line += lines.matches('\n').count();
            program.limits.count_text(left - self.rest.bytes.len() - lines.len());
            draft.add(&lines, &mut program.macros.runs);
        }
        Some((locals, draft.finish(&self.rest.text, first_line)))
    }

    /// About a piece of the lines that belong to the stage, in which `depth` blocks are open.
    fn take_lines(&mut self, locals: &mut Vec<String>, depth: &mut usize) -> String {
        let lines = self.rest.first_lines();
        let (mut cursor, mut text, mut done) = (Cursor::new(lines, 0), String::new(), 0);
        let (mut end, enough) = (lines.len(), cut(lines, PIECE, Syntax::Clrx));
        while cursor.skip_statement() {
            let last_break = cursor.since(0).end - 1;
            if last_break >= enough {
                end = last_break;
                break;
            }
            skip_labels(&mut cursor);
            let (start, word) = (cursor.at, cursor.word().to_ascii_lowercase());
            let is_among = |words: &[&str]| words.contains(&&*word);
            if word.starts_with(".if") || is_among(MACRO[0]) || is_among(REPETITION[0]) {
                *depth += 1;
            } else if word == ".endif" || is_among(MACRO[1]) || is_among(REPETITION[1]) {
                *depth = depth.saturating_sub(1);
            } else if cursor.eat_word("local") && !cursor.word().is_empty() {
                text += &lines[done..start];
                let names = if *depth == 0 { self.locals.insert(Vec::new()) } else { &mut *locals };
                while !cursor.word().is_empty() {
                    names.push(cursor.take(cursor.word().len()).into());
                    cursor.eat(b',');
                }
                done = cursor.at;
                if *depth == 0 {
                    end = done;
                    break;
                }
            }
        }
        text += &lines[done..end];
        self.rest.bytes.start += end;
        text
    }
}
