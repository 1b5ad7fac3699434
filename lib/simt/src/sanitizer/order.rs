//! Happens-before: what each thread of a cluster knows of the others, and how barriers and fences
//! pass that on.
//!
//! An access is stamped with its thread and its cluster's time, which every release advances. A
//! thread knows its own block and its own warp up to a time each, and all else by a [`Clock`]. So a
//! kernel whose barriers are for whole blocks and warps never makes a clock.

use rustc_hash::FxHashMap;

use super::clock::{Clock, Joiner, Time};
use super::shadow::Entry;
use crate::abi::{Access, Scope};
use crate::failure::Caller;
use crate::warp::WARP_SIZE;

/// A thread's number in the launch, or from [`FIRST_AGENT`] on, an agent's. An agent stands for
/// the asynchronous work that one thread has started and that one `mbarrier` or warpgroup awaits.
pub(super) type ThreadId = u32;
pub(super) const FIRST_AGENT: ThreadId = 1 << 31;

/// The stamp of asynchronous work that has not completed. Nobody knows it, not even its thread.
pub(super) const PENDING: Time = Time::MAX;

/// The scopes of strong accesses, in the order of the arrays that have a clock for each.
pub(super) const SCOPES: [Scope; 3] = [Scope::Block, Scope::Cluster, Scope::Grid];

/// How ids are dealt out. Each block has a power of two of them.
#[derive(Clone, Copy)]
pub(super) struct Ids {
    pub(super) block_bits: u32,
    pub(super) cluster_blocks: u32,
}

impl Ids {
    #[inline]
    pub(super) fn block(self, thread: ThreadId) -> u32 {
        thread >> self.block_bits
    }

    #[inline]
    pub(super) fn cluster(self, thread: ThreadId) -> u32 {
        match self.cluster_blocks {
            1 => self.block(thread),
            blocks => self.block(thread) / blocks,
        }
    }

    /// The narrowest scope that holds both threads.
    pub(super) fn distance(self, a: ThreadId, b: ThreadId) -> Scope {
        match () {
            () if self.block(a) == self.block(b) => Scope::Block,
            () if self.cluster(a) == self.cluster(b) => Scope::Cluster,
            () => Scope::Grid,
        }
    }

    /// A clock's keys for a thread, for all of its warp, and for all of its block.
    fn keys(self, thread: ThreadId) -> [u64; 3] {
        let (warp, block) = (thread / WARP_SIZE, self.block(thread));
        [thread.into(), 1 << 32 | u64::from(warp), 2 << 32 | u64::from(block)]
    }

    fn is_in(self, clock: &Clock, entry: Entry) -> bool {
        self.keys(entry.thread).into_iter().any(|key| clock.get(key) >= entry.time)
    }
}

/// What happens before a thread's next access.
#[derive(Clone, Default)]
pub(super) struct Knowledge {
    block: Time,
    warp: Time,
    others: Clock,
    deferred: Option<Box<Deferred>>,
}

/// What takes effect at a later instruction of the thread. The arrays follow [`SCOPES`].
#[derive(Clone, Default)]
struct Deferred {
    /// What it knew at its last releasing fence, which its next strong writes publish.
    released: [Clock; 3],
    /// What its relaxed reads have found, which its next acquiring fence takes in.
    found: [Clock; 3],
    /// Its copies that completed for an `mbarrier`, which it may wait for itself too.
    copies: Clock,
}

impl Knowledge {
    fn deferred(&mut self) -> &mut Deferred {
        self.deferred.get_or_insert_default()
    }

    /// Whether the access happens before the next one of `own`, whose knowledge this is.
    #[inline]
    pub(super) fn covers(&self, ids: Ids, own: ThreadId, entry: Entry) -> bool {
        let apart = entry.thread ^ own;
        if apart >> ids.block_bits == 0
            && (entry.time <= self.block
                || apart < WARP_SIZE
                    && (entry.time <= self.warp || apart == 0 && entry.time != PENDING))
        {
            return true;
        }
        !self.others.is_empty() && ids.is_in(&self.others, entry)
    }
}

/// A place where threads arrive, and others take over what they knew.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Meeting {
    Barrier {
        rank: u32,
        id: u32,
    },
    /// Some lanes of a warp, which all arrive and leave at once.
    Lanes,
    Cluster,
    /// By its address.
    Mbarrier(u64),
    /// Where `wgmma`s complete.
    Warpgroup,
}

