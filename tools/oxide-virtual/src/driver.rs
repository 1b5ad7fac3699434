//! Puts the virtual GPU where a program looks for NVIDIA's driver.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use oxide_cli::{Error, Result};
use oxide_frontend::{home, keyed, make_once};

static LIBRARY: &[u8] = oxide_virtual_macros::include_cdylib!(oxide_cuda);

/// The name that the loader looks for, and the one that a linker does.
const DRIVER_NAMES: [&str; 2] = ["libcuda.so.1", "libcuda.so"];
/// Where the loader looks for libraries, and where a C compiler looks for `-lcuda`.
const SEARCH_PATHS: [&str; 2] = ["LD_LIBRARY_PATH", "LIBRARY_PATH"];

/// Makes `command` and its children find the virtual GPU as `libcuda.so` and `libcuda.so.1`.
///
/// The folder that this puts first in their search paths is under `$OXIDE_HOME`. It outlives this
/// process, and has the same path in every run.
pub fn stand_in_for_driver(command: &mut Command) -> Result {
    let folder = unpack().map_err(|error| {
        Error::input(format!(
            "cannot unpack the virtual GPU: {error}\nset OXIDE_HOME to a folder that can hold it"
        ))
    })?;
    for variable in SEARCH_PATHS {
        let old = match command.get_envs().find(|(name, _)| *name == variable) {
            Some((_, value)) => value.map(ToOwned::to_owned),
            None => env::var_os(variable),
        };
        let mut paths = folder.clone().into_os_string();
        // An empty entry would mean the current folder.
        if let Some(old) = old.filter(|old| !old.is_empty()) {
            paths.extend([":".as_ref(), old.as_os_str()]);
        }
        command.env(variable, paths);
    }
    Ok(())
}

fn unpack() -> Result<PathBuf> {
    let folder = home()?.join(keyed("virtual-gpu", LIBRARY));
    // The loader would split the path there, and go on to a real driver.
    if folder.to_string_lossy().contains([':', ';']) {
        return Err(Error::input(format!("{} has a `:` or `;` in its path", folder.display())));
    }
    make_once(&folder, |folder| {
        let [file, link] = DRIVER_NAMES;
        let written = fs::write(folder.join(file), LIBRARY);
        let linked = written.and_then(|()| symlink(file, folder.join(link)));
        linked.map_err(|error| oxide_frontend::Error::File { path: folder.to_owned(), error })
    })?;
    Ok(folder)
}
