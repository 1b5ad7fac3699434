//! The `nvvm` dialect: what NVIDIA's GPUs add to LLVM, under MLIR's names and syntax.
//!
//! [`intrinsic_of`] and [`op_for`] map ops to LLVM's intrinsics and back. An intrinsic without an
//! op is an `llvm.call_intrinsic`.

mod intrinsic;
mod mma;
mod registers;
mod sync;

pub(crate) use intrinsic::effects_of;
pub use intrinsic::{Intrinsic, declaration_of, intrinsic_of, is_intrinsic, op_for};
pub use mma::{MMA_SYNC, mma_sync};
pub use registers::*;
pub use sync::*;

use crate::llvm::{FUNC, POINTER, one_of};
use oxide_ir::{Constraint, Dialect, Effects, Ir, Op, OpDef, ParamDef, Slot, Type};

/// The unit attribute that makes an `llvm.func` a kernel.
pub const KERNEL: &str = "nvvm.kernel";
/// A kernel's largest block, as `array<i32: x, y, z>`; only the product binds.
pub const MAX_THREADS: &str = "nvvm.maxntid";
/// A kernel's exact block, as `array<i32: x, y, z>`.
pub const REQUIRED_THREADS: &str = "nvvm.reqntid";
/// The blocks in each of a kernel's clusters, as `array<i32: x, y, z>`.
pub const CLUSTER_SIZE: &str = "nvvm.cluster_dim";
/// How many blocks of a kernel must fit on a multiprocessor, as an `i32`.
pub const MIN_BLOCKS: &str = "nvvm.minctasm";

#[rustfmt::skip]
pub static DIALECT: Dialect = Dialect::new("nvvm", "The registers and thread ops of NVIDIA's GPUs.", &[
    &TID_X, &TID_Y, &TID_Z, &NTID_X, &NTID_Y, &NTID_Z,
    &CTAID_X, &CTAID_Y, &CTAID_Z, &NCTAID_X, &NCTAID_Y, &NCTAID_Z,
    &LANEID, &WARPSIZE, &WARPID, &NWARPID, &SMID, &NSMID,
    &LANEMASK_EQ, &LANEMASK_LE, &LANEMASK_LT, &LANEMASK_GE, &LANEMASK_GT,
    &CLOCK, &CLOCK64, &GLOBALTIMER,
    &BARRIER0, &BARRIER, &BAR_WARP_SYNC, &SHFL_SYNC, &VOTE_SYNC, &MATCH_SYNC, &REDUX_SYNC,
    &MEMORY_BARRIER, &MMA_SYNC, &VPRINTF, &OPAQUE_COPY,
])
.attrs(&[
    &ParamDef::new("nvvm shfl_kind", "Which lane a shuffle reads.", |word| one_of(word, SHUFFLES)),
    &ParamDef::new("nvvm vote_sync_kind", "What a vote asks.", |word| one_of(word, VOTES)),
    &ParamDef::new("nvvm match_sync_kind", "What a match asks.", |word| one_of(word, MATCHES)),
    &ParamDef::new("nvvm redux_kind", "How lanes are combined.", |word| one_of(word, REDUCTIONS)),
    &ParamDef::new("nvvm.mem_scope", "Which threads see an order.", |word| one_of(word, SCOPES)),
    &mma::LAYOUT, &mma::ELEMENT, &mma::SHAPE,
])
.carrying_unknown();

pub static VPRINTF: OpDef =
    OpDef::new("nvvm.vprintf", "Prints by a C format, with the arguments packed in memory.")
        .operands(&[Slot::of("format", POINTER), Slot::of("arguments", POINTER)])
        .results(&[Slot::fixed("res", Type::i32)])
        .format("%format, %arguments {} : types(operands)")
        .effects(Effects::READ.and(Effects::PARTIAL).and(Effects::OTHER));

/// An optimisation barrier for one value. It is not in MLIR's dialect. It becomes a PTX `mov`, which
/// `ptxas` removes.
pub static OPAQUE_COPY: OpDef = OpDef::new(
    "nvvm.opaque_copy",
    "Copies an integer, so that LLVM cannot see how it was computed.",
)
.operands(&[Slot::of(
    "val",
    Constraint::new("i32 or i64", |ty| ty == Type::i32() || ty == Type::i64()),
)])
.results(&[Slot::same("res", "val")])
.format("%val {} : type(%val)")
.pure();

/// Whether `op` is an `llvm.func` that the host can launch.
pub fn is_kernel(ir: &Ir, op: Op) -> bool {
    op.is(ir, &FUNC)
        && (op.attr(ir, KERNEL).is_some() || op.case(ir, "CConv") == Some("ptx_kernelcc"))
}