#[derive(Default)]
struct Arrivals {
    /// What the open phase has gathered: clocks, and the times of single keys.
    clock: Clock,
    times: Vec<(u64, Time)>,
    /// What the last complete phase hands on.
    complete: Clock,
}

/// The order among one cluster's threads.
pub(super) struct Order {
    ids: Ids,
    /// Its first thread.
    pub(super) first: ThreadId,
    pub(super) time: Time,
    /// When a whole block last met. In a cluster of one, every thread knows all up to then.
    pub(super) last_block_barrier: Time,
    /// When a thread last passed a fence between proxies.
    pub(super) proxy_fence: Time,
    threads: Vec<Knowledge>,
    meetings: FxHashMap<Meeting, Arrivals>,
    joiner: Joiner,
}

impl Order {
    pub(super) fn new(ids: Ids, cluster: u64) -> Self {
        let len = ids.cluster_blocks << ids.block_bits;
        Self {
            ids,
            first: cluster as u32 * len,
            time: 1,
            last_block_barrier: 0,
            proxy_fence: 0,
            threads: vec![Knowledge::default(); len as usize],
            meetings: FxHashMap::default(),
            joiner: Joiner::default(),
        }
    }

    #[inline]
    pub(super) fn id(&self, caller: Caller) -> ThreadId {
        self.first + (caller.rank << self.ids.block_bits) + caller.thread
    }

    #[inline]
    pub(super) fn knowledge(&self, thread: ThreadId) -> &Knowledge {
        &self.threads[(thread - self.first) as usize]
    }

    fn knowledge_mut(&mut self, thread: ThreadId) -> &mut Knowledge {
        &mut self.threads[(thread - self.first) as usize]
    }

    /// Ends the present, and returns it. The sanitiser gives up before time runs out.
    fn tick(&mut self) -> Time {
        let now = self.time;
        self.time = (now + 1).min(PENDING - 1);
        now
    }

    /// What a thread knows besides its clock, up to and with its latest access.
    fn own_times(&mut self, thread: ThreadId) -> [(u64, Time); 3] {
        let ([own, warp, block], now) = (self.ids.keys(thread), self.tick());
        let knowledge = self.knowledge(thread);
        [(own, now), (warp, knowledge.warp), (block, knowledge.block)]
    }

    fn snapshot(&mut self, thread: ThreadId) -> Clock {
        let mut clock = self.knowledge(thread).others.clone();
        self.own_times(thread).into_iter().for_each(|(key, time)| clock.raise(key, time));
        clock
    }

    /// What a strong write publishes within each scope.
    pub(super) fn release(&mut self, thread: ThreadId, access: Access) -> [Clock; 3] {
        let now = access.has(Access::RELEASES).then(|| self.snapshot(thread));
        let deferred = self.knowledge(thread).deferred.as_ref();
        std::array::from_fn(|at| match &now {
            Some(now) if SCOPES[at] <= access.scope() => now.clone(),
            _ => deferred.map(|it| it.released[at].clone()).unwrap_or_default(),
        })
    }

    /// A strong read has found what was published within the scope `SCOPES[at]`.
    pub(super) fn acquire(&mut self, thread: ThreadId, access: Access, at: usize, clock: &Clock) {
        if clock.is_empty() {
            return;
        }
        let knowledge = &mut self.threads[(thread - self.first) as usize];
        match access.has(Access::ACQUIRES) && SCOPES[at] <= access.scope() {
            true => self.joiner.join(&mut knowledge.others, clock),
            false => self.joiner.join(&mut knowledge.deferred().found[at], clock),
        }
    }

    pub(super) fn fence(&mut self, thread: ThreadId, fence: Access) {
        let scopes = fence.scope() as usize;
        if scopes == 0 {
            self.proxy_fence = self.tick();
            return;
        }
        let Knowledge { others, deferred, .. } = self.knowledge_mut(thread);
        if let Some(deferred) = deferred.as_mut().filter(|_| fence.has(Access::ACQUIRES)) {
            deferred.found[..scopes].iter_mut().for_each(|it| others.join(&std::mem::take(it)));
        }
        if fence.has(Access::RELEASES) {
            let now = self.snapshot(thread);
            self.knowledge_mut(thread).deferred().released[..scopes].fill(now);
        }
    }

