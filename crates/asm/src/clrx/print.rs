//! Prints an instruction in the dialect.

use gfxisa_core::containers::Glossary;
use gfxisa_core::tables::{
    CodedSlot, Content, ImmediateSlot, Naming, Part, Radix, Shown, Slot, SlotKind, Symbolic, Syntax,
};
use gfxisa_core::{Field, LINE_CAPACITY, Line, Machine, Number, Raw, Register, View};
use gfxisa_isa::containers::{
    CLRX_COUNTERS, CLRX_ENCODINGS, CLRX_HARDWARE_REGISTERS, CLRX_MESSAGE_OPERATIONS, CLRX_MESSAGES,
    CLRX_MODIFIERS, CLRX_OPERANDS, CLRX_REGISTERS, CLRX_VALUES,
};

use super::sheet::{Modifier, Operand, Sheet, Sheets};
use crate::mnemonic::suffixes;

/// Where the operands start.
pub const MNEMONIC_WIDTH: usize = 15;
/// A modifier of up to this many bits is decimal, whatever it is in LLVM's text.
const SMALL_FIELD: u32 = 8;

pub struct Printer<'a> {
    pub view: View,
    pub sheet: &'a Sheet,
    pub processor: u128,
    /// Stands for the branch target or the literal.
    pub symbol: Option<&'a str>,
}

impl Sheets {
    /// The text of an instruction, with `symbol` for its branch target or its literal. One with a
    /// reserved value has none.
    pub fn print(&mut self, machine: Machine, raw: &Raw, symbol: Option<&str>) -> Option<String> {
        let sheet = self.of(machine, raw.form);
        self.text(View::new(machine, raw.form, raw.words), &sheet, symbol)
    }

    /// The text of the instruction in `bytes`, if it is one that only the dialect has.
    pub fn print_loan(&mut self, machine: Machine, bytes: &[u8]) -> Option<String> {
        let loans = self.loans(machine);
        let (loan, raw) = loans.iter().find_map(|it| Some((*it, it.recognise(machine, bytes)?)))?;
        let sheet = self.for_loan(machine, loan);
        self.text(View::new(machine, raw.form, raw.words), &sheet, None)
    }

    fn text(&self, view: View, sheet: &Sheet, symbol: Option<&str>) -> Option<String> {
        let printer = Printer { view, sheet, processor: self.processor, symbol };
        let mut words = printer.modifiers()?;
        if words.is_empty() && printer.fits_shorter_form() {
            words.extend(printer.tag().map(String::from));
        }
        words.insert(0, printer.operands()?);
        words.retain(|word| !word.is_empty());
        Some(format!("{:MNEMONIC_WIDTH$} {}", sheet.mnemonic, words.join(" ")).trim_end().into())
    }
}

