//! Sources that make more than `asm` keeps in memory.

use std::fs;

use gfxisa_asm::{Assembler, Output, Syntax};
use gfxisa_object::Container;
use gfxisa_object::driver::{Binary, Part};
use gfxisa_object::elf::Elf;

use crate::run_in;

const CALLS: usize = 1500;
/// The bytes of each call: a branch, a fill of `s_nop 0` and a move.
const STEP: usize = 4012;

/// A kernel of 6 MB. Each call puts off a kilobyte of text, and `last` ends the kernel.
fn source(last: &str) -> String {
    format!(
        ".macro inner\ns_mov_b32 s0, end - . ; {}\n.endm\n\
         .macro outer\ns_branch 1f\n.fill 1000, 4, 0xbf800000\ninner\n1:\n.endm\n\
         .globl k\n.type k,@function\n.p2align 8\nk:\n.rept {CALLS}\nouter\n.endr\n{last}\nend:\n\
         .section .rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 4\n\
         .amdhsa_next_free_sgpr 4\n.end_amdhsa_kernel\n.rept {CALLS}\n.zero 4000\n.long k - .\n.endr\n",
        "é".repeat(500)
    )
}

/// The exit code, the messages and the output of `asm` with these flags.
pub fn assembled(source: &str, flags: &str) -> (i32, String, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.s"), source).unwrap();
    let (code, _, messages) = run_in(folder.path(), &format!("asm {flags} k.s -o out"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), if code == 0 { 2 } else { 1 });
    (code, messages, fs::read(folder.path().join("out")).unwrap_or_default())
}

#[test]
fn each_later_symbol_reaches_its_bytes() {
    let (_, _, code) = assembled(&source(""), "-t gfx900 --raw");
    assert_eq!(code.len(), CALLS * STEP);
    for (call, bytes) in code.chunks(STEP).enumerate() {
        let distance = ((CALLS - 1 - call) * STEP + 8) as u32;
        let words = [&[0xbf82_03ea][..], &[0xbf80_0000; 1000], &[0xbe80_00ff, distance]].concat();
        assert!(bytes.iter().copied().eq(words.into_iter().flat_map(u32::to_le_bytes)), "{call}");
    }
}

#[test]
fn a_container_is_as_the_library_makes_it_in_memory() {
    let source = source("v_mov_b32 v9, 0x12345");
    for (flags, output) in [("-t gfx900", Output::Container), ("-t gfx900 -c", Output::Relocatable)]
    {
        let (_, messages, file) = assembled(&source, flags);
        let mut assembler = Assembler::for_target("gfx900").unwrap().output(output);
        assert!(file == assembler.assemble(&source).unwrap().code, "{flags}");
        assert!(messages.contains("`v_mov_b32_e32 v9, 0x12345` needs 10"), "{messages}");
    }
}

#[test]
fn a_late_error_shows_the_calls_that_led_to_it() {
    let last = ".macro leap to\ns_branch \\to\n.endm\n.irp name, end, nowhere\n leap \\name\n.endr";
    let (code, messages, _) = assembled(&source(last), "-t gfx900");
    let lines = ["18 | s_branch nowhere", "21 |  leap nowhere", "20 | .irp name, end, nowhere"];
    assert!(code == 1 && lines.iter().all(|line| messages.contains(line)), "{messages}");
    assert_eq!(messages.matches("error").count(), 1);
}

#[test]
fn a_use_that_was_put_off_sees_the_values_of_its_time() {
    // `odd` is now and then an expression with a later symbol.
    let source = "i = 0\n.rept 1000\n1:\n1:\nodd = i\n.if i % 300 == 299\nodd = later + i\n.endif\n\
                  .long later + i, odd + later, 1f - 1b, first\ni = i + 7\ni = i - 6\nfirst = -i\n.endr\n\
                  1:\nlater = 5000\n";
    let expected = (0..1000).flat_map(|i: i32| {
        [5000 + i, i + if i % 300 == 299 { 10_000 } else { 5000 }, 16, if i == 0 { -1 } else { -i }]
    });
    let (_, messages, code) = assembled(source, "-t gfx900 --raw");
    assert!(code.into_iter().eq(expected.flat_map(i32::to_le_bytes)), "{messages}");
}

