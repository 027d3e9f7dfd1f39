//! The dialect's directives for an HSA code object, and what they make.

use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, CLRX_USUAL_VALUES, KERNEL_DESCRIPTOR, READS_PC};
use gfxisa_object::Descriptor;
use gfxisa_object::compact::{PagedTexts, Scratch};
use gfxisa_object::elf::{Contents, Relocation, STT_AMDGPU_HSA_KERNEL, Section, abi};
use gfxisa_object::facts::number_in;
use gfxisa_object::gallium::CONFIG_SECTION;
use gfxisa_object::hsa::descriptor::ENTRY;
use gfxisa_object::hsa::identity::VERSIONS;
use gfxisa_object::hsa::metadata::Value;
use gfxisa_object::hsa::notes::{self, IsaVersion};
use gfxisa_object::hsa::site::DESCRIPTOR_SUFFIX;

use super::document::{List, write_map};
use super::roster::{Kernel, Tree};
use crate::clrx::config::{Builder, Config, Usage};
use crate::clrx::metadata::{ARGUMENTS, KERNEL, KERNELS, NAME, PRINTF, VERSION, get, set};
use crate::parking::Parking;
use crate::program::directives::Handler;
use crate::program::references::{Reference, Subject};
use crate::program::{Done, Program, Reader, Task, sections};
use crate::symbols::{Binding, Definition, Moment, Visibility};
use crate::text::Site;

const ADDRESS_TABLE: &str = ".got";
const ADDRESS: usize = size_of::<u64>();
/// What a kernel's metadata says unless the source does.
const USUAL_GROUP: u32 = number_in(&CLRX_USUAL_VALUES, "largest_group");
const USUAL_ALIGNMENT: u32 = number_in(&CLRX_USUAL_VALUES, "argument_alignment");
const ARGUMENT_BLOCK: u64 = number_in(&CLRX_USUAL_VALUES, "argument_block") as u64;
/// The flags of the later files of version 2.
const NEW_FLAGS: u32 = number_in(&CLRX_USUAL_VALUES, "new_elf_flags");

/// What a source has said of the code object, besides its kernels.
#[derive(Default)]
pub struct Rocm {
    pub flags: Option<u32>,
    is_new: bool,
    /// Whether descriptors stand at the start of `.rodata`, in place of headers.
    has_descriptors: bool,
    /// Whether the metadata is that of version 3.
    pub(super) has_packed_metadata: bool,
    target: Option<Vec<u8>>,
    /// The metadata without its kernels.
    pub(super) document: Tree,
    /// The arguments of all kernels.
    pub(super) arguments: Parking<Tree>,
    /// The section that collects `.metadata`.
    given_metadata: Option<u32>,
    /// The symbol of each `.gotsym`, and the section and offset of its entry.
    entries: Parking<(String, u32, u64)>,
    /// What each `.printf` says. The key of those in the document only keeps their place.
    pub(super) formats: PagedTexts,
}

impl Rocm {
    pub fn new(scratch: Option<Scratch>) -> Self {
        let (formats, entries) = (PagedTexts::new(scratch.as_ref()), Parking::new(scratch.clone()));
        Self { formats, entries, arguments: Parking::new(scratch), ..Self::default() }
    }
}

#[rustfmt::skip]
pub const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".eflags"], |it, text| it.word(text).map(|flags| it.rocm.flags = Some(flags))),
    (&[".newbinfmt"], |it, _| { it.rocm.is_new = true; Ok(()) }),
    (&[".llvm10binfmt", ".metadatav3"], |it, _| it.use_descriptors()),
    (&[".nosectdiffs"], |_, _| Ok(())),
    (&[".target"], |it, text| it.target_name(text, false)),
    (&[".tripple"], |it, text| it.target_name(text, true)),
    (&[".fkernel"], |it, text| it.kernel(text).map(|kernel| kernel.is_function = true)),
    (&[".gotsym"], |it, text| it.address_entry(text)),
    (&[".metadata"], |it, _| { it.rocm.given_metadata = Some(it.collect(it.rocm.given_metadata)); Ok(()) }),
    (&[".md_version"], |it, text| it.metadata_version(text)),
    (&[".printf"], |it, text| it.printf(text)),
    (&[".arg"], |it, text| it.rocm_argument(text)),
];

/// The bytes that the runtime sets aside for a kernel's arguments.
fn segment_size(kernel: &Kernel) -> u64 {
    kernel.argument_end.next_multiple_of(ARGUMENT_BLOCK)
}

