//! Adds to the guard that a loop's 64-bit inputs are below 2^31, and masks them in the fast copy.
//!
//! ```text
//!   cond_br ((%n | %stride) <= 0x7fffffff), ^fast, ^checked
//! ^fast:    // uses `%n & 0x7fffffff` in place of `%n`, and the same for `%stride`
//! ```
//!
//! The masks change no value there, but let `narrow-integers` prove that the counters fit in 32 bits.

use crate::checks::support::conditions::Relation;
use crate::checks::support::convergence::is_uniform;
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::natural_loop::{CfgEdge, NaturalLoop};
use crate::checks::support::ops::{arithmetic, incoming_values, is_any_of};
use crate::checks::support::upper_bounds::UpperBounds;
use crate::checks::unroll_loops;
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, SymbolTable, Type, Value};
use rustc_hash::FxHashSet;

/// The sum of two such values still fits in 32 bits.
const MAX_SMALL: i64 = i32::MAX as i64;
/// With more inputs, one of them is too likely not to be an index, and so to fail the guard.
const MAX_INPUTS: usize = 8;

/// Whether each iteration pays for a 64-bit counter. An unrolled loop pays once for many.
pub(super) fn has_wide_counter(
    ir: &Ir,
    loop_: NaturalLoop,
    ops: &[Op],
    bounds: &UpperBounds,
    symbols: &SymbolTable,
) -> bool {
    can_be_narrowed(ir, loop_)
        && loop_.header.argument_types(ir).contains(&Type::i64())
        // An exit test of `!=` gives the counter no upper bound.
        && loop_.exit_test(ir).is_none_or(|exit| exit.relation != Relation::Ne)
        && unroll_loops::exit_test_if_unrollable(ir, loop_, ops, bounds, symbols).is_none()
}

fn can_be_narrowed(ir: &Ir, loop_: NaturalLoop) -> bool {
    loop_.is_innermost() && loop_.constant_trip_count(ir).is_none()
}

pub(super) struct SmallInputs {
    /// Whether all the inputs are small.
    pub guard: Value,
    /// An `llvm.freeze` of each input. Its operand follows the input if versioning an earlier loop
    /// replaces that.
    freezes: Vec<Op>,
}

impl SmallInputs {
    /// Finds the inputs of the addresses among `ops`, and of the comparisons that are not `removed`.
    pub(super) fn plan(
        b: &mut IndexBuilder,
        loop_: NaturalLoop,
        ops: &[Op],
        removed: &[Value],
        bounds: &UpperBounds,
        must_be_uniform: bool,
    ) -> Option<Self> {
        let ir = b.ir();
        if !can_be_narrowed(ir, loop_) {
            return None;
        }
        let uses_index = |op: &&Op| {
            op.is(ir, &llvm::GETELEMENTPTR)
                || op.is(ir, &llvm::ICMP) && !removed.contains(&op.result(ir, 0))
        };
        let indices = ops.iter().filter(uses_index).flat_map(|op| op.operands(ir)).collect();
        let mut inputs = wide_inputs(ir, loop_, indices, bounds)?;
        inputs.retain(|&input| !must_be_uniform || is_uniform(ir, input));
        let frozen: Vec<Value> =
            inputs.into_iter().map(|input| b.create(llvm::FREEZE.with([input]))).collect();
        let all_bits = frozen.iter().copied().reduce(|bits, input| b.or(bits, input))?;
        let max = b.int_like(all_bits, MAX_SMALL);
        let freezes = frozen.into_iter().filter_map(Value::op).collect();
        Some(Self { guard: b.icmp("ule", all_bits, max), freezes })
    }

    /// Masks the inputs in the fast copy, which has these `blocks` and is entered by `entry`.
    pub(super) fn apply(&self, ir: &mut Ir, entry: CfgEdge, blocks: &[Block]) {
        let ops: Vec<Op> = blocks.iter().flat_map(|block| block.ops(ir)).collect();
        let mut edge = entry.get(ir);
        for freeze in &self.freezes {
            let (input, frozen) = (freeze.operand(ir, 0), freeze.result(ir, 0));
            let mut b = IndexBuilder::before(ir, entry.branch);
            let (low, mask) = (b.low_half(frozen), b.int(Type::i32(), MAX_SMALL));
            let masked = b.and(low, mask);
            let masked = b.zext(masked, Type::i64());
            edge.operands.iter_mut().filter(|start| **start == input).for_each(|it| *it = masked);
            for &op in &ops {
                let uses = op.operands(ir).into_iter().enumerate().filter(|it| it.1 == input);
                uses.for_each(|(index, _)| op.set_operand(ir, index, masked));
            }
        }
        entry.set(ir, edge);
    }
}

/// The `i64`s from outside the loop that the `indices` are computed from, and that may not be small.
/// `None` if one is likely to be negative or an address, since the guard would then always fail.
fn wide_inputs(
    ir: &Ir,
    loop_: NaturalLoop,
    indices: Vec<Value>,
    bounds: &UpperBounds,
) -> Option<Vec<Value>> {
    use Arithmetic::{Add, MaxU, Mul, Select, Shl, ShrU, Sub};
    let (mut inputs, mut visited, mut worklist) = (Vec::new(), FxHashSet::default(), indices);
    while let Some(value) = worklist.pop() {
        if value.ty(ir) != Type::i64() || !visited.insert(value) {
            continue;
        }
        match value.op() {
            Some(op) if op.is(ir, &llvm::CONSTANT) => {}
            Some(op) if is_any_of(ir, op, &[&llvm::SEXT, &llvm::PTRTOINT]) => return None,
            _ if !loop_.defines(ir, value) => {
                inputs.extend((bounds.of(ir, value) > MAX_SMALL as u64).then_some(value));
            }
            Some(op) => {
                if let Some(Add | Sub | Mul | Shl | ShrU | Select | MaxU) = arithmetic(ir, op) {
                    worklist.extend(op.operands(ir));
                }
            }
            None => worklist.extend(incoming_values(ir, value)?),
        }
    }
    (inputs.len() <= MAX_INPUTS).then_some(inputs)
}
