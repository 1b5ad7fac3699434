//! Building nests of loops, and arithmetic on indices.

use super::{end_of, statements};
use oxide_dialects::affine::{Bound, Composer, Index};
use oxide_dialects::{affine, arith, memref, scf};
use oxide_ir::{
    AffineExpr, AffineMap, AffineOp, Block, Builder, Mapping, Op, OpDef, Type, Value, Values,
};

/// Gets the counters and the carried values, and gives the next of those.
type Body<'a> = dyn FnMut(&mut Builder, &[Value], &[Value]) -> Values + 'a;

/// Builds an `scf.for` for each lower bound, upper bound and step, one inside the other.
pub(crate) fn nest(
    b: &mut Builder,
    bounds: &[[Value; 3]],
    first: &[Value],
    body: &mut Body,
) -> Values {
    let Some((&outer, inner)) = bounds.split_first() else { return body(b, &[], first) };
    scf::carrying_loop(b, outer, first, |b, counter, carried| {
        nest(b, inner, carried, &mut |b, counters, carried| {
            body(b, &[&[counter], counters].concat(), carried)
        })
    })
}

/// The bounds of loops that count from zero to each extent.
pub(crate) fn from_zero(
    b: &mut Builder,
    extents: impl IntoIterator<Item = Index>,
) -> Vec<[Value; 3]> {
    extents
        .into_iter()
        .map(|extent| [0.into(), extent, 1.into()].map(|bound: Index| bound.to_value(b)))
        .collect()
}

/// Copies a block's ops with `arguments` in place of its own, and gives what its terminator passes on.
pub(crate) fn inline_block(b: &mut Builder, block: Block, arguments: &[Value]) -> Values {
    inline_with(b, block, arguments, &mut Mapping::default())
}

/// The same for a block that may use the values of one that was copied with this mapping.
pub(crate) fn inline_with(
    b: &mut Builder,
    block: Block,
    arguments: &[Value],
    mapping: &mut Mapping,
) -> Values {
    block
        .arguments(b.ir)
        .into_iter()
        .zip(arguments)
        .for_each(|(old, &new)| mapping.insert(old, new));
    statements(b.ir, block).into_iter().for_each(|op| _ = mapping.clone_op(b, op));
    end_of(b.ir, block).operands(b.ir).into_iter().map(|old| mapping.value(old)).collect()
}

/// The results of `map` on these inputs.
pub(crate) fn apply(
    b: &mut Builder,
    map: &AffineMap,
    inputs: &[impl Into<Index> + Copy],
) -> Vec<Index> {
    let mut composer = Composer::default();
    let exprs: Vec<AffineExpr> = inputs.iter().map(|&input| composer.expr(b.ir, input)).collect();
    let value = |(written, result): (&AffineExpr, AffineExpr)| match written.as_dim() {
        Some(dim) => inputs[dim].into(),
        None => composer.apply(b, result),
    };
    map.results.iter().zip(affine::substitute(map, &exprs)).map(value).collect()
}

pub(crate) fn to_values(b: &mut Builder, indices: &[Index]) -> Values {
    indices.iter().map(|index| index.to_value(b)).collect()
}

/// The value of a bound. `pick` is `affine.max` for a lower one, and `affine.min` for an upper one.
pub(crate) fn bound(b: &mut Builder, bound: &Bound, pick: &'static OpDef) -> Index {
    match bound.map.results.len() {
        1 => apply(b, &bound.map, &bound.operands)[0],
        _ => pick.with(bound.operands.clone()).attr("map", bound.map.clone()).value(b).into(),
    }
}

/// One operation of an affine map.
pub(crate) fn compute(
    b: &mut Builder,
    lhs: impl Into<Index>,
    op: AffineOp,
    rhs: impl Into<Index>,
) -> Index {
    let mut composer = Composer::default();
    let expr = AffineExpr::binary(op, composer.expr(b.ir, lhs), composer.expr(b.ir, rhs));
    composer.apply(b, expr)
}

pub(crate) fn subtract(b: &mut Builder, lhs: impl Into<Index>, rhs: impl Into<Index>) -> Index {
    let mut composer = Composer::default();
    let expr = AffineExpr::binary(
        AffineOp::Add,
        composer.expr(b.ir, lhs),
        composer.expr(b.ir, rhs).negated(),
    );
    composer.apply(b, expr)
}

pub(crate) fn product(b: &mut Builder, factors: &[Index]) -> Index {
    factors.iter().fold(1.into(), |product, &factor| compute(b, product, AffineOp::Mul, factor))
}

/// Builds a `memref.alloc`.
pub(crate) fn allocate(b: &mut Builder, sizes: &[Index], element: Type) -> Value {
    memref::ALLOC
        .with(memref::dynamic(sizes))
        .result(Type::memref(memref::known(sizes), element))
        .value(b)
}

/// Whether `lhs` is below `rhs`, as signed numbers.
pub(crate) fn is_below(b: &mut Builder, lhs: impl Into<Index>, rhs: impl Into<Index>) -> Value {
    let [lhs, rhs] = [lhs.into(), rhs.into()].map(|index| index.to_value(b));
    arith::compare(b, "slt", lhs, rhs)
}

/// Whether all of the conditions hold; `None` if there are none.
pub(crate) fn all(b: &mut Builder, conditions: impl IntoIterator<Item = Value>) -> Option<Value> {
    conditions.into_iter().reduce(|lhs, rhs| arith::ANDI.with([lhs, rhs]).value(b))
}

/// Moves the ops of `block`, but for its terminator, before `place`, with `arguments` in place of its own.
pub(crate) fn move_body(ir: &mut oxide_ir::Ir, block: Block, arguments: &[Value], place: Op) {
    block
        .arguments(ir)
        .into_iter()
        .zip(arguments)
        .for_each(|(old, &new)| old.replace_uses(ir, new));
    statements(ir, block).into_iter().for_each(|op| op.move_before(ir, place));
}

/// Views a contiguous memref as a `ty`, whose dynamic sizes are in the memref `list`.
pub(crate) fn reshape(b: &mut Builder, source: Value, list: Value, ty: Type) -> Value {
    let size = |(dim, &size): (i64, &i64)| {
        if size != oxide_ir::DYNAMIC {
            return Index::Static(size);
        }
        let size = memref::LOAD.with([list, arith::index(b, dim)]).value(b);
        match size.ty(b.ir).is_index() {
            true => size.into(),
            false => arith::INDEX_CAST.with([size]).result(Type::index()).value(b).into(),
        }
    };
    let sizes: memref::Indices = (0..).zip(ty.shape().unwrap_or_default()).map(size).collect();
    let strides = (1..=sizes.len()).map(|dim| product(b, &sizes[dim..])).collect();
    memref::Slice { offsets: [0.into()][..].into(), sizes, strides }.reinterpret(b, source, ty)
}
