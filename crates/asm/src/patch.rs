//! Replaces one kernel's code in a code object.

use std::fmt;

use gfxisa_isa::Target;

use crate::program::Replacement;
use crate::{Assembler, Assembly, Error, ObjectError, ObjectListing, Output, Syntax, Unwritten};

/// Why [`Assembler::patch`] made no file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PatchError {
    /// The file cannot be read, or lacks the kernel.
    Object(ObjectError),
    /// The file is for this target, whose processor is not the assembler's.
    OtherTarget(Target),
    /// The new code has errors. Those in the [file](crate::Diagnostic::file) "the listing" are in the
    /// rest of the code object, such as a use of a label that the old code had.
    Source(Error),
}

impl Assembler {
    /// The code object `file`, with `source` in place of the code of `kernel`. The source may use
    /// each name of the file's [listing](ObjectListing). The file keeps its kind, whatever the
    /// assembler's [`Output`].
    ///
    /// ```no_run
    /// # let file = Vec::new();
    /// let assembler = gfxisa_asm::Assembler::for_target("gfx900")?;
    /// let patched = assembler.patch(&file, "main_kernel", "s_endpgm")?;
    /// std::fs::write("patched.hsaco", patched.code)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn patch(&self, file: &[u8], kernel: &str, source: &str) -> Result<Assembly, PatchError> {
        let listing = ObjectListing::with_fallback(file, self.isa().target())
            .and_then(|it| it.kernel(kernel));
        let listing = listing.map_err(PatchError::Object)?;
        if listing.target().processor() != self.isa().target().processor() {
            return Err(PatchError::OtherTarget(listing.target()));
        }
        let (rest, taken) = listing.around_kernel();
        drop(listing);
        let mut assembler = self.clone().output(Output::Container).syntax(Syntax::Llvm);
        assembler
            .assemble_with(rest, Some(Replacement { source, taken: &taken }))
            .map(Unwritten::into_assembly)
            .map_err(PatchError::Source)
    }
}

impl fmt::Display for PatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object(error) => error.fmt(f),
            Self::OtherTarget(own) => write!(f, "it has code for {own}, which is another target"),
            Self::Source(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for PatchError {}
