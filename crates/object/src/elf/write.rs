//! Writes a file.

use super::place::{Cursor, Extent};
use super::raw::{FileHeader, ProgramHeader, SectionHeader};
use super::shape::Sink;
use super::tables::Writer;
use super::{Elf, Fixup, Layout, Referent, Section, Segment, Slot, abi};
use crate::{Error, LARGEST_OUTPUT};

/// Beyond this, section numbers have other meanings.
const MOST_SECTIONS: usize = 0xfeff;

/// A file that was written.
#[derive(Debug)]
pub struct Written {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// What it could not keep of the file that it came from.
    pub loss: Option<Loss>,
}

/// What an edit cost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    /// The layout had no place for the section of this name, so the standard one was used.
    Layout(String),
    /// The residue no longer fits.
    Residue,
}

/// A file in which everything has its place.
pub(super) struct Plan<'a> {
    elf: &'a Elf,
    layout: &'a Layout,
    writer: Writer<'a>,
    section_headers: u64,
    size: u64,
}

/// Writes one run of a file's bytes.
type Run<'a> = &'a dyn Fn(&mut Sink<'_>);

impl<'a> Plan<'a> {
    /// The file may have `limit` bytes.
    pub fn new(elf: &'a Elf, layout: &'a Layout, limit: u64) -> Result<Self, Error> {
        if layout.slots.len().max(layout.segments.len()) > MOST_SECTIONS {
            return Err(Error::TooLarge {
                limit: MOST_SECTIONS as u64,
                unit: "sections or segments",
            });
        }
        let mut writer = Writer::new(elf, layout);
        let (mut cursor, headers) =
            (Cursor::new(elf, layout.page, layout.segments.len()), writer.by_header.len());
        let check = |cursor: &Cursor<'_>| match cursor.offset > limit {
            true => Err(Error::TooLarge { limit, unit: "bytes" }),
            false => Ok(()),
        };
        let mut place = |slots: &[Slot], cursor: &mut Cursor<'_>| {
            for slot in slots {
                writer.extents[slot.section] = cursor.place(slot, writer.size(slot));
                check(cursor)?;
            }
            check(cursor)
        };
        let (before, after) = layout.around_headers();
        place(before, &mut cursor)?;
        let section_headers = cursor.section_headers(headers);
        place(after, &mut cursor)?;
        Ok(Self { elf, layout, writer, section_headers, size: cursor.offset })
    }

    /// Hands out each run with its offset, from the start of the file on. Zeros lie between them.
    fn runs(&self, mut take: impl FnMut(usize, Run<'_>)) {
        let Self { elf, layout, writer, section_headers, .. } = self;
        let (shapes, (before, after)) = (elf.header.shapes(), layout.around_headers());
        let contents = |slots: &[Slot], take: &mut dyn FnMut(usize, Run<'_>)| {
            for slot in slots.iter().filter(|slot| !elf.sections[slot.section].is_implicit()) {
                take(writer.extents[slot.section].offset as usize, &|out| {
                    writer.contents(slot, out)
                });
            }
        };
        take(0, &|out| {
            shapes.file.write([elf.file_header(layout, writer, *section_headers)], out);
            let segments = layout.segments.iter().map(|it| elf.program_header(it, layout, writer));
            shapes.segment.write(segments, out);
        });
        contents(before, &mut take);
        take((section_headers + shapes.section.size()) as usize, &|out| {
            let sections = writer.by_header.iter().map(|slot| elf.section_header(slot, writer));
            shapes.section.write(sections, out);
        });
        contents(after, &mut take);
    }

    /// Whether it is `file`, which shows without a second copy of that. No fixup is filled in.
    pub fn gives(&self, file: &[u8]) -> bool {
        let is_blank = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
        let mut rest = (file.len() as u64 == self.size).then_some(file);
        self.runs(|offset, run| {
            let gap = rest.and_then(|rest| {
                rest.split_at_checked(offset.checked_sub(file.len() - rest.len())?)
            });
            rest = gap.and_then(|(gap, rest)| is_blank(gap).then_some(rest));
            run(&mut |bytes| rest = rest.and_then(|rest| rest.strip_prefix(bytes)));
        });
        rest.is_some_and(is_blank)
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        let (elf, mut file) = (self.elf, vec![0; self.size as usize]);
        self.runs(|mut offset, run| {
            run(&mut |bytes| {
                file[offset..][..bytes.len()].copy_from_slice(bytes);
                offset += bytes.len();
            })
        });
        for slot in self
            .layout
            .slots
            .iter()
            .filter(|it| elf.header.is_linked() && !elf.sections[it.section].is_implicit())
        {
            let (section, extent) =
                (&elf.sections[slot.section], self.writer.extents[slot.section]);
            let room = &mut file[extent.offset as usize..][..extent.file_size as usize];
            for fixup in section.fixups.iter().filter(|it| !it.for_loader) {
                elf.fill_in(
                    section,
                    fixup,
                    self.writer.value(fixup.referent),
                    room,
                    extent.address,
                )?;
            }
        }
        Ok(file)
    }
}

