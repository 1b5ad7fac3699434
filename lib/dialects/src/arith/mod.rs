//! The `arith` dialect: integer and float arithmetic, on scalars and elementwise on vectors.

mod flags;
mod fold;
mod patterns;
mod types;

pub(crate) use flags::FASTMATH;
pub use flags::flags;
pub(crate) use fold::{negation_of, opposite_predicate};
pub(crate) use types::{FLOATS, INTEGERS, bools_like, is_int_or_index, shapes_agree};

use crate::declare::ops;
use crate::interfaces::{Arithmetic, MakesConstants};
use flags::{CAST_FASTMATH, EXACT, FLOAT_PREDICATE, INT_PREDICATE, OVERFLOW, ROUNDING};
use oxide_ir::{
    Attr, Builder, Dialect, Effects, Ir, Op, OpDef, Prop, PropKind, Shape, Slot, Traits, Type,
    Value, ensure,
};
use types::{BIT_CASTABLE, BOOLS, INDEX_CASTABLE, SIZED_INTEGERS, compare_widths, verify_cast};

/// Builds an `arith.constant`.
pub fn constant(builder: &mut Builder, value: Attr) -> Value {
    CONSTANT.with([]).attr("value", value).value(builder)
}

/// Builds an `arith.constant` of type `index`.
pub fn index(builder: &mut Builder, value: i64) -> Value {
    constant(builder, Attr::int(Type::index(), value))
}

/// Builds an `arith.cmpi`, as in `compare(builder, "slt", a, b)`.
pub fn compare(builder: &mut Builder, predicate: &str, lhs: Value, rhs: Value) -> Value {
    CMPI.with([lhs, rhs]).case("predicate", predicate).value(builder)
}

/// The other dialects' folds give `arith` constants too.
pub(crate) const CONSTANTS: MakesConstants = MakesConstants(|value, ty| {
    (value.ty() == Some(ty)).then(|| CONSTANT.with([]).attr("value", value))
});

