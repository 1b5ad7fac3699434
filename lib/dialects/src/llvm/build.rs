//! Short ways to build the ops that need more than operands and a result type.
//!
//! A helper that returns a [`NewOp`] leaves room for more attributes: finish it with `.value(b)`
//! or `.build(b)`.

use super::attrs::fastmath_words;
use super::{
    ADDRESSOF, ALLOCA, BR, CALL, CALL_INTRINSIC, COND_BR, CONSTANT, DYNAMIC_INDEX, EXTRACTVALUE,
    FUNC, GETELEMENTPTR, GLOBAL, ICMP, INSERTVALUE, Index, LOAD, RETURN, SEXT, STORE, SWITCH,
    TRUNC, UNDEF, ZEXT,
};
use oxide_ir::{
    Attr, BigInt, Block, Builder, Dense, Edge, NewOp, Op, Type, TypeKind, Value, Values,
};
use std::cmp::Ordering;

/// An integer constant; `value` wraps to the type.
pub fn int(b: &mut Builder, ty: Type, value: impl Into<BigInt>) -> Value {
    constant(b, Attr::int(ty, value), ty)
}

pub fn constant(b: &mut Builder, value: Attr, ty: Type) -> Value {
    CONSTANT.with([]).attr("value", value).result(ty).value(b)
}

/// `value`, truncated or extended to `ty` if it has another width.
pub fn resize(b: &mut Builder, value: Value, ty: Type, signed: bool) -> Value {
    let cast = match value.ty(b.ir).scalar().int_width().cmp(&ty.scalar().int_width()) {
        Ordering::Equal => return value,
        Ordering::Greater => &TRUNC,
        Ordering::Less if signed => &SEXT,
        Ordering::Less => &ZEXT,
    };
    cast.with([value]).result(ty).value(b)
}

pub fn icmp(b: &mut Builder, predicate: &str, lhs: Value, rhs: Value) -> Value {
    ICMP.with([lhs, rhs]).case("predicate", predicate).value(b)
}

pub fn extract(b: &mut Builder, container: Value, position: &[i64]) -> Value {
    let position = Attr::int_array(Type::i64(), position.iter().copied());
    EXTRACTVALUE.with([container]).attr("position", position).value(b)
}

pub fn insert(b: &mut Builder, container: Value, value: Value, position: &[i64]) -> Value {
    let position = Attr::int_array(Type::i64(), position.iter().copied());
    INSERTVALUE.with([container, value]).attr("position", position).value(b)
}

/// A struct or array of type `ty` with these members.
pub fn aggregate(b: &mut Builder, ty: Type, members: &[Value]) -> Value {
    let start = UNDEF.with([]).result(ty).value(b);
    members.iter().zip(0..).fold(start, |whole, (&member, at)| insert(b, whole, member, &[at]))
}

/// A stack slot for one `ty`.
pub fn alloca(b: &mut Builder, ty: Type, align: u64) -> Value {
    let one = int(b, Type::i32(), 1);
    aligned(ALLOCA.with([one]), align).attr("elem_type", ty).result(Type::ptr()).value(b)
}

pub fn load(ty: Type, address: Value, align: u64) -> NewOp {
    aligned(LOAD.with([address]), align).result(ty)
}

pub fn store(value: Value, address: Value, align: u64) -> NewOp {
    aligned(STORE.with([value, address]), align)
}

/// Sets the alignment, unless it is 0, which leaves the type's own.
fn aligned(new: NewOp, align: u64) -> NewOp {
    if align == 0 { new } else { new.attr("alignment", Attr::int(Type::i64(), align)) }
}

/// `base`, stepped over and into `element`s. `flags` are those of `noWrapFlags`, or 0.
pub fn gep(b: &mut Builder, base: Value, element: Type, indices: &[Index], flags: i32) -> Value {
    let mut operands = Values::from_slice(&[base]);
    let mut raw = Vec::with_capacity(indices.len());
    for &index in indices {
        match index {
            Index::Constant(index) if index != i32::MIN => {
                raw.push(index.into());
                continue;
            }
            Index::Constant(index) => operands.push(int(b, Type::i32(), index)),
            Index::Value(value) => operands.push(value),
        }
        raw.push(DYNAMIC_INDEX);
    }
    (GETELEMENTPTR.with(operands).result(base.ty(b.ir)))
        .attr("rawConstantIndices", Attr::int_array(Type::i32(), raw))
        .attr("elem_type", element)
        .attr("noWrapFlags", Attr::i32(flags))
        .value(b)
}

/// `base` plus a number of bytes. `flags` are those of `noWrapFlags`, or 0.
pub fn byte_offset(b: &mut Builder, base: Value, bytes: i64, flags: i32) -> Value {
    let index = match i32::try_from(bytes) {
        Ok(0) => return base,
        Ok(bytes) => Index::Constant(bytes),
        Err(_) => Index::Value(int(b, Type::i64(), bytes)),
    };
    gep(b, base, Type::i8(), &[index], flags)
}

pub fn address_of(b: &mut Builder, symbol: &str, space: u32) -> Value {
    let new = ADDRESSOF.with([]).attr("global_name", Attr::symbol(symbol));
    new.result(Type::pointer(space)).value(b)
}

pub fn call(callee: &str, arguments: &[Value], result: Option<Type>) -> NewOp {
    CALL.with_slots(&[arguments, &[]]).attr("callee", Attr::symbol(callee)).results(result)
}

