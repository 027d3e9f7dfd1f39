//! Works out every form on every processor, as the tables that the engine walks.

mod codes;
mod context;
mod decoder;
mod immediate;
mod layout;
mod operand;
mod prefix;
mod profile;
mod rows;
mod signature;

use std::collections::BTreeMap;

use foldhash::HashSet;
use gfxisa_core::Machine;
use gfxisa_core::tables::{self, Form, Mnemonic, NONE, Profile, Span, Tables};

use crate::diagnostic::Diagnostics;
use crate::model::{Map, Processor, Spec};
use crate::{At, Diagnostic, Error, Origin};
pub(crate) use codes::set_among;
pub use layout::PlacedLayout;
use profile::{FormKey, InstructionSet, MnemonicKey};
use rows::Rows;

type Outcome<T> = Result<T, Diagnostic>;

/// A spec with all its forms worked out, as `gfxisa-codegen` takes it.
#[derive(Debug)]
pub struct Resolved<'a> {
    /// The spec.
    #[doc(hidden)]
    pub spec: &'a Spec,
    /// Its tables. Their rows of operations, processors, files, types, roles, modifiers and layout
    /// names are in the spec's order. The engine needs them for good, so they are never freed.
    #[doc(hidden)]
    pub tables: &'static Tables,
    /// For each profile, its layouts.
    #[doc(hidden)]
    pub layouts: Vec<Vec<PlacedLayout<'a>>>,
    immediates: HashSet<(usize, Span)>,
}

#[doc(hidden)]
impl Resolved<'_> {
    /// The spec's named sets, each with the files and kinds of constant in it.
    pub fn sets(&self) -> impl Iterator<Item = (&str, tables::Files)> {
        let sets = self.spec.sets.iter();
        sets.filter_map(|(name, text)| Some((name.as_str(), codes::set(self.spec, text).ok()?)))
    }

    /// Whether a slot is written as the immediate at this place in the spec is.
    pub fn is_immediate(&self, slot: &tables::ImmediateSlot, immediate: usize) -> bool {
        self.immediates.contains(&(immediate, slot.spellings))
    }

    /// The files and kinds of constant that text such as `source -literal` names.
    pub fn set(&self, text: &At<String>) -> Result<tables::Files, Diagnostic> {
        codes::set(self.spec, text)
    }

    /// The engine for a processor, in its default wave size.
    pub fn machine(&self, processor: usize) -> Machine {
        let processor = &self.tables.processors[processor];
        Machine::new(
            self.tables,
            processor.profile,
            !self.tables.generations[usize::from(processor.generation)].wave32,
        )
    }
}

