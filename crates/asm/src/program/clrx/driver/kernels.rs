//! A binary's kernels. Each is put together from the source's sections whenever it is asked for.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use gfxisa_object::compact::{Pile, Sparse, Texts};
use gfxisa_object::driver::{
    Blob, Config, Kernel, KernelList, Link, MadeRecords, Part, Records, Shell, catalyst,
};
use gfxisa_object::elf::Section;
use serde::{Deserialize, Serialize};

use crate::parking::Parking;

/// What a kernel is made of. Each section is given by its number.
#[derive(Default, Serialize, Deserialize)]
pub struct Makings {
    /// The section in which its scope was left.
    pub left_in: Option<u32>,
    pub config: Option<Config>,
    /// The numbers of the program's samplers that it uses. A configuration has its own.
    pub samplers: Vec<u32>,
    pub code: Option<u32>,
    /// Where its code lies, if all code is in `.text`, and its setup, unless a configuration gives that.
    pub stretch: Option<Range<u64>>,
    pub setup: Option<Range<u64>>,
    /// The records that the source has as data.
    pub records: BTreeMap<Part, u32>,
    /// Each note's type and section.
    pub notes: Vec<(u32, u32)>,
    /// The records of its configuration, which give way to those that the source has.
    pub made: MadeRecords,
}

#[derive(Default)]
pub struct Kernels {
    pub names: Texts,
    pub makings: Parking<Makings>,
    pub sections: Vec<Section>,
    /// The relocations in each kernel's code, if it has any.
    pub links: HashMap<usize, Pile<Link>>,
    pub shells: HashMap<usize, Shell>,
    /// The kernels' numbers in the order of their code, if all code lies in `.text`.
    pub order: Vec<u32>,
}

impl Kernels {
    fn contents(&self, section: u32) -> Sparse<'_> {
        self.sections[section as usize].contents()
    }

    /// The kernel with this number, without the records that were made for it.
    pub fn made_of(&self, index: usize, makings: &Makings) -> Kernel<'_> {
        Kernel {
            name: self.names[index].into(),
            records: self.records(makings),
            code: Blob {
                links: self.links.get(&index).cloned().unwrap_or_default(),
                ..self.code(makings)
            },
            samplers: makings.samplers.clone(),
            shell: self.shells.get(&index).cloned().unwrap_or_default(),
        }
    }

    fn records(&self, makings: &Makings) -> Records<'_> {
        let (mut records, mut notes) = (Records::default(), Section::default());
        for (&part, &section) in &makings.records {
            records.add_contents(part, self.contents(section));
        }
        for &(kind, section) in &makings.notes {
            notes.bytes.extend(catalyst::note_header(kind, self.contents(section).size()));
            notes.extend(self.contents(section));
        }
        if !makings.notes.is_empty() {
            records.add_section(Part::Notes, notes);
        }
        if let Some(setup) = makings.setup.clone() {
            let bytes = self.contents(0).read(setup.start, (setup.end - setup.start) as usize);
            records.add(Part::Setup, bytes.unwrap_or_default());
        }
        records
    }

    fn code(&self, makings: &Makings) -> Blob<'_> {
        match (makings.stretch.clone(), makings.code) {
            (Some(stretch), _) => {
                let mut code = Section::default();
                code.extend_from(self.contents(0), stretch);
                code.into()
            }
            (None, section) => section.map(|it| self.contents(it)).unwrap_or_default().into(),
        }
    }
}

impl KernelList for Kernels {
    fn count(&self) -> usize {
        self.names.len()
    }

    fn at(&self, index: usize) -> Cow<'_, Kernel<'_>> {
        let makings = self.makings.get(index);
        let mut kernel = self.made_of(index, &makings);
        makings.made.into_iter().for_each(|(part, bytes)| kernel.records.add(part, bytes));
        Cow::Owned(kernel)
    }

    fn placed_at(&self, position: usize) -> usize {
        self.order.get(position).map_or(position, |&index| index as usize)
    }
}
