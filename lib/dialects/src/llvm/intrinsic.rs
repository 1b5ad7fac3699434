//! LLVM's intrinsics that have ops. `llvm.intr.NAME` is the intrinsic `llvm.NAME`.

use super::attrs::{ARG_ATTRS, BUNDLE_SIZES, BUNDLE_TAGS, FASTMATH};
use super::call::{BUNDLES, verify_bundles};
use super::slots;
use super::types::{FLOATS, INTEGER, INTEGERS, POINTER};
use crate::interfaces::Arithmetic;
use oxide_ir::{Attr, Effects, Ir, Op, OpDef, Prop, PropKind, Slot, Traits, Type};

/// The property that stands for an intrinsic's last argument, where that must be a constant `i1`.
pub fn immediate_flag(def: &OpDef) -> Option<&'static str> {
    def.props.iter().find(|prop| matches!(prop.kind, PropKind::Bool)).map(|prop| prop.name)
}

const fn transfer(name: &'static str, summary: &'static str) -> OpDef {
    fn effects(ir: &Ir, op: Op) -> Effects {
        match op.attr(ir, "isVolatile").and_then(Attr::as_bool) {
            Some(false) => Effects::READ.and(Effects::WRITE).and(Effects::PARTIAL),
            _ => Effects::UNKNOWN.without(Effects::CONVERGENT),
        }
    }
    const OPERANDS: &[Slot] =
        &[Slot::of("dst", POINTER), Slot::of("src", POINTER), Slot::of("len", INTEGER)];
    OpDef::new(name, summary)
        .operands(OPERANDS)
        .props(const { &[Prop::required("isVolatile", PropKind::Bool), ARG_ATTRS] })
        .effects_by(effects)
        .implements(&[&slots::COPIES])
}

pub static MEMCPY: OpDef = transfer("llvm.intr.memcpy", "Copies bytes that do not overlap.");
pub static MEMMOVE: OpDef = transfer("llvm.intr.memmove", "Copies bytes that may overlap.");
pub static MEMSET: OpDef = transfer("llvm.intr.memset", "Fills memory with one byte.")
    .operands(&[Slot::of("dst", POINTER), Slot::fixed("val", Type::i8), Slot::of("len", INTEGER)])
    .implements(&[&slots::FILLS]);

const fn lifetime(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("ptr", POINTER)] })
        .format("%ptr {} : type(%ptr)")
        .effects(Effects::WRITE)
        .implements(&[&slots::MARKS_LIFETIME])
}

pub static LIFETIME_START: OpDef =
    lifetime("llvm.intr.lifetime.start", "Marks where a stack slot comes into use.");
pub static LIFETIME_END: OpDef =
    lifetime("llvm.intr.lifetime.end", "Marks where a stack slot goes out of use.");

pub static ASSUME: OpDef = OpDef::new("llvm.intr.assume", "Promises that a condition holds.")
    .operands(&[Slot::fixed("cond", Type::i1), BUNDLES])
    .props(&[BUNDLE_SIZES, BUNDLE_TAGS])
    .format("%cond bundles(%op_bundle_operands) : type(%cond) {}")
    .effects(Effects::OTHER.and(Effects::PARTIAL))
    .verify(verify_bundles);

pub static TRAP: OpDef =
    OpDef::new("llvm.intr.trap", "Stops the program.").format("{}").effects(Effects::OTHER);

const INTEGER_OPERANDS: &[Slot] =
    &[Slot::of("a", INTEGERS), Slot::same("b", "a"), Slot::same("c", "a")];
const FLOAT_OPERANDS: &[Slot] =
    &[Slot::of("a", FLOATS), Slot::same("b", "a"), Slot::same("c", "a")];

/// A function of `arity` integers of one type, giving that type.
pub(super) const fn integer(name: &'static str, arity: usize, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(INTEGER_OPERANDS.split_at(arity).0)
        .results(const { &[Slot::same("res", "a")] })
        .format(match arity {
            1 => "(%a) {} : signature(operands)",
            2 => "(%a, %b) {} : signature(operands)",
            _ => "(%a, %b, %c) {} : signature(operands)",
        })
        .pure()
}

