//! The frame around each C call, and the driver's state in the life of the process.

use std::cell::Cell;
use std::fmt::Display;
use std::io::Write;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use super::error::{Code, Result, require};

/// The functions that work before `cuInit` and inside callbacks, by the start of their names.
const ALWAYS_ALLOWED: [&str; 4] =
    ["cuInit", "cuDriverGetVersion", "cuGetError", "cuGetProcAddress"];

/// Address space only: a page is committed when it is first touched.
const COMPILER_STACK_BYTES: usize = 256 << 20;

static IS_INITIALIZED: AtomicBool = AtomicBool::new(false);
static IS_FORKED: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Whether the call in progress is a `_ptds` or `_ptsz` form.
    pub(super) static USES_PER_THREAD_STREAM: Cell<bool> = const { Cell::new(false) };
    /// Whether this thread runs a stream's work, so that any call comes from a callback.
    pub(super) static IS_STREAM_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// Runs the body of the C function `name`, and gives its `CUresult`.
pub(super) fn enter(name: &str, per_thread: bool, body: &mut dyn FnMut() -> Result) -> u32 {
    USES_PER_THREAD_STREAM.set(per_thread);
    let result = catch_panic(|| {
        if !ALWAYS_ALLOWED.iter().any(|start| name.starts_with(start)) {
            check_process()?;
            Code::NOT_INITIALIZED.unless(IS_INITIALIZED.load(Relaxed))?;
            require!(!IS_STREAM_THREAD.get(), NOT_PERMITTED, "a callback cannot call the driver");
        }
        body()
    });
    let Err(error) = result else { return Code::SUCCESS.0 };
    if let Some(reason) = error.reason {
        report(format_args!("oxide: {name}: {reason}"));
    }
    error.code.0
}

pub(super) fn catch_panic(work: impl FnOnce() -> Result) -> Result {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Code::UNKNOWN.because("an internal fault; please report it")))
}

/// Prints on stderr in one write, so that threads do not mix their lines.
pub(super) fn report(text: impl Display) {
    let _ = std::io::stderr().write_all(format!("{}\n", text.to_string().trim_end()).as_bytes());
}

pub(super) fn init(flags: u32) -> Result {
    extern "C" fn note_fork() {
        IS_FORKED.store(true, Relaxed);
    }
    static WATCH_FORKS: Once = Once::new();
    Code::INVALID_VALUE.unless(flags == 0)?;
    check_process()?;
    // SAFETY: the handler only stores to an atomic, and the library is never unloaded.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(note_fork)) });
    IS_INITIALIZED.store(true, Relaxed);
    Ok(())
}

/// A forked child has none of the streams' threads, and would wait for them for ever.
fn check_process() -> Result {
    require!(!IS_FORKED.load(Relaxed), NOT_INITIALIZED, "this process was forked after cuInit");
    Ok(())
}

/// Whether `exit` may have run LLVM's static destructors. A program's own may still call the driver.
pub(super) fn is_exiting() -> bool {
    IS_EXITING.load(Relaxed)
}

/// Handlers run last to first, so this one precedes all those that LLVM has registered so far.
pub(super) fn watch_for_exit() {
    extern "C" fn note_exit() {
        IS_EXITING.store(true, Relaxed);
    }
    at_exit(note_exit);
}

pub(crate) fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// Makes the process end with 101, even if the program passes over the launch's error.
pub(super) fn fail_at_exit() {
    extern "C" fn exit() {
        oxide_simt::flush_c_output();
        crate::profile::print_reports();
        // SAFETY: the process is ending anyway.
        unsafe { libc::_exit(101) };
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| at_exit(exit));
}

/// Runs the reader or the compiler, which may recurse deeper than the caller's stack allows.
pub(super) fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
        let worker = builder.spawn_scoped(scope, work).map_err(no_thread)?;
        Ok(worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload)))
    })
}

pub(super) fn no_thread(error: std::io::Error) -> super::error::Error {
    Code::OPERATING_SYSTEM.because(format_args!("cannot start a thread: {error}"))
}
