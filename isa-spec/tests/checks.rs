//! What an editor can get wrong, and what the loader says about it.

mod draft;

use draft::{Draft, FILES};
use gfxisa_spec::{Error, Spec};

/// The tables as text, or the errors.
fn resolve(draft: &Draft) -> Result<String, Error> {
    Ok(format!("{:?}", Spec::load(draft.folder())?.resolve()?.tables))
}

/// Asserts that these are all the errors: for each, part of its message and of its line in the spec.
#[track_caller]
fn assert_errors(draft: &Draft, expected: &[(&str, &str)]) {
    let Err(Error::Invalid { diagnostics, report, .. }) = resolve(draft) else {
        panic!("nothing reports {expected:?}");
    };
    assert_eq!(diagnostics.len(), expected.len(), "{report}");
    for (message, snippet) in expected {
        let mut errors =
            report.split("\n\n").filter(|it| it.lines().next().unwrap().contains(message));
        assert!(
            errors.any(|it| points_at(it, snippet)),
            "no {message:?} at {snippet:?} in\n{report}"
        );
    }
}

/// Whether an error names the file and line that hold `snippet`, and shows that line.
fn points_at(error: &str, snippet: &str) -> bool {
    let (_, place) = error.lines().nth(1).unwrap().split_once("--> ").unwrap();
    let [_, line, path] = place.rsplitn(3, ':').collect::<Vec<_>>()[..] else { return false };
    let bytes = std::fs::read(path).unwrap();
    let text = String::from_utf8_lossy(&bytes);
    let line = text.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap();
    line.contains(snippet) && error.contains(snippet)
}

/// Each row is an edit, and part of the one error that it causes on the edited line.
#[track_caller]
fn assert_each(rows: &[(&str, &str, &str)]) {
    for &(from, to, message) in rows {
        assert_errors(&Draft::new().edit(from, to), &[(message, to.lines().last().unwrap())]);
    }
}

/// The same for an error on another line, which the last column is part of.
#[track_caller]
fn assert_each_at(rows: &[(&str, &str, &str, &str)]) {
    for &(from, to, message, snippet) in rows {
        assert_errors(&Draft::new().edit(from, to), &[(message, snippet)]);
    }
}

#[test]
fn the_small_spec_has_the_forms_that_it_says() {
    let spec = Spec::load(Draft::new().folder()).unwrap();
    let resolved = spec.resolve().unwrap();
    let opcodes = |processor: usize, key: &str| {
        let operation = spec.operations.get_index_of(key).unwrap() as u16;
        resolved
            .machine(processor)
            .forms_of(operation)
            .map(|(_, it)| it.opcode())
            .collect::<Vec<_>>()
    };
    assert_eq!((opcodes(0, "add"), opcodes(3, "add")), (vec![1], vec![2, 0x12]));
    assert_eq!((opcodes(1, "mul"), opcodes(2, "mul")), (vec![], vec![3, 0x13]));
    assert_eq!(opcodes(0, "pick_max"), [9]);
}

#[test]
fn unknown_keys_and_wrong_types() {
    assert_each(&[
        ("aliases.new1", "alaises.new1", "unknown key `alaises`; did you mean `aliases`?"),
        ("alu.new1", "aul.new1", "unknown key `aul`; did you mean `alu`?"),
        ("note = \"The first", "notes = \"The first", "unknown key `notes`"),
        ("chips =", "chip =", "unknown key `chip`"),
        ("[behaviour]", "[behavior]", "did you mean `behaviour`?"),
        ("accepts = \"source\"", "accepts = \"source\", negate = \"ra\"", "unknown key `negate`"),
        ("alu.new1 = 2", "alu.new1 = 2\nbits = { a = \"0\" }", "only layouts and parts have"),
        ("[\"saturates\"]", "\"saturates\"", "expected a list, found string"),
        ("alu.new1 = 2", "alu.new1 = \"2\"", "expected an integer, found string"),
        ("flow = \"end\"", "flow = \"stop\"", "expected one of `next`, `jump`"),
        ("kind = \"number\"", "kind = \"numbr\"", "expected one of `keyword`"),
        ("{ field = \"number\" }", "{ list = \"number\" }", "expected a list"),
    ]);
}

