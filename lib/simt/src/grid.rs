//! Spreads a grid's clusters over the cores. Without clusters, each block is one.
//!
//! Workers take clusters in order. Output and the failure that is reported are those of running
//! them one after another, whichever worker gets there first.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::abi::{Code, LaunchRegisters};
use crate::pages::LEAST_ALIGNMENT;
use crate::runner::Runner;
use crate::{Fault, FaultKind, Launch, lock, signals};

/// A launch shorter than this stays on one core, where even its atomics come in a fixed order.
const SOLO_TIME: Duration = Duration::from_millis(2);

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
}

#[derive(Default)]
struct Output {
    by_cluster: BTreeMap<u64, Vec<u8>>,
    bytes: usize,
}

/// Runs a launch to its end, and returns how long that took. What it prints goes to standard output.
///
/// # Safety
/// The code keeps the rules of [`crate::abi`], and takes the launch's parameters.
pub unsafe fn run(code: &Code, launch: &Launch) -> Result<Duration, Fault> {
    signals::install_handlers();
    let (clusters, threads) = (launch.clusters().volume(), launch.block.volume());
    let coroutines = if code.may_wait { threads * launch.cluster_size().volume() } else { 1 };
    let cores = launch.cores.or_else(|| thread::available_parallelism().ok());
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
    };
    let start = Instant::now();
    grid.supervise();
    let elapsed = start.elapsed();
    let printed = lock(&grid.output).flush(grid.failed_cluster.load(Relaxed));
    lock(&grid.failure).take().map_or(printed.map(|()| elapsed), Err)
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
    fn supervise(&self) {
        let (finished, first_finished) = mpsc::channel();
        thread::scope(|scope| {
            for number in 0..self.workers {
                if number == 1
                    && !self.launch.is_cooperative()
                    && first_finished.recv_timeout(SOLO_TIME).is_ok()
                {
                    return;
                }
                let finished = finished.clone();
                let work = move || {
                    match Runner::new(self) {
                        Ok(runner) => runner.work(),
                        Err(fault) => self.fail(0, fault),
                    }
                    let _ = finished.send(());
                };
                if let Err(error) = thread::Builder::new().spawn_scoped(scope, work) {
                    let report = format!("cannot start a thread: {error}");
                    return self.fail(0, Fault::unplaced(FaultKind::Resources, report));
                }
            }
        });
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
