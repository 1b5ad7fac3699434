//! One test's scratch folder and time limit, and the running of its commands.

use std::fmt;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use tempfile::TempDir;

use crate::{Result, SUITE};

/// How much of each stream a failure shows.
const SHOWN_LINES: usize = 80;

pub(crate) struct Sandbox {
    /// Outside the checkout, so that cargo takes no package in it for a part of the workspace.
    folder: TempDir,
    deadline: Instant,
}

/// A command that has ended.
pub(crate) struct Finished {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// The command, as a failure names it.
    pub(crate) label: String,
}

impl Sandbox {
    pub(crate) fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("oxide-lit-").tempdir()?;
        fs::create_dir(folder.path().join("work"))?;
        Ok(Self { folder, deadline: Instant::now() + SUITE.timeout() })
    }

    pub(crate) fn keep(self) -> PathBuf {
        self.folder.keep().join("work")
    }

    /// Where commands run.
    pub(crate) fn work(&self) -> PathBuf {
        self.private("work")
    }

    /// A path that is out of the commands' sight.
    pub(crate) fn private(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A name for `folder` that needs no quotes in a command, through a link if need be.
    pub(crate) fn plain_name(&self, folder: &Path, link_name: &str) -> Result<String> {
        let is_plain =
            |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
        if let Some(name) = folder.to_str().filter(is_plain) {
            return Ok(name.to_owned());
        }
        let link = self.private(link_name);
        if !link.exists() {
            symlink(folder, &link)?;
        }
        Ok(link.display().to_string())
    }

    pub(crate) fn run(&self, script: &str, label: String) -> Result<Finished> {
        let (stdout, stderr) = (self.private("stdout"), self.private("stderr"));
        let mut shell = SUITE.shell(script)?;
        shell
            .current_dir(self.work())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?);
        let mut child = shell.process_group(0).spawn()?;
        let group = child.id();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(child.wait()));
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        let Ok(status) = receiver.recv_timeout(time_left) else {
            SUITE.shell(&format!("kill -KILL -- -{group}"))?.output()?;
            return Err(format!("{label}\ntimed out after {:?}", SUITE.timeout()).into());
        };
        let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Finished { status: status?, stdout: text(stdout)?, stderr: text(stderr)?, label })
    }
}

impl Finished {
    pub(crate) fn expect_exit(self, code: i32) -> Result<Self> {
        if self.status.code() == Some(code) {
            return Ok(self);
        }
        Err(format!("{self}ended with {}, not {code}", self.status).into())
    }
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.label)?;
        for (stream, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            let mut lines = text.lines();
            for line in lines.by_ref().take(SHOWN_LINES) {
                writeln!(f, "{stream}| {line}")?;
            }
            if let left @ 1.. = lines.count() {
                writeln!(f, "{stream}| ({left} more lines)")?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_command_past_its_deadline_fails() {
        let mut sandbox = Sandbox::new().unwrap();
        sandbox.deadline = Instant::now() + Duration::from_millis(50);
        let failure = sandbox.run("sleep 1000 | cat", String::new()).err().unwrap();
        assert!(failure.message().unwrap().contains("timed out"));
    }

    #[test]
    fn an_awkward_folder_gets_a_plain_name() {
        let sandbox = Sandbox::new().unwrap();
        let folder = sandbox.private("my é");
        fs::create_dir(&folder).unwrap();
        let name = sandbox.plain_name(&folder, "link").unwrap();
        assert!(sandbox.run(&format!("cd {name}"), String::new()).unwrap().status.success());
    }
}
