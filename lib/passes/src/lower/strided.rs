//! `expand-strided-metadata`: makes the arithmetic of views explicit.
//!
//! A `subview`, `expand_shape` or `collapse_shape` becomes a `reinterpret_cast` of its source's
//! buffer. The new offset, sizes and strides are affine expressions of the source's, which come from
//! the op that made the source if it is known, and else from `extract_strided_metadata`. Definitions
//! go before their uses, so a chain of views composes into one map for each number.

use super::order;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::{self, Composer, Index};
use oxide_dialects::arith;
use oxide_dialects::memref::{self, Indices, Layout, Slice};
use oxide_ir::{AffineExpr, AffineOp, Builder, DYNAMIC, Ir, Op, OpDef, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub(crate) static PASS: Pass = Pass::function(
    "expand-strided-metadata",
    "Rewrites subview, expand_shape and collapse_shape as index arithmetic and reinterpret_cast.",
    &run,
);

type Exprs = SmallVec<[AffineExpr; 4]>;

/// Where a memref's elements lie in its buffer, in the terms of one [`Composer`].
struct Metadata {
    offset: AffineExpr,
    sizes: Exprs,
    strides: Exprs,
}

#[derive(Default)]
pub(super) struct Expander {
    /// The memref behind each `memref.cast` seen so far.
    origins: FxHashMap<Value, Value>,
    /// The memref whose buffer each `reinterpret_cast` seen so far shares.
    owners: FxHashMap<Value, Value>,
    /// The `extract_strided_metadata` made for a memref.
    extracted: FxHashMap<Value, Op>,
    /// The rank-0 view made of an allocation.
    bases: FxHashMap<Value, Value>,
}

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let (mut ops, mut unreachable) = (Vec::new(), Vec::new());
    let is_wanted = |op: Op| op.num_results(ir) > 0 && op.def(ir).dialect() == memref::DIALECT.name;
    order::collect(ir, function, &is_wanted, &mut ops, Some(&mut unreachable));
    let unordered = unreachable.into_iter().flat_map(|block| block.ops(ir));
    let unordered = unordered.flat_map(|op| op.descendants(ir).into_iter().chain([op]));
    let unordered: Vec<Op> = unordered.filter(|op| is_view(op.def(ir))).collect();
    let mut expander = Expander::default();
    let mut rewritten = 0;
    for op in ops {
        rewritten += usize::from(expander.visit(&mut Builder::before(ir, op), op));
    }
    // In a block that never runs, a use may come before its definition, so nothing is remembered.
    rewritten += unordered.len();
    for op in unordered {
        Expander::default().expand(&mut Builder::before(ir, op), op);
    }
    if rewritten > 0 {
        erase_leftovers(ir, function);
    }
    context.count("ops rewritten", rewritten);
    Ok(Preserved::Cfg.if_changed(rewritten > 0))
}

/// Erases the views and index arithmetic that composing has left without users.
fn erase_leftovers(ir: &mut Ir, function: Op) {
    static LEFTOVERS: [&OpDef; 6] = [
        &memref::GET_GLOBAL,
        &affine::APPLY,
        &arith::CONSTANT,
        &memref::CAST,
        &memref::REINTERPRET_CAST,
        &memref::EXTRACT_STRIDED_METADATA,
    ];
    let mut ops = Vec::new();
    order::collect(ir, function, &|op| LEFTOVERS.contains(&op.def(ir)), &mut ops, None);
    for op in ops.into_iter().rev() {
        if !op.is_used(ir) {
            op.erase(ir);
        }
    }
}

impl Expander {
    fn visit(&mut self, builder: &mut Builder, op: Op) -> bool {
        let (def, result) = (op.def(builder.ir), op.result(builder.ir, 0));
        if is_view(def) {
            self.expand(builder, op);
            return true;
        }
        let Some(&source) = op.operands(builder.ir).first() else { return false };
        let is_strided = || (memref::STRIDED.accepts)(source.ty(builder.ir));
        if def == &memref::CAST && is_strided() {
            self.origins.insert(result, self.origin(source));
        } else if def == &memref::REINTERPRET_CAST && is_strided() {
            self.owners.insert(result, self.owner(source));
        } else if def == &memref::EXTRACT_STRIDED_METADATA {
            return self.fold_extraction(builder, op, source);
        } else if def == &memref::EXTRACT_ALIGNED_POINTER_AS_INDEX && self.owner(source) != source {
            op.set_operand(builder.ir, 0, self.owner(source));
            return true;
        }
        false
    }

