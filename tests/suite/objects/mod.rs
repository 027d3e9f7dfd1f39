//! HSA code objects of each version: made, read, listed, edited and damaged.

mod bundles;
mod damage;
mod edits;
mod language;

use std::fs;

use gfxisa_asm::{Assembler, Assembly, Error, ObjectListing, Output};
use gfxisa_object::CodeObject;
use gfxisa_object::elf::Elf;
use gfxisa_tests::objects::{assemble, check_lossless};

use crate::data;

const VERSIONS: [u8; 5] = [2, 3, 4, 5, 6];
const KINDS: [Output; 2] = [Output::Container, Output::Relocatable];

fn source() -> String {
    fs::read_to_string(data("objects/program.s")).unwrap()
}

fn build(target: &str, version: u8, output: Output, source: &str) -> Result<Assembly, Error> {
    Assembler::for_target(target)
        .unwrap()
        .define("VERSION", version.into())
        .output(output)
        .assemble(source)
}

fn program(target: &str, version: u8, output: Output) -> Vec<u8> {
    let assembly = build(target, version, output, &source()).unwrap();
    assert_eq!(assembly.warnings, []);
    assembly.code
}

fn listing(file: &[u8]) -> String {
    ObjectListing::new(file).unwrap().to_string()
}

fn rename_all(names: &gfxisa_object::compact::Texts, elf: &mut Elf) {
    elf.symbols.rename(&Vec::from_iter(0..names.len()), names);
}

#[test]
fn the_bytes_are_those_of_llvm_and_lld() {
    let elf = Elf::read(&program("gfx900", 5, Output::Container)).unwrap();
    let expected = fs::read_to_string(data("objects/program.tsv")).unwrap();
    let rows: Vec<_> = expected.lines().filter_map(|line| line.split_once('\t')).collect();
    assert_eq!(rows.len(), 3);
    for (name, bytes) in rows {
        let section = elf.sections.iter().find(|section| section.name == name).unwrap();
        assert_eq!(hex::encode(&section.bytes), bytes, "{name}");
    }
}

#[test]
fn each_version_is_read_and_comes_back_from_its_listing() {
    for target in ["gfx700", "gfx900:xnack-", "gfx1030", "gfx1201"] {
        for (version, output) in VERSIONS.into_iter().flat_map(|it| KINDS.map(|kind| (it, kind))) {
            let file = program(target, version, output);
            check_lossless(&file).unwrap();
            let object = CodeObject::read(&file).unwrap();
            assert_eq!(
                (object.version(), object.is_linked()),
                (version, output == Output::Container)
            );
            assert_eq!(object.target().to_string(), target);
            let kernel = object.kernel("scale").unwrap();
            assert_eq!(kernel.descriptor().get("group_segment_fixed_size"), Some(64));
            let arguments =
                kernel.arguments().unwrap().iter().map(|it| (it.kind.as_str(), it.offset));
            assert_eq!(arguments.collect::<Vec<_>>(), [("global_buffer", 0), ("by_value", 8)]);

            let text = listing(&file);
            let field = if version == 2 {
                "workgroup_group_segment_byte_size = 64"
            } else {
                ".amdhsa_group_segment_fixed_size 64"
            };
            for piece in [field, "twice@rel32@lo", ".quad twice", "ame: data"] {
                assert!(text.contains(piece), "no {piece:?} in\n{text}");
            }
            assert!(!text.contains(".elf_residue") && !text.contains(".reloc"), "{text}");
        }
    }
}

#[test]
fn a_listing_works_as_people_save_it() {
    for version in [2, 5] {
        let file = program("gfx900", version, Output::Container);
        let saved = format!("\u{feff}; déjà vu\n{}", listing(&file)).replace('\n', "\r\n");
        assert!(assemble(&saved, Output::Container).unwrap().code == file, "version {version}");
    }
}

#[test]
fn any_name_stays_a_name() {
    let names = ["exec", "v1", "a b;.end", "é", ".Lhidden", ".text", "1", "off"];
    let mut elf = Elf::read_exactly(&program("gfx900", 5, Output::Relocatable)).unwrap();
    for name in names.into_iter().chain(["\"\n.error", "", "twice"]) {
        let names = elf.symbols.names().iter();
        let names =
            names.map(|old| if old.ends_with(".kd") { format!("{name}.kd") } else { name.into() });
        rename_all(&names.collect(), &mut elf);
        elf.sections.edit_where(|it| it.bytes.len() == 8, |it| it.name = name.into());
        check_lossless(&elf.clone().write().unwrap().contents.into_vec())
            .unwrap_or_else(|error| panic!("{name:?}: {error}"));
    }
}

