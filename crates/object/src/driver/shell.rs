//! Writes one ELF file of a binary, and works out what it takes to give a file back.

use foldhash::HashSet;

use super::frame::{Frame, Piece, REST};
use super::{Area, Losses};
use crate::Error;
use crate::elf::{Elf, Loss, Referent, Residue, Section};

/// What an ELF file has besides the program.
#[derive(Clone, Debug, Default)]
pub struct Shell {
    /// Its other sections, named by their keys.
    pub extras: Vec<Section>,
    /// How it is arranged, if not in the standard way.
    pub frame: Option<Frame>,
}

/// How an ELF file is made.
pub(super) struct Recipe<'a> {
    pub pieces: Vec<Piece<'a>>,
    pub standard: Frame,
    /// The referent and addend for an offset in an area, if the file has that area.
    pub refer: fn(&mut Frame, Area, i64) -> Option<(Referent, i64)>,
    /// Fills in what only the written file can tell.
    pub finish: Option<fn(&mut [u8])>,
}

impl<'a> Recipe<'a> {
    pub fn new(pieces: Vec<Piece<'a>>, standard: Frame) -> Self {
        Self { pieces, standard, refer: |_, _, _| None, finish: None }
    }
}

impl Shell {
    /// What `file` has besides the pieces of a `recipe`. `elf` is that file, and `own` gives some of
    /// its sections their keys.
    pub(super) fn read<'a>(
        file: &[u8],
        elf: Elf,
        own: &[(usize, &str)],
        recipe: impl Fn(&Self) -> Recipe<'a>,
    ) -> Result<Self, Error> {
        let mut frame = Frame { keys: keys(&elf, own), elf, pieces: Vec::new() };
        (frame.layout().residue, frame.layout().entry) = (None, None);
        let extras = frame.cut(&recipe(&Self::default()).pieces);
        let mut shell = Self { extras, frame: Some(frame) };
        let recipe = recipe(&shell);
        let frame = shell.frame.take();
        if shell.gives(&recipe, file) {
            return Ok(shell);
        }
        shell.frame = frame;
        if !shell.gives(&recipe, file) {
            let residue = Residue::between(shell.write(&recipe, &mut None)?, file);
            shell.frame.iter_mut().for_each(|frame| frame.layout().residue = residue.clone());
        }
        Ok(shell)
    }

    /// Whether it is written as `file`. Where it can, it finds that out without a copy.
    fn gives(&self, recipe: &Recipe<'_>, file: &[u8]) -> bool {
        match recipe.finish {
            None => self.filled(recipe).is_ok_and(|(elf, _)| elf.gives(file)),
            Some(_) => self.write(recipe, &mut None).is_ok_and(|bytes| bytes == file),
        }
    }

    /// The pieces in its frame, or else in the standard one.
    fn filled(&self, recipe: &Recipe<'_>) -> Result<(Elf, Losses), Error> {
        let is_replaced = |piece: &Piece| {
            piece.symbol.is_none() && self.extras.iter().any(|it| it.name == piece.section)
        };
        let pieces: Vec<&Piece> = recipe.pieces.iter().filter(|it| !is_replaced(it)).collect();
        let fill = |frame: &Frame| frame.clone().filled(&pieces, &self.extras, recipe);
        Ok(match self.frame.as_ref().map(fill) {
            Some(Ok(elf)) => (elf, None),
            unfit => {
                let mut standard = recipe.standard.clone();
                self.extras.iter().for_each(|extra| standard.admit(extra));
                let elf = fill(&standard).map_err(|section| Error::Link {
                    section,
                    offset: 0,
                    cause: "this format has no such section".into(),
                })?;
                (elf, unfit.and_then(Result::err).map(Loss::Layout))
            }
        })
    }

    pub(super) fn write(&self, recipe: &Recipe<'_>, losses: &mut Losses) -> Result<Vec<u8>, Error> {
        let (elf, mut loss) = self.filled(recipe)?;
        let mut bytes = elf.write()?.bytes;
        recipe.finish.into_iter().for_each(|finish| finish(&mut bytes));
        if let Some(residue) =
            self.frame.as_ref().and_then(|it| it.elf.layout.as_ref()?.residue.as_ref())
        {
            loss = if residue.restore(&mut bytes)? { None } else { loss.or(Some(Loss::Residue)) };
        }
        *losses = losses.take().or(loss);
        Ok(bytes)
    }
}

fn keys(elf: &Elf, own: &[(usize, &str)]) -> Vec<String> {
    let mut taken: HashSet<String> = own.iter().map(|&(_, key)| key.into()).collect();
    let key = |(index, section): (usize, &Section)| {
        if let Some(&(_, key)) = own.iter().find(|&&(known, _)| known == index) {
            return key.into();
        }
        let mut key = section.name.clone();
        while key.ends_with(REST) || !taken.insert(key.clone()) {
            key = format!("{key}_{index}");
        }
        key
    };
    elf.sections.iter().enumerate().map(key).collect()
}
