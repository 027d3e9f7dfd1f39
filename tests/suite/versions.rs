//! What version 1 of the file formats promises. The files under `data/version1` never change.

use std::fs;

use flate2::Crc;
use gfxisa_asm::{Assembler, Listing, ObjectListing, Output};
use gfxisa_core::{LINE_CAPACITY, Line, View};
use gfxisa_spec::Spec;
use gfxisa_tests::{objects, tsv};

use crate::data;

const FIRST_LINE: &str = "; gfxisa listing, format version 1\n";

fn frozen(name: &str) -> String {
    fs::read_to_string(data("version1").join(name)).unwrap()
}

#[test]
fn the_first_listings_still_give_their_bytes() {
    let rows = tsv::read(&data("version1/listings.tsv")).unwrap();
    assert_eq!(rows.len(), 8);
    for tsv::Row { columns: [name, target, sum], .. } in rows {
        let (listing, is_raw) = (frozen(&name), name == "raw.s");
        assert!(listing.starts_with(FIRST_LINE), "{name}");
        let output = if is_raw { Output::Raw } else { Output::Container };
        let mut assembler = Assembler::for_target(&target).unwrap().output(output);
        let (file, mut crc) = (assembler.assemble(listing).unwrap().code, Crc::new());
        crc.update(&file);
        assert_eq!(format!("{:08x}", crc.sum()), sum, "{name}");

        let again = match is_raw {
            true => Listing::new(assembler.isa(), &file).version(true).to_string(),
            false => {
                ObjectListing::with_fallback(&file, assembler.isa().target()).unwrap().to_string()
            }
        };
        assert!(again.starts_with(FIRST_LINE), "{name}");
    }
}

#[test]
fn a_later_listing_gets_one_error() {
    let folder = tempfile::tempdir().unwrap();
    let mut assembler = Assembler::for_target("gfx1100").unwrap().include_from(folder.path());
    let file = objects::assemble(&frozen("hsa6.s"), Output::Container).unwrap().code;
    let kernel = gfxisa_object::CodeObject::read(&file).unwrap().kernels()[0].name().to_owned();
    for (before, version) in [("", "2"), ("\u{feff}", "10"), ("; Mine\r\n\t", "99999999999")] {
        let later = format!("{before}; gfxisa listing, format version {version}\r\n.novel\n.newer");
        fs::write(folder.path().join("later.s"), &later).unwrap();
        for message in [
            assembler.assemble(&later).unwrap_err().to_string(),
            assembler.assemble(".include \"later.s\"").unwrap_err().to_string(),
            assembler.patch(&file, &kernel, &later).unwrap_err().to_string(),
        ] {
            let wanted = format!("format version {version}, and needs a newer gfxisa");
            assert!(message.contains(&wanted) && !message.contains('\n'), "{message}");
        }
    }
    assert!(assembler.assemble(".ascii \"; gfxisa listing, format version 2\"").is_ok());
}

#[test]
fn the_first_spec_still_means_the_same() {
    let spec = Spec::load(data("version1/spec")).unwrap();
    let resolved = spec.resolve().unwrap();
    let rows = tsv::read(&data("version1/spec.tsv")).unwrap();
    assert!(!rows.is_empty());
    for tsv::Row { columns: [processor, code, text], .. } in rows {
        let machine = resolved.machine(spec.targets.processors.get_index_of(&processor).unwrap());
        let raw = machine.decode(&hex::decode(code).unwrap()).unwrap();
        let mut buffer = [0; LINE_CAPACITY];
        let mut line = Line::new(&mut buffer);
        View::new(machine, raw.form, raw.words).print_lossless(&mut line, raw.length.into(), None);
        assert_eq!(line.as_str(), text);
    }
}

// A new field must not take these traits from an error, and would do so silently.
const _: () = {
    const fn crosses_threads<E: std::error::Error + Send + Sync + 'static>() {}
    crosses_threads::<gfxisa_asm::BufferError>();
    crosses_threads::<gfxisa_asm::PatchError>();
    crosses_threads::<gfxisa_dispatch::Error>();
    crosses_threads::<gfxisa_emu::Error>();
    crosses_threads::<gfxisa_isa::DecodeError>();
    crosses_threads::<gfxisa_isa::EncodeError>();
    crosses_threads::<gfxisa_isa::ParseTargetError>();
    crosses_threads::<gfxisa_object::Error>();
    crosses_threads::<gfxisa_spec::Error>();
};
