//! Calls a hook before each load, store, atomic, copy and fence of one function.

use std::mem::offset_of;

use oxide_dialects::llvm::{self, layout};
use oxide_ir::{Attr, Ir, Op, Type, Value};
use oxide_passes::llvm_ir::*;
use oxide_simt::abi::{Access, Registers, Scope};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{exchanges, pieces};
use crate::runtime::{Hook, Runtime};
use crate::sites::{ACCESS, RELEASE, Sites};

const CALLER: usize = offset_of!(Registers, thread.caller);

/// Works on one function.
pub(super) struct Marker<'a, 'ir> {
    pub(super) rt: &'a mut Runtime<'ir>,
    sites: &'a mut Sites,
    origins: Origins,
    /// The addresses of the scheduler's own registers.
    registers: FxHashSet<Value>,
    /// Whether an access in a library is put down to the user's latest call.
    names_callers: bool,
    is_rust: bool,
    count: usize,
}

/// Returns the number of accesses that it has marked.
pub(super) fn mark(
    rt: &mut Runtime,
    sites: &mut Sites,
    symbols: &Symbols,
    function: Op,
    names_callers: bool,
) -> usize {
    let ir = &*rt.b.ir;
    let ops = function.descendants(ir);
    let finds_registers = |op: &&Op| {
        callee_name(ir, **op).is_some_and(|name| ["ptx.registers", "ptx.carry"].contains(&&*name))
    };
    let registers = derived_from(ir, ops.iter().filter(finds_registers).map(|op| op.result(ir, 0)));
    let (origins, mut extras) = (Origins::new(ir, function), pieces::find(ir, &ops));
    exchanges::find_widened(ir, &ops, &mut extras);
    let is_rust =
        ops.iter().any(|op| op.loc(ir).position().is_some_and(|at| at.file.ends_with(".rs")));
    let mut marker = Marker { rt, sites, origins, registers, names_callers, is_rust, count: 0 };
    ops.into_iter().for_each(|op| marker.visit(op, symbols, &extras));
    marker.count
}

/// Whether the op calls a function of the module's own.
pub(super) fn is_own_call(ir: &Ir, symbols: &Symbols, op: Op) -> bool {
    let callee = || symbols.get(reference(ir, op)?.1);
    is_indirect_call(ir, op)
        || op.is(ir, &llvm::CALL) && callee().is_some_and(|it| !is_declaration(ir, it))
}

/// The scope and the ordering of an atomic op or a fence. A volatile one is relaxed, as in PTX.
pub(super) fn strength(ir: &Ir, op: Op, ordering: &str) -> Access {
    let scope = match op.attr(ir, "syncscope").and_then(Attr::as_str) {
        _ if !is_atomic(ir, op) && op.attr(ir, "volatile_").is_none() => Scope::Weak,
        Some("singlethread") if op.is(ir, &llvm::FENCE) => Scope::Weak,
        Some("singlethread" | "block") => Scope::Block,
        Some("cluster") => Scope::Cluster,
        _ => Scope::Grid,
    };
    let order = match op.case(ir, ordering) {
        Some("acquire") => Access::ACQUIRES,
        Some("release") => Access::RELEASES,
        Some("seq_cst") if op.is(ir, &llvm::LOAD) || ordering == "failure_ordering" => {
            Access::ACQUIRES
        }
        Some("seq_cst") if op.is(ir, &llvm::STORE) => Access::RELEASES,
        Some("acq_rel" | "seq_cst") => Access::ACQUIRES | Access::RELEASES,
        _ => Access::default(),
    };
    order.in_scope(scope)
}

