//! A kernel that gives each row a warp or a block, as a softmax or a layer norm needs.
//!
//! In a reduction, each thread combines every n-th element, and then the threads combine what they have. Later
//! stages that stay within the row run in the same kernel, each after a barrier.

use super::launch::{BLOCK, WARP, launch, split};
use super::stage::{Part, Stage};
use crate::linalg::trip;
use crate::loops::build::product;
use crate::loops::combiner::Combiner;
use oxide_dialects::affine::Index;
use oxide_dialects::{arith, gpu, scf};
use oxide_ir::{Builder, DYNAMIC, Ir, Value, Values};

/// With more rows than this, a thread for each one keeps a GPU busy too.
const MANY_ROWS: i64 = 2048;
/// A row of up to this many elements gets a warp.
const SHORT_ROW: i64 = 4 * WARP;
const MAX_STAGES: usize = 16;

/// For each output, how the op combines it with a term that does not depend on any output.
fn combiners(ir: &Ir, stage: &Stage) -> Option<Vec<&'static Combiner>> {
    let op = &stage.main.op;
    let combiner = |(result, at): (Value, usize)| {
        let (last, old) = (result.op()?, op.body.argument(ir, at));
        let is_number = old.ty(ir).bit_width().is_some() && !old.ty(ir).is_index();
        let is_alone = old.users(ir) == [last] && old.num_uses(ir) == 1 && result.num_uses(ir) == 1;
        Combiner::of(last.def(ir)).filter(|_| is_number && is_alone)
    };
    stage
        .reduces()
        .then(|| op.yielded(ir).into_iter().zip(op.num_inputs..).map(combiner).collect())?
}

/// How many trips some of an op's loops have together, if that is known.
pub(super) fn volume(ir: &Ir, part: &Part, loops: &[usize]) -> Option<i64> {
    let extents = part.op.static_extents(ir);
    loops.iter().try_fold(1i64, |volume, &at| {
        (extents[at] != DYNAMIC).then(|| volume.saturating_mul(extents[at]))
    })
}

pub(super) fn suits(ir: &Ir, stage: &Stage) -> bool {
    let main = &stage.main;
    let runs_along_row = |map: &oxide_ir::AffineMap| {
        map.results.last().and_then(|it| it.as_dim()).is_some_and(|at| main.rest.contains(&at))
    };
    let is_long = volume(ir, main, &main.rest).is_none_or(|length| length >= WARP);
    let is_worth_it = (is_long && main.op.maps.iter().any(runs_along_row))
        || volume(ir, main, &main.rows).is_some_and(|rows| rows <= MANY_ROWS);
    is_worth_it && combiners(ir, stage).is_some()
}

/// Whether a stage that stays within the rows of `earlier` does about as much in each as they do.
pub(super) fn can_follow(ir: &Ir, stage: &Stage, earlier: &[Stage]) -> bool {
    let (main, first) = (&stage.main, &earlier[0].main);
    let is_alike = match volume(ir, main, &main.rest).zip(volume(ir, first, &first.rest)) {
        Some((length, before)) => length <= before.saturating_mul(4).max(BLOCK),
        None => main.rest.len() <= first.rest.len(),
    };
    let is_elementwise = main.op.is_elementwise();
    earlier.len() < MAX_STAGES && is_alike && (is_elementwise || combiners(ir, stage).is_some())
}

pub(super) fn build(b: &mut Builder, stages: &[Stage]) {
    let first = &stages[0].main;
    let threads = if volume(b.ir, first, &first.rest).is_some_and(|length| length <= SHORT_ROW) {
        WARP
    } else {
        BLOCK
    };
    let extents: Vec<Vec<Index>> = stages.iter().map(|stage| stage.main.op.extents(b)).collect();
    let rows: Vec<Index> = first.rows.iter().map(|&at| extents[0][at]).collect();
    let blocks = product(b, &rows);
    launch(b, blocks, threads, &[], |b, thread| {
        let row = split(b, thread.block, &rows);
        for (position, (stage, extents)) in stages.iter().zip(&extents).enumerate() {
            if position > 0 {
                gpu::BARRIER.with([]).build(b);
            }
            let rest: Vec<Index> = stage.main.rest.iter().map(|&at| extents[at]).collect();
            let bounds = [thread.index.into(), product(b, &rest), threads.into()]
                .map(|bound| bound.to_value(b));
            match combiners(b.ir, stage) {
                Some(combiners) => reduce(b, stage, &combiners, &row, (&rest, bounds), threads),
                None => {
                    _ = scf::for_loop(b, bounds, |b, linear| {
                        let rest = split(b, linear, &rest);
                        let counters = stage.main.counters(b, &row, &rest);
                        trip::run(b, &stage.main.op, &counters);
                    })
                }
            }
        }
    });
}

/// `bounds` go over this thread's share of the box `rest`, and start at the thread's index.
fn reduce(
    b: &mut Builder,
    stage: &Stage,
    combiners: &[&Combiner],
    row: &[Value],
    (rest, bounds): (&[Index], [Value; 3]),
    threads: i64,
) {
    let yielded = stage.main.op.yielded(b.ir);
    let identity = |(combiner, result): (&&Combiner, Value)| {
        arith::constant(b, combiner.identity(result.ty(b.ir)))
    };
    let identities: Values = combiners.iter().zip(yielded).map(identity).collect();
    let shares = scf::carrying_loop(b, bounds, &identities, |b, linear, carried| {
        let rest = split(b, linear, rest);
        stage.step(b, row, &rest, carried)
    });
    let def = if threads == WARP { &gpu::SUBGROUP_REDUCE } else { &gpu::ALL_REDUCE };
    let total = |(combiner, share): (&&Combiner, Value)| {
        def.with([share])
            .case("op", combiner.gpu_name)
            .attr("uniform", oxide_ir::Attr::unit())
            .value(b)
    };
    let totals: Values = combiners.iter().zip(shares).map(total).collect();
    let zero = arith::index(b, 0);
    let is_first = arith::compare(b, "eq", bounds[0], zero);
    scf::if_then(b, is_first, |b| {
        let terms = stage.first_values(b, row).into_iter().zip(totals);
        let results: Values = combiners
            .iter()
            .zip(terms)
            .map(|(it, (first, total))| it.op.with([first, total]).value(b))
            .collect();
        stage.finish(b, row, &results);
    });
}
