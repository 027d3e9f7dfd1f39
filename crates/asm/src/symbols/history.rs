//! The definitions that symbols had before their last, which what was put off may look back to.

use foldhash::HashMap;
use gfxisa_object::compact::Scratch;

use super::Reading;
use super::archive::Archive;
use super::dated::Dated;

/// A chain of so many definitions moves to its symbol's archive.
const LONGEST_CHAIN: u32 = 64;
/// So many symbols share an allocation for their chains, which few of them may have.
const GROUP: usize = 64;

/// Very many symbols may have a few each. Lists of their own would leave gaps as they grow.
#[derive(Default)]
pub struct Pasts {
    chains: Vec<Option<Box<[Chain; GROUP]>>>,
    links: Vec<Link>,
    /// The links that can be used again.
    unused: Chain,
    archives: HashMap<usize, Archive>,
}

#[derive(Clone, Copy, Default)]
struct Chain {
    newest: u32,
    length: u32,
}

struct Link {
    definition: Dated,
    older: u32,
}

impl Chain {
    fn push(&mut self, links: &mut [Link], link: u32) {
        links[link as usize].older = std::mem::replace(&mut self.newest, link);
        self.length += 1;
    }

    fn pop(&mut self, links: &[Link]) -> Option<u32> {
        self.length = self.length.checked_sub(1)?;
        let link = self.newest;
        self.newest = links[link as usize].older;
        Some(link)
    }
}

impl Pasts {
    /// A symbol's definitions that are not in its archive, the newest first.
    #[inline]
    fn recent(&self, symbol: usize) -> impl Iterator<Item = &Dated> {
        let group = self.chains.get(symbol / GROUP).and_then(Option::as_ref);
        let mut chain = group.map_or(Chain::default(), |group| group[symbol % GROUP]);
        std::iter::from_fn(move || Some(&self.links[chain.pop(&self.links)? as usize].definition))
    }

    /// Makes `next` the `latest` definition of `symbol`.
    #[inline]
    pub fn succeed(
        &mut self,
        symbol: usize,
        latest: &mut Dated,
        next: Dated,
        scratch: Option<&Scratch>,
    ) {
        // An earlier use takes the first value, also after a removal, so that one stays.
        let is_unseen = || {
            latest.epoch() == next.epoch()
                && !next.is_label()
                && !latest.is_removal()
                && !next.is_removal()
                && self.recent(symbol).next().is_some_and(|before| !before.is_removal())
        };
        if matches!(latest, Dated::Empty) || is_unseen() {
            *latest = next;
        } else {
            self.keep(symbol, std::mem::replace(latest, next), scratch);
        }
    }

    fn keep(&mut self, symbol: usize, definition: Dated, scratch: Option<&Scratch>) {
        let Self { chains, links, unused, archives } = self;
        chains.resize_with(chains.len().max(symbol / GROUP + 1), || None);
        let group = chains[symbol / GROUP].get_or_insert_with(|| [Chain::default(); GROUP].into());
        let chain = &mut group[symbol % GROUP];
        if chain.length == LONGEST_CHAIN {
            let old = std::iter::from_fn(|| {
                let link = chain.pop(links)?;
                unused.push(links, link);
                Some(std::mem::take(&mut links[link as usize].definition))
            });
            let old = old.collect::<Vec<Dated>>().into_iter().rev();
            let old = old.map(|it| (it.epoch(), it.into_definition()));
            archives.entry(symbol).or_default().add(old, scratch);
        }
        let link = unused.pop(links).unwrap_or_else(|| {
            links.push(Link { definition: Dated::Empty, older: 0 });
            links.len() as u32 - 1
        });
        links[link as usize].definition = definition;
        chain.push(links, link);
    }
}

/// All definitions of one symbol.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub(super) symbol: usize,
    pub(super) latest: &'a Dated,
    pub(super) pasts: &'a Pasts,
}

