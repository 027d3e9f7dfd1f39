//! Sources whose macros make more names and sections than `asm` keeps in memory, and files with more
//! sections than `disasm` does.

use std::fs;

use gfxisa_asm::{Assembler, ObjectListing, Output};

use crate::run_in;
use crate::scratch::assembled;

const COUNT: u32 = 9000;

/// `count` calls of a macro with this body, in which `#` is the number of the call.
fn repeated(count: u32, body: &str) -> String {
    format!(".macro m\n{}\n.endm\n.rept {count}\nm\n.endr\n.purgem m\n", body.replace('#', "\\@"))
}

fn words(source: &str) -> Vec<u32> {
    let (_, messages, code) = assembled(source, "-t gfx900 --raw");
    assert_eq!(messages, "");
    code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn each_name_is_found_again_in_any_order() {
    const MANY: u32 = 40_000;
    let source = repeated(MANY, "a#_x = # * 3")
        + &format!(
            ".altmacro\n.macro use i\n.long a\\i\\()_x\n.endm\ni = 0\n.rept {MANY}\nuse %(i * 7919 % {MANY})\ni = i + 1\n.endr"
        );
    assert!(words(&source).into_iter().eq((0..MANY).map(|it| it * 7919 % MANY * 3)));
}

#[test]
fn each_symbol_keeps_the_values_that_were_used() {
    let source =
        repeated(COUNT, "a# = #\n.long a# + z, b#\na# = 1f - .\nb# = a# + z\n.long a#\n1:")
            + "z = 5";
    assert!(words(&source).into_iter().eq((0..COUNT).flat_map(|it| [it + 5, 9, 4])));
}

#[test]
fn a_label_that_stands_again_is_refused_however_far_back_it_lies() {
    let (code, messages, _) =
        assembled(&(repeated(COUNT, "l#:") + "l5000:\ns_mov_b32 s0, l8999x"), "-t gfx900 --raw");
    assert!(code == 1 && messages.contains("`l5000` is already defined"), "{messages}");
    assert!(messages.contains("did you mean `l8999`?"), "{messages}");
}

#[test]
fn a_parked_macro_keeps_its_parameters_its_count_and_its_lines() {
    let source = repeated(COUNT, ".macro n# a, b=#\n.long \\a, \\b\n.endm")
        + ".macro last\n.long \\+\n.endm\nn8000 1\nn2000 b=2, a=3\nlast\nlast\n.purgem n8000\n\
           .macro n8000\n.long 4\n.endm\nn8000\n";
    assert_eq!(words(&source), [1, 8000, 3, 2, 0, 1, 4]);
    let (_, messages, _) =
        assembled(&(source + "n7000 1 1 1\nn7000 [\n.purgem n9\nn9"), "-t gfx900 --raw");
    assert!(messages.contains("k.s:3:7") && messages.matches("error").count() == 3, "{messages}");
}

#[test]
fn each_container_is_as_the_library_makes_it_in_memory() {
    const KERNEL: &str = ".globl k#\n.type k#,@function\n.p2align 8\nk#: s_add_u32 s0, s0, f#@rel32@lo+4\n\
        .size k#, 8\n.type f#,@function\nf#: v_mov_b32 v9, 0\n.size f#, 4\n.pushsection .rodata\n.p2align 6\n\
        .amdhsa_kernel k#\n.amdhsa_next_free_vgpr 4 + 8 * (1 & (# != 4500))\n.amdhsa_next_free_sgpr 4\n\
        .end_amdhsa_kernel\n.popsection";
    const DATA: &str = ".format amdcl2\n.gpu Fiji\n.globaldata\ng: .long 1\n";
    let cases = [
        ("", KERNEL.into()),
        ("", format!(".globl {0}#\n{0}#: s_nop 0\n.section .{0}#", "n".repeat(600))),
        ("", format!(".section .text.k#,\"ax\"\n{KERNEL}")),
        ("", ".section .s#,\"aw\"\n.weak u#\nl#: .quad l#, u#\n.fill # % 90, 4, #\n.comm c#, 4".into()),
        ("", ".globl l#\nl#: s_add_u32 s0, s0, l#@gotpcrel32@lo+4\n.addrsig_sym l#".into()),
        (DATA, ".kernel k#\n.config\n.dims x\n.text\ns_mov_b32 s0, g@abs32@lo+#\n.section .x#\n.byte 1".into()),
        (&format!("{DATA}.hsalayout\n"), ".kernel k#\n.config\n.text\n.p2align 8\nk#: .skip 256\ns_mov_b32 s0, g@abs32@lo+#".into()),
        (".format gallium\n.gpu Fiji\n", ".kernel k#\n.config\n.text\n.p2align 8\nk#: s_endpgm\n.section .s#\n.long u#@abs32@lo".into()),
    ];
    for (head, body) in cases {
        let source = String::from(head) + &repeated(5000, &body);
        let expected = Assembler::for_target("Fiji")
            .unwrap()
            .output(Output::Container)
            .assemble(&source)
            .unwrap();
        let (_, messages, file) = assembled(&source, "-t Fiji");
        assert!(file == expected.code, "{body}\n{messages}");
        let warned = messages
            .contains("\"k4500\" grants 4 `v` registers, and `v_mov_b32_e32 v9, 0` needs 10");
        assert_eq!(
            (warned, expected.warnings.len()),
            (body.ends_with(KERNEL), body.ends_with(KERNEL).into()),
            "{messages}"
        );
    }
}

#[test]
fn a_driver_s_binary_with_very_many_sections_comes_back() {
    let sections = repeated(1500, ".section .x#\n.fill # % 300, 4, #");
    let heads =
        [".amd\n.kernel k\ns_endpgm\n", ".amd\n.main\n", ".amdcl2\n.kernel k\ns_endpgm\n.inner\n"];
    for (head, is_odd) in heads.into_iter().flat_map(|head| [(head, false), (head, true)]) {
        let (_, messages, mut file) =
            assembled(&format!(".gpu Fiji\n{head}{sections}"), "--syntax clrx");
        assert!(!file.is_empty(), "{messages}");
        // A byte of an ELF header's padding makes that file need its layout.
        let last = file.windows(4).rposition(|it| it == b"\x7fELF").unwrap();
        file[last + 12] ^= u8::from(is_odd);
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("in"), &file).unwrap();
        let (_, listing, _) = run_in(folder.path(), "disasm in");
        assert!(listing == ObjectListing::new(&file).unwrap().to_string());
        assert_eq!(listing.contains(".elf_file"), is_odd);
        assert!(assembled(&listing, "").2 == file, "{head}");
    }
}

