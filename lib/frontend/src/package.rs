//! Has cargo build a package's dependencies, and learns how it would compile the package itself.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::device::Device;
use crate::error::At;
use crate::{Error, Options, Result, Rustc, home, process};

pub(crate) const WRAPPER: &str = include_str!("rustc-wrapper.sh");
pub(crate) const WRAPPER_NAME: &str = "rustc-wrapper";

/// Tells build scripts that their package is being compiled for the device. It holds the manifest of
/// each package that is, one on a line, since a build script may start on another.
const DEVICE_BUILD: &str = "OXIDE_DEVICE_BUILD";

/// How the variables start in which cargo tells a build script of its own package and target.
const BUILD_SCRIPT_VARIABLES: [&str; 6] = [
    "CARGO_CFG_",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_FEATURE_",
    "CARGO_MANIFEST_LINKS",
    "DEP_",
    "OUT_DIR",
];

/// Adds cargo's arguments and environment for the package's own crate to `compiler`. Returns the
/// libraries that it depends on.
pub(crate) fn prepare(
    manifest: &Path,
    options: &Options,
    rustc: &Rustc,
    device: &Device,
    scratch: &Path,
    compiler: &mut Command,
) -> Result<Vec<PathBuf>> {
    if options.edition.is_some() {
        return Err(Error::Other("a package takes its edition from its Cargo.toml".into()));
    }
    let manifest = manifest.canonicalize().at(manifest)?;
    let under_way = add_to_builds_under_way(&manifest)?;
    hide_calling_build_script(compiler);
    let cargo = |subcommand: &str| {
        let mut cargo = rustc.cargo();
        hide_calling_build_script(&mut cargo);
        cargo.current_dir(manifest.parent().unwrap_or(&manifest)).args([subcommand, "--quiet"]);
        cargo.arg(if options.color { "--color=always" } else { "--color=never" });
        cargo
    };
    let metadata =
        process::run_on_user_code(cargo("metadata").args(["--no-deps", "--format-version=1"]))?;
    let selection = select_target(&metadata, &manifest, options)?;

    log::info!("building the dependencies of {}", manifest.display());
    // A build within a build has a folder of its own, so no two can wait for each other's lock.
    let target_folder = device.folder().join(home::keyed("cargo", &under_way));
    let mut build = cargo("rustc");
    build.args(["--release", "--message-format=json-render-diagnostics", "--target", rustc.host()]);
    build
        .args(["--config=profile.release.lto=false", "--config=profile.release.incremental=false"]);
    build.arg("--target-dir").arg(&target_folder).args(selection);
    build.args(options.features.iter().map(|feature| format!("--features={feature}")));
    build.args(options.no_default_features.then_some("--no-default-features"));
    build.args(options.all_features.then_some("--all-features"));
    build.args(["--", "--cfg=oxide_holds_kernels"]);
    build
        .env("RUSTC_WRAPPER", device.folder().join(WRAPPER_NAME))
        .env("OXIDE_SAVE_COMMAND", scratch)
        .env(DEVICE_BUILD, under_way)
        // A cargo that is waiting for this process holds the lock of the user's build folder.
        .env("CARGO_BUILD_BUILD_DIR", &target_folder)
        .env_remove("CARGO_CRATE_NAME");
    // Cargo itself would take a library that was cut short for fresh.
    let messages = home::update(&target_folder, || process::run_on_user_code(&mut build))?;

    replay(scratch, compiler)?;
    Ok(libraries(&messages, &target_folder.join(rustc.host())))
}

/// The value of [`DEVICE_BUILD`] for compiling `manifest`, unless that is already under way.
fn add_to_builds_under_way(manifest: &Path) -> Result<OsString> {
    let mut manifests = env::var_os(DEVICE_BUILD).unwrap_or_default();
    let mut lines = manifests.as_bytes().split(|&byte| byte == b'\n');
    if lines.any(|line| line == manifest.as_os_str().as_bytes()) {
        return Err(Error::Other(format!(
            "compiling {} runs a build script that compiles it again\n\
             Move the kernels to a file or a package of their own, or use `cargo oxide`. Or have \
             the script skip this step when {DEVICE_BUILD} is set.",
            manifest.display()
        )));
    }
    manifests.extend([manifest.as_os_str(), "\n".as_ref()]);
    Ok(manifests)
}

