//! Keeps the address spaces apart.
//!
//! A generic or global address is the host's. One in any other space is a small number, which its
//! window maps to a generic one. The numbers of the spaces differ, so one that is used in the wrong
//! space, or as a generic address, is invalid there.

use oxide_dialects::llvm;
use oxide_ir::{Op, Type, TypeKind, Value};
use oxide_ptx::space;
use oxide_simt::abi::{BLOCK_WINDOW_BITS, SHARED_ADDRESS_BITS};

use super::emitter::{self, Emitter};
use super::lower::Target;

pub(super) const LOCAL_START: u64 = 0xa0_0000;
pub(super) const CONST_START: u64 = 0xc0_0000;
pub(super) const PARAM_START: u64 = 0xe0_0000;

/// What `cvta.to` gives for an address outside the window: neither null nor valid in any space.
const INVALID: u64 = 0xff_0000;

/// How far on either side of its start `cvta.to` takes an address to be in a window.
const WINDOW_REACH: u64 = 1 << 20;

/// The memory of the local, const or param space.
pub(super) struct Window {
    /// The address in that space of its first byte.
    pub(super) start: u64,
    /// The generic address of that byte.
    pub(super) base: Value,
    pub(super) len: Value,
}

pub(super) fn space_of(pointer: Type) -> u32 {
    match pointer.kind() {
        TypeKind::Pointer { space } => *space,
        _ => space::GENERIC,
    }
}

pub(super) fn window(e: &mut Emitter, target: &Target, space: u32) -> Window {
    let bank = &target.variables.constant_bank;
    let (start, base, len) = match space {
        space::LOCAL => (LOCAL_START, e.read(emitter::LOCAL), e.read(emitter::LOCAL_BYTES)),
        space::CONST => (CONST_START, e.int(bank.start), e.int(bank.end - bank.start)),
        _ => (PARAM_START, e.read(emitter::PARAMS), e.int(target.param_bytes() as u64)),
    };
    Window { start, base, len }
}

/// The shared address at which the block's own memory starts.
pub(super) fn shared_start(e: &mut Emitter) -> Value {
    let shared = e.read(emitter::SHARED);
    e.with_constant(&llvm::AND, shared, (1 << SHARED_ADDRESS_BITS) - 1)
}

/// The generic address that the shared address 0 stands for.
fn shared_window(e: &mut Emitter) -> Value {
    let shared = e.read(emitter::SHARED);
    e.with_constant(&llvm::AND, shared, u64::MAX << SHARED_ADDRESS_BITS)
}

/// Whether a generic address is in the window of a space, as `isspacep` tells.
pub(super) fn is_in(e: &mut Emitter, target: &Target, address: Value, space: u32) -> Value {
    let (base, len) = match space {
        space::GLOBAL => {
            let spaces = [space::CLUSTER, space::LOCAL, space::CONST];
            let [a, b, c] = spaces.map(|space| is_in(e, target, address, space));
            let either = e.binary(&llvm::OR, a, b);
            let any = e.binary(&llvm::OR, either, c);
            return e.with_constant(&llvm::XOR, any, 1);
        }
        space::SHARED => {
            let shared = e.read(emitter::SHARED);
            let own = e.with_constant(&llvm::AND, shared, u64::MAX << BLOCK_WINDOW_BITS);
            (own, e.int(1 << BLOCK_WINDOW_BITS))
        }
        space::CLUSTER => {
            let blocks = e.read(emitter::CLUSTER_BLOCKS);
            (shared_window(e), e.with_constant(&llvm::SHL, blocks, BLOCK_WINDOW_BITS.into()))
        }
        _ => {
            let Window { base, len, .. } = window(e, target, space);
            (base, len)
        }
    };
    e.is_within(address, base, len)
}

/// The ISA cuts an address to the width of its space.
pub(super) fn cut(e: &mut Emitter, address: Value) -> Value {
    let narrow = e.resize(address, 32);
    e.resize(narrow, 64)
}

pub(super) fn to_generic(e: &mut Emitter, target: &Target, address: Value, space: u32) -> Value {
    let origin = match space {
        space::GENERIC | space::GLOBAL => return address,
        space::SHARED | space::CLUSTER => shared_window(e),
        _ => {
            let Window { start, base, .. } = window(e, target, space);
            e.with_constant(&llvm::SUB, base, start)
        }
    };
    let address = cut(e, address);
    e.binary(&llvm::ADD, origin, address)
}

fn from_generic(e: &mut Emitter, target: &Target, address: Value, space: u32) -> Value {
    let (inside, converted) = match space {
        space::GENERIC | space::GLOBAL => return address,
        space::SHARED | space::CLUSTER => {
            let origin = shared_window(e);
            (is_in(e, target, address, space::CLUSTER), e.binary(&llvm::SUB, address, origin))
        }
        _ => {
            let Window { start, base, .. } = window(e, target, space);
            let (low, len) =
                (e.with_constant(&llvm::SUB, base, WINDOW_REACH), e.int(2 * WINDOW_REACH));
            let offset = e.binary(&llvm::SUB, address, base);
            (e.is_within(address, low, len), e.with_constant(&llvm::ADD, offset, start))
        }
    };
    let invalid = e.int(INVALID);
    llvm::SELECT.with([inside, converted, invalid]).value(&mut e.b)
}

/// Gives an `addrspacecast` the meaning of `cvta`.
pub(super) fn lower_cast(e: &mut Emitter, target: &Target, cast: Op) {
    let pointer = cast.operand(e.b.ir, 0);
    let (from, to) = (space_of(pointer.ty(e.b.ir)), space_of(cast.result_type(e.b.ir, 0)));
    let address = e.address_in(pointer);
    let generic = to_generic(e, target, address, from);
    let converted = from_generic(e, target, generic, to);
    e.replace_pointer(cast, converted);
}

/// Replaces the address of a variable or function with its number.
pub(super) fn lower_symbol(e: &mut Emitter, target: &Target, op: Op, name: &str) {
    let address = match target.shared.offsets.get(name) {
        Some(&offset) => {
            let start = shared_start(e);
            e.with_constant(&llvm::ADD, start, offset as u64)
        }
        None => e.int(target.variables.address_of(name).unwrap_or(target.graph.address_of(name))),
    };
    e.replace_pointer(op, address);
}

/// The names of the spaces in PTX.
pub(super) const NAMES: [(u32, &str); 7] = [
    (space::GENERIC, "generic"),
    (space::GLOBAL, "global"),
    (space::SHARED, "shared"),
    (space::CLUSTER, "shared::cluster"),
    (space::CONST, "const"),
    (space::LOCAL, "local"),
    (space::PARAM, "param"),
];
