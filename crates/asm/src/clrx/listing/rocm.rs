//! Lists an HSA code object in the dialect.

use std::borrow::Cow;
use std::ops::Range;

use gfxisa_isa::containers::AMD_KERNEL_CODE_T;
use gfxisa_isa::{Isa, Target, WaveSize};
use gfxisa_object::Descriptor;
use gfxisa_object::elf::{Elf, Referent, Symbol, abi};
use gfxisa_object::gallium::CONFIG_SECTION;
use gfxisa_object::hsa::descriptor::ENTRY;
use gfxisa_object::hsa::identity::{Identity, VERSIONS};
use gfxisa_object::hsa::notes::{self, IsaVersion, Kind};
use gfxisa_object::hsa::packed::Node;
use gfxisa_object::hsa::site::Site;
use gfxisa_object::hsa::yaml;

use super::pages::Pages;
use super::{ClrxListing, INDENTS, code, metadata, name, write_config};
use crate::ObjectError;
use crate::clrx::config::Config;
use crate::clrx::device::Device;
use crate::clrx::metadata::{KERNELS, NAME};
use crate::tokens::quoted;

const DATA_LABEL: &str = ".gdata";

struct Object {
    elf: Elf,
    identity: Identity,
    kernels: Vec<Site>,
}

impl Object {
    fn section(&self, name: &str) -> Option<usize> {
        self.elf
            .sections
            .iter()
            .position(|section| section.name == name && !section.bytes.is_empty())
    }

    fn note(&self, kind: Kind) -> Option<&[u8]> {
        self.elf.notes().find(|(_, note)| Kind::of(note) == Some(kind)).map(|(_, note)| note.body)
    }

    /// Takes the functions that start with a header for kernels.
    fn add_functions(&mut self) {
        let site = |(symbol, own): (usize, Symbol)| {
            let place = own.place().filter(|_| own.kind == abi::STT_FUNC)?;
            let section = &self.elf.sections[place.section];
            let bytes = section.slice(place.offset as u64, AMD_KERNEL_CODE_T.bytes)?;
            let descriptor = Descriptor::new(&AMD_KERNEL_CODE_T, self.identity.target, bytes);
            let is_header = descriptor.get(ENTRY)? == bytes.len() as u64;
            is_header.then(|| Site {
                name: self.elf.symbols.name(symbol).into(),
                symbol,
                record: &AMD_KERNEL_CODE_T,
                target: self.identity.target,
                place,
                entry: None,
            })
        };
        if !self.has_descriptors() {
            let functions: Vec<Site> =
                self.elf.symbols.iter().enumerate().filter_map(site).collect();
            self.kernels.extend(functions);
        }
    }

    fn version(&self) -> [u32; 3] {
        let noted = self.note(notes::ISA_VERSION).and_then(IsaVersion::read);
        noted.map_or(gfxisa_object::gfxip(self.identity.target), |it| it.numbers)
    }

    fn has_descriptors(&self) -> bool {
        self.identity.version > *VERSIONS.start()
    }
}

