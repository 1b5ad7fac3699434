//! Value-range analysis: a constant upper bound on each unsigned integer of a function.
//!
//! ```text
//!   %tid = nvvm.read.ptx.sreg.tid.x     // at most 1023
//!   %i = zext %tid : i64                // at most 1023
//!   %j = mul %i, 4                      // at most 4092
//! ```
//!
//! This is a forward dataflow analysis with widening. A block argument starts from its forward edges
//! and grows until it covers its back edges too, so bounds may depend on each other around a loop, as
//! those of a binary search do. A bound holds for a value that is not poison.

use super::conditions::{Facts, Literal, Relation};
use super::natural_loop::CfgEdge;
use super::ops::{THREAD_AXES, WARP_SIZE, arithmetic, constant, has_overflow_flag, is_nvvm};
use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Cfg, Ir, Op, OpDef, Type, Value};
use rustc_hash::FxHashMap;

/// The bound of a block argument that is still growing is widened to the next of these.
const WIDENING_STEPS: [u64; 4] = [u16::MAX as u64, i32::MAX as u64, u32::MAX as u64, u64::MAX];
/// After this many rounds without a fixed point, block arguments are bounded by their types alone.
const MAX_ROUNDS: usize = 12;
/// What a larger switch passes is not analysed, since reading one edge costs as much as all.
const MAX_SUCCESSORS: usize = 16;

/// Upper bounds on integers of up to 64 bits. Values built later are bounded by their types alone.
pub(crate) struct UpperBounds {
    bounds: FxHashMap<Value, u64>,
}

impl UpperBounds {
    /// Bounds from the ops alone, which still hold if checks are moved or removed.
    pub(crate) fn new(ir: &Ir, cfg: &Cfg) -> Self {
        Self::solve(ir, cfg, None)
    }

    /// Bounds that also use the branches above each op. They hold while the op stays below those.
    pub(crate) fn with_facts(ir: &Ir, cfg: &Cfg, facts: &Facts) -> Self {
        Self::solve(ir, cfg, Some(facts))
    }

    /// The bound on `value` wherever it is used.
    pub(crate) fn of(&self, ir: &Ir, value: Value) -> u64 {
        self.bounds.get(&value).copied().unwrap_or_else(|| type_max(value.ty(ir)))
    }

    pub(crate) fn fits_u32(&self, ir: &Ir, value: Value) -> bool {
        self.of(ir, value) <= u32::MAX.into()
    }

    /// The bound on `value` in the block with this number, where `facts` may lower it.
    pub(crate) fn in_block(&self, ir: &Ir, facts: &Facts, block: usize, value: Value) -> u64 {
        self.at(ir, Point { facts: Some(facts), block, edge: &[] }, value)
    }

    /// Whether the exact result of an integer op always fits in its type.
    pub(crate) fn never_wraps(&self, ir: &Ir, op: Op) -> bool {
        let exact = exact_bound(ir, op, |value| self.of(ir, value));
        exact.is_some_and(|exact| exact <= type_max(op.result_type(ir, 0)).into())
    }

    fn solve(ir: &Ir, cfg: &Cfg, facts: Option<&Facts>) -> Self {
        let mut this = Self { bounds: FxHashMap::default() };
        if !(0..MAX_ROUNDS).any(|round| !this.propagate(ir, cfg, facts, round)) {
            this.bounds.clear();
            for block in 0..cfg.blocks().len() {
                this.visit_ops(ir, cfg, Point { facts, block, edge: &[] });
            }
        }
        this
    }

