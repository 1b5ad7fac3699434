//! rustc's dep-info files, which tell cargo when to compile a crate again.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Invocation;
use crate::error::At;
use crate::{Result, home};

const VARIABLE: &str = "# env-dep:";

/// Makes cargo compile the crate again when one of these files or variables changes.
pub fn add_dependencies(
    invocation: &Invocation,
    files: &[PathBuf],
    variables: &[&str],
) -> Result<()> {
    let path = invocation.dep_info();
    let text = fs::read_to_string(&path).at(&path)?;
    // Cargo reads the files of the first rule alone.
    let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
    let mut text = first.to_owned();
    for file in files {
        write!(text, " {}", file.to_string_lossy().replace(' ', "\\ ")).unwrap();
    }
    writeln!(text, "\n{rest}").unwrap();
    for name in variables {
        let escape =
            |value: String| value.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r");
        let value = env::var(name).map(|value| format!("={}", escape(value)));
        writeln!(text, "{VARIABLE}{name}{}", value.unwrap_or_default()).unwrap();
    }
    home::write(&path, text)
}

/// The files that were read, relative to where rustc ran.
pub(super) fn sources(dep_info: &Path) -> Vec<PathBuf> {
    // After the real rules, each of them has an empty one.
    let text = fs::read_to_string(dep_info).unwrap_or_default();
    let files = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.strip_suffix(':'));
    files.map(|file| file.replace("\\ ", " ").into()).collect()
}

/// The variables that were read, such as those from a build script, and the values of those that were set.
pub(super) fn variables(dep_info: &Path) -> Vec<(String, Option<String>)> {
    let unescape = |value: &str| {
        let parts = value.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\r", "\r"));
        Vec::from_iter(parts).join("\\")
    };
    let text = fs::read_to_string(dep_info).unwrap_or_default();
    let entry = |line: &str| match line.split_once('=') {
        Some((name, value)) => (name.to_owned(), Some(unescape(value))),
        None => (line.to_owned(), None),
    };
    text.lines().filter_map(|line| line.strip_prefix(VARIABLE)).map(entry).collect()
}
