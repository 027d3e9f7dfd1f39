//! Finds the lines of bare code that branches lead to.

use gfxisa_core::{Flow, Machine, Raw, View};

use super::pieces::{Piece, pieces};

const WORD: usize = size_of::<u32>();

pub struct Outline {
    pub pieces: Vec<Piece>,
    labels: WordSet,
}

impl Outline {
    pub fn new(machine: &Machine, code: &[u8], with_labels: bool) -> Self {
        let (mut starts, mut labels) = (WordSet::new(code), WordSet::new(code));
        let mut all = Vec::with_capacity(code.len().div_ceil(WORD));
        for (offset, piece) in pieces(*machine, code, 0..code.len()) {
            if with_labels && let Some(target) = branch_of(machine, piece, code, offset) {
                labels.insert(target);
            }
            starts.insert(offset);
            all.push(piece);
        }
        starts.insert(code.len());
        labels.0.iter_mut().zip(starts.0).for_each(|(label, start)| *label &= start);
        Self { pieces: all, labels }
    }

    /// The offsets that have a label, in order.
    pub fn labels(&self) -> impl Iterator<Item = usize> {
        self.labels.0.iter().enumerate().flat_map(|(index, &bits)| {
            let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
            let own = rests.take_while(|&rest| rest != 0).map(|it| it.trailing_zeros() as usize);
            own.map(move |bit| (64 * index + bit) * WORD)
        })
    }

    /// Whether a line starts here, or the code ends, and a branch leads here.
    #[inline]
    fn has_label(&self, offset: usize) -> bool {
        self.labels.has(offset)
    }

    /// Where the instruction at `offset` branches to, if there is a label.
    #[inline]
    pub fn labelled_target(&self, machine: &Machine, raw: &Raw, offset: usize) -> Option<usize> {
        branch_target(machine, raw, offset).filter(|&target| self.has_label(target))
    }
}

#[inline]
pub fn may_branch(machine: &Machine, form: u16) -> bool {
    let form = machine.tables.forms.get(usize::from(form));
    form.is_some_and(|form| machine.tables.signatures[form.signature()].flow != Flow::Next)
}

/// Where the piece at `offset` of `code` branches to.
#[inline]
pub fn branch_of(machine: &Machine, piece: Piece, code: &[u8], offset: usize) -> Option<usize> {
    let raw = may_branch(machine, piece.form()).then(|| piece.instruction(&code[offset..]))??;
    branch_target(machine, &raw, offset)
}

#[inline]
pub fn branch_target(machine: &Machine, raw: &Raw, offset: usize) -> Option<usize> {
    if !may_branch(machine, raw.form) {
        return None;
    }
    let words = View::new(*machine, raw.form, raw.words).branch_distance()? + i64::from(raw.length);
    offset.checked_add_signed(isize::try_from(words).ok()? * WORD as isize)
}

/// A bit for each word of some code, and one for its end.
struct WordSet(Vec<u64>);

impl WordSet {
    fn new(code: &[u8]) -> Self {
        Self(vec![0; code.len() / WORD / 64 + 1])
    }

    #[inline]
    fn insert(&mut self, offset: usize) {
        if let Some(bits) = self.0.get_mut(offset / WORD / 64) {
            *bits |= 1 << (offset / WORD % 64);
        }
    }

    #[inline]
    fn has(&self, offset: usize) -> bool {
        let bits = self.0.get(offset / WORD / 64);
        bits.is_some_and(|bits| bits >> (offset / WORD % 64) & 1 != 0)
            && offset.is_multiple_of(WORD)
    }
}
