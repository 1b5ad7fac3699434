//! The bounds of loops, and the rules of `for`, `parallel` and `if`.

use super::{FOR, Index, PARALLEL, YIELD, substitute};
use crate::declare::{Verdict, expect_body};
use crate::interfaces::Rewrite;
use crate::memref::{ATOMIC_KINDS, mixed};
use crate::scf;
use oxide_ir::{AffineExpr, AffineMap, Attr, Builder, Dense, Ir, Op, Type, Value, Values, ensure};

/// A map with its operands. A lower bound is the greatest of its results, and an upper one the least.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub map: AffineMap,
    pub operands: Values,
}

impl From<Index> for Bound {
    fn from(index: Index) -> Self {
        let (result, operands) = match index {
            Index::Static(number) => (AffineExpr::constant(number), Values::new()),
            Index::Dynamic(value) => (AffineExpr::symbol(0), Values::from_slice(&[value])),
        };
        let map = AffineMap { dims: 0, symbols: operands.len() as u32, results: vec![result] };
        Self { map, operands }
    }
}

impl Bound {
    pub fn as_constant(&self) -> Option<i64> {
        if let [only] = self.map.results[..] { only.as_constant() } else { None }
    }
}

/// The values that one counter of a loop takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Range {
    pub lower: Bound,
    pub upper: Bound,
    pub step: Index,
}

/// The range of each counter of a verified `affine` or `scf` loop whose counters are signed indices.
/// The counters are the first arguments of its body.
pub fn ranges(ir: &Ir, op: Op) -> Option<Vec<Range>> {
    let map = |name| op.attr(ir, name).and_then(Attr::as_map);
    let plain =
        |[lower, upper, step]: [Index; 3]| Range { lower: lower.into(), upper: upper.into(), step };
    let folded =
        |index| if let Index::Dynamic(value) = index { Index::of(ir, value) } else { index };
    let zipped = |[lower, upper, step]: [&[Index]; 3]| {
        (0..lower.len()).map(|at| plain([lower[at], upper[at], step[at]].map(folded))).collect()
    };
    let def = op.def(ir);
    if def == &FOR {
        let bound =
            |name, slot| Some(Bound { map: map(name)?.clone(), operands: op.slot(ir, slot) });
        let step = op.attr(ir, "step").map_or(Some(1), Attr::as_i64)?.into();
        Some(vec![Range {
            lower: bound("lowerBoundMap", "lower")?,
            upper: bound("upperBoundMap", "upper")?,
            step,
        }])
    } else if def == &PARALLEL {
        let (operands, lower) = (op.operands(ir), map("lowerBoundsMap")?);
        let (first, second) = operands.split_at_checked(lower.num_inputs())?;
        let lower = split(lower, first, op.attr(ir, "lowerBoundsGroups")?)?;
        let upper = split(map("upperBoundsMap")?, second, op.attr(ir, "upperBoundsGroups")?)?;
        let steps = op.attr(ir, "steps")?.as_array()?;
        let range = |((lower, upper), step): (_, &Attr)| {
            Some(Range { lower, upper, step: step.as_i64()?.into() })
        };
        let fits = lower.len() == steps.len() && upper.len() == steps.len();
        lower.into_iter().zip(upper).zip(steps).map(range).collect::<Option<_>>().filter(|_| fits)
    } else if def == &scf::FORALL {
        let [lower, upper, step] = scf::FORALL_LISTS.map(|(slot, prop)| mixed(ir, op, slot, prop));
        Some(zipped([&lower, &upper, &step]))
    } else if def == &scf::PARALLEL || def == &scf::FOR {
        let is_index = def == &scf::PARALLEL
            || (op.operand(ir, 0).ty(ir).is_index() && op.attr(ir, "unsignedCmp").is_none());
        let list = |slot| Vec::from_iter(op.slot(ir, slot).into_iter().map(Index::Dynamic));
        is_index.then(|| zipped([&list("lower"), &list("upper"), &list("step")]))
    } else {
        None
    }
}

/// One bound for each group of a map's results; `None` if the three do not fit each other.
fn split(map: &AffineMap, operands: &[Value], groups: Attr) -> Option<Vec<Bound>> {
    let mut rest = &map.results[..];
    let bound = |size: Attr| {
        let results = rest.split_off(..size.as_u64().filter(|&size| size > 0)? as usize)?.to_vec();
        Some(Bound { map: AffineMap { results, ..*map }, operands: operands.into() })
    };
    let bounds = groups.as_dense()?.numbers().map(bound).collect::<Option<_>>();
    bounds.filter(|_| rest.is_empty() && operands.len() == map.num_inputs())
}

/// How an `affine.parallel` combines each result, as `memref.atomic_rmw` names its kinds.
pub fn reductions(ir: &Ir, op: Op) -> Vec<&'static str> {
    let kinds = op.attr(ir, "reductions").and_then(Attr::as_array).unwrap_or_default();
    kinds.iter().filter_map(|kind| ATOMIC_KINDS.get(kind.as_u64()? as usize).copied()).collect()
}