#[test]
fn each_of_clrx_s_formats_is_as_if_all_its_bytes_were_in_memory() {
    const CONFIG: &str = ".kernel k\n.config\n.dims x\n";
    let heads = [
        format!(".amd\n.driver_version 180005\n.globaldata\nBULK{CONFIG}.text\n"),
        format!(".amd\n.driver_version 180005\n{CONFIG}.data\nBULK.text\n"),
        ".amd\n.kernel k\n.metadata\nBULK.calnote 77\nBULK.calnote 78\n.byte 1\n.text\n".into(),
        ".amdcl2\n.kernel k\n.metadata\nBULK.setup\n.skip 8192\n.text\n".into(),
        format!(".amdcl2\n.driver_version 180005\n{CONFIG}.text\n"),
        format!(
            ".amdcl2\n.globaldata\nBULKd: .int 1\n.rwdata\nBULK{CONFIG}.text\nBULKs_mov_b32 s0, d&0xffffffff\n"
        ),
        format!(".amdcl2\n.hsalayout\n{CONFIG}.text\n.skip 8192\nk: .skip 8192\n"),
        format!(".gallium\n.llvm_version 40000\n{CONFIG}.rodata\nBULK.text\nk: .skip 8192\n"),
        format!(
            ".rocm\n{CONFIG}.globaldata\nBULKd: .int 1\n.text\nk: .skip 8192\ns_mov_b32 s0, (d-.)>>>2\n"
        ),
    ];
    for head in heads {
        let source = format!(".gpu Fiji\n{head}BULKs_branch 1f\n1: v_mov_b32 v40, 0\ns_endpgm\n");
        let pieces = ".rept 600\n.fill 1000, 4, 0xbf800001\n.endr\n";
        let held = source
            .replace("BULK", &pieces.repeat(2))
            .replace(".skip 8192", ".skip 4000\n.skip 4000\n.skip 192");
        let assembler = Assembler::for_target("Fiji").unwrap().syntax(Syntax::Clrx);
        let expected = assembler.output(Output::Container).assemble(held).unwrap().code;
        let source = source.replace("BULK", &format!("{pieces}.fill 600000, 4, 0xbf800001\n"));
        let (_, messages, file) = assembled(&source, "-t Fiji --syntax clrx");
        assert!(file == expected, "{head}{messages}");
    }
}

#[test]
fn a_statement_that_was_put_off_keeps_its_lines() {
    let source = ".macro m to\r\ns_nop 0\r\n/* a\r\n*/ .long 1, /* b\r\n c */ \\to + /*\r\n*/ 2, \\to\r\n.endm\r\nm later\r\n";
    let (_, _, code) = assembled(&format!("{source}later = 5"), "-t gfx900 --raw");
    assert_eq!(code[4..], [1, 0, 0, 0, 7, 0, 0, 0, 5, 0, 0, 0]);
    let (_, messages, _) = assembled(source, "-t gfx900 --raw");
    assert!(
        ["k.s:5:7", "k.s:6:7", "8 | m later"].iter().all(|it| messages.contains(it)),
        "{messages}"
    );
}

#[test]
fn a_part_of_a_large_file_is_included() {
    let folder = tempfile::tempdir().unwrap();
    let blob: Vec<u8> = (0..1_000_000u32).flat_map(u32::to_le_bytes).collect();
    fs::write(folder.path().join("blob"), &blob).unwrap();
    let flags = format!("-t gfx900 --raw -I {}", folder.path().display());
    let (_, _, code) =
        assembled(".incbin \"blob\", 5, 3000001\n.incbin \"blob\", 3999998, 9", &flags);
    assert!(code == [&blob[5..3_000_006], &blob[3_999_998..]].concat());
}

