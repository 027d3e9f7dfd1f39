//! What `cargo xtask fuzz` has found, each with the smallest input of its kind.

use gfxisa_asm::{Assembler, Output};
use gfxisa_fuzz::container;

fn container(target: &str, source: &str) -> Vec<u8> {
    let mut assembler = Assembler::for_target(target).unwrap().output(Output::Container);
    assembler.assemble(source).unwrap().code
}

#[test]
fn control_characters_in_metadata_are_listed_as_data() {
    let source = ".hsa_code_object_version 2, 1
        .amd_amdgpu_hsa_metadata\nVersion: [1, 0]\nPrintf: [a??b]\n.end_amd_amdgpu_hsa_metadata";
    let clean = container("gfx803", source);
    let place = clean.windows(3).position(|it| it == b"a??").unwrap() + 1;
    for control in ["\x1b[", "\x18\x07", "\u{9b}", "\x7f\x0c"] {
        let mut file = clean.clone();
        file[place..][..2].copy_from_slice(control.as_bytes());
        assert!(container::comes_back(&file, container::FALLBACK).is_some());
    }
}

#[test]
fn every_bit_of_a_kernels_header_comes_back() {
    let source = ".hsa_code_object_version 2, 1\n.p2align 8\n.amdgpu_hsa_kernel k
        k: .amd_kernel_code_t\namd_code_version_major = 0x44434241\n.end_amd_kernel_code_t\ns_endpgm";
    for target in ["gfx601", "gfx900", "gfx1030"] {
        let clean = container(target, source);
        let start = clean.windows(4).position(|it| it == b"ABCD").unwrap();
        for place in start..start + 256 {
            let mut file = clean.clone();
            file[place] ^= 0xff;
            assert!(container::comes_back(&file, container::FALLBACK).is_some(), "{place}");
        }
    }
}

#[test]
fn a_gallium_binary_comes_back_with_any_byte_of_its_tables_changed() {
    let kernel = ".gallium\n.64bit\n.scratchsym scratch\n.kernel k\n.config\n.text\nk: .skip 256
        other: s_mov_b32 s8, scratch & 0xffffffff\n.section .AMDGPU.config";
    for version in [30800, 40000] {
        let clean = container("gfx601", &format!(".llvm_version {version}\n{kernel}"));
        // Small numbers name other sections, zero empties one, and 0x1a is the type of a kernel's symbol.
        let changes = |place| [0, 1, 2, 3, 4, 5, 0x1a].map(|value| (place, value));
        for (place, value) in (0..clean.len()).flat_map(changes) {
            let mut file = clean.clone();
            if std::mem::replace(&mut file[place], value) != 0 {
                container::comes_back(&file, container::FALLBACK);
            }
        }
        let labelled = format!(".llvm_version {version}\n{kernel}\n.long 1\ninside: .long 2");
        let file = container("gfx601", &labelled);
        assert!(container::comes_back(&file, container::FALLBACK).is_some());
    }
}

#[test]
fn a_loaders_relocation_of_any_kind_adds_no_table() {
    let clean = container("gfx900", "s_endpgm\n.data\nplace: .quad place");
    let relative = clean.windows(8).position(|it| it == 13u64.to_le_bytes()).unwrap();
    for kind in 0..16 {
        let mut file = clean.clone();
        file[relative] = kind;
        assert!(container::comes_back(&file, container::FALLBACK).is_some(), "{kind}");
    }
}
