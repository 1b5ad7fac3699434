//! Small questions about ops and values of the `llvm` and `nvvm` dialects.

use oxide_dialects::interfaces::Arithmetic;
use oxide_dialects::{llvm, nvvm};
use oxide_ir::{Attr, Ir, Op, OpDef, Type, Value, Values};

/// One dimension of a block of threads.
pub(crate) struct ThreadAxis {
    /// The register with a thread's index.
    pub index: &'static OpDef,
    /// The register with the block's size.
    pub size: &'static OpDef,
    /// The largest size that any GPU launches.
    pub max_size: u32,
}

pub(crate) static THREAD_AXES: [ThreadAxis; 3] = [
    ThreadAxis { index: &nvvm::TID_X, size: &nvvm::NTID_X, max_size: 1024 },
    ThreadAxis { index: &nvvm::TID_Y, size: &nvvm::NTID_Y, max_size: 1024 },
    ThreadAxis { index: &nvvm::TID_Z, size: &nvvm::NTID_Z, max_size: 64 },
];

pub(crate) const WARP_SIZE: u32 = 32;

/// The module's `llvm.func`s that have bodies.
pub(crate) fn functions(ir: &Ir, module: Op) -> Vec<Op> {
    let is_defined = |op: &Op| op.is(ir, &llvm::FUNC) && op.region(ir, 0).entry(ir).is_some();
    module.children(ir).into_iter().filter(is_defined).collect()
}

pub(crate) fn is_llvm(ir: &Ir, op: Op) -> bool {
    op.def(ir).dialect() == llvm::DIALECT.name
}

pub(crate) fn is_nvvm(ir: &Ir, op: Op) -> bool {
    op.def(ir).dialect() == nvvm::DIALECT.name
}

pub(crate) fn is_any_of(ir: &Ir, op: Op, defs: &[&OpDef]) -> bool {
    defs.contains(&op.def(ir))
}

/// What an op of the `llvm` dialect computes. An `or disjoint` counts as the addition that it is.
pub(crate) fn arithmetic(ir: &Ir, op: Op) -> Option<Arithmetic> {
    match *op.def(ir).interface::<Arithmetic>().filter(|_| is_llvm(ir, op))? {
        Arithmetic::Or if op.attr(ir, "isDisjoint").is_some() => Some(Arithmetic::Add),
        other => Some(other),
    }
}

/// The op that defines `value`, if it is a `def`.
pub(crate) fn defined_by(ir: &Ir, value: Value, def: &OpDef) -> Option<Op> {
    value.op().filter(|op| op.is(ir, def))
}

/// The operands of the op that defines `value`, if it is a `def`.
pub(crate) fn operands_of(ir: &Ir, value: Value, def: &OpDef) -> Option<Values> {
    defined_by(ir, value, def).map(|op| op.operands(ir))
}

/// The `llvm.zext` or `llvm.sext` that defines `value`.
pub(crate) fn extension(ir: &Ir, value: Value) -> Option<Op> {
    value.op().filter(|&op| is_any_of(ir, op, &[&llvm::ZEXT, &llvm::SEXT]))
}

/// An integer constant's value, sign-extended.
pub(crate) fn constant(ir: &Ir, value: Value) -> Option<i64> {
    llvm::integer_constant(ir, value)?.as_i64()
}

/// The width of an integer of up to 64 bits, or of a generic pointer.
pub(crate) fn index_width(ty: Type) -> Option<u32> {
    if ty == Type::ptr() {
        Some(64)
    } else {
        ty.int_width().filter(|width| (1..=64).contains(width))
    }
}

/// An op's `llvm::NSW` and `llvm::NUW`.
pub(crate) fn overflow_flags(ir: &Ir, op: Op) -> i32 {
    op.attr(ir, "overflowFlags").and_then(Attr::as_i64).unwrap_or(0) as i32
}

pub(crate) fn has_overflow_flag(ir: &Ir, op: Op, flag: i32) -> bool {
    overflow_flags(ir, op) & flag != 0
}

/// Whether an `llvm.getelementptr` has all these `flags`, such as `llvm::INBOUNDS`.
pub(crate) fn has_gep_flags(ir: &Ir, gep: Op, flags: i32) -> bool {
    gep.attr(ir, "noWrapFlags").and_then(Attr::as_i64).unwrap_or(0) as i32 & flags == flags
}

/// What each edge into a block passes for its `argument`. `None` if a predecessor does not say.
pub(crate) fn incoming_values(ir: &Ir, argument: Value) -> Option<Vec<Value>> {
    let (edges, index) = (argument.argument_of()?.incoming(ir), argument.index(ir));
    let passed =
        |(branch, side): (Op, usize)| branch.edges(ir).get(side)?.operands.get(index).copied();
    edges.into_iter().map(passed).collect()
}

/// Whether `value` is a parameter of a kernel.
pub(crate) fn is_kernel_parameter(ir: &Ir, value: Value) -> bool {
    let entry = value.argument_of().filter(|block| block.is_entry(ir));
    entry.and_then(|entry| entry.parent(ir)).is_some_and(|function| nvvm::is_kernel(ir, function))
}
