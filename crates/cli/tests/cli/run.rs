//! `gfxisa run`, on kernels that `gfxisa asm` builds.

use std::fs;

use tempfile::TempDir;

use crate::run_in;

/// A folder with `k.hsaco`, whose kernel `k` takes a buffer, a 32-bit value and local memory.
struct Kernel(TempDir);

impl Kernel {
    /// The arguments' address is in `s[0:1]`, unless `settings` asks for registers that come before.
    fn new(target: &str, settings: &str, code: &str) -> Self {
        let hidden = [
            "block_count_x",
            "block_count_y",
            "group_size_x",
            "remainder_y",
            "grid_dims",
            "dynamic_lds_size",
        ];
        let hidden = hidden.iter().zip((16..).step_by(4)).map(|(name, offset)| {
            format!("      - {{ .offset: {offset}, .size: 4, .value_kind: hidden_{name} }}\n")
        });
        let settings = settings
            .split(',')
            .filter(|it| !it.is_empty())
            .map(|it| format!(".amdhsa_{}\n", it.trim()));
        let source = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{target}\"
.text
.globl k
.p2align 8
.type k,@function
k:
{code}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
.amdhsa_next_free_vgpr 16
.amdhsa_next_free_sgpr 32
.amdhsa_group_segment_fixed_size 20
.amdhsa_user_sgpr_kernarg_segment_ptr 1
{}.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: k
    .symbol: k.kd
    .kernarg_segment_size: 40
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 20
    .wavefront_size: 64
    .sgpr_count: 32
    .vgpr_count: 16
    .max_flat_workgroup_size: 256
    .args:
      - {{ .name: out, .type_name: 'uint*', .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }}
      - {{ .type_name: int, .offset: 8, .size: 4, .value_kind: by_value }}
      - {{ .offset: 12, .size: 4, .value_kind: dynamic_shared_pointer, .address_space: local, .pointee_align: 16 }}
{}...
.end_amdgpu_metadata
",
            settings.collect::<String>(),
            hidden.collect::<String>()
        );
        let kernel = Self(TempDir::new().unwrap());
        fs::write(kernel.0.path().join("k.s"), source).unwrap();
        assert_eq!(kernel.gfxisa("asm k.s -o k.hsaco"), (0, String::new(), String::new()));
        kernel
    }

    /// The exit code, standard output and standard error.
    fn gfxisa(&self, arguments: &str) -> (i32, String, String) {
        run_in(self.0.path(), arguments)
    }

    fn run(&self, options: &str, words: usize) -> (i32, String, String) {
        self.gfxisa(&format!(
            "run k.hsaco {options} --arg out:{}:out --arg i32:-7 --arg local:0x100",
            4 * words
        ))
    }

    #[track_caller]
    fn words(&self, options: &str, words: usize) -> Vec<u32> {
        assert_eq!(self.run(options, words), (0, String::new(), String::new()));
        let bytes = fs::read(self.0.path().join("out")).unwrap();
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    #[track_caller]
    fn fails(&self, options: &str, words: usize, expected: &[&str]) {
        let (code, _, message) = self.run(options, words);
        assert!(code == 1 && expected.iter().all(|it| message.contains(it)), "{message}");
        assert!(!self.0.path().join("out").exists());
    }
}

const LOAD_BUFFER: &str = "s_load_dwordx2 s[8:9], s[0:1], 0";
const THREE_AXES: &str =
    "system_sgpr_workgroup_id_y 1, system_sgpr_workgroup_id_z 1, system_vgpr_workitem_id 2";

#[test]
fn each_work_item_of_a_ragged_grid_runs_once() {
    let unpack = "v_bfe_u32 v2, v0, 20, 10\n v_bfe_u32 v1, v0, 10, 10\n v_bfe_u32 v0, v0, 0, 10";
    let architected =
        "s_mov_b32 s2, ttmp9\n s_and_b32 s3, ttmp7, 0xffff\n s_lshr_b32 s4, ttmp7, 16";
    for (target, start) in [
        ("gfx900", String::new()),
        ("gfx1100", unpack.into()),
        ("gfx1201", format!("{unpack}\n{architected}")),
    ] {
        let code = format!(
            "{start}\n{LOAD_BUFFER}
             v_mad_u32_u24 v0, s2, 5, v0\n v_mad_u32_u24 v1, s3, 6, v1\n v_mad_u32_u24 v2, s4, 3, v2
             v_mad_u32_u24 v1, v2, 8, v1\n v_mad_u32_u24 v0, v1, 11, v0
             v_lshlrev_b32 v1, 2, v0\n v_or_b32 v0, 0x10000, v0
             global_atomic_add v1, v0, s[8:9]"
        );
        let words = Kernel::new(target, THREE_AXES, &code)
            .words("--grid 11,8,4 --group 5,6,3 --threads 2", 352);
        assert_eq!(words, Vec::from_iter(0x10000..0x10000 + 352), "{target}");
    }
}