    /// Replaces a `subview`, `expand_shape`, `collapse_shape` or `transpose`.
    pub(crate) fn expand(&mut self, builder: &mut Builder, op: Op) {
        let source = op.operand(builder.ir, 0);
        let composer = &mut Composer::default();
        let old = self.metadata(builder, composer, source);
        let mut new = match op.def(builder.ir) {
            def if def == &memref::SUBVIEW => subview(builder.ir, composer, op, &old),
            def if def == &memref::EXPAND_SHAPE => expand_shape(builder.ir, composer, op, &old),
            def if def == &memref::COLLAPSE_SHAPE => collapse_shape(builder, composer, op, &old),
            _ => old.keeping(&memref::permutation(builder.ir, op)),
        };
        let result = op.result(builder.ir, 0);
        new.take_static_parts(builder.ir, result);
        let base = self.base(builder, source);
        let (slice, ty) = (new.to_slice(builder, composer), result.ty(builder.ir));
        let view = slice.reinterpret(builder, base, ty);
        self.owners.insert(view, self.owner(source));
        op.replace(builder.ir, &[view]);
    }

    fn fold_extraction(&mut self, builder: &mut Builder, op: Op, source: Value) -> bool {
        if self.origin(source) == source && maker(builder.ir, source).is_none() {
            return false;
        }
        let composer = &mut Composer::default();
        let Metadata { offset, sizes, strides } = self.metadata(builder, composer, source);
        let mut values: Values = smallvec![self.base(builder, source)];
        for expr in [offset].into_iter().chain(sizes).chain(strides) {
            values.push(composer.apply(builder, expr).to_value(builder));
        }
        op.replace(builder.ir, &values);
        true
    }

    fn origin(&self, value: Value) -> Value {
        self.origins.get(&value).copied().unwrap_or(value)
    }

    fn owner(&self, value: Value) -> Value {
        let origin = self.origin(value);
        self.owners.get(&origin).copied().unwrap_or(origin)
    }

    fn metadata(&mut self, builder: &mut Builder, composer: &mut Composer, of: Value) -> Metadata {
        let origin = self.origin(of);
        let shape = &memref::type_of(builder.ir, origin).shape;
        let mut exprs = |ir: &Ir, list: &[Index]| -> Exprs {
            list.iter().map(|&index| composer.expr(ir, index)).collect()
        };
        let mut metadata = match maker(builder.ir, origin) {
            Some(op) if op.is(builder.ir, &memref::REINTERPRET_CAST) => {
                let Slice { offsets, sizes, strides } = Slice::of(builder.ir, op);
                let [offsets, sizes, strides] =
                    [offsets, sizes, strides].map(|list| exprs(builder.ir, &list));
                Metadata { offset: offsets[0], sizes, strides }
            }
            Some(allocation) => {
                let sizes = memref::merge(shape, allocation.operands(builder.ir));
                let sizes = exprs(builder.ir, &sizes);
                let strides = strides_outward(AffineExpr::constant(1), &sizes);
                Metadata { offset: AffineExpr::constant(0), sizes, strides }
            }
            None => {
                let results = self.extraction(builder, origin).results(builder.ir);
                let all: Indices = results[1..].iter().map(|&value| value.into()).collect();
                let all = exprs(builder.ir, &all);
                let (sizes, strides) = all[1..].split_at(shape.len());
                Metadata { offset: all[0], sizes: sizes.into(), strides: strides.into() }
            }
        };
        metadata.take_static_parts(builder.ir, origin);
        metadata.take_static_parts(builder.ir, of);
        metadata
    }

    /// The buffer under a memref, as one of rank 0.
    fn base(&mut self, builder: &mut Builder, of: Value) -> Value {
        let owner = self.owner(of);
        let ty = memref::contiguous(&[], memref::type_of(builder.ir, owner));
        if owner.ty(builder.ir) == ty {
            return owner;
        }
        if maker(builder.ir, owner).is_none() {
            return self.extraction(builder, owner).result(builder.ir, 0);
        }
        *self.bases.entry(owner).or_insert_with(|| {
            let [sizes, strides] = Default::default();
            let whole = Slice { offsets: smallvec![Index::Static(0)], sizes, strides };
            whole.reinterpret(&mut after_definition(builder, owner), owner, ty)
        })
    }

    fn extraction(&mut self, builder: &mut Builder, of: Value) -> Op {
        *self
            .extracted
            .entry(of)
            .or_insert_with(|| memref::extract_metadata(&mut after_definition(builder, of), of))
    }
}

fn is_view(def: &OpDef) -> bool {
    [&memref::SUBVIEW, &memref::EXPAND_SHAPE, &memref::COLLAPSE_SHAPE].contains(&def)
}

/// The op that defines a memref, if its operands and type tell all its metadata.
fn maker(ir: &Ir, value: Value) -> Option<Op> {
    let is_whole = memref::type_of(ir, value).layout.is_none();
    value.op().filter(|op| {
        let def = op.def(ir);
        def == &memref::REINTERPRET_CAST
            || is_whole && [&memref::ALLOC, &memref::ALLOCA, &memref::GET_GLOBAL].contains(&def)
    })
}

/// The first place where `value` can be used, so that all its users can share what goes there.
fn after_definition<'a>(builder: &'a mut Builder, value: Value) -> Builder<'a> {
    match (value.op(), value.argument_of()) {
        (Some(op), _) => Builder::after(builder.ir, op),
        (_, block) => Builder::at_start(builder.ir, block.expect("it is an argument"), builder.loc),
    }
}

