//! The directives of CLRX's dialect.

mod data;
mod document;
mod driver;
mod gallium;
mod kernels;
mod macros;
mod metadata;
mod rocm;
mod roster;
mod setup;
mod sharing;
mod symbols;

pub use driver::Driver;
pub use gallium::Gallium;
use kernels::COLLECTOR;
pub use macros::{skip_labels, squeezed};
pub use rocm::Rocm;
pub use roster::Kernels;
pub use setup::{DIRECTIVES as SETUP, Format, Setup, stated_device};

use super::directives::{Handler, find};
use super::{Done, Program, Reader};
use crate::Syntax;
use crate::clrx::config::Setting;
use crate::effort::Effort;

/// The exit code of `.fail` from which it only warns.
const HARMLESS_FAILURE: i64 = 500;

/// Those that LLVM's language lacks, or reads otherwise.
#[rustfmt::skip]
const DIRECTIVES: &[(&[&str], Handler)] = &[
    (&[".word"], |it, text| it.integers(text, 4)),
    (&[".hword"], |it, text| it.integers(text, 2)),
    (&[".octa"], |it, text| it.octas(text)),
    (&[".half"], |it, text| it.halves(text)),
    (&[".string16"], |it, text| it.wide_strings(text, 2)),
    (&[".string32"], |it, text| it.wide_strings(text, 4)),
    (&[".string64"], |it, text| it.wide_strings(text, 8)),
    (&[".fill"], |it, text| it.wide_fill(text, 4)),
    (&[".fillq"], |it, text| it.wide_fill(text, 8)),
    (&[".offset", ".struct"], |it, text| it.structure(text)),
    (&[".section"], |it, text| it.aligned_section(text)),

    (&[".equiv"], |it, text| it.new_name(&mut Reader::new(text.text, text.cursor.at)).and_then(|_| it.set(text, false))),
    (&[".eqv"], |it, text| it.equivalence(text)),
    (&[".undef"], |it, text| it.undefine(text)),
    (&[".enum"], |it, text| it.enumerate(text)),
    (&[".scope"], |it, text| it.open_scope(text)),
    (&[".ends", ".endscope"], |it, text| it.close_scope(text)),
    (&[".using"], |it, text| it.using(text, true)),
    (&[".unusing"], |it, text| it.using(text, false)),

    (&[".for"], |it, text| it.for_loop(text)),
    (&[".while"], |it, text| it.while_loop(text)),
    (&[".endrept"], |_, text| text.refuse("nothing is open for this to close")),
    (&[".macrocase"], |it, _| it.macro_case(true)),
    (&[".nomacrocase"], |it, _| it.macro_case(false)),

    (&[".abort"], |it, text| it.end().and(text.refuse("the source ends the assembly here"))),
    (&[".fail"], |it, text| it.fail(text)),
    (&[".file", ".lflags", ".line", ".ln", ".sbttl", ".title", ".version", ".nobuggyfplit"], ignore),
    (&[".oldmodparam"], |it, _| it.limit_flags(true)),
    (&[".nooldmodparam"], |it, _| it.limit_flags(false)),
    (&[".main", ".cf_start", ".cf_end", ".cf_jump", ".cf_cjump", ".cf_call", ".cf_ret"], ignore),
    (&[".regvar", ".usereg", ".rvlin", ".rvlin_once"], |_, text| text.refuse("`.regvar` and its register variables are not supported: name registers with `NAME = %v[FIRST:LAST]`")),
    (&[".buggyfplit"], |_, text| text.refuse("`.buggyfplit` is not supported: write such floats as the integers that they should be")),
];

fn ignore(_: &mut Program<'_>, reader: &mut Reader<'_>) -> Done {
    reader.cursor.rest_of_statement();
    Ok(())
}

pub fn directive_names() -> impl Iterator<Item = &'static str> {
    let tables = [
        DIRECTIVES,
        setup::DIRECTIVES,
        kernels::DIRECTIVES,
        gallium::DIRECTIVES,
        rocm::DIRECTIVES,
        driver::DIRECTIVES,
        driver::CATALYST,
        driver::OPENCL2,
    ];
    tables.into_iter().flatten().flat_map(|(names, _)| *names).copied()
}

impl Program<'_> {
    #[inline]
    pub(super) fn is_clrx(&self) -> bool {
        self.symbols.syntax == Syntax::Clrx
    }

    /// Reads a directive of the chosen format or of the dialect, if `word` is one. A format's
    /// directives hold in both syntaxes.
    pub(super) fn clrx_directive(&mut self, reader: &mut Reader<'_>, word: &str) -> Option<Done> {
        let done = self.format_directive(reader, word);
        let done = done.inspect(|_| self.symbols.effort.add(Effort::DESCRIPTION));
        done.or_else(|| Some(self.is_clrx().then(|| find(DIRECTIVES, word))??(self, reader)))
    }

    fn format_directive(&mut self, reader: &mut Reader<'_>, word: &str) -> Option<Done> {
        let own = match self.setup.format? {
            Format::Gallium => gallium::DIRECTIVES,
            Format::Rocm => rocm::DIRECTIVES,
            Format::Catalyst | Format::OpenCl2 => return self.driver_directive(reader, word),
            Format::Raw => return None,
        };
        if let Some(handler) = find(own, word).or_else(|| find(kernels::DIRECTIVES, word)) {
            return Some(handler(self, reader));
        }
        let name = word.get(1..)?.to_ascii_lowercase();
        let described = self.kernel_metadata(reader, &name);
        described.or_else(|| Some(self.setting(reader, &name, Setting::named(&name)?)))
    }

    fn fail(&mut self, reader: &mut Reader<'_>) -> Done {
        let code = self.integer(reader)?;
        let message = format!("the source fails with {code}");
        if code < HARMLESS_FAILURE {
            return reader.refuse(message);
        }
        self.reports.warn(reader.head_site(), message);
        Ok(())
    }
}