/// Stores `s8` and the registers after it in the buffer, from one lane.
fn store_scalars(buffer: &str, count: usize) -> String {
    let stores = (0..count).map(|at| {
        format!(
            "v_mov_b32 v1, s{}\n global_store_dword v0, v1, {buffer} offset:{}\n",
            8 + at,
            4 * at
        )
    });
    format!("v_mov_b32 v0, 0\n{}", stores.collect::<String>())
}

#[test]
fn the_arguments_and_the_packet_describe_the_launch() {
    let code = "s_load_dwordx2 s[4:5], s[2:3], 0\n s_load_dwordx8 s[8:15], s[2:3], 8\n s_load_dwordx8 s[16:23], s[0:1], 0\n";
    let kernel = Kernel::new(
        "gfx900",
        "user_sgpr_dispatch_ptr 1",
        &(code.to_owned() + &store_scalars("s[4:5]", 16)),
    );
    let words = kernel.words("--grid 9,7 --group 4,5 --local 4", 16);
    // The argument's local memory starts at 32, after 20 fixed and 4 nameless bytes.
    assert_eq!(words[..8], [-7i32 as u32, 32, 2, 1, 4, 2, 2, 268]);
    assert_eq!(words[8..], [0x2_0002, 0x5_0004, 1, 9, 7, 1, 0, 288]);
}

#[test]
fn arguments_are_preloaded_and_their_prologue_is_skipped() {
    let settings = "accum_offset 16, user_sgpr_kernarg_preload_length 3";
    let code = format!("s_trap 2\n .p2align 8\n s_mov_b32 s8, s4\n{}", store_scalars("s[2:3]", 1));
    assert_eq!(
        Kernel::new("gfx942", settings, &code).words("--grid 1 --group 1", 1),
        [-7i32 as u32]
    );
}

#[test]
fn flat_addresses_reach_each_lane_s_own_scratch_memory() {
    // GCN3 finds the aperture in the queue, and FLAT_SCRATCH counts 256 bytes.
    let settings = "user_sgpr_queue_ptr 1, user_sgpr_flat_scratch_init 1, private_segment_fixed_size 16, \
                    system_sgpr_private_segment_wavefront_offset 1";
    let code = "s_add_u32 s4, s4, s7\n s_lshr_b32 flat_scratch_hi, s4, 8\n s_mov_b32 flat_scratch_lo, s5
        s_load_dword s10, s[0:1], 0x44\n s_load_dwordx2 s[8:9], s[2:3], 0
        v_mov_b32 v2, 12\n v_mov_b32 v3, s10\n flat_store_dword v[2:3], v0\n s_barrier\n flat_load_dword v1, v[2:3]
        v_mad_u32_u24 v2, v0, 4, s8\n v_mov_b32 v3, s9\n flat_store_dword v[2:3], v1";
    assert_eq!(
        Kernel::new("gfx803", settings, code).words("--grid 130 --group 130", 130),
        Vec::from_iter(0..130)
    );
}

#[test]
fn a_wave_that_spins_lets_the_others_run() {
    let code = format!(
        "{LOAD_BUFFER}\n v_mov_b32 v2, 0\n v_cmp_gt_u32 vcc, 64, v0\n s_cbranch_vccnz wait
         ds_write_b32 v2, v0\n s_endpgm
         wait: ds_read_b32 v1, v2\n v_cmp_eq_u32 vcc, 0, v1\n s_cbranch_vccnz wait
         global_store_dword v2, v1, s[8:9]"
    );
    assert_eq!(Kernel::new("gfx900", "", &code).words("--grid 65 --group 65", 1), [64]);
}

