//! Writes the Cargo manifests of the generated crates.

use std::path::PathBuf;

use gfxisa_spec::Spec;

use crate::Output;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENSE: &str = env!("CARGO_PKG_LICENSE");
const RUST_VERSION: &str = env!("CARGO_PKG_RUST_VERSION");
/// Copies, since a checkout need not have links.
const LICENCE_FILES: [(&str, &str); 2] = [
    ("LICENSE-APACHE", include_str!("../LICENSE-APACHE")),
    ("LICENSE-MIT", include_str!("../LICENSE-MIT")),
];
const INHERITED: &str = "readme.workspace = true
keywords.workspace = true
categories.workspace = true";

/// Where the generated crates find the hand-written ones under them. A program's other gfxisa
/// crates must come from the same place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Dependencies {
    /// In the registry, at this generator's own version.
    Registry,
    /// In the git repository at this URL.
    Git(String),
    /// In the checkout at this absolute path.
    Checkout(PathBuf),
    /// In the registry, at this version.
    #[doc(hidden)]
    Version(String),
    /// In the same workspace: the output lies in gfxisa's own checkout.
    #[doc(hidden)]
    Workspace,
}

/// A crate that a generated crate depends on, by the name of its folder.
pub(crate) enum Needs {
    HandWritten(&'static str),
    Generated(&'static str),
}

/// Adds the manifest of the crate in `generated/{folder}`.
pub(crate) fn package(
    spec: &Spec,
    folder: &str,
    description: &str,
    (needs, features): (&[Needs], &str),
    dependencies: &Dependencies,
    output: &mut Output,
) {
    let lines: String = needs.iter().map(|needed| needed.line(dependencies)).collect();
    // Crates that hold someone else's descriptions are not ours to license.
    let terms = match spec.credit.as_deref() {
        Some(credit) => format!("metadata.source = {}", toml::Value::from(credit)),
        None => format!("license = \"{LICENSE}\""),
    };
    for (name, text) in LICENCE_FILES.into_iter().filter(|_| spec.credit.is_none()) {
        output.add_verbatim(format!("generated/{folder}/{name}"), text);
    }
    // The examples in the docs name what another spec need not have.
    let (publishing, doctest) = match dependencies {
        Dependencies::Workspace => (INHERITED, ""),
        _ => ("publish = false", "doctest = false\n"),
    };
    let text = format!(
        r#"[package]
name = "gfxisa-{folder}"
description = "{description}"
version = "{VERSION}"
edition = "2024"
rust-version = "{RUST_VERSION}"
{terms}
{publishing}

[lib]
test = false
{doctest}
[dependencies]
{lines}{features}"#
    );
    output.add(format!("generated/{folder}/Cargo.toml"), &text);
}

/// Outside the checkout the crates get a workspace of their own, so that they build wherever they lie.
pub(crate) fn workspace(dependencies: &Dependencies, output: &mut Output) {
    if !matches!(dependencies, Dependencies::Workspace) {
        let members: Vec<&str> = output
            .files()
            .filter_map(|(path, _)| path.strip_prefix("generated/")?.strip_suffix("/Cargo.toml"))
            .collect();
        let text = format!("[workspace]\nresolver = \"3\"\nmembers = {members:?}\n");
        output.add("generated/Cargo.toml", &text);
    }
}

impl Needs {
    /// The crates use each other's hidden items, so the version is exact.
    fn line(&self, dependencies: &Dependencies) -> String {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let at = |key: &str, place: &str| {
            format!("{{ {key} = {}, version = \"={VERSION}\" }}", quoted(place))
        };
        let (Self::HandWritten(name) | Self::Generated(name)) = self;
        let source = match (self, dependencies) {
            (Self::Generated(_), _) => at("path", &format!("../{name}")),
            (_, Dependencies::Workspace) => at("path", &format!("../../crates/{name}")),
            (_, Dependencies::Checkout(root)) => {
                at("path", &root.join("crates").join(name).to_string_lossy())
            }
            (_, Dependencies::Git(url)) => at("git", url),
            (_, Dependencies::Registry) => quoted(&format!("={VERSION}")),
            (_, Dependencies::Version(version)) => {
                quoted(&format!("={}", version.trim_start_matches('=')))
            }
        };
        format!("gfxisa-{name} = {source}\n")
    }
}
