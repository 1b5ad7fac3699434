//! Whether two trips of loops may touch one element, with at least one of them writing it.
//!
//! Each question is a set of linear constraints: the two accesses have equal subscripts, each counter is
//! in its range, and the trips are in the order asked about. What is not linear is an unknown number. So
//! "no dependence" is always a proof, given that index arithmetic does not overflow.

use super::alias::{Aliases, root_of};
use super::constraints::{Linear, System};
use super::{body_of, is_inside};
use oxide_dialects::affine::{self, Bound, Index, Range};
use oxide_dialects::arith;
use oxide_dialects::linalg::Structured;
use oxide_dialects::memref::{self, Slice};
use oxide_ir::{AffineExpr, AffineKind, AffineMap, AffineOp, Ir, Op, Value};
use rustc_hash::FxHashMap;

/// With more pairs of accesses than this, they are all taken to depend on each other.
const MAX_PAIRS: usize = 1 << 14;
/// How many ops back an index is followed.
const MAX_DEPTH: usize = 24;

#[derive(Clone)]
pub(crate) struct Access {
    pub memref: Value,
    pub is_write: bool,
    /// `None` for any of its elements.
    subscripts: Option<Bound>,
}

/// All that the ops inside `holder` do to memory, or else an op that does something unknown.
pub(crate) fn accesses(ir: &Ir, holder: Op, aliases: &mut Aliases) -> Result<Vec<Access>, Op> {
    let mut found = Vec::new();
    for op in holder.descendants(ir) {
        let (def, operands) = (op.def(ir), op.operands(ir));
        let whole =
            |at: usize, is_write| Access { memref: operands[at], is_write, subscripts: None };
        if [&memref::LOAD, &memref::STORE, &affine::LOAD, &affine::STORE].contains(&def) {
            let is_write = op.num_results(ir) == 0;
            let (at, operands) = (usize::from(is_write), op.slot(ir, "indices"));
            let is_affine = def.prop("map").is_some();
            let map = if is_affine {
                affine::map_of(ir, op).clone()
            } else {
                AffineMap::identity(operands.len())
            };
            found.push(Access { subscripts: Some(Bound { map, operands }), ..whole(at, is_write) });
        } else if let Some(structured) = Structured::of(ir, op) {
            let memrefs =
                (0..operands.len()).filter(|&at| operands[at].ty(ir).as_memref().is_some());
            found.extend(memrefs.map(|at| whole(at, at >= structured.num_inputs)));
        } else if def == &memref::COPY || def == &memref::DEALLOC {
            found.extend((0..operands.len()).map(|at| whole(at, at + 1 == operands.len())));
        } else if def != &memref::ALLOC && def != &memref::ALLOCA && !aliases.is_pure(ir, op) {
            return Err(op);
        }
    }
    Ok(found)
}

/// For a loop's counter in each of two accesses, which trip comes first.
pub(crate) struct Order {
    pub counters: [Value; 2],
    pub earlier: usize,
}

/// Whether an access of each side may touch one element, on trips in all of these orders. The values that a
/// side's op defines may differ between the sides. All others are the same.
pub(crate) fn may_depend(
    ir: &Ir,
    aliases: &mut Aliases,
    sides: [(Op, &[Access]); 2],
    orders: &[Order],
) -> bool {
    let [(first, left), (second, right)] = sides;
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| [a, b]));
    let mut pairs = pairs.filter(|[a, b]| a.is_write || b.is_write);
    pairs.clone().nth(MAX_PAIRS).is_some()
        || pairs.any(|[a, b]| {
            let mut is_private = |access: &Access, scope| {
                let root = root_of(ir, access.memref);
                is_inside(ir, root, scope) && aliases.is_new(ir, root)
            };
            !is_private(a, first)
                && !is_private(b, second)
                && aliases.may_alias(ir, a.memref, b.memref)
                && Problem::new(ir, [first, second]).may_meet([a, b], orders)
        })
}

/// Why the trips of a loop with one counter must keep their order, if they must.
pub(crate) fn why_serial(ir: &Ir, op: Op, aliases: &mut Aliases) -> Option<String> {
    if op.num_results(ir) > 0 {
        return Some("it carries values from trip to trip".into());
    }
    let accesses = match accesses(ir, op, aliases) {
        Ok(accesses) => accesses,
        Err(unknown) => {
            return Some(format!("it is not known what its '{}' does to memory", unknown.name(ir)));
        }
    };
    let order = Order { counters: [body_of(ir, op).argument(ir, 0); 2], earlier: 0 };
    let depends = may_depend(ir, aliases, [(op, &accesses[..]); 2], &[order]);
    depends.then(|| "one trip may touch an element that another writes".into())
}

