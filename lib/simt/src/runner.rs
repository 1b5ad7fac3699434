//! One worker's loop over clusters.
//!
//! A worker runs one cluster at a time, unless that seems to wait for a later one. It then takes on
//! more, up to its share of what an H100 holds at once, and gives them turns.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::abi::{Entry, MULTIPROCESSORS};
use crate::block::Activity;
use crate::cluster::Cluster;
use crate::fiber::Stack;
use crate::grid::Grid;
use crate::hooks::Worker;
use crate::signals::SignalStack;
use crate::watchers::Watchers;
use crate::{Fault, FaultKind};

/// Twice the most local memory that a GPU gives a thread.
const THREAD_STACK_BYTES: usize = 1 << 20;
const FUNCTION_STACK_BYTES: usize = 256 << 20;
/// The machine's stack for each byte of `.local` memory, which a call takes at least 48 of.
const STACK_PER_LOCAL_BYTE: usize = 64;

const BLOCKS_PER_MULTIPROCESSOR: u64 = 32;
const THREADS_PER_MULTIPROCESSOR: u64 = 2048;

/// How long threads poll memory that does not change before their worker takes on more clusters.
const IDLE_TIME: Duration = Duration::from_millis(10);
/// The same where it does change, as it may through their own doing.
const BUSY_TIME: Duration = Duration::from_secs(1);
/// How long a cluster may go on spinning after a later one has failed.
const GRACE: Duration = Duration::from_secs(2);

/// What a worker's blocks run on.
pub(crate) struct Core<'g> {
    pub(crate) grid: &'g Grid<'g>,
    pub(crate) worker: Box<Worker>,
    /// The code for vector lanes, unless the current cluster has had to leave it.
    pub(crate) vector_entry: Option<Entry>,
    pub(crate) spare_stacks: Vec<Stack>,
}

impl Core<'_> {
    pub(crate) fn take_stack(&mut self) -> Result<Stack, Fault> {
        let local = self.grid.registers.local_bytes as usize;
        let bytes =
            if self.grid.code.is_kernel { THREAD_STACK_BYTES } else { FUNCTION_STACK_BYTES };
        let new = || Stack::new(bytes + STACK_PER_LOCAL_BYTE * local, local);
        self.spare_stacks.pop().map_or_else(new, Ok)
    }
}

/// A fault, and the cluster that had it.
type Failed = (u64, Fault);

pub(crate) struct Runner<'g> {
    core: Core<'g>,
    batch: Range<u64>,
    resident: Vec<Cluster>,
    /// Those that are done. The next one starts in the last of them.
    spare: Vec<Cluster>,
    /// How many have been made.
    rooms: usize,
    /// How many clusters to have resident.
    wanted: usize,
    stall: Stall,
    /// Whether this worker counts among the grid's hopeful ones.
    is_hopeful: bool,
    _signal_stack: SignalStack,
}

/// Since when threads have been polling, as far as they have.
#[derive(Default)]
struct Stall {
    /// While none has returned.
    busy: Option<Instant>,
    /// While none has seen a value change, either.
    idle: Option<Instant>,
    /// While none has done anything else, either.
    hopeless: Option<Instant>,
    /// After a later cluster has failed.
    doomed: Option<Instant>,
}

fn lasted(since: &mut Option<Instant>) -> Duration {
    since.get_or_insert_with(Instant::now).elapsed()
}

impl<'g> Runner<'g> {
    pub(crate) fn new(grid: &'g Grid<'g>, watchers: Watchers) -> Result<Self, Fault> {
        let _signal_stack = SignalStack::install()?;
        let core = Core {
            grid,
            worker: Worker::install(grid.registers, grid.code, watchers),
            vector_entry: None,
            spare_stacks: Vec::new(),
        };
        let share = grid.registers.clusters.volume().div_ceil(grid.workers) as usize;
        Ok(Self {
            core,
            batch: 0..0,
            resident: Vec::new(),
            spare: Vec::new(),
            rooms: 0,
            wanted: if grid.launch.is_cooperative() { share } else { 1 },
            stall: Stall::default(),
            is_hopeful: false,
            _signal_stack,
        })
    }

    pub(crate) fn work(mut self) {
        self.set_hopeful(true);
        if let Err((cluster, fault)) = self.run_clusters() {
            self.core.grid.fail(cluster, fault);
        }
        self.set_hopeful(false);
    }

