//! Writes one ELF file of a binary, and works out what it takes to give a file back.

use super::frame::{Frame, REST};
use super::piece::Pieces;
use super::{Area, Kernel, Losses, Platform};
use crate::Error;
use crate::compact::{NameList, Scratch};
use crate::elf::{Contents, Elf, Loss, Plan, Referent, Residue, Sections, Written};

/// What an ELF file has besides the program.
#[derive(Clone, Debug, Default)]
pub struct Shell {
    /// Its other sections, named by their keys.
    pub extras: Sections,
    /// How it is arranged, if not in the standard way.
    pub frame: Option<Box<Frame>>,
}

/// What becomes of the shells of a binary that is read.
pub struct Shells<'s> {
    /// Where the sections of a file go if it has very many.
    pub scratch: Option<&'s Scratch>,
    /// Sees each kernel of a Catalyst binary in turn, and may take its shell before the next is read.
    pub inspect: &'s mut dyn FnMut(&mut Kernel<'_>, Platform),
}

/// The referent and addend for an offset in an area, if the file has that area.
pub(super) type Refer = fn(&mut Frame, Area, i64) -> Option<(Referent, i64)>;

/// How an ELF file is made. Making it uses the recipe up, since both may be large.
pub(super) struct Recipe<'a> {
    pub pieces: Pieces<'a>,
    pub standard: Frame,
    pub refer: Refer,
    /// Fills in what only the file's offsets can tell.
    pub finish: fn(&mut Plan),
}

impl<'a> Recipe<'a> {
    pub fn new(pieces: Pieces<'a>, standard: Frame) -> Self {
        Self { pieces, standard, refer: |_, _, _| None, finish: |_| {} }
    }
}

impl Shell {
    /// What `file` has besides the pieces of a `recipe`. `elf` is that file, and `own` gives some of
    /// its sections their keys. A recipe may depend on the frame and the extras.
    pub(super) fn read<'a>(
        file: &[u8],
        elf: Elf,
        own: &[(usize, &str)],
        recipe: impl Fn(Option<&Frame>, &Sections) -> Recipe<'a>,
    ) -> Result<Self, Error> {
        let scratch = elf.sections.scratch().cloned();
        let mut frame = Frame { keys: keys(&elf, own), elf, pieces: Default::default() };
        (frame.layout().residue, frame.layout().entry) = (None, None);
        let pieces = recipe(Some(&frame), &Sections::default()).pieces;
        let mut shell = Self { extras: frame.cut(file, &pieces), frame: None };
        drop(pieces);
        let standard = shell.plan(recipe(None, &shell.extras), scratch.as_ref());
        if standard.is_ok_and(|(plan, _)| plan.gives(file)) {
            return Ok(shell);
        }
        let recipe = recipe(Some(&frame), &shell.extras);
        shell.frame = Some(frame.into());
        let residue = Residue::between(&shell.plan(recipe, scratch.as_ref())?.0, file);
        if let Some(frame) = &mut shell.frame {
            frame.layout().residue = residue;
        }
        Ok(shell)
    }

    /// The pieces in its frame, or else in the standard one.
    fn filled(
        &self,
        recipe: Recipe<'_>,
        scratch: Option<&Scratch>,
    ) -> Result<(Elf, Losses), Error> {
        let Recipe { pieces, mut standard, refer, .. } = recipe;
        let fill = |frame: Frame| frame.filled(&pieces, &self.extras, refer, scratch);
        Ok(match self.frame.as_deref().cloned().map(fill) {
            Some(Ok(elf)) => (elf, None),
            unfit => {
                standard.admit(&self.extras);
                let elf = fill(standard).map_err(|section| Error::Link {
                    section,
                    offset: 0,
                    cause: "this format has no such section".into(),
                })?;
                (elf, unfit.and_then(Result::err).map(Loss::Layout))
            }
        })
    }

    fn plan(&self, recipe: Recipe<'_>, scratch: Option<&Scratch>) -> Result<(Plan, Losses), Error> {
        let finish = recipe.finish;
        let (elf, loss) = self.filled(recipe, scratch)?;
        let (mut plan, _) = elf.plan()?;
        finish(&mut plan);
        Ok((plan, loss))
    }

    pub(super) fn write(
        &self,
        recipe: Recipe<'_>,
        scratch: Option<&Scratch>,
        losses: &mut Losses,
    ) -> Result<Contents, Error> {
        let (plan, loss) = self.plan(recipe, scratch)?;
        let residue = self.frame.as_ref().and_then(|it| it.elf.layout.as_ref()?.residue.clone());
        let Written { contents, loss } = Written::new(plan, residue, loss)?;
        *losses = losses.take().or(loss);
        Ok(contents)
    }
}

fn keys(elf: &Elf, own: &[(usize, &str)]) -> NameList {
    let mut keys = NameList::new(elf.sections.scratch());
    for (index, section) in elf.sections.each().enumerate() {
        let given = own.iter().find(|&&(known, _)| known == index).map(|&(_, key)| key);
        let mut key = String::from(given.unwrap_or(&section.name));
        let is_taken = |key: &str| keys.find(key).is_some() || own.iter().any(|it| it.1 == key);
        while given.is_none() && (key.ends_with(REST) || is_taken(&key)) {
            key = format!("{key}_{index}");
        }
        keys.number(&key);
    }
    keys
}
