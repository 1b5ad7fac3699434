//! Reads and verifies texts in a process of its own.
//!
//! The IR's types, attributes and names are interned until their process ends, and each keystroke
//! makes new ones. So the server itself makes none, and replaces its checker from time to time.
//! That also lets it outlive a crash in a dialect's verifier.

use oxide_cli::{Result, write_stdout};
use oxide_ir::{Loc, Registry, verify};
use oxide_parser::{ParseOptions, Source, parse_for_editor};
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

/// A checker is replaced once it has read this much text, which bounds what it has interned.
const BYTES_PER_PROCESS: usize = 1 << 20;

/// A line and a byte in it, from 0.
pub(crate) type Place = (u32, u32);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub errors: Vec<Finding>,
    /// Each place that names values, with their types.
    pub values: Vec<(Place, Vec<String>)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Finding {
    pub at: Option<Place>,
    pub message: String,
    pub notes: Vec<(Option<Place>, String)>,
}

/// The server's side.
pub(crate) struct Checker {
    program: PathBuf,
    process: Option<Process>,
}

struct Process {
    child: Child,
    replies: BufReader<ChildStdout>,
    bytes_read: usize,
}

impl Checker {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self { program: std::env::current_exe()?, process: None })
    }

    pub(crate) fn check(&mut self, text: &str) -> Findings {
        self.ask(text).unwrap_or_else(|error| {
            let message = format!("this text could not be checked: {error}");
            let errors = vec![Finding { at: None, message, notes: Vec::new() }];
            Findings { errors, ..Findings::default() }
        })
    }

    fn ask(&mut self, text: &str) -> io::Result<Findings> {
        let mut process = self.process.take().map_or_else(|| self.start(), Ok)?;
        let requests = process.child.stdin.as_mut().expect("it is piped");
        requests.write_all((serde_json::to_string(text)? + "\n").as_bytes())?;
        let mut reply = String::new();
        if process.replies.read_line(&mut reply)? == 0 {
            return Err(io::Error::other("the checker crashed, and the server's log says where"));
        }
        let findings = serde_json::from_str(&reply)?;
        process.bytes_read += text.len();
        self.process = (process.bytes_read < BYTES_PER_PROCESS).then_some(process);
        Ok(findings)
    }

    fn start(&self) -> io::Result<Process> {
        let mut command = Command::new(&self.program);
        command.arg("--checker").args(std::env::args_os().skip(1));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Process { child, replies, bytes_read: 0 })
    }
}

/// Waiting closes the checker's input, which ends it.
impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}

/// The checker's side: answers each line, a text as JSON, with a line of [`Findings`].
pub(crate) fn serve(registry: &Registry, allow_unregistered: bool) -> Result {
    for line in io::stdin().lines() {
        let text: String = serde_json::from_str(&line?)?;
        let asks =
            |line: &str| line.contains("RUN:") && line.contains("-allow-unregistered-dialect");
        let options = ParseOptions::default()
            .allow_unregistered(allow_unregistered || text.lines().any(asks));
        write_stdout(serde_json::to_string(&examine(text, registry, options))? + "\n")?;
    }
    Ok(())
}

fn examine(text: String, registry: &Registry, options: ParseOptions) -> Findings {
    let (mut errors, mut values) = (Vec::new(), Vec::new());
    for part in Source::new("", text).split() {
        let module = parse_for_editor(&part, registry, options, &mut values);
        let verdict = module.and_then(|module| verify(&module.ir, module.root));
        errors.extend(verdict.err().into_iter().flatten().map(|error| Finding {
            at: place(error.loc),
            message: error.message,
            notes: error.notes.into_iter().map(|(loc, note)| (place(loc), note)).collect(),
        }));
    }
    let values = values.into_iter().filter_map(|(loc, types)| {
        Some((place(loc)?, types.iter().map(ToString::to_string).collect()))
    });
    Findings { errors, values: values.collect() }
}

fn place(loc: Loc) -> Option<Place> {
    loc.position().map(|at| (at.line.saturating_sub(1), at.column.saturating_sub(1)))
}