#[test]
fn missing_and_unknown_things() {
    assert_each(&[
        (
            "shape = \"binary\"",
            "shape = \"binray\"",
            "unknown shape `binray`; did you mean `binary`?",
        ),
        ("[\"saturates\"]", "[\"saturate\"]", "unknown trait `saturate`"),
        ("\"src1: u32\"", "\"src1: u33\"", "unknown type or immediate `u33`"),
        ("\"src1: u32\"", "\"src2: u32\"", "unknown role `src2`"),
        ("base = \"short\"", "base = \"shrot\"", "unknown layout or part `shrot`"),
        ("field = \"rb\"", "field = \"rc\"", "unknown field `rc`"),
        ("{ ctl = 0 }", "{ ctl = 0 }\nopcode_field = \"opc\"", "unknown field `opc`"),
        ("[\"round\",", "[\"ruond\",", "unknown modifier `ruond`"),
        ("syntax = \"rounding\"", "syntax = \"round\"", "unknown immediate `round`"),
        ("names = \"direction\"", "names = \"way\"", "unknown table of names `way`"),
        ("register = \"mask\"", "register = \"masks\"", "unknown file `masks`"),
        ("family = \"extreme\"", "family = \"extremes\"", "unknown family `extremes`"),
        ("[sets]", "[sets]\nspare = \"r integers\"", "unknown file or earlier set `integers`"),
        ("[\"fast\"]", "[\"fast\", \"slow\"]", "unknown feature `slow`"),
        ("default = \"p20\"", "default = \"p10\"", "`p10` is no processor of `old2`"),
        ("\"Adds two integers.\"", "\" \"", "a summary cannot be empty"),
        ("[\"pick_{}\"]", "[pick]", "needs `{}` for the member"),
    ]);
    assert_each_at(&[
        ("shape = \"waits\"\n", "", "missing key `shape`", "[wait]"),
        ("summary = \"Adds two integers.\"\n", "", "missing key `summary`", "[add]"),
        ("shape = \"binary\"", "shape.new1 = \"binary\"", "on p10, but no shape there", "[add]"),
        ("ctl.\"old1..old2 new1\" = 0", "", "has no opcode", "[wait]"),
        ("alu.\"old1..old2 new1\" = 8", "", "has no opcode", "pick_{}"),
        ("shape = \"waits\"", "shape = \"binary\"", "no layout carries `ctl`", "= 0"),
    ]);
}

#[test]
fn clashes() {
    assert_each(&[
        ("new1\" = 1", "new1\" = 0", "`stop` and `wait` have the same opcode"),
        ("[stop]", "[stop]\nname.old2 = \"wait\"", "two operations are named `wait`"),
        ("[stop]", "[stop]\naliases = [\"plus\"]", "two operations are named `plus`"),
        ("[wait]", "[mul]", "`mul` is defined twice"),
        ("codes = [64, 65]", "codes = [63, 64]", "operand code 63 has two meanings"),
        ("\"src1: u32\"", "\"src0: u32\"", "two operands have the role `src0`"),
    ]);
    assert_each_at(&[
        ("count: small", "count: counts", "shape `counted` is the same as `waits`", "counted]"),
        (
            "[traits]",
            "[constants]\nliteral = 9\n[traits]",
            "`constants` is defined twice",
            "[constants]",
        ),
        (
            "[immediates]",
            "[immediates]\nu32 = { summary = \"A.\", kind = \"number\" }",
            "both a type and",
            "u32 =",
        ),
        ("name = \"stores\"", "name = \"loads\"", "two parts named `loads`", "counts]"),
    ]);
}