#[test]
fn a_stop_names_its_place_and_writes_no_output() {
    let store = format!(
        "{LOAD_BUFFER}\n v_lshl_add_u32 v0, s2, 7, v0\n v_lshlrev_b32 v0, 2, v0\n global_store_dword v0, v0, s[8:9]"
    );
    let place = [
        ": global_store_dword v0, v0, s[8:9]",
        "in kernel k at 0x",
        "work-group 1,0,0, wave 1, lane 8",
    ];
    let kernel = Kernel::new("gfx900", "", &store);
    kernel.fails("--grid 256 --group 128", 200, &place);
    kernel.fails(
        "--grid 256 --group 128",
        200,
        &["offset 800 of argument 1 (out), which has 800 bytes"],
    );
    for (target, code, words) in [
        ("gfx900", ".long 0xffffffff", "cannot decode the bytes ff ff ff ff: unknown"),
        ("gfx900", "s_trap 2", "the wave traps"),
        ("gfx900", "s_setpc_b64 s[10:11]", "absolute address 0x0, where no code"),
        ("gfx900", "s_nop 0\n s_setpc_b64 s[10:11]", "04: s_setpc_b64 s[10:11]"),
        ("gfx900", "s_sethalt 1", "the wave halts"),
        ("gfx900", "image_load v0, v1, s[8:15] dmask:1", "`image_load` needs hardware"),
        ("gfx900", "flat_load_dword v0, v[2:3]", "no buffer lies near it"),
        (
            "gfx1100",
            "scratch_load_b32 v0, off, off offset:64",
            "offset 64 of the work-item's private memory, which has 0 bytes",
        ),
        ("gfx1201", "s_barrier_wait -1", "deadlock"),
        ("gfx900", "again: s_branch again", "the limit of 100000 instructions"),
    ] {
        Kernel::new(target, "", code).fails(
            "--grid 128 --group 128 --max-steps 100000",
            1,
            &[words, "work-group 0,0,0, wave "],
        );
    }
}

#[test]
fn wrong_arguments_and_sizes_are_refused() {
    let kernel = Kernel::new("gfx900", "", "");
    let signature = "the kernel is k(uint* out: a buffer, int: a value of 4 bytes, local memory)";
    for (options, code, words) in [
        ("--arg u32:1", 1, "it takes 3 argument(s), not 1"),
        (
            "--arg u32:1 --arg u32:1 --arg local:4",
            1,
            "argument 1 must be a buffer, not a value of 4 bytes",
        ),
        ("--arg in:k.s --arg f64:1 --arg local:4", 1, signature),
        (
            "--arg in:k.s --arg bytes:01020304 --arg local:65536",
            1,
            "65568 bytes of local memory, and gfx900 has 65536",
        ),
        ("--arg u64:0 --arg f32:1 --arg local:4", 1, "2 must be an integer, not a float"),
        ("--arg out:4:a --arg inout:k.s:./a", 1, "two outputs go to ./a"),
        ("--arg f32:1e39", 2, "too large for 32 bits"),
        ("--arg out:4:a --trace a", 1, "two outputs go to a"),
        ("--arg out:4:a --arg out:4:missing/b", 1, "cannot write missing/b"),
        ("--arg out:4:.", 1, "cannot write ."),
        ("--arg in:missing", 1, "cannot read missing"),
        ("--kernel other", 1, "no kernel `other`, only `k`"),
        ("--object 2", 1, "with --object, from 1 to 1"),
        ("--arg u8:256", 2, "no integer from 0 to 255"),
        ("--arg out:12", 2, "expected out:BYTES:FILE"),
        ("--arg 7", 2, "expected in:FILE"),
        ("--threads 0", 2, "--threads"),
    ] {
        let (found, _, message) =
            kernel.gfxisa(&format!("run k.hsaco --grid 1 --group 1 {options}"));
        assert!(found == code && message.contains(words), "{options}: {message}");
    }
    kernel.fails("--grid 512 --group 16,32", 1, &["at most 256 work-items, not 512"]);
    assert_eq!(kernel.run("--grid 0 --group 1", 1).0, 2);
    assert!(kernel.gfxisa("run k.s --grid 1 --group 1").2.contains("cannot load k.s"));
}

