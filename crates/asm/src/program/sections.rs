//! The sections, and the directives that choose one.

use gfxisa_object::compact::{Paged, Scratch};
use gfxisa_object::elf::abi::{self, SectionFlags, SectionType};
use gfxisa_object::elf::{self, SHT_LLVM_ADDRSIG, Section, SectionRef};

use super::{Done, Program, Reader};
use crate::failure::{Parsed, Problem};
use crate::symbols::Moment;

/// The letters of a section's flags.
pub const SECTION_FLAGS: [(char, SectionFlags); 8] = [
    ('a', abi::SHF_ALLOC),
    ('w', abi::SHF_WRITE),
    ('x', abi::SHF_EXECINSTR),
    ('e', abi::SHF_EXCLUDE),
    ('M', abi::SHF_MERGE),
    ('S', abi::SHF_STRINGS),
    ('T', abi::SHF_TLS),
    ('R', abi::SHF_GNU_RETAIN),
];

/// The names of a section's types.
pub const SECTION_TYPES: [(&str, SectionType); 14] = [
    ("progbits", abi::SHT_PROGBITS),
    ("nobits", abi::SHT_NOBITS),
    ("note", abi::SHT_NOTE),
    ("init_array", abi::SHT_INIT_ARRAY),
    ("fini_array", abi::SHT_FINI_ARRAY),
    ("symtab", abi::SHT_SYMTAB),
    ("dynsym", abi::SHT_DYNSYM),
    ("strtab", abi::SHT_STRTAB),
    ("rela", abi::SHT_RELA),
    ("hash", abi::SHT_HASH),
    ("gnu_hash", abi::SHT_GNU_HASH),
    ("dynamic", abi::SHT_DYNAMIC),
    ("group", abi::SHT_GROUP),
    ("llvm_addrsig", SHT_LLVM_ADDRSIG),
];

/// The type and flags that a name implies, also with a dot and more after it.
const USUAL: [(&str, SectionType, &str); 11] = [
    (".text", abi::SHT_PROGBITS, "ax"),
    (".hsatext", abi::SHT_PROGBITS, "ax"),
    (".rodata", abi::SHT_PROGBITS, "a"),
    (".data", abi::SHT_PROGBITS, "aw"),
    (".bss", abi::SHT_NOBITS, "aw"),
    (".tdata", abi::SHT_PROGBITS, "awT"),
    (".tbss", abi::SHT_NOBITS, "awT"),
    (".init_array", abi::SHT_INIT_ARRAY, "aw"),
    (".fini_array", abi::SHT_FINI_ARRAY, "aw"),
    (".note", abi::SHT_NOTE, ""),
    (".comment", abi::SHT_PROGBITS, "MS"),
];
const CODE: &str = ".text";

/// A source's sections by their numbers. Besides those with names, a kernel may have several that only
/// collect its bytes.
pub struct Sections {
    all: elf::Sections,
    /// The number of the one that statements add to.
    current: u32,
    /// Whether the source names `.text`.
    pub has_code_section: bool,
    previous: u32,
    pushed: Paged<(u32, u32)>,
    /// How many bytes they have been given since they last went to the scratch file.
    unstored: usize,
}

