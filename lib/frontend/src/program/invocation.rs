//! One run of rustc by cargo, and the record that is kept of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::error::At;
use crate::process::joined;
use crate::{Error, Result, Rustc, home};

/// rustc's flags that take no value.
const SWITCHES: [&str; 10] =
    ["--test", "-g", "-O", "-v", "--verbose", "-V", "-vV", "--version", "-h", "--help"];

/// The flags that decide what a crate is. The others choose outputs, lints and the host's code.
const ESSENTIAL: [&str; 6] =
    ["", "--crate-name", "--edition", "--cfg", "--test", "--remap-path-prefix"];

const RECORD: &str = "command.json";

/// rustc's arguments for one crate, and what else decides how it is compiled.
#[derive(Clone, Debug)]
pub struct Invocation {
    rustc: PathBuf,
    folder: PathBuf,
    /// Each flag and its value. The source file has an empty flag.
    flags: Vec<(String, String)>,
    /// Only cargo's own variables, since others may be secrets.
    environment: Vec<(String, String)>,
    is_recorded: bool,
}

impl Invocation {
    /// Reads the arguments that this process is to give to `rustc`.
    pub fn new(rustc: &Path, arguments: &[OsString]) -> Result<Self> {
        let mut words = Vec::new();
        for argument in arguments.iter().map(|argument| argument.to_string_lossy()) {
            match argument.strip_prefix('@').map(Path::new) {
                Some(file) => {
                    words.extend(fs::read_to_string(file).at(file)?.lines().map(String::from))
                }
                None => words.push(argument.into_owned()),
            }
        }
        let (mut words, mut flags) = (words.into_iter(), Vec::new());
        while let Some(word) = words.next() {
            let (flag, value) = match &*word {
                flag if SWITCHES.contains(&flag) => (flag, Some("")),
                long if long.starts_with("--") => {
                    long.split_once('=').map_or((long, None), |(flag, value)| (flag, Some(value)))
                }
                short
                    if short.starts_with('-')
                        && let Some((flag, value)) = short.split_at_checked(2) =>
                {
                    (flag, Some(value).filter(|value| !value.is_empty()))
                }
                source => ("", Some(source)),
            };
            let value = value.map(String::from).or_else(|| words.next()).unwrap_or_default();
            flags.push((flag.replace("--codegen", "-C"), value));
        }
        let variables = env::vars_os().filter_map(|(name, value)| {
            Some((
                name.into_string().ok().filter(|name| is_cargos(name))?,
                value.into_string().ok()?,
            ))
        });
        let folder = env::current_dir().at(Path::new("."))?;
        Ok(Self {
            rustc: rustc.to_owned(),
            folder,
            flags,
            environment: variables.collect(),
            is_recorded: false,
        })
    }

    /// What was recorded when this `.rlib` or `.rmeta` was built, if it is a library's.
    pub fn recorded(artifact: &Path) -> Result<Option<Self>> {
        let stem = artifact.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.strip_prefix("lib").unwrap_or(&stem);
        let file = artifact.with_file_name(format!("{stem}.oxide")).join(RECORD);
        let Ok(record) = fs::read(&file) else { return Ok(None) };
        let damaged = |_| Error::Other(format!("{} is damaged: run `cargo clean`", file.display()));
        let (rustc, folder, flags, environment) =
            serde_json::from_slice(&record).map_err(damaged)?;
        Ok(Some(Self { rustc, folder, flags, environment, is_recorded: true }))
    }

    /// Keeps this for the programs that will use the library, and drops what was made of its old source.
    pub fn record(&self) -> Result<()> {
        let record =
            serde_json::to_vec(&(&self.rustc, &self.folder, &self.flags, &self.environment));
        let record =
            record.map_err(|error| Error::Other(format!("{}: {error}", self.folder.display())))?;
        home::remove(&self.side_folder())?;
        home::write(&self.side_folder().join(RECORD), record)
    }

    /// Whether it has this flag at all.
    pub fn has_flag(&self, flag: &'static str) -> bool {
        self.last(flag).is_some()
    }

