//! Every directive, with what reads it.

use std::sync::LazyLock;

use foldhash::HashMap;

use gfxisa_isa::WaveSize;

use gfxisa_object::compact::Paged;

use super::conditions::{Next, Test};
use super::data::Alignment;
use super::{Done, Program, Reader, Stop, clrx, layout, sections};
use crate::failure::{Failure, Problem};
use crate::symbols::{Binding, Visibility};

pub type Handler = fn(&mut Program<'_>, &mut Reader<'_>) -> Done;

/// Each kind of conditional, with its test and the outcome that takes its first branch.
const CONDITIONS: [(&str, Test, bool); 24] = [
    (".if", Test::Number(|number| number != 0), true),
    (".ifne", Test::Number(|number| number != 0), true),
    (".ifeq", Test::Number(|number| number == 0), true),
    (".ifge", Test::Number(|number| number >= 0), true),
    (".ifgt", Test::Number(|number| number > 0), true),
    (".ifle", Test::Number(|number| number <= 0), true),
    (".iflt", Test::Number(|number| number < 0), true),
    (".ifdef", Test::Defined, true),
    (".ifndef", Test::Defined, false),
    (".ifnotdef", Test::Defined, false),
    (".ifb", Test::Blank, true),
    (".ifnb", Test::Blank, false),
    (".ifc", Test::Same, true),
    (".ifnc", Test::Same, false),
    (".ifeqs", Test::SameString, true),
    (".ifnes", Test::SameString, false),
    (".if64", Test::Setup(|it, _| Ok(it.setup.is_64bit)), true),
    (".if32", Test::Setup(|it, _| Ok(it.setup.is_64bit)), false),
    (".iffmt", Test::Setup(|it, text| it.is_format(text)), true),
    (".ifnfmt", Test::Setup(|it, text| it.is_format(text)), false),
    (".ifgpu", Test::Setup(|it, text| it.is_device(text)), true),
    (".ifngpu", Test::Setup(|it, text| it.is_device(text)), false),
    (".ifarch", Test::Setup(|it, text| it.is_architecture(text)), true),
    (".ifnarch", Test::Setup(|it, text| it.is_architecture(text)), false),
];

