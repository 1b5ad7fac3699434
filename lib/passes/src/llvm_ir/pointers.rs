//! Where a pointer comes from, and which pointers come from it.

use super::{callee_name, param_has};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Ir, Op, Type, TypeKind, Use, Value, Values};
use rustc_hash::FxHashSet;

/// NVPTX's address spaces.
pub mod space {
    pub const GENERIC: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const SHARED: u32 = 3;
    pub const LOCAL: u32 = 5;
}

/// The address space of a pointer.
pub fn pointer_space(ty: Type) -> Option<u32> {
    match ty.kind() {
        TypeKind::Pointer { space } => Some(*space),
        _ => None,
    }
}

/// The positions of the operands that an op's result is an offset from, a cast of or a choice of.
fn source_positions(ir: &Ir, op: Op) -> &'static [usize] {
    match op.def(ir) {
        def if def == &llvm::SELECT => &[1, 2],
        def if [&llvm::GETELEMENTPTR, &llvm::ADDRSPACECAST, &llvm::FREEZE].contains(&def) => &[0],
        def if def == &llvm::CALL_INTRINSIC
            && callee_name(ir, op).is_some_and(|name| name.starts_with("llvm.ptrmask")) =>
        {
            &[0]
        }
        _ => &[],
    }
}

/// The pointers that this one is made from directly.
pub fn sources(ir: &Ir, pointer: Value) -> Values {
    if let Some(op) = pointer.op() {
        return source_positions(ir, op).iter().map(|&at| op.operand(ir, at)).collect();
    }
    let incoming = pointer.argument_of().map(|block| block.incoming(ir)).unwrap_or_default();
    let passed = |(branch, edge): (Op, usize)| {
        Some(branch.operand(ir, branch.edge_ranges(ir)?[edge].start + pointer.index(ir)))
    };
    incoming.into_iter().filter_map(passed).collect()
}

/// The pointer that a use makes of the one that it is given.
pub fn successor_of(ir: &Ir, usage: Use) -> Option<Value> {
    let (op, at) = (usage.op(), usage.index(ir));
    if op.num_successors(ir) == 0 {
        return source_positions(ir, op).contains(&at).then(|| op.result(ir, 0));
    }
    let (edge, range) =
        op.edge_ranges(ir)?.into_iter().enumerate().find(|edge| edge.1.contains(&at))?;
    Some(op.successor(ir, edge).argument(ir, at - range.start))
}

/// These pointers, and all that may be made from them.
pub fn derived_from(ir: &Ir, pointers: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
    let (mut pending, mut found) = (Vec::from_iter(pointers), FxHashSet::default());
    while let Some(pointer) = pending.pop() {
        if found.insert(pointer) {
            pending
                .extend(pointer.uses(ir).into_iter().filter_map(|usage| successor_of(ir, usage)));
        }
    }
    found
}

/// For each place that a pointer may come from, the space that it is in, or `GENERIC` if that is
/// only known when the program runs.
pub fn origin_spaces(ir: &Ir, pointer: Value) -> Vec<u32> {
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::from_iter([pointer]));
    let mut spaces = Vec::new();
    while let Some(value) = pending.pop() {
        let (own, sources) = (pointer_space(value.ty(ir).scalar()), sources(ir, value));
        match own {
            Some(space::GENERIC) if sources.is_empty() => spaces.push(space_of_root(ir, value)),
            Some(space::GENERIC) => {
                pending.extend(sources.into_iter().filter(|&it| seen.insert(it)))
            }
            other => spaces.extend(other),
        }
    }
    spaces.sort_unstable();
    spaces.dedup();
    spaces
}

fn space_of_root(ir: &Ir, root: Value) -> u32 {
    let function =
        root.argument_of().filter(|block| block.is_entry(ir)).and_then(|it| it.parent(ir));
    match (root.op(), function) {
        (Some(op), _) if op.is(ir, &llvm::ALLOCA) => space::LOCAL,
        (Some(op), _) if op.is(ir, &llvm::ADDRESSOF) => space::GLOBAL,
        (_, Some(function)) if param_has(ir, function, root.index(ir), "llvm.byval") => {
            space::LOCAL
        }
        (_, Some(function)) if nvvm::is_kernel(ir, function) => space::GLOBAL,
        _ => space::GENERIC,
    }
}
