//! Seeded noise.

use fastrand::Rng;

/// `length` arbitrary bytes.
pub fn bytes(random: &mut Rng, length: usize) -> Vec<u8> {
    std::iter::repeat_with(|| random.u8(..)).take(length).collect()
}

/// `code`, which is not empty, with one bit flipped.
pub fn flip_bit(random: &mut Rng, code: &[u8]) -> Vec<u8> {
    let mut flipped = code.to_vec();
    flipped[random.usize(..code.len())] ^= 1 << random.u8(..8);
    flipped
}

/// A copy of `file` that is cut short, or has a few other bytes. Half of those are near its ends,
/// where the headers are.
pub fn damaged(file: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut copy = file.to_vec();
    for _ in 0..random.usize(1..6) {
        let near = random.usize(..file.len().min(512));
        let anywhere = [random.usize(..file.len()), random.usize(..file.len())];
        let place = [near, file.len() - 1 - near, anywhere[0], anywhere[1]][random.usize(..4)];
        copy[place] = [0, 0x80, 0xff, file[place] ^ 1 << random.u8(..8)][random.usize(..4)];
    }
    if random.u8(..12) == 0 {
        copy.truncate(random.usize(..file.len()));
    }
    copy
}
