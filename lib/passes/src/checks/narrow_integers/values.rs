//! Narrows the block arguments and ops of loops whose [upper bounds](UpperBounds) are below 2^32.
//!
//! Each is replaced by the `zext` of a 32-bit value. Narrowed users look through that extension.

use crate::checks::support::conditions::Facts;
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::natural_loop::{CfgEdge, LoopInfo, NaturalLoop};
use crate::checks::support::ops::{arithmetic, defined_by, operands_of};
use crate::checks::support::upper_bounds::UpperBounds;
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, Type, Value};

/// Returns the number of values narrowed.
pub(super) fn narrow(ir: &mut Ir, info: &LoopInfo, is_cold: &[bool]) -> usize {
    let (arguments, ops) = find_candidates(ir, info, is_cold);
    let replaced: Vec<_> = arguments.iter().filter_map(|&it| replace_argument(ir, it)).collect();
    ops.iter().for_each(|&op| narrow_op(ir, op));
    replaced.into_iter().for_each(|(block, wide)| pass_low_halves(ir, block, wide));
    arguments.len() + ops.len()
}

/// The block arguments and ops to narrow. Each op comes after its operands.
fn find_candidates(ir: &Ir, info: &LoopInfo, is_cold: &[bool]) -> (Vec<Value>, Vec<Op>) {
    let (mut arguments, mut ops) = (Vec::new(), Vec::new());
    // LLVM fully unrolls a loop with a constant trip count, and then folds more of it in 64 bits.
    let trip_count = |id| NaturalLoop::new(ir, info, id)?.constant_trip_count(ir);
    let is_wanted: Vec<bool> =
        (0..is_cold.len()).map(|id| !is_cold[id] && trip_count(id).is_none()).collect();
    if !is_wanted.contains(&true) {
        return (arguments, ops);
    }
    let facts = Facts::new(ir, &info.dominators);
    let bounds = UpperBounds::with_facts(ir, info.cfg(), &facts);
    for (number, &block) in info.cfg().blocks().iter().enumerate() {
        if !info.loops.innermost(number).is_some_and(|id| is_wanted[id]) {
            continue;
        }
        let fits_here = |value: Value| {
            value.ty(ir) == Type::i64()
                && bounds.in_block(ir, &facts, number, value) <= u32::MAX.into()
        };
        let fits = |value: &Value| value.ty(ir) == Type::i64() && bounds.fits_u32(ir, *value);
        arguments.extend(block.arguments(ir).into_iter().filter(fits));
        ops.extend(block.ops(ir).filter(|&op| can_narrow(ir, op, &bounds, fits_here)));
    }
    (arguments, ops)
}

/// `fits_here` says whether a value is an `i64` below 2^32 in the block of `op`.
fn can_narrow(ir: &Ir, op: Op, bounds: &UpperBounds, fits_here: impl Fn(Value) -> bool) -> bool {
    use Arithmetic::{
        Add, And, Compare, DivU, MaxU, MinU, Mul, Or, RemU, Select, Shl, ShrU, Sub, SubSatU, Xor,
    };
    if op.is(ir, &llvm::GETELEMENTPTR) {
        // An index that only its check bounds stays wide, but the address can use its low half.
        return matches!(op.operands(ir)[..], [_, index] if fits_here(index) && !bounds.fits_u32(ir, index));
    }
    let is_shift_narrow = || bounds.of(ir, op.operand(ir, 1)) < 32;
    match arithmetic(ir, op) {
        // The low half of these results depends on the operands' low halves alone.
        Some(Add | Sub | Mul | And | Or | Xor | Select) => fits_here(op.result(ir, 0)),
        Some(Shl) => fits_here(op.result(ir, 0)) && is_shift_narrow(),
        Some(ShrU) => fits_here(op.operand(ir, 0)) && is_shift_narrow(),
        Some(Compare) if op.case(ir, "predicate").is_some_and(|it| it.starts_with('s')) => false,
        Some(Compare | DivU | RemU | MinU | MaxU | SubSatU) => {
            op.operands(ir).into_iter().all(fits_here)
        }
        _ => false,
    }
}

/// Replaces the uses of `wide` with a new 32-bit argument. The edges into the block, which this
/// returns with `wide`, do not pass that yet.
fn replace_argument(ir: &mut Ir, wide: Value) -> Option<(Block, Value)> {
    let block = wide.argument_of()?;
    let first = block.first(ir)?;
    let narrow = block.add_argument(ir, Type::i32());
    let extended = IndexBuilder::before(ir, first).zext(narrow, Type::i64());
    wide.replace_uses(ir, extended);
    Some((block, wide))
}

/// Makes each edge into `block` also pass the low half of what it passes for `wide`.
fn pass_low_halves(ir: &mut Ir, block: Block, wide: Value) {
    for (branch, side) in block.incoming(ir) {
        let edge = CfgEdge::new(branch, side);
        let input = edge.operand_for(ir, wide);
        let low = low_half_of_sum(&mut IndexBuilder::before(ir, branch), input);
        edge.push_operand(ir, low);
    }
}

/// Like [`IndexBuilder::low_half`], but redoes an addition to a narrow value in 32 bits.
fn low_half_of_sum(b: &mut IndexBuilder, value: Value) -> Value {
    let ir = b.ir();
    match operands_of(ir, value, &llvm::ADD) {
        Some(addends) if addends.iter().any(|&it| defined_by(ir, it, &llvm::ZEXT).is_some()) => {
            let [lhs, rhs] = [0, 1].map(|index| b.low_half(addends[index]));
            b.add(lhs, rhs)
        }
        _ => b.low_half(value),
    }
}

fn narrow_op(ir: &mut Ir, op: Op) {
    let (def, operands, predicate) = (op.def(ir), op.operands(ir), op.case(ir, "predicate"));
    let mut b = IndexBuilder::before(ir, op);
    let narrow = |operand: Value| match operand.ty(b.ir()) == Type::i64() {
        true => b.low_half(operand),
        false => operand,
    };
    let operands: Vec<Value> = operands.into_iter().map(narrow).collect();
    if def == &llvm::GETELEMENTPTR {
        let index = b.zext(operands[1], Type::i64());
        return op.set_operand(ir, 1, index);
    }
    let replacement = match predicate {
        Some(predicate) => b.icmp(predicate, operands[0], operands[1]),
        None => {
            let narrow = b.create(def.with(operands));
            b.zext(narrow, Type::i64())
        }
    };
    op.replace(ir, &[replacement]);
}
