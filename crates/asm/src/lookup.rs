//! The value of a name in an expression: a symbol, a section, a predefined name or a function.

use gfxisa_object::elf::Relocation;

use crate::cursor::Cursor;
use crate::expression::Parser;
use crate::failure::{Parsed, Problem};
use crate::grants;
use crate::symbols::{Definition, Formula, FormulaId, Moment, Symbols};
use crate::value::{Base, Value};

/// The parts of the GFXIP version.
const VERSION_NAMES: [&str; 3] = [
    ".amdgcn.gfx_generation_number",
    ".amdgcn.gfx_generation_minor",
    ".amdgcn.gfx_generation_stepping",
];
/// The same in sources of version 2.
pub const OLD_VERSION_NAMES: [&str; 3] = [
    ".option.machine_version_major",
    ".option.machine_version_minor",
    ".option.machine_version_stepping",
];
const LONGEST_WITHOUT_MEMO: usize = 48;
const FUNCTIONS: [&str; 5] = ["max", "or", "alignto", "totalnumvgprs", "extrasgprs"];

impl Symbols {
    /// The value of a name that needs no definition.
    pub fn predefined(&self, name: &str, mut moment: Moment) -> Option<i64> {
        let part = VERSION_NAMES.iter().chain(&OLD_VERSION_NAMES).position(|&known| known == name);
        let version =
            part.map(|part| gfxisa_object::gfxip(self.target)[part % VERSION_NAMES.len()]);
        version.or(moment.next_free.named(name).copied()).map(i64::from)
    }
}

