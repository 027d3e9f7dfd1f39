//! What Mesa writes around the ELF file: the kernels, and then numbered parts.

use std::ops::Range;

use gfxisa_core::containers::RecordField;
use gfxisa_isa::containers::{GALLIUM_ARGUMENT, GALLIUM_PARTS, GALLIUM_SEMANTICS};
use serde::{Deserialize, Serialize};

use super::MESA_WITH_EXECUTABLES;
use crate::Error;
use crate::compact::{Scratch, Sparse};
use crate::elf::Section;
use crate::elf::abi;
use crate::facts::number_in;

const WORD: usize = size_of::<u32>();
/// The type of the part with the code, before Mesa 17 and since.
const CODE_TYPES: [u32; 2] =
    [number_in(&GALLIUM_PARTS, "text"), number_in(&GALLIUM_PARTS, "executable")];
/// A damaged file that starts with a longer name is taken for no module.
const LONGEST_FIRST_NAME: usize = 4096;

/// A `gallium_argument`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the reference describes each")]
pub struct Argument {
    pub kind: u32,
    pub size: u32,
    pub target_size: u32,
    pub target_alignment: u32,
    pub extends_sign: u32,
    pub semantic: u32,
}

impl Argument {
    /// Each value with its field.
    fn fields(&mut self) -> impl Iterator<Item = (&mut u32, &'static RecordField)> {
        let Self { kind, size, target_size, target_alignment, extends_sign, semantic } = self;
        let values = [kind, size, target_size, target_alignment, extends_sign, semantic];
        values.into_iter().zip(GALLIUM_ARGUMENT.fields)
    }

    fn read(bytes: &[u8]) -> Self {
        let mut argument = Self::default();
        argument.fields().for_each(|(value, field)| *value = field.get(bytes) as u32);
        argument
    }

    fn to_bytes(mut self) -> Vec<u8> {
        let mut bytes = vec![0; GALLIUM_ARGUMENT.bytes];
        self.fields().for_each(|(value, field)| field.set(&mut bytes, (*value).into()));
        bytes
    }
}

/// A module without its ELF file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// Its kernels.
    pub kernels: Vec<Kernel>,
    /// Its parts, of which one is the ELF file.
    pub parts: Vec<Part>,
    /// What follows the last part.
    pub tail: Vec<u8>,
}

/// A kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// Where it starts in `.text`.
    pub offset: u32,
    /// Its arguments.
    pub arguments: Vec<Argument>,
}

/// A part, which Mesa calls a section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// Its number.
    pub id: u32,
    /// Its type.
    pub kind: u32,
    /// Its contents, unless it is the ELF file.
    pub bytes: Option<Vec<u8>>,
}

impl Part {
    /// The only part that a version of Mesa makes.
    pub fn usual(driver_version: u32) -> Self {
        Self {
            id: 0,
            kind: CODE_TYPES[usize::from(driver_version >= MESA_WITH_EXECUTABLES)],
            bytes: None,
        }
    }
}

/// Where each argument lies among a kernel's, and how many bytes the driver passes for it.
pub fn argument_offsets(arguments: &[Argument]) -> impl Iterator<Item = Range<u64>> {
    arguments.iter().scan(0u64, |end, argument| {
        let count = GALLIUM_SEMANTICS.words(&argument.semantic.to_string(), u128::MAX).get(2);
        let count = count.and_then(|it| it.parse().ok()).unwrap_or(1);
        let start = end.next_multiple_of(argument.target_alignment.max(1).into());
        *end = start + u64::from(argument.target_size) * count;
        Some(start..*end)
    })
}

/// Whether a file is a module. It has no magic number, so a damaged one must start with a likely name.
pub fn is_module(file: &[u8]) -> bool {
    let mut reader = Reader { file, at: 0 };
    let is_name = |name: &[u8]| {
        (1..LONGEST_FIRST_NAME).contains(&name.len()) && !name.iter().any(u8::is_ascii_control)
    };
    reader.word("").is_ok_and(|count| (1..=u16::MAX.into()).contains(&count))
        && reader.counted("").is_ok_and(|name| is_name(&file[name]))
        || Module::read(file).is_ok()
}

