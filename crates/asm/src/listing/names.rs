//! The names that a listing gives to symbols and sections. A name that the assembler would misread,
//! or that stands twice, is replaced, and the layout gives it back.

use std::borrow::Cow;

use gfxisa_isa::{Isa, Target, internal};
use gfxisa_object::compact::{HashIndex, NameHasher, Texts, ahead};
use gfxisa_object::elf::{Elf, Referent};
use gfxisa_object::hsa::site::DESCRIPTOR_SUFFIX;

use crate::cursor::{Cursor, word_length};
use crate::expression::Parser;
use crate::symbols::{Moment, Symbols};
use crate::tokens::quoted;

pub struct Names<'a> {
    /// Those in the file, which holds them all since it was read.
    own: &'a Texts,
    symbols: Replacements,
    /// Without quotes.
    pub sections: Texts,
}

/// The names that differ from the file's, in the order of their indices.
struct Replacements {
    indices: Vec<u32>,
    names: Texts,
}

impl Replacements {
    fn get(&self, index: usize) -> Option<&str> {
        self.indices.binary_search(&(index as u32)).ok().map(|position| &self.names[position])
    }

    /// Leaves each of `count` names to the first in `order` that has it, if it is `usable`. The others
    /// get a number between the stem and the ending that `split` gives.
    fn new<'a>(
        count: usize,
        order: impl Iterator<Item = usize>,
        own: impl Fn(usize) -> &'a str,
        usable: impl Fn(&str) -> bool,
        split: impl Fn(&'a str) -> (String, &'a str),
    ) -> Self {
        let (hasher, kept) = (NameHasher::default(), HashIndex::new(count));
        let hashed = order.map(|index| (index, hasher.hash(own(index))));
        let is_refused = |&(index, hash): &(usize, u64)| {
            !usable(own(index)) || !kept.insert(hash, index, |other| own(other) == own(index))
        };
        let refused = ahead(hashed, |(_, hash)| kept.prefetch(hash)).filter(is_refused);
        let mut others: Vec<u32> = refused.map(|(index, _)| index as u32).collect();
        others.sort_unstable();
        // A number has no underscore, so two stems never give one name. The first of `others` with a
        // stem keeps its last number.
        let (stems, mut numbers) = (HashIndex::new(others.len()), vec![0u32; others.len()]);
        let parts = |position: usize| split(own(others[position] as usize));
        let numbered =
            |(stem, ending): &(String, &str), number: u32| format!("{stem}_{number}{ending}");
        let hashed = (0..others.len()).map(|it| (it, hasher.hash(&numbered(&parts(it), 1))));
        let fetch =
            |(_, hash): (usize, u64)| [&stems, &kept].iter().for_each(|it| it.prefetch(hash));
        let replaced = |(position, hash): (usize, u64)| {
            let own_parts = parts(position);
            let first =
                stems.find(hash, |earlier| parts(earlier) == own_parts).unwrap_or_else(|| {
                    stems.insert(hash, position, |_| false);
                    position
                });
            loop {
                numbers[first] += 1;
                let name = numbered(&own_parts, numbers[first]);
                if kept.find(hasher.hash(&name), |index| own(index) == name).is_none() {
                    return name;
                }
            }
        };
        Self { names: ahead(hashed, fetch).map(replaced).collect(), indices: others }
    }
}

/// Each of `count` names, with a number and `ending` after any that stands again.
fn distinct<'a>(count: usize, own: impl Fn(usize) -> &'a str, ending: &'a str) -> Texts {
    let replacements =
        Replacements::new(count, 0..count, &own, |_| true, |name| (name.into(), ending));
    (0..count).map(|index| replacements.get(index).unwrap_or(own(index))).collect()
}

fn is_word(name: &str) -> bool {
    word_length(name.as_bytes()) == name.len()
}

/// `name` with an underscore for each character that a word cannot have.
fn as_word(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}

impl<'a> Names<'a> {
    pub fn new(elf: &'a Elf, target: Target) -> Self {
        Self::with_sections(
            elf,
            target,
            distinct(elf.sections.len(), |it| &elf.sections[it].name, ""),
        )
    }

    /// The same for sections that have different names already.
    pub fn with_sections(elf: &'a Elf, target: Target, sections: Texts) -> Self {
        let (machine, none) = (*internal::machine(&Isa::new(target)), Symbols::new(target, None));
        let is_operand = |name: &str| {
            name.eq_ignore_ascii_case("off")
                || Parser::new(Cursor::new(name, 0), machine, &none, Moment::default())
                    .at_register()
        };
        let starts_well = |name: &str| {
            name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        };
        let usable = |name: &str| {
            let stem = name.strip_suffix(DESCRIPTOR_SUFFIX).unwrap_or(name);
            is_word(name) && starts_well(name) && !is_operand(stem)
        };
        // The suffix stays at the end, so that a renamed kernel and its descriptor still belong together.
        let split = |name: &'a str| {
            let stem = name.strip_suffix(DESCRIPTOR_SUFFIX).unwrap_or(name);
            (
                format!("{}{}", if starts_well(stem) { "" } else { "_" }, as_word(stem)),
                &name[stem.len()..],
            )
        };
        // A program finds an exported symbol by its name, so that one keeps it.
        let exported = |is_so: bool| {
            (0..elf.symbols.len()).filter(move |&it| elf.symbols.at(it).is_exported() == is_so)
        };
        let own = elf.symbols.names().held();
        Self {
            own,
            symbols: Replacements::new(
                elf.symbols.len(),
                exported(true).chain(exported(false)),
                |it| &own[it],
                usable,
                split,
            ),
            sections,
        }
    }

    pub fn symbol(&self, symbol: usize) -> &str {
        self.symbols.get(symbol).unwrap_or_else(|| &self.own[symbol])
    }

    /// A section's name as a directive takes it.
    pub fn section(&self, section: usize) -> String {
        let name = &self.sections[section];
        let is_plain = name.starts_with('.')
            && is_word(name)
            && !name[1..].starts_with(|it: char| it.is_ascii_digit());
        if is_plain { name.into() } else { quoted(name) }
    }

    /// What the labels in each section start with.
    pub fn label_stems(&self) -> Texts {
        let stems: Texts = self
            .sections
            .iter()
            .map(|name| format!(".L{}_", as_word(name.trim_start_matches('.'))))
            .collect();
        distinct(stems.len(), |it| &stems[it], ".")
    }

    pub fn referent(&self, referent: Referent) -> Option<Cow<'_, str>> {
        match referent {
            Referent::Nothing => None,
            Referent::Symbol(symbol) => Some(self.symbol(symbol).into()),
            Referent::Section(section) => Some(self.section(section).into()),
        }
    }
}
