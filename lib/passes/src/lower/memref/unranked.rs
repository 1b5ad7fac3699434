//! Unranked memrefs: a rank, and a pointer to a ranked descriptor on the stack.
//!
//! Each pattern here leaves an op on ranked memrefs to the sweep.

use super::Outcome;
use super::ranked::{free, in_space, to_integer};
use super::stack;
use crate::lower::{Lowerer, TypeLowerer};
use oxide_dialects::llvm::{self, Index, build};
use oxide_dialects::memref::{self, Layout};
use oxide_ir::{
    Attr, Block, Builder, DYNAMIC, Ir, Loc, MemRefType, Op, Type, TypeKind, Value, Values,
};

/// The bytes in a descriptor's two pointers and offset, and those for each dimension.
const HEAD_BYTES: i64 = 24;
const DIMENSION_BYTES: i64 = 16;

pub(in crate::lower) fn is_unranked(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::UnrankedMemRef { .. })
}

/// What the descriptor of an unranked memref holds.
pub(super) struct Fields {
    pub rank: Value,
    pub aligned: Value,
    pub offset: Value,
    /// The address of the sizes, which the strides follow.
    lists: Value,
}

impl Fields {
    pub(crate) fn read(lower: &mut Lowerer, memref: Value) -> Result<Self, String> {
        let pointer = TypeLowerer::pointer_into(memref.ty(lower.ir))?;
        let [rank, descriptor] = parts(lower, memref)?.ok_or("its memref has a rank")?;
        let [aligned, offset] = [(8, pointer), (16, Type::i64())].map(|(bytes, ty)| {
            let field = build::byte_offset(lower, descriptor, bytes, 0);
            build::load(ty, field, 0).value(lower)
        });
        let lists = build::byte_offset(lower, descriptor, HEAD_BYTES, 0);
        Ok(Self { rank, aligned, offset, lists })
    }

    pub(crate) fn size(&self, b: &mut Builder, dim: Value) -> Value {
        let field = build::gep(b, self.lists, Type::i64(), &[Index::Value(dim)], 0);
        build::load(Type::i64(), field, 0).value(b)
    }

    pub(crate) fn stride(&self, b: &mut Builder, dim: Value) -> Value {
        let place = llvm::ADD.with([self.rank, dim]).value(b);
        self.size(b, place)
    }
}

/// Makes each unranked parameter two.
pub(in crate::lower) fn spread_parameters(ir: &mut Ir, entry: Block) {
    for (index, old) in entry.arguments(ir).into_iter().enumerate().rev() {
        if is_unranked(old.ty(ir)) {
            let pointer = entry.insert_argument(ir, index + 1, Type::ptr());
            let rank = entry.insert_argument(ir, index + 1, Type::i64());
            let whole = join(&mut Builder::at_start(ir, entry, Loc::UNKNOWN), rank, pointer);
            old.replace_uses(ir, whole);
            entry.remove_argument(ir, index);
        }
    }
}

/// Makes each unranked argument two.
pub(in crate::lower) fn spread_arguments(
    lower: &mut Lowerer,
    all: &[Value],
) -> Result<Values, String> {
    let mut spread = Values::new();
    for &argument in all {
        match parts(lower, argument)? {
            Some(parts) => spread.extend(parts),
            None => spread.push(argument),
        }
    }
    Ok(spread)
}

/// Moves the descriptor of an unranked result to the heap.
pub(in crate::lower) fn outlive_function(
    lower: &mut Lowerer,
    value: Value,
) -> Result<Value, String> {
    let Some([rank, old]) = parts(lower, value)? else { return Ok(value) };
    let bytes = descriptor_bytes(lower, rank);
    let new = lower.call("malloc", &[bytes], Some(Type::ptr()))?.result(lower.ir, 0);
    copy_bytes(lower, new, old, bytes);
    Ok(join(lower, rank, new))
}

/// Undoes [`outlive_function`] in the caller, for the `value` that takes the place of `result`.
pub(in crate::lower) fn take_from_callee(
    lower: &mut Lowerer,
    value: Value,
    result: Value,
) -> Result<Value, String> {
    let Some([rank, old]) = parts(lower, value)? else { return Ok(value) };
    let new = copy_to_stack(lower, result, rank, old);
    free(lower, old)?;
    Ok(join(lower, rank, new))
}

pub(super) fn cast(lower: &mut Lowerer, op: Op) -> Outcome {
    let (source, to) = (op.operand(lower.ir, 0), op.result_type(lower.ir, 0));
    let result = match source.ty(lower.ir).shape() {
        None => as_ranked(lower, source, to)?,
        Some(shape) if is_unranked(to) => {
            let (rank, ty) = (lower.i64(shape.len() as i64), lower.type_of(source)?);
            let slot = stack::slot(lower, op.result(lower.ir, 0), ty);
            build::store(source, slot, 0).build(lower);
            join(lower, rank, slot)
        }
        Some(_) => return Ok(()),
    };
    lower.replace(op, &[result])
}

