//! What users do with the crates. Each fails unless its results are right.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use toml_edit::DocumentMut;

use super::place::{Place, Source, output};
use crate::book::stage::copy;
use crate::checkout;

/// Each example with the variable that may name its compiler, the usual one, and its standard.
const C_EXAMPLES: [[&str; 4]; 2] =
    [["example.c", "CC", "cc", "-std=c99"], ["example.cpp", "CXX", "c++", "-std=c++17"]];
const C_FLAGS: [&str; 5] = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread"];

pub fn tool(place: &Place, source: &Source) -> Result<()> {
    let mut install = place.cargo(&source.folder, "install");
    output(install.args(["--debug", "--root", ".", "gfxisa"]).args(source.flags()))?;
    let run = |arguments: &[&str]| {
        output(
            Command::new(source.folder.join("bin/gfxisa"))
                .current_dir(&source.folder)
                .args(arguments),
        )
    };
    expect(&run(&["encode", "-t", "gfx900", "v_add_f32 v1, 1.0, v2"])?, "f2040202\n")?;
    let eval = ["eval", "-t", "gfx1100", "--set", "s1=3", "--print", "s0", "s_lshl_b32 s0, s1, 4"];
    expect(&run(&eval)?, "s0 = 0x00000030\n")?;
    fs::copy(checkout().join("examples/kernel-test/src/collatz.s"), source.folder.join("k.s"))?;
    fs::write(source.folder.join("in"), 27u32.to_le_bytes())?;
    run(&["asm", "-t", "gfx900", "k.s", "-o", "k.hsaco"])?;
    run(&["run", "k.hsaco", "--grid", "1", "--group", "64", "--arg", "inout:in:out"])?;
    ensure!(
        fs::read(source.folder.join("out"))? == 111u32.to_le_bytes(),
        "the kernel's result is wrong"
    );
    Ok(())
}

pub fn report(place: &Place, source: &Source) -> Result<()> {
    let folder = copy_out(source, "flow-report")?;
    depend(place, source, &folder)?;
    let report = output(place.cargo(&folder, "run").arg("sample.s"))?;
    expect(&report, &fs::read_to_string(folder.join("sample.txt"))?)
}

pub fn test(place: &Place, source: &Source) -> Result<()> {
    let folder = copy_out(source, "kernel-test")?;
    depend(place, source, &folder)?;
    let results = output(&mut place.cargo(&folder, "test"))?;
    ensure!(results.contains("ok. 3 passed"), "not every test ran:\n{results}");
    Ok(())
}

pub fn private(place: &Place, source: &Source) -> Result<()> {
    let folder = copy_out(source, "private-instruction")?;
    depend(place, source, &folder.join("generator"))?;
    output(&mut place.cargo(&folder.join("generator"), "build"))?;
    let mut generator = Command::new(place.products().join("generator"));
    let said = place.without_sources(generator.current_dir(&folder).args(&source.git))?;
    ensure!(said.starts_with("private: v_andn2_b32\n"), "the generator said:\n{said}");
    if let Some(url) = &source.git {
        let manifest = fs::read_to_string(folder.join("Cargo.toml"))?;
        let manifest = manifest.replace("[patch.crates-io]", &format!("[patch.{url:?}]"));
        fs::write(folder.join("Cargo.toml"), manifest)?;
    }
    depend(place, source, &folder)?;
    let result = output(&mut place.cargo(&folder, "run"))?;
    expect(&result, "0105007a  v_andn2_b32_e32 v0, v1, v2\n0b1100 & !0b1010 = 0b0100\n")
}

pub fn c(place: &Place, source: &Source) -> Result<()> {
    let folder = copy_out(source, "c")?;
    // A package that only names the library lets Cargo fetch and build it.
    output(place.cargo(&folder, "init").args(["--lib", "--name", "user", "--vcs", "none"]))?;
    output(place.cargo(&folder, "add").arg("gfxisa-capi").args(source.flags()))?;
    output(place.cargo(&folder, "build").args(["--package", "gfxisa-capi"]))?;
    let (include, products) = (header_folder(place, &folder)?, place.products());
    let archive = products.join("libgfxisa_capi.a").display().to_string();
    let shared = ["-L", "-Wl,-rpath,"].map(|flag| format!("{flag}{}", products.display()));
    for [file, variable, usual, standard] in C_EXAMPLES {
        for libraries in [[&archive, "-ldl", "-lm"], [&shared[0], &shared[1], "-lgfxisa_capi"]] {
            let mut compile = Command::new(env::var_os(variable).unwrap_or(usual.into()));
            compile.current_dir(&folder).args(C_FLAGS).arg("-I").arg(&include);
            output(compile.args([standard, file, "-o", "example"]).args(libraries))?;
            let result = output(&mut Command::new(folder.join("example")))?;
            ensure!(result.ends_with("ok\n"), "{file} did not finish:\n{result}");
        }
    }
    Ok(())
}

/// The `include/` of the `gfxisa-capi` that the package in `folder` got.
fn header_folder(place: &Place, folder: &Path) -> Result<PathBuf> {
    let metadata = output(place.cargo(folder, "metadata").arg("--format-version=1"))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let own = packages.find(|package| package["name"] == "gfxisa-capi");
    let manifest = own.and_then(|it| it["manifest_path"].as_str()).context("no gfxisa-capi")?;
    Ok(Path::new(manifest).with_file_name("include"))
}

fn copy_out(source: &Source, example: &str) -> Result<PathBuf> {
    let folder = source.folder.join(example);
    copy(&checkout().join("examples").join(example), &folder)?;
    Ok(folder)
}

/// Has `cargo add` take each dependency of the package in `folder` from `source`.
fn depend(place: &Place, source: &Source, folder: &Path) -> Result<()> {
    let manifest: DocumentMut = fs::read_to_string(folder.join("Cargo.toml"))?.parse()?;
    let names = manifest["dependencies"].as_table().into_iter().flatten().map(|(name, _)| name);
    output(place.cargo(folder, "add").args(names).args(source.flags())).map(drop)
}

fn expect(found: &str, wanted: &str) -> Result<()> {
    ensure!(found == wanted, "expected:\n{wanted}\nfound:\n{found}");
    Ok(())
}
