//! Spreads a grid's clusters over the cores. Without clusters, each block is one.
//!
//! Workers take clusters in order. Output and the failure that is reported are those of running
//! them one after another, whichever worker gets there first.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use crate::abi::{Code, LaunchRegisters};
use crate::interrupt::{CtrlC, Reason};
use crate::pages::LEAST_ALIGNMENT;
use crate::runner::Runner;
use crate::watchers::Watchers;
use crate::{Counts, Fault, FaultKind, Launch, Settings, lock, signals};

/// A launch shorter than this stays on one core, where even its atomics come in a fixed order.
const SOLO_TIME: Duration = Duration::from_millis(2);

/// How often a launch looks at the clock and for Ctrl-C, and how often it then signals its workers.
const WATCH_PERIOD: Duration = Duration::from_millis(20);
const SIGNAL_PERIOD: Duration = Duration::from_micros(200);

/// Keeps the stacks that workers need at once within the number that can have guards.
const MAX_WORKER_THREADS: u64 = 16 << 10;
const MAX_WORKERS: u64 = 1024;

/// About how many threads a worker takes at once, when blocks cannot wait for each other.
const THREADS_IN_BATCH: u64 = 16 << 10;

/// Beyond this, output is written as it comes and not held back to be put in order.
const MAX_HELD_OUTPUT: usize = 64 << 20;

/// What the workers of one launch share.
pub(crate) struct Grid<'a> {
    pub(crate) code: &'a Code,
    pub(crate) launch: &'a Launch<'a>,
    pub(crate) registers: LaunchRegisters,
    /// The most workers that there will be.
    pub(crate) workers: u64,
    /// The workers that have started, and have neither ended nor given up hope.
    pub(crate) hopeful_workers: AtomicU64,
    batch: u64,
    next_cluster: AtomicU64,
    /// The lowest cluster that has failed.
    failed_cluster: AtomicU64,
    failure: Mutex<Option<Fault>>,
    output: Mutex<Output>,
    pub(crate) interruption: OnceLock<Reason>,
    /// The workers that have not ended.
    threads: Mutex<Vec<libc::pthread_t>>,
    counts: Mutex<Vec<Counts>>,
}

/// What a launch gives besides its effects.
pub struct Finished {
    pub elapsed: Duration,
    /// By site, if the code is profiled.
    pub counts: Vec<Counts>,
}

#[derive(Default)]
struct Output {
    by_cluster: BTreeMap<u64, Vec<u8>>,
    bytes: usize,
}

/// Runs a launch to its end. What it prints goes to standard output.
///
/// # Safety
/// The code keeps the rules of [`crate::abi`], and takes the launch's parameters.
pub unsafe fn run(code: &Code, launch: &Launch) -> Result<Finished, Fault> {
    if let Some(complaint) = &Settings::get().complaint {
        return Err(Fault::unplaced(FaultKind::Resources, format!("error: {complaint}")));
    }
    signals::install_handlers();
    let (clusters, threads) = (launch.clusters().volume(), launch.block.volume());
    let coroutines = if code.may_wait { threads * launch.cluster_size().volume() } else { 1 };
    // One worker makes the sanitiser's reports the same on every run, and needs no locks.
    let cores = match code.is_sanitized || code.is_profiled {
        true => None,
        false => launch.cores.or_else(|| thread::available_parallelism().ok()),
    };
    let most = (MAX_WORKER_THREADS / coroutines).clamp(1, MAX_WORKERS).min(clusters);
    let workers = most.min(cores.map_or(1, |cores| cores.get() as u64));
    let batch = match code.may_wait {
        true => 1,
        false => (THREADS_IN_BATCH / threads).min(clusters / workers / 16).max(1),
    };
    let grid = Grid {
        code,
        launch,
        registers: registers(code, launch),
        workers,
        hopeful_workers: AtomicU64::new(0),
        batch,
        next_cluster: AtomicU64::new(0),
        failed_cluster: AtomicU64::new(u64::MAX),
        failure: Mutex::default(),
        output: Mutex::default(),
        interruption: OnceLock::new(),
        threads: Mutex::default(),
        counts: Mutex::default(),
    };
    let start = Instant::now();
    let ctrl_c = grid.supervise();
    let (elapsed, interruption) = (start.elapsed(), grid.interruption.get());
    let last_cluster = interruption.map_or(grid.failed_cluster.load(Relaxed), |_| u64::MAX);
    let printed = lock(&grid.output).flush(last_cluster);
    let Some(fault) = lock(&grid.failure).take() else {
        let counts = std::mem::take(&mut *lock(&grid.counts));
        return printed.map(|()| Finished { elapsed, counts });
    };
    // The process ends as `ctrl_c` is dropped, before a caller could print this.
    if ctrl_c.as_ref().is_some_and(CtrlC::is_pressed) {
        let _ = writeln!(std::io::stderr(), "{}", fault.report);
    }
    Err(fault)
}

