//! `export`, `gen --spec` and `import-xml` on AMD's XML, as a user runs them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use gfxisa_codegen::export_amd_xml;
use gfxisa_spec::Spec;
use gfxisa_spec::xml::{Document, Instruction, Schema};
use tempfile::TempDir;
use walkdir::WalkDir;

const TOY: &str = include_str!("../../isa-spec/tests/xml/toy.xml");
/// The files of operations that the tests' spec keeps. A whole spec takes seconds to check and edit.
/// The last one defines names that the matrix shapes use.
const TOPICS: &str = "scalar/control scalar/move scalar/wait lds/load vector/bitwise vector/float32 \
    buffer/load vector/compare_float vector/compare_float_unordered vector/matrix_swmmac";
const PROSE: &str = "Words that are not ours to take.";

/// Our own RDNA4, with a few of its instructions: quick to compare.
static EXCERPT: LazyLock<Document> = LazyLock::new(|| {
    let names = "S_MOV_B32 S_GET_BARRIER_STATE V_XOR_B32 V_ADD_F32 V_DUAL_ADD_F32 DS_LOAD_I8 \
        V_CMP_LT_F32 V_CMP_NLT_F32";
    let spec = Spec::load(Project::new().path("spec")).unwrap();
    let processor = spec.targets.processors.get_index_of("gfx1201").unwrap();
    let mut document = export_amd_xml(&spec.resolve().unwrap(), processor, Schema::V1_1).unwrap();
    document.instructions.retain(|it| names.split(' ').any(|name| name == it.name));
    document.instructions.iter_mut().for_each(|it| it.description = PROSE.into());
    document
});

fn instruction<'a>(document: &'a mut Document, name: &str) -> &'a mut Instruction {
    document.instructions.iter_mut().find(|it| it.name == name).unwrap()
}

/// Adds an instruction like `V_XOR_B32`, with an opcode that is free.
fn add_andn2(document: &mut Document) {
    let mut new = instruction(document, "V_XOR_B32").clone();
    (new.name, new.aliases) = ("V_ANDN2_B32".into(), Vec::new());
    new.encodings.iter_mut().for_each(|it| it.opcode += 0x3d - 0x1d);
    document.instructions.push(new);
}

/// A folder with a copy of the spec, but for most of its operations.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Self::with(str::to_owned)
    }

    fn with(saved: impl Fn(&str) -> String) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        for (path, text) in files(Path::new("../isa-spec/data")) {
            let is_kept = match path.with_extension("").strip_prefix("operations") {
                Ok(topic) => TOPICS.split(' ').any(|kept| topic == Path::new(kept)),
                // Groups name operations.
                Err(_) => !text.contains("\n[groups."),
            };
            if is_kept {
                project.write(Path::new("spec").join(path), &saved(&text));
            }
        }
        project
    }

    fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: impl AsRef<Path>, text: &str) {
        fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.current_dir(&self.0).args(arguments.split(' ')).output().unwrap()
    }

    fn import(&self, document: &Document, options: &str) -> Output {
        self.write("in.xml", &document.to_xml());
        self.run(&format!("import-xml in.xml --spec spec --generation {options}"))
    }

    fn spec(&self) -> BTreeMap<PathBuf, String> {
        files(&self.path("spec"))
    }
}

fn files(root: &Path) -> BTreeMap<PathBuf, String> {
    let entries = WalkDir::new(root).into_iter().map(Result::unwrap);
    let paths = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    paths
        .map(|it| (it.strip_prefix(root).unwrap().into(), fs::read_to_string(&it).unwrap()))
        .collect()
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[track_caller]
fn failed(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

#[test]
fn a_file_alone_gives_crates_and_a_reference() {
    let project = Project(tempfile::tempdir().unwrap());
    let terms = "<Document><Copyright>© \"Toys\"\n&lt;script&gt;</Copyright><License>ISC</License>";
    let toy = TOY.replace("Jumps.", "&lt;script&gt;*/ {{ x }}").replace("<Document>", terms);
    project.write("toy", &toy);
    assert_has(&succeeded(project.run("gen --spec toy --out out")), &["note: AMD's XML has no"]);
    let output = files(&project.path("out"));
    assert_has(&output[Path::new("generated/isa/src/constants.rs")], &["V_HALVE_F32"]);
    assert_has(&output[Path::new("docs/reference/README.md")], &["no behaviour", "no modifier"]);
    assert_has(&output[Path::new("docs/reference/README.md")], &["Toy 1", "Toys", "Licence: ISC."]);
    for manifest in ["generated/isa/Cargo.toml", "generated/dispatch/Cargo.toml"] {
        let manifest: toml_edit::DocumentMut = output[Path::new(manifest)].parse().unwrap();
        assert!(manifest["package"].get("license").is_none());
        assert_has(
            manifest["package"]["metadata"]["source"].as_str().unwrap(),
            &["© \"Toys\"", "ISC"],
        );
    }
    let pages = output.iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "md"));
    assert!(pages.clone().any(|(_, text)| text.contains(r"\<script\>")));
    assert!(pages.clone().all(|(_, text)| !text.contains("<script>")));
    assert_has(&succeeded(project.run("export --format json --spec toy")), &["\"v_halve_f32\""]);
}

