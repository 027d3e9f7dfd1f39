//! `.kcode`, which makes the registers of some code count for several kernels.
//!
//! A block starts with the kernels of the one around it, unless a sign alone gives it all or none. Those
//! that start alike make a family. With the stretches of each family side by side, a kernel has one
//! range of them more for each time that it is named, however many others there are.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use crate::clrx::config::Usage;
use crate::program::{Done, Program, Reader};

/// The limits on a source keep its counts within 32 bits.
#[derive(Default)]
pub struct Sharing {
    blocks: Vec<Block>,
    /// The indices of those that are open.
    open: Vec<u32>,
    stretches: Vec<Stretch>,
    switches: Vec<Switch>,
}

/// Those with the most kernels come first, so each kernel is in the first so many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    /// It starts with the kernels below this number.
    kernels: Reverse<u32>,
    first_block: u32,
}

struct Block {
    family: Family,
    /// Its own, and those of the blocks in it.
    stretches: Range<u32>,
}

/// The code from a `.kcode`, or from the `.kcodeend` of an inner block, to the next of either.
struct Stretch {
    offsets: Range<u64>,
    block: u32,
    usage: Usage,
}

/// A kernel that a block names.
#[derive(Clone, Copy)]
struct Switch {
    kernel: u32,
    /// Twice the index of the block, and one more if that adds the kernel.
    choice: u32,
}

impl Switch {
    fn new(kernel: u32, block: u32, is_added: bool) -> Self {
        Self { kernel, choice: 2 * block + u32::from(is_added) }
    }

    fn block(self) -> usize {
        self.choice as usize / 2
    }

    fn is_added(self) -> bool {
        self.choice % 2 == 1
    }
}

/// What some stretches use. It is a tree with those as its leaves, so that a range is a few nodes.
struct Coverage(Vec<Usage>);

impl Coverage {
    fn new(leaves: impl ExactSizeIterator<Item = Usage>) -> Self {
        let count = leaves.len();
        let mut nodes: Vec<Usage> =
            vec![Usage::default(); count].into_iter().chain(leaves).collect();
        for node in (2..2 * count).rev() {
            let child = nodes[node];
            nodes[node / 2].cover(&child);
        }
        Self(nodes)
    }

    fn add_to(&self, usage: &mut Usage, leaves: Range<usize>) {
        let [mut start, mut end] = [leaves.start, leaves.end].map(|leaf| self.0.len() / 2 + leaf);
        while start < end {
            let edges = [(start % 2 == 1, start), (end % 2 == 1, end - 1)];
            edges.iter().filter(|it| it.0).for_each(|&(_, node)| usage.cover(&self.0[node]));
            (start, end) = (start.div_ceil(2), end / 2);
        }
    }
}

impl Sharing {
    /// Where the registers of the instruction at `offset` are noted, if it is shared.
    pub fn usage_at(&mut self, offset: u64) -> Option<&mut Usage> {
        let passed = self.stretches.partition_point(|stretch| stretch.offsets.end <= offset);
        let stretch = self.stretches.get_mut(passed)?;
        stretch.offsets.contains(&offset).then_some(&mut stretch.usage)
    }

    /// Shows what was noted for each of `count` kernels, with its number.
    pub fn each_usage(&mut self, count: usize, mut show: impl FnMut(usize, Usage)) {
        let Self { blocks, stretches, switches, .. } = self;
        let family_of = |stretch: u32| blocks[stretches[stretch as usize].block as usize].family;
        let mut order: Vec<u32> = (0..stretches.len() as u32).collect();
        order.sort_by_key(|&stretch| family_of(stretch));
        let coverage = Coverage::new(order.iter().map(|&it| stretches[it as usize].usage));
        switches.sort_unstable_by_key(|it| (it.kernel, blocks[it.block()].family, it.choice));
        let mut switches = switches.iter().peekable();
        let usage_of = |kernel: u32| {
            let own = std::iter::from_fn(|| switches.next_if(|it| it.kernel == kernel)).map(|it| {
                let Block { family, ref stretches } = blocks[it.block()];
                let place =
                    |end: u32| order.partition_point(|&own| (family_of(own), own) < (family, end));
                (place(stretches.start)..place(stretches.end), it.is_added())
            });
            let unasked = order.partition_point(|&own| family_of(own).kernels.0 > kernel);
            let mut usage = Usage::default();
            each_owned(unasked, own, |leaves| coverage.add_to(&mut usage, leaves));
            usage
        };
        (0..count as u32).map(usage_of).enumerate().for_each(|(kernel, usage)| show(kernel, usage));
    }
}

