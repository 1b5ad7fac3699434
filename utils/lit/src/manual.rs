//! The examples in README.md and docs/, one test a page, so that the manual cannot drift from the tools.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Component, Path};

use libtest_mimic::Completion;

use crate::condition::Condition;
use crate::sandbox::{Finished, Sandbox};
use crate::{Result, SUITE, Test, wildcard};

/// The folders of the checkout that examples may name.
const LINKED_FOLDERS: [&str; 7] = ["bench", "docs", "examples", "lib", "test", "tools", "utils"];

pub(crate) fn tests() -> Vec<Test> {
    let mut files = SUITE.files("docs");
    files.push("README.md".to_owned());
    files.retain(|file| file.ends_with(".md") && SUITE.root.join(file).exists());
    let test = |file: String| match SUITE.read(&file).and_then(|text| Page::parse(&text)) {
        Ok(Page { blocks, .. }) if blocks.is_empty() => None,
        Ok(Page { blocks, requires }) => Some(Test {
            name: file.clone(),
            requires: Condition::All(requires),
            body: Box::new(move |sandbox| run(&file, &blocks, sandbox)),
        }),
        Err(fault) => Some(Test::malformed(file, fault)),
    };
    files.into_iter().filter_map(test).collect()
}

#[derive(Default)]
struct Page {
    blocks: Vec<Block>,
    requires: Vec<Condition>,
}

/// A fenced block, with what the words after its opening fence ask for.
#[derive(Default)]
struct Block {
    /// The line of the opening fence.
    line: usize,
    text: String,
    is_console: bool,
    fails: bool,
    file: Option<String>,
    excerpt_of: Option<String>,
    requires: Vec<Condition>,
}

impl Page {
    fn parse(text: &str) -> Result<Self> {
        let mut page = Self::default();
        let mut lines = (1..).zip(text.lines());
        while let Some((number, line)) = lines.next() {
            let content = line.trim_start();
            if let Some(conditions) = content.strip_prefix("<!-- REQUIRES:") {
                page.requires
                    .extend(Condition::parse_list(conditions.trim_end().trim_end_matches("-->"))?);
            }
            let words = content.trim_start_matches('`');
            let fence = &content[..content.len() - words.len()];
            if fence.len() < 3 || words.contains('`') {
                continue;
            }
            let indent = &line[..line.len() - content.len()];
            let inside = lines.by_ref().map(|(_, line)| line.strip_prefix(indent).unwrap_or(line));
            let text = inside
                .take_while(|line| line.trim() != fence)
                .flat_map(|line| [line, "\n"])
                .collect();
            page.blocks.extend(Block::parse(number, words, text)?);
        }
        Ok(page)
    }
}

impl Block {
    /// `None` for a block that is only to be read.
    fn parse(line: usize, words: &str, text: String) -> Result<Option<Self>> {
        let mut words = words.split_whitespace();
        let mut block =
            Self { line, text, is_console: words.next() == Some("console"), ..Self::default() };
        for word in words {
            match word.split_once('=').unwrap_or((word, "")) {
                ("ignore", "") => return Ok(None),
                ("fails", "") => block.fails = true,
                ("file", name) => block.file = Some(name.to_owned()),
                ("from", file) => block.excerpt_of = Some(file.to_owned()),
                ("requires", features) => block.requires.extend(Condition::parse_list(features)?),
                _ => return Err(format!("line {line}: unknown word `{word}` after a fence").into()),
            }
        }
        Ok((block.is_console || block.file.is_some() || block.excerpt_of.is_some())
            .then_some(block))
    }

    fn steps(&self) -> Result<Vec<Step>> {
        let mut steps: Vec<Step> = Vec::new();
        for (line, text) in (self.line + 1..).zip(self.text.lines()) {
            match (steps.last_mut(), text.strip_prefix("$ ")) {
                (Some(step), _) if step.command.ends_with(['\\', '|']) => {
                    step.command += &format!("\n{text}")
                }
                (_, Some(command)) => {
                    steps.push(Step { line, command: command.into(), shown: String::new() })
                }
                (Some(step), None) => step.shown += &format!("{text}\n"),
                (None, None) => {
                    return Err(format!("line {line}: a console block starts with `$ `").into());
                }
            }
        }
        Ok(steps)
    }
}

/// A command, and the output that the page shows for it.
struct Step {
    line: usize,
    command: String,
    shown: String,
}

