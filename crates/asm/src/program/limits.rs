//! Keeps what a source brings in or repeats within bounds of depth, memory and time.

use std::rc::Rc;

use super::{Done, Program, Reader, Stop};
use crate::effort::Effort;
use crate::text::Text;

/// How deeply macros, repetitions, included files and scopes may nest.
pub const DEEPEST_NESTING: usize = 100;
/// The dialect's macros often count by calling themselves. More would not fit on a thread's stack.
const DEEPEST_IN_DIALECT: usize = 256;
/// The most bytes in a source.
pub const LONGEST_SOURCE: usize = 1 << 30;
/// How many bytes fills and included data may add up to.
const MOST_DATA: u64 = 1 << 28;
/// How many bytes of expansions and included text any source may read, and the further ones for each
/// of its own.
const MOST_TEXT: u64 = 1 << 27;
const TEXT_PER_BYTE: u64 = 16;
/// What reading a text costs at the least, so that empty ones cannot repeat for ever.
const LEAST_COST: u64 = 16;
/// How often a source may open a file.
const MOST_FILES: u32 = 1 << 16;
/// How many symbols and macros, and how many sections, expansions may add to a source's own.
const MOST_NAMES: usize = 1 << 21;
const MOST_SECTIONS: usize = 1 << 16;
/// How many directives of a layout they may add. Each keeps its line in memory, and those of its callers.
const MOST_RECORDS: u32 = 1 << 12;
/// The steps of [`Effort`] that any source may take, and the further ones for each of its bytes.
const MOST_STEPS: u64 = 1 << 26;
const STEPS_PER_BYTE: u64 = 32;
/// How many bytes of sections stay in memory if there is a scratch file, besides one for four of the source.
const MOST_HELD: usize = 1 << 20;
/// The same for the bytes of formulas.
const MOST_HELD_FORMULAS: usize = 1 << 17;
/// How many relocations stay in memory then, besides one for 16 bytes of the source. Stored ones take
/// longer, and with so few that step is small beside the time to start.
const MOST_HELD_RELOCATIONS: usize = 1 << 12;
/// How many items of any other list stay in memory, besides one for 12 bytes of the source.
const MOST_HELD_ITEMS: usize = 1 << 12;

pub struct Limits {
    /// In bytes.
    pub most_held: usize,
    pub most_held_formulas: usize,
    pub most_held_relocations: usize,
    pub most_held_items: usize,
    /// What is left of [`MOST_DATA`].
    pub data_room: u64,
    /// What is left of `most_text`.
    pub text_room: u64,
    most_text: u64,
    most_steps: u64,
    files_opened: u32,
    records_made: u32,
    source_length: usize,
}

impl Limits {
    pub fn for_source(source: &Text) -> Self {
        let length = source.content.len() as u64;
        let most_text = (MOST_TEXT + TEXT_PER_BYTE * length).min(4 * MOST_TEXT);
        Self {
            most_held: MOST_HELD + source.content.len() / 4,
            most_held_formulas: MOST_HELD_FORMULAS + source.content.len() / 4,
            most_held_relocations: MOST_HELD_RELOCATIONS + source.content.len() / 16,
            most_held_items: MOST_HELD_ITEMS + source.content.len() / 12,
            data_room: MOST_DATA,
            text_room: most_text,
            most_text,
            most_steps: MOST_STEPS + STEPS_PER_BYTE * length,
            files_opened: 0,
            records_made: 0,
            source_length: source.content.len(),
        }
    }

    /// Counts text that took work but adds nothing to what is read. If that is too much, the next text is refused.
    #[inline]
    pub fn count_text(&mut self, length: usize) {
        self.text_room = self.text_room.saturating_sub(length as u64);
    }
}

