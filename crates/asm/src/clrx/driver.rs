//! How sources and listings of either syntax write the configuration and the notes of a Catalyst or
//! OpenCL 2.0 kernel.

use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, CAL_NOTES, CLRX_FILLS, USER_DATA_CLASSES};
use gfxisa_object::driver::{Config, Dimensions, Setting, VECTOR_LIMIT, catalyst, name_of, words};
use gfxisa_object::facts::{largest, number_in};
use gfxisa_object::{Access, AddressSpace, Argument, ArgumentType, Format};

use super::Syntax;
use super::config::axes;
use super::listing::{Pages, name};
use crate::tokens::quoted;

const WORD: usize = size_of::<u32>();
/// What CLRX puts where the driver fills in an address.
pub const RELOCATION_FILL: u32 = number_in(&CLRX_FILLS, "opencl2");
/// The last word of an argument that is only read or only written.
pub const USES: [(&str, Access); 2] = [("rdonly", Access::ReadOnly), ("wronly", Access::WriteOnly)];
/// The notes that are one number, which may stand on the directive's line.
pub const NUMBER_NOTES: [&str; 4] = ["condout", "earlyexit", "uavmailboxsize", "uavopmask"];

/// A directive of a `.config` that takes a number, or nothing.
pub struct Directive {
    /// Without the dot. CLRX's listings have the first, and ours the last.
    pub names: &'static [&'static str],
    pub setting: Setting,
    /// The largest value. That of a switch is 1.
    pub most: u32,
    /// The hexadecimal digits in a listing, or 0 for decimal.
    digits: usize,
    /// Whether CLRX's listings, and ours, have it when it is 0.
    shows_zero: [bool; 2],
}

const ANY: u32 = u32::MAX;
const ALWAYS: [bool; 2] = [true, true];
const IN_OURS: [bool; 2] = [false, true];
const IN_CLRX: [bool; 2] = [true, false];
const NEVER: [bool; 2] = [false, false];

const fn number(
    names: &'static [&'static str],
    setting: Setting,
    most: u32,
    shows_zero: [bool; 2],
) -> Directive {
    Directive { names, setting, most, digits: 0, shows_zero }
}

const fn bits(
    names: &'static [&'static str],
    setting: Setting,
    most: u32,
    shows_zero: [bool; 2],
) -> Directive {
    Directive { digits: most.ilog2() as usize / 4 + 1, ..number(names, setting, most, shows_zero) }
}

const fn switch(names: &'static [&'static str], setting: Setting) -> Directive {
    number(names, setting, 1, NEVER)
}

const SCALARS: Directive = number(&["sgprsnum"], Setting::ScalarCount, ANY, ALWAYS);
const VECTORS: Directive = number(&["vgprsnum"], Setting::VectorCount, VECTOR_LIMIT, ALWAYS);
const FLOAT_MODE: Directive =
    bits(&["floatmode"], Setting::FloatMode, largest(&AMD_KERNEL_CODE_T, "float_mode"), ALWAYS);
const SCRATCH: Directive = number(&["scratchbuffer"], Setting::ScratchSize, ANY, IN_OURS);
const RSRC2: Directive = bits(&["pgmrsrc2"], Setting::Rsrc2, ANY, IN_CLRX);
const IEEE: Directive = switch(&["ieeemode"], Setting::Ieee);
const GROUP_INFO: Directive = switch(&["tgsize"], Setting::GroupInfo);
const EXCEPTIONS: Directive = bits(
    &["exceptions"],
    Setting::Exceptions,
    largest(&AMD_KERNEL_CODE_T, "enable_exception"),
    NEVER,
);

const CATALYST: &[Directive] = &[
    SCALARS,
    VECTORS,
    number(&["hwregion"], Setting::RegionSize, ANY, NEVER),
    number(&["hwlocal", "localsize"], Setting::LocalSize, ANY, IN_OURS),
    FLOAT_MODE,
    SCRATCH,
    number(&["uavid"], Setting::UavId, ANY, ALWAYS),
    number(&["uavprivate"], Setting::PrivateSize, ANY, ALWAYS),
    number(&["printfid"], Setting::PrintfId, ANY, ALWAYS),
    number(&["privateid"], Setting::PrivateId, ANY, ALWAYS),
    number(&["cbid"], Setting::ConstantsId, ANY, ALWAYS),
    number(&["earlyexit"], Setting::EarlyExit, ANY, IN_CLRX),
    number(&["condout"], Setting::ConditionalOutput, ANY, IN_CLRX),
    RSRC2,
    IEEE,
    GROUP_INFO,
    switch(&["useprintf"], Setting::UsesPrintf),
    switch(&["useconstdata"], Setting::UsesConstants),
    EXCEPTIONS,
];

