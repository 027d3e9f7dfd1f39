//! Lists a Gallium binary in the dialect.

use gfxisa_isa::{Isa, Target, WaveSize};
use gfxisa_object::elf::Fixup;
use gfxisa_object::gallium::{Binary, LLVM_WITH_SPILLS, SCRATCH_SYMBOLS, program_info};

use super::pages::Pages;
use super::{ClrxListing, INDENTS, name, write_config};
use crate::ObjectError;
use crate::clrx::config::{Config, FOR_HEADER};
use crate::clrx::gallium::{write_arguments, write_entries};

const SCRATCH: &str = ".scratchaddr";
/// What picks each word of an address.
const WORDS: [&str; 2] = ["&0xffffffff", ">>32"];

impl ClrxListing {
    pub(super) fn gallium(
        &self,
        out: &mut Pages<'_>,
        file: &[u8],
        target: Target,
    ) -> Result<(), ObjectError> {
        let binary = Binary { follows_symbols: true, ..Binary::read(file, self.llvm_version)? };
        let bits = if binary.elf.header.is_32_bit { 32 } else { 64 };
        *out += &format!(".gallium\n.gpu {}\n.{bits}bit\n", self.device_for(target)?.name);
        if let Some(data) =
            binary.elf.sections.iter().find(|it| it.name == ".rodata" && !it.bytes.is_empty())
        {
            *out += ".rodata\n";
            out.data(&data.bytes, INDENTS[0]);
        }
        out.extend(
            binary.module.driver_version().map(|version| format!(".driver_version {version}\n")),
        );
        if binary.llvm_version != 0 {
            *out += &format!(".llvm_version {}\n", binary.llvm_version);
        }
        let (text, ranges) = (&binary.elf.sections[binary.text], binary.code());
        let mut kernels: Vec<_> = binary.module.kernels.iter().zip(&ranges).collect();
        kernels.sort_by_key(|(kernel, _)| kernel.offset);
        let before =
            0..kernels.first().map_or(text.bytes.len(), |(kernel, _)| kernel.offset as usize);
        let isa = Isa::new(target).wave_size(WaveSize::W64);
        let word_of = |fixup: Fixup| {
            let name = binary.elf.symbols.name(fixup.referent.symbol()?);
            Some(WORDS[SCRATCH_SYMBOLS.iter().position(|&it| it == name)?])
        };
        let offsets = text.fixups.iter().filter_map(|it| word_of(it).and(Some(it.offset as usize)));
        let offsets: Vec<usize> = offsets.collect();
        if !offsets.is_empty() {
            *out += &format!(".scratchsym {SCRATCH}\n");
        }
        let mut code =
            self.code_in(isa, &text.bytes, ranges.iter().cloned().chain([before.clone()]));
        code.name_literals(offsets, move |offset| {
            Some([SCRATCH, text.fixups_in(offset as u64, 1).filter_map(word_of).last()?].concat())
        });
        self.gallium_kernels(out, &binary, target);
        *out += if text.bytes.is_empty() { "" } else { ".text\n" };
        code.write(out, isa, before);
        for (kernel, range) in kernels {
            code.reach(out, kernel.offset as usize);
            *out += &format!("{}:\n", name(&kernel.name));
            if range.start > kernel.offset as usize {
                self.record(out, &text.bytes[kernel.offset as usize..range.start], INDENTS[1]);
            }
            code.write(out, isa, range.clone());
        }
        code.finish(out);
        Ok(())
    }

    fn gallium_kernels(&self, out: &mut Pages<'_>, binary: &Binary, target: Target) {
        let mut kernels: Vec<_> =
            binary.module.kernels.iter().zip(binary.program_infos()).collect();
        // CLRX's files are in this order, and ours in that of the code.
        kernels.sort_by_key(|(kernel, _)| &kernel.name);
        for (kernel, info) in kernels {
            out.turn();
            *out += &format!(".kernel {}\n", name(&kernel.name));
            write_arguments(out, &kernel.arguments, INDENTS);
            let info = info.unwrap_or_default();
            if !self.has_settings() {
                write_entries(out, info, INDENTS);
                continue;
            }
            let (mut config, info, header) =
                (Config::default(), program_info(info, target), binary.header(kernel, target));
            config.add_program(&info, "");
            config.add_slips(&info, "");
            config.0.retain(|name, _| {
                binary.llvm_version >= LLVM_WITH_SPILLS || !name.starts_with("spilled")
            });
            if let Some(header) = &header {
                config.add_program(header, FOR_HEADER);
                config.add_slips(header, FOR_HEADER);
                config.add_header(header);
            }
            write_config(out, config, header.as_ref());
        }
    }
}
