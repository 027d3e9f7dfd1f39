//! Catalyst and OpenCL 2.0 binaries: made, read, listed, edited and damaged.

use gfxisa_asm::{Assembler, ClrxListing, ObjectListing};
use gfxisa_isa::Isa;
use gfxisa_object::driver::{Area, Binary, Part};
use gfxisa_object::{
    Access, AddressSpace, ArgumentType, Chip, CodeObject, Container, Error, Format, Scalar,
};
use gfxisa_tests::objects::check_lossless;
use rayon::prelude::*;

use super::{assert_has, container, fixture};
use crate::assert_none;

/// A fixture, a driver's version, and 1 for 64 bits.
type Kind = (&'static str, i64, i64);

const CATALYST: Kind = ("catalyst.s", 191_205, 0);
const OPENCL2: Kind = ("opencl2.s", 223_600, 1);

fn build(source: &str, (_, driver, wide): Kind) -> Vec<u8> {
    let assembly = container(source, &[("DRIVER", driver), ("WIDE", wide)]).unwrap();
    assert_eq!(assembly.warnings, []);
    assembly.code
}

fn file(kind: Kind) -> Vec<u8> {
    build(&fixture(kind.0), kind)
}

/// Each fixture in both widths, for each driver that changed its format.
fn kinds() -> Vec<Kind> {
    let catalyst =
        [101_600, 112_402, 134_805, 144_505, 164_205, 191_205].map(|it| (CATALYST.0, it));
    let opencl2 = [180_005, 191_205, 200_406, 203_603, 223_600, 258_000].map(|it| (OPENCL2.0, it));
    let all = catalyst.into_iter().chain(opencl2);
    all.flat_map(|(name, driver)| [0, 1].map(|wide| (name, driver, wide))).collect()
}

fn listing(file: &[u8]) -> String {
    ObjectListing::new(file).unwrap().to_string()
}

fn again(listing: &str) -> Vec<u8> {
    container(listing, &[]).unwrap().code
}

fn in_dialect(file: &[u8], config: bool) -> String {
    ClrxListing::default().config(config).container(file).unwrap()
}

/// The word at `offset` of one of the first kernel's records.
fn record_word(file: &[u8], part: Part, offset: usize) -> u32 {
    let binary = Binary::read(file, None).unwrap();
    let record = binary.kernels[0].records.get(part).unwrap();
    u32::from_le_bytes(record[offset..][..4].try_into().unwrap())
}

#[test]
fn a_kernel_goes_on_in_its_note_whatever_came_between() {
    let (start, other) =
        (".amd\n.gpu Fiji\n.kernel a\n.config\n.proginfo\n", ".kernel b\n.config\n");
    let rest = ".kernel a\n.entry 1, 2\n.condout 3\n";
    let file = again(&[start, other, rest].concat());
    assert_eq!(file, again(&[start, rest, other].concat()));
    assert_eq!([20, 24, 48].map(|offset| record_word(&file, Part::Notes, offset)), [1, 2, 3]);
}

#[test]
fn the_bytes_are_those_of_clrx() {
    // The sums of what clrxasm makes of the fixtures.
    for (kind, expected) in [(CATALYST, 0xba02_2b60), (OPENCL2, 0xdcc5_1df0)] {
        let sum = file(kind)
            .iter()
            .fold(0u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
        assert_eq!(sum, expected, "{kind:?}");
    }
}

#[test]
fn each_listing_assembles_to_the_same() {
    for kind in kinds() {
        let file = file(kind);
        let text = listing(&file);
        assert_has(
            &text,
            &[".cws 16, 4, 1", ".vgprsnum 10", ".localsize 1024", "ds_write_b32 v0, v1"],
        );
        assert!(
            [".elf_", ".amend", ".metadata"].iter().all(|word| !text.contains(word)),
            "{kind:?}\n{text}"
        );
        assert_eq!(again(&text), file, "{kind:?}");
        for config in [false, true] {
            let text = in_dialect(&file, config);
            assert_eq!(in_dialect(&again(&text), config), text, "{kind:?}");
        }
    }
}

#[test]
fn an_edit_gives_the_binary_of_the_edited_source() {
    let edit = |text: &str| {
        let text = text.replace(".localsize 1024", ".localsize 4096");
        text.replace(".vgprsnum 10", ".vgprsnum 33").replace(".sgprsnum 22", ".sgprsnum 70")
    };
    for kind in kinds() {
        let edited = again(&edit(&listing(&file(kind))));
        assert_eq!(edited, build(&edit(&fixture(kind.0)), kind), "{kind:?}");
        let kernel = &Container::read(&edited).unwrap().kernels[0];
        assert_eq!((kernel.lds_size, kernel.vector_registers), (Some(4096), Some(33)), "{kind:?}");
    }
}

#[test]
fn constants_keep_the_name_that_another_driver_gives_them() {
    let renamed = |mut file: Vec<u8>| {
        let digit = file.windows(8).position(|it| matches!(it, b"0_global" | b"2_global")).unwrap();
        file[digit] ^= b'0' ^ b'2';
        file
    };
    for kind in [(CATALYST.0, 112_402, 1), CATALYST] {
        let file = renamed(file(kind));
        let text = listing(&file);
        assert!(!text.contains(".rest") && !text.contains(".elf_patch"), "{text}");
        assert_eq!(again(&text), file);
        let edited = again(&text.replace(".globaldata\n", ".globaldata\n.long 1\n"));
        let source = fixture(kind.0).replace(".int 2, 3", ".int 1, 2, 3");
        assert_eq!(edited, renamed(build(&source, kind)));
    }
}

/// A driver's compiler counts a kernel's local memory in `PGM_RSRC2` too. CLRX's configuration drops
/// that, and the rebuilt kernel has none.
#[test]
fn local_memory_is_not_lost() {
    let setup = |file: &[u8]| {
        let word = |offset: usize| record_word(file, Part::Setup, offset);
        // The blocks of 512 bytes in `PGM_RSRC2`, and the bytes of the group segment.
        (word(52) >> 15 & 0x1ff, word(64))
    };
    let source = fixture(OPENCL2.0).replace("Bonaire", "Ellesmere");
    let file = build(
        &source.replace(".localsize 1024", ".localsize 4096; .localsize_in_pgmrsrc2"),
        OPENCL2,
    );
    assert_eq!(setup(&file), (8, 4096));
    let text = listing(&file);
    assert_eq!(again(&text), file);
    assert_eq!(setup(&again(&text.replace(".localsize 4096", ".localsize 8192"))), (16, 8192));
    assert_eq!(setup(&again(&in_dialect(&file, true))), (8, 4096));
}

#[test]
fn without_a_version_the_driver_is_one_that_knows_the_chip() {
    for chip in ["Bonaire", "Fiji", "Ellesmere", "Baffin", "GFX900"] {
        let file =
            again(&format!(".amdcl2\n.gpu {chip}\n.64bit\n.kernel k\n.config\n.text\ns_endpgm"));
        assert_has(&in_dialect(&file, true), &[&format!(".gpu {chip}")]);
    }
}

#[test]
fn an_hsa_configuration_lists_the_same_again() {
    let list = |file: &[u8]| ClrxListing::default().hsa_config(true).container(file).unwrap();
    let text = list(&file(OPENCL2));
    assert_has(&text, &[".hsaconfig", ".workgroup_group_segment_size 1024"]);
    assert_eq!(list(&again(&text)), text);
}

#[test]
fn an_amendment_holds_until_its_setting_changes() {
    let amendments = ".amend metadata, \"memory:hwlocal\", from=\"1024\", to=\"1000\"";
    let text = listing(&file(CATALYST)).replacen(
        ".localsize 1024",
        &format!(".localsize 1024\n{amendments}"),
        1,
    );
    let amended = again(&text);
    assert_ne!(amended, file(CATALYST));
    check_lossless(&amended).unwrap();
    let larger = again(&text.replace(".localsize 1024", ".localsize 2048"));
    assert!(!listing(&larger).contains(".amend"));
}

#[test]
fn a_patch_of_any_length_moves_later_kernels_and_relocations() {
    for kind in kinds() {
        let file = file(kind);
        let whole = ObjectListing::new(&file).unwrap();
        let assembler = Assembler::new(Isa::new(whole.target()));
        let code = whole.kernel("gather").unwrap().to_string();
        let padding = ".rept 100\ns_nop 0\n.endr\n";
        let longer = assembler.patch(&file, "gather", &format!("{padding}{code}")).unwrap().code;
        let source = fixture(kind.0).replacen(".text\n", &format!(".text\n{padding}"), 1);
        assert_eq!(longer, build(&source, kind), "{kind:?}");
        assert_eq!(assembler.patch(&longer, "gather", &code).unwrap().code, file, "{kind:?}");
        let greedy = assembler.patch(&file, "gather", "v_mov_b32 v40, 0\ns_endpgm").unwrap();
        assert!(greedy.warnings[0].message().contains("grants 12 `v` registers"), "{kind:?}");
    }
}

#[test]
fn samplers_and_relocations_have_names() {
    assert_has(
        &listing(&file(OPENCL2)),
        &[".sampler 0x15", ".samplerreloc sampler_0, 0", "s_mov_b32 s1, .Lconstants_0008@abs32@hi"],
    );
}

#[test]
fn kernels_and_arguments_are_described() {
    for (kind, format, hidden) in [(CATALYST, Format::Catalyst, 0), (OPENCL2, Format::OpenCl2, 6)] {
        let found = Container::read(&file(kind)).unwrap();
        assert_eq!((found.format, found.is_32_bit), (format, kind.2 == 0));
        let arguments = found.kernels[0].arguments.as_ref().unwrap();
        let [count, input, tile, options, picture, spare] = &arguments[hidden..] else {
            panic!("{arguments:?}")
        };
        assert_eq!(
            (count.value_type, count.size),
            (Some(ArgumentType::Number(Scalar::UInt, 1)), 4)
        );
        assert_eq!((input.name.as_deref(), input.is_used), (Some("input"), Some(true)));
        assert!(input.qualifiers.is_const && input.qualifiers.is_restrict);
        assert_eq!(
            (input.value_type, tile.address_space),
            (Some(ArgumentType::Pointer), Some(AddressSpace::Local))
        );
        assert_eq!((options.type_name.as_deref(), options.size), (Some("options_t"), 24));
        assert_eq!((picture.access, picture.resource), (Some(Access::WriteOnly), Some(3)));
        assert_eq!(spare.pointee, Some(ArgumentType::Number(Scalar::Int, 1)));
    }
}

#[test]
fn an_edit_of_the_local_size_reaches_a_stated_word() {
    let text =
        in_dialect(&file(OPENCL2), true).replacen(".useargs", ".useargs; .pgmrsrc2 2 << 15", 1);
    let edited = again(&text.replace(".localsize 1024", ".localsize 8192"));
    assert_eq!(record_word(&edited, Part::Setup, 52) >> 15 & 0x1ff, 16);
}

#[test]
fn a_kernel_with_records_as_data_but_no_setup_gets_a_warning() {
    for (format, setup, count) in
        [("amdcl2", "", 1), ("amdcl2", ".setup\n.skip 256\n", 0), ("amd", "", 0)]
    {
        let source = format!(
            ".format {format}\n.gpu Fiji\n.kernel k\n.metadata\n.long 1\n{setup}.text\ns_endpgm"
        );
        let assembler = gfxisa_asm::Assembler::for_target("Fiji").unwrap();
        let built = assembler.output(gfxisa_asm::Output::Container).assemble(&source).unwrap();
        let warnings = built.warnings.iter().filter(|it| it.message().contains("no `.setup`"));
        assert_eq!(warnings.count(), count, "{source}");
    }
}

#[test]
fn a_kernel_without_a_configuration_gets_the_usual_one() {
    for format in ["amd", "amdcl2"] {
        let source =
            format!(".format {format}\n.gpu Bonaire\n.kernel k\nv_mov_b32 v6, 0\ns_endpgm");
        let kernel = &Container::read(&again(&source)).unwrap().kernels[0];
        assert_eq!((kernel.code_size, kernel.vector_registers), (8, Some(7)), "{format}");
    }
    let bare = again(".format amd\n.gpu Bonaire\n.verbatim\n.kernel k\ns_endpgm");
    assert_eq!(Container::read(&bare).unwrap().kernels[0].vector_registers, None);
    check_lossless(&bare).unwrap();
}

#[test]
fn a_catalyst_binary_has_a_real_driver_and_the_chip_of_its_metadata() {
    for chip in ["Stoney", "Dummy", "Ellesmere", "Horse"] {
        let file = again(&format!(".format amd\n.gpu {chip}\n.kernel k\n.config\ns_endpgm"));
        let found = Container::read(&file).unwrap();
        assert_eq!((found.chip, found.driver_version), (Some(chip), Some(191_205)));
        assert!(!listing(&file).contains(".amend"), "{chip}");
    }
}

#[test]
fn a_named_chip_settles_what_an_opencl2_binary_leaves_open() {
    let file = again(".format amdcl2\n.gpu GFX804\n.driver_version 244200\n.kernel k\ns_endpgm");
    // The first has the file's number in a later driver, and the second in none.
    for (name, found, driver) in [
        ("Ellesmere", "Ellesmere", 234_800),
        ("Tonga", "Tonga", 223_600),
        ("gfx803", "GFX804", 223_600),
        ("Vega10", "GFX804", 223_600),
    ] {
        let chip: Chip = name.parse().unwrap();
        let container = Container::read_with_fallback(&file, chip).unwrap();
        assert_eq!((container.chip, container.driver_version), (Some(found), Some(driver)));
        let text = ObjectListing::with_fallback(&file, chip).unwrap().to_string();
        assert_has(&text, &[&format!(".gpu {found}")]);
        assert_eq!(again(&text), file, "{name}");
    }
}

#[test]
fn the_first_driver_with_data_pads_it_before_the_code() {
    let constants = |more: &str| {
        let file = again(&format!(
            ".format amdcl2\n.gpu Bonaire\n{more}\n.globaldata\n.long 1\n.rwdata\n.long 2\n.bssdata\n.skip 12"
        ));
        check_lossless(&file).unwrap();
        let areas = Binary::read(&file, None).unwrap().areas;
        assert_eq!(areas[&Area::Zeros].alignment, 8);
        areas[&Area::Constants].bytes.len()
    };
    assert_eq!(constants(".driver_version 191205"), 256 - 4 - 12);
    assert_eq!(constants(".driver_version 191205\n.verbatim"), 4);
    assert_eq!(constants(".driver_version 200406"), 4);
}

#[test]
fn a_stub_follows_an_hsa_configuration() {
    let file = again(
        ".amdcl2\n.gpu Bonaire\n.driver_version 180005\n.kernel k\n.hsaconfig\n.vgprsnum 40\n.localsize 512\n.text\ns_endpgm",
    );
    // Its vector registers and its local memory.
    assert_eq!([8, 0xa0c].map(|offset| record_word(&file, Part::Stub, offset)), [40, 512]);
}

#[test]
fn a_reader_of_code_objects_names_another_format() {
    let error = CodeObject::read(&file(CATALYST)).unwrap_err();
    assert_eq!(error, Error::OtherFormat(Format::Catalyst));
}

#[test]
fn a_binary_for_a_cpu_is_refused() {
    const X86: u16 = 2004;
    let mut file = file(CATALYST);
    file[18..20].copy_from_slice(&X86.to_le_bytes());
    assert!(Container::read(&file).unwrap_err().to_string().contains("x86"));
    assert!(ObjectListing::new(&file).unwrap_err().to_string().contains("x86"));
}

#[test]
fn what_a_format_cannot_hold_is_refused() {
    for (kind, old, new, words) in [
        (CATALYST, ".vgprsnum 10", ".vgprsnum 300", "0 to 256"),
        (CATALYST, ".localsize 1024", ".localsize 70000", "at most 32768"),
        (CATALYST, ".globaldata", ".bss", "only constant data"),
        (CATALYST, "count, uint", "count, unit", "expected a type"),
        (OPENCL2, ".driver_version DRIVER", ".driver_version 180005", "191205"),
        (OPENCL2, "samplerreloc 16, 0", "samplerreloc 16, 1", "sampler 1"),
        (OPENCL2, "total & ", "missing & ", "missing"),
        (CATALYST, ".arg count", ".arg \"a:b\"", "cannot hold the ':'"),
        (CATALYST, "sample*", "x\\n;cws:1:2:3", "cannot hold the '\\n'"),
        (CATALYST, ".kernel idle", ".kernel \"a\\nb\"", "cannot hold the '\\n'"),
        (OPENCL2, ".arg count", ".arg \"a\\0b\"", "cannot hold the '\\0'"),
        (OPENCL2, ".kernel idle", ".kernel \"a\\0b\"", "zero byte"),
        (OPENCL2, ".kernel idle", ".kernel \"\"", "cannot be empty"),
        (OPENCL2, ".arg count", ".arg tile", "are called \"tile\""),
        (CATALYST, ".useconstdata", ".useargs", "`.format amdcl2`"),
        (OPENCL2, ".useargs", ".userdata 0, 0, 0, 0", "`.format amd`"),
        (OPENCL2, ".localsize", ".localsiz", "did you mean `.localsize`"),
    ] {
        let symbols = [("DRIVER", kind.1), ("WIDE", kind.2)];
        let error = container(&fixture(kind.0).replace(old, new), &symbols).unwrap_err();
        assert!(error.to_string().contains(words), "{new}: {error}");
    }
}

/// Runs `trial` with many seeds on each of a few files.
fn fuzz(trial: fn(&[u8], &mut fastrand::Rng) -> Result<(), String>) {
    const TRIALS: u64 = 150;
    let files = [CATALYST, OPENCL2, (OPENCL2.0, 180_005, 1)].map(file);
    let faults = (0..TRIALS).into_par_iter().filter_map(|seed| {
        let file = &files[seed as usize % files.len()];
        let outcome = std::panic::catch_unwind(|| trial(file, &mut fastrand::Rng::with_seed(seed)));
        Some(format!("seed {seed}: {}", outcome.unwrap_or(Err("panic".into())).err()?))
    });
    assert_none(faults.collect::<Vec<_>>());
}

#[test]
fn a_damaged_file_gets_an_error_or_comes_back_whole() {
    fuzz(|whole, random| {
        assert!(ObjectListing::new(&whole[..random.usize(..whole.len())]).is_err());
        let (mut file, place) = (whole.to_vec(), random.usize(..whole.len()));
        file[place] = random.choice([0xff, file[place] ^ 1 << random.clone().u8(..8)]).unwrap();
        let _ =
            (Container::read(&file), ClrxListing::default().config(random.bool()).container(&file));
        ObjectListing::new(&file)
            .map_or(Ok(()), |_| check_lossless(&file))
            .map_err(|fault| format!("byte {place}: {fault}"))
    });
}

#[test]
fn a_damaged_listing_gets_an_error_or_gives_a_binary() {
    fuzz(|file, random| {
        let text = if random.bool() { listing(file) } else { in_dialect(file, random.bool()) };
        let mut words: Vec<&str> = text.split_inclusive([' ', '\n', ',', '=']).collect();
        let (place, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
        words[place] = random
            .choice([other, other, "", "\n", "0\n", "0xffffffff\n", "0xffffffff,", "é"])
            .unwrap();
        match gfxisa_tests::objects::assemble(&words.concat(), gfxisa_asm::Output::Container) {
            Ok(assembly) if ObjectListing::new(&assembly.code).is_ok() => {
                check_lossless(&assembly.code)
            }
            _ => Ok(()),
        }
    });
}

#[test]
fn a_file_comes_back_with_any_byte_cleared() {
    for clean in [CATALYST, OPENCL2].map(file) {
        // Of a long run of bytes, as in text and code, the first will do.
        let starts_run = |&place: &usize| clean[place] != 0 && clean[place - 1] == 0;
        (1..clean.len()).into_par_iter().filter(starts_run).for_each(|place| {
            let mut file = clean.clone();
            file[place] = 0;
            gfxisa_fuzz::container::comes_back(&file, gfxisa_fuzz::container::FALLBACK);
        });
    }
}

#[test]
fn a_section_of_the_inner_file_needs_a_driver_that_has_one() {
    let source = |version: &str| {
        format!(".amdcl2\n.gpu Fiji\n{version}\n.inner\n.section .own\n.ascii \"kept\"\n")
    };
    let file = container(&source(""), &[]).unwrap().code;
    assert_eq!(Binary::read(&file, None).unwrap().inner.extras[0].bytes, b"kept");
    let error = container(&source(".driver_version 180005"), &[]).unwrap_err().to_string();
    assert!(error.contains("the inner section \".own\" needs"), "{error}");
}
