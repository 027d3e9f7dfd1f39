//! Lists and assembles code objects.

use gfxisa_asm::{Assembler, Assembly, ObjectListing, Output};
use gfxisa_isa::Isa;

/// The container that a source describes, for the target that it states.
pub fn assemble(source: &str, output: Output) -> Result<Assembly, String> {
    let target = gfxisa_asm::stated_target(source).ok_or("the source states no target")?;
    Assembler::new(Isa::new(target))
        .output(output)
        .assemble(source)
        .map_err(|error| error.to_string())
}

/// Fails unless the listing of `file` assembles to it.
pub fn check_lossless(file: &[u8]) -> Result<(), String> {
    let listing = ObjectListing::new(file).map_err(|error| error.to_string())?.to_string();
    let again = assemble(&listing, Output::Container)?.code;
    match (0..file.len().max(again.len())).find(|&offset| file.get(offset) != again.get(offset)) {
        Some(offset) => Err(format!("another byte at {offset:#x}")),
        None => Ok(()),
    }
}

/// An offload bundle of these names and contents.
pub fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
    let mut offset =
        MAGIC.len() + 8 + entries.iter().map(|(name, _)| 24 + name.len()).sum::<usize>();
    let mut bytes = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    for (name, contents) in entries {
        bytes.extend(
            [offset, contents.len(), name.len()].map(|it| (it as u64).to_le_bytes()).concat(),
        );
        bytes.extend(name.as_bytes());
        offset += contents.len();
    }
    entries.iter().for_each(|(_, contents)| bytes.extend(*contents));
    bytes
}
