//! The inputs from which each search starts.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use gfxisa_asm::{Assembler, ClrxListing, ObjectListing, Output};
use gfxisa_fuzz::container::FALLBACK;
use gfxisa_fuzz::input_for;
use gfxisa_fuzz::spec::FILE_BREAK;
use gfxisa_isa::{Isa, Target};
use gfxisa_object::Format;
use gfxisa_tests::{checkout, isas, objects, tsv};
use regex_lite::Regex;
use walkdir::WalkDir;

use crate::shared::Shared;

/// A longer file has the same structures more often.
const LONGEST_FILE: usize = 24 << 10;
/// A run of a corpus's rows makes one input, and so many runs are skipped after it.
const ROWS: usize = 4;
const SKIPPED: usize = 60;

pub struct Seeds {
    pub inputs: Vec<Vec<u8>>,
    /// What the fuzzer may put into an input.
    pub words: BTreeSet<String>,
    /// The most bytes in an input.
    pub longest: usize,
}

pub fn of(subject: &str, shared: &Shared) -> Result<Seeds> {
    let small = |file: &str| checkout().join("isa-spec/tests").join(file);
    let binaries = |format: Format| -> Result<Vec<Vec<u8>>> {
        let mut files = binaries(shared)?;
        files.retain(|file| Format::of(file) == Ok(format));
        Ok(files)
    };
    let (inputs, words, longest) = match subject {
        "decoder" | "emulator" => (code(shared)?, BTreeSet::new(), 66),
        "toml" => (
            specs(&small("small"))?,
            words_in(&["isa-spec/data"], r"(?m)^\[*([a-z_]+)\b.?[=.]")?,
            8 << 10,
        ),
        "xml" => {
            let words = words_in(&["isa-spec/src/xml"], r#""(\w+)""#)?;
            (vec![fs::read(small("xml/toy.xml"))?], words, LONGEST_FILE)
        }
        "llvm" | "clrx" => {
            let words = words_in(&["crates/asm/src", "isa-spec/data/clrx"], r#""(\.?[a-z]\w+)""#)?;
            (sources(subject == "clrx", shared)?, words, 8 << 10)
        }
        "hsa" => (with_bundle(binaries(Format::Hsa)?), BTreeSet::new(), LONGEST_FILE),
        "catalyst" => (binaries(Format::Catalyst)?, BTreeSet::new(), LONGEST_FILE),
        "opencl2" => (binaries(Format::OpenCl2)?, BTreeSet::new(), LONGEST_FILE),
        "gallium" => (binaries(Format::Gallium)?, BTreeSet::new(), LONGEST_FILE),
        _ => bail!("`{subject}` has no seeds"),
    };
    Ok(Seeds { inputs, words, longest })
}

/// Short runs of each corpus's rows, as hex and as text.
fn runs(shared: &Shared) -> Result<Vec<(Isa, String, String)>> {
    let mut runs = Vec::new();
    for (isa, path) in shared.corpora()? {
        for rows in tsv::read::<2>(&path)?.chunks(ROWS).step_by(SKIPPED) {
            let column = |index: usize| rows.iter().map(move |row| row.columns[index].as_str());
            runs.push((isa, column(0).collect(), column(1).collect::<Vec<_>>().join("\n")));
        }
    }
    Ok(runs)
}

fn code(shared: &Shared) -> Result<Vec<Vec<u8>>> {
    runs(shared)?.into_iter().map(|(isa, hex, _)| Ok(input_for(isa, &hex::decode(hex)?))).collect()
}

/// The small spec, alone and with each entry of the real one added to either of its files.
fn specs(folder: &Path) -> Result<Vec<Vec<u8>>> {
    let is_operations = |path: &Path| path.iter().any(|part| part == "operations");
    let mut small = [String::new(), String::new()];
    for path in files(folder) {
        small[usize::from(is_operations(&path))] += &fs::read_to_string(&path)?;
    }
    let join = |[sections, operations]: [String; 2]| {
        [sections.as_bytes(), &[FILE_BREAK], operations.as_bytes()].concat()
    };
    let mut inputs = vec![join(small.clone())];
    for path in files(&checkout().join("isa-spec/data")) {
        let step = if is_operations(&path) { 10 } else { 3 };
        for entry in fs::read_to_string(&path)?.split("\n\n").step_by(step) {
            let mut parts = small.clone();
            parts[usize::from(is_operations(&path))] += &format!("\n{entry}\n");
            inputs.push(join(parts));
        }
    }
    Ok(inputs)
}

/// The test data's sources, with each setting of the symbols that they ask for.
fn fixtures() -> Result<Vec<String>> {
    let mut sources = Vec::new();
    for path in files(&checkout().join("tests/data")) {
        if path.extension().is_none_or(|it| it != "s") {
            continue;
        }
        let text = fs::read_to_string(&path)?;
        let settings = [(2, 0, 140000, 30800), (3, 1, 180005, 40000), (5, 0, 203603, 40000)];
        sources.extend(settings.map(|(version, wide, driver, llvm): (u8, u8, u32, u32)| {
            let values = [("VERSION", version.into()), ("DRIVER", driver), ("LLVM", llvm)];
            let flags = ["WIDE", "DESCRIPTORS"].map(|name| (name, wide.into()));
            let all = values.into_iter().chain(flags);
            all.fold(text.clone(), |text, (name, value)| text.replace(name, &value.to_string()))
        }));
    }
    Ok(sources)
}

fn binaries(shared: &Shared) -> Result<Vec<Vec<u8>>> {
    let mut files = shared.containers()?.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    for source in fixtures()? {
        files.extend(objects::assemble(&source, Output::Container).map(|it| it.code));
        for (target, output) in
            [(Target::GFX900, Output::Relocatable), (Target::GFX1201, Output::Container)]
        {
            let mut assembler = Assembler::new(Isa::new(target)).output(output);
            files.extend(assembler.assemble(&source).map(|it| it.code));
        }
    }
    files.retain(|file| file.len() <= LONGEST_FILE && Format::of(file).is_ok());
    Ok(files)
}

fn with_bundle(mut files: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let last =
        files.last().map(|file| objects::bundle(&[("hipv4-amdgcn-amd-amdhsa--gfx900", file)]));
    files.extend(last);
    files
}

/// Fixtures, rows of the test data, runs of instructions, and the listings of small binaries.
fn sources(is_clrx: bool, shared: &Shared) -> Result<Vec<Vec<u8>>> {
    let mut texts: Vec<(Isa, String)> = Vec::new();
    let any = Isa::new(Target::GFX900);
    for source in fixtures()? {
        texts.extend(source.split("\n\n").chain([&*source]).map(|it| (any, it.into())));
    }
    for row in tsv::read::<3>(&checkout().join("tests/data/clrx/language.tsv"))? {
        texts.push((isas::named(&row.columns[0])?, row.columns[1].replace('⏎', "\n")));
    }
    for (isa, hex, text) in runs(shared)?.into_iter().step_by(3) {
        match is_clrx {
            true => texts
                .extend(ClrxListing::default().code(isa, &hex::decode(hex)?).map(|it| (isa, it))),
            false => texts.push((isa, text)),
        }
    }
    for file in binaries(shared)? {
        let listing = match is_clrx {
            true => ClrxListing::default().config(true).chip(FALLBACK).container(&file),
            false => ObjectListing::with_fallback(&file, FALLBACK).map(|it| it.to_string()),
        };
        texts.extend(listing.map(|text| (any, text)));
    }
    Ok(texts.into_iter().map(|(isa, text)| input_for(isa, text.as_bytes())).collect())
}

/// The first group of each match of `pattern` in these folders of the checkout.
fn words_in(folders: &[&str], pattern: &str) -> Result<BTreeSet<String>> {
    let (pattern, mut words) = (Regex::new(pattern)?, BTreeSet::new());
    for path in folders.iter().flat_map(|folder| files(&checkout().join(folder))) {
        let text = fs::read_to_string(path)?;
        words.extend(pattern.captures_iter(&text).map(|found| found[1].to_owned()));
    }
    Ok(words)
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file())
}
