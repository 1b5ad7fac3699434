//! Carries the sources of the driver, and of the crates that users depend on, inside this crate, so
//! that the tools can build them with the checkout gone.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const ROOT: &str = "../..";

/// The packages that users depend on.
const PACKAGES: [&str; 6] = [
    "lib/device",
    "lib/device/macros",
    "lib/host",
    "lib/port/cuda-core",
    "lib/port/cuda-device",
    "lib/port/cuda-host",
];

/// A file of the driver that `oxide_host` compiles too.
const SHARED: &str = "lib/frontend/driver/src/instance_name.rs";

/// The name that each file gets, and where it is now.
type Files = Vec<(PathBuf, PathBuf)>;

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut code = String::new();
    for (name, folder) in
        [("DEVICE", "../device/src"), ("MACROS", "../device/macros/src"), ("DRIVER", "driver/src")]
    {
        code += &declare(name, files_in(Path::new(folder), Path::new(""))?)?;
    }
    code += &declare("CRATES", workspace(&out)?)?;
    fs::write(out.join("sources.rs"), code)
}

fn declare(name: &str, mut files: Files) -> io::Result<String> {
    files.sort();
    let (mut hasher, mut entries) = (DefaultHasher::new(), String::new());
    for (name, file) in files {
        (&name, fs::read(&file)?).hash(&mut hasher);
        entries += &format!("({name:?}, include_bytes!({:?})),", std::path::absolute(file)?);
    }
    let hash = hasher.finish();
    Ok(format!(
        "pub(crate) const {name}: Sources = Sources {{ hash: {hash}, files: &[{entries}] }};\n"
    ))
}

/// The files below `folder`, named as if that were `name`.
fn files_in(folder: &Path, name: &Path) -> io::Result<Files> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut files = Vec::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (path, name) = (entry.path(), name.join(entry.file_name()));
        if path.is_dir() { files.extend(files_in(&path, &name)?) } else { files.push((name, path)) }
    }
    Ok(files)
}

/// A workspace of just those packages, without their tests.
fn workspace(out: &Path) -> io::Result<Files> {
    let mut files = vec![(SHARED.into(), Path::new(ROOT).join(SHARED))];
    for (number, package) in [""].into_iter().chain(PACKAGES).map(Path::new).enumerate() {
        let (name, copy) = (package.join("Cargo.toml"), out.join(format!("{number}.toml")));
        let manifest = Path::new(ROOT).join(&name);
        println!("cargo::rerun-if-changed={}", manifest.display());
        let text = fs::read_to_string(manifest)?;
        let is_wanted = |table: &&str| {
            !["[workspace]", "[dev-dep", "[[", "[profile"].iter().any(|it| table.contains(it))
        };
        let mut tables = Vec::from_iter(text.split("\n\n").filter(is_wanted));
        let members = format!("[workspace]\nresolver = \"3\"\nmembers = {PACKAGES:?}");
        if number == 0 {
            tables.insert(0, &members);
        } else {
            files.extend(files_in(
                &Path::new(ROOT).join(package).join("src"),
                &package.join("src"),
            )?);
        }
        fs::write(&copy, tables.join("\n\n") + "\n")?;
        files.push((name, copy));
    }
    Ok(files)
}
