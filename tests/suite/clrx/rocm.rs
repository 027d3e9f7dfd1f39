//! HSA code objects in the dialect.

use gfxisa_asm::ClrxListing;
use gfxisa_object::{Access, CodeObject};
use gfxisa_tests::objects::check_lossless;

use super::{assert_has, container, fixture};

fn files() -> [Vec<u8>; 2] {
    [0, 1].map(|descriptors| {
        let assembly = container(&fixture("rocm.s"), &[("DESCRIPTORS", descriptors)]).unwrap();
        assert_eq!(assembly.warnings, []);
        assembly.code
    })
}

#[test]
fn settings_and_arguments_reach_the_runtime() {
    for (file, version) in files().iter().zip([2, 3]) {
        check_lossless(file).unwrap();
        let object = CodeObject::read(file).unwrap();
        let kernel = object.kernel("lookup").unwrap();
        let get = |field: &str| kernel.descriptor().get(field).unwrap();
        assert_eq!((object.version(), kernel.required_group()), (version, Some([64, 1, 1])));
        assert_eq!((get("group_segment_fixed_size"), get("user_sgpr_count")), (512, 2));
        assert_eq!((get("system_sgpr_workgroup_id_y"), get("system_vgpr_workitem_id")), (1, 0));
        assert_eq!(
            (kernel.descriptor().vector_registers(), kernel.descriptor().scalar_registers()),
            (8, Some(16))
        );
        let arguments = kernel.arguments().unwrap();
        assert_eq!(arguments.iter().map(|it| it.offset).collect::<Vec<_>>(), [0, 8, 16]);
        assert_eq!(
            (arguments[1].actual_access, arguments[1].qualifiers.is_restrict),
            (Some(Access::WriteOnly), true)
        );
    }
}

#[test]
fn a_distance_between_sections_leads_to_its_data() {
    for file in files() {
        let object = CodeObject::read(&file).unwrap();
        let (image, entry) = (object.image(0).unwrap(), object.kernels()[0].entry() as usize);
        let word = |at: usize| u32::from_le_bytes(image[at..at + 4].try_into().unwrap());
        let distance = i64::from(word(entry + 8)) | i64::from(word(entry + 16)) << 32;
        assert_eq!(word((entry as i64 + 4 + distance) as usize + 8), 5);
    }
}

#[test]
fn listings_assemble_and_list_the_same() {
    for (file, config) in files().iter().flat_map(|file| [(file, false), (file, true)]) {
        let list = |file: &[u8]| ClrxListing::default().config(config).container(file).unwrap();
        let text = list(file);
        if config {
            assert_has(
                &text,
                &[
                    ".dims xy, x",
                    ".printf 3, 4, 8, \"at %d: %p\\n\"",
                    ".reqd_work_group_size 64, 1, 1",
                ],
            );
        }
        let again = container(&text, &[]).unwrap();
        assert!(again.warnings[0].message().contains("global data may lie elsewhere"));
        assert_eq!(list(&again.code), text);
    }
}

#[test]
fn a_distance_may_be_turned_round_and_worked_on() {
    let source = fixture("rocm.s")
        .replace("(primes - here) & 0xffffffff", "here - primes")
        .replace("(primes - here) >> 32", "(here - primes) / 4");
    for descriptors in [0, 1] {
        let assembly = container(&source, &[("DESCRIPTORS", descriptors)]).unwrap();
        assert_eq!(assembly.warnings, []);
        let object = CodeObject::read(&assembly.code).unwrap();
        let (image, entry) = (object.image(0).unwrap(), object.kernels()[0].entry() as usize);
        let word = |at: usize| i32::from_le_bytes(image[at..at + 4].try_into().unwrap());
        assert_eq!(word((entry as i32 + 4 - word(entry + 8)) as usize + 8), 5);
        assert_eq!(word(entry + 16), word(entry + 8) / 4);
    }
}

#[test]
fn global_data_starts_at_a_whole_word() {
    for name in ["a", "ab", "abc"] {
        // The branch is in reach only with the true distance.
        let source = format!(
            ".rocm; .gpu Fiji; .globaldata; .global {name}; .int 0; {name}: .int 1
            .text; here: s_branch here + ((here - {name}) & 0xffffe0)"
        );
        let object = CodeObject::read(&container(&source, &[]).unwrap().code).unwrap();
        assert_eq!(object.address_of(name).unwrap() % 4, 0);
    }
}

#[test]
fn a_number_has_an_entry_too() {
    let source = ".rocm; .gpu Fiji; .global n, entry; .gotsym n, entry; n = 334";
    let file = container(source, &[]).unwrap().code;
    assert_has(&ClrxListing::default().container(&file).unwrap(), &[".gotsym n"]);
    let object = CodeObject::read(&file).unwrap();
    let entry = object.address_of("entry").unwrap() as usize;
    assert_eq!(object.image(1 << 20).unwrap()[entry..][..8], 334u64.to_le_bytes());
}

