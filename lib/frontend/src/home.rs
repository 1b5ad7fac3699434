//! `$OXIDE_HOME`, where everything that the tools build is kept.
//!
//! Several versions of the tools may use it at once. So a folder's name holds a hash of all that
//! went into it, and it gets that name only when it is whole. A list of its files' sizes tells if one
//! has since been cut short or lost, as after a crash or a copy to a full disk.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::error::At;
use crate::{Error, Result};

/// The file in a folder that lists the sizes of the others.
const SIZES: &str = "sizes.json";

/// `$OXIDE_HOME`, or else `oxide` in the user's cache folder.
pub fn home() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let home = variable("OXIDE_HOME").or_else(|| Some(cache()?.join("oxide")));
    let home = home.ok_or_else(|| Error::Other("found no cache folder: set OXIDE_HOME".into()))?;
    std::path::absolute(&home).at(&home)
}

/// A name for what is built from `inputs`.
pub fn keyed(prefix: &str, inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{prefix}-{:016x}", hasher.finish())
}

/// Makes `folder` unless it is there and whole. `fill` gets an empty folder, which is renamed when it is done.
pub fn make_once(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if is_whole(folder) {
        return Ok(());
    }
    let lock_file = folder.with_added_extension("lock");
    let _lock = lock(&lock_file, || log::info!("waiting for {}", folder.display()))?;
    if !is_whole(folder) {
        let partial = folder.with_added_extension("partial");
        remove(&partial)?;
        fs::create_dir(&partial).at(&partial)?;
        fill(&partial)?;
        record_sizes(&partial)?;
        remove(folder)?;
        fs::rename(&partial, folder).at(folder)?;
    }
    // Whoever locks a new file of this name finds the folder, and so builds nothing.
    remove(&lock_file)
}

/// Lets `work` change `folder`, which is first emptied if it has been damaged since the last time.
pub(crate) fn update<T>(folder: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let waiting = || log::info!("waiting for {}", folder.display());
    let _lock = lock(&folder.with_added_extension("lock"), waiting)?;
    remove(&if is_damaged(folder) { folder.to_owned() } else { folder.join(SIZES) })?;
    let result = work();
    record_sizes(folder)?;
    result
}

pub(crate) fn is_whole(folder: &Path) -> bool {
    folder.is_dir() && !is_damaged(folder)
}

/// Whether a file is missing, or has another size than was recorded. Earlier versions recorded none.
fn is_damaged(folder: &Path) -> bool {
    let Ok(record) = fs::read(folder.join(SIZES)) else { return false };
    let is_intact = |(file, size): (&String, &u64)| {
        folder.join(file).metadata().is_ok_and(|found| found.len() == *size)
    };
    let sizes = serde_json::from_slice::<BTreeMap<String, u64>>(&record);
    !sizes.is_ok_and(|sizes| sizes.iter().all(is_intact))
}

fn record_sizes(folder: &Path) -> Result<()> {
    let (mut sizes, mut pending) = (BTreeMap::new(), list(folder));
    while let Some(path) = pending.pop() {
        let found = path.symlink_metadata().at(&path)?;
        if found.is_dir() {
            pending.extend(list(&path));
        } else if let Some(name) = path.strip_prefix(folder).ok().and_then(Path::to_str)
            && found.is_file()
        {
            sizes.insert(name.to_owned(), found.len());
        }
    }
    write(&folder.join(SIZES), serde_json::Value::from_iter(sizes).to_string())
}

/// Holds a lock until the result is dropped or the process ends, however it ends.
pub(crate) fn lock(path: &Path, before_waiting: impl FnOnce()) -> Result<File> {
    create_parent(path)?;
    let file = File::create(path).at(path)?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        before_waiting();
        file.lock().at(path)?;
    }
    Ok(file)
}

pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    create_parent(path)?;
    fs::write(path, content).at(path)
}

pub(crate) fn write_script(path: &Path, text: &str) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    write(path, text)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).at(path)
}

/// Removes a file or a folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.at(path),
    }
}

/// What `folder` holds, in order. A folder that is missing holds nothing.
pub(crate) fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The files of `folder` whose names start and end so.
pub(crate) fn matching(folder: &Path, start: &str, end: &str) -> Vec<PathBuf> {
    let matches = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(start) && name.ends_with(end)
    };
    list(folder).into_iter().filter(matches).collect()
}

fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).at(parent))
}
