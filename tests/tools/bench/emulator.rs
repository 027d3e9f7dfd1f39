//! Times `gfxisa run` on three kernels, beside their native time.

use std::path::Path;
use std::process::Command;
use std::{fs, panic, thread};

use anyhow::{Context, Result, ensure};
use gfxisa_asm::{Assembler, Output};
use gfxisa_isa::Isa;
use gfxisa_tests::isas;

use super::chart::{OURS, Race};
use super::{MEGABYTE, build_release};
use crate::shared::Shared;
use crate::workload::{self, Workload};
use crate::{llvm, process};

const KERNELS: [&str; 3] = ["sha256", "sgemm", "mandelbrot"];
const WORK_ITEMS: u32 = 131_072;
/// The larger launch has this many times the work-groups.
const SCALE: u32 = 10;
const LONG_KERNEL: u32 = 1_000_000;

/// The figures of one kernel on one target, or their geometric means.
struct Row {
    /// CPU seconds on one thread, start to exit.
    seconds: f64,
    /// The kernel's own seconds in the native runner.
    native: f64,
    /// How many times as fast two threads are as one, by the clock.
    two_threads: f64,
    /// The same for two processes that share nothing: what the host's second core is worth.
    two_processes: f64,
    /// How many times as long the larger launch takes.
    scaling: f64,
    /// The most bytes held beyond the buffers: on one thread, on two, and in the larger launch.
    overhead: [f64; 3],
}

/// Measures and prints each kernel and then the mean, for each target.
pub fn run(shared: &Shared, targets: &[Isa], runs: u32) -> Result<Vec<Race>> {
    llvm::require(&llvm::COMPILERS)?;
    let program = build_release()?;
    workload::inputs(WORK_ITEMS)?;
    workload::inputs(SCALE * WORK_ITEMS)?;
    let mut kernels = Workload::all(shared)?;
    kernels.retain(|kernel| KERNELS.contains(&kernel.name.as_str()));
    ensure!(kernels.len() == KERNELS.len(), "the kernels must include {KERNELS:?}");
    println!("The emulator on {WORK_ITEMS} work-items, best of {runs}");
    println!(
        "target          kernel            gfxisa    native   ratio  2 threads  2 processes  \
         {SCALE}x groups  MB beyond buffers (1 thread, 2, {SCALE}x)"
    );
    let mut races = Vec::new();
    for &isa in targets {
        let (target, mut rows) = (isas::name(isa), Vec::new());
        for kernel in &kernels {
            let row = Timed { program: &program, kernel, isa }.measure(runs);
            let row = row.with_context(|| format!("{} on {target}", kernel.name))?;
            row.print(&target, &kernel.name);
            races.push(Race {
                work: format!("Run {}, {target}", kernel.name),
                seconds: vec![(OURS, row.seconds), ("Native", row.native)],
            });
            rows.push(row);
        }
        Row::mean(&rows).print(&target, "geometric mean");
        long_kernel(&program, isa)?;
    }
    Ok(races)
}

/// Prints the memory that a run of [`LONG_KERNEL`] instructions in a row takes, on one thread.
fn long_kernel(program: &Path, isa: Isa) -> Result<()> {
    let source = format!(
        ".p2align 8\nk:\n.rept {LONG_KERNEL}\nv_xor_b32 v1, \\+, v1\n.endr\ns_endpgm\n.rodata\n\
         .amdhsa_kernel k\n.amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 4\n.end_amdhsa_kernel"
    );
    let object = Assembler::new(isa).output(Output::Container).assemble(source)?.code;
    let file = tempfile::NamedTempFile::new_in(workload::folder()?)?;
    fs::write(&file, &object)?;
    let mut command = Command::new(program);
    command.arg("run").arg(file.path()).args(["--grid=1", "--group=1"]);
    let [size, peak] = [object.len() as f64, process::peak_memory(&command)? as f64];
    println!(
        "{:<16}{LONG_KERNEL} instructions in a row: {:.1} MB for a file of {:.1} MB",
        isas::name(isa),
        peak / MEGABYTE,
        size / MEGABYTE
    );
    Ok(())
}

