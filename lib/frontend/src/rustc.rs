//! An installed Rust compiler.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, Result, home, process};

/// A Rust compiler, called by its own path: going through rustup costs as much as a small crate.
#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Rustc {
    sysroot: PathBuf,
    host: String,
}

impl Rustc {
    /// The compiler that `$RUSTC`, or else `rustc`, runs in `folder`.
    pub fn find(folder: &Path) -> Result<Self> {
        let program = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        Self::ask(Command::new(program).current_dir(folder)).map_err(|error| {
            Error::Other(format!("{error}\nRust kernels need rustc: see https://rustup.rs"))
        })
    }

    /// The compiler that `command` runs.
    pub(crate) fn ask(command: &mut Command) -> Result<Self> {
        let answer = process::run(command.args(["--print=sysroot", "--print=host-tuple"]))?;
        Self::from_text(&answer).ok_or_else(|| {
            Error::Other(format!("{} is not rustc", command.get_program().display()))
        })
    }

    pub(crate) fn from_text(text: &str) -> Option<Self> {
        let mut lines = text.lines();
        Some(Self { sysroot: lines.next()?.into(), host: lines.next()?.into() })
    }

    pub(crate) fn to_text(&self) -> String {
        format!("{}\n{}\n", self.sysroot.display(), self.host)
    }

    /// The compiler's file.
    pub fn path(&self) -> PathBuf {
        self.sysroot.join("bin/rustc")
    }

    /// What `rustc --version` says after its own name.
    pub fn version(&self) -> Result<String> {
        let answer = process::run(self.command().arg("--version"))?;
        Ok(answer.trim().trim_start_matches("rustc ").to_owned())
    }

    /// The folder of its toolchain.
    pub fn sysroot(&self) -> &Path {
        &self.sysroot
    }

    pub(crate) fn host(&self) -> &str {
        &self.host
    }

    /// Where the standard library is, below a sysroot.
    pub(crate) fn library_folder(&self) -> PathBuf {
        Path::new("lib/rustlib").join(&self.host).join("lib")
    }

    /// Changes whenever another compiler is installed in this one's place.
    pub(crate) fn identity(&self) -> String {
        let libraries = home::list(&self.sysroot.join(self.library_folder()));
        let file = self.path().metadata().ok().map(|file| file.len());
        home::keyed("rustc", (libraries, file))
    }

    pub(crate) fn command(&self) -> Command {
        self.environment_for(self.path())
    }

    /// A cargo that runs this compiler, and nothing around it.
    pub(crate) fn cargo(&self) -> Command {
        let own = self.sysroot.join("bin/cargo");
        let mut cargo = self.environment_for(if own.is_file() { own } else { "cargo".into() });
        cargo.env("RUSTC", self.path()).env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "");
        cargo
    }

    /// Runs `program` where this compiler's shared libraries are found, even if it is Debian's and
    /// is not installed under `/usr`.
    pub(crate) fn environment_for(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.stdin(Stdio::null());
        let unpacked = self.sysroot.join("lib").join(self.host.replace("-unknown", ""));
        let others = env::var_os("LD_LIBRARY_PATH").filter(|paths| !paths.is_empty());
        let paths = [unpacked.clone()].into_iter().chain(others.iter().flat_map(env::split_paths));
        if let (true, Ok(paths)) = (unpacked.is_dir(), env::join_paths(paths)) {
            command.env("LD_LIBRARY_PATH", paths);
        }
        command
    }
}