const fn symmetric(name: &'static str, summary: &'static str) -> OpDef {
    integer(name, 2, summary).traits(Traits::COMMUTATIVE)
}

pub(super) const fn float(name: &'static str, arity: usize, summary: &'static str) -> OpDef {
    integer(name, arity, summary).operands(FLOAT_OPERANDS.split_at(arity).0).props(&[FASTMATH])
}

const fn flagged(name: &'static str, flag: &'static [Prop], summary: &'static str) -> OpDef {
    integer(name, 1, summary).props(flag).shape(oxide_ir::Shape::Generic)
}

const fn with_overflow(name: &'static str, summary: &'static str) -> OpDef {
    const RESULT: &[Slot] = &[Slot::derived("res", |op| {
        let ty = op.ty("a")?;
        Some(Type::structure([ty, ty.with_scalar(Type::i1())], false))
    })];
    integer(name, 2, summary).results(RESULT).shape(oxide_ir::Shape::Generic)
}

const ZERO_POISON: &[Prop] = &[Prop::required("is_zero_poison", PropKind::Bool)];
const MIN_POISON: &[Prop] = &[Prop::required("is_int_min_poison", PropKind::Bool)];

pub static ABS: OpDef = flagged("llvm.intr.abs", MIN_POISON, "An integer's absolute value.")
    .implements(&[&Arithmetic::Abs]);
pub static CTLZ: OpDef = flagged("llvm.intr.ctlz", ZERO_POISON, "Counts leading zeros.")
    .implements(&[&Arithmetic::LeadingZeros]);
pub static CTTZ: OpDef = flagged("llvm.intr.cttz", ZERO_POISON, "Counts trailing zeros.")
    .implements(&[&Arithmetic::TrailingZeros]);
pub static CTPOP: OpDef =
    integer("llvm.intr.ctpop", 1, "Counts ones.").implements(&[&Arithmetic::CountOnes]);
pub static BSWAP: OpDef = integer("llvm.intr.bswap", 1, "Reverses the bytes.");
pub static BITREVERSE: OpDef = integer("llvm.intr.bitreverse", 1, "Reverses the bits.");
pub static FSHL: OpDef = integer("llvm.intr.fshl", 3, "The top of `a` and `b` shifted left.");
pub static FSHR: OpDef = integer("llvm.intr.fshr", 3, "The bottom of `a` and `b` shifted right.");
pub static SMIN: OpDef =
    symmetric("llvm.intr.smin", "The lesser signed integer.").implements(&[&Arithmetic::MinS]);
pub static SMAX: OpDef =
    symmetric("llvm.intr.smax", "The greater signed integer.").implements(&[&Arithmetic::MaxS]);
pub static UMIN: OpDef =
    symmetric("llvm.intr.umin", "The lesser unsigned integer.").implements(&[&Arithmetic::MinU]);
pub static UMAX: OpDef =
    symmetric("llvm.intr.umax", "The greater unsigned integer.").implements(&[&Arithmetic::MaxU]);
pub static SADD_SAT: OpDef = symmetric("llvm.intr.sadd.sat", "Signed addition that saturates.")
    .implements(&[&Arithmetic::AddSatS]);
pub static UADD_SAT: OpDef = symmetric("llvm.intr.uadd.sat", "Unsigned addition that saturates.")
    .implements(&[&Arithmetic::AddSatU]);
pub static SSUB_SAT: OpDef = integer("llvm.intr.ssub.sat", 2, "Signed subtraction that saturates.")
    .implements(&[&Arithmetic::SubSatS]);
pub static USUB_SAT: OpDef = integer("llvm.intr.usub.sat", 2, "Subtraction that stops at zero.")
    .implements(&[&Arithmetic::SubSatU]);

