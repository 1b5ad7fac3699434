//! The accesses that a later one may race with, for each byte of a region.
//!
//! A cell holds its last write, and the other accesses that nothing has superseded. In a kernel with
//! only whole-block barriers, two of those stand for all: a later write is ordered after every reader
//! or races with one of the two. Finer synchronisation can order some readers and not others, so
//! there the rest are kept in a *crowd*. Dropping an entry can hide a race, but never makes one up.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::clock::Time;
use super::order::{FIRST_AGENT, Ids, Knowledge, PENDING, ThreadId};
use crate::abi::{Access, Scope};

pub(super) const CHUNK_BYTES: u64 = 1024;
/// A chunk's cells are as wide as its narrowest access, and at most this.
const MAX_CELL_BYTES: u64 = 16;
/// Twice the threads of a block.
const MAX_CROWD: usize = 2048;
/// Past this, no crowd grows.
const MAX_CROWD_BYTES: usize = 64 << 20;

/// One access. With a time of 0 it is none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Entry {
    pub(super) thread: ThreadId,
    pub(super) time: Time,
    /// The site, over the low byte of the [`Access`].
    tag: u32,
}

impl Entry {
    #[inline]
    pub(super) fn new(thread: ThreadId, time: Time, site: u32, access: Access) -> Self {
        Self { thread, time, tag: site << 8 | access.0 & 0xff }
    }

    #[inline]
    pub(super) fn exists(self) -> bool {
        self.time != 0
    }

    pub(super) fn site(self) -> u32 {
        self.tag >> 8
    }

    #[inline]
    pub(super) fn access(self) -> Access {
        Access(self.tag & 0xff)
    }

    #[inline]
    pub(super) fn writes(self) -> bool {
        self.access().has(Access::WRITES)
    }

    #[inline]
    pub(super) fn is_strong(self) -> bool {
        self.access().is_strong()
    }
}

/// The memory that all shadows take.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) cells: usize,
    pub(super) crowds: usize,
    /// Counts the times that a plane of writes has come, or any plane has gone.
    pub(super) moves: u64,
}

/// An access on its way through the cells that it covers.
pub(super) struct Visit<'a> {
    pub(super) entry: Entry,
    pub(super) ids: Ids,
    pub(super) knowledge: &'a Knowledge,
    /// The thread that each agent works for.
    pub(super) issuers: &'a [ThreadId],
    /// How far the kernel's synchronisation reaches, other than by whole-block barriers.
    pub(super) fine_sync: Scope,
    /// Whether a read that saw the last strong write happens before this access.
    pub(super) follows_observer: bool,
    pub(super) usage: &'a mut Usage,
    /// Gets each access that this one is not ordered with, and the address of its cell.
    pub(super) conflicts: &'a mut Vec<(Entry, u64)>,
    /// The last write to any of the bytes.
    pub(super) last_write: Entry,
    /// Whether it is atomic with a write that does not happen before it.
    pub(super) meets_strong_write: bool,
}

impl Visit<'_> {
    #[inline]
    fn follows(&self, other: Entry) -> bool {
        self.knowledge.covers(self.ids, self.entry.thread, other)
    }

    #[inline]
    fn issuer(&self, entry: Entry) -> ThreadId {
        let agent = entry.thread.checked_sub(FIRST_AGENT);
        agent.map_or(entry.thread, |agent| self.issuers[agent as usize])
    }

    #[inline]
    fn distance(&self, a: Entry, b: Entry) -> Scope {
        self.ids.distance(self.issuer(a), self.issuer(b))
    }

    /// PTX's "morally strong": each one's scope holds the other's thread.
    fn is_atomic_with(&self, other: Entry) -> bool {
        self.entry.access().scope().min(other.access().scope()) >= self.distance(self.entry, other)
    }

    /// Whether the two race.
    #[inline]
    fn check(&mut self, other: Entry, address: u64) -> bool {
        !self.follows(other) && self.check_unordered(other, address)
    }

    #[cold]
    fn check_unordered(&mut self, other: Entry, address: u64) -> bool {
        let races = !self.is_atomic_with(other);
        match races {
            true => self.conflicts.push((other, address)),
            false => self.meets_strong_write |= other.writes(),
        }
        races
    }

    /// Whether all that could still race with `old` would race with this access too.
    #[inline]
    fn supersedes(&self, old: Entry) -> bool {
        let own = self.entry;
        let is_as_weak = || match own.access().scope() {
            Scope::Grid => old.access().scope() == Scope::Grid,
            scope => scope <= old.access().scope() && self.distance(own, old) <= scope,
        };
        (own.writes() || !old.writes()) && self.follows(old) && (!own.is_strong() || is_as_weak())
    }
}