#[test]
fn a_bad_file_is_located_and_nothing_is_written() {
    let project = Project::new();
    let before = project.spec();
    for (right, wrong) in [("1.1.1", "9.0.0"), ("</SchemaVersion>", "</Schema>")] {
        project.write("bad.xml", &TOY.replace(right, wrong));
        assert_has(&failed(project.run("gen --spec bad.xml --out out")), &["bad.xml:4:"]);
        let import = project.run("import-xml bad.xml --spec spec --generation rdna4 --write");
        assert_has(&failed(import), &["bad.xml:4:"]);
    }
    assert!(!project.path("out").exists() && project.spec() == before);
}

#[test]
fn a_bad_export_leaves_the_old_file() {
    let project = Project(tempfile::tempdir().unwrap());
    project.write("old.xml", "old");
    let message = failed(project.run("export --format amd-xml --generation rdna9 -o old.xml"));
    assert_has(&message, &["rdna9"]);
    assert_eq!(fs::read_to_string(project.path("old.xml")).unwrap(), "old");
}

#[test]
fn a_whole_export_agrees_with_the_spec() {
    let project = Project(tempfile::tempdir().unwrap());
    succeeded(project.run("export --format amd-xml --generation rdna1 --schema 1.0 -o own.xml"));
    let report = succeeded(project.run("import-xml own.xml --generation rdna1"));
    assert_has(&report, &["\n0 disagreement(s), 0 explained, 0 new fact(s)"]);
    assert!(!report.contains("excerpt"), "{report}");
}

#[test]
fn each_kind_of_difference_is_reported_and_not_written() {
    let mut document = EXCERPT.clone();
    instruction(&mut document, "DS_LOAD_I8").name = "DS_FETCH_I8".into();
    instruction(&mut document, "S_MOV_B32").encodings[0].operands[0].size = 64;
    // Its note speaks of the XML, but not of this.
    let noted = instruction(&mut document, "S_GET_BARRIER_STATE");
    noted.encodings.iter_mut().for_each(|it| it.opcode = 0x7f);
    for encoding in &mut document.encodings {
        let mut fields = encoding.fields.iter_mut();
        match &*encoding.name {
            "ENC_VDS" => fields.find(|it| it.name == "VDST").unwrap().bits.0.truncate(7),
            "ENC_VBUFFER" => fields.find(|it| it.name == "IOFFSET").unwrap().bits.0.push(95),
            "ENC_SOPP" => encoding.identifiers.retain(|it| it >> 16 & 0x7f != 0),
            _ => {}
        }
    }
    let project = Project::new();
    let before = project.spec();
    assert_has(
        &succeeded(project.import(&document, "rdna4 --write")),
        &[
            "ds: VDST is 62:56 in the file, 63:56 in the spec",
            "Opcodes (1)\n  s_get_barrier_state: sop1 0x7f in the file, 0x50 in the spec",
            "ds_load_i8: the file calls it `ds_fetch_i8`",
            "s_mov_b32: `dst` has 2 register(s) in the file, 1 in the spec",
            "s_nop: only the spec has it",
            "Explained by a note (1)\n  vbuffer: IOFFSET is 95:72 in the file, 95 unused",
            "5 disagreement(s), 1 explained, 0 new fact(s)",
        ],
    );
    assert!(project.spec() == before);
}

