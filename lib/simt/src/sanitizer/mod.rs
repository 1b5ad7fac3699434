//! Finds races, reads of uninitialised memory, and accesses that are out of bounds or misaligned.
//!
//! Instrumented code shows it each access before making it, and the scheduler shows it barriers and
//! asynchronous work. Two accesses race if one writes, neither happens before the other, and they are
//! not atomic with each other, as in PTX's memory model. The order in which they ran is no part of that.

mod clock;
mod findings;
mod flags;
mod order;
mod quick;
mod regions;
mod shadow;
mod synchronisation;

use std::ops::Range;

use findings::{Finding, Findings, Mistake};
use flags::Flags;
pub(crate) use order::Meeting;
use order::{FIRST_AGENT, Ids, Order, PENDING, ThreadId};
pub use regions::with_shared_gap;
use regions::{Kind, Regions};
use rustc_hash::FxHashMap;
use shadow::{Entry, Usage, Visit};

use crate::abi::{Access, Code, Operation, Scope, WarpOperation};
use crate::failure::Caller;
use crate::records::source_name;
use crate::warp::WARP_SIZE;
use crate::{Fault, FaultKind, Launch, Settings};

pub(crate) struct Sanitizer {
    ids: Ids,
    block_threads: u32,
    fine_sync: Scope,
    /// The running cluster's room is in `room`, and its place here holds a spare.
    rooms: Vec<Room>,
    room: Room,
    current: usize,
    regions: Regions,
    /// A block's shared variables, by their offsets.
    shared: Vec<(Range<u64>, String)>,
    flags: Flags,
    /// The thread that each agent works for.
    issuers: Vec<ThreadId>,
    usage: Usage,
    max_bytes: usize,
    conflicts: Vec<(Entry, u64)>,
    findings: Findings,
    windows: quick::Windows,
}

/// What belongs to a cluster while it runs.
struct Room {
    order: Order,
    /// The regions of its shared memory.
    shared: Range<usize>,
    agents: FxHashMap<(Meeting, ThreadId), ThreadId>,
    /// Each thread's last access to each other block's memory since the cluster's barrier.
    remote: FxHashMap<(u32, ThreadId), Finding>,
    /// How often that barrier has opened, and the last phase at which each thread arrived.
    cluster_phase: u64,
    cluster_arrivals: FxHashMap<ThreadId, u64>,
}

impl Room {
    fn new(ids: Ids, cluster: u64, shared: Range<usize>) -> Self {
        let (agents, remote, cluster_arrivals) = Default::default();
        let order = Order::new(ids, cluster);
        Self { order, shared, agents, remote, cluster_phase: 0, cluster_arrivals }
    }
}

impl Sanitizer {
    pub(crate) fn new(code: &Code, launch: &Launch) -> Result<Self, Fault> {
        let block_threads = launch.block.volume() as u32;
        let block_bits = block_threads.max(WARP_SIZE).next_power_of_two().ilog2();
        if launch.grid.volume() > (FIRST_AGENT >> block_bits).into() {
            let most = FIRST_AGENT >> block_bits;
            let report = format!("error: the sanitiser follows at most {most} blocks of this size");
            return Err(Fault::unplaced(FaultKind::Resources, report));
        }
        let ids = Ids { block_bits, cluster_blocks: launch.cluster_size().volume() as u32 };
        let pointers = launch.pointers.iter().map(|it| (it.address, it.name.clone()));
        let mut regions = Regions::new(code.sites.len(), pointers.collect());
        for pointer in launch.pointers {
            if let Some(len) = pointer.host_bytes {
                let name = regions::buffer_name(&pointer.name);
                regions.add(pointer.address, len as u64, name, Kind::Host);
            }
        }
        let variables = code.shared_variables.iter().map(|it| {
            let name = format!("the shared variable `{}`", source_name(&it.name).escape_debug());
            (it.offset as u64..(it.offset + it.bytes) as u64, name)
        });
        let start = code.static_shared_bytes as u64;
        let dynamic =
            (start..start + u64::from(launch.shared_bytes), "dynamic shared memory".into());
        Ok(Self {
            ids,
            block_threads,
            fine_sync: code
                .sites
                .iter()
                .map(|it| reach(it.operation))
                .fold(Scope::Weak, Scope::max),
            rooms: Vec::new(),
            room: Room::new(ids, 0, 0..0),
            current: 0,
            regions,
            shared: variables.chain(code.has_dynamic_shared.then_some(dynamic)).collect(),
            flags: Flags::default(),
            issuers: Vec::new(),
            usage: Usage::default(),
            max_bytes: Settings::get().sanitizer_bytes.unwrap_or_else(|| available_bytes() / 2),
            conflicts: Vec::new(),
            findings: Findings::default(),
            windows: quick::Windows::default(),
        })
    }

    /// Notes a static of the program, which is in the host's memory.
    pub(crate) fn add_static(&mut self, address: u64, len: u64, symbol: &str) {
        let name = format!("the static `{}`", source_name(symbol).escape_debug());
        self.regions.add(address, len, name, Kind::Host);
    }

