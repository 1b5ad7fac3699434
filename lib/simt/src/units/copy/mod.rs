//! The asynchronous copies. Each is queued when it is issued, and reads its source only when it
//! completes: at the `wait_group` that covers it, or when a thread waits for the mbarrier that it
//! signals.

mod bulk;
mod reduction;
mod tensor;
mod transfer;

use bulk::{BulkCopy, RemoteStore};
use transfer::Transfer;

use super::groups::Groups;
use super::tensor_map::Field;
use super::{
    Modifiers, UnitOperand, UnitSpace, Units, check_alignment, illegal, own_shared, uniform,
};
use crate::abi::Access;
use crate::failure::{Blame, Caller, Violation};
use crate::memory::Memory;
use crate::sanitizer::Meeting;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum CopyOp {
    /// `cp.async`, with the sizes that it allows.
    Async {
        sizes: &'static [i32],
        cache_hint: bool,
    },
    Commit,
    Wait,
    WaitAll,
    /// `cp.async.mbarrier.arrive`
    Arrive {
        increment: bool,
        space: UnitSpace,
    },
    Bulk(BulkCopy),
    BulkCommit,
    BulkWait {
        read: bool,
    },
    Remote(RemoteStore),
    /// `tensormap.replace`, with the greatest value of a field that takes a constant.
    ReplaceInMap {
        field: Field,
        greatest: Option<u32>,
        space: UnitSpace,
    },
    /// `tensormap.cp_fenceproxy`
    PublishMap,
}

impl CopyOp {
    pub(super) fn parse(opcode: &str, m: &mut Modifiers) -> Result<Self, String> {
        if opcode == "tensormap" {
            return Self::parse_tensormap(m);
        }
        m.require(&["async"])?;
        if opcode != "cp" {
            return RemoteStore::parse(opcode == "red", m).map(Self::Remote);
        }
        if m.flag("bulk") {
            return Ok(match m.any(&["commit_group", "wait_group"]) {
                Some("commit_group") => Self::BulkCommit,
                Some(_) => Self::BulkWait { read: m.flag("read") },
                None => Self::Bulk(BulkCopy::parse(m)?),
            });
        }
        Ok(match m.name(&["ca", "cg", "commit_group", "wait_group", "wait_all", "mbarrier"])? {
            "commit_group" => Self::Commit,
            "wait_group" => Self::Wait,
            "wait_all" => Self::WaitAll,
            "mbarrier" => {
                m.require(&["arrive", "b64"])?;
                Self::Arrive { increment: !m.flag("noinc"), space: m.space(&[UnitSpace::Shared]) }
            }
            level => {
                let spaces = [UnitSpace::Shared, UnitSpace::Global];
                if [m.space(&spaces), m.space(&spaces)] != spaces {
                    return Err("needs .shared.global".into());
                }
                m.any(&["L2::64B", "L2::128B", "L2::256B"]);
                Self::Async {
                    sizes: if level == "ca" { &[4, 8, 16] } else { &[16] },
                    cache_hint: m.flag("L2::cache_hint"),
                }
            }
        })
    }

    fn parse_tensormap(m: &mut Modifiers) -> Result<Self, String> {
        if m.name(&["replace", "cp_fenceproxy"])? == "cp_fenceproxy" {
            m.require(&[
                "global",
                "shared::cta",
                "tensormap::generic",
                "release",
                "sync",
                "aligned",
            ])?;
            m.name(&["cta", "cluster", "gpu", "sys"])?;
            return Ok(Self::PublishMap);
        }
        let (field, greatest) = m.one_of(&[
            ("global_address", (Field::ADDRESS, None)),
            ("rank", (Field::RANK, None)),
            ("box_dim", (Field::BOX_DIMS, None)),
            ("global_dim", (Field::DIMS, None)),
            ("global_stride", (Field::STRIDES, None)),
            ("element_stride", (Field::ELEMENT_STRIDES, None)),
            ("elemtype", (Field::ELEMENT, Some(12))),
            ("interleave_layout", (Field::INTERLEAVE, Some(2))),
            ("swizzle_mode", (Field::SWIZZLE, Some(3))),
            ("fill_mode", (Field::FILL, Some(1))),
        ])?;
        m.require(&["tile", "b1024", &format!("b{}", field.operand_bits())])?;
        Ok(Self::ReplaceInMap {
            field,
            greatest,
            space: m.space(&[UnitSpace::Global, UnitSpace::Shared]),
        })
    }

