//! Assembles a source in one pass. What names a later symbol is read again at the end.

mod arguments;
mod attributes;
mod backlog;
mod clrx;
mod code;
mod conditions;
mod data;
mod directives;
mod hsa;
mod include;
pub mod layout;
mod limits;
mod lookahead;
mod macros;
mod output;
mod pieces;
mod record;
mod references;
mod report;
mod sections;
mod site_log;

use std::rc::Rc;

pub use attributes::COUNTER_LABEL;
use backlog::Backlog;
pub use code::is_faulty;
pub use data::padding_word;
pub use directives::directive_names;
use gfxisa_isa::{Isa, Target, WaveSize, internal};
use gfxisa_object::compact::Pile;
use gfxisa_object::elf::Contents;
pub use hsa::{stated_target, without_comments};
pub use include::Replacement;
pub use output::names_symbol;
use report::{Done, Fault, Reports};
use roaring::RoaringBitmap;
pub use sections::{SECTION_FLAGS, SECTION_TYPES, usual as usual_section};
use thin_vec::ThinVec;

use crate::assembler::Options;
use crate::clrx::address::Addresses;
use crate::cursor::Cursor;
use crate::effort::Effort;
use crate::expression::Parser;
use crate::failure::{Parsed, Problem};
use crate::mnemonic::Mnemonics;
use crate::symbols::{Later, Moment, NextFree, Symbols};
use crate::text::{Site, Text};
use crate::{Diagnostic, Error, Severity, Syntax, Unwritten};

const MOST_PASSES: usize = 32;

pub fn assemble(
    options: &Options,
    mnemonics: &mut Mnemonics,
    source: String,
    replacement: Option<Replacement<'_>>,
) -> Result<Unwritten, Error> {
    if source.len() > limits::LONGEST_SOURCE {
        let message = format!("the source has more than {} MiB", limits::LONGEST_SOURCE >> 20);
        let start = Text::new(String::new(), None, 1, None).start();
        return Err(Error { diagnostics: vec![Diagnostic::new(Severity::Error, &start, message)] });
    }
    let syntax = options.syntax.unwrap_or_else(|| crate::clrx::text::stated_syntax(&source));
    let isa = match syntax {
        Syntax::Llvm => hsa::with_stated_wave_size(options.isa, &source),
        Syntax::Clrx => options.isa.wave_size(WaveSize::W64),
    };
    let text = Text::source(source, syntax, replacement.map(|_| "the listing".into()), None);
    let (mut padded, mut addresses, mut passes) = (RoaringBitmap::new(), Addresses::default(), 1);
    // Padding one branch can give another the faulty distance, and only a finished file shows how far
    // apart its sections lie.
    loop {
        let (limits, scratch) = (limits::Limits::for_source(&text), options.scratch.as_ref());
        scratch.inspect(|it| it.restart(limits.most_held_items));
        let mut program = Program {
            options,
            mnemonics,
            replacement,
            isa,
            symbols: Symbols::new(options.isa.target(), scratch),
            epoch: 0,
            next_free: NextFree::default(),
            sections: sections::Sections::new(scratch),
            macros: macros::Macros::new(scratch, &text),
            object: hsa::Object::new(options.scratch.clone()),
            setup: clrx::Setup::new(options),
            kernels: clrx::Kernels::new(options.scratch.clone()),
            site_log: site_log::SiteLog::new(options.scratch.clone()),
            gallium: clrx::Gallium::default(),
            rocm: clrx::Rocm::new(options.scratch.clone()),
            driver: clrx::Driver::new(scratch),
            records: ThinVec::new(),
            first_record: None,
            padded: std::mem::take(&mut padded),
            references: Pile::default(),
            deferred: Backlog::new(options.scratch.clone()),
            reports: Reports::default(),
            depth: 0,
            looked_ahead: 0,
            limits,
            stop: Stop::No,
        };
        (program.symbols.syntax, program.symbols.addresses) = (syntax, addresses);
        options.symbols.iter().for_each(|(name, value)| program.predefine(name, *value));
        let (start, known) = (text.start(), program.padded.len());
        program.macros.ignores_case = syntax == Syntax::Clrx;
        program.read(&text);
        program.macros = macros::Macros::default();
        program.close_scopes();
        program.settle();
        if program.padded.len() > known && passes == MOST_PASSES {
            program.report_at(&start, "padding the branches of a faulty distance comes to no end");
        }
        if program.padded.len() == known || program.reports.has_errors() {
            if !program.symbols.addresses.exist {
                // No further pass can follow, so the file takes the source's memory.
                drop(text);
                let code = program.output(&start);
                return program.reports.finish(code, &program.symbols);
            }
            let code = program.output(&start);
            if !program.has_moved_sections(&code) {
                return program.reports.finish(code, &program.symbols);
            } else if passes == MOST_PASSES {
                program.report_at(&start, "the distances between the sections never settle");
                return program.reports.finish(Contents::default(), &program.symbols);
            }
        }
        (padded, addresses, passes) = (program.padded, program.symbols.addresses, passes + 1);
    }
}