impl Metadata {
    fn keeping(&self, dims: &[usize]) -> Self {
        let pick = |list: &Exprs| dims.iter().map(|&dim| list[dim]).collect();
        Self { offset: self.offset, sizes: pick(&self.sizes), strides: pick(&self.strides) }
    }

    /// Takes each number that the type of `value` states.
    fn take_static_parts(&mut self, ir: &Ir, value: Value) {
        let ty = memref::type_of(ir, value);
        let Some(layout) = Layout::of(ty) else { return };
        let exprs = [&mut self.offset].into_iter().chain(&mut self.strides).chain(&mut self.sizes);
        for (expr, number) in exprs.zip(layout.parts().chain(ty.shape.iter().copied())) {
            if number != DYNAMIC {
                *expr = AffineExpr::constant(number);
            }
        }
    }

    fn to_slice(&self, builder: &mut Builder, composer: &Composer) -> Slice {
        // The static lists of an op may hold no negative offset or size.
        let mut apply = |list: &[AffineExpr], least: i64| -> Indices {
            let index = |&expr: &AffineExpr| match composer.apply(builder, expr) {
                Index::Static(number) if number < least => arith::index(builder, number).into(),
                index => index,
            };
            list.iter().map(index).collect()
        };
        Slice {
            offsets: apply(&[self.offset], 0),
            sizes: apply(&self.sizes, 0),
            strides: apply(&self.strides, i64::MIN),
        }
    }
}

fn subview(ir: &Ir, composer: &mut Composer, op: Op, old: &Metadata) -> Metadata {
    let slice = Slice::of(ir, op);
    let mut new = Metadata { offset: old.offset, sizes: Exprs::new(), strides: Exprs::new() };
    for (dim, &stride) in old.strides.iter().enumerate() {
        let skipped = times(composer.expr(ir, slice.offsets[dim]), stride);
        new.offset = AffineExpr::binary(AffineOp::Add, new.offset, skipped);
        new.sizes.push(composer.expr(ir, slice.sizes[dim]));
        new.strides.push(times(composer.expr(ir, slice.strides[dim]), stride));
    }
    let [source, result] = [op.operand(ir, 0), op.result(ir, 0)].map(|v| memref::type_of(ir, v));
    new.keeping(&slice.kept_dims(source, result).expect("the op is verified"))
}

/// The sizes are the op's own: with two unknown in one group, no division could recover them.
fn expand_shape(ir: &Ir, composer: &mut Composer, op: Op, old: &Metadata) -> Metadata {
    let sizes = memref::mixed(ir, op, "output_shape", "static_output_shape");
    let sizes: Exprs = sizes.into_iter().map(|size| composer.expr(ir, size)).collect();
    let groups = memref::groups(ir, op).into_iter().zip(&old.strides);
    let mut strides: Exprs =
        groups.flat_map(|(group, &stride)| strides_outward(stride, &sizes[group])).collect();
    strides.resize(sizes.len(), AffineExpr::constant(1));
    Metadata { offset: old.offset, sizes, strides }
}

/// A group steps by the stride of its innermost dimension whose size is not 1. Since a dimension of
/// size 1 may have any stride, one whose size is unknown is tested at run time.
fn collapse_shape(
    builder: &mut Builder,
    composer: &mut Composer,
    op: Op,
    old: &Metadata,
) -> Metadata {
    let is_row_major = memref::type_of(builder.ir, op.operand(builder.ir, 0)).layout.is_none();
    let mut new = Metadata { offset: old.offset, sizes: Exprs::new(), strides: Exprs::new() };
    for group in memref::groups(builder.ir, op) {
        new.sizes.extend(old.sizes[group.clone()].iter().copied().reduce(times));
        if is_row_major {
            new.strides.push(old.strides[group.end - 1]);
            continue;
        }
        let is_plural = |dim: usize| old.sizes[dim].as_constant().is_some_and(|size| size != 1);
        let outer = group.clone().rfind(|&dim| is_plural(dim)).unwrap_or(group.start);
        let mut stride = old.strides[outer];
        for dim in (outer + 1..group.end).filter(|&dim| old.sizes[dim].as_constant().is_none()) {
            let [size, one, if_one, otherwise] =
                [old.sizes[dim], AffineExpr::constant(1), stride, old.strides[dim]]
                    .map(|expr| composer.apply(builder, expr).to_value(builder));
            let is_one = arith::compare(builder, "eq", size, one);
            let chosen = arith::SELECT.with([is_one, if_one, otherwise]).value(builder);
            stride = composer.expr(builder.ir, chosen);
        }
        new.strides.push(stride);
    }
    new
}

/// The strides of contiguous dimensions whose innermost has the stride `inner`.
fn strides_outward(inner: AffineExpr, sizes: &[AffineExpr]) -> Exprs {
    let step =
        |stride: &mut AffineExpr, &size| Some(std::mem::replace(stride, times(*stride, size)));
    let mut strides: Exprs = sizes.iter().rev().scan(inner, step).collect();
    strides.reverse();
    strides
}

fn times(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
    AffineExpr::binary(AffineOp::Mul, lhs, rhs)
}
