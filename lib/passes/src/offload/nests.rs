//! `convert-parallel-loops-to-gpu`: gives each trip of a parallel loop a thread.
//!
//! A loop is parallel if its op says so, or if the dependence analysis proves it. The outermost such loop
//! becomes a `gpu.launch`, with the parallel loops that are perfectly nested in it. Any others run in each thread.
//!
//! If the loop gives results, each thread stores its terms, and a `linalg` reduction combines those.

use super::launch::for_each_point;
use super::{host_functions, is_argument, modules, remark, why_host_only};
use crate::loops::alias::Aliases;
use crate::loops::build::{allocate, bound, compute, inline_block, subtract};
use crate::loops::combiner::Combiner;
use crate::loops::dependence::{accesses, why_serial};
use crate::loops::{body_of, end_of, is_inside, statements};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::{self, Index, Range};
use oxide_dialects::{arith, gpu, linalg, memref, scf};
use oxide_ir::{AffineMap, AffineOp, Builder, Diagnostic, Ir, Op, Type, Value, Values};

pub(crate) static PASS: Pass = Pass::module(
    "convert-parallel-loops-to-gpu",
    "Rewrites each nest of affine or scf loops that is proved parallel as a gpu.launch.",
    &run,
)
.within_functions();

fn run(ir: &mut Ir, root: Op, context: &mut Context) -> PassResult {
    let (mut nests, mut remarks) = (Vec::new(), Vec::new());
    for module in modules(ir, root) {
        let aliases = &mut Aliases::new(ir, module);
        for function in host_functions(ir, module, aliases) {
            if context.may_change(ir, function) {
                find_nests(ir, function, aliases, &mut nests, &mut remarks);
            }
        }
    }
    remarks.into_iter().for_each(|remark| context.emit(remark));
    for nest in &nests {
        let results = offload(&mut Builder::before(ir, nest[0]), nest);
        nest[0].replace(ir, &results);
    }
    context.count("nests offloaded", nests.len());
    Ok(Preserved::Nothing.if_changed(!nests.is_empty()))
}

fn find_nests(
    ir: &Ir,
    holder: Op,
    aliases: &mut Aliases,
    nests: &mut Vec<Vec<Op>>,
    remarks: &mut Vec<Diagnostic>,
) {
    for op in holder.children(ir) {
        if op.num_regions(ir) == 0 || op.is(ir, &gpu::LAUNCH) || linalg::is_structured(ir, op) {
            continue;
        }
        let is_worth_it = |aliases: &mut Aliases| {
            accesses(ir, op, aliases)
                .map_or(true, |all| all.iter().any(|it| it.is_write || is_parallel_by_name(ir, op)))
        };
        if affine::ranges(ir, op).is_none() || !is_worth_it(aliases) {
            find_nests(ir, op, aliases, nests, remarks);
            continue;
        }
        let Some(why) = why_ordered(ir, op, aliases).or_else(|| why_host_only(ir, op, aliases))
        else {
            nests.push(nest_from(ir, op, aliases));
            continue;
        };
        // One remark is enough for a nest, and a loop around kernels needs none.
        let (found, said) = (nests.len(), remarks.len());
        find_nests(ir, op, aliases, nests, remarks);
        let launches = |inner: &Op| {
            inner.def(ir).dialect() == gpu::DIALECT.name || linalg::is_structured(ir, *inner)
        };
        if nests.len() == found && !op.descendants(ir).iter().any(launches) {
            remarks.truncate(said);
            remarks.push(remark(ir, op, "stays on the host", &why));
        }
    }
}

fn is_parallel_by_name(ir: &Ir, op: Op) -> bool {
    !op.is(ir, &affine::FOR) && !op.is(ir, &scf::FOR)
}

fn why_ordered(ir: &Ir, op: Op, aliases: &mut Aliases) -> Option<String> {
    if !is_parallel_by_name(ir, op) {
        return why_serial(ir, op, aliases);
    }
    let (body, is_number) =
        (body_of(ir, op), |ty: &Type| is_argument(*ty) && ty.as_memref().is_none());
    let combining = end_of(ir, body).descendants(ir);
    let uses_trip =
        combining.iter().flat_map(|it| it.operands(ir)).any(|value| value.block(ir) == Some(body));
    let can_combine = op.result_types(ir).iter().all(is_number)
        && (op.num_results(ir) == 0 || !uses_trip)
        && affine::reductions(ir, op).into_iter().all(|kind| Combiner::named(kind).is_some());
    (!can_combine).then(|| "a kernel cannot combine its results".into())
}