impl ClrxListing {
    pub(super) fn rocm(
        &self,
        out: &mut Pages<'_>,
        file: &[u8],
        target: Option<Target>,
    ) -> Result<(), ObjectError> {
        let elf = Elf::read(file)?;
        let identity = Identity::of(&elf, target)?;
        let mut object = Object { kernels: Site::all(&elf, identity.target)?, elf, identity };
        object.add_functions();
        let noted = Device::with_version(object.version()).filter(|_| self.chip.is_none());
        let device = noted.map_or_else(|| self.device_for(identity.target), Ok)?;
        *out += &format!(".rocm\n.gpu {}\n", device.name);
        write_identity(out, &object);
        self.global_data(out, &object);
        let raw = object.note(notes::METADATA).or(object.note(notes::YAML_METADATA));
        let packed: Option<Cow<'_, [u8]>> = raw.filter(|_| self.has_settings()).and_then(|raw| {
            if object.note(notes::METADATA).is_some() {
                return Some(raw.into());
            }
            yaml::packed(String::from_utf8_lossy(raw).trim_end_matches('\0')).ok().map(Cow::from)
        });
        let document = packed.as_ref().and_then(|bytes| Node::read(bytes).ok());
        match (document, raw) {
            (Some(document), _) => metadata::write_file(out, document),
            (None, Some(raw)) => {
                *out += ".metadata\n";
                for string in code::strings(raw) {
                    out.extend([INDENTS[0], ".ascii ", &string, "\n"]);
                    out.turn();
                }
            }
            (None, None) => {}
        }
        self.rocm_kernels(out, &object, document);
        if let Some(text) = object.section(".text") {
            self.rocm_code(out, &object, text);
        }
        Ok(())
    }

    fn global_data(&self, out: &mut Pages<'_>, object: &Object) {
        let (elf, data) = (&object.elf, object.section(".rodata"));
        let entries =
            object.section(".got").into_iter().flat_map(|got| elf.sections[got].fixups.iter());
        for fixup in entries {
            let Referent::Symbol(symbol) = fixup.referent else { continue };
            let (symbol, own) = (elf.symbols.at(symbol), name(&elf.symbols.name(symbol)));
            if let Some(place) = symbol.place().filter(|place| Some(place.section) == data) {
                *out += &format!(".global {own}\n{own} = {DATA_LABEL} + {}\n", place.offset);
            }
            *out += &format!(".gotsym {own}\n");
        }
        let Some(data) = data else { return };
        *out += &format!(".globaldata\n{DATA_LABEL}:\n");
        let (bytes, mut done) = (&elf.sections[data].bytes, 0);
        for kernel in object
            .kernels
            .iter()
            .filter(|kernel| self.has_settings() && kernel.place.section == data)
        {
            let start = (kernel.place.offset as usize).max(done);
            out.data(&bytes[done..start], INDENTS[0]);
            done = kernel.place.offset as usize + kernel.record.bytes;
            self.record(out, &bytes[start..done], INDENTS[0]);
        }
        out.data(&bytes[done..], INDENTS[0]);
    }

    fn rocm_kernels(&self, out: &mut Pages<'_>, object: &Object, document: Option<Node<'_>>) {
        let entries = document.and_then(|it| it.under(KERNELS)).into_iter().flat_map(Node::items);
        let entries: foldhash::HashMap<&str, Node<'_>> =
            entries.filter_map(|it| Some((it.under(NAME)?.as_str()?, it))).collect();
        let mut kernels: Vec<&Site> = object.kernels.iter().collect();
        // Descriptors are made in the order of the text.
        kernels.sort_by_key(|kernel| kernel.has_header().then_some(kernel.symbol));
        for kernel in kernels {
            out.turn();
            *out += &format!(".kernel {}\n", name(&kernel.name));
            if object.elf.symbols.at(kernel.symbol).kind == abi::STT_FUNC {
                out.extend([INDENTS[0], ".fkernel\n"]);
            }
            if self.has_settings() {
                let (mut config, descriptor) = (Config::default(), kernel.descriptor(&object.elf));
                config.add_program(&descriptor, "");
                config.add_slips(&descriptor, "");
                config.add_header(&descriptor);
                write_config(out, config, Some(&descriptor));
                entries
                    .get(&*kernel.name)
                    .into_iter()
                    .for_each(|entry| metadata::write_kernel(out, *entry));
            }
        }
    }

    fn rocm_code(&self, out: &mut Pages<'_>, object: &Object, text: usize) {
        let (elf, bytes) = (&object.elf, &object.elf.sections[text].bytes);
        let offset = |symbol: Symbol| {
            let place = symbol
                .place()
                .filter(|place| place.section == text && symbol.kind != abi::STT_NOTYPE)?;
            usize::try_from(place.offset).ok().filter(|&offset| offset <= bytes.len())
        };
        let mut starts: Vec<(usize, usize)> = elf
            .symbols
            .iter()
            .zip(0..)
            .filter_map(|(it, symbol)| Some((offset(it)?, symbol)))
            .collect();
        starts.sort_by_key(|&(offset, _)| offset);
        let kernels: foldhash::HashMap<&str, &Site> =
            object.kernels.iter().map(|it| (&*it.name, it)).collect();
        // Each symbol with where it starts, and with its code or data.
        let regions: Vec<(usize, usize, Range<usize>)> = (starts.iter().enumerate())
            .map(|(index, &(start, symbol))| {
                let end = starts.get(index + 1).map_or(bytes.len(), |next| next.0);
                let header =
                    kernels.get(&*elf.symbols.name(symbol)).filter(|kernel| kernel.has_header());
                (symbol, start, (start + header.map_or(0, |it| it.record.bytes)).min(end)..end)
            })
            .collect();
        let before = 0..starts.first().map_or(bytes.len(), |first| first.0);
        let mut isa = Isa::new(object.identity.target).wave_size(WaveSize::W64);
        let parts = regions
            .iter()
            .filter(|it| elf.symbols.at(it.0).kind != abi::STT_OBJECT)
            .map(|it| it.2.clone());
        let mut code = self.code_in(isa, bytes, parts.chain([before.clone()]));
        *out += ".text\n";
        code.write(out, isa, before);
        for (symbol, start, range) in regions {
            code.reach(out, start);
            *out += &format!("{}:\n", name(&elf.symbols.name(symbol)));
            if elf.symbols.at(symbol).kind == abi::STT_OBJECT {
                *out += &format!(".global {}\n", name(&elf.symbols.name(symbol)));
                out.data(&bytes[range], INDENTS[1]);
                continue;
            }
            if range.start > start {
                self.record(out, &bytes[start..range.start], INDENTS[1]);
            }
            isa = kernels
                .get(&*elf.symbols.name(symbol))
                .map_or(isa, |it| isa.wave_size(it.descriptor(elf).wave_size()));
            code.write(out, isa, range);
        }
        code.finish(out);
    }
}

fn write_identity(out: &mut String, object: &Object) {
    let [_, minor, stepping] = object.version();
    *out += &format!(".arch_minor {minor}\n.arch_stepping {stepping}\n");
    let is_new = object.elf.sections.iter().all(|section| section.name != CONFIG_SECTION);
    if is_new || object.elf.header.flags != 0 {
        *out += &format!(".eflags {}\n", object.elf.header.flags);
    }
    if object.has_descriptors() {
        *out += ".llvm10binfmt\n.metadatav3\n";
    } else if is_new {
        *out += ".newbinfmt\n";
    }
    if let Some(target) = object.note(notes::ISA_NAME) {
        *out += &format!(".target {}\n", quoted(target.strip_suffix(&[0]).unwrap_or(target)));
    }
}
