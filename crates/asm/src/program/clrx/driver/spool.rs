//! A binary's finished kernels, most of whose bytes wait in a scratch file.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use gfxisa_object::compact::{Paged, Pile, Scratch, Sparse};
use gfxisa_object::driver::{Blob, Frame, Kernel, KernelList, Link, Part, Records, Shell};
use gfxisa_object::elf::Sections;
use serde::{Deserialize, Serialize};

use crate::parking::{Depot, Parking};

#[derive(Default)]
pub struct Spool {
    entries: Parking<Entry>,
    /// The code and the records of all, and their further sections.
    depot: Depot,
    extras: Sections,
    /// The relocations in their code.
    links: Pile<Link>,
    pub frames: HashMap<usize, Box<Frame>>,
    /// Where each kernel's code starts and its number, in order, if they share a section.
    pub order: Paged<(u64, u32)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    name: String,
    code: Range<u64>,
    records: Vec<(Part, Range<u64>)>,
    links: Range<usize>,
    samplers: Vec<u32>,
    extras: Range<usize>,
}

impl Spool {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self {
            entries: Parking::new(scratch.clone()),
            links: Pile::in_file(scratch.as_ref()),
            extras: Sections::new(scratch.as_ref()),
            depot: Depot::new(scratch),
            ..Self::default()
        }
    }

    /// Adds one, but for its frame.
    pub fn push(&mut self, kernel: &Kernel<'_>) {
        let mut keep = |contents: Sparse<'_>| self.depot.keep(contents);
        let record = |part: Part| Some((part, keep(kernel.records.contents(part)?)));
        let entry = Entry {
            name: kernel.name.to_string(),
            records: kernel.records.parts().filter_map(record).collect(),
            code: keep(kernel.code.contents()),
            links: self.links.len()..self.links.len() + kernel.code.links.len(),
            samplers: kernel.samplers.to_vec(),
            extras: self.extras.len()..self.extras.len() + kernel.shell.extras.len(),
        };
        self.links.extend(kernel.code.links.iter());
        self.extras.extend(kernel.shell.extras.each().map(|it| it.clone()));
        self.entries.push(&entry);
    }
}

impl KernelList for Spool {
    fn count(&self) -> usize {
        self.entries.count()
    }

    fn at(&self, index: usize) -> Cow<'_, Kernel<'_>> {
        let (entry, mut records) = (self.entries.get(index), Records::default());
        let blob = |offsets: Range<u64>| Blob::within(self.depot.contents(), offsets);
        entry.records.into_iter().for_each(|(part, offsets)| records.add_blob(part, blob(offsets)));
        let links = self.links.part(entry.links);
        let mut extras = Sections::new(self.extras.scratch().filter(|_| !entry.extras.is_empty()));
        extras.extend(entry.extras.map(|it| self.extras.at(it).clone()));
        Cow::Owned(Kernel {
            name: entry.name.into(),
            records,
            code: Blob { links, ..blob(entry.code) },
            samplers: entry.samplers.into(),
            shell: Shell { extras, frame: self.frames.get(&index).cloned() },
        })
    }

    fn placed_at(&self, position: usize) -> usize {
        self.order.get(position).map_or(position, |(_, index)| index as usize)
    }
}