#[test]
fn a_trace_shows_each_lane_and_stats_count_instructions() {
    let code = "v_sub_u32 v1, 0, v0\n ds_write_b8 v0, v1 offset:4\n ds_read_i8 v2, v0 offset:4\n s_cmp_eq_u32 0, 0";
    let kernel = Kernel::new("gfx900", "", code);
    let (code, out, _) = kernel.run("--grid 2 --group 2 --trace -", 1);
    let lines: Vec<&str> = out
        .lines()
        .map(|line| {
            line.strip_prefix("group 0,0,0 wave 0 0x")
                .map_or(line, |it| it.split_once(' ').unwrap().1)
        })
        .collect();
    let expected = [
        "v_sub_u32_e32 v1, 0, v0",
        "  lane 1: v1 = 0xffffffff",
        "ds_write_b8 v0, v1 offset:4",
        "  lane 0: local[0x4] = 0x00",
        "  lane 1: local[0x5] = 0xff",
        "ds_read_i8 v2, v0 offset:4",
        "  lane 1: v2 = 0xffffffff",
        "s_cmp_eq_u32 0, 0",
        "  scc = 0x00000001",
        "s_endpgm",
    ];
    assert_eq!((code, lines), (0, expected.into()));
    let out = kernel.run("--grid 256 --group 128 --stats --max-steps 20 --threads 1", 1).1;
    assert!(out.starts_with("20 instructions in 2 work-group(s)\n 4 ds_read_i8\n"), "{out}");
    assert!(
        kernel.run("--grid 256 --group 128 --max-steps 19 --threads 1", 1).2.contains(": s_endpgm")
    );
}

#[test]
fn an_integer_is_refused_for_a_float() {
    let kernel = Kernel::new("gfx900", "", "");
    let path = kernel.0.path().join("k.s");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace(": int,", ": float,")).unwrap();
    assert_eq!(kernel.gfxisa("asm k.s -o k.hsaco").0, 0);
    kernel.fails("--grid 1 --group 1", 1, &["argument 2 must be a float, not an integer"]);
    for value in ["f32:1", "bytes:0000803f"] {
        let command =
            format!("run k.hsaco --grid 1 --group 1 --arg u64:0 --arg {value} --arg local:4");
        assert_eq!(kernel.gfxisa(&command).0, 0);
    }
}

#[test]
fn a_stack_is_given_to_a_kernel_that_asks_for_none() {
    let kernel = Kernel::new("gfx1100", "", "scratch_store_b32 off, v0, off offset:256");
    let place = "offset 256 of the work-item's private memory, which has 256 bytes";
    kernel.fails("--grid 64 --group 64 --stack 256", 1, &[place]);
    assert_eq!(kernel.words("--grid 64 --group 64 --stack 260", 1), [0]);
}

#[test]
fn the_clock_counts_each_instruction() {
    let code = "s_load_dwordx2 s[4:5], s[0:1], 0\n s_getreg_b32 s8, hwreg(HW_REG_SHADER_CYCLES)
        s_sendmsg_rtn_b32 s9, sendmsg(MSG_RTN_GET_REALTIME)\n";
    let kernel = Kernel::new("gfx1100", "", &(code.to_owned() + &store_scalars("s[4:5]", 2)));
    assert_eq!(kernel.words("--grid 1 --group 1", 2), [1, 2]);
    assert_eq!(kernel.words("--grid 1 --group 1 --max-steps 99", 2), [1, 2]);
}

#[test]
fn stats_follow_a_stop_and_keep_out_of_an_output() {
    let kernel = Kernel::new("gfx900", "", "s_nop 0\n s_setpc_b64 s[10:11]");
    let (code, out, message) = kernel.run("--grid 1 --group 1 --stats", 1);
    assert_eq!((code, &*out), (1, "2 instructions in 1 work-group(s)\n1 s_nop\n1 s_setpc_b64\n"));
    assert!(message.contains("04: s_setpc_b64"), "{message}");
    let (code, out, message) = Kernel::new("gfx900", "", "")
        .gfxisa("run k.hsaco --grid 1 --group 1 --stats --arg out:2:- --arg u32:1 --arg local:4");
    assert_eq!((code, &*out), (0, "\0\0"));
    assert!(message.ends_with("1 s_endpgm\n"), "{message}");
}
