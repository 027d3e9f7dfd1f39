//! After an edit every address still leads to what it did.

use gfxisa_asm::{Assembler, ObjectListing, Output, PatchError};
use gfxisa_isa::{Instruction, Opcode, Value};
use gfxisa_object::CodeObject;
use gfxisa_tests::objects::{assemble, check_lossless};

use super::{KINDS, VERSIONS, listing, program};

const BASE: u64 = 0x7000_0000;

/// Follows the addresses in the loaded kernel as the hardware would.
fn check_addresses(file: &[u8]) {
    let object = CodeObject::read(file).unwrap();
    let (kernel, image) = (object.kernel("scale").unwrap(), object.image(BASE).unwrap());
    assert_eq!(kernel.entry() % 256, 0);
    let code = &image[kernel.entry() as usize..][..kernel.code_size() as usize];
    let all = kernel
        .isa()
        .instructions(code)
        .map(|(offset, it)| (kernel.entry() + offset as u64, it.unwrap()));
    let all: Vec<(u64, Instruction)> = all.filter(|(_, it)| it.opcode() != Opcode::S_NOP).collect();
    assert_eq!(all.last().unwrap().1.opcode(), Opcode::S_ENDPGM);
    let literal = |it: &Instruction| match it.operands().last().unwrap().value() {
        Value::Literal(bits) => bits & 0xffff_ffff,
        other => panic!("{other:?}"),
    };
    let sums = all.windows(3).filter(|run| run[0].1.opcode() == Opcode::S_GETPC_B64);
    let reached = sums
        .clone()
        .map(|run| (run[0].0 + 4).wrapping_add(literal(&run[2].1) << 32 | literal(&run[1].1)));
    let [twice, weights, handlers] =
        ["twice", "weights", "handlers"].map(|name| object.address_of(name).unwrap());
    assert_eq!(reached.collect::<Vec<_>>(), [twice, weights, handlers]);
    assert_eq!(image[weights as usize..][..4], 0.5f32.to_le_bytes());
    assert_eq!(image[handlers as usize..][..8], (BASE + twice).to_le_bytes());
    let branch = all.iter().find_map(|(address, it)| it.branch_target(*address));
    assert_eq!(branch, sums.map(|run| run[0].0).next());
}

/// `count` more instructions after each scalar one.
fn longer(text: &str, count: usize) -> String {
    let grows = |line: &str| {
        (line.starts_with("\ts_") || line.contains(": s_")) && !line.contains("s_endpgm")
    };
    text.lines()
        .map(|line| {
            format!("{line}\n{}", "\ts_nop 1\n".repeat(if grows(line) { count } else { 0 }))
        })
        .collect()
}

#[test]
fn a_listing_may_grow() {
    for (version, output) in VERSIONS.into_iter().flat_map(|it| KINDS.map(|kind| (it, kind))) {
        let file = program("gfx900", version, output);
        check_addresses(&file);
        for count in [1, 300] {
            let edited = assemble(&longer(&listing(&file), count), Output::Container).unwrap();
            assert_eq!(edited.warnings, []);
            assert!(edited.code.len() > file.len());
            check_addresses(&edited.code);
            check_lossless(&edited.code).unwrap();
        }
    }
}

#[test]
fn a_listing_may_change_its_kind_or_lose_its_layout() {
    let text = listing(&program("gfx900", 5, Output::Container));
    let relocatable = assemble(&text, Output::Relocatable).unwrap().code;
    assert!(!CodeObject::read(&relocatable).unwrap().is_linked());
    check_addresses(&relocatable);
    let text = listing(&relocatable);
    let linked =
        assemble(text.split("; The rest").next().unwrap(), Output::Container).unwrap().code;
    assert!(CodeObject::read(&linked).unwrap().is_linked());
    check_addresses(&linked);
}

fn patch(file: &[u8], source: &str) -> Result<gfxisa_asm::Assembly, PatchError> {
    Assembler::for_target("gfx900").unwrap().patch(file, "scale", source)
}

#[test]
fn a_kernel_may_be_patched() {
    for (version, output) in VERSIONS.into_iter().flat_map(|it| KINDS.map(|kind| (it, kind))) {
        let file = program("gfx900", version, output);
        let code = ObjectListing::new(&file).unwrap().kernel("scale").unwrap().to_string();
        assert!(patch(&file, &code).unwrap().code == file, "{code}");
        check_addresses(&patch(&file, &longer(&code, 100)).unwrap().code);
        let shorter = CodeObject::read(&patch(&file, "start: s_endpgm").unwrap().code).unwrap();
        assert_eq!(shorter.kernel("scale").unwrap().code_size(), 4);
    }
}

#[test]
fn a_bad_patch_is_located_in_its_own_source() {
    let file = program("gfx900", 5, Output::Container);
    let error = patch(&file, "scale: s_nop 0\ns_endpgn").unwrap_err().to_string();
    assert!(error.starts_with("2:1: unknown instruction"), "{error}");
    let error = ObjectListing::new(&file).unwrap().kernel("other").unwrap_err().to_string();
    assert_eq!(error, "there is no kernel `other`, only `scale`");
}

