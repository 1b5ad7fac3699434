//! The passes on atomic updates, and what they share: the value that an update stores.

pub(super) mod local;
pub(super) mod scoped;

use crate::llvm_ir::{Emit, Origins};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, NewOp, Op, Value};
use std::cell::LazyCell;

/// A function's `atomicrmw`s and `cmpxchg`s, each with the spaces that its address may be in.
fn updates(ir: &Ir, function: Op) -> Vec<(Op, Vec<u32>)> {
    let origins = LazyCell::new(|| Origins::new(ir, function));
    let is_update = |op: &Op| op.is(ir, &llvm::ATOMICRMW) || op.is(ir, &llvm::CMPXCHG);
    let updates = function.descendants(ir).into_iter().filter(is_update);
    updates.map(|update| (update, origins.spaces(ir, update.operand(ir, 0)))).collect()
}

/// Gives an atomic op a `syncscope`. Without one, its scope is the whole system.
pub(super) fn with_scope(new: NewOp, scope: Option<&str>) -> NewOp {
    scope.into_iter().fold(new, |new, scope| new.attr("syncscope", Attr::string(scope)))
}

/// What is left of an ordering when a `cmpxchg` only reads.
pub(super) fn failure_ordering(ordering: &str) -> &str {
    match ordering {
        "release" => "monotonic",
        "acq_rel" => "acquire",
        other => other,
    }
}

/// What an `atomicrmw` or a `cmpxchg` leaves in memory that held `old`, and what it gives.
fn apply(b: &mut Builder, update: Op, old: Value) -> (Value, Value) {
    let value = update.operand(b.ir, 1);
    if update.is(b.ir, &llvm::CMPXCHG) {
        let is_equal = b.compare("eq", old, value);
        let (new, ty) = (update.operand(b.ir, 2), update.result_type(b.ir, 0));
        return (b.select(is_equal, new, old), build::aggregate(b, ty, &[old, is_equal]));
    }
    let def = match update.case(b.ir, "bin_op").unwrap_or_default() {
        "add" => &llvm::ADD,
        "sub" => &llvm::SUB,
        "_and" => &llvm::AND,
        "_or" => &llvm::OR,
        "_xor" => &llvm::XOR,
        "max" => &llvm::SMAX,
        "min" => &llvm::SMIN,
        "umax" => &llvm::UMAX,
        "umin" => &llvm::UMIN,
        "usub_sat" => &llvm::USUB_SAT,
        "fadd" => &llvm::FADD,
        "fsub" => &llvm::FSUB,
        "fmax" => &llvm::MAXNUM,
        "fmin" => &llvm::MINNUM,
        "fmaximum" => &llvm::MAXIMUM,
        "fminimum" => &llvm::MINIMUM,
        other => return (apply_compound(b, other, old, value), old),
    };
    (b.binary(def, old, value), old)
}

/// The updates that are not one op.
fn apply_compound(b: &mut Builder, update: &str, old: Value, value: Value) -> Value {
    match update {
        "xchg" => value,
        "nand" => {
            let both = b.binary(&llvm::AND, old, value);
            b.with_constant(&llvm::XOR, both, -1)
        }
        "uinc_wrap" => {
            let (wraps, next) = (b.compare("uge", old, value), b.with_constant(&llvm::ADD, old, 1));
            let zero = b.int(old.ty(b.ir), 0);
            b.select(wraps, zero, next)
        }
        "udec_wrap" => {
            // 0 - 1 is the greatest number, so one comparison finds both ways to wrap.
            let next = b.with_constant(&llvm::SUB, old, 1);
            b.binary(&llvm::UMIN, next, value)
        }
        "usub_cond" => {
            let (fits, rest) = (b.compare("uge", old, value), b.binary(&llvm::SUB, old, value));
            b.select(fits, rest, old)
        }
        _ => unreachable!("`llvm.atomicrmw` has no update '{update}'"),
    }
}
