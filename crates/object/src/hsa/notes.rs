//! The notes that HSA defines.

use crate::compact::Sparse;
use crate::elf::Section;
use crate::elf::note::Note;

/// Who defines a note, and its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(&'static [u8], pub(super) u32);

/// Two words: the major and minor version of a code object of version 2.
pub const VERSION: Kind = Kind(b"AMD\0", 1);
/// An [`IsaVersion`].
pub const ISA_VERSION: Kind = Kind(b"AMD\0", 3);
/// The metadata of version 2, as YAML.
pub const YAML_METADATA: Kind = Kind(b"AMD\0", 10);
/// The target's name in version 2.
pub const ISA_NAME: Kind = Kind(b"AMD\0", 11);
/// The metadata of later versions, as MessagePack.
pub const METADATA: Kind = Kind(b"AMDGPU\0", 32);

impl Kind {
    /// The kind of a note, if it is one of these.
    pub fn of(note: &Note<'_>) -> Option<Self> {
        let known = [VERSION, ISA_VERSION, YAML_METADATA, ISA_NAME, METADATA];
        known.into_iter().find(|kind| (kind.0, kind.1) == (note.owner, note.kind))
    }

    /// The bytes of such a note.
    pub fn with(self, body: Sparse<'_>) -> Section {
        Note::around(self.0, self.1, body)
    }
}

/// How a code object of version 2 names its processor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IsaVersion {
    /// Major, minor and stepping.
    pub numbers: [u32; 3],
    /// The vendor, without the closing zero.
    pub vendor: Vec<u8>,
    /// The architecture, likewise.
    pub architecture: Vec<u8>,
}

impl IsaVersion {
    /// What AMD's tools write for these numbers.
    pub fn new(numbers: [u32; 3]) -> Self {
        Self { numbers, vendor: "AMD".into(), architecture: "AMDGPU".into() }
    }

    /// Reads a note's body.
    pub fn read(body: &[u8]) -> Option<Self> {
        let (&[_sizes, major, minor, stepping], _) = body.as_chunks::<4>().0.split_first_chunk()?;
        let mut names = body[4 * size_of::<u32>()..].split(|&byte| byte == 0).map(Vec::from);
        let numbers = [major, minor, stepping].map(u32::from_le_bytes);
        Some(Self { numbers, vendor: names.next()?, architecture: names.next()? })
    }

    /// A note's body.
    pub fn to_bytes(&self) -> Vec<u8> {
        let names = [&self.vendor, &self.architecture];
        let sizes = names.iter().flat_map(|name| (name.len() as u16).wrapping_add(1).to_le_bytes());
        let numbers = self.numbers.into_iter().flat_map(u32::to_le_bytes);
        sizes
            .chain(numbers)
            .chain(names.iter().flat_map(|name| name.iter().copied().chain([0])))
            .collect()
    }
}
