//! Macros, and the bodies that they share with repetitions.

mod repetitions;
mod table;

use std::cell::{Cell, OnceCell};
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

pub use repetitions::REPETITION;
pub use table::Macros;

use super::arguments::plain_argument;
use super::{Done, Program, Reader, Stop};
use crate::cursor::{is_word_byte, word_length};
use crate::failure::Problem;
use crate::text::{Caller, Text};

/// The words that open a kind of body, and those that close it.
type Brackets = [&'static [&'static str]; 2];
pub const MACRO: Brackets = [&[".macro"], &[".endm", ".endmacro"]];

const IN_CALL: &str = "in this call of a macro";
const NO_SUCH_MACRO: &str = "no macro has this name";
/// They are searched one by one.
const MOST_PARAMETERS: usize = 1 << 10;

/// The lines of a macro or a repetition, where they stand.
#[derive(Clone)]
struct Body {
    text: Rc<Text>,
    bytes: Range<usize>,
    first_line: usize,
}

pub struct Macro {
    parameters: Vec<Parameter>,
    body: Body,
    /// How often it has been expanded.
    uses: Cell<u64>,
    /// What is replaced in the body, without and with `.altmacro`.
    gaps: [OnceCell<Box<[Gap]>>; 2],
}

/// Some bytes of a body, and what stands in their place.
type Gap = (Range<usize>, Filling);

#[derive(Clone, Copy)]
enum Filling {
    Argument(usize),
    Calls,
    Uses,
    Nothing,
}

#[derive(Default)]
pub struct Parameter {
    pub name: String,
    pub default: String,
    pub is_required: bool,
    pub takes_rest: bool,
}

impl Body {
    #[inline]
    fn as_str(&self) -> &str {
        &self.text.content[self.bytes.clone()]
    }

    /// Takes the lines after this one, up to the word that closes them.
    fn read(reader: &mut Reader<'_>, [openers, closers]: Brackets) -> Done<Self> {
        reader.cursor.rest_of_statement();
        let (start, mut inner) = (reader.cursor.at, 0usize);
        while reader.skip_statement() {
            let word = reader.cursor.word();
            let is_among = |words: &[&str]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
            if is_among(closers) && inner == 0 {
                let bytes = start..reader.cursor.at;
                reader.cursor.advance(word.len());
                return Ok(Self {
                    text: reader.text.clone(),
                    bytes,
                    first_line: reader.text.line_number(start),
                });
            }
            inner = inner + usize::from(is_among(openers)) - usize::from(is_among(closers));
        }
        reader.refuse(format!("no `{}` closes this", closers[0]))
    }
}

impl Macro {
    fn new(body: Body, parameters: Vec<Parameter>) -> Self {
        Self { parameters, body, uses: Cell::new(0), gaps: Default::default() }
    }

    /// The body with `arguments` in it, cut short once it has more than `room` bytes.
    fn expand(&self, arguments: &[String], macros: &Macros, room: u64) -> String {
        let (body, uses) = (self.body.as_str(), self.uses.replace(self.uses.get() + 1));
        let gaps = self.gaps[usize::from(macros.are_alternate)]
            .get_or_init(|| self.find_gaps(macros.are_alternate).into());
        let (mut text, mut done) = (String::with_capacity(body.len() + 8 * gaps.len()), 0);
        for (bytes, filling) in gaps {
            if text.len() as u64 > room {
                break;
            }
            text += &body[done..bytes.start];
            // Writing to a string cannot fail.
            let _ = match *filling {
                Filling::Argument(index) => text.write_str(&arguments[index]),
                Filling::Calls => write!(text, "{}", macros.calls),
                Filling::Uses => write!(text, "{uses}"),
                Filling::Nothing => Ok(()),
            };
            done = bytes.end;
        }
        text + &body[done..]
    }

    fn find_gaps(&self, is_alternate: bool) -> Vec<Gap> {
        let (body, mut gaps, mut at) = (self.body.as_str().as_bytes(), Vec::new(), 0);
        let has_bare_names = is_alternate && !self.parameters.is_empty();
        let next_start = |rest: &[u8]| match has_bare_names {
            true => rest.iter().position(|&byte| byte == b'\\' || is_word_byte(byte)),
            false => memchr::memchr(b'\\', rest),
        };
        while let Some(start) = next_start(&body[at..]).map(|skipped| at + skipped) {
            let name_start = start + usize::from(body[start] == b'\\');
            at = name_start + word_length(&body[name_start..]);
            let name = &body[name_start..at];
            let index = self.parameters.iter().position(|it| it.name.as_bytes() == name);
            let (filling, more) = match (index, &body[start..]) {
                (Some(index), _) => (
                    Filling::Argument(index),
                    usize::from(is_alternate && body.get(at) == Some(&b'&')),
                ),
                (_, [b'\\', b'(', b')', ..]) => (Filling::Nothing, 2),
                (_, [b'\\', b'@', ..]) => (Filling::Calls, 1),
                (_, [b'\\', b'+', ..]) => (Filling::Uses, 1),
                _ => continue,
            };
            at += more;
            gaps.push((start..at, filling));
        }
        gaps
    }
}

