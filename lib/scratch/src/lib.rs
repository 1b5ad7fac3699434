//! Temporary files that Ctrl-C does not leave behind.
//!
//! A program asks for that with [`clean_up_on_signals`]. Otherwise no signal is touched, since they
//! belong to whoever embeds a library.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, mpsc};
use std::{fs, io, mem, ptr, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// Set while the program has asked for a clean-up and the signals are not yet watched.
static SHOULD_WATCH: AtomicBool = AtomicBool::new(false);
/// The signal that has come, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static PENDING: Mutex<Pending> = Mutex::new(Pending { folders: Vec::new(), children: Vec::new() });

/// What a signal has to clean up.
struct Pending {
    folders: Vec<PathBuf>,
    children: Vec<u32>,
}

/// Makes SIGINT, SIGTERM and SIGHUP remove every [`Folder`] before they end the process.
///
/// It costs nothing until there is something to remove. A signal that is ignored stays so.
pub fn clean_up_on_signals() {
    SHOULD_WATCH.store(true, SeqCst);
}

/// Runs `work`, which must be brief and make no [`Folder`], to its end before a signal takes effect.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    with_pending(|_| work())
}

/// Starts `command`, and lets `wait` see it to its end. A signal kills it first, or it could make a
/// [`Folder`] again after that has been removed.
pub fn run_child<T>(
    command: &mut Command,
    wait: impl FnOnce(Child) -> io::Result<T>,
) -> io::Result<T> {
    let child =
        with_pending(|pending| command.spawn().inspect(|child| pending.children.push(child.id())))?;
    let id = child.id();
    let result = wait(child);
    with_pending(|pending| pending.children.retain(|&child| child != id));
    result
}

/// Ends a child that has not been waited for, with its process group if it leads one.
pub fn kill(child: u32) {
    for target in [-(child as libc::pid_t), child as libc::pid_t] {
        // SAFETY: this takes no memory.
        unsafe { libc::kill(target, libc::SIGKILL) };
    }
}

/// A folder among the system's temporary files, which is removed when this is dropped.
#[derive(Debug)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn new() -> io::Result<Self> {
        with_pending(|pending| {
            let path = tempfile::Builder::new().prefix("oxide-").tempdir()?.keep();
            pending.folders.push(path.clone());
            Ok(Self(path))
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        with_pending(|pending| {
            pending.folders.retain(|folder| *folder != self.0);
            remove(&self.0);
        });
    }
}

fn with_pending<T>(work: impl FnOnce(&mut Pending) -> T) -> T {
    let mut pending = lock();
    if SHOULD_WATCH.swap(false, SeqCst) {
        watch_signals();
    }
    let result = work(&mut pending);
    // Ctrl-C ends a child too. That must not be reported as its failure, ahead of the watcher.
    if let signal @ 1.. = SIGNAL.load(SeqCst) {
        die(&pending, signal as c_int);
    }
    result
}

fn lock() -> MutexGuard<'static, Pending> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The thread takes the signals itself, so that if it cannot start, they still end the process.
fn watch_signals() {
    let (started, wait) = mpsc::channel::<()>();
    let watcher = thread::Builder::new().name("signals".into()).spawn(move || {
        let wanted = [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| !is_ignored(signal));
        let wanted: Vec<c_int> = wanted.collect();
        let Ok(mut signals) = Signals::new(&wanted) else { return };
        for signal in wanted {
            _ = signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
        }
        drop(started);
        if let Some(signal) = signals.forever().next() {
            die(&lock(), signal);
        }
    });
    if watcher.is_ok() {
        _ = wait.recv();
    }
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends the process as the signal would have, so that a shell stops its script too.
fn die(pending: &Pending, signal: c_int) -> ! {
    for &child in &pending.children {
        kill(child);
    }
    pending.folders.iter().for_each(|folder| remove(folder));
    _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}

fn remove(folder: &Path) {
    // A child that is still ending may add a file during the first try.
    _ = fs::remove_dir_all(folder).or_else(|_| fs::remove_dir_all(folder));
}
