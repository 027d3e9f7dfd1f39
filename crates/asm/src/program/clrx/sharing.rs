//! `.kcode`, which makes the registers of some code count for several kernels.

use std::ops::Range;
use std::rc::Rc;

use rangemap::RangeSet;

use crate::clrx::config::Usage;
use crate::program::{Done, Program, Reader};

/// The numbers of some kernels. As ranges, all of them take no more room than one.
type Owners = Rc<RangeSet<usize>>;

#[derive(Default)]
pub struct Sharing {
    /// The kernels that each open `.kcode` names.
    open: Vec<Owners>,
    stretches: Vec<Stretch>,
}

/// The code from one `.kcode` or `.kcodeend` to the next.
struct Stretch {
    start: u64,
    /// Without these, it belongs to the kernel of the last label.
    owners: Option<Owners>,
    usage: Usage,
}

impl Sharing {
    /// Where the registers of the instruction at `offset` are noted, if it is shared.
    pub fn usage_at(&mut self, offset: u64) -> Option<&mut Usage> {
        let count = self.stretches.partition_point(|stretch| stretch.start <= offset);
        let stretch = self.stretches[..count].last_mut()?;
        stretch.owners.is_some().then_some(&mut stretch.usage)
    }

    /// What was noted for each of `count` kernels.
    pub fn usages(&self, count: usize) -> Vec<Usage> {
        // A tree whose leaves are the kernels, so that a run of them is a few nodes.
        let mut nodes = vec![Usage::default(); 2 * count];
        for Stretch { owners, usage, .. } in &self.stretches {
            for kernels in owners.iter().flat_map(|owners| owners.iter()) {
                let (mut start, mut end) = (count + kernels.start, count + kernels.end);
                while start < end {
                    let edges = [(start % 2 == 1, start), (end % 2 == 1, end - 1)];
                    edges.iter().filter(|it| it.0).for_each(|&(_, node)| nodes[node].cover(usage));
                    (start, end) = (start.div_ceil(2), end / 2);
                }
            }
        }
        for node in 2..nodes.len() {
            let parent = nodes[node / 2];
            nodes[node].cover(&parent);
        }
        nodes.split_off(count)
    }
}

impl Program<'_> {
    /// `.kcode NAME, -NAME`, where a sign alone stands for all kernels.
    pub(super) fn share_code(&mut self, reader: &mut Reader<'_>) -> Done {
        let mut owners = self.kernels.sharing.open.last().cloned().unwrap_or_default();
        // The outer list counts again, since it holds again after this one.
        let outer = owners.len();
        reader.each(|reader| {
            let (start, is_removed) =
                (reader.cursor.at, !reader.cursor.eat(b'+') && reader.cursor.eat(b'-'));
            let named = if reader.is_item_empty() {
                0..self.kernels.all.len()
            } else if let Some(index) =
                self.kernels.all.get_index_of(&reader.cursor.name_or_string()?)
            {
                index..index + 1
            } else {
                return reader.refuse_since(start, "no kernel has this name");
            };
            match is_removed {
                _ if named.is_empty() => {}
                true => Rc::make_mut(&mut owners).remove(named),
                false => Rc::make_mut(&mut owners).insert(named),
            }
            Ok(())
        })?;
        let size = (owners.len() + outer) * size_of::<Range<usize>>() / 2;
        self.kernels.sharing.open.push(owners);
        self.begin_stretch();
        self.spend_on(reader, size as u64, "the lists of the kernels that share code")
    }

    pub(super) fn end_shared_code(&mut self, reader: &Reader<'_>) -> Done {
        if self.kernels.sharing.open.pop().is_none() {
            return reader.refuse("no `.kcode` is open");
        }
        self.begin_stretch();
        Ok(())
    }

    fn begin_stretch(&mut self) {
        let (start, sharing) = (self.sections.all[0].size(), &mut self.kernels.sharing);
        let owners = sharing.open.last().cloned();
        sharing.stretches.push(Stretch { start, owners, usage: Usage::default() });
    }
}