impl Program<'_> {
    /// `.macro NAME PARAMETERS`
    pub(super) fn define_macro(&mut self, reader: &mut Reader<'_>) -> Done {
        let name = reader.cursor.name();
        reader.cursor.eat(b',');
        // The body is taken after a bad first line too, or each of its lines would be an error.
        let (start, parameters) = (reader.cursor.at, parameters(reader));
        let head = reader.cursor.slice(start..reader.cursor.at);
        let body = Body::read(reader, MACRO)?;
        let (name, parameters) = (name?, parameters?);
        match self.macros.define(name, Macro::new(body, parameters), head) {
            true => Ok(()),
            false => {
                reader.refuse(format!("the macro `{}` is already defined", name.escape_debug()))
            }
        }
    }

    pub(super) fn purge_macro(&mut self, reader: &mut Reader<'_>) -> Done {
        let start = reader.cursor.at;
        match self.macros.purge(reader.cursor.name()?) {
            true => Ok(()),
            false if self.is_clrx() => {
                self.reports.warn(reader.site(reader.cursor.since(start)), NO_SUCH_MACRO);
                Ok(())
            }
            false => reader.refuse_since(start, NO_SUCH_MACRO),
        }
    }

    pub(super) fn call(&mut self, reader: &mut Reader<'_>, called: &Macro) -> Done {
        // A macro that was parked has had its parameters read again.
        self.limits.text_room =
            self.limits.text_room.saturating_sub(std::mem::take(&mut self.macros.reread));
        let arguments = self.arguments(reader, &called.parameters)?;
        if self.is_clrx() {
            // The body may name none of them.
            self.symbols.effort.add(arguments.iter().map(|it| it.len() + 1).sum());
        }
        if self.is_clrx() && self.macros.are_alternate {
            self.call_with_locals(reader, called, arguments)?;
        } else {
            let text = self.expansion(reader, called, &arguments, IN_CALL);
            self.macros.calls += 1;
            self.read_nested(reader, &text)?;
        }
        self.leave_expansion();
        Ok(())
    }

    /// Each name that a macro declares with CLRX's `local` is a further parameter from there on.
    #[inline(never)]
    fn call_with_locals(
        &mut self,
        reader: &Reader<'_>,
        called: &Macro,
        mut arguments: Vec<String>,
    ) -> Done {
        let named = |name: String| Parameter { name, ..Parameter::default() };
        let mut parameters: Vec<_> =
            called.parameters.iter().map(|it| named(it.name.clone())).collect();
        let (call, mut first_line) = (self.macros.calls, called.body.first_line);
        self.macros.calls += 1;
        for (locals, lines) in super::clrx::stages(called.body.as_str()) {
            let numbers = (self.macros.locals..).take(locals.len());
            arguments.extend(numbers.map(|number| format!(".LL{number}")));
            self.macros.locals += locals.len() as u64;
            parameters.extend(locals.into_iter().map(named));
            self.symbols.effort.add(parameters.len());
            let (bytes, file) = (0..lines.len(), called.body.text.file.clone());
            let body = Body { text: Text::new(lines, file, first_line, None), bytes, first_line };
            let stage = Macro { uses: called.uses.clone(), ..Macro::new(body, parameters) };
            let later = std::mem::replace(&mut self.macros.calls, call);
            let text = self.expansion(reader, &stage, &arguments, IN_CALL);
            self.macros.calls = later;
            first_line += stage.body.as_str().matches('\n').count();
            parameters = stage.parameters;
            self.read_nested(reader, &text)?;
            if self.stop != Stop::No {
                break;
            }
        }
        Ok(())
    }

    fn expansion(
        &self,
        reader: &Reader<'_>,
        called: &Macro,
        arguments: &[String],
        role: &'static str,
    ) -> Rc<Text> {
        let caller = Caller { site: reader.head_site(), role };
        Text::new(
            called.expand(arguments, &self.macros, self.limits.text_room),
            called.body.text.file.clone(),
            called.body.first_line,
            Some(caller),
        )
    }

    fn leave_expansion(&mut self) {
        if self.stop == Stop::Expansion {
            self.stop = Stop::No;
        }
    }

    pub(super) fn exit_macro(&mut self, reader: &Reader<'_>) -> Done {
        if self.depth == 0 {
            return reader.refuse("this stands outside a macro");
        }
        self.stop = Stop::Expansion;
        Ok(())
    }
}

fn parameters(reader: &mut Reader<'_>) -> Done<Vec<Parameter>> {
    let mut all: Vec<Parameter> = Vec::new();
    while !reader.cursor.at_statement_end() {
        let start = reader.cursor.at;
        let mut parameter =
            Parameter { name: reader.cursor.name()?.into(), ..Parameter::default() };
        if all.len() == MOST_PARAMETERS {
            return reader
                .refuse_since(start, format!("a macro has at most {MOST_PARAMETERS} parameters"));
        }
        if all.iter().any(|earlier| earlier.name == parameter.name) {
            return Err(reader.cursor.blame(start, Problem::Repeated).into());
        }
        if all.last().is_some_and(|last| last.takes_rest) {
            return reader.refuse_since(start, "no parameter can follow one with `:vararg`");
        }
        while reader.cursor.eat(b':') {
            if reader.cursor.eat_word("req") {
                parameter.is_required = true;
            } else if reader.cursor.eat_word("vararg") {
                parameter.takes_rest = true;
            } else {
                return Err(reader.cursor.fail(Problem::Expected("`req` or `vararg`")).into());
            }
        }
        if reader.cursor.eat(b'=') {
            parameter.default = plain_argument(reader)?;
        }
        all.push(parameter);
        reader.cursor.eat(b',');
    }
    all.shrink_to_fit();
    Ok(all)
}
