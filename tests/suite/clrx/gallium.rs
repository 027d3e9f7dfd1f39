//! Gallium binaries: made, read, listed, edited and damaged.

use gfxisa_asm::{Assembler, ClrxListing, ObjectError, ObjectListing};
use gfxisa_isa::Target;
use gfxisa_object::elf::Referent;
use gfxisa_object::gallium::Binary;
use gfxisa_object::{AddressSpace, Container, Format};

use super::{assert_has, container, fixture};

const PITCAIRN: Target = Target::GFX601;
/// Each version of LLVM that matters, with whether the ELF file has 64 bits.
const KINDS: [(i64, i64); 4] = [(30_800, 0), (30_800, 1), (30_900, 1), (40_000, 1)];

fn build(source: &str, (llvm, wide): (i64, i64)) -> Vec<u8> {
    let assembly = container(source, &[("LLVM", llvm), ("WIDE", wide)]).unwrap();
    assert_eq!(assembly.warnings, []);
    assembly.code
}

fn file(kind: (i64, i64)) -> Vec<u8> {
    build(&fixture("gallium.s"), kind)
}

fn listing(file: &[u8]) -> String {
    ObjectListing::with_fallback(file, PITCAIRN).unwrap().to_string()
}

fn in_dialect(file: &[u8], config: bool) -> String {
    ClrxListing::default().chip(PITCAIRN).config(config).container(file).unwrap()
}

/// The offset and the symbol of each relocation.
fn relocations(file: &[u8]) -> Vec<(u64, String)> {
    let Binary { elf, text, .. } = Binary::read(file, None).unwrap();
    let name = |referent| {
        if let Referent::Symbol(it) = referent {
            elf.symbols.name(it).to_string()
        } else {
            String::new()
        }
    };
    elf.sections[text].fixups.iter().map(|fixup| (fixup.offset, name(fixup.referent))).collect()
}

#[test]
fn the_records_are_those_of_clrx() {
    // As clrxasm makes them of this source.
    assert_has(
        &in_dialect(&file(KINDS[0]), false),
        &[
            ".32bit",
            ".arg scalar, 2, 4, 4, sext, general",
            ".entry 0x0000b848, 0x008c0082",
            ".entry 0x0000b84c, 0x00020989",
            ".entry 0x0000b860, 0x00007000",
            ".entry 0x0000b848, 0x000f0004",
            "s_mov_b32 s21, .scratchaddr>>32",
        ],
    );
    assert_has(
        &in_dialect(&file(KINDS[3]), true),
        &[
            ".hsa_pgmrsrc2 0x00020991",
            ".workgroup_group_segment_size 1000",
            ".kernarg_segment_size 40",
            ".wavefront_sgpr_count 24",
            ".workitem_vgpr_count 10",
        ],
    );
}

#[test]
fn each_listing_assembles_to_the_same() {
    for file in KINDS.map(file) {
        let text = listing(&file);
        assert_has(
            &text,
            &[".floatmode 0xf0", ".vgprsnum 20", "s_mov_b32 s20, SCRATCH_RSRC_DWORD0@abs32@lo"],
        );
        assert!(!text.contains(".elf_patch") && !text.contains(".entry"), "{text}");
        assert_eq!(container(&text, &[]).unwrap().code, file);
        for config in [false, true] {
            let text = in_dialect(&file, config);
            assert_eq!(in_dialect(&container(&text, &[]).unwrap().code, config), text);
        }
    }
}

#[test]
fn one_edit_changes_the_program_info_and_the_header() {
    let text = listing(&file(KINDS[3]));
    let edited =
        text.replace(".localsize 1000", ".localsize 4096").replace(".vgprsnum 10", ".vgprsnum 33");
    assert_has(
        &in_dialect(&container(&edited, &[]).unwrap().code, true),
        &[
            ".localsize 4096",
            ".hsa_localsize 4096",
            ".workgroup_group_segment_size 4096",
            ".vgprsnum 36",
            ".hsa_vgprsnum 36",
            ".workitem_vgpr_count 33",
        ],
    );
}

#[test]
fn a_patch_moves_later_kernels_and_keeps_relocations() {
    for (kind, header) in [(KINDS[0], 0), (KINDS[3], 256)] {
        let file = file(kind);
        let names = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"].map(String::from);
        assert_eq!(
            relocations(&file),
            [(header + 4, names[0].clone()), (header + 12, names[1].clone())]
        );
        let code = ObjectListing::with_fallback(&file, PITCAIRN).unwrap().kernel("spill").unwrap();
        let longer = format!(".rept 100\ns_nop 0\n.endr\nv_mov_b32 v40, 0\n{code}");
        let patched =
            Assembler::for_target("Pitcairn").unwrap().patch(&file, "spill", &longer).unwrap();
        assert!(patched.warnings[0].message().contains("grants 12 `v` registers"));
        assert_eq!(
            relocations(&patched.code),
            [(header + 408, names[0].clone()), (header + 416, names[1].clone())]
        );
        let kernels = Binary::read(&patched.code, None).unwrap().module.kernels;
        assert_eq!(u64::from(kernels[1].offset), header + 768);
    }
}

