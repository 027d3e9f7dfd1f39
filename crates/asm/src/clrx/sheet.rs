//! A form as the dialect sees it. CLRX reads and prints by layout, so a form borrows the modifiers
//! that only other forms of its layout have.

use std::rc::Rc;

use foldhash::HashMap;
use gfxisa_core::containers::Glossary;
use gfxisa_core::tables::{CodedSlot, Extras, Files, ModifierSlot, Shown, Slot, Syntax};
use gfxisa_core::{Field, Machine, Run, View, Words};
use gfxisa_isa::containers::{
    CLRX_BORROWED_FILES, CLRX_BORROWED_MODIFIERS, CLRX_COUNTS, CLRX_DEFAULTS, CLRX_LENDERS,
    CLRX_MNEMONICS, CLRX_OPTIONAL, CLRX_ORDER, CLRX_UNUSED_FIELDS, CLRX_WIDENING,
};
use gfxisa_isa::{Isa, internal};

use super::loan::Loan;
use super::read::Choices;
use crate::mnemonic::Mnemonics;

/// The format whose order of modifiers holds for any that has none.
const USUAL_FORMAT: &str = "vop3";

/// The sheets of the forms met so far on one target.
pub struct Sheets {
    /// The target as a set of one, for the glossaries.
    pub processor: u128,
    pub(super) mnemonics: Mnemonics,
    /// By the mnemonic as it was written.
    pub(super) choices: HashMap<Box<str>, Rc<Choices>>,
    known: HashMap<u16, Rc<Sheet>>,
    loans: Option<Rc<[Loan]>>,
    borrowed: HashMap<Loan, Rc<Sheet>>,
}

pub struct Sheet {
    /// The form that places its operands and modifiers.
    pub form: u16,
    /// How it differs from that, if it only borrows the form.
    pub loan: Option<Loan>,
    pub mnemonic: &'static str,
    pub format: &'static str,
    pub operands: Vec<Operand>,
    /// In the order of the text.
    pub modifiers: Vec<Modifier>,
    /// The fields of operands that the form lacks, with their names.
    pub unused: Vec<(&'static str, Field)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand {
    pub slot: &'static Slot,
    /// Its place among the form's own operands, if it is one.
    pub position: Option<usize>,
    /// Whether the text may leave it out if nothing uses it, though LLVM's may not.
    pub may_be_idle: bool,
    /// The bits of `neg`, `abs` and `sext`.
    pub signs: [Option<u8>; 3],
    /// The bit of `neg` where a listing has that in a modifier's list.
    pub listed_neg: Option<u8>,
    /// The register files that only the dialect lets it name.
    further_files: Files,
    /// A borrowed flag that adds a register.
    widener: Option<Field>,
    /// The registers that the text names if not the form's, and the modifier that this takes.
    count: Option<(u8, Option<Field>)>,
}

impl Operand {
    /// The flags that change its number of registers only in the dialect.
    pub fn sizing_flags(&self) -> impl Iterator<Item = Field> {
        self.widener.into_iter().chain(self.count.and_then(|(_, flag)| flag))
    }

    /// `slot`, which is its own or stands for that, with all that the dialect lets it name.
    pub fn widened(&self, slot: &CodedSlot) -> CodedSlot {
        CodedSlot { accepts: slot.accepts | self.further_files, ..*slot }
    }
}

pub struct Modifier {
    pub name: &'static str,
    pub slot: ModifierSlot,
    /// Its bits in the form of the layout that has most. Giving it a value clears the others.
    pub whole: Field,
    pub default: u32,
    pub shown: Shown,
    /// Whether `default` is the dialect's own.
    pub is_preset: bool,
}

impl Modifier {
    pub fn field(&self) -> Field {
        self.slot.immediate.field
    }
}

impl Sheets {
    pub fn new(isa: Isa) -> Self {
        let processor = internal::processor_set(isa.target());
        let (mnemonics, choices, known, loans, borrowed) = Default::default();
        Self { processor, mnemonics, choices, known, loans, borrowed }
    }

    pub fn of(&mut self, machine: Machine, form: u16) -> Rc<Sheet> {
        let new = || Rc::new(Sheet::new(machine, form, self.processor));
        self.known.entry(form).or_insert_with(new).clone()
    }

