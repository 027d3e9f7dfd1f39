//! The sections of a binary's ELF files that its format does not have.

use gfxisa_object::compact::{NameMap, Paged, Scratch};
use gfxisa_object::elf::{self, Section};

use super::Scope;
use crate::program::sections::Sections;

#[derive(Default)]
pub struct Extras {
    /// The source's section of each, under a key of its file and name.
    all: NameMap<u32>,
    /// The file of each and its number there, in the order of their files once the source is read.
    order: Paged<(Scope, u32)>,
}

fn key(scope: Scope, name: &str) -> String {
    format!("{scope:?} {name}")
}

impl Extras {
    pub fn new(scratch: Option<&Scratch>) -> Self {
        Self { all: NameMap::new(scratch), order: Paged::new(scratch) }
    }

    pub fn get(&self, scope: Scope, name: &str) -> Option<u32> {
        self.all.get(&key(scope, name))
    }

    pub fn insert(&mut self, scope: Scope, name: &str, section: u32) {
        let number = self.all.insert(&key(scope, name), section);
        if number == self.order.len() {
            self.order.push((scope, number as u32));
        }
    }

    fn name(&self, number: u32) -> String {
        let key = self.all.names.name(number as usize);
        key.split_once(' ').unwrap_or_default().1.into()
    }

    /// The name of a file's first.
    pub fn first_name(&self, scope: Scope) -> Option<String> {
        self.order.iter().find(|it| it.0 == scope).map(|(_, number)| self.name(number))
    }

    /// Readies them to be [taken](Self::take).
    pub fn sort(&mut self) {
        self.order.sort_by_key(|(scope, _)| scope);
    }

    /// Takes those of one file out of `sections`, in the order of the source.
    pub fn take(&self, scope: Scope, sections: &mut Sections) -> elf::Sections {
        let first = self.order.partition_point(|it| it.0 < scope);
        let own = self.order.range(first..self.order.len()).take_while(|it| it.0 == scope);
        let mut taken = elf::Sections::new(self.order.scratch());
        taken.extend(own.map(|(_, number)| Section {
            name: self.name(number).into(),
            ..sections.take(self.all.values.at(number as usize))
        }));
        taken
    }
}
