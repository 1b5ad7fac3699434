//! Stops a launch that runs past its time limit, or that Ctrl-C interrupts.
//!
//! A thread in an endless loop calls no hook, so its worker gets a signal. That ends the thread only
//! if it finds the worker in the kernel's own code, where no lock is held. Until then it is sent again.

use std::ffi::c_int;
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{mem, ptr, thread};

use crate::{Settings, lock};

/// Nothing happens by default, and few programs use it.
pub(crate) const STOP_SIGNAL: c_int = libc::SIGURG;

#[derive(Clone, Copy)]
pub(crate) enum Reason {
    Timeout(Duration),
    CtrlC,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Timeout(limit) => write!(f, "still running after {} s", limit.as_secs_f64()),
            Self::CtrlC => f.write_str("interrupted"),
        }
    }
}

static IS_PRESSED: AtomicBool = AtomicBool::new(false);
/// How many launches are watching, and the action that they have replaced.
static WATCHES: Mutex<(usize, Option<libc::sigaction>)> = Mutex::new((0, None));

/// Holds Ctrl-C back until this is dropped, if it would have ended the process anyway.
pub(crate) struct CtrlC(());

impl CtrlC {
    pub(crate) fn watch() -> Self {
        extern "C" fn note(_: c_int) {
            IS_PRESSED.store(true, Relaxed);
        }
        let (watches, replaced) = &mut *lock(&WATCHES);
        *watches += 1;
        // SAFETY: zeros are a valid `sigaction`, and the handler only stores to an atomic.
        unsafe {
            let (mut action, mut old): (libc::sigaction, libc::sigaction) = mem::zeroed();
            libc::sigaction(libc::SIGINT, ptr::null(), &mut old);
            let may_replace = old.sa_sigaction == libc::SIG_DFL
                || old.sa_sigaction != libc::SIG_IGN && Settings::get().overrides_ctrl_c;
            if may_replace && replaced.is_none() {
                action.sa_sigaction = note as extern "C" fn(c_int) as usize;
                action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
                libc::sigaction(libc::SIGINT, &action, ptr::null_mut());
                *replaced = Some(old);
                log::info!("Ctrl-C now stops the launch");
            }
        }
        Self(())
    }

    pub(crate) fn is_pressed(&self) -> bool {
        IS_PRESSED.load(Relaxed)
    }
}

impl Drop for CtrlC {
    fn drop(&mut self) {
        let mut watches = lock(&WATCHES);
        watches.0 -= 1;
        let is_last = watches.0 == 0;
        let was_pressed = match watches.1.take_if(|_| is_last) {
            // SAFETY: this is the action that was there.
            Some(old) => unsafe {
                libc::sigaction(libc::SIGINT, &old, ptr::null_mut());
                IS_PRESSED.swap(false, Relaxed) && libc::kill(libc::getpid(), libc::SIGINT) == 0
            },
            None => self.is_pressed(),
        };
        drop(watches);
        if was_pressed {
            // The signal is to end the process, and not the error that this launch returns.
            thread::sleep(Duration::from_secs(2));
        }
    }
}
