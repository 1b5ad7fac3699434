//! Carries the sources of the device crates and the driver inside this crate, so that the tools
//! can build them with the checkout gone.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut code = String::new();
    for (name, folder) in
        [("DEVICE", "../device/src"), ("MACROS", "../device/macros/src"), ("DRIVER", "driver/src")]
    {
        println!("cargo::rerun-if-changed={folder}");
        let folder = std::path::absolute(folder)?;
        let mut files = Vec::new();
        list(&folder, &mut files)?;
        files.sort();

        let mut hasher = DefaultHasher::new();
        let mut entries = String::new();
        for file in files {
            let relative = file.strip_prefix(&folder).expect("the file was found in the folder");
            (relative, fs::read(&file)?).hash(&mut hasher);
            entries += &format!("({relative:?}, include_bytes!({file:?})),");
        }
        let hash = hasher.finish();
        code += &format!(
            "pub(crate) const {name}: Sources = Sources {{ hash: {hash}, files: &[{entries}] }};\n"
        );
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("sources.rs"), code)
}

fn list(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in folder.read_dir().into_iter().flatten() {
        let path = entry?.path();
        if path.is_dir() { list(&path, files)? } else { files.push(path) }
    }
    Ok(())
}