    /// Visits each block once, in reverse post-order. Returns whether another round is needed.
    fn propagate(&mut self, ir: &Ir, cfg: &Cfg, facts: Option<&Facts>, round: usize) -> bool {
        let mut changed = false;
        for (number, &block) in cfg.blocks().iter().enumerate() {
            let has_back_edge = cfg.predecessors(number).iter().any(|&from| from >= number);
            let arguments = if number == 0 { Default::default() } else { block.arguments(ir) };
            let mut incoming = vec![0; arguments.len()];
            for (branch, side) in block.incoming(ir).into_iter().filter(|_| !arguments.is_empty()) {
                // The first round has not yet seen the sources of back edges.
                let source = branch.block(ir).and_then(|source| cfg.number(source));
                if let Some(source) = source.filter(|&source| source < number || round > 0) {
                    self.join_edge(ir, facts, source, CfgEdge::new(branch, side), &mut incoming);
                }
            }
            for (argument, incoming) in arguments.into_iter().zip(incoming) {
                let incoming = incoming.min(type_max(argument.ty(ir)));
                let bound = match self.bounds.get(&argument).filter(|_| has_back_edge) {
                    Some(&old) if incoming <= old => continue,
                    Some(_) => widen(incoming).min(type_max(argument.ty(ir))),
                    None => incoming,
                };
                self.bounds.insert(argument, bound);
                changed |= has_back_edge;
            }
            self.visit_ops(ir, cfg, Point { facts, block: number, edge: &[] });
        }
        changed
    }

    fn visit_ops(&mut self, ir: &Ir, cfg: &Cfg, point: Point) {
        for op in cfg.blocks()[point.block].ops(ir) {
            if op.num_results(ir) == 1 && is_tracked(op.result_type(ir, 0)) {
                self.bounds.insert(op.result(ir, 0), self.of_result(ir, point, op));
            }
        }
    }

    /// Raises each of `bounds` to cover the operand that `edge`, from block `source`, passes for it.
    fn join_edge(
        &self,
        ir: &Ir,
        facts: Option<&Facts>,
        source: usize,
        edge: CfgEdge,
        bounds: &mut [u64],
    ) {
        let CfgEdge { branch, side } = edge;
        let edges = (branch.num_successors(ir) <= MAX_SUCCESSORS).then(|| branch.edges(ir));
        let Some(edge) = edges.and_then(|edges| edges.into_iter().nth(side)) else {
            return bounds.fill(u64::MAX);
        };
        let is_conditional = facts.is_some() && branch.is(ir, &llvm::COND_BR);
        let taken = is_conditional.then(|| Literal::of_edge(ir, branch, side).conjuncts(ir));
        let point = Point { facts, block: source, edge: &taken.unwrap_or_default() };
        for (bound, input) in bounds.iter_mut().zip(edge.operands) {
            let mut passed = u64::MAX;
            if is_tracked(input.ty(ir)) {
                // `%i + 1` is often computed above the test of `%i`, so it is bounded again here.
                let op = input.op().filter(|op| op.num_results(ir) == 1);
                let recomputed = op.map_or(u64::MAX, |op| self.of_result(ir, point, op));
                passed = recomputed.min(self.at(ir, point, input));
            }
            *bound = passed.max(*bound);
        }
    }

    fn at(&self, ir: &Ir, point: Point, value: Value) -> u64 {
        let facts = point.facts.map(|facts| facts.at(point.block, value)).unwrap_or_default();
        let literals = facts.iter().map(|fact| fact.literal).chain(point.edge.iter().copied());
        let limits = literals.filter_map(|literal| {
            let known = literal.comparison(ir).filter(|it| !it.signed && it.lhs == value)?;
            match known.relation {
                Relation::Lt => Some(self.of(ir, known.rhs).saturating_sub(1)),
                Relation::Le | Relation::Eq => Some(self.of(ir, known.rhs)),
                Relation::Ne => None,
            }
        });
        limits.fold(self.of(ir, value), u64::min)
    }

    fn of_result(&self, ir: &Ir, point: Point, op: Op) -> u64 {
        // LLVM writes `%n - 1` as `%n + -1`, which wraps only if `%n` is 0.
        let is_safe_decrement = op.is(ir, &llvm::ADD)
            && constant(ir, op.operand(ir, 1)) == Some(-1)
            && point
                .facts
                .is_some_and(|facts| facts.is_nonzero(ir, point.block, op.operand(ir, 0)));
        if is_safe_decrement {
            return self.at(ir, point, op.operand(ir, 0)).saturating_sub(1);
        }
        let max = type_max(op.result_type(ir, 0));
        let exact = exact_bound(ir, op, |value| self.at(ir, point, value));
        exact.map_or(max, |exact| exact.min(max.into()) as u64)
    }
}