/// Builds an `affine.for` with a static step, whose body only yields.
pub fn build_for(b: &mut Builder, Range { lower, upper, step }: Range) -> Op {
    let new = FOR.with_slots(&[&lower.operands, &upper.operands, &[]]);
    let new = new.attr("lowerBoundMap", lower.map).attr("upperBoundMap", upper.map);
    let op = new.attr("step", Attr::int(Type::index(), step.known())).build(b);
    let body = op.region(b.ir, 0).add_block(b.ir, &[Type::index()]);
    YIELD.with([]).build(&mut Builder::at_end(b.ir, body, b.loc));
    op
}

/// Builds an `affine.parallel` of one counter with a static step. Its region is empty.
pub fn build_parallel(b: &mut Builder, Range { lower, upper, step }: Range) -> Op {
    let group = |bound: &Bound| {
        let size = Attr::i32(bound.map.results.len() as i32);
        Dense::from_numbers(Type::tensor([1], Type::i32()), [size]).expect("the size is an i32")
    };
    PARALLEL
        .with(lower.operands.iter().chain(&upper.operands).copied())
        .attr("lowerBoundsGroups", group(&lower))
        .attr("upperBoundsGroups", group(&upper))
        .attr("lowerBoundsMap", lower.map)
        .attr("upperBoundsMap", upper.map)
        .attr("steps", Attr::array([Attr::i64(step.known())]))
        .attr("reductions", Attr::array([]))
        .build(b)
}

/// A loop that never runs gives its first values.
pub(super) const NO_TRIPS: Rewrite = Rewrite(|b, op| {
    let Some([range]) = ranges(b.ir, op).and_then(|all| <[Range; 1]>::try_from(all).ok()) else {
        return false;
    };
    let number = |bound: &Bound| {
        let operand = |(&value, at)| match Index::of(b.ir, value) {
            Index::Static(number) => AffineExpr::constant(number),
            Index::Dynamic(_) => AffineExpr::symbol(at),
        };
        let operands: Vec<_> = bound.operands.iter().zip(0..).map(operand).collect();
        Vec::from_iter(
            substitute(&bound.map, &operands).into_iter().filter_map(AffineExpr::as_constant),
        )
    };
    let ends = number(&range.lower).into_iter().max().zip(number(&range.upper).into_iter().min());
    let is_empty = ends.is_some_and(|(lower, upper)| lower >= upper);
    if is_empty {
        let inits = op.slot(b.ir, "inits");
        op.replace(b.ir, &inits);
    }
    is_empty
});

pub(super) fn complete_parallel(ir: &mut Ir, op: Op) -> Verdict {
    let counters = op.region(ir, 0).entry(ir).map_or(0, |body| body.num_arguments(ir));
    for (name, count) in [("steps", counters), ("reductions", 0)] {
        if op.attr(ir, name).is_none() {
            op.set_attr(ir, name, Attr::array(vec![Attr::i64(1); count]));
        }
    }
    Ok(())
}

pub(super) fn verify_for(ir: &Ir, op: Op) -> Verdict {
    for Range { lower, upper, step } in ranges(ir, op).unwrap_or_default() {
        ensure!(step.known() > 0, "expected step to be a positive integer");
        for (what, bound) in [("lower", lower), ("upper", upper)] {
            ensure!(
                !bound.map.results.is_empty(),
                "expected {what} bound map to have at least one result"
            );
            ensure!(
                bound.map.num_inputs() == bound.operands.len(),
                "needs an operand for each input of its {what} bound map"
            );
        }
    }
    let results = op.result_types(ir);
    expect_body(ir, (op, 0), &[&[Type::index()], &results[..]].concat(), &YIELD, &results)
}

pub(super) fn verify_parallel(ir: &Ir, op: Op) -> Verdict {
    let counters =
        ranges(ir, op).ok_or("needs bounds, groups, steps and operands that fit each other")?.len();
    let (kinds, results) = (reductions(ir, op), op.result_types(ir));
    ensure!(kinds.len() == results.len(), "a reduction must be specified for each output");
    for (kind, ty) in kinds.into_iter().zip(&results) {
        let fits = kind == "assign"
            || if kind.ends_with('f') { ty.is_float() } else { ty.int_width().is_some() };
        ensure!(fits, "result type cannot match reduction attribute");
    }
    expect_body(ir, (op, 0), &vec![Type::index(); counters], &YIELD, &results)
}

pub(super) fn verify_if(ir: &Ir, op: Op) -> Verdict {
    let inputs = op.attr(ir, "condition").and_then(Attr::as_affine).map(AffineMap::num_inputs);
    ensure!(
        inputs == Some(op.num_operands(ir)),
        "operand count and condition integer set dimension and symbol count must match"
    );
    let (results, has_else) = (op.result_types(ir), op.region(ir, 1).entry(ir).is_some());
    ensure!(has_else || results.is_empty(), "must have an else block if defining values");
    (0..=usize::from(has_else))
        .try_for_each(|region| expect_body(ir, (op, region), &[], &YIELD, &results))
}