#[rustfmt::skip]
const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".long", ".int", ".4byte"], |it, text| it.integers(text, 4)),
    (&[".byte"], |it, text| it.integers(text, 1)),
    (&[".short", ".2byte", ".value"], |it, text| it.integers(text, 2)),
    (&[".quad", ".8byte"], |it, text| it.integers(text, 8)),
    (&[".endif"], |_, text| Program::end_condition(text)),
    (&[".else"], |it, text| it.other_branch(text, Next::Else)),
    (&[".set", ".equ"], |it, text| it.set(text, false)),
    (&[".equiv"], |it, text| it.set(text, true)),

    (&[".macro"], |it, text| it.define_macro(text)),
    (&[".purgem"], |it, text| it.purge_macro(text)),
    (&[".exitm"], |it, text| it.exit_macro(text)),
    (&[".altmacro"], |it, _| it.alternate_macros(true)),
    (&[".noaltmacro"], |it, _| it.alternate_macros(false)),
    (&[".rept", ".rep"], |it, text| it.repeat(text)),
    (&[".irp"], |it, text| it.repeat_over(text, false)),
    (&[".irpc"], |it, text| it.repeat_over(text, true)),
    (&[".endm", ".endmacro", ".endr", ".end_amdgpu_metadata", ".end_amd_amdgpu_hsa_metadata"], |_, text| text.refuse("nothing is open for this to close")),
    (&[".include"], |it, text| it.include(text)),
    (&[".incbin"], |it, text| it.include_bytes(text)),
    (&[".error", ".err"], |_, text| message(text).and_then(|message| text.refuse(message))),
    (&[".warning", ".print"], |it, text| message(text).map(|message| it.reports.warn(text.head_site(), message))),
    (&[".end"], |it, _| it.end()),

    (&[".float", ".single"], |it, text| it.floats(text, false)),
    (&[".double"], |it, text| it.floats(text, true)),
    (&[".ascii"], |it, text| it.strings(text, b"")),
    (&[".asciz", ".string"], |it, text| it.strings(text, b"\0")),
    (&[".uleb128"], |it, text| it.septets(text, false)),
    (&[".sleb128"], |it, text| it.septets(text, true)),
    (&[".zero", ".space", ".skip"], |it, text| it.space(text)),
    (&[".fill"], |it, text| it.fill(text)),
    (&[".org"], |it, text| it.origin(text)),
    (&[".p2align"], |it, text| it.align(text, Alignment::Power, 1)),
    (&[".p2alignw"], |it, text| it.align(text, Alignment::Power, 2)),
    (&[".p2alignl"], |it, text| it.align(text, Alignment::Power, 4)),
    (&[".balign", ".align"], |it, text| it.align(text, Alignment::Bytes, 1)),
    (&[".balignw"], |it, text| it.align(text, Alignment::Bytes, 2)),
    (&[".balignl"], |it, text| it.align(text, Alignment::Bytes, 4)),
    (&[".reloc"], |it, text| it.relocation(text)),

    (&[".section"], |it, text| it.section(text)),
    (&[".pushsection"], |it, text| it.push_section(text)),
    (&[".popsection"], |it, text| it.pop_section(text)),
    (&[".previous"], |it, _| it.previous_section()),
    (&[".text"], |it, _| it.named_section(".text")),
    (&[".rodata"], |it, _| it.named_section(".rodata")),
    (&[".data"], |it, _| it.named_section(".data")),
    (&[".bss"], |it, _| it.named_section(".bss")),

    (&[".globl", ".global"], |it, text| it.bind(text, Binding::Global)),
    (&[".weak"], |it, text| it.bind(text, Binding::Weak)),
    (&[".local"], |it, text| it.bind(text, Binding::Local)),
    (&[".hidden"], |it, text| it.show(text, Visibility::Hidden)),
    (&[".internal"], |it, text| it.show(text, Visibility::Internal)),
    (&[".protected"], |it, text| it.show(text, Visibility::Protected)),
    (&[".type"], |it, text| it.symbol_type(text)),
    (&[".size"], |it, text| it.size(text)),
    (&[".comm"], |it, text| it.common(text, Binding::Global)),
    (&[".lcomm"], |it, text| it.common(text, Binding::Local)),
    (&[".amdgpu_lds"], |it, text| it.local_memory_variable(text)),
    (&[".extern"], |_, text| text.each(|text| Ok(text.cursor.name().map(drop)?))),
    (&[".ident"], |it, text| it.identify(text)),
    (&[".addrsig"], |it, text| it.significant(text)),
    (&[".addrsig_sym"], |it, text| it.significant(text)),
    (&[".file"], |it, text| it.source_file(text)),
    (&[".loc", ".loc_label"], |it, text| it.debug_information(text)),

    (&[".amdgcn_target"], |it, text| it.target(text)),
    (&[".amdhsa_code_object_version"], |it, text| it.version(text)),
    (&[".wave32"], |it, text| it.wave_size(text, WaveSize::W32)),
    (&[".wave64"], |it, text| it.wave_size(text, WaveSize::W64)),
    (&[".amdhsa_kernel"], |it, text| it.begin_descriptor(text)),
    (&[".amd_kernel_code_t"], |it, text| it.begin_header(text)),
    (&[".end_amdhsa_kernel", ".end_amd_kernel_code_t"], |it, text| it.end_kernel(text)),
    (&[".amdgpu_metadata"], |it, text| it.metadata(text)),
    (&[".amd_amdgpu_hsa_metadata"], |it, text| it.old_metadata(text)),
    (&[".hsa_code_object_version"], |it, text| it.version_note(text)),
    (&[".hsa_code_object_isa"], |it, text| it.isa_note(text)),
    (&[".amd_amdgpu_isa"], |it, text| it.isa_name_note(text)),
    (&[".amdgpu_hsa_kernel"], |it, text| it.old_kernel_symbol(text)),
];

/// The handler of the directive `word` in a table.
pub fn find(table: &[(&[&str], Handler)], word: &str) -> Option<Handler> {
    let is_it = |name: &&str| name.eq_ignore_ascii_case(word);
    table.iter().find(|(names, _)| names.iter().any(is_it)).map(|&(_, handler)| handler)
}

/// That of one of [`DIRECTIVES`]. Most are written in small letters, and need no search.
fn own_handler(word: &str) -> Option<Handler> {
    static BY_NAME: LazyLock<HashMap<&str, Handler>> = LazyLock::new(|| {
        DIRECTIVES
            .iter()
            .flat_map(|&(names, it)| names.iter().map(move |&name| (name, it)))
            .collect()
    });
    BY_NAME.get(word).copied().or_else(|| find(DIRECTIVES, word))
}