/// Calls an intrinsic such as `llvm.fptosi.sat`, whose name needs no type suffixes.
pub fn call_intrinsic(name: &str, arguments: &[Value], result: Option<Type>) -> NewOp {
    CALL_INTRINSIC.with_slots(&[arguments, &[]]).attr("intrin", Attr::string(name)).results(result)
}

pub fn br(block: Block, operands: &[Value]) -> NewOp {
    BR.with(operands.iter().copied()).successors([block])
}

/// A conditional branch to blocks without arguments.
pub fn cond_br(condition: Value, then: Block, otherwise: Block) -> NewOp {
    COND_BR.with([condition]).successors([then, otherwise])
}

/// A switch whose first edge is the default. Each other has one of `cases`, of the value's type.
pub fn switch(value: Value, cases: &[Attr], edges: &[Edge]) -> NewOp {
    let new = SWITCH.with_edges(&[value], edges);
    let values = cases.first().and_then(|first| {
        let ty = Type::vector([cases.len() as i64], first.ty()?);
        Dense::from_numbers(ty, cases.iter().copied()).ok()
    });
    match values {
        Some(values) => new.attr("case_values", values),
        None => new,
    }
}

pub fn function_type(inputs: impl Into<Vec<Type>>, result: Option<Type>) -> Type {
    Type::new(TypeKind::LlvmFunction { inputs: inputs.into(), result, variadic: false })
}

/// A function, which is a declaration until its region gets a block.
pub fn function(name: &str, ty: Type) -> NewOp {
    FUNC.with([]).attr("sym_name", Attr::string(name)).attr("function_type", ty)
}

/// A function's `passthrough`: LLVM attributes by name, such as `noreturn` and `cold`.
pub fn passthrough(names: &[&str]) -> Attr {
    Attr::array(names.iter().map(|&name| Attr::string(name)))
}

/// The `memory_effects` of a function or call that touches no memory.
#[doc(hidden)]
pub fn no_memory_effects() -> Attr {
    memory_effects("none")
}

/// The same for one that has this `access` to memory which the program cannot reach.
#[doc(hidden)]
pub fn memory_effects(access: &str) -> Attr {
    let access = |place| if place == "inaccessibleMem" { access } else { "none" };
    let entry = |place| Attr::named(place, Attr::keyword(access(place)));
    let places = ["other", "argMem", "inaccessibleMem", "errnoMem", "targetMem0", "targetMem1"];
    Attr::dialect("llvm.memory_effects", places.map(entry))
}

/// The `fastmathFlags` with these of LLVM's words.
pub fn fastmath(words: &[&str]) -> Attr {
    Attr::dialect("llvm.fastmath", fastmath_words(words))
}

/// The `#llvm.constant_range` from `low` up to but without `end`.
pub fn range(ty: Type, low: impl Into<BigInt>, end: impl Into<BigInt>) -> Attr {
    let bound = |value| {
        let exact = Attr::int(ty, value);
        exact.as_i64().map_or(exact, Attr::i64)
    };
    Attr::dialect("llvm.constant_range", [ty.into(), bound(low.into()), bound(end.into())])
}

/// A global with no value yet. An `align` of 0 leaves the type's own.
pub fn global(name: &str, ty: Type, linkage: &str, align: u64) -> NewOp {
    let new = GLOBAL.with([]).attr("sym_name", Attr::string(name)).attr("global_type", ty);
    aligned(new, align).case("linkage", linkage)
}

/// A pointer within a global's bytes: the 8 at `offset` become the address of `symbol` plus `addend`.
#[derive(Clone, Copy, Debug)]
pub struct Relocation<'a> {
    pub offset: usize,
    pub symbol: &'a str,
    pub addend: i64,
}

/// An internal global that holds `bytes`, with `relocations`, which are in order and within them.
pub fn global_bytes(
    b: &mut Builder,
    name: &str,
    bytes: &[u8],
    relocations: &[Relocation],
    align: u64,
) -> Op {
    let run_type = |run: &[u8]| Type::array(run.len() as u64, Type::i8());
    if relocations.is_empty() {
        let new = global(name, run_type(bytes), "internal", align);
        return new.attr("value", Attr::string(bytes)).build(b);
    }
    let op = global(name, Type::i8(), "internal", align).build(b);
    let block = op.region(b.ir, 0).add_block(b.ir, &[]);
    let inner = &mut Builder::at_end(b.ir, block, b.loc);
    let (mut members, mut start) = (Vec::new(), 0);
    for relocation in relocations.iter().map(Some).chain([None]) {
        let run = &bytes[start..relocation.map_or(bytes.len(), |next| next.offset)];
        if !run.is_empty() {
            members.push(constant(inner, Attr::string(run), run_type(run)));
        }
        if let Some(&Relocation { offset, symbol, addend }) = relocation {
            let target = address_of(inner, symbol, 0);
            members.push(byte_offset(inner, target, addend, 0));
            start = offset + 8;
        }
    }
    let types: Vec<Type> = members.iter().map(|member| member.ty(inner.ir)).collect();
    let ty = Type::structure(types, true);
    let whole = aggregate(inner, ty, &members);
    RETURN.with([whole]).build(inner);
    op.set_attr(b.ir, "global_type", ty);
    op
}
