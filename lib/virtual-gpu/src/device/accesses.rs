//! Checks each load, store and atomic for its alignment and its space, and points it at the host's
//! memory.

use std::ops::Range;

use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, Value};
use oxide_ptx::space;
use oxide_simt::abi::BLOCK_WINDOW_BITS;
use oxide_simt::{GUARD_REACH, device_addresses};

use super::addresses::{self, NAMES, Window, space_of};
use super::emitter::{self, Emitter};
use super::lower::Target;

/// How many sums and products deep an address is searched for small terms.
const MAX_DEPTH: u32 = 6;

/// Which operand is the address, if the op reaches memory through one that the PTX has computed.
pub(super) fn address_operand(ir: &Ir, op: Op) -> Option<usize> {
    let index = match op.def(ir) {
        def if def == &llvm::STORE => 1,
        def if [&llvm::LOAD, &llvm::ATOMICRMW, &llvm::CMPXCHG].contains(&def) => 0,
        _ => return None,
    };
    let mut root = op.operand(ir, index).op()?;
    while root.is(ir, &llvm::GETELEMENTPTR) {
        root = root.operand(ir, 0).op()?;
    }
    root.is(ir, &llvm::INTTOPTR).then_some(index)
}

pub(super) fn lower(e: &mut Emitter, target: &Target, op: Op, index: usize) {
    let pointer = op.operand(e.b.ir, index);
    let (space, address) = (space_of(pointer.ty(e.b.ir)), e.address_in(pointer));
    let align = op.attr(e.b.ir, "alignment").and_then(Attr::as_u64).unwrap_or(1);
    let (is_inside, host) = match space {
        space::GLOBAL => {
            let coarse = without_small_terms(e, address, 1, MAX_DEPTH, &mut { GUARD_REACH });
            (is_near_allocations(e, coarse.unwrap_or(address)), host_pointer(e, address))
        }
        space::GENERIC => {
            let shared = addresses::is_in(e, target, address, space::CLUSTER);
            let local = addresses::is_in(e, target, address, space::LOCAL);
            let (own, global) =
                (e.binary(&llvm::OR, shared, local), is_near_allocations(e, address));
            (e.binary(&llvm::OR, own, global), host_pointer(e, address))
        }
        space::SHARED => {
            let (start, len) = (addresses::shared_start(e), e.read(emitter::SHARED_BYTES));
            let offset = offset_from(e, address, start);
            let shared = e.read_pointer(emitter::SHARED);
            (e.compare("ult", offset, len), e.offset(shared, offset))
        }
        space::CLUSTER => {
            let generic = addresses::to_generic(e, target, address, space);
            (is_in_any_block(e, target, generic), host_pointer(e, generic))
        }
        _ => {
            let Window { start, base, len } = addresses::window(e, target, space);
            let is_store = op.is(e.b.ir, &llvm::STORE);
            let value = if is_store { op.operand(e.b.ir, 0) } else { op.result(e.b.ir, 0) };
            let size = llvm::layout::size_of(value.ty(e.b.ir)).unwrap_or(align);
            let start = e.int(start);
            let (offset, base) = (offset_from(e, address, start), host_pointer(e, base));
            // A copy of a parameter is longer than its alignment.
            let last = e.with_constant(&llvm::ADD, offset, size.saturating_sub(1));
            (e.compare("ult", last, len), e.offset(base, offset))
        }
    };
    let is_aligned = e.is_multiple(address, align);
    let is_valid = e.binary(&llvm::AND, is_inside, is_aligned);
    let name = NAMES.iter().find(|named| named.0 == space).map_or("generic", |named| named.1);
    e.require(is_valid, &format!("{name}.{align}"), address);
    if matches!(space, space::GLOBAL | space::GENERIC) {
        e.note_access();
    }
    op.set_operand(e.b.ir, index, host);
}

fn offset_from(e: &mut Emitter, address: Value, start: Value) -> Value {
    let offset = e.binary(&llvm::SUB, address, start);
    addresses::cut(e, offset)
}