#[test]
fn an_exported_symbol_keeps_a_name_that_a_local_one_shares() {
    let source = "inner: s_nop 0\n.globl outer\nouter: s_endpgm\n";
    let mut elf =
        Elf::read_exactly(&build("gfx900", 5, Output::Container, source).unwrap().code).unwrap();
    let inner = elf.symbols.names().iter().position(|name| name == "inner").unwrap();
    elf.symbols.rename(&[inner], &["outer"].into_iter().collect());
    let file = elf.write().unwrap().contents.into_vec();
    assert!(listing(&file).contains(".globl outer\n"));
    let object = CodeObject::read(&file).unwrap();
    let text =
        Elf::read(&file).unwrap().sections.iter().find(|it| it.name == ".text").unwrap().clone();
    assert_eq!(object.address_of("outer"), Some(text.address + 4));
    check_lossless(&file).unwrap();
}

#[test]
fn a_name_that_two_kernels_share_means_the_exported_one() {
    let kernel = |name: &str, mark: u8| {
        format!(
            ".text\n.p2align 8\n{name}: s_nop {mark}\n.rodata\n.amdhsa_kernel {name}\n\
             .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n"
        )
    };
    let source = kernel("local", 1) + ".globl k\n" + &kernel("k", 2);
    let mut elf =
        Elf::read_exactly(&build("gfx900", 5, Output::Container, &source).unwrap().code).unwrap();
    let names = elf.symbols.names().iter().map(|name| name.replace("local", "k")).collect();
    rename_all(&names, &mut elf);
    let file = elf.write().unwrap().contents.into_vec();
    let object = CodeObject::read(&file).unwrap();
    assert_eq!(object.kernels().len(), 2);
    assert_eq!(object.code(object.kernel("k").unwrap())[0], 2);
    let own = gfxisa_asm::ObjectListing::new(&file).unwrap().kernel("k").unwrap().to_string();
    assert!(own.contains("s_nop 2") && !own.contains("s_nop 1"), "{own}");
    check_lossless(&file).unwrap();
}

#[test]
fn the_last_size_of_each_symbol_counts() {
    let source = "a: b: c: .size c, 3\n.size a, 1\n.size c, 4\n.lcomm d, 5\n.size d, 6";
    let elf = Elf::read(&build("gfx900", 5, Output::Relocatable, source).unwrap().code).unwrap();
    let sizes = elf.symbols.named().map(|(name, it)| format!("{name} {}", it.size));
    assert!(sizes.eq(["VERSION 0", "a 1", "b 0", "c 4", "d 6"]));
}

#[test]
fn large_numbers_in_symbols_and_relocations_are_kept() {
    let source = ".set big, 0x123456789\n.bss\nwide: .zero 0x180000000\nfar: .size wide, .-wide\n\
                  .data\n.quad other + 0x100000000, other - 0x80000001, far\n";
    let file = build("gfx900", 5, Output::Relocatable, source).unwrap().code;
    let elf = Elf::read(&file).unwrap();
    let symbol = |name| elf.symbols.named().find(|it| it.0 == name).unwrap().1;
    assert_eq!(symbol("big").meaning, gfxisa_object::elf::Meaning::Number(0x1_2345_6789));
    assert_eq!(symbol("wide").size, 0x1_8000_0000);
    assert_eq!(symbol("far").place().unwrap().offset, 0x1_8000_0000);
    assert!(elf.fixups().map(|it| it.addend).eq([0x1_0000_0000, -0x8000_0001, 0x1_8000_0000]));
    check_lossless(&file).unwrap();
}

#[test]
fn a_long_fill_is_like_its_values_in_turn() {
    let source = |data: &str| {
        format!(
            "a: s_branch b\n{data}b: s_branch a\n.section .text.more,\"ax\"\n.p2align 14\n{data}.long a-.\n\
             .data\n.long b-a\n{data}{data}.quad b\n.section .notes\n{data}.long a\n.bss\n.zero 5000\n"
        )
    };
    for ending in ["", ".data\n.reloc 400, R_AMDGPU_REL32, b\n"] {
        for output in [Output::Raw, Output::Relocatable, Output::Container] {
            let ending = if output == Output::Raw { "" } else { ending };
            let [short, long] =
                [".fill 1100, 4, 0xbf800001\n".into(), ".long 0xbf800001\n".repeat(1100)].map(
                    |data: String| {
                        build("gfx900", 5, output, &(source(&data) + ending)).unwrap().code
                    },
                );
            assert!(short == long, "{output:?} {ending}");
        }
    }
}