pub fn directive_names() -> impl Iterator<Item = &'static str> {
    let plain = DIRECTIVES.iter().flat_map(|(names, _)| *names).copied();
    plain
        .chain(CONDITIONS.map(|(name, ..)| name))
        .chain([".elseif"])
        .chain(clrx::directive_names())
        .chain(layout::DIRECTIVES.iter().map(|(name, _)| *name))
}

pub fn opens_condition(word: &str) -> bool {
    CONDITIONS.iter().any(|(name, ..)| name.eq_ignore_ascii_case(word))
}

/// The test of `.elseif`, or of any other conditional after `.else`, and the outcome that it wants.
pub fn later_condition(word: &str) -> Option<(Test, bool)> {
    let (start, own) = word.split_at_checked(".else".len())?;
    let mut all = CONDITIONS.iter().filter(|_| start.eq_ignore_ascii_case(".else"));
    all.find(|(name, ..)| name[1..].eq_ignore_ascii_case(own))
        .map(|&(_, test, wanted)| (test, wanted))
}

impl Program<'_> {
    /// Reads what follows the directive `word`.
    pub(super) fn directive(&mut self, reader: &mut Reader<'_>, word: &str) -> Done {
        let is_it = |name: &str| name.eq_ignore_ascii_case(word);
        if let Some(&(_, test, wanted)) = CONDITIONS.iter().find(|(name, ..)| is_it(name)) {
            return self.condition(reader, test, wanted);
        }
        if let Some(done) = self.clrx_directive(reader, word) {
            return done;
        }
        if let Some(handler) = own_handler(word).or_else(|| find(clrx::SETUP, word)) {
            return handler(self, reader);
        }
        match word.to_ascii_lowercase().as_str() {
            word if let Some(key) = word.strip_prefix(".amdhsa_") => {
                self.descriptor_field(reader, key)
            }
            word if later_condition(word).is_some() => self.other_branch(reader, Next::ElseIf),
            word if word.starts_with(".cfi_") => self.debug_information(reader),
            _ if let Some(&directive) = layout::DIRECTIVES.iter().find(|(name, _)| is_it(name)) => {
                self.record(reader, directive)
            }
            _ => {
                Err(Failure { span: reader.head.clone(), problem: Problem::UnknownMnemonic }.into())
            }
        }
    }

    fn alternate_macros(&mut self, are_alternate: bool) -> Done {
        self.macros.are_alternate = are_alternate;
        Ok(())
    }

    pub(super) fn end(&mut self) -> Done {
        self.stop = Stop::All;
        Ok(())
    }

    fn identify(&mut self, reader: &mut Reader<'_>) -> Done {
        self.in_section(sections::usual(".comment"), |program| {
            if program.sections.end().1 == 0 {
                program.append(reader, &[0])?;
            }
            program.strings(reader, &[0])
        })
    }

    fn significant(&mut self, reader: &mut Reader<'_>) -> Done {
        let significant = self
            .object
            .significant
            .get_or_insert_with(|| Paged::new(self.options.scratch.as_ref()));
        reader.each(|reader| {
            significant.push(self.symbols.number(&reader.cursor.symbol_name()?));
            Ok(())
        })
    }

    /// Only with a number does `.file` belong to the debug information.
    fn source_file(&mut self, reader: &mut Reader<'_>) -> Done {
        if reader.cursor.at_number() {
            self.debug_information(reader)
        } else {
            Ok(reader.cursor.data_string(reader.text.syntax).map(drop)?)
        }
    }

    fn debug_information(&mut self, reader: &mut Reader<'_>) -> Done {
        if !std::mem::replace(&mut self.object.has_debug_directives, true) {
            let message = "no debug information is made: `.file`, `.loc`, `.cfi_*` and the `.debug_*` sections are left out";
            self.reports.warn(reader.head_site(), message);
        }
        reader.cursor.rest_of_statement();
        Ok(())
    }
}

/// The source's own message, on one line.
fn message(reader: &mut Reader<'_>) -> Done<String> {
    match reader.cursor.at_statement_end() {
        true => Ok("the source objects to this case".into()),
        false => Ok(reader.cursor.text_string()?.replace(char::is_control, " ")),
    }
}
