//! `narrow-integers`: computes in 32 bits what loops compute in 64, where that is proved to fit.
//!
//! A GPU has no 64-bit integer unit, so each such op is two or more instructions, and each value two
//! registers. A check of an index that was extended from 32 bits is made in 32 whatever the length.

use super::Check;
use super::ceilings::Ceilings;
use super::conditions::{Facts, Literal, Relation};
use super::exact::Greatest;
use super::math::Math;
use super::natural_loop::{Arc, NaturalLoop, Nest};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;

pub(crate) static PASS: Pass = Pass::function(
    "narrow-integers",
    "Computes in 32 bits the counters, indices and checks that fit.",
    &run,
);

/// Outside loops, it takes this many checks against one length to repay narrowing that length.
const FEWEST_CHECKS: usize = 3;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let nest = Nest::new(ir, function);
    let is_cold = nest.cold_loops(ir);
    let (arguments, ops) = what_fits(ir, &nest, &is_cold).unwrap_or_default();
    let twins: Vec<_> = arguments.iter().filter_map(|&old| add_twin(ir, old)).collect();
    ops.iter().for_each(|&op| narrow_op(ir, op));
    twins.into_iter().for_each(|(block, position)| feed_twin(ir, block, position));
    let checks = narrow_checks(ir, &nest, &is_cold);
    context.count("values narrowed", arguments.len() + ops.len());
    context.count("checks narrowed", checks);
    Ok(Preserved::Cfg.if_changed(arguments.len() + ops.len() + checks > 0))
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

/// A comparison in a check, which says that an extended `index` is below a 64-bit `len`.
struct Below {
    literal: Literal,
    index: Value,
    is_signed: bool,
    len: Value,
}

impl Below {
    fn of(ir: &Ir, literal: Literal) -> Option<Self> {
        let test = literal.comparison(ir)?;
        let extension =
            test.lhs.op().filter(|op| op.is(ir, &llvm::ZEXT) || op.is(ir, &llvm::SEXT))?;
        let (index, is_signed) = (extension.operand(ir, 0), extension.is(ir, &llvm::SEXT));
        let is_fit = (test.relation, test.signed, test.rhs.ty(ir))
            == (Relation::Less, false, Type::i64())
            && index.ty(ir).int_width() <= Some(32)
            && Greatest::default().of(ir, test.rhs) > u32::MAX.into();
        is_fit.then_some(Self { literal, index, is_signed, len: test.rhs })
    }

    /// The same test, as one 32-bit comparison with values that depend on the length alone.
    fn narrowed(&self, math: &mut Math) -> Value {
        let (len, extend) = (self.len, if self.is_signed { &llvm::SEXT } else { &llvm::ZEXT });
        let is_whole = self.index.ty(math.ir()) == Type::i32();
        let index = if is_whole { self.index } else { math.cast(extend, self.index, Type::i32()) };
        let low = math.low_half(len);
        let fits = if self.is_signed {
            let again = math.cast(extend, low, Type::i64());
            math.compare("eq", again, len)
        } else {
            math.halves(len).1
        };
        let is_small = Greatest::default().of(math.ir(), self.index) <= i32::MAX as u128;
        if self.is_signed || is_small {
            // Any other length is above the indices that are not negative, and below the rest.
            let all = math.like(low, i32::MIN.into());
            let limit = math.select(fits, low, all);
            return math.compare("ult", index, limit);
        }
        let (is_below, is_long) = (math.compare("ult", index, low), math.not(fits));
        math.or(is_below, is_long)
    }
}

fn narrow_checks(ir: &mut Ir, nest: &Nest, is_cold: &[bool]) -> usize {
    let (mut found, mut against) = (Vec::new(), FxHashMap::<Value, usize>::default());
    for (number, &block) in nest.dominators.cfg().blocks().iter().enumerate() {
        let around = nest.loops.innermost(number);
        let check = Check::ending(ir, block).filter(|_| !around.is_some_and(|id| is_cold[id]));
        let parts = check.map(|check| check.passes.parts(ir)).unwrap_or_default();
        for below in parts.into_iter().filter_map(|literal| Below::of(ir, literal)) {
            let home = below.len.block(ir).and_then(|home| nest.number(home));
            let repeats = around.zip(home).is_some_and(|(id, home)| !nest.loops.contains(id, home));
            *against.entry(below.len).or_default() += if repeats { FEWEST_CHECKS } else { 1 };
            found.push(below);
        }
    }
    found.retain(|below| against[&below.len] >= FEWEST_CHECKS);
    for below in &found {
        let Some(comparison) = below.literal.value.op() else { continue };
        let mut math = Math::before(ir, comparison);
        let value = below.narrowed(&mut math);
        let same = if below.literal.holds { value } else { math.not(value) };
        below.literal.value.replace_uses(ir, same);
    }
    found.len()
}
