//! Sparse conditional constant propagation (Wegman and Zadeck, 1991), through blocks and regions.
//!
//! A value starts unseen, may become one constant, and may then become varying. A block is looked at
//! only once an edge that can be taken leads to it. So this finds the constants that a loop carries
//! unchanged, and those that depend on a branch never being taken, which folding cannot.

use super::simplify_cfg::fold_branch;
use super::support::blocks::erase_unreachable;
use super::support::channels::{channels, inputs, is_exit, passed};
use super::support::constants::Constants;
use super::support::{Worklist, definers, erase_dead};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::interfaces::{Folded, RegionFlow, SelectsEdge, Target, constant_of, fold};
use oxide_ir::{Attr, Block, Ir, Op, Region, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(crate) static PASS: Pass = Pass::function(
    "sccp",
    "Propagates constants along the paths that can be taken, and removes the others.",
    &run,
);

pub(super) fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut solver = Solver::default();
    solver.reach(ir, function.region(ir, 0).entry(ir), None);
    while let Some(op) = solver.worklist.pop(ir) {
        solver.visit(ir, op);
    }

    let mut constants = Constants::new(context.registry);
    let (mut replaced, mut maybe_dead) = (0, Vec::new());
    for &value in &solver.constants {
        if let (State::Constant(constant, origin), Some(block)) =
            (solver.states[&value], value.block(ir))
            && value.is_used(ir)
            && value.constant(ir).is_none()
            && let Some(new) = constants.get(ir, origin, constant, value.ty(ir), block)
        {
            value.replace_uses(ir, new);
            maybe_dead.extend(value.op().into_iter().chain(new.op()));
            replaced += 1;
        }
    }
    let mut folded = 0;
    for branch in solver.decided {
        definers(ir, branch, &mut maybe_dead);
        folded += usize::from(fold_branch(ir, branch, context.registry));
    }
    if folded > 0 {
        context.analyses.clear();
        erase_unreachable(ir, function, context.analyses);
    }
    let erased = erase_dead(ir, maybe_dead);
    context.count("values replaced", replaced);
    context.count("branches folded", folded);
    Ok(if folded > 0 {
        Preserved::Nothing
    } else {
        Preserved::Cfg.if_changed(replaced + erased > 0)
    })
}

/// A value without one is unseen.
#[derive(Clone, Copy)]
enum State {
    /// With the op that first gave it, whose dialect can spell it.
    Constant(Attr, Op),
    Varying,
}

#[derive(Default)]
struct Solver {
    states: FxHashMap<Value, State>,
    /// The values that were constant at some time, in order.
    constants: Vec<Value>,
    /// The branches whose selectors were constant at some time.
    decided: Vec<Op>,
    visited_branches: FxHashSet<Op>,
    reached: FxHashSet<Block>,
    /// The regions that are followed, each with its position in its op.
    followed: FxHashMap<Region, usize>,
    worklist: Worklist,
}

impl Solver {
    fn merge(&mut self, ir: &Ir, value: Value, state: State) {
        let merged = match (self.states.get(&value), state) {
            (None, State::Constant(..)) => {
                self.constants.push(value);
                state
            }
            (Some(State::Varying), _) => return,
            (Some(&State::Constant(old, _)), State::Constant(new, _)) if old == new => return,
            _ => State::Varying,
        };
        self.states.insert(value, merged);
        let is_reached =
            |user: &Op| user.block(ir).is_some_and(|block| self.reached.contains(&block));
        self.worklist.extend(value.users(ir).into_iter().filter(is_reached));
    }

    /// Gives `passed` to the last of `inputs`. The others, or all without it, may hold anything.
    fn receive(&mut self, ir: &Ir, inputs: &[Value], passed: Option<&[Value]>) {
        let passed = passed.unwrap_or_default();
        let (own, received) = inputs.split_at(inputs.len().saturating_sub(passed.len()));
        own.iter().for_each(|&input| self.merge(ir, input, State::Varying));
        for (&input, value) in received.iter().zip(passed) {
            if let Some(&state) = self.states.get(value) {
                self.merge(ir, input, state);
            }
        }
    }