    /// Makes the next room, for clusters whose blocks have their shared memory at these addresses.
    pub(crate) fn add_room(&mut self, blocks: impl Iterator<Item = u64>) {
        let first = self.regions.all.len();
        for (rank, start) in (0..).zip(blocks) {
            for (offsets, name) in &self.shared {
                let len = offsets.end - offsets.start;
                self.regions.add(start + offsets.start, len, name.clone(), Kind::Shared(rank));
            }
        }
        self.rooms.push(Room::new(self.ids, 0, first..self.regions.all.len()));
        if self.rooms.len() == 1 {
            std::mem::swap(&mut self.room, &mut self.rooms[0]);
        }
    }

    /// All that follows is about the cluster in this room.
    pub(crate) fn enter(&mut self, room: usize) {
        for at in [std::mem::replace(&mut self.current, room), room] {
            std::mem::swap(&mut self.room, &mut self.rooms[at]);
        }
    }

    pub(crate) fn start_cluster(&mut self, number: u64) {
        self.room = Room::new(self.ids, number, self.room.shared.clone());
        self.flags.running.insert(number as u32);
    }

    pub(crate) fn finish_cluster(&mut self) {
        let mut remote = Vec::from_iter(self.room.remote.drain());
        remote.sort_by_key(|(key, _)| *key);
        let mut tests = FxHashMap::default();
        for ((rank, _), finding) in remote {
            if !tests.entry(rank).or_insert_with(|| self.room.order.before_end_of(rank))(
                finding.entry,
            ) {
                self.findings.add(finding);
            }
        }
        let shared = &mut self.regions.all[self.room.shared.clone()];
        shared.iter_mut().for_each(|region| region.shadow.clear(&mut self.usage));
        self.flags.running.remove(&self.ids.cluster(self.room.order.first));
    }

    /// Checks an access that is about to be made. It is false if the launch must stop instead.
    pub(crate) fn access(
        &mut self,
        caller: Caller,
        address: u64,
        len: u64,
        access: Access,
    ) -> bool {
        if len == 0 {
            return true;
        }
        let time = if access.has(Access::ASYNC) { PENDING } else { self.room.order.time };
        let entry = Entry::new(self.room.order.id(caller), time, caller.site, access);
        // Of a widened access, only some byte need be there.
        let len = if access.has(Access::WIDENED) { 1 } else { len };
        let region = self.regions.find(caller.site, address, len);
        let (Some(number), true) = (region, address & (access.alignment() - 1) == 0) else {
            return !self.reject(caller, address, len, access);
        };
        if access.is_strong() {
            self.access_strongly(entry, number, address, len, access);
        } else {
            self.visit(entry, number, address, len, access, false);
            if !entry.writes() {
                self.open_window(caller.site, number, address);
            }
        }
        if self.usage.cells + self.flags.bytes() > self.max_bytes || time == PENDING - 1 {
            self.find(Mistake::TooLarge, entry, address, len, None);
            return false;
        }
        true
    }

    /// Whether these bytes are at an address, and in bounds.
    pub(crate) fn holds(&mut self, site: u32, address: u64, bytes: &[u8]) -> bool {
        // SAFETY: a region's memory is mapped until it is freed.
        let found = || unsafe { std::slice::from_raw_parts(address as *const u8, bytes.len()) };
        self.regions.find(site, address, bytes.len() as u64).is_some() && found() == bytes
    }

    /// To free a block from `malloc` is to write all of it.
    pub(crate) fn free(&mut self, caller: Caller, address: u64) {
        if let Some(region) = self.regions.find(caller.site, address, 1) {
            let regions::Region { start, len, .. } = self.regions.all[region];
            self.access(caller, start, len, Access::WRITES);
            self.usage.moves += 1;
        }
    }

    /// Notes what is wrong with an access that cannot be made, and returns whether anything is.
    #[cold]
    pub(crate) fn reject(
        &mut self,
        caller: Caller,
        address: u64,
        len: u64,
        access: Access,
    ) -> bool {
        let entry = Entry::new(self.room.order.id(caller), 1, caller.site, access);
        let region = self.regions.find(caller.site, address, len);
        let mistake = match region {
            _ if !address.is_multiple_of(access.alignment()) => {
                Mistake::Misaligned(access.alignment())
            }
            None => Mistake::OutOfBounds,
            Some(_) => return false,
        };
        let region = region.or_else(|| self.regions.nearest(address));
        self.find(mistake, entry, address, len, region);
        true
    }

    #[inline(never)]
    fn access_strongly(
        &mut self,
        entry: Entry,
        region: usize,
        address: u64,
        len: u64,
        access: Access,
    ) {
        let (ids, Self { regions, flags, room, .. }) = (self.ids, &mut *self);
        let own = &regions.all[region];
        if len >= 4 && !own.shadow.last_write(address).is_strong() {
            flags.forget(address);
        }
        // What an acquiring read finds is ordered before the access itself.
        if access.has(Access::READS | Access::OBSERVES)
            || access.has(Access::READS | Access::ACQUIRES)
        {
            flags.read(address, entry, ids, &mut room.order);
        }
        let writes = access.has(Access::WRITES);
        let follows_observer =
            writes && flags.has_observer(address, entry.thread, ids, &room.order);
        let meets_write = !access.has(Access::WIDENED)
            && self.visit(entry, region, address, len, access, follows_observer);
        if writes {
            self.flags.write(address, len, entry, ids, &mut self.room.order);
        } else if meets_write {
            self.flags.observe(address, entry);
        }
    }

