//! The directives of HSA code objects: the target, the version and the wave size.

mod descriptor;
mod kernel;
mod notes;
mod usage;

use gfxisa_isa::{Isa, Target, WaveSize};
use gfxisa_object::compact::{NameList, Paged, Scratch};
use gfxisa_object::hsa::identity::VERSIONS;

use super::site_log::Logged;
use super::{Backlog, Done, Program, Reader};
use crate::cursor::Cursor;
use crate::text::Site;

pub use notes::without_comments;

const TRIPLE_PARTS: usize = 4;
const WAVE_DIRECTIVE: &str = ".amdhsa_wavefront_size32";

/// What the source has said of the code object.
#[derive(Default)]
pub struct Object {
    pub version: Option<u8>,
    /// The symbols whose addresses matter, if the source lists them.
    pub significant: Option<Paged<usize>>,
    pub has_debug_directives: bool,
    /// A kernel's new code, with its section and offset.
    pub patched: Option<(Site, u32, u64)>,
    /// The labels that must stand at a read of the program counter, each with its length.
    pub counter_labels: Backlog<usize>,
    pub metadata: Option<Site>,
    /// The lines of the kernels' blocks.
    lines: Backlog<kernel::Line>,
    /// What is left of each kernel once its record is made: the section and offset of that, and where its
    /// block starts.
    blocks: Paged<(u32, u64, Logged)>,
    /// The start of the block whose fields are being read, and whether it is a header.
    open: Option<(Site, bool)>,
    /// The number of that block's first field among the lines.
    first_line: usize,
    /// The names of all kernels' fields.
    keys: NameList,
}

impl Object {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self {
            counter_labels: Backlog::new(scratch.clone()),
            blocks: Paged::new(scratch.as_ref()),
            lines: Backlog::new(scratch),
            ..Self::default()
        }
    }
}

/// The target that a source states with `.amdgcn_target`, `.hsa_code_object_isa`, or CLRX's `.gpu`
/// or `.arch`. Macros and included files are not followed.
pub fn stated_target(source: &str) -> Option<Target> {
    let by_name = after_each(source, ".amdgcn_target")
        .find_map(|mut it| target_id(&it.text_string().ok()?).ok());
    let by_version = || {
        after_each(source, ".hsa_code_object_isa").find_map(|mut cursor| {
            let mut number =
                || cursor.take(cursor.loose_word().len()).parse().ok().filter(|_| cursor.eat(b','));
            gfxisa_object::target_with_gfxip([number()?, number()?, number()?])
        })
    };
    by_name.or_else(by_version).or_else(|| Some(super::clrx::stated_device(source)?.target))
}

/// A compiler states the wave size only in the descriptors, which follow the code.
pub fn with_stated_wave_size(isa: Isa, source: &str) -> Isa {
    let mut stated = after_each(source, WAVE_DIRECTIVE).peekable();
    let is_wide = isa.wave() == WaveSize::W32
        && stated.peek().is_some()
        && stated.all(|it| it.loose_word() == "0");
    if is_wide { isa.wave_size(WaveSize::W64) } else { isa }
}

/// What follows `directive` on each line that starts with it.
fn after_each<'a>(source: &'a str, directive: &'a str) -> impl Iterator<Item = Cursor<'a>> {
    memchr::memchr_iter(b'.', source.as_bytes()).filter_map(move |at| {
        source.get(at..at + directive.len()).filter(|word| word.eq_ignore_ascii_case(directive))?;
        let before = source[..at].trim_end_matches([' ', '\t', '\u{feff}']);
        let mut cursor = Cursor::new(source, at);
        ((before.is_empty() || before.ends_with(['\n', '\r'])) && cursor.eat_word(directive))
            .then_some(cursor)
    })
}

/// Reads `amdgcn-amd-amdhsa--gfx900:xnack+`, or version 3's `gfx900+xnack`.
fn target_id(text: &str) -> Result<Target, String> {
    let id = text
        .splitn(TRIPLE_PARTS + 1, '-')
        .nth(TRIPLE_PARTS)
        .filter(|_| text.starts_with("amdgcn-"));
    let id =
        id.ok_or("expected a triple and a target ID, such as \"amdgcn-amd-amdhsa--gfx900\"")?;
    let id = match id.split_once('+').filter(|_| !id.contains(':')) {
        Some((processor, features)) => features
            .split('+')
            .fold(processor.into(), |id, it| format!("{id}:{}+", it.replace('-', ""))),
        None => String::from(id),
    };
    id.parse::<Target>().map_err(|cause| cause.to_string())
}

impl Program<'_> {
    pub(super) fn target(&mut self, reader: &mut Reader<'_>) -> Done {
        let (start, own) = (reader.cursor.at, self.isa.target());
        let text = reader.cursor.text_string()?;
        let stated = target_id(&text).or_else(|cause| reader.refuse_since(start, cause))?;
        if !self.is_raw() && self.setup.format.is_none() && text.split('-').nth(2) != Some("amdhsa")
        {
            return reader.refuse_since(
                start,
                "only `amdhsa` has a container here; other runtimes can have bare code",
            );
        }
        let agrees = |name: &str| {
            own.switch(name).zip(stated.switch(name)).is_none_or(|(own, stated)| own == stated)
        };
        if stated.processor() != own.processor() || !own.switches().all(agrees) {
            return reader.refuse_since(
                start,
                format!("this source is for {stated}, and the target is {own}"),
            );
        }
        let target = if own == own.processor() { stated } else { own };
        self.isa = Isa::new(target).wave_size(self.isa.wave());
        Ok(())
    }

    pub(super) fn version(&mut self, reader: &mut Reader<'_>) -> Done {
        self.object.version =
            Some(self.integer_in(reader, (*VERSIONS.start()).into(), (*VERSIONS.end()).into())?
                as u8);
        Ok(())
    }

    pub(super) fn wave_size(&mut self, reader: &Reader<'_>, size: WaveSize) -> Done {
        self.isa = self.isa.wave_size(size);
        if self.isa.wave() == size {
            Ok(())
        } else {
            reader.refuse(format!("{} has no waves of {} lanes", self.isa.target(), size.lanes()))
        }
    }
}