    fn run_clusters(&mut self) -> Result<(), Failed> {
        loop {
            while self.resident.len() < self.wanted
                && let Some(number) = self.next_cluster()
            {
                self.start(number).map_err(|fault| (number, fault))?;
            }
            if self.resident.is_empty() {
                return Ok(());
            }
            let mut activity = Activity::default();
            for cluster in &mut self.resident {
                let more = cluster.round(&mut self.core);
                activity.join(more.map_err(|fault| (cluster.number, fault))?);
            }
            self.spare.extend(self.resident.extract_if(.., |cluster| cluster.is_finished()));
            self.watch(activity)?;
        }
    }

    fn next_cluster(&mut self) -> Option<u64> {
        if self.batch.is_empty() {
            self.batch = self.core.grid.take_batch();
        }
        let failed = self.core.grid.failed_cluster();
        self.batch.next().filter(|&number| failed.is_none_or(|failed| number < failed))
    }

    fn start(&mut self, number: u64) -> Result<(), Fault> {
        if self.spare.is_empty() {
            self.spare.push(Cluster::new(&self.core, self.rooms)?);
            self.rooms += 1;
        }
        let cluster = self.spare.last_mut().expect("there is one");
        self.core.vector_entry = self.core.grid.code.vector_entry;
        if let Err(fault) = cluster.start(number, &mut self.core) {
            // A GPU's memory is lost after a fault, so a second run, which finds the thread, does no harm.
            if self.core.grid.launch.gpu.is_some()
                && fault.location.is_none()
                && fault.kind != FaultKind::Interrupted
                && self.core.vector_entry.take().is_some()
            {
                cluster.start(number, &mut self.core)?;
            }
            return Err(fault);
        }
        if !cluster.is_finished() {
            self.resident.extend(self.spare.pop());
        }
        Ok(())
    }

    /// Acts on threads that poll for long: they may wait for a later cluster, or in vain.
    fn watch(&mut self, activity: Activity) -> Result<(), Failed> {
        let (grid, has_news) = (self.core.grid, self.core.worker.take_news());
        if activity.returned {
            self.stall.busy = None;
        }
        if activity.returned || has_news {
            self.stall.idle = None;
        }
        let is_only_polling = !(activity.returned || has_news || activity.advanced);
        if !is_only_polling {
            self.stall.hopeless = None;
            self.set_hopeful(true);
        }
        if !activity.spun && !activity.polled {
            return Ok(());
        }
        if let Some(failed) = grid.failed_cluster() {
            let is_over = lasted(&mut self.stall.doomed) > GRACE;
            self.resident.retain(|cluster| cluster.number < failed && !is_over);
        }
        if activity.spun
            && (lasted(&mut self.stall.idle) > IDLE_TIME
                || lasted(&mut self.stall.busy) > BUSY_TIME)
        {
            (self.stall.idle, self.stall.busy) = (None, None);
            self.wanted = self.wanted.max(self.capacity().min(2 * self.resident.len()));
        }
        if is_only_polling {
            self.wait_in_hope(activity)?;
        }
        Ok(())
    }

    fn wait_in_hope(&mut self, activity: Activity) -> Result<(), Failed> {
        let (grid, waited) = (self.core.grid, lasted(&mut self.stall.hopeless));
        if waited > IDLE_TIME {
            for cluster in &mut self.resident {
                cluster.drain(grid).map_err(|fault| (cluster.number, fault))?;
            }
        }
        if grid.launch.gpu.is_some_and(|gpu| waited > gpu.spin_limit) {
            self.set_hopeful(false);
            // Only its own cluster can complete an `mbarrier`.
            if let Some(cluster) = self.resident.first()
                && (!activity.spun || grid.hopeful_workers.load(Relaxed) == 0)
            {
                return Err((cluster.number, cluster.deadlock(grid)));
            }
        }
        if activity.spun {
            std::thread::yield_now();
        }
        Ok(())
    }

    /// This worker's share of the clusters that a GPU holds at once.
    fn capacity(&self) -> usize {
        let grid = self.core.grid;
        let blocks = (THREADS_PER_MULTIPROCESSOR / grid.launch.block.volume())
            .min(BLOCKS_PER_MULTIPROCESSOR)
            * u64::from(MULTIPROCESSORS);
        (blocks / u64::from(grid.registers.cluster_blocks)).div_ceil(grid.workers) as usize
    }

    fn set_hopeful(&mut self, is_hopeful: bool) {
        let workers = &self.core.grid.hopeful_workers;
        match (std::mem::replace(&mut self.is_hopeful, is_hopeful), is_hopeful) {
            (false, true) => drop(workers.fetch_add(1, Relaxed)),
            (true, false) => drop(workers.fetch_sub(1, Relaxed)),
            _ => {}
        }
    }
}
