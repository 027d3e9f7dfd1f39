//! Finds a file's kernels by their symbols.

use std::borrow::{Borrow, Cow};

use foldhash::HashSet;
use gfxisa_core::containers::Record;
use gfxisa_isa::Target;
use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, KERNEL_DESCRIPTOR};

use super::descriptor::{Descriptor, ENTRY};
use crate::Error;
use crate::compact::Paged;
use crate::elf::{Elf, Locator, Place, Relocation, STT_AMDGPU_HSA_KERNEL, Symbols, abi};

/// What follows a kernel's name in that of its descriptor.
pub const DESCRIPTOR_SUFFIX: &str = ".kd";

/// Where a kernel's parts lie.
#[derive(Clone, Debug)]
pub struct Site {
    /// The kernel's name.
    pub name: String,
    /// The symbol of its descriptor.
    pub symbol: usize,
    /// The kind of its descriptor.
    pub record: &'static Record,
    /// The target of its file.
    pub target: Target,
    /// Where it lies. Its section has all its bytes.
    pub place: Place,
    /// Its first instruction, if that lies in a section of this file.
    pub entry: Option<Place>,
}

impl Site {
    /// The kernels of a file, in the order of their descriptors. One that is not exported and has
    /// the name of one that is comes last, so that a search by name finds what a runtime would.
    pub fn all(elf: &Elf, target: Target) -> Result<Vec<Self>, Error> {
        let mut sites: Vec<Self> = Self::each(elf, target).collect::<Result<_, _>>()?;
        let is_exported = |site: &Self| elf.symbols.at(site.symbol).is_exported();
        let exported: HashSet<Cow<'_, str>> = sites
            .iter()
            .filter(|it| is_exported(it))
            .map(|it| elf.symbols.name(it.symbol))
            .collect();
        let is_shadowed =
            |it: &Self| !is_exported(it) && exported.contains(&elf.symbols.name(it.symbol));
        sites.sort_by_cached_key(|site| (is_shadowed(site), site.place));
        Ok(sites)
    }

    /// Each of them in the order of their symbols.
    pub fn each(elf: &Elf, target: Target) -> impl Iterator<Item = Result<Self, Error>> {
        let locator = elf.header.is_linked().then(|| Locator::new(elf));
        (0..elf.symbols.len()).filter_map(move |symbol| {
            let (name, record, place) = described_by(&elf.symbols, symbol)?;
            let section = elf.sections.at(place.section);
            let Some(bytes) = section.contents().read(place.offset as u64, record.bytes) else {
                let cause =
                    format!("its {} bytes do not lie within {:?}", record.bytes, section.name);
                let offset = section.offset.wrapping_add_signed(place.offset);
                return Some(Err(Error::damaged(
                    format!("the descriptor of {name:?}"),
                    offset,
                    cause,
                )));
            };
            let descriptor = Descriptor::new(record, target, &bytes);
            let entry = entry(elf, locator.as_ref(), &descriptor, place);
            let entry = entry
                .filter(|it| elf.sections.at(it.section).contents().holds(it.offset as u64, 0));
            Some(Ok(Self { name, symbol, record, target, place, entry }))
        })
    }

    /// Its descriptor in `elf`. It keeps no copy, since a file may hold little else.
    pub fn descriptor(&self, elf: &Elf) -> Descriptor {
        let section = elf.sections.at(self.place.section);
        let bytes = section.contents().read(self.place.offset as u64, self.record.bytes);
        Descriptor::new(self.record, self.target, &bytes.expect("the site was found in this file"))
    }

    /// Whether the descriptor is an `amd_kernel_code_t`.
    pub fn has_header(&self) -> bool {
        self.record.bytes == AMD_KERNEL_CODE_T.bytes
    }

    /// Where the kernel's code ends: by its symbol's size, or else where something else starts.
    /// `boundaries` are those of the file.
    pub fn end(&self, elf: &Elf, boundaries: &Boundaries) -> Option<Place> {
        let entry = self.entry?;
        let start = if self.has_header() { self.place } else { entry };
        let size = elf.sections.at(entry.section).contents().size() as i64;
        let after = |start: Place| boundaries.0.partition_point(|(place, _)| place <= start);
        let own = boundaries.0.get(after(start).wrapping_sub(1));
        let sized =
            own.filter(|&(place, _)| place == start).map(|(_, size)| start.plus(size as i64));
        let ends = sized.into_iter().chain(boundaries.0.get(after(entry)).map(|(place, _)| place));
        let mut ends = ends.filter(|end| {
            end.section == entry.section && (entry.offset + 1..=size).contains(&end.offset)
        });
        Some(ends.next().unwrap_or(Place { offset: size, ..entry }))
    }
}

/// Where a file's functions, objects and kernels start, with their sizes.
#[derive(Debug)]
pub struct Boundaries(Paged<(Place, u64)>);

impl Boundaries {
    /// Those of `elf`, which has these `kernels`. Their labels may lack a type.
    pub fn new(elf: &Elf, kernels: impl IntoIterator<Item = impl Borrow<Site>>) -> Self {
        let typed = elf.symbols.iter().filter(|symbol| symbol.kind != abi::STT_NOTYPE);
        let sized = typed.filter_map(|it| Some((it.place()?, it.size)));
        let mut all = Paged::gathered(elf.symbols.scratch(), sized);
        all.extend(kernels.into_iter().filter_map(|kernel| Some((kernel.borrow().entry?, 0))));
        all.sort_by_key(|boundary| boundary);
        Self(all)
    }
}

/// The kernel whose descriptor the symbol at `index` names, and the kind and place of that.
pub(super) fn described_by(
    symbols: &Symbols,
    index: usize,
) -> Option<(String, &'static Record, Place)> {
    let symbol = symbols.at(index);
    let (suffix, record) = match symbol.kind {
        STT_AMDGPU_HSA_KERNEL => ("", &AMD_KERNEL_CODE_T),
        abi::STT_OBJECT => (DESCRIPTOR_SUFFIX, &KERNEL_DESCRIPTOR),
        _ => return None,
    };
    Some((symbols.name(index).strip_suffix(suffix)?.into(), record, symbol.place()?))
}

fn entry(
    elf: &Elf,
    locator: Option<&Locator>,
    descriptor: &Descriptor,
    place: Place,
) -> Option<Place> {
    let within = i64::from(descriptor.field(ENTRY)?.start / 8);
    let distance = descriptor.get(ENTRY)? as i64;
    match elf.sections.at(place.section).only_fixup_in(place.plus(within).offset as u64, 1) {
        Some(fixup) if fixup.kind == Relocation::REL64 => {
            Some(elf.place_of(fixup.referent)?.plus(fixup.addend).plus(-within))
        }
        _ if let Some(locator) = locator => locator.place_at(elf.address_of(place.plus(distance))),
        _ => Some(place.plus(distance)),
    }
}