    pub(super) fn operands(self) -> Vec<UnitOperand> {
        use UnitOperand::*;
        use UnitSpace::{Global, Shared};
        match self {
            Self::Async { sizes, cache_hint } => {
                [Address(Shared), Address(Global), OneOf(sizes), SourceSize]
                    .into_iter()
                    .chain(cache_hint.then_some(In(64)))
                    .collect()
            }
            Self::Commit | Self::WaitAll | Self::BulkCommit => vec![],
            Self::Wait | Self::BulkWait { .. } => vec![UpTo(u32::MAX)],
            Self::Arrive { space, .. } => vec![Address(space)],
            Self::Bulk(copy) => copy.operands(),
            Self::Remote(store) => store.operands(),
            Self::ReplaceInMap { field, greatest, space } => {
                let ordinal = (field.len > 1).then_some(UpTo(field.len as u32 - 1));
                let value = greatest.map_or(In(field.operand_bits()), UpTo);
                [Some(Address(space)), ordinal, Some(value)].into_iter().flatten().collect()
            }
            Self::PublishMap => vec![Address(Global), Address(Shared), OneOf(&[128])],
        }
    }
}

/// One `cp.async`.
struct SmallCopy {
    caller: Caller,
    destination: u64,
    source: u64,
    size: u8,
    source_size: u8,
}

impl SmallCopy {
    fn new(caller: Caller, memory: &Memory, words: &[u64]) -> Result<Self, Violation> {
        let [destination, source, size, source_size] = [0, 1, 2, 3].map(|index| words[index]);
        if source_size > size {
            return Err(illegal(format!(
                "`cp.async` of {size} bytes has a source of {source_size}"
            )));
        }
        let copy =
            Self { caller, destination, source, size: size as u8, source_size: source_size as u8 };
        for (address, len, access) in copy.accesses() {
            memory.watchers.check(caller, address, len, access.aligned_to(size))?;
            if let Some(mut profiler) = memory.watchers.profiler() {
                profiler.access(caller, address, len as u64, access);
            }
        }
        own_shared(memory, caller, destination, size as usize, size as usize)?;
        Ok(copy)
    }

    fn accesses(&self) -> [(u64, usize, Access); 2] {
        [
            (self.source, self.source_size.into(), Access::READS | Access::ASYNC),
            (self.destination, self.size.into(), Access::WRITES | Access::ASYNC),
        ]
    }

    fn complete(self, memory: &Memory, meeting: Option<Meeting>) -> Result<(), Blame> {
        for (address, len, access) in self.accesses() {
            memory.watchers.complete(self.caller, [(address, len)], access, meeting);
        }
        let (mut bytes, size) = ([0; 16], self.size.into());
        let blame = |violation: Violation| violation.by(self.caller);
        if self.source_size > 0 {
            memory.read(self.source, size, &mut bytes[..self.source_size.into()]).map_err(blame)?;
        }
        memory.write(self.destination, size, &bytes[..size]).map_err(blame)
    }
}

/// A thread's pending copies, but for those that only an mbarrier tracks.
#[derive(Default)]
struct ThreadCopies {
    small: Groups<SmallCopy>,
    /// The number of small copies that have completed.
    completed: usize,
    bulk: Groups<Transfer>,
}

impl ThreadCopies {
    /// `meeting` is the mbarrier that they complete for, if it is not a wait of their own thread's.
    fn complete_small(
        &mut self,
        count: usize,
        memory: &Memory,
        meeting: Option<Meeting>,
    ) -> Result<(), Blame> {
        self.completed += count;
        self.small.take(count).try_for_each(|copy| copy.complete(memory, meeting))
    }

    fn complete_bulk(&mut self, count: usize, memory: &Memory) -> Result<(), Blame> {
        self.bulk.take(count).try_for_each(|transfer| transfer.complete(memory, None))
    }
}

/// The pending copies of a cluster, by block and thread.
#[derive(Default)]
pub(super) struct Copies(Vec<Vec<ThreadCopies>>);

impl Copies {
    fn of(&mut self, caller: Caller) -> &mut ThreadCopies {
        fn entry<T: Default>(list: &mut Vec<T>, index: u32) -> &mut T {
            list.resize_with(list.len().max(index as usize + 1), T::default);
            &mut list[index as usize]
        }
        entry(entry(&mut self.0, caller.rank), caller.thread)
    }

    pub(super) fn drain(&mut self, memory: &Memory) -> Result<(), Blame> {
        self.0.iter_mut().flatten().try_for_each(|copies| {
            copies.complete_small(copies.small.len(), memory, None)?;
            copies.complete_bulk(copies.bulk.len(), memory)
        })
    }
}

/// Work that signals an mbarrier when it completes.
pub(super) enum Signal {
    /// An arrival, once the thread's first `copies` small copies are done.
    Arrival { caller: Caller, copies: usize },
    /// A transaction of the transfer's bytes.
    Transaction(Transfer),
}

impl Units {
    pub(super) fn execute_copy(
        &mut self,
        op: CopyOp,
        caller: Caller,
        memory: &Memory,
        words: &mut [&mut [u64]],
    ) -> Result<(), Blame> {
        let copies = self.copies.of(caller);
        if let (CopyOp::Wait | CopyOp::WaitAll, Some(mut sanitizer)) =
            (op, memory.watchers.sanitizer())
        {
            sanitizer.await_copies(caller);
        }
        match op {
            CopyOp::Wait => copies.complete_small(copies.small.covered(words[0][0]), memory, None),
            CopyOp::WaitAll => {
                copies.small.commit();
                copies.complete_small(copies.small.len(), memory, None)
            }
            CopyOp::BulkWait { read: false } => {
                copies.complete_bulk(copies.bulk.covered(words[0][0]), memory)
            }
            CopyOp::BulkWait { read: true } => {
                let count = copies.bulk.covered(words[0][0]);
                copies.bulk.oldest(count).try_for_each(|transfer| transfer.read(memory, None))
            }
            _ => self.issue(op, caller, memory, words).map_err(|violation| violation.by(caller)),
        }
    }

