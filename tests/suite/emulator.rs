//! What only the library of the emulator offers. The command line's tests cover the rest.

use std::sync::Mutex;

use gfxisa_asm::{Assembler, Output};
use gfxisa_dispatch::{Memory, NoHost, Outcome, Simd, Step, Wave};
use gfxisa_emu::{Argument, Buffer, Cause, Error, Launch};
use gfxisa_isa::registers::{m0, s};
use gfxisa_isa::{Instruction, Opcode};
use gfxisa_object::CodeObject;

/// Without metadata. Each work-group sends the byte-sized argument plus its own number.
const SOURCE: &str = "
.text
.globl report
.p2align 8
.type report,@function
report:
    s_load_dword s3, s[0:1], 0
    s_load_dwordx2 s[4:5], s[0:1], 8
    s_add_u32 m0, s2, s3
    s_sendmsg sendmsg(MSG_INTERRUPT)
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel report
    .amdhsa_next_free_vgpr 1
    .amdhsa_next_free_sgpr 8
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
.end_amdhsa_kernel";

fn assembled(target: &str, source: &str) -> CodeObject {
    let mut assembler = Assembler::for_target(target).unwrap().output(Output::Container);
    CodeObject::read(&assembler.assemble(source).unwrap().code).unwrap()
}

#[test]
fn a_host_takes_what_is_left_to_it() {
    let object = assembled("gfx900", SOURCE);
    let launch = || Launch::new(&object, &object.kernels()[0], [3, 1, 1], [1, 1, 1]);
    let buffer = Buffer::zeroed(3).unwrap();
    let arguments = [40u8.into(), Argument::Buffer(&buffer)];

    let Err(Error::Stopped(stop)) = launch().run(&arguments) else { panic!("it did not stop") };
    assert!(matches!(stop.cause, Cause::Refused(_)), "{stop}");
    assert_eq!(stop.instruction.map(|it| it.opcode()), Some(Opcode::S_SENDMSG));

    let heard = Mutex::new(0);
    let host = |_: &Instruction, wave: &mut Wave, memory: &mut dyn Memory| {
        *heard.lock().unwrap() += 1;
        memory
            .write(wave.pair(s(4)) + u64::from(wave.scalar(s(2))), &[wave.scalar(m0()) as u8])
            .ok()?;
        Some(Outcome::Next)
    };
    let report = launch().host(&host).run(&arguments).unwrap();
    assert_eq!(
        (buffer.to_vec(), *heard.lock().unwrap(), report.instructions),
        (vec![40, 41, 42], 3, 15)
    );
}

#[test]
fn a_range_of_a_buffer_is_read_and_written() {
    let (buffer, mut bytes) = (Buffer::zeroed(7).unwrap(), [9; 3]);
    buffer.write(3, &[1, 2, 3, 4]).unwrap();
    buffer.read(2, &mut bytes).unwrap();
    assert_eq!(bytes, [0, 1, 2]);
    assert!(matches!(
        buffer.write(5, &bytes),
        Err(Error::Range { start: 5, count: 3, size: 7, .. })
    ));
    assert!(buffer.read(usize::MAX, &mut bytes).is_err());
    assert_eq!(buffer.to_vec(), [0, 0, 0, 1, 2, 3, 4]);
}

#[test]
fn a_buffer_takes_a_reader_of_any_length() {
    for size in [0, 3, 1 << 16, (2 << 16) + 5] {
        let bytes: Vec<u8> = (0..size).map(|at| (at % 251) as u8).collect();
        assert!(Buffer::from_reader(&bytes[..]).unwrap().to_vec() == bytes, "{size}");
    }
    assert!(matches!(Buffer::zeroed(Buffer::MAX_SIZE + 1), Err(Error::OutOfMemory(_))));
}