impl Sections {
    pub fn new(scratch: Option<&Scratch>) -> Self {
        let mut all = elf::Sections::from_iter([Section {
            alignment: size_of::<u32>() as u64,
            ..usual(CODE)
        }]);
        all.overflow_to(scratch);
        Self {
            all,
            current: 0,
            has_code_section: false,
            previous: 0,
            pushed: Paged::new(scratch),
            unstored: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// `.text`, which has the number 0.
    pub fn code(&self) -> &Section {
        &self.all[0]
    }

    #[inline]
    pub fn current(&mut self) -> &mut Section {
        self.edit(self.current)
    }

    /// The number of the current section, and its size.
    #[inline]
    pub fn end(&self) -> (u32, u64) {
        (self.current, self.get(self.current).size())
    }

    #[inline]
    pub fn get(&self, number: u32) -> SectionRef<'_> {
        self.all.at(number as usize)
    }

    #[inline]
    pub fn edit(&mut self, number: u32) -> &mut Section {
        &mut self.all[number as usize]
    }

    /// Takes a section for its last use.
    pub fn take(&mut self, number: u32) -> Section {
        self.all.take(number as usize)
    }

    /// Adds one, and returns its number.
    pub fn add(&mut self, section: Section) -> u32 {
        self.all.push(section) as u32
    }

    /// Those with these `numbers`, which are in order, and the index among them of each number.
    pub fn select(&mut self, numbers: &Paged<u32>) -> (elf::Sections, Paged<Option<u32>>) {
        let scratch = self.all.scratch();
        let (mut chosen, mut places) =
            (elf::Sections::new(scratch), Paged::filled(scratch, self.count()));
        for number in numbers.iter() {
            places.set(number as usize, Some(chosen.push(self.take(number)) as u32));
        }
        (chosen, places)
    }

    pub fn store_fixups(&mut self, scratch: &Scratch) {
        self.all.edit_at_hand(|section| section.fixups.store(scratch));
    }

    /// Goes on in the section with this number.
    pub fn enter(&mut self, number: u32) {
        self.previous = std::mem::replace(&mut self.current, number);
    }

    /// The numbers of the current section and the previous one.
    fn position(&self) -> (u32, u32) {
        (self.current, self.previous)
    }

    fn return_to(&mut self, (current, previous): (u32, u32)) {
        self.enter(current);
        self.previous = previous;
    }

    /// Replaces bytes that were placed at `moment`, unless an error kept them out.
    pub fn overwrite(&mut self, moment: Moment, bytes: &[u8]) {
        self.edit(moment.section).overwrite(moment.offset, bytes);
    }
}

/// A section with what its name implies.
pub fn usual(name: &str) -> Section {
    let is_its_kind = |start: &str| {
        name.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let (_, kind, letters) = USUAL.into_iter().find(|(start, ..)| is_its_kind(start)).unwrap_or((
        "",
        abi::SHT_PROGBITS,
        "",
    ));
    let flags = SECTION_FLAGS
        .iter()
        .filter(|(letter, _)| letters.contains(*letter))
        .map(|(_, flag)| flag.0);
    Section {
        entry_size: letters.contains('M').into(),
        ..Section::new(name, kind, SectionFlags(flags.sum()))
    }
}

impl Program<'_> {
    /// Notes that a section now holds `count` more bytes. If they all hold too many, they go to the scratch file.
    #[inline]
    pub(super) fn count_held(&mut self, count: usize) {
        self.sections.unstored += count;
        if self.sections.unstored > self.limits.most_held {
            self.store_sections();
        }
    }

    #[cold]
    fn store_sections(&mut self) {
        self.sections.unstored = 0;
        if let Some(scratch) = &self.options.scratch {
            self.sections.all.edit_at_hand(|section| section.store(scratch));
        }
    }

    /// Readies bytes that may lie in a fill for a change.
    pub(super) fn open_fill(&mut self, section: u32, offset: u64) {
        if let Some(scratch) = &self.options.scratch {
            self.sections.edit(section).store_fill(offset, scratch);
        }
    }

    /// Goes on in the section with the name of `wanted`, which gives its attributes if it is new.
    pub(super) fn switch_to(&mut self, wanted: Section) {
        let sections = &mut self.sections;
        let known = self.symbols.sections.count();
        let index = self.symbols.sections.number(&wanted.name);
        if index == known && wanted.name != CODE {
            self.symbols.sections.values.set(index, sections.add(wanted));
        } else if index == known {
            let code = sections.edit(0);
            (code.kind, code.flags, code.entry_size) =
                (wanted.kind, wanted.flags, wanted.entry_size);
            sections.has_code_section = true;
        }
        sections.enter(self.symbols.sections.values.at(index));
    }

    /// Does `work` in another section, and comes back.
    pub(super) fn in_section(
        &mut self,
        wanted: Section,
        work: impl FnOnce(&mut Self) -> Done,
    ) -> Done {
        let before = self.sections.position();
        self.switch_to(wanted);
        let done = work(self);
        self.sections.return_to(before);
        done
    }

    /// `.text` and its like.
    pub(super) fn named_section(&mut self, name: &str) -> Done {
        self.switch_to(usual(name));
        Ok(())
    }

    pub(super) fn section(&mut self, reader: &mut Reader<'_>) -> Done {
        self.wanted_section(reader).map(|wanted| self.switch_to(wanted))
    }

    /// `.section NAME, "FLAGS", @TYPE, ENTRY_SIZE`. A group or a unique number after that is dropped.
    pub(super) fn wanted_section(&self, reader: &mut Reader<'_>) -> Done<Section> {
        let mut wanted = usual(&section_name(reader)?);
        let mut has_extras = false;
        if reader.cursor.eat(b',') {
            (wanted.flags, has_extras) = flags(reader)?;
            wanted.entry_size = 0;
        }
        if reader.cursor.eat(b',') {
            wanted.kind = self.section_type(reader)?;
        }
        if reader.cursor.byte(0) == b',' && reader.cursor.after(1).at_number() {
            reader.cursor.advance(1);
            wanted.entry_size = self.integer(reader)? as u64;
        }
        if reader.cursor.eat(b',') && (has_extras || reader.cursor.word() == "unique") {
            reader.cursor.rest_of_statement();
        }
        if wanted.is_implicit()
            && wanted.name == CODE
            && !self.sections.code().contents().is_empty()
        {
            return reader.refuse("this section has contents already");
        }
        Ok(wanted)
    }

    fn section_type(&self, reader: &mut Reader<'_>) -> Parsed<SectionType> {
        let start = reader.cursor;
        if (reader.cursor.eat(b'@') || reader.cursor.eat(b'%')) && reader.cursor.at_number() {
            return Ok(SectionType(self.integer_in(reader, 0, u32::MAX.into())? as u32));
        }
        let name = reader.cursor.name()?;
        let found = SECTION_TYPES.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let problem = Problem::Expected("a type such as `@progbits`, `@nobits` or `@note`");
        found.map(|(_, kind)| kind).ok_or_else(|| reader.cursor.blame(start.at, problem))
    }

    pub(super) fn push_section(&mut self, reader: &mut Reader<'_>) -> Done {
        self.sections.pushed.push(self.sections.position());
        self.section(reader)
    }

    pub(super) fn pop_section(&mut self, reader: &Reader<'_>) -> Done {
        let Some(before) = self.sections.pushed.pop() else {
            return reader.refuse("no `.pushsection` is open");
        };
        self.sections.return_to(before);
        Ok(())
    }

    pub(super) fn previous_section(&mut self) -> Done {
        self.sections.enter(self.sections.previous);
        Ok(())
    }
}

/// A section's name may have signs in it that a symbol's may not.
fn section_name(reader: &mut Reader<'_>) -> Parsed<String> {
    let is_part = |byte: &&u8| byte.is_ascii_graphic() && !b",;\"/".contains(byte);
    match reader.cursor.rest().iter().take_while(is_part).count() {
        0 if reader.cursor.byte(0) == b'"' => reader.cursor.text_string(),
        0 => Err(reader.cursor.fail(Problem::Expected("a section's name"))),
        length => Ok(reader.cursor.take(length).into()),
    }
}

/// The flags, and whether they announce a group or a linked section.
fn flags(reader: &mut Reader<'_>) -> Done<(SectionFlags, bool)> {
    let start = reader.cursor.at;
    let letters = if reader.cursor.byte(0) == b'#' {
        flags_as_words(reader)?
    } else {
        reader.cursor.text_string()?
    };
    if let Some(bits) =
        letters.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok())
    {
        return Ok((SectionFlags(bits), false));
    }
    let mut bits = 0;
    for letter in letters.chars().filter(|letter| !"Go".contains(*letter)) {
        match SECTION_FLAGS.iter().find(|(known, _)| *known == letter) {
            Some((_, flag)) => bits |= flag.0,
            None => {
                return reader.refuse_since(
                    start,
                    format!("{letter:?} is no flag: expected some of `awxeMSTRGo`"),
                );
            }
        }
    }
    Ok((SectionFlags(bits), letters.contains(['G', 'o'])))
}

/// Older compilers write `#alloc,#write`.
fn flags_as_words(reader: &mut Reader<'_>) -> Done<String> {
    let mut letters = String::new();
    reader.each(|reader| {
        reader.cursor.expect(b'#')?;
        let words =
            [("alloc", 'a'), ("write", 'w'), ("execinstr", 'x'), ("exclude", 'e'), ("tls", 'T')];
        let found = words.into_iter().find(|(word, _)| reader.cursor.eat_word(word));
        letters.push(
            found
                .ok_or_else(|| {
                    reader.cursor.fail(Problem::Expected("`alloc`, `write` or `execinstr`"))
                })?
                .1,
        );
        Ok(())
    })?;
    Ok(letters)
}
