//! Turns a failure into a message that says what would work.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt::Display;

use gfxisa_core::tables::{Form, Naming, Span, Spelling, Syntax, Tables};
use gfxisa_core::{Machine, View};
use gfxisa_isa::{Isa, internal};

use crate::failure::{Failure, Problem};
use crate::mnemonic;
use crate::program::directive_names;
use crate::symbols::{Dated, Symbols};

/// Longer lists of choices are cut short.
const MOST_CHOICES: usize = 12;
/// How many symbols the messages of one source may look through, besides those of the first.
const MOST_COMPARED: usize = 1 << 20;

pub struct Adviser<'a> {
    pub isa: Isa,
    pub source: &'a str,
    pub symbols: &'a Symbols,
    /// How many messages have come before. With very many symbols, only the first few get a search for a slip.
    pub rank: usize,
}

impl Adviser<'_> {
    fn machine(&self) -> Machine {
        *internal::machine(&self.isa)
    }

    fn tables(&self) -> &'static Tables {
        self.machine().tables
    }

    pub fn message(&self, Failure { span, problem }: &Failure) -> String {
        let tables = self.tables();
        let token = self.source[span.clone()].lines().next().unwrap_or_default();
        let found = match token {
            "" => String::from("nothing"),
            _ => format!("`{}`", token.escape_debug()),
        };
        match *problem {
            _ if self.source[span.start..].starts_with("/*") => {
                "this comment is never closed".into()
            }
            Problem::Expected(what) => format!("expected {what}, found {found}"),
            Problem::Missing(byte) => format!("expected `{}`, found {found}", char::from(byte)),
            Problem::Unexpected if token.is_empty() => "the statement ends too early".into(),
            Problem::Unexpected => format!("unexpected {found}"),
            Problem::MissingOperand(role) => {
                format!(
                    "too few operands: `{}` is missing",
                    tables.str(tables.roles[usize::from(role)])
                )
            }
            Problem::MissingModifier(spellings) => {
                let keywords =
                    spellings.of(tables.spellings).iter().map(|it| quoted(tables.str(it.keyword)));
                format!("missing modifier: add {}", choices(keywords))
            }
            Problem::ExtraOperand => format!("too many operands: {found} has no place"),
            Problem::OperandCount(form) => self.operand_count(form),
            // The text may as well lack another operand, so the message shows them all.
            Problem::LeftOut(role, form) => format!(
                "too few operands: with these modifiers `{}` cannot be left out of `{}`",
                tables.str(tables.roles[usize::from(role)]),
                View::new(self.machine(), form, [0; _]).syntax()
            ),
            Problem::ListLength(items) => format!("this list has {items} items"),
            Problem::UnknownMnemonic if token.is_empty() => "expected an instruction".into(),
            // Text from a web page has these, and they cut a name off from its `=` or `:`.
            Problem::UnknownMnemonic if let Some(space) = odd_space(&self.source[span.end..]) => {
                format!("`{}` after {found} is no plain space", space.escape_unicode())
            }
            Problem::UnknownMnemonic
                if self.source[span.end..].starts_with(char::is_alphabetic) =>
            {
                "a name with letters beyond ASCII needs quotes".into()
            }
            Problem::UnknownMnemonic if token.starts_with('.') => {
                let settings: Vec<String> = crate::clrx::driver::setting_names().collect();
                let mut known: Vec<&str> = directive_names().collect();
                known.extend(settings.iter().map(String::as_str));
                format!("unknown directive {found}{}", suggestion(token, known))
            }
            Problem::UnknownMnemonic => self.unknown_mnemonic(&token.to_ascii_lowercase()),
            Problem::UnknownModifier(operation) => {
                self.unknown_modifier(&token.to_ascii_lowercase(), operation)
            }
            Problem::UnknownName(prefix, names) => {
                self.expected(token, &found, self.names(prefix, names).collect())
            }
            Problem::UnknownPart(parts) => {
                let names = parts.of(tables.parts).iter().map(|part| tables.str(part.name).into());
                match self.instruction_for_part(token) {
                    Some(own) => format!("{found} has an instruction of its own here: `{own}`"),
                    None => self.expected(token, &found, names.collect()),
                }
            }
            Problem::BadValue(spellings, keyword) => {
                self.bad_value(token, &found, spellings, keyword)
            }
            Problem::OutOfRange(min, max) => {
                format!("{found} is out of range: expected {}", range(min, max))
            }
            Problem::BadCombination => {
                format!("{found} does not go with the other modifiers' values")
            }
            Problem::Repeated => format!("{found} is given twice"),
            Problem::Undefined if self.symbols.all.get(token).is_some_and(Dated::is_defined) => {
                format!("{found}, and all that it depends on, must be defined before this use")
            }
            Problem::Undefined => {
                let registers = self.register_names();
                let is_affordable = self.rank * self.symbols.all.count() < MOST_COMPARED;
                let symbols = is_affordable.then(|| self.symbols.names()).into_iter().flatten();
                let known = symbols.chain(registers.into_iter().map(Cow::Owned));
                format!("{found} is no register and no defined symbol{}", suggestion(token, known))
            }
            Problem::BadDefinition(true) => {
                format!("{found} depends on a symbol that is never defined")
            }
            Problem::BadDefinition(false) => {
                let causes = "is circular, is too long a chain or cannot be computed";
                format!("{found} has no value: its definition {causes}")
            }
            Problem::Address => {
                "a label's address is not known here: take another label of its section from it"
                    .into()
            }
            Problem::Engine(cause) => {
                let mut message = String::new();
                // Writing to a string cannot fail.
                let _ = cause.describe(&self.machine(), &mut message);
                message
            }
            Problem::Other(message) => message.into(),
        }
    }

    fn operand_count(&self, form: u16) -> String {
        let (machine, tables) = (self.machine(), self.tables());
        let view = View::new(machine, form, [0; _]);
        let name = tables.str(view.mnemonic().text);
        let namesakes = tables.mnemonics_named(name).iter();
        let other =
            namesakes.filter(|row| row.operation != view.mnemonic().operation).find_map(|row| {
                let (own, places) = (self.own_name(row.operation)?, self.places(row.profiles));
                Some(format!("; what {places} calls `{name}` is `{own}` here"))
            });
        format!("wrong number of operands: write `{}`{}", view.syntax(), other.unwrap_or_default())
    }

    /// An operation's mnemonic, if this target has it.
    fn own_name(&self, operation: u16) -> Option<&'static str> {
        let (_, form) = self.machine().forms_of(operation).next()?;
        Some(self.tables().str(self.tables().mnemonics[form.mnemonic()].text))
    }

    /// The one mnemonic that ends in the name of a part, such as a counter's.
    fn instruction_for_part(&self, part: &str) -> Option<&'static str> {
        let names = self.isa.names().map(|(name, _)| name);
        let mut ending = names.filter(|name| name.rsplit('_').next() == Some(part));
        ending.next().filter(|_| ending.next().is_none())
    }

    fn unknown_mnemonic(&self, word: &str) -> String {
        let (machine, tables, target) = (self.machine(), self.tables(), self.isa.target().name());
        let known = mnemonic::splits(tables, word)
            .find(|(name, _)| !tables.mnemonics_named(name).is_empty());
        let Some((name, suffix)) = known else {
            let (name, suffix) = mnemonic::splits(tables, word).last().unwrap_or((word, ""));
            let here = tables.mnemonics.iter().filter(|row| machine.is_among(row.profiles));
            let advice = closest(name, here.map(|row| tables.str(row.text)))
                .map_or_else(String::new, |name| format!("; did you mean `{name}{suffix}`?"));
            return format!("unknown instruction `{word}`{advice}");
        };
        let rows = tables.mnemonics_named(name);
        if let Some(row) = rows.iter().find(|row| machine.is_among(row.profiles)) {
            let forms = machine.forms_of(row.operation);
            let suffixes = forms.flat_map(|(_, form)| mnemonic::suffixes(tables, form));
            let choices = choices(suffixes.map(quoted).chain(["no suffix".into()]));
            return format!("`{name}` has no `{suffix}` form on {target}: write {choices}");
        }
        let own_names = rows.iter().filter_map(|row| self.own_name(row.operation)).map(quoted);
        let places = self.places(rows.iter().fold(0, |profiles, row| profiles | row.profiles));
        match choices(own_names).as_str() {
            "" => format!("{target} has no `{name}`: it exists on {places}"),
            own => format!("on {target} write {own}: `{name}` is spelled so on {places}"),
        }
    }

    fn unknown_modifier(&self, word: &str, operation: u16) -> String {
        let (machine, tables) = (self.machine(), self.tables());
        let keywords = |form: &Form| {
            let slots =
                tables.listed(tables.signatures[form.signature()].modifiers, tables.modifiers);
            slots
                .flat_map(|slot| slot.immediate.spellings.of(tables.spellings))
                .map(|it| tables.str(it.keyword))
        };
        let forms = tables.operations[usize::from(operation)].forms.of(tables.forms).iter();
        let profiles = forms
            .filter(|form| keywords(form).any(|keyword| keyword == word))
            .fold(0, |profiles, form| profiles | form.profiles());
        let own = || machine.forms_of(operation).flat_map(|(_, form)| keywords(form));
        if machine.is_among(profiles) {
            format!(
                "`{word}` belongs to another encoding, which this suffix, these operands or the other modifiers rule out"
            )
        } else if profiles != 0 {
            let target = self.isa.target().name();
            let instead = own().next().map_or_else(String::new, |_| {
                format!("; here it takes {}", choices(own().map(quoted)))
            });
            format!(
                "this instruction has no `{word}` on {target}: it exists on {}{instead}",
                self.places(profiles)
            )
        } else if let Some(close) = closest(word, own()) {
            format!("unknown modifier `{word}`; did you mean `{close}`?")
        } else if own().next().is_none() {
            format!(
                "unexpected `{word}`: this instruction takes no further operand and no modifier"
            )
        } else {
            format!(
                "unknown modifier `{word}`: this instruction takes {}",
                choices(own().map(quoted))
            )
        }
    }

    fn bad_value(&self, token: &str, found: &str, spellings: Span, keyword: Span) -> String {
        let tables = self.tables();
        let spellings = spellings.of(tables.spellings).iter().filter(|it| it.keyword == keyword);
        let names = |spelling: &Spelling| match spelling.syntax {
            Syntax::Named(prefix, names) => self.names(prefix, names).collect(),
            _ => Vec::new(),
        };
        let mut ranges: Vec<(i64, i64)> = spellings
            .clone()
            .filter_map(|it| {
                if let Syntax::Number(number) = it.syntax {
                    Some((number.min, number.max))
                } else {
                    None
                }
            })
            .collect();
        let names: Vec<String> = spellings.flat_map(names).collect();
        if !names.is_empty() {
            return self.expected(token, found, names);
        }
        ranges.sort_unstable();
        ranges.dedup_by(|next, last| {
            let joins = next.0 <= last.1 + 1;
            last.1 = if joins { last.1.max(next.1) } else { last.1 };
            joins
        });
        let ranges = choices(ranges.into_iter().map(|(min, max)| range(min, max)));
        match tables.str(keyword) {
            "" => format!("{found} is out of range: expected {ranges}"),
            keyword => format!("{found} is out of range: `{keyword}` takes {ranges}"),
        }
    }

    fn register_names(&self) -> Vec<String> {
        let files = self.tables().files.iter().zip(0..);
        let here = files.filter(|&(_, row)| self.machine().bank_for(row).is_some());
        let names = here.flat_map(|(file, _)| {
            let endings: &[&str] = match file.naming {
                Naming::Numbered => &[],
                Naming::Pair => &["", "_lo", "_hi"],
                Naming::Single => &[""],
            };
            endings.iter().map(|ending| [self.tables().str(file.name), ending].concat())
        });
        names.collect()
    }

    fn names(&self, prefix: Span, names: Span) -> impl Iterator<Item = String> {
        let tables = self.tables();
        names
            .of(tables.names)
            .iter()
            .map(move |name| [tables.str(prefix), tables.str(name.text)].concat())
    }

    fn expected(&self, token: &str, found: &str, names: Vec<String>) -> String {
        // A name that other instructions have is no slip, and its neighbour means something else.
        let mut known = self.tables().names.iter().map(|name| self.tables().str(name.text));
        let is_slip = !known.any(|name| name == token);
        match closest(token, names.iter().map(String::as_str)).filter(|_| is_slip) {
            Some(name) => format!(
                "{found} is not valid here on {}; did you mean `{name}`?",
                self.isa.target().name()
            ),
            None => format!("expected {}, found {found}", choices(names.iter().map(quoted))),
        }
    }

    fn places(&self, profiles: u64) -> String {
        self.tables().processors_among(profiles).to_string()
    }
}