fn run(page: &str, blocks: &[Block], sandbox: &Sandbox) -> Result<Completion> {
    for folder in LINKED_FOLDERS.into_iter().filter(|folder| SUITE.root.join(folder).exists()) {
        symlink(SUITE.root.join(folder), sandbox.work().join(folder))?;
    }
    fs::create_dir(sandbox.work().join("target"))?;
    symlink(SUITE.tools()?, sandbox.work().join("target/release"))?;
    fs::write(sandbox.private("state"), "")?;

    let mut completion = Completion::Completed;
    for block in blocks {
        let place = format!("{page}:{}", block.line);
        let requires = Condition::All(block.requires.clone());
        if let Some(reason) = SUITE.reason_to_skip(&requires)? {
            if SUITE.could_meet(&requires) {
                completion = Completion::ignored_with(format!("{place} {reason}; the rest passed"));
            }
            continue;
        }
        if let Some(source) = &block.excerpt_of
            && !wildcard::is_excerpt(&block.text, &SUITE.read(source)?)
        {
            return Err(format!("{place}: the block is not an excerpt of {source}").into());
        }
        match &block.file {
            Some(name) => write_file(name, &block.text, sandbox)?,
            None if block.is_console => run_console(page, block, sandbox)?,
            None => {}
        }
    }
    Ok(completion)
}

fn write_file(name: &str, text: &str, sandbox: &Sandbox) -> Result {
    let name = Path::new(name);
    let is_below = name.components().all(|part| matches!(part, Component::Normal(_)));
    if !is_below || LINKED_FOLDERS.iter().any(|folder| name.starts_with(folder)) {
        return Err(
            format!("`file={}` is outside the page's scratch folder", name.display()).into()
        );
    }
    let path = sandbox.work().join(name);
    fs::create_dir_all(path.parent().ok_or("a file needs a name")?)?;
    Ok(fs::write(path, text)?)
}

fn run_console(page: &str, block: &Block, sandbox: &Sandbox) -> Result {
    // Each command hands the next its variables, its folder and its `$?`.
    let state = sandbox.private("state").display().to_string();
    let save = r#"status=$?; { export -p; printf "cd %q\n(exit %d)" "$PWD" $status; }"#;
    let mut has_failed = false;
    for Step { line, command, shown } in block.steps()? {
        let script = format!("trap '{save} >\"{state}\"' EXIT; source '{state}'\n{command}");
        let mut finished = sandbox.run(&script, format!("{page}:{line}: {command}"))?;
        has_failed |= !finished.status.success();
        if !block.fails {
            finished = finished.expect_exit(0)?;
        }
        check_output(&shown, &finished)?;
    }
    if block.fails && !has_failed {
        return Err(
            format!("{page}:{}: no command failed in a block marked `fails`", block.line).into()
        );
    }
    Ok(())
}

/// A page may leave stderr out, since its notes vary with the machine.
fn check_output(shown: &str, Finished { stdout, stderr, label, .. }: &Finished) -> Result {
    let views = [format!("{stderr}{stdout}"), format!("{stdout}{stderr}"), stdout.clone()];
    if shown.trim().is_empty() || views.iter().any(|actual| wildcard::shows(shown, actual)) {
        return Ok(());
    }
    let diff = oxide_cli::diff(shown, &views[0], false);
    Err(format!("{label}\nits output (+) is not what the page shows (-):\n{diff}").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marked_blocks_are_tested() {
        let text = "```sh\nmake\n```\n```console ignore\n$ make\n```\n````md\n```console\n```\n````\n\
            - item\n  ```rust file=a.rs\n  fn f() {\n      g()\n  ```\n";
        let [block] = &Page::parse(text).unwrap().blocks[..] else { panic!("one block") };
        assert_eq!((block.file.as_deref(), &*block.text), (Some("a.rs"), "fn f() {\n    g()\n"));
        assert!(Page::parse("```console ignored\n```").is_err());
    }

    #[test]
    fn commands_continue_after_a_backslash_or_a_pipe() {
        let page = Page::parse("```console\n$ a \\\n  b |\n  c\nout\n$ d\n```").unwrap();
        let steps = page.blocks[0].steps().unwrap();
        let steps: Vec<_> =
            steps.iter().map(|step| (step.line, &*step.command, &*step.shown)).collect();
        assert_eq!(steps, [(2, "a \\\n  b |\n  c", "out\n"), (6, "d", "")]);
    }

    #[test]
    fn a_page_fails_where_it_shows_something_else() {
        let cases = [
            ("```console\n$ echo one\ntwo\n```", "-two\n+one"),
            ("```console\n$ false\n```", "page:2: false"),
            ("```console fails\n$ true\n```", "no command failed"),
            ("```toml from=Cargo.toml\n[no-such-table]\n```", "not an excerpt"),
            ("```rust file=lib/a.rs\n```", "outside"),
        ];
        for (text, reason) in cases {
            let outcome = run("page", &Page::parse(text).unwrap().blocks, &Sandbox::new().unwrap());
            assert!(outcome.err().unwrap().message().unwrap().contains(reason), "{text}");
        }
    }
}
