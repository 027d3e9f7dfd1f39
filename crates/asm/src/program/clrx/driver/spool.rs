//! A binary's finished kernels, most of whose bytes wait in a scratch file.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use gfxisa_object::compact::{Pile, Scratch, Sparse};
use gfxisa_object::driver::{Blob, Kernel, KernelList, Link, Part, Records, Shell};
use gfxisa_object::elf::Section;
use serde::{Deserialize, Serialize};

use crate::parking::Parking;

#[derive(Default)]
pub struct Spool {
    /// They are short, and are read in two orders, so they stay in memory.
    entries: Parking<Entry>,
    /// The code and the records of all.
    bytes: Section,
    scratch: Option<Scratch>,
    /// The relocations in each kernel's code, if it has any.
    pub links: HashMap<usize, Pile<Link>>,
    pub shells: HashMap<usize, Shell>,
    /// The kernels' numbers in the order of their code, if that is not their own.
    pub order: Vec<u32>,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    name: String,
    code: Range<u64>,
    records: Vec<(Part, Range<u64>)>,
    samplers: Vec<u32>,
}

impl Spool {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self { scratch, ..Self::default() }
    }

    /// Adds one, but for its links and its shell.
    pub fn push(&mut self, kernel: &Kernel<'_>) {
        let mut keep = |contents: Sparse<'_>| self.bytes.gather(contents, self.scratch.as_ref());
        let record = |part: Part| Some((part, keep(kernel.records.contents(part)?)));
        let entry = Entry {
            name: kernel.name.to_string(),
            records: kernel.records.parts().filter_map(record).collect(),
            code: keep(kernel.code.contents()),
            samplers: kernel.samplers.to_vec(),
        };
        self.entries.push(&entry);
    }
}

impl KernelList for Spool {
    fn count(&self) -> usize {
        self.entries.count()
    }

    fn at(&self, index: usize) -> Cow<'_, Kernel<'_>> {
        let (entry, mut records) = (self.entries.get(index), Records::default());
        let blob = |offsets: Range<u64>| Blob::within(self.bytes.contents(), offsets);
        entry.records.into_iter().for_each(|(part, offsets)| records.add_blob(part, blob(offsets)));
        let links = self.links.get(&index).cloned().unwrap_or_default();
        Cow::Owned(Kernel {
            name: entry.name.into(),
            records,
            code: Blob { links, ..blob(entry.code) },
            samplers: entry.samplers.into(),
            shell: self.shells.get(&index).cloned().unwrap_or_default(),
        })
    }

    fn placed_at(&self, position: usize) -> usize {
        self.order.get(position).map_or(position, |&index| index as usize)
    }
}
