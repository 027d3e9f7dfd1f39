//! Reads the layout of one of a binary's ELF files. Its directives declare the sections and symbols
//! that they name, since the source has none of them.

use gfxisa_object::compact::{NameList, NameMap};
use gfxisa_object::driver::Frame;
use gfxisa_object::elf::{Header, Meaning, Place, Section, Symbol, abi};

use crate::program::layout::{Directory, arrange};
use crate::program::record::{Item, Record, Unread};
use crate::program::{Done, Program};

const LARGEST_ALIGNMENT: u64 = 1 << 24;

const SECTION: &str = ".elf_section";
const SYMBOL: &str = ".elf_symbol";

/// Takes the item with this key, or this word, out of a directive.
fn take(record: &mut Record, key: &str) -> Option<Item> {
    let is_it = |item: &Item| item.key == key || item.key.is_empty() && item.word() == key;
    let place = record.items.iter().skip(1).position(is_it)?;
    Some(record.items.remove(place + 1))
}

fn number<T: TryFrom<u64> + Default>(record: &mut Record, key: &str) -> Done<T> {
    take(record, key).map_or(Ok(T::default()), |item| item.number())
}

/// Takes what declares a section out of its directive. Its name is its key.
fn section(record: &mut Record) -> Done<Section> {
    let key = record.subject()?.0.text()?;
    let (kind, flags) =
        (abi::SectionType(number(record, "type")?), abi::SectionFlags(number(record, "flags")?));
    let (alignment, entry_size) = (number::<u64>(record, "align")?, number(record, "entry_size")?);
    if alignment != 0 && !alignment.is_power_of_two() || alignment > LARGEST_ALIGNMENT {
        return record.refuse("an alignment is 0, or a power of two up to 16 MiB");
    }
    Ok(Section { alignment, entry_size, ..Section::new(&key, kind, flags) })
}

/// The same for a symbol, which comes with its name and with whether it is a piece's.
fn symbol(record: &mut Record, sections: &NameList) -> Done<(String, Symbol, bool)> {
    let name = record.subject()?.0.text()?;
    let meaning = match (take(record, "in"), take(record, "number")) {
        (Some(item), _) => {
            let section = sections.find(&item.text()?);
            let section = section.map_or_else(|| item.refuse("no section has this name"), Ok)?;
            Meaning::Place(Place { section, offset: number::<u64>(record, "offset")? as i64 })
        }
        (None, Some(item)) => Meaning::Number(item.number()?),
        (None, None) => Meaning::Undefined,
    };
    let symbol = Symbol { meaning, size: number(record, "size")?, ..Symbol::default() };
    Ok((name, symbol, take(record, "piece").is_some()))
}

impl Program<'_> {
    /// The frame that `records` describe, with the `usual` header unless they say otherwise. A record
    /// that is read takes many times its text, so each is read again when it is needed again.
    pub(super) fn frame(&mut self, records: &[Unread], usual: Header) -> Frame {
        let mut frame = Frame::default();
        let mut symbols: NameMap<usize> = NameMap::default();
        let all = |directive: &'static str| {
            records.iter().filter(move |it| it.directive.0 == directive).map(Unread::read)
        };
        for mut record in all(SECTION) {
            match section(&mut record) {
                Ok(section) if frame.keys.number(&section.name) == frame.elf.sections.len() => {
                    frame.elf.sections.push(section);
                }
                Ok(_) => {}
                Err(fault) => self.report(&record.site.text, fault),
            }
        }
        for mut record in all(SYMBOL) {
            match symbol(&mut record, &frame.keys) {
                Ok((name, symbol, is_piece)) => {
                    let index = frame.elf.symbols.push(&name, symbol);
                    symbols.insert(&name, index);
                    frame.pieces.extend(is_piece.then_some(index));
                }
                Err(fault) => self.report(&record.site.text, fault),
            }
        }
        let mut rests = records.iter().map(Unread::read).filter_map(|mut record| {
            let is_sound = match record.directive.0 {
                SECTION => section(&mut record).is_ok(),
                SYMBOL => symbol(&mut record, &frame.keys).is_ok(),
                _ => true,
            };
            is_sound.then_some(record)
        });
        let directory = Directory {
            section: &|name| frame.keys.find(name),
            symbol: &|_, name| symbols.get(name),
            entry: None,
        };
        frame.elf.header = usual;
        let (layout, header, faults) = arrange(&mut frame.elf, &mut rests, directory);
        (frame.elf.layout, frame.elf.header) = (Some(layout), header.unwrap_or(usual));
        faults.into_iter().for_each(|(text, fault)| self.report(&text, fault));
        frame
    }
}
