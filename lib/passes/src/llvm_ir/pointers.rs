//! Where a pointer comes from, and which pointers come from it.

use super::{callee_name, param_has};
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Ir, Op, Type, TypeKind, Use, Value, Values};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// NVPTX's address spaces.
pub mod space {
    pub const GENERIC: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const SHARED: u32 = 3;
    pub const CONSTANT: u32 = 4;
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

/// Where the pointers of one function may come from.
pub struct Origins {
    /// What derives from the roots in each space. `GENERIC` stands for one that only a run can tell.
    by_space: BTreeMap<u32, FxHashSet<Value>>,
    /// What derives from a pointer that is loaded, returned or made of an integer.
    unidentified: FxHashSet<Value>,
}

impl Origins {
    pub fn new(ir: &Ir, function: Op) -> Self {
        let params = function.region(ir, 0).entry(ir).map(|entry| entry.arguments(ir));
        let ops =
            function.descendants(ir).into_iter().filter(|&op| source_positions(ir, op).is_empty());
        let roots = params.into_iter().flatten().chain(ops.flat_map(|op| op.results(ir)));
        let (mut by_space, mut unidentified) = (BTreeMap::<u32, Vec<Value>>::new(), Vec::new());
        for root in roots {
            let Some(own) = pointer_space(root.ty(ir).scalar()) else { continue };
            let space = if own == space::GENERIC { space_of_root(ir, root) } else { own };
            by_space.entry(space).or_default().push(root);
            let is_object = |op: Op| op.is(ir, &llvm::ALLOCA) || op.is(ir, &llvm::ADDRESSOF);
            unidentified.extend((!root.op().is_none_or(is_object)).then_some(root));
        }
        let by_space = by_space.into_iter().map(|(space, roots)| (space, derived_from(ir, roots)));
        Self { by_space: by_space.collect(), unidentified: derived_from(ir, unidentified) }
    }

    /// The spaces that a pointer may be in.
    pub fn spaces(&self, ir: &Ir, pointer: Value) -> Vec<u32> {
        match pointer_space(pointer.ty(ir)) {
            Some(own @ 1..) => vec![own],
            _ => {
                self.by_space.iter().filter(|it| it.1.contains(&pointer)).map(|it| *it.0).collect()
            }
        }
    }

    pub fn is_unidentified(&self, pointer: Value) -> bool {
        self.unidentified.contains(&pointer)
    }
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
