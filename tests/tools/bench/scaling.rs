//! Measures how time and memory grow with the input.

use std::fs;

use anyhow::{Result, ensure};
use gfxisa_asm::{ClrxListing, Listing};
use gfxisa_tests::isas;

use super::{Bench, MEGABYTE};
use crate::process;

const FACTOR: usize = 10;
/// What any run may hold, besides some multiple of its input.
const ALLOWANCE: f64 = 20.0 * MEGABYTE;

/// A kind of source: its name, how many units the smaller has, and the text of each.
type Kind = (&'static str, usize, fn(usize) -> String);

const LABELS: usize = 20_000;

fn label(n: usize) -> String {
    format!("place_{n}:\n\ts_cbranch_scc1 place_{}\n", n ^ 1)
}

const KINDS: [Kind; 14] = [
    ("symbols", LABELS, label),
    ("short ones", 100_000, |n| format!("l{n}:\n\ts_nop 0\n")),
    ("bare ones", 100_000, |n| format!("l{n}:\n")),
    ("random ones", 100_000, |n| {
        format!("l{:08x}:\n\ts_nop 0\n", (n as u32).wrapping_mul(0x9e37_79b1))
    }),
    ("exported", 100_000, |n| {
        format!(".globl {0}\n{0}:\n\ts_nop 0\n", format_args!("_Z6kernelILi{n}EEvPfS0_i"))
    }),
    ("addresses", 100_000, |n| format!("{}.quad a\n", if n == 0 { ".data\na:\n" } else { "" })),
    ("macros", 20_000, |n| {
        format!(
            ".macro put_{n} to, value\n\tv_mov_b32 v[\\to], \\value + {n}\n.endm\nput_{n} 3, 7\n"
        )
    }),
    ("made code", 30_000, |n| call(n, &"\tv_add_f32 v\\to, 0.1, v2\n".repeat(20))),
    ("made loops", 100_000, |n| call(n, "\ts_cbranch_scc0 1f\n\tcount = \\@\n\ts_nop 0\n1:\n")),
    ("made sums", 100_000, |n| call(n, "\tsize = 1f - .\n\ts_mov_b32 s0, size\n1:\n")),
    ("made relocs", 100_000, |n| {
        let start = if n == 0 { ".data\na:\n" } else { "" };
        start.to_owned() + &call(n, "\t.quad a, a + 8, a + 16\n")
    }),
    ("made labels", 100_000, |n| call(n, "\ts_cbranch_scc0 .L\\@\n\ts_nop 0\n.L\\@:\n")),
    ("kernels", 1_000, |n| kernel(n, "")),
    ("calls", 1_000, |n| {
        let call = |callee: usize| format!("\ts_add_u32 s0, s0, f{callee}@rel32@lo+4\n");
        let function = format!(
            ".text\n.type f{n},@function\nf{n}:\n{}.size f{n}, .-f{n}\n",
            call(n.max(1) - 1)
        );
        function + &kernel(n, &call(n))
    }),
];

/// What a `.rept` makes of a few lines: its name, how many calls the smaller source has, and the macro's body.
const REPEATED: [(&str, usize, &str); 5] = [
    ("rept labels", 200_000, "l\\@: s_nop 0"),
    ("rept global", 100_000, ".globl l\\@\nl\\@: s_nop 0"),
    ("rept macros", 100_000, ".macro m\\@\ns_nop 0\n.endm\nm\\@"),
    (
        "rept kernel",
        10_000,
        ".text\n.globl k\\@\n.p2align 8\nk\\@: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\\@\n\
         .amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n.end_amdhsa_kernel",
    ),
    ("rept parts", 6_500, ".section .s\\@,\"aw\"\nl\\@: .quad l\\@"),
];

/// One call of a long macro: its name, and the lines before and after those that hold the argument.
const LONG_CALLS: [(&str, &str, &str); 2] =
    [("one call", "", ""), ("call's rept", ".rept 1", ".endr")];
const LINES_OF_CALL: usize = 10_000;

const KERNELS: usize = 4_000;

/// One of CLRX's formats: its name, how a source starts, and the text of a kernel with a given name.
type Format = (&'static str, &'static str, fn(&str) -> String);

const DESCRIBED: [Format; 3] = [
    ("its kernels", ".format amdcl2\n.64bit\n", |name| described(name, "a#, float*", ".text")),
    ("for Gallium", ".format gallium\n", |name| {
        described(name, "global, 8", &format!(".p2align 8\n{name}:"))
    }),
    ("for ROCm", ".format rocm\n.newbinfmt\n", |name| {
        let argument = "a#, \"float*\", 8, , globalbuf, f32, global, default";
        described(name, argument, &format!(".p2align 8\n{name}: .skip 256"))
    }),
];

/// A short kernel with six arguments, each with its number for `#`. Its code follows `entry`.
fn described(name: &str, argument: &str, entry: &str) -> String {
    let argument = |number: u8| format!("\t.arg {}\n", argument.replace('#', &number.to_string()));
    let arguments: String = (0..6).map(argument).collect();
    let code = "\tv_mov_b32_e32 v1, v2\n".repeat(6);
    format!(".kernel {name}\n.config\n\t.dims x\n{arguments}{entry}\n{code}")
}

/// A call of a macro with this body. The first has the definition before it.
fn call(n: usize, body: &str) -> String {
    let definition = if n == 0 { format!(".macro step to\n{body}.endm\n") } else { String::new() };
    format!("{definition}\tstep {}\n", n % 256)
}

fn kernel(n: usize, start: &str) -> String {
    format!(
        ".text\n.globl k{n}\n.p2align 8\n.type k{n},@function\nk{n}:\n{start}{}\ts_endpgm\n.rodata\n\
         .p2align 6\n.amdhsa_kernel k{n}\n.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 8\n\
         .end_amdhsa_kernel\n",
        "\tv_mov_b32_e32 v1, v2\n".repeat(40)
    )
}

/// The least time of the large job, and the median of its ratios to the small one. A short run more
/// often meets a quiet host, so each large run is set against as much work in small runs around it.
fn growth(
    runs: u32,
    small: impl Fn() -> Result<f64>,
    large: impl Fn() -> Result<f64>,
) -> Result<(f64, f64)> {
    let half = || (0..FACTOR / 2).map(|_| small()).sum::<Result<f64>>();
    let (mut least, mut ratios, mut before) = (f64::INFINITY, Vec::new(), half()?);
    for _ in 0..runs.max(1) {
        let (own, after) = (large()?, half()?);
        ratios.push(own * FACTOR as f64 / (before + after));
        (least, before) = (least.min(own), after);
    }
    ratios.sort_by(f64::total_cmp);
    Ok((least, ratios[ratios.len() / 2]))
}

impl Bench {
    pub(super) fn scaling(&self, code: &[u8]) -> Result<()> {
        println!("{FACTOR} times the input, {}", isas::name(self.isa));
        println!(
            "  input       job      seconds  times as long  input MB  peak MB  over 20 MB, per input"
        );
        let listing = Listing::new(self.isa, code).labels(false).to_string();
        let labels = |count: usize| (0..count).map(label).collect();
        let (head, _) = listing.split_at(listing[..listing.len() / 4].rfind('\n').unwrap_or(0) + 1);
        for (name, flags) in [("code", &["--raw"][..]), ("in object", &[])] {
            self.grow(name, flags, [1, FACTOR].map(|times| head.repeat(times)))?;
        }
        if ClrxListing::default().code(self.isa, &[]).is_ok() {
            let source =
                |times| format!(".format amdcl2\n.64bit\n.kernel k\n.text\n{}", head.repeat(times));
            self.grow("OpenCL 2.0", &[], [1, FACTOR].map(source))?;
            for (name, start, kernel) in DESCRIBED {
                let source = |count: usize| {
                    let kernels = (0..count).map(|n| kernel(&format!("k{n}")));
                    start.to_owned() + &kernels.collect::<String>()
                };
                self.grow(name, &[], [KERNELS, FACTOR * KERNELS].map(source))?;
            }
        }
        self.grow("labels", &["--raw"], [LABELS, FACTOR * LABELS].map(labels))?;
        for (name, count, body) in REPEATED {
            let source =
                |count: usize| format!(".macro step\n{body}\n.endm\n.rept {count}\nstep\n.endr\n");
            self.grow(name, &[], [count, FACTOR * count].map(source))?;
        }
        for (name, before, after) in LONG_CALLS {
            let source = |count: usize| {
                let (lines, argument) = (".long \\a\n".repeat(count), "1+".repeat(250) + "1");
                format!(".macro long a\n{before}\n{lines}{after}\n.endm\nlong {argument}\n")
            };
            self.grow(name, &[], [LINES_OF_CALL, FACTOR * LINES_OF_CALL].map(source))?;
        }
        KINDS.into_iter().try_for_each(|(name, count, unit)| {
            self.grow(
                name,
                &[],
                [count, FACTOR * count].map(|count| (0..count).map(unit).collect()),
            )
        })
    }

    /// Assembles a small and a large source, and lists the results.
    fn grow(&self, name: &str, flags: &[&str], sources: [String; 2]) -> Result<()> {
        const SIZES: [&str; 2] = ["small", "large"];
        for (size, source) in SIZES.into_iter().zip(sources) {
            fs::write(self.folder.join(format!("{size}.s")), source)?;
        }
        let command = |job: &str, size: &str, from: &str, to: &str| {
            let (input, output) = (format!("{size}.{from}"), format!("{size}.{to}"));
            self.ours(job, &[flags, &[&input, "-o", &output]].concat())
        };
        let mut rows = String::new();
        for (job, from, to) in [("asm", "s", "bin"), ("disasm", "bin", "list")] {
            let seconds = |size: &str| {
                Ok(process::time(&mut command(job, size, from, to))?.cpu.as_secs_f64())
            };
            let (large, growth) = growth(self.runs, || seconds("small"), || seconds("large"))?;
            let peak = process::peak_memory(&command(job, "large", from, to))? as f64;
            let input = fs::metadata(self.folder.join(format!("large.{from}")))?.len() as f64;
            rows += &format!(
                "  {name:<12}{job:<7}{large:>9.3}{growth:>15.1}{:>10.1}{:>9.1}{:>23.1}\n",
                input / MEGABYTE,
                peak / MEGABYTE,
                (peak - ALLOWANCE).max(0.0) / input
            );
        }
        process::run(&mut command("asm", "large", "list", "again"))?;
        ensure!(
            self.read("large.again")? == self.read("large.bin")?,
            "the {name} do not come back"
        );
        print!("{rows}");
        let files =
            ["s", "bin", "list", "again"].map(|end| self.folder.join(format!("large.{end}")));
        Ok(files.iter().try_for_each(fs::remove_file)?)
    }
}