impl Elf {
    /// Links the file if its header says so, and takes the layout that it is written with.
    fn prepare(&mut self) -> (Layout, Option<Loss>) {
        let given = self.layout.take();
        if self.header.is_linked() {
            self.leave_to_loader(given.is_none());
        }
        match given.map(|layout| (self.unplaced(&layout), layout)) {
            Some((None, layout)) => (layout, None),
            given => (self.standard_layout(), given.and_then(|(name, _)| name).map(Loss::Layout)),
        }
    }

    /// Whether [`Self::write`] would give `file`, with no fixup to fill in and before its residue.
    pub(crate) fn gives(mut self, file: &[u8]) -> bool {
        let (layout, _) = self.prepare();
        let mut fixups = self.sections.iter().flat_map(|section| &section.fixups);
        (!self.header.is_linked() || fixups.all(|fixup| fixup.for_loader))
            && Plan::new(&self, &layout, LARGEST_OUTPUT).is_ok_and(|plan| plan.gives(file))
    }

    /// Links the file if its header says so, and writes it.
    pub fn write(mut self) -> Result<Written, Error> {
        let (layout, mut loss) = self.prepare();
        let mut bytes = Plan::new(&self, &layout, LARGEST_OUTPUT)?.bytes()?;
        if let Some(residue) = &layout.residue
            && !residue.restore(&mut bytes)?
        {
            loss = Some(Loss::Residue);
        }
        Ok(Written { bytes, loss })
    }

    /// Applies a fixup to its section's `bytes`, which lie at `base`. `value` is that of its referent.
    pub fn fill_in(
        &self,
        section: &Section,
        fixup: &Fixup,
        value: Option<u64>,
        bytes: &mut [u8],
        base: u64,
    ) -> Result<(), Error> {
        let fault = |cause: String| Error::Link {
            section: section.name.clone(),
            offset: fixup.offset,
            cause,
        };
        let value = match fixup.referent {
            Referent::Symbol(symbol)
                if value.is_none() && self.symbols[symbol].binding != abi::STB_WEAK =>
            {
                return Err(fault(format!("{:?} is not defined", self.symbols[symbol].name)));
            }
            _ => value.unwrap_or(0).wrapping_add_signed(fixup.addend),
        };
        fixup.kind.apply(bytes, fixup.offset, base, value).map_err(|cause| fault(cause.into()))
    }

    fn file_header(
        &self,
        layout: &Layout,
        writer: &Writer<'_>,
        section_headers: u64,
    ) -> FileHeader {
        let (has_segments, shapes) = (!layout.segments.is_empty(), self.header.shapes());
        let if_segments = |size: u64| if has_segments { size as u16 } else { 0 };
        FileHeader {
            e_ident: abi::Ident {
                magic: abi::ELFMAG,
                class: if self.header.is_32_bit { abi::ELFCLASS32 } else { abi::ELFCLASS64 },
                data: abi::ELFDATA2LSB,
                version: abi::EV_CURRENT,
                os_abi: abi::OsAbi(self.header.os_abi),
                abi_version: self.header.abi_version,
                padding: [0; 7],
            },
            e_type: self.header.kind.into(),
            e_machine: abi::Machine(self.header.machine).into(),
            e_version: u32::from(abi::EV_CURRENT.0).into(),
            e_entry: layout.entry.map_or(0, |entry| writer.address(entry)).into(),
            e_phoff: u64::from(if_segments(shapes.file.size())).into(),
            e_shoff: section_headers.into(),
            e_flags: abi::FileFlags(self.header.flags).into(),
            e_ehsize: (shapes.file.size() as u16).into(),
            e_phentsize: if_segments(shapes.segment.size()).into(),
            e_phnum: (layout.segments.len() as u16).into(),
            e_shentsize: (shapes.section.size() as u16).into(),
            e_shnum: (writer.by_header.len() as u16 + 1).into(),
            e_shstrndx: abi::SymbolSection(
                layout.names.map_or(0, |names| writer.numbers[names] as u16),
            )
            .into(),
        }
    }

    fn section_header(&self, slot: &Slot, writer: &Writer<'_>) -> SectionHeader {
        let (section, extent) = (&self.sections[slot.section], writer.extents[slot.section]);
        SectionHeader {
            sh_name: writer.section_names[writer.numbers[slot.section] as usize - 1].into(),
            sh_type: section.kind.into(),
            sh_flags: section.flags.into(),
            sh_addr: extent.address.into(),
            sh_offset: extent.offset.into(),
            sh_size: extent.size.into(),
            sh_link: slot.link.map_or(0, |link| writer.numbers[link]).into(),
            sh_info: writer.info(slot).into(),
            sh_addralign: section.alignment.into(),
            sh_entsize: section.entry_size.into(),
        }
    }

    fn program_header(
        &self,
        segment: &Segment,
        layout: &Layout,
        writer: &Writer<'_>,
    ) -> ProgramHeader {
        let extent = match segment.kind {
            abi::PT_PHDR => Extent::program_headers(&self.header, layout.segments.len()),
            _ => segment.extent(|section| writer.extents[section], layout.page),
        };
        ProgramHeader {
            p_type: segment.kind.into(),
            p_flags: segment.flags.into(),
            p_offset: extent.offset.into(),
            p_vaddr: extent.address.into(),
            p_paddr: if self.header.is_linked() { extent.address } else { 0 }.into(),
            p_filesz: extent.file_size.into(),
            p_memsz: extent.size.into(),
            p_align: segment.alignment.into(),
        }
    }
}