    fn reach(&mut self, ir: &Ir, block: Option<Block>, passed: Option<&[Value]>) {
        let Some(block) = block else { return };
        self.receive(ir, &block.arguments(ir), passed);
        if self.reached.insert(block) {
            self.worklist.extend(block.ops(ir));
        }
    }

    fn visit(&mut self, ir: &Ir, op: Op) {
        let region = op.next(ir).is_none().then(|| op.block(ir)?.region(ir)).flatten();
        if op.num_successors(ir) > 0 {
            self.visit_branch(ir, op);
        } else if let Some((&region, &index)) =
            region.and_then(|own| self.followed.get_key_value(&own))
        {
            if is_exit(ir, op) {
                self.follow(ir, region.parent(ir), op, Some(index));
            }
        } else if op.num_regions(ir) == 0 {
            self.visit_plain(ir, op);
        } else if self.followed.contains_key(&op.region(ir, 0)) || channels(ir, op).is_some() {
            self.followed.extend(op.regions(ir).into_iter().zip(0..));
            self.follow(ir, op, op, None);
        } else {
            self.receive(ir, &op.results(ir), None);
        }
    }

    /// The constant in an op's first operand. The outer `None` means that it is still unseen.
    fn selector(&self, ir: &Ir, op: Op) -> Option<Option<Attr>> {
        if op.num_operands(ir) == 0 { Some(None) } else { self.constant(op.operand(ir, 0)) }
    }

    fn constant(&self, value: Value) -> Option<Option<Attr>> {
        self.states.get(&value).map(|state| match *state {
            State::Constant(constant, _) => Some(constant),
            State::Varying => None,
        })
    }

    fn visit_branch(&mut self, ir: &Ir, branch: Op) {
        self.receive(ir, &branch.results(ir), None);
        let Some(selector) = self.selector(ir, branch) else { return };
        let edges = branch.edges(ir);
        let selects = branch.def(ir).interface::<SelectsEdge>();
        let taken =
            selects.zip(selector).and_then(|(selects, selector)| selects.0(ir, branch, selector));
        if self.visited_branches.insert(branch) && taken.is_some() {
            self.decided.push(branch);
        }
        for (index, target) in branch.successors(ir).into_iter().enumerate() {
            if taken.is_none_or(|taken| taken == index) {
                self.reach(ir, Some(target), edges.get(index).map(|edge| &edge.operands[..]));
            }
        }
    }

    /// Passes control from `source`, which is `op` or ends one of its regions.
    fn follow(&mut self, ir: &Ir, op: Op, source: Op, from: Option<usize>) {
        let (Some(flow), Some(selector)) =
            (op.def(ir).interface::<RegionFlow>(), self.selector(ir, source))
        else {
            return;
        };
        let passed = passed(ir, source);
        for target in flow.0(ir, op, from, selector) {
            match target {
                Target::Region(index) => {
                    self.reach(ir, op.region(ir, index).entry(ir), passed.as_deref())
                }
                Target::Results => self.receive(ir, &inputs(ir, op, target), passed.as_deref()),
            }
        }
    }

    fn visit_plain(&mut self, ir: &Ir, op: Op) {
        let (operands, results) = (op.operands(ir), op.results(ir));
        let constants = operands.iter().map(|&operand| self.constant(operand));
        let Some(constants) = constants.collect::<Option<SmallVec<[_; 4]>>>() else { return };
        let folded = match op.has(ir, Traits::CONSTANT) {
            true => constant_of(ir, results[0]).map(Folded::Constant),
            false if results.is_empty() => return,
            false => fold(ir, op, &constants),
        };
        let each = match &folded {
            Some(Folded::Results(each)) => each,
            one => one.as_slice(),
        };
        for (index, result) in results.into_iter().enumerate() {
            let state = match each.get(index) {
                Some(&Folded::Constant(constant)) => State::Constant(constant, op),
                // Only a change to an operand would bring the solver back here.
                Some(Folded::Value(value)) if operands.contains(value) => self.states[value],
                _ => State::Varying,
            };
            self.merge(ir, result, state);
        }
    }
}
