//! Turns LLVM's fatal errors and crashes into ordinary errors.
//!
//! LLVM ends the process when its fatal-error handler returns, and its frames cannot be unwound. So
//! a step that may fail this way runs on a thread of its own, and the handler reports to the waiting
//! thread and then sleeps for good. That thread also gives LLVM's recursive passes a deep stack.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::sync::{Arc, OnceLock};
use std::thread;

use crate::{Error, Result};

const STACK_BYTES: usize = 256 << 20;

pub(super) type Handler = unsafe extern "C" fn(*const c_char);

/// How a step ended. Setting it allocates nothing, since a crash may come inside `malloc`.
enum Ending {
    Returned,
    Crashed(i32),
    Failed(String),
}

/// Wakes the waiting thread when the step's own ends, even by a panic.
struct Waiter(Arc<OnceLock<Ending>>);

impl Drop for Waiter {
    fn drop(&mut self) {
        let _ = self.0.set(Ending::Returned);
    }
}

thread_local! {
    static WAITER: RefCell<Option<Waiter>> = const { RefCell::new(None) };
}

/// Runs `step` while this thread waits. After an `Err`, whatever `step` was changing is half
/// changed: it must be neither used nor freed.
///
/// # Safety
/// `step` and its result may move between threads, though their types do not say so.
pub(crate) unsafe fn survive_fatal_error<T>(step: impl FnOnce() -> T) -> Result<T> {
    struct Moved<T>(T);
    // SAFETY: by this function's contract, and only one of the two threads runs at a time.
    unsafe impl<T> Send for Moved<T> {}

    let ending = Arc::new(OnceLock::new());
    let waiter = Waiter(ending.clone());
    let step = Moved(step);
    let run = move || {
        let step = step;
        WAITER.set(Some(waiter));
        oxide_simt::rescue_crashes(|signal| stop(Ending::Crashed(signal)));
        Moved(step.0())
    };
    // SAFETY: the thread is joined, or sleeps for good, before anything that it borrows goes.
    let thread = unsafe { thread::Builder::new().stack_size(STACK_BYTES).spawn_unchecked(run) }
        .map_err(|error| Error::Llvm(format!("cannot start a thread: {error}")))?;
    match ending.wait() {
        Ending::Crashed(signal) => Err(Error::Crashed(*signal)),
        Ending::Failed(message) => Err(Error::Llvm(message.clone())),
        Ending::Returned => match thread.join() {
            Ok(Moved(result)) => Ok(result),
            Err(panic) => std::panic::resume_unwind(panic),
        },
    }
}

pub(super) unsafe extern "C" fn on_fatal_error(message: *const c_char) {
    // SAFETY: LLVM passes a C string.
    fail(unsafe { CStr::from_ptr(message) }.to_string_lossy().trim().to_owned())
}

pub(super) fn fail(message: String) -> ! {
    if WAITER.with_borrow(Option::is_none) {
        eprintln!("error: LLVM: {message}");
        std::process::exit(1)
    }
    stop(Ending::Failed(message))
}

fn stop(ending: Ending) -> ! {
    WAITER.with_borrow(|waiter| waiter.as_ref().map(|waiter| waiter.0.set(ending).is_ok()));
    loop {
        thread::park();
    }
}
