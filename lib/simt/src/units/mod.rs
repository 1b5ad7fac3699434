//! The instructions that a GPU hands to units beside its cores: matrix products, asynchronous
//! copies, mbarriers and the addressing of a cluster's shared memory.
//!
//! A [`UnitOp`] is an instruction's name, parsed. It tells the PTX reader which operands to pass,
//! and [`Units`] executes it. Asynchronous work completes as late as the ISA allows, so a kernel
//! that lacks a wait reads stale data.

mod copy;
mod groups;
mod matrix;
mod mbarrier;
mod modifiers;
mod operand;
mod tensor_map;

use std::str::FromStr;

use copy::{Copies, CopyOp};
use matrix::{MatrixMove, Mma, Warpgroups, WgmmaOp, WmmaAccess};
use mbarrier::{MbarrierOp, Mbarriers};
use modifiers::Modifiers;
pub use operand::{UnitOperand, UnitSpace};
pub use tensor_map::{TensorElement, TensorMap, TensorMode};

use crate::abi;
use crate::failure::{Blame, Caller, FaultKind, Violation};
use crate::memory::Memory;

/// A matrix or asynchronous instruction, parsed from a name such as `cp.async.cg.shared.global`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnitOp(Op);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Mma(Mma),
    Wmma(WmmaAccess),
    Move(MatrixMove),
    Wgmma(WgmmaOp),
    Copy(CopyOp),
    Mbarrier(MbarrierOp),
    Mapa { space: UnitSpace, bits: u32 },
    Getctarank { space: UnitSpace, bits: u32 },
}

/// The threads that execute an instruction together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scope {
    Thread,
    Warp,
    Warpgroup,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Done,
    /// An mbarrier's phase is not complete. The words are as they were, for [`Units::poll_again`].
    Polling,
}

impl FromStr for UnitOp {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let (opcode, mut modifiers) = Modifiers::split(name)?;
        let m = &mut modifiers;
        let op = match opcode {
            "mma" => Op::Mma(Mma::parse(m)?),
            "wmma" if m.flag("mma") => Op::Mma(Mma::parse_wmma(m)?),
            "wmma" => Op::Wmma(WmmaAccess::parse(m)?),
            "ldmatrix" | "stmatrix" | "movmatrix" => Op::Move(MatrixMove::parse(opcode, m)?),
            "wgmma" => Op::Wgmma(WgmmaOp::parse(m)?),
            "cp" | "st" | "red" | "tensormap" => Op::Copy(CopyOp::parse(opcode, m)?),
            "mbarrier" => Op::Mbarrier(MbarrierOp::parse(m)?),
            "mapa" | "getctarank" => {
                let space = m.space(&[UnitSpace::Cluster]);
                let bits = m.one_of(&[("u32", 32), ("u64", 64)])?;
                if opcode == "mapa" {
                    Op::Mapa { space, bits }
                } else {
                    Op::Getctarank { space, bits }
                }
            }
            _ => return Err("unknown instruction".into()),
        };
        modifiers.finish()?;
        Ok(Self(op))
    }
}

impl UnitOp {
    /// Not PTX's: added to the name of a `wgmma.mma_async` whose operand A is in registers, which
    /// only its operands show.
    pub const A_IN_REGISTERS: &str = "a::registers";

    /// The operands, in PTX's order. Arguments and results take their words in that order too.
    pub fn operands(self) -> Vec<UnitOperand> {
        use UnitOperand::*;
        match self.0 {
            Op::Mma(op) => op.operands(),
            Op::Wmma(op) => op.operands(),
            Op::Move(op) => op.operands(),
            Op::Wgmma(op) => op.operands(),
            Op::Copy(op) => op.operands(),
            Op::Mbarrier(op) => op.operands(),
            Op::Mapa { space, bits } => {
                vec![PointerOut { space, bits }, PointerIn { space, bits }, In(32)]
            }
            Op::Getctarank { space, bits } => vec![Out(32), PointerIn { space, bits }],
        }
    }

    /// How far it can order some threads' accesses and not others'.
    pub(crate) fn ordering_reach(self) -> abi::Scope {
        match self.0 {
            Op::Mbarrier(_) => abi::Scope::Cluster,
            Op::Wmma(_) | Op::Move(_) | Op::Wgmma(_) | Op::Copy(_) => abi::Scope::Block,
            Op::Mma(_) | Op::Mapa { .. } | Op::Getctarank { .. } => abi::Scope::Weak,
        }
    }

    pub(crate) fn scope(self) -> Scope {
        match self.0 {
            Op::Mma(_) | Op::Wmma(_) | Op::Move(_) | Op::Copy(CopyOp::PublishMap) => Scope::Warp,
            Op::Wgmma(_) => Scope::Warpgroup,
            Op::Copy(_) | Op::Mbarrier(_) | Op::Mapa { .. } | Op::Getctarank { .. } => {
                Scope::Thread
            }
        }
    }
}

