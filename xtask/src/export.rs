//! `cargo xtask export`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use gfxisa_spec::model::Scope;
use gfxisa_spec::xml::Schema;

#[derive(clap::Args)]
pub struct Options {
    /// What to write
    #[arg(long)]
    format: Format,
    /// Only this generation, such as `rdna3`. For `amd-xml` it may be one of its processors
    #[arg(long, value_name = "G", required_if_eq("format", "amd-xml"))]
    generation: Option<String>,
    /// The version of AMD's schema: 1.0, 1.1 or 1.2 [default: 1.1]
    #[arg(long, value_name = "VERSION")]
    schema: Option<Schema>,
    /// The folder of another spec, or for `json` one of AMD's XML files
    #[arg(long, value_name = "PATH")]
    spec: Option<PathBuf>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The resolved model, for tools in other languages
    Json,
    /// One generation, as AMD publishes its own
    AmdXml,
}

pub fn run(options: &Options) -> Result<()> {
    let spec = crate::generate::load(options.spec.as_deref())?;
    let name = options.generation.as_deref();
    let generation = |name| spec.targets.find_generation(name).map_err(|message| anyhow!(message));
    let text = match options.format {
        Format::Json => {
            ensure!(options.schema.is_none(), "--schema is only for --format amd-xml");
            let generation = name.map(generation).transpose()?;
            let scope = generation.map_or(Scope::ALL, |it| spec.targets.generation_scope(it));
            gfxisa_codegen::export_json_of(&spec.resolve()?, scope)?
        }
        Format::AmdXml => {
            ensure!(spec.credit.is_none(), "this spec is XML already: export it as json");
            let name = name.unwrap_or_default();
            let place = |name: &str| spec.targets.processors.get_index_of(name);
            let processor = match place(&name.to_lowercase()) {
                Some(processor) => processor,
                None => place(&spec.targets.generations[generation(name)?].default.value)
                    .context("the generation has no default processor")?,
            };
            let schema = options.schema.unwrap_or_default();
            gfxisa_codegen::export_amd_xml(&spec.resolve()?, processor, schema)?.to_xml()
        }
    };
    match options.output.as_deref().filter(|path| *path != Path::new("-")) {
        Some(path) => crate::replacement::write(path, &text)
            .with_context(|| format!("cannot write {}", path.display())),
        None => match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to standard output"),
        },
    }
}
