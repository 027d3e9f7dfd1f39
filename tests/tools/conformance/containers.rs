//! CLRX's test binaries come back from our listings, and list in its dialect as they do with CLRX.

use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fastrand::Rng;
use gfxisa_asm::{ClrxListing, ObjectListing, Output};
use gfxisa_fuzz::container::FALLBACK;
use gfxisa_isa::Isa;
use gfxisa_object::{Container, Format};
use gfxisa_tests::noise;
use gfxisa_tests::objects::assemble;
use rayon::prelude::*;

use super::tally::{Check, Tally};

const NOT_FOR_A_GPU: &str = "not-gpu-code.clo";
/// The listings whose names have one of these are those that CLRX cannot rebuild.
const NOT_REBUILT: [&str; 3] = ["gallium1", "rocm-", "hsa-config"];
const DAMAGED_COPIES: u64 = 12;

/// `files` are binaries, and listings `BINARY.FORM.s`.
pub fn run(files: &[PathBuf]) -> Result<Vec<Tally>> {
    let tallies: Result<Vec<_>> = files.par_iter().map(|path| check(path)).collect();
    let binaries = files.par_iter().filter(|path| path.extension().is_none_or(|it| it != "s"));
    let damaged: Result<Vec<_>> = binaries.map(|path| check_damaged(path)).collect();
    let mut merged: Vec<Tally> = Vec::new();
    for tally in tallies?.into_iter().chain(damaged?) {
        match merged.iter_mut().find(|it| (it.check, it.isa) == (tally.check, tally.isa)) {
            Some(same) => {
                same.cases += tally.cases;
                same.findings.extend(tally.findings);
            }
            None => merged.push(tally),
        }
    }
    Ok(merged)
}

fn check(path: &Path) -> Result<Tally> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let listed = name.strip_suffix(".s").and_then(|stem| stem.rsplit_once('.'));
    let file = fs::read(path.with_file_name(listed.map_or(&*name, |it| it.0)))?;
    // A Gallium binary does not name its chip.
    let is_listed = path.parent().is_some_and(|folder| folder.ends_with("listed"));
    let chip = if is_listed { "CapeVerde" } else { "Pitcairn" };
    if name == NOT_FOR_A_GPU {
        let mut tally = Tally::new(Check::Binaries, Isa::new(FALLBACK));
        let answer = ObjectListing::new(&file)
            .map_or_else(|error| error.to_string(), |_| "a listing".into());
        tally.count(answer.contains("x86"), &name, "a refusal that names x86", &answer);
        return Ok(tally);
    }
    let ours = ObjectListing::with_fallback(&file, FALLBACK).with_context(|| name.to_string())?;
    let isa = Isa::new(ours.target());
    let Some((_, form)) = listed else {
        let mut tally = Tally::new(Check::Binaries, isa);
        tally.expect(&name, "the same bytes, from a readable listing", comes_back(&file, &ours));
        return Ok(tally);
    };
    let mut style = ClrxListing::default()
        .chip(FALLBACK)
        .encoding(true)
        .config(form == "config")
        .hsa_config(form == "hsa-config");
    if Format::of(&file) == Ok(Format::Gallium) {
        style = style.chip(chip.parse::<gfxisa_object::Chip>()?);
    }
    let list = |file: &[u8]| style.container(file).map_err(|error| error.to_string());
    let (theirs, mut tally) = (fs::read_to_string(path)?, Tally::new(Check::Dialect, isa));
    tally.expect(&name, "CLRX's listing", list(&file).and_then(|ours| compare(&theirs, &ours)));
    if !NOT_REBUILT.iter().any(|part| name.contains(part)) {
        let again = assemble(&theirs, Output::Container).and_then(|rebuilt| list(&rebuilt.code));
        tally.expect(
            &format!("{name}, rebuilt"),
            "CLRX's listing",
            again.and_then(|ours| compare(&theirs, &ours)),
        );
    }
    Ok(tally)
}

fn check_damaged(path: &Path) -> Result<Tally> {
    let (file, name) = (fs::read(path)?, path.file_name().unwrap_or_default().to_string_lossy());
    let listing = ObjectListing::with_fallback(&file, FALLBACK);
    let mut tally =
        Tally::new(Check::Damaged, Isa::new(listing.map_or(FALLBACK, |it| it.target())));
    for seed in 0..DAMAGED_COPIES {
        let copy = noise::damaged(&file, &mut Rng::with_seed(seed));
        let is_sound = catch_unwind(|| gfxisa_fuzz::container::read_any(&copy)).is_ok();
        tally.count(is_sound, &format!("{name}, seed {seed}"), "a listing or an error", "a panic");
    }
    Ok(tally)
}

fn comes_back(file: &[u8], listing: &ObjectListing) -> Result<(), String> {
    let text = listing.to_string();
    if assemble(&text, Output::Container)?.code != file {
        return Err("other bytes".into());
    }
    let Container { format, kernels, .. } =
        Container::read(file).map_err(|error| error.to_string())?;
    let configured = text.lines().filter(|line| line.trim() == ".config").count();
    if format != Format::Hsa && (configured != kernels.len() || text.contains(".elf_patch")) {
        return Err("a kernel without a configuration, or bytes that are not explained".into());
    }
    kernels.iter().try_for_each(|kernel| {
        let code =
            listing.clone().kernel(&kernel.name).map_err(|error| error.to_string())?.to_string();
        // An instruction with stray bits is data, with its reading in a comment.
        match code.lines().find(|line| line.contains(".long") && !line.contains(';')) {
            Some(line) => Err(format!("{} in {}", line.trim(), kernel.name)),
            None => Ok(()),
        }
    })
}

/// Fails with the first line that differs in more than its spacing.
fn compare(theirs: &str, ours: &str) -> Result<(), String> {
    let [theirs, ours] = [theirs, ours].map(|text| {
        let lines = text.lines().map(|line| line.split_whitespace().collect::<String>());
        lines.filter(|line| !line.is_empty()).collect::<Vec<_>>()
    });
    match (0..theirs.len().max(ours.len())).find(|&it| theirs.get(it) != ours.get(it)) {
        Some(line) => Err(format!("{:?} for {:?}", ours.get(line), theirs.get(line))),
        None => Ok(()),
    }
}
