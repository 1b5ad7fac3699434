//! The files of test/lit, read as LLVM's lit reads them: each says in RUN lines how it is tested.

use std::env::consts::DLL_SUFFIX;

use crate::condition::Condition;
use crate::sandbox::Sandbox;
use crate::{Result, SUITE, Test};

/// All that lit acts on. Those that are not supported are refused, so that both runners agree.
const KEYWORDS: [&str; 8] = [
    "RUN:",
    "REQUIRES:",
    "UNSUPPORTED:",
    "END.",
    "XFAIL:",
    "DEFINE:",
    "REDEFINE:",
    "ALLOW_RETRIES:",
];

pub(crate) fn tests() -> Vec<Test> {
    let test = |file: String| match SUITE.read(&file).and_then(|text| Script::parse(&text)) {
        Ok(Script { commands, requires }) => {
            Test::new(file.clone(), Condition::All(requires), move |sandbox| {
                run(&file, &commands, sandbox)
            })
        }
        Err(fault) => Test::malformed(file, fault),
    };
    SUITE.test_files("test/lit").into_iter().map(test).collect()
}

#[derive(Default)]
struct Script {
    /// Each with the line on which it starts.
    commands: Vec<(usize, String)>,
    requires: Vec<Condition>,
}

impl Script {
    fn parse(text: &str) -> Result<Self> {
        let mut script = Self::default();
        for (number, line) in (1..).zip(text.lines()) {
            let found =
                KEYWORDS.iter().filter_map(|&keyword| Some((line.find(keyword)?, keyword))).min();
            let Some((start, keyword)) = found else { continue };
            let rest = line[start + keyword.len()..].trim_end();
            match keyword {
                "RUN:" => script.add_run_line(number, rest),
                "REQUIRES:" => script.requires.extend(Condition::parse_list(rest)?),
                "UNSUPPORTED:" => {
                    let excluded = Condition::Any(Condition::parse_list(rest)?);
                    script.requires.push(Condition::Not(Box::new(excluded)));
                }
                "END." if rest.is_empty() => break,
                "END." => {}
                _ => return Err(format!("line {number}: `{keyword}` is not supported").into()),
            }
        }
        match script.commands.last() {
            None => {
                Err("the file has no RUN line; a file that is not a test belongs in Inputs/".into())
            }
            Some((number, command)) if command.ends_with('\\') => {
                Err(format!("line {number}: the last RUN line ends with `\\`").into())
            }
            Some(_) => Ok(script),
        }
    }

    fn add_run_line(&mut self, number: usize, text: &str) {
        let text = with_line_numbers(text.trim_start(), number);
        match self.commands.last_mut() {
            Some((_, command)) if command.ends_with('\\') => {
                command.pop();
                *command = format!("{} {text}", command.trim_end());
            }
            _ => self.commands.push((number, text)),
        }
    }
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, number: usize) -> String {
    let mut pieces = text.split("%(line");
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let numbered = piece.split_once(')').and_then(|(offset, rest)| {
            let offset =
                if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? };
            Some(format!("{}{rest}", number.checked_add_signed(offset)?))
        });
        result += &numbered.unwrap_or_else(|| format!("%(line{piece}"));
    }
    result
}

/// Applies the substitutions in turn, so that one may use those after it. `%%` is a percent sign.
fn substitute(command: &str, substitutions: &[(&str, &str)]) -> String {
    let apply = |piece: &str| {
        substitutions.iter().fold(piece.to_owned(), |text, (name, by)| text.replace(name, by))
    };
    command.split("%%").map(apply).collect::<Vec<_>>().join("%")
}

fn run(file: &str, commands: &[(usize, String)], sandbox: &Sandbox) -> Result {
    let root = sandbox.plain_name(&SUITE.root, "checkout")?;
    let tools = sandbox.plain_name(SUITE.tools()?, "tools")?;
    let source = format!("{root}/{file}");
    let (folder, name) = source.rsplit_once('/').unwrap_or_default();
    let temporary = format!("{}/{name}.tmp", sandbox.work().display());
    let mut substitutions: Vec<_> = SUITE.substitutions().collect();
    substitutions.extend([("%root", &*root), ("%bin", &tools), ("%shlibext", DLL_SUFFIX)]);
    substitutions.extend([("%s", &*source), ("%S", folder), ("%p", folder), ("%t", &temporary)]);
    let commands: Vec<_> = commands
        .iter()
        .map(|(line, command)| (line, substitute(command, &substitutions)))
        .collect();

    // One shell runs them all, so `cd` and `export` last. It notes which command it has reached.
    let progress = sandbox.private("progress");
    let mut script = String::new();
    for (index, (_, command)) in commands.iter().enumerate() {
        script += &format!("printf {index} >'{}'\n{{ {command}\n}} || exit\n", progress.display());
    }
    let outcome = sandbox.run(&script, String::new()).and_then(|shell| shell.expect_exit(0));
    outcome.map(drop).map_err(|failure| {
        let index = std::fs::read_to_string(&progress).ok().and_then(|index| index.parse().ok());
        let (line, command) = &commands[index.unwrap_or(0)];
        format!("{file}:{line}: {command}{}", failure.message().unwrap_or_default()).into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn continued_lines_are_joined() {
        let text = "// RUN: a \\\r\n// RUN:   | b %(line+1)\n; RUN: c\n// END.\n// RUN: d";
        let commands = Script::parse(text).unwrap().commands;
        assert_eq!(commands, [(1, "a | b 3".to_owned()), (3, "c".to_owned())]);
    }

    #[test]
    fn a_file_that_would_test_nothing_is_refused() {
        for text in ["", "// RUN: a \\", "// RUN: a\n// XFAIL: *", "// RUN: a\n// REQUIRES: a b"] {
            assert!(Script::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_doubled_percent_sign_is_not_substituted() {
        assert_eq!(substitute("%r %%s %0", &[("%r", "cat %s"), ("%s", "file")]), "cat file %s %0");
    }

    #[test]
    fn the_first_failing_line_is_named() {
        let script =
            Script::parse("RUN: true\nRUN: echo why >&2; false | true\nRUN: exit 0").unwrap();
        let failure = run("a/b.test", &script.commands, &Sandbox::new().unwrap()).unwrap_err();
        let message = failure.message().unwrap();
        assert!(
            message.starts_with("a/b.test:2: echo") && message.contains("stderr| why"),
            "{message}"
        );
    }
}
