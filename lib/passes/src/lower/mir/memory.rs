//! Slots, addresses, accesses and globals.

use super::lanes::{lanes, layout, memory_type};
use super::values::{Lowered, member, pieces, replace_by_lanes};
use crate::lower::Lowerer;
use oxide_dialects::llvm::{self, Index, build};
use oxide_dialects::mir::{self, Initialiser, Pointer};
use oxide_ir::{Attr, Builder, Dict, Ir, NewOp, Op, Type, Value, Values};

/// The most bytes that a global's initialiser may spell out.
const LARGEST_INITIALISER: usize = 1 << 30;
const FORWARD_IN_BOUNDS: i32 = llvm::INBOUNDS | llvm::POINTER_NUW;

fn pointee(ir: &Ir, pointer: Value) -> Lowered<Type> {
    Ok(Pointer::of(pointer.ty(ir)).ok_or("needs a !mir.ptr")?.pointee)
}

fn has(ir: &Ir, op: Op, flag: &str) -> bool {
    op.attr(ir, flag).is_some()
}

/// The alignment `offset` bytes into what an op accesses.
pub(super) fn access_align(lower: &Lowerer, op: Op, pointer: Value, offset: u64) -> Lowered<u64> {
    let own = layout(pointee(lower.ir, pointer)?)?.align;
    let start = mir::count(lower.ir, op, "align").map_or(own, |align| align as u64);
    Ok(1 << (start | offset).trailing_zeros())
}

pub(super) fn field_address(lower: &mut Lowerer, pointer: Value, offset: u64) -> Value {
    build::byte_offset(lower, pointer, offset as i64, FORWARD_IN_BOUNDS)
}

pub(super) fn alloca(lower: &mut Lowerer, op: Op) -> Lowered {
    let ty = pointee(lower.ir, op.result(lower.ir, 0))?;
    let slot = build::alloca(lower, memory_type(ty)?, layout(ty)?.align);
    lower.replace(op, &[slot])
}

/// LLVM takes these marks on nothing but the slot itself.
pub(super) fn storage(lower: &mut Lowerer, op: Op) -> Lowered {
    let is_slot = op.operand(lower.ir, 0).op().is_some_and(|slot| slot.is(lower.ir, &mir::ALLOCA));
    match (is_slot, op.is(lower.ir, &mir::STORAGE_LIVE)) {
        (false, _) => lower.replace(op, &[]),
        (_, true) => lower.morph(op, &llvm::LIFETIME_START, Dict::default()),
        (_, false) => lower.morph(op, &llvm::LIFETIME_END, Dict::default()),
    }
}

/// LLVM's name for the ordering in a property.
fn ordering(ir: &Ir, op: Op, name: &str) -> Option<&'static str> {
    op.attr(ir, name)?.as_str().map(|word| if word == "relaxed" { "monotonic" } else { word })
}

/// Gives `new` the op's volatility and ordering.
fn like(ir: &Ir, op: Op, mut new: NewOp) -> NewOp {
    if has(ir, op, "volatile") {
        new = new.attr("volatile_", Attr::unit());
    }
    match ordering(ir, op, "ordering") {
        Some(ordering) => new.case("ordering", ordering),
        None => new,
    }
}

pub(super) fn load(lower: &mut Lowerer, op: Op) -> Lowered {
    let (pointer, mut loaded) = (op.operand(lower.ir, 0), Values::new());
    for lane in lanes(op.result_type(lower.ir, 0))?.iter() {
        let align = access_align(lower, op, pointer, lane.offset)?;
        let address = field_address(lower, pointer, lane.offset);
        loaded.push(like(lower.ir, op, build::load(lane.ty, address, align)).value(lower));
    }
    replace_by_lanes(lower, op, &loaded)
}

pub(super) fn store(lower: &mut Lowerer, op: Op) -> Lowered {
    let pointer = op.operand(lower.ir, 1);
    for piece in pieces(lower, op.operand(lower.ir, 0), 0)? {
        let align = access_align(lower, op, pointer, piece.lane.offset)?;
        let address = field_address(lower, pointer, piece.lane.offset);
        like(lower.ir, op, build::store(piece.value, address, align)).build(lower);
    }
    lower.replace(op, &[])
}

/// Lowers `mir.copy` and `mir.fill`, whose operands are a source, a pointer and a count.
pub(super) fn transfer(lower: &mut Lowerer, op: Op) -> Lowered {
    let [source, pointer, count] = [0, 1, 2].map(|index| op.operand(lower.ir, index));
    let size = layout(pointee(lower.ir, pointer)?)?.size;
    let bytes = match count.constant(lower.ir).and_then(Attr::as_int) {
        Some(count) => lower.constant(Attr::int(Type::i64(), count * size)),
        None if size == 1 => count,
        None => {
            let product = llvm::MUL.with([lower.i64(size as i64), count]);
            product.attr("overflowFlags", Attr::i32(llvm::NUW)).value(lower)
        }
    };
    let align = Attr::int(Type::i64(), access_align(lower, op, pointer, 0)?);
    let (aligned, plain) = (Dict::default().with("llvm.align", align), Dict::default());
    let (def, source_attrs) = match op.is(lower.ir, &mir::FILL) {
        true => (&llvm::MEMSET, plain),
        false => {
            (if has(lower.ir, op, "overlapping") { &llvm::MEMMOVE } else { &llvm::MEMCPY }, aligned)
        }
    };
    def.with([pointer, source, bytes])
        .attr("isVolatile", Attr::bool(has(lower.ir, op, "volatile")))
        .attr("arg_attrs", Attr::array([aligned, source_attrs, plain].map(Attr::from)))
        .build(lower);
    lower.replace(op, &[])
}