/// What `mapa` gives for an address or rank that is not the cluster's. It faults when it is used
/// and not before, since compilers hoist `mapa` and `getctarank` above the checks that guard them.
const UNMAPPED: u64 = 0xdead_0000_0fff_0000;

/// A cluster's mbarriers and pending work.
#[derive(Default)]
pub(crate) struct Units {
    mbarriers: Mbarriers,
    copies: Copies,
    warpgroups: Warpgroups,
}

impl Units {
    /// Executes `op` for the threads of its scope. `words[i]` holds thread i's arguments, and then
    /// its results.
    pub(crate) fn execute(
        &mut self,
        op: UnitOp,
        caller: Caller,
        memory: &Memory,
        words: &mut [&mut [u64]],
    ) -> Result<Outcome, Blame> {
        match op.0 {
            Op::Mma(op) => op.execute(words),
            Op::Wmma(op) => as_one_warp(memory, caller, || op.execute(caller, memory, words))
                .map_err(|violation| violation.by(caller))?,
            Op::Move(op) => as_one_warp(memory, caller, || op.execute(caller, memory, words))?,
            Op::Wgmma(op) => self.warpgroups.execute(op, caller, memory, words)?,
            Op::Copy(op) => self.execute_copy(op, caller, memory, words)?,
            Op::Mbarrier(op) => return self.execute_mbarrier(op, caller, memory, words[0]),
            Op::Mapa { .. } => {
                words[0][0] = memory.in_block(words[0][0], words[0][1] as u32).unwrap_or(UNMAPPED)
            }
            Op::Getctarank { .. } => {
                words[0][0] = memory.rank_of(words[0][0]).unwrap_or(u32::MAX).into()
            }
        }
        Ok(Outcome::Done)
    }

    /// Follows [`Outcome::Polling`] once the other threads have had a turn: completes as much of
    /// the work that signals the mbarrier as its phase needs, and tests it again.
    pub(crate) fn poll_again(
        &mut self,
        op: UnitOp,
        caller: Caller,
        memory: &Memory,
        words: &mut [u64],
    ) -> Result<bool, Blame> {
        let address = words[0];
        while self.execute(op, caller, memory, &mut [words])? == Outcome::Polling {
            if !self.complete_signal(address, memory)? {
                words[0] = 0;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Completes every pending copy.
    pub(crate) fn drain(&mut self, memory: &Memory) -> Result<(), Blame> {
        while let Some(address) = self.mbarriers.any_signalled() {
            while self.complete_signal(address, memory)? {}
        }
        self.copies.drain(memory)
    }
}

/// Runs an instruction that accesses memory for a whole warp. The ISA does not say which lane makes
/// which access, so the sanitiser takes it to have a warp barrier on either side.
fn as_one_warp<T>(memory: &Memory, caller: Caller, run: impl FnOnce() -> T) -> T {
    let barrier = || {
        if let Some(mut sanitizer) = memory.watchers.sanitizer() {
            sanitizer.warp_barrier(caller.rank, caller.thread, u32::MAX);
        }
    };
    barrier();
    let result = run();
    barrier();
    result
}

/// The violation of a rule other than an address's.
fn illegal(message: impl Into<String>) -> Violation {
    Violation::new(FaultKind::IllegalInstruction, message.into())
}

fn check_alignment(what: &str, address: u64, align: u64) -> Result<(), Violation> {
    if address.is_multiple_of(align) {
        return Ok(());
    }
    Err(Violation::new(
        FaultKind::MisalignedAddress,
        format!("{what} at {address:#x} is not aligned to {align} bytes"),
    ))
}

/// As [`Memory::shared`], but the bytes must be those of the caller's own block.
fn own_shared(
    memory: &Memory,
    caller: Caller,
    address: u64,
    len: usize,
    align: usize,
) -> Result<*mut u8, Violation> {
    let place = memory.shared(address, len, align)?;
    match memory.rank_of(address) {
        Some(rank) if rank != caller.rank => Err(Violation::new(
            FaultKind::IllegalAddress,
            format!("the address must be in this block's shared memory, not block {rank}'s"),
        )),
        _ => Ok(place),
    }
}

/// The word at `index`, which every thread must pass alike.
fn uniform(words: &[&mut [u64]], index: usize, what: &str) -> Result<u64, Violation> {
    let word = words[0][index];
    if words.iter().all(|thread| thread[index] == word) {
        return Ok(word);
    }
    Err(illegal(format!("{what} must be the same in all {} threads", words.len())))
}

/// Where a swizzle over `span` bytes puts the 16 bytes at a shared `address`. They change places
/// within their line of 128 bytes, by that line's number in a pattern that starts at line `base`.
fn swizzle(address: u64, span: u64, base: u64) -> u64 {
    address ^ ((address >> 7).wrapping_sub(base) << 4 & (span - 16))
}