impl Spec {
    /// Works out every form, and checks for clashes and for bits that nothing accounts for.
    ///
    /// The tables that it makes are never freed: for gfxisa's own spec, about a megabyte.
    pub fn resolve(&self) -> Result<Resolved<'_>, Error> {
        let errors = Diagnostics::default();
        let mut rows = Rows::default();
        let (representatives, profile_of) = self.profiles();
        let classes = profile::clause_classes(self);
        let sets: Vec<InstructionSet<'_>> = representatives
            .iter()
            .map(|&processor| {
                profile::instruction_set(self, processor, &classes, &mut rows, &errors)
            })
            .collect();
        let forms = profiles_by_key(sets.iter().map(|set| set.forms.iter().map(|(form, _)| form)));
        let mnemonics = profiles_by_key(sets.iter().map(|set| set.mnemonics.iter()));
        let named = [
            self.roles.len(),
            self.types.len(),
            self.modifiers.len(),
            self.layouts.len(),
            self.formats.len(),
        ];
        if sets.len() > 64
            || named.iter().any(|&count| count > 256)
            || forms.len().max(mnemonics.len()).max(rows.fullest()) >= NONE.into()
        {
            let limits = "64 instruction sets, 256 roles, types, modifiers, formats and layouts, and 65534 forms";
            self.sources.verdict(vec![
                Origin::default()
                    .error(format!("the spec is too large: there is room for {limits}")),
            ])?;
        }
        let profiles = sets.iter().filter_map(|set| {
            self.profile(set, &forms, &mut rows, &errors).map_err(|fault| errors.push(fault)).ok()
        });
        let profiles: Vec<Profile> = profiles.collect();
        errors.verdict(&self.sources)?;
        let immediates = std::mem::take(&mut rows.immediates);
        let tables =
            Box::leak(Box::new(self.tables(rows, profiles, &profile_of, &forms, &mnemonics)));
        let layouts =
            sets.into_iter().map(|set| set.layouts.into_iter().flatten().collect()).collect();
        Ok(Resolved { spec: self, tables, layouts, immediates })
    }

    /// Adds the errors that resolving finds, but for those that `errors` may have caused.
    pub(crate) fn add_clashes(&self, errors: &Diagnostics) {
        let Err(Error::Invalid { diagnostics, .. }) = self.resolve() else { return };
        let known = errors.origins();
        let new = diagnostics.into_iter().filter(|it| !known.contains(&it.origin));
        new.filter(Diagnostic::is_certain).for_each(|fault| errors.push(fault));
    }

    /// One processor for each distinct instruction set, and the set of each processor.
    fn profiles(&self) -> (Vec<usize>, Vec<u8>) {
        let processors = &self.targets.processors;
        let alike = |a: &Processor, b: &Processor| {
            a.generation == b.generation
                && self.targets.features.keys().all(|name| a.has(name) == b.has(name))
        };
        let mut representatives: Vec<usize> = Vec::new();
        let profile_of = processors.values().enumerate().map(|(place, processor)| {
            representatives
                .iter()
                .position(|&other| alike(processor, &processors[other]))
                .unwrap_or_else(|| {
                    representatives.push(place);
                    representatives.len() - 1
                }) as u8
        });
        let profile_of = profile_of.collect();
        (representatives, profile_of)
    }

    fn profile(
        &self,
        set: &InstructionSet<'_>,
        forms: &[(&FormKey, u64)],
        rows: &mut Rows,
        errors: &Diagnostics,
    ) -> Outcome<Profile> {
        let (prefixes, candidates) =
            decoder::Decoder { spec: self, set, forms, errors }.build(rows)?;
        let codes::CodeMap { codes, files, constants } =
            codes::code_map(self, set.processor, rows)?;
        Ok(Profile { prefixes, candidates, codes, files, constants })
    }

    fn tables(
        &self,
        mut rows: Rows,
        profiles: Vec<Profile>,
        profile_of: &[u8],
        forms: &[(&FormKey, u64)],
        mnemonics: &[(&MnemonicKey, u64)],
    ) -> Tables {
        let mnemonic_row = |text: &str, operation: u16| {
            mnemonics.partition_point(|(key, _)| {
                (key.text.as_str(), key.operation, key.printed.as_str()) < (text, operation, text)
            }) as u16
        };
        let forms_before =
            |operation: u16| forms.partition_point(|(form, _)| form.operation < operation);
        let operations =
            self.operations.iter().zip(0..).map(|((key, operation), row)| tables::Operation {
                key: rows.text(key),
                summary: rows.text(&operation.summary),
                forms: Span(
                    forms_before(row) as u32,
                    (forms_before(row + 1) - forms_before(row)) as u16,
                ),
            });
        let operations = leak(operations);
        let mnemonics = leak(mnemonics.iter().map(|&(key, profiles)| Mnemonic {
            text: rows.text(&key.text),
            printed: mnemonic_row(&key.printed, key.operation),
            operation: key.operation,
            suffix: match &self.operations[usize::from(key.operation)].alias_suffix {
                Some(suffix) if key.text != key.printed => rows.text(suffix),
                _ => Span::default(),
            },
            profiles,
        }));
        let form = |&(key, profiles): &(&FormKey, u64)| {
            Form(
                mnemonic_row(&key.mnemonic, key.operation),
                key.layout,
                key.opcode,
                key.signature,
                profiles,
            )
        };
        Tables {
            literal_code: self.constants.literal.value,
            generations: self.generation_rows(&mut rows),
            processors: self.processor_rows(profile_of, &mut rows),
            profiles: profiles.leak(),
            files: self.file_rows(&mut rows),
            types: leak(self.types.iter().map(|(name, ty)| tables::Type {
                name: rows.text(name),
                bits: ty.bits,
                float: ty.float,
                repeats: ty.repeats,
                bits_stay_literal: ty.bits_stay_literal,
                constants: ty.constants,
            })),
            roles: leak(self.roles.keys().map(|name| rows.text(name))),
            modifier_names: leak(self.modifiers.keys().map(|name| rows.text(name))),
            format_names: leak(self.formats.keys().map(|name| rows.text(name))),
            layout_names: leak(self.layouts.keys().map(|name| rows.text(name))),
            operations,
            mnemonics,
            forms: leak(forms.iter().map(form)),
            text: rows.leak_text(),
            lists: rows.lists.leak(),
            bytes: rows.bytes.leak(),
            runs: rows.runs.leak(),
            banks: rows.banks.leak(),
            layouts: rows.layouts.leak(),
            prefixes: rows.prefixes.leak(),
            groups: rows.groups.leak(),
            opcodes: rows.opcodes.leak(),
            signatures: rows.signatures.leak(),
            slots: rows.slots.leak(),
            modifiers: rows.modifiers.leak(),
            spellings: rows.spellings.leak(),
            parts: rows.parts.leak(),
            names: rows.names.leak(),
            lookups: rows.lookups.leak(),
            rules: rows.rules.leak(),
            touches: rows.touches.leak(),
        }
    }

    fn generation_rows(&self, rows: &mut Rows) -> &'static [tables::Generation] {
        leak(self.targets.generations.iter().map(|(name, generation)| tables::Generation {
            names: rows.words(std::iter::once(name).chain(&generation.aliases)),
            title: rows.text(&generation.title),
            family: rows.text(&generation.family),
            default:
                self.targets.processors.get_index_of(&generation.default.value).unwrap_or_default()
                    as u8,
            wave32: generation.wave_sizes.contains(&32),
            wave64: generation.wave_sizes.contains(&64),
        }))
    }

    fn processor_rows(&self, profile_of: &[u8], rows: &mut Rows) -> &'static [tables::Processor] {
        leak(self.targets.processors.iter().zip(profile_of).map(|((name, processor), &profile)| {
            let features = processor.features.iter().map(|feature| &feature.value);
            tables::Processor {
                name: rows.text(name),
                chips: rows.words(&processor.chips),
                features: rows.words(features.clone()),
                switches: rows.words(features.filter(|name| {
                    self.targets.features.get(*name).is_some_and(|it| it.switchable)
                })),
                generation: processor.generation as u8,
                profile,
            }
        }))
    }

    fn file_rows(&self, rows: &mut Rows) -> &'static [tables::File] {
        leak(self.files.iter().map(|(name, file)| {
            tables::File {
                name: rows.text(name),
                aliases: rows.words(&file.aliases),
                naming: file.naming,
                sizes: file.sizes.iter().fold(0, |sizes, size| sizes | 1 << size),
                alignment: file.alignment,
                per_lane: file.per_lane,
                reads: (file.reads.as_ref())
                    .and_then(|source| Some(self.files.get_index_of(&source.value)? as u8)),
                memory: file.memory,
            }
        }))
    }
}

/// The entry that `name` names. The loader has reported it if there is none.
fn find<'a, T>(entries: &'a Map<T>, name: &At<String>) -> Outcome<&'a T> {
    entries
        .get(&name.value)
        .ok_or_else(|| name.origin.error(format!("unknown name `{}`", name.value)))
}

/// Each key in order, with a bit for each of the lists that has it.
fn profiles_by_key<K: Ord>(lists: impl Iterator<Item = impl Iterator<Item = K>>) -> Vec<(K, u64)> {
    let mut profiles: BTreeMap<K, u64> = BTreeMap::new();
    for (list, profile) in lists.zip(0..u64::BITS) {
        list.for_each(|key| *profiles.entry(key).or_default() |= 1 << profile);
    }
    profiles.into_iter().collect()
}

fn leak<T>(rows: impl Iterator<Item = T>) -> &'static [T] {
    rows.collect::<Vec<T>>().leak()
}
