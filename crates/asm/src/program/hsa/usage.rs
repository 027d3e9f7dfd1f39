//! Warns of code that uses more registers than its descriptor grants, starts at a bad place, or
//! disagrees with its metadata.

use std::ops::Range;

use gfxisa_core::Words;
use gfxisa_isa::containers::ENTRY_ALIGNMENT;
use gfxisa_isa::{Isa, RegisterFile};
use gfxisa_object::Descriptor;
use gfxisa_object::compact::Paged;
use gfxisa_object::elf::{Elf, Place, Relocation, abi};
use gfxisa_object::hsa::figure;
use gfxisa_object::hsa::metadata::Metadata;
use gfxisa_object::hsa::site::{Boundaries, Site};
use serde::{Deserialize, Serialize};

use crate::grants::Reserved;
use crate::program::Program;
use crate::program::output::Numbering;
use crate::program::site_log::Logged;

const FILES: [RegisterFile; 3] =
    [RegisterFile::VECTOR, RegisterFile::ACCUMULATOR, RegisterFile::SCALAR];

/// What some code needs.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Usage {
    /// For each of [`FILES`], how many registers and where the instruction lies that names the last.
    counts: [(u32, Place); 3],
    uses_vcc: bool,
}

impl Usage {
    /// Adds the needs of `other`, and returns whether any was new.
    fn cover(&mut self, other: Self) -> bool {
        let mut has_grown = other.uses_vcc && !self.uses_vcc;
        self.uses_vcc |= other.uses_vcc;
        for (own, other) in self.counts.iter_mut().zip(other.counts) {
            if other.0 > own.0 {
                (*own, has_grown) = (other, true);
            }
        }
        has_grown
    }
}

struct Survey<'a> {
    elf: &'a Elf,
    /// The start and the size of each, in order.
    functions: Paged<(Place, u64)>,
    /// What each that is called needs, with all that it calls. It ends with the last of those.
    known: Paged<Option<Usage>>,
}

impl<'a> Survey<'a> {
    fn new(elf: &'a Elf) -> Self {
        let functions = elf.symbols.iter().filter(|symbol| symbol.kind == abi::STT_FUNC);
        let functions = functions.filter_map(|it| Some((it.place()?, it.size)));
        let mut functions = Paged::gathered(elf.symbols.scratch(), functions);
        functions.sort_by_key(|(start, _)| start);
        Self { elf, functions, known: Paged::new(elf.symbols.scratch()) }
    }

    fn code_of(&self, function: usize) -> Range<Place> {
        let (start, size) = self.functions.at(function);
        start..start.plus(size as i64)
    }

    /// What `code` itself needs, and the functions whose addresses it takes.
    fn of_function(&self, isa: Isa, code: &Range<Place>) -> (Usage, Paged<usize>) {
        let (section, start) = (self.elf.sections.at(code.start.section), code.start.offset as u64);
        let length = code.end.offset.wrapping_sub(code.start.offset) as usize;
        let length = if section.contents().holds(start, length) { length } else { 0 };
        let mut usage = Usage::default();
        section.contents().decode(isa, start..start + length as u64, |offset, decoded| {
            let Ok(instruction) = decoded else { return };
            let halves = [Some(instruction), instruction.second()].into_iter().flatten();
            for register in halves
                .flat_map(|half| half.operands().chain(half.implicit_operands()))
                .filter_map(|it| it.register())
            {
                usage.uses_vcc |= register.file() == RegisterFile::VCC;
                let count = u32::from(register.index()) + u32::from(register.count());
                let file = FILES.iter().position(|&file| file == register.file());
                if let Some(file) = file
                    && count > usage.counts[file].0
                    && instruction.is_canonical()
                {
                    usage.counts[file] = (count, Place { offset: offset as i64, ..code.start });
                }
            }
        });
        let calls = section.fixups_in(start, length as u64);
        let calls =
            calls.filter(|it| [Relocation::REL32_LO, Relocation::GOTPCREL32_LO].contains(&it.kind));
        // The addend makes up for the way from reading the program counter to the literal.
        let targets =
            calls.filter_map(|it| Some(self.elf.place_of(it.referent)?.plus(it.addend).plus(-4)));
        let holder = |target: Place| {
            let last =
                self.functions.partition_point(|(start, _)| start <= target).checked_sub(1)?;
            self.code_of(last).contains(&target).then_some(last)
        };
        (usage, Paged::gathered(self.known.scratch(), targets.filter_map(holder)))
    }

    /// What a kernel needs, with all that it calls.
    fn of_kernel(&mut self, isa: Isa, code: Range<Place>) -> Usage {
        let (mut total, callees) = self.of_function(isa, &code);
        self.learn(isa, callees.clone());
        callees
            .iter()
            .for_each(|callee| _ = total.cover(self.known.at(callee).unwrap_or_default()));
        total
    }