pub(super) fn compare_bytes(lower: &mut Lowerer, op: Op) -> Lowered {
    let mut arguments = op.operands(lower.ir);
    for pointer in &mut arguments[..2] {
        *pointer = generic(lower, *pointer);
    }
    let order = lower.call("memcmp", &arguments, Some(Type::i32()))?.result(lower.ir, 0);
    lower.replace(op, &[order])
}

/// The pointer in address space 0.
pub(super) fn generic(lower: &mut Lowerer, pointer: Value) -> Value {
    match Pointer::of(pointer.ty(lower.ir)).is_some_and(|pointer| pointer.space != 0) {
        true => llvm::ADDRSPACECAST.with([pointer]).result(Type::ptr()).value(lower),
        false => pointer,
    }
}

pub(super) fn atomic_rmw(lower: &mut Lowerer, op: Op) -> Lowered {
    let is_signed = mir::is_signed(op.result_type(lower.ir, 0));
    let update = match op.attr(lower.ir, "kind").and_then(Attr::as_str).unwrap_or_default() {
        "swap" => "xchg",
        "and" => "_and",
        "or" => "_or",
        "xor" => "_xor",
        "min" if !is_signed => "umin",
        "max" if !is_signed => "umax",
        same => same,
    };
    let new = llvm::ATOMICRMW.with(op.operands(lower.ir)).case("bin_op", update);
    let old = like(lower.ir, op, new).value(lower);
    lower.replace(op, &[old])
}

pub(super) fn atomic_cmpxchg(lower: &mut Lowerer, op: Op) -> Lowered {
    let types = [lower.ty(op.result_type(lower.ir, 0))?, Type::i1()];
    let [success, failure] = ["ordering", "failure_ordering"]
        .map(|name| ordering(lower.ir, op, name).unwrap_or_default());
    let pair = (llvm::CMPXCHG.with(op.operands(lower.ir)).result(Type::structure(types, false)))
        .case("success_ordering", success)
        .case("failure_ordering", failure)
        .value(lower);
    let results = [0, 1].map(|index| member(lower, pair, index, types[index]));
    lower.replace(op, &results)
}

pub(super) fn fence(lower: &mut Lowerer, op: Op) -> Lowered {
    let mut new = like(lower.ir, op, llvm::FENCE.with([]));
    if has(lower.ir, op, "single_thread") {
        new = new.attr("syncscope", Attr::string("singlethread"));
    }
    new.build(lower);
    lower.replace(op, &[])
}

pub(super) fn field_addr(lower: &mut Lowerer, op: Op) -> Lowered {
    let pointer = op.operand(lower.ir, 0);
    let field = mir::named_field(lower.ir, op, layout(pointee(lower.ir, pointer)?)?);
    let address = field_address(lower, pointer, field.ok_or("has no such field")?.offset);
    lower.replace(op, &[address])
}

/// Lowers `mir.offset` and `mir.element_addr`.
pub(super) fn offset(lower: &mut Lowerer, op: Op) -> Lowered {
    let [pointer, count] = [0, 1].map(|index| op.operand(lower.ir, index));
    let element = memory_type(pointee(lower.ir, op.result(lower.ir, 0))?)?;
    let flags = match mir::is_signed(count.ty(lower.ir)) {
        _ if has(lower.ir, op, "wrapping") => 0,
        true => llvm::INBOUNDS,
        false => FORWARD_IN_BOUNDS,
    };
    let address = build::gep(lower, pointer, element, &[Index::Value(count)], flags);
    lower.replace(op, &[address])
}

pub(super) fn address_of(lower: &mut Lowerer, op: Op) -> Lowered {
    let symbol = op.attr(lower.ir, "symbol").ok_or("needs a symbol")?;
    lower.morph(op, &llvm::ADDRESSOF, Dict::default().with("global_name", symbol))
}

pub(super) fn global(lower: &mut Lowerer, op: Op) -> Lowered {
    let name = op.symbol_name(lower.ir).unwrap_or_default();
    let [size, align, space] =
        ["size", "align", "addrspace"].map(|name| mir::count(lower.ir, op, name).unwrap_or(0));
    // In PTX an array of no bytes is an external one.
    let (size, align) = (size.max(1), align as u64);
    let Initialiser { mut bytes, pointers, .. } =
        Initialiser::of(lower.ir, op).ok_or("is malformed")?;
    let new = if bytes.is_empty() && pointers.is_empty() {
        let ty = Type::array(size as u64, Type::i8());
        let new = build::global(name, ty, "internal", align).build(lower);
        if has(lower.ir, op, "bytes") {
            let (block, loc) = (new.region(lower.ir, 0).add_block(lower.ir, &[]), lower.loc);
            let inner = &mut Builder::at_end(lower.ir, block, loc);
            let zeros = llvm::ZERO.with([]).result(ty).value(inner);
            llvm::RETURN.with([zeros]).build(inner);
        }
        new
    } else {
        oxide_ir::ensure!(
            size <= LARGEST_INITIALISER,
            "only a global of zeros may be larger than 1 GiB"
        );
        bytes.resize(size, 0);
        let relocation = |&(offset, symbol): &(usize, &'static str)| {
            let addend = i64::from_le_bytes(std::array::from_fn(|index| bytes[offset + index]));
            build::Relocation { offset, symbol, addend }
        };
        build::global_bytes(
            lower,
            name,
            &bytes,
            &Vec::from_iter(pointers.iter().map(relocation)),
            align,
        )
    };
    if !has(lower.ir, op, "mutable") && space != 3 {
        new.set_attr(lower.ir, "constant", Attr::unit());
    }
    if space != 0 {
        new.set_attr(lower.ir, "addr_space", Attr::i32(space as i32));
    }
    lower.replace(op, &[])
}