/// If a build script runs this program, keeps its features and flags from the kernels' package.
fn hide_calling_build_script(command: &mut Command) {
    if env::var_os("CARGO_CFG_TARGET_ARCH").is_none() {
        return;
    }
    for (name, _) in env::vars_os() {
        let starts_with = |start: &&str| name.as_bytes().starts_with(start.as_bytes());
        if BUILD_SCRIPT_VARIABLES.iter().any(starts_with) {
            command.env_remove(name);
        }
    }
}

/// Cargo's flags for the crate that holds the kernels: the library, or else the only program.
fn select_target(metadata: &str, manifest: &Path, options: &Options) -> Result<Vec<String>> {
    let metadata: Value = serde_json::from_str(metadata).unwrap_or_default();
    let is_ours =
        |package: &&Value| package["manifest_path"].as_str().map(Path::new) == Some(manifest);
    let refuse = |why: &str| Error::Other(format!("{} {why}", manifest.display()));
    let package = items(&metadata["packages"]).find(is_ours);
    let package = package.ok_or_else(|| refuse("is a workspace: name one of its packages"))?;
    let named = |kinds: &[&str]| -> Vec<&str> {
        let has_kind =
            |target: &&Value| items(&target["kind"]).any(|it| kinds.iter().any(|kind| it == kind));
        items(&package["targets"]).filter(has_kind).filter_map(|it| it["name"].as_str()).collect()
    };
    let libraries = named(&["lib", "rlib", "dylib", "cdylib", "staticlib"]);
    match (&options.bin, &libraries[..], &named(&["bin"])[..]) {
        (Some(program), ..) => Ok(vec![format!("--bin={program}")]),
        (None, [_, ..], _) => Ok(vec!["--lib".into(), "--crate-type=lib".into()]),
        (None, [], [program]) => Ok(vec![format!("--bin={program}")]),
        (None, [], []) => Err(refuse("has neither a library nor a program")),
        (None, [], programs) => Err(refuse(&format!(
            "has several programs: choose with --bin ({})",
            programs.join(", ")
        ))),
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// Applies the command that the wrapper saved, less what says which files to write and how to report.
fn replay(saved: &Path, compiler: &mut Command) -> Result<()> {
    let read = |name: &str| -> Result<Vec<OsString>> {
        let path = saved.join(name);
        let bytes = std::fs::read(&path).at(&path)?;
        let entries = bytes.strip_suffix(b"\0").unwrap_or(&bytes).split(|&byte| byte == 0);
        Ok(entries.map(|entry| OsStr::from_bytes(entry).to_owned()).collect())
    };
    let mut arguments = read("arguments")?.into_iter();
    compiler.current_dir(arguments.next().unwrap_or_default());
    while let Some(argument) = arguments.next() {
        match argument.to_string_lossy().split('=').next() {
            Some("--crate-type" | "--out-dir") => drop(arguments.next()),
            Some("--emit" | "--error-format" | "--json" | "--color") => {}
            _ => drop(compiler.arg(argument)),
        }
    }
    for entry in read("environment")? {
        let mut parts = entry.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        // The job server went with cargo.
        if let (Some(name), Some(value)) = (parts.next(), parts.next())
            && name != "CARGO_MAKEFLAGS"
        {
            compiler.env(name, value);
        }
    }
    Ok(())
}

/// The libraries below `folder` that cargo reported, in an order that timing does not change.
fn libraries(messages: &str, folder: &Path) -> Vec<PathBuf> {
    let messages = messages.lines().filter_map(|line| serde_json::from_str(line).ok());
    let messages: Vec<Value> = messages.collect();
    let artifacts = messages.iter().filter(|message| message["target"]["name"] != "oxide_device");
    let files =
        artifacts.flat_map(|message| items(&message["filenames"])).filter_map(Value::as_str);
    let is_library = |file: &PathBuf| file.starts_with(folder) && file.is_file();
    let files = files.filter(|file| file.ends_with(".rlib")).map(PathBuf::from).filter(is_library);
    BTreeSet::from_iter(files).into_iter().collect()
}
