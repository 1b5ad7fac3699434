//! The block arguments and ops of loops whose [ceilings](Ceilings) are below 2^32, in 32 bits.
//!
//! Each gives way to a 32-bit twin, extended again. Narrowed users look through that extension.

use super::ceilings::Ceilings;
use crate::checks::support::conditions::Facts;
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::{Arc, NaturalLoop, Nest};
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, Type, Value};

/// Gives the number of values narrowed.
pub(super) fn narrow(ir: &mut Ir, nest: &Nest, is_cold: &[bool]) -> usize {
    let (arguments, ops) = what_fits(ir, nest, is_cold).unwrap_or_default();
    let twins: Vec<_> = arguments.iter().filter_map(|&old| add_twin(ir, old)).collect();
    ops.iter().for_each(|&op| narrow_op(ir, op));
    twins.into_iter().for_each(|(block, position)| feed_twin(ir, block, position));
    arguments.len() + ops.len()
}

/// The block arguments and ops to narrow, each after its operands.
fn what_fits(ir: &Ir, nest: &Nest, is_cold: &[bool]) -> Option<(Vec<Value>, Vec<Op>)> {
    // LLVM unrolls a constant loop whole, and then folds more of it in 64 bits.
    let is_constant = |id| NaturalLoop::new(ir, nest, id)?.constant_trips(ir);
    let is_hot: Vec<bool> =
        (0..is_cold.len()).map(|id| !is_cold[id] && is_constant(id).is_none()).collect();
    if !is_hot.contains(&true) {
        return None;
    }
    let facts = Facts::new(ir, &nest.dominators);
    let ceilings = Ceilings::new(ir, nest, &facts)?;
    let (mut arguments, mut ops) = (Vec::new(), Vec::new());
    for (number, &block) in nest.dominators.cfg().blocks().iter().enumerate() {
        if !nest.loops.innermost(number).is_some_and(|id| is_hot[id]) {
            continue;
        }
        let fits = |&value: &Value| {
            value.ty(ir) == Type::i64() && ceilings.at(ir, number, value) <= u32::MAX.into()
        };
        let always_fits = |value: &Value| fits(value) && ceilings.of(ir, *value) <= u32::MAX.into();
        arguments.extend(block.arguments(ir).into_iter().filter(always_fits));
        ops.extend(block.ops(ir).filter(|&op| match op.name(ir).trim_start_matches("llvm.") {
            // The low half of these comes from the low halves alone.
            "add" | "sub" | "mul" | "and" | "or" | "xor" | "select" => fits(&op.result(ir, 0)),
            "shl" => fits(&op.result(ir, 0)) && ceilings.of(ir, op.operand(ir, 1)) < 32,
            "lshr" => fits(&op.operand(ir, 0)) && ceilings.of(ir, op.operand(ir, 1)) < 32,
            "icmp" if op.case(ir, "predicate").is_some_and(|name| name.starts_with('s')) => false,
            "icmp" | "udiv" | "urem" | "intr.umin" | "intr.umax" | "intr.usub.sat" => {
                op.operands(ir).iter().all(fits)
            }
            // An index that only its check bounds.
            "getelementptr" => {
                op.operands(ir)[1..].iter().any(|at| fits(at) && !always_fits(at))
                    && op.num_operands(ir) == 2
            }
            _ => false,
        }));
    }
    Some((arguments, ops))
}

/// Gives the block a 32-bit argument in the place of `old`, and says where `old` is.
fn add_twin(ir: &mut Ir, old: Value) -> Option<(Block, usize)> {
    let block = old.argument_of()?;
    let first = block.first(ir)?;
    let twin = block.add_argument(ir, Type::i32());
    let wide = Math::before(ir, first).cast(&llvm::ZEXT, twin, Type::i64());
    old.replace_uses(ir, wide);
    Some((block, old.index(ir)))
}

fn feed_twin(ir: &mut Ir, block: Block, position: usize) {
    for (branch, side) in block.incoming(ir) {
        let input = Arc(branch, side).edge(ir).operands[position];
        let low = low_half(&mut Math::before(ir, branch), input);
        Arc(branch, side).pass(ir, low);
    }
}

/// As [`Math::low_half`], but a sum of narrow values is added again rather than cut.
fn low_half(math: &mut Math, value: Value) -> Value {
    let ir = math.ir();
    let is_extended = |part: &Value| part.op().is_some_and(|op| op.is(ir, &llvm::ZEXT));
    match value.op().filter(|op| op.is(ir, &llvm::ADD)).map(|op| op.operands(ir)) {
        Some(parts) if parts.iter().any(is_extended) => {
            let [lhs, rhs] = [0, 1].map(|at| math.low_half(parts[at]));
            math.add(lhs, rhs)
        }
        _ => math.low_half(value),
    }
}

fn narrow_op(ir: &mut Ir, op: Op) {
    let (def, operands, predicate) = (op.def(ir), op.operands(ir), op.case(ir, "predicate"));
    let mut math = Math::before(ir, op);
    let halve = |operand: Value| match operand.ty(math.ir()) == Type::i64() {
        true => math.low_half(operand),
        false => operand,
    };
    let operands: Vec<Value> = operands.into_iter().map(halve).collect();
    if def == &llvm::GETELEMENTPTR {
        let index = math.cast(&llvm::ZEXT, operands[1], Type::i64());
        return op.set_operand(ir, 1, index);
    }
    let new = match predicate {
        Some(predicate) => math.compare(predicate, operands[0], operands[1]),
        None => {
            let narrow = math.make(def.with(operands));
            math.cast(&llvm::ZEXT, narrow, Type::i64())
        }
    };
    op.replace(ir, &[new]);
}
