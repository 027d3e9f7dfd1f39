//! The folder outside the checkout, and the two ways by which the crates get there.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::checkout;

/// The workspace's members that are not for others.
const UNPUBLISHED: [&str; 3] = ["xtask", "gfxisa-tests", "gfxisa-fuzz"];
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
/// Relative paths count from the folder above Cargo's home. The profile is the cheapest, and is given
/// whole so that `cargo install --git` shares it.
const CONFIG: &str = r#"[source]
crates-io.replace-with = "unpacked"
unpacked.directory = "registry"

[build]
target-dir = "target"
incremental = false

[profile.dev]
opt-level = 0
debug = false
codegen-units = 16
lto = "off"

[profile.dev.package."*"]
debug-assertions = false
overflow-checks = false
"#;

/// Where a user gets the crates.
pub struct Source {
    /// The folder for the programs that use them.
    pub folder: PathBuf,
    /// The URL of the repository, unless they are in the registry.
    pub git: Option<String>,
}

impl Source {
    /// What tells `cargo add` and `cargo install` of it.
    pub fn flags(&self) -> impl Iterator<Item = &str> {
        self.git.iter().flat_map(|url| ["--git", url])
    }
}

pub struct Place(PathBuf);

impl Place {
    /// Makes the folder, with a registry of all third-party crates in the checkout's lock file.
    pub fn new(root: PathBuf) -> Result<Self> {
        let root = path::absolute(root)?;
        ensure!(!root.starts_with(checkout()), "{} lies in the checkout", root.display());
        fs::create_dir(&root).with_context(|| format!("cannot make {}", root.display()))?;
        fs::create_dir(root.join("home"))?;
        fs::write(root.join("home/config.toml"), CONFIG)?;
        let vendor = ["vendor", "--quiet", "--locked", "--respect-source-config"];
        output(cargo(checkout()).args(vendor).arg(root.join("registry")))?;
        Ok(Self(root))
    }

    /// Cargo, as a user runs it in `folder`.
    pub fn cargo(&self, folder: &Path, job: &str) -> Command {
        let mut command = cargo(folder);
        command
            .env("CARGO_HOME", self.0.join("home"))
            .env("CARGO_TARGET_DIR", self.0.join("target"));
        command.args([job, "--quiet"]);
        command
    }

    /// Where Cargo leaves what it builds.
    pub fn products(&self) -> PathBuf {
        self.0.join("target/debug")
    }

    /// What a program prints while the sources that it was built from are gone.
    pub fn without_sources(&self, program: &mut Command) -> Result<String> {
        let places = ["registry", "home"]
            .map(|name| (self.0.join(name), self.0.join(format!("{name}.away"))));
        places.iter().try_for_each(|(here, away)| fs::rename(here, away))?;
        let result = output(program);
        places.iter().try_for_each(|(here, away)| fs::rename(away, here))?;
        result
    }

    /// Commits the checkout's files to a new repository, so that edits count before they are committed.
    pub fn commit(&self) -> Result<Source> {
        let repository = self.0.join("gfxisa.git");
        output(Command::new("git").args(["init", "--quiet", "--bare"]).arg(&repository))?;
        for job in
            [&["add", "--all"][..], &["commit", "--quiet", "--no-gpg-sign", "--message=Snapshot"]]
        {
            let mut git = Command::new("git");
            git.current_dir(checkout()).arg("--git-dir").arg(&repository).arg("--work-tree=.");
            output(git.args(["-c", "user.name=xtask", "-c", "user.email=xtask"]).args(job))?;
        }
        self.source("from-git", Some(format!("file://{}", repository.display())))
    }

    /// Packages every crate, and unpacks it into the registry.
    pub fn publish(&self) -> Result<Source> {
        let mut package = cargo(checkout());
        // What follows builds each package.
        package.args([
            "package",
            "--quiet",
            "--workspace",
            "--locked",
            "--allow-dirty",
            "--no-verify",
        ]);
        package.args(UNPUBLISHED.map(|name| format!("--exclude={name}")));
        output(package.arg("--target-dir").arg(self.0.join("packaging")))?;
        for entry in fs::read_dir(self.0.join("packaging/package"))? {
            let file = entry?.path();
            if file.extension().is_some_and(|it| it == "crate") {
                self.unpack(&file).with_context(|| file.display().to_string())?;
            }
        }
        self.source("from-packages", None)
    }

    fn unpack(&self, file: &Path) -> Result<()> {
        let registry = self.0.join("registry");
        output(Command::new("tar").current_dir(&registry).arg("-xzf").arg(file))?;
        let folder = registry.join(file.file_stem().unwrap_or_default());
        for name in LICENCES {
            let is_right =
                fs::read(folder.join(name)).ok() == Some(fs::read(checkout().join(name))?);
            ensure!(is_right, "it lacks the checkout's {name}");
        }
        ensure!(folder.join("README.md").exists(), "it lacks the README");
        Ok(fs::write(folder.join(".cargo-checksum.json"), r#"{"files":{}}"#)?)
    }

    fn source(&self, name: &str, git: Option<String>) -> Result<Source> {
        let folder = self.0.join(name);
        fs::create_dir(&folder)?;
        Ok(Source { folder, git })
    }
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(folder);
    command
}

/// What a command that must succeed prints. Its messages are shown only if it fails.
pub fn output(command: &mut Command) -> Result<String> {
    let result = command.stdin(Stdio::null()).output();
    let result = result.with_context(|| format!("cannot start {command:?}"))?;
    let [out, messages] = [&result.stdout, &result.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(result.status.success(), "{command:?} ended with {}\n{out}{messages}", result.status);
    Ok(out.into())
}
