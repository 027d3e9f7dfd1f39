//! What a source has said of each kernel. There may be very many, so only the current one is at hand.

use foldhash::HashMap;
use gfxisa_object::compact::{NameList, Scratch};
use gfxisa_object::gallium;
use gfxisa_object::hsa::metadata::{self, Value};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::driver::Makings;
use super::sharing::Sharing;
use crate::clrx::config::Config;
use crate::parking::Parking;
use crate::program::site_log::Logged;

/// A kernel that is chosen more often stays at hand, since each parking writes all of it.
const MOST_PARKINGS: u32 = 32;

#[derive(Default)]
pub struct Kernels {
    pub names: NameList,
    current: Option<usize>,
    at_hand: HashMap<usize, Kernel>,
    parked: Parking<Kernel>,
    pub(super) sharing: Sharing,
    /// The name of the last section that was no collector.
    pub outside: Option<String>,
    /// The minor version and the stepping, where the source gives them.
    pub version: [Option<u32>; 2],
}

#[derive(Default, Serialize, Deserialize)]
pub struct Kernel {
    pub site: Logged,
    /// How often `.kernel` has chosen it.
    visits: u32,
    /// Its settings, once it has a `.config`.
    pub config: Option<Config>,
    pub setting_sites: HashMap<String, Logged>,
    /// The section that collects its `.control_directive`.
    pub control: Option<u32>,
    /// The bits of its header that are inverted last.
    pub inverted: Vec<usize>,
    pub arguments: Vec<gallium::Argument>,
    pub program_info: Option<Vec<u8>>,
    /// What it says of itself. The key of its arguments only keeps their place.
    pub metadata: Tree,
    /// The numbers of those among the code object's, and where the last ends.
    pub argument_numbers: Vec<usize>,
    pub argument_end: u64,
    pub is_function: bool,
    pub makings: Makings,
}

/// Metadata, which is parked as MessagePack.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "ByteBuf", into = "ByteBuf")]
pub struct Tree(pub Value);

impl Default for Tree {
    fn default() -> Self {
        Self(Value::Nil)
    }
}

impl From<ByteBuf> for Tree {
    fn from(bytes: ByteBuf) -> Self {
        metadata::unpack(&bytes).map(Self).unwrap_or_default()
    }
}

impl From<Tree> for ByteBuf {
    fn from(tree: Tree) -> Self {
        metadata::pack(&tree.0).into()
    }
}

impl Kernel {
    /// Where a setting was given, or else the kernel begun.
    pub fn site_of(&self, setting: &str) -> Logged {
        self.setting_sites.get(setting).copied().unwrap_or(self.site)
    }
}

impl Kernels {
    pub fn new(scratch: Option<Scratch>) -> Self {
        Self {
            names: NameList::new(scratch.as_ref()),
            parked: Parking::new(scratch),
            ..Self::default()
        }
    }

    pub fn count(&self) -> usize {
        self.names.texts.len()
    }

    /// The number of the current one.
    pub fn index(&self) -> Option<usize> {
        self.current
    }

    pub fn current(&self) -> Option<&Kernel> {
        self.at_hand.get(&self.current?)
    }

    pub fn current_mut(&mut self) -> Option<&mut Kernel> {
        self.at_hand.get_mut(&self.current?)
    }

    /// Makes the kernel `name` the current one. If it is new, `site` says where it begins.
    pub fn choose(&mut self, name: &str, site: impl FnOnce() -> Logged) {
        let (known, index) = (self.count(), self.names.number(name));
        let parks = self.current().is_some_and(|it| it.visits <= MOST_PARKINGS);
        if let Some(last) = self.current.replace(index).filter(|_| parks) {
            self.park(last);
        }
        let kernel = self.at_hand.entry(index).or_insert_with(|| match index < known {
            true => self.parked.get(index),
            false => Kernel { site: site(), ..Kernel::default() },
        });
        kernel.visits += 1;
    }

    fn park(&mut self, index: usize) {
        self.at_hand.remove(&index).iter().for_each(|kernel| self.parked.put(index, kernel));
    }

    /// Parks one, and returns a copy. This is for when the whole source is read.
    pub fn finished(&mut self, index: usize) -> Kernel {
        self.park(index);
        self.parked.get(index)
    }

    /// Whether any passes, likewise.
    pub fn any(&mut self, passes: impl Fn(&Kernel) -> bool) -> bool {
        (0..self.count()).any(|index| passes(&self.finished(index)))
    }
}