ops! {
    Dialect::new("arith", "Integer and float arithmetic, on scalars and on vectors.", OPS)
        .attrs(&[&flags::OVERFLOW_ATTR, &flags::FASTMATH_ATTR])
        .implements(&[&CONSTANTS, &patterns::PATTERNS]);

    CONSTANT = OpDef::new("arith.constant", "A number, or a vector of numbers.")
        .results(&[Slot::derived("result", |op| op.attr("value")?.ty())])
        .props(&[Prop::required("value", NUMBERS)])
        .traits(Traits::CONSTANT)
        .shape(Shape::Constant)
        .pure()
        .verify(verify_constant);

    ADDI = wrapping("arith.addi", "Adds, wrapping around.").traits(Traits::COMMUTATIVE)
        .implements(&[&Arithmetic::Add, &fold::ADD, &fold::JOIN_CONSTANTS]);
    SUBI = wrapping("arith.subi", "Subtracts, wrapping around.").implements(&[&Arithmetic::Sub, &fold::SUBTRACT]);
    MULI = wrapping("arith.muli", "Multiplies, wrapping around.").traits(Traits::COMMUTATIVE)
        .implements(&[&Arithmetic::Mul, &fold::JOIN_CONSTANTS]);
    DIVSI = exact("arith.divsi", "Divides signed integers, rounding toward zero.").effects(Effects::PARTIAL)
        .implements(&[&Arithmetic::DivS]);
    DIVUI = exact("arith.divui", "Divides unsigned integers, rounding down.").effects(Effects::PARTIAL)
        .implements(&[&Arithmetic::DivU]);
    REMSI = division("arith.remsi", "The remainder of `divsi`, with the dividend's sign.")
        .implements(&[&Arithmetic::RemS]);
    REMUI = division("arith.remui", "The remainder of `divui`.").implements(&[&Arithmetic::RemU]);
    CEILDIVSI = division("arith.ceildivsi", "Divides signed integers, rounding up.")
        .implements(&[&Arithmetic::CeilDivS]);
    CEILDIVUI = division("arith.ceildivui", "Divides unsigned integers, rounding up.")
        .implements(&[&Arithmetic::CeilDivU]);
    FLOORDIVSI = division("arith.floordivsi", "Divides signed integers, rounding down.")
        .implements(&[&Arithmetic::FloorDivS]);
    ANDI = symmetric("arith.andi", "Bitwise and.").implements(&[&Arithmetic::And, &fold::JOIN_CONSTANTS]);
    ORI = symmetric("arith.ori", "Bitwise or.").implements(&[&Arithmetic::Or, &fold::JOIN_CONSTANTS]);
    XORI = symmetric("arith.xori", "Bitwise exclusive or.").implements(&[&Arithmetic::Xor, &fold::XOR, &fold::NEGATE_COMPARISON]);
    SHLI = wrapping("arith.shli", "Shifts left; poison from the type's width on.")
        .implements(&[&Arithmetic::Shl]);
    SHRSI = exact("arith.shrsi", "Shifts right, copying the sign bit.").implements(&[&Arithmetic::ShrS]);
    SHRUI = exact("arith.shrui", "Shifts right, filling with zeros.").implements(&[&Arithmetic::ShrU]);
    MINSI = symmetric("arith.minsi", "The lesser signed integer.").implements(&[&Arithmetic::MinS, &fold::JOIN_CONSTANTS]);
    MINUI = symmetric("arith.minui", "The lesser unsigned integer.").implements(&[&Arithmetic::MinU, &fold::JOIN_CONSTANTS]);
    MAXSI = symmetric("arith.maxsi", "The greater signed integer.").implements(&[&Arithmetic::MaxS, &fold::JOIN_CONSTANTS]);
    MAXUI = symmetric("arith.maxui", "The greater unsigned integer.").implements(&[&Arithmetic::MaxU, &fold::JOIN_CONSTANTS]);

    ADDUI_EXTENDED = symmetric("arith.addui_extended", "Adds, and gives the carry too.")
        .results(&[Slot::same("sum", "lhs"), Slot::derived("overflow", |op| op.ty("lhs").map(bools_like))])
        .format("%lhs, %rhs {} : type(%lhs), type(%overflow)")
        .implements(&[&fold::ADD_WITH_CARRY]);
    MULSI_EXTENDED = full_product("arith.mulsi_extended", "Both halves of a signed product.")
        .implements(&[&fold::FULL_PRODUCT]);
    MULUI_EXTENDED = full_product("arith.mului_extended", "Both halves of an unsigned product.")
        .implements(&[&fold::FULL_PRODUCT]);

    ADDF = float_binary("arith.addf", "Adds floats.").traits(Traits::COMMUTATIVE)
        .implements(&[&Arithmetic::AddF, &fold::FLOAT_IDENTITY]);
    SUBF = float_binary("arith.subf", "Subtracts floats.").implements(&[&Arithmetic::SubF, &fold::FLOAT_IDENTITY]);
    MULF = float_binary("arith.mulf", "Multiplies floats.").traits(Traits::COMMUTATIVE)
        .implements(&[&Arithmetic::MulF, &fold::FLOAT_IDENTITY]);
    DIVF = float_binary("arith.divf", "Divides floats.").implements(&[&Arithmetic::DivF, &fold::FLOAT_IDENTITY]);
    REMF = float_binary("arith.remf", "The remainder of a division, with the dividend's sign.")
        .implements(&[&Arithmetic::RemF]);
    NEGF = float_unary("arith.negf", "Flips a float's sign.").implements(&[&Arithmetic::NegF]);
    MINIMUMF = float_binary("arith.minimumf", "The lesser float; NaN if either is.").traits(Traits::COMMUTATIVE)
        .implements(&[&Arithmetic::Minimum]);
    MAXIMUMF = float_binary("arith.maximumf", "The greater float; NaN if either is.").traits(Traits::COMMUTATIVE)
        .implements(&[&Arithmetic::Maximum]);
    MINNUMF = float_binary("arith.minnumf", "The lesser float, passing over a NaN.").traits(Traits::COMMUTATIVE)
        .implements(&[&Arithmetic::MinNum]);
    MAXNUMF = float_binary("arith.maxnumf", "The greater float, passing over a NaN.").traits(Traits::COMMUTATIVE)
        .implements(&[&Arithmetic::MaxNum]);

    CMPI = int_binary("arith.cmpi", "Compares integers.")
        .results(VERDICT)
        .props(&[INT_PREDICATE])
        .format("$predicate, %lhs, %rhs {} : type(%lhs)")
        .implements(&[&Arithmetic::Compare, &fold::CONSTANT_LAST]);
    CMPF = float_binary("arith.cmpf", "Compares floats; `u` predicates hold when either is NaN.")
        .results(VERDICT)
        .props(&[FLOAT_PREDICATE, FASTMATH])
        .format("$predicate, %lhs, %rhs $fastmath {} : type(%lhs)")
        .implements(&[&Arithmetic::Compare]);
    SELECT = OpDef::new("arith.select", "One of two values, or of each two elements.")
        .operands(&[Slot::of("condition", BOOLS), Slot::any("true_value"), Slot::same("false_value", "true_value")])
        .results(&[Slot::same("result", "true_value")])
        .format("%condition, %true_value, %false_value {} : mask(%condition) type(%true_value)")
        .pure()
        .verify(verify_select)
        .implements(&[&Arithmetic::Select, &fold::SIMPLIFY_CHOICE]);

    EXTSI = cast("arith.extsi", "Widens an integer, copying the sign bit.", FROM_INTEGERS, TO_INTEGERS).verify(widens)
        .implements(&[&Arithmetic::ResizeS, &fold::JOIN_CASTS]);
    EXTUI = cast("arith.extui", "Widens an integer with zeros.", FROM_INTEGERS, TO_INTEGERS).verify(widens)
        .implements(&[&Arithmetic::ResizeU, &fold::JOIN_CASTS]);
    TRUNCI = cast("arith.trunci", "Keeps an integer's low bits.", FROM_INTEGERS, TO_INTEGERS)
        .props(&[OVERFLOW])
        .format("%in $overflowFlags {} : type(%in) to type(%out)")
        .verify(narrows)
        .implements(&[&Arithmetic::ResizeU, &fold::JOIN_CASTS]);
    EXTF = cast("arith.extf", "Widens a float.", FROM_FLOATS, TO_FLOATS)
        .props(&[CAST_FASTMATH])
        .format("%in $fastmath {} : type(%in) to type(%out)")
        .verify(widens)
        .implements(&[&Arithmetic::ResizeF]);
    TRUNCF = cast("arith.truncf", "Rounds a float to a narrower type.", FROM_FLOATS, TO_FLOATS)
        .props(&[ROUNDING, CAST_FASTMATH])
        .format("%in $roundingmode $fastmath {} : type(%in) to type(%out)")
        .verify(narrows)
        .implements(&[&fold::TRUNCATE_FLOAT]);
    SITOFP = cast("arith.sitofp", "The float nearest to a signed integer.", FROM_INTEGERS, TO_FLOATS)
        .implements(&[&Arithmetic::SignedToFloat]);
    UITOFP = cast("arith.uitofp", "The float nearest to an unsigned integer.", FROM_INTEGERS, TO_FLOATS)
        .implements(&[&Arithmetic::UnsignedToFloat]);
    FPTOSI = cast("arith.fptosi", "Rounds toward zero to a signed integer; poison if it does not fit.", FROM_FLOATS, TO_INTEGERS)
        .implements(&[&Arithmetic::FloatToSigned]);
    FPTOUI = cast("arith.fptoui", "Rounds toward zero to an unsigned integer; poison if it does not fit.", FROM_FLOATS, TO_INTEGERS)
        .implements(&[&Arithmetic::FloatToUnsigned]);
    INDEX_CAST = index_cast("arith.index_cast", "Converts to or from `index`, keeping the sign.")
        .implements(&[&Arithmetic::ResizeS]);
    INDEX_CASTUI = index_cast("arith.index_castui", "Converts to or from `index`, widening with zeros.")
        .implements(&[&Arithmetic::ResizeU]);
    BITCAST = cast("arith.bitcast", "The same bits as another type.", &[Slot::of("in", BIT_CASTABLE)], &[Slot::of("out", BIT_CASTABLE)])
        .verify(|ir, op| verify_cast(ir, op, |from, to| compare_widths(from, to).is_eq()))
        .implements(&[&Arithmetic::Bitcast]);
}