#[test]
fn what_macros_have_no_reason_to_repeat_has_a_limit() {
    let header = |count| {
        format!(".amd_kernel_code_t\n{}.end_amd_kernel_code_t", repeated(count, "is_ptr64 = 1"))
    };
    let layout = |count| format!(".elf_file linked\n{}", repeated(count, ".elf_symbol a#, type=1"));
    for (source, limit) in
        [([4096, 4097].map(header), "4096 fields"), ([4096, 4097].map(layout), "4096 directives")]
    {
        let [allowed, refused] = source.map(|it| assembled(&it, "-t gfx900"));
        assert!(
            allowed.0 == 0 && refused.0 == 1 && refused.1.contains(limit),
            "{}{}",
            allowed.1,
            refused.1
        );
    }
}

#[test]
fn macros_that_are_called_in_turn_keep_their_counts() {
    let source = repeated(4000, ".macro n#\n.long #\n.endm")
        + ".macro last\n.long \\+\n.endm\n.altmacro\n.macro call i\nn\\i\n.endm\n\
           .rept 9\ni = 0\n.rept 4000\ncall %i\ni = i + 1\n.endr\nlast\n.endr\n";
    assert!(words(&source).into_iter().eq((0..9).flat_map(|round| (0..4000).chain([round]))));
}

#[test]
fn a_slip_in_a_long_name_is_found_among_many() {
    let (stem, slips) = ("long".repeat(100), "s_mov_b32 s0, nowhere\n".repeat(150));
    let source = repeated(COUNT, &format!("{stem}#{stem}:"))
        + &format!("s_mov_b32 s0, {stem}8999_{stem}\n{slips}");
    let (_, messages, _) = assembled(&source, "-t gfx900 --raw");
    assert!(messages.contains(&format!("did you mean `{stem}8999{stem}`?")));
    assert_eq!(messages.matches("no defined symbol").count(), 151);
}