fn is_in_any_block(e: &mut Emitter, target: &Target, generic: Value) -> Value {
    let shared = e.read(emitter::SHARED);
    let distance = e.binary(&llvm::SUB, generic, shared);
    let offset = e.with_constant(&llvm::AND, distance, (1 << BLOCK_WINDOW_BITS) - 1);
    let len = e.read(emitter::SHARED_BYTES);
    let is_in_block = e.compare("ult", offset, len);
    let is_in_cluster = addresses::is_in(e, target, generic, space::CLUSTER);
    e.binary(&llvm::AND, is_in_block, is_in_cluster)
}

/// A step from a pointer that LLVM knows nothing of. Its loop analyses see through that, and not
/// through `inttoptr`.
fn host_pointer(e: &mut Emitter, generic: Value) -> Value {
    let (base, base_address) = (e.read_pointer(emitter::PARAMS), e.read(emitter::PARAMS));
    let distance = e.binary(&llvm::SUB, generic, base_address);
    e.offset(base, distance)
}

fn is_near_allocations(e: &mut Emitter, address: Value) -> Value {
    let Range { start, end } = device_addresses();
    let (start, len) = (e.int(start), e.int(end - start));
    e.is_within(address, start, len)
}

/// `value` less those terms that, times `scale`, cannot take an address past the guards. It is
/// `None` if nothing is left. What is left is mostly the same for all threads and trips, so that
/// the check leaves the loops.
fn without_small_terms(
    e: &mut Emitter,
    value: Value,
    scale: u64,
    depth: u32,
    reach: &mut u64,
) -> Option<Value> {
    if let Some(left) =
        bound(e.b.ir, value).and_then(|it| reach.checked_sub(it.checked_mul(scale)?))
    {
        *reach = left;
        return None;
    }
    let Some(op) = value.op().filter(|op| depth > 0 && op.num_operands(e.b.ir) == 2) else {
        return Some(value);
    };
    let (def, lhs, rhs) = (op.def(e.b.ir), op.operand(e.b.ir, 0), op.operand(e.b.ir, 1));
    let constant = llvm::integer_constant(e.b.ir, rhs).and_then(Attr::as_u64);
    let is_zero_extended = |it: Value| it.op().is_some_and(|op| op.is(e.b.ir, &llvm::ZEXT));
    let factor = match constant {
        Some(distance @ ..32) if def == &llvm::SHL => 1 << distance,
        Some(factor) if def == &llvm::MUL => factor,
        _ if def == &llvm::ADD => {
            let terms = [lhs, rhs].map(|it| without_small_terms(e, it, scale, depth - 1, reach));
            return terms.into_iter().flatten().reduce(|a, b| e.binary(def, a, b));
        }
        // `a | b` is at most `b` more than `a`.
        _ if def == &llvm::OR && (is_zero_extended(lhs) || is_zero_extended(rhs)) => {
            let (small, large) = if is_zero_extended(rhs) { (rhs, lhs) } else { (lhs, rhs) };
            return match without_small_terms(e, small, scale, 0, reach) {
                None => without_small_terms(e, large, scale, depth - 1, reach),
                Some(_) => Some(value),
            };
        }
        _ => return Some(value),
    };
    let rest = without_small_terms(e, lhs, scale.saturating_mul(factor), depth - 1, reach)?;
    Some(e.binary(def, rest, rhs))
}

/// A bound on the magnitude of a constant, or of what was extended from 32 bits or fewer.
fn bound(ir: &Ir, value: Value) -> Option<u64> {
    if let Some(constant) = llvm::integer_constant(ir, value) {
        return constant.as_i64().map(i64::unsigned_abs).filter(|&it| it < 1 << 32);
    }
    let cast = value.op().filter(|op| op.is(ir, &llvm::ZEXT) || op.is(ir, &llvm::SEXT))?;
    let from = cast.operand(ir, 0).ty(ir);
    from.int_width().filter(|&bits| bits <= 32).map(|bits| 1 << bits)
}
