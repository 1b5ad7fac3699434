//! Installs the MIR front end, in `$OXIDE_HOME/rust-1.96.0`:
//!
//! ```text
//! rustup/ or debian/   Rust itself, with the crates of its compiler that the driver links
//! installed            which compilers those are; written when they are whole
//! sysroot-HASH/        the standard library, with MIR for every function
//! driver-HASH/         the driver, for one version of its source
//! ```

mod debian;
mod rustup;
mod sysroot;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use crate::device::Device;
use crate::error::At;
use crate::process::{self, joined};
use crate::sources::DRIVER;
use crate::{Error, Result, Rustc, home, translate};

/// The Rust whose `rustc_public` the driver is written for.
const VERSION: &str = "1.96.0";

/// Rust 1.96.0, set up to build and run the driver.
#[derive(Debug)]
pub struct MirToolchain {
    folder: PathBuf,
    compilers: Compilers,
}

#[derive(Debug)]
struct Compilers {
    /// Compiles kernels' dependencies and macros.
    rustc: Rustc,
    /// Built the compiler's crates, and so must build the driver.
    builder: Rustc,
    /// The builder's identity at that time.
    builder_identity: String,
    /// Where those crates are, and their shared library.
    crates: PathBuf,
}

impl MirToolchain {
    /// What [`setup`] installed, if it has run to its end.
    pub fn find() -> Option<Self> {
        // After an update, the standard library's MIR may be another version's. It is built again when needed.
        let is_sysroot = |path: &PathBuf| path.extension().is_none();
        let has_sysroot =
            |it: &Self| home::matching(&it.folder, "sysroot-", "").iter().any(is_sysroot);
        Self::read(folder().ok()?).filter(has_sysroot)
    }

    /// The compiler that kernels' dependencies are built with.
    pub fn rustc(&self) -> &Rustc {
        &self.compilers.rustc
    }

    /// The driver's file. If these tools carry another source than was built, this builds it.
    pub fn driver(&self) -> Result<PathBuf> {
        let folder = self.driver_folder();
        home::make_once(&folder, |folder| self.build_driver(folder))?;
        Ok(folder.join("oxide-driver"))
    }

    /// Builds the standard library's MIR, unless it is there and whole.
    fn make_sysroot(&self, progress: &mut Progress) -> Result<()> {
        home::make_once(&self.sysroot(), |sysroot| {
            progress.step("building the standard library's MIR (about a minute)");
            sysroot::build(self.rustc(), sysroot, progress)
        })
    }

    /// Builds the standard library's MIR again if one of its files is damaged.
    pub(crate) fn repair_sysroot(&self) -> Result<()> {
        self.make_sysroot(&mut Progress::new(&mut |step| log::info!("{step}")))
    }

    pub(crate) fn sysroot(&self) -> PathBuf {
        self.folder.join(sysroot::name())
    }

    fn driver_folder(&self) -> PathBuf {
        self.folder.join(home::keyed("driver", (DRIVER.hash, &self.compilers.builder_identity)))
    }

    fn has_driver(&self) -> bool {
        home::is_whole(&self.driver_folder())
    }

    fn can_build_driver(&self) -> bool {
        self.compilers.builder.identity() == self.compilers.builder_identity
    }

    fn build_driver(&self, folder: &Path) -> Result<()> {
        let Compilers { builder, crates, .. } = &self.compilers;
        if !self.can_build_driver() {
            return Err(Error::Other(format!(
                "{} has changed since the MIR front end was set up: run `oxide-translate --setup`",
                builder.path().display()
            )));
        }
        log::info!("building the driver in {}", self.driver_folder().display());
        DRIVER.write_to(&folder.join("src"))?;
        let mut rustc = builder.command();
        rustc.current_dir(folder).env("RUSTC_BOOTSTRAP", "1").arg("-L").arg(crates);
        rustc.args(["--edition=2024", "--cap-lints=allow", "-Cstrip=debuginfo"]);
        for libraries in [crates, &builder.sysroot().join("lib")] {
            rustc.arg("-Clink-args=-Xlinker -rpath -Xlinker").arg(joined("-Clink-arg=", libraries));
        }
        process::run(rustc.args(["src/main.rs", "--crate-name=oxide_driver", "-ooxide-driver"]))?;
        home::remove(&folder.join("src"))
    }

    fn read(folder: PathBuf) -> Option<Self> {
        let text = fs::read_to_string(folder.join("installed")).ok()?;
        let [rustc, builder, identity, crates] = *text.split("\n\n").collect::<Vec<_>>() else {
            return None;
        };
        let compilers = Compilers {
            rustc: Rustc::from_text(rustc)?,
            builder: Rustc::from_text(builder)?,
            builder_identity: identity.to_owned(),
            crates: crates.into(),
        };
        // The paths are absolute, so a home that was moved has to be set up again.
        let is_here = compilers.crates.starts_with(&folder) && compilers.rustc.path().is_file();
        is_here.then_some(Self { folder, compilers })
    }