fn quoted(word: impl AsRef<str>) -> String {
    format!("`{}`", word.as_ref())
}

fn range(min: i64, max: i64) -> String {
    if min == max { min.to_string() } else { format!("{min} to {max}") }
}

/// `a, b or c`, without repeats.
fn choices(all: impl Iterator<Item = String>) -> String {
    let mut distinct: Vec<String> = Vec::new();
    for choice in all {
        if !distinct.contains(&choice) {
            distinct.push(choice);
        }
    }
    if distinct.len() > MOST_CHOICES {
        let more = distinct.split_off(MOST_CHOICES - 1).len();
        distinct.push(format!("one of {more} more"));
    }
    match distinct.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => distinct.concat(),
    }
}

/// A blank from beyond ASCII among those that `text` starts with.
fn odd_space(text: &str) -> Option<char> {
    let next = text.trim_start_matches([' ', '\t']).chars().next();
    next.filter(|it| it.is_whitespace() && !it.is_ascii())
}

pub fn suggestion(
    word: &str,
    known: impl IntoIterator<Item: AsRef<str> + Ord + Display>,
) -> String {
    closest(word, known).map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

/// The known name that `word` is most likely a slip for.
pub fn closest<T: AsRef<str> + Ord>(word: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let (word, most_edits) = (word.to_ascii_lowercase(), word.len().div_ceil(4).min(3));
    // Among equals, a name that starts the same is likelier.
    let rank = |name: &str| {
        fn alike<'a>(pairs: impl Iterator<Item = (&'a u8, &'a u8)>) -> usize {
            pairs.take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
        }
        const LONGEST_COMPARED: usize = 64;
        let shared = alike(name.as_bytes().iter().zip(word.as_bytes()));
        let [own, other] = [name, &word].map(|it| &it.as_bytes()[shared..]);
        let ending = alike(own.iter().rev().zip(other.iter().rev()));
        // Only what lies between is compared, which takes the square of its length.
        let [own, other] = [own, other].map(|it| &it[..it.len() - ending]);
        let lower = |bytes: &[u8]| String::from_utf8_lossy(bytes).to_ascii_lowercase();
        (own.len() <= LONGEST_COMPARED)
            .then(|| (strsim::osa_distance(&lower(own), &lower(other)), Reverse(shared)))
    };
    let near =
        known.into_iter().filter(|name| name.as_ref().len().abs_diff(word.len()) <= most_edits);
    let ((edits, _), name) = near.filter_map(|name| Some((rank(name.as_ref())?, name))).min()?;
    (edits <= most_edits).then_some(name)
}
