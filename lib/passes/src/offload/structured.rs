//! `convert-linalg-to-gpu`: rewrites `linalg` ops on memrefs as `gpu.launch`.
//!
//! Ops that follow each other are grouped into [stages](super::stage), and each of those gets one of three kernels:
//! [tiles](super::matmul) for a product of matrices, a [block for each row](super::rows) for other reductions that
//! may be reordered, and otherwise a thread for each element of the output.

use super::launch::for_each_point;
use super::matmul::Product;
use super::stage::Stage;
use super::{NO_TENSOR_CORES, host_functions, modules, remark, rows, why_host_only};
use crate::linalg::{decompose, trip};
use crate::loops::alias::Aliases;
use crate::loops::build::{from_zero, nest};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::Index;
use oxide_dialects::linalg::{self, Structured};
use oxide_dialects::{gpu, memref};
use oxide_ir::{AffineMap, Block, Builder, Effects, Ir, Op, Values};

pub(crate) static PASS: Pass = Pass::module(
    "convert-linalg-to-gpu",
    "Rewrites linalg ops and copies on memrefs as gpu.launch.",
    &run,
)
.options(&[NO_TENSOR_CORES]);

/// The stages of one kernel.
enum Kernel {
    Points(Stage),
    Rows(Vec<Stage>),
    Tiles(Stage, Product),
}

impl Kernel {
    fn stages(&mut self) -> &mut [Stage] {
        match self {
            Self::Points(stage) | Self::Tiles(stage, _) => std::slice::from_mut(stage),
            Self::Rows(stages) => stages,
        }
    }

    /// Adds the op of `next` to the last stage's epilogue, if it can run there.
    fn absorb(&mut self, ir: &Ir, next: &Stage, aliases: &mut Aliases) -> Option<()> {
        let is_by_rows = matches!(self, Self::Rows(_));
        let (last, earlier) =
            self.stages().split_last_mut().filter(|(last, _)| !is_by_rows || last.reduces())?;
        let part = last.neighbour(ir, next, aliases)?;
        let agrees = earlier
            .iter()
            .flat_map(Stage::parts)
            .all(|other| other.agrees_with(ir, &part, aliases));
        agrees.then(|| last.epilogue.push(part))
    }
}

fn run(ir: &mut Ir, root: Op, context: &mut Context) -> PassResult {
    let mut kernels = Vec::new();
    for module in modules(ir, root) {
        let aliases = &mut Aliases::new(ir, module);
        for function in host_functions(ir, module, aliases) {
            for block in host_blocks(ir, function) {
                block
                    .ops(ir)
                    .collect::<Vec<Op>>()
                    .into_iter()
                    .for_each(|op| spell_out(ir, op, aliases));
                for ops in runs(ir, block, aliases, context) {
                    plan(ir, &ops, aliases, &mut kernels);
                }
            }
        }
    }
    for kernel in &mut kernels {
        let ops: Vec<Op> =
            kernel.stages().iter().flat_map(Stage::parts).map(|part| part.op.op).collect();
        let (first, last) = (ops[0], ops[ops.len() - 1]);
        // The kernel takes the place of its last op, so what the others use must not be freed before that.
        let between =
            std::iter::successors(Some(first), |op| op.next(ir)).take_while(|&op| op != last);
        for free in between.filter(|op| op.is(ir, &memref::DEALLOC)).collect::<Vec<Op>>() {
            Builder::after(ir, last).insert(free);
        }
        let b = &mut Builder::before(ir, last);
        match kernel {
            Kernel::Points(stage) => points(b, stage, context),
            Kernel::Rows(stages) => rows::build(b, stages),
            Kernel::Tiles(stage, product) => {
                product.build(b, stage, !context.flag(NO_TENSOR_CORES.name))
            }
        }
        ops.into_iter().for_each(|op| op.erase(ir));
    }
    context.count("kernels made", kernels.len());
    Ok(Preserved::Nothing)
}

fn host_blocks(ir: &Ir, holder: Op) -> Vec<Block> {
    let own = holder.regions(ir).into_iter().flat_map(|region| region.blocks(ir));
    let inner = holder
        .children(ir)
        .into_iter()
        .filter(|&op| !op.is(ir, &gpu::LAUNCH) && !linalg::is_structured(ir, op));
    own.chain(inner.flat_map(|op| host_blocks(ir, op))).collect()
}

