//! A binary's finished kernels, most of whose bytes wait in a scratch file.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use gfxisa_object::compact::{Pile, Scratch, Sparse};
use gfxisa_object::driver::{Blob, Frame, Kernel, KernelList, Link, Part, Records, Shell};
use serde::{Deserialize, Serialize};

use crate::parking::{Depot, ParkedSection, Parking};

#[derive(Default)]
pub struct Spool {
    entries: Parking<Entry>,
    /// The code, the records and the further sections of all.
    depot: Depot,
    /// The relocations in each kernel's code, if it has any.
    pub links: HashMap<usize, Pile<Link>>,
    pub frames: HashMap<usize, Box<Frame>>,
    /// The kernels' numbers in the order of their code, if that is not their own.
    pub order: Vec<u32>,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    name: String,
    code: Range<u64>,
    records: Vec<(Part, Range<u64>)>,
    samplers: Vec<u32>,
    extras: Vec<ParkedSection>,
}

impl Spool {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self {
            entries: Parking::new(scratch.clone()),
            depot: Depot::new(scratch),
            ..Self::default()
        }
    }

    /// Adds one, but for its links and its frame.
    pub fn push(&mut self, kernel: &Kernel<'_>) {
        let mut keep = |contents: Sparse<'_>| self.depot.keep(contents);
        let record = |part: Part| Some((part, keep(kernel.records.contents(part)?)));
        let entry = Entry {
            name: kernel.name.to_string(),
            records: kernel.records.parts().filter_map(record).collect(),
            code: keep(kernel.code.contents()),
            samplers: kernel.samplers.to_vec(),
            extras: kernel.shell.extras.iter().map(|it| self.depot.park(it)).collect(),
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
        let blob = |offsets: Range<u64>| Blob::within(self.depot.contents(), offsets);
        entry.records.into_iter().for_each(|(part, offsets)| records.add_blob(part, blob(offsets)));
        let links = self.links.get(&index).cloned().unwrap_or_default();
        Cow::Owned(Kernel {
            name: entry.name.into(),
            records,
            code: Blob { links, ..blob(entry.code) },
            samplers: entry.samplers.into(),
            shell: Shell {
                extras: entry.extras.into_iter().map(|it| self.depot.fetch(it)).collect(),
                frame: self.frames.get(&index).cloned(),
            },
        })
    }

    fn placed_at(&self, position: usize) -> usize {
        self.order.get(position).map_or(position, |&index| index as usize)
    }
}