    pub fn loans(&mut self, machine: Machine) -> Rc<[Loan]> {
        let all = || Loan::all(machine, self.processor, &mut self.mnemonics).into();
        self.loans.get_or_insert_with(all).clone()
    }

    pub fn for_loan(&mut self, machine: Machine, loan: Loan) -> Rc<Sheet> {
        let new = || Rc::new(Sheet::for_loan(machine, loan, self.processor));
        self.borrowed.entry(loan).or_insert_with(new).clone()
    }
}

fn overlaps(field: Field, bits: &Words) -> bool {
    Field(field.0, field.1, 0).get(bits) != 0
}

impl Sheet {
    fn new(machine: Machine, form: u16, processor: u128) -> Self {
        let (view, tables) = (View::new(machine, form, Words::default()), machine.tables);
        let own = tables.str(view.mnemonic().text);
        let format = tables.str(tables.format_names[view.layout.format as usize]);
        let mut sheet = Self {
            form,
            loan: None,
            mnemonic: CLRX_MNEMONICS.word(own, processor).unwrap_or(own),
            format,
            operands: Vec::new(),
            modifiers: Vec::new(),
            unused: Vec::new(),
        };
        let layout = tables.str(tables.layout_names[view.layout.name as usize]);
        let siblings = forms_in(view.machine, layout);
        let lenders = [layout, format].map(|name| CLRX_LENDERS.words(name, processor));
        let (lent, only) = match lenders.into_iter().find_map(<[_]>::split_first) {
            Some((lender, only)) => (forms_in(view.machine, lender), only),
            None => (Vec::new(), &[][..]),
        };
        let is_lent = |slot: &ModifierSlot| {
            only.is_empty()
                || only.contains(&tables.str(tables.modifier_names[slot.modifier as usize]))
        };
        let offered = siblings.iter().map(|it| (it, true)).chain(lent.iter().map(|it| (it, false)));
        let offered = offered.flat_map(|(form, is_sibling)| {
            let slots = form.modifiers().filter(move |slot| is_sibling || is_lent(slot));
            slots.map(|slot| (slot, form.operands().count()))
        });
        sheet.add_modifiers(&view, &offered.collect::<Vec<_>>(), processor);
        sheet.add_operands(&view, &siblings, processor);
        sheet
    }

    fn for_loan(machine: Machine, loan: Loan, processor: u128) -> Self {
        let mnemonic = CLRX_MNEMONICS.word(loan.name, processor).unwrap_or(loan.name);
        let lent =
            Self { mnemonic, loan: Some(loan), ..Self::new(machine, loan.lender, processor) };
        let Some(own) = loan.own else { return lent };
        let own = Self::new(machine, own, processor).operands.into_iter().map(|own| {
            let placed = lent.operands.iter().find(|it| it.slot.role == own.slot.role);
            Operand { position: own.position, ..*placed.unwrap_or(&own) }
        });
        Self { operands: own.collect(), ..lent }
    }