pub static SADD_WITH_OVERFLOW: OpDef =
    with_overflow("llvm.intr.sadd.with.overflow", "A signed sum, and whether it wrapped.");
pub static SSUB_WITH_OVERFLOW: OpDef =
    with_overflow("llvm.intr.ssub.with.overflow", "A signed difference, and whether it wrapped.");
pub static SMUL_WITH_OVERFLOW: OpDef =
    with_overflow("llvm.intr.smul.with.overflow", "A signed product, and whether it wrapped.");
pub static UADD_WITH_OVERFLOW: OpDef =
    with_overflow("llvm.intr.uadd.with.overflow", "An unsigned sum, and whether it wrapped.");
pub static USUB_WITH_OVERFLOW: OpDef = with_overflow(
    "llvm.intr.usub.with.overflow",
    "An unsigned difference, and whether it wrapped.",
);
pub static UMUL_WITH_OVERFLOW: OpDef =
    with_overflow("llvm.intr.umul.with.overflow", "An unsigned product, and whether it wrapped.");

pub static FABS: OpDef =
    float("llvm.intr.fabs", 1, "A float's absolute value.").implements(&[&Arithmetic::AbsF]);
pub static COPYSIGN: OpDef = float("llvm.intr.copysign", 2, "`a` with the sign of `b`.")
    .implements(&[&Arithmetic::CopySign]);
pub static SQRT: OpDef = float("llvm.intr.sqrt", 1, "The square root.");
pub static FMA: OpDef =
    float("llvm.intr.fma", 3, "`a * b + c`, rounded once.").implements(&[&Arithmetic::Fma]);
pub static FMULADD: OpDef = float("llvm.intr.fmuladd", 3, "`a * b + c`, rounded once or twice.");
pub static FLOOR: OpDef =
    float("llvm.intr.floor", 1, "Rounds down.").implements(&[&Arithmetic::Floor]);
pub static CEIL: OpDef = float("llvm.intr.ceil", 1, "Rounds up.").implements(&[&Arithmetic::Ceil]);
pub static FTRUNC: OpDef =
    float("llvm.intr.trunc", 1, "Rounds towards zero.").implements(&[&Arithmetic::RoundToZero]);
pub static ROUND: OpDef = float("llvm.intr.round", 1, "Rounds, with halves away from zero.")
    .implements(&[&Arithmetic::Round]);
pub static ROUNDEVEN: OpDef = float("llvm.intr.roundeven", 1, "Rounds, with halves to even.");
pub static RINT: OpDef = float("llvm.intr.rint", 1, "Rounds in the current mode.");
pub static MINNUM: OpDef = float("llvm.intr.minnum", 2, "The lesser float, passing over NaN.")
    .implements(&[&Arithmetic::MinNum]);
pub static MAXNUM: OpDef = float("llvm.intr.maxnum", 2, "The greater float, passing over NaN.")
    .implements(&[&Arithmetic::MaxNum]);
pub static MINIMUM: OpDef =
    float("llvm.intr.minimum", 2, "The lesser float, or NaN.").implements(&[&Arithmetic::Minimum]);
pub static MAXIMUM: OpDef =
    float("llvm.intr.maximum", 2, "The greater float, or NaN.").implements(&[&Arithmetic::Maximum]);
pub static EXP: OpDef = float("llvm.intr.exp", 1, "e to a power.");
pub static EXP2: OpDef = float("llvm.intr.exp2", 1, "2 to a power.");
pub static LOG: OpDef = float("llvm.intr.log", 1, "The natural logarithm.");
pub static LOG2: OpDef = float("llvm.intr.log2", 1, "The logarithm to base 2.");
pub static LOG10: OpDef = float("llvm.intr.log10", 1, "The logarithm to base 10.");
pub static SIN: OpDef = float("llvm.intr.sin", 1, "The sine.");
pub static COS: OpDef = float("llvm.intr.cos", 1, "The cosine.");
pub static POW: OpDef = float("llvm.intr.pow", 2, "`a` to the power `b`.");
