//! Reads `.arg NAME, "TYPE NAME", TYPE, ...`, where the rest depends on the type.

use gfxisa_isa::containers::OPENCL2_SETUP_ARGUMENTS;
use gfxisa_object::{Access, AddressSpace, Argument, ArgumentType, ImageShape, Scalar};

use super::config::is_blank;
use crate::clrx::driver::USES;
use crate::program::{Done, Program, Reader};

const ACCESSES: [(&str, Access); 4] =
    [USES[0], USES[1], ("rdwr", Access::ReadWrite), ("rw", Access::ReadWrite)];
const SPACES: [AddressSpace; 3] =
    [AddressSpace::Global, AddressSpace::Constant, AddressSpace::Local];

/// What OpenCL C calls a type.
fn usual_name(of: ArgumentType) -> String {
    match of {
        ArgumentType::Image(ImageShape::Unknown) => "image2d_t".into(),
        ArgumentType::Image(_)
        | ArgumentType::Sampler
        | ArgumentType::Counter32
        | ArgumentType::Queue => format!("{of}_t"),
        ArgumentType::Event => "clk_event_t".into(),
        _ => of.to_string(),
    }
}

/// Takes a word that qualifies the argument or says how it is used.
fn trait_word(reader: &mut Reader<'_>, argument: &mut Argument) -> bool {
    let word = reader.cursor.word().to_ascii_lowercase();
    match (word.as_str(), USES.iter().find(|it| it.0 == word)) {
        ("const", _) => argument.qualifiers.is_const = true,
        ("restrict", _) => argument.qualifiers.is_restrict = true,
        ("volatile", _) => argument.qualifiers.is_volatile = true,
        ("unused", _) => argument.is_used = Some(false),
        (_, Some(&(_, access))) => argument.actual_access = Some(access),
        _ => return false,
    }
    reader.cursor.advance(word.len());
    true
}

/// Reads the next item if it is not left out, which must be a word that `meaning` knows.
fn word_item<T>(
    reader: &mut Reader<'_>,
    expected: &str,
    meaning: impl Fn(&str) -> Option<T>,
) -> Done<Option<T>> {
    if !reader.cursor.eat(b',') || is_blank(reader) {
        return Ok(None);
    }
    let start = reader.cursor.at;
    let found = meaning(&reader.cursor.name()?.to_ascii_lowercase());
    found.map_or_else(
        || reader.refuse_since(start, format!("expected {expected}")),
        |it| Ok(Some(it)),
    )
}

/// Reads an item of such words.
fn traits_item(reader: &mut Reader<'_>, argument: &mut Argument) -> bool {
    let is_there = reader.cursor.eat(b',');
    while is_there && trait_word(reader, argument) {}
    is_there
}

impl Program<'_> {
    /// Reads the next item if it is a number.
    fn number_item(&self, reader: &mut Reader<'_>, argument: &mut Argument) -> Done<Option<u32>> {
        let is_number =
            reader.cursor.eat(b',') && !is_blank(reader) && !trait_word(reader, argument);
        is_number.then(|| self.word(reader)).transpose()
    }

    pub(super) fn driver_argument(&mut self, reader: &mut Reader<'_>) -> Done {
        let mut argument = Argument::default();
        argument.name = Some(reader.cursor.name_or_string()?);
        if reader.cursor.byte(0) == b',' && reader.cursor.after(1).byte(0) == b'"' {
            reader.cursor.advance(1);
            argument.type_name = Some(reader.cursor.text_string()?);
        }
        let named =
            |word: &str| ArgumentType::from_name(word).filter(|&it| it != ArgumentType::Pointer);
        let expected = "a type, such as `uint`, `float4*`, `structure`, `image2d` or `sampler`";
        let Some(own) = word_item(reader, expected, named)? else {
            return reader.refuse("this needs a type");
        };
        let is_pointer = reader.cursor.eat(b'*');
        argument
            .type_name
            .get_or_insert_with(|| usual_name(own) + if is_pointer { "*" } else { "" });
        argument.value_type = Some(if is_pointer { ArgumentType::Pointer } else { own });
        let size = match own {
            ArgumentType::Structure => {
                Some(self.number_item(reader, &mut argument)?.unwrap_or(0).into())
            }
            _ => None,
        };
        let has_resource = match own {
            _ if is_pointer => {
                (argument.pointee, argument.pointee_size) = (Some(own), size);
                let known =
                    |word: &str| AddressSpace::from_name(word).filter(|it| SPACES.contains(it));
                let space = word_item(reader, "`global`, `constant` or `local`", known)?
                    .unwrap_or(SPACES[0]);
                argument.address_space = Some(space);
                traits_item(reader, &mut argument);
                if space == AddressSpace::Constant {
                    argument.buffer_limit = self.number_item(reader, &mut argument)?.map(u64::from);
                }
                self.is_catalyst()
            }
            ArgumentType::Image(_) => {
                let known = |word: &str| {
                    Access::from_name(word)
                        .or(ACCESSES.iter().find(|it| it.0 == word).map(|it| it.1))
                };
                let access = word_item(reader, "`read_only`, `write_only` or `read_write`", known)?;
                argument.access = access.or(Some(Access::ReadOnly));
                true
            }
            _ => {
                argument.size = size.unwrap_or(0);
                own == if self.is_catalyst() {
                    ArgumentType::Counter32
                } else {
                    ArgumentType::Sampler
                }
            }
        };
        if has_resource {
            argument.resource = self.number_item(reader, &mut argument)?;
        }
        while traits_item(reader, &mut argument) {}
        self.config(reader)?.arguments.push(argument);
        Ok(())
    }

    pub(super) fn setup_arguments(&mut self, reader: &Reader<'_>) -> Done {
        let number =
            ArgumentType::Number(if self.setup.is_64bit { Scalar::Long } else { Scalar::Int }, 1);
        let config = self.config(reader)?;
        if !config.arguments.is_empty() {
            return reader.refuse("this comes before the kernel's own arguments");
        }
        config.arguments.extend(OPENCL2_SETUP_ARGUMENTS.on(u128::MAX).map(|(_, words)| {
            let mut argument = Argument::default();
            argument.name = words.first().map(|&name| name.into());
            (argument.type_name, argument.value_type) = (Some("size_t".into()), Some(number));
            argument.pointee = words.get(1).and_then(|name| ArgumentType::from_name(name));
            if argument.pointee.is_some() {
                argument.value_type = Some(ArgumentType::Pointer);
                argument.address_space = Some(AddressSpace::Global);
                argument.is_used = Some(false);
            }
            argument
        }));
        Ok(())
    }
}
