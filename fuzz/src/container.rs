//! Arbitrary binaries.

use std::hint::black_box;
use std::num::NonZeroUsize;

use gfxisa_asm::{Assembler, ClrxListing, ObjectListing, Output};
use gfxisa_emu::{Argument, Buffer, Launch};
use gfxisa_isa::{Isa, Target};
use gfxisa_object::{CodeObject, Container, Format};

/// For a file that names no target.
pub const FALLBACK: Target = Target::GFX601;

/// [`read_any`], but for a file that is plainly of another format.
pub fn read(file: &[u8], format: Format) {
    if Format::of(file).ok().is_none_or(|found| found == format) {
        read_any(file);
    }
}

/// A file gives an error, or is described, listed in both syntaxes, patched and launched.
pub fn read_any(file: &[u8]) {
    for found in gfxisa_object::find(file).into_iter().flatten() {
        if let Ok(object) = CodeObject::read(&found.bytes) {
            launch(&object);
        }
    }
    let container =
        Container::read_with_fallback(file, FALLBACK).map_err(|error| error.to_string());
    let Some(target) = comes_back(file, FALLBACK) else { return };
    // One use for each file keeps the search quick, and any changed byte chooses anew.
    let style = ClrxListing::default().chip(target);
    let list = |style: ClrxListing| style.container(file).iter().for_each(|it| check_text(it));
    match file.iter().fold(0, |sum: u8, &byte| sum.wrapping_add(byte)) % 4 {
        0 => list(style),
        1 => list(style.config(true)),
        2 => list(style.hsa_config(true)),
        _ => {
            if let Some(kernel) = container.iter().flat_map(|it| &it.kernels).next() {
                let assembler = Assembler::new(Isa::new(target));
                drop(assembler.patch(file, &kernel.name, "s_nop 0\ns_endpgm"));
            }
        }
    }
}

/// If `file` can be listed, its listing gives it back. Returns the listing's target.
pub fn comes_back(file: &[u8], fallback: Target) -> Option<Target> {
    let listing = ObjectListing::with_fallback(file, fallback).map_err(|it| it.to_string()).ok()?;
    let text = listing.to_string();
    check_text(&text);
    let target = gfxisa_asm::stated_target(&text).expect("the listing states its target");
    match Assembler::new(Isa::new(target)).output(Output::Container).assemble(text) {
        Ok(again) => assert!(again.code == file, "the listing gives other bytes"),
        Err(error) => panic!("the listing does not assemble: {error}"),
    }
    Some(listing.target())
}

fn check_text(listing: &str) {
    let steers = |it: char| it.is_control() && !"\n\t".contains(it);
    assert!(!listing.contains(steers), "the listing could steer a terminal");
}

fn launch(object: &CodeObject) {
    let Some(kernel) = object.kernels().first() else { return };
    let buffer = Buffer::zeroed(256).expect("a small buffer");
    let own = kernel.arguments().into_iter().flatten().filter(|it| !it.is_hidden());
    let arguments = own.map(|it| match it.kind.as_str() {
        "global_buffer" => Argument::Buffer(&buffer),
        "dynamic_shared_pointer" => Argument::Local(64),
        _ => Argument::Value(vec![1; it.size.min(256) as usize]),
    });
    let launch = Launch::new(object, kernel, [4, 1, 1], [4, 1, 1]);
    let launch = launch.threads(NonZeroUsize::MIN).max_steps(20);
    black_box(launch.run(&arguments.collect::<Vec<_>>()).map_err(|error| error.to_string()).ok());
}
