//! The definitions that symbols had before their last, which what was put off may look back to.

use gfxisa_object::compact::{Pack, Paged, PagedPack, Scratch};
use serde::{Deserialize, Serialize};

use super::Definition;
use super::dated::{Dated, ShortDated};

/// A chain of so many definitions moves to the archive, as a block.
const LONGEST_CHAIN: u32 = 64;
/// So many symbols get room for their chains together, which few of them may have.
const GROUP: usize = 64;

/// Very many symbols may have a few each. Lists of their own would leave gaps as they grow.
#[derive(Default)]
pub struct Pasts {
    /// The index of each group's first chain.
    groups: Paged<Option<u32>>,
    chains: Paged<Chain>,
    links: PagedPack<Link>,
    /// The links that can be used again.
    unused: Chain,
    /// The old definitions of the symbols that a loop keeps changing.
    archive: PagedPack<Dated>,
    /// Its blocks. Those of one symbol lie side by side, with room up to a power of two.
    blocks: Paged<Block>,
    /// Where those start and how many they are, by the index of the symbol's chain.
    shelves: Paged<(u32, u32)>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Chain {
    newest: u32,
    length: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Link {
    dated: Dated,
    older: u32,
}

impl Pack for Link {
    type Short = (ShortDated, u32);

    #[inline]
    fn pack(self) -> Option<Self::Short> {
        Some((self.dated.pack()?, self.older))
    }

    #[inline]
    fn unpack((short, older): Self::Short) -> Self {
        Self { dated: Dated::unpack(short), older }
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Block {
    /// Its index in the archive.
    start: u32,
    last_epoch: u32,
}

impl Chain {
    fn push(&mut self, links: &mut PagedPack<Link>, link: u32, dated: Dated) {
        links.set(link as usize, Link { dated, older: std::mem::replace(&mut self.newest, link) });
        self.length += 1;
    }

    /// The newest link, and what it holds.
    #[inline]
    fn pop(&mut self, links: &PagedPack<Link>) -> Option<(u32, Dated)> {
        self.length = self.length.checked_sub(1)?;
        let Link { dated, older } = links.at(self.newest as usize);
        Some((std::mem::replace(&mut self.newest, older), dated))
    }
}

impl Pasts {
    pub fn new(scratch: Option<&Scratch>) -> Self {
        Self {
            groups: Paged::new(scratch),
            chains: Paged::new(scratch),
            links: Paged::new(scratch),
            unused: Chain::default(),
            archive: Paged::in_file(scratch),
            blocks: Paged::new(scratch),
            shelves: Paged::new(scratch),
        }
    }

    /// The index of a symbol's chain, if it has room for one.
    #[inline]
    fn chain_of(&self, symbol: usize) -> Option<usize> {
        Some(self.groups.get(symbol / GROUP)?? as usize + symbol % GROUP)
    }

    /// A symbol's definitions that are not in the archive, the newest first.
    #[inline]
    fn recent(&self, symbol: usize) -> impl Iterator<Item = Dated> {
        let mut chain = self.chain_of(symbol).map(|it| self.chains.at(it)).unwrap_or_default();
        std::iter::from_fn(move || Some(chain.pop(&self.links)?.1))
    }

    /// Takes note that `next` replaces the `latest` definition of `symbol`.
    #[inline]
    pub fn succeed(&mut self, symbol: usize, latest: Dated, next: Dated) {
        // An earlier use takes the first value, also after a removal, so that one stays.
        let is_unseen = || {
            latest.epoch == next.epoch
                && !next.is_label
                && !latest.is_removal
                && !next.is_removal
                && self.recent(symbol).next().is_some_and(|before| !before.is_removal)
        };
        if (latest.is_defined() || latest.is_removal) && !is_unseen() {
            self.keep(symbol, latest);
        }
    }

    fn keep(&mut self, symbol: usize, dated: Dated) {
        let Self { groups, chains, links, unused, archive, blocks, shelves } = self;
        groups.fill_up(symbol / GROUP + 1);
        let first = *groups.at_mut(symbol / GROUP).get_or_insert(chains.len() as u32) as usize;
        chains.fill_up(first + GROUP);
        let chain = chains.at_mut(first + symbol % GROUP);
        if chain.length == LONGEST_CHAIN {
            let old = std::iter::from_fn(|| {
                chain.pop(links).inspect(|&(link, _)| unused.push(links, link, Dated::default()))
            });
            let old: Vec<Dated> = old.map(|(_, dated)| dated).collect();
            let block = Block { start: archive.len() as u32, last_epoch: old[0].epoch };
            shelves.fill_up(first + GROUP);
            let (start, count) = shelves.at_mut(first + symbol % GROUP);
            if *count == 0 || count.is_power_of_two() {
                let moved = blocks.to_vec(*start as usize..(*start + *count) as usize);
                *start = blocks.len() as u32;
                blocks.extend(moved);
                blocks.fill_up((*start + (2 * *count).max(1)) as usize);
            }
            blocks.set((*start + *count) as usize, block);
            *count += 1;
            archive.extend(old.into_iter().rev());
        }
        let link = unused.pop(links).map_or(links.len() as u32, |(link, _)| link);
        links.fill_up(link as usize + 1);
        chain.push(links, link, dated);
    }

    /// Where the archive has a symbol's last definition up to `epoch`, and the first after it.
    fn archived_around(&self, symbol: usize, epoch: u32) -> [Option<usize>; 2] {
        let shelf = self.chain_of(symbol).and_then(|chain| self.shelves.get(chain));
        let Some((start, count @ 1..)) = shelf else { return [None; 2] };
        let shelf = start as usize..(start + count) as usize;
        let later = self.blocks.partition_point_in(shelf.clone(), |it| it.last_epoch <= epoch);
        let indices = |block: usize| {
            let start = shelf.contains(&block).then(|| self.blocks.at(block).start as usize)?;
            Some(start..start + LONGEST_CHAIN as usize)
        };
        let before = indices(later.wrapping_sub(1)).map(|it| it.end - 1);
        let Some(own) = indices(later) else { return [before, None] };
        let next = self.archive.partition_point_in(own.clone(), |it| it.epoch <= epoch);
        [
            if next > own.start { Some(next - 1) } else { before },
            Some(next).filter(|it| own.contains(it)),
        ]
    }
}

/// All definitions of one symbol.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub(super) symbol: usize,
    pub(super) latest: Dated,
    pub(super) pasts: &'a Pasts,
}

impl History<'_> {
    /// Its definition in `epoch`.
    #[inline]
    pub fn by(&self, epoch: u32) -> Option<Definition> {
        // Nearly every use is of the latest.
        if self.latest.epoch <= epoch { self.latest.definition } else { self.older_by(epoch) }
    }

    #[inline(never)]
    fn older_by(&self, epoch: u32) -> Option<Definition> {
        let [before, next] = self.pasts.archived_around(self.symbol, epoch);
        let mut recent = self.pasts.recent(self.symbol);
        let found = next.is_none().then(|| recent.find(|it| it.epoch <= epoch)).flatten();
        found.or_else(|| Some(self.pasts.archive.at(before?)))?.definition
    }

    /// Its first definition after `epoch`, with the epoch of that.
    pub fn after(&self, epoch: u32) -> Option<(u32, Definition)> {
        let next = match self.pasts.archived_around(self.symbol, epoch) {
            [_, Some(next)] => self.pasts.archive.at(next),
            _ => {
                let all = [self.latest].into_iter().chain(self.pasts.recent(self.symbol));
                all.take_while(|it| it.epoch > epoch).last()?
            }
        };
        Some((next.epoch, next.definition?))
    }

    pub fn is_reassigned(&self) -> bool {
        self.pasts.recent(self.symbol).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;

    #[test]
    fn a_use_finds_what_it_would_if_every_definition_were_kept() {
        const SYMBOLS: usize = 3 * GROUP;
        let (mut random, scratch) = (fastrand::Rng::with_seed(1), tempfile::tempfile().unwrap());
        let definition = |kind: u8| match kind {
            0 => None,
            1 => Some(Definition::Open(3)),
            2 => Some(Definition::known(Value::address(1, 1 << 40))),
            3..6 => Some(Definition::known(Value::address(1, kind.into()))),
            _ => Some(Definition::number(kind.into())),
        };
        for scratch in [None, Some(&Scratch::new(scratch))] {
            let (mut pasts, mut epoch) = (Pasts::new(scratch), 1);
            let mut symbols: [Vec<Dated>; SYMBOLS] = std::array::from_fn(|_| Vec::new());
            let latest = |all: &[Dated]| all.last().copied().unwrap_or_default();
            for _ in 0..6000 {
                epoch += u32::from(random.u8(..20) == 0);
                // The first have long histories, and the last short ones.
                let symbol = random.usize(..SYMBOLS) >> random.u8(..8);
                let last = latest(&symbols[symbol]);
                // Only what is defined can be removed.
                let next = definition(random.u8(u8::from(!last.is_defined())..9));
                let next = next.map_or(Dated::removal(epoch), |it| Dated::new(epoch, it, false));
                pasts.succeed(symbol, last, next);
                symbols[symbol].push(next);
            }
            assert!(pasts.shelves.iter().filter(|&(_, count)| count > 2).count() > 2);
            for (symbol, all) in symbols.iter().enumerate() {
                let history = History { symbol, latest: latest(all), pasts: &pasts };
                assert_eq!(history.is_reassigned(), all.len() > 1);
                for used in 0..=epoch {
                    let (before, later) = all.split_at(all.partition_point(|it| it.epoch <= used));
                    let expected = before.last().and_then(|it| Some((used, it.definition?)));
                    let next = later.first().and_then(|it| Some((it.epoch, it.definition?)));
                    let found =
                        history.by(used).map(|it| (used, it)).or_else(|| history.after(used));
                    assert!(found == expected.or(next));
                }
            }
        }
    }
}