impl<'a> History<'a> {
    /// Its definition in `epoch`.
    #[inline]
    pub fn by(self, epoch: u32) -> Option<Reading<'a>> {
        // Nearly every use is of the latest.
        if self.latest.epoch() <= epoch { self.latest.reading() } else { self.older_by(epoch) }
    }

    #[inline(never)]
    fn older_by(self, epoch: u32) -> Option<Reading<'a>> {
        let archive = self.pasts.archives.get(&self.symbol);
        let mut recent = self.pasts.recent(self.symbol);
        match archive {
            Some(archive) if archive.reaches_beyond(epoch) => archive.by(epoch),
            _ => recent
                .find(|it| it.epoch() <= epoch)
                .map_or_else(|| archive?.by(epoch), Dated::reading),
        }
    }

    /// Its first definition after `epoch`, with the epoch of that.
    pub fn after(self, epoch: u32) -> Option<(u32, Reading<'a>)> {
        match self.pasts.archives.get(&self.symbol).filter(|it| it.reaches_beyond(epoch)) {
            Some(archive) => archive.after(epoch),
            None => {
                let all = [self.latest].into_iter().chain(self.pasts.recent(self.symbol));
                let next = all.take_while(|it| it.epoch() > epoch).last()?;
                Some((next.epoch(), next.reading()?))
            }
        }
    }

    pub fn is_reassigned(self) -> bool {
        self.pasts.recent(self.symbol).next().is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::Definition;
    use crate::value::Value;

    #[test]
    fn definitions_of_any_size_hold_from_their_epoch_on() {
        let numbers = [0, -1, 1 << 31, 1 << 32, i64::MIN];
        for (epoch, number) in
            [1, (1 << 24) - 1, 1 << 24].into_iter().flat_map(|it| numbers.map(|n| (it, n)))
        {
            let distance = Value { less: Some(2), ..Value::address(1, number as u64) };
            let addresses = [7, 1 << 16].map(|section| Value::address(section, number as u64));
            for value in addresses.into_iter().chain([Value::plain(number), distance]) {
                let (mut pasts, mut latest) = (Pasts::default(), Dated::Empty);
                for (own, next) in [(epoch, value), (epoch + 1, Value::plain(5))] {
                    pasts.succeed(
                        0,
                        &mut latest,
                        Dated::new(own, Definition::known(next), false),
                        None,
                    );
                    let history = History { symbol: 0, latest: &latest, pasts: &pasts };
                    assert!(history.by(epoch - 1).is_none());
                    for found in [history.by(epoch), history.after(epoch - 1).map(|it| it.1)] {
                        assert_eq!(
                            format!("{:?}", found.unwrap().value().unwrap()),
                            format!("{value:?}")
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn a_use_finds_what_it_would_if_every_definition_were_kept() {
        const SYMBOLS: usize = 3 * GROUP;
        let (mut random, scratch) = (fastrand::Rng::with_seed(1), tempfile::tempfile().unwrap());
        let definition = |kind: u8| match kind {
            0 => Definition::Removed,
            1 => Definition::Open(3),
            2 => Definition::Address(1 << 16, 4),
            3..6 => Definition::Address(1, kind.into()),
            _ => Definition::Number(kind.into()),
        };
        let shown =
            |it: Option<(u32, Reading<'_>)>| format!("{:?}", it.map(|it| (it.0, it.1.value())));
        for scratch in [None, Some(&Scratch::new(scratch))] {
            let (mut pasts, mut epoch) = (Pasts::default(), 1);
            let mut symbols: [(Dated, Vec<(u32, Definition)>); SYMBOLS] =
                std::array::from_fn(|_| Default::default());
            for _ in 0..6000 {
                epoch += u32::from(random.u8(..20) == 0);
                // The first have long histories, and the last short ones.
                let symbol = random.usize(..SYMBOLS) >> random.u8(..8);
                let (latest, all) = &mut symbols[symbol];
                // Only what is defined can be removed.
                let kind = random.u8(u8::from(!latest.is_defined())..9);
                pasts.succeed(symbol, latest, Dated::new(epoch, definition(kind), false), scratch);
                all.push((epoch, definition(kind)));
            }
            assert!(pasts.archives.len() > 5);
            for (symbol, (latest, all)) in symbols.iter().enumerate() {
                let history = History { symbol, latest, pasts: &pasts };
                assert_eq!(history.is_reassigned(), all.len() > 1);
                for used in 0..=epoch {
                    let (before, later) = all.split_at(all.partition_point(|it| it.0 <= used));
                    let expected = before.last().and_then(|it| Some((used, it.1.reading()?)));
                    let next = later.first().and_then(|it| Some((it.0, it.1.reading()?)));
                    let found =
                        history.by(used).map(|it| (used, it)).or_else(|| history.after(used));
                    assert_eq!(shown(found), shown(expected.or(next)));
                }
            }
        }
    }
}