fn registers(code: &Code, launch: &Launch) -> LaunchRegisters {
    static LAUNCHES: AtomicU64 = AtomicU64::new(1);
    let shared_bytes = code.static_shared_bytes + launch.shared_bytes as usize;
    // CUDA's cooperative groups look for the workspace in these two.
    let workspace = launch.workspace.unwrap_or(0);
    let mut environment = [0; 32];
    (environment[1], environment[2]) = ((workspace >> 32) as u32, workspace as u32);
    LaunchRegisters {
        block_size: launch.block,
        grid_size: launch.grid,
        cluster_size: launch.cluster_size(),
        clusters: launch.clusters(),
        cluster_blocks: launch.cluster_size().volume() as u32,
        is_explicit_cluster: launch.cluster.is_some().into(),
        dynamic_shared_bytes: launch.shared_bytes,
        shared_bytes: shared_bytes.next_multiple_of(code.shared_alignment.max(LEAST_ALIGNMENT))
            as u32,
        local_bytes: launch.gpu.map_or(0, |gpu| gpu.local_bytes),
        environment,
        grid_id: LAUNCHES.fetch_add(1, Relaxed),
        params: launch.gpu.map_or(0, |gpu| gpu.params),
    }
}

impl Grid<'_> {
    /// Starts the workers, and waits for them.
    fn supervise(&self) -> Option<CtrlC> {
        let (finished, first_finished) = mpsc::channel();
        thread::scope(|scope| {
            for number in 0..self.workers {
                if number == 1
                    && !self.launch.is_cooperative()
                    && first_finished.recv_timeout(SOLO_TIME).is_ok()
                {
                    return None;
                }
                let finished = finished.clone();
                let work = move || {
                    self.work();
                    let _ = finished.send(());
                };
                if let Err(error) = thread::Builder::new().spawn_scoped(scope, work) {
                    let report = format!("cannot start a thread: {error}");
                    self.fail(0, Fault::unplaced(FaultKind::Resources, report));
                    break;
                }
            }
            drop(finished);
            self.watch(&first_finished)
        })
    }

    /// Waits until no worker is left to send, and stops them at the time limit or at Ctrl-C.
    fn watch(&self, finished: &Receiver<()>) -> Option<CtrlC> {
        let (start, limit, mut ctrl_c) = (Instant::now(), Settings::get().timeout, None);
        loop {
            let period = self.interruption.get().map_or(WATCH_PERIOD, |_| SIGNAL_PERIOD);
            match finished.recv_timeout(period) {
                Err(RecvTimeoutError::Disconnected) => return ctrl_c,
                Ok(()) => continue,
                Err(RecvTimeoutError::Timeout) => {}
            }
            // A program's own `main` keeps its Ctrl-C, as it may be inside a launch of its own.
            let is_pressed =
                self.code.is_kernel && ctrl_c.get_or_insert_with(CtrlC::watch).is_pressed();
            let timeout = limit.filter(|&limit| start.elapsed() >= limit).map(Reason::Timeout);
            if let Some(reason) = is_pressed.then_some(Reason::CtrlC).or(timeout) {
                self.interruption.get_or_init(|| reason);
                // SAFETY: a worker takes itself off the list, under this lock, before it ends.
                lock(&self.threads).iter().for_each(|&it| unsafe { signals::interrupt(it) });
            }
        }
    }

    /// The life of one worker.
    fn work(&self) {
        let runner = Watchers::new(self.code, self.launch)
            .and_then(|watchers| Ok((Runner::new(self, watchers.clone())?, watchers)));
        let (runner, watchers) = match runner {
            Ok(both) => both,
            Err(fault) => return self.fail(0, fault),
        };
        // SAFETY: this takes no memory.
        let own = unsafe { libc::pthread_self() };
        lock(&self.threads).push(own);
        runner.work();
        lock(&self.threads).retain(|&thread| thread != own);
        if let Some(mut sanitizer) = watchers.sanitizer() {
            let mut failure = lock(&self.failure);
            *failure = sanitizer.conclude(self.code, self.launch, failure.take());
        }
        if let Some(mut profiler) = watchers.profiler() {
            *lock(&self.counts) = std::mem::take(&mut profiler.counts);
        }
    }

    /// The next clusters for a worker to run, which are none at the end.
    pub(crate) fn take_batch(&self) -> Range<u64> {
        let first = self.next_cluster.fetch_add(self.batch, Relaxed);
        first..self.registers.clusters.volume().min(first + self.batch)
    }

    pub(crate) fn failed_cluster(&self) -> Option<u64> {
        Some(self.failed_cluster.load(Relaxed)).filter(|&cluster| cluster != u64::MAX)
    }

    pub(crate) fn fail(&self, cluster: u64, fault: Fault) {
        let mut failure = lock(&self.failure);
        if cluster < self.failed_cluster.fetch_min(cluster, Relaxed) {
            *failure = Some(fault);
        }
    }

    pub(crate) fn print(&self, cluster: u64, text: &[u8]) {
        let mut output = lock(&self.output);
        output.by_cluster.entry(cluster).or_default().extend_from_slice(text);
        output.bytes += text.len();
        if output.bytes > MAX_HELD_OUTPUT
            && let Err(fault) = output.flush(u64::MAX)
        {
            self.fail(cluster, fault);
        }
    }
}

impl Output {
    fn flush(&mut self, last_cluster: u64) -> Result<(), Fault> {
        flush_c_output();
        let mut stdout = std::io::stdout().lock();
        let held = std::mem::take(self).by_cluster;
        let written = held.range(..=last_cluster).try_for_each(|(_, text)| stdout.write_all(text));
        match written.and_then(|()| stdout.flush()) {
            // A reader that has seen enough is no reason to stop a kernel.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                let report = format!("cannot write standard output: {error}");
                Err(Fault::unplaced(FaultKind::Output, report))
            }
            _ => Ok(()),
        }
    }
}

/// Writes what a program has printed through C's library.
pub fn flush_c_output() {
    // SAFETY: a null stream stands for all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}
