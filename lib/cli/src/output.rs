//! Writing a tool's result so that nothing is lost: a file is replaced whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use oxide_scratch::uninterrupted;
use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Linux's own limit.
const MAX_SYMLINKS: usize = 40;

/// Writes `content` to the file at `path`, or to stdout if `path` is `-`.
///
/// A failure leaves an old file whole. Its permissions are kept and symbolic links are followed.
/// Devices and pipes are written in place.
pub fn write_output(path: &Path, content: impl AsRef<[u8]>) -> Result {
    let content = content.as_ref();
    let written = match path.to_str() {
        Some("-" | "/dev/stdout") => return write_stdout(content),
        Some("/dev/stderr") => io::stderr().write_all(content),
        _ => write_file(path, content),
    };
    written.map_err(|error| Error::while_writing(path.display(), error))
}

/// Checks, ahead of the work, that [`write_output`] can write `path`, and that doing so would not
/// replace `input` or other Rust source. It is for an output of another kind than the input.
pub fn check_output(path: &Path, input: &Path) -> Result {
    if matches!(path.to_str(), Some("-" | "/dev/stdout" | "/dev/stderr")) {
        return Ok(());
    }
    let cannot_write = |error| Error::while_writing(path.display(), error);
    let old = metadata(path).map_err(cannot_write)?;
    let Some(target) = link_target(path) else { return Ok(()) };
    if let Some(old) = &old {
        if !old.is_file() && !old.is_dir() {
            return Ok(());
        }
        let input = fs::metadata(if input == "-" { Path::new("/dev/stdin") } else { input });
        // Only rustc knows which modules a crate has.
        let is_rust = target.extension().is_some_and(|it| it.eq_ignore_ascii_case("rs"))
            || target.ends_with("Cargo.toml");
        let what = match input {
            _ if old.is_dir() => None,
            Ok(input) if (input.dev(), input.ino()) == (old.dev(), old.ino()) => Some("the input"),
            _ => is_rust.then_some("Rust source"),
        };
        if let Some(what) = what {
            let path = path.display();
            return Err(Error::usage(format!(
                "{path} is {what}: write the output to another file"
            )));
        }
    }
    uninterrupted(|| draft_for(&target, old.is_some()).map(drop)).map_err(cannot_write)
}

/// Whether [`write_output`] would write both paths to one place, which need not exist yet.
pub fn is_same_output(a: &Path, b: &Path) -> bool {
    let resolve = |path: &Path| {
        let path = if path == "-" { Path::new("/dev/stdout") } else { path };
        let file = link_target(path)
            .and_then(|file| Some(folder_of(&file).canonicalize().ok()?.join(file.file_name()?)));
        file.unwrap_or_else(|| path.to_owned())
    };
    resolve(a) == resolve(b)
}

/// Writes to stdout and flushes it. If the pipe is closed, the error ends the tool quietly.
pub fn write_stdout(content: impl AsRef<[u8]>) -> Result {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(content.as_ref()).and_then(|()| stdout.flush());
    written.map_err(|error| Error::while_writing("standard output", error))
}

/// Writes to stderr, where a failure could not be reported and so is ignored.
pub fn write_stderr(content: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(content.as_ref());
}

fn write_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let old = metadata(path)?;
    match link_target(path) {
        Some(target) if old.as_ref().is_none_or(Metadata::is_file) => {
            uninterrupted(|| replace(&target, old, content))
        }
        _ => File::options().append(true).open(path)?.write_all(content),
    }
}

/// `None` if there is no such file.
fn metadata(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Where `path` leads, which need not exist; `None` if it stands for an open file, as `/dev/fd/3` does.
fn link_target(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINKS {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return None;
        }
        let Ok(target) = fs::read_link(&path) else { return Some(path) };
        path = folder_of(&path).join(target);
    }
    None
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// A new file that can take the place of `path`.
fn draft_for(path: &Path, exists: bool) -> io::Result<NamedTempFile> {
    if exists {
        // A rename would replace a write-protected file too.
        File::options().write(true).open(path)?;
    } else if path.as_os_str().as_encoded_bytes().ends_with(b"/") || path.as_os_str().is_empty() {
        return Err(io::Error::other("it is not a file's name"));
    }
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    tempfile::Builder::new().prefix(".oxide-").make_in(folder_of(path), create)
}

fn replace(path: &Path, old: Option<Metadata>, content: &[u8]) -> io::Result<()> {
    let mut draft = draft_for(path, old.is_some())?;
    let file = draft.as_file_mut();
    if let Some(old) = &old {
        keep_owner(file, old);
        file.set_permissions(old.permissions())?;
    }
    file.write_all(content)?;
    if old.is_some() {
        file.sync_data()?;
    }
    draft.persist(path)?;
    Ok(())
}

/// As far as the user may.
fn keep_owner(file: &File, old: &Metadata) {
    let _ = fchown(file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(file, None, Some(old.gid())));
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_file_is_replaced_whole_and_keeps_its_permissions() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out é.mir");
        fs::write(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        let old = File::open(&path).unwrap();
        write_output(&path, "new").unwrap();
        assert_eq!(io::read_to_string(old).unwrap(), "old");
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn links_are_followed_even_to_a_new_file() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        symlink("target", &link).unwrap();
        for content in ["created", "replaced"] {
            write_output(&link, content).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(folder.path().join("target")).unwrap(), content);
        }
    }

    #[test]
    fn a_fifo_is_written_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let fifo = folder.path().join("fifo");
        assert!(std::process::Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        std::thread::scope(|scope| {
            scope.spawn(|| write_output(&fifo, "through").unwrap());
            assert_eq!(fs::read_to_string(&fifo).unwrap(), "through");
        });
        assert!(fs::metadata(&fifo).unwrap().file_type().is_fifo());
    }

    #[test]
    fn failures_name_the_file() {
        let folder = tempfile::tempdir().unwrap();
        for path in [&folder.path().join("missing/out"), folder.path(), Path::new("/dev/full")] {
            let error = write_output(path, "text").unwrap_err();
            assert_eq!(error.exit_code(), 1);
            assert!(error.to_string().starts_with(&format!("cannot write {}: ", path.display())));
        }
    }
}