    /// Where rustc runs.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn crate_name(&self) -> &str {
        self.last("--crate-name").unwrap_or_default()
    }

    /// Whether it is unoptimised or has debug assertions, as in cargo's `dev` and `test` profiles.
    pub fn is_for_debugging(&self) -> bool {
        self.codegen("opt-level").is_none_or(|level| level == "0")
            || self
                .codegen("debug-assertions")
                .is_some_and(|it| ["on", "yes", "y", "true"].contains(&it))
    }

    /// Whether it builds a library that other crates can use.
    pub fn is_library(&self) -> bool {
        self.builds(&["lib", "rlib", "dylib"])
    }

    /// Whether it links a program, a test or a shared library for C.
    pub fn is_program(&self) -> bool {
        self.builds(&["bin", "cdylib", "test"])
    }

    pub(super) fn is_executable(&self) -> bool {
        self.crate_types().any(|kind| matches!(kind, "bin" | "test"))
    }

    /// Neither `cargo check` nor a build script's trial of the compiler builds anything.
    fn builds(&self, kinds: &[&str]) -> bool {
        let is_from_cargo = self.variable("CARGO_CRATE_NAME") == Some(self.crate_name());
        let links = self.values("--emit").any(|it| it.split(',').any(|output| output == "link"));
        is_from_cargo && links && self.crate_types().any(|kind| kinds.contains(&kind))
    }

    /// Cargo gives a test no type if it has no harness.
    fn crate_types(&self) -> impl Iterator<Item = &str> {
        let given = self.values("--crate-type").flat_map(|list| list.split(','));
        given.chain(self.last("--crate-type").is_none().then_some("test"))
    }

    /// The folder for all that Oxide keeps of this crate, beside cargo's outputs.
    pub fn side_folder(&self) -> PathBuf {
        self.output("oxide")
    }

    /// rustc's list of the files that it read.
    pub fn dep_info(&self) -> PathBuf {
        self.output("d")
    }

    fn output(&self, extension: &str) -> PathBuf {
        let folder = self.folder.join(self.last("--out-dir").unwrap_or_default());
        folder.join(format!("{}.{extension}", self.stem()))
    }

    /// What the names of its outputs have in common.
    pub(super) fn stem(&self) -> String {
        format!("{}{}", self.crate_name(), self.codegen("extra-filename").unwrap_or_default())
    }

    pub(super) fn compiler(&self) -> Result<Rustc> {
        let rustc = Rustc::ask(Command::new(&self.rustc).current_dir(&self.folder))?;
        match self.last("--target").filter(|target| *target != rustc.host()) {
            Some(target) => Err(Error::Other(format!(
                "cannot compile kernels for a program for {target}: only this machine's target, {}, is supported",
                rustc.host()
            ))),
            None => Ok(rustc),
        }
    }

    pub(super) fn source(&self) -> &Path {
        Path::new(self.last("").unwrap_or_default())
    }

    pub(super) fn has_feature(&self, name: &str) -> bool {
        self.values("--cfg").any(|cfg| cfg == format!("feature={name:?}"))
    }

    /// The name of each crate that it may use, and its file unless that is one of rustc's.
    pub(super) fn externs(&self) -> impl Iterator<Item = (&str, Option<PathBuf>)> {
        self.values("--extern").map(|value| match value.split_once('=') {
            Some((name, file)) => (name, Some(self.folder.join(file))),
            None => (value, None),
        })
    }

    /// Gives `compiler` all that makes this the same crate, but for its dependencies.
    pub(super) fn replay(&self, compiler: &mut Command, out: &Path) {
        // This process has the variables of the program, which a library must not see.
        for (name, _) in env::vars_os().filter(|(name, _)| is_cargos(&name.to_string_lossy())) {
            compiler.env_remove(name);
        }
        compiler.current_dir(&self.folder).envs(self.environment.iter().cloned());
        // For the crate that is being compiled now, the list would be that of its last build.
        let read = self.is_recorded.then(|| super::dep_info::variables(&self.dep_info()));
        for (name, value) in read.into_iter().flatten() {
            match value {
                Some(value) => compiler.env(name, value),
                None => compiler.env_remove(name),
            };
        }
        // The job server is cargo's, and `-Z` flags keep barriers from being copied.
        compiler.env_remove("CARGO_MAKEFLAGS").env("RUSTC_BOOTSTRAP", "1");
        for (flag, value) in self.flags.iter().filter(|(flag, _)| ESSENTIAL.contains(&&**flag)) {
            compiler.args([flag, value].into_iter().filter(|word| !word.is_empty()));
        }
        // The two kinds of crate have different ids.
        compiler.arg(if self.is_executable() { "--crate-type=bin" } else { "--crate-type=lib" });
        let identity = ["metadata=", "extra-filename="];
        let identity =
            self.values("-C").filter(|it| identity.iter().any(|key| it.starts_with(key)));
        compiler.args(identity.map(|option| format!("-C{option}")));
        compiler
            .args(self.values("-Z").filter(|it| it.contains("layout")).map(|it| format!("-Z{it}")));

        // Their default follows the level of optimisation, which a twin does not keep.
        let is_optimised = self.codegen("opt-level").is_some_and(|level| level != "0");
        let assertions =
            self.codegen("debug-assertions").unwrap_or(if is_optimised { "no" } else { "yes" });
        let overflow = self.codegen("overflow-checks").unwrap_or(assertions);
        compiler
            .arg(format!("-Cdebug-assertions={assertions}"))
            .arg(format!("-Coverflow-checks={overflow}"));

        let colored = self.values("--json").any(|it| it.contains("ansi"));
        compiler.arg(if colored { "--color=always" } else { "--color=never" });
        compiler.args(["--cap-lints=allow", "--out-dir"]).arg(out);
    }

    /// Where the crates are that its dependencies depend on, and its native libraries.
    pub(super) fn search_paths(&self) -> impl Iterator<Item = String> {
        self.values("-L").map(|it| format!("-L{it}"))
    }

    /// [`Self::replay`], with the host's own libraries.
    pub(super) fn replay_for_host(&self, compiler: &mut Command, rustc: &Rustc, out: &Path) {
        self.replay(compiler, out);
        compiler.args(self.values("--extern").map(|value| format!("--extern={value}")));
        compiler.args(self.search_paths()).arg(joined("--sysroot=", rustc.sysroot()));
        compiler.args(self.codegen("panic").map(|strategy| format!("-Cpanic={strategy}")));
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().find(|entry| entry.0 == name).map(|entry| &*entry.1)
    }

    fn values(&self, flag: &'static str) -> impl Iterator<Item = &str> {
        self.flags.iter().filter(move |entry| entry.0 == flag).map(|entry| &*entry.1)
    }

    fn last(&self, flag: &'static str) -> Option<&str> {
        self.values(flag).last()
    }

    /// The value of a `-C` option. One that is given without a value is on.
    fn codegen(&self, name: &str) -> Option<&str> {
        let options =
            self.values("-C").map(|option| option.split_once('=').unwrap_or((option, "yes")));
        options.filter(|(key, _)| key.replace('_', "-") == name).map(|(_, value)| value).last()
    }
}

/// Whether cargo sets this variable to describe the crate.
fn is_cargos(name: &str) -> bool {
    let starts = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_CRATE_NAME", "CARGO_BIN_", "OUT_DIR"];
    starts.iter().any(|start| name.starts_with(start))
}
