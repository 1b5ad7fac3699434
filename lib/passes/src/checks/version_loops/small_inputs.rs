//! The inputs of a loop that its fast copy takes to be small, so that `narrow-integers` can prove
//! that its counters and indices fit in 32 bits.

use crate::checks::support::conditions::{Literal, Relation};
use crate::checks::support::convergence::is_uniform;
use crate::checks::support::greatest::Greatest;
use crate::checks::support::math::Math;
use crate::checks::support::natural_loop::{Arc, NaturalLoop};
use crate::checks::unroll_loops;
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, SymbolTable, Type, Value};
use rustc_hash::FxHashSet;

/// The sum of two such values still fits.
const SMALL: i64 = i32::MAX as i64;
/// With more inputs, the test is too likely to meet one that is not an index.
const MOST: usize = 8;

/// Whether the loop pays for a 64-bit counter on each trip. Unrolling shares that cost among many.
pub(super) fn has_costly_counter(
    ir: &Ir,
    own: NaturalLoop,
    ops: &[Op],
    symbols: &SymbolTable,
) -> bool {
    may_be_narrowed(ir, own)
        && own.header.argument_types(ir).contains(&Type::i64())
        // Nothing bounds a counter that is only told apart from its limit.
        && own.control(ir).is_none_or(|control| control.relation != Relation::Unequal)
        && unroll_loops::control_if_fit(ir, own, ops, symbols).is_none()
}

/// Whether the checked index takes 64-bit arithmetic.
pub(super) fn is_computed(ir: &Ir, check: Literal) -> bool {
    let index = check.comparison(ir).map(|test| test.lhs).filter(|it| it.ty(ir) == Type::i64());
    index.and_then(Value::op).is_some_and(|op| op.num_operands(ir) == 2)
}

fn may_be_narrowed(ir: &Ir, own: NaturalLoop) -> bool {
    own.nest.loops.all()[own.id].children.is_empty() && own.constant_trips(ir).is_none()
}

pub(super) struct SmallInputs {
    /// Whether all are small.
    pub test: Value,
    /// An `llvm.freeze` of each, which keeps track of it while other loops are edited.
    frozen: Vec<Op>,
}

impl SmallInputs {
    /// Finds the inputs of the addresses among `ops`, and of their comparisons but the `dropped`.
    pub(super) fn plan(
        ahead: &mut Math,
        own: NaturalLoop,
        ops: &[Op],
        dropped: &[Value],
        is_block_wide: bool,
    ) -> Option<Self> {
        let ir = ahead.ir();
        let matters = |op: &&Op| {
            op.is(ir, &llvm::GETELEMENTPTR)
                || op.is(ir, &llvm::ICMP) && !dropped.contains(&op.result(ir, 0))
        };
        let roots = ops.iter().filter(matters).flat_map(|op| op.operands(ir)).collect();
        let mut inputs = inputs_of(ir, own, roots).filter(|_| may_be_narrowed(ir, own))?;
        inputs.retain(|&input| !is_block_wide || is_uniform(ir, input));
        let frozen: Vec<Value> =
            inputs.into_iter().map(|it| ahead.make(llvm::FREEZE.with([it]))).collect();
        let bits = frozen.iter().copied().reduce(|bits, input| ahead.or(bits, input))?;
        let small = ahead.like(bits, SMALL);
        let frozen = frozen.into_iter().filter_map(Value::op).collect();
        Some(Self { test: ahead.compare("ule", bits, small), frozen })
    }

    /// Masks the inputs in the fast copy, which has these `blocks` and is entered by `entry`.
    pub(super) fn apply(&self, ir: &mut Ir, entry: Arc, blocks: &[Block]) {
        let ops: Vec<Op> = blocks.iter().flat_map(|block| block.ops(ir)).collect();
        let mut edge = entry.edge(ir);
        for freeze in &self.frozen {
            let (input, frozen) = (freeze.operand(ir, 0), freeze.result(ir, 0));
            let mut ahead = Math::before(ir, entry.0);
            let (low, mask) = (ahead.low_half(frozen), ahead.int(Type::i32(), SMALL));
            let masked = ahead.and(low, mask);
            let masked = ahead.cast(&llvm::ZEXT, masked, Type::i64());
            edge.operands.iter_mut().filter(|start| **start == input).for_each(|it| *it = masked);
            for &op in &ops {
                let operands = op.operands(ir).into_iter().enumerate();
                operands
                    .filter(|it| it.1 == input)
                    .for_each(|(at, _)| op.set_operand(ir, at, masked));
            }
        }
        entry.redirect(ir, edge);
    }
}

/// The values from outside the loop that `pending` are made from, as indices are. There are none if
/// one of them is likely to be negative, or an address.
fn inputs_of(ir: &Ir, own: NaturalLoop, mut pending: Vec<Value>) -> Option<Vec<Value>> {
    let (mut inputs, mut seen, mut greatest) =
        (Vec::new(), FxHashSet::default(), Greatest::default());
    while let Some(value) = pending.pop() {
        if value.ty(ir) != Type::i64() || !seen.insert(value) {
            continue;
        }
        match value.op().map(|op| (op, op.name(ir).trim_start_matches("llvm."))) {
            Some((_, "mlir.constant")) => {}
            Some((_, "sext" | "ptrtoint")) => return None,
            _ if !own.defines(ir, value) => {
                inputs.extend((greatest.of(ir, value) > SMALL as u128).then_some(value));
            }
            Some((op, "add" | "sub" | "mul" | "shl" | "lshr" | "select" | "intr.umax")) => {
                pending.extend(op.operands(ir));
            }
            Some((op, "or")) if op.attr(ir, "isDisjoint").is_some() => {
                pending.extend(op.operands(ir))
            }
            Some(_) => {}
            None => {
                for (branch, side) in value.argument_of()?.incoming(ir) {
                    pending.push(branch.edges(ir).get(side)?.operands[value.index(ir)]);
                }
            }
        }
    }
    (inputs.len() <= MOST).then_some(inputs)
}