/// Whether a structured op is known to write to a buffer that it also reaches in another order. Its loops
/// then have an order, whatever it says of them.
pub(crate) fn overlaps_itself(ir: &Ir, op: &Structured, aliases: &mut Aliases) -> bool {
    let whole = |memref| Access { memref, is_write: true, subscripts: None };
    let captured = accesses(ir, op.op, aliases).unwrap_or_default();
    let memrefs = (0..op.operands.len()).filter(|&at| op.operands[at].ty(ir).as_memref().is_some());
    memrefs.clone().filter(|&at| at >= op.num_inputs).any(|output| {
        let is_aligned = |at: usize| {
            op.operands[at] == op.operands[output]
                && op.maps[at] == op.maps[output]
                && op.is_one_to_one(output)
        };
        let others =
            memrefs.clone().filter(|&at| at != output && !is_aligned(at)).map(|at| op.operands[at]);
        others.chain(captured.iter().map(|access| access.memref)).any(|other| {
            aliases.share_root(ir, other, op.operands[output])
                && Problem::new(ir, [op.op; 2])
                    .may_meet([&whole(other), &whole(op.operands[output])], &[])
        })
    })
}

struct Problem<'a> {
    ir: &'a Ir,
    scopes: [Op; 2],
    system: System,
    /// By the side, for a value that is inside that side's op.
    known: FxHashMap<(Value, Option<usize>), Linear>,
    depth: usize,
}

impl<'a> Problem<'a> {
    fn new(ir: &'a Ir, scopes: [Op; 2]) -> Self {
        Self { ir, scopes, system: System::default(), known: FxHashMap::default(), depth: 0 }
    }

    fn may_meet(mut self, accesses: [&Access; 2], orders: &[Order]) -> bool {
        let [(base, left), (other, right)] = [0, 1].map(|side| self.element(accesses[side], side));
        let is_shared = self.scopes.iter().all(|&scope| !is_inside(self.ir, base, scope));
        if base == other && is_shared && has_distinct_elements(self.ir, base) {
            left.iter().zip(&right).for_each(|(left, right)| self.system.equal(left, right));
        }
        for &Order { counters, earlier } in orders {
            let [early, late] = [earlier, 1 - earlier].map(|side| self.value(counters[side], side));
            self.system.below(&early, &late);
        }
        !self.system.has_no_solution()
    }

    /// The memref behind an access's subviews and casts, and the subscripts in that.
    fn element(&mut self, access: &Access, side: usize) -> (Value, Vec<Linear>) {
        let (ir, mut memref) = (self.ir, access.memref);
        let mut subscripts = match &access.subscripts {
            Some(subscripts) => self.results(subscripts, side),
            None => memref
                .ty(ir)
                .shape()
                .unwrap_or_default()
                .iter()
                .map(|_| self.system.variable())
                .collect(),
        };
        for _ in 0..MAX_DEPTH {
            let is_ranked = |op: &Op| {
                op.operand(ir, 0).ty(ir).as_memref().is_some()
                    && memref.ty(ir).as_memref().is_some()
            };
            let view =
                memref.op().filter(|op| op.is(ir, &memref::SUBVIEW) || op.is(ir, &memref::CAST));
            let Some(view) = view.filter(is_ranked) else { break };
            if view.is(ir, &memref::SUBVIEW) {
                let Some(outer) = self.through_subview(view, &subscripts, side) else { break };
                subscripts = outer;
            }
            memref = view.operand(ir, 0);
        }
        (memref, subscripts)
    }

    fn through_subview(
        &mut self,
        view: Op,
        subscripts: &[Linear],
        side: usize,
    ) -> Option<Vec<Linear>> {
        let (ir, slice) = (self.ir, Slice::of(self.ir, view));
        let kept = slice.kept_dims(
            memref::type_of(ir, view.operand(ir, 0)),
            memref::type_of(ir, view.result(ir, 0)),
        )?;
        let mut outer: Vec<Linear> =
            slice.offsets.iter().map(|&offset| self.index(offset, side)).collect();
        for (dim, subscript) in kept.into_iter().zip(subscripts) {
            let size = self.index(slice.sizes[dim], side);
            self.system.at_most(&Linear::constant(0), subscript);
            self.system.below(subscript, &size);
            outer[dim] =
                outer[dim].plus(self.index(slice.strides[dim], side).as_constant()?, subscript)?;
        }
        Some(outer)
    }

    fn index(&mut self, index: Index, side: usize) -> Linear {
        match index {
            Index::Static(number) => Linear::constant(number),
            Index::Dynamic(value) => self.value(value, side),
        }
    }

    fn value(&mut self, value: Value, side: usize) -> Linear {
        let key = (value, is_inside(self.ir, value, self.scopes[side]).then_some(side));
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        self.depth += 1;
        let found = (self.depth <= MAX_DEPTH).then(|| self.definition(value, side)).flatten();
        self.depth -= 1;
        let found = found.unwrap_or_else(|| self.system.variable());
        self.known.insert(key, found.clone());
        found
    }