impl Program<'_> {
    /// Reads a text that the statement of `reader` brings in.
    pub(super) fn read_nested(&mut self, reader: &Reader<'_>, text: &Rc<Text>) -> Done {
        self.check_depth(reader)?;
        self.admit(reader, text, 0)?;
        self.depth += 1;
        self.read(text);
        self.depth -= 1;
        Ok(())
    }

    #[inline]
    pub(super) fn check_depth(&mut self, reader: &Reader<'_>) -> Done {
        let deepest = if self.is_clrx() { DEEPEST_IN_DIALECT } else { DEEPEST_NESTING };
        if self.depth == deepest {
            return self.give_up(
                reader,
                format!("macros and included files nest more than {deepest} deep"),
            );
        }
        Ok(())
    }

    /// Counts a text that is about to be read, as at least the bytes that it was `made_from`.
    #[inline]
    pub(super) fn admit(&mut self, reader: &Reader<'_>, text: &Text, made_from: usize) -> Done {
        if self.is_clrx() {
            let statements = memchr::memchr2_iter(b'\n', b'\r', text.content.as_bytes()).count();
            self.symbols.effort.add(text.content.len() + statements * Effort::STATEMENT);
        }
        if self.symbols.effort.steps() > self.limits.most_steps {
            return self.give_up(
                reader,
                "loops and macros have repeated too much: does this one ever end?".into(),
            );
        }
        self.limits.text_room -= self.cost_of(reader, text.content.len().max(made_from), 1)?;
        self.check_names(reader)
    }

    /// What it would take to read a text of `length` bytes `count` times, if there is room for that.
    #[inline]
    pub(super) fn cost_of(&mut self, reader: &Reader<'_>, length: usize, count: u64) -> Done<u64> {
        let cost = (length as u64).max(LEAST_COST).saturating_mul(count);
        if cost > self.limits.text_room {
            let most = self.limits.most_text >> 20;
            let what = "macros, repetitions and included files add up to more than";
            return self.give_up(reader, format!("{what} {most} MiB of text"));
        }
        Ok(cost)
    }

    /// Counts data that the source does not spell out.
    pub(super) fn spend(&mut self, reader: &Reader<'_>, bytes: u64) -> Done {
        self.spend_on(reader, bytes, "fills and included data")
    }

    pub(super) fn spend_on(&mut self, reader: &Reader<'_>, bytes: u64, what: &str) -> Done {
        if bytes > self.limits.data_room {
            return self
                .give_up(reader, format!("{what} add up to more than {} MiB", MOST_DATA >> 20));
        }
        self.limits.data_room -= bytes;
        Ok(())
    }

    pub(super) fn count_file(&mut self, reader: &Reader<'_>) -> Done {
        if self.limits.files_opened == MOST_FILES {
            return self
                .give_up(reader, format!("files are included more than {MOST_FILES} times"));
        }
        self.limits.files_opened += 1;
        Ok(())
    }

    pub(super) fn count_record(&mut self, reader: &Reader<'_>) -> Done {
        self.limits.records_made += u32::from(reader.text.is_expansion);
        if self.limits.records_made > MOST_RECORDS {
            let message = format!(
                "macros and repetitions make more than {MOST_RECORDS} directives of a layout"
            );
            return self.give_up(reader, message);
        }
        Ok(())
    }

    /// A name takes far more memory than the text that makes it.
    #[inline]
    fn check_names(&mut self, reader: &Reader<'_>) -> Done {
        let own = self.limits.source_length / 2;
        let (most, what) = if self.symbols.all.count() + self.macros.count() > MOST_NAMES + own {
            (MOST_NAMES, "symbols and macros")
        } else if self.sections.count() > MOST_SECTIONS + own {
            (MOST_SECTIONS, "sections")
        } else {
            return Ok(());
        };
        self.give_up(reader, format!("macros and repetitions make more than {most} {what}"))
    }

    #[cold]
    pub(super) fn give_up<T>(&mut self, reader: &Reader<'_>, message: String) -> Done<T> {
        self.stop = Stop::All;
        reader.refuse(message)
    }
}
