//! A damaged file gets an error or comes back whole, and a damaged listing never causes a panic.

use std::panic::catch_unwind;

use fastrand::Rng;
use gfxisa_asm::{ObjectListing, Output};
use gfxisa_tests::noise;
use gfxisa_tests::objects::{assemble, check_lossless};
use rayon::prelude::*;

use gfxisa_object::elf::{Elf, Strings, Table};

use super::{KINDS, listing, program};
use crate::assert_none;

const TRIALS: u64 = 300;

fn files() -> Vec<Vec<u8>> {
    [2, 5]
        .into_iter()
        .flat_map(|version| KINDS.map(|kind| program("gfx900", version, kind)))
        .collect()
}

/// Runs `trial` on each of `inputs` with many seeds.
fn fuzz<T: Sync + std::panic::RefUnwindSafe>(
    inputs: &[T],
    trial: fn(&T, &mut Rng) -> Result<(), String>,
) {
    let faults = (0..TRIALS * inputs.len() as u64).into_par_iter().filter_map(|seed| {
        let outcome = catch_unwind(|| {
            trial(&inputs[seed as usize % inputs.len()], &mut Rng::with_seed(seed))
        });
        Some(format!("seed {seed}: {}", outcome.unwrap_or(Err("panic".into())).err()?))
    });
    assert_none(faults.collect::<Vec<_>>());
}

#[test]
fn a_file_that_is_cut_short_names_the_structure_and_its_offset() {
    for file in files() {
        for length in (4..file.len()).step_by(37) {
            let error = ObjectListing::new(&file[..length]).unwrap_err().to_string();
            assert!(
                error.contains("header") && error.contains("at offset 0x"),
                "{length}: {error}"
            );
        }
    }
}

#[test]
fn changed_bytes() {
    fuzz(&files(), |file, random| {
        gfxisa_fuzz::container::read_any(&noise::damaged(file, random));
        Ok(())
    });
}

#[test]
fn changed_listings() {
    let mut texts: Vec<String> = files().iter().map(|file| listing(file)).collect();
    let language = std::fs::read_to_string(crate::data("objects/language.s")).unwrap();
    texts.push(format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n{language}"));
    fuzz(&texts, |text, random| {
        let mut words: Vec<&str> = text.split_inclusive([' ', '\n', ',', '=']).collect();
        for _ in 0..random.usize(1..4) {
            let (place, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
            let odd = [
                "",
                "\n",
                "-1",
                "0xffffffffffffffff",
                "0x7fffffffffffffff\n",
                "é",
                "\"",
                "\\",
                "(",
                "0\n",
            ];
            words[place] = if random.bool() { other } else { random.choice(odd).unwrap() };
        }
        match assemble(&words.concat(), Output::Container) {
            Ok(assembly) if ObjectListing::new(&assembly.code).is_ok() => {
                check_lossless(&assembly.code)
            }
            Err(message) if message.is_empty() => Err("no message".into()),
            _ => Ok(()),
        }
    });
}

#[test]
fn names_that_share_their_bytes_are_refused_once_they_dwarf_the_file() {
    let file = |longest| {
        let labels: String = (1..=longest).map(|length| "x".repeat(length) + ":\n").collect();
        let source = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n{labels}s_endpgm");
        let mut elf =
            Elf::read_exactly(&assemble(&source, Output::Container).unwrap().code).unwrap();
        let strings = elf.layout.as_mut().unwrap().slots.last_mut().unwrap();
        strings.linkage_mut().table = Some(Table::Strings(Strings::Merged));
        elf.write().unwrap().contents.into_vec()
    };
    check_lossless(&file(1_000)).unwrap();
    let error = ObjectListing::new(&file(6_000)).unwrap_err().to_string();
    assert!(error.contains("the names are far longer than the file"), "{error}");
}
