//! The ELF file of a Gallium binary that brings no layout.

use foldhash::HashMap;

use super::LLVM_WITH_HEADERS;
use crate::elf::{
    Elf, Entries, Header, Info, Layout, PAGE, Referent, Section, Slot, Strings, Table, abi,
};

/// The header that a version of LLVM writes. `hsa` is that of a relocatable code object.
pub fn header(hsa: Header, is_64bit: bool, llvm_version: u32) -> Header {
    let plain = Header { kind: abi::ET_REL, is_32_bit: !is_64bit, ..Header::default() };
    match llvm_version {
        LLVM_WITH_HEADERS.. => Header { machine: hsa.machine, os_abi: hsa.os_abi, ..plain },
        _ => plain,
    }
}

/// Gives `elf` a layout, unless its own has a place for everything. `kernels` are their symbols in
/// order. Mesa looks for relocations without addends.
pub fn lay_out(elf: &mut Elf, kernels: impl Iterator<Item = usize>) {
    if elf.layout.as_ref().is_some_and(|layout| elf.unplaced(layout).is_none()) {
        return;
    }
    let address = if elf.header.is_32_bit { size_of::<u32>() } else { size_of::<u64>() } as u64;
    // A source may have declared a table, and there may be very many sections.
    let is_table =
        |it: &Section| [abi::SHT_STRTAB, abi::SHT_SYMTAB, abi::SHT_REL].contains(&it.kind);
    let sections = elf.sections.each().enumerate().rev().filter(|(_, it)| is_table(it));
    let declared: HashMap<_, usize> =
        sections.map(|(index, it)| ((it.name.clone(), it.kind), index)).collect();
    let table = |elf: &mut Elf, name: &str, kind, table: Table, link: Option<usize>| {
        let entry_size = elf.header.entry_size(kind);
        let alignment = if entry_size == 0 { 1 } else { address };
        let new =
            Section { entry_size, alignment, ..Section::new(name, kind, abi::SectionFlags(0)) };
        let section =
            declared.get(&(name.into(), kind)).copied().unwrap_or_else(|| elf.sections.push(new));
        Slot::for_table(section, table, link)
    };
    let names = table(elf, ".shstrtab", abi::SHT_STRTAB, Table::Strings(Strings::AsUsed), None);
    let strings = table(elf, ".strtab", abi::SHT_STRTAB, Table::Strings(Strings::AsUsed), None);
    let entries =
        Table::Symbols(Entries::new(elf.symbols.scratch(), kernels.map(Referent::Symbol)));
    let symbols = table(elf, ".symtab", abi::SHT_SYMTAB, entries, Some(strings.section));
    let (link, names_section) = (Some(symbols.section), Some(names.section));
    let mut tables = vec![names, symbols, strings];
    for section in 0..elf.sections.len() {
        if !elf.sections.at(section).fixups.is_empty() {
            let name = format!(".rel{}", elf.sections.at(section).name);
            let slot = tables.push_mut(table(elf, &name, abi::SHT_REL, Table::Relocations, link));
            slot.linkage_mut().info = Info::Section(section);
        }
    }
    let mut is_computed = vec![false; elf.sections.len()];
    tables.iter().for_each(|slot| is_computed[slot.section] = true);
    let others = (0..elf.sections.len()).filter(|&section| !is_computed[section]);
    let mut slots = tables;
    slots.splice(..0, others.map(Slot::new));
    elf.layout = Some(Layout { slots, names: names_section, page: PAGE, ..Layout::default() });
}
