//! Sources in any encoding, their names, and the files around them.

use std::fs;

use gfxisa_object::Container;
use tempfile::TempDir;

use crate::run_in;

const KERNEL: &str = ".p2align 8\nNAME: s_endpgm\n.rodata\n.amdhsa_kernel NAME\n\
    .amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n";

/// Assembles `main.s` to `out` for gfx803. Returns the folder, the exit code and the messages.
fn assembled(source: impl AsRef<[u8]>, options: &str) -> (TempDir, i32, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.s"), source).unwrap();
    let (code, _, messages) =
        run_in(folder.path(), &format!("asm -t Fiji {options} main.s -o out"));
    (folder, code, messages)
}

fn metadata(kernel: &str) -> String {
    format!(".amdgpu_metadata\namdhsa.kernels:\n- .symbol: {kernel}\n.end_amdgpu_metadata\n")
}

#[test]
fn a_latin_1_byte_is_refused_where_it_would_reach_the_output() {
    let latin_1 = |text: &str| text.chars().map(|it| it as u8).collect::<Vec<u8>>();
    for source in [
        ".ascii \"café\"",
        ".rawcode\n.string \"café\"",
        "\"café\": s_endpgm",
        ".quad \"café\"",
        &metadata("café"),
    ] {
        let (_, code, messages) = assembled(latin_1(source), "");
        assert!(code == 1 && messages.contains("not UTF-8"), "{source}: {messages}");
    }
    let commented = KERNEL.replace("NAME", "k") + "; café\n" + &metadata("k.kd # café");
    assert_eq!(assembled(latin_1(&commented), "").2, "");
}

#[test]
fn an_included_file_may_be_utf16_and_is_never_the_output() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let included: Vec<u8> = "\u{feff}s_endpgm".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(path("part.s"), &included).unwrap();
    fs::write(path("data"), "abcd").unwrap();
    fs::write(path("main.s"), ".include \"part.s\"\n.incbin \"data\"").unwrap();
    let to = |out: &str| run_in(folder.path(), &format!("asm --raw -t gfx900 main.s -o {out}"));
    for input in ["part.s", "./data"] {
        assert!(to(input).2.contains("both an input and an output"));
    }
    assert_eq!(to("out").0, 0);
    assert_eq!(fs::read(path("out")).unwrap(), b"\0\0\x81\xbfabcd");
}

#[test]
fn a_quoted_name_has_llvms_escapes_in_each_format() {
    for source in [
        &format!(".globl NAME\n.type NAME,@function\n{KERNEL}.size NAME, 4\n.long NAME - NAME"),
        ".format gallium\n.kernel NAME\n.config\n.text\nNAME: s_endpgm",
        ".gallium\n.kernel NAME\n.config\n.text\nNAME: s_branch NAME",
        ".format amdcl2\n.kernel NAME\n.config\n.text\ns_endpgm",
    ] {
        let (folder, _, messages) = assembled(source.replace("NAME", r#""a\"b\\c""#), "");
        assert_eq!(messages, "", "{source}");
        let file = fs::read(folder.path().join("out")).unwrap();
        assert_eq!(Container::read(&file).unwrap().kernels[0].name, r#"a"b\c"#);
    }
    assert!(assembled("café: s_endpgm", "").2.contains("needs quotes"));
}

#[test]
fn a_kernel_that_the_listing_renames_keeps_its_metadata() {
    let kernel = KERNEL.replace("NAME", "\"a b\"");
    let (folder, _, messages) = assembled(kernel.clone() + &metadata("a b.kd"), "");
    assert_eq!(messages, "");
    run_in(folder.path(), "disasm out -o listing.s");
    assert_eq!(run_in(folder.path(), "asm listing.s -o again"), (0, "".into(), "".into()));
    assert!(assembled(kernel + &metadata("other.kd"), "").2.contains("has no descriptor"));
}

#[test]
fn each_command_refuses_a_target_that_the_file_lacks() {
    for source in [&KERNEL.replace("NAME", "k"), ".amd\n.kernel k\n.config\n.text\ns_endpgm"] {
        let (folder, ..) = assembled(source, "");
        fs::write(folder.path().join("code.s"), "s_endpgm").unwrap();
        for command in ["info", "disasm", "patch --kernel k --code code.s -o new"] {
            let with = |target| run_in(folder.path(), &format!("{command} -t {target} out"));
            assert_eq!(with("gfx803").0, 0, "{command}");
            let refusal = "error: out: it has code for gfx803, and none for gfx900\n";
            assert_eq!(with("gfx900"), (1, "".into(), refusal.into()));
        }
    }
}

#[test]
fn a_format_with_no_relocatable_kind_says_so() {
    let (_, code, messages) = assembled(".amdcl2\n.kernel k\n.config\n.text\ns_endpgm", "-c");
    assert!(code == 0 && messages.contains("no relocatable kind"), "{messages}");
}
