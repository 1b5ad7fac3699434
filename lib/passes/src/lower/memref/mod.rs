//! Lowers `memref`. The patterns here rewrite what is not simple; the sweep does the rest.

mod atomic;
mod copy;
mod descriptor;
mod ranked;
mod stack;
pub(super) mod unranked;

pub(super) use descriptor::{Descriptor, Descriptors, field_types};
pub(super) use ranked::lower;
pub(super) use stack::may_keep_a_descriptor;

use super::strided::Expander;
use super::types::nested_arrays;
use super::{Lowerer, Lowering, TypeLowerer};
use oxide_dialects::affine::{self, Composer, Index};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::memref::{self, Indices, Layout, Slice};
use oxide_ir::{
    AffineExpr, AffineOp, Attr, Builder, DYNAMIC, Dense, MemRefType, Op, OpDef, Slot, Type,
    TypeKind, Value, ensure,
};
use std::iter::once;

type Outcome = Result<(), String>;

/// Stands for an element's address until the sweep knows the memref's descriptor.
pub(super) static ADDRESS: OpDef = OpDef::new("memref.address", "The address of one element.")
    .operands(&[Slot::any("memref"), Slot::any("indices").many()])
    .results(&[Slot::any("address")])
    .pure();

pub(super) static LOWERING: Lowering = Lowering::new(&[
    (&memref::SUBVIEW, view),
    (&memref::EXPAND_SHAPE, view),
    (&memref::COLLAPSE_SHAPE, view),
    (&memref::TRANSPOSE, view),
    (&memref::RESHAPE, reshape),
    (&memref::ALLOC, allocation),
    (&memref::ALLOCA, allocation),
    (&memref::COPY, copy::lower),
    (&memref::GLOBAL, global),
    (&memref::ATOMIC_RMW, atomic::lower),
    (&memref::CAST, unranked::cast),
    (&memref::MEMORY_SPACE_CAST, unranked::memory_space_cast),
    (&memref::RANK, unranked::rank),
    (&memref::DIM, unranked::dim),
    (&memref::EXTRACT_ALIGNED_POINTER_AS_INDEX, unranked::aligned_pointer),
    (&memref::DEALLOC, unranked::take_buffer),
    (&memref::REINTERPRET_CAST, unranked::take_buffer),
]);

fn reshape(lower: &mut Lowerer, op: Op) -> Outcome {
    let ([source, list], ty) =
        ([0, 1].map(|at| op.operand(lower.ir, at)), op.result_type(lower.ir, 0));
    let view = crate::loops::build::reshape(lower, source, list, ty);
    lower.replace(op, &[view])
}

fn view(lower: &mut Lowerer, op: Op) -> Outcome {
    Expander::default().expand(lower, op);
    Ok(())
}

/// Makes an allocation with a layout into a view of a plain one that reaches its last element.
fn allocation(lower: &mut Lowerer, op: Op) -> Outcome {
    let ty = op.result_type(lower.ir, 0);
    let memref = memref::type_of(lower.ir, op.result(lower.ir, 0));
    let Some(layout) = memref.layout else { return Ok(()) };
    lower.ty(ty)?;
    let sizes = memref::merge(&memref.shape, op.slot(lower.ir, "sizes"));
    let symbols = op.slot(lower.ir, "symbols");
    let mut strides = layout_parts(lower, memref, layout, &symbols);
    let offset = strides.remove(0);

    let mut composer = Composer::default();
    let sum = |lhs, rhs| AffineExpr::binary(AffineOp::Add, lhs, rhs);
    let mut extent = sum(composer.expr(lower.ir, offset), AffineExpr::constant(1));
    for (&size, &stride) in sizes.iter().zip(&strides) {
        let last = sum(composer.expr(lower.ir, size), AffineExpr::constant(-1));
        let reach = AffineExpr::binary(AffineOp::Mul, last, composer.expr(lower.ir, stride));
        let (map, operands) = composer.map(&[reach, AffineExpr::constant(0)]);
        let reach = match map.results[0].as_constant() {
            Some(reach) => Index::Static(reach.max(0)),
            None => affine::MAX.with(operands).attr("map", map).value(lower).into(),
        };
        extent = sum(extent, composer.expr(lower.ir, reach));
    }
    let extent = composer.apply(lower, extent);
    let plain = op.def(lower.ir).with([lower.index(extent)]).attrs(op.attrs(lower.ir));
    let buffer = plain.result(memref::contiguous(&[DYNAMIC], memref)).value(lower);
    let slice = Slice { offsets: once(offset).collect(), sizes, strides };
    let view = slice.reinterpret(lower, buffer, ty);
    lower.replace(op, &[view])
}

