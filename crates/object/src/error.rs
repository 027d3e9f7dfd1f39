//! Why a container cannot be read or made.

/// Why a container cannot be read or made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are no container for an AMD GPU.
    #[error("this holds no code for an AMD GPU that can be read: {0}")]
    Foreign(String),
    /// The file is a container, but of a format that this reader is not for.
    #[error("this needs an HSA code object, and the file's format is: {0}")]
    OtherFormat(crate::Format),
    /// A structure is cut short or contradicts the rest.
    #[error("{structure} at offset {offset:#x}: {cause}")]
    #[non_exhaustive]
    Damaged {
        /// What kind of structure it is, and which.
        structure: String,
        /// Where it starts in the file.
        offset: u64,
        /// What is wrong with it.
        cause: String,
    },
    /// The file names no processor that is known.
    #[error("{0} is no known processor")]
    UnknownProcessor(String),
    /// An address cannot be filled in.
    #[error("cannot link offset {offset:#x} of {section:?}: {cause}")]
    #[non_exhaustive]
    Link {
        /// The name of the section that needs the address.
        section: String,
        /// The place in that section.
        offset: u64,
        /// Why not.
        cause: String,
    },
    /// The result would exceed a limit.
    #[error("the result would have more than {limit} {unit}")]
    #[non_exhaustive]
    TooLarge {
        /// The limit.
        limit: u64,
        /// What it counts.
        unit: &'static str,
    },
}

impl Error {
    pub(crate) fn damaged(
        structure: impl Into<String>,
        offset: u64,
        cause: impl Into<String>,
    ) -> Self {
        Self::Damaged { structure: structure.into(), offset, cause: cause.into() }
    }
}
