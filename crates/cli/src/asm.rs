//! `gfxisa asm` and `gfxisa patch`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gfxisa_asm::{
    Assembler, Assembly, Diagnostic, ObjectError, ObjectListing, Output, PatchError, Unwritten,
};
use gfxisa_isa::{Isa, Target};
use gfxisa_object::compact::Scratch;
use gfxisa_object::elf::Contents;
use gfxisa_object::{Chip, Format};

use crate::syntax::Syntax;
use crate::target::{self, OptionalTarget};
use crate::{Reported, files, messages};

/// What a source can see besides itself.
#[derive(clap::Args)]
struct Surroundings {
    /// A folder for .include and .incbin, after the current one and before the source's
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Give a symbol a value before the source starts
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition)]
    defsym: Vec<(String, i64)>,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: OptionalTarget,
    /// Write bare machine code instead of a loadable code object
    #[arg(long)]
    raw: bool,
    /// The source's syntax [default: llvm, unless it opens with .amd, .amdcl2, .gallium, .rocm or
    /// .rawcode]
    #[arg(long)]
    syntax: Option<Syntax>,
    /// Which LLVM a Gallium binary is to be like, as 40000 for 4.0.0, unless the source says
    #[arg(long, value_name = "VERSION")]
    llvm_version: Option<u32>,
    /// Write a relocatable code object
    #[arg(short = 'c', conflicts_with = "raw")]
    relocatable: bool,
    #[command(flatten)]
    surroundings: Surroundings,
    /// The source, or - for standard input
    file: PathBuf,
    /// Where the result goes, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

#[derive(clap::Args)]
pub struct PatchOptions {
    /// The code object
    file: PathBuf,
    /// The kernel whose code is replaced
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// The new code, such as an edited `disasm --kernel`
    #[arg(long, value_name = "SOURCE")]
    code: PathBuf,
    /// The target, if the file names no known one
    #[arg(short, long, value_parser = target::chip)]
    target: Option<Chip>,
    #[command(flatten)]
    surroundings: Surroundings,
    /// Where the result goes, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

fn definition(text: &str) -> Result<(String, i64), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    // The assembler knows each way to write a number.
    let bytes = Target::all()
        .find_map(|any| gfxisa_asm::assemble(Isa::new(any), &format!(".quad {value}")).ok());
    let bytes = bytes.and_then(|bytes| bytes.try_into().ok()).ok_or("its value is no integer")?;
    Ok((name.into(), i64::from_le_bytes(bytes)))
}

impl Surroundings {
    fn assembler(&self, isa: Isa, source: &Path) -> Assembler {
        let beside = source.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folders = [Path::new("")]
            .into_iter()
            .chain(self.include.iter().map(PathBuf::as_path))
            .chain(beside);
        let assembler = folders.fold(Assembler::new(isa), Assembler::include_from);
        self.defsym
            .iter()
            .fold(assembler, |assembler, (name, value)| assembler.define(name, *value))
    }
}

/// Shows the diagnostics of the source called `name`, and writes the result if there is one.
fn deliver(
    result: Result<Unwritten, gfxisa_asm::Error>,
    scratch: Option<&Scratch>,
    name: &str,
    output: &Path,
) -> Result<()> {
    let report = |all: &[Diagnostic]| all.iter().for_each(|each| messages::diagnostic(each, name));
    // Its failure would explain any error.
    scratch
        .into_iter()
        .try_for_each(Scratch::check)
        .with_context(|| format!("cannot assemble {name}"))?;
    let assembly = result.inspect_err(|error| report(error.diagnostics())).map_err(|_| Reported)?;
    report(&assembly.warnings);
    assembly.included.iter().try_for_each(|input| files::spare(input, output))?;
    files::write(output, |out| {
        assembly.contents.write_to(BufWriter::with_capacity(1 << 16, Checked { out, scratch }))
    })
}

/// Lets no byte through once the scratch file has failed, since it may be wrong.
struct Checked<'a> {
    out: &'a mut dyn Write,
    scratch: Option<&'a Scratch>,
}

impl Write for Checked<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.scratch.into_iter().try_for_each(Scratch::check)?;
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

pub fn assemble(options: &Options) -> Result<()> {
    files::spare(&options.file, &options.output)?;
    let (bytes, name) = (files::read(&options.file)?, files::name(&options.file));
    ensure!(
        !bytes.starts_with(b"\x7fELF") && Format::of(&bytes).is_err(),
        "{name} is {} and no source: `disasm` lists it",
        if bytes.starts_with(b"\x7fELF") { "an ELF file" } else { "a binary" }
    );
    let source = files::into_text(bytes);
    let Some(target) = options.target.target().or_else(|| gfxisa_asm::stated_target(&source))
    else {
        // A later release's listing may be for one of its new targets.
        if let Err(error) = gfxisa_asm::check_version(&source) {
            return deliver(Err(error), None, &name, &options.output);
        }
        target::missing(&format!("{name} states no known target with `.amdgcn_target` or `.gpu`"));
    };
    let output = match (options.raw, options.relocatable) {
        (true, _) => Output::Raw,
        (_, true) => Output::Relocatable,
        _ => Output::Container,
    };
    let assembler =
        options.surroundings.assembler(target::isa(target, options.target.wave64), &options.file);
    let assembler = options.syntax.into_iter().map(Syntax::into).fold(assembler, Assembler::syntax);
    let assembler = options.llvm_version.into_iter().fold(assembler, Assembler::llvm_version);
    let assembler = options.target.target.into_iter().fold(assembler, Assembler::chip);
    // Without one all stays in memory, and writing the output shows what is wrong with its folder.
    let scratch = files::scratch(&options.output).ok().map(Scratch::new);
    let result = assembler.output(output).assemble_unwritten(source, scratch.clone());
    deliver(result, scratch.as_ref(), &name, &options.output)
}

pub fn patch(options: &PatchOptions) -> Result<()> {
    files::spare(&options.code, &options.output)?;
    let (file, name) = (files::read(&options.file)?, files::name(&options.file));
    let is_gallium = Format::of(&file) == Ok(Format::Gallium);
    if !is_gallium
        && gfxisa_object::find(&file)
            .with_context(|| name.clone())?
            .iter()
            .any(|found| found.name.is_some())
    {
        bail!(
            "{name} holds a bundle: take a code object out with `disasm` and `asm`, and patch that"
        );
    }
    let target = match options.target {
        Some(chip) => chip.target(),
        None if is_gallium => target::missing(&format!("{name}: {}", ObjectError::NoTarget)),
        None => ObjectListing::new(&file).with_context(|| name.clone())?.target(),
    };
    let source = files::read(&options.code)?;
    let assembler = options.surroundings.assembler(Isa::new(target), &options.code);
    let result = match assembler.patch(&file, &options.kernel, &files::text(&source)) {
        Ok(Assembly { code, warnings, included, .. }) => {
            Ok(Unwritten { contents: Contents::Whole(code), warnings, included })
        }
        Err(PatchError::Source(error)) => Err(error),
        Err(PatchError::OtherTarget(own)) => {
            return Err(target::absent(&[own], target)).context(name);
        }
        Err(error) => return Err(error).context(name),
    };
    deliver(result, None, &files::name(&options.code), &options.output)
}