const OPENCL2: &[Directive] = &[
    SCALARS,
    VECTORS,
    number(&["localsize"], Setting::LocalSize, ANY, IN_OURS),
    switch(&["localsize_in_pgmrsrc2"], Setting::LocalSizeInRsrc2),
    number(&["gdssize"], Setting::RegionSize, ANY, NEVER),
    FLOAT_MODE,
    SCRATCH,
    bits(&["pgmrsrc1"], Setting::Rsrc1, ANY, IN_CLRX),
    RSRC2,
    switch(&["privmode"], Setting::Privileged),
    switch(&["debugmode"], Setting::Debug),
    switch(&["dx10clamp"], Setting::Dx10Clamp),
    IEEE,
    GROUP_INFO,
    EXCEPTIONS,
    switch(&["useargs"], Setting::UsesArguments),
    switch(&["usesetup"], Setting::UsesSetup),
    switch(&["useenqueue"], Setting::UsesEnqueue),
    switch(&["usegeneric"], Setting::UsesGeneric),
    number(&["priority"], Setting::Priority, 3, IN_CLRX),
];

/// A format's directives, in the order of a listing.
pub fn directives(format: Format) -> &'static [Directive] {
    if format == Format::Catalyst { CATALYST } else { OPENCL2 }
}

/// The directives of both formats, with their dots.
pub fn setting_names() -> impl Iterator<Item = String> {
    CATALYST.iter().chain(OPENCL2).flat_map(|it| it.names).map(|name| format!(".{name}"))
}

/// Writes the lines of a kernel's blocks.
pub struct Writer<'a, 'p> {
    pub out: &'a mut Pages<'p>,
    pub format: Format,
    pub syntax: Syntax,
    /// What stands before a block's directive, and before the lines in it.
    pub indents: [&'static str; 2],
}

impl Writer<'_, '_> {
    pub fn block(&mut self, directive: &str) {
        self.out.extend([self.indents[0], ".", directive, "\n"]);
        self.out.turn();
    }

    pub fn line(&mut self, text: &str) {
        self.out.extend([self.indents[1], ".", text, "\n"]);
        self.out.turn();
    }

    pub fn config(&mut self, config: &Config) {
        self.block("config");
        if let Some(Dimensions { groups, items }) = config.dimensions {
            let items = items.map_or_else(String::new, |items| format!(", {}", axes(items.into())));
            self.line(&format!("dims {}{items}", axes(groups.into())));
        }
        self.hints(config);
        let is_ours = self.syntax == Syntax::Llvm;
        for Directive { names, setting, most, digits, shows_zero } in directives(self.format) {
            let name = names[if is_ours { names.len() - 1 } else { 0 }];
            match config
                .values
                .get(setting)
                .filter(|&&it| it != 0 || shows_zero[usize::from(is_ours)])
            {
                None => {}
                Some(_) if *most == 1 => self.line(name),
                Some(value) if *digits == 0 => self.line(&format!("{name} {value}")),
                Some(value) => self.line(&format!("{name} 0x{value:0digits$x}")),
            }
        }
        for [class, slot, first, count] in &config.user_data {
            let class =
                name_of(&USER_DATA_CLASSES, *class).map_or_else(|| class.to_string(), String::from);
            self.line(&format!("userdata {class}, {slot}, {first}, {count}"));
        }
        self.arguments(config);
    }

    /// Writes the attributes of the kernel's source.
    pub fn hints(&mut self, config: &Config) {
        for (name, [x, y, z]) in
            [("cws", config.required_group), ("work_group_size_hint", config.group_hint)]
        {
            if [x, y, z] != [0; 3] {
                self.line(&format!("{name} {x}, {y}, {z}"));
            }
        }
        if !config.vector_hint.is_empty() {
            self.line(&format!("vectypehint {}", name(&config.vector_hint)));
        }
    }

    /// Writes the arguments and the samplers.
    pub fn arguments(&mut self, config: &Config) {
        let is_catalyst = self.format == Format::Catalyst;
        for text in config.arguments.iter().map(|it| argument(it, is_catalyst)) {
            let is_clrx = self.syntax == Syntax::Clrx;
            self.line(&format!(
                "arg {}",
                if is_clrx { &text } else { text.trim_end_matches([',', ' ']) }
            ));
        }
        for sampler in &config.samplers {
            self.line(&if is_catalyst {
                format!("sampler {sampler:#x}")
            } else {
                format!("sampler {sampler}")
            });
        }
    }