impl Marker<'_, '_> {
    fn visit(&mut self, op: Op, symbols: &Symbols, extras: &FxHashMap<Op, Access>) {
        self.rt.before(op);
        let ir = &*self.rt.b.ir;
        let operands = op.operands(ir);
        let extra = extras.get(&op).copied().unwrap_or_default();
        let (pointer, value, kind) = match op.def(ir) {
            def if def == &llvm::LOAD => {
                (operands[0], op.result(ir, 0), Access::READS | Access::OBSERVES)
            }
            def if def == &llvm::STORE => (operands[1], operands[0], Access::WRITES),
            def if def == &llvm::ATOMICRMW => {
                let kind = match op.case(ir, "bin_op") {
                    _ if op.is_used(ir) => Access::READS | Access::OBSERVES,
                    Some("xchg") => Access::COMPARES,
                    _ => Access::READS,
                };
                (operands[0], operands[1], kind | Access::WRITES)
            }
            def if def == &llvm::CMPXCHG => return exchanges::mark(self, op, extra),
            def if def == &llvm::FENCE => return self.fence(strength(ir, op, "ordering")),
            _ => return self.visit_call(op, symbols),
        };
        let ty = value.ty(ir);
        let bytes = bit_size(ty).map(|bits| bits.div_ceil(8).into()).or(layout::size_of(ty));
        let is_uncounted = op.attr(ir, oxide_ptx::UNCOUNTED).is_some();
        let counting = if is_uncounted { Access::UNCOUNTED } else { Access::default() };
        let alignment = op.attr(ir, "alignment").and_then(Attr::as_u64).unwrap_or(1);
        let access = (kind | extra | counting | strength(ir, op, "ordering")).aligned_to(alignment);
        if self.is_private(pointer) {
            return;
        }
        // Triton has every lane store a warp's one result. PTX defines the outcome, but Rust does not.
        let may_repeat = op.is(ir, &llvm::STORE)
            && !self.is_rust
            && bit_size(ty).is_some_and(|bits| bits <= 128);
        let len = self.rt.i64(bytes.unwrap_or(0));
        if !may_repeat {
            return self.access(pointer, len, access);
        }
        let (mut arguments, rt) = (self.describe(pointer, len, access), &mut *self.rt);
        let bits = rt.bits_of(value);
        let bits = rt.unary(&llvm::FREEZE, bits);
        let low = rt.resize(bits, 128);
        let high = rt.with_constant(&llvm::LSHR, low, 64);
        arguments.extend([low, high].map(|half| rt.resize(half, 64)));
        rt.call(Hook::Store, &arguments);
    }

    fn visit_call(&mut self, op: Op, symbols: &Symbols) {
        let ir = &*self.rt.b.ir;
        if is_own_call(ir, symbols, op) {
            if self.names_callers && !self.is_in_library() {
                let site = self.sites.add(ACCESS, self.rt.b.loc);
                let site = self.rt.i32(site);
                self.rt.write(site, CALLER);
            }
            return;
        }
        let fence = |scope| (Access::ACQUIRES | Access::RELEASES).in_scope(scope);
        let name = callee_name(ir, op).unwrap_or_default();
        let parts: &[(usize, Access)] = match name.strip_prefix("llvm.").unwrap_or(&name) {
            "nvvm.membar.cta" => return self.fence(fence(Scope::Block)),
            "nvvm.membar.gl" | "nvvm.membar.sys" => return self.fence(fence(Scope::Grid)),
            "memcmp" | "bcmp" => &[(0, Access::READS), (1, Access::READS)],
            name if name.starts_with("memset") => &[(0, Access::WRITES)],
            name if name.starts_with("memcpy") || name.starts_with("memmove") => {
                &[(1, Access::READS), (0, Access::WRITES)]
            }
            _ => return,
        };
        let arguments = call_arguments(ir, op);
        let Some(&len) = arguments.get(2).filter(|len| len.ty(ir).int_width().is_some()) else {
            return;
        };
        for &(at, access) in parts {
            let stated = param_attrs(self.rt.b.ir, op, at).get("llvm.align").and_then(Attr::as_u64);
            if arguments[at].ty(self.rt.b.ir).is_pointer() && !self.is_private(arguments[at]) {
                self.access(arguments[at], len, access.aligned_to(stated.unwrap_or(1)));
            }
        }
    }

    /// Whether only this thread can reach what a pointer points to.
    pub(super) fn is_private(&self, pointer: Value) -> bool {
        self.registers.contains(&pointer)
            || self.origins.spaces(self.rt.b.ir, pointer) == [space::LOCAL]
    }

    fn is_in_library(&self) -> bool {
        user_location(self.rt.b.loc).position().is_some_and(|at| is_library(at.file))
    }

    fn site(&mut self, access: Access) -> Value {
        let name = if access.has(Access::RELEASES) { RELEASE } else { ACCESS };
        let own = self.sites.add(name, self.rt.b.loc);
        match self.names_callers && self.is_in_library() {
            true => self.rt.read(Type::i32(), CALLER),
            false => self.rt.i32(own),
        }
    }

    /// The first arguments of a hook for one access.
    fn describe(&mut self, pointer: Value, len: Value, access: Access) -> Vec<Value> {
        self.count += 1;
        let (site, rt) = (self.site(access), &mut *self.rt);
        vec![
            site,
            rt.cast(&llvm::ADDRSPACECAST, pointer, Type::ptr()),
            rt.resize(len, 64),
            rt.i32(access.0),
        ]
    }

    pub(super) fn access(&mut self, pointer: Value, len: Value, access: Access) {
        let arguments = self.describe(pointer, len, access);
        self.rt.call(Hook::Access, &arguments);
    }

    fn fence(&mut self, fence: Access) {
        let (site, fence) = (self.site(fence), self.rt.i32(fence.0));
        self.rt.call(Hook::Fence, &[site, fence]);
    }
}
