//! `mbarrier`: a phase completes when its arrivals and its transactions' bytes have all been
//! counted.
//!
//! Eight bytes have no room to tell an mbarrier from stale data, so the counts are kept here too,
//! and each operation checks that memory still holds them.

use std::collections::{BTreeMap, VecDeque};

use super::copy::Signal;
use super::{Modifiers, Outcome, UnitOperand, UnitSpace, Units, illegal, own_shared};
use crate::abi::{Access, Scope};
use crate::failure::{Blame, Caller, Violation};
use crate::memory::Memory;
use crate::sanitizer::Meeting;

/// The greatest value of each count.
const MAX_COUNT: i64 = (1 << 20) - 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct MbarrierOp {
    kind: Kind,
    space: UnitSpace,
    is_relaxed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Init,
    Inval,
    ExpectTx,
    CompleteTx,
    Arrive { drop: bool, expect_tx: bool, no_complete: bool },
    Wait { parity: bool, timed: bool },
    PendingCount,
}

impl MbarrierOp {
    pub(super) fn parse(m: &mut Modifiers) -> Result<Self, String> {
        use UnitSpace::{Cluster, Shared};
        let name = m.any(&["arrive", "arrive_drop"]).map_or_else(
            || {
                m.name(&[
                    "init",
                    "inval",
                    "expect_tx",
                    "complete_tx",
                    "test_wait",
                    "try_wait",
                    "pending_count",
                ])
            },
            Ok,
        )?;
        let (kind, orders, spaces): (_, &[_], &[_]) = match name {
            "init" => (Kind::Init, &[], &[Shared]),
            "inval" => (Kind::Inval, &[], &[Shared]),
            "pending_count" => (Kind::PendingCount, &[], &[]),
            "expect_tx" => (Kind::ExpectTx, &["relaxed"], &[Shared, Cluster]),
            "complete_tx" => (Kind::CompleteTx, &["relaxed"], &[Shared, Cluster]),
            "test_wait" | "try_wait" => (
                Kind::Wait { parity: m.flag("parity"), timed: name == "try_wait" },
                &["acquire", "relaxed"],
                &[Shared],
            ),
            _ => {
                let no_complete = m.flag("noComplete");
                let expect_tx = !no_complete && m.flag("expect_tx");
                let spaces: &[_] = if no_complete { &[Shared] } else { &[Shared, Cluster] };
                let orders: &[_] = if no_complete { &["release"] } else { &["release", "relaxed"] };
                let drop = name == "arrive_drop";
                (Kind::Arrive { drop, expect_tx, no_complete }, orders, spaces)
            }
        };
        // A cluster's threads take turns on one host thread, so only the sanitiser minds the order.
        let is_relaxed = m.any(orders) == Some("relaxed");
        if !orders.is_empty() {
            m.any(&["cta", "cluster"]);
        }
        m.require(&["b64"])?;
        Ok(Self { kind, space: m.space(spaces), is_relaxed })
    }