struct Program<'a> {
    options: &'a Options,
    mnemonics: &'a mut Mnemonics,
    replacement: Option<Replacement<'a>>,
    isa: Isa,
    symbols: Symbols,
    epoch: u32,
    next_free: NextFree,
    sections: sections::Sections,
    macros: macros::Macros,
    object: hsa::Object,
    setup: clrx::Setup,
    kernels: clrx::Kernels,
    site_log: site_log::SiteLog,
    gallium: clrx::Gallium,
    rocm: clrx::Rocm,
    driver: clrx::Driver,
    /// The directives that describe the file's layout.
    records: ThinVec<record::Unread>,
    /// The first of them, which says what kind of file it is.
    first_record: Option<record::Record>,
    references: Pile<references::Reference>,
    deferred: Backlog<Task>,
    /// Those among them that are branches with padding after them.
    padded: RoaringBitmap,
    reports: Reports,
    depth: usize,
    /// How far the source has been searched for labels to come.
    looked_ahead: usize,
    limits: limits::Limits,
    stop: Stop,
}

/// What to do with text that was put off.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Task {
    /// It took this many bytes.
    Instruction(u8, Target, WaveSize),
    /// An integer of this many bytes.
    Datum(u8),
    /// A symbol's name and size.
    Size,
    Relocation,
}

/// How much is not to be read.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    No,
    Expansion,
    All,
}

/// A text while it is read.
struct Reader<'t> {
    text: &'t Rc<Text>,
    cursor: Cursor<'t>,
    /// The first word of the statement.
    head: std::ops::Range<usize>,
    conditions: conditions::Conditions,
    /// If the text is a piece of an expansion.
    sequel: Option<Box<pieces::Sequel>>,
}

impl<'t> Reader<'t> {
    fn new(text: &'t Rc<Text>, at: usize) -> Self {
        let (cursor, conditions) = (Cursor::new(&text.content, at), Default::default());
        Self { text, cursor, head: at..at, conditions, sequel: None }
    }

    fn site(&self, span: std::ops::Range<usize>) -> Site {
        Site { text: self.text.clone(), span }
    }

    fn head_site(&self) -> Site {
        self.site(self.head.clone())
    }

    /// Blames the statement's first word.
    fn refuse<T>(&self, message: impl Into<String>) -> Done<T> {
        Err(Fault::Said(self.head.clone(), message.into()))
    }

    /// Blames what was taken from `start` on.
    fn refuse_since<T>(&self, start: usize, message: impl Into<String>) -> Done<T> {
        Err(Fault::Said(self.cursor.since(start), message.into()))
    }

    /// Reads items with commas between them, up to the end of the statement.
    fn each(&mut self, mut item: impl FnMut(&mut Self) -> Done) -> Done {
        while !self.cursor.at_statement_end() {
            item(self)?;
            if !self.cursor.at_statement_end() {
                self.cursor.expect(b',')?;
                // For CLRX an empty item follows a last comma.
                if self.text.syntax == Syntax::Clrx && self.cursor.at_statement_end() {
                    return item(self);
                }
            }
        }
        Ok(())
    }

    /// Whether the item that should come next is left out.
    fn is_item_empty(&self) -> bool {
        self.cursor.byte(0) == b',' || self.cursor.at_statement_end()
    }

    /// Moves to the word that may open or close a block in the next statement, if there is one.
    /// Only for CLRX may labels stand before that.
    fn skip_statement(&mut self) -> bool {
        let goes_on = self.cursor.skip_statement();
        if self.text.syntax == Syntax::Clrx {
            clrx::skip_labels(&mut self.cursor);
        }
        goes_on
    }
}

