//! Binaries of Mesa's Gallium driver. No part of the stable interface.

mod layout;
mod module;
mod summary;

use std::borrow::Cow;

use std::ops::Range;

use gfxisa_isa::Target;
use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, GALLIUM_PROGRAM_INFO, GALLIUM_VERSIONS};
pub use layout::{header, lay_out};
pub use module::{Argument, Kernel, Module, Part, argument_offsets, is_module};

use crate::elf::{Elf, Place, abi};
use crate::facts::number_in;
use crate::hsa::descriptor::ENTRY;
use crate::{Descriptor, Error};

/// The section with each kernel's program info.
pub const CONFIG_SECTION: &str = ".AMDGPU.config";
/// The symbols for the two words of the scratch buffer's address.
pub const SCRATCH_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];
/// From this version of LLVM on, the program info counts spilled registers.
pub const LLVM_WITH_SPILLS: u32 = number_in(&GALLIUM_VERSIONS, "llvm_with_spills");
/// From this one on, an `amd_kernel_code_t` stands before each kernel's code.
pub const LLVM_WITH_HEADERS: u32 = number_in(&GALLIUM_VERSIONS, "llvm_with_headers");
/// From this version of Mesa on, the ELF file's part has another type.
pub const MESA_WITH_EXECUTABLES: u32 = number_in(&GALLIUM_VERSIONS, "mesa_with_executables");

/// The bytes of the program info that a version of LLVM writes for a kernel.
pub fn program_info_size(llvm_version: u32) -> usize {
    let spills = GALLIUM_PROGRAM_INFO.fields.iter().find(|it| it.name == "spilled_sgprs_address");
    let short = spills.filter(|_| llvm_version < LLVM_WITH_SPILLS);
    short.map_or(GALLIUM_PROGRAM_INFO.bytes, |field| field.start as usize / 8)
}

/// A file that was read.
#[derive(Clone, Debug)]
pub struct Binary {
    /// What stands around the ELF file.
    pub module: Module,
    /// That file.
    pub elf: Elf,
    /// The section of the code.
    pub text: usize,
    /// The symbol of each kernel.
    pub symbols: Vec<usize>,
    /// The version of LLVM that wrote it, as far as that matters: 0 or one of the constants here.
    pub llvm_version: u32,
    /// Whether the program info is in the order of the symbols, and not in that of the code. Mesa
    /// and LLVM use the latter, and CLRX the former.
    pub follows_symbols: bool,
}

