//! The greatest value of an integer, from the ops that make it. A bound says nothing of poison.

use super::linear;
use crate::checks::has_flag;
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;

const DEEPEST: usize = 12;

/// Upper bounds on unsigned integers of up to 64 bits.
#[derive(Default)]
pub(crate) struct Greatest(FxHashMap<Value, u128>);

impl Greatest {
    pub(crate) fn of(&mut self, ir: &Ir, value: Value) -> u128 {
        self.within(ir, value, DEEPEST)
    }

    /// A bound on the op's result if it had all the bits that it needs.
    pub(crate) fn if_unwrapped(&mut self, ir: &Ir, op: Op) -> Option<u128> {
        unwrapped(ir, op, |index| self.of(ir, op.operand(ir, index)))
    }

    fn within(&mut self, ir: &Ir, value: Value, depth: usize) -> u128 {
        let Some(all) = all_ones(value.ty(ir)) else { return u64::MAX.into() };
        if let Some(&known) = self.0.get(&value) {
            return known;
        }
        let Some(depth) = depth.checked_sub(1) else { return all };
        self.0.insert(value, all);
        let bound = match value.op() {
            Some(op) => unwrapped(ir, op, |index| self.within(ir, op.operand(ir, index), depth)),
            None => self.of_argument(ir, value, depth),
        };
        let bound = bound.map_or(all, |bound| bound.min(all));
        self.0.insert(value, bound);
        bound
    }

    /// The greatest input, leaving out those that only shrink the argument itself.
    fn of_argument(&mut self, ir: &Ir, value: Value, depth: usize) -> Option<u128> {
        let block =
            value.argument_of().filter(|block| (1..=4).contains(&block.num_incoming(ir)))?;
        block.incoming(ir).into_iter().try_fold(0, |greatest, (branch, side)| {
            let input = *branch.edges(ir).get(side)?.operands.get(value.index(ir))?;
            let shrinks = shrinks(ir, value, input);
            Some(if shrinks { greatest } else { greatest.max(self.within(ir, input, depth)) })
        })
    }
}

/// Whether `next` is `value` divided by something.
pub(crate) fn shrinks(ir: &Ir, value: Value, next: Value) -> bool {
    let is_division = |op: &Op| op.is(ir, &llvm::LSHR) || op.is(ir, &llvm::UDIV);
    next.op().filter(is_division).is_some_and(|op| op.operand(ir, 0) == value)
}

/// The greatest integer of a type of up to 64 bits.
pub(crate) fn all_ones(ty: Type) -> Option<u128> {
    ty.int_width().filter(|&width| width <= 64).map(|width| (1 << width) - 1)
}

/// A bound on the op's result if it had all the bits that it needs, from bounds on its operands.
pub(crate) fn unwrapped(ir: &Ir, op: Op, mut operand: impl FnMut(usize) -> u128) -> Option<u128> {
    if let Some(constant) = llvm::integer_constant(ir, op.result(ir, 0)) {
        return constant.as_u64().map(u128::from);
    }
    let shift = || linear::constant(ir, op.operand(ir, 1)).filter(|shift| (0..64).contains(shift));
    if let Some(register) = op.name(ir).strip_prefix("nvvm.read.ptx.sreg.") {
        return register_limit(register, op.attr(ir, "range"));
    }
    Some(match op.name(ir) {
        "llvm.zext" => operand(0),
        "llvm.trunc" if op.operand(ir, 0).ty(ir).int_width() <= Some(64) => operand(0),
        "llvm.add" | "llvm.or" | "llvm.xor" => operand(0) + operand(1),
        "llvm.mul" => operand(0) * operand(1),
        "llvm.shl" => operand(0) << shift()?,
        "llvm.lshr" => operand(0) >> shift().unwrap_or(0),
        "llvm.udiv" | "llvm.intr.usub.sat" => operand(0),
        "llvm.sub" if has_flag(ir, op, llvm::NUW) => operand(0),
        "llvm.intr.umax" => operand(0).max(operand(1)),
        "llvm.and" | "llvm.urem" | "llvm.intr.umin" => operand(0).min(operand(1)),
        "llvm.select" => operand(1).max(operand(2)),
        _ => return None,
    })
}

/// The most that a special register holds, on any GPU and within its `range`.
fn register_limit(name: &str, range: Option<Attr>) -> Option<u128> {
    let hardware = match name {
        "laneid" => 31,
        "tid.x" | "tid.y" | "tid.z" | "ntid.x" | "ntid.y" | "ntid.z" => 1024,
        "ctaid.y" | "ctaid.z" | "nctaid.y" | "nctaid.z" => 65_535,
        "ctaid.x" | "nctaid.x" => i32::MAX as u128,
        _ => return None,
    };
    let own = range.and_then(llvm::constant_range).filter(|(_, low, end)| low < end);
    let own = own.and_then(|(_, low, end)| u128::try_from(low).and(u128::try_from(end)).ok());
    Some(own.map_or(hardware, |end| hardware.min(end - 1)))
}
