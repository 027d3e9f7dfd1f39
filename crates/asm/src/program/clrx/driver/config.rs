//! The directives of a Catalyst or OpenCL 2.0 kernel's configuration.

use gfxisa_isa::containers::USER_DATA_CLASSES;
use gfxisa_object::driver::{Amendment, Config, Dimensions, Part, Value, number_of};

use crate::clrx::config::{self, USUAL_FEATURES};
use crate::clrx::driver::{Directive, directives};
use crate::program::clrx::{find, kernels};
use crate::program::record::{Atom, Item, items};
use crate::program::{Done, Program, Reader};

/// The directives that a source with `.hsaconfig` or `.hsalayout` shares with those for ROCm.
const AS_FOR_ROCM: [&str; 5] =
    ["control_directive", "kcode", "kcodeend", "arch_minor", "arch_stepping"];

impl Program<'_> {
    pub(super) fn binary_format(&self) -> gfxisa_object::Format {
        if self.is_catalyst() {
            gfxisa_object::Format::Catalyst
        } else {
            gfxisa_object::Format::OpenCl2
        }
    }

    /// `.config`, or `.hsaconfig`, whose settings are kept as ROCm's are.
    pub(super) fn configure(&mut self, reader: &Reader<'_>, is_hsa: bool) -> Done {
        if self.makings(reader)?.config.is_some() && self.has_hsa_config() != is_hsa {
            return reader.refuse("a kernel has either a `.config` or an `.hsaconfig`");
        }
        self.makings(reader)?.config.get_or_insert_default();
        if is_hsa {
            self.kernel(reader)?.config.get_or_insert_default();
        }
        self.kernel_code(reader)
    }

    pub(super) fn is_configured(&self) -> bool {
        self.kernels.current().is_some_and(|kernel| kernel.makings.config.is_some())
    }

    fn has_hsa_config(&self) -> bool {
        self.kernels.current().is_some_and(|kernel| kernel.config.is_some())
    }

    pub(super) fn config(&mut self, reader: &Reader<'_>) -> Done<&mut Config> {
        let config = self.kernels.current_mut().and_then(|kernel| kernel.makings.config.as_mut());
        config.map_or_else(|| reader.refuse("this belongs in a kernel's `.config`"), Ok)
    }

    /// The directive of a plain `.config` that has this name.
    pub(super) fn config_directive(&self, name: &str) -> Option<&'static Directive> {
        let mut all = directives(self.binary_format()).iter();
        all.find(|directive| directive.names.contains(&name)).filter(|_| !self.has_hsa_config())
    }

    pub(super) fn configured(&mut self, reader: &mut Reader<'_>, directive: &Directive) -> Done {
        let value = if directive.most == 1 {
            1
        } else {
            self.integer_in(reader, 0, directive.most.into())?
        };
        self.config(reader)?.values.insert(directive.setting, value as u32);
        Ok(())
    }

    /// Reads the directive `word`, which is `name` with a dot, if it is one that ROCm has too.
    pub(super) fn hsa_directive(
        &mut self,
        reader: &mut Reader<'_>,
        word: &str,
        name: &str,
    ) -> Option<Done> {
        if AS_FOR_ROCM.contains(&name) {
            return Some(find(kernels::DIRECTIVES, word)?(self, reader));
        }
        let name = if name == "gdssize" { "gds_segment_size" } else { name };
        let is_plain = directives(self.binary_format()).iter().any(|it| it.names.contains(&name));
        let Some(setting) = config::Setting::named(name) else {
            return is_plain
                .then(|| reader.refuse("this belongs in a `.config`, and not in an `.hsaconfig`"));
        };
        let is_64bit = self.setup.is_64bit;
        Some(match self.kernel(reader).map(|kernel| kernel.config.as_mut()) {
            Ok(Some(config)) if name == USUAL_FEATURES.name => {
                let features = [
                    ("use_private_segment_buffer", 1),
                    ("use_kernarg_segment_ptr", 1),
                    ("private_elem_size", 4),
                ];
                features
                    .into_iter()
                    .chain(is_64bit.then_some(("use_ptr64", 1)))
                    .for_each(|(name, value)| config.set(name, value));
                Ok(())
            }
            Ok(Some(_)) => self.setting(reader, name, setting),
            _ => reader.refuse("this belongs in a kernel's `.hsaconfig`"),
        })
    }

    pub(super) fn dimensions(&mut self, reader: &mut Reader<'_>) -> Done {
        if let Some(setting) = config::Setting::named("dims").filter(|_| self.has_hsa_config()) {
            return self.setting(reader, setting.name, setting);
        }
        let groups = kernels::axes(reader)? as u32;
        let items =
            if reader.cursor.eat(b',') { Some(kernels::axes(reader)? as u32) } else { None };
        self.config(reader)?.dimensions = Some(Dimensions { groups, items });
        Ok(())
    }

    /// Up to three sizes, of which each that is left out is 1.
    pub(super) fn group_size(
        &mut self,
        reader: &mut Reader<'_>,
        field: fn(&mut Config) -> &mut [u32; 3],
    ) -> Done {
        let mut sizes = [1; 3];
        for (axis, size) in sizes.iter_mut().enumerate() {
            if (axis == 0 || reader.cursor.eat(b',')) && !is_blank(reader) {
                *size = self.word(reader)?;
            }
        }
        *field(self.config(reader)?) = sizes;
        Ok(())
    }

    pub(super) fn vector_hint(&mut self, reader: &mut Reader<'_>) -> Done {
        self.config(reader)?.vector_hint = reader.cursor.name_or_string()?;
        Ok(())
    }

    /// `.userdata CLASS, SLOT, FIRST, COUNT`
    pub(super) fn user_data(&mut self, reader: &mut Reader<'_>) -> Done {
        let start = reader.cursor.at;
        let class = match reader.cursor.at_number() {
            true => Some(self.word(reader)?),
            false => number_of(&USER_DATA_CLASSES, &reader.cursor.name()?.to_ascii_lowercase()),
        };
        let Some(class) = class else {
            return reader.refuse_since(
                start,
                "expected a class of user data, such as `ptr_uav_table` or `imm_const_buffer`",
            );
        };
        let mut entry = [class; 4];
        for number in &mut entry[1..] {
            reader.cursor.expect(b',')?;
            *number = self.word(reader)?;
        }
        self.config(reader)?.user_data.push(entry);
        Ok(())
    }

    /// `.amend RECORD, KEY, from=VALUE, to=VALUE, after=KEY`
    pub(super) fn amend(&mut self, reader: &mut Reader<'_>) -> Done {
        let [record, key, rest @ ..] = &items(reader)?[..] else {
            return reader.refuse("expected a record and the key of one of its entries");
        };
        let (part, key) = (record.choice(&Part::NAMED)?, key.text()?);
        let mut amendment = Amendment { part, key, from: None, to: None, after: None };
        let value = |item: &Item| match &item.atom {
            Atom::Text(bytes) => Ok(Value::Text(bytes.clone())),
            _ => item.number().map(Value::Number),
        };
        for item in rest {
            match item.key.as_str() {
                "from" => amendment.from = Some(value(item)?),
                "to" => amendment.to = Some(value(item)?),
                "after" => amendment.after = Some(item.text()?),
                _ => return item.unexpected(),
            }
        }
        self.config(reader)?.amendments.push(amendment);
        Ok(())
    }
}

/// Whether the item that comes next is left out.
pub fn is_blank(reader: &Reader<'_>) -> bool {
    reader.cursor.byte(0) == b',' || reader.cursor.at_statement_end()
}
