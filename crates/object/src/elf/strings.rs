//! Builds string tables.

use super::{Name, Strings};

pub struct StringTable {
    pub bytes: Vec<u8>,
    /// Where each use finds its string.
    pub offsets: Vec<u32>,
}

/// Strings that are looked up by their numbers, since a list of them would be large.
#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    pub count: usize,
    pub get: &'a dyn Fn(usize) -> &'a str,
}

/// The offset of an empty name, until the table is complete.
const EMPTY: u32 = u32::MAX;

impl Strings {
    pub(super) fn build(&self, uses: Numbered<'_>, is_headless: bool) -> StringTable {
        let mut bytes = vec![0; usize::from(!is_headless)];
        let mut offsets = match self {
            Self::AsUsed => uses.offsets(|name| append(&mut bytes, name)),
            Self::Merged => merged(&mut bytes, uses),
            Self::Listed(strings) => listed(&mut bytes, strings, uses),
        };
        let empty = memchr::memchr(0, &bytes).unwrap_or(0) as u32;
        offsets.iter_mut().filter(|it| **it == EMPTY).for_each(|offset| *offset = empty);
        StringTable { bytes, offsets }
    }
}

impl Numbered<'_> {
    /// What `find` gives for each that is not empty.
    fn offsets(self, mut find: impl FnMut(&str) -> u32) -> Vec<u32> {
        let names = (0..self.count).map(self.get);
        names.map(|name| if name.is_empty() { EMPTY } else { find(name) }).collect()
    }

    /// Their endings and numbers, sorted as if each were written backwards.
    fn by_end(self) -> Vec<(Ending, u32)> {
        let mut order: Vec<(Ending, u32)> =
            (0..self.count).map(|it| (ending((self.get)(it)), it as u32)).collect();
        let whole = |number: u32| backwards((self.get)(number as usize));
        order.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| whole(a.1).cmp(whole(b.1)).then(a.1.cmp(&b.1)))
        });
        order
    }
}

/// The last bytes of a string, backwards. Most differ there, which saves a sort the visit to each.
type Ending = (u32, u32);

fn ending(string: &str) -> Ending {
    let last = backwards(string).chain(std::iter::repeat(0)).take(size_of::<u64>());
    let all = last.fold(0, |all, byte| all << u8::BITS | u64::from(byte));
    ((all >> u32::BITS) as u32, all as u32)
}

/// Stores only the names that are no other's end, in the order of their ends.
fn merged(bytes: &mut Vec<u8>, uses: Numbered<'_>) -> Vec<u32> {
    // Of what the sort needs, only a third is kept while the table grows.
    let mut order: Vec<u32> = uses.by_end().into_iter().map(|(_, number)| number).collect();
    order.shrink_to_fit();
    let (mut offsets, mut whole) = (vec![EMPTY; uses.count], "");
    for number in order.into_iter().rev() {
        let name = (uses.get)(number as usize);
        if !whole.ends_with(name) {
            whole = name;
            append(bytes, whole);
        }
        if !name.is_empty() {
            offsets[number as usize] = (bytes.len() - 1 - name.len()) as u32;
        }
    }
    offsets
}

/// Stores `strings`, and after them each name that is the end of none.
fn listed(bytes: &mut Vec<u8>, strings: &[Name], uses: Numbered<'_>) -> Vec<u32> {
    let starts: Vec<u32> = strings.iter().map(|string| append(bytes, string)).collect();
    let by_end = Numbered { count: strings.len(), get: &|number| &strings[number] }.by_end();
    let stored = |rank: usize| {
        by_end.get(rank).map(|&(_, number)| (&strings[number as usize], starts[number as usize]))
    };
    // A string that is stored several times serves its uses in turn.
    let mut served = vec![0u32; strings.len() + 1];
    uses.offsets(|name| {
        let wanted = ending(name);
        let first = by_end.partition_point(|&(own, number)| {
            own < wanted
                || own == wanted && backwards(&strings[number as usize]).lt(backwards(name))
        });
        match (stored(first + served[first] as usize), stored(first)) {
            (Some((copy, start)), _) if copy == name => {
                served[first] += 1;
                start
            }
            (_, Some((string, start))) if string.ends_with(name) => {
                start + (string.len() - name.len()) as u32
            }
            _ => append(bytes, name),
        }
    })
}

fn backwards(string: &str) -> impl Iterator<Item = u8> {
    string.bytes().rev()
}

fn append(bytes: &mut Vec<u8>, string: &str) -> u32 {
    let offset = bytes.len() as u32;
    bytes.extend_from_slice(string.as_bytes());
    bytes.push(0);
    offset
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_order_finds_every_name() {
        let uses = [".text", "", ".rela.text", "a", "a"];
        let table = |order: Strings| {
            let table =
                order.build(Numbered { count: uses.len(), get: &|number| uses[number] }, false);
            (String::from_utf8(table.bytes).unwrap().replace('\0', "|"), table.offsets)
        };
        assert_eq!(
            table(Strings::AsUsed),
            ("|.text|.rela.text|a|a|".into(), vec![1, 0, 7, 18, 20])
        );
        assert_eq!(table(Strings::Merged), ("|.rela.text|a|".into(), vec![6, 0, 1, 12, 12]));
        let listed = Strings::Listed(vec!["old".into(), "a".into(), ".rela.text".into()]);
        assert_eq!(table(listed), ("|old|a|.rela.text|".into(), vec![12, 0, 7, 5, 5]));
        let twice = Strings::Listed(vec!["a".into(), "ba".into(), "a".into()]);
        assert_eq!(table(twice), ("|a|ba|a|.text|.rela.text|".into(), vec![8, 0, 14, 1, 6]));
    }
}