#[test]
fn write_only_adds_lines_and_takes_no_prose() {
    let mut document = EXCERPT.clone();
    add_andn2(&mut document);
    instruction(&mut document, "S_MOV_B32").aliases.push("S_COPY_B32".into());
    let project = Project::with(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let before = project.spec();
    let report = succeeded(project.import(&document, "rdna4"));
    assert_has(&report, &["v_andn2_b32: new operation, vop2 0x3d", "0 disagreement(s)", "2 new"]);
    assert!(project.spec() == before);

    assert_has(&succeeded(project.import(&document, "rdna4 --write")), &["0 new fact(s)"]);
    let mut added = Vec::new();
    let after = project.spec();
    for (path, text) in &after {
        let mut old = before[path].split_inclusive('\n').peekable();
        added.extend(text.split_inclusive('\n').filter(|line| old.next_if_eq(line).is_none()));
        assert_eq!(old.next(), None, "{path:?} lost a line");
    }
    assert!(added.iter().all(|line| line.ends_with("\r\n") && !line.contains(PROSE)));
    let facts = ["[v_andn2_b32]", "\"b32_binary\"", "vop2.rdna4 = 0x3d", "[\"s_copy_b32\"]"];
    assert_has(&added.concat(), &facts);
}

#[test]
fn a_new_generation_begins_with_its_file() {
    let mut document = EXCERPT.clone();
    (document.architecture.name, document.architecture.id) = ("AMD RDNA 5".into(), 77);
    add_andn2(&mut document);
    let moved = instruction(&mut document, "DS_LOAD_I8");
    moved.encodings.iter_mut().for_each(|it| it.opcode = 0xf0);
    let project = Project::new();
    assert_has(&failed(project.import(&document, "rdna6 --write")), &["--processor"]);
    let report = succeeded(project.import(&document, "rdna5 --write"));
    assert_has(&report, &["rdna5 is new", " 0 new fact(s)"]);

    let spec = Spec::load(project.path("spec")).unwrap();
    let resolved = spec.resolve().unwrap();
    let mnemonic = |processor, word: u32| {
        let machine = resolved.machine(spec.targets.processors.get_index_of(processor).unwrap());
        let raw = machine.decode(&u64::from(word).to_le_bytes()).ok()?;
        let view = gfxisa_core::View::new(machine, raw.form, raw.words);
        Some(resolved.tables.str(view.mnemonic().text))
    };
    let (andn2, load, endpgm) = (0x7a00_0501, 0xdbc0_0000, 0xbfb0_0000);
    let names = |processor| [andn2, load, endpgm].map(|word| mnemonic(processor, word));
    assert_eq!(names("rdna5-generic"), [Some("v_andn2_b32"), Some("ds_load_i8"), None]);
    assert_eq!(names("gfx1201"), [None, None, Some("s_endpgm")]);
    assert_eq!(spec.amd_xml.architectures["rdna5"].id, 77);
}

#[test]
fn another_generations_file_is_not_written() {
    let project = Project::new();
    let before = project.spec();
    assert_has(&failed(project.import(&EXCERPT, "rdna3 --write")), &["describes rdna4"]);
    let mut later = EXCERPT.clone();
    later.architecture.name = "AMD RDNA 5".into();
    add_andn2(&mut later);
    assert_has(&failed(project.import(&later, "rdna4 --write")), &["describes `AMD RDNA 5`"]);
    assert!(project.spec() == before);
}

#[test]
fn a_generation_under_a_name_of_its_own_knows_its_file_again() {
    let mut document = EXCERPT.clone();
    document.architecture.name = "AMD RDNA 5".into();
    let (project, options) = (Project::new(), "next --like rdna4 --processor GFX1300 --write");
    assert_has(&succeeded(project.import(&document, options)), &["next is new"]);
    assert_has(&succeeded(project.import(&document, options)), &["nothing to add"]);
    assert_has(&failed(project.import(&document, "rdna4 --write")), &["describes next"]);
}

#[test]
fn a_processor_is_not_taken_for_a_generation_nor_passed_over() {
    let project = Project::new();
    assert_has(&failed(project.import(&EXCERPT, "gfx1201")), &["its generation is `rdna4`"]);
    assert_has(&failed(project.import(&EXCERPT, "rdna4 --processor gfx1300")), &["add `gfx1300`"]);
}
