//! Upper bounds on a function's unsigned integers, from their ops and from the branches above them.
//!
//! Each block argument starts at 0 and is raised until it covers its inputs, so a bound may rest on
//! itself around a loop, as those of a binary search do.

use crate::checks::support::conditions::{Facts, Literal, Relation};
use crate::checks::support::greatest::{all_ones, unwrapped};
use crate::checks::support::linear;
use crate::checks::support::natural_loop::Nest;
use oxide_dialects::llvm;
use oxide_ir::{Block, Ir, Op, Value};
use rustc_hash::FxHashMap;

/// An argument that is still growing after the first round goes to the next of these.
const STEPS: [u128; 4] = [u16::MAX as u128, i32::MAX as u128, u32::MAX as u128, u64::MAX as u128];
const MOST_ROUNDS: usize = 12;

pub(super) struct Ceilings<'a> {
    nest: &'a Nest,
    facts: &'a Facts<'a>,
    known: FxHashMap<Value, u128>,
}

impl<'a> Ceilings<'a> {
    /// `None` if the bounds do not settle soon.
    pub(super) fn new(ir: &Ir, nest: &'a Nest, facts: &'a Facts<'a>) -> Option<Self> {
        let mut this = Self { nest, facts, known: FxHashMap::default() };
        (0..MOST_ROUNDS).any(|_| !this.raise(ir)).then_some(this)
    }

    /// Goes over the function once, and says whether any argument's bound grew.
    fn raise(&mut self, ir: &Ir) -> bool {
        let is_integer = |value: &Value| all_ones(value.ty(ir)).is_some();
        let mut has_grown = false;
        for (number, &block) in self.nest.dominators.cfg().blocks().iter().enumerate() {
            let arguments = block.arguments(ir).into_iter().filter(|_| number > 0);
            for argument in arguments.filter(is_integer) {
                let needed = self.of_inputs(ir, block, argument);
                let raised = match self.known.get(&argument) {
                    Some(&old) if needed <= old => continue,
                    Some(_) => STEPS.into_iter().find(|&step| needed <= step).unwrap_or(needed),
                    None => needed,
                };
                self.known.insert(argument, raised.min(any(ir, argument)));
                has_grown = true;
            }
            for op in block.ops(ir).filter(|op| op.num_results(ir) == 1) {
                if let Some(result) = Some(op.result(ir, 0)).filter(is_integer) {
                    self.known.insert(result, self.of_result(ir, op, number, &[]));
                }
            }
        }
        has_grown
    }

    /// The bound wherever the value is used.
    pub(super) fn of(&self, ir: &Ir, value: Value) -> u128 {
        self.known.get(&value).copied().unwrap_or_else(|| any(ir, value))
    }

    /// The bound throughout the block with this number.
    pub(super) fn at(&self, ir: &Ir, block: usize, value: Value) -> u128 {
        self.given(ir, block, &[], value)
    }

    /// As [`Self::at`], where the literals in `also` hold too.
    fn given(&self, ir: &Ir, block: usize, also: &[Literal], value: Value) -> u128 {
        let literals = self.facts.at(block, value).into_iter().map(|fact| fact.literal);
        let limits = literals.chain(also.iter().copied()).filter_map(|literal| {
            let known =
                literal.comparison(ir).filter(|known| !known.signed && known.lhs == value)?;
            match known.relation {
                Relation::Less => Some(self.of(ir, known.rhs).saturating_sub(1)),
                Relation::AtMost | Relation::Equal => Some(self.of(ir, known.rhs)),
                Relation::Unequal => None,
            }
        });
        limits.fold(self.of(ir, value), u128::min)
    }

    fn of_result(&self, ir: &Ir, op: Op, block: usize, also: &[Literal]) -> u128 {
        let operand = |index| self.given(ir, block, also, op.operand(ir, index));
        let bound = match self.is_decrement(ir, op, block) {
            true => Some(operand(0).saturating_sub(1)),
            false => unwrapped(ir, op, operand),
        };
        bound.unwrap_or(u128::MAX).min(any(ir, op.result(ir, 0)))
    }

    /// Whether the op takes 1 from a value that is not 0.
    fn is_decrement(&self, ir: &Ir, op: Op, block: usize) -> bool {
        op.is(ir, &llvm::ADD)
            && linear::constant(ir, op.operand(ir, 1)) == Some(-1)
            && self.facts.is_not_zero(ir, block, op.operand(ir, 0))
    }

    fn of_inputs(&self, ir: &Ir, block: Block, argument: Value) -> u128 {
        let is_first_round = !self.known.contains_key(&argument);
        let own = self.nest.number(block);
        let inputs = block.incoming(ir).into_iter().filter_map(|(branch, side)| {
            let from = self.nest.number(branch.block(ir)?)?;
            let is_unseen = is_first_round && Some(from) >= own;
            (!is_unseen).then(|| self.on_edge(ir, from, branch, side, argument))
        });
        inputs.max().unwrap_or(0)
    }

    fn on_edge(&self, ir: &Ir, from: usize, branch: Op, side: usize, argument: Value) -> u128 {
        let Some(edge) = branch.edges(ir).into_iter().nth(side) else { return any(ir, argument) };
        let input = edge.operands[argument.index(ir)];
        let condition = branch.is(ir, &llvm::COND_BR).then(|| Literal::of_edge(ir, branch, side));
        let also = condition.map(|literal| literal.parts(ir)).unwrap_or_default();
        // A counter's next value is made ahead of the test that bounds the counter.
        let op = input.op().filter(|op| op.num_results(ir) == 1);
        let again = op.map_or(u128::MAX, |op| self.of_result(ir, op, from, &also));
        again.min(self.given(ir, from, &also, input))
    }
}

/// The bound that the type alone gives.
fn any(ir: &Ir, value: Value) -> u128 {
    all_ones(value.ty(ir)).unwrap_or(u64::MAX.into())
}