    /// Writes each note as a block. After a `.config`, a note's name could be taken for a setting.
    pub fn notes(&mut self, bytes: &[u8], follows_config: bool) {
        for (kind, body) in catalyst::split_notes(bytes).unwrap_or_default() {
            match (name_of(&CAL_NOTES, kind).filter(|_| !follows_config), body.try_into()) {
                (Some(name), Ok(word)) if NUMBER_NOTES.contains(&name) => {
                    self.block(&format!("{name} {}", u32::from_le_bytes(word)));
                }
                (Some(name), _) => {
                    self.block(name);
                    let rest = self.entries(name, body);
                    self.out.data(rest, self.indents[1]);
                }
                (None, _) => {
                    self.block(&format!("calnote {kind:#x}"));
                    self.out.data(body, self.indents[1]);
                }
            }
        }
    }

    /// Writes the whole entries in the body of the note `name`, and returns the other bytes.
    fn entries<'b>(&mut self, name: &str, body: &'b [u8]) -> &'b [u8] {
        let (count, text): (usize, fn(&[u32]) -> String) = match name {
            "proginfo" => (2, |it| format!("entry {:#010x}, {:#010x}", it[0], it[1])),
            "uav" => (4, |it| format!("entry {}, {}, {}, {}", it[0], it[1], it[2], it[3])),
            "floatconsts" | "intconsts" | "boolconsts" => {
                (2, |it| format!("segment {}, {}", it[0], it[1]))
            }
            "inputsamplers" => (2, |it| format!("sampler {}, {:#x}", it[0], it[1])),
            "constantbuffers" => (2, |it| format!("cbmask {}, {}", it[0], it[1])),
            "inputs" | "outputs" | "globalbuffers" | "scratchbuffers" | "persistentbuffers" => {
                let (all, rest) = body.as_chunks();
                self.numbers(all);
                return rest;
            }
            _ => return body,
        };
        let all = body.chunks_exact(count * WORD);
        all.clone().for_each(|entry| self.line(&text(&words(entry))));
        all.remainder()
    }

    fn numbers(&mut self, mut rest: &[[u8; WORD]]) {
        const PER_LINE: usize = 4;
        while let [first, ..] = rest {
            let run = rest.iter().take_while(|&word| word == first).count();
            let count = if run >= PER_LINE && run < rest.len() {
                run - run % PER_LINE
            } else {
                run.max(PER_LINE).min(rest.len())
            };
            let shown = words(rest[..count.min(PER_LINE)].as_flattened());
            let items: Vec<String> = shown.iter().map(|it| format!("{it:#010x}")).collect();
            self.line(&if run >= PER_LINE {
                format!("fill {count}, 4, {}", items[0])
            } else {
                format!("int {}", items.join(", "))
            });
            rest = &rest[count..];
        }
    }
}

fn argument(argument: &Argument, is_catalyst: bool) -> String {
    let texts = [&argument.name, &argument.type_name].map(|it| it.as_deref().unwrap_or_default());
    let mut items = vec![name(texts[0]), quoted(texts[1])];
    let qualifiers = argument.qualifiers.names().collect::<Vec<_>>().join(" ");
    let resource = argument.resource.map(|number| number.to_string());
    if let Some(pointee) = argument.pointee {
        items.push(format!("{pointee}*"));
        items.extend(argument.pointee_size.map(|size| size.to_string()));
        items.extend([argument.address_space.map_or("", AddressSpace::name).into(), qualifiers]);
        let has_limit = is_catalyst && argument.address_space == Some(AddressSpace::Constant);
        items.extend(has_limit.then(|| argument.buffer_limit.unwrap_or(0).to_string()));
        items.extend(resource);
    } else {
        let own = argument.value_type.unwrap_or(ArgumentType::Void);
        items.push(own.to_string());
        items.extend((own == ArgumentType::Structure).then(|| argument.size.to_string()));
        items.extend(argument.access.map(|access| access.name().into()));
        items.extend(resource.into_iter().chain((!qualifiers.is_empty()).then_some(qualifiers)));
    }
    let used = USES.iter().find(|it| Some(it.1) == argument.actual_access).map(|it| it.0);
    items.extend(
        if argument.is_used == Some(false) { Some("unused") } else { used }.map(String::from),
    );
    items.join(", ")
}