#[derive(Clone)]
struct Chunk {
    /// A cell has two to the power of this many bytes.
    shift: u32,
    /// Each cell's last write, and two other entries. A plane is empty until it is needed. Among
    /// the others, and on into the crowd, writes come first and there are no gaps.
    planes: [Vec<Entry>; 3],
    crowds: FxHashMap<usize, Vec<Entry>>,
}

impl Chunk {
    #[inline]
    fn cell(&self, address: u64) -> usize {
        ((address % CHUNK_BYTES) >> self.shift) as usize
    }

    #[inline]
    fn get(&self, plane: usize, cell: usize) -> Entry {
        self.planes[plane].get(cell).copied().unwrap_or_default()
    }

    #[inline]
    fn set(&mut self, plane: usize, cell: usize, entry: Entry, usage: &mut Usage) {
        match self.planes[plane].get_mut(cell) {
            Some(slot) => *slot = entry,
            None => self.add_plane(plane, cell, entry, usage),
        }
    }

    #[cold]
    fn add_plane(&mut self, plane: usize, cell: usize, entry: Entry, usage: &mut Usage) {
        if entry.exists() {
            self.planes[plane] = vec![Entry::default(); (CHUNK_BYTES >> self.shift) as usize];
            self.planes[plane][cell] = entry;
            usage.cells += size_of_val(&*self.planes[plane]);
            usage.moves += u64::from(plane == 0);
        }
    }

    fn usage(&self) -> Usage {
        Usage {
            cells: size_of::<Self>()
                + self.planes.iter().map(|it| size_of_val(&**it)).sum::<usize>(),
            crowds: self.crowds.values().map(crowd_bytes).sum(),
            moves: 0,
        }
    }

    #[cold]
    fn split(&mut self, shift: u32, usage: &mut Usage) {
        let (parts, before) = (1 << (self.shift - shift), self.usage());
        for plane in &mut self.planes {
            *plane = Vec::from_iter((0..plane.len() * parts).map(|cell| plane[cell / parts]));
        }
        let crowds = std::mem::take(&mut self.crowds).into_iter();
        let copies = |(cell, crowd): (usize, Vec<Entry>)| {
            (cell * parts..).zip(std::iter::repeat_n(crowd, parts))
        };
        (self.shift, self.crowds) = (shift, crowds.flat_map(copies).collect());
        let after = self.usage();
        usage.moves += 1;
        usage.cells = usage.cells + after.cells - before.cells;
        usage.crowds = usage.crowds + after.crowds - before.crowds;
    }

    fn others(&self, cell: usize) -> impl Iterator<Item = Entry> {
        let crowd = self.crowds.get(&cell).into_iter().flatten().copied();
        [1, 2]
            .map(|plane| self.get(plane, cell))
            .into_iter()
            .chain(crowd)
            .take_while(|it| it.exists())
    }

    fn set_others(&mut self, cell: usize, others: &[Entry], usage: &mut Usage) {
        for plane in [1, 2] {
            self.set(plane, cell, others.get(plane - 1).copied().unwrap_or_default(), usage);
        }
        if !self.crowds.is_empty() {
            usage.crowds -= self.crowds.remove(&cell).as_ref().map_or(0, crowd_bytes);
        }
        if let [_, _, rest @ ..] = others
            && !rest.is_empty()
            && usage.crowds < MAX_CROWD_BYTES
        {
            usage.crowds += crowd_bytes(self.crowds.entry(cell).or_insert(rest.into()));
        }
    }

    #[inline]
    fn read(&mut self, cell: usize, address: u64, visit: &mut Visit) {
        let write = self.get(0, cell);
        if write.exists() {
            visit.last_write = write;
            visit.check(write, address);
        }
        if self.get(1, cell).writes() {
            let writes = self.others(cell).take_while(|other| other.writes());
            writes.for_each(|other| _ = visit.check(other, address));
        }
        self.remember(cell, visit);
    }