/// A place in a function, with what is known there.
#[derive(Clone, Copy)]
struct Point<'a> {
    facts: Option<&'a Facts<'a>>,
    block: usize,
    /// What else holds, if the place is an edge out of `block`.
    edge: &'a [Literal],
}

/// The transfer function: a bound on the result of `op` as if its type had no limit.
fn exact_bound(ir: &Ir, op: Op, bound_of: impl Fn(Value) -> u64) -> Option<u128> {
    use Arithmetic::{
        Add, And, DivU, MaxU, MinU, Mul, Or, RemU, ResizeU, Select, Shl, ShrU, Sub, SubSatU, Xor,
    };
    if !is_tracked(op.result_type(ir, 0)) {
        return None;
    }
    if let Some(constant) = llvm::integer_constant(ir, op.result(ir, 0)) {
        return constant.as_u64().map(u128::from);
    }
    if is_nvvm(ir, op) {
        return register_bound(ir, op).map(u128::from);
    }
    let operand = |index| u128::from(bound_of(op.operand(ir, index)));
    let shift = || constant(ir, op.operand(ir, 1)).filter(|shift| (0..64).contains(shift));
    Some(match arithmetic(ir, op)? {
        ResizeU if is_tracked(op.operand(ir, 0).ty(ir)) => operand(0),
        Add | Or | Xor => operand(0) + operand(1),
        Mul => operand(0) * operand(1),
        Shl => operand(0) << shift()?,
        ShrU => operand(0) >> shift().unwrap_or(0),
        DivU | SubSatU => operand(0),
        Sub if has_overflow_flag(ir, op, llvm::NUW) => operand(0),
        MaxU => operand(0).max(operand(1)),
        And | RemU | MinU => operand(0).min(operand(1)),
        Select => operand(1).max(operand(2)),
        _ => return None,
    })
}

/// The largest value of a special register, on any GPU and within its `range` attribute.
fn register_bound(ir: &Ir, op: Op) -> Option<u64> {
    static GRID_AXES: [(&OpDef, &OpDef, u32); 3] = [
        (&nvvm::CTAID_X, &nvvm::NCTAID_X, i32::MAX as u32),
        (&nvvm::CTAID_Y, &nvvm::NCTAID_Y, 65_535),
        (&nvvm::CTAID_Z, &nvvm::NCTAID_Z, 65_535),
    ];
    let thread_axes = THREAD_AXES.iter().map(|axis| (axis.index, axis.size, axis.max_size));
    let lanes = (&nvvm::LANEID, &nvvm::WARPSIZE, WARP_SIZE);
    let mut axes = thread_axes.chain(GRID_AXES).chain([lanes]);
    let (index, _, max_size) = axes.find(|axis| op.is(ir, axis.0) || op.is(ir, axis.1))?;
    let hardware = u64::from(max_size) - u64::from(op.is(ir, index));

    let range = op.attr(ir, "range").and_then(llvm::constant_range);
    let range = range.filter(|(_, low, end)| low < end);
    let end = range.and_then(|(_, low, end)| u64::try_from(low).and(u64::try_from(end)).ok());
    Some(end.map_or(hardware, |end| hardware.min(end - 1)))
}

fn widen(bound: u64) -> u64 {
    WIDENING_STEPS.into_iter().find(|&step| bound <= step).unwrap_or(u64::MAX)
}

fn is_tracked(ty: Type) -> bool {
    ty.int_width().is_some_and(|width| (1..=64).contains(&width))
}

/// The largest value of an integer type, and `u64::MAX` for a type that is not tracked.
fn type_max(ty: Type) -> u64 {
    ty.int_width().filter(|_| is_tracked(ty)).map_or(u64::MAX, |width| u64::MAX >> (64 - width))
}
