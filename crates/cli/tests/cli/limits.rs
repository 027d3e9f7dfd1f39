//! Inputs that are endless, huge or hostile.

use std::fs::{self, File};

use serde_json::Value;

use crate::{gfxisa, outcome, run_in};

#[test]
fn a_source_past_a_limit_is_refused_and_leaves_the_old_output() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    write("empty.s", "");
    write("out", "old");
    let parameters: String = (0..2000).map(|number| format!(" p{number}")).collect();
    let labels: String = (0..300).map(|number| format!("l{number}:\n")).collect();
    for (source, cause) in [
        (".macro m\nm\n.endm\nm", "nest more than"),
        (".include \"source.s\"", "nest more than"),
        (".rept 4000000000\ns_nop 0\n.endr", "MiB of text"),
        (
            &format!(".macro m\n{}\n.endm\n.rept 99999\nm\n.endr", r"\()".repeat(9999)),
            "MiB of text",
        ),
        (&format!(".macro m\n{}\n.endm\n.rept 99999\nm\n.endr", r"\()".repeat(700)), "MiB of text"),
        (&format!(".macro m a={}\n.endm\n.rept 99999\nm\n.endr", "1".repeat(9999)), "MiB of text"),
        (".fill 4000000000, 8, 1", "more than 256 MiB"),
        (&format!(".long {}", "(".repeat(200_000)), "nests too deeply"),
        (".rept 70000\n.include \"empty.s\"\n.endr", "included more than"),
        (".rept 70000\n.section s\\+\n.endr", "more than 65536 sections"),
        (&format!(".rawcode\n.scope {}\n{labels}", "s".repeat(1 << 20)), "paths of the symbols"),
        (&format!(".macro m{parameters}\n.endm"), "at most 1024 parameters"),
    ] {
        write("source.s", source);
        let (code, _, message) = run_in(folder.path(), "asm -t gfx900 source.s -o out");
        assert!(code == 1 && message.contains(cause), "{message}");
        assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old");
    }
}

#[test]
#[cfg(unix)]
fn a_huge_file_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    File::create(folder.path().join("huge")).unwrap().set_len(5 << 30).unwrap();
    let (code, _, message) = run_in(folder.path(), "info huge");
    assert!(code == 1 && message.contains("huge: it has more than 4096 MiB"), "{message}");
}

#[test]
fn a_huge_line_gets_one_answer() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "x".repeat(3 << 20) + "\ns_endpgm").unwrap();
    let input = file.reopen().unwrap();
    let (code, answers, _) = outcome(gfxisa().args(["encode", "-t", "gfx900"]).stdin(input));
    assert_eq!((code, answers.as_str()), (1, "error: the line has more than 1 MiB\n000081bf\n"));
}

#[test]
fn a_kernels_name_stays_text() {
    const HOSTILE: &str = "k\"\n.error \"x\"\r\x1b[2J\x7f\u{9b}*/\\";
    let (folder, tame) = (tempfile::tempdir().unwrap(), "k".repeat(HOSTILE.len()));
    let path = |name: &str| folder.path().join(name);
    for source in [
        ".p2align 8\nNAME: s_endpgm\n.rodata\n.amdhsa_kernel NAME\n.amdhsa_next_free_vgpr 1\n\
         .amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel",
        ".rocm\n.kernel NAME\n.config\n.text\nNAME: .skip 256\ns_endpgm",
        ".amd\n.kernel NAME\n.config\n.text\ns_endpgm",
        ".amdcl2\n.kernel NAME\n.config\n.text\ns_endpgm",
        ".gallium\n.llvm_version 30800\n.kernel NAME\n.config\n.text\nNAME: s_endpgm",
    ] {
        fs::write(path("tame.s"), source.replace("NAME", &tame)).unwrap();
        assert_eq!(run_in(folder.path(), "asm -t Fiji tame.s -o file").2, "");
        let mut file = fs::read(path("file")).unwrap();
        while let Some(at) = file.windows(tame.len()).position(|it| it == tame.as_bytes()) {
            file[at..][..tame.len()].copy_from_slice(HOSTILE.as_bytes());
        }
        fs::write(path("file"), &file).unwrap();

        let shown = |command: &str| {
            let (_, out, messages) = run_in(folder.path(), &format!("{command} -t Fiji file"));
            let all = format!("{out}{messages}");
            let is_directive = |line: &str| line.trim().starts_with(".error");
            assert!(
                !all.contains(['\x1b', '\r', '\x7f', '\u{9b}']) && !all.lines().any(is_directive),
                "{all}"
            );
            out
        };
        for command in [
            "info",
            "disasm --kernel other",
            "disasm --syntax clrx",
            "disasm --syntax clrx --config",
        ] {
            shown(command);
        }
        let json: Value = serde_json::from_str(&shown("info --json")).unwrap();
        assert_eq!(json["code_objects"][0]["kernels"][0]["name"], HOSTILE, "{source}");
        fs::write(path("listing.s"), shown("disasm")).unwrap();
        assert_eq!(run_in(folder.path(), "asm listing.s -o again").0, 0, "{source}");
        assert!(fs::read(path("again")).unwrap() == file, "{source}");
    }
}