pub(super) fn memory_space_cast(lower: &mut Lowerer, op: Op) -> Outcome {
    let source = op.operand(lower.ir, 0);
    let Some([rank, old]) = parts(lower, source)? else { return Ok(()) };
    let from = TypeLowerer::pointer_into(source.ty(lower.ir))?;
    let to = TypeLowerer::pointer_into(op.result_type(lower.ir, 0))?;
    let new = copy_to_stack(lower, op.result(lower.ir, 0), rank, old);
    for offset in [0, 8] {
        let field = build::byte_offset(lower, new, offset, 0);
        let pointer = build::load(from, field, 0).value(lower);
        build::store(in_space(lower, pointer, to), field, 0).build(lower);
    }
    let result = join(lower, rank, new);
    lower.replace(op, &[result])
}

pub(super) fn rank(lower: &mut Lowerer, op: Op) -> Outcome {
    let source = op.operand(lower.ir, 0);
    let rank = match source.ty(lower.ir).shape() {
        Some(shape) => lower.i64(shape.len() as i64),
        None => lower.extract(source, &[0])?,
    };
    lower.replace(op, &[rank])
}

pub(super) fn dim(lower: &mut Lowerer, op: Op) -> Outcome {
    let dim = op.operand(lower.ir, 1);
    replace_by_field(lower, op, |lower, fields| fields.size(lower, dim))
}

pub(super) fn aligned_pointer(lower: &mut Lowerer, op: Op) -> Outcome {
    replace_by_field(lower, op, |lower, fields| to_integer(lower, fields.aligned))
}

fn replace_by_field(
    lower: &mut Lowerer,
    op: Op,
    pick: impl FnOnce(&mut Lowerer, Fields) -> Value,
) -> Outcome {
    let source = op.operand(lower.ir, 0);
    if !is_unranked(source.ty(lower.ir)) {
        return Ok(());
    }
    let fields = Fields::read(lower, source)?;
    let value = pick(lower, fields);
    lower.replace(op, &[value])
}

/// For an op that needs only its first operand's pointers, which every rank has.
pub(super) fn take_buffer(lower: &mut Lowerer, op: Op) -> Outcome {
    give_rank(lower, op, 0, 0)
}

/// Reads an operand as a memref of this rank, if it is unranked.
pub(super) fn give_rank(lower: &mut Lowerer, op: Op, operand: usize, rank: usize) -> Outcome {
    let source = op.operand(lower.ir, operand);
    let ty = source.ty(lower.ir);
    let TypeKind::UnrankedMemRef { element, .. } = *ty.kind() else { return Ok(()) };
    let like = MemRefType { shape: Vec::new(), element, layout: None, space: memref::space_of(ty) };
    let unknown = vec![DYNAMIC; rank];
    let ty = Layout { offset: DYNAMIC, strides: unknown[..].into() }.memref(&unknown, &like);
    let ranked = as_ranked(lower, source, ty)?;
    op.set_operand(lower.ir, operand, ranked);
    Ok(())
}

fn as_ranked(lower: &mut Lowerer, unranked: Value, ty: Type) -> Result<Value, String> {
    let descriptor = lower.extract(unranked, &[1])?;
    Ok(build::load(ty, descriptor, 0).value(lower))
}

/// The rank and the descriptor's address, if `value` is an unranked memref.
fn parts(lower: &mut Lowerer, value: Value) -> Result<Option<[Value; 2]>, String> {
    if !is_unranked(value.ty(lower.ir)) {
        return Ok(None);
    }
    Ok(Some([lower.extract(value, &[0])?, lower.extract(value, &[1])?]))
}

fn join(builder: &mut Builder, rank: Value, descriptor: Value) -> Value {
    let ty = Type::structure([Type::i64(), Type::ptr()], false);
    build::aggregate(builder, ty, &[rank, descriptor])
}

fn descriptor_bytes(lower: &mut Lowerer, rank: Value) -> Value {
    let lists = llvm::MUL.with([rank, lower.i64(DIMENSION_BYTES)]).value(lower);
    llvm::ADD.with([lists, lower.i64(HEAD_BYTES)]).value(lower)
}

fn copy_to_stack(lower: &mut Lowerer, memref: Value, rank: Value, descriptor: Value) -> Value {
    let bytes = descriptor_bytes(lower, rank);
    let slot = stack::bytes(lower, memref, bytes);
    copy_bytes(lower, slot, descriptor, bytes);
    slot
}

fn copy_bytes(builder: &mut Builder, to: Value, from: Value, bytes: Value) {
    llvm::MEMCPY.with([to, from, bytes]).attr("isVolatile", Attr::bool(false)).build(builder);
}
