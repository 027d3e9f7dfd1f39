//! `.kcode`, which makes the registers of some code count for several kernels.
//!
//! A block starts with the kernels of the one around it, unless a sign alone gives it all or none. Those
//! that start alike make a family. With the stretches of each family side by side, a kernel has one
//! range of them more for each time that it is named, however many others there are.

use std::cmp::Reverse;
use std::ops::Range;

use crate::clrx::config::Usage;
use crate::program::{Done, Program, Reader};

#[derive(Default)]
pub struct Sharing {
    open: Vec<Block>,
    stretches: Vec<Stretch>,
    switches: Vec<Switch>,
}

/// Those with the most kernels come first, so each kernel is in the first so many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    /// It starts with the kernels below this number.
    kernels: Reverse<usize>,
    first_stretch: usize,
}

struct Block {
    family: Family,
    /// The indices of its switches.
    switches: Range<usize>,
}

/// The code from one `.kcode` or `.kcodeend` to the next.
struct Stretch {
    start: u64,
    /// Without one, it belongs to the kernel of the last label.
    family: Option<Family>,
    usage: Usage,
}

/// A kernel that a block names.
struct Switch {
    kernel: usize,
    is_added: bool,
    family: Family,
    /// Those of the block, with the blocks in it.
    stretches: Range<usize>,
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
        let count = self.stretches.partition_point(|stretch| stretch.start <= offset);
        let stretch = self.stretches[..count].last_mut()?;
        stretch.family.is_some().then_some(&mut stretch.usage)
    }

    /// What was noted for each of `count` kernels.
    pub fn usages(&self, count: usize) -> Vec<Usage> {
        let shared = self.stretches.iter().enumerate();
        let mut order: Vec<(Family, usize)> =
            shared.filter_map(|(index, it)| Some((it.family?, index))).collect();
        order.sort_unstable();
        let coverage = Coverage::new(order.iter().map(|&(_, index)| self.stretches[index].usage));
        let mut switches: Vec<&Switch> = self.switches.iter().collect();
        switches.sort_by_key(|it| (it.kernel, it.family));
        let mut switches = switches.into_iter().peekable();
        let usage_of = |kernel: usize| {
            let own = std::iter::from_fn(|| switches.next_if(|it| it.kernel == kernel)).map(|it| {
                let place = |index: usize| order.partition_point(|&own| own < (it.family, index));
                (place(it.stretches.start)..place(it.stretches.end), it.is_added)
            });
            let unasked = order.partition_point(|(family, _)| family.kernels.0 > kernel);
            let mut usage = Usage::default();
            each_owned(unasked, own, |leaves| coverage.add_to(&mut usage, leaves));
            usage
        };
        (0..count).map(usage_of).collect()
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
        let (all, sharing) = (&self.kernels.all, &mut self.kernels.sharing);
        let first_stretch = sharing.stretches.len();
        let new_family = |kernels: usize| Family { kernels: Reverse(kernels), first_stretch };
        let mut family = sharing.open.last().map_or(new_family(0), |outer| outer.family);
        let mut named = Vec::new();
        reader.each(|reader| {
            let (start, is_added) =
                (reader.cursor.at, reader.cursor.eat(b'+') || !reader.cursor.eat(b'-'));
            if reader.is_item_empty() {
                family = new_family(if is_added { all.len() } else { 0 });
                named.clear();
            } else if let Some(kernel) = all.get_index_of(&reader.cursor.name_or_string()?) {
                named.push((kernel, is_added));
            } else {
                return reader.refuse_since(start, "no kernel has this name");
            }
            Ok(())
        })?;
        let first = sharing.switches.len();
        sharing.switches.extend(named.into_iter().map(|(kernel, is_added)| Switch {
            kernel,
            is_added,
            family,
            stretches: first_stretch..usize::MAX,
        }));
        sharing.open.push(Block { family, switches: first..sharing.switches.len() });
        self.begin_stretch();
        Ok(())
    }

    pub(super) fn end_shared_code(&mut self, reader: &Reader<'_>) -> Done {
        let Sharing { open, stretches, switches } = &mut self.kernels.sharing;
        let Some(block) = open.pop() else { return reader.refuse("no `.kcode` is open") };
        switches[block.switches].iter_mut().for_each(|it| it.stretches.end = stretches.len());
        self.begin_stretch();
        Ok(())
    }

    fn begin_stretch(&mut self) {
        let (start, sharing) = (self.sections.all[0].size(), &mut self.kernels.sharing);
        let family = sharing.open.last().map(|block| block.family);
        sharing.stretches.push(Stretch { start, family, usage: Usage::default() });
    }
}