impl Parser<'_> {
    pub fn symbol(&mut self) -> Parsed<Value> {
        self.is_plain = false;
        let start = self.cursor.at;
        let name = &*self.cursor.symbol_name().map_err(|failure| match failure.problem {
            Problem::Expected(_) => self.cursor.fail(Problem::Expected("a value")),
            _ => failure,
        })?;
        if self.cursor.byte(0) == b'(' {
            return self.nested(|parser| parser.function(name, start));
        }
        let mut value = match self.vocabulary_value(name) {
            Some(number) => Value::plain(number),
            None if name == "." => Value::address(self.moment.section, self.moment.offset),
            None => {
                self.look_up(name, start).map_err(|problem| self.cursor.blame(start, problem))?
            }
        };
        self.provisional |= value.is_pending;
        if self.cursor.byte(0) == b'@' {
            value = self.suffixed(value, start)?;
        }
        Ok(value)
    }

    pub fn look_up(&self, name: &str, start: usize) -> Result<Value, Problem> {
        let forward = Some(start);
        if let Some(number) =
            self.symbols.all.names.find(&self.symbols.resolved(name, self.moment.epoch))
        {
            let symbol = self.symbols.history(number);
            let earlier =
                symbol.by(self.moment.epoch).map(|definition| (self.moment.epoch, definition));
            if let Some((epoch, definition)) = earlier.or_else(|| symbol.after(self.moment.epoch)) {
                let mut value = self.evaluate(definition)?;
                value.forward = forward.filter(|_| epoch > self.now || value.forward.is_some());
                if let Some(section) = value.section() {
                    value.base = Some(Base::Section(section, Some(number as u32)));
                }
                return Ok(value);
            }
        }
        if let Some(number) = self.symbols.predefined(name, self.moment) {
            return Ok(Value::plain(number));
        }
        // A section may be opened only after its name is used.
        Ok(match (self.symbols.complete, self.symbols.sections.get(name)) {
            (false, _) => Value { forward, is_pending: true, ..Value::default() },
            (true, Some(section)) => Value { forward, ..Value::address(section, 0) },
            (true, None) => {
                let number = self.symbols.externals.borrow_mut().number(name);
                Value { forward, base: Some(Base::External(number as u32)), ..Value::default() }
            }
        })
    }

    #[inline]
    fn evaluate(&self, definition: Definition) -> Result<Value, Problem> {
        match definition {
            Definition::Known(value) => Ok(value),
            Definition::Open(formula) => self.work_out(formula),
            Definition::Operand(_) => {
                Err(Problem::Other("this symbol stands for an operand, and is no number"))
            }
        }
    }

    fn work_out(&self, formula: FormulaId) -> Result<Value, Problem> {
        let memos = &self.symbols.memos;
        if let Some(value) = memos.borrow_mut().get(formula, (self.symbols.changes, self.now)) {
            return Ok(value);
        }
        let requests = memos.borrow().requests;
        let Formula { text, moment, is_live } =
            self.symbols.formulas.get(formula).ok_or(Problem::BadDefinition(false))?;
        let moment = Moment { epoch: if is_live { self.now } else { moment.epoch }, ..moment };
        let cursor = Cursor::new(&text, 0);
        let fresh = Parser::new(cursor, self.machine, self.symbols, moment);
        let mut parser = Parser { now: self.now, depth: self.depth, ..fresh };
        let value = parser.nested(Parser::expression);
        if is_live {
            self.symbols.effort.add(parser.cursor.at - cursor.at);
        }
        let value = value.map_err(|failure| match failure.problem {
            Problem::Undefined | Problem::BadDefinition(true) => Problem::BadDefinition(true),
            _ => Problem::BadDefinition(false),
        })?;
        // A short one that needs no other is as quick to work out again, and a source may have a million.
        if parser.cursor.at - cursor.at > LONGEST_WITHOUT_MEMO
            || memos.borrow().requests != requests
        {
            memos.borrow_mut().insert(formula, value);
        }
        Ok(value)
    }

    /// Reads `1b` or `1f`: the nearest label `1:` before or after.
    pub fn numeric_label(&mut self, digits: &str) -> Parsed<Value> {
        self.is_plain = false;
        let (symbol, epoch) = (self.symbols.all.names.find(digits), self.moment.epoch);
        let forward = Some(self.cursor.at).filter(|_| self.cursor.byte(digits.len()) == b'f');
        let found = symbol.map(|it| self.symbols.history(it)).and_then(|it| match forward {
            Some(_) => it.after(epoch),
            None => Some((epoch, it.by(epoch)?)),
        });
        let value = match found {
            Some((own, Definition::Known(value))) => {
                Value { forward: forward.filter(|_| own > self.now), ..value }
            }
            _ if forward.is_some() && !self.symbols.complete => {
                Value { forward, is_pending: true, ..Value::default() }
            }
            _ => {
                return Err(self
                    .cursor
                    .fail(Problem::Other("no label with this number stands in that direction")));
            }
        };
        self.provisional |= value.is_pending;
        self.cursor.advance(digits.len() + 1);
        Ok(value)
    }

    fn suffixed(&mut self, value: Value, start: usize) -> Parsed<Value> {
        let rest = self.cursor.rest();
        let text = self
            .cursor
            .ahead(rest.iter().take_while(|&&it| it == b'@' || it.is_ascii_alphanumeric()).count());
        let mut known = Relocation::SUFFIXES.into_iter().chain([(Relocation::ABS64, "@abs64")]);
        let expected = Problem::Expected(
            "a suffix such as `@rel32@lo`, `@gotpcrel32@hi`, `@abs32@lo` or `@rel64`",
        );
        let (kind, _) = known
            .find(|(_, name)| name.eq_ignore_ascii_case(text))
            .ok_or_else(|| self.cursor.fail(expected))?;
        self.cursor.advance(text.len());
        match kind {
            _ if value.is_pending => Ok(value),
            _ if value.base.is_some() && value.less.is_none() => {
                Ok(Value { suffix: Some(kind), ..value })
            }
            Relocation::ABS32_LO if value.is_plain() => {
                Ok(Value { number: value.number & i64::from(u32::MAX), ..value })
            }
            Relocation::ABS32_HI if value.is_plain() => {
                Ok(Value { number: value.number >> 32, ..value })
            }
            _ => {
                Err(self.cursor.blame(start, Problem::Other("this suffix goes only after a label")))
            }
        }
    }

    fn function(&mut self, name: &str, start: usize) -> Parsed<Value> {
        if !FUNCTIONS.contains(&name) {
            return Err(self.cursor.blame(start, Problem::Unexpected));
        }
        let (mut all, mut numbers) = (Value::default(), Vec::new());
        while self.cursor.eat(if numbers.is_empty() { b'(' } else { b',' }) {
            let place = self.cursor.at;
            let value = self.expression()?;
            numbers.push(self.plain(value, place)?);
            (all.forward, all.is_pending) =
                (all.forward.or(value.forward), all.is_pending || value.is_pending);
        }
        self.cursor.expect(b')')?;
        let target = self.symbols.target;
        let number = match (name, &numbers[..]) {
            _ if all.is_pending => 0,
            ("max", _) => numbers.into_iter().fold(i64::MIN, i64::max),
            ("or", _) => numbers.into_iter().fold(0, |all, number| all | number),
            ("alignto", &[value @ (0..), alignment @ (1..)]) => {
                (value as u64).next_multiple_of(alignment as u64) as i64
            }
            ("totalnumvgprs", &[accumulators @ (0..), vectors @ (0..)]) => {
                grants::vector_total(target, vectors as u64, accumulators as u64) as i64
            }
            ("extrasgprs", &[vcc, flat_scratch, xnack_mask]) => grants::Reserved {
                vcc: vcc != 0,
                flat_scratch: flat_scratch != 0,
                xnack_mask: xnack_mask != 0,
            }
            .count(target)
            .into(),
            _ => {
                return Err(self
                    .cursor
                    .blame(start, Problem::Other("this function does not take these arguments")));
            }
        };
        Ok(Value { number, ..all })
    }
}
