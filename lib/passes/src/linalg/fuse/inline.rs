//! Rebuilds a consumer with its producers' regions inside its own.
//!
//! Indices are kept as affine expressions over the consumer's counters, so that equal ones are seen to be
//! equal. An element of a stored tensor becomes an input where a map can pick it, and a `tensor.extract` elsewhere.

use super::plan::{Plan, on_tensors};
use crate::linalg::decompose::empty_of;
use crate::linalg::{counted_loop, counter};
use crate::loops::statements;
use oxide_dialects::affine::{Composer, Index, substitute};
use oxide_dialects::linalg::{self, Structured};
use oxide_dialects::memref::{self, Slice};
use oxide_dialects::tensor;
use oxide_ir::{
    AffineExpr, AffineKind, AffineMap, AffineOp, Attr, Block, Builder, DYNAMIC, Ir, Mapping, Op,
    Type, Value, Values,
};
use rustc_hash::FxHashMap;
use std::iter::once;

pub(super) fn rebuild(ir: &mut Ir, op: Op, plan: &Plan) {
    let is_inlined = |value: &Value| value.op().is_some_and(|producer| plan.inlines(producer));
    let takes_element =
        |ir: &Ir, op: Op| op.is(ir, &tensor::EXTRACT) && is_inlined(&op.operand(ir, 0));
    if takes_element(ir, op) && !op.ancestors(ir).any(|outer| plan.inlines(outer)) {
        return Inliner::new(plan, Vec::new()).replace_extract(ir, op);
    }
    let Some(old) = on_tensors(ir, op) else { return };
    // A reduction starts from its outputs, so those stay.
    let fusable = if old.is_elementwise() { &old.operands[..] } else { old.inputs() };
    if !fusable.iter().any(is_inlined)
        && !op.descendants(ir).into_iter().any(|inner| takes_element(ir, inner))
    {
        return;
    }
    let b = &mut Builder::before(ir, op);
    let (extents, mut outputs) = (old.extents(b), Values::from_slice(old.outputs()));
    for output in outputs.iter_mut().filter(|output| old.is_elementwise() && is_inlined(output)) {
        let (sizes, ty) = (tensor::sizes(b, *output), output.ty(b.ir));
        *output = empty_of(b, ty, &sizes);
    }
    let (mut inliner, output_maps) =
        (Inliner::new(plan, old.static_extents(b.ir)), &old.maps[old.num_inputs..]);
    let new = linalg::generic(b, [&[], &outputs], Vec::new(), &old.is_reduction, |b, elements| {
        let counters: Values = (0..old.num_loops()).map(|dim| counter(b, dim)).collect();
        let counters: Vec<_> =
            counters.into_iter().map(|counter| inliner.composer.expr(b.ir, counter)).collect();
        inliner.body = Some(b.block());
        let own = |at: usize| {
            at.checked_sub(old.num_inputs)
                .filter(|&it| outputs[it] == old.operands[at])
                .map(|it| elements[it])
        };
        inliner.trip(b, &old, &counters, true, &own)
    });
    let Inliner { mut inputs, body: Some(body), .. } = inliner else {
        unreachable!("the region is built")
    };
    // Some operand must say how many trips each loop has.
    for (dim, &extent) in extents.iter().enumerate() {
        let mut maps = inputs.iter().map(|input| &input.1).chain(output_maps);
        if !maps.any(|map| map.results.contains(&AffineExpr::dim(dim as u32))) {
            body.insert_argument(b.ir, inputs.len(), Type::i1());
            inputs.push((
                tensor::empty(&mut Builder::before(b.ir, new), &[extent], Type::i1()),
                AffineMap::projection(extents.len(), [dim]),
            ));
        }
    }
    let (inputs, maps): (Values, Vec<AffineMap>) = inputs.into_iter().unzip();
    new.set_slots(ir, &[&inputs, &outputs]);
    new.set_attr(
        ir,
        "indexing_maps",
        Attr::array(maps.into_iter().chain(output_maps.to_vec()).map(Attr::from)),
    );
    for inner in statements(ir, body).into_iter().rev() {
        if !inner.is_used(ir) && inner.effects(ir).is_removable() {
            inner.erase(ir);
        }
    }
    op.replace(ir, &new.results(ir));
}

struct Inliner<'a> {
    plan: &'a Plan,
    /// Its first symbols are the consumer's counters.
    composer: Composer,
    extents: Vec<i64>,
    /// The consumer's region, if there is one.
    body: Option<Block>,
    inputs: Vec<(Value, AffineMap)>,
    /// The elements at hand, by tensor and indices.
    known: FxHashMap<(Value, Vec<AffineExpr>), Value>,
}