#[test]
fn an_operation_has_one_opcode_in_a_layout() {
    let draft = Draft::new()
        .edit("ctl = \"Control.\"", "ctl = \"Control.\"\nwide = \"Long only.\"")
        .edit("{ alu = 0x10 }", "{ alu = 0x10, wide = 0 }")
        .edit("alu.new1 = 2", "alu.new1 = 2\nwide.new1 = 0x30");
    let report = resolve(&draft).unwrap_err().to_string();
    assert!(report.contains("`add` has two opcodes in `long`"), "{report}");
}

#[test]
fn a_scope_without_its_quotes() {
    assert_each(&[
        ("alu.new1 = 2", "alu.new1.5 = 2", "needs quotes"),
        ("alu.\"old1..old2\" = 1", "alu.old1..old2 = 1", "needs quotes"),
    ]);
}

#[test]
fn a_clash_shows_both_places() {
    let report = resolve(&Draft::new().edit("new1\" = 3", "new1\" = 2")).unwrap_err().to_string();
    for piece in ["arithmetic.toml:15:", "alu.new1 = 2", "the other one", "layout `short` on p30"] {
        assert!(report.contains(piece), "no {piece:?} in\n{report}");
    }
}

#[test]
fn bits() {
    assert_each(&[
        ("number = \"7:0\"", "number = \"26, 7:0\"", "fields of `control` overlap at bit 26"),
        ("\"25:8\"", "\"25:7\"", "overlap at bit 7"),
        ("\"25:8\"", "\"32, 25:8\"", "bit 32 lies beyond the end"),
        ("\"25:8\"", "\"8:25\"", "`8:25` is no run of bits"),
        ("\"25:8\"", "\"25:8, 9\"", "bit 9 stands twice"),
        ("encoding = 3", "encoding = 4", "does not fit the 2 bit(s) of `encoding`"),
        ("new1\" = 1", "new1\" = 16", "does not fit the 4 bits that `control` has"),
        ("new1\" = 3", "new1\" = 0x30", "does not fit the 6 bits that `long` has"),
        ("alu.new1 = 2", "alu.new1 = -2", "must be from 0 to"),
    ]);
    assert_each_at(&[
        ("\"25:8\"", "\"24:12\"", "bits not accounted for: 25, 11:8;", "[layouts.control]"),
        ("base = \"short\"", "base = \"long\"", "builds on itself", "[layouts.long]"),
        ("encoding = 3", "encoding = 0", "the same length and opcode field", "[layouts.control]"),
    ]);
}

#[test]
fn scopes() {
    assert_each(&[
        ("alu.new1", "alu.neu1", "unknown generation `neu1`; did you mean `new1`?"),
        ("alu.\"old1..old2\"", "alu.\"old2..old1\"", "must run forwards within one family"),
        ("alu.\"old1..old2\"", "alu.\"old1..new1\"", "must run forwards within one family"),
        ("alu.\"old1..old2\"", "alu.\"old1..\"", "must name both of its ends"),
        ("alu.\"old1..old2\"", "alu.\"old1+fats\"", "unknown feature `fats`"),
        ("alu.\"old1..old2\"", "alu.\"old1+fast\"", "this scope has no processor"),
        ("in = \"old2 new1\"", "in = \"\"", "this scope has no processor"),
        ("alu.new1 = 2", "alu.\"old2 new1\" = 2", "overlaps an earlier one"),
        ("alu.new1 = 2", "alu.new1 = 1", "the same value: join them"),
        ("[mul]", "[mul]\nname.old1 = \"times\"", "has no opcode in this scope"),
        ("ctl.\"old1..old2 new1\" = 0", "ctl = 0", "an opcode needs a scope"),
    ]);
}

