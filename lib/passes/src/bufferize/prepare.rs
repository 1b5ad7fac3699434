//! Rewrites on tensors that leave the walk fewer cases.

use crate::analysis::Analyses;
use crate::linalg::decompose::decompose_all;
use crate::loops::{body_of, end_of, holder_in};
use crate::transforms::support::blocks::erase_unreachable;
use oxide_dialects::memref::Slice;
use oxide_dialects::{scf, tensor};
use oxide_ir::{Builder, Ir, Mapping, Op, Region, Value};
use rustc_hash::FxHashMap;

pub(super) fn function(ir: &mut Ir, function: Op, analyses: &mut Analyses) {
    decompose_all(ir, function);
    analyses.clear();
    erase_unreachable(ir, function, analyses);
    for op in function.descendants(ir) {
        if op.is(ir, &tensor::EMPTY) {
            sink_empty(ir, op);
        } else if op.is(ir, &scf::FORALL) {
            read_initial_values(ir, op);
        }
    }
    for region in crate::analysis::regions_in(ir, function) {
        if region.blocks(ir).nth(1).is_some() {
            analyses.clear();
            pass_tensors_along_edges(ir, region, analyses);
        }
    }
}

/// Gives each use its own `tensor.empty`, which has no contents to copy.
fn sink_empty(ir: &mut Ir, empty: Op) {
    for used in empty.result(ir, 0).uses(ir) {
        let is_in_terminator = used.op().is(ir, &tensor::PARALLEL_INSERT_SLICE);
        let place = used.op().parent(ir).filter(|_| is_in_terminator).unwrap_or(used.op());
        let own = Mapping::default().clone_op(&mut Builder::before(ir, place), empty);
        used.set(ir, own.result(ir, 0));
    }
    empty.erase(ir);
}

/// Other trips change a shared tensor's buffer. So a trip reads all but its own slices from the loop's operand.
fn read_initial_values(ir: &mut Ir, forall: Op) {
    let inserts = end_of(ir, body_of(ir, forall)).children(ir);
    for (shared, initial) in forall.slot(ir, "shared").into_iter().zip(forall.slot(ir, "outputs")) {
        let own = inserts.iter().filter(|insert| insert.operand(ir, 1) == shared);
        let own: Vec<Slice> = own.map(|&insert| Slice::of(ir, insert)).collect();
        for used in shared.uses(ir) {
            let user = used.op();
            let is_own = (inserts.contains(&user) && used.index(ir) == 1)
                || (user.is(ir, &tensor::EXTRACT_SLICE) && own.contains(&Slice::of(ir, user)));
            if !is_own {
                used.set(ir, initial);
            }
        }
    }
}

/// Makes each tensor that lives into a block an argument of it, so that a block owns all that it uses.
fn pass_tensors_along_edges(ir: &mut Ir, region: Region, analyses: &mut Analyses) {
    let (tree, liveness) = (analyses.dominators(ir, region), analyses.liveness(ir, region));
    let blocks = tree.cfg().blocks();
    let mut values: Vec<Value> = blocks[1..].iter().flat_map(|block| block.arguments(ir)).collect();
    values.extend(blocks.iter().flat_map(|block| block.ops(ir)).flat_map(|op| op.results(ir)));
    values.retain(|value| value.ty(ir).is_tensor());
    for value in values {
        let live: Vec<_> = liveness.live_in(value).into_iter().map(|at| blocks[at]).collect();
        let ty = value.ty(ir);
        let arguments: FxHashMap<_, _> =
            live.iter().map(|&block| (block, block.add_argument(ir, ty))).collect();
        for used in value.uses(ir) {
            let argument = live.iter().find(|&&block| holder_in(ir, used.op(), block).is_some());
            argument.inspect(|block| used.set(ir, arguments[block]));
        }
        for (branch, at) in live.iter().flat_map(|block| block.incoming(ir)).collect::<Vec<_>>() {
            let mut edges = branch.edges(ir);
            edges[at].operands.push(
                branch.block(ir).and_then(|from| arguments.get(&from)).copied().unwrap_or(value),
            );
            branch.set_edges(ir, &edges);
        }
    }
}
