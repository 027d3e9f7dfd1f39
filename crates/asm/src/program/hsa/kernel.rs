//! Reads the blocks that describe a kernel: `.amdhsa_kernel`, and version 2's `.amd_kernel_code_t`.
//! Their values may name later symbols, so the bytes are made at the end.

use gfxisa_core::containers::Record;
use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, KERNEL_DESCRIPTOR};
use gfxisa_isa::{Isa, WaveSize};
use gfxisa_object::compact::draining;
use gfxisa_object::elf::{Relocation, abi};
use gfxisa_object::hsa::descriptor::{ENTRY, WAVE32};
use gfxisa_object::hsa::site::DESCRIPTOR_SUFFIX;

use super::Object;
use super::descriptor::{Draft, Setting, WAVE_POWER};
use crate::name_map::NameList;
use crate::program::references::Reference;
use crate::program::{Done, Program, Reader};
use crate::symbols::{Later, Moment, Visibility};
use crate::text::Site;

pub struct Kernel {
    /// Its name, unless the block is a header.
    name: Option<String>,
    site: Site,
    /// Where its record goes.
    place: Moment,
    isa: Isa,
    /// Each with the number of its key in [`Object::keys`].
    fields: Vec<(usize, Site, Later)>,
}

impl Object {
    pub fn has_kernels(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub fn is_in_header(&self) -> bool {
        self.open.as_ref().is_some_and(|kernel| kernel.name.is_none())
    }
}

impl Program<'_> {
    fn begin_kernel(&mut self, reader: &Reader<'_>, name: Option<String>, record: &Record) -> Done {
        let kernel = Kernel {
            name,
            site: reader.head_site(),
            place: self.moment(),
            isa: self.isa,
            fields: Vec::new(),
        };
        if self.object.open.replace(kernel).is_some() {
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
        self.begin_kernel(reader, Some(name.into()), &KERNEL_DESCRIPTOR).and(labelled)
    }

    pub(in crate::program) fn begin_header(&mut self, reader: &Reader<'_>) -> Done {
        self.use_old_version();
        self.begin_kernel(reader, None, &AMD_KERNEL_CODE_T)
    }

    pub(in crate::program) fn end_kernel(&mut self, reader: &Reader<'_>) -> Done {
        let Some(mut kernel) = self.object.open.take() else {
            return reader.refuse("nothing is open for this to close");
        };
        kernel.fields.shrink_to_fit();
        self.object.kernels.push(Kernel { isa: self.isa, ..kernel });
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
        let later = self.expression_for_later(reader)?;
        if let Some(kernel) = &mut self.object.open {
            kernel.fields.push((self.object.keys.number(key), reader.head_site(), later));
        }
        Ok(())
    }

    pub(in crate::program) fn settle_kernels(&mut self) {
        if let Some(open) = self.object.open.take() {
            self.report_at(&open.site, "this kernel's block is never closed");
        }
        let keys = std::mem::take(&mut self.object.keys);
        for kernel in draining(std::mem::take(&mut self.object.kernels)) {
            self.settle_kernel(&kernel, &keys);
            self.object.blocks.push((kernel.place, kernel.site));
        }
    }

    fn settle_kernel(&mut self, kernel: &Kernel, keys: &NameList) {
        let mut settings = Vec::new();
        for (key, site, later) in &kernel.fields {
            let reader = &mut Reader::new(&later.text, later.at);
            let value = self.recall(reader, later.moment).unwrap_or_else(|failure| {
                self.report(&later.text, failure.into());
                0
            });
            settings.push(Setting {
                key: keys.name(*key),
                value,
                key_site: site,
                value_site: reader.site(reader.cursor.since(later.at)),
            });
        }
        let draft = match kernel.name {
            Some(_) => Draft::descriptor(kernel.isa, &kernel.site, &settings),
            None => Draft::header(kernel.isa, &settings),
        };
        draft.errors.iter().for_each(|(site, message)| self.report_at(site, message));
        draft.warnings.into_iter().for_each(|(site, message)| self.reports.warn(site, message));
        self.sections.overwrite(kernel.place, draft.record.bytes());
        if let Some((name, field)) = kernel.name.as_ref().zip(draft.record.field(ENTRY)) {
            self.link_entry(kernel, name, (field.start / 8).into());
        }
    }

    /// Makes the field `within` the descriptor hold the distance from that to the kernel `name`.
    fn link_entry(&mut self, kernel: &Kernel, name: &str, within: u64) {
        let reader = &mut Reader::new(&kernel.site.text, kernel.site.span.start);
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
        self.references.push(reference);
    }
}