#[test]
fn each_of_very_many_labels_is_found() {
    const COUNT: usize = 40_000;
    let mut source: String = (0..COUNT)
        .map(|n| format!("; é:\nl{n}_x:\r\n.long l{}_x - .Lstart\n", COUNT - 1 - n))
        .collect();
    source.insert_str(0, ".Lstart:\n");
    let code = build("gfx900", 5, Output::Raw, &source).unwrap().code;
    assert!(code.into_iter().eq((0..COUNT as u32).rev().flat_map(|n| (4 * n).to_le_bytes())));
    let error = build("gfx900", 5, Output::Raw, &(source + "l39999_x:")).unwrap_err();
    assert!(error.to_string().contains("`l39999_x` is already defined"), "{error}");
}

#[test]
fn an_empty_source_is_a_code_object_too() {
    let file = build("gfx900", 6, Output::Container, "").unwrap().code;
    assert!(CodeObject::read(&file).unwrap().kernels().is_empty());
    assert!(Elf::read(&file).unwrap().sections.iter().all(|section| section.name != ".text"));
    check_lossless(&file).unwrap();
}

#[test]
fn a_mistake_in_a_kernel_is_located() {
    for (old, new, token, advice) in [
        ("_kernarg_size 12", "_kernarg_sise 12", ".amdhsa_kernarg_sise", "`kernarg_size`"),
        ("_kernarg_size 12", "_ieee_mode 2", "2", "0 to 1"),
        ("_kernarg_size 12", "_tg_split 1", ".amdhsa_tg_split", "gfx900 has no"),
        ("_kernarg_size 12", "_next_free_vgpr 1", ".amdhsa_next_free_vgpr", "twice"),
        (".amdhsa_next_free_sgpr .amdgcn.next_free_sgpr", "", "scale", "`.amdhsa_next_free_sgpr`"),
        (".amdhsa_kernel scale", ".amdhsa_kernel scal", "scal", "no label"),
        ("address_of twice", "address_of twise", "twise", "`twice`"),
        (".quad twice", ".long twice", "twice", "32-bit address"),
        ("  - .name: scale", "  - .name: [scale", "", "bad metadata"),
        (
            "\t.text",
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"",
            "\"amdgcn-amd-amdhsa--gfx906\"",
            "gfx900",
        ),
    ] {
        let error =
            build("gfx900", 5, Output::Container, &source().replacen(old, new, 1)).unwrap_err();
        let first = error.errors().next().unwrap();
        assert!(first.token() == token && first.message().contains(advice), "{new}: {first:?}");
    }
}

#[test]
fn each_of_very_many_undefined_symbols_keeps_its_relocations() {
    let lines: Vec<String> =
        (0..20_000).map(|n| format!("\t.quad u{}+{}", n / 2 * 7, n + 1)).collect();
    let source = format!(
        "long = outside+{0}1\n.data\n.quad long\n{1}\n.quad long\n",
        "0+".repeat(40),
        lines.join("\n")
    );
    let file = build("gfx900", 5, Output::Relocatable, &source).unwrap().code;
    let listing = ObjectListing::new(&file).unwrap().to_string();
    let ends = ["\t.quad outside+1".to_string()];
    assert!(
        listing.lines().filter(|it| it.contains(".quad")).eq([&ends, &lines[..], &ends].concat())
    );
}

#[test]
fn a_listing_is_written_as_it_is_printed_or_gives_the_failure() {
    let source =
        format!("\"é{}\":\n{}", "x".repeat(9000), "v_mov_b32 v0, 1\ns_nop 1\n".repeat(20_000));
    let listing =
        ObjectListing::new(&build("gfx900", 5, Output::Container, &source).unwrap().code).unwrap();
    let mut bytes = Vec::new();
    listing.write_to(&mut bytes).unwrap();
    assert!(bytes == listing.to_string().as_bytes());
    for room in [0, 100, bytes.len() - 1] {
        assert_eq!(
            listing.write_to(&mut bytes[..room]).unwrap_err().kind(),
            std::io::ErrorKind::WriteZero
        );
    }
}
