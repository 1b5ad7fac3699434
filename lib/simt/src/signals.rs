//! Turns a signal in a kernel into that kernel's failure.
//!
//! The handler leaves by switching back to the worker, as `siglongjmp` would. A signal on a thread
//! that has named a rescuer goes there, and any other to the handler that was there before.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::{Once, OnceLock};
use std::{mem, ptr};

use crate::Fault;
use crate::hooks::{self, Failure};
use crate::interrupt::STOP_SIGNAL;
use crate::pages::Pages;

const SIGNALS: [c_int; 5] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP];
const SIGNAL_STACK_BYTES: usize = 128 << 10;

type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

static PREVIOUS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    static RESCUER: Cell<Option<fn(c_int) -> !>> = const { Cell::new(None) };
}

/// Has a crash of this thread call `rescuer` with the signal's number, and not end the process.
pub fn rescue_crashes(rescuer: fn(c_int) -> !) {
    install_handlers();
    RESCUER.set(Some(rescuer));
}

pub(crate) fn install_handlers() {
    PREVIOUS.get_or_init(|| SIGNALS.map(|signal| install(signal, on_signal)));
}

/// Returns the action that was there before.
fn install(signal: c_int, handler: Handler) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the signature that `SA_SIGINFO` calls for.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = handler as usize;
        // The signal is not blocked, since no return from the handler would unblock it.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER | libc::SA_RESTART;
        libc::sigaction(signal, &action, &mut previous);
        previous
    }
}

/// Ends the thread that a worker is running, if the signal finds it in the kernel's own code.
///
/// # Safety
/// The worker's operating-system thread has not ended.
pub(crate) unsafe fn interrupt(worker: libc::pthread_t) {
    unsafe extern "C" fn on_stop(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
        // SAFETY: the system passes a valid context.
        let instruction = unsafe { instruction_in(context) };
        if hooks::is_running(instruction) {
            hooks::fail(Failure::Interrupted { instruction });
        }
    }
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| _ = install(STOP_SIGNAL, on_stop));
    // SAFETY: by this function's contract.
    unsafe { libc::pthread_kill(worker, STOP_SIGNAL) };
}

/// The address of the instruction that a signal has stopped.
///
/// # Safety
/// `context` is what the system passed to the handler.
unsafe fn instruction_in(context: *mut c_void) -> usize {
    // SAFETY: by this function's contract.
    let machine = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_arch = "x86_64")]
    return machine.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(not(target_arch = "x86_64"))]
    return machine.pc as usize;
}

unsafe extern "C" fn on_signal(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes a valid `info`, and the previous handler is called as it was installed.
    unsafe {
        if hooks::in_kernel() {
            let (address, instruction) = ((*info).si_addr() as usize, instruction_in(context));
            hooks::fail(Failure::Signal { number, address, instruction });
        }
        if let Some(rescuer) = RESCUER.take() {
            rescuer(number);
        }
        let at = SIGNALS.iter().position(|&signal| signal == number);
        match PREVIOUS.get().zip(at).map(|(all, at)| (all[at].sa_sigaction, all[at].sa_flags)) {
            Some((libc::SIG_DFL | libc::SIG_IGN, _)) | None => {
                libc::signal(number, libc::SIG_DFL);
                libc::raise(number);
            }
            Some((handler, flags)) if flags & libc::SA_SIGINFO != 0 => {
                mem::transmute::<usize, Handler>(handler)(number, info, context);
            }
            Some((handler, _)) => {
                mem::transmute::<usize, unsafe extern "C" fn(c_int)>(handler)(number)
            }
        }
    }
}

/// A stack for the handler on this thread, since the kernel's may be full.
pub(crate) struct SignalStack {
    previous: libc::stack_t,
    _pages: Pages,
}

impl SignalStack {
    pub(crate) fn install() -> Result<Self, Fault> {
        let pages = Pages::new(SIGNAL_STACK_BYTES)?;
        let stack =
            libc::stack_t { ss_sp: pages.start().cast(), ss_flags: 0, ss_size: SIGNAL_STACK_BYTES };
        let mut previous =
            libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };
        // SAFETY: the pages stay until `drop` has put the previous stack back.
        unsafe { libc::sigaltstack(&stack, &mut previous) };
        Ok(Self { previous, _pages: pages })
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        // SAFETY: the previous stack's owner is this same thread, which still runs.
        unsafe { libc::sigaltstack(&self.previous, ptr::null_mut()) };
    }
}