    /// Makes these functions known. Each is read once, however many kernels reach it.
    fn learn(&mut self, isa: Isa, mut waiting: Paged<usize>) {
        // Each callee with a caller.
        let mut calls = Paged::<(usize, usize)>::new(self.known.scratch());
        while let Some(function) = waiting.pop() {
            self.known.fill_up(function + 1);
            if self.known.at(function).is_none() {
                let (usage, callees) = self.of_function(isa, &self.code_of(function));
                self.known.set(function, Some(usage));
                calls.extend(callees.iter().map(|callee| (callee, function)));
                waiting.extend(callees.iter());
            }
        }
        calls.sort_by_key(|(callee, _)| callee);
        // Calls may form cycles, so needs rise to the callers until none grows.
        let mut last = None;
        waiting.extend(calls.iter().map(|it| it.0).filter(|&it| last.replace(it) != Some(it)));
        while let Some(callee) = waiting.pop() {
            let (usage, first) = (
                self.known.at(callee).unwrap_or_default(),
                calls.partition_point(|it| it.0 < callee),
            );
            let callers =
                calls.range(first..calls.len()).take_while(|it| it.0 == callee).map(|it| it.1);
            waiting.extend(
                callers.filter(|&it| self.known.at_mut(it).get_or_insert_default().cover(usage)),
            );
        }
    }

    /// The text of the instruction at `place`.
    fn text_at(&self, isa: Isa, place: Place) -> String {
        let section = self.elf.sections.at(place.section);
        let length =
            section.size().saturating_sub(place.offset as u64).min(size_of::<Words>() as u64);
        let code = section.contents().read(place.offset as u64, length as usize);
        isa.decode(&code.unwrap_or_default()).map(|it| it.to_string()).unwrap_or_default()
    }
}

/// How many registers of each of [`FILES`] code may name.
fn granted(descriptor: &Descriptor, uses_vcc: bool) -> [u32; 3] {
    let (total, offset) = (descriptor.vector_registers(), descriptor.accumulator_offset());
    let for_vcc = if uses_vcc { Reserved::for_vcc(descriptor.target()) } else { 0 };
    let scalars = descriptor.scalar_registers().map_or(u32::MAX, |count| count - for_vcc);
    [offset.unwrap_or(total).min(total), total.saturating_sub(offset.unwrap_or(0)), scalars]
}

impl Program<'_> {
    /// Checks the metadata at `site`. The layout must have given each symbol its own name back.
    pub(in crate::program) fn check_described(
        &mut self,
        elf: &Elf,
        metadata: &Metadata,
        site: crate::text::Site,
    ) {
        if let Some(name) = metadata.stray_name(elf) {
            let message = format!("this describes a kernel {name:?}, which has no descriptor");
            self.reports.warn(site, message);
        }
    }

    /// `elf` must still be relocatable. Returns its metadata, if a check needs that.
    pub(in crate::program) fn check_kernels(
        &mut self,
        elf: &Elf,
        numbering: &Numbering,
    ) -> Metadata {
        if self.object.blocks.is_empty() && self.object.metadata.is_none() {
            return Metadata::default();
        }
        let metadata = Metadata::read(elf).unwrap_or_default();
        let target = self.isa.target();
        // A symbol that only looks like a descriptor's has no block to blame.
        let kernels = || Site::each(elf, target).flatten();
        let (boundaries, mut survey) = (Boundaries::new(elf, kernels()), Survey::new(elf));
        let blocks = std::mem::take(&mut self.object.blocks);
        let placed = blocks.iter().filter_map(|(section, offset, site)| {
            Some((numbering.place(section, offset as i64)?, site))
        });
        let mut blocks: Paged<(Place, Logged)> = Paged::gathered(elf.symbols.scratch(), placed);
        blocks.sort_by_key(|(place, _)| place);
        let block_at = |place: Place| {
            let found = blocks.get(blocks.partition_point(|(own, _)| own < place));
            found.filter(|&(own, _)| own == place).map(|(_, site)| site)
        };
        for kernel in kernels() {
            let descriptor = kernel.descriptor(elf);
            let Some((block, (entry, end))) =
                block_at(kernel.place).zip(kernel.entry.zip(kernel.end(elf, &boundaries)))
            else {
                continue;
            };
            let patched = self.object.patched.as_ref().filter(|&&(_, section, offset)| {
                numbering.place(section, offset as i64) == Some(entry)
            });
            let mut warn = |message: String| match patched {
                Some((new_code, ..)) => self.reports.warn(new_code.clone(), message),
                None => self.site_log.warn(block, message),
            };
            metadata.disagreements(&kernel.name, &descriptor).for_each(&mut warn);
            let alignment = u64::from(figure(&ENTRY_ALIGNMENT, target).unwrap_or(1));
            if !(entry.offset as u64).is_multiple_of(alignment)
                || elf.sections.at(entry.section).alignment < alignment
            {
                let message = format!(
                    "a kernel must start at a multiple of {alignment} bytes: put `.p2align {}` before it",
                    alignment.ilog2()
                );
                warn(message);
            }
            let isa = Isa::new(target).wave_size(descriptor.wave_size());
            let usage = survey.of_kernel(isa, entry..end);
            for ((file, granted), (count, place)) in
                FILES.into_iter().zip(granted(&descriptor, usage.uses_vcc)).zip(usage.counts)
            {
                if count > granted {
                    let instruction = survey.text_at(isa, place);
                    let message = format!(
                        "the descriptor of {:?} grants {granted} `{}` registers, and `{instruction}` needs {count}",
                        kernel.name,
                        file.name()
                    );
                    warn(message);
                }
            }
        }
        metadata
    }
}