#[test]
fn defaults_are_those_of_clrx() {
    for (start, wanted) in [
        (".gpu Bonaire", &[".gpu Bonaire", ".machine 1, 7, 0, 0", ".pgmrsrc2 0x00010000"][..]),
        (
            ".gpu Ellesmere; .newbinfmt",
            &[".machine 1, 8, 0, 4", ".pgmrsrc2 0x00000000", ".md_group_segment_fixed_size 1000"],
        ),
        (".gpu Fiji; .kernel k; .config; .md_language \"C\"", &[".md_language \"C\", 0, 0"]),
        (".gpu GFX1010", &[".gpu GFX1010", ".pgmrsrc1 0x000c0000"]),
    ] {
        let source = format!(
            ".rocm; {start}; .kernel k; .config; .sgprsnum 30; .localsize 1000; .text; k: .skip 256"
        );
        let file = container(&source, &[]).unwrap().code;
        assert_has(&ClrxListing::default().config(true).container(&file).unwrap(), wanted);
    }
}

#[test]
fn raw_metadata_has_clrxs_escapes() {
    let source = r#".rocm; .gpu Fiji; .newbinfmt; .globaldata; .metadata; .ascii "'a'\0007\b\303\nb"; .main; .byte 9"#;
    let file = container(source, &[]).unwrap().code;
    let text = ClrxListing::default().container(&file).unwrap();
    assert_has(
        &text,
        &[r#".ascii "\'a\'\0\67\b\303\n""#, r#".ascii "b""#, ".globaldata", ".byte 0x09"],
    );
}

#[test]
fn shared_code_counts_for_the_kernels_that_are_named() {
    let names = ["a", "b", "c", "d"];
    let kernels = names.map(|name| format!(".kernel {name}\n.config\n")).concat();
    let code = names.map(|name| format!(".p2align 8\n{name}: .skip 256\ns_endpgm\n")).concat();
    let source = format!(
        ".rocm\n.gpu Fiji\n{kernels}.text\n{code}
        .kcode +, -d\nv_mov_b32 v7, 0
        .kcode -a\nv_mov_b32 v11, 0
        .kcode -, c\nv_mov_b32 v19, 0\n.kcodeend\n.kcodeend
        v_mov_b32 v4, 0\n.kcodeend\nv_mov_b32 v2, 0"
    );
    let object = CodeObject::read(&container(&source, &[]).unwrap().code).unwrap();
    let granted = names.map(|name| object.kernel(name).unwrap().descriptor().vector_registers());
    assert_eq!(granted, [8, 12, 20, 4]);
}

#[test]
fn nested_blocks_of_shared_code_are_like_a_stack_of_sets() {
    const KERNELS: usize = 6;
    let mut random = fastrand::Rng::with_seed(4);
    let each = |line: fn(usize) -> String| (0..KERNELS).map(line).collect::<String>();
    for _ in 0..300 {
        let mut source = format!(
            ".rocm\n.gpu Fiji\n{}.text\n{}",
            each(|n| format!(".kernel k{n}\n.config\n")),
            each(|n| format!(".p2align 8\nk{n}: .skip 256\n"))
        );
        let (mut open, mut expected) = (Vec::<[bool; KERNELS]>::new(), [4; KERNELS]);
        for _ in 0..random.usize(1..16) {
            if random.u8(..5) < 2 && open.pop().is_some() {
                source += ".kcodeend\n";
            } else {
                let owners = open.push_mut(open.last().copied().unwrap_or_default());
                let items = (0..random.usize(1..4)).map(|_| {
                    let (is_added, kernel) = (random.bool(), random.usize(..=KERNELS));
                    let sign = if is_added { "+" } else { "-" };
                    match owners.get_mut(kernel) {
                        Some(own) => *own = is_added,
                        None => owners.fill(is_added),
                    }
                    if kernel < KERNELS { format!("{sign}k{kernel}") } else { sign.into() }
                });
                source += &format!(".kcode {}\n", items.collect::<Vec<_>>().join(", "));
            }
            let (count, owners) = (4 * random.u32(1..=64), open.last().into_iter().flatten());
            source.extend(open.last().map(|_| format!("v_mov_b32 v{}, 0\n", count - 1)));
            let own = expected.iter_mut().zip(owners).filter(|it| *it.1);
            own.for_each(|(most, _)| *most = count.max(*most));
        }
        source += &".kcodeend\n".repeat(open.len());
        let object = CodeObject::read(&container(&source, &[]).unwrap().code).unwrap();
        let granted = |n| object.kernel(&format!("k{n}")).unwrap().descriptor().vector_registers();
        assert_eq!(std::array::from_fn(granted), expected, "{source}");
    }
}

#[test]
fn a_distance_between_sections_is_the_same_after_collected_records() {
    let code = |records: &str| {
        let source = format!(
            ".rocm\n.gpu Fiji\n.kernel a\n.config\n.kernel b\n.config\n{records}.text\n\
             a: .skip 256\ns_mov_b32 s0, (d-.)*2\n.p2align 8\nb: .skip 256\n.globaldata\nd: .int 1\n"
        );
        let object = CodeObject::read(&container(&source, &[]).unwrap().code).unwrap();
        object.code(object.kernel("a").unwrap())[..8].to_vec()
    };
    let control = |name: &str| format!(".kernel {name}\n.control_directive\n.fill 128, 1, 0\n");
    assert_eq!(code(&["a", "b"].map(control).concat()), code(""));
    assert_ne!(code("")[4..], [0; 4]);
}
