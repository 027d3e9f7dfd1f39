//! The kernels of a source for Gallium or ROCm, whose code lies in one section.

use std::ops::Range;

use gfxisa_isa::{Instruction, Isa, RegisterFile};
use gfxisa_object::Descriptor;
use gfxisa_object::compact::{Paged, Sparse};
use gfxisa_object::elf::{Section, abi};

use super::roster::Kernel;
use crate::clrx::config::{AXES, CONTROL_BYTES, Misfit, Setting, Style, Usage};
use crate::program::directives::Handler;
use crate::program::site_log::Logged;
use crate::program::{Done, Program, Reader, sections};
use crate::symbols::Moment;

/// Starts the name of a section that only collects bytes for a record, and is in no file.
pub const COLLECTOR: &str = "*";

#[rustfmt::skip]
pub const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".kernel"], |it, text| it.choose_kernel(text)),
    (&[".config"], |it, text| it.kernel_block(text).map(|kernel| _ = kernel.config.get_or_insert_default())),
    (&[".control_directive"], |it, text| it.collect_control(text)),
    (&[".hsa_invert"], |it, text| it.invert(text)),
    (&[".kcode"], |it, text| it.share_code(text)),
    (&[".kcodeend"], |it, text| it.end_shared_code(text)),
    (&[".globaldata"], |it, _| it.named_section(".rodata")),
    (&[".main"], |it, _| { it.stop_collecting(); Ok(()) }),
    (&[".arch_minor"], |it, text| it.word(text).map(|number| it.kernels.version[0] = Some(number))),
    (&[".arch_stepping"], |it, text| it.word(text).map(|number| it.kernels.version[1] = Some(number))),
];