/// Shows the numbers below `unasked`, as `switches` change them. Each of those lies within earlier ones
/// or after them, and the innermost counts.
fn each_owned(
    unasked: usize,
    switches: impl Iterator<Item = (Range<usize>, bool)>,
    mut show: impl FnMut(Range<usize>),
) {
    let (mut open, mut done): (Vec<(usize, bool)>, usize) = (Vec::new(), 0);
    for (range, is_added) in switches.chain([(usize::MAX..usize::MAX, false)]) {
        while done < range.start {
            let (end, is_owned) = match open.last() {
                Some(&innermost) => innermost,
                None if done < unasked => (unasked, true),
                None => (usize::MAX, false),
            };
            let reached = end.min(range.start);
            if is_owned {
                show(done..reached);
            }
            done = reached;
            while open.pop_if(|&mut (end, _)| end <= done).is_some() {}
        }
        open.push((range.end, is_added));
    }
}

impl Program<'_> {
    /// `.kcode NAME, -NAME`, where a sign alone stands for all kernels.
    pub(super) fn share_code(&mut self, reader: &mut Reader<'_>) -> Done {
        let (all, sharing) = (&self.kernels.names, &mut self.kernels.sharing);
        let block = sharing.blocks.len() as u32;
        let new_family =
            |count: usize| Family { kernels: Reverse(count as u32), first_block: block };
        let outer = sharing.open.last().map(|&outer| sharing.blocks[outer as usize].family);
        let (mut family, mut named) = (outer.unwrap_or(new_family(0)), HashMap::default());
        reader.each(|reader| {
            let (start, is_added) =
                (reader.cursor.at, reader.cursor.eat(b'+') || !reader.cursor.eat(b'-'));
            if reader.is_item_empty() {
                family = new_family(if is_added { all.texts.len() } else { 0 });
                named.clear();
            } else if let Some(kernel) = all.find(&reader.cursor.name_or_string()?) {
                named.insert(kernel as u32, is_added);
            } else {
                return reader.refuse_since(start, "no kernel has this name");
            }
            Ok(())
        })?;
        let switch = |(kernel, is_added): (u32, bool)| Switch::new(kernel, block, is_added);
        sharing.switches.extend(named.into_iter().map(switch));
        sharing.blocks.push(Block { family, stretches: sharing.stretches.len() as u32..u32::MAX });
        sharing.open.push(block);
        self.begin_stretch();
        Ok(())
    }

    pub(super) fn end_shared_code(&mut self, reader: &Reader<'_>) -> Done {
        let Sharing { blocks, open, stretches, .. } = &mut self.kernels.sharing;
        let Some(block) = open.pop() else { return reader.refuse("no `.kcode` is open") };
        blocks[block as usize].stretches.end = stretches.len() as u32;
        self.begin_stretch();
        Ok(())
    }

    /// Ends the last stretch, and begins another if a block is open.
    fn begin_stretch(&mut self) {
        let (here, sharing) = (self.sections.code().size(), &mut self.kernels.sharing);
        if let Some(last) = sharing.stretches.last_mut() {
            last.offsets.end = last.offsets.end.min(here);
        }
        let stretch =
            |&block: &u32| Stretch { offsets: here..u64::MAX, block, usage: Usage::default() };
        sharing.stretches.extend(sharing.open.last().map(stretch));
    }
}