impl<'a> Inliner<'a> {
    fn new(plan: &'a Plan, extents: Vec<i64>) -> Self {
        Self {
            plan,
            composer: Composer::default(),
            extents,
            body: None,
            inputs: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    /// Copies an op's region for the trip with these counters, and gives what it yields. `own` has the elements that
    /// need no lookup. If the trip `is_exact`, a counter that is one of the consumer's has that loop's whole range.
    fn trip(
        &mut self,
        b: &mut Builder,
        op: &Structured,
        counters: &[AffineExpr],
        is_exact: bool,
        own: &dyn Fn(usize) -> Option<Value>,
    ) -> Values {
        let mut mapping = Mapping::default();
        for (at, &operand) in
            op.operands.iter().enumerate().filter(|&(at, _)| op.reads(b.ir, at)).collect::<Vec<_>>()
        {
            let map = &op.maps[at];
            let element = own(at)
                .or((!operand.ty(b.ir).is_tensor()).then_some(operand))
                .unwrap_or_else(|| {
                    let picks = map
                        .results
                        .iter()
                        .all(|result| !matches!(result.kind(), AffineKind::Binary(..)));
                    self.element(b, operand, substitute(map, counters), is_exact && picks)
                });
            mapping.insert(op.body.argument(b.ir, at), element);
        }
        for inner in statements(b.ir, op.body) {
            let found = match counted_loop(b.ir, inner) {
                Some(dim) => Some(self.value(b, counters[dim])),
                None if inner.is(b.ir, &tensor::EXTRACT)
                    && inner.operand(b.ir, 0).block(b.ir) != Some(op.body) =>
                {
                    let indices = inner.operands(b.ir)[1..]
                        .iter()
                        .map(|&it| self.composer.expr(b.ir, mapping.value(it)))
                        .collect();
                    Some(self.element(b, inner.operand(b.ir, 0), indices, false))
                }
                None => None,
            };
            match found {
                Some(found) => mapping.insert(inner.result(b.ir, 0), found),
                None => {
                    let nested = mapping.clone_op(b, inner).descendants(b.ir);
                    nested.into_iter().for_each(|op| self.replace_extract(b.ir, op));
                }
            }
        }
        op.yielded(b.ir).into_iter().map(|result| mapping.value(result)).collect()
    }

    /// Replaces a `tensor.extract` of an inlined tensor, where it stands.
    fn replace_extract(&mut self, ir: &mut Ir, op: Op) {
        if op.is(ir, &tensor::EXTRACT)
            && op.operand(ir, 0).op().is_some_and(|it| self.plan.inlines(it))
        {
            // What is computed here is not at hand outside this region.
            let outer = std::mem::take(&mut self.known);
            let operands = op.operands(ir);
            let indices =
                operands[1..].iter().map(|&index| self.composer.expr(ir, index)).collect();
            let element = self.element(&mut Builder::before(ir, op), operands[0], indices, false);
            self.known = outer;
            op.replace(ir, &[element]);
        }
    }

    fn value(&self, b: &mut Builder, expr: AffineExpr) -> Value {
        self.composer.apply(b, expr).to_value(b)
    }

    fn element(
        &mut self,
        b: &mut Builder,
        tensor: Value,
        mut indices: Vec<AffineExpr>,
        is_exact: bool,
    ) -> Value {
        for (index, _) in
            indices.iter_mut().zip(tensor::shape_of(b.ir, tensor)).filter(|pair| *pair.1 == 1)
        {
            *index = AffineExpr::constant(0);
        }
        if let Some(&known) = self.known.get(&(tensor, indices.clone())) {
            return known;
        }
        let Some(producer) = tensor.op().filter(|&op| self.plan.inlines(op)) else {
            let element = self.stored(b, tensor, &indices, is_exact);
            return *self.known.entry((tensor, indices)).or_insert(element);
        };
        let element = match on_tensors(b.ir, producer) {
            Some(producer) => {
                let (result, mut counters) = (tensor.index(b.ir), indices.clone());
                let loops = producer
                    .loops_of(producer.num_inputs + result)
                    .expect("the producer is element-wise");
                loops
                    .into_iter()
                    .zip(&indices)
                    .for_each(|(counter, &index)| counters[counter] = index);
                self.trip(b, &producer, &counters, is_exact, &|_| None)[result]
            }
            None => {
                let inner = self.through_view(b, producer, &indices);
                let simple = substitute(&AffineMap::identity(inner.len()), &inner);
                self.element(
                    b,
                    producer.operand(b.ir, 0),
                    simple,
                    is_exact && producer.is(b.ir, &tensor::CAST),
                )
            }
        };
        *self.known.entry((tensor, indices)).or_insert(element)
    }

    /// The indices in a view's source.
    fn through_view(
        &mut self,
        b: &mut Builder,
        view: Op,
        indices: &[AffineExpr],
    ) -> Vec<AffineExpr> {
        let (source, result, binary) =
            (view.operand(b.ir, 0), view.result(b.ir, 0), AffineExpr::binary);
        let mut size = |b: &mut Builder, of: Value, dim: usize| {
            let size = tensor::size(b, of, dim);
            self.composer.expr(b.ir, size)
        };
        if view.is(b.ir, &tensor::EXPAND_SHAPE) {
            let groups = memref::groups(b.ir, view);
            let join = |group: std::ops::Range<usize>| {
                (group.start + 1..group.end).fold(indices[group.start], |sum, dim| {
                    binary(
                        AffineOp::Add,
                        binary(AffineOp::Mul, sum, size(b, result, dim)),
                        indices[dim],
                    )
                })
            };
            groups.into_iter().map(join).collect()
        } else if view.is(b.ir, &tensor::COLLAPSE_SHAPE) {
            let mut parts = vec![AffineExpr::constant(0); tensor::shape_of(b.ir, source).len()];
            for (group, &index) in memref::groups(b.ir, view).into_iter().zip(indices) {
                let shape = tensor::shape_of(b.ir, source);
                let (first, mut rest) =
                    (group.clone().find(|&dim| shape[dim] != 1).unwrap_or(group.start), index);
                for dim in (first + 1..group.end).rev() {
                    let size = size(b, source, dim);
                    (parts[dim], rest) =
                        (binary(AffineOp::Mod, rest, size), binary(AffineOp::FloorDiv, rest, size));
                }
                parts[first] = rest;
            }
            parts
        } else if view.is(b.ir, &tensor::EXTRACT_SLICE) {
            let slice = Slice::of(b.ir, view);
            let mut expr = |index: Index| self.composer.expr(b.ir, index);
            let mut parts: Vec<AffineExpr> =
                slice.offsets.iter().map(|&offset| expr(offset)).collect();
            let kept = tensor::kept_dims(&slice, tensor::shape_of(b.ir, result))
                .expect("the op is verified");
            for (dim, &index) in kept.into_iter().zip(indices) {
                parts[dim] = binary(
                    AffineOp::Add,
                    parts[dim],
                    binary(AffineOp::Mul, index, expr(slice.strides[dim])),
                );
            }
            parts
        } else {
            indices.to_vec()
        }
    }

    /// An element of a tensor that is not inlined.
    fn stored(
        &mut self,
        b: &mut Builder,
        tensor: Value,
        indices: &[AffineExpr],
        is_exact: bool,
    ) -> Value {
        // A subscript that is just a counter says that the dimension has that loop's size.
        let subscript = |(&index, &size): (&AffineExpr, &i64)| {
            let fits = |dim: usize| match (self.extents[dim], size) {
                (DYNAMIC, _) | (_, DYNAMIC) => is_exact,
                (extent, size) => extent == size,
            };
            over_counters(index, self.extents.len()).filter(|it| it.as_dim().is_none_or(fits))
        };
        let results: Option<Vec<_>> =
            indices.iter().zip(tensor::shape_of(b.ir, tensor)).map(subscript).collect();
        match results.zip(self.body.filter(|&body| body == b.block())) {
            Some((results, body)) => {
                self.inputs.push((
                    tensor,
                    AffineMap { dims: self.extents.len() as u32, symbols: 0, results },
                ));
                body.insert_argument(b.ir, self.inputs.len() - 1, tensor::element_of(b.ir, tensor))
            }
            None => {
                let indices: Values = indices.iter().map(|&index| self.value(b, index)).collect();
                tensor::EXTRACT.with(once(tensor).chain(indices)).value(b)
            }
        }
    }
}

/// `expr` with dimensions in place of its first symbols, if it has no others.
fn over_counters(expr: AffineExpr, loops: usize) -> Option<AffineExpr> {
    match expr.kind() {
        AffineKind::Symbol(at) => ((at as usize) < loops).then(|| AffineExpr::dim(at)),
        AffineKind::Binary(op, lhs, rhs) => {
            Some(AffineExpr::binary(op, over_counters(lhs, loops)?, over_counters(rhs, loops)?))
        }
        _ => Some(expr),
    }
}
