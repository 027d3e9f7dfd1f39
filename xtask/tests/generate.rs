//! `cargo xtask gen`, as an editor of the spec uses it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;
use walkdir::WalkDir;

/// The file with the operation that the tests edit, and the start of its entry.
const FILE: &str = "operations/vector/bitwise.toml";
const ENTRY: &str = "[v_xor_b32]\n";

type Files = BTreeMap<PathBuf, String>;

/// A copy of the spec, and a folder to generate into.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (path, text) in files(Path::new("../isa-spec/data")) {
            project.write(Path::new("spec").join(path), &text);
        }
        project
    }

    fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Replaces `old` in [`FILE`], and returns the number of its line.
    fn edit(&self, old: &str, new: &str) -> usize {
        let path = Path::new("spec").join(FILE);
        let text = fs::read_to_string(self.0.path().join(&path)).unwrap();
        let (before, after) = text.split_once(old).unwrap();
        self.write(path, &[before, new, after].concat());
        before.matches('\n').count() + 1
    }

    fn run(&self, flags: &[&str]) -> Output {
        let mut command = generator();
        command.current_dir(&self.0).args(["--spec", "spec", "--out", "out"]);
        command.args(flags).output().unwrap()
    }

    fn generate(&self) -> Files {
        succeeded(self.run(&[]));
        self.output()
    }

    fn output(&self) -> Files {
        files(&self.0.path().join("out"))
    }
}

fn generator() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.arg("gen");
    command
}

fn files(root: &Path) -> Files {
    let entries = WalkDir::new(root).into_iter().map(Result::unwrap);
    let paths = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    paths
        .map(|it| (it.strip_prefix(root).unwrap().into(), fs::read_to_string(&it).unwrap()))
        .collect()
}

/// The files that are not the same in both.
fn changed<'a>(old: &'a Files, new: &'a Files) -> Vec<&'a PathBuf> {
    old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path)).collect()
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn failed(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn the_committed_output_is_up_to_date() {
    succeeded(generator().arg("--check").output().unwrap());
}

#[test]
fn the_first_spec_still_generates() {
    let out = tempfile::tempdir().unwrap();
    let spec = ["--spec", "../tests/data/version1/spec", "--core-version", "0.1.0", "--out"];
    succeeded(generator().args(spec).arg(out.path()).output().unwrap());
    let output = files(out.path());
    assert!(mentions(&output, "generated/isa", "PICK_"));
    assert!(mentions(&output, "generated/isa", "gfxisa-core = \"=0.1.0\""));
}

#[test]
fn the_output_depends_on_nothing_but_the_spec() {
    let (first, second) = (Project::new().generate(), Project::new().generate());
    assert!(first.contains_key(Path::new("generated/isa/src/lib.rs")));
    assert_eq!(changed(&first, &second), Vec::<&PathBuf>::new());
}

#[test]
fn check_names_each_difference_and_gen_mends_it() {
    let project = Project::new();
    let right = project.generate();
    project.write("out/generated/isa/src/lib.rs", "edited");
    project.write("out/docs/reference/old.md", "stale");
    fs::remove_file(project.0.path().join("out/generated/dispatch/Cargo.toml")).unwrap();
    let damaged = project.output();

    let message = failed(project.run(&["--check"]));
    for part in ["lib.rs differs from line 1", "old.md is stale", "Cargo.toml is missing"] {
        assert!(message.contains(part), "{message}");
    }
    assert_eq!(changed(&damaged, &project.output()), Vec::<&PathBuf>::new());
    assert_eq!(changed(&right, &project.generate()), Vec::<&PathBuf>::new());
}

#[test]
fn a_bad_spec_is_located_and_changes_no_output() {
    let project = Project::new();
    let before = project.generate();
    // A good edit, which must not get through either.
    project.edit(ENTRY, "[v_differ_b32]\n");
    // A mistake for each stage: parsing, loading, checking, resolving and typing a body.
    for (right, wrong) in [
        ("does = \"dst = src0 ^ src1\"", "does = \"dst = src0 ^ src1"),
        ("does = \"dst = src0 ^ src1\"", "dose = \"dst = src0 ^ src1\""),
        ("does = \"dst = src0 ^ src1\"", "does = \"dst = src0 ^ src7\""),
        ("rdna1..rdna4\" = 0x1d", "rdna1..rdna9\" = 0x1d"),
        ("rdna1..rdna4\" = 0x1d", "rdna1..rdna4\" = 0x1c"),
        ("rdna1..rdna4\" = 0x1d", "rdna1..rdna4\" = 0x7777"),
    ] {
        let spec = project.0.path().join("spec").join(FILE);
        let good = fs::read_to_string(&spec).unwrap();
        let line = project.edit(right, wrong);
        let message = failed(project.run(&[]));
        assert!(message.contains("bitwise.toml") && message.contains(wrong), "{message}");
        assert!(message.contains(&format!("{line} |")), "{message}");
        assert_eq!(changed(&before, &project.output()), Vec::<&PathBuf>::new());
        fs::write(spec, good).unwrap();
    }
}

/// Whether a file below `folder` has `name`.
fn mentions(files: &Files, folder: &str, name: &str) -> bool {
    files.iter().any(|(path, text)| path.starts_with(folder) && text.contains(name))
}

#[test]
fn a_new_mnemonic_reaches_every_output_and_keeps_the_constant() {
    let project = Project::new();
    project.edit(ENTRY, &format!("{ENTRY}name.gcn5 = \"v_differ_b32\"\n"));
    let output = project.generate();
    for folder in ["generated/isa", "generated/dispatch", "docs/reference"] {
        assert!(mentions(&output, folder, "v_differ_b32"), "{folder}");
    }

    project.write("user/Cargo.toml", include_str!("renamed/manifest.toml"));
    project.write("user/src/main.rs", include_str!("renamed/program.rs"));
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(project.0.path().join("user"));
    cargo.args(["run", "--quiet", "--offline", "--target-dir", "target"]);
    assert_eq!(
        succeeded(cargo.output().unwrap()).lines().collect::<Vec<_>>(),
        [
            "decoded: v_differ_b32_e32 v0, v1, v2",
            "encoded: [01, 05, 00, 2a]",
            "old name: None",
            "elsewhere: Some(\"v_xor_b32\")",
            "result: 0b110",
        ]
    );
}

#[test]
fn a_new_key_leaves_no_trace_of_the_old_one() {
    let project = Project::new();
    project.edit(ENTRY, "[v_differ_b32]\n");
    let output = project.generate();
    assert!(mentions(&output, "generated/isa", "V_DIFFER_B32"));
    for folder in ["generated/isa", "generated/dispatch", "docs/reference"] {
        assert!(mentions(&output, folder, "v_differ_b32"), "{folder}");
        assert!(!mentions(&output, folder, "v_xor_b32"), "{folder}");
    }
}
