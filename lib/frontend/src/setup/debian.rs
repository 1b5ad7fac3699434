//! Gets Rust from Debian's packages, with no need of root, and builds the compiler's crates from
//! their source, since Debian does not ship them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Compilers, Progress, VERSION};
use crate::error::At;
use crate::process::{self, joined};
use crate::{Error, Result, Rustc, home};

const PACKAGES: [&str; 5] =
    ["rustc-web", "libstd-rust-web-1.96", "libstd-rust-web-dev", "rust-web-src", "rust-web-clippy"];

/// The compiler's workspace, cut down to what the driver links, and built as fast as can be.
const WORKSPACE: &str = r#"[workspace]
resolver = "2"
members = ["compiler/rustc_driver"]
exclude = ["library"]

[profile.dev]
debug = false
debug-assertions = false
overflow-checks = false
incremental = false
"#;

/// Short symbols, bound at link time, halve the shared library and the time to load it.
const FLAGS: [&str; 6] = [
    "-Zforce-unstable-if-unmarked",
    "--cap-lints=allow",
    "-Zunstable-options",
    "-Csymbol-mangling-version=hashed",
    "-Cstrip=symbols",
    "-Clink-arg=-Wl,-Bsymbolic",
];

/// Holds the downloads and cargo's work, until the compiler's crates are built.
const WORK: &str = "debian-work";

pub(super) fn install(folder: &Path, progress: &mut Progress) -> Result<Compilers> {
    let (root, work) = (folder.join("debian"), folder.join(WORK));
    if !source(&root).join("compiler").is_dir() {
        home::remove(&root)?;
    }
    home::make_once(&root, |root| {
        progress.step(&format!("downloading Debian's Rust {VERSION} (about 130 MB)"));
        for package in download(&work.join("apt"))? {
            process::run(Command::new("dpkg-deb").arg("--extract").arg(package).arg(root))?;
        }
        Ok(())
    })?;

    let mut unpacked = Command::new(root.join("usr/bin/rustc"));
    let libraries = home::matching(&root.join("usr/lib"), "", "-linux-gnu");
    let rustc = Rustc::ask(unpacked.envs(libraries.first().map(|it| ("LD_LIBRARY_PATH", it))))?;
    let version = rustc.version()?;
    if !version.starts_with(&format!("{VERSION} ")) {
        return Err(Error::Other(format!("Debian has Rust {version}, not {VERSION}")));
    }

    let builder = fastest_builder(&rustc);
    let builder_identity = builder.identity();
    let crates = root.join(home::keyed("crates", &builder_identity));
    home::make_once(&crates, |crates| {
        progress.step("building rustc's own crates (7 to 12 minutes of CPU time, once)");
        let target = work.join("target");
        let mut cargo = cargo(&builder, &version, &source(&root), &target)?;
        process::watch(&mut cargo, |line| progress.detail(line))?;
        gather(&[target.join("debug/deps"), target.join(rustc.host()).join("debug/deps")], crates)
    })?;
    Ok(Compilers { rustc, builder, builder_identity, crates })
}

/// Removes what only the building of the compiler's crates needed.
pub(super) fn clean_up(folder: &Path) -> Result<()> {
    home::remove(&folder.join(WORK))?;
    let sources = home::list(&source(&folder.join("debian")));
    sources.iter().filter(|path| !path.ends_with("library")).try_for_each(|path| home::remove(path))
}

fn source(root: &Path) -> PathBuf {
    root.join(format!("usr/src/rustc-{VERSION}"))
}

/// Downloads Rust, and what this machine lacks of LLVM, with package lists of its own.
fn download(folder: &Path) -> Result<Vec<PathBuf>> {
    // The system's hooks would tidy up the system's folders.
    let settings = "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n\
        #clear APT::Update::Post-Invoke-Success;\nDebug::NoLocking true;\nAcquire::Languages none;\n\
        Acquire::IndexTargets::deb::DEP-11::DefaultEnabled false;\n";
    home::write(&folder.join("apt.conf"), settings)?;
    let (lists, archives) = (folder.join("lists"), folder.join("archives"));
    for partial in [lists.join("partial"), archives.join("partial")] {
        fs::create_dir_all(&partial).at(&partial)?;
    }
    let apt = |arguments: &[&str]| {
        let mut apt = Command::new("apt-get");
        apt.current_dir(&archives).arg("-qq").arg("-c").arg(folder.join("apt.conf"));
        apt.arg("-o").arg(joined("Dir::State::Lists=", &lists));
        apt.arg("-o").arg(joined("Dir::Cache=", folder));
        apt.arg("-o").arg(joined("Dir::Cache::Archives=", &archives));
        process::run(apt.args(arguments))
    };
    // One source that is down need not stop the others. If it was needed, the next step says so.
    if let Err(error) = apt(&["update"]) {
        log::warn!("{error}");
    }
    apt(&[&["download"], &PACKAGES[..]].concat())?;
    apt(&["install", "--download-only", "--no-install-recommends", "--no-upgrade", "libllvm22"])?;
    Ok(home::matching(&archives, "", ".deb"))
}

/// The user's rustc if it can build this source, as only the same release and the one before can.
/// The Rust project's own builds take about 60% of the time that Debian's does.
fn fastest_builder(debian: &Rustc) -> Rustc {
    let fits = |version: String| {
        let release = version.split(' ').next().unwrap_or_default();
        release == VERSION || release.starts_with("1.95.") && !release.contains('-')
    };
    let own = Rustc::find(Path::new(".")).ok();
    own.filter(|own| own.host() == debian.host() && own.version().is_ok_and(fits))
        .unwrap_or_else(|| debian.clone())
}

/// Builds the compiler's crates so that they call themselves `version`, as Debian's rustc does, and
/// so read what it writes.
fn cargo(builder: &Rustc, version: &str, source: &Path, target: &Path) -> Result<Command> {
    home::write(&source.join("Cargo.toml"), WORKSPACE)?;
    let mut flags = FLAGS.to_vec();
    if !builder.version()?.starts_with(VERSION) {
        flags.push("--cfg=bootstrap");
    }
    let mut cargo = builder.cargo();
    cargo.current_dir(source).args(["build", "--package=rustc_driver", "--target", builder.host()]);
    cargo.arg("--color=never").arg("--target-dir").arg(target);
    cargo.envs([
        ("CARGO_ENCODED_RUSTFLAGS", &*flags.join("\x1f")),
        ("RUSTC_BOOTSTRAP", "1"),
        ("RUSTC_INSTALL_BINDIR", "bin"),
        ("CFG_VERSION", version),
        ("CFG_RELEASE", VERSION),
        ("CFG_RELEASE_CHANNEL", "stable"),
        ("CFG_COMPILER_HOST_TRIPLE", builder.host()),
        ("CFG_DEFAULT_CODEGEN_BACKEND", "dummy"),
    ]);
    Ok(cargo)
}

/// Keeps the crates' metadata and the shared libraries. `librustc_driver.so` holds all their code.
fn gather(built: &[PathBuf], crates: &Path) -> Result<()> {
    let files =
        built.iter().flat_map(|it| [".rmeta", ".so"].map(|end| home::matching(it, "", end)));
    for file in files.flatten() {
        let kept = crates.join(file.file_name().unwrap_or_default());
        fs::hard_link(&file, &kept).or_else(|_| fs::copy(&file, &kept).map(drop)).at(&kept)?;
    }
    Ok(())
}