#[test]
fn expressions() {
    let with = |text: &str| Draft::new().edit("if = \"saturates\"", &format!("if = \"{text}\""));
    let deep = format!("{}1{}", "(".repeat(5000), ")".repeat(5000));
    for (text, message) in [
        ("saturates &&", "bad expression"),
        ("saturate", "did you mean `saturates`?"),
        ("has(src9)", "unknown role `src9`"),
        ("min(1)", "no function `min` of 1 argument(s)"),
        ("1.5", "only integers"),
        ("ra == 1", "cannot depend on a field"),
    ] {
        assert_errors(&with(text), &[(message, "if = ")]);
    }
    assert_errors(&with(&deep), &[("too long", "(((")]);
    let circle = with("a").edit("[common]", "[common]\ndefine = { a = \"b\", b = \"a + 1\" }");
    assert_errors(&circle, &[("is defined by itself", "if = ")]);
}

#[test]
fn values_out_of_range() {
    assert_each(&[
        ("[0, 100]", "[100, 0]", "the lesser first"),
        ("[0, 100]", "[0, 256]", "does not fit a field of 8 bits"),
        ("\"3:0\", default = 15", "\"3:0\", default = 16", "does not fit"),
        ("\"src1: u32\"", "\"src1: u32*0\"", "no count"),
        ("in = \"old2 new1\"", "wave_size = 16", "expected 32 or 64"),
        ("codes = [64, 65]", "codes = [64, 66]", "has 2 code(s)"),
        ("bits = 32", "bits = 33", "must be 16, 32 or 64"),
    ]);
    let narrow = Draft::new().edit("\"7:4\", default = 15", "\"4\", names = \"direction\"");
    assert_errors(&narrow, &[("`DOWN` does not fit: the greatest value is 1", "DOWN")]);
}

#[test]
fn names_that_rust_or_the_assembler_could_not_take() {
    let file = |name: &str| format!("[files.{name}]\nsummary = \"More.\"\ncodes = 99\n[constants]");
    for (name, message) in [
        ("loop", "`loop` is a Rust keyword"),
        ("gen", "`gen` is a Rust keyword"),
        ("mask_lo", "`mask_lo` names two registers"),
        ("source", "both a register file and a set"),
    ] {
        assert_errors(&Draft::new().edit("[constants]", &file(name)), &[(message, name)]);
    }
    assert_each(&[
        ("[mul]", "[Mul]", "`Mul` is no valid name"),
        ("[mul]", "[\"2mul\"]", "no valid name"),
        ("\"plus\"", "\"plüs\"", "no valid name"),
        ("[\"Ant\"]", "[\"Big Ant\"]", "no valid name"),
        ("UP = 1", "\"U P\" = 1", "no valid word"),
        ("[\"_l\"]", "[\"l\"]", "expected `_` and"),
        ("[\"Ant\"]", "[\"OLD2\"]", "`old2` names two targets"),
    ]);
    let twins = "p-1 = { generation = \"old2\" }\np_1 = { generation = \"old2\" }\np20 =";
    assert_each_at(&[
        ("p20 =", twins, "`p_1` names two targets", "p_1"),
        (
            "naming = \"numbered\"",
            "naming = \"numbered\"\nconstant = \"MASK\"",
            "constant of two",
            "mask]",
        ),
    ]);
}

#[test]
fn what_could_never_work() {
    assert_each(&[
        ("field = \"rb\"", "field = \"op\"", "holds the opcode"),
        ("summary = \"A number.\"", "summary = \"A.\"\npartner = \"control\"", "a partner must"),
        ("\"plus\"", "\"mul_s\"", "`mul_s` is also `mul` with a suffix"),
        ("accepts = \"source\"", "accepts = \"\"", "needs at least one member"),
        ("register = \"mask\"", "register = \"mask\", registers = \"0 - 1\"", "from 0 to 254"),
        ("kind = \"number\"", "kind = \"number\", in = \"new1\"", "where it has no spelling"),
        ("\"0.5\"", "\"NaN\"", "no finite 32-bit float"),
        ("[\"fast\"]", "[\"fast\", \"fast\"]", "`fast` stands twice"),
        ("[roles]", "[roles]\ngen = \"A role.\"", "`gen` is a Rust keyword"),
    ]);
    let elsewhere = "[[layouts.long.also]]\nin = \"old1\"\nwide_gap = true\n[traits]";
    assert_each_at(&[("[traits]", elsewhere, "`also` table 1 lies outside", "[layouts.long]")]);
}