impl Program<'_> {
    pub(super) fn choose_kernel(&mut self, reader: &mut Reader<'_>) -> Done {
        let start = reader.cursor.at;
        let name = reader.cursor.name_or_string()?;
        self.kernels.choose(&name, || self.site_log.add(reader.site(reader.cursor.since(start))));
        self.kernel_block(reader).map(drop)
    }

    pub(super) fn kernel(&mut self, reader: &Reader<'_>) -> Done<&mut Kernel> {
        match self.kernels.current_mut() {
            Some(kernel) => Ok(kernel),
            None => reader.refuse("this belongs to a kernel, so a `.kernel` must come first"),
        }
    }

    /// Begins one of the kernel's blocks, which ends any collecting of bytes.
    pub(super) fn kernel_block(&mut self, reader: &Reader<'_>) -> Done<&mut Kernel> {
        self.stop_collecting();
        self.kernel(reader)
    }

    fn stop_collecting(&mut self) {
        if self.sections.current().name.starts_with(COLLECTOR) {
            self.switch_to(sections::usual(self.kernels.outside.as_deref().unwrap_or(".text")));
        }
    }

    /// Goes on in a section that collects bytes, which is new unless it is `known`. Returns its number.
    pub(super) fn collect(&mut self, known: Option<u32>) -> u32 {
        let name = &self.sections.current().name;
        if !name.starts_with(COLLECTOR) {
            self.kernels.outside = Some(name.to_string());
        }
        let new = || Section::new(COLLECTOR, abi::SHT_PROGBITS, abi::SHF_EXCLUDE);
        let number = known.unwrap_or_else(|| self.sections.add(new()));
        self.sections.enter(number);
        number
    }

    fn collect_control(&mut self, reader: &Reader<'_>) -> Done {
        let known = self.kernel(reader)?.control;
        self.kernel(reader)?.control = Some(self.collect(known));
        Ok(())
    }

    fn invert(&mut self, reader: &mut Reader<'_>) -> Done {
        reader.each(|reader| {
            let bits = gfxisa_isa::containers::AMD_KERNEL_CODE_T.bytes as i64 * 8;
            let bit = self.integer_in(reader, 0, bits - 1)?;
            self.kernel(reader).map(|kernel| kernel.inverted.push(bit as usize))
        })
    }

    /// Reads the values of the setting whose directive is `name` with a dot.
    pub(super) fn setting(
        &mut self,
        reader: &mut Reader<'_>,
        name: &str,
        setting: &Setting,
    ) -> Done {
        let mut values = Vec::new();
        match setting.style {
            Style::Flag => values.push(1),
            Style::Axes => values.push(axes(reader)?),
            Style::Dimensions => {
                let groups = axes(reader)?;
                values
                    .extend([groups, if reader.cursor.eat(b',') { axes(reader)? } else { groups }]);
            }
            _ => {
                for index in 0..setting.arity() {
                    if index > 0 {
                        reader.cursor.expect(b',')?;
                    }
                    values.push(self.integer(reader)? as u64);
                }
            }
        }
        let site = self.site_log.add(reader.site(reader.cursor.since(reader.head.start)));
        let kernel = self.kernel(reader)?;
        let Some(config) = &mut kernel.config else {
            return reader.refuse("this belongs in a `.config`");
        };
        config.0.insert(name.into(), values);
        kernel.setting_sites.insert(name.into(), site);
        Ok(())
    }

    /// The target's GFXIP version for a note or `in_header`, as the source has changed it.
    pub(super) fn gfxip(&self, in_header: bool) -> [u32; 3] {
        let stated = self.is_clrx().then(|| self.device()?.version(in_header)).flatten();
        let ([major, minor, stepping], own) =
            (stated.unwrap_or(gfxisa_object::gfxip(self.isa.target())), self.kernels.version);
        [major, own[0].unwrap_or(minor), own[1].unwrap_or(stepping)]
    }

    /// Where each kernel starts in `.text`, and the registers that its code writes after a header of
    /// `skip` bytes. Nothing, after an error.
    pub(super) fn survey_kernels(&mut self, skip: usize) -> Option<Paged<(usize, Usage)>> {
        let (size, mut kernels) = (
            self.sections.code().contents().size() as usize,
            Paged::<(usize, Usage)>::new(self.options.scratch.as_ref()),
        );
        for index in 0..self.kernels.count() {
            let label = self.final_value(&self.kernels.names.name(index));
            let label = label.filter(|value| value.section() == Some(0));
            let fault = match label.and_then(|value| usize::try_from(value.number).ok()) {
                Some(start) if start + skip <= size => {
                    kernels.push((start, Usage::default()));
                    continue;
                }
                Some(_) => {
                    format!("this kernel's label needs `.skip {skip}` after it, for its header")
                }
                None => "no label in `.text` has this kernel's name".into(),
            };
            self.site_log.refuse(self.kernels.finished(index).site, fault);
        }
        if self.reports.has_errors() || self.site_log.has_errors() {
            return None;
        }
        let starts = kernels.iter().map(|it| it.0).zip(0..);
        let mut starts = Paged::<(usize, usize)>::gathered(kernels.scratch(), starts);
        starts.sort_by_key(|start| start);
        let before = 0..starts.get(0).map_or(size, |first| first.0);
        let parts = starts.iter().enumerate().map(|(place, (start, kernel))| {
            let end = starts.get(place + 1).map_or(size, |next| next.0);
            ((start + skip).min(end)..end, Some(kernel))
        });
        for (code, kernel) in [(before, None)].into_iter().chain(parts) {
            let (text, offsets) =
                (self.sections.code().contents(), code.start as u64..code.end as u64);
            each_counted(self.isa, text, offsets, |offset, it| {
                let shared = self.kernels.sharing.usage_at(offset);
                let usage = shared.or(kernel.map(|kernel| &mut kernels.at_mut(kernel).1));
                usage.into_iter().for_each(|usage| usage.note(&it));
            });
        }
        let count = kernels.len();
        self.kernels
            .sharing
            .each_usage(count, |kernel, shared| kernels.at_mut(kernel).1.cover(&shared));
        Some(kernels)
    }

    pub(super) fn report_misfit(&mut self, kernel: &Kernel, (setting, message): Misfit) {
        self.site_log.refuse(kernel.site_of(&setting), message);
    }

    /// Warns of a kernel that `record` grants too few registers, or that starts at a bad place.
    pub(super) fn check_kernel(
        &mut self,
        (index, kernel): (usize, &Kernel),
        record: &Descriptor,
        (start, usage): (usize, Usage),
    ) {
        let (name, alignment) = (self.kernels.names.name(index), self.entry_alignment());
        let mut warn = |own: Option<Logged>, message: String| match (own, &self.object.patched) {
            (None, Some((new_code, ..))) => self.reports.warn(new_code.clone(), message),
            _ => self.site_log.warn(own.unwrap_or(kernel.site), message),
        };
        let scalars = record
            .scalar_registers()
            .map(|count| count - crate::grants::Reserved::for_vcc(record.target()));
        for (file, granted, needed) in
            [("v", Some(record.vector_registers()), usage.vectors), ("s", scalars, usage.scalars)]
        {
            if let Some(granted) = granted.filter(|&granted| needed > granted.into()) {
                let message = format!(
                    "the configuration of {name:?} grants {granted} `{file}` registers, and its code needs {needed}"
                );
                warn(None, message);
            }
        }
        for (setting, message) in kernel.config.iter().flat_map(|it| it.excesses(record.target())) {
            warn(kernel.setting_sites.get(&setting).copied(), message);
        }
        if !(start as u64).is_multiple_of(alignment) {
            let message = format!(
                "a kernel must start at a multiple of {alignment} bytes: put `.p2align {}` before {name:?}",
                alignment.ilog2()
            );
            warn(None, message);
        }
    }

    /// Scalar loads ignore the low bits of an address, so the global data must start at a whole word.
    pub(super) fn align_code_and_data(&mut self) {
        let least = self.entry_alignment();
        let code = self.sections.edit(0);
        code.alignment = code.alignment.max(least);
        if let Some(data) = self.symbols.sections.get(".rodata").map(|it| self.sections.edit(it)) {
            data.alignment = data.alignment.max(size_of::<u32>() as u64);
        }
    }

    pub(super) fn entry_alignment(&self) -> u64 {
        gfxisa_object::hsa::figure(&gfxisa_isa::containers::ENTRY_ALIGNMENT, self.isa.target())
            .unwrap_or(1)
            .into()
    }

    /// Puts a kernel's header at `offset` of `.text`.
    pub(super) fn place_header(&mut self, kernel: &Kernel, header: Descriptor, offset: usize) {
        let header = self.finish_header(kernel, header);
        self.open_fill(0, offset as u64);
        self.sections
            .overwrite(Moment { offset: offset as u64, ..Moment::default() }, header.bytes());
    }

    /// A kernel's header with its control directives.
    pub(super) fn finish_header(&mut self, kernel: &Kernel, mut header: Descriptor) -> Descriptor {
        let control = kernel.control.map(|it| self.sections.get(it));
        let control = control.as_ref().and_then(|it| it.contents().read(0, it.size() as usize));
        match (
            control.as_deref().map(<&[u8; CONTROL_BYTES]>::try_from),
            header.bytes_mut().last_chunk_mut(),
        ) {
            (Some(Ok(control)), Some(room)) => *room = *control,
            (Some(_), _) => self.site_log.refuse(
                kernel.site,
                format!("this kernel's `.control_directive` must have {CONTROL_BYTES} bytes"),
            ),
            (None, _) => {}
        }
        kernel.inverted.iter().for_each(|bit| header.bytes_mut()[bit / 8] ^= 1 << (bit % 8));
        header
    }
}

