//! The notes of an OpenCL 2.0 binary's inner file, and what they tell of its driver.

use gfxisa_isa::containers::OPENCL2_NOTES;

use super::{FULL_HEADERS, INNER_FILES, PRO_DRIVERS};
use crate::driver::{Binary, KernelList, number_of};
use crate::elf::note::Note;
use crate::elf::{Elf, abi};
use crate::hsa::notes::{ISA_VERSION, IsaVersion, Kind};

const PRO_OPTIONS: &str = "pro_options";

/// The notes of `elf`, which was read from `file`.
fn all<'a>(elf: &Elf, file: &'a [u8]) -> impl Iterator<Item = Note<'a>> {
    let sections = elf.sections.each().filter(|section| section.kind == abi::SHT_NOTE);
    sections.flat_map(|section| Note::all(section.bytes_in(file))).map(|(_, note)| note)
}

pub fn gfxip(elf: &Elf, file: &[u8]) -> Option<[u32; 3]> {
    let mut notes = all(elf, file).filter(|note| Kind::of(note) == Some(ISA_VERSION));
    notes.find_map(|note| IsaVersion::read(note.body)).map(|it| it.numbers)
}

/// The first driver that writes such a file.
pub fn era(elf: &Elf, file: &[u8]) -> u32 {
    let slots = elf.layout.iter().flat_map(|layout| &layout.slots);
    let pro_options = pieces(PRO_OPTIONS).concat();
    match () {
        () if all(elf, file).any(|note| note.body == pro_options) => PRO_DRIVERS[0],
        () if slots.into_iter().any(|slot| slot.linkage().is_headless) => INNER_FILES,
        () => FULL_HEADERS,
    }
}

/// The pieces of the body of the note that the spec has under `key`.
fn pieces(key: &str) -> Vec<Vec<u8>> {
    let bytes = |piece: &&str| match piece.strip_prefix("0x") {
        Some(digits) => hex::decode(digits).unwrap_or_default(),
        None => piece.as_bytes().into(),
    };
    OPENCL2_NOTES.words(key, u128::MAX).iter().skip(1).map(bytes).collect()
}

pub fn write(binary: &Binary<'_, impl KernelList>) -> Vec<u8> {
    let driver = binary.platform.driver;
    let sized = |stem: &str| format!("{stem}_{}", binary.platform.address_size() * 8);
    let options = if PRO_DRIVERS.contains(&driver) { PRO_OPTIONS.into() } else { sized("options") };
    let rest = match driver {
        ..FULL_HEADERS => [sized("old_options"), "old_isa".into(), sized("old_producer")],
        _ => ["isa".into(), "producer".into(), options],
    };
    let [major, minor, stepping] = binary.platform.gfxip();
    let version =
        [major, binary.revision[0].unwrap_or(minor), binary.revision[1].unwrap_or(stepping)];
    let note = |key: String| {
        let (kind, mut body) = (number_of(&OPENCL2_NOTES, &key).unwrap_or(0), pieces(&key));
        let empty = Note { owner: b"AMD\0", kind, body: &[] };
        if Kind::of(&empty) == Some(ISA_VERSION) {
            body.insert(1, version.map(u32::to_le_bytes).concat());
        }
        Note { body: &body.concat(), ..empty }.to_bytes()
    };
    ["version".into(), sized("model")].into_iter().chain(rest).flat_map(note).collect()
}
