//! A code object as a runtime sees it.

use gfxisa_isa::{Isa, Target};

use super::descriptor::Descriptor;
use super::identity::Identity;
use super::image::Image;
use super::metadata::{Entry, Metadata};
use super::site::{Boundaries, Site};
use crate::elf::{Elf, Place};
use crate::{Argument, Error};

/// An HSA code object, linked or relocatable.
#[derive(Clone, Debug)]
pub struct CodeObject {
    pub(super) elf: Elf,
    identity: Identity,
    is_linked: bool,
    kernels: Vec<Kernel>,
}

/// A kernel. Its addresses count from the start of the [image](CodeObject::image).
#[derive(Clone, Debug)]
pub struct Kernel {
    name: String,
    descriptor: Descriptor,
    descriptor_address: u64,
    start: Place,
    code: std::ops::Range<u64>,
    arguments: Option<Vec<Argument>>,
    largest_group: Option<u64>,
    required_group: Option<[u64; 3]>,
}

impl CodeObject {
    /// Reads a file. One that holds several code objects needs [`find`](crate::find) first.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        if let Some(format) = crate::Format::of(bytes).ok().filter(|&it| it != crate::Format::Hsa) {
            return Err(Error::OtherFormat(format));
        }
        let mut elf = Elf::read(bytes)?;
        if elf.sections.is_empty() {
            return Err(Error::damaged(
                "the file header",
                0,
                "it has no section headers, which lead to the kernels",
            ));
        }
        let (identity, is_linked) = (Identity::of(&elf, None)?, elf.header.is_linked());
        let metadata = Metadata::read(&elf)?;
        if !is_linked {
            // Errors name offsets in the file, which linking loses.
            Site::all(&elf, identity.target)?;
            elf.give_addresses();
        }
        let sites = Site::all(&elf, identity.target)?;
        let boundaries = Boundaries::new(&elf, &sites);
        let kernel = |site: Site| {
            let (start, end) = site.entry.zip(site.end(&elf, &boundaries)).ok_or_else(|| {
                let offset =
                    elf.sections[site.place.section].offset.wrapping_add_signed(site.place.offset);
                Error::damaged(
                    format!("the descriptor of {:?}", site.name),
                    offset,
                    "its entry lies in no section",
                )
            })?;
            let entry = metadata.entry(&site.name);
            let entry = entry.as_ref();
            Ok(Kernel {
                descriptor_address: elf.address_of(site.place),
                start,
                code: elf.address_of(start)..elf.address_of(end),
                arguments: entry.map(Entry::arguments),
                largest_group: entry.and_then(Entry::largest_group),
                required_group: entry.and_then(Entry::required_group),
                descriptor: site.descriptor(&elf),
                name: site.name,
            })
        };
        let kernels = sites.into_iter().map(kernel).collect::<Result<_, Error>>()?;
        Ok(Self { elf, identity, is_linked, kernels })
    }

    /// Its target, with the features that it was built for.
    pub fn target(&self) -> Target {
        self.identity.target
    }

    /// Its version, from 2 to 6.
    pub fn version(&self) -> u8 {
        self.identity.version
    }

    /// Whether a driver can load it. If not, it is relocatable.
    pub fn is_linked(&self) -> bool {
        self.is_linked
    }

    /// Its kernels, in the order of their descriptors, but a local one that shares the name of an
    /// exported one comes last.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The kernel of this name. Of several, it is the one that is exported, or else the first.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// The code of one of its kernels as it stands in the file, without the functions that it calls.
    /// In a relocatable file, addresses are not filled in yet. Another object's kernel gives no
    /// meaningful result.
    pub fn code(&self, kernel: &Kernel) -> &[u8] {
        let section = (kernel.start.section < self.elf.sections.len())
            .then(|| &self.elf.sections[kernel.start.section]);
        let rest =
            section.and_then(|it| it.bytes.get(usize::try_from(kernel.start.offset).ok()?..));
        let rest = rest.unwrap_or_default();
        &rest[..kernel.code_size().min(rest.len() as u64) as usize]
    }

    /// Where a function or variable lies in the image. Of several with this name, it is the one that
    /// is exported, or else the first.
    pub fn address_of(&self, symbol: &str) -> Option<u64> {
        let named =
            self.elf.symbols.named().filter(|(name, it)| *name == symbol && it.place().is_some());
        let (_, best) = named.min_by_key(|(_, it)| !it.is_exported())?;
        Some(self.elf.address_of(best.place()?))
    }

    /// The memory that a loader makes of it at the address `base`, with every address filled in.
    pub fn image(&self, base: u64) -> Result<Vec<u8>, Error> {
        let Image { size, parts } = Image::new(self, base)?;
        let mut image = vec![0; size];
        for (start, bytes) in parts {
            image[start..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(image)
    }
}

impl Kernel {
    /// Its name, without `.kd`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its instruction set, in its wave size.
    pub fn isa(&self) -> Isa {
        Isa::new(self.descriptor.target()).wave_size(self.descriptor.wave_size())
    }

    /// How a driver starts it.
    pub fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// Where its descriptor lies.
    pub fn descriptor_address(&self) -> u64 {
        self.descriptor_address
    }

    /// Where its first instruction lies.
    pub fn entry(&self) -> u64 {
        self.code.start
    }

    /// The bytes of its own code, without the functions that it calls.
    pub fn code_size(&self) -> u64 {
        self.code.end.wrapping_sub(self.code.start)
    }

    /// Its arguments with the hidden ones, if the file has metadata for it.
    pub fn arguments(&self) -> Option<&[Argument]> {
        self.arguments.as_deref()
    }

    /// The most work-items that a work-group may have, if the metadata says.
    pub fn largest_group(&self) -> Option<u64> {
        self.largest_group
    }

    /// The size that its work-groups must have, if the metadata names one.
    pub fn required_group(&self) -> Option<[u64; 3]> {
        self.required_group
    }
}
