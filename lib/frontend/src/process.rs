//! Runs other programs, and turns their failures into errors.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, ExitStatus, Stdio};

use crate::{Error, Result};

/// Runs a program that is expected to succeed, and returns what it printed.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    log::debug!("running {command:?}");
    let output = command.output().map_err(|error| cannot_run(command, error))?;
    if !output.status.success() {
        return Err(failure(command, output.status, &String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs rustc or cargo on the user's code, and returns what it printed.
pub(crate) fn run_on_user_code(command: &mut Command) -> Result<String> {
    log::debug!("running {command:?}");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = oxide_scratch::run_child(command, Child::wait_with_output);
    let output = output.map_err(|error| cannot_run(command, error))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Some(1 | 101) if !messages.is_empty() => Err(Error::Rejected(messages.into_owned())),
        _ => Err(failure(command, output.status, &messages)),
    }
}

/// Runs a slow program, and shows `on_line` each line of its messages as it comes.
pub(crate) fn watch(command: &mut Command, mut on_line: impl FnMut(&str)) -> Result<()> {
    log::debug!("running {command:?}");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| cannot_run(command, error))?;
    let mut messages = String::new();
    let stderr = BufReader::new(child.stderr.take().expect("stderr is piped"));
    for line in stderr.split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line);
        on_line(line.trim());
        messages.extend([&line, "\n"]);
    }
    let status = child.wait().map_err(|error| cannot_run(command, error))?;
    if status.success() { Ok(()) } else { Err(failure(command, status, &messages)) }
}

/// One argument made of a flag and a path, such as `--sysroot=/usr`.
pub(crate) fn joined(flag: &str, path: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_ref()])
}

fn cannot_run(command: &Command, error: io::Error) -> Error {
    Error::Other(format!("cannot run {}: {error}", command.get_program().display()))
}

fn failure(command: &Command, status: ExitStatus, messages: &str) -> Error {
    const LINES_SHOWN: usize = 40;
    let lines: Vec<_> = messages.lines().collect();
    let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
    let text = format!("{} failed ({status})\n{last}", command.get_program().display());
    Error::Other(text.trim_end().to_owned())
}