    /// A barrier for a whole block. It also passes on the accesses of threads that have returned.
    pub(super) fn unite_block(&mut self, rank: u32) {
        let (first, now) = ((rank << self.ids.block_bits) as usize, self.tick());
        let threads = &mut self.threads[first..first + (1 << self.ids.block_bits)];
        share_clocks(threads, &mut self.joiner);
        threads.iter_mut().for_each(|thread| thread.block = now);
        self.last_block_barrier = now;
    }

    /// The same for the whole warp that starts with this thread.
    pub(super) fn unite_warp(&mut self, first: ThreadId) {
        let (first, now) = ((first - self.first) as usize, self.tick());
        let lanes = &mut self.threads[first..first + WARP_SIZE as usize];
        share_clocks(lanes, &mut self.joiner);
        lanes.iter_mut().for_each(|lane| lane.warp = now);
    }

    /// A relaxed arrival hands on only what an earlier fence has released.
    pub(super) fn arrive(&mut self, meeting: Meeting, thread: ThreadId, is_relaxed: bool) {
        let times = (!is_relaxed).then(|| self.own_times(thread));
        let knowledge = &self.threads[(thread - self.first) as usize];
        let arrivals = self.meetings.entry(meeting).or_default();
        arrivals.times.extend(times.into_iter().flatten().filter(|&(_, time)| time != 0));
        let fenced = knowledge.deferred.as_ref().map(|it| &it.released[0]);
        if let Some(clock) = if is_relaxed { fenced } else { Some(&knowledge.others) } {
            self.joiner.join(&mut arrivals.clock, clock);
        }
    }

    /// An agent's work so far belongs to the meeting's open phase.
    pub(super) fn arrive_agent(&mut self, meeting: Meeting, agent: ThreadId, issuer: ThreadId) {
        let now = self.tick();
        self.meetings.entry(meeting).or_default().times.push((agent.into(), now));
        self.knowledge_mut(issuer).deferred().copies.raise(agent.into(), now);
    }

    /// A thread waits for its own `cp.async`s.
    pub(super) fn await_copies(&mut self, thread: ThreadId) {
        if let Knowledge { others, deferred: Some(deferred), .. } = self.knowledge_mut(thread) {
            others.join(&std::mem::take(&mut deferred.copies));
        }
    }

    pub(super) fn complete_phase(&mut self, meeting: Meeting) {
        let Some(arrivals) = self.meetings.get_mut(&meeting) else { return };
        let mut clock = std::mem::take(&mut arrivals.clock);
        // An `mbarrier`'s arrivals are all updates of one word, so a wait acquires the earlier ones too.
        if let Meeting::Mbarrier(_) = meeting {
            clock.join(&arrivals.complete);
        }
        arrivals.times.drain(..).for_each(|(key, time)| clock.raise(key, time));
        arrivals.complete = clock;
    }

    pub(super) fn leave(&mut self, meeting: Meeting, thread: ThreadId, is_relaxed: bool) {
        let Some(clock) = self.meetings.get(&meeting).map(|it| it.complete.clone()) else { return };
        let access = if is_relaxed { Access::READS } else { Access::ACQUIRES };
        self.acquire(thread, access.in_scope(Scope::Block), 0, &clock);
    }

    pub(super) fn forget(&mut self, meeting: Meeting) {
        self.meetings.remove(&meeting);
    }

    /// Tests whether another block's access happens before a block's last thread returns.
    pub(super) fn before_end_of(&mut self, rank: u32) -> impl Fn(Entry) -> bool + use<> {
        self.unite_block(rank);
        let (ids, first) = (self.ids, (rank << self.ids.block_bits) as usize);
        let clock = self.threads[first].others.clone();
        move |entry| ids.is_in(&clock, entry)
    }
}

fn share_clocks(threads: &mut [Knowledge], joiner: &mut Joiner) {
    let mut all = Clock::default();
    threads.iter().for_each(|thread| joiner.join(&mut all, &thread.others));
    if !all.is_empty() {
        threads.iter_mut().for_each(|thread| thread.others.clone_from(&all));
    }
}
