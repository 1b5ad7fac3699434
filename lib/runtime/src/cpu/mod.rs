//! Runs a grid on the CPU: blocks spread over the cores, and a block's threads as coroutines.
//!
//! Workers take blocks in order. Output and the failure that is reported are those of running the
//! blocks one after another, whichever worker gets there first.

pub mod abi;
mod block;
mod faults;
mod hooks;
mod printf;
mod report;
mod warp;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::arguments::Bound;
use crate::{Error, Launch, Result};

/// A launch shorter than this stays on one core, where even its atomics come in a fixed order.
const SOLO_TIME: Duration = Duration::from_millis(2);

/// How often the launching thread looks for blocks that wait for one that has not started.
const WATCH_INTERVAL: Duration = Duration::from_millis(10);

/// Each coroutine takes a few memory mappings, of which Linux allows a process 65,530.
const MAX_COROUTINES: u64 = 16 << 10;
const MAX_WORKERS: u64 = 1024;

/// About how many threads a worker takes at once, when blocks cannot wait for each other.
const THREADS_IN_BATCH: u64 = 16 << 10;

/// Beyond this, output is written as it comes and not held back to be put in order.
const MAX_HELD_OUTPUT: usize = 64 << 20;

/// What the workers of one launch share.
struct Grid<'a> {
    code: &'a abi::Code,
    launch: &'a Launch,
    params: &'a [*mut c_void],
    next_block: AtomicU64,
    /// The lowest block that has failed.
    failed_block: AtomicU64,
    failure: Mutex<Option<Error>>,
    /// A block has been spinning for a while.
    stalled: AtomicBool,
    output: Mutex<Output>,
}

// SAFETY: the parameters are only read, and what kernels do with buffers is their own affair.
unsafe impl Sync for Grid<'_> {}

#[derive(Default)]
struct Output {
    by_block: BTreeMap<u64, Vec<u8>>,
    bytes: usize,
}

pub(crate) fn launch(
    code: &abi::Code,
    launch: &Launch,
    arguments: &Bound,
    result: &mut [u8; 16],
) -> Result<Duration> {
    faults::install_handlers();
    let addresses: Vec<_> =
        arguments.buffers.iter().map(|(buffer, _)| buffer.pages.start() as u64).collect();
    arguments.with_pointers(&addresses, result, |params| {
        let grid = Grid {
            code,
            launch,
            params,
            next_block: AtomicU64::new(0),
            failed_block: AtomicU64::new(u64::MAX),
            failure: Mutex::default(),
            stalled: AtomicBool::new(false),
            output: Mutex::default(),
        };
        let start = Instant::now();
        grid.supervise();
        let elapsed = start.elapsed();
        let printed = lock(&grid.output).flush(grid.failed_block.load(Relaxed));
        lock(&grid.failure).take().map_or(printed.map(|()| elapsed), Err)
    })
}

impl Grid<'_> {
    /// Starts workers until the blocks are all taken, and waits for them.
    fn supervise(&self) {
        let blocks = self.launch.grid.volume();
        let coroutines = if self.code.cooperative { self.launch.block.volume() } else { 1 };
        let most = (MAX_COROUTINES / coroutines).min(MAX_WORKERS).min(blocks);
        let cores = self.launch.cores.or_else(|| thread::available_parallelism().ok());
        let cores = most.min(cores.map_or(1, |cores| cores.get() as u64));
        let batch = match self.code.cooperative {
            true => 1,
            false => {
                (THREADS_IN_BATCH / self.launch.block.volume()).min(blocks / cores / 16).max(1)
            }
        };

        let (finished, any_finished) = mpsc::channel();
        thread::scope(|scope| {
            let (mut workers, mut wanted, mut wait) = (0, 1, SOLO_TIME);
            while self.next_block.load(Relaxed) < blocks {
                for _ in workers..wanted {
                    let finished = finished.clone();
                    let work = move || {
                        self.work(batch);
                        let _ = finished.send(());
                    };
                    if let Err(error) = thread::Builder::new().spawn_scoped(scope, work) {
                        return self
                            .fail(0, Error::Resources(format!("cannot start a thread: {error}")));
                    }
                }
                workers = wanted;
                if any_finished.recv_timeout(wait).is_ok() {
                    return;
                }
                let more = if self.stalled.swap(false, Relaxed) { workers * 2 } else { workers };
                (wanted, wait) = (more.clamp(cores, most), WATCH_INTERVAL);
            }
        });
    }

    fn work(&self, batch: u64) {
        let mut runner = match block::Runner::new(self) {
            Ok(runner) => runner,
            Err(error) => return self.fail(0, error),
        };
        loop {
            let first = self.next_block.fetch_add(batch, Relaxed);
            for block in first..first + batch {
                if block >= self.launch.grid.volume().min(self.failed_block.load(Relaxed)) {
                    return;
                }
                if let Err(error) = runner.run(block) {
                    return self.fail(block, error);
                }
            }
        }
    }

    fn fail(&self, block: u64, error: Error) {
        let mut failure = lock(&self.failure);
        if block < self.failed_block.fetch_min(block, Relaxed) {
            *failure = Some(error);
        }
    }

    fn print(&self, block: u64, text: &[u8]) {
        let mut output = lock(&self.output);
        output.by_block.entry(block).or_default().extend_from_slice(text);
        output.bytes += text.len();
        if output.bytes > MAX_HELD_OUTPUT
            && let Err(error) = output.flush(u64::MAX)
        {
            self.fail(block, error);
        }
    }
}

impl Output {
    fn flush(&mut self, last_block: u64) -> Result<()> {
        flush_c_output();
        let mut stdout = std::io::stdout().lock();
        let held = std::mem::take(self).by_block;
        let written = held.range(..=last_block).try_for_each(|(_, text)| stdout.write_all(text));
        match written.and_then(|()| stdout.flush()) {
            // A reader that has seen enough is no reason to stop a kernel.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::File(format!("cannot write standard output: {error}")))
            }
            _ => Ok(()),
        }
    }
}

/// Writes what a program has printed through C's library.
pub(crate) fn flush_c_output() {
    // SAFETY: a null stream stands for all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