const NUMBERS: PropKind =
    PropKind::Other("an integer, a float or dense elements", |value| value.ty().is_some());
const SAME_AS_LHS: &[Slot] = &[Slot::same("result", "lhs")];
const VERDICT: &[Slot] = &[Slot::derived("result", |op| op.ty("lhs").map(bools_like))];
const FROM_INTEGERS: &[Slot] = &[Slot::of("in", SIZED_INTEGERS)];
const TO_INTEGERS: &[Slot] = &[Slot::of("out", SIZED_INTEGERS)];
const FROM_FLOATS: &[Slot] = &[Slot::of("in", FLOATS)];
const TO_FLOATS: &[Slot] = &[Slot::of("out", FLOATS)];

type Text = &'static str;

const fn int_binary(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("lhs", INTEGERS), Slot::same("rhs", "lhs")] })
        .results(SAME_AS_LHS)
        .format("%lhs, %rhs {} : type(%lhs)")
        .pure()
}

const fn wrapping(name: Text, summary: Text) -> OpDef {
    int_binary(name, summary).props(&[OVERFLOW]).format("%lhs, %rhs $overflowFlags {} : type(%lhs)")
}

const fn exact(name: Text, summary: Text) -> OpDef {
    int_binary(name, summary).props(&[EXACT]).format("%lhs, %rhs $isExact {} : type(%lhs)")
}