/// The offset and then the strides of a strided layout, given its symbols.
fn layout_parts(b: &mut Builder, memref: &MemRefType, layout: Attr, symbols: &[Value]) -> Indices {
    let Some(map) = layout.as_map() else {
        let parts: Vec<i64> = Layout::of(memref).iter().flat_map(Layout::parts).collect();
        return memref::merge(&parts, symbols.iter().copied());
    };
    let mut composer = Composer::default();
    let symbols: Vec<_> = symbols.iter().map(|&symbol| composer.expr(b.ir, symbol)).collect();
    let place = |stepped: Option<u32>| {
        let dims = (0..map.dims).map(|dim| AffineExpr::constant((Some(dim) == stepped).into()));
        affine::substitute(map, &dims.chain(symbols.iter().copied()).collect::<Vec<_>>())[0]
    };
    let stride = |dim| AffineExpr::binary(AffineOp::Add, place(Some(dim)), place(None).negated());
    once(place(None)).chain((0..map.dims).map(stride)).map(|part| composer.apply(b, part)).collect()
}

fn global(lower: &mut Lowerer, op: Op) -> Outcome {
    let attrs = op.attrs(lower.ir);
    let ty = attrs.get("type").and_then(Attr::as_type).expect("the op is verified");
    let memref = ty.as_memref().expect("the op is verified");
    let starts_at_zero = Layout::of(memref).is_some_and(|layout| layout.offset == 0);
    ensure!(
        copy::is_contiguous(memref) && starts_at_zero,
        "'{ty}' is not contiguous from offset 0"
    );
    let element = lower.ty(memref.element)?;
    let content = nested_arrays(&memref.shape, element);
    let TypeKind::Pointer { space } = *TypeLowerer::pointer_into(ty)?.kind() else {
        unreachable!()
    };

    let initial = attrs.get("initial_value");
    let is_private = attrs.get("sym_visibility").and_then(Attr::as_str) == Some("private");
    let linkage = if is_private && initial.is_some() { "private" } else { "external" };
    let name = op.symbol_name(lower.ir).unwrap_or_default();
    let own = ["type", "initial_value", "sym_visibility"];
    let mut new = build::global(name, content, linkage, 0)
        .attrs(attrs.iter().filter(|(name, _)| !own.contains(name)).collect())
        .attr("addr_space", Attr::int(Type::i32(), space));
    let numbers = initial.and_then(Attr::as_dense).filter(|dense| !dense.is_empty());
    if let Some(dense) = numbers {
        ensure!(element.bit_width().is_some(), "its initial elements are not plain numbers");
        let tensor = Type::new(TypeKind::Tensor { shape: memref.shape.clone(), element });
        let dense = Dense::from_bytes(tensor, dense.bytes().to_vec())?;
        let scalar = dense.stored().next().filter(|_| memref.shape.is_empty());
        new = new.attr("value", scalar.unwrap_or_else(|| dense.into()));
    }
    let new = new.build(lower);
    if initial.is_some() && numbers.is_none() {
        let body = new.region(lower.ir, 0).add_block(lower.ir, &[]);
        lower.set_at_end(body);
        let undefined = llvm::UNDEF.with([]).result(content).value(lower);
        llvm::RETURN.with([undefined]).build(lower);
    }
    lower.replace(op, &[])
}
