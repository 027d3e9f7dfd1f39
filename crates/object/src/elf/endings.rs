//! Sorts strings as if each were written backwards, which brings each before those that end in it.

use std::cell::Cell;

use super::strings::Numbered;

/// How many bytes an [`Ending`] has.
const WIDTH: usize = 7;

/// Some bytes of a string backwards, and then how many it has left, up to one more than fit. Most
/// strings differ there, which saves a sort the visit to each. As two halves it needs no padding.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ending(u32, u32);

impl Ending {
    /// That of `string` without its last `skipped` bytes.
    pub fn new(string: &[u8], skipped: usize) -> Self {
        let (rest, mut bytes) = (&string[..string.len() - skipped], [0; WIDTH + 1]);
        bytes.iter_mut().zip(rest.iter().rev()).for_each(|(own, byte)| *own = *byte);
        bytes[WIDTH] = rest.len().min(WIDTH + 1) as u8;
        let all = u64::from_be_bytes(bytes);
        Self((all >> u32::BITS) as u32, all as u32)
    }

    fn left(self) -> usize {
        (self.1 as u8).into()
    }

    /// Whether the string has no further bytes, and so the one of `later` ends in it.
    fn is_end_of(self, later: Self) -> bool {
        let difference = u64::from(self.0 ^ later.0) << u32::BITS | u64::from(self.1 ^ later.1);
        let common = (difference.leading_zeros() / u8::BITS) as usize;
        self.left() <= WIDTH.min(common).min(later.left())
    }
}

/// The strings' numbers in that order, each with whether the next string ends in it. Equal strings
/// keep their order.
pub fn sorted(strings: Numbered<'_>) -> impl DoubleEndedIterator<Item = (u32, bool)> {
    let mut order: Vec<(Ending, u32)> =
        (0..strings.count as u32).map(|number| (Ending::default(), number)).collect();
    let mut is_end = vec![false; strings.count];
    // Those with one ending are sorted again by the bytes before that.
    let (mut runs, mut skipped) = (Vec::from_iter(std::iter::once(0..strings.count)), 0);
    while !runs.is_empty() {
        let cells = Cell::from_mut(&mut order[..]).as_slice_of_cells();
        let open = runs.iter().flat_map(|run| &cells[run.clone()]);
        for (cell, string) in strings.with_strings(open, |cell| cell.get().1 as usize) {
            cell.set((Ending::new(&string, skipped), cell.get().1));
        }
        for run in std::mem::take(&mut runs) {
            let (mut start, run) = (run.start, &mut order[run]);
            run.sort_unstable();
            for (pair, is_end) in run.windows(2).zip(&mut is_end[start..]) {
                *is_end = pair[0].0.is_end_of(pair[1].0);
            }
            for alike in run.chunk_by(|a, b| a.0 == b.0) {
                if alike.len() > 1 && alike[0].0.left() > WIDTH {
                    runs.push(start..start + alike.len());
                }
                start += alike.len();
            }
        }
        skipped += WIDTH;
    }
    let mut numbers: Vec<u32> = order.into_iter().map(|(_, number)| number).collect();
    numbers.shrink_to_fit();
    numbers.into_iter().zip(is_end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_that_of_a_plain_sort() {
        let tails = ["", "a", "\0", "abcdef", "abcdefg", "abcdefgh", "abcdefgabcdefg"];
        let pairs = tails.iter().flat_map(|a| tails.map(|b| [a, b].concat()));
        let all: Vec<String> = pairs.flat_map(|pair| tails.map(|c| [&pair, c].concat())).collect();
        let mut plain: Vec<usize> = (0..all.len()).collect();
        plain.sort_by_key(|&it| all[it].bytes().rev().collect::<Vec<u8>>());
        let expected = plain.iter().enumerate().map(|(rank, &own)| {
            (own as u32, plain.get(rank + 1).is_some_and(|&next| all[next].ends_with(&all[own])))
        });
        let get = &|it: usize| all[it].as_bytes().into();
        assert!(sorted(Numbered { count: all.len(), get, prepare: &drop }).eq(expected));
    }
}
