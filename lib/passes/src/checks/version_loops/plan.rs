//! Which checks of a loop a test ahead of it can stand for, and that test.

use super::bounds::Bounds;
use super::small_inputs;
use crate::checks::support::conditions::Literal;
use crate::checks::support::linear;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::{Check, overflow_flags};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, Type, Value};
use rustc_hash::FxHashSet;

/// What the copy without checks may leave out or assume, where `test` holds.
pub(super) struct Plan {
    pub test: Value,
    /// The conditions that it need not test.
    pub removed: Vec<Value>,
    /// Whether a check stays on an index that takes 64-bit arithmetic.
    pub keeps_computed_index: bool,
    /// Each check that changes, with what it must still test.
    checks: Vec<(Check, Vec<Literal>)>,
    /// Ops that do not wrap, with the flag that says so.
    flags: Vec<(Op, i32)>,
}

impl Plan {
    pub(super) fn new(bounds: &mut Bounds, own: NaturalLoop, checks: &[Check]) -> Self {
        let mut plan = Self {
            test: bounds.math.int(Type::i1(), 1),
            removed: Vec::new(),
            keeps_computed_index: false,
            checks: Vec::new(),
            flags: Vec::new(),
        };
        let mut seen = FxHashSet::default();
        for &check in checks {
            let Some(block) = check.branch.block(bounds.math.ir()) else { continue };
            let (parts, mut remaining) = (check.passes.parts(bounds.math.ir()), Vec::new());
            for &literal in &parts {
                let always = bounds.always(block, literal);
                if !plan.require(bounds, always) {
                    remaining.push(literal);
                    plan.keeps_computed_index |=
                        small_inputs::is_computed(bounds.math.ir(), literal);
                    continue;
                }
                plan.removed.push(literal.value);
                let ops = narrow_arithmetic(bounds.math.ir(), own, literal);
                for (op, signed) in ops.into_iter().filter(|&(op, _)| seen.insert(op)) {
                    let never_wraps = bounds.never_wraps(op, signed);
                    if plan.require(bounds, never_wraps) {
                        plan.flags.push((op, if signed { llvm::NSW } else { llvm::NUW }));
                    }
                }
            }
            if remaining.len() < parts.len() {
                plan.checks.push((check, remaining));
            }
        }
        plan
    }

    /// Adds `condition` to the test, if there is one and it can hold.
    fn require(&mut self, bounds: &mut Bounds, condition: Option<Value>) -> bool {
        let Some(condition) = condition.filter(|&it| !bounds.math.is(it, 0)) else { return false };
        self.test = bounds.math.and(self.test, condition);
        true
    }

    /// Makes the loop itself the copy without checks.
    pub(super) fn apply(&self, ir: &mut Ir) {
        for (check, remaining) in &self.checks {
            check.require(ir, remaining);
        }
        for &(op, flag) in &self.flags {
            op.set_attr(ir, "overflowFlags", Attr::i32(overflow_flags(ir, op) | flag));
        }
    }
}

/// The ops in the loop that compute a checked index in 32 bits, and whether it is signed. Once they
/// are known not to wrap, LLVM can step a pointer instead.
fn narrow_arithmetic(ir: &Ir, own: NaturalLoop, check: Literal) -> Vec<(Op, bool)> {
    const MOST: usize = 8;
    let extension = check.comparison(ir).and_then(|comparison| comparison.lhs.op());
    let extension = extension.filter(|op| op.is(ir, &llvm::ZEXT) || op.is(ir, &llvm::SEXT));
    let Some(extension) = extension else { return Vec::new() };
    // In a loop over signed numbers an addend may be negative, which wraps as an unsigned one.
    let innermost =
        extension.block(ir).and_then(|block| own.nest.loops.innermost(own.nest.number(block)?));
    let control = innermost.and_then(|id| NaturalLoop::new(ir, own.nest, id)?.control(ir));
    let signed = extension.is(ir, &llvm::SEXT) || control.is_some_and(|control| control.signed);
    let (mut found, mut pending) = (Vec::new(), vec![extension.operand(ir, 0)]);
    while let Some(value) = pending.pop().filter(|_| found.len() < MOST) {
        let is_fit = |op: &Op| {
            // Adding a negative constant to an unsigned value always wraps.
            [&llvm::ADD, &llvm::MUL, &llvm::SHL].contains(&op.def(ir))
                && (signed || linear::constant(ir, op.operand(ir, 1)).is_none_or(|n| n >= 0))
        };
        if let Some(op) = value.op().filter(is_fit).filter(|_| own.defines(ir, value)) {
            found.push((op, signed));
            pending.extend(op.operands(ir));
        }
    }
    found
}