    pub(super) fn operands(self) -> Vec<UnitOperand> {
        use UnitOperand::*;
        let address = Address(self.space);
        match self.kind {
            Kind::Init | Kind::ExpectTx | Kind::CompleteTx => vec![address, In(32)],
            Kind::Inval => vec![address],
            Kind::Arrive { expect_tx, no_complete, .. } => vec![
                if self.space == UnitSpace::Cluster { Sink } else { Out(64) },
                address,
                if expect_tx || no_complete { In(32) } else { Optional { bits: 32, default: 1 } },
            ],
            Kind::Wait { parity, timed } => [Out(1), address, In(if parity { 32 } else { 64 })]
                .into_iter()
                .chain(timed.then_some(Hint(32)))
                .collect(),
            Kind::PendingCount => vec![Out(32), In(64)],
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Counts {
    phase: u32,
    expected: i64,
    pending: i64,
    tx: i64,
}

impl Counts {
    fn to_bytes(self) -> [u8; 8] {
        let counts = self.expected | self.pending << 20 | (self.tx & (2 * MAX_COUNT + 1)) << 40;
        (counts as u64 | u64::from(self.phase) << 61).to_le_bytes()
    }

    /// Adds to the pending arrivals and to the pending bytes, and starts the next phase if none are
    /// left.
    pub(super) fn add(&mut self, arrivals: i64, bytes: i64) -> Result<(), Violation> {
        let (pending, tx) = (self.pending + arrivals, self.tx + bytes);
        if pending < 0 {
            return Err(illegal(format!(
                "{} arrivals at an mbarrier that awaits {}",
                -arrivals, self.pending
            )));
        }
        if pending > MAX_COUNT || tx.abs() > MAX_COUNT {
            return Err(illegal(format!(
                "an mbarrier's counts overflow: {pending} arrivals and {tx} bytes"
            )));
        }
        (self.pending, self.tx) = (pending, tx);
        if pending == 0 && tx == 0 {
            (self.phase, self.pending) = (self.phase.wrapping_add(1), self.expected);
        }
        Ok(())
    }

    /// Whether the phase in which an arrival returned `state` is over.
    fn is_past(self, state: State) -> Result<bool, Violation> {
        match self.phase.wrapping_sub(state.phase) {
            0 => Ok(false),
            1 => Ok(true),
            age => Err(illegal(format!("a wait for an mbarrier's state from {age} phases ago"))),
        }
    }
}

/// What an arrival returns: the barrier as it was before.
#[derive(Clone, Copy)]
struct State {
    phase: u32,
    pending: u32,
    no_complete: bool,
}

impl State {
    /// Bits 21 to 31, which tell a state from a register that was never set.
    const TAG: u32 = 0x6b5;

    fn to_word(self) -> u64 {
        u64::from(self.phase) << 32
            | u64::from(Self::TAG << 21 | u32::from(self.no_complete) << 20 | self.pending)
    }

    fn from_word(word: u64) -> Result<Self, Violation> {
        if word as u32 >> 21 != Self::TAG {
            return Err(illegal(format!(
                "{word:#x} is not the state from an arrival at one of this block's mbarriers"
            )));
        }
        Ok(Self {
            phase: (word >> 32) as u32,
            pending: word as u32 & MAX_COUNT as u32,
            no_complete: word >> 20 & 1 == 1,
        })
    }
}

struct Mbarrier {
    counts: Counts,
    /// The asynchronous work that will signal it, oldest first.
    signals: VecDeque<Signal>,
}

/// A cluster's initialised mbarriers, by address.
#[derive(Default)]
pub(super) struct Mbarriers(BTreeMap<u64, Mbarrier>);

impl Mbarriers {
    fn get(&mut self, memory: &Memory, address: u64) -> Result<&mut Mbarrier, Violation> {
        let place = memory.shared(address, 8, 8)?;
        let barrier =
            self.0.get_mut(&address).ok_or_else(|| illegal("the mbarrier is not initialised"))?;
        // SAFETY: `shared` checked these 8 bytes, and only this host thread uses the cluster's
        // shared memory.
        if unsafe { place.cast::<[u8; 8]>().read() } != barrier.counts.to_bytes() {
            return Err(illegal("the mbarrier's memory was overwritten while it was in use"));
        }
        Ok(barrier)
    }

    pub(super) fn update<T>(
        &mut self,
        memory: &Memory,
        address: u64,
        change: impl FnOnce(&mut Counts) -> Result<T, Violation>,
    ) -> Result<T, Violation> {
        let counts = &mut self.get(memory, address)?.counts;
        let phase = counts.phase;
        let result = change(counts)?;
        if let Some(mut sanitizer) = memory.watchers.sanitizer().filter(|_| counts.phase != phase) {
            sanitizer.complete_phase(Meeting::Mbarrier(address));
        }
        memory.write(address, 8, &counts.to_bytes())?;
        Ok(result)
    }

    pub(super) fn defer(
        &mut self,
        memory: &Memory,
        address: u64,
        signal: Signal,
    ) -> Result<(), Violation> {
        self.get(memory, address).map(|barrier| barrier.signals.push_back(signal))
    }

    pub(super) fn next_signal(&mut self, address: u64) -> Option<Signal> {
        self.0.get_mut(&address)?.signals.pop_front()
    }

    /// The address of an mbarrier that pending work will signal.
    pub(super) fn any_signalled(&self) -> Option<u64> {
        self.0.iter().find(|(_, barrier)| !barrier.signals.is_empty()).map(|(&address, _)| address)
    }

    fn execute(
        &mut self,
        kind: Kind,
        caller: Caller,
        memory: &Memory,
        words: &mut [u64],
    ) -> Result<Outcome, Violation> {
        let address = words[0];
        if matches!(
            kind,
            Kind::Init | Kind::Inval | Kind::Wait { .. } | Kind::Arrive { no_complete: true, .. }
        ) {
            own_shared(memory, caller, address, 8, 8)?;
        }
        match kind {
            Kind::Init => {
                let count = words[1] as i64;
                if !(1..=MAX_COUNT).contains(&count) {
                    return Err(illegal(format!(
                        "an mbarrier's count must be from 1 to {MAX_COUNT}, and is {count}"
                    )));
                }
                let counts = Counts { phase: 0, expected: count, pending: count, tx: 0 };
                memory.write(address, 8, &counts.to_bytes())?;
                self.0.insert(address, Mbarrier { counts, signals: VecDeque::new() });
            }
            Kind::Inval => {
                self.get(memory, address)?;
                self.0.remove(&address);
            }
            Kind::ExpectTx => {
                self.update(memory, address, |counts| counts.add(0, words[1] as i64))?
            }
            Kind::CompleteTx => {
                self.update(memory, address, |counts| counts.add(0, -(words[1] as i64)))?
            }
            Kind::Arrive { drop, expect_tx, no_complete } => {
                let (arrivals, bytes) =
                    if expect_tx { (1, words[1] as i64) } else { (words[1] as i64, 0) };
                let state = self.update(memory, address, |counts| {
                    let state =
                        State { phase: counts.phase, pending: counts.pending as u32, no_complete };
                    counts.expected -= if drop { arrivals } else { 0 };
                    counts.add(-arrivals, bytes)?;
                    if counts.expected < 0 {
                        return Err(illegal(
                            "more arrivals are dropped from an mbarrier than it expects",
                        ));
                    }
                    if no_complete && counts.phase != state.phase {
                        return Err(illegal(
                            "an arrival with `.noComplete` completes the mbarrier's phase",
                        ));
                    }
                    Ok(state)
                })?;
                words[0] =
                    if memory.rank_of(address) == Some(caller.rank) { state.to_word() } else { 0 };
            }
            Kind::Wait { parity, .. } => {
                let counts = self.get(memory, address)?.counts;
                let complete = match parity {
                    true => (counts.phase ^ words[1] as u32) & 1 == 1,
                    false => counts.is_past(State::from_word(words[1])?)?,
                };
                if !complete {
                    return Ok(Outcome::Polling);
                }
                words[0] = 1;
            }
            Kind::PendingCount => match State::from_word(words[0])? {
                State { no_complete: true, pending, .. } => words[0] = pending.into(),
                _ => {
                    return Err(illegal("the state is not from an arrival with `.noComplete`"));
                }
            },
        }
        Ok(Outcome::Done)
    }
}

impl Units {
    pub(super) fn execute_mbarrier(
        &mut self,
        op: MbarrierOp,
        caller: Caller,
        memory: &Memory,
        words: &mut [u64],
    ) -> Result<Outcome, Blame> {
        if matches!(op.kind, Kind::Init | Kind::Inval) {
            // Copies cannot outlive the barrier that they signal.
            while self.complete_signal(words[0], memory)? {}
        }
        let (address, blame) = (words[0], |violation: Violation| violation.by(caller));
        let meeting = Meeting::Mbarrier(address);
        // To the sanitiser, every use of an mbarrier reads what its initialisation has written.
        let access = match op.kind {
            Kind::PendingCount => None,
            Kind::Init | Kind::Inval => Some(Access::WRITES),
            _ => Some(Access::READS.in_scope(Scope::Grid)),
        };
        access.map_or(Ok(()), |it| memory.watchers.check(caller, address, 8, it)).map_err(blame)?;
        match (op.kind, memory.watchers.sanitizer()) {
            (Kind::Init, Some(mut sanitizer)) => sanitizer.forget(meeting),
            (Kind::Arrive { .. }, Some(mut sanitizer)) => {
                sanitizer.arrive(meeting, caller.rank, caller.thread, op.is_relaxed)
            }
            _ => {}
        }
        let outcome = self.mbarriers.execute(op.kind, caller, memory, words).map_err(blame)?;
        if let (Kind::Wait { .. }, Outcome::Done) = (op.kind, outcome)
            && let Some(mut sanitizer) = memory.watchers.sanitizer()
        {
            sanitizer.leave(meeting, caller.rank, caller.thread, op.is_relaxed);
        }
        Ok(outcome)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phase_waits_for_arrivals_and_bytes() {
        let mut counts = Counts { phase: 0, expected: 2, pending: 2, tx: 0 };
        // The bytes may come before they are expected.
        for (arrivals, bytes, phase) in
            [(0, -16, 0), (-2, 0, 0), (0, 48, 0), (0, -32, 1), (-1, 0, 1), (-1, 0, 2)]
        {
            assert!(counts.add(arrivals, bytes).is_ok());
            assert_eq!(counts.phase, phase);
        }
        assert!(counts.add(-3, 0).is_err());
        assert!(counts.add(0, 1 << 20).is_err());
    }
}