#[test]
#[cfg(unix)]
fn what_the_scratch_file_has_no_room_for_stays_in_memory() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.s"), source("")).unwrap();
    let output = with_size_limit(folder.path(), 6000, "asm -t gfx900 k.s -o -");
    assert!(output.status.success() && output.stdout == assembled(&source(""), "-t gfx900").2);
}

#[test]
#[cfg(unix)]
fn an_output_past_the_size_limit_is_an_error_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.bin"), [0, 0, 0x81, 0xbf].repeat(1000)).unwrap();
    let output = with_size_limit(folder.path(), 1, "disasm -t gfx900 --raw k.bin -o k.s");
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write k.s"));
    assert_eq!((output.status.code(), fs::read_dir(&folder).unwrap().count()), (Some(1), 1));
}

#[cfg(unix)]
fn with_size_limit(folder: &std::path::Path, blocks: u32, command: &str) -> std::process::Output {
    let script = format!("ulimit -f {blocks}; exec \"$0\" {command}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_gfxisa")]).current_dir(folder).output().unwrap()
}

#[test]
fn metadata_is_checked_after_a_large_note() {
    let notes = ".section .note,\"a\",@note\n.long 4, 5000001, 77\n.asciz \"big\"\n.zero 5000004\n\
                 .amdgpu_metadata\n---\namdhsa.kernels:\n  - .symbol: lost.kd\n...\n.end_amdgpu_metadata\n";
    let (code, messages, _) = assembled(
        &format!("{notes}{}", source("").replace(".macro inner", ".text\n.macro inner")),
        "-t gfx900",
    );
    assert!(code == 0 && messages.contains("which has no descriptor"), "{messages}");
}

/// More relocations than are sorted in memory.
const MANY: usize = 140_000;

#[test]
fn many_relocations_keep_their_order_and_their_values() {
    // The loader's table is sorted by symbol, and the second section is joined to the first.
    let source = format!(
        ".globl u, v\n.data\n.quad 0\n.section .data.a,\"aw\"\nhere:\ni = 0\n.rept {}\n\
         .quad v + (i << 20), u - i\n.long code - .\n.long 0\n.quad here + i\ni = i + 1\n.endr\n\
         .reloc here + 20, R_AMDGPU_NONE\n.text\ncode: s_endpgm\n",
        MANY / 4
    );
    for (flags, output) in [("", Output::Container), ("-c", Output::Relocatable)] {
        let (_, messages, file) = assembled(&source, &format!("-t gfx900 {flags}"));
        let mut assembler = Assembler::for_target("gfx900").unwrap().output(output);
        assert!(file == assembler.assemble(&source).unwrap().code, "{flags}{messages}");
        let elf = Elf::read(&file).unwrap();
        let names_v = |symbol| elf.symbols.name(symbol) == "v";
        let own = elf.fixups().filter(|it| it.referent.symbol().is_some_and(names_v));
        assert!(own.map(|it| it.addend).eq((0..MANY as i64 / 4).map(|i| i << 20)), "{flags}");
    }
}

#[test]
fn many_addresses_reach_an_opencl_2_binary() {
    let source = format!(
        ".format amdcl2\n.gpu Fiji\n.rwdata\nd: .long 0\n.kernel k\n.config\n.text\n\
         i = 0\n.rept {MANY}\ns_mov_b32 s0, d@abs32@lo + i\ni = i + 1\n.endr\n"
    );
    let (_, messages, file) = assembled(&source, "");
    let binary = Binary::read(&file, None).expect(&messages);
    let links = binary.kernels[0].code.links.iter().map(|link| (link.offset, link.addend));
    assert!(links.eq((0..MANY as u64).map(|i| (8 * i + 4, i as i64))));
}

