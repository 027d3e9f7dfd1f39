//! A kernel's arguments, in any container.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An argument of a kernel. What its container does not say is `None`. With `serde`, fields and
/// variants have their Rust names, which are not those of `gfxisa info --json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source.
    pub name: Option<String>,
    /// The name of its type in the source, which may be an alias.
    pub type_name: Option<String>,
    /// What the runtime passes, in the words of HSA's metadata: `by_value`, `global_buffer`,
    /// `dynamic_shared_pointer`, `image`, `hidden_block_count_x` and so on.
    pub kind: String,
    /// Its type.
    pub value_type: Option<ArgumentType>,
    /// The type that it points to.
    pub pointee: Option<ArgumentType>,
    /// The size of the structure that it points to.
    pub pointee_size: Option<u64>,
    /// The alignment of the memory that it points to.
    pub pointee_alignment: Option<u64>,
    /// The memory that it points to.
    pub address_space: Option<AddressSpace>,
    /// The most bytes that the constant buffer it points to may have.
    pub buffer_limit: Option<u64>,
    /// How the source declares an image or a pipe.
    pub access: Option<Access>,
    /// What the kernel does with the memory, whatever the source declares.
    pub actual_access: Option<Access>,
    /// Its qualifiers.
    pub qualifiers: Qualifiers,
    /// Its offset in bytes among the arguments.
    pub offset: u64,
    /// Its size in bytes. An OpenCL 2.0 kernel gets a structure by address, so there this is more than
    /// what lies at the offset.
    pub size: u64,
    /// The number of its buffer, image, sampler or counter in the driver's tables.
    pub resource: Option<u32>,
    /// Whether the kernel uses it.
    pub is_used: Option<bool>,
}

impl Argument {
    /// Whether the runtime fills it in, and not the caller.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }
}

/// The qualifiers of a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Qualifiers {
    /// `const`
    pub is_const: bool,
    /// `restrict`
    pub is_restrict: bool,
    /// `volatile`
    pub is_volatile: bool,
}

impl Qualifiers {
    /// The names of those that it has.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let all = [
            ("const", self.is_const),
            ("restrict", self.is_restrict),
            ("volatile", self.is_volatile),
        ];
        all.into_iter().filter_map(|(name, is_set)| is_set.then_some(name))
    }
}

macro_rules! named {
    ($(#[doc = $doc:literal] $ty:ident { $($variant:ident = $name:literal),* $(,)? })*) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum $ty {
            $(#[doc = concat!("`", $name, "`")] $variant),*
        }

        impl $ty {
            /// Its name.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The one with this name.
            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }

        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    )*};
}

named! {
    /// A kind of memory.
    AddressSpace {
        Global = "global", Constant = "constant", Local = "local", Private = "private",
        Generic = "generic", Region = "region",
    }
    /// What may be done with memory.
    Access { ReadOnly = "read_only", WriteOnly = "write_only", ReadWrite = "read_write" }
    /// A type of number, as OpenCL C names it.
    Scalar {
        Char = "char", UChar = "uchar", Short = "short", UShort = "ushort", Int = "int",
        UInt = "uint", Long = "long", ULong = "ulong", Half = "half", Float = "float",
        Double = "double",
    }
    /// The shape of an image.
    ImageShape {
        Unknown = "image", Image1d = "image1d", Image1dArray = "image1d_array",
        Image1dBuffer = "image1d_buffer", Image2d = "image2d", Image2dArray = "image2d_array",
        Image3d = "image3d",
    }
}

/// The names that metadata gives to numbers. Catalyst's spells those of floats out.
const SHORT_NAMES: [(&str, Scalar); 11] = [
    ("i8", Scalar::Char),
    ("u8", Scalar::UChar),
    ("i16", Scalar::Short),
    ("u16", Scalar::UShort),
    ("i32", Scalar::Int),
    ("u32", Scalar::UInt),
    ("i64", Scalar::Long),
    ("u64", Scalar::ULong),
    ("f16", Scalar::Half),
    ("f32", Scalar::Float),
    ("f64", Scalar::Double),
];

impl Scalar {
    pub(crate) fn short_name(self) -> &'static str {
        SHORT_NAMES.into_iter().find(|&(_, own)| own == self).map_or("", |(name, _)| name)
    }

    pub(crate) fn with_short_name(name: &str) -> Option<Self> {
        let short = SHORT_NAMES.into_iter().find(|&(known, _)| known == name);
        short.map(|(_, scalar)| scalar).or_else(|| Self::from_name(name))
    }

    /// Its size in bytes.
    pub fn size(self) -> u64 {
        match self {
            Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::Double => 8,
        }
    }
}

/// The type of an argument, or of what it points to. It prints as `uint4`, `image2d` or `sampler`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ArgumentType {
    /// `void`, which only a pointee can be.
    Void,
    /// This many numbers: one, or a vector.
    Number(Scalar, u8),
    /// A structure.
    Structure,
    /// A pointer.
    Pointer,
    /// An image.
    Image(ImageShape),
    /// A sampler.
    Sampler,
    /// An atomic counter of 32 bits.
    Counter32,
    /// An atomic counter of 64 bits.
    Counter64,
    /// A pipe.
    Pipe,
    /// A queue on the device.
    Queue,
    /// An event of a queue on the device.
    Event,
}

const PLAIN_TYPES: [(&str, ArgumentType); 9] = [
    ("void", ArgumentType::Void),
    ("structure", ArgumentType::Structure),
    ("pointer", ArgumentType::Pointer),
    ("sampler", ArgumentType::Sampler),
    ("counter32", ArgumentType::Counter32),
    ("counter64", ArgumentType::Counter64),
    ("pipe", ArgumentType::Pipe),
    ("queue", ArgumentType::Queue),
    ("clkevent", ArgumentType::Event),
];

impl ArgumentType {
    /// The one that prints as `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (scalar, count) = name.split_at(name.trim_end_matches(char::is_numeric).len());
        let count = match count {
            "" => Some(1),
            "2" | "3" | "4" | "8" | "16" => count.parse().ok(),
            _ => None,
        };
        let number =
            Scalar::from_name(scalar).zip(count).map(|(it, count)| Self::Number(it, count));
        let plain = PLAIN_TYPES.into_iter().find(|&(known, _)| known == name).map(|(_, it)| it);
        number.or(plain).or_else(|| ImageShape::from_name(name).map(Self::Image))
    }
}

impl fmt::Display for ArgumentType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(scalar, 1) => f.write_str(scalar.name()),
            Self::Number(scalar, count) => write!(f, "{}{count}", scalar.name()),
            Self::Image(shape) => f.write_str(shape.name()),
            plain => {
                PLAIN_TYPES.iter().filter(|it| it.1 == plain).try_for_each(|it| f.write_str(it.0))
            }
        }
    }
}
