//! A launch's settings, and the threads that carry it out.

use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, thread};

use gfxisa_dispatch::{Memory, Outcome, Simd, Wave};
use gfxisa_isa::Instruction;
use gfxisa_object::hsa::image::Image;
use gfxisa_object::{CodeObject, Kernel};

use crate::arguments::{self, Shape};
use crate::code::Code;
use crate::group::Worker;
use crate::memory::{Global, Region};
use crate::setup::{self, Setup};
use crate::trace::Trace;
use crate::{Argument, Buffer, Error, Stop};

/// How often a launch reports its progress.
const REPORT_INTERVAL: Duration = Duration::from_secs(1);

/// Carries out what the spec leaves to the host, as [`gfxisa_dispatch::Host::perform`] does.
pub type Performer<'a> =
    dyn Fn(&Instruction, &mut Wave, &mut dyn Memory) -> Option<Outcome> + Sync + 'a;

/// A kernel, a grid to run it on, and how to watch it.
pub struct Launch<'a> {
    object: &'a CodeObject,
    kernel: &'a Kernel,
    shape: Shape,
    local_bytes: u32,
    stack_bytes: Option<u32>,
    threads: Option<NonZeroUsize>,
    max_steps: u64,
    counts: bool,
    simd: Simd,
    trace: Option<&'a mut (dyn Write + Send)>,
    progress: Option<&'a mut dyn FnMut(Progress)>,
    performer: Option<&'a Performer<'a>>,
}

/// How far a launch has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The work-groups that have ended.
    pub groups_done: u64,
    /// All its work-groups.
    pub groups: u64,
    /// The instructions that its waves have run.
    pub instructions: u64,
}

/// What a launch did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Its work-groups.
    pub groups: u64,
    /// The instructions that its waves ran. A pair counts once.
    pub instructions: u64,
    /// How many of them had each mnemonic, if [counting](Launch::count_mnemonics) was on.
    pub mnemonics: BTreeMap<&'static str, u64>,
}

/// What the threads of a launch share.
pub(crate) struct Shared<'a> {
    pub kernel: &'a Kernel,
    pub setup: Setup<'a>,
    pub code: Code<'a>,
    pub global: Global<'a>,
    pub performer: Option<&'a Performer<'a>>,
    pub counts: bool,
    pub max_steps: u64,
    pub steps: AtomicU64,
    pub is_called_off: AtomicBool,
    next_group: AtomicU64,
    groups_done: AtomicU64,
}

impl<'a> Launch<'a> {
    /// The bytes of stack that a work-item gets if its kernel has `uses_dynamic_stack`, unless
    /// [`stack_bytes`](Self::stack_bytes) says.
    pub const DEFAULT_STACK_BYTES: u32 = 16 << 10;
    /// No launch starts more threads than this.
    pub const MAX_THREADS: usize = 1024;

    /// A launch of one of the object's kernels. Both sizes count work-items, in X, Y and Z. Where
    /// the grid is no multiple of the work-group, the last groups are smaller.
    pub fn new(
        object: &'a CodeObject,
        kernel: &'a Kernel,
        grid: [u32; 3],
        group: [u32; 3],
    ) -> Self {
        Self {
            object,
            kernel,
            shape: Shape { grid, group },
            local_bytes: 0,
            stack_bytes: None,
            threads: None,
            max_steps: u64::MAX,
            counts: false,
            simd: Simd::best(),
            trace: None,
            progress: None,
            performer: None,
        }
    }

    /// Adds local memory that no argument names, after the kernel's own: HIP's `extern __shared__`.
    #[must_use]
    pub fn local_bytes(self, local_bytes: u32) -> Self {
        Self { local_bytes, ..self }
    }

    /// Gives each work-item this much stack beyond the private memory that the kernel states.
    #[must_use]
    pub fn stack_bytes(self, stack_bytes: u32) -> Self {
        Self { stack_bytes: Some(stack_bytes), ..self }
    }

    /// Runs work-groups on this many threads, and not on one for each core.
    #[must_use]
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Stops once the waves together have run this many instructions. Several threads may overshoot.
    #[must_use]
    pub fn max_steps(self, max_steps: u64) -> Self {
        Self { max_steps, ..self }
    }

    /// Counts the instructions by mnemonic, which takes time.
    #[must_use]
    pub fn count_mnemonics(self, counts: bool) -> Self {
        Self { counts, ..self }
    }

    /// Uses no wider lane loops than these.
    #[must_use]
    pub fn limit_simd(self, simd: Simd) -> Self {
        Self { simd, ..self }
    }

    /// Writes each instruction to `out`, with what it changed. The launch then has one thread.
    #[must_use]
    pub fn trace(self, out: &'a mut (dyn Write + Send)) -> Self {
        Self { trace: Some(out), ..self }
    }

