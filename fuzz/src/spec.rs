//! Arbitrary descriptions of instruction sets.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::sync::LazyLock;

use gfxisa_spec::xml::Document;
use gfxisa_spec::{Error, Spec};
use tempfile::TempDir;

/// In an input for [`load_toml`], the byte that ends the shared sections and begins the operations.
pub const FILE_BREAK: u8 = 0x0c;

/// A spec of two TOML files gives tables, or errors that can be shown.
pub fn load_toml(input: &[u8]) {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a folder"));
    let mut parts = input.splitn(2, |&byte| byte == FILE_BREAK);
    for file in ["sections.toml", "operations/all.toml"].map(|name| FOLDER.path().join(name)) {
        fs::create_dir_all(file.parent().unwrap_or(&file))
            .and_then(|()| fs::write(&file, parts.next().unwrap_or_default()))
            .expect("a file in a temporary folder");
    }
    resolve(Spec::load(FOLDER.path()));
}

/// One of AMD's XML files gives tables, or errors that can be shown.
pub fn load_xml(input: &[u8]) {
    resolve(Document::parse(Path::new("input.xml"), input).and_then(|it| Spec::from_xml(&it)));
}

fn resolve(spec: Result<Spec, Error>) {
    black_box(spec.and_then(|spec| spec.resolve().map(drop)).map_err(|it| it.to_string()).ok());
}
