//! Finds each use of an address, and gives it a label, so that it still holds when the code has moved.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use gfxisa_isa::{Isa, internal};
use gfxisa_object::elf::{Elf, Fixup, Locator, Place, Referent, Relocation, abi};
use gfxisa_object::hsa::descriptor::ENTRY;
use gfxisa_object::hsa::site::{DESCRIPTOR_SUFFIX, Site};
use thin_vec::{ThinVec, thin_vec};

use super::ObjectListing;
use super::addresses::{Sum, Tracker};
use super::interest::{Interest, Interests};
use super::marks::{Mark, Marks};
use super::names::Names;
use super::parts::{Kind, Part, Parts};
use super::pieces::{Decoded, pieces};
use super::placed::Placed;
use super::statements::{Anchor, Role, Statement};
use crate::program::names_symbol;

const WORD: usize = size_of::<u32>();

/// Everything that holds an address.
pub struct References<'a> {
    pub elf: &'a Elf,
    pub kernels: &'a [Site],
    pub names: &'a Names<'a>,
    pub marks: Marks<'a>,
    /// That of a linked file. It knows no empty section, since no address means one.
    pub locator: Option<Locator>,
    /// A branch needs none, since its own bits say all.
    pub statements: Placed<Statement>,
    /// For the kernels whose descriptors can be listed by field, the symbol of the code.
    pub entries: HashMap<usize, usize>,
    /// The code that an `.include` stands for.
    pub left_out: Option<Range<Place>>,
    /// The places in that to which other loaded bytes refer.
    pub needed: HashSet<Place>,
    /// The code's pieces, which fall out of the search for its addresses.
    pub decoded: Decoded,
    /// For each fixup of each section, whether a statement stands for it.
    is_covered: Vec<ThinVec<bool>>,
}

impl<'a> References<'a> {
    pub fn new(
        listing: &'a ObjectListing,
        names: &'a Names<'a>,
        parts: &Parts,
        left_out: Option<Range<Place>>,
    ) -> Self {
        let elf = &listing.elf;
        let mut this = Self {
            elf,
            kernels: &listing.kernels,
            names,
            marks: Marks::new(elf, names),
            locator: elf.header.is_linked().then(|| Locator::of_size(elf, 1)),
            statements: Placed::new(),
            entries: HashMap::default(),
            left_out,
            needed: HashSet::default(),
            decoded: Decoded::default(),
            is_covered: elf.sections.iter().map(|it| thin_vec![false; it.fixups.len()]).collect(),
        };
        let mut interests = Interests::default();
        for part in &parts.0 {
            this.decoded.begin_part();
            match part.kind {
                Kind::Code(wave) => this.in_code(part, listing.isa(wave), &mut interests),
                Kind::Record(kernel) => this.in_record(part, kernel as usize),
                Kind::Data | Kind::Notes => this.in_data(part),
            }
        }
        for (section, is_covered) in std::mem::take(&mut this.is_covered).into_iter().enumerate() {
            for index in (0..is_covered.len()).filter(|&index| !is_covered[index]) {
                this.as_directive(section, index);
            }
        }
        if let Some(entry) = elf.layout.as_ref().and_then(|layout| layout.entry) {
            this.marks.add_label(entry);
        }
        this.marks.all.sort();
        this.statements.sort();
        this
    }

    /// Notes that the bytes at `user` name `anchor`.
    fn note(&mut self, user: Place, anchor: Anchor) {
        let Anchor::At(target, symbol) = anchor else { return };
        if symbol.is_none() {
            self.marks.add_label(target);
        }
        let leads_in = |code: &Range<Place>| code.contains(&target) && !code.contains(&user);
        if self.left_out.as_ref().is_some_and(leads_in)
            && self.elf.sections[user.section].has(abi::SHF_ALLOC)
        {
            self.needed.insert(target);
        }
    }

    fn as_directive(&mut self, section: usize, index: usize) {
        let fixup = self.elf.sections[section].fixups.at(index);
        let place = Place { section, offset: fixup.offset as i64 };
        if let Referent::Section(section) = fixup.referent {
            self.note(place, Anchor::At(Place { section, offset: fixup.addend }, None));
        }
        self.marks.all.insert(place, Mark::Relocation(index as u32));
    }

    fn in_data(&mut self, part: &Part) {
        let mut free = part.bytes.start;
        for fixup in self.elf.sections[part.section].fixups_in(free as u64, part.bytes.len() as u64)
        {
            let (start, size) = (fixup.offset as usize, fixup.kind.size());
            let place = part.place(start);
            if free <= start
                && start + size <= part.bytes.end
                && self.data_suffix(fixup.kind).is_some()
                && let Some((index, _)) = self.lone_fixup(place, size)
                && let Some((anchor, _)) = self.subject(fixup, 0)
            {
                self.note(place, anchor);
                self.statements.insert(place, Statement::Datum { size: size as u8 });
                self.is_covered[part.section][index] = true;
                free = start + size;
            }
        }
    }

