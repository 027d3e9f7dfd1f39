//! Copies gfxisa's spec, adds `private.toml`, and writes `generated/` and `docs/reference/`.
//!
//! Run it in the folder above. Its argument is the URL of gfxisa's repository, if the crates come
//! from git.

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use gfxisa_codegen::Dependencies;
use gfxisa_spec::Spec;

fn main() -> ExitCode {
    // Printed so, a mistake in the spec comes with its line.
    let result = generate().inspect_err(|error| eprintln!("error: {error}"));
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn generate() -> Result<(), Box<dyn Error>> {
    if !Path::new("spec").exists() {
        gfxisa_spec::copy_bundled("spec")?;
    }
    fs::copy("private.toml", "spec/operations/private.toml")?;
    let (own, private) = (Spec::bundled()?, Spec::load("spec")?);
    for key in private.operation_keys().filter(|&key| own.operation_keys().all(|it| it != key)) {
        println!("private: {key}");
    }

    let dependencies = env::args().nth(1).map_or(Dependencies::Registry, Dependencies::Git);
    let changed = gfxisa_codegen::generate(&private.resolve()?, &dependencies)?.write(".")?;
    println!("{} files changed", changed.len());
    Ok(())
}
