//! The one program for cargo-fuzz, since each further one would be linked anew. An environment
//! variable names its subject.

#![no_main]

use std::env;
use std::sync::LazyLock;

use gfxisa_fuzz::{SUBJECT_VARIABLE, SUBJECTS, Subject};

static SUBJECT: LazyLock<&Subject> = LazyLock::new(|| {
    let name = env::var(SUBJECT_VARIABLE).unwrap_or_default();
    let subject = SUBJECTS.iter().find(|subject| subject.name == name);
    subject.unwrap_or_else(|| panic!("{SUBJECT_VARIABLE} names no subject"))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| (SUBJECT.check)(input));