    fn write(&self) -> Result<()> {
        let Compilers { rustc, builder, builder_identity, crates } = &self.compilers;
        let (rustc, builder, crates) = (rustc.to_text(), builder.to_text(), crates.display());
        let partial = self.folder.join("installed.partial");
        home::write(&partial, format!("{rustc}\n{builder}\n{builder_identity}\n\n{crates}"))?;
        fs::rename(&partial, self.folder.join("installed")).at(&partial)
    }
}

/// Installs what is missing of the MIR front end, and tells `report` what it is doing.
///
/// Rust comes from rustup, or else from Debian's packages; `OXIDE_SETUP=rustup` or `debian` allows
/// only one. A run that was interrupted goes on where it stopped.
pub fn setup(report: &mut dyn FnMut(&str)) -> Result<MirToolchain> {
    let progress = &mut Progress::new(report);
    let folder = folder()?;
    let _lock =
        home::lock(&folder.join("setup.lock"), || progress.step("waiting for another set-up"))?;

    let is_usable = |it: &MirToolchain| it.has_driver() || it.can_build_driver();
    let toolchain = match MirToolchain::read(folder.clone()).filter(is_usable) {
        Some(toolchain) => toolchain,
        None => {
            home::remove(&folder.join("installed"))?;
            let toolchain = MirToolchain { compilers: install(&folder, progress)?, folder };
            toolchain.write()?;
            toolchain
        }
    };
    debian::clean_up(&toolchain.folder)?;

    toolchain.make_sysroot(progress)?;
    if !toolchain.has_driver() {
        progress.step("building the driver");
        toolchain.driver()?;
    }
    let device = Device::get(&translate::mir_target(&toolchain), &toolchain.folder)?;
    remove_old_builds(&toolchain, &device)?;
    Ok(toolchain)
}

fn folder() -> Result<PathBuf> {
    Ok(home::home()?.join(format!("rust-{VERSION}")))
}

fn install(folder: &Path, progress: &mut Progress) -> Result<Compilers> {
    match env::var("OXIDE_SETUP").unwrap_or_default().as_str() {
        "rustup" => rustup::install(folder, progress),
        "debian" => debian::install(folder, progress),
        "" => rustup::install(folder, progress).or_else(|rustup| {
            progress.step("rustup cannot install it, so trying Debian's packages");
            debian::install(folder, progress).map_err(|debian| {
                Error::Other(format!(
                    "cannot get Rust {VERSION}\nfrom rustup: {rustup}\nfrom Debian: {debian}\n\
                     Kernels still compile, with --frontend=llvm."
                ))
            })
        }),
        other => Err(Error::Other(format!("OXIDE_SETUP must be rustup or debian, not {other:?}"))),
    }
}

/// Removes what other versions of the tools built long ago. Any that is still in use builds it again.
fn remove_old_builds(toolchain: &MirToolchain, device: &Device) -> Result<()> {
    const OLD: Duration = Duration::from_secs(30 * 24 * 60 * 60);
    let age = |path: &Path| path.metadata().ok()?.modified().ok()?.elapsed().ok();
    let in_use = [toolchain.driver_folder(), device.folder().to_owned()];
    let drivers = home::matching(&toolchain.folder, "driver-", "");
    let built = drivers.into_iter().chain(home::matching(&home::home()?, "device-", ""));
    let mut old = built.filter(|path| !in_use.contains(path) && age(path) > Some(OLD));
    old.try_for_each(|path| home::remove(&path))
}

/// Reports each step, and a sign of life every few seconds within it.
struct Progress<'a> {
    report: &'a mut dyn FnMut(&str),
    started: Instant,
    last_report: Instant,
}

impl<'a> Progress<'a> {
    fn new(report: &'a mut dyn FnMut(&str)) -> Self {
        Self { report, started: Instant::now(), last_report: Instant::now() }
    }

    fn step(&mut self, text: &str) {
        let seconds = self.started.elapsed().as_secs();
        (self.report)(&format!("[{}:{:02}] {text}", seconds / 60, seconds % 60));
        self.last_report = Instant::now();
    }

    fn detail(&mut self, line: &str) {
        if self.last_report.elapsed() > Duration::from_secs(10) && !line.is_empty() {
            self.step(&format!("  {}", line.split(" (").next().unwrap_or(line)));
        }
    }
}
