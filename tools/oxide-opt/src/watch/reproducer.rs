//! Files from which a pass's crash can be had again, and reduced.

use crate::flags::Flags;
use oxide_cli::{Result, write_output, write_stderr};
use oxide_ir::{Diagnostic, Module};
use oxide_parser::{PrintOptions, print, reproducer_footer};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

type Input<'a> = Box<dyn Fn() -> Option<String> + 'a>;

#[derive(Default)]
pub(crate) struct Reproducer<'a> {
    /// `--crash-reproducer`, which is written ahead of each step, since a signal leaves no time.
    file: Option<&'a Path>,
    input: Option<Input<'a>>,
    /// The steps that have begun on that input.
    steps: Vec<String>,
    pub(super) running: Option<&'static str>,
    /// The flags of this tool if it is an `opt`, and so can run a reproducer itself.
    opt: Option<&'a Flags>,
}

impl<'a> Reproducer<'a> {
    pub(super) fn new(file: Option<&'a Path>) -> Self {
        let mut new = Self::default();
        new.file = file;
        new
    }

    pub(crate) fn replay_with(&mut self, flags: &'a Flags) {
        self.opt = Some(flags);
    }

    pub(super) fn start_on(&mut self, input: Input<'a>) {
        self.input = Some(input);
        self.steps.clear();
    }

    pub(super) fn before_step(&mut self, step: String, module: &Module) {
        if let Some(file) = self.file {
            let options = PrintOptions::default().generic(true).locations(true);
            let text = print(&module.ir, module.root, options) + &footer(&step);
            if let Err(error) = write_output(file, text) {
                write_stderr(format!("warning: there will be no reproducer: {error}\n"));
                self.file = None;
            }
        }
        self.steps.push(step);
    }

    pub(super) fn after_step(&mut self, error: Option<&Diagnostic>) {
        match error {
            Some(error) if error.is_crash => self.report_crash(),
            // Later parts of a split input must not take the place of the one that failed.
            Some(_) => self.file = None,
            None => _ = self.file.filter(|file| file.is_file()).map(fs::remove_file),
        }
        self.running = None;
    }

    fn report_crash(&mut self) {
        let Some(pass) = self.running.take() else { return };
        let verdict = format!("the pass '{pass}' crashed");
        let advice = match self.file.take() {
            Some(file) => format!("; {} reproduces that", file.display()),
            None if self.opt.is_some_and(|flags| flags.run_reproducer) => String::new(),
            None => match self.write_folder(&verdict) {
                Ok(folder) => {
                    let [input, test] = ["input.mlir", "crashes.sh"].map(|it| folder.join(it));
                    let (input, test) = (shell_word(&input), shell_word(&test));
                    format!(
                        "; to shrink its input, run\n  oxide-reduce {input} --test {test} -o crash.mlir"
                    )
                }
                Err(error) => format!(", and there is no reproducer: {error}"),
            },
        };
        write_stderr(format!("note: {verdict}{advice}\n"));
    }

    /// Writes the input with the pipeline so far, and a script that looks for `verdict`.
    fn write_folder(&self, verdict: &str) -> Result<PathBuf> {
        let input = self.input.as_ref().and_then(|input| input());
        let input =
            input.ok_or_else(|| oxide_cli::Error::input("the input cannot be read again"))?;
        let folder = tempfile::Builder::new().prefix("oxide-crash-").tempdir()?.keep();
        let pipeline = footer(&self.steps.join(","));
        write_output(&folder.join("input.mlir"), format!("{}\n{pipeline}", input.trim_end()))?;
        let (script, command) = (folder.join("crashes.sh"), self.command()?);
        let verdict = shell_word(Path::new(verdict));
        let test =
            format!("{command} --run-reproducer \"$1\" 2>&1 >/dev/null | grep -qF {verdict}");
        write_output(&script, format!("#!/bin/sh\n{test}\n"))?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
        Ok(folder)
    }

    /// The `opt` tool that has this tool's passes.
    fn command(&self) -> Result<String> {
        let tool = env::current_exe()?;
        let Some(flags) = self.opt else {
            return Ok(shell_word(&tool.with_file_name("oxide-opt")));
        };
        let mut command = shell_word(&tool);
        for plugin in &flags.load_pass_plugin {
            command += &format!(" --load-pass-plugin={}", shell_word(&plugin.canonicalize()?));
        }
        if flags.text.allow_unregistered_dialect {
            command += " --allow-unregistered-dialect";
        }
        Ok(command)
    }
}

/// A pass that panics unwinds through its tool.
impl Drop for Reproducer<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.report_crash();
        }
    }
}

fn footer(pipeline: &str) -> String {
    reproducer_footer(&format!("builtin.module({pipeline})"))
}

fn shell_word(word: &Path) -> String {
    let word = word.to_string_lossy();
    match word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte)) {
        true => word.into_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
