//! Warns of code that uses more registers than its descriptor grants, starts at a bad place, or
//! disagrees with its metadata.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use gfxisa_isa::containers::ENTRY_ALIGNMENT;
use gfxisa_isa::{Instruction, Isa, RegisterFile};
use gfxisa_object::Descriptor;
use gfxisa_object::compact::Paged;
use gfxisa_object::elf::{Elf, Place, Relocation, abi};
use gfxisa_object::hsa::figure;
use gfxisa_object::hsa::metadata::Metadata;
use gfxisa_object::hsa::site::{Boundaries, Site};

use crate::grants::Reserved;
use crate::program::Program;
use crate::program::output::Numbering;
use crate::program::site_log::Logged;

const FILES: [RegisterFile; 3] =
    [RegisterFile::VECTOR, RegisterFile::ACCUMULATOR, RegisterFile::SCALAR];

/// What some code needs.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// For each of [`FILES`], how many registers and the instruction that names the last.
    counts: [Option<(u32, Instruction)>; 3],
    uses_vcc: bool,
}

impl Usage {
    /// Adds the needs of `other`, and returns whether any was new.
    fn cover(&mut self, other: Self) -> bool {
        let mut has_grown = other.uses_vcc && !self.uses_vcc;
        self.uses_vcc |= other.uses_vcc;
        for (own, other) in self.counts.iter_mut().zip(other.counts) {
            if other.map(|(count, _)| count) > own.map(|(count, _)| count) {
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
    /// What each that is called needs, with all that it calls.
    known: HashMap<usize, Usage>,
}

impl<'a> Survey<'a> {
    fn new(elf: &'a Elf) -> Self {
        let functions = elf.symbols.iter().filter(|symbol| symbol.kind == abi::STT_FUNC);
        let functions = functions.filter_map(|it| Some((it.place()?, it.size)));
        let mut functions = Paged::gathered(elf.symbols.scratch(), functions);
        functions.sort_by_key(|(start, _)| start);
        Self { elf, functions, known: HashMap::default() }
    }

    fn code_of(&self, function: usize) -> Range<Place> {
        let (start, size) = self.functions.at(function);
        start..start.plus(size as i64)
    }

    /// What `code` itself needs, and the functions whose addresses it takes.
    fn of_function(&self, isa: Isa, code: &Range<Place>) -> (Usage, Vec<usize>) {
        let (section, start) = (&self.elf.sections[code.start.section], code.start.offset as u64);
        let length = code.end.offset.wrapping_sub(code.start.offset) as usize;
        let length = if section.contents().holds(start, length) { length } else { 0 };
        let mut usage = Usage::default();
        section.contents().decode(isa, start..start + length as u64, |_, decoded| {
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
                    && usage.counts[file].is_none_or(|(most, _)| count > most)
                    && instruction.is_canonical()
                {
                    usage.counts[file] = Some((count, instruction));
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
        (usage, targets.filter_map(holder).collect())
    }

    /// What a kernel needs, with all that it calls.
    fn of_kernel(&mut self, isa: Isa, code: Range<Place>) -> Usage {
        let (mut total, callees) = self.of_function(isa, &code);
        self.learn(isa, callees.clone());
        callees.iter().for_each(|callee| _ = total.cover(self.known[callee]));
        total
    }

    /// Makes these functions known. Each is read once, however many kernels reach it.
    fn learn(&mut self, isa: Isa, mut waiting: Vec<usize>) {
        let mut callers: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        while let Some(function) = waiting.pop() {
            if !self.known.contains_key(&function) {
                let (usage, callees) = self.of_function(isa, &self.code_of(function));
                self.known.insert(function, usage);
                callees.iter().for_each(|&it| callers.entry(it).or_default().push(function));
                waiting.extend(callees);
            }
        }
        // Calls may form cycles, so needs rise to the callers until none grows.
        let mut grown: Vec<usize> = callers.keys().copied().collect();
        while let Some(callee) = grown.pop() {
            let usage = self.known[&callee];
            let own = callers.get(&callee).into_iter().flatten();
            grown.extend(own.filter(|&&caller| self.known.entry(caller).or_default().cover(usage)));
        }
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
                || elf.sections[entry.section].alignment < alignment
            {
                let message = format!(
                    "a kernel must start at a multiple of {alignment} bytes: put `.p2align {}` before it",
                    alignment.ilog2()
                );
                warn(message);
            }
            let usage =
                survey.of_kernel(Isa::new(target).wave_size(descriptor.wave_size()), entry..end);
            for ((file, granted), used) in
                FILES.into_iter().zip(granted(&descriptor, usage.uses_vcc)).zip(usage.counts)
            {
                if let Some((count, instruction)) = used.filter(|&(count, _)| count > granted) {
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
