//! `--check-semantics`: runs the program after each pass and compares what it gives.
//!
//! Each run is an `oxide-run` process, since a wrong pass can make a program crash or never end.

use crate::flags::CheckFlags;
use oxide_ir::{Diagnostic, Ir, Loc, Op, Severity};
use oxide_parser::{PrintOptions, print};
use oxide_passes::Pass;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, io};

/// The exit code of a kernel that panicked, which is a result like any other.
const PANICKED: i32 = 101;
/// The most characters of a result that a message shows.
const SHOWN: usize = 400;

pub(super) struct Semantics<'a> {
    flags: &'a CheckFlags,
    original: String,
    expected: Outcome,
    /// The passes since the last run, whose results could not be run.
    unchecked: Vec<&'static str>,
}

struct Outcome {
    /// `None` if the run was stopped for taking too long.
    status: Option<ExitStatus>,
    stdout: String,
    stderr: String,
}

impl<'a> Semantics<'a> {
    pub(crate) fn new(flags: &'a CheckFlags, ir: &Ir, module: Op) -> Result<Self, Diagnostic> {
        let original = text(ir, module);
        let expected = run(flags, &original)?;
        if !matches!(expected.status.and_then(|status| status.code()), Some(0 | PANICKED)) {
            let error = error("--check-semantics cannot run the program before any pass");
            return Err(error.with_note(Loc::UNKNOWN, expected.to_string()));
        }
        Ok(Self { flags, original, expected, unchecked: Vec::new() })
    }

    /// Runs what `pass` made. Gives a warning if `oxide-run` does not know or cannot run one of its ops.
    pub(crate) fn check(
        &mut self,
        pass: &'static Pass,
        ir: &Ir,
        module: Op,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        self.unchecked.push(pass.name);
        let known = oxide_dialects::registry();
        let mut names = module.descendants(ir).into_iter().map(|op| op.name(ir));
        if let Some(name) = names.find(|name| known.op(name).is_none()) {
            let message = format!(
                "the result of '{}' was not checked: oxide-run does not know '{name}'",
                pass.name
            );
            return Ok(Some(Diagnostic::new(Severity::Warning, Loc::UNKNOWN, message)));
        }
        let outcome = run(self.flags, &text(ir, module))?;
        if let Some(why) =
            outcome.stderr.lines().find(|line| line.contains("cannot run on the CPU"))
        {
            let message = format!("the result of '{}' was not checked", pass.name);
            return Ok(Some(
                Diagnostic::new(Severity::Warning, Loc::UNKNOWN, message)
                    .with_note(Loc::UNKNOWN, why),
            ));
        }
        let suspects = std::mem::take(&mut self.unchecked);
        if outcome.agrees_with(&self.expected) {
            return Ok(None);
        }
        if !run(self.flags, &self.original)?.agrees_with(&self.expected) {
            return Err(error(
                "--check-semantics needs a program that gives the same result on every run",
            ));
        }
        let (before, after) = self.expected.contrast(&outcome);
        Err(error(format!("the pass '{}' changed the program's result", suspects.join("' or '")))
            .with_note(Loc::UNKNOWN, format!("before: {before}\n      after:  {after}")))
    }
}

impl Outcome {
    fn agrees_with(&self, other: &Self) -> bool {
        self.status == other.status && self.stdout == other.stdout
    }

    /// Both outcomes in brief. Long ones start a little before their first difference.
    fn contrast(&self, other: &Self) -> (String, String) {
        let (old, new) = (self.to_string(), other.to_string());
        let common = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
        let skipped = if common < SHOWN { 0 } else { common - SHOWN / 8 };
        let brief = |text: &str| {
            let middle: String = text.chars().skip(skipped).take(SHOWN).collect();
            let dots = |is_cut: bool| if is_cut { "…" } else { "" };
            format!("{}{middle}{}", dots(skipped > 0), dots(text.chars().count() > skipped + SHOWN))
        };
        (brief(&old), brief(&new))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let output = [&self.stdout, &self.stderr].map(|text| text.trim_end()).join("\n");
        match self.status {
            Some(status) if status.success() => f.write_str(self.stdout.trim_end()),
            Some(status) => write!(f, "{} ({status})", output.trim()),
            None => f.write_str("it had not ended when --run-timeout passed"),
        }
    }
}

fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, message)
}

fn text(ir: &Ir, module: Op) -> String {
    print(ir, module, PrintOptions::default().locations(true))
}

fn run(flags: &CheckFlags, program: &str) -> Result<Outcome, Diagnostic> {
    try_run(flags, program).map_err(|cause| {
        let advice = "install it beside this program or on PATH";
        let error = error(format!("--check-semantics cannot start oxide-run: {cause}"));
        if cause.kind() == io::ErrorKind::NotFound {
            error.with_note(Loc::UNKNOWN, advice)
        } else {
            error
        }
    })
}

fn try_run(flags: &CheckFlags, program: &str) -> io::Result<Outcome> {
    let folder = oxide_scratch::Folder::new()?;
    let [input, stdout, stderr] =
        ["program.mir", "stdout", "stderr"].map(|name| folder.path().join(name));
    fs::write(&input, program)?;
    let launch = [
        ("kernel", &flags.kernel),
        ("call", &flags.call),
        ("grid", &flags.grid),
        ("block", &flags.block),
        ("shared-bytes", &flags.shared_bytes),
    ];
    let mut command = Command::new(oxide_run());
    command
        .arg(&input)
        .args(
            launch.iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value.as_ref()?))),
        )
        .args(flags.arg.iter().map(|spec| format!("--arg={spec}")))
        .stdin(Stdio::null())
        .stdout(fs::File::create(&stdout)?)
        .stderr(fs::File::create(&stderr)?);
    let deadline = Instant::now() + Duration::from_secs(flags.run_timeout.into());
    let status = oxide_scratch::run_child(&mut command, |mut child| {
        let mut status = child.try_wait()?;
        while status.is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
            status = child.try_wait()?;
        }
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        Ok(status)
    })?;
    let read = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ok(Outcome { status, stdout: read(&stdout)?, stderr: read(&stderr)? })
}

/// The `oxide-run` beside this program, or else the one on `PATH`.
fn oxide_run() -> PathBuf {
    let name = format!("oxide-run{}", env::consts::EXE_SUFFIX);
    let beside = env::current_exe().map(|program| program.with_file_name(&name));
    beside.ok().filter(|path| path.is_file()).unwrap_or_else(|| name.into())
}