#[test]
fn all_errors_come_at_once() {
    let draft = (Draft::new().edit("note = \"Only", "nite = \"Only"))
        .edit("new1\" = 3", "new1\" = 2")
        .edit("family = \"extreme\"\nshape = \"binary\"", "family = \"extreme\"\nshape = \"gone\"")
        .edit("\"25:8\"", "\"25:9\"")
        .edit("chips =", "chaps =")
        .edit("Saturates the result.\"", "Saturates the result.\", shown = 1");
    draft.write("operations/more.toml", "[broken\n");
    let expected = [
        ("unknown key `nite`", "nite"),
        ("`mul` and `plus` have the same opcode", "old2+fast"),
        ("unknown shape `gone`", "gone"),
        ("bits not accounted for: 8;", "[layouts.control]"),
        ("unknown key `chaps`", "chaps"),
        ("expected a string", "shown = 1"),
        ("", "[broken"),
    ];
    assert_errors(&draft, &expected);
}

#[test]
fn a_syntax_error_hides_what_would_follow_from_it() {
    assert_each(&[("[shapes.binary]", "[shapes.binary", ""), ("words = 1", "words = ", "")]);
    let draft = Draft::new();
    draft.write("operations/more.toml", b"# fine\n# caf\xe9\n");
    assert_errors(&draft, &[("not UTF-8", "# caf")]);
}