impl Binary {
    /// Reads a file. Without `llvm_version`, its contents show which wrote it.
    pub fn read(file: &[u8], llvm_version: Option<u32>) -> Result<Self, Error> {
        let (module, inner) = Module::read(file)?;
        let within = |error: Error| match error {
            Error::Damaged { structure, offset, cause } => Error::Damaged {
                structure,
                offset: offset.saturating_add(inner.start as u64),
                cause,
            },
            other => other,
        };
        let elf = Elf::read_exactly(&file[inner.clone()]).map_err(within)?;
        let fault = |cause: String| Error::damaged("the ELF file", inner.start as u64, cause);
        if elf.header.kind != abi::ET_REL {
            return Err(fault("it is not relocatable".into()));
        }
        if elf.sections.iter().any(|it| it.name == CONFIG_SECTION && it.kind != abi::SHT_PROGBITS) {
            return Err(fault(format!("its `{CONFIG_SECTION}` holds no data")));
        }
        let text = elf.sections.iter().position(|section| section.name == ".text");
        let text = text.ok_or_else(|| fault("it has no `.text`".into()))?;
        let places = elf
            .symbols
            .named()
            .enumerate()
            .filter_map(|(index, (name, it))| Some(((name, it.place()?), index)));
        let places: foldhash::HashMap<(Cow<'_, str>, Place), usize> = places.collect();
        let symbol = |kernel: &Kernel| {
            let found = places.get(&(
                Cow::from(&kernel.name),
                Place { section: text, offset: kernel.offset.into() },
            ));
            let found =
                found.filter(|_| u64::from(kernel.offset) <= elf.sections[text].bytes.len() as u64);
            found.copied().ok_or_else(|| {
                fault(format!(
                    "no symbol {:?} stands at offset {:#x} of its code",
                    kernel.name, kernel.offset
                ))
            })
        };
        let symbols: Vec<usize> = module.kernels.iter().map(symbol).collect::<Result<_, _>>()?;
        if symbols.iter().collect::<foldhash::HashSet<_>>().len() != symbols.len() {
            return Err(Error::damaged("the list of kernels", 0, "a kernel stands in it twice"));
        }
        let follows_symbols =
            elf.sections.iter().any(|it| it.name == ".comment" && it.bytes.starts_with(b"CLRX"));
        let mut binary = Self { module, elf, text, symbols, llvm_version: 0, follows_symbols };
        binary.llvm_version = binary.version(llvm_version);
        Ok(binary)
    }

    fn version(&self, stated: Option<u32>) -> u32 {
        let has_spills =
            self.program_infos().iter().flatten().any(|it| it.len() == GALLIUM_PROGRAM_INFO.bytes);
        let is_header = |code: &[u8]| {
            let fields = AMD_KERNEL_CODE_T.fields.iter();
            let mut signs = fields.filter(|it| [ENTRY, "amd_machine_kind"].contains(&it.name));
            signs.all(|field| field.get(code) == field.default)
        };
        let text = &self.elf.sections[self.text];
        let mut starts = self
            .module
            .kernels
            .iter()
            .map(|it| text.slice(it.offset.into(), AMD_KERNEL_CODE_T.bytes));
        let has_headers = starts.all(|start| {
            start.is_some_and(|code| {
                stated.map_or_else(|| is_header(code), |it| it >= LLVM_WITH_HEADERS)
            })
        });
        match (has_spills, has_headers) {
            (true, true) => LLVM_WITH_HEADERS,
            (true, false) => LLVM_WITH_SPILLS,
            (false, _) => 0,
        }
    }

    /// The word that each relocation holds until the driver fills it in, or 0 if they differ.
    pub fn relocation_fill(&self) -> u32 {
        let mut words = self.elf.sections.iter().flat_map(|section| {
            let word = |at: u64| section.bytes.get(at as usize..)?.first_chunk().copied();
            section.fixups.iter().map(move |fixup| word(fixup.offset))
        });
        let first = words.next().flatten().filter(|&first| words.all(|word| word == Some(first)));
        first.map_or(0, u32::from_le_bytes)
    }

    /// The section of the program info.
    pub fn config_section(&self) -> Option<usize> {
        self.elf.sections.iter().position(|section| section.name == CONFIG_SECTION)
    }

    /// Each kernel's program info. Every global symbol has an equal share of the section.
    pub fn program_infos(&self) -> Vec<Option<&[u8]>> {
        let globals =
            self.elf.symbols.iter().enumerate().filter(|(_, it)| it.binding == abi::STB_GLOBAL);
        let mut globals: Vec<(usize, Place)> = globals
            .filter_map(|(index, it)| {
                Some((index, it.place().filter(|it| it.section == self.text)?))
            })
            .collect();
        if !self.follows_symbols {
            globals.sort_by_key(|&(_, place)| place);
        }
        let all =
            self.config_section().map_or(&[][..], |section| &self.elf.sections[section].bytes);
        let shares = all.chunks_exact((all.len() / globals.len().max(1)).max(1));
        let shares: foldhash::HashMap<usize, &[u8]> =
            globals.iter().map(|it| it.0).zip(shares).collect();
        self.symbols.iter().map(|symbol| shares.get(symbol).copied()).collect()
    }

    /// The header of a kernel, if it has one.
    pub fn header(&self, kernel: &Kernel, target: Target) -> Option<Descriptor> {
        let bytes =
            self.elf.sections[self.text].slice(kernel.offset.into(), AMD_KERNEL_CODE_T.bytes)?;
        (self.llvm_version >= LLVM_WITH_HEADERS)
            .then(|| Descriptor::new(&AMD_KERNEL_CODE_T, target, bytes))
    }

    /// Where each kernel's instructions lie: after its header, and up to the next kernel.
    pub fn code(&self) -> Vec<Range<usize>> {
        let mut starts: Vec<usize> =
            self.module.kernels.iter().map(|it| it.offset as usize).collect();
        starts.sort_unstable();
        let skip = if self.llvm_version >= LLVM_WITH_HEADERS { AMD_KERNEL_CODE_T.bytes } else { 0 };
        let own = |kernel: &Kernel| {
            let entry = kernel.offset as usize + skip;
            let next = starts.get(starts.partition_point(|&start| start <= kernel.offset as usize));
            entry..next.map_or(self.elf.sections[self.text].bytes.len(), |&next| next.max(entry))
        };
        self.module.kernels.iter().map(own).collect()
    }
}

/// Makes each relocation of `elf` hold `word`.
pub fn fill_relocations(elf: &mut Elf, word: u32) {
    elf.sections.edit_where(
        |section| !section.fixups.is_empty(),
        |section| {
            let fixups = std::mem::take(&mut section.fixups);
            fixups
                .iter()
                .for_each(|fixup| _ = section.overwrite(fixup.offset, &word.to_le_bytes()));
            section.fixups = fixups;
        },
    );
}

/// Program info of either size as a record.
pub fn program_info(bytes: &[u8], target: Target) -> Descriptor {
    let mut record = Descriptor::with_defaults(&GALLIUM_PROGRAM_INFO, target);
    record.bytes_mut().iter_mut().zip(bytes).for_each(|(own, &byte)| *own = byte);
    record
}
