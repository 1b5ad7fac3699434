//! Stands in for a child process: it gets this one's signals, and this one ends as it did.

use std::ffi::{c_int, c_void};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{io, mem, ptr};

const FORWARDED: [c_int; 7] = {
    use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]
};

/// The child's process id while it runs, and otherwise 0.
static CHILD: AtomicI32 = AtomicI32::new(0);
/// A signal that has yet to be forwarded, or 0.
static PENDING: AtomicI32 = AtomicI32::new(0);

pub(crate) fn run(command: &mut Command) -> io::Result<ExitStatus> {
    FORWARDED.into_iter().for_each(catch);
    // SAFETY: the closure makes one system call. It covers SIGKILL, which cannot be forwarded.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    };
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, SeqCst);
    forward_pending();
    let status = child.wait();
    CHILD.store(0, SeqCst);
    status
}

/// Dies of the signal that killed the child, or gives its exit code.
pub(crate) fn pass_on(status: ExitStatus) -> u8 {
    let Some(signal) = status.signal() else { return status.code().unwrap_or(1) as u8 };
    // SAFETY: these calls take no memory but the limit, which keeps the child's core dump the only one.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    128 + signal as u8
}

/// Handles a signal unless it is ignored, as under `nohup`, which the child must inherit.
fn catch(signal: c_int) {
    // SAFETY: zeros are a valid `sigaction`, and the handler does only what a handler may.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        if action.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
    // A terminal sends the signals of its keys to the child as well.
    if info.si_code != libc::SI_KERNEL || !matches!(signal, libc::SIGINT | libc::SIGQUIT) {
        PENDING.store(signal, SeqCst);
        forward_pending();
    }
}

fn forward_pending() {
    let child = CHILD.load(SeqCst);
    if child != 0
        && let signal @ 1.. = PENDING.swap(0, SeqCst)
    {
        // SAFETY: this takes no memory.
        unsafe { libc::kill(child, signal) };
    }
}
