//! The frame around a tool's work: flags, logging, a deep stack and the exit code.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;
use std::{env, panic, thread};

use crate::{Error, Result, flags, write_stderr};

/// Address space only: a page is committed when it is first touched. The second size is for processes
/// whose address space is limited.
const STACK_SIZES: [usize; 2] = [1 << 30, 64 << 20];

/// A fault in the tool itself. Rust's usual 101 is taken: it means that a kernel panicked.
const INTERNAL_ERROR: u8 = 70;

/// Reads the command line into `Flags`, runs `tool` on a large stack, and prints its error if it fails.
///
/// Long flags take one dash or two. `--version`, `--completions SHELL` and `RUST_LOG` come for free.
pub fn main<Flags: clap::Parser>(tool: impl FnOnce(Flags) -> Result + Send) -> ExitCode {
    let mut words = env::args_os();
    let program = words.next().unwrap_or_default();
    let name = Path::new(&program).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    main_with(&name, words.collect(), tool)
}

/// [`main`], for a tool that has sorted its command line itself.
#[doc(hidden)]
pub fn main_with<Flags: clap::Parser>(
    name: &str,
    words: Vec<OsString>,
    tool: impl FnOnce(Flags) -> Result + Send,
) -> ExitCode {
    start_logging();
    oxide_scratch::clean_up_on_signals();
    survive_failed_prints(name.to_owned());
    match on_large_stack(|| flags::parse(name, words)?.map_or(Ok(()), tool)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            write_stderr(error.report(name));
            error.exit_code().into()
        }
    }
}

fn start_logging() {
    let start = Instant::now();
    let mut logger = env_logger::Builder::from_default_env();
    logger.format(move |out, record| {
        let milliseconds = start.elapsed().as_secs_f64() * 1e3;
        let (level, target) = (record.level(), record.target());
        writeln!(out, "[{milliseconds:7.1} ms {level} {target}] {}", record.args())
    });
    // A program that embeds a tool may have a logger of its own.
    let _ = logger.try_init();
}

/// `print!` and `eprint!` panic when they cannot write, and passes from anywhere may use them.
fn survive_failed_prints(name: String) {
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let message = info.payload_as_str().unwrap_or_default();
        let Some(cause) = message.strip_prefix("failed printing to ") else {
            return report_panic(info);
        };
        let error = match cause.contains("Broken pipe") {
            true if cause.starts_with("stdout") => Error::closed_pipe(),
            // The work is unfinished, and nobody can be told.
            true => Error::reported(),
            false => Error::input(format!("cannot write {cause}")),
        };
        write_stderr(error.report(&name));
        std::process::exit(error.exit_code().into());
    }));
}

fn on_large_stack(work: impl FnOnce() -> Result + Send) -> Result {
    let mut work = Some(work);
    for size in STACK_SIZES {
        let outcome = thread::scope(|scope| {
            let builder = thread::Builder::new().name("main".into()).stack_size(size);
            let worker = builder.spawn_scoped(scope, || work.take().map_or(Ok(()), |work| work()));
            worker.map(|worker| worker.join())
        });
        match outcome {
            Ok(Ok(result)) => return result,
            Ok(Err(_panic)) => {
                let message = "an internal fault; please report it, with the command and its input";
                return Err(Error::input(message).with_exit_code(INTERNAL_ERROR));
            }
            Err(_no_room) => {}
        }
    }
    Err(Error::input("cannot start a thread: too little memory, or too many processes"))
}