impl Program<'_> {
    pub(super) fn use_descriptors(&mut self) -> Done {
        (self.rocm.has_descriptors, self.rocm.has_packed_metadata) = (true, true);
        Ok(())
    }

    fn target_name(&mut self, reader: &mut Reader<'_>, lacks_processor: bool) -> Done {
        let processor =
            if lacks_processor { format!("-{}", self.isa.target().name()) } else { String::new() };
        self.rocm.target = Some([reader.cursor.string()?, processor.into()].concat());
        Ok(())
    }

    fn metadata_version(&mut self, reader: &mut Reader<'_>) -> Done {
        let (version, key): ([u32; 2], _) = (self.words(reader)?, self.key(VERSION));
        set(&mut self.rocm.document.0, key, version.into_iter().collect());
        Ok(())
    }

    /// `.gotsym SYMBOL, LABEL` makes an entry with the symbol's address.
    fn address_entry(&mut self, reader: &mut Reader<'_>) -> Done {
        let flags = abi::SectionFlags(abi::SHF_ALLOC.0 | abi::SHF_WRITE.0);
        let table = Section {
            alignment: ADDRESS as u64,
            ..Section::new(ADDRESS_TABLE, abi::SHT_PROGBITS, flags)
        };
        self.in_section(table, |program| {
            let later = program.put_off(reader.text, reader.cursor.at);
            let symbol =
                program.symbols.resolved(&reader.cursor.symbol_name()?, later.moment.epoch).into();
            program.rocm.entries.push(&(symbol, later.moment.section, later.moment.offset));
            if reader.cursor.eat(b',') {
                let name = &*reader.cursor.symbol_name()?;
                program.label(reader, name)?;
            }
            program.deferred.push(later, reader.cursor.at, Task::Datum(ADDRESS as u8));
            program.append(reader, &[0; ADDRESS])
        })
    }

    /// A number needs no relocation, but CLRX and its listings know an entry only by that.
    fn name_plain_entries(&mut self) {
        let entries = std::mem::take(&mut self.rocm.entries);
        for (name, section, offset) in (0..entries.count()).map(|index| entries.get(index)) {
            let is_plain = self.final_value(&name).is_some_and(|value| value.is_plain());
            if let Some(symbol) = self.symbols.all.names.find(&name)
                && is_plain
                && self.symbols.attributes(symbol).binding == Some(Binding::Global)
            {
                let (kind, subject) = (Relocation::ABS64, Subject::Symbol(symbol as u32));
                let reference =
                    Reference { section, offset, kind, subject, addend: 0, is_explicit: true };
                self.add_reference(reference);
            }
        }
    }

    /// Whether `place` is one of those entries, which the loader fills in.
    pub(in crate::program) fn is_address_table(&self, place: Moment) -> bool {
        self.sections.get(place.section).name == ADDRESS_TABLE
    }

    /// Makes the kernels' records and symbols, and the notes.
    pub(in crate::program) fn finish_rocm(&mut self, start: &Site) {
        let has_descriptors = self.rocm.has_descriptors;
        self.object.version = Some(VERSIONS.start() + u8::from(has_descriptors));
        // A note names the processor in version 2.
        let usual = if self.rocm.is_new { NEW_FLAGS } else { 0 };
        self.rocm.flags = self.rocm.flags.or((!has_descriptors).then_some(usual));
        let Some(places) =
            self.survey_kernels(if has_descriptors { 0 } else { AMD_KERNEL_CODE_T.bytes })
        else {
            return;
        };
        self.check_distances(start);
        self.name_plain_entries();
        self.symbols.edit_defined(|symbol| {
            if symbol.kind == abi::STT_NOTYPE {
                symbol.kind = abi::STT_OBJECT;
            }
        });
        self.align_code_and_data();
        // The runtimes that take the later files need metadata.
        let is_needed = (self.rocm.is_new || has_descriptors)
            && self.rocm.given_metadata.is_none()
            && self.kernels.any(|it| it.config.is_some());
        let is_described = is_needed
            || !self.rocm.document.0.is_nil()
            || self.kernels.any(|it| !it.metadata.0.is_nil());
        let scratch = self.options.scratch.as_ref();
        let mut entries = is_described.then(|| List::new(has_descriptors, scratch));
        for (index, place) in places.iter().enumerate() {
            let kernel = self.kernels.finished(index);
            let record = self.rocm_record((index, &kernel), place);
            if let Some(((record, counts), entries)) = record.zip(entries.as_mut()) {
                let entry = self.kernel_entry((index, &kernel), &record, counts);
                let mut arguments = entries.inner();
                kernel
                    .argument_numbers
                    .iter()
                    .for_each(|&it| arguments.add(&self.rocm.arguments.get(it).0));
                entries.add_written(&write_map(entry, &[(self.key(ARGUMENTS), &arguments)]));
            }
        }
        let reader = &Reader::new(&start.text, 0);
        self.rocm_notes(reader, entries).unwrap_or_else(|fault| self.report(&start.text, fault));
    }

    /// Whether the source has used addresses of sections which are not those in `file`.
    pub(in crate::program) fn has_moved_sections(&mut self, file: &Contents) -> bool {
        if !self.symbols.addresses.are_used() || self.reports.has_errors() {
            return false;
        }
        let last = self.symbols.sections.values.iter().max().unwrap_or(0) as usize;
        let mut actual = vec![0; last + 1];
        for (name, address) in file.addresses() {
            if let Some(number) = self.symbols.sections.get(&name) {
                actual[number as usize] = address;
            } else if name == ".text" {
                actual[0] = address;
            }
        }
        self.symbols.addresses.update(actual)
    }

    /// CLRX's listings give the distance from code to data as a number, which holds only in its layout.
    fn check_distances(&mut self, start: &Site) {
        let descriptors = if self.rocm.has_descriptors {
            self.kernels.count() * KERNEL_DESCRIPTOR.bytes
        } else {
            0
        };
        let data = self.symbols.sections.get(".rodata");
        let has_data = data.is_some_and(|it| self.sections.get(it).size() > descriptors as u64);
        let reads_counter = || {
            let (code, mut does) = (self.sections.code().contents(), false);
            code.decode(self.isa, 0..code.size(), |_, decoded| {
                does |= decoded.is_ok_and(|it| READS_PC.contains(&it.opcode()));
            });
            does
        };
        if has_data
            && !self.symbols.addresses.are_used()
            && self.references.iter().all(|it| it.section != 0)
            && reads_counter()
        {
            let message = "the global data may lie elsewhere than in CLRX's file: if the code reaches it by a number, write that as `LABEL-.`";
            self.reports.warn(start.clone(), message);
        }
    }

    /// Places a kernel's record and symbols. Returns the record and its counts of registers, if the
    /// kernel has settings.
    fn rocm_record(
        &mut self,
        (index, kernel): (usize, &Kernel),
        place: (usize, Usage),
    ) -> Option<(Descriptor, [u64; 2])> {
        let name = self.kernels.names.name(index).into_owned();
        let has_descriptors = self.rocm.has_descriptors;
        let is_function = has_descriptors || kernel.is_function;
        let defaults = &Config::for_header(
            self.gfxip(true),
            self.rocm.is_new.into(),
            if has_descriptors { 0 } else { segment_size(kernel) },
        );
        let made = kernel.config.as_ref().map(|config| {
            let builder = Builder {
                config,
                target: self.isa.target(),
                usage: place.1,
                defaults,
                masks_words: true,
            };
            builder.header(
                if has_descriptors { &KERNEL_DESCRIPTOR } else { &AMD_KERNEL_CODE_T },
                !has_descriptors && !self.rocm.is_new,
            )
        });
        let made = made.transpose().map_err(|misfit| self.report_misfit(kernel, misfit)).ok()?;
        let symbol = self.symbols.attributes_of(&name);
        symbol.kind = if is_function { abi::STT_FUNC } else { STT_AMDGPU_HSA_KERNEL };
        (symbol.binding, symbol.visibility) =
            (Some(Binding::Global), has_descriptors.then_some(Visibility::Protected));
        match &made {
            _ if has_descriptors => self.place_descriptor(
                (index, kernel),
                &name,
                made.as_ref().map(|it| &it.0),
                place.0,
            ),
            Some((header, _)) => self.place_header(kernel, header.clone(), place.0),
            None => {}
        }
        made.inspect(|(record, _)| self.check_kernel((index, kernel), record, place))
    }

    /// The source leaves room for each kernel's descriptor, in their order. Linking fills the entry in.
    fn place_descriptor(
        &mut self,
        (index, kernel): (usize, &Kernel),
        name: &str,
        record: Option<&Descriptor>,
        entry: usize,
    ) {
        self.switch_to(sections::usual(".rodata"));
        let (size, (section, end)) = (KERNEL_DESCRIPTOR.bytes as u64, self.sections.end());
        let offset = index as u64 * size;
        if end < offset + size {
            let message =
                format!("`.globaldata` must start with {size} bytes for each kernel's descriptor");
            return self.site_log.refuse(kernel.site, message);
        }
        self.sections.current().alignment = self.sections.current().alignment.max(size);
        self.sections.overwrite(
            Moment { section, offset, ..Moment::default() },
            record.map_or(&[], Descriptor::bytes),
        );
        let own = [name, DESCRIPTOR_SUFFIX].concat();
        self.symbols.define(
            &own,
            self.epoch,
            Definition::known(crate::value::Value::address(section, offset)),
            true,
        );
        let symbol = self.symbols.attributes_of(&own);
        (symbol.kind, symbol.binding) = (abi::STT_OBJECT, Some(Binding::Global));
        symbol.visibility = Some(Visibility::Protected);
        self.symbols.set_size(&own, size);
        let fields = KERNEL_DESCRIPTOR.fields.iter().filter(|field| field.name == ENTRY);
        for within in fields.map(|field| u64::from(field.start / 8)) {
            self.add_reference(Reference {
                section,
                offset: offset + within,
                kind: Relocation::REL64,
                subject: Subject::Section(0, None),
                addend: (entry as u64 + within) as i64,
                is_explicit: false,
            });
        }
    }

    /// A kernel's entry in the metadata, with what its record says where the source says nothing.
    fn kernel_entry(
        &self,
        (index, kernel): (usize, &Kernel),
        record: &Descriptor,
        [scalars, vectors]: [u64; 2],
    ) -> Value {
        let name = &*self.kernels.names.name(index);
        let (mut entry, size) =
            (Value::Nil, |field: &str| Value::from(record.get(field).unwrap_or(0)));
        set(&mut entry, self.key(NAME), name.into());
        for (key, value) in kernel.metadata.0.as_map().into_iter().flatten() {
            set(&mut entry, key.as_str().unwrap_or_default(), value.clone());
        }
        for &(directive, _, key) in KERNEL {
            let value = match directive {
                _ if get(&entry, key).is_some() => continue,
                "md_symname" => {
                    [name, if self.rocm.has_descriptors { DESCRIPTOR_SUFFIX } else { "@kd" }]
                        .concat()
                        .into()
                }
                "md_kernarg_segment_size" => {
                    segment_size(kernel).max(record.get("kernarg_size").unwrap_or(0)).into()
                }
                "md_kernarg_segment_align" => USUAL_ALIGNMENT.into(),
                "md_group_segment_fixed_size" => size("group_segment_fixed_size"),
                "md_private_segment_fixed_size" => size("private_segment_fixed_size"),
                "md_wavefront_size" => record.wave_size().lanes().into(),
                "md_sgprsnum" => record.get("wavefront_sgpr_count").unwrap_or(scalars).into(),
                "md_vgprsnum" => record.get("workitem_vgpr_count").unwrap_or(vectors).into(),
                "max_flat_work_group_size" => USUAL_GROUP.into(),
                _ => continue,
            };
            set(&mut entry, self.key(key), value);
        }
        entry
    }

    fn rocm_notes(&mut self, reader: &Reader<'_>, entries: Option<List<'_>>) -> Done {
        let Rocm { is_new, has_descriptors, .. } = self.rocm;
        if !has_descriptors {
            let version = [1 + u32::from(is_new), is_new.into()];
            self.note(reader, notes::VERSION, version.map(u32::to_le_bytes).as_flattened())?;
            self.note(reader, notes::ISA_VERSION, &IsaVersion::new(self.gfxip(false)).to_bytes())?;
        }
        if !has_descriptors && !is_new {
            // That tells the first files from later ones.
            self.switch_to(sections::usual(CONFIG_SECTION));
        }
        if let Some(target) = self.rocm.target.take() {
            self.note(reader, notes::ISA_NAME, &target)?;
        }
        let body = match (self.rocm.given_metadata, entries) {
            (Some(_), Some(_)) => {
                return reader
                    .refuse("the metadata is given both by `.metadata` and by directives");
            }
            (Some(section), None) => self.sections.get(section).clone(),
            (None, Some(entries)) => {
                let Tree(mut document) = std::mem::take(&mut self.rocm.document);
                set(&mut document, self.key(KERNELS), Value::Nil);
                if get(&document, VERSION).is_none() {
                    set(&mut document, self.key(VERSION), [1, 0].into_iter().collect());
                }
                let mut formats = List::new(has_descriptors, self.options.scratch.as_ref());
                self.rocm.formats.iter().for_each(|format| formats.add(&format.into()));
                write_map(document, &[(self.key(KERNELS), &entries), (self.key(PRINTF), &formats)])
            }
            (None, None) => return Ok(()),
        };
        let kind = if has_descriptors { notes::METADATA } else { notes::YAML_METADATA };
        self.long_note(reader, kind, body.contents())
    }
}
