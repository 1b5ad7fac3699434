//! Runs the tools on a batch of cases, and keeps the cases that fail.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

/// A tool that takes this long is taken to hang, and is killed.
const TIMEOUT: Duration = Duration::from_secs(900);

/// The error is what went wrong, for a person to read.
pub(crate) type Result<T = ()> = std::result::Result<T, String>;

/// One of the tools under test, to be run in `folder`.
pub(crate) fn tool(name: &str, folder: &Path) -> Command {
    let mut command = Command::new(oxide_lit::tools().join(name));
    command.current_dir(folder);
    command
}

/// The command's output, or its error messages.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_owned();
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = child.unwrap_or_else(|error| panic!("{}: {error}", name.display()));
    let (id, (sender, receiver)) = (child.id() as libc::pid_t, mpsc::channel());
    thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
    let Ok(output) = receiver.recv_timeout(TIMEOUT) else {
        // SAFETY: the child has not been reaped, so the id is still its own.
        unsafe { libc::kill(id, libc::SIGKILL) };
        return Err(format!("{} does not end", name.display()));
    };
    if !output.status.success() {
        let messages = String::from_utf8_lossy(&output.stderr);
        let messages: Vec<_> = messages.lines().take(8).collect();
        return Err(format!("{} ({}): {}", name.display(), output.status, messages.join("\n")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs `check` on all `cases` at once. If that fails, it runs on each half in turn, and so on.
/// Returns the cases that fail alone, and any group whose halves both pass.
pub(crate) fn bisect<'a, T>(
    cases: &'a [T],
    check: &mut impl FnMut(&'a [T]) -> Result,
) -> Vec<(&'a [T], String)> {
    let Err(error) = check(cases) else { return Vec::new() };
    let halves = cases.chunks(cases.len().div_ceil(2)).filter(|_| cases.len() > 1);
    let failures: Vec<_> = halves.flat_map(|half| bisect(half, check)).collect();
    if failures.is_empty() { vec![(cases, error)] } else { failures }
}

/// The failures of one test. Each is printed as it is found, and the test goes on.
#[derive(Default)]
pub(crate) struct Failures(usize);

impl Failures {
    /// Writes `program` to the file `name`, below `header` and the `reason`, as comments.
    pub(crate) fn add(&mut self, name: &str, reason: &str, header: &str, program: &str) {
        let comment = if name.ends_with(".ll") { ";" } else { "//" };
        let lines = header.lines().chain(reason.lines()).map(|line| format!("{comment} {line}\n"));
        let path = Self::folder().join(name);
        fs::create_dir_all(Self::folder()).unwrap();
        fs::write(&path, String::from_iter(lines) + program).unwrap();
        println!("FAILED {}: {reason}", path.display());
        self.0 += 1;
    }

    pub(crate) fn assert_none(self) {
        assert!(self.0 == 0, "{} cases failed: see {}", self.0, Self::folder().display());
    }

    fn folder() -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("failures")
    }
}

/// `words` as an argument of `oxide-run`.
pub(crate) fn buffer_spec(words: &[u64]) -> String {
    format!("u64[{}]={}", words.len(), joined(words, ","))
}

pub(crate) fn joined(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(separator)
}