#[test]
fn too_many_registers_get_a_warning() {
    for version in [2, 5] {
        let file = program("gfx900", version, Output::Container);
        assert_eq!(patch(&file, "v_mov_b32 v7, s23").unwrap().warnings, []);
        for (source, message) in [
            ("v_mov_b32 v8, 0", "grants 8 `v` registers, and `v_mov_b32_e32 v8, 0` needs 9"),
            ("s_mov_b64 s[22:23], vcc", "grants 22 `s` registers"),
        ] {
            let warnings = patch(&file, source).unwrap().warnings;
            assert!(warnings.len() == 1 && warnings[0].message().contains(message), "{warnings:?}");
        }
        let in_callee = listing(&file).replace("v_lshlrev_b32_e32 v0", "v_lshlrev_b32_e32 v9");
        assert!(
            assemble(&in_callee, Output::Container).unwrap().warnings[0]
                .message()
                .contains("needs 10")
        );
    }
}

#[test]
fn a_long_branch_keeps_its_target() {
    let source = "s_getpc_b64 s[0:1]\nfrom: s_add_u32 s0, s0, (to-from)&4294967295\ns_addc_u32 s1, s1, (to-from)>>32
        s_setpc_b64 s[0:1]\nto: s_endpgm";
    for output in KINDS {
        let file = super::build("gfx900", 5, output, source).unwrap().code;
        let edited = assemble(&longer(&listing(&file), 1), Output::Container).unwrap().code;
        let code = gfxisa_object::elf::Elf::read(&edited)
            .unwrap()
            .sections
            .iter()
            .find(|it| it.name == ".text")
            .unwrap()
            .bytes
            .clone();
        assert_eq!(code[12..16], (code.len() as u32 - 8).to_le_bytes());
    }
}

#[test]
fn a_patch_reaches_no_further_than_its_kernel() {
    let file = program("gfx900", 5, Output::Container);
    let plain = patch(&file, "s_endpgm").unwrap().code;
    assert!(patch(&file, "s_endpgm\n.macro .quad a\n.endm\n.end\nbad").unwrap().code == plain);
    let error = patch(&file, "s_endpgm\nweights = 4").unwrap_err().to_string();
    assert!(error.starts_with("2:1: the rest of the file has a label `weights`"), "{error}");
    assert!(patch(&file, "").unwrap().warnings[0].message().contains("no code"));
}

#[test]
fn an_edit_that_is_likely_a_mistake_gets_a_warning() {
    let text = listing(&program("gfx900", 5, Output::Container));
    for (old, new, advice) in [
        (".pc: s_getpc", ".pc: s_nop 0\ns_getpc", "reads the program counter"),
        (
            ".amdhsa_group_segment_fixed_size 64",
            ".amdhsa_group_segment_fixed_size 128",
            "and 64 in the metadata",
        ),
        (".symbol: scale.kd", ".symbol: scal.kd", "has no descriptor"),
        (".quad twice", ".quad twise", "never defined"),
    ] {
        let warnings = assemble(&text.replacen(old, new, 1), Output::Container).unwrap().warnings;
        assert!(
            warnings.len() == 1 && warnings[0].message().contains(advice),
            "{new}: {warnings:?}"
        );
    }
}

#[test]
fn the_entry_for_preloaded_arguments_stays() {
    let source = ".p2align 8\nk: s_sleep 1\ns_branch main\n.p2align 8\nmain: s_endpgm\n.rodata\n.amdhsa_kernel k
        .amdhsa_user_sgpr_kernarg_preload_length 2\n.amdhsa_accum_offset 4
        .amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 4\n.end_amdhsa_kernel";
    let file = super::build("gfx942", 5, Output::Container, source).unwrap().code;
    check_lossless(&file).unwrap();
    let code = ObjectListing::new(&file).unwrap().kernel("k").unwrap().to_string();
    let assembler = Assembler::for_target("gfx942").unwrap();
    assert!(assembler.patch(&file, "k", &code).unwrap().code == file);
    let patched = assembler.patch(&file, "k", &longer(&code, 2)).unwrap().code;
    for edited in [patched, assemble(&longer(&listing(&file), 2), Output::Container).unwrap().code]
    {
        let object = CodeObject::read(&edited).unwrap();
        assert_eq!(object.address_of("main"), Some(object.kernels()[0].entry() + 256));
    }
}

#[test]
fn a_kernel_without_a_type_ends_where_the_next_starts() {
    let kernel = |name: &str, registers: u32| {
        format!(
            ".text\n.p2align 8\n{name}: v_mov_b32 v{}, 0\n.rodata\n.amdhsa_kernel {name}\n\
             .amdhsa_next_free_vgpr {registers}\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel\n",
            registers - 1
        )
    };
    let made =
        super::build("gfx900", 5, Output::Container, &(kernel("a", 4) + &kernel("b", 64))).unwrap();
    assert_eq!(made.warnings, []);
    let first =
        gfxisa_asm::ObjectListing::new(&made.code).unwrap().kernel("a").unwrap().to_string();
    assert!(first.contains("v3, 0") && !first.contains("v63"), "{first}");
}
