//! Reads the blocks that describe a kernel: `.amdhsa_kernel`, and version 2's `.amd_kernel_code_t`.
//! Their values may name later symbols, so the bytes are made at the end.

use gfxisa_core::containers::Record;
use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, KERNEL_DESCRIPTOR};
use gfxisa_isa::{Isa, Target, WaveSize};
use gfxisa_object::elf::{Relocation, abi};
use gfxisa_object::hsa::descriptor::{ENTRY, WAVE32};
use gfxisa_object::hsa::site::DESCRIPTOR_SUFFIX;

use super::Object;
use super::descriptor::{Draft, Setting, WAVE_POWER};
use crate::cursor::Cursor;
use crate::program::references::Reference;
use crate::program::{Done, Program, Reader};
use crate::symbols::{Later, Moment, Visibility};
use crate::text::Site;

/// A block is worked out whole. A header has half as many bits.
const MOST_FIELDS: usize = 1 << 12;

/// A line of a kernel's block. It is put off with the place of its head, which has `head` bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Line {
    /// The head of a descriptor's block is the kernel's name.
    Open {
        head: usize,
        is_header: bool,
    },
    /// The number of its key in [`Object::keys`], and how far from its start its value stands.
    Field {
        head: usize,
        key: usize,
        value: usize,
    },
    Close(Target, WaveSize),
}

/// A block while its record is made.
struct Kernel<'a> {
    is_header: bool,
    site: Site,
    /// Where its record goes.
    place: Moment,
    settings: Vec<Setting<'a>>,
}

impl Object {
    pub fn is_in_header(&self) -> bool {
        matches!(self.open, Some((_, true)))
    }
}