/// For each of CLRX's formats: how a source starts, a pointer argument with the number `\a`, and what
/// comes before the code of the kernel `k\n`.
const FORMATS: [[&str; 3]; 6] = [
    [".format amd", ".arg a\\a, uint*", ".text"],
    [".format amdcl2\n.driver_version 180005", ".arg a\\a, uint*", ".text"],
    [".format amdcl2\n.driver_version 200406", ".arg a\\a, uint*", ".text"],
    [".format amdcl2\n.hsalayout", ".arg a\\a, uint*", ".p2align 8\nk\\n: .skip 256"],
    [".format gallium", ".arg global, 8", ".p2align 8\nk\\n:"],
    [
        ".format rocm",
        ".arg a\\a, \"uint*\", 8, , globalbuf, u32, global, default",
        ".p2align 8\nk\\n: .skip 256",
    ],
];

/// A source with the macros `argument KERNEL, NUMBER` and `code KERNEL`.
fn with_macros([start, argument, entry]: [&str; 3]) -> String {
    format!(
        "{start}\n.gpu Fiji\n.macro argument n, a\n.kernel k\\n\n.config\n{argument}\n.endm\n\
         .macro code n\n.kernel k\\n\n{entry}\n.fill \\n % 70, 4, 0xbf800000\ns_endpgm\n.endm\n"
    )
}

#[test]
fn many_kernels_keep_their_arguments_and_code_however_often_they_are_chosen() {
    const KERNELS: usize = 1500;
    let count = |kernel: usize| 1 + kernel % 7;
    for format in FORMATS {
        let mut source = with_macros(format);
        for round in 0..7 {
            let due = (0..KERNELS).filter(|&kernel| round < count(kernel));
            source.extend(due.map(|kernel| format!("argument {kernel}, {round}\n")));
        }
        source += &".kernel k1\n.kernel k2\n".repeat(40);
        source.extend((0..KERNELS).rev().map(|kernel| format!("code {kernel}\n")));
        let (_, messages, file) = assembled(&source, "");
        let mut assembler = Assembler::for_target("Fiji").unwrap().output(Output::Container);
        assert!(file == assembler.assemble(&source).unwrap().code, "{format:?}{messages}");
        let container = Container::read(&file).unwrap();
        assert_eq!(container.kernels.len(), KERNELS);
        for kernel in &container.kernels {
            let number: usize = kernel.name[1..].parse().unwrap();
            let own = kernel.arguments.iter().flatten().filter(|it| !it.is_hidden());
            assert_eq!(own.count(), count(number), "{format:?}");
            let size = 4 * (number as u64 % 70 + 1);
            assert!((size..size + 256).contains(&kernel.code_size), "{format:?}");
        }
    }
}

#[test]
fn a_late_fault_of_a_kernel_shows_the_call_that_made_it() {
    for format in FORMATS {
        let mut source = with_macros(format);
        source.extend((0..500).map(|kernel| format!("argument {kernel}, 0\ncode {kernel}\n")));
        let source = source.replace("code 321\n", ".vgprsnum 1\ncode 321\nv_mov_b32 v9, 0\n");
        let line = source.lines().position(|it| it == "argument 321, 0").unwrap() + 1;
        let (code, messages, _) = assembled(&source, "");
        assert_eq!((code, messages.matches("warning").count()), (0, 1), "{format:?}{messages}");
        for part in ["\"k321\" grants 4", ".kernel k321", &format!("k.s:{line}:")] {
            assert!(messages.contains(part), "{part} in {messages}");
        }
    }
}

#[test]
fn the_first_of_many_late_warnings_are_shown() {
    let names = (0..500).rev().map(|kernel| format!(".globl k{kernel}.kd\n"));
    let kernels = (0..500).map(|kernel| {
        format!(
            ".text\n.p2align 8\nk{kernel}: v_mov_b32 v9, 0\n.rodata\n.amdhsa_kernel k{kernel}\n\
             .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 0\n.end_amdhsa_kernel\n"
        )
    });
    let (_, messages, _) = assembled(&names.chain(kernels).collect::<String>(), "-t gfx900");
    let shown = [0, 199, 200].map(|kernel| messages.contains(&format!("\"k{kernel}\" grants")));
    assert_eq!((shown, messages.contains("too many warnings")), ([true, true, false], true));
}

