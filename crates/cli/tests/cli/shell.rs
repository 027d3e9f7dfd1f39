//! How the tool behaves in a shell: help, completions, colour and pipes.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use crate::{gfxisa, outcome, run_in};

const KERNEL: &str = r#"
    .amdgcn_target "amdgcn-amd-amdhsa--gfx900"
    .p2align 8
    scale: s_endpgm
    .rodata
    .amdhsa_kernel scale
        .amdhsa_next_free_vgpr 1
        .amdhsa_next_free_sgpr 1
    .end_amdhsa_kernel"#;

/// A folder with the files that the examples name.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("kernel.s", KERNEL), ("code.s", "s_endpgm"), ("x.bin", "four")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    assert_eq!(run_in(folder.path(), "asm kernel.s -o kernel.hsaco").0, 0);
    folder
}

fn in_bash(folder: &Path, line: &str) -> (i32, String, String) {
    let tool = Path::new(gfxisa().get_program()).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([tool].into_iter().chain(env::split_paths(&path))).unwrap();
    outcome(Command::new("bash").args(["-c", line]).env("PATH", path).current_dir(folder))
}

#[test]
fn each_command_has_examples_that_work() {
    let (folder, overview) = (folder(), outcome(gfxisa().arg("--help")).1);
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = listed.map_while(|line| line.split_whitespace().next());
    let names: Vec<&str> = names.filter(|name| *name != "help").collect();
    assert!(names.len() >= 12, "{overview}");
    for name in names.into_iter().chain([""]) {
        let help = run_in(folder.path(), &format!("{name} -h")).1;
        let lines: Vec<&str> = help.lines().filter_map(|it| it.trim().strip_prefix("$ ")).collect();
        assert!(lines.iter().any(|line| line.contains(&format!("gfxisa {name}"))), "{help}");
        for line in lines {
            let (code, _, messages) = in_bash(folder.path(), line);
            assert_eq!((code, messages.as_str()), (0, ""), "{line}");
        }
    }
}

#[test]
fn a_shell_completes_commands_and_targets() {
    for shell in ["bash", "zsh", "fish", "PowerShell", "elvish"] {
        let (code, script, _) = outcome(gfxisa().args(["completions", shell]));
        assert!(code == 0 && script.contains("hsa-config"), "{shell}");
    }
    let line =
        "eval \"$(gfxisa completions bash)\"; COMP_WORDS=(gfxisa encode -t Tah); COMP_CWORD=3
                _gfxisa gfxisa Tah -t; echo ${COMPREPLY[@]}";
    assert_eq!(in_bash(Path::new("."), line).1, "Tahiti\n");
}

#[test]
fn a_pipe_gets_no_colour_and_no_color_wins() {
    let folder = folder();
    for line in ["asm -t gfx900 x.bin -o out", "info missing", "encode -t gfx9000"] {
        let is_coloured = |variables: &[&str]| {
            let mut command = gfxisa();
            command.env_clear().envs(variables.iter().map(|name| (name, "1")));
            outcome(command.args(line.split(' ')).current_dir(&folder)).2.contains('\x1b')
        };
        assert!(is_coloured(&["CLICOLOR_FORCE"]), "{line}");
        assert!(!is_coloured(&[]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]), "{line}");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let (folder, closed) = (folder(), || io::pipe().unwrap().1);
    for line in [
        "--help",
        "targets",
        "targets --json",
        "encode -t gfx900 s_endpgm",
        "decode -t gfx900 000081bf",
        "asm kernel.s -o -",
        "disasm kernel.hsaco",
        "disasm -t gfx900 --raw x.bin",
        "info kernel.hsaco",
        "eval -t gfx900 --print s0 s_endpgm",
        "run kernel.hsaco --grid 1 --group 1 --stats",
        "run kernel.hsaco --grid 1 --group 1 --trace -",
        "explain s_endpgm",
        "diff gcn1 gcn2",
        "completions bash",
    ] {
        let ended = outcome(gfxisa().args(line.split(' ')).current_dir(&folder).stdout(closed()));
        assert_eq!(ended, (0, String::new(), String::new()), "{line}");
    }
    let mut command = gfxisa();
    assert_eq!(outcome(command.args(["encode", "-t", "gfx900", "bad"]).stderr(closed())).0, 1);
}

#[test]
fn a_mistyped_kernel_gets_a_suggestion() {
    let folder = folder();
    for command in ["disasm", "run --grid 1 --group 1", "patch --code code.s -o out"] {
        for name in ["scael", "Scale", "scale.kd"] {
            let (code, _, message) =
                run_in(folder.path(), &format!("{command} kernel.hsaco --kernel {name}"));
            assert!(code == 1 && message.contains("did you mean `scale`?"), "{message}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_cannot_write_one_output_replaces_none() {
    let folder = folder();
    let line = "run kernel.hsaco --grid 1 --group 1 --arg out:8:x.bin --arg out:8:/dev/full";
    assert_eq!(run_in(folder.path(), line).0, 1);
    assert_eq!(fs::read(folder.path().join("x.bin")).unwrap(), b"four");
}

#[test]
fn an_output_does_not_take_the_place_of_an_input() {
    let folder = folder();
    let run = "run kernel.hsaco --grid 1 --group 1";
    for (line, input) in [
        ("asm kernel.s -o ./kernel.s", "kernel.s"),
        ("disasm kernel.hsaco -o kernel.hsaco", "kernel.hsaco"),
        ("patch kernel.hsaco --kernel scale --code code.s -o code.s", "code.s"),
        (&format!("{run} --arg out:4:kernel.hsaco"), "kernel.hsaco"),
        (&format!("{run} --arg in:x.bin --trace x.bin"), "x.bin"),
    ] {
        let contents = || fs::read(folder.path().join(input)).unwrap();
        let (before, (code, _, message)) = (contents(), run_in(folder.path(), line));
        assert!(code == 1 && message.contains("both an input and an output"), "{line}: {message}");
        assert_eq!(contents(), before, "{line}");
    }
    for line in [
        "patch kernel.hsaco --kernel scale --code code.s -o kernel.hsaco",
        &format!("{run} --arg inout:x.bin:x.bin"),
    ] {
        assert_eq!(run_in(folder.path(), line).0, 0, "{line}");
    }
}

#[test]
fn an_output_goes_through_a_link_to_a_new_file() {
    let folder = folder();
    let line = "mkdir a b && ln -s ../b/real a/link && gfxisa asm kernel.s -o a/link
                test -L a/link && cmp b/real kernel.hsaco";
    assert_eq!(in_bash(folder.path(), line), (0, String::new(), String::new()));
}