struct Reader<'a> {
    file: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn take(&mut self, what: &str, size: usize) -> Result<Range<usize>, Error> {
        if size > self.file.len() - self.at {
            let cause =
                format!("{size} bytes are needed, but the file ends at {:#x}", self.file.len());
            return Err(Error::damaged(what, self.at as u64, cause));
        }
        self.at += size;
        Ok(self.at - size..self.at)
    }

    fn word(&mut self, what: &str) -> Result<u32, Error> {
        let bytes = &self.file[self.take(what, WORD)?];
        Ok(bytes.first_chunk().map_or(0, |&word| u32::from_le_bytes(word)))
    }

    /// Bytes that follow their number.
    fn counted(&mut self, what: &str) -> Result<Range<usize>, Error> {
        let size = self.word(what)?;
        self.take(what, size as usize)
    }

    /// A kernel, and the part in which it lies.
    fn kernel(&mut self, what: &str) -> Result<(Kernel, u32), Error> {
        let (start, name) = (self.at as u64, self.counted(what)?);
        let name = String::from_utf8(self.file[name].to_vec());
        let name = name.map_err(|_| Error::damaged(what, start, "its name is not UTF-8"))?;
        let (part, offset, count) = (self.word(what)?, self.word(what)?, self.word(what)?);
        let all = self.take(what, (count as usize).saturating_mul(GALLIUM_ARGUMENT.bytes))?;
        let arguments = self.file[all].chunks(GALLIUM_ARGUMENT.bytes).map(Argument::read).collect();
        Ok((Kernel { name, offset, arguments }, part))
    }
}

impl Module {
    /// Also gives the place of the ELF file.
    pub(super) fn read(file: &[u8]) -> Result<(Self, Range<usize>), Error> {
        let (mut reader, mut module, mut homes) =
            (Reader { file, at: 0 }, Self::default(), Vec::new());
        for number in 0..reader.word("the number of kernels")? {
            let (kernel, home) = reader.kernel(&format!("kernel {number}"))?;
            module.kernels.push(kernel);
            homes.push(home);
        }
        let (list, mut inner) = (reader.at as u64, None);
        for number in 0..reader.word("the number of parts")? {
            let (start, what) = (reader.at as u64, &format!("part {number}"));
            let (id, kind, size) = (reader.word(what)?, reader.word(what)?, reader.word(what)?);
            // The contents start with their size once more.
            let all = reader.counted(what)?;
            let own = file[all.clone()]
                .strip_prefix(&size.to_le_bytes())
                .filter(|own| own.len() == size as usize);
            let own = own.ok_or_else(|| Error::damaged(what, start, "its three sizes disagree"))?;
            let is_code = inner.is_none()
                && own.starts_with(&abi::ELFMAG)
                && homes.iter().all(|&home| home == id);
            if is_code {
                inner = Some(all.start + WORD..all.end);
            }
            module.parts.push(Part { id, kind, bytes: (!is_code).then(|| own.into()) });
        }
        module.tail = file[reader.at..].into();
        let cause = "none is an ELF file with all the kernels; before Mesa 10.5 a binary held no machine code";
        Ok((module, inner.ok_or_else(|| Error::damaged("the list of parts", list, cause))?))
    }

    /// The part that is the ELF file.
    pub fn code_part(&self) -> Option<&Part> {
        self.parts.iter().find(|part| part.bytes.is_none())
    }

    /// The first version of Mesa that writes such a module, if that is not the first of all.
    pub fn driver_version(&self) -> Option<u32> {
        let is_new = self.code_part()?.kind == Part::usual(MESA_WITH_EXECUTABLES).kind;
        is_new.then_some(MESA_WITH_EXECUTABLES)
    }

    /// The whole file of a module that is given its `kernels` only now, one by one. With `scratch`, little of it stays in memory.
    pub fn write(
        &self,
        kernels: impl ExactSizeIterator<Item = Kernel>,
        elf: Sparse<'_>,
        scratch: Option<&Scratch>,
    ) -> Section {
        debug_assert!(self.kernels.is_empty());
        let (mut file, home) = (Section::default(), self.code_part().map_or(0, |part| part.id));
        let mut put = |words: &[u32], bytes: Sparse<'_>| {
            file.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            file.gather(bytes, scratch);
        };
        put(&[kernels.len() as u32], Sparse::default());
        for kernel in kernels {
            put(&[kernel.name.len() as u32], kernel.name.as_bytes().into());
            put(&[home, kernel.offset, kernel.arguments.len() as u32], Sparse::default());
            kernel.arguments.iter().for_each(|argument| put(&[], argument.to_bytes()[..].into()));
        }
        put(&[self.parts.len() as u32], Sparse::default());
        for part in &self.parts {
            let bytes = part.bytes.as_deref().map_or(elf, Sparse::from);
            let size = bytes.size() as u32;
            put(&[part.id, part.kind, size, size + WORD as u32, size], bytes);
        }
        put(&[], self.tail[..].into());
        file
    }
}
