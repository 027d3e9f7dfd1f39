//! What a spec says, whichever loader read it. `docs/spec-format.md` explains each key.

mod amd_xml;
mod behaviour;
mod clause;
mod container;
mod expr;
mod immediate;
mod scope;
mod target;

pub use amd_xml::*;
pub use behaviour::*;
pub use clause::*;
pub use container::*;
pub use expr::*;
pub use immediate::*;
pub use scope::*;
pub use target::*;

use crate::{At, Origin, Sources};

/// Named things in the order in which they were written.
pub type Map<T> = indexmap::IndexMap<String, T, foldhash::fast::RandomState>;

/// A description of instruction sets.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Spec {
    /// The files that it came from.
    #[doc(hidden)]
    pub sources: Sources,
    /// The generations and processors.
    #[doc(hidden)]
    pub targets: Targets,
    /// The register files.
    #[doc(hidden)]
    pub files: Map<At<File>>,
    /// The inline constants and the literal.
    #[doc(hidden)]
    pub constants: Constants,
    /// Named sets of files and constants.
    #[doc(hidden)]
    pub sets: Map<At<String>>,
    /// The operand types.
    #[doc(hidden)]
    pub types: Map<At<Type>>,
    /// The operand roles, each with its summary.
    #[doc(hidden)]
    pub roles: Map<At<String>>,
    /// What holds in every layout.
    #[doc(hidden)]
    pub common: Vec<Clause>,
    /// The spaces of opcodes, each with its summary.
    #[doc(hidden)]
    pub formats: Map<At<String>>,
    /// The layouts, in the order in which the assembler tries them.
    #[doc(hidden)]
    pub layouts: Map<At<Layout>>,
    /// Pieces of layouts.
    #[doc(hidden)]
    pub parts: Map<At<Layout>>,
    /// The shapes.
    #[doc(hidden)]
    pub shapes: Map<At<Bundle>>,
    /// The traits.
    #[doc(hidden)]
    pub traits: Map<At<Bundle>>,
    /// The modifiers.
    #[doc(hidden)]
    pub modifiers: Map<At<Modifier>>,
    /// The ways to write immediates.
    #[doc(hidden)]
    pub immediates: Map<At<Immediate>>,
    /// Tables of names for values.
    #[doc(hidden)]
    pub names: Map<At<Map<Scoped<u32>>>>,
    /// What happens around every `does` body.
    #[doc(hidden)]
    pub behaviour: Behaviour,
    /// The records of binary containers.
    #[doc(hidden)]
    pub records: Map<At<Record>>,
    /// The numbers that depend on the processor.
    #[doc(hidden)]
    pub figures: Map<At<Figure>>,
    /// The groups of operations that tools must recognise.
    #[doc(hidden)]
    pub groups: Map<At<Group>>,
    /// The words of formats and of other syntaxes.
    #[doc(hidden)]
    pub glossaries: Map<At<Glossary>>,
    /// The operations by key, with families expanded.
    #[doc(hidden)]
    pub operations: Map<At<Operation>>,
    /// What AMD's XML calls its things.
    #[doc(hidden)]
    pub amd_xml: AmdXml,
    /// What its source does not say, and what had to be left out of it. Each is one sentence.
    #[doc(hidden)]
    pub caveats: Vec<String>,
    /// If it was read from AMD's XML: which file that was and on what terms, in the file's words.
    #[doc(hidden)]
    pub credit: Option<String>,
}

/// A shape or a trait: clauses under a name.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// What it means.
    pub summary: String,
    /// What it says.
    pub clauses: Vec<Clause>,
}

/// An arrangement of bits, or a part of one.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// What it holds.
    pub summary: String,
    /// Where the sources disagree.
    pub note: Option<String>,
    /// The layout or part whose clauses come first.
    pub base: Option<At<String>>,
    /// The part whose words follow the base's.
    pub extension: Option<At<String>>,
    /// Where it exists.
    pub scope: Scope,
    /// The operations that it carries.
    pub condition: Option<At<Expr>>,
    /// How many words it adds.
    pub words: u8,
    /// The field of the opcode, if that is not `op`.
    pub opcode_field: Option<At<String>>,
    /// The layout of a second operation in the same words.
    pub partner: Option<At<String>>,
    /// The start of each mnemonic, and what replaces it.
    pub rename: Option<(String, String)>,
    /// The only wave size in which it exists.
    pub wave_size: Option<u8>,
    /// Whether the decoder tries the next layout on an unknown opcode.
    pub falls_through: bool,
    /// What it says.
    pub clauses: Vec<Clause>,
}

/// One behaviour, whatever its names and opcodes.
#[derive(Clone, Debug, Default)]
pub struct Operation {
    /// Its file within the operations' folder, without the extension.
    pub topic: String,
    /// The key of its family's entry, with `{}` for the member.
    pub family: Option<String>,
    /// What it does.
    pub summary: String,
    /// Where the sources disagree.
    pub note: Option<String>,
    /// Its behaviour, in Rust's syntax.
    pub does: Option<At<String>>,
    /// How far that may differ from the hardware's result, if it may.
    pub approximate: Option<String>,
    /// Its shape.
    pub shape: Scoped<String>,
    /// Its mnemonic where that is not the key.
    pub name: Scoped<String>,
    /// Other mnemonics that the assembler takes.
    pub aliases: ScopedList<String>,
    /// The suffix that its aliases imply.
    pub alias_suffix: Option<String>,
    /// Its opcodes in each format.
    pub opcodes: Map<Scoped<u32>>,
    /// What it adds to its shape.
    pub clauses: Vec<Clause>,
}

impl Operation {
    /// The processors that have it.
    pub fn scope(&self) -> Scope {
        self.opcodes.values().fold(Scope::NONE, |scope, opcodes| scope | opcodes.scope())
    }
}

impl Spec {
    /// The permanent key of each operation, in the order of the files.
    pub fn operation_keys(&self) -> impl Iterator<Item = &str> {
        self.operations.keys().map(String::as_str)
    }

    /// What its source does not say, and what had to be left out of it. Each is one sentence.
    pub fn caveats(&self) -> impl Iterator<Item = &str> {
        self.caveats.iter().map(String::as_str)
    }
}

#[doc(hidden)]
impl Spec {
    /// A layout or a part.
    pub fn layout_or_part(&self, name: &str) -> Option<&At<Layout>> {
        self.layouts.get(name).or_else(|| self.parts.get(name))
    }

    /// Every clause, wherever it stands.
    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        let layouts =
            self.layouts.values().chain(self.parts.values()).flat_map(|layout| &layout.clauses);
        let bundles =
            self.shapes.values().chain(self.traits.values()).flat_map(|bundle| &bundle.clauses);
        self.common
            .iter()
            .chain(layouts)
            .chain(bundles)
            .chain(self.operations.values().flat_map(|operation| &operation.clauses))
    }
}

impl Origin {
    pub(crate) fn holding<T>(self, value: T) -> At<T> {
        At { value, origin: self }
    }
}
