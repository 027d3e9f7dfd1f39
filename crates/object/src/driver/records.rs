//! The records of a kernel.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use thin_vec::ThinVec;

use super::Blob;
use crate::compact::{Absence, Sparse};

/// A kind of record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Part {
    /// A `catalyst_header`.
    Header,
    /// The arguments and needs of the kernel: text in a Catalyst binary.
    Metadata,
    /// An `opencl2_isa_metadata`.
    IsaMetadata,
    /// An `opencl2_stub`.
    Stub,
    /// An `amd_kernel_code_t`.
    Setup,
    /// A Catalyst kernel's `.data`, if that is not as [`USUAL_DATA`](super::catalyst::USUAL_DATA) says.
    Data,
    /// A Catalyst kernel's CAL notes.
    Notes,
}

/// The records that a configuration gives.
pub type MadeRecords = BTreeMap<Part, Vec<u8>>;

/// At most one of each kind. A program may have very many kernels, so it has no room to spare.
#[derive(Clone, Debug, Default)]
pub struct Records<'a>(Vec<Record<'a>>);

#[derive(Clone, Debug)]
struct Record<'a> {
    part: Part,
    held: Cow<'a, [u8]>,
    absences: ThinVec<Absence>,
}

impl<'a> Records<'a> {
    /// The bytes of one, wherever they are.
    pub fn contents(&self, part: Part) -> Option<Sparse<'_>> {
        let Record { held, absences, .. } = self.0.iter().find(|it| it.part == part)?;
        Some(Sparse { held, absences })
    }

    /// The bytes of one that was read from a file.
    pub fn get(&self, part: Part) -> Option<&[u8]> {
        self.contents(part).inspect(|it| debug_assert!(it.absences.is_empty())).map(|it| it.held)
    }

    /// The kinds that it has.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        self.0.iter().map(|it| it.part)
    }

    /// Adds one, unless it has one of that kind.
    pub fn add(&mut self, part: Part, bytes: impl Into<Cow<'a, [u8]>>) {
        self.add_blob(part, Blob { bytes: bytes.into(), ..Blob::default() });
    }

    /// The same for bytes that need not all be in memory.
    pub fn add_blob(&mut self, part: Part, Blob { bytes, absences, .. }: Blob<'a>) {
        if self.contents(part).is_none() {
            self.0.reserve_exact(1);
            self.0.push(Record { part, held: bytes, absences });
        }
    }
}
