//! `gfxisa disasm`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use gfxisa_asm::{ClrxListing, Listing, ObjectError, ObjectListing};
use gfxisa_object::Format;
use gfxisa_object::compact::Scratch;

use crate::files::Draft;
use crate::syntax::Syntax;
use crate::target::{self, OptionalTarget};
use crate::{files, messages};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    target: OptionalTarget,
    /// Read bare machine code instead of a code object
    #[arg(long, requires = "target")]
    raw: bool,
    /// End each instruction in a comment with its offset and bytes
    #[arg(long)]
    encoding: bool,
    /// The listing's syntax
    #[arg(long, default_value = "llvm")]
    syntax: Syntax,
    /// With --syntax clrx: describe kernels by their settings, and not by their records
    #[arg(long, conflicts_with = "raw")]
    config: bool,
    /// As --config, with HSA's settings for an OpenCL 2.0 binary
    #[arg(long, conflicts_with = "raw")]
    hsa_config: bool,
    /// Which LLVM wrote a Gallium binary, as 40000 for 4.0.0 [default: as its contents show]
    #[arg(long, value_name = "VERSION", conflicts_with = "raw")]
    llvm_version: Option<u32>,
    /// List only this kernel's code, as `patch` takes it
    #[arg(long, value_name = "NAME", conflicts_with = "raw")]
    kernel: Option<String>,
    /// List only this code object of a bundle, as `info` numbers them
    #[arg(long, value_name = "NUMBER", conflicts_with = "raw")]
    object: Option<usize>,
    /// The file, or - for standard input
    file: PathBuf,
    /// Where the listing goes
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    files::spare(&options.file, &options.output)?;
    let (file, name) = (files::read(&options.file)?, files::name(&options.file));
    if options.target.target.is_none() && Format::of(&file) == Ok(Format::Gallium) {
        target::missing(&format!("{name}: {}", ObjectError::NoTarget));
    }
    if options.object.is_some_and(|number| number != 1) && Format::of(&file).is_ok() {
        bail!("{name} is no bundle, so its one code object has the number 1");
    }
    match (options.syntax, options.config || options.hsa_config, &options.kernel) {
        (Syntax::Llvm, false, _) => {}
        (Syntax::Llvm, true, _) => misuse(
            "--config and --hsa-config need --syntax clrx: the default listing has the settings anyway",
        ),
        (Syntax::Clrx, _, Some(_)) => {
            misuse("--kernel lists code for `patch`, which takes LLVM's syntax")
        }
        (Syntax::Clrx, _, None) => {
            let mut listed = Ok(());
            let draft = Draft::new(&options.output, |out| {
                let mut written = Ok(());
                listed = in_dialect(options, &file, |text| {
                    if written.is_ok() {
                        written = out.write_all(text.as_bytes());
                    }
                });
                written
            })?;
            listed.context(name)?;
            return draft.finish();
        }
    }
    if let Some(target) = options.target.target().filter(|_| options.raw) {
        if file.starts_with(b"\x7fELF") {
            messages::warning(format_args!(
                "{name} is an ELF file, and --raw lists all of it as code"
            ));
        }
        let listing = Listing::new(target::isa(target, options.target.wave64), &file)
            .encoding(options.encoding);
        return files::write(&options.output, |out| listing.version(true).write_to(out));
    }
    let listings = chosen(options, &file).with_context(|| name.clone())?;
    drop(file);
    if listings.len() > 1 {
        messages::warning(format_args!(
            "{name} has {} code objects; for a listing that assembles, choose one with -t or --object",
            listings.len()
        ));
    }
    files::write(&options.output, |out| match &listings[..] {
        [(_, only)] => only.write_to(out),
        _ => listings
            .iter()
            .try_for_each(|(number, listing)| writeln!(out, "; Code object {number}\n{listing}")),
    })
}

fn misuse(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

/// Gives `sink` the listing in CLRX's dialect.
fn in_dialect(options: &Options, file: &[u8], sink: impl FnMut(&str)) -> Result<()> {
    let listing = ClrxListing::default().encoding(options.encoding).config(options.config);
    let listing = listing.hsa_config(options.hsa_config);
    let listing = options.llvm_version.into_iter().fold(listing, ClrxListing::llvm_version);
    let listing = options.target.target.into_iter().fold(listing, ClrxListing::chip);
    match options.target.target() {
        Some(target) if options.raw => {
            listing.stream_code(target::isa(target, options.target.wave64), file, sink)?
        }
        // Only a code object names its target for certain, which `-t` must then agree with.
        target if Format::of(file).is_ok_and(|it| it != Format::Hsa || target.is_none()) => {
            listing.stream_container(file, sink)?
        }
        _ => {
            let numbers: Vec<usize> = chosen(options, file)?.into_iter().map(|it| it.0).collect();
            let [number] = numbers[..] else {
                bail!("it has {} code objects: choose one with -t or --object", numbers.len())
            };
            listing.stream_container(&gfxisa_object::find(file)?[number - 1].bytes, sink)?
        }
    }
    Ok(())
}

/// The listings that the options ask for, with their numbers.
fn chosen(options: &Options, file: &[u8]) -> Result<Vec<(usize, ObjectListing)>> {
    if let Some(target) =
        options.target.target().filter(|_| Format::of(file) == Ok(Format::Gallium))
    {
        let listing = ObjectListing::gallium(file, target, options.llvm_version)?;
        let listing =
            options.kernel.iter().try_fold(listing, |listing, name| listing.kernel(name))?;
        return Ok(vec![(1, listing.encoding(options.encoding))]);
    }
    let (found, wanted) = (gfxisa_object::find(file)?, options.target.target());
    let (mut listings, mut others, mut failure) = (Vec::new(), Vec::new(), None);
    for (number, entry) in
        (1..).zip(&found).filter(|&(number, _)| options.object.is_none_or(|it| it == number))
    {
        let chip = options.target.target.filter(|_| found.len() == 1 || options.object.is_some());
        // Only a driver's binary needs one, and without one it is listed in memory.
        let is_drivers = matches!(Format::of(&entry.bytes), Ok(Format::Catalyst | Format::OpenCl2));
        let scratch =
            (is_drivers && found.len() == 1).then(|| files::scratch(&options.output).ok());
        let listing =
            ObjectListing::read(&entry.bytes, chip, scratch.flatten().map(Scratch::new).as_ref());
        let listing = match (listing, &options.kernel) {
            (Ok(listing), _)
                if wanted.is_some_and(|wanted| !target::serves(listing.target(), wanted)) =>
            {
                others.push(listing.target());
                continue;
            }
            (Ok(listing), Some(kernel)) => listing.kernel(kernel),
            (listing, _) => listing,
        };
        match listing {
            Ok(listing) => listings.push((number, listing.encoding(options.encoding))),
            Err(ObjectError::File(error)) if found.len() > 1 => {
                messages::warning(format_args!("code object {number} is left out: {error}"));
                failure = Some(ObjectError::File(error));
            }
            Err(error) => failure = Some(error),
        }
    }
    match (failure, wanted) {
        _ if !listings.is_empty() => Ok(listings),
        (Some(error), _) => Err(error.into()),
        (None, Some(wanted)) if !others.is_empty() => Err(target::absent(&others, wanted)),
        _ => bail!("its code objects are numbered 1 to {}", found.len()),
    }
}