/// Makes structured ops of a softmax, and of a copy between different buffers.
fn spell_out(ir: &mut Ir, op: Op, aliases: &mut Aliases) {
    let operands = op.operands(ir);
    if op.is(ir, &linalg::SOFTMAX) && op.num_results(ir) == 0 {
        decompose::softmax(&mut Builder::before(ir, op), op);
        op.erase(ir);
    } else if op.is(ir, &memref::COPY) && operands.iter().all(|it| super::is_argument(it.ty(ir))) {
        let rank = memref::type_of(ir, operands[0]).shape.len();
        let (b, maps) = (&mut Builder::before(ir, op), vec![AffineMap::identity(rank); 2]);
        let copy = linalg::generic(
            b,
            [&operands[..1], &operands[1..]],
            maps,
            &vec![false; rank],
            |_, elements| elements[..1].into(),
        );
        let overlaps = Structured::of(ir, copy)
            .is_some_and(|it| crate::loops::dependence::overlaps_itself(ir, &it, aliases));
        if overlaps { copy } else { op }.erase(ir);
    }
}

/// The lists of a block's structured ops that have nothing between them but allocations, frees and arithmetic.
fn runs(
    ir: &Ir,
    block: Block,
    aliases: &mut Aliases,
    context: &mut Context,
) -> Vec<Vec<Structured>> {
    let mut runs = vec![Vec::new()];
    for op in block.ops(ir) {
        if let Some(structured) = Structured::of(ir, op) {
            let Some(why) = why_host_only(ir, op, aliases) else {
                runs.last_mut().expect("there is a run").push(structured);
                continue;
            };
            context.emit(remark(ir, op, "stays on the host", &why));
        }
        let is_plain =
            || op.effects(ir).without(Effects::ALLOCATE.and(Effects::PARTIAL)) == Effects::NONE;
        if op.num_regions(ir) > 0 || !(op.is(ir, &memref::DEALLOC) || is_plain()) {
            runs.push(Vec::new());
        }
    }
    runs
}

fn plan(ir: &Ir, ops: &[Structured], aliases: &mut Aliases, kernels: &mut Vec<Kernel>) {
    let first = kernels.len();
    for stage in Stage::group(ir, ops, aliases) {
        if kernels[first..].last_mut().and_then(|last| last.absorb(ir, &stage, aliases)).is_some() {
            continue;
        }
        if let Some(product) = Product::of(ir, &stage) {
            kernels.push(Kernel::Tiles(stage, product));
        } else if let Some(Kernel::Rows(earlier)) = kernels[first..].last_mut()
            && let Some(aligned) =
                stage.aligned(ir, earlier, aliases).filter(|it| rows::can_follow(ir, it, earlier))
        {
            earlier.push(aligned);
        } else if rows::suits(ir, &stage) {
            kernels.push(Kernel::Rows(vec![stage]));
        } else {
            kernels.push(Kernel::Points(stage));
        }
    }
}

/// A thread for each row, which runs the other loops in order.
fn points(b: &mut Builder, stage: &Stage, context: &mut Context) {
    let main = &stage.main;
    if stage.is_serial {
        context.emit(remark(
            b.ir,
            main.op.op,
            "runs in one thread",
            "one trip may touch an element that another writes",
        ));
    }
    let extents = main.op.extents(b);
    let [rows, rest] = [&main.rows, &main.rest]
        .map(|loops| Vec::<Index>::from_iter(loops.iter().map(|&at| extents[at])));
    for_each_point(b, &rows, |b, row| {
        if stage.is_pointwise() {
            return stage.run(b, row);
        }
        let bounds = from_zero(b, rest);
        if stage.reduces() {
            let first = stage.first_values(b, row);
            let results =
                nest(b, &bounds, &first, &mut |b, rest, carried| stage.step(b, row, rest, carried));
            return stage.finish(b, row, &results);
        }
        nest(b, &bounds, &[], &mut |b, rest, _| {
            let counters = main.counters(b, row, rest);
            trip::run(b, &main.op, &counters);
            Values::new()
        });
    });
}
