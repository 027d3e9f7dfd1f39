//! Lists a kernel's descriptor, or its header, by the names of the fields.

use gfxisa_core::containers::RecordField;
use gfxisa_isa::containers::SCALAR_LIMIT;
use gfxisa_object::Descriptor;
use gfxisa_object::hsa::descriptor::{ACCUMULATOR_BLOCKS, ENTRY, SCALAR_BLOCKS, VECTOR_BLOCKS};
use gfxisa_object::hsa::figure;

use super::parts::Part;
use super::printer::Printer;
use crate::grants::Reserved;

/// A key and its value.
type Setting = (&'static str, i64);

fn setting(record: &Descriptor, field: &'static RecordField) -> Option<Setting> {
    let is_shown = !field.joins && (!field.rare || field.get(record.bytes()) != field.default);
    is_shown.then(|| (*field.keys.first().unwrap_or(&field.name), record.number(field)))
}

fn reserved_bits(record: &Descriptor) -> impl Iterator<Item = Setting> {
    record.reserved_bits().into_iter().map(|bit| ("reserved_bit", bit as i64))
}

/// The most registers that the descriptor's blocks allow.
fn counts(record: &Descriptor) -> Vec<Setting> {
    let (target, reserved) = (record.target(), Reserved::usual(record.target()));
    let limit = figure(&SCALAR_LIMIT, target).unwrap_or(0);
    let scalars = record
        .scalar_registers()
        .map_or(limit, |total| total.saturating_sub(reserved.count(target)).min(limit));
    let mut counts = vec![
        ("next_free_vgpr", record.vector_registers().into()),
        ("next_free_sgpr", scalars.into()),
    ];
    counts.extend(record.accumulator_offset().map(|offset| ("accum_offset", offset.into())));
    let other_blocks = record
        .get(SCALAR_BLOCKS)
        .filter(|&blocks| blocks != reserved.scalar_blocks(target, scalars.into()));
    counts.extend(other_blocks.map(|blocks| (SCALAR_BLOCKS, blocks as i64)));
    counts
}

impl Printer<'_> {
    pub fn record(&mut self, part: &Part, index: usize) {
        let kernel = &self.listing.kernels[index];
        let (record, size) = (&kernel.descriptor(&self.listing.elf), part.bytes.len());
        if self.listing.gallium.is_some() {
            // Its settings stand with the kernel.
            self.marks_for(kernel.place, size);
            self.line(format_args!(".skip {size}"));
        } else if kernel.has_header() {
            self.marks_for(kernel.place, size);
            self.line(".amd_kernel_code_t");
            for (key, value) in record
                .layout()
                .filter_map(|field| setting(record, field))
                .chain(reserved_bits(record))
            {
                self.line(format_args!("\t{key} = {value}"));
            }
            self.line(".end_amd_kernel_code_t");
            self.wave = None;
        } else if let Some(&code) = self.references.entries.get(&index) {
            self.implied = Some(kernel.symbol);
            self.marks_for(kernel.place, size);
            let name = self.names.symbol(code);
            self.line(format_args!(".amdhsa_kernel {name}"));
            let fields = record.layout().filter(|field| {
                ![ENTRY, VECTOR_BLOCKS, SCALAR_BLOCKS, ACCUMULATOR_BLOCKS].contains(&field.name)
            });
            for (key, value) in counts(record)
                .into_iter()
                .chain(fields.filter_map(|field| setting(record, field)))
                .chain(reserved_bits(record))
            {
                self.line(format_args!("\t.amdhsa_{key} {value}"));
            }
            self.line(".end_amdhsa_kernel");
        } else {
            self.data(part, part.bytes.clone());
        }
    }
}
