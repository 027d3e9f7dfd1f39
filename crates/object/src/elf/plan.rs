//! Gives everything in a file its place, and makes the bytes as they are wanted.

use smol_str::SmolStr;

use super::place::{Cursor, Extent};
use super::raw::{FileHeader, ProgramHeader, SectionHeader};
use super::residue::Overlay;
use super::shape::Sink;
use super::tables::Writer;
use super::{Elf, Layout, Residue, Section, Segment, Slot, abi};
use crate::Error;

/// Beyond this, section numbers have other meanings.
const MOST_SECTIONS: usize = 0xfeff;

/// A file in which everything has its place.
pub struct Plan {
    writer: Writer,
    section_headers: u64,
    size: u64,
    overlay: Option<Overlay>,
}

/// Writes one run of a file's bytes.
type Run<'a> = &'a dyn Fn(&mut Sink<'_>);

impl Plan {
    /// The file may have `limit` bytes.
    pub(super) fn new(mut writer: Writer, limit: u64) -> Result<Self, Error> {
        let (layout, headers) = (&writer.layout, writer.headers().len());
        if layout.slots.len().max(layout.segments.len()) > MOST_SECTIONS {
            return Err(Error::TooLarge {
                limit: MOST_SECTIONS as u64,
                unit: "sections or segments",
            });
        }
        let mut cursor = Cursor::new(&writer.elf, layout.page, layout.segments.len());
        let ((before, after), mut section_headers) = (layout.around_headers(), 0);
        // The section headers lie between the two.
        for slot in before.iter().map(Some).chain([None]).chain(after.iter().map(Some)) {
            match slot {
                Some(slot) => {
                    let extent = cursor.place(slot, writer.size(slot));
                    writer.extents.set(slot.section, extent);
                }
                None => section_headers = cursor.section_headers(headers),
            }
            if cursor.offset > limit {
                return Err(Error::TooLarge { limit, unit: "bytes" });
            }
        }
        let size = cursor.offset;
        Ok(Self { writer, section_headers, size, overlay: None })
    }

    /// Applies the fixups that are not left to the loader.
    pub(super) fn fill_in_fixups(&mut self) -> Result<(), Error> {
        let writer = &mut self.writer;
        for index in writer.layout.slots.iter().map(|slot| slot.section) {
            let has_nothing =
                |section: &Section| section.is_implicit() || section.fixups.is_empty();
            if has_nothing(&writer.elf.sections.at(index)) {
                continue;
            }
            let fixups = std::mem::take(&mut writer.elf.sections[index].fixups);
            for fixup in fixups.iter().filter(|fixup| !fixup.for_loader) {
                let (section, base) =
                    (writer.elf.sections.at(index), writer.extents.at(index).address);
                let value = writer.value(fixup.referent);
                let bytes = writer.elf.resolved_bytes(&section, fixup, value, base)?;
                drop(section);
                writer.elf.sections[index].overwrite(fixup.offset, &bytes);
            }
            writer.elf.sections[index].fixups = fixups;
        }
        Ok(())
    }

    /// Adds the stray bytes of the file that it came from. Returns whether they still fit.
    pub(super) fn restore(&mut self, residue: Residue) -> Result<bool, Error> {
        self.overlay = residue.over(self)?;
        Ok(self.overlay.is_some())
    }

    /// What it was made of.
    pub(super) fn into_parts(self) -> (Elf, Layout) {
        (self.writer.elf, self.writer.layout)
    }

    pub(crate) fn size(&self) -> u64 {
        self.overlay.as_ref().map_or(self.size, Overlay::size)
    }

    /// The name and address of each section.
    pub(super) fn addresses(&self) -> impl Iterator<Item = (SmolStr, u64)> {
        let Writer { elf, extents, .. } = &self.writer;
        self.writer
            .headers()
            .map(|it| (elf.sections.at(it.section).name.clone(), extents.at(it.section).address))
    }

    /// The offset of each segment of a type.
    pub(crate) fn offsets_of(&self, kind: abi::ProgramType) -> impl Iterator<Item = u64> {
        let Writer { layout, extents, .. } = &self.writer;
        let own = layout.segments.iter().filter(move |segment| segment.kind == kind);
        own.map(|segment| segment.extent(|section| extents.at(section), layout.page).offset)
    }

    /// The contents of the section that starts the first segment of a type.
    pub(crate) fn start_of(&mut self, kind: abi::ProgramType) -> Option<&mut [u8]> {
        let section = self.writer.layout.segments.iter().find(|it| it.kind == kind)?.first?;
        Some(self.writer.elf.sections[section].spell_out())
    }

    /// Hands out each run with its offset, from the start of the file on. Zeros lie between them.
    fn runs(&self, mut take: impl FnMut(u64, Run<'_>)) {
        let Self { writer, section_headers, .. } = self;
        let (elf, layout) = (&writer.elf, &writer.layout);
        let (shapes, (before, after)) = (elf.header.shapes(), layout.around_headers());
        let contents = |slots: &[Slot], take: &mut dyn FnMut(u64, Run<'_>)| {
            for slot in slots.iter().filter(|slot| !elf.sections.at(slot.section).is_implicit()) {
                take(writer.extents.at(slot.section).offset, &|out| writer.contents(slot, out));
            }
        };
        take(0, &|out| {
            shapes.file.write([elf.file_header(layout, writer, *section_headers)], out);
            let segments = layout.segments.iter().map(|it| elf.program_header(it, layout, writer));
            shapes.segment.write(segments, out);
        });
        contents(before, &mut take);
        take(section_headers + shapes.section.size(), &|out| {
            shapes.section.write(writer.headers().map(|it| elf.section_header(it, writer)), out);
        });
        contents(after, &mut take);
        take(self.size, &|_| {});
    }

    /// Hands out all its bytes in order.
    pub(super) fn stream(&self, out: &mut Sink<'_>) {
        match &self.overlay {
            Some(overlay) => overlay.stream(|out| self.rebuild(out), out),
            None => self.rebuild(out),
        }
    }

    fn rebuild(&self, out: &mut Sink<'_>) {
        const ZEROS: &[u8] = &[0; 1 << 12];
        let mut end = 0;
        self.runs(|offset, run| {
            for start in (end..offset).step_by(ZEROS.len()) {
                out(&ZEROS[..ZEROS.len().min((offset - start) as usize)]);
            }
            end = offset;
            run(&mut |bytes| {
                end += bytes.len() as u64;
                out(bytes);
            });
        });
    }

    /// Whether it is `file`, which shows without a second copy of that.
    pub(crate) fn gives(&self, file: &[u8]) -> bool {
        let mut rest = Some(file);
        self.size() == file.len() as u64 && {
            self.stream(&mut |bytes| rest = rest.and_then(|rest| rest.strip_prefix(bytes)));
            rest.is_some()
        }
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let mut file = Vec::with_capacity(self.size() as usize);
        self.stream(&mut |bytes| file.extend_from_slice(bytes));
        file
    }
}

impl Elf {
    fn file_header(&self, layout: &Layout, writer: &Writer, section_headers: u64) -> FileHeader {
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
            e_shnum: (writer.headers().len() as u16 + 1).into(),
            e_shstrndx: abi::SymbolSection(
                layout.names.map_or(0, |names| writer.numbers[names] as u16),
            )
            .into(),
        }
    }

    fn section_header(&self, slot: &Slot, writer: &Writer) -> SectionHeader {
        let (section, extent) = (self.sections.at(slot.section), writer.extents.at(slot.section));
        SectionHeader {
            sh_name: writer.name_offset(slot.section).into(),
            sh_type: section.kind.into(),
            sh_flags: section.flags.into(),
            sh_addr: extent.address.into(),
            sh_offset: extent.offset.into(),
            sh_size: extent.size.into(),
            sh_link: slot.linkage().link.map_or(0, |link| writer.numbers[link]).into(),
            sh_info: writer.info(slot).into(),
            sh_addralign: section.alignment.into(),
            sh_entsize: section.entry_size.into(),
        }
    }

    fn program_header(&self, segment: &Segment, layout: &Layout, writer: &Writer) -> ProgramHeader {
        let extent = match segment.kind {
            abi::PT_PHDR => Extent::program_headers(&self.header, layout.segments.len()),
            _ => segment.extent(|section| writer.extents.at(section), layout.page),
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