#[test]
fn line_ends_marks_tabs_and_accents_change_nothing() {
    let clean = resolve(&Draft::new()).unwrap();
    let draft = Draft::new();
    for file in FILES {
        let text = draft.read(file).replace(" = ", "\t=\t").replace('\n', " # é → 漢\r\n");
        draft.write(file, format!("\u{feff}{text}"));
    }
    draft.write(".#formats.toml", "an editor's lock");
    draft.write("notes.txt", "no spec");
    assert_eq!(resolve(&draft).unwrap(), clean);
    let faulty = draft.edit("[add]", "[Add]").edit("\"waits\"", "\"wäits\"");
    assert_errors(&faulty, &[("no valid name", "[Add]"), ("unknown shape `wäits`", "wäits")]);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_read() {
    let (draft, elsewhere) = (Draft::new(), Draft::new());
    let clean = resolve(&draft).unwrap();
    let operations = |draft: &Draft| draft.folder().join("operations");
    std::fs::remove_dir_all(operations(&draft)).unwrap();
    std::os::unix::fs::symlink(operations(&elsewhere), operations(&draft)).unwrap();
    std::os::unix::fs::symlink("nowhere", draft.folder().join(".#lock.toml")).unwrap();
    assert_eq!(resolve(&draft).unwrap(), clean);
}

#[test]
fn a_later_format_gets_one_error() {
    let later = Draft::new().edit("format_version = 1", "format_version = 2\nnovelty = true");
    assert_errors(&later, &[("reads only version 1", "format_version = 2")]);
    for (version, message) in [(2, "needs a newer gfxisa"), (0, "count from 1")] {
        let line = format!("format_version = {version}");
        let operations = Draft::new().edit("[add]", &format!("{line}\n[add]"));
        assert_errors(&operations, &[(message, &line)]);
    }
    let marked = Draft::new().edit("[add]", "format_version = 1\n[add]");
    assert_eq!(resolve(&marked).unwrap(), resolve(&Draft::new()).unwrap());
    let unmarked = Draft::new().edit("format_version = 1", "");
    assert_eq!(resolve(&unmarked).unwrap(), resolve(&Draft::new()).unwrap());
}

#[test]
fn a_folder_that_is_no_spec_is_named() {
    let empty = tempfile::tempdir().unwrap();
    assert!(matches!(Spec::load(empty.path()), Err(Error::Empty(_))));
    assert!(matches!(Spec::load(empty.path().join("gone")), Err(Error::Io { .. })));
    let draft = Draft::new();
    draft.write("targets.toml", "");
    assert!(matches!(resolve(&draft), Err(Error::Missing { section: "processors", .. })));
}

#[test]
fn a_record_has_the_fields_of_those_that_it_includes() {
    let spec = Spec::load(Draft::new().folder()).unwrap();
    let on = |processor: usize| {
        let fields = spec.placed_fields(&spec.records["header"]).into_iter();
        let fields = fields.filter(|field| field.scope.contains(processor) && !field.field.joins);
        fields.map(|field| (field.name, field.start, field.width)).collect::<Vec<_>>()
    };
    assert_eq!(on(0), [("entry", 16, 32), ("rounding", 48, 2), ("narrow", 52, 1)]);
    assert_eq!(on(3)[2..], [("turbo", 52, 1), ("narrow", 57, 1)]);
    assert_eq!(spec.records["header"].keys_on("entry", 0), ["entry"]);
    assert_eq!(spec.records["header"].keys_on("entry", 3), ["start", "entry"]);
}

#[test]
fn a_processors_own_figure_takes_precedence() {
    let spec = Spec::load(Draft::new().folder()).unwrap();
    let processors = spec.targets.processors.keys().enumerate();
    let values = processors.map(|(place, name)| spec.figures["machine"].on(name, place));
    assert_eq!(values.collect::<Vec<_>>(), [&[7][..], &[7], &[21, 12], &[]]);
}

#[test]
fn faults_of_records() {
    assert_each(&[
        ("6, bits = \"15:0\"", "6, bits = \"15:12, 7:0\"", "expected adjacent bits"),
        ("6, bits = \"15:0\"", "6, bits = \"64:33\"", "expected adjacent bits below 64"),
        ("at = 2, bits = \"31:0\"", "at = 8, bits = \"0\"", "beyond the record's 8 bytes"),
        ("signed = true", "singed = true", "singed"),
        ("{ rounding = 3 }", "{ rounding = 4 }", "does not fit its field"),
        ("{ rounding = 3 }", "{ runding = 3 }", "runding"),
        ("keys.entry.new1", "keys.entrance.new1", "entrance"),
        ("{ mode = 6 }", "{ mode = 6, mood = 0 }", "mood"),
        ("whole_mode = { at = 6", "rounding = { at = 6", "the name of `rounding`"),
    ]);
    assert_each_at(&[
        ("at = 2, bits = \"31:0\"", "at = 2, bits = \"32:1\"", "`rounding` has bits", "1:0"),
        ("bits = \"1:0\", summary", "bits = \"1:0\", signed = 1, summary", "expected", "signed"),
    ]);
    let draft = Draft::new();
    draft
        .write("more.toml", "[records.file]\nsummary = 'A.'\nbytes = 8\nincludes = { header = 0 }");
    assert_errors(&draft, &[("cannot include others", "header = 0")]);
}

#[test]
fn a_fault_of_an_included_record_is_reported_once() {
    let draft = Draft::new().edit("\"4\", in = \"new1\"", "\"4\", in = \"old2\"");
    assert_errors(&draft, &[("`turbo` has bits or the name of `narrow`", "turbo")]);
}

#[test]
fn a_default_must_fit_on_every_processor() {
    let draft = Draft::new().edit("bits.new1 = \"9\"", "bits.new1 = \"10:9\"");
    assert_errors(&draft.edit("rounding = 3", "narrow = 2"), &[("does not fit", "narrow = 2")]);
}

#[test]
fn faults_of_figures_and_groups() {
    assert_each(&[
        ("{ p21 = [21, 12] }", "{ p22 = [21, 12] }", "p22"),
        ("{ p21 = [21, 12] }", "{ p21 = [] }", "needs a value"),
        ("operations = [\"stop\"]", "operations = [\"halt\"]", "halt"),
        ("[groups.ends]", "[groups.machine]", "`machine` is defined twice"),
        ("[groups.ends]", "[groups.Ends]", "small letters"),
    ]);
}
