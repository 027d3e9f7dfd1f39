//! Arbitrary machine code.

use std::hint::black_box;
use std::io;
use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gfxisa_asm::{Assembler, ClrxListing, Output};
use gfxisa_dispatch::Simd;
use gfxisa_emu::{Argument, Buffer, Launch};
use gfxisa_isa::{Instruction, Isa};
use gfxisa_object::CodeObject;

use crate::{ISAS, split};

/// The bytes of code that a kernel has room for, and what marks them.
const ROOM: usize = 256;
const MARK: u8 = 0xa5;

/// Every question about an instruction has an answer, and a listing gives the code back.
pub fn decode(input: &[u8]) {
    let (choice, code) = split(input);
    let isa = ISAS[choice];
    for instruction in isa.instructions(code).filter_map(|(_, it)| it.ok()) {
        [instruction].into_iter().chain(instruction.second()).for_each(inspect);
        let built = encode(isa, &instruction);
        assert_eq!(built == Some(instruction), instruction.is_canonical(), "{instruction:#}");
    }
    let listing = gfxisa_asm::disassemble(isa, code);
    assert_eq!(gfxisa_asm::assemble(isa, &listing).as_deref(), Ok(code), "{listing}");
    black_box(ClrxListing::default().code(isa, code).ok());
}

/// What the builder makes of an instruction's opcode, operands and modifiers.
pub fn encode(isa: Isa, instruction: &Instruction) -> Option<Instruction> {
    let first = isa.rebuild(instruction);
    match instruction.second() {
        Some(second) => first.encode_with(&isa.rebuild(&second)).ok(),
        None => first.encode().ok(),
    }
}

fn inspect(instruction: Instruction) {
    for operand in instruction.operands().chain(instruction.implicit_operands()) {
        black_box((format!("{operand:?}"), operand.value(), operand.inline_bits()));
    }
    let registers = instruction.reads().chain(instruction.writes()).map(|it| it.to_string());
    let modifiers = instruction.modifiers().map(|it| it.to_string());
    black_box(registers.chain(modifiers).collect::<String>());
    black_box((instruction.flow(), instruction.branch_target(0), instruction.memory().count()));
}

/// A kernel ends or is stopped, and the host's vector instructions change none of its stores.
pub fn run(input: &[u8]) {
    static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| ISAS.iter().map(kernel).collect());
    let (choice, code) = split(input);
    let mut file = FILES[choice].clone();
    let start = file.windows(ROOM).position(|it| it == [MARK; ROOM]).expect("the kernel's room");
    // Words that do nothing fill the rest, so that the code runs on into the kernel's last stores.
    let idle = gfxisa_asm::assemble(ISAS[choice], "s_nop 0").expect("a plain instruction");
    let filled = code.chunks_exact(idle.len()).flatten().chain(idle.iter().cycle());
    file[start..][..ROOM].iter_mut().zip(filled).for_each(|(byte, new)| *byte = *new);
    let object = CodeObject::read(&file).expect("only its code is new");

    let outcome = |simd: Simd, is_traced: bool| {
        let (buffer, mut sink) = (Buffer::zeroed(4096).expect("a small buffer"), io::sink());
        let launch = Launch::new(&object, &object.kernels()[0], [70, 1, 1], [70, 1, 1]);
        let launch = launch.threads(NonZeroUsize::MIN).max_steps(500).limit_simd(simd);
        let launch = if is_traced { launch.trace(&mut sink) } else { launch };
        let ended = launch.run(&[Argument::Buffer(&buffer)]).map_err(|error| error.to_string());
        ended.ok().map(|_| buffer.to_vec())
    };
    let [quick, plain] = [outcome(Simd::best(), false), outcome(Simd::Off, false)];
    assert!(quick == plain, "the lane loops disagree");
    // The lanes of a trace take long to print.
    if code.len() % 4 == 1 {
        outcome(Simd::Off, true);
    }
}

/// A kernel that points registers at its buffer, runs what is put in its room, and stores `v[0:3]`.
fn kernel(isa: &Isa) -> Vec<u8> {
    let source = |accumulators: &str| {
        format!(
            ".p2align 8
            k:  s_load_dwordx2 s[0:1], s[0:1], 0
                s_mov_b32 s2, 4096
                s_mov_b32 s3, 0x31027fac
                s_mov_b32 m0, -1
                s_mov_b64 s[96:97], s[0:1]
                s_mov_b64 s[98:99], s[2:3]
                v_lshlrev_b32 v255, 4, v0
                v_cvt_f32_u32 v1, v0
                v_mov_b32 v2, s0
                v_mov_b32 v3, s1
                .fill {ROOM}, 1, {MARK}
                buffer_store_dwordx4 v[0:3], v255, s[96:99], s100 offen
                s_endpgm
            .rodata
            .amdhsa_kernel k
                .amdhsa_next_free_vgpr 256
                .amdhsa_next_free_sgpr 64
                .amdhsa_user_sgpr_kernarg_segment_ptr 1
                .amdhsa_group_segment_fixed_size 1024
                .amdhsa_private_segment_fixed_size 64
                {accumulators}
            .end_amdhsa_kernel"
        )
    };
    let mut assembler = Assembler::new(*isa).output(Output::Container);
    let file = assembler.assemble(source(""));
    file.or_else(|_| assembler.assemble(source(".amdhsa_accum_offset 256")))
        .unwrap_or_else(|error| panic!("{isa:?}: {error}"))
        .code
}
