//! `gpu-place-buffers`: allocates on the device each buffer that may reach a kernel, so that launches copy nothing.
//!
//! Memrefs that may be the same buffer form a class, across views, branches and calls. If the host reads or writes
//! any of a class, or it crosses the module's edge, its buffers are `host_shared`. A class that reaches code which
//! is not in view is left as it is.

use super::{is_argument, modules};
use crate::loops::alias::{Calls, is_view, root_of};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::{affine, arith, func, gpu, linalg, memref};
use oxide_ir::{Attr, Builder, Ir, Op, Traits, Value};
use rustc_hash::FxHashMap;

pub(crate) static PASS: Pass = Pass::module(
    "gpu-place-buffers",
    "Rewrites memref.alloc as gpu.alloc for the buffers that kernels use.",
    &run,
);

/// What CUDA aligns every allocation to.
const ALIGNMENT: u64 = 256;

const ON_DEVICE: u8 = 1;
const ON_HOST: u8 = 2;
const OUT_OF_VIEW: u8 = 4;

/// A union-find forest, with what is known of each class at its root.
#[derive(Default)]
struct Classes {
    parents: FxHashMap<Value, Value>,
    uses: FxHashMap<Value, u8>,
}

impl Classes {
    fn root(&mut self, mut value: Value) -> Value {
        while let Some(&parent) = self.parents.get(&value) {
            let next = self.parents.get(&parent).copied().unwrap_or(parent);
            self.parents.insert(value, next);
            value = next;
        }
        value
    }

    fn mark(&mut self, ir: &Ir, values: impl IntoIterator<Item = Value>, more: u8) {
        for value in values.into_iter().filter(|value| memref::is_memref(value.ty(ir))) {
            let root = self.root(value);
            *self.uses.entry(root).or_default() |= more;
        }
    }

    fn join(&mut self, ir: &Ir, pairs: impl IntoIterator<Item = (Value, Value)>) {
        for (first, second) in pairs.into_iter().filter(|pair| memref::is_memref(pair.0.ty(ir))) {
            let (first, second) = (self.root(first), self.root(second));
            if first != second {
                self.parents.insert(first, second);
                *self.uses.entry(second).or_default() |=
                    self.uses.get(&first).copied().unwrap_or_default();
            }
        }
    }

    fn note(&mut self, ir: &Ir, op: Op, calls: &Calls) {
        let (def, operands, results) = (op.def(ir), op.operands(ir), op.results(ir));
        let all = || {
            operands.iter().chain(&results).copied().filter(|value| memref::is_memref(value.ty(ir)))
        };
        if all().any(|value| !is_argument(value.ty(ir))) {
            self.mark(ir, all(), OUT_OF_VIEW);
        }
        if def == &gpu::LAUNCH_FUNC {
            self.mark(ir, operands, ON_DEVICE);
        } else if [
            &memref::LOAD,
            &memref::STORE,
            &memref::COPY,
            &memref::ATOMIC_RMW,
            &affine::LOAD,
            &affine::STORE,
        ]
        .contains(&def)
            || def.dialect() == linalg::DIALECT.name
        {
            self.mark(ir, operands, ON_HOST);
        } else if let Some(callee) = calls.callee(ir, op) {
            self.join(
                ir,
                operands.into_iter().zip(crate::loops::body_of(ir, callee).arguments(ir)),
            );
            returns(ir, callee)
                .for_each(|end| self.join(ir, end.operands(ir).into_iter().zip(results.clone())));
        } else if op.has(ir, Traits::BRANCH) {
            op.edges(ir).into_iter().for_each(|edge| {
                self.join(ir, edge.operands.into_iter().zip(edge.block.arguments(ir)))
            });
        } else if is_view(ir, op) || def == &arith::SELECT || op.num_regions(ir) > 0 {
            let blocks = op.regions(ir).into_iter().flat_map(|region| region.blocks(ir));
            let inner = blocks.flat_map(|block| {
                block
                    .last(ir)
                    .into_iter()
                    .flat_map(|end| end.operands(ir))
                    .chain(block.arguments(ir))
            });
            let members: Vec<Value> =
                all().chain(inner.filter(|value| memref::is_memref(value.ty(ir)))).collect();
            self.join(ir, members.windows(2).map(|pair| (pair[0], pair[1])));
        } else if !is_neutral(ir, op, calls) {
            self.mark(ir, all(), OUT_OF_VIEW);
        }
    }
}