    #[inline]
    fn remember(&mut self, cell: usize, visit: &mut Visit) {
        let (own, [first, second]) = (visit.entry, [self.get(1, cell), self.get(2, cell)]);
        if !first.exists() || visit.supersedes(first) {
            return self.set(1, cell, own, visit.usage);
        }
        if !second.exists() || visit.supersedes(second) {
            return self.set(2, cell, own, visit.usage);
        }
        // A plain access conflicts with every write, and a strong one only with some.
        let can_stand_in =
            |it: Entry| !it.is_strong() || it.access().scope() == own.access().scope();
        if visit.fine_sync < Scope::Grid && can_stand_in(first) && can_stand_in(second) {
            if visit.distance(first, second) > visit.fine_sync.max(Scope::Block) {
                return;
            }
            if visit.distance(first, own) > visit.fine_sync.max(Scope::Block) && !second.writes() {
                return self.set(2, cell, own, visit.usage);
            }
            if visit.fine_sync == Scope::Weak && first.thread != second.thread && !first.writes() {
                return;
            }
        }
        self.add_to_crowd(cell, visit);
    }

    #[inline(never)]
    fn add_to_crowd(&mut self, cell: usize, visit: &mut Visit) {
        let may_grow = visit.usage.crowds < MAX_CROWD_BYTES;
        if !may_grow && !self.crowds.contains_key(&cell) {
            return;
        }
        let crowd = self.crowds.entry(cell).or_insert_with(|| {
            visit.usage.crowds += crowd_bytes(&Vec::new());
            Vec::new()
        });
        if let Some(last) = crowd.last_mut().filter(|last| visit.supersedes(**last)) {
            *last = visit.entry;
            return;
        }
        let before = crowd_bytes(crowd);
        if crowd.len() == crowd.capacity() {
            crowd.retain(|&old| !visit.supersedes(old));
            crowd.sort_unstable_by_key(|it| {
                (!it.writes(), it.thread, it.access().0, Reverse(it.time))
            });
            crowd.dedup_by(|a, b| {
                (a.thread, a.access()) == (b.thread, b.access()) && b.time != PENDING
            });
            if may_grow && crowd.len() <= MAX_CROWD / 2 {
                crowd.reserve_exact(crowd.len().max(2));
            } else if crowd.len() > crowd.capacity() / 2 {
                let mut is_kept = true;
                crowd.retain(|_| {
                    is_kept = !is_kept;
                    is_kept
                });
            }
        }
        crowd.push(visit.entry);
        visit.usage.crowds += crowd_bytes(crowd) - before;
    }

    #[inline]
    fn write(&mut self, cell: usize, address: u64, visit: &mut Visit) {
        let last = self.get(0, cell);
        if last.exists() {
            visit.last_write = last;
        }
        if visit.entry.is_strong() {
            self.displace(cell, address, visit);
        } else {
            if last.exists() {
                visit.check(last, address);
            }
            if self.get(1, cell).exists() {
                self.others(cell).for_each(|other| _ = visit.check(other, address));
                self.set_others(cell, &[], visit.usage);
            }
        }
        self.set(0, cell, visit.entry, visit.usage);
    }

    /// A strong write does not stand for the plain accesses before it, nor for the strong ones
    /// beside it. A few of each kind stay.
    fn displace(&mut self, cell: usize, address: u64, visit: &mut Visit) {
        let own = visit.entry;
        let mut kept = Vec::new();
        let last = Some(self.get(0, cell)).filter(|last| last.exists());
        for old in self.others(cell).chain(last) {
            // Observation order: whoever follows the read that saw a write follows that write.
            let is_observed = |visit: &Visit| {
                let sees = own.access().has(Access::OBSERVES) && visit.is_atomic_with(old);
                old.writes() && old.is_strong() && (sees || visit.follows_observer)
            };
            if !visit.check(old, address) && !visit.supersedes(old) && !is_observed(visit) {
                kept.push(old);
            }
        }
        let kind = |it: &Entry| (!it.writes(), it.is_strong());
        kept.sort_by_key(|it| (kind(it), Reverse(visit.distance(own, *it))));
        let (most, mut run) = (if visit.fine_sync == Scope::Weak { 2 } else { 8 }, (None, 0));
        kept.retain(|it| {
            run = (Some(kind(it)), if run.0 == Some(kind(it)) { run.1 + 1 } else { 1 });
            run.1 <= most
        });
        self.set_others(cell, &kept, visit.usage);
    }

