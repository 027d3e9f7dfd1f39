//! The dialect's further ways to define symbols, and its scopes.

use std::borrow::Cow;

use crate::clrx::LIMITED_FLAGS;
use crate::clrx::scopes::Scopes;
use crate::clrx::text::PATH_MARK;
use crate::effort::Effort;
use crate::program::limits::DEEPEST_NESTING;
use crate::program::{Done, Program, Reader};
use crate::symbols::Definition;
use crate::value::Value;

impl Program<'_> {
    /// What follows `NAME = %`.
    pub(in crate::program) fn register_symbol(
        &mut self,
        reader: &mut Reader<'_>,
        name: &str,
    ) -> Done {
        let given = self.parse(reader, |parser| parser.register_symbol())?;
        self.define(reader, name, Definition::Operand(given.into()), false)
    }

    /// `.eqv NAME, VALUE`, which is worked out anew at each use.
    pub(super) fn equivalence(&mut self, reader: &mut Reader<'_>) -> Done {
        let name = &*self.new_name(reader)?;
        reader.cursor.expect(b',')?;
        if name == "." {
            return self.origin(reader);
        } else if reader.cursor.eat(b'%') {
            return self.register_symbol(reader, name);
        }
        let start = reader.cursor.at;
        self.parse(reader, |parser| parser.expression())?;
        let definition = self.open_definition(reader, start, true);
        self.define(reader, name, definition, false)
    }

    /// Reads a name that the innermost scope has not defined.
    pub(super) fn new_name<'t>(&self, reader: &mut Reader<'t>) -> Done<Cow<'t, str>> {
        let start = reader.cursor.at;
        let name = reader.cursor.symbol_name()?;
        match self.symbols.all.get(&self.symbols.qualified(&name)).and_then(|it| it.definition) {
            Some(_) => reader.refuse_since(start, "this symbol is already defined"),
            None => Ok(name),
        }
    }

    pub(super) fn undefine(&mut self, reader: &mut Reader<'_>) -> Done {
        let name = reader.cursor.symbol_name()?;
        let name = self.symbols.resolved(&name, self.epoch);
        if !self.symbols.remove(&name, self.epoch) {
            self.reports.warn(reader.head_site(), "this symbol is not defined");
        }
        Ok(())
    }

    /// Whether a flag's value must be 0 or 1. As a symbol, that holds for what is put off too.
    pub(super) fn limit_flags(&mut self, are_limited: bool) -> Done {
        self.symbols.remove(LIMITED_FLAGS, self.epoch);
        if are_limited {
            self.symbols.define(LIMITED_FLAGS, self.epoch, Definition::number(1), false);
        }
        Ok(())
    }

    /// `.enum >START, NAME...`
    pub(super) fn enumerate(&mut self, reader: &mut Reader<'_>) -> Done {
        reader.each(|reader| {
            if reader.cursor.eat(b'>') {
                let is_bare = reader.is_item_empty();
                *self.symbols.scopes.counter() = if is_bare { 0 } else { self.integer(reader)? };
                return Ok(());
            }
            let (name, counter) = (self.new_name(reader)?, self.symbols.scopes.counter());
            let value = Value::plain(std::mem::replace(counter, counter.wrapping_add(1)));
            self.define(reader, &name, Definition::known(value), false)
        })
    }

    pub(super) fn open_scope(&mut self, reader: &mut Reader<'_>) -> Done {
        if self.symbols.scopes.depth() == DEEPEST_NESTING {
            return reader.refuse(format!("scopes nest more than {DEEPEST_NESTING} deep"));
        }
        let name = if reader.cursor.at_statement_end() { "" } else { reader.cursor.name()? };
        self.change_scopes(reader, |scopes| scopes.open(name))
    }

    pub(super) fn close_scope(&mut self, reader: &mut Reader<'_>) -> Done {
        if self.symbols.scopes.depth() == 0 {
            return reader.refuse("no `.scope` is open");
        }
        self.change_scopes(reader, |scopes| _ = scopes.close())
    }

    /// `.using PATH`, or `.unusing`, which without a path ends the use of all.
    pub(super) fn using(&mut self, reader: &mut Reader<'_>, begins: bool) -> Done {
        if !begins && reader.cursor.at_statement_end() {
            return self.change_scopes(reader, Scopes::end_usings);
        }
        let path = reader.cursor.name()?;
        let path = [path.strip_suffix(PATH_MARK).unwrap_or(path), PATH_MARK].concat();
        self.change_scopes(reader, |scopes| scopes.set_using(&path, begins))
    }

    /// What was put off keeps the scopes that it saw.
    fn change_scopes(&mut self, reader: &Reader<'_>, change: impl FnOnce(&mut Scopes)) -> Done {
        let (scopes, epoch) = (&mut self.symbols.scopes, self.epoch + 1);
        let before = scopes.cost();
        change(scopes);
        scopes.publish(epoch);
        let cost = scopes.cost() - before;
        self.epoch = epoch;
        self.symbols.effort.add(cost + Effort::ATTEMPT);
        self.spend_on(reader, cost as u64, "the lists of the scopes in use at each place")
    }

    /// The file's names are those of the global scope.
    pub(in crate::program) fn close_scopes(&mut self) {
        while self.symbols.scopes.close() {}
        self.epoch += 1;
        self.symbols.scopes.publish(self.epoch);
    }
}