#[test]
fn a_clock_register_shows_its_own_bits() {
    for (target, name, expected) in [
        ("gfx1030", "CYCLES", 0xb_cdef),
        ("gfx1201", "CYCLES_LO", 0x89ab_cdef),
        ("gfx1201", "CYCLES_HI", 0x0123_4567),
    ] {
        let (isa, mut wave) = (gfxisa_tests::isas::named(target).unwrap(), Wave::new());
        let text = format!("s_getreg_b32 s0, hwreg(HW_REG_SHADER_{name})");
        let code = gfxisa_asm::assemble(isa, &text).unwrap();
        wave.set_clock(0x0123_4567_89ab_cdef);
        Step::new(isa.decode(&code).unwrap()).unwrap().run(&mut wave, &mut NoHost).unwrap();
        assert_eq!(wave.scalar(s(0)), expected, "{text}");
    }
}

/// Each `#` becomes a digit from 1 to 6, and each `@` an even one.
const ANYWHERE: [&str; 16] = [
    "v_fma_f32 v#, v#, -v#, s1#",
    "v_mul_f32 v#, v#, v#",
    "v_add_f64 v[@:@+1], v[@:@+1], -1.0",
    "v_xor_b32 v#, #, v#",
    "v_lshl_add_u32 v#, v0, 2#, v#",
    "v_sub_f32 v#, |v#|, v#",
    "v_cmp_gt_f32 vcc, v#, v#",
    "v_cndmask_b32 v#, v#, v#, vcc",
    "v_cndmask_b32 v#, -1, v#, vcc",
    "s_mov_b32 exec_lo, 0x######ff",
    "s_mov_b32 exec_lo, -1",
    "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0xf >> (# / 6 * 3)",
    "s_getpc_b64 s[1@:1@+1]",
    "s_cmp_lt_u32 s1#, s1#\n s_cbranch_scc1 1\n v_not_b32 v#, v#",
    "ds_write_b32 v7, v# offset:#",
    "ds_read_b64 v[@:@+1], v7",
];

/// Pairs whose halves read neither's result, one's and both's; a clock; and a barrier.
const ON_RDNA4: [&str; 6] = [
    "v_dual_add_f32 v2, v4, v5 :: v_dual_mul_f32 v3, v6, v4",
    "v_dual_add_f32 v2, v4, v5 :: v_dual_mul_f32 v3, v2, v4",
    "v_dual_mul_f32 v2, v3, v5 :: v_dual_fmac_f32 v3, v6, v4",
    "v_dual_sub_f32 v2, v3, v5 :: v_dual_mov_b32 v3, v2",
    "s_getreg_b32 s1#, hwreg(HW_REG_SHADER_CYCLES_LO)",
    "s_barrier_signal -1\n s_barrier_wait -1",
];

/// A kernel of arbitrary lines, which stores a register after each.
fn arbitrary_kernel(lines: &[&str], random: &mut fastrand::Rng) -> String {
    let mut code = String::from(
        "s_load_dwordx2 s[4:5], s[0:1], 0\n v_lshlrev_b32 v7, 4, v0\n v_lshlrev_b32 v8, 2, v0\n",
    );
    for turn in 0..60 {
        code += &format!("v_cvt_f32_u32 v{}, v7\n", 1 + turn % 6);
        for _ in 0..6 {
            let even = (2 * random.u8(1..3)).to_string();
            let line = lines[random.usize(..lines.len())].replace('@', &even);
            code.extend(line.chars().map(|it| if it == '#' { random.char('1'..='6') } else { it }));
            code += "\n";
        }
        code += &format!(
            "global_store_dword v8, v{}, s[4:5]\n v_add_u32 v8, 0x200, v8\n",
            random.u8(1..7)
        );
    }
    let (head, rest) = SOURCE.split_once("    s_load_dword s3").unwrap();
    let tail = rest[rest.find("    s_endpgm").unwrap()..].replace("vgpr 1", "vgpr 9");
    format!("{head}{code}{}", tail.replace("sgpr 8", "sgpr 20"))
}