/// `root`, and each parallel loop whose bounds are the same throughout and that only arithmetic comes before.
fn nest_from(ir: &Ir, root: Op, aliases: &mut Aliases) -> Vec<Op> {
    let inner = |outer: &Op| {
        let mut before = statements(ir, body_of(ir, *outer));
        let last = before.pop().filter(|&last| {
            affine::ranges(ir, last).is_some() && root.num_results(ir) + last.num_results(ir) == 0
        })?;
        let fits = before.into_iter().all(|op| op.num_regions(ir) == 0 && aliases.is_pure(ir, op))
            && last.operands(ir).iter().all(|&bound| !is_inside(ir, bound, root))
            && why_ordered(ir, last, aliases).is_none();
        fits.then_some(last)
    };
    std::iter::successors(Some(root), inner).collect()
}

/// Gives the results of the outermost loop.
fn offload(b: &mut Builder, nest: &[Op]) -> Values {
    let ranges: Vec<Range> =
        nest.iter().flat_map(|&op| affine::ranges(b.ir, op).unwrap_or_default()).collect();
    let starts: Vec<Index> =
        ranges.iter().map(|range| bound(b, &range.lower, &affine::MAX)).collect();
    let trips: Vec<Index> =
        ranges.iter().zip(&starts).map(|(range, &start)| count_trips(b, range, start)).collect();
    let terms: Values =
        nest[0].result_types(b.ir).into_iter().map(|ty| allocate(b, &trips, ty)).collect();
    for_each_point(b, &trips, |b, point| {
        let counter = |((&trip, range), &start): ((&Value, &Range), &Index)| {
            let offset = compute(b, trip, AffineOp::Mul, range.step);
            compute(b, offset, AffineOp::Add, start).to_value(b)
        };
        let counters: Values = point.iter().zip(&ranges).zip(&starts).map(counter).collect();
        for (term, &buffer) in copy_bodies(b, nest, &counters).into_iter().zip(&terms) {
            memref::STORE.with([term, buffer].into_iter().chain(point.iter().copied())).build(b);
        }
    });
    terms.into_iter().enumerate().map(|(at, terms)| combine(b, nest[0], at, terms)).collect()
}

/// One result of a parallel loop, from the buffer of its terms, which this frees.
fn combine(b: &mut Builder, op: Op, at: usize, terms: Value) -> Value {
    let (ty, rank) = (op.result_type(b.ir, at), memref::type_of(b.ir, terms).shape.len());
    let named = affine::reductions(b.ir, op).get(at).and_then(|kind| Combiner::named(kind));
    let first = match named {
        Some(combiner) => arith::constant(b, combiner.identity(ty)),
        None => op.slot(b.ir, "inits")[at],
    };
    let total = allocate(b, &[], ty);
    memref::STORE.with([first, total]).build(b);
    let maps = vec![AffineMap::identity(rank), AffineMap::projection(rank, [])];
    linalg::generic(b, [&[terms], &[total]], maps, &vec![true; rank], |b, elements| match named {
        Some(combiner) => combiner.op.with([elements[1], elements[0]]).build(b).results(b.ir),
        None => {
            let region = end_of(b.ir, body_of(b.ir, op)).region(b.ir, at);
            inline_block(
                b,
                region.entry(b.ir).expect("the op is verified"),
                &[elements[1], elements[0]],
            )
        }
    });
    let result = memref::LOAD.with([total]).value(b);
    [terms, total].into_iter().for_each(|buffer| _ = memref::DEALLOC.with([buffer]).build(b));
    result
}

fn count_trips(b: &mut Builder, range: &Range, start: Index) -> Index {
    let end = bound(b, &range.upper, &affine::MIN);
    let length = subtract(b, end, start);
    match compute(b, length, AffineOp::CeilDiv, range.step) {
        Index::Static(trips) => trips.max(0).into(),
        Index::Dynamic(trips) => arith::MAXSI.with([trips, arith::index(b, 0)]).value(b).into(),
    }
}

/// Copies the outer loop's body, and then puts each inner loop's body in that loop's place. Gives what the last yields.
fn copy_bodies(b: &mut Builder, nest: &[Op], mut counters: &[Value]) -> Values {
    let (block, mut current, mut yielded) = (b.block(), nest[0], Values::new());
    for depth in 0..nest.len() {
        let body = body_of(b.ir, current);
        yielded = inline_block(
            b,
            body,
            counters.split_off(..body.num_arguments(b.ir)).expect("each loop has its counters"),
        );
        if depth > 0 {
            current.erase(b.ir);
        }
        current = block.last(b.ir).unwrap_or(current);
    }
    yielded
}
