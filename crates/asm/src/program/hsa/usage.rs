//! Warns of code that uses more registers than its descriptor grants, starts at a bad place, or
//! disagrees with its metadata.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use gfxisa_isa::containers::ENTRY_ALIGNMENT;
use gfxisa_isa::{Instruction, Isa, RegisterFile};
use gfxisa_object::Descriptor;
use gfxisa_object::elf::{Elf, Place, Relocation, abi};
use gfxisa_object::hsa::figure;
use gfxisa_object::hsa::metadata::Metadata;
use gfxisa_object::hsa::site::{Boundaries, Site};

use crate::grants::Reserved;
use crate::program::Program;
use crate::program::output::Numbering;

const FILES: [RegisterFile; 3] =
    [RegisterFile::VECTOR, RegisterFile::ACCUMULATOR, RegisterFile::SCALAR];

/// Code of fewer bytes is read again, since what is known of it would take more memory than it does.
const SHORTEST_KNOWN: i64 = 256;

/// What some code needs.
#[derive(Clone, Default)]
struct Usage {
    /// For each of [`FILES`], how many registers and the instruction that names the last.
    counts: [Option<(u32, Instruction)>; 3],
    uses_vcc: bool,
    /// The functions whose addresses it takes.
    callees: Vec<Range<Place>>,
}

struct Survey<'a> {
    elf: &'a Elf,
    /// In order.
    functions: Vec<Range<Place>>,
    known: HashMap<Range<Place>, Usage>,
}

impl<'a> Survey<'a> {
    fn new(elf: &'a Elf) -> Self {
        let functions = elf.symbols.iter().filter(|symbol| symbol.kind == abi::STT_FUNC);
        let mut functions: Vec<Range<Place>> = functions
            .filter_map(|it| Some(it.place()?..it.place()?.plus(it.size as i64)))
            .collect();
        functions.sort_by_key(|function| function.start);
        Self { elf, functions, known: HashMap::default() }
    }

    fn of_function(&self, isa: Isa, code: &Range<Place>) -> Usage {
        let (section, start) = (&self.elf.sections[code.start.section], code.start.offset as u64);
        let bytes = section
            .slice(start, code.end.offset.wrapping_sub(code.start.offset) as usize)
            .unwrap_or_default();
        let mut usage = Usage::default();
        for instruction in isa.instructions(bytes).filter_map(|(_, decoded)| decoded.ok()) {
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
        }
        let calls = section.fixups_in(start, bytes.len() as u64).iter();
        let calls =
            calls.filter(|it| [Relocation::REL32_LO, Relocation::GOTPCREL32_LO].contains(&it.kind));
        // The addend makes up for the way from reading the program counter to the literal.
        let targets =
            calls.filter_map(|it| Some(self.elf.place_of(it.referent)?.plus(it.addend).plus(-4)));
        let holder = |target: Place| {
            let before = &self.functions[..self.functions.partition_point(|it| it.start <= target)];
            before.last().filter(|function| function.contains(&target)).cloned()
        };
        Usage { callees: targets.filter_map(holder).collect(), ..usage }
    }

    /// What a kernel needs, with all that it calls.
    fn of_kernel(&mut self, isa: Isa, code: Range<Place>) -> Usage {
        let (mut total, mut seen, mut waiting) = (Usage::default(), HashSet::default(), vec![code]);
        while let Some(code) = waiting.pop() {
            if !seen.insert(code.clone()) {
                continue;
            }
            let usage = self.known.remove(&code).unwrap_or_else(|| self.of_function(isa, &code));
            for (most, own) in total.counts.iter_mut().zip(usage.counts) {
                *most = [*most, own].into_iter().flatten().max_by_key(|&(count, _)| count);
            }
            total.uses_vcc |= usage.uses_vcc;
            waiting.extend(usage.callees.iter().cloned());
            // The first is the kernel itself, which no other will call.
            let is_called = seen.len() > 1;
            if is_called && code.end.offset.wrapping_sub(code.start.offset) >= SHORTEST_KNOWN {
                self.known.insert(code, usage);
            }
        }
        total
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

    /// `elf` must still be relocatable.
    pub(in crate::program) fn check_kernels(
        &mut self,
        elf: &Elf,
        metadata: &Metadata,
        numbering: &Numbering,
    ) {
        let target = self.isa.target();
        let (boundaries, mut survey) = (Boundaries::new(elf), Survey::new(elf));
        let blocks = self.object.kernels.iter().filter_map(|it| {
            Some((numbering.place(it.place.section, it.place.offset as i64)?, &it.site))
        });
        let blocks: HashMap<Place, &crate::text::Site> = blocks.collect();
        for kernel in Site::all(elf, target).unwrap_or_default() {
            let Some((&block, (entry, end))) =
                blocks.get(&kernel.place).zip(kernel.entry.zip(kernel.end(elf, &boundaries)))
            else {
                continue;
            };
            let patched = self.object.patched.as_ref().filter(|&&(_, section, offset)| {
                numbering.place(section, offset as i64) == Some(entry)
            });
            let block = patched.map_or(block, |(site, ..)| site);
            for message in metadata.disagreements(&kernel) {
                self.reports.warn(block.clone(), message);
            }
            let alignment = u64::from(figure(&ENTRY_ALIGNMENT, target).unwrap_or(1));
            if !(entry.offset as u64).is_multiple_of(alignment)
                || elf.sections[entry.section].alignment < alignment
            {
                let message = format!(
                    "a kernel must start at a multiple of {alignment} bytes: put `.p2align {}` before it",
                    alignment.ilog2()
                );
                self.reports.warn(block.clone(), message);
            }
            let usage = survey
                .of_kernel(Isa::new(target).wave_size(kernel.descriptor.wave_size()), entry..end);
            for ((file, granted), used) in
                FILES.into_iter().zip(granted(&kernel.descriptor, usage.uses_vcc)).zip(usage.counts)
            {
                if let Some((count, instruction)) = used.filter(|&(count, _)| count > granted) {
                    let message = format!(
                        "the descriptor of {:?} grants {granted} `{}` registers, and `{instruction}` needs {count}",
                        kernel.name,
                        file.name()
                    );
                    self.reports.warn(block.clone(), message);
                }
            }
        }
    }
}