fn returns(ir: &Ir, function: Op) -> impl Iterator<Item = Op> {
    function
        .region(ir, 0)
        .blocks(ir)
        .filter_map(|block| block.last(ir))
        .filter(|end| end.is(ir, &func::RETURN))
}

/// Whether an op does not mind where its memrefs are.
fn is_neutral(ir: &Ir, op: Op, calls: &Calls) -> bool {
    match op.def(ir) {
        def if def == &memref::ALLOC => {
            op.result_type(ir, 0).as_memref().is_some_and(|ty| ty.layout.is_none())
                && op
                    .attr(ir, "alignment")
                    .and_then(Attr::as_u64)
                    .is_none_or(|bytes| bytes <= ALIGNMENT)
        }
        // A caller that is not in view has allocated its argument with `malloc`.
        def if def == &memref::DEALLOC => {
            let owner =
                root_of(ir, op.operand(ir, 0)).argument_of().and_then(|block| block.parent(ir));
            owner
                .is_none_or(|owner| !owner.is(ir, &func::FUNC) || calls.all_of(ir, owner).is_some())
        }
        def => {
            def.has(Traits::TERMINATOR)
                || [&memref::ALLOCA, &memref::GET_GLOBAL, &memref::DIM, &memref::RANK]
                    .contains(&def)
        }
    }
}

fn run(ir: &mut Ir, root: Op, context: &mut Context) -> PassResult {
    let mut count = 0;
    for module in modules(ir, root) {
        let (calls, mut classes, mut ops) =
            (Calls::new(ir, module), Classes::default(), Vec::new());
        for function in module.children(ir).into_iter().filter(|op| op.is(ir, &func::FUNC)) {
            if calls.all_of(ir, function).is_none() {
                let parameters = function
                    .region(ir, 0)
                    .entry(ir)
                    .map(|entry| entry.arguments(ir))
                    .unwrap_or_default();
                classes.mark(
                    ir,
                    returns(ir, function).flat_map(|end| end.operands(ir)).chain(parameters),
                    ON_HOST,
                );
            }
            ops.extend(function.descendants(ir));
        }
        ops.iter().for_each(|&op| classes.note(ir, op, &calls));
        ops.retain(|op| op.is(ir, &memref::ALLOC) || op.is(ir, &memref::DEALLOC));
        let mut uses_of = |op: Op| {
            let root =
                classes.root(op.results(ir).first().copied().unwrap_or_else(|| op.operand(ir, 0)));
            (op, classes.uses.get(&root).copied().unwrap_or_default())
        };
        let placed: Vec<(Op, u8)> = ops
            .into_iter()
            .map(&mut uses_of)
            .filter(|(_, uses)| uses & !ON_HOST == ON_DEVICE)
            .collect();
        for (op, uses) in placed {
            let (operands, types) = (op.operands(ir), op.result_types(ir));
            count += types.len();
            let new = match op.is(ir, &memref::ALLOC) {
                true if uses & ON_HOST == 0 => gpu::ALLOC.with_slots(&[&[], &operands, &[]]),
                true => {
                    gpu::ALLOC.with_slots(&[&[], &operands, &[]]).attr("hostShared", Attr::unit())
                }
                false => gpu::DEALLOC.with(operands),
            };
            let results = new.results(types).build(&mut Builder::before(ir, op)).results(ir);
            op.replace(ir, &results);
        }
    }
    context.count("buffers placed", count);
    Ok(Preserved::Cfg.if_changed(count > 0))
}
