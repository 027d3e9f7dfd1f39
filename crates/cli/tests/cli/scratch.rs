//! Sources that make more than `asm` keeps in memory.

use std::fs;

use gfxisa_asm::{Assembler, Output};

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
fn assembled(source: &str, flags: &str) -> (i32, String, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.s"), source).unwrap();
    let (code, _, messages) = run_in(folder.path(), &format!("asm -t gfx900 {flags} k.s -o out"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), if code == 0 { 2 } else { 1 });
    (code, messages, fs::read(folder.path().join("out")).unwrap_or_default())
}

#[test]
fn each_later_symbol_reaches_its_bytes() {
    let (_, _, code) = assembled(&source(""), "--raw");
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
    for (flags, output) in [("", Output::Container), ("-c", Output::Relocatable)] {
        let (_, messages, file) = assembled(&source, flags);
        let mut assembler = Assembler::for_target("gfx900").unwrap().output(output);
        assert!(file == assembler.assemble(&source).unwrap().code, "{flags}");
        assert!(messages.contains("`v_mov_b32_e32 v9, 0x12345` needs 10"), "{messages}");
    }
}

#[test]
fn a_late_error_shows_the_calls_that_led_to_it() {
    let last = ".macro leap to\ns_branch \\to\n.endm\n.irp name, end, nowhere\n leap \\name\n.endr";
    let (code, messages, _) = assembled(&source(last), "");
    let lines = ["18 | s_branch nowhere", "21 |  leap nowhere", "20 | .irp name, end, nowhere"];
    assert!(code == 1 && lines.iter().all(|line| messages.contains(line)), "{messages}");
    assert_eq!(messages.matches("error").count(), 1);
}

#[test]
fn a_use_that_was_put_off_sees_the_values_of_its_time() {
    // `odd` is now and then an expression with a later symbol, which no scratch file takes.
    let source = "i = 0\n.rept 1000\n1:\n1:\nodd = i\n.if i % 300 == 299\nodd = later + i\n.endif\n\
                  .long later + i, odd + later, 1f - 1b, first\ni = i + 7\ni = i - 6\nfirst = -i\n.endr\n\
                  1:\nlater = 5000\n";
    let expected = (0..1000).flat_map(|i: i32| {
        [5000 + i, i + if i % 300 == 299 { 10_000 } else { 5000 }, 16, if i == 0 { -1 } else { -i }]
    });
    let (_, messages, code) = assembled(source, "--raw");
    assert!(code.into_iter().eq(expected.flat_map(i32::to_le_bytes)), "{messages}");
}