impl Program<'_> {
    fn put_off_line(&mut self, reader: &Reader<'_>, moment: Moment, line: Line) {
        self.object.lines.push(
            Later { text: reader.text.clone(), at: reader.head.start, moment },
            reader.cursor.at,
            line,
        );
    }

    fn begin_kernel(&mut self, reader: &Reader<'_>, is_header: bool, record: &Record) -> Done {
        self.put_off_line(reader, self.moment(), Line::Open { head: reader.head.len(), is_header });
        self.object.first_line = self.object.lines.len();
        if self.object.open.replace((reader.head_site(), is_header)).is_some() {
            return reader.refuse("the last kernel's block is not closed");
        }
        if self.sections.current().is_implicit() {
            return reader.refuse("this section holds only zeros");
        }
        self.append_repeated(reader, &[0], record.bytes as u64)
    }

    pub(in crate::program) fn begin_descriptor(&mut self, reader: &mut Reader<'_>) -> Done {
        let start = reader.cursor.at;
        let name = &*reader.cursor.symbol_name()?;
        reader.head = reader.cursor.since(start);
        let own = format!("{name}{DESCRIPTOR_SUFFIX}");
        self.symbols.attributes_of(&own).kind = abi::STT_OBJECT;
        self.symbols.set_size(&own, KERNEL_DESCRIPTOR.bytes as u64);
        let labelled = self.label(reader, &own);
        self.begin_kernel(reader, false, &KERNEL_DESCRIPTOR).and(labelled)
    }

    pub(in crate::program) fn begin_header(&mut self, reader: &Reader<'_>) -> Done {
        self.use_old_version();
        self.begin_kernel(reader, true, &AMD_KERNEL_CODE_T)
    }

    pub(in crate::program) fn end_kernel(&mut self, reader: &Reader<'_>) -> Done {
        if self.object.open.take().is_none() {
            return reader.refuse("nothing is open for this to close");
        }
        self.put_off_line(reader, self.moment(), Line::Close(self.isa.target(), self.isa.wave()));
        Ok(())
    }

    pub(in crate::program) fn descriptor_field(
        &mut self,
        reader: &mut Reader<'_>,
        key: &str,
    ) -> Done {
        if self.object.open.is_none() || self.object.is_in_header() {
            return reader.refuse(
                "a descriptor's fields stand between `.amdhsa_kernel` and `.end_amdhsa_kernel`",
            );
        }
        self.field(reader, key)
    }

    /// A header stands before its code, so it sets the wave size of that.
    pub(in crate::program) fn header_field(&mut self, reader: &mut Reader<'_>, key: &str) -> Done {
        let key = key.to_ascii_lowercase();
        if key == WAVE_POWER || key.ends_with(WAVE32) {
            let number = self.integer(&mut Reader::new(reader.text, reader.cursor.at))?;
            let is_narrow =
                number == if key == WAVE_POWER { WaveSize::W32.lanes().ilog2().into() } else { 1 };
            self.isa = self.isa.wave_size(if is_narrow { WaveSize::W32 } else { WaveSize::W64 });
        }
        self.field(reader, &key)
    }

    fn field(&mut self, reader: &mut Reader<'_>, key: &str) -> Done {
        if self.object.lines.len() - self.object.first_line == MOST_FIELDS {
            return self
                .give_up(reader, format!("a kernel's block has at most {MOST_FIELDS} fields"));
        }
        let Later { at, moment, .. } = self.expression_for_later(reader)?;
        let (head, key) = (reader.head.len(), self.object.keys.number(key));
        self.put_off_line(reader, moment, Line::Field { head, key, value: at - reader.head.start });
        Ok(())
    }

    pub(in crate::program) fn settle_kernels(&mut self) {
        if let Some((site, _)) = self.object.open.take() {
            self.report_at(&site, "this kernel's block is never closed");
        }
        let (keys, mut open) = (std::mem::take(&mut self.object.keys).texts, None);
        for (Later { text, at, moment }, line) in
            std::mem::take(&mut self.object.lines).into_tasks()
        {
            let site = |head: usize| Site { text: text.clone(), span: at..at + head };
            match line {
                Line::Open { head, is_header } => {
                    open = Some(Kernel {
                        is_header,
                        site: site(head),
                        place: moment,
                        settings: Vec::new(),
                    });
                }
                Line::Field { head, key, value } => {
                    let (value, value_site) =
                        self.field_value(Reader::new(&text, at + value), moment);
                    let setting =
                        Setting { key: &keys.held()[key], value, key_site: site(head), value_site };
                    if let Some(kernel) = &mut open {
                        kernel.settings.push(setting);
                    }
                }
                Line::Close(target, wave) => {
                    let isa = Isa::new(target).wave_size(wave);
                    open.take().into_iter().for_each(|kernel| self.settle_kernel(kernel, isa));
                }
            }
        }
    }

    /// The value that `reader` stands before, or 0 after an error, and its place.
    fn field_value(&mut self, mut reader: Reader<'_>, moment: Moment) -> (i64, Site) {
        let start = reader.cursor.at;
        let value = self.recall(&mut reader, moment).unwrap_or_else(|failure| {
            self.report(reader.text, failure.into());
            0
        });
        (value, reader.site(reader.cursor.since(start)))
    }

    fn settle_kernel(&mut self, kernel: Kernel<'_>, isa: Isa) {
        let draft = match kernel.is_header {
            true => Draft::header(isa, &kernel.settings),
            false => Draft::descriptor(isa, &kernel.site, &kernel.settings),
        };
        draft.errors.iter().for_each(|(site, message)| self.report_at(site, message));
        draft.warnings.into_iter().for_each(|(site, message)| self.reports.warn(site, message));
        self.sections.overwrite(kernel.place, draft.record.bytes());
        if let Some(field) = draft.record.field(ENTRY).filter(|_| !kernel.is_header) {
            self.link_entry(&kernel, (field.start / 8).into());
        }
        let Moment { section, offset, .. } = kernel.place;
        self.object.blocks.push((section, offset, self.site_log.add(kernel.site)));
    }

    /// Makes the field `within` the descriptor hold the distance from that to the kernel.
    fn link_entry(&mut self, kernel: &Kernel<'_>, within: u64) {
        let reader = &mut Reader::new(&kernel.site.text, kernel.site.span.start);
        // `begin_descriptor` has read the same name.
        let name = &*Cursor::new(&kernel.site.text.content, kernel.site.span.start)
            .symbol_name()
            .unwrap_or_default();
        let entry = match self.parse_at(reader, kernel.place, |parser| parser.symbol()) {
            Ok(entry) if entry.section().is_some() || entry.is_external() && !self.is_linked() => {
                entry
            }
            _ => return self.report_at(&kernel.site, "no label has this kernel's name"),
        };
        // The descriptor is as visible as the kernel was declared, and the kernel cannot be replaced.
        let code = self.symbols.attributes_of(name);
        let (binding, visibility) = (code.binding, code.visibility);
        code.visibility = visibility.or(Some(Visibility::Protected));
        let own = self.symbols.attributes_of(&format!("{name}{DESCRIPTOR_SUFFIX}"));
        (own.binding, own.visibility) = (own.binding.or(binding), own.visibility.or(visibility));
        let reference = Reference {
            section: kernel.place.section,
            offset: kernel.place.offset + within,
            kind: Relocation::REL64,
            subject: self.subject(entry),
            addend: entry.number.wrapping_add_unsigned(within),
            is_explicit: false,
        };
        self.add_reference(reference);
    }
}