#[test]
fn kernels_and_arguments_are_described() {
    let file = file(KINDS[0]);
    assert_eq!(ObjectListing::new(&file).unwrap_err(), ObjectError::NoTarget);
    assert_eq!(Container::read(&file).unwrap().kernels[0].lds_size, None);
    let found = Container::read_with_fallback(&file, PITCAIRN).unwrap();
    assert_eq!((found.format, found.is_32_bit), (Format::Gallium, true));
    let [spill, count] = &found.kernels[..] else { panic!("{found:?}") };
    assert_eq!(
        (spill.lds_size, spill.scratch_size, count.vector_registers),
        (Some(1024), Some(112), Some(20))
    );
    let arguments = spill.arguments.as_ref().unwrap();
    assert_eq!(arguments.iter().map(|it| it.offset).collect::<Vec<_>>(), [0, 8, 12, 16, 24, 28]);
    assert_eq!(arguments[2].address_space, Some(AddressSpace::Local));
    assert!(arguments[5].is_hidden());
}

#[test]
fn settings_that_do_not_fit_are_refused() {
    for (old, new, words) in [
        (".localsize 1000", ".localsize 40000", "at most 32768 bytes"),
        (".vgprsnum 20", ".vgprsnum 300", "0 to 256"),
        (".dims xy", ".dims xw", "`xyz`"),
        ("entry count", "", "no label"),
        ("scratch >> 32", "scratch + 4", "cannot add"),
        ("scratch >> 32", "scratch * 2", "cannot multiply"),
        ("scratch >> 32", "missing", "missing"),
    ] {
        let error = container(&fixture("gallium.s").replace(old, new), &[("LLVM", 0), ("WIDE", 0)])
            .unwrap_err();
        assert!(error.to_string().contains(words), "{new}: {error}");
    }
}

#[test]
fn asking_for_more_than_the_chip_has_gets_a_warning() {
    let text = listing(&file(KINDS[3]));
    for (old, new, words) in [
        (".localsize 1000", ".localsize 40000", "32768 bytes"),
        (".sgprsnum 24", ".sgprsnum 128", "scalar registers"),
    ] {
        let warnings = container(&text.replace(old, new), &[]).unwrap().warnings;
        assert!(warnings[0].message().contains(words), "{new}");
    }
}

#[test]
fn the_scratch_address_may_be_worked_on() {
    let source = fixture("gallium.s").replace("scratch >> 32", "(-scratch + 2*scratch) >> 32");
    assert_eq!(build(&source, KINDS[0]), file(KINDS[0]));
}

#[test]
fn kernels_are_listed_by_name_whatever_that_is() {
    let source = r#".gallium; .gpu Pitcairn; .kernel z; .kernel "a\\b\303\251"
        .text; z: s_endpgm; .p2align 8; "a\\b\303\251": s_endpgm"#;
    let text = in_dialect(&build(source, KINDS[0]), false);
    let kernels: Vec<_> = text.lines().filter(|line| line.starts_with(".kernel")).collect();
    assert_eq!(kernels, [r#".kernel "a\\b\303\251""#, ".kernel z"]);
    // Without settings, as clrxasm makes it.
    assert_has(&text, &[".entry 0x0000b848, 0x000c0000", ".entry 0x0000b84c, 0x00001788"]);
    assert_eq!(in_dialect(&build(&text, KINDS[0]), false), text);
}

#[test]
fn a_relocation_holds_clrxs_word_until_it_is_filled_in() {
    let file = file(KINDS[0]);
    let Binary { elf, text, .. } = Binary::read(&file, None).unwrap();
    assert_eq!(elf.sections[text].bytes[4..8], [4, 0, 0, 0]);
    assert_has(&listing(&file), &[".reloc_fill 0x00000004"]);
}

#[test]
fn the_first_kernel_may_have_any_name() {
    for name in [r"a\nb", &"k".repeat(5000)] {
        let source = format!(".gallium; .gpu Pitcairn; .kernel \"{name}\"; .text; \"{name}\":");
        let file = build(&source, KINDS[0]);
        assert!(Container::read(&file).unwrap().kernel(&name.replace(r"\n", "\n")).is_some());
        assert_eq!(container(&listing(&file), &[]).unwrap().code, file);
    }
}

#[test]
fn a_damaged_file_gets_an_error_or_comes_back_whole() {
    let mut random = fastrand::Rng::with_seed(7);
    for whole in [file(KINDS[0]), file(KINDS[3])] {
        for length in (20..whole.len()).step_by(41) {
            let error = ObjectListing::with_fallback(&whole[..length], PITCAIRN).unwrap_err();
            assert!(error.to_string().contains("at offset 0x"), "{length}: {error}");
        }
        for _ in 0..300 {
            let (mut file, place) = (whole.clone(), random.usize(..whole.len()));
            file[place] ^= 1 << random.u8(..8);
            let _ = (
                Container::read(&file),
                ClrxListing::default().config(true).chip(PITCAIRN).container(&file),
            );
            if let Ok(listing) = ObjectListing::with_fallback(&file, PITCAIRN) {
                let again =
                    container(&listing.to_string(), &[]).map(|assembly| assembly.code == file);
                assert_eq!(again.map_err(|error| error.to_string()), Ok(true), "byte {place}");
            }
        }
    }
}