impl Row {
    fn mean(rows: &[Self]) -> Self {
        let of = |figure: &dyn Fn(&Self) -> f64| {
            rows.iter().map(figure).product::<f64>().powf(1.0 / rows.len() as f64)
        };
        Self {
            seconds: of(&|row| row.seconds),
            native: of(&|row| row.native),
            two_threads: of(&|row| row.two_threads),
            two_processes: of(&|row| row.two_processes),
            scaling: of(&|row| row.scaling),
            overhead: [0, 1, 2].map(|at| of(&|row| row.overhead[at])),
        }
    }

    fn print(&self, target: &str, kernel: &str) {
        let Self { seconds, native, two_threads, two_processes, scaling, overhead } = self;
        let [one, two, larger] = overhead.map(|bytes| bytes / MEGABYTE);
        println!(
            "{target:<16}{kernel:<14}{seconds:>8.3} s{native:>8.3} s{:>8.2}{two_threads:>11.2}\
             {two_processes:>13.2}{scaling:>12.2}  {one:.1}, {two:.1}, {larger:.1}",
            seconds / native
        );
    }
}

struct Timed<'a> {
    program: &'a Path,
    kernel: &'a Workload,
    isa: Isa,
}

impl Timed<'_> {
    /// The launches take turns, so that all meet the same load.
    fn measure(&self, runs: u32) -> Result<Row> {
        let launches = [(WORK_ITEMS, 1), (WORK_ITEMS, 2), (SCALE * WORK_ITEMS, 1)];
        let (mut native, mut cpu, mut wall) = (f64::MAX, [f64::MAX; 3], [f64::MAX; 3]);
        let mut side_by_side = f64::MAX;
        for _ in 0..runs {
            native = native.min(self.kernel.native_time(WORK_ITEMS)?.as_secs_f64());
            for (at, launch) in launches.into_iter().enumerate() {
                let (times, _) = self.launch(launch, process::time)?;
                cpu[at] = cpu[at].min(times.cpu.as_secs_f64());
                wall[at] = wall[at].min(times.wall.as_secs_f64());
            }
            side_by_side = side_by_side.min(self.twice_at_once()?);
        }
        let mut overhead = [0.0; 3];
        for (own, launch) in overhead.iter_mut().zip(launches) {
            let (peak, buffers) = self.launch(launch, |command| process::peak_memory(command))?;
            *own = peak.saturating_sub(buffers as u64) as f64;
        }
        Ok(Row {
            seconds: cpu[0],
            native,
            two_threads: wall[0] / wall[1],
            two_processes: 2.0 * wall[0] / side_by_side,
            scaling: cpu[2] / cpu[0],
            overhead,
        })
    }

    /// The seconds by the clock for the slower of two runs at once, each on one thread.
    fn twice_at_once(&self) -> Result<f64> {
        let seconds = || -> Result<f64> {
            Ok(self.launch((WORK_ITEMS, 1), process::time)?.0.wall.as_secs_f64())
        };
        thread::scope(|scope| {
            let other = scope.spawn(seconds);
            Ok(seconds()?.max(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?))
        })
    }

    /// What `measure` finds in a run that gives the native bytes, and the size of its three buffers.
    fn launch<T>(
        &self,
        (items, threads): (u32, u32),
        measure: impl FnOnce(&mut Command) -> Result<T>,
    ) -> Result<(T, usize)> {
        let folder = tempfile::tempdir_in(workload::folder()?)?;
        let (object, out) = (self.kernel.compile(self.isa, "O2")?, folder.path().join("out.bin"));
        let mut command = self.kernel.command(self.program, &object, items, &out)?;
        let figure = measure(command.arg(format!("--threads={threads}")))?;
        let native = self.kernel.native(items)?;
        workload::compare(&fs::read(&out)?, &native).map(|()| (figure, 3 * native.len()))
    }
}
