//! Counts what a GPU's warps would do, from threads that run one after another.
//!
//! Each lane leaves a trace of its steps and accesses, and a warp's traces are then replayed
//! together. Steps are numbered so that a loop's come before whatever follows it, and the lanes at
//! the lowest step go first. So lanes part at a branch and meet again where its paths do.

mod counts;

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

pub use counts::Counts;

use crate::Launch;
use crate::abi::{Access, Code, Operation, Step};
use crate::failure::Caller;
use crate::warp::WARP_SIZE;

/// A thread gives way after this many steps, so that the other lanes' traces catch up.
const STEPS_IN_TURN: u32 = 1 << 10;
/// A lane whose trace grows longer than this no longer waits for the others.
const MAX_TRACE: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Event {
    site: u32,
    /// Empty for a step.
    access: Access,
    is_shared: bool,
    len: u32,
    address: u64,
}

#[derive(Default)]
struct Lane {
    trace: VecDeque<Event>,
    /// The calls that it is inside, as far as the replay has got.
    depth: u32,
    steps: u32,
    has_returned: bool,
}

struct Room {
    shared_window: Range<u64>,
    /// By rank, and then by thread.
    lanes: Vec<Lane>,
}

pub(crate) struct Profiler {
    block_threads: usize,
    cluster_threads: usize,
    /// By site, as are the counts.
    steps: Vec<Option<Step>>,
    pub(crate) counts: Vec<Counts>,
    rooms: Vec<Room>,
    current: usize,
}

impl Profiler {
    pub(crate) fn new(code: &Code, launch: &Launch) -> Self {
        let step =
            |operation| if let Operation::Step(step) = operation { Some(step) } else { None };
        let block_threads = launch.block.volume() as usize;
        Self {
            block_threads,
            cluster_threads: block_threads * launch.cluster_size().volume() as usize,
            steps: code.sites.iter().map(|site| step(site.operation)).collect(),
            counts: vec![Counts::default(); code.sites.len()],
            rooms: Vec::new(),
            current: 0,
        }
    }

    /// Makes the next room, for clusters whose shared memory is among these addresses.
    pub(crate) fn add_room(&mut self, shared_window: Range<u64>) {
        let lanes = (0..self.cluster_threads).map(|_| Lane::default()).collect();
        self.rooms.push(Room { shared_window, lanes });
    }

    /// All that follows is about the cluster in this room.
    pub(crate) fn enter(&mut self, room: usize) {
        self.current = room;
    }

    fn lane(&mut self, caller: Caller) -> &mut Lane {
        let at = caller.rank as usize * self.block_threads + caller.thread as usize;
        &mut self.rooms[self.current].lanes[at]
    }

    /// Returns whether the thread should give way.
    pub(crate) fn step(&mut self, caller: Caller) -> bool {
        let (site, access, lane) = (caller.site, Access::default(), self.lane(caller));
        lane.trace.push_back(Event { site, access, is_shared: false, len: 0, address: 0 });
        lane.steps = (lane.steps + 1) % STEPS_IN_TURN;
        lane.steps == 0
    }

    /// One lane's part of an access by its warp.
    #[inline(never)]
    pub(crate) fn access(&mut self, caller: Caller, address: u64, len: u64, access: Access) {
        if len != 0 && !access.has(Access::UNCOUNTED) {
            let is_shared = self.rooms[self.current].shared_window.contains(&address);
            let event = Event { site: caller.site, access, is_shared, len: len as u32, address };
            self.lane(caller).trace.push_back(event);
        }
    }

    /// All the bytes of one access by a matrix instruction or a bulk copy.
    pub(crate) fn whole_access(
        &mut self,
        site: u32,
        parts: impl Iterator<Item = (u64, usize)>,
        access: Access,
    ) {
        let mut parts = Vec::from_iter(parts.map(|(start, len)| start..start + len as u64));
        let (Some(first), counts) = (parts.first(), &mut self.counts[site as usize]) else {
            return;
        };
        if !self.rooms[self.current].shared_window.contains(&first.start) {
            counts.add_global(&mut parts, access);
        } else if !access.has(Access::ASYNC) {
            let bytes: u64 = parts.iter().map(|part| part.end - part.start).sum();
            counts.add_shared(&mut parts, counts::least_passes(bytes.div_ceil(WARP_SIZE.into())));
        }
    }

    /// Replays what it can of a block, in which only these threads have not returned.
    pub(crate) fn replay(&mut self, rank: u32, running: impl Iterator<Item = u32>) {
        let first = rank as usize * self.block_threads;
        let lanes = &mut self.rooms[self.current].lanes[first..first + self.block_threads];
        lanes.iter_mut().for_each(|lane| lane.has_returned = true);
        running.for_each(|thread| lanes[thread as usize].has_returned = false);
        for warp in lanes.chunks_mut(WARP_SIZE as usize) {
            while replay_one(warp, &self.steps, &mut self.counts).is_some() {}
            for lane in warp.iter_mut().filter(|lane| lane.has_returned && lane.trace.is_empty()) {
                (lane.depth, lane.steps) = (0, 0);
            }
        }
    }
}

/// Lets the lanes whose turn it is take their next event, if it is known which those are.
fn replay_one(warp: &mut [Lane], steps: &[Option<Step>], counts: &mut [Counts]) -> Option<()> {
    // An access belongs to the step before it, so it goes ahead of any other step.
    let turn = |lane: &Lane| {
        let event = lane.trace.front()?;
        let step = steps[event.site as usize].filter(|_| event.len == 0);
        let depth = lane.depth + u32::from(step == Some(Step::Enter));
        Some((step.is_some(), Reverse(depth), event.site, event.is_shared, event.access.0))
    };
    let next = match warp.iter().find(|lane| lane.trace.len() > MAX_TRACE) {
        Some(lane) => warp.iter().filter_map(turn).min().filter(|it| !it.0).or(turn(lane)),
        None if warp.iter().any(|lane| lane.trace.is_empty() && !lane.has_returned) => None,
        None => warp.iter().filter_map(turn).min(),
    }?;
    let (slots, mut len) = (warp.len() as u64, 0);
    let mut parts: [Range<u64>; WARP_SIZE as usize] = Default::default();
    let (is_step, _, site, is_shared, access) = next;
    let step = steps[site as usize].filter(|_| is_step);
    for lane in warp.iter_mut().filter(|lane| turn(lane) == Some(next)) {
        let event = lane.trace.pop_front()?;
        parts[len] = event.address..event.address + u64::from(event.len);
        len += 1;
        match step {
            Some(Step::Enter) => lane.depth += 1,
            Some(Step::Leave) => lane.depth -= 1,
            _ => {}
        }
    }
    let (counts, parts, access) = (&mut counts[site as usize], &mut parts[..len], Access(access));
    match step {
        Some(Step::Instructions(count)) => {
            counts.warp_instructions += u64::from(count);
            counts.thread_instructions += u64::from(count) * len as u64;
            counts.lane_slots += u64::from(count) * slots;
        }
        Some(_) => {}
        None if is_shared => {
            let least = counts::least_passes(parts[0].end - parts[0].start);
            counts.add_shared(parts, least);
        }
        None => counts.add_global(parts, access),
    }
    Some(())
}
