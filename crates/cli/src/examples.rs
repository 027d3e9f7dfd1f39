//! What each command's help ends with. A test runs every line.

/// A heading, and each command line under what it does.
macro_rules! examples {
    ($($purpose:literal: $line:literal),+ $(,)?) => {
        concat!("Examples:", $("\n  ", $purpose, "\n    $ ", $line),+)
    };
}

pub const OVERVIEW: &str = examples! {
    "Turn an instruction into hex": "gfxisa encode -t gfx900 s_endpgm",
    "List a compiled kernel": "gfxisa disasm kernel.hsaco",
    "See a command's options and examples": "gfxisa help run",
};

pub const TARGETS: &str = examples! {
    "Find the processor of a chip": "gfxisa targets | grep Tahiti",
    "List them as JSON": "gfxisa targets --json",
};

pub const ENCODE: &str = examples! {
    "Encode two instructions": "gfxisa encode -t gfx900 'v_add_f32 v1, 1.0, v2' s_endpgm",
    "Encode each line of standard input": "echo 'v_cmp_gt_f32 vcc, v1, v2' | gfxisa encode -t rdna3 --wave64",
};

pub const DECODE: &str = examples! {
    "Decode bytes in memory order": "gfxisa decode -t Tahiti 000081bf",
    "Show operands and effects": "gfxisa decode -t gfx900 --json '0xf2, 0x04, 0x02, 0x02'",
};

pub const ASM: &str = examples! {
    "Make a code object of a listing": "gfxisa asm kernel.s -o kernel.hsaco",
    "Make bare code, with a symbol set": "gfxisa asm -t gfx900 --raw --defsym COUNT=4 code.s -o code.bin",
    "Assemble CLRX's dialect": "gfxisa asm -t Ellesmere --syntax clrx --raw code.s -o code.bin",
};

pub const DISASM: &str = examples! {
    "List a whole file, to edit and assemble again": "gfxisa disasm kernel.hsaco -o kernel.s",
    "List one kernel's code with its bytes": "gfxisa disasm --kernel scale --encoding kernel.hsaco",
    "List bare code": "gfxisa disasm -t gfx900 --raw code.bin",
};

pub const INFO: &str = examples! {
    "Show each kernel's resources and arguments": "gfxisa info kernel.hsaco",
    "The same as JSON": "gfxisa info --json kernel.hsaco",
};

pub const PATCH: &str = examples! {
    "Take a kernel's code out, to edit it": "gfxisa disasm --kernel scale kernel.hsaco -o scale.s",
    "Put it back": "gfxisa patch kernel.hsaco --kernel scale --code scale.s -o tuned.hsaco",
};

pub const EVAL: &str = examples! {
    "Print what changes": "gfxisa eval -t gfx1100 --set s1=3 's_lshl_b32 s0, s1, 4'",
    "Set the first lanes, and print a register": "gfxisa eval -t gfx900 --set v1=1,2,3 --print v0 'v_add_u32 v0, v1, v1'",
};

pub const RUN: &str = examples! {
    "Run a kernel on a buffer and a number": "gfxisa run kernel.hsaco --grid 1024 --group 256 --arg inout:x.bin:y.bin --arg f32:0.5",
    "Trace one work-item": "gfxisa run kernel.hsaco --grid 1 --group 1 --arg in:x.bin --arg f32:0.5 --trace -",
};

pub const EXPLAIN: &str = examples! {
    "Follow a name through the generations": "gfxisa explain v_add_u32",
    "Show an operation on one target": "gfxisa explain -t gfx900 ds_load_i8",
};

pub const DIFF: &str = examples! {
    "Compare two generations": "gfxisa diff rdna3 rdna4",
    "Compare two processors, as JSON": "gfxisa diff --json gfx900 gfx906",
};

pub const COMPLETIONS: &str = examples! {
    "Complete commands, options and targets in this Bash": "source <(gfxisa completions bash)",
    "Write a file for a folder on Zsh's fpath": "gfxisa completions zsh > _gfxisa",
};
