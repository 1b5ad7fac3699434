//! What the scheduler tells the sanitiser of barriers, fences and asynchronous work.

use super::Sanitizer;
use super::order::{FIRST_AGENT, Meeting, ThreadId};
use super::shadow::Entry;
use crate::abi::Access;
use crate::failure::Caller;
use crate::warp::WARP_SIZE;

impl Sanitizer {
    fn id(&self, rank: u32, thread: u32) -> ThreadId {
        self.room.order.id(Caller { rank, thread, site: 0 })
    }

    pub(crate) fn fence(&mut self, caller: Caller, fence: Access) {
        self.room.order.fence(self.room.order.id(caller), fence);
    }

    pub(crate) fn block_barrier(&mut self, rank: u32) {
        self.room.order.unite_block(rank);
    }

    /// Of the lanes in `mask`, in the warp of this thread.
    pub(crate) fn warp_barrier(&mut self, rank: u32, thread: u32, mask: u32) {
        let first = thread / WARP_SIZE * WARP_SIZE;
        let lanes = (self.block_threads - first).min(WARP_SIZE);
        if mask.trailing_ones() >= lanes {
            return self.room.order.unite_warp(self.id(rank, first));
        }
        let members = (0..lanes).filter(|lane| mask >> lane & 1 == 1).map(|lane| first + lane);
        members.clone().for_each(|thread| self.arrive(Meeting::Lanes, rank, thread, false));
        self.complete_phase(Meeting::Lanes);
        members.for_each(|thread| self.leave(Meeting::Lanes, rank, thread, false));
    }

    pub(crate) fn arrive(&mut self, meeting: Meeting, rank: u32, thread: u32, is_relaxed: bool) {
        let id = self.id(rank, thread);
        self.room.order.arrive(meeting, id, is_relaxed);
    }

    pub(crate) fn complete_phase(&mut self, meeting: Meeting) {
        self.room.order.complete_phase(meeting);
    }

    /// The thread goes on from the meeting's last complete phase.
    pub(crate) fn leave(&mut self, meeting: Meeting, rank: u32, thread: u32, is_relaxed: bool) {
        self.room.order.leave(meeting, self.id(rank, thread), is_relaxed);
    }

    /// The meeting starts anew.
    pub(crate) fn forget(&mut self, meeting: Meeting) {
        self.room.order.forget(meeting);
    }

    /// `phase` counts the thread's arrivals at the cluster's barrier, from 1.
    pub(crate) fn arrive_at_cluster(
        &mut self,
        rank: u32,
        thread: u32,
        phase: u64,
        is_relaxed: bool,
    ) {
        self.room.cluster_arrivals.insert(self.id(rank, thread), phase);
        self.arrive(Meeting::Cluster, rank, thread, is_relaxed);
    }

    pub(crate) fn leave_cluster(&mut self, rank: u32, thread: u32, phase: u64) {
        if self.room.cluster_phase < phase {
            self.room.cluster_phase = phase;
            self.room.remote.clear();
            // A thread that has returned counts as there.
            for rank in 0..self.ids.cluster_blocks {
                for thread in 0..self.block_threads {
                    if self.room.cluster_arrivals.get(&self.id(rank, thread)) < Some(&phase) {
                        self.arrive(Meeting::Cluster, rank, thread, false);
                    }
                }
            }
            self.complete_phase(Meeting::Cluster);
        }
        self.leave(Meeting::Cluster, rank, thread, false);
    }

    /// An asynchronous access is over. Whoever waits at `meeting` learns so after [`Self::signal`],
    /// and without one, the thread that started it does.
    pub(crate) fn complete(
        &mut self,
        caller: Caller,
        (address, len): (u64, usize),
        access: Access,
        meeting: Option<Meeting>,
    ) {
        let Some(region) = self.regions.find(caller.site, address, len as u64) else { return };
        let issuer = self.room.order.id(caller);
        let agent = meeting.map_or(issuer, |meeting| self.agent(meeting, issuer));
        let done = Entry::new(agent, self.room.order.time, caller.site, access);
        self.regions.all[region].shadow.complete(address, len as u64, issuer, done);
    }

    /// Adds the thread's completed work to the meeting's open phase.
    pub(crate) fn signal(&mut self, meeting: Meeting, caller: Caller) {
        let issuer = self.room.order.id(caller);
        let agent = self.agent(meeting, issuer);
        self.room.order.arrive_agent(meeting, agent, issuer);
    }

    pub(crate) fn await_copies(&mut self, caller: Caller) {
        self.room.order.await_copies(self.room.order.id(caller));
    }

    fn agent(&mut self, meeting: Meeting, issuer: ThreadId) -> ThreadId {
        *self.room.agents.entry((meeting, issuer)).or_insert_with(|| {
            self.issuers.push(issuer);
            self.usage.cells += size_of::<ThreadId>();
            FIRST_AGENT + self.issuers.len() as u32 - 1
        })
    }
}