    /// Calls `report` on this thread after each second.
    #[must_use]
    pub fn progress(self, report: &'a mut dyn FnMut(Progress)) -> Self {
        Self { progress: Some(report), ..self }
    }

    /// Gives `performer` the instructions that the spec leaves to the host. Without one they stop the run.
    #[must_use]
    pub fn host(self, performer: &'a Performer<'a>) -> Self {
        Self { performer: Some(performer), ..self }
    }

    /// Runs the kernel with these arguments, which leave out the hidden ones. After an error the
    /// buffers hold what was stored until then.
    pub fn run(self, arguments: &[Argument<'_>]) -> Result<Report, Error> {
        let Self { object, kernel, shape, .. } = self;
        setup::check_shape(kernel, shape)?;
        let laid = arguments::lay_out(kernel, arguments, shape, self.local_bytes)?;
        let setup = Setup::new(kernel, shape, &laid, self.stack_bytes)?;
        let image = Image::new(object, Region::Image.address())?;
        let own = [
            Buffer::zeroed(image.size as u64)?,
            Buffer::from_bytes(&setup.packet())?,
            Buffer::from_bytes(&setup.queue())?,
            Buffer::from_bytes(&laid.bytes)?,
        ];
        image.parts.iter().for_each(|(start, bytes)| own[0].store(*start, bytes));
        let regions = own.iter().zip(Region::NAMES.map(String::from)).chain(laid.buffers).collect();
        let groups = setup.groups();
        let shared = Shared {
            kernel,
            setup,
            code: Code { isa: kernel.isa(), simd: self.simd, image },
            global: Global { regions, wide_atomics: Default::default() },
            performer: self.performer,
            counts: self.counts,
            max_steps: self.max_steps,
            steps: 0.into(),
            is_called_off: false.into(),
            next_group: 0.into(),
            groups_done: 0.into(),
        };
        let wanted =
            self.threads.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        let threads =
            if self.trace.is_some() { 1 } else { groups.min(wanted.min(Self::MAX_THREADS) as u64) };
        let trace = self.trace.map(|out| Trace::new(kernel.isa(), out));
        shared.run(threads, trace, self.progress)
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Launch({} on {:?} by {:?})",
            self.kernel.name(),
            self.shape.grid,
            self.shape.group
        )
    }
}

type Counts = BTreeMap<&'static str, u64>;

impl<'a> Shared<'a> {
    /// Of several errors, it gives that of the first work-group.
    fn run(
        &'a self,
        threads: u64,
        mut trace: Option<Trace<'a>>,
        mut progress: Option<&mut dyn FnMut(Progress)>,
    ) -> Result<Report, Error> {
        let (mut counts, mut errors) = (Counts::new(), BTreeMap::new());
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for _ in 0..threads {
                let (sender, trace) = (sender.clone(), trace.take());
                if let Err(cause) = thread::Builder::new()
                    .spawn_scoped(scope, move || sender.send(self.work(trace)))
                {
                    self.is_called_off.store(true, Relaxed);
                    errors.insert(0, cause.into());
                }
            }
            drop(sender);
            loop {
                match receiver.recv_timeout(REPORT_INTERVAL) {
                    Ok((own, failure)) => {
                        for (name, count) in own {
                            *counts.entry(name).or_default() += count;
                        }
                        errors.extend(failure);
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        progress.iter_mut().for_each(|report| report(self.progress()))
                    }
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
        });
        let Progress { groups_done, instructions, .. } = self.progress();
        let groups = groups_done + errors.len() as u64;
        let report = Report { groups, instructions, mnemonics: counts };
        match errors.into_values().next() {
            None => Ok(report),
            Some(Error::Stopped(stop)) => Err(Box::new(Stop { report, ..*stop }).into()),
            Some(error) => Err(error),
        }
    }

    fn progress(&self) -> Progress {
        let (groups_done, instructions) =
            (self.groups_done.load(Relaxed), self.steps.load(Relaxed));
        Progress { groups_done, groups: self.setup.groups(), instructions }
    }

    /// Takes work-groups until none is left. An error comes with the number of its group.
    fn work(&'a self, trace: Option<Trace<'a>>) -> (Counts, Option<(u64, Error)>) {
        let fail = |number, error| {
            self.is_called_off.store(true, Relaxed);
            Some((number, error))
        };
        let mut worker = match Worker::new(self, trace) {
            Ok(worker) => worker,
            Err(error) => return (Counts::new(), fail(0, error)),
        };
        let failure = loop {
            let number = self.next_group.fetch_add(1, Relaxed);
            if number >= self.setup.groups() || self.is_called_off.load(Relaxed) {
                break None;
            }
            if let Err(error) = worker.run(self.setup.group_at(number)) {
                break fail(number, error);
            }
            self.groups_done.fetch_add(1, Relaxed);
        };
        (worker.counts.into_iter().flatten().collect(), failure)
    }
}