    /// Returns whether the access is atomic with a write that does not happen before it.
    #[inline]
    fn visit(
        &mut self,
        entry: Entry,
        number: usize,
        address: u64,
        len: u64,
        access: Access,
        follows_observer: bool,
    ) -> bool {
        let (region, mut visit) = self.prepare(entry, number);
        visit.follows_observer = follows_observer;
        region.shadow.access(address, len, &mut visit);
        let Visit { last_write, meets_strong_write, .. } = visit;
        let is_usual = match &region.kind {
            Kind::Host | Kind::Device(_) => region.is_all_written(),
            Kind::Shared(_) => {
                (last_write.exists() || !access.has(Access::READS))
                    && self.ids.cluster_blocks == 1
                    && !access.has(Access::PROXY)
            }
        };
        if !is_usual {
            let finding = |mistake| Finding { mistake, entry, address, len, region: Some(number) };
            self.check_further(finding, number, access, last_write);
        }
        if !self.conflicts.is_empty() {
            self.note_races(entry, number, access);
        }
        meets_strong_write
    }

    #[inline]
    fn prepare(&mut self, entry: Entry, region: usize) -> (&mut regions::Region, Visit<'_>) {
        let visit = Visit {
            entry,
            ids: self.ids,
            knowledge: self.room.order.knowledge(entry.thread),
            issuers: &self.issuers,
            fine_sync: self.fine_sync,
            follows_observer: false,
            usage: &mut self.usage,
            conflicts: &mut self.conflicts,
            last_write: Entry::default(),
            meets_strong_write: false,
        };
        (&mut self.regions.all[region], visit)
    }

    /// The checks that most accesses do not need: initialisation, proxies, and another block's memory.
    #[inline(never)]
    fn check_further(
        &mut self,
        finding: impl Fn(Mistake) -> Finding,
        region: usize,
        access: Access,
        last_write: Entry,
    ) {
        let Finding { entry, address, len, .. } = finding(Mistake::Uninitialised);
        let region = &self.regions.all[region];
        let (offset, reach) = (address - region.start, access.reach());
        if access.has(Access::READS) && !last_write.exists() {
            // An update has marked its shadow by now.
            let is_own_mark = entry.writes() && matches!(region.kind, Kind::Shared(_));
            if is_own_mark
                || !region.is_any_written(offset.saturating_sub(reach)..offset + len + reach)
            {
                self.findings.add(finding(Mistake::Uninitialised));
            }
        }
        match region.kind {
            Kind::Device(ref record) if entry.writes() => record.mark_written(offset..offset + len),
            Kind::Shared(_) if access.has(Access::PROXY) => {
                let is_generic = !last_write.access().has(Access::ASYNC);
                let is_unfenced = is_generic && last_write.time > self.room.order.proxy_fence;
                if is_unfenced && !entry.writes() && self.conflicts.is_empty() {
                    self.findings.add(finding(Mistake::Unfenced(last_write)));
                }
            }
            Kind::Shared(rank)
                if rank != self.ids.block(entry.thread) % self.ids.cluster_blocks
                    && !access.is_strong()
                    && !access.has(Access::ASYNC) =>
            {
                self.room.remote.insert((rank, entry.thread), finding(Mistake::OutlivesBlock));
            }
            _ => {}
        }
    }

    #[cold]
    fn note_races(&mut self, entry: Entry, region: usize, access: Access) {
        let mut conflicts = std::mem::take(&mut self.conflicts);
        for (other, address) in conflicts.drain(..) {
            let is_observed = other.writes()
                && other.is_strong()
                && self.flags.has_observer(address, entry.thread, self.ids, &self.room.order);
            let is_repeated = access.has(Access::REPEATS) && other.access() == entry.access();
            if !is_observed && !is_repeated {
                self.find(Mistake::Race(other), entry, address, 1, Some(region));
            }
        }
        self.conflicts = conflicts;
    }

    fn find(
        &mut self,
        mistake: Mistake,
        entry: Entry,
        address: u64,
        len: u64,
        region: Option<usize>,
    ) {
        self.findings.add(Finding { mistake, entry, address, len, region });
    }
}

/// How far an operation can order some threads and not others.
fn reach(operation: Operation) -> Scope {
    match operation {
        Operation::Release => Scope::Grid,
        Operation::ClusterArrive { .. } => Scope::Cluster,
        Operation::Unit(operation) => operation.ordering_reach(),
        Operation::Warp(WarpOperation::Barrier) | Operation::Barrier { is_counted: true, .. } => {
            Scope::Block
        }
        _ => Scope::Weak,
    }
}

/// The machine's memory, or the container's if that is less.
fn available_bytes() -> usize {
    // SAFETY: these calls take no memory.
    let machine =
        unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
    container.trim().parse().unwrap_or(usize::MAX).min(machine as usize)
}