    fn complete(&mut self, cell: usize, issuer: ThreadId, done: Entry) {
        let is_own =
            |it: &&mut Entry| (it.thread, it.time, it.writes()) == (issuer, PENDING, done.writes());
        let planes = self.planes.iter_mut().filter_map(|plane| plane.get_mut(cell));
        let mut entries = planes.chain(self.crowds.get_mut(&cell).into_iter().flatten());
        // A thread may have two reads of one cell in flight, and this ends only the older.
        if let Some(entry) = entries.find(is_own) {
            *entry = done;
        }
    }
}

/// With its place in the table.
fn crowd_bytes(crowd: &Vec<Entry>) -> usize {
    crowd.capacity() * size_of::<Entry>() + 64
}

/// The cells of one region. A chunk is made when it is first touched.
pub(super) struct Shadow {
    /// The address of the first chunk.
    origin: u64,
    chunks: Vec<Option<Box<Chunk>>>,
}

impl Shadow {
    pub(super) fn new(start: u64) -> Self {
        Self { origin: start / CHUNK_BYTES * CHUNK_BYTES, chunks: Vec::new() }
    }

    #[inline]
    fn number(&self, address: u64) -> usize {
        ((address - self.origin) / CHUNK_BYTES) as usize
    }

    /// Forgets every access.
    pub(super) fn clear(&mut self, usage: &mut Usage) {
        usage.moves += 1;
        for chunk in self.chunks.drain(..).flatten() {
            let freed = chunk.usage();
            usage.cells -= freed.cells;
            usage.crowds -= freed.crowds;
        }
    }

    /// Checks the visit's access to `len` bytes against the earlier ones, and records it.
    #[inline]
    pub(super) fn access(&mut self, mut address: u64, len: u64, visit: &mut Visit) {
        let (end, shift) = (address + len, (address | len | MAX_CELL_BYTES).trailing_zeros());
        while address < end {
            let number = self.number(address);
            let chunk = match self.chunks.get_mut(number) {
                Some(Some(chunk)) => chunk,
                _ => self.add_chunk(number, shift, visit.usage),
            };
            if shift < chunk.shift {
                chunk.split(shift, visit.usage);
            }
            match visit.entry.writes() {
                true => chunk.write(chunk.cell(address), address, visit),
                false => chunk.read(chunk.cell(address), address, visit),
            }
            address += 1 << chunk.shift;
        }
    }

    /// The width of the cells at an address, as a shift, and their planes or nulls. Those stay where
    /// they are until [`Usage::moves`] changes.
    pub(super) fn planes(&mut self, address: u64) -> Option<(u32, [*mut Entry; 3])> {
        let number = self.number(address);
        let chunk = self.chunks.get_mut(number)?.as_mut()?;
        let start = |plane: &mut Vec<Entry>| {
            if plane.is_empty() { std::ptr::null_mut() } else { plane.as_mut_ptr() }
        };
        Some((chunk.shift, chunk.planes.each_mut().map(start)))
    }

    /// Gives an asynchronous access that `issuer` has started the stamp `done`.
    pub(super) fn complete(&mut self, mut address: u64, len: u64, issuer: ThreadId, done: Entry) {
        let end = address + len;
        while let number = self.number(address)
            && let Some(Some(chunk)) = self.chunks.get_mut(number)
            && address < end
        {
            chunk.complete(chunk.cell(address), issuer, done);
            address += 1 << chunk.shift;
        }
    }

    pub(super) fn last_write(&self, address: u64) -> Entry {
        let chunk = self.chunks.get(self.number(address)).and_then(Option::as_ref);
        chunk.map(|chunk| chunk.get(0, chunk.cell(address))).unwrap_or_default()
    }

    #[cold]
    fn add_chunk(&mut self, number: usize, shift: u32, usage: &mut Usage) -> &mut Box<Chunk> {
        self.chunks.resize(self.chunks.len().max(number + 1), None);
        usage.cells += size_of::<Chunk>();
        let (planes, crowds) = Default::default();
        self.chunks[number].insert(Box::new(Chunk { shift, planes, crowds }))
    }
}