impl Program<'_> {
    fn read(&mut self, text: &Rc<Text>) {
        let mut reader = Reader::new(text, 0);
        self.read_on(&mut reader);
        if self.stop == Stop::No {
            self.report_open_conditions(&reader.conditions);
        }
    }

    // With one copy of this loop, `line` is inlined in it.
    #[inline(never)]
    fn read_on(&mut self, reader: &mut Reader<'_>) {
        loop {
            let goes_on = match self.line(reader) {
                Ok(()) => reader.cursor.next_line(),
                Err(fault) => {
                    self.report(reader.text, fault);
                    reader.cursor.skip_statement()
                }
            };
            if !goes_on || self.stop != Stop::No {
                return;
            }
        }
    }

    #[inline]
    fn line(&mut self, reader: &mut Reader<'_>) -> Done {
        while !reader.cursor.at_statement_end() && reader.cursor.byte(0) != b'#' {
            let (start, mut after) = (reader.cursor, reader.cursor);
            let word = match start.loose_word() {
                "" => after.name().map_err(|_| {
                    start.fail(Problem::Expected("an instruction, a label or a directive"))
                })?,
                word => after.take(word.len()),
            };
            reader.head = after.since(start.at);
            match (after.byte(0), after.byte(1)) {
                (b':', next) if next != b':' => {
                    reader.cursor = after.after(1);
                    match start.byte(0) {
                        // A listing writes a kernel's name as its `.kernel` does.
                        b'"' if self.is_clrx() => self.label(reader, &{ start }.text_string()?)?,
                        b'"' => self.label(reader, &{ start }.symbol_name()?)?,
                        _ => self.label(reader, word)?,
                    }
                }
                (b'=', _) => {
                    reader.cursor = after.after(1);
                    match start.byte(0) {
                        b'"' => self.equation(reader, &{ start }.symbol_name()?)?,
                        _ => self.equation(reader, word)?,
                    }
                    return Ok(reader.cursor.expect_statement_end()?);
                }
                _ if word.starts_with('.') || !self.macros.is_empty() => {
                    return self.statement(reader, word, after);
                }
                _ => return self.instruction(reader),
            }
        }
        Ok(())
    }

    /// A macro's call, a directive or an instruction. `after` stands after its first word.
    fn statement<'t>(&mut self, reader: &mut Reader<'t>, word: &str, after: Cursor<'t>) -> Done {
        let called = self.macros.named(word);
        if called.is_none() && !word.starts_with('.') {
            return self.instruction(reader);
        }
        reader.cursor = after;
        match called {
            Some(called) => self.call(reader, &called)?,
            None => self.directive(reader, word)?,
        }
        Ok(reader.cursor.expect_statement_end()?)
    }

    #[inline]
    fn moment(&self) -> Moment {
        let (section, offset) = self.sections.end();
        Moment { epoch: self.epoch, section, offset, next_free: self.next_free }
    }

    /// Reads something with expressions in it, as of `moment`.
    fn parse_at<T>(
        &self,
        reader: &mut Reader<'_>,
        moment: Moment,
        read: impl FnOnce(&mut Parser<'_>) -> Parsed<T>,
    ) -> Parsed<T> {
        let mut parser =
            Parser::new(reader.cursor, *internal::machine(&self.isa), &self.symbols, moment);
        let result = read(&mut parser)?;
        reader.cursor = reader.cursor.level_with(parser.cursor);
        Ok(result)
    }

    fn parse<T>(
        &self,
        reader: &mut Reader<'_>,
        read: impl FnOnce(&mut Parser<'_>) -> Parsed<T>,
    ) -> Parsed<T> {
        self.parse_at(reader, self.moment(), read)
    }

    /// A number that is known here.
    fn integer(&self, reader: &mut Reader<'_>) -> Parsed<i64> {
        self.parse(reader, |parser| parser.integer())
    }

    fn integer_in(&self, reader: &mut Reader<'_>, min: i64, max: i64) -> Parsed<i64> {
        let start = reader.cursor.at;
        let value = Some(self.integer(reader)?).filter(|value| (min..=max).contains(value));
        value.ok_or_else(|| reader.cursor.blame(start, Problem::OutOfRange(min, max)))
    }

    /// Keeps the text from `at` on for later, with the symbols as they are now.
    fn put_off(&mut self, text: &Rc<Text>, at: usize) -> Later {
        let moment = self.moment();
        self.epoch += 1;
        self.symbols.effort.add(Effort::POSTPONEMENT);
        Later { text: text.clone(), at, moment }
    }

    /// Steps over an expression and keeps it for later.
    fn expression_for_later(&mut self, reader: &mut Reader<'_>) -> Parsed<Later> {
        let start = reader.cursor.at;
        self.parse(reader, |parser| parser.expression())?;
        Ok(self.put_off(reader.text, start))
    }

    /// The number that an expression stands for, now that all symbols are known.
    fn recall(&self, reader: &mut Reader<'_>, moment: Moment) -> Parsed<i64> {
        self.parse_at(reader, moment, |parser| {
            let start = parser.cursor.at;
            let value = parser.expression()?;
            parser.plain(value, start)
        })
    }

    /// Does what was put off.
    fn settle(&mut self) {
        // The symbols that were never reached would each be an error.
        if self.stop == Stop::All && self.reports.has_errors() {
            return;
        }
        (self.symbols.complete, self.symbols.changes) = (true, self.symbols.changes + 1);
        let (mut tasks, mut numbers) = (std::mem::take(&mut self.deferred).into_tasks(), 0..);
        // Definitions hold the numbers of those that are there already, as `.scratchsym` makes one.
        let lasting = self.symbols.externals.get_mut().texts.clone();
        while let Some(some) = self.next_tasks(&mut tasks) {
            self.symbols.forget_externals(&lasting);
            for ((later, task), number) in some.into_iter().zip(&mut numbers) {
                self.settle_task(&later, task, number);
            }
        }
        self.settle_kernels();
        self.check_counter_labels();
    }

    fn settle_task(&mut self, later: &Later, task: Task, number: usize) {
        let (reader, moment) = (&mut Reader::new(&later.text, later.at), later.moment);
        let done = match task {
            Task::Instruction(size, target, wave) => {
                let isa = Isa::new(target).wave_size(wave);
                self.instruction_again(reader, moment, size, isa, number)
            }
            Task::Datum(size) => self.datum_again(reader, moment, size),
            Task::Size => self.size_again(reader, moment),
            Task::Relocation => self.relocation_again(reader, moment),
        };
        done.unwrap_or_else(|fault| self.report(&later.text, fault));
    }
}
