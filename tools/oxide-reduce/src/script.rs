//! Running the user's script on a candidate.

use oxide_cli::{Error, Result};
use oxide_parser::Source;
use oxide_scratch::Folder;
use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use std::{io, thread};

pub(crate) struct Script {
    program: PathBuf,
    folder: Folder,
    candidate: PathBuf,
    timeout: Option<Duration>,
    /// The hashes of the texts that were not interesting.
    refused: HashSet<u64>,
    pub runs: usize,
}

impl Script {
    pub(crate) fn new(program: &Path, input: &Path, timeout: Option<Duration>) -> Result<Self> {
        // A bare name is the file in this folder if there is one, and else a command.
        let program = Path::new(if program.exists() { "." } else { "" }).join(program);
        let folder = Folder::new()?;
        let extension = input.extension().unwrap_or("mlir".as_ref());
        let candidate = folder.path().join("candidate").with_extension(extension);
        Ok(Self { program, folder, candidate, timeout, refused: HashSet::new(), runs: 0 })
    }

    /// Makes sure that the input is interesting, and learns how long a run takes.
    pub(crate) fn check_input(&mut self, input: &Source) -> Result {
        let start = Instant::now();
        let status = self.run(input.text())?;
        if !status.success() {
            let output = fs::read(self.log())?;
            return Err(Error::input(format!(
                "{} is not interesting to begin with: {} must exit with 0, but ended with {status}\n{}",
                input.name(),
                self.program.display(),
                String::from_utf8_lossy(&output),
            )));
        }
        // An edit can make a program loop for ever.
        self.timeout.get_or_insert(10 * start.elapsed() + Duration::from_secs(2));
        Ok(())
    }

    pub(crate) fn accepts(&mut self, text: &str) -> Result<bool> {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        let is_interesting = !self.refused.contains(&hasher.finish()) && self.run(text)?.success();
        if !is_interesting {
            self.refused.insert(hasher.finish());
        }
        Ok(is_interesting)
    }

    fn log(&self) -> PathBuf {
        self.folder.path().join("output")
    }

    fn run(&mut self, text: &str) -> Result<ExitStatus> {
        self.runs += 1;
        let log = oxide_scratch::uninterrupted(|| {
            fs::write(&self.candidate, text).and_then(|()| File::create(self.log()))
        })?;
        let mut command = Command::new(&self.program);
        command.arg(&self.candidate).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        // Each crash leaves a reproducer, and a timeout must end all that the script started.
        command.env("TMPDIR", self.folder.path()).process_group(0);
        oxide_scratch::run_child(&mut command, |child| wait(child, self.timeout)).map_err(|error| {
            let advice = match error.kind() {
                io::ErrorKind::PermissionDenied => "; make it executable with `chmod +x`",
                _ if self.program.is_file() => {
                    "; its first line must name a program, as `#!/bin/sh` does"
                }
                _ => "",
            };
            Error::input(format!("cannot run {}: {error}{advice}", self.program.display()))
        })
    }
}

fn wait(mut child: Child, timeout: Option<Duration>) -> io::Result<ExitStatus> {
    let (running, ended) = channel::<()>();
    let id = child.id();
    thread::scope(|scope| {
        scope.spawn(move || {
            if timeout.is_some_and(|it| ended.recv_timeout(it) == Err(RecvTimeoutError::Timeout)) {
                oxide_scratch::kill(id);
            }
        });
        let status = child.wait();
        drop(running);
        status
    })
}
