//! Lists a Catalyst or OpenCL 2.0 binary in the dialect.

use gfxisa_isa::Isa;
use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, OPENCL2_SAMPLER};
use gfxisa_object::driver::{
    Area, Binary, Config, Kernel, Link, Part, Platform, Reading, catalyst, words,
};
use gfxisa_object::elf::Relocation;
use gfxisa_object::{Descriptor, Format};

use super::pages::Pages;
use super::{ClrxListing, INDENTS, code, name, write_settings};
use crate::Syntax;
use crate::clrx::config;
use crate::clrx::driver::Writer;
use crate::tokens::quoted;

/// The label at the start of an area.
fn label(area: Area) -> &'static str {
    match area {
        Area::Variables => ".ddata",
        Area::Zeros => ".bdata",
        Area::Constants | Area::Samplers => ".gdata",
    }
}

fn literal(link: Link) -> Option<String> {
    let address = match link.addend {
        0 => label(link.area).into(),
        addend => format!("({}{addend:+})", label(link.area)),
    };
    let word = match link.kind {
        Relocation::ABS32_LO => "&0xffffffff",
        Relocation::ABS32_HI => ">>32",
        _ => return None,
    };
    Some(address + word)
}

impl ClrxListing {
    pub(super) fn driver_binary(&self, out: &mut Pages<'_>, binary: &Binary) {
        let platform = binary.platform_for_clrx;
        let is_catalyst = platform.format == Format::Catalyst;
        let (format, maker) =
            if is_catalyst { ("amd", "driver_info") } else { ("amdcl2", "acl_version") };
        *out +=
            &format!(".{format}\n.gpu {}\n.{}bit\n", platform.chip, platform.address_size() * 8);
        if !is_catalyst {
            let [minor, stepping] = binary.revision.map(Option::unwrap_or_default);
            *out += &format!(
                ".arch_minor {minor}\n.arch_stepping {stepping}\n.driver_version {}\n",
                platform.driver
            );
        }
        let texts = [&binary.options[..], binary.maker.as_deref().unwrap_or_default()].map(quoted);
        *out += &format!(".compile_options {}\n.{maker} {}\n", texts[0], texts[1]);
        self.areas(out, binary);
        let mut sections = 0..;
        for kernel in &binary.kernels {
            out.turn();
            *out += &format!(".kernel {}\n", name(&kernel.name));
            let mut writer =
                Writer { out, format: platform.format, syntax: Syntax::Clrx, indents: INDENTS };
            match Config::read(kernel, platform, Reading::Clrx).filter(|_| self.has_settings()) {
                Some(config) if self.hsa_config && !is_catalyst => {
                    hsa_config(&mut writer, &config, kernel, platform)
                }
                Some(config) => writer.config(&config),
                None => records(&mut writer, kernel),
            }
            let bytes = &kernel.code.bytes;
            if !bytes.is_empty() {
                writer.block("text");
                let mut code =
                    self.code_in(Isa::new(platform.target), bytes, std::iter::once(0..bytes.len()));
                let links = &kernel.code.links;
                code.name_literals(links.iter().map(|it| it.offset as usize).collect(), |offset| {
                    let first = links.partition_point(|it| it.offset < offset as u64);
                    let own = links.range(first..links.len());
                    own.take_while(|it| it.offset == offset as u64).filter_map(literal).last()
                });
                code.section = sections.next().unwrap_or(0);
                code.whole(out);
            }
        }
    }

    fn areas(&self, out: &mut Pages<'_>, binary: &Binary) {
        let area =
            |area: Area| binary.areas.get(&area).filter(|it| !it.bytes.is_empty() || it.zeros > 0);
        match area(Area::Samplers) {
            Some(blob) if self.has_settings() => {
                let values =
                    blob.bytes.chunks_exact(OPENCL2_SAMPLER.bytes).filter_map(|it| words(it).pop());
                out.extend(values.map(|value| format!(".sampler {value:#010x}\n")));
            }
            Some(blob) => {
                *out += ".samplerinit\n";
                out.data(&blob.bytes, INDENTS[0]);
            }
            None => {}
        }
        for (own, directive) in [(Area::Constants, ".globaldata\n"), (Area::Variables, ".data\n")] {
            let Some(blob) = area(own) else { continue };
            *out += directive;
            if binary.platform.format != Format::Catalyst {
                out.extend([label(own), ":\n"]);
            }
            out.data(&blob.bytes, INDENTS[0]);
            for link in blob.links.iter().filter(|link| link.area == Area::Samplers) {
                let number = link.addend / OPENCL2_SAMPLER.bytes as i64;
                *out += &format!("{}.samplerreloc {}, {number}\n", INDENTS[0], link.offset);
            }
        }
        if let Some(blob) = area(Area::Zeros) {
            let start = label(Area::Zeros);
            *out += &format!(
                ".section .bss align={}\n{start}:\n{}.skip {}\n",
                blob.alignment, INDENTS[0], blob.zeros
            );
        }
    }
}

fn records(writer: &mut Writer<'_, '_>, kernel: &Kernel) {
    let is_catalyst = writer.format == Format::Catalyst;
    let usual_data = is_catalyst.then_some(catalyst::USUAL_DATA);
    for (name, part) in Part::NAMED {
        let bytes = kernel.records.get(part).or(usual_data.filter(|_| part == Part::Data));
        let Some(bytes) = bytes.filter(|bytes| !bytes.is_empty()) else { continue };
        if part == Part::Notes {
            return writer.notes(bytes, false);
        }
        writer.block(name);
        if is_catalyst && part == Part::Metadata {
            code::strings(bytes).for_each(|line| writer.line(&format!("ascii {line}")));
        } else {
            writer.out.data(bytes, INDENTS[1]);
        }
    }
}

/// The kernel's setup must be whole, as it is where a configuration can be read.
fn hsa_config(writer: &mut Writer<'_, '_>, own: &Config, kernel: &Kernel, platform: Platform) {
    let setup = kernel.records.get(Part::Setup).unwrap_or_default();
    let header = Descriptor::new(&AMD_KERNEL_CODE_T, platform.target, setup);
    let mut settings = config::Config::default();
    settings.add_program(&header, "");
    settings.add_slips(&header, "");
    settings.add_header(&header);
    writer.block("hsaconfig");
    writer.hints(own);
    write_settings(writer.out, settings, Some(&header));
    writer.block("hsaconfig");
    writer.arguments(own);
}
