//! Macros, and the bodies that they share with repetitions.

mod body;
mod comments;
mod expansion;
mod gaps;
mod repetitions;
mod stages;
mod table;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use body::{Body, Brackets};
pub use expansion::Expansion;
use expansion::PIECE;
use gaps::{ShortGaps, Values};
pub use repetitions::REPETITION;
pub use table::Macros;

use super::arguments::plain_argument;
use super::{Done, Program, Reader, Stop};
use crate::failure::Problem;
use crate::text::{Caller, Text};

pub const MACRO: Brackets = [&[".macro"], &[".endm", ".endmacro"]];

const IN_CALL: &str = "in this call of a macro";
const NO_SUCH_MACRO: &str = "no macro has this name";
/// What [`Program::most_at_this_depth`] allows in the source itself.
const MOST_AT_TOP: usize = 1 << 19;
/// They are searched one by one.
const MOST_PARAMETERS: usize = 1 << 10;

pub struct Macro {
    parameters: Rc<[Parameter]>,
    body: Body,
    /// How often it has been expanded.
    uses: Cell<u64>,
    /// Those of a short body, without and with `.altmacro`.
    gaps: [OnceCell<Option<ShortGaps>>; 2],
}

#[derive(Default)]
pub struct Parameter {
    pub name: String,
    pub default: String,
    pub is_required: bool,
    pub takes_rest: bool,
}

impl Macro {
    fn new(body: Body, parameters: Vec<Parameter>) -> Self {
        Self { parameters: parameters.into(), body, uses: Cell::new(0), gaps: Default::default() }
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
        let body = self.body(reader, MACRO)?;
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
        let reread = std::mem::take(&mut self.macros.reread);
        self.limits.count_text(reread);
        let start = reader.cursor.at;
        let arguments = self.arguments(reader, &called.parameters)?;
        // The body may name none of them, and the call need not spell out the defaults.
        let size: usize = arguments.iter().map(|it| it.len() + 1).sum();
        self.limits.count_text(size.saturating_sub(reader.cursor.at - start + 1));
        if self.is_clrx() {
            self.symbols.effort.add(size);
        }
        let (calls, uses) = (self.macros.calls, called.uses.replace(called.uses.get() + 1));
        self.macros.calls += 1;
        let is_alternate = self.macros.are_alternate;
        let values = Values { arguments: &arguments, calls, uses, is_alternate };
        if self.is_clrx() && is_alternate {
            self.call_with_locals(reader, called, values)?;
        } else {
            self.read_expansion(reader, called, values, IN_CALL)?;
        }
        self.leave_expansion();
        Ok(())
    }

    /// How many bytes of a body or an expansion may be in memory at once. The levels of nesting add up.
    fn most_at_this_depth(&self) -> usize {
        MOST_AT_TOP.unbounded_shr(self.depth as u32).max(PIECE)
    }

    /// Returns the text if it came in one piece.
    #[inline]
    fn read_expansion(
        &mut self,
        reader: &Reader<'_>,
        called: &Macro,
        values: Values<'_>,
        role: &'static str,
    ) -> Done<Option<Rc<Text>>> {
        let (body, caller) = (&called.body, Caller { site: reader.head_site(), role });
        let Some(content) = called.expand_short(values, self.most_at_this_depth()) else {
            self.read_pieces(reader, Expansion::new(called, values, caller))?;
            return Ok(None);
        };
        self.limits.count_text(body.bytes.len().saturating_sub(content.len()));
        let text = Text::new(content, body.text.file.clone(), body.first_line, Some(caller));
        self.read_nested(reader, &text)?;
        Ok(Some(text))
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
    Ok(all)
}