    /// Executes an instruction that completes no other.
    fn issue(
        &mut self,
        op: CopyOp,
        caller: Caller,
        memory: &Memory,
        threads: &[&mut [u64]],
    ) -> Result<(), Violation> {
        let (copies, words) = (self.copies.of(caller), &*threads[0]);
        let release_at = |mbarrier| {
            if let Some(mut sanitizer) = memory.watchers.sanitizer() {
                sanitizer.arrive(Meeting::Mbarrier(mbarrier), caller.rank, caller.thread, false);
            }
        };
        match op {
            CopyOp::Async { .. } => copies.small.push(SmallCopy::new(caller, memory, words)?),
            CopyOp::Commit => copies.small.commit(),
            CopyOp::BulkCommit => copies.bulk.commit(),
            CopyOp::Arrive { increment, .. } => {
                own_shared(memory, caller, words[0], 8, 8)?;
                // The arrival also covers the copies that the thread has waited for already.
                release_at(words[0]);
                if increment {
                    self.mbarriers.update(memory, words[0], |counts| counts.add(1, 0))?;
                }
                let arrival =
                    Signal::Arrival { caller, copies: copies.completed + copies.small.len() };
                self.mbarriers.defer(memory, words[0], arrival)?;
            }
            CopyOp::Bulk(copy) => {
                for (transfer, mbarrier) in copy.transfers(caller, memory, words)? {
                    transfer.announce(memory)?;
                    match mbarrier {
                        Some(address) => {
                            self.mbarriers.defer(memory, address, Signal::Transaction(transfer))?
                        }
                        None => copies.bulk.push(transfer),
                    }
                }
            }
            CopyOp::Remote(store) => {
                let (transfer, mbarrier) = store.transfer(caller, memory, words)?;
                transfer.announce(memory)?;
                release_at(mbarrier);
                self.mbarriers.defer(memory, mbarrier, Signal::Transaction(transfer))?;
            }
            CopyOp::ReplaceInMap { field, .. } => {
                let (index, value) =
                    if field.len > 1 { (words[1] as usize, words[2]) } else { (0, words[1]) };
                let mut bytes = read_map(memory, words[0])?;
                field.set(&mut bytes, index, value);
                memory.watchers.check(caller, words[0], bytes.len(), Access::WRITES)?;
                memory.write(words[0], 1, &bytes)?;
            }
            CopyOp::PublishMap => {
                let (destination, source) =
                    (uniform(threads, 0, "the destination")?, uniform(threads, 1, "the source")?);
                own_shared(memory, caller, source, 128, 1)?;
                check_alignment("the tensor map", destination, MAP_ALIGNMENT)?;
                memory.watchers.check(caller, destination, 128, Access::WRITES)?;
                memory.write(destination, 1, &read_map(memory, source)?)?;
            }
            CopyOp::Wait | CopyOp::WaitAll | CopyOp::BulkWait { .. } => {
                unreachable!("a wait completes others")
            }
        }
        Ok(())
    }

    /// Completes the oldest work that signals the mbarrier at `address`. False if there is none.
    pub(super) fn complete_signal(&mut self, address: u64, memory: &Memory) -> Result<bool, Blame> {
        let meeting = Meeting::Mbarrier(address);
        let (caller, arrivals, bytes) = match self.mbarriers.next_signal(address) {
            None => return Ok(false),
            Some(Signal::Arrival { caller, copies }) => {
                let thread = self.copies.of(caller);
                thread.complete_small(
                    copies.saturating_sub(thread.completed),
                    memory,
                    Some(meeting),
                )?;
                (caller, 1, 0)
            }
            Some(Signal::Transaction(transfer)) => {
                let signal = (transfer.caller, 0, transfer.len() as i64);
                transfer.complete(memory, Some(meeting))?;
                signal
            }
        };
        if let Some(mut sanitizer) = memory.watchers.sanitizer() {
            sanitizer.signal(meeting, caller);
        }
        let signalled =
            self.mbarriers.update(memory, address, |counts| counts.add(-arrivals, -bytes));
        signalled.map(|()| true).map_err(|violation| violation.by(caller))
    }
}

const MAP_ALIGNMENT: u64 = 64;

fn read_map(memory: &Memory, address: u64) -> Result<[u8; 128], Violation> {
    check_alignment("the tensor map", address, MAP_ALIGNMENT)?;
    let mut bytes = [0; 128];
    memory.read(address, 1, &mut bytes).map(|()| bytes)
}