const fn division(name: Text, summary: Text) -> OpDef {
    int_binary(name, summary).effects(Effects::PARTIAL)
}

const fn symmetric(name: Text, summary: Text) -> OpDef {
    int_binary(name, summary).traits(Traits::COMMUTATIVE)
}

const fn full_product(name: Text, summary: Text) -> OpDef {
    symmetric(name, summary)
        .results(const { &[Slot::same("low", "lhs"), Slot::same("high", "lhs")] })
}

pub(crate) const fn float_unary(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("operand", FLOATS)] })
        .results(const { &[Slot::same("result", "operand")] })
        .props(&[FASTMATH])
        .format("%operand $fastmath {} : type(%operand)")
        .pure()
}

pub(crate) const fn float_binary(name: Text, summary: Text) -> OpDef {
    float_unary(name, summary)
        .operands(const { &[Slot::of("lhs", FLOATS), Slot::same("rhs", "lhs")] })
        .results(SAME_AS_LHS)
        .format("%lhs, %rhs $fastmath {} : type(%lhs)")
}

const fn cast(name: Text, summary: Text, from: &'static [Slot], to: &'static [Slot]) -> OpDef {
    OpDef::new(name, summary)
        .operands(from)
        .results(to)
        .format("%in {} : type(%in) to type(%out)")
        .pure()
        .verify(|ir, op| verify_cast(ir, op, |_, _| true))
}

const fn index_cast(name: Text, summary: Text) -> OpDef {
    const FROM: &[Slot] = &[Slot::of("in", INDEX_CASTABLE)];
    const TO: &[Slot] = &[Slot::of("out", INDEX_CASTABLE)];
    cast(name, summary, FROM, TO)
        .verify(|ir, op| verify_cast(ir, op, |from, to| from.is_index() != to.is_index()))
}

fn widens(ir: &Ir, op: Op) -> Result<(), String> {
    verify_cast(ir, op, |from, to| compare_widths(from, to).is_lt())
}

fn narrows(ir: &Ir, op: Op) -> Result<(), String> {
    verify_cast(ir, op, |from, to| compare_widths(from, to).is_gt())
}

fn verify_constant(ir: &Ir, op: Op) -> Result<(), String> {
    let ty = op.result_type(ir, 0);
    ensure!(ty.int_width().is_none() || ty.is_signless(), "integer return type must be signless");
    Ok(())
}

fn verify_select(ir: &Ir, op: Op) -> Result<(), String> {
    let (condition, wanted) = (op.operand(ir, 0).ty(ir), bools_like(op.result_type(ir, 0)));
    ensure!(
        condition == Type::i1() || condition == wanted,
        "expected condition type to have the same shape as the result type, expected '{wanted}', but got '{condition}'"
    );
    Ok(())
}
