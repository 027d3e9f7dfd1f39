//! Reads the layout of one of a binary's ELF files. Its directives declare the sections and symbols
//! that they name, since the source has none of them.

use foldhash::HashMap;
use gfxisa_object::driver::Frame;
use gfxisa_object::elf::{Header, Meaning, Place, Section, Symbol, abi};
use thin_vec::ThinVec;

use crate::program::layout::{Directory, arrange};
use crate::program::record::{Item, Record, Unread};
use crate::program::{Done, Program};

const LARGEST_ALIGNMENT: u64 = 1 << 24;

type Declare = fn(&mut Declarations, &mut Record) -> Done;

#[derive(Default)]
struct Declarations {
    frame: Frame,
    sections: HashMap<String, usize>,
    symbols: HashMap<String, usize>,
}

/// Takes the item with this key, or this word, out of a directive.
fn take(record: &mut Record, key: &str) -> Option<Item> {
    let is_it = |item: &Item| item.key == key || item.key.is_empty() && item.word() == key;
    let place = record.items.iter().skip(1).position(is_it)?;
    Some(record.items.remove(place + 1))
}

fn number<T: TryFrom<u64> + Default>(record: &mut Record, key: &str) -> Done<T> {
    take(record, key).map_or(Ok(T::default()), |item| item.number())
}

impl Declarations {
    fn section(&mut self, record: &mut Record) -> Done {
        let key = record.subject()?.0.text()?;
        let (kind, flags) = (
            abi::SectionType(number(record, "type")?),
            abi::SectionFlags(number(record, "flags")?),
        );
        let (alignment, entry_size) =
            (number::<u64>(record, "align")?, number(record, "entry_size")?);
        if alignment != 0 && !alignment.is_power_of_two() || alignment > LARGEST_ALIGNMENT {
            return record.refuse("an alignment is 0, or a power of two up to 16 MiB");
        }
        if !self.sections.contains_key(&key) {
            self.frame.elf.sections.push(Section {
                alignment,
                entry_size,
                ..Section::new(&key, kind, flags)
            });
            self.sections.insert(key.clone(), self.frame.keys.len());
            self.frame.keys.push(key);
        }
        Ok(())
    }

    fn symbol(&mut self, record: &mut Record) -> Done {
        let (name, index) = (record.subject()?.0.text()?, self.frame.elf.symbols.len());
        let meaning = match (take(record, "in"), take(record, "number")) {
            (Some(item), _) => {
                let section = self.sections.get(&item.text()?).copied();
                let section =
                    section.map_or_else(|| item.refuse("no section has this name"), Ok)?;
                Meaning::Place(Place { section, offset: number::<u64>(record, "offset")? as i64 })
            }
            (None, Some(item)) => Meaning::Number(item.number()?),
            (None, None) => Meaning::Undefined,
        };
        let size = number(record, "size")?;
        self.frame.pieces.extend(take(record, "piece").map(|_| index));
        self.symbols.insert(name.clone(), index);
        self.frame.elf.symbols.push(&name, Symbol { meaning, size, ..Symbol::default() });
        Ok(())
    }
}

impl Program<'_> {
    /// The frame that `records` describe, with the `usual` header unless they say otherwise.
    pub(super) fn frame(&mut self, records: ThinVec<Unread>, usual: Header) -> Frame {
        let mut records: Vec<Record> = records.iter().map(Unread::read).collect();
        let mut all = Declarations::default();
        let steps: [(&str, Declare); 2] =
            [(".elf_section", Declarations::section), (".elf_symbol", Declarations::symbol)];
        for (directive, declare) in steps {
            records.retain_mut(|record| {
                let done = if record.directive.0 == directive {
                    declare(&mut all, record)
                } else {
                    Ok(())
                };
                done.map_err(|fault| self.report(&record.site.text, fault)).is_ok()
            });
        }
        let Declarations { mut frame, sections, symbols } = all;
        let directory = Directory {
            section: &|name| sections.get(name).copied(),
            symbol: &|_, name| symbols.get(name).copied(),
            entry: None,
        };
        frame.elf.header = usual;
        let (layout, header, faults) = arrange(&mut frame.elf, &mut records.into_iter(), directory);
        (frame.elf.layout, frame.elf.header) = (Some(layout), header.unwrap_or(usual));
        faults.into_iter().for_each(|(text, fault)| self.report(&text, fault));
        frame
    }
}
