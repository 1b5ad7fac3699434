//! Turns LLVM's fatal errors and crashes into ordinary errors.
//!
//! LLVM ends the process when its fatal-error handler returns, and its frames cannot be unwound. So
//! a step that may fail this way runs on a thread of its own, and the handler reports to the waiting
//! thread and then sleeps for good. That thread also gives LLVM's recursive passes a deep stack.

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::sync::mpsc;
use std::thread;

use crate::{Error, Result};

const STACK_BYTES: usize = 256 << 20;

pub(super) type Handler = unsafe extern "C" fn(*const c_char);

thread_local! {
    static WAITER: RefCell<Option<mpsc::Sender<String>>> = const { RefCell::new(None) };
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

    let (sender, receiver) = mpsc::channel();
    let step = Moved(step);
    let run = move || {
        let step = step;
        WAITER.set(Some(sender));
        oxide_simt::rescue_crashes(|signal| {
            fail(format!("crashed with signal {signal} on this program"))
        });
        Moved(step.0())
    };
    // SAFETY: the thread is joined, or sleeps for good, before anything that it borrows goes.
    let thread = unsafe { thread::Builder::new().stack_size(STACK_BYTES).spawn_unchecked(run) }
        .map_err(|error| Error::Llvm(format!("cannot start a thread: {error}")))?;
    match receiver.recv() {
        Ok(message) => Err(Error::Llvm(message)),
        Err(mpsc::RecvError) => match thread.join() {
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
    let Some(waiter) = WAITER.take() else {
        eprintln!("error: LLVM: {message}");
        std::process::exit(1)
    };
    let _ = waiter.send(message);
    loop {
        thread::park();
    }
}
