//! From any input to a verified module.

mod options;
mod ptx;
mod rust;

use std::path::Path;

use oxide_cli::{Error, Result};
use oxide_ir::{Diagnostic, Module, Registry};
use oxide_parser::{ParseOptions, PrintOptions, Source};

pub use options::{Frontend, InputOptions};
pub use ptx::ptx_kernel;
pub(crate) use rust::load_program;
pub use rust::mir_toolchain;

/// What an input is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// A Rust file, or a cargo package.
    Rust,
    /// LLVM IR, as text or bitcode.
    Llvm,
    /// Oxide's own text, at any level.
    Ir,
    /// Any compiler's PTX.
    Ptx,
}

impl Language {
    /// Goes by the file's name. Anything unknown, and `-`, is Oxide's text.
    pub fn of(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            _ if oxide_frontend::is_package(path) => Self::Rust,
            Some("rs") => Self::Rust,
            Some("ll" | "bc") => Self::Llvm,
            Some("ptx") => Self::Ptx,
            _ => Self::Ir,
        }
    }
}

/// A verified module, with what is needed to report on it.
#[non_exhaustive]
pub struct Input {
    pub module: Module,
    /// A line for stderr, if `--frontend=auto` had to take the llvm front end.
    pub notice: Option<&'static str>,
    /// The text that it was read from, which may have been stdin.
    source: Option<Source>,
    /// The dialects that it may use.
    pub(crate) registry: Registry,
}

impl Input {
    fn new(module: Module, source: Option<Source>) -> Self {
        Self { module, notice: None, source, registry: oxide_dialects::registry() }
    }

    fn verified(self) -> Result<Self> {
        log::info!("verifying the module");
        oxide_ir::verify(&self.module.ir, self.module.root)
            .map_err(|errors| self.report(&errors))?;
        Ok(self)
    }

    /// A way to get the module's text as it was loaded, which costs nothing until it is called.
    #[doc(hidden)]
    pub fn original_text<'a>(
        &self,
        path: &'a Path,
        options: &'a InputOptions,
    ) -> impl Fn() -> Option<String> + use<'a> {
        let source = self.source.clone().filter(|_| Language::of(path) == Language::Ir);
        move || {
            if let Some(source) = &source {
                return Some(source.text().to_owned());
            }
            let Module { ir, root } = load(path, options).ok()?.module;
            Some(oxide_parser::print(&ir, root, PrintOptions::default().locations(true)))
        }
    }

    /// Lays diagnostics out with their source lines, for stderr.
    pub fn render(&self, diagnostics: &[Diagnostic]) -> String {
        render(diagnostics, self.source.as_ref())
    }

    /// The error that shows these diagnostics.
    pub fn report(&self, diagnostics: &[Diagnostic]) -> Error {
        Error::rendered(self.render(diagnostics))
    }
}

/// Reads a Rust file, a cargo package, LLVM IR, PTX or Oxide's text, as [`Language::of`] says.
pub fn load(path: &Path, options: &InputOptions) -> Result<Input> {
    load_as(Language::of(path), path, options)
}

/// Reads `path`, or stdin for `-`, in the given language.
pub fn load_as(language: Language, path: &Path, options: &InputOptions) -> Result<Input> {
    read(language, oxide_dialects::registry(), path, options)
}

/// As [`load`], with these dialects in place of Oxide's own. Before a [`Program`](crate::Program)
/// is made of the module, run on it the passes that lower the ops of any others.
pub fn load_with(registry: Registry, path: &Path, options: &InputOptions) -> Result<Input> {
    read(Language::of(path), registry, path, options)
}

fn read(
    language: Language,
    registry: Registry,
    path: &Path,
    options: &InputOptions,
) -> Result<Input> {
    let input = match language {
        Language::Rust => rust::load(path, options)?,
        Language::Llvm => {
            let file = oxide_cli::read_bytes(path)?;
            let file = if file.content.starts_with(b"BC\xc0\xde") {
                file
            } else {
                file.into_narrow_text()?
            };
            let module =
                oxide_llvm::Module::parse(&file.content, &file.name).map_err(
                    |error| match error {
                        oxide_llvm::Error::Parse(located) if located.starts_with(&file.name) => {
                            Error::rendered(located)
                        }
                        other => other.into(),
                    },
                )?;
            Input::new(import(&module)?, None)
        }
        Language::Ptx => ptx::raise(path)?,
        Language::Ir => {
            let file = oxide_cli::read_ir(path)?;
            let source = Source::new(file.name, file.content);
            Input::new(parse(&source, &registry)?, Some(source))
        }
    };
    Input { registry, ..input }.verified()
}

fn parse(source: &Source, registry: &Registry) -> Result<Module> {
    log::info!("parsing the IR");
    oxide_parser::parse(source, registry, ParseOptions::default())
        .map_err(|errors| Error::rendered(render(&errors, Some(source))))
}

fn import(module: &oxide_llvm::Module) -> Result<Module> {
    log::info!("importing LLVM IR");
    oxide_llvm::import(module).map_err(report)
}

fn report(error: Diagnostic) -> Error {
    Error::rendered(render(&[error], None))
}

fn render(diagnostics: &[Diagnostic], source: Option<&Source>) -> String {
    oxide_parser::render(diagnostics, source.as_slice(), oxide_cli::stderr_has_color())
}
