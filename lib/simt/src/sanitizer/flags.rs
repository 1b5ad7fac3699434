//! What atomic writes have published at each address, for the reads that find them.
//!
//! A release is published within each scope that it has, and a read looks in those that it shares
//! with the writer. An update continues what was there, as PTX's release sequences do, and a store
//! replaces it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::clock::Clock;
use super::order::{Ids, Order, ThreadId};
use super::shadow::Entry;
use crate::abi::Access;

/// About what one address costs, with its clocks.
const FLAG_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Flags {
    /// By the address of the word, since a narrow atomic may be an update of all of it.
    words: FxHashMap<u64, Flag>,
    /// The clusters that have started and not finished.
    pub(super) running: FxHashSet<u32>,
}

#[derive(Default)]
struct Flag {
    published: FxHashMap<Audience, Clock>,
    last_writer: ThreadId,
    /// The reads that have seen the last write, by their threads.
    observers: FxHashMap<ThreadId, Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Audience {
    Block(u32),
    Cluster(u32),
    Grid,
}

/// A thread's audiences, with their positions among the scopes.
fn audiences(ids: Ids, thread: ThreadId) -> impl Iterator<Item = (usize, Audience)> {
    let cluster = (ids.cluster_blocks > 1).then(|| (1, Audience::Cluster(ids.cluster(thread))));
    [(0, Audience::Block(ids.block(thread))), (2, Audience::Grid)].into_iter().chain(cluster)
}

impl Flags {
    pub(super) fn bytes(&self) -> usize {
        self.words.len() * FLAG_BYTES
    }

    /// A plain write has replaced the value, and with it what was published.
    pub(super) fn forget(&mut self, address: u64) {
        if !self.words.is_empty() {
            self.words.remove(&(address & !3));
        }
    }

    pub(super) fn read(&self, address: u64, own: Entry, ids: Ids, order: &mut Order) {
        let Some(flag) = self.words.get(&(address & !3)) else { return };
        for (at, audience) in audiences(ids, own.thread) {
            if let Some(clock) = flag.published.get(&audience) {
                order.acquire(own.thread, own.access(), at, clock);
            }
        }
    }

    pub(super) fn observe(&mut self, address: u64, read: Entry) {
        self.words.entry(address & !3).or_default().observers.entry(read.thread).or_insert(read);
    }

    /// Whether a read that saw the last write happens before the thread's next access.
    pub(super) fn has_observer(
        &self,
        address: u64,
        own: ThreadId,
        ids: Ids,
        order: &Order,
    ) -> bool {
        self.words.get(&(address & !3)).is_some_and(|flag| {
            let is_known = |&read: &Entry| order.knowledge(own).covers(ids, own, read);
            flag.observers.contains_key(&own) || flag.observers.values().any(is_known)
        })
    }

    pub(super) fn write(
        &mut self,
        address: u64,
        len: u64,
        own: Entry,
        ids: Ids,
        order: &mut Order,
    ) {
        let (clocks, word) = (order.release(own.thread, own.access()), address & !3);
        if clocks[0].is_empty() && !self.words.contains_key(&word) {
            return;
        }
        let flag = self.words.entry(word).or_default();
        let continues =
            own.access().has(Access::READS) || len < 4 || flag.last_writer == own.thread;
        if !continues {
            flag.published.clear();
        }
        flag.last_writer = own.thread;
        flag.observers.clear();
        for (at, audience) in audiences(ids, own.thread).filter(|it| !clocks[it.0].is_empty()) {
            flag.published.entry(audience).or_default().join(&clocks[at]);
        }
        if flag.published.len() > 4 * self.running.len() * ids.cluster_blocks as usize + 8 {
            flag.published.retain(|audience, _| match *audience {
                Audience::Block(block) => self.running.contains(&(block / ids.cluster_blocks)),
                Audience::Cluster(cluster) => self.running.contains(&cluster),
                Audience::Grid => true,
            });
        }
    }
}