fn text_of(print: impl FnOnce(&mut Line<'_>)) -> String {
    let mut buffer = [0; LINE_CAPACITY];
    let mut line = Line::new(&mut buffer);
    print(&mut line);
    line.as_str().into()
}

/// LLVM's text, unless it is that of a reserved value.
fn known(text: String) -> Option<String> {
    (!text.contains("reserved(")).then_some(text)
}

impl Printer<'_> {
    fn signs(&self, operand: &Operand) -> [bool; 3] {
        operand.signs.map(|bit| bit.is_some_and(|bit| Field::bit(bit).get(&self.view.words) != 0))
    }

    /// The modifiers that are shown, and the unused fields that are set.
    pub fn modifiers(&self) -> Option<Vec<String>> {
        let words = &self.view.words;
        let is_shown = |modifier: &&Modifier| match modifier.shown {
            Shown::IfSet => modifier.field().get(words) != modifier.default,
            Shown::Always | Shown::Required => true,
            Shown::Never => false,
        };
        let unused = self.sheet.unused.iter().map(|(name, field)| (name, field.get(words)));
        let unused = unused.filter(|it| it.1 != 0).map(|(name, bits)| format!("{name}={bits:#x}"));
        let shown = self.sheet.modifiers.iter().filter(is_shown).map(|it| self.modifier(it));
        shown.chain(unused.map(Some)).collect()
    }

    /// The word that asks for its encoding.
    pub fn tag(&self) -> Option<&'static str> {
        let lent = self.sheet.loan.and_then(|loan| loan.suffix(self.view.machine));
        let mut tags = suffixes(self.view.machine.tables, self.view.form).chain(lent);
        tags.find_map(|suffix| CLRX_ENCODINGS.word(suffix, self.processor))
    }

    /// The operation's forms in other encodings that the assembler tries earlier.
    pub fn shorter_forms(&self) -> impl Iterator<Item = View> {
        let View { machine, form: own, words, .. } = self.view;
        let forms = machine.forms_of(self.view.mnemonic().operation);
        let earlier = forms.take_while(move |&(_, form)| !std::ptr::eq(form, own));
        earlier
            .filter(move |(_, form)| {
                suffixes(machine.tables, form).ne(suffixes(machine.tables, own))
            })
            .map(move |(row, _)| View::new(machine, row, words))
    }

    /// Whether the operands alone would give one of those.
    fn fits_shorter_form(&self) -> bool {
        let operands = &self.sheet.operands;
        if self.sheet.loan.is_some_and(|loan| loan.own.is_some()) {
            return operands.iter().all(|it| self.signs(it) == [false; 3]);
        }
        self.shorter_forms()
            .any(|it| operands.iter().zip(it.operands()).all(|(own, other)| self.fits(own, other)))
    }

    /// Whether the slot `other` would take an operand's text.
    pub fn fits(&self, own: &Operand, other: &Slot) -> bool {
        let Some((slot, other)) = own.slot.coded().zip(other.coded()) else { return true };
        let (reading, [neg, abs, sext]) = (self.view.read(slot), self.signs(own));
        let takes_value = match other.field.width() {
            0 => reading.code == other.base,
            _ => other.accepts >> reading.bank.file & 1 != 0,
        };
        (other.extras.unwrap_or_default().neg.is_some() || !neg && !abs) && !sext && takes_value
    }

    /// Whether the text leaves an operand out.
    pub fn vanishes(&self, Operand { slot, .. }: &Operand) -> bool {
        (slot.listed || slot.optional && slot.coded().is_none()) && self.view.is_absent(slot)
    }

    fn operands(&self) -> Option<String> {
        let mut texts = Vec::new();
        for run in self.sheet.operands.chunk_by(|a, b| a.slot.listed && b.slot.listed) {
            let shown = run.iter().filter(|operand| !self.vanishes(operand));
            let mut parts: Vec<String> = shown.map(|it| self.operand(it)).collect::<Option<_>>()?;
            match run[0].slot.listed {
                true => texts.push(format!("[{}]", parts.join(","))),
                false => texts.append(&mut parts),
            }
        }
        Some(texts.join(", "))
    }

    pub fn operand(&self, operand: &Operand) -> Option<String> {
        let slot = match &operand.slot.kind {
            SlotKind::Coded(slot) => slot,
            SlotKind::Immediate(slot) => return self.immediate(operand, slot),
        };
        let (text, [neg, abs, sext]) = (self.value(operand, slot)?, self.signs(operand));
        let text = if abs { format!("abs({text})") } else { text };
        let text = if neg { format!("-{text}") } else { text };
        Some(if sext { format!("sext({text})") } else { text })
    }

    fn value(&self, operand: &Operand, slot: &CodedSlot) -> Option<String> {
        let (view, tables) = (&self.view, self.view.machine.tables);
        let (reading, count) = (view.read(slot), self.sheet.count(view, operand, slot));
        Some(match (reading.bank.content, reading.inline_value()) {
            _ if count == 0 || reading.count == 0 && view.quantity(slot.registers) != 0 => {
                "off".into()
            }
            (Content::Registers, _) => {
                let (file, index) = (reading.bank.file, reading.index());
                let is_single = tables.files[usize::from(file)].naming == Naming::Single;
                let count = if is_single { 1 } else { count };
                let name = text_of(|line| {
                    line.register(tables, Register { file, index, count, half: None })
                });
                let role = tables.str(tables.roles[operand.slot.role as usize]);
                let key = || format!("{}.{role}.{name}", self.sheet.format);
                let own = is_single.then(|| CLRX_OPERANDS.word(&key(), self.processor)).flatten();
                own.or(CLRX_REGISTERS.word(&name, self.processor)).map_or(name, String::from)
            }
            (Content::Float(text, ..), _) => tables.str(text).into(),
            (_, Some(Number::Integer(value))) => value.to_string(),
            (Content::Literal, _) => self.literal(slot),
            _ => return None,
        })
    }

    fn literal(&self, slot: &CodedSlot) -> String {
        let word = self.view.literal();
        match self.symbol {
            Some(symbol) => symbol.into(),
            None if slot.constant.is_none()
                && is_inline(self.view.machine, (word as i32).into()) =>
            {
                format!("lit({})", word as i32)
            }
            None => format!("{word:#x}"),
        }
    }

    fn immediate(&self, operand: &Operand, slot: &ImmediateSlot) -> Option<String> {
        let tables = self.view.machine.tables;
        let value = slot.field.get(&self.view.words);
        let (text, parts) = match slot.spellings.of(tables.spellings).first()?.syntax {
            Syntax::Branch => return self.symbol.map(String::from),
            Syntax::Named(..) | Syntax::Symbolic(Symbolic::Attribute, ..) => {
                return known(text_of(|line| self.view.print_operand(line, operand.slot)));
            }
            Syntax::Symbolic(kind, call, parts) => {
                let parts = parts.of(tables.parts);
                (self.symbolic(kind, tables.str(call), parts, value), parts)
            }
            _ if slot.field.width() == u32::BITS && self.fits_narrower_field(operand, value) => {
                return Some(format!("lit({value})"));
            }
            _ => (None, &[][..]),
        };
        let stray = parts.iter().fold(value, |rest, part| part.field.insert(rest, 0));
        Some(match text {
            Some(text) if stray == 0 => text,
            Some(text) => format!("{text} :{value:#x}"),
            None => format!("{value:#x}"),
        })
    }

    /// Whether another form would take this value of an immediate without a literal.
    fn fits_narrower_field(&self, operand: &Operand, value: u32) -> bool {
        let machine = self.view.machine;
        let forms = machine.forms_of(self.view.mnemonic().operation);
        let mut slots =
            forms.flat_map(|(row, _)| View::new(machine, row, self.view.words).operands());
        slots.any(|other| {
            matches!(&other.kind, SlotKind::Immediate(it)
                if other.role == operand.slot.role && (value..u32::MAX).contains(&it.field.max()))
        })
    }

    fn symbolic(&self, kind: Symbolic, call: &str, parts: &[Part], value: u32) -> Option<String> {
        let number = |part: &Part| part.field.extract(value) + u32::from(part.bias);
        let name = |names: &Glossary, part: &Part| {
            let digits = number(part).to_string();
            names.word(&digits, self.processor).map_or(format!("@{digits}"), String::from)
        };
        match (kind, parts) {
            (Symbolic::Counters, _) => {
                let is_given = |part: &&Part| part.field.extract(value) != part.default;
                let all = !parts.iter().any(|part| is_given(&part));
                let counter = |part: &Part| {
                    let name = CLRX_COUNTERS
                        .word(self.view.machine.tables.str(part.name), self.processor)?;
                    Some(format!("{name}({})", number(part)))
                };
                let shown = parts.iter().filter(|part| all || is_given(part));
                Some(shown.map(counter).collect::<Option<Vec<_>>>()?.join(" & "))
            }
            (Symbolic::Arguments, [id, offset, size]) => {
                let id = name(&CLRX_HARDWARE_REGISTERS, id);
                Some(format!("{call}({id}, {}, {})", number(offset), number(size)))
            }
            (Symbolic::Message, [message, operation, stream]) => {
                let mut arguments = vec![name(&CLRX_MESSAGES, message)];
                let all = self.view.machine.tables.names;
                let own = message.names.of(all).iter().filter(|it| it.value == number(message));
                // Only the geometry shader's operations go on to a stream.
                let is_geometric = own.flat_map(|it| it.next.of(all)).any(|it| !it.next.is_empty());
                let has_stream = number(operation) != 0 || number(stream) != 0;
                if has_stream || is_geometric || arguments[0].starts_with('@') {
                    arguments.push(name(&CLRX_MESSAGE_OPERATIONS, operation));
                }
                arguments.extend(has_stream.then(|| number(stream).to_string()));
                Some(format!("{call}({})", arguments.join(", ")))
            }
            _ => None,
        }
    }

    fn modifier(&self, modifier: &Modifier) -> Option<String> {
        let tables = self.view.machine.tables;
        let text = known(text_of(|line| self.view.print_modifier(line, &modifier.slot)))?;
        let renamed = |key: &str| CLRX_MODIFIERS.word(key, self.processor);
        let Some((keyword, value)) = text.split_once(':').filter(|_| renamed(&text).is_none())
        else {
            return Some(renamed(&text).map_or(text.clone(), String::from));
        };
        let mut spellings = modifier.slot.immediate.spellings.of(tables.spellings).iter();
        let syntax = spellings.find(|it| tables.str(it.keyword) == keyword)?.syntax;
        let keyword = renamed(&format!("{}.{keyword}", self.sheet.format)).unwrap_or(keyword);
        let bits = modifier.field().get(&self.view.words);
        let name = |text: &str, prefix: &str| {
            let name = text.strip_prefix(prefix)?;
            Some(CLRX_VALUES.word(name, self.processor).map_or(name.to_lowercase(), String::from))
        };
        let value = match syntax {
            Syntax::Number(number) if number.max == 1 => return Some(keyword.into()),
            Syntax::Number(number) if number.radix == Radix::Decimal => value.into(),
            Syntax::Number(_) if modifier.field().width() > SMALL_FIELD => format!("{bits:#x}"),
            Syntax::List(_) => value.into(),
            Syntax::Named(prefix, _) => name(value, tables.str(prefix))?,
            Syntax::Symbolic(Symbolic::BufferFormat, _, parts) if parts.range().len() == 2 => {
                let item = |text| {
                    parts.of(tables.parts).iter().find_map(|it| name(text, tables.str(it.name)))
                };
                let items = value.trim_matches(['[', ']']).split(',').map(item);
                format!("[{}]", items.collect::<Option<Vec<_>>>()?.join(","))
            }
            _ => bits.to_string(),
        };
        Some(format!("{keyword}:{value}"))
    }
}

/// Whether an inline constant is this integer.
pub fn is_inline(machine: Machine, number: i64) -> bool {
    machine.constants().any(|bank| match bank.content {
        Content::Integers(first, step) => {
            let index = number.saturating_sub(first.into()).saturating_mul(step.into());
            (0..bank.count.into()).contains(&index)
        }
        _ => false,
    })
}