#[test]
fn the_last_of_many_sizes_counts() {
    let source = "a: b: c:\ni = 0\n.size b, 1 << 40\n.rept 40000\n.size c, i\n.size a, -i\ni = i + 1\n.endr\n";
    let elf = Elf::read(&assembled(source, "-t gfx900 -c").2).unwrap();
    let size = |name: &str| elf.symbols.named().find(|it| it.0 == name).unwrap().1.size as i64;
    assert_eq!(["a", "b", "c"].map(size), [-39_999, 1 << 40, 39_999]);
}

#[test]
fn old_definitions_of_each_kind_keep_their_values() {
    // The comment makes the formulas more than stay in memory.
    let source = format!(
        ".data\n.long 0\nfar:\n.text\nstart:\n.rept 3000\nsize = 1f /* {} */ - start\napart = far - .\n\
         big = (. - start) << 32\n.long size, (apart + .) - far + (last - start)\n.quad big + zero\n1:\n.endr\nlast:\nzero = 0\n",
        "é".repeat(500)
    );
    let (_, messages, code) = assembled(&source, "-t gfx900 --raw");
    let expected = (0..3000u32).flat_map(|i| [16 * (i + 1), 48_000 + 4, 0, 16 * i]);
    assert!(code.into_iter().eq(expected.flat_map(u32::to_le_bytes)), "{messages}");
}

#[test]
fn formulas_of_any_length_share_the_file() {
    let source = format!(
        ".macro pair\nshort\\+ = z + \\+\nlong\\+ = z /* {} */ - \\+\n.endm\n.rept 600\npair\n.endr\n\
         z = 7\n.long short599, long598, short0, long599, short598\n",
        " ".repeat(5000)
    );
    let (_, messages, code) = assembled(&source, "-t gfx900 --raw");
    assert_eq!(code, [606, -591, 7, -592, 605].map(i32::to_le_bytes).concat(), "{messages}");
}

#[test]
fn the_sections_of_many_kernels_are_filled_in_any_order() {
    const KERNELS: u32 = 1200;
    // Each round comes back to every kernel's code, record and further section.
    let mut source = String::from(".format amd\n.gpu Fiji\n");
    for round in 0..3 {
        source.extend((0..KERNELS).map(|place| place * 7 % KERNELS).map(|kernel| {
            format!(
                ".kernel k{kernel}\n.metadata\n.long {kernel}\n.section .z\n.byte {round}\n\
                 .section .a\n.long {kernel}\n.text\n.long end{kernel} - .\n"
            )
        }));
    }
    source.extend((0..KERNELS).map(|kernel| format!(".kernel k{kernel}\nend{kernel}:\n")));
    let (_, messages, file) = assembled(&source, "");
    let binary = Binary::read(&file, None).expect(&messages);
    assert_eq!(binary.kernels.len(), KERNELS as usize);
    for kernel in &binary.kernels {
        let thrice = kernel.name[1..].parse::<u32>().unwrap().to_le_bytes().repeat(3);
        assert_eq!(kernel.code.bytes, [12, 8, 4].map(u32::to_le_bytes).as_flattened());
        assert_eq!(kernel.records.get(Part::Metadata).unwrap(), thrice);
        let extras = kernel.shell.extras.iter().map(|it| (it.name.as_str(), &it.bytes[..]));
        assert_eq!(Vec::from_iter(extras), [(".z", &[0, 1, 2][..]), (".a", &thrice)]);
    }
}

#[test]
fn a_label_stays_one_however_many_sections_come_before_it() {
    let source = format!(
        ".format amd\n.gpu Fiji\n.kernel k\n{}.kernel last\n.byte 0\n\
         here:\n.byte . - here + 5, there - here\nthere:\n",
        ".calnote 77\n".repeat(66_000)
    );
    let (_, messages, file) = assembled(&source, "");
    assert_eq!(*Binary::read(&file, None).expect(&messages).kernels[1].code.bytes, [0, 5, 2]);
    let (code, messages, _) = assembled(&format!("{source}here = 1"), "");
    assert!(code == 1 && messages.contains("`here`"), "{messages}");
}
