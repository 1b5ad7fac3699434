//! The `llvm` dialect: LLVM IR with block arguments, under MLIR's names and syntax.
//!
//! Every route ends in this dialect and `nvvm`. What LLVM has and MLIR's ops lack rides in
//! discardable attributes: see [`METADATA`] and [`FLAGS`].

mod aggregate;
mod arithmetic;
mod attrs;
mod block_address;
pub mod build;
mod call;
mod cast;
mod constant;
mod control;
mod inlining;
mod intrinsic;
pub mod layout;
mod memory;
mod module_level;
mod other_intrinsics;
mod slots;
mod symbol;
mod types;
mod unwinding;

pub use aggregate::*;
pub use arithmetic::*;
pub(crate) use attrs::one_of;
pub use attrs::{
    CALLING_CONVENTIONS, FLAGS, INBOUNDS, METADATA, METADATA_OPERANDS, NSW, NUSW, NUW, POINTER_NUW,
    constant_range,
};
pub use block_address::*;
pub use call::*;
pub use cast::*;
pub use constant::*;
pub use control::*;
pub use intrinsic::*;
pub use memory::*;
pub use module_level::*;
#[doc(hidden)]
pub use other_intrinsics::{Annotation, IntrinsicCall};
pub use symbol::*;
pub(crate) use types::POINTER;
pub use types::{fields, is_value_type, member};
pub use unwinding::*;

use crate::interfaces::{Jump, MakesConstants};
use oxide_ir::{Dialect, OpDef};

/// A verifier's result.
type Verdict = Result<(), String>;

#[rustfmt::skip]
const MAIN_OPS: &[&OpDef] = &[
    &FUNC, &GLOBAL, &ALIAS, &ADDRESSOF, &CONSTANT, &UNDEF, &POISON, &ZERO,
    &RETURN, &BR, &COND_BR, &SWITCH, &UNREACHABLE, &CALL, &CALL_INTRINSIC, &INLINE_ASM,
    &INVOKE, &LANDINGPAD, &RESUME, &INDIRECTBR, &BLOCKTAG, &BLOCKADDRESS,
    &MODULE_FLAGS, &COMDAT, &COMDAT_SELECTOR, &GLOBAL_CTORS, &GLOBAL_DTORS,
    &ALLOCA, &LOAD, &STORE, &GETELEMENTPTR, &ATOMICRMW, &CMPXCHG, &FENCE, &VA_ARG,
    &EXTRACTVALUE, &INSERTVALUE, &EXTRACTELEMENT, &INSERTELEMENT, &SHUFFLEVECTOR,
    &ADD, &SUB, &MUL, &SDIV, &UDIV, &SREM, &UREM, &AND, &OR, &XOR, &SHL, &LSHR, &ASHR,
    &FADD, &FSUB, &FMUL, &FDIV, &FREM, &FNEG, &ICMP, &FCMP, &SELECT, &FREEZE,
    &TRUNC, &ZEXT, &SEXT, &FPTRUNC, &FPEXT, &SITOFP, &UITOFP, &FPTOSI, &FPTOUI,
    &BITCAST, &ADDRSPACECAST, &PTRTOINT, &INTTOPTR,
    &MEMCPY, &MEMMOVE, &MEMSET, &LIFETIME_START, &LIFETIME_END, &ASSUME, &TRAP,
    &ABS, &CTLZ, &CTTZ, &CTPOP, &BSWAP, &BITREVERSE, &FSHL, &FSHR, &SMIN, &SMAX, &UMIN, &UMAX,
    &SADD_SAT, &SSUB_SAT, &UADD_SAT, &USUB_SAT,
    &SADD_WITH_OVERFLOW, &SSUB_WITH_OVERFLOW, &SMUL_WITH_OVERFLOW,
    &UADD_WITH_OVERFLOW, &USUB_WITH_OVERFLOW, &UMUL_WITH_OVERFLOW,
    &FABS, &COPYSIGN, &SQRT, &FMA, &FMULADD, &FLOOR, &CEIL, &FTRUNC, &ROUND, &ROUNDEVEN, &RINT,
    &MINNUM, &MAXNUM, &MINIMUM, &MAXIMUM, &EXP, &EXP2, &LOG, &LOG2, &LOG10, &SIN, &COS, &POW,
];

static OPS: [&OpDef; MAIN_OPS.len() + other_intrinsics::OPS.len()] = {
    let mut all = [&FUNC; _];
    let (main, others) = all.split_at_mut(MAIN_OPS.len());
    main.copy_from_slice(MAIN_OPS);
    others.copy_from_slice(other_intrinsics::OPS);
    all
};

pub static DIALECT: Dialect = Dialect::new("llvm", "LLVM IR, with block arguments for phis.", &OPS)
    .attrs(attrs::DECLARED)
    .implements(&[
        &MakesConstants(|value, ty| Some(CONSTANT.with([]).attr("value", value).result(ty))),
        &Jump(&BR),
    ])
    .carrying_unknown();
