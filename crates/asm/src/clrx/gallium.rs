//! What both syntaxes' listings and the assembler share of a Gallium binary.

use gfxisa_core::containers::Glossary;
use gfxisa_isa::Target;
use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, GALLIUM_KINDS, GALLIUM_SEMANTICS};
use gfxisa_object::Descriptor;
use gfxisa_object::gallium::{Argument, LLVM_WITH_HEADERS, argument_offsets, program_info_size};

use super::ANYWHERE;
use super::config::{Builder, Config, Misfit, Usage};

/// How a value fills its further bytes, by `extends_sign`.
pub const EXTENSIONS: [&str; 2] = ["zext", "sext"];
const ENTRY_WORDS: usize = 2;

/// All that a kernel's records follow from, besides its settings.
#[derive(Clone, Copy)]
pub struct Recipe<'a> {
    pub target: Target,
    pub gfxip: [u32; 3],
    pub llvm_version: u32,
    pub arguments: &'a [Argument],
    pub usage: Usage,
    pub is_clrx: bool,
}

impl Recipe<'_> {
    /// The program info, and the header if the kernel has one.
    pub fn records(&self, config: &Config) -> Result<(Vec<u8>, Option<Descriptor>), Misfit> {
        let size = argument_offsets(self.arguments).last().map_or(0, |bytes| bytes.end);
        let defaults = &Config::for_header(self.gfxip, 0, size);
        let builder = Builder {
            config,
            target: self.target,
            usage: self.usage,
            defaults,
            masks_words: self.is_clrx,
        };
        let header = (self.llvm_version >= LLVM_WITH_HEADERS)
            .then(|| builder.header(&AMD_KERNEL_CODE_T, true));
        let header = header.transpose()?.map(|(header, _)| header);
        let info = builder.program_info(header.as_ref())?;
        Ok((info.bytes()[..program_info_size(self.llvm_version)].into(), header))
    }
}

/// Writes `.args`, with `indents` before that and before each argument.
pub fn write_arguments(out: &mut String, arguments: &[Argument], indents: [&str; 2]) {
    out.extend([indents[0], ".args\n"]);
    for &Argument { kind, size, target_size, target_alignment, extends_sign, semantic } in arguments
    {
        let name = |names: &Glossary, number: u32| {
            names.word(&number.to_string(), ANYWHERE).map_or(number.to_string(), String::from)
        };
        let (kind, semantic) = (name(&GALLIUM_KINDS, kind), name(&GALLIUM_SEMANTICS, semantic));
        let extension =
            EXTENSIONS.get(extends_sign as usize).map_or(extends_sign.to_string(), |&it| it.into());
        *out += &format!(
            "{}.arg {kind}, {size}, {target_size}, {target_alignment}, {extension}, {semantic}\n",
            indents[1]
        );
    }
}

/// Writes `.proginfo` likewise.
pub fn write_entries(out: &mut String, program_info: &[u8], indents: [&str; 2]) {
    out.extend([indents[0], ".proginfo\n"]);
    for entry in program_info.as_chunks().0.as_chunks::<ENTRY_WORDS>().0 {
        let [address, value] = entry.map(u32::from_le_bytes);
        *out += &format!("{}.entry {address:#010x}, {value:#010x}\n", indents[1]);
    }
}