    fn definition(&mut self, value: Value, side: usize) -> Option<Linear> {
        let ir = self.ir;
        if let Index::Static(number) = Index::of(ir, value) {
            return Some(Linear::constant(number));
        }
        let Some(op) = value.op() else {
            let range = affine::ranges(ir, value.argument_of()?.parent(ir)?)?
                .into_iter()
                .nth(value.index(ir))?;
            return Some(self.counter(&range, side));
        };
        let bound = || Bound { map: affine::map_of(ir, op).clone(), operands: op.operands(ir) };
        let mut operands = || [0, 1].map(|at| self.value(op.operand(ir, at), side));
        match op.def(ir) {
            def if def == &arith::ADDI || def == &arith::SUBI => {
                let [lhs, rhs] = operands();
                lhs.plus(if def == &arith::ADDI { 1 } else { -1 }, &rhs)
            }
            def if def == &arith::MULI => multiply(operands()),
            def if def == &affine::APPLY => self.results(&bound(), side).pop(),
            def if def == &affine::MIN || def == &affine::MAX => {
                let chosen = self.system.variable();
                for result in self.results(&bound(), side) {
                    let [lesser, greater] =
                        if def == &affine::MIN { [&chosen, &result] } else { [&result, &chosen] };
                    self.system.at_most(lesser, greater);
                }
                Some(chosen)
            }
            _ => None,
        }
    }

    fn counter(&mut self, range: &Range, side: usize) -> Linear {
        let (counter, starts) = (self.system.variable(), self.results(&range.lower, side));
        starts.iter().for_each(|start| self.system.at_most(start, &counter));
        self.results(&range.upper, side).iter().for_each(|end| self.system.below(&counter, end));
        if let ([start], Index::Static(step @ 2..)) = (&starts[..], range.step) {
            start
                .plus(step, &self.system.variable())
                .inspect(|stepped| self.system.equal(&counter, stepped));
        }
        counter
    }

    fn results(&mut self, bound: &Bound, side: usize) -> Vec<Linear> {
        bound.map.results.iter().map(|&result| self.expr(result, bound, side)).collect()
    }

    fn expr(&mut self, expr: AffineExpr, bound: &Bound, side: usize) -> Linear {
        let (op, sides) = match expr.kind() {
            AffineKind::Constant(number) => return Linear::constant(number),
            AffineKind::Dim(at) => return self.value(bound.operands[at as usize], side),
            AffineKind::Symbol(at) => {
                return self.value(bound.operands[(bound.map.dims + at) as usize], side);
            }
            AffineKind::Binary(op, lhs, rhs) => {
                (op, [lhs, rhs].map(|part| self.expr(part, bound, side)))
            }
        };
        let found = match op {
            AffineOp::Add => sides[0].plus(1, &sides[1]),
            AffineOp::Mul => multiply(sides),
            _ => self.divide(op, sides),
        };
        found.unwrap_or_else(|| self.system.variable())
    }

    fn divide(&mut self, op: AffineOp, [dividend, divisor]: [Linear; 2]) -> Option<Linear> {
        let by = divisor.as_constant().filter(|&by| by > 0)?;
        let dividend =
            dividend.plus(i64::from(op == AffineOp::CeilDiv), &Linear::constant(by - 1))?;
        let quotient = self.system.variable();
        let remainder = dividend.plus(-by, &quotient)?;
        self.system.at_most(&Linear::constant(0), &remainder);
        self.system.below(&remainder, &divisor);
        Some(if op == AffineOp::Mod { remainder } else { quotient })
    }
}

fn multiply([lhs, rhs]: [Linear; 2]) -> Option<Linear> {
    match lhs.as_constant() {
        Some(scale) => rhs.times(scale),
        None => lhs.times(rhs.as_constant()?),
    }
}

/// Whether different subscripts are known to name different elements, which strides of any value would not.
fn has_distinct_elements(ir: &Ir, mut memref: Value) -> bool {
    for _ in 0..MAX_DEPTH {
        if memref.ty(ir).as_memref().is_some_and(|ty| ty.layout.is_none()) {
            return true;
        }
        let keeps_apart = |op: &Op| match op.def(ir) {
            def if def == &memref::SUBVIEW => Slice::of(ir, *op)
                .strides
                .iter()
                .all(|it| !matches!(it, Index::Static(0) | Index::Dynamic(_))),
            def => {
                [&memref::TRANSPOSE, &memref::EXPAND_SHAPE, &memref::COLLAPSE_SHAPE, &memref::CAST]
                    .contains(&def)
            }
        };
        let Some(view) = memref.op().filter(keeps_apart) else { return false };
        memref = view.operand(ir, 0);
    }
    false
}