/// Shows the instructions at `offsets` of `code` whose registers count, each with its offset.
fn each_counted(
    isa: Isa,
    code: Sparse<'_>,
    offsets: Range<u64>,
    mut show: impl FnMut(u64, Instruction),
) {
    code.decode(isa, offsets, |offset, decoded| match decoded {
        Ok(it) if it.words() != [0] && it.is_canonical() => show(offset, it),
        _ => {}
    });
}

impl Usage {
    pub(super) fn of(isa: Isa, code: Sparse<'_>) -> Self {
        let mut usage = Self::default();
        each_counted(isa, code, 0..code.size(), |_, instruction| usage.note(&instruction));
        usage
    }

    pub(super) fn cover(&mut self, other: &Self) {
        self.scalars = self.scalars.max(other.scalars);
        self.vectors = self.vectors.max(other.vectors);
        self.flat_scratch |= other.flat_scratch;
        self.xnack_mask |= other.xnack_mask;
    }

    fn note(&mut self, instruction: &Instruction) {
        for operand in instruction.operands() {
            let Some(register) = operand.register() else { continue };
            let is_written = operand.access() != gfxisa_isa::Access::Read;
            let end =
                u64::from(is_written) * (u64::from(register.index()) + u64::from(register.count()));
            match register.file() {
                RegisterFile::SCALAR => self.scalars = self.scalars.max(end),
                RegisterFile::VECTOR => self.vectors = self.vectors.max(end),
                RegisterFile::FLAT_SCRATCH => self.flat_scratch = true,
                RegisterFile::XNACK_MASK => self.xnack_mask = true,
                _ => {}
            }
        }
    }
}

/// Reads letters such as `xy`, or none.
pub fn axes(reader: &mut Reader<'_>) -> Done<u64> {
    let start = reader.cursor.at;
    let letters = reader.cursor.take(reader.cursor.word().len()).to_ascii_lowercase();
    let bits = letters
        .chars()
        .try_fold(0, |bits, letter| Some(bits | 1 << AXES.iter().position(|&it| it == letter)?));
    bits.map_or_else(|| reader.refuse_since(start, "expected some of the letters `xyz`"), Ok)
}
