//! Integer and float arithmetic, comparisons and selection.

use super::attrs::{FASTMATH, OVERFLOW, flag};
use super::types::{FLOATS, INTEGERS, POINTERS, VALUE};
use crate::interfaces::Arithmetic;
use oxide_ir::{Constraint, Effects, Known, OpDef, Prop, PropKind, Slot, Traits, Type, ensure};

const RESULT: &[Slot] = &[Slot::same("res", "lhs")];
const EXACT: &[Prop] = &[flag("isExact", "exact")];

const fn integer(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("lhs", INTEGERS), Slot::same("rhs", "lhs")] })
        .results(RESULT)
        .format("%lhs, %rhs {} : type(%lhs)")
        .pure()
}

const fn wrapping(name: &'static str, summary: &'static str) -> OpDef {
    integer(name, summary).props(&[OVERFLOW]).format("%lhs, %rhs $overflowFlags {} : type(%lhs)")
}

const fn exact(name: &'static str, summary: &'static str) -> OpDef {
    integer(name, summary).props(EXACT).format("$isExact %lhs, %rhs {} : type(%lhs)")
}

const fn float(name: &'static str, summary: &'static str) -> OpDef {
    integer(name, summary)
        .operands(const { &[Slot::of("lhs", FLOATS), Slot::same("rhs", "lhs")] })
        .props(&[FASTMATH])
}

pub static ADD: OpDef = wrapping("llvm.add", "Adds integers.")
    .traits(Traits::COMMUTATIVE)
    .implements(&[&Arithmetic::Add]);
pub static SUB: OpDef = wrapping("llvm.sub", "Subtracts integers.").implements(&[&Arithmetic::Sub]);
pub static MUL: OpDef = wrapping("llvm.mul", "Multiplies integers.")
    .traits(Traits::COMMUTATIVE)
    .implements(&[&Arithmetic::Mul]);
pub static SDIV: OpDef = exact("llvm.sdiv", "Divides signed integers.")
    .effects(Effects::PARTIAL)
    .implements(&[&Arithmetic::DivS]);
pub static UDIV: OpDef = exact("llvm.udiv", "Divides unsigned integers.")
    .effects(Effects::PARTIAL)
    .implements(&[&Arithmetic::DivU]);
pub static SREM: OpDef = integer("llvm.srem", "The signed remainder.")
    .effects(Effects::PARTIAL)
    .implements(&[&Arithmetic::RemS]);
pub static UREM: OpDef = integer("llvm.urem", "The unsigned remainder.")
    .effects(Effects::PARTIAL)
    .implements(&[&Arithmetic::RemU]);
pub static AND: OpDef =
    integer("llvm.and", "Bitwise and.").traits(Traits::COMMUTATIVE).implements(&[&Arithmetic::And]);
pub static OR: OpDef = integer("llvm.or", "Bitwise or.")
    .props(&[flag("isDisjoint", "disjoint")])
    .format("$isDisjoint %lhs, %rhs {} : type(%lhs)")
    .traits(Traits::COMMUTATIVE)
    .implements(&[&Arithmetic::Or]);
pub static XOR: OpDef = integer("llvm.xor", "Bitwise exclusive or.")
    .traits(Traits::COMMUTATIVE)
    .implements(&[&Arithmetic::Xor]);
pub static SHL: OpDef = wrapping("llvm.shl", "Shifts left.").implements(&[&Arithmetic::Shl]);
pub static LSHR: OpDef =
    exact("llvm.lshr", "Shifts right, filling with zeros.").implements(&[&Arithmetic::ShrU]);
pub static ASHR: OpDef =
    exact("llvm.ashr", "Shifts right, filling with the sign.").implements(&[&Arithmetic::ShrS]);

pub static FADD: OpDef = float("llvm.fadd", "Adds floats.").implements(&[&Arithmetic::AddF]);
pub static FSUB: OpDef = float("llvm.fsub", "Subtracts floats.").implements(&[&Arithmetic::SubF]);
pub static FMUL: OpDef = float("llvm.fmul", "Multiplies floats.").implements(&[&Arithmetic::MulF]);
pub static FDIV: OpDef = float("llvm.fdiv", "Divides floats.").implements(&[&Arithmetic::DivF]);
pub static FREM: OpDef =
    float("llvm.frem", "The remainder of floats, as C's `fmod`.").implements(&[&Arithmetic::RemF]);

pub static FNEG: OpDef = OpDef::new("llvm.fneg", "Flips a float's sign.")
    .operands(&[Slot::of("operand", FLOATS)])
    .results(&[Slot::same("res", "operand")])
    .props(&[FASTMATH])
    .format("%operand {} : type(%operand)")
    .pure()
    .implements(&[&Arithmetic::NegF]);

const fn comparison(name: &'static str, summary: &'static str) -> OpDef {
    fn truths(op: &Known) -> Option<Type> {
        Some(op.ty("lhs")?.with_scalar(Type::i1()))
    }
    OpDef::new(name, summary)
        .results(const { &[Slot::derived("res", truths)] })
        .format("$predicate %lhs, %rhs {} : type(%lhs)")
        .pure()
}

const fn predicate(cases: &'static [&'static str]) -> Prop {
    Prop::required("predicate", PropKind::Enum { cases, width: 64, quoted: true })
}

const COMPARABLE: Constraint =
    Constraint::new("integers or pointers", |ty| (INTEGERS.accepts)(ty) || (POINTERS.accepts)(ty));

pub static ICMP: OpDef = comparison("llvm.icmp", "Compares integers or pointers.")
    .operands(&[Slot::of("lhs", COMPARABLE), Slot::same("rhs", "lhs")])
    .props(&[predicate(&["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"])])
    .implements(&[&Arithmetic::Compare]);

#[rustfmt::skip]
const FLOAT_PREDICATES: &[&str] = &[
    "_false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
    "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "_true",
];

pub static FCMP: OpDef = comparison("llvm.fcmp", "Compares floats.")
    .operands(&[Slot::of("lhs", FLOATS), Slot::same("rhs", "lhs")])
    .props(&[predicate(FLOAT_PREDICATES), FASTMATH])
    .implements(&[&Arithmetic::Compare]);

pub static SELECT: OpDef = OpDef::new("llvm.select", "Chooses one of two values.")
    .operands(&[
        Slot::of(
            "condition",
            Constraint::new("i1 or a vector of it", |ty| ty.scalar() == Type::i1()),
        ),
        Slot::of("trueValue", VALUE),
        Slot::same("falseValue", "trueValue"),
    ])
    .results(&[Slot::same("res", "trueValue")])
    .props(&[FASTMATH])
    .format("%condition, %trueValue, %falseValue {} : type(%condition), type(%trueValue)")
    .pure()
    .verify(|ir, op| {
        let condition = op.operand(ir, 0).ty(ir);
        ensure!(
            condition == Type::i1() || condition == op.result_type(ir, 0).with_scalar(Type::i1()),
            "needs one condition, or one for each element"
        );
        Ok(())
    })
    .implements(&[&Arithmetic::Select]);

pub static FREEZE: OpDef = OpDef::new("llvm.freeze", "Turns poison into some fixed value.")
    .operands(&[Slot::of("val", VALUE)])
    .results(&[Slot::same("res", "val")])
    .format("%val {} : type(%val)")
    .pure();
