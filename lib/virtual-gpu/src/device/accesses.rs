//! Checks each load, store and atomic for its alignment and its space, and points it at the host's
//! memory.

use std::ops::Range;

use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, Value};
use oxide_ptx::space;
use oxide_simt::abi::BLOCK_WINDOW_BITS;
use oxide_simt::device_addresses;

use super::addresses::{self, NAMES, Window, space_of};
use super::emitter::{self, Emitter};
use super::lower::Target;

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
        space::GLOBAL => (is_in_device_memory(e, address), host_pointer(e, address)),
        space::GENERIC => {
            let shared = addresses::is_in(e, target, address, space::CLUSTER);
            let local = addresses::is_in(e, target, address, space::LOCAL);
            let (own, global) =
                (e.binary(&llvm::OR, shared, local), is_in_device_memory(e, address));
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
    if matches!(space, space::CONST | space::PARAM) {
        op.set_attr(e.b.ir, oxide_ptx::UNCOUNTED, Attr::unit());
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

fn is_in_device_memory(e: &mut Emitter, address: Value) -> Value {
    let Range { start, end } = device_addresses();
    let (start, len) = (e.int(start), e.int(end - start));
    e.is_within(address, start, len)
}