    fn in_record(&mut self, part: &Part, index: usize) {
        let (elf, kernel) = (self.elf, &self.kernels[index]);
        let Some((entry, field)) =
            kernel.entry.zip(kernel.descriptor(elf).field(ENTRY)).filter(|_| !kernel.has_header())
        else {
            return;
        };
        let (within, size) = (i64::from(field.start / 8), usize::from(field.width / 8));
        let (place, fixups) = (
            kernel.place.plus(within),
            elf.sections[part.section].fixups_in(part.bytes.start as u64, part.bytes.len() as u64),
        );
        let own_name = self.names.symbol(kernel.symbol).strip_suffix(DESCRIPTOR_SUFFIX);
        let code = self
            .marks
            .symbols_at(entry)
            .find(|&symbol| Some(self.names.symbol(symbol)) == own_name);
        let code = code.filter(|_| elf.symbols.at(kernel.symbol).size == part.bytes.len() as u64);
        let is_implied = |code: usize, fixup: Fixup| {
            let is_named = names_symbol(
                elf.symbols.at(code).binding,
                &elf.sections[entry.section],
                fixup.kind,
                within,
            );
            let implied = if is_named {
                (Referent::Symbol(code), within)
            } else {
                (Referent::Section(entry.section), entry.plus(within).offset)
            };
            fixup.kind == Relocation::REL64 && (fixup.referent, fixup.addend) == implied
        };
        match (code, fixups.len(), elf.header.is_linked()) {
            (Some(code), 0, true) => drop(self.entries.insert(index, code)),
            (None, 0, true) => {
                self.note(place, self.anchor(entry));
                self.statements
                    .insert(place, Statement::Entry { size: size as u8, kernel: index as u32 });
            }
            (Some(code), 1, false)
                if let Some((number, fixup)) = self.lone_fixup(place, size)
                    && is_implied(code, fixup) =>
            {
                self.entries.insert(index, code);
                self.is_covered[part.section][number] = true;
            }
            _ => self.in_data(part),
        }
    }

    fn in_code(&mut self, part: &Part, isa: Isa, interests: &mut Interests) {
        let (section, mut tracker) = (&self.elf.sections[part.section], Tracker::default());
        let mut decoded = std::mem::take(&mut self.decoded);
        let machine = internal::machine(&isa);
        let fixups = section.fixups_in(part.bytes.start as u64, part.bytes.len() as u64);
        let mut starts = fixups.map(|fixup| fixup.offset as usize);
        let mut next = starts.next().unwrap_or(usize::MAX);
        for (offset, piece) in pieces(*machine, &section.bytes, part.bytes.clone()) {
            decoded.push(piece);
            let has_fixup = next < offset + piece.size();
            if has_fixup {
                next = starts.find(|&start| start >= offset + piece.size()).unwrap_or(usize::MAX);
            }
            let least = if tracker.is_following() {
                Interest::WritesScalars
            } else {
                Interest::NamesAddress
            };
            if !has_fixup && interests.of(machine, piece.form()) < least {
                continue;
            }
            let Some(raw) = piece.instruction(&section.bytes[offset..]) else { continue };
            let bytes = offset..offset + piece.size();
            let (place, instruction) = (part.place(bytes.start), internal::instruction(&isa, raw));
            let origin = tracker.step(bytes.start, &instruction);
            if has_fixup && bytes.len() > instruction.form().size() {
                self.relocated_literal(part, isa, bytes, origin);
            }
            if let Some(target) = self.branch_target(&isa, place, &raw) {
                self.note(place, self.anchor(target));
            }
            while let Some(sum) = tracker.sums.pop() {
                self.resolved_sum(part, isa, &sum);
            }
        }
        self.decoded = decoded;
        tracker.finish();
        tracker.sums.iter().for_each(|sum| self.resolved_sum(part, isa, sum));
    }

    /// The instruction in `bytes` may add to what the one at `origin` reads.
    fn relocated_literal(
        &mut self,
        part: &Part,
        isa: Isa,
        bytes: Range<usize>,
        origin: Option<usize>,
    ) {
        let place = part.place(bytes.start);
        let Some((index, fixup)) = self.lone_fixup(part.place(bytes.end - WORD), WORD) else {
            return;
        };
        let origin = origin.filter(|_| fixup.kind.is_relative());
        let back = origin.and_then(|origin| u32::try_from(bytes.start - origin).ok());
        if let Some((anchor, _)) = self.relocated_text(isa, place, back) {
            self.note(place, anchor);
            origin
                .into_iter()
                .for_each(|origin| self.statements.insert(part.place(origin), Statement::Origin));
            self.statements.insert(place, Statement::Relocated { back });
            self.is_covered[part.section][index] = true;
        }
    }

    /// A sum whose distance an assembler or a linker has filled in.
    fn resolved_sum(&mut self, part: &Part, isa: Isa, sum: &Sum) {
        let (origin, section) = (part.place(sum.origin), &self.elf.sections[part.section]);
        let low = if sum.subtracts { Role::Subtracted } else { Role::Low };
        let words = [(Some(sum.low), low), (sum.high.filter(|_| !sum.subtracts), Role::High)];
        let words = words
            .into_iter()
            .filter_map(|(word, role)| Some((word.filter(|word| word.is_literal)?.offset, role)));
        let is_plain = sum.low.is_literal
            && words.clone().all(|(offset, _)| {
                self.instruction_at(isa, part.place(offset)).is_some_and(|raw| {
                    section.fixups_in(offset as u64, u64::from(raw.length) * WORD as u64).len() == 0
                })
            });
        let Some(distance) = i32::try_from(sum.distance()).ok().filter(|_| is_plain) else {
            return;
        };
        let target = self.target(isa, origin, distance);
        let Some(target) = target.filter(|it| !sum.subtracts || it.section == origin.section)
        else {
            return;
        };
        self.statements.insert(origin, Statement::Origin);
        for (offset, role) in words {
            let Ok(back) = u32::try_from(offset - sum.origin) else { continue };
            self.note(part.place(offset), self.anchor(target));
            self.statements.insert(part.place(offset), Statement::Sum { back, distance, role });
        }
    }
}
