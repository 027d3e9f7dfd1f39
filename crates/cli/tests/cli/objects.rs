//! `asm`, `disasm`, `info` and `patch` on code objects, with the manual's example.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::run_in as run;

const PAGE: &str = include_str!("../../../../docs/code-objects.md");

fn block(language: &str) -> &'static str {
    PAGE.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
}

/// A folder with `double.s` and `double.hsaco`.
fn example() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("double.s"), block("asm")).unwrap();
    assert_eq!(
        run(folder.path(), "asm double.s -o double.hsaco"),
        (0, String::new(), String::new())
    );
    folder
}

#[test]
fn the_manuals_commands_give_their_output() {
    let (folder, mut printed) = (example(), String::new());
    for line in block("console").lines() {
        if let Some(command) = line.strip_prefix("$ gfxisa ") {
            let (code, out, messages) = run(folder.path(), command);
            assert_eq!((code, messages.as_str()), (0, ""), "{command}");
            printed += &out;
        } else if line.starts_with("$ sed") {
            let path = folder.path().join("code.s");
            fs::write(
                &path,
                fs::read_to_string(&path)
                    .unwrap()
                    .replace("v1, v1, v1", "v1, v1, v1\nv_add_f32 v1, 1.0, v1"),
            )
            .unwrap();
        }
    }
    assert!(!printed.is_empty() && block("console").ends_with(&printed), "{printed}");
}

#[test]
fn info_gives_json() {
    let folder = example();
    run(folder.path(), "asm -c double.s -o double.o");
    let all: Value = serde_json::from_str(&run(folder.path(), "info --json double.o").1).unwrap();
    let (object, kernel) = (&all["code_objects"][0], &all["code_objects"][0]["kernels"][0]);
    assert_eq!((&object["linked"], &object["target"]), (&false.into(), &"gfx900".into()));
    assert_eq!(
        (&kernel["name"], &kernel["descriptor"]["user_sgpr_count"]),
        (&"double".into(), &2.into())
    );
}

#[test]
fn the_size_of_the_arguments_may_come_from_the_metadata() {
    let folder = example();
    let metadata = ".amdgpu_metadata\namdhsa.kernels: [{.symbol: double.kd, .args: [{.offset: 8, .size: 4}]}]\n.end_amdgpu_metadata";
    fs::write(
        folder.path().join("old.s"),
        block("asm").replace(".amdhsa_kernarg_size 8", "") + metadata,
    )
    .unwrap();
    run(folder.path(), "asm old.s -o old.hsaco");
    assert!(run(folder.path(), "info --json old.hsaco").1.contains("\"argument_size\": 12"));
}

#[test]
fn symbols_and_folders_come_from_options() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    fs::write(folder.path().join("parts/a.inc"), ".byte N").unwrap();
    fs::write(folder.path().join("k.s"), ".include \"a.inc\"").unwrap();
    assert_eq!(run(folder.path(), "asm -t gfx900 --raw -I parts --defsym N=0x41 k.s -o -").1, "A");
    assert_eq!(run(folder.path(), "asm -t gfx900 --defsym N=x k.s -o -").0, 2);
}

#[test]
fn what_is_wrong_is_named() {
    let folder = example();
    fs::write(folder.path().join("bare.s"), "s_endpgm").unwrap();
    fs::write(
        folder.path().join("cut.hsaco"),
        &fs::read(folder.path().join("double.hsaco")).unwrap()[..500],
    )
    .unwrap();
    for (line, code, advice) in [
        ("asm bare.s -o out", 2, "-t"),
        ("asm -t gfx1100 double.s -o out", 1, "this source is for gfx900"),
        ("disasm -t gfx1100 double.hsaco -o out", 1, "it has code for gfx900"),
        ("disasm double.hsaco --kernel triple -o out", 1, "`double`"),
        ("disasm cut.hsaco -o out", 1, "at offset"),
        ("disasm bare.s -o out", 1, "no code for an AMD GPU"),
        ("patch double.hsaco --kernel triple --code bare.s -o out", 1, "`double`"),
    ] {
        let (found, _, message) = run(folder.path(), line);
        assert!(found == code && message.contains(advice), "{line}: {found} {message}");
        assert!(!folder.path().join("out").exists());
    }
}

#[test]
fn a_source_may_be_utf16() {
    let folder = example();
    let bytes: Vec<u8> =
        format!("\u{feff}{}", block("asm")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("wide.s"), bytes).unwrap();
    run(folder.path(), "asm wide.s -o wide.hsaco");
    let [wide, plain] =
        ["wide.hsaco", "double.hsaco"].map(|name| fs::read(folder.path().join(name)).unwrap());
    assert!(wide == plain);
}

#[test]
fn the_examples_of_the_dialect_and_of_gallium_work() {
    let pages =
        [include_str!("../../../../docs/clrx.md"), include_str!("../../../../docs/gallium.md")];
    let folder = tempfile::tempdir().unwrap();
    for (name, start) in [("raw", ".rawcode"), ("rocm", ".rocm"), ("mesa", "\t.format gallium")] {
        let mut blocks = pages.iter().flat_map(|page| page.split("```asm\n"));
        let source = blocks.find(|it| it.starts_with(start)).unwrap().split("```").next().unwrap();
        fs::write(folder.path().join("k.s"), source).unwrap();
        assert_eq!(run(folder.path(), &format!("asm k.s -o {name}")), (0, "".into(), "".into()));
    }
    for (line, code, words) in [
        ("disasm --syntax clrx --raw -t Ellesmere raw", 0, "v11, abs(v0), v11 mul:2"),
        ("disasm --syntax clrx --config rocm", 0, ".use_kernarg_segment_ptr"),
        ("disasm --config rocm", 2, "--syntax clrx"),
        ("disasm mesa", 2, "-t"),
        ("disasm -t Pitcairn mesa", 0, ".vgprsnum 4"),
        ("disasm -t Pitcairn --syntax clrx --encoding mesa", 0, "/*bf810000"),
        ("info mesa", 0, "fill"),
        ("info -t GFX804 mesa", 0, "gfx803"),
        ("disasm --syntax clrx --raw -t polaris22 raw", 0, ".gpu GFX804"),
    ] {
        let (found, out, message) = run(folder.path(), line);
        assert!(found == code && (out + &message).contains(words), "{line}: {found} {message}");
    }
}

#[test]
fn json_has_a_signed_field_with_its_sign() {
    let folder = example();
    // The descriptor then lies 64 bytes after the kernel's start.
    fs::write(folder.path().join("after.s"), block("asm").replace(".rodata", "")).unwrap();
    assert_eq!(run(folder.path(), "asm after.s -o after.hsaco").0, 0);
    let info: Value =
        serde_json::from_str(&run(folder.path(), "info --json after.hsaco").1).unwrap();
    let descriptor = &info["code_objects"][0]["kernels"][0]["descriptor"];
    assert_eq!(descriptor["kernel_code_entry_byte_offset"], -64);
}

#[test]
fn either_syntax_refuses_a_target_or_a_number_that_the_file_lacks() {
    let folder = example();
    for syntax in ["llvm", "clrx"] {
        let list = |options| {
            run(folder.path(), &format!("disasm --syntax {syntax} double.hsaco {options}"))
        };
        assert!(list("-t gfx803").2.contains("none for gfx803"), "{syntax}");
        assert!(list("--object 2").2.contains("is no bundle"), "{syntax}");
        assert_eq!(list("-t gfx900 --object 1").0, 0, "{syntax}");
    }
}