#[test]
fn blocks_of_shortcuts_do_what_single_steps_do() {
    let mut random = fastrand::Rng::with_seed(9);
    for target in ["gfx900", "gfx1201"].repeat(10) {
        let own = if target == "gfx1201" {
            &ON_RDNA4[..]
        } else {
            &["s_memtime s[1@:1@+1]", "s_barrier"]
        };
        let mut source = arbitrary_kernel(&[&ANYWHERE, own].concat(), &mut random);
        if target == "gfx1201" {
            source = source.replace("v_add_u32", "v_add_nc_u32").replace("vcc", "vcc_lo");
        }
        let object = assembled(target, &source);
        // Counting makes a launch go step by step.
        let run = |simd| {
            let out = Buffer::zeroed(61 * 0x200).unwrap();
            let launch = Launch::new(&object, &object.kernels()[0], [120, 1, 1], [120, 1, 1]);
            let launch =
                launch.local_bytes(2048).limit_simd(simd).count_mnemonics(simd == Simd::Off);
            (launch.run(&[Argument::Buffer(&out)]).unwrap().instructions, out.to_vec())
        };
        let expected = run(Simd::Off);
        assert!(expected.1.iter().filter(|&&byte| byte != 0).count() > 4000);
        for simd in [Simd::Portable, Simd::Avx2, Simd::Avx512] {
            assert!(run(simd) == expected, "{simd:?} on {target}:\n{source}");
        }
    }
}

#[test]
fn a_loop_longer_than_the_code_that_a_thread_keeps_runs_each_instruction() {
    // Each store is a whole step, of which a thread keeps fewer than this.
    const STORES: u32 = 30_000;
    let body: String = (0..STORES)
        .map(|it| format!("v_add_u32 v1, {it}, v1\nglobal_store_dword v2, v1, s[4:5]\n"))
        .collect();
    let code = format!(
        "s_load_dwordx2 s[4:5], s[0:1], 0\nv_mov_b32 v1, 0\nv_mov_b32 v2, 0\ns_mov_b32 s3, 0
        s_getpc_b64 s[6:7]\n{body}s_add_u32 s3, s3, 1\ns_cmp_eq_u32 s3, 2\ns_cbranch_scc1 done
        s_setpc_b64 s[6:7]\ndone:\n"
    );
    let (start, end) = (SOURCE.find("s_load").unwrap(), SOURCE.find("s_endpgm").unwrap());
    let source = [&SOURCE[..start], &code, &SOURCE[end..]].concat().replace("vgpr 1", "vgpr 3");
    let object = assembled("gfx900", &source);
    // Near its limit, a run goes one step at a time.
    for limit in [u64::MAX, 4 * u64::from(STORES) + 13] {
        let sum = Buffer::zeroed(4).unwrap();
        let launch = Launch::new(&object, &object.kernels()[0], [1; 3], [1; 3]).max_steps(limit);
        let report = launch.count_mnemonics(true).run(&[Argument::Buffer(&sum)]).unwrap();
        assert_eq!(report.mnemonics["global_store_dword"], u64::from(2 * STORES));
        assert_eq!(sum.to_words(), [STORES * (STORES - 1)]);
        assert_eq!(report.instructions, u64::from(4 * STORES + 13));
    }
}

#[test]
fn a_wave_that_runs_off_its_section_stops_at_the_last_instruction() {
    let source = SOURCE.replace("s_sendmsg sendmsg(MSG_INTERRUPT)\n    s_endpgm", "s_nop 3");
    let (object, buffer) = (assembled("gfx900", &source), Buffer::zeroed(3).unwrap());
    let launch = Launch::new(&object, &object.kernels()[0], [1; 3], [1; 3]);
    let Err(Error::Stopped(stop)) = launch.run(&[0u8.into(), Argument::Buffer(&buffer)]) else {
        panic!("it did not stop")
    };
    assert!(matches!(stop.cause, Cause::NoCode(_)), "{stop}");
    assert_eq!(stop.instruction.unwrap().to_string(), "s_nop 3");
}