    /// Each of the modifiers that are `offered` comes with the number of its form's operands.
    fn add_modifiers(
        &mut self,
        view: &View,
        offered: &[(&'static ModifierSlot, usize)],
        processor: u128,
    ) {
        let tables = view.machine.tables;
        let mut taken = view.signature.idle.map(|bits| !bits);
        let own = view.modifiers().copied().chain(borrowed_modifiers(view, self.format, processor));
        let mut slots: Vec<(ModifierSlot, Shown)> = own.map(|it| (it, it.shown)).collect();
        let operands = view.operands().count();
        for &(slot, count) in offered.iter().filter(|(slot, _)| slot.shown != Shown::Never) {
            // A list has an item for each operand.
            let spellings = slot.immediate.spellings.of(tables.spellings);
            let fits = !matches!(spellings[0].syntax, Syntax::List(_)) || count == operands;
            let is_new = slots.iter().all(|(own, _)| own.modifier != slot.modifier);
            if fits && is_new && !overlaps(slot.immediate.field, &taken) {
                slot.immediate.field.mark(&mut taken);
                slots.push((*slot, Shown::IfSet));
            }
        }
        // Where a list says what an operand's own signs would, CLRX has the list.
        for &(slot, _) in offered.iter().filter(|&&(_, count)| count == operands) {
            let is_new = slots.iter().all(|(own, _)| own.modifier != slot.modifier);
            if is_new && overlaps(slot.immediate.field, &sign_bits(view)) {
                slots.push((*slot, Shown::IfSet));
            }
        }
        self.modifiers.extend(slots.into_iter().map(|(slot, shown)| {
            let (name, field) =
                (tables.str(tables.modifier_names[slot.modifier as usize]), slot.immediate.field);
            let preset = CLRX_DEFAULTS.word(name, processor).and_then(|it| it.parse::<u32>().ok());
            let default = preset.map_or(field.get(&view.signature.template), |it| it & field.max());
            let shown =
                if preset.is_some() && shown == Shown::Always { Shown::IfSet } else { shown };
            let alike =
                offered.iter().filter(|it| preset.is_some() && it.0.modifier == slot.modifier);
            let whole = alike.map(|it| it.0.immediate.field).max_by_key(|it| it.width());
            Modifier {
                name,
                slot,
                whole: whole.unwrap_or(field),
                default,
                shown,
                is_preset: preset.is_some(),
            }
        }));
        let order = match CLRX_ORDER.words(self.format, processor) {
            [] => CLRX_ORDER.words(USUAL_FORMAT, processor),
            own => own,
        };
        self.modifiers.sort_by_key(|it| order.iter().position(|&name| name == it.name));
    }

    fn add_operands(&mut self, view: &View, siblings: &[View], processor: u128) {
        let tables = view.machine.tables;
        let role = |slot: &Slot| tables.str(tables.roles[slot.role as usize]);
        let entry = |glossary: &Glossary, owner: &str, slot: &Slot| {
            Some(glossary.words(&format!("{owner}.{}", role(slot)), processor))
                .filter(|it| !it.is_empty())
        };
        let others = || siblings.iter().flat_map(View::operands);
        let mut listed = Words::default();
        self.modifiers.iter().for_each(|modifier| modifier.field().mark(&mut listed));
        let operand = |slot: &'static Slot, position: Option<usize>| {
            let alike = others().filter(|other| other.role == slot.role);
            let extras = [slot].into_iter().chain(alike).filter_map(|it| it.coded()?.extras);
            let bit = |pick: fn(&Extras) -> Option<u8>| {
                extras.clone().find_map(|it| pick(&it)).filter(|_| slot.coded().is_some())
            };
            let is_listed = |&bit: &u8| overlaps(Field::bit(bit), &listed);
            let sign = |pick| bit(pick).filter(|bit| !is_listed(bit));
            let widener = entry(&CLRX_WIDENING, self.format, slot).and_then(|words| {
                let flag = self.modifiers.iter().find(|it| it.name == words[0])?;
                view.modifiers().all(|own| own.modifier != flag.slot.modifier).then(|| flag.field())
            });
            let words = entry(&CLRX_COUNTS, tables.str(view.mnemonic().text), slot)
                .or_else(|| entry(&CLRX_COUNTS, self.format, slot));
            let count = words.and_then(|words| {
                let condition = match words.get(1) {
                    Some(&name) => Some(self.modifiers.iter().find(|it| it.name == name)?.field()),
                    None => None,
                };
                Some((words[0].parse().ok()?, condition))
            });
            let names = entry(&CLRX_BORROWED_FILES, tables.str(view.mnemonic().text), slot);
            let rows = names.unwrap_or_default().iter().filter_map(|&name| {
                tables.files.iter().position(|file| tables.str(file.name) == name)
            });
            Operand {
                slot,
                position,
                further_files: rows.map(|row| 1 << row).sum(),
                may_be_idle: CLRX_OPTIONAL.words(self.format, processor).contains(&role(slot)),
                signs: [sign(|it| it.neg), sign(|it| it.abs), sign(|it| it.sext)],
                listed_neg: bit(|it| it.neg).filter(is_listed),
                widener,
                count,
            }
        };
        let mut operands: Vec<Operand> = view
            .operands()
            .enumerate()
            .map(|(position, slot)| operand(slot, Some(position)))
            .collect();
        let (mut taken, mut unused) = (view.signature.idle.map(|bits| !bits), Vec::new());
        let layout = tables.str(tables.layout_names[view.layout.name as usize]);
        for (slot, coded) in others().filter_map(|slot| Some((slot, slot.coded()?))) {
            let is_stand_in = entry(&CLRX_COUNTS, tables.str(view.mnemonic().text), slot).is_some();
            let name = entry(&CLRX_UNUSED_FIELDS, layout, slot).map(|words| words[0]);
            match name {
                _ if coded.field.width() == 0 || overlaps(coded.field, &taken) => continue,
                _ if is_stand_in => operands.insert(0, operand(slot, None)),
                Some(name) => unused.push((format!("{layout}.{}", role(slot)), name, coded.field)),
                None => continue,
            }
            coded.field.mark(&mut taken);
        }
        unused.sort_by_key(|(key, ..)| {
            CLRX_UNUSED_FIELDS.on(processor).position(|(own, _)| own == key)
        });
        self.unused = unused.into_iter().map(|(_, name, field)| (name, field)).collect();
        self.operands = operands;
    }

    /// How many registers the text names for an operand. One that a flag has turned off is still there.
    pub fn count(&self, view: &View, operand: &Operand, slot: &CodedSlot) -> u8 {
        let toggled = |modifier: &Modifier| {
            let mut words = view.words;
            modifier.field().set(&mut words, modifier.field().get(&view.words) ^ 1);
            view.machine.quantity(slot.registers, &words)
        };
        let count = match (operand.count, view.quantity(slot.registers)) {
            (Some((count, flag)), _) if flag.is_none_or(|it| it.get(&view.words) != 0) => count,
            (_, 0) => {
                let flags = self.modifiers.iter().filter(|it| it.field().width() == 1);
                flags.map(toggled).find(|&count| count != 0).unwrap_or(0)
            }
            (_, count) => count,
        };
        count + operand.widener.map_or(0, |flag| flag.get(&view.words) as u8)
    }
}

/// The modifiers that only the dialect has in a form. Each is written as one of its name and width.
fn borrowed_modifiers(view: &View, format: &str, processor: u128) -> Vec<ModifierSlot> {
    let tables = view.machine.tables;
    let slot = |(key, words): (&str, &[&str])| {
        let owners = [format, tables.str(view.mnemonic().text)];
        let (_, name) = key.split_once('.').filter(|(owner, _)| owners.contains(owner))?;
        let run = Run(words.first()?.parse().ok()?, words.get(1)?.parse().ok()?);
        let mut slot = *tables.modifiers.iter().find(|it| {
            tables.str(tables.modifier_names[it.modifier as usize]) == name
                && (it.immediate.field.width(), it.shown) == (run.width(), Shown::IfSet)
        })?;
        slot.immediate.field = Field(run, Default::default(), 0);
        Some(slot)
    };
    CLRX_BORROWED_MODIFIERS.on(processor).filter_map(slot).collect()
}

/// The forms in a layout.
pub(super) fn rows_in(machine: Machine, layout: &str) -> impl Iterator<Item = u16> + use<> {
    let tables = machine.tables;
    let name = tables.layout_names.iter().position(|&name| tables.str(name) == layout);
    (0..name.map_or(0, |_| tables.forms.len() as u16)).filter(move |&row| {
        let form = &tables.forms[usize::from(row)];
        machine.is_among(form.profiles())
            && Some(tables.layouts[form.layout()].name as usize) == name
    })
}

/// One form for each signature in a layout.
fn forms_in(machine: Machine, layout: &str) -> Vec<View> {
    let (tables, mut rows) = (machine.tables, rows_in(machine, layout).collect::<Vec<_>>());
    rows.sort_by_key(|&row| tables.forms[usize::from(row)].signature());
    rows.dedup_by_key(|row| tables.forms[usize::from(*row)].signature());
    rows.into_iter().map(|row| View::new(machine, row, Words::default())).collect()
}

fn sign_bits(view: &View) -> Words {
    let mut bits = Words::default();
    for extras in view.operands().filter_map(|slot| slot.coded()?.extras) {
        [extras.neg, extras.abs]
            .into_iter()
            .flatten()
            .for_each(|bit| Field::bit(bit).mark(&mut bits));
    }
    bits
}
