//! Intrinsics that have ops because MLIR's tools write them so.
//!
//! Oxide's own front ends and importer write `llvm.call_intrinsic` for these, which is the one form
//! that the passes after `llvm-opt` look for.

use super::attrs::{ARG_ATTRS, FASTMATH};
use super::intrinsic::{float, integer};
use super::types::{FLOATS, INTEGER, INTEGERS, POINTER, POINTERS, VALUE, VECTOR};
use oxide_ir::{AttrKind, Effects, OpDef, Prop, PropKind, Shape, Slot, Type};

/// For such an op: the call that it is in LLVM IR.
#[doc(hidden)]
pub struct IntrinsicCall {
    /// Without `llvm.`, and empty if it is the op's own.
    pub name: &'static str,
    /// A digit for each operand, and a letter for each property: `a` is the first.
    pub arguments: &'static str,
    /// The types that end its name: a digit for an argument's, `r` for the result's, and `f` for
    /// those of the result's fields.
    pub overloads: &'static str,
}

/// For an op that only informs a debugger or an optimiser, and that export leaves out.
#[doc(hidden)]
pub struct Annotation;

macro_rules! calls {
    ($($def:expr => $($name:literal)? ($arguments:literal, $overloads:literal);)* ; $($other:expr;)*) => {
        pub(super) const OPS: &[&OpDef] = &[
            $({
                static OP: OpDef = $def.implements(&[&IntrinsicCall {
                    name: concat!($($name)?), arguments: $arguments, overloads: $overloads,
                }]);
                &OP
            },)*
            $({ static OP: OpDef = $other; &OP },)*
        ];
    };
}

const ONE_POINTER: &[Slot] = &[Slot::of("ptr", POINTER)];
const AN_INTEGER: &[Slot] = &[Slot::of("res", INTEGERS)];
const A_VALUE: &[Slot] = &[Slot::of("res", VALUE)];
const A_POINTER: &[Slot] = &[Slot::of("res", POINTER)];
const VOLATILE: Prop = Prop::required("isVolatile", PropKind::Bool);
const LENGTH: Prop =
    Prop::required("len", PropKind::Other("an integer", |it| it.as_int().is_some()));
const SIZE: &[Prop] = &[Prop::required("size", PropKind::Int(64))];
const ALIGNMENT: &[Prop] = &[Prop::optional("alignment", PropKind::Int(32))];
const SCALED: &[Slot] = &[Slot::of("a", FLOATS), Slot::of("b", INTEGERS)];
const EXPECTED: &[Slot] = &[Slot::of("a", INTEGER), Slot::same("b", "a")];
const DESCRIPTION: PropKind = PropKind::Other("an attribute of the llvm dialect", |it| {
    matches!(it.kind(), AttrKind::Opaque { .. })
});
const VARIABLE: &[Prop] =
    &[Prop::required("varInfo", DESCRIPTION), Prop::optional("locationExpr", DESCRIPTION)];

const fn on_pointer(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(ONE_POINTER)
        .format("%ptr {} : type(%ptr)")
        .effects(Effects::UNKNOWN.without(Effects::CONVERGENT))
}

const fn rounding(name: &'static str, summary: &'static str) -> OpDef {
    float(name, 1, summary).props(&[]).results(AN_INTEGER)
}

const fn reduction(name: &'static str, summary: &'static str) -> OpDef {
    const ELEMENT: &[Slot] = &[Slot::derived("res", |op| op.ty("a")?.element())];
    OpDef::new(name, summary).operands(const { &[Slot::of("a", VECTOR)] }).results(ELEMENT).pure()
}

const fn float_reduction(name: &'static str, summary: &'static str) -> OpDef {
    reduction(name, summary).props(&[FASTMATH]).format("(%a) {} : signature(operands)")
}

const fn ordered_reduction(name: &'static str, summary: &'static str) -> OpDef {
    const OPERANDS: &[Slot] = &[Slot::of("start_value", FLOATS), Slot::of("a", VECTOR)];
    reduction(name, summary).operands(OPERANDS).props(&[FASTMATH])
}

const fn masked_read(name: &'static str, summary: &'static str) -> OpDef {
    const OPERANDS: &[Slot] =
        &[Slot::of("data", POINTERS), Slot::of("mask", VECTOR), Slot::of("pass_thru", VECTOR)];
    OpDef::new(name, summary)
        .operands(OPERANDS)
        .results(const { &[Slot::same("res", "pass_thru")] })
        .props(ALIGNMENT)
        .format("%data, %mask, %pass_thru {} : signature(operands)")
        .effects(Effects::READ.and(Effects::PARTIAL))
}

const fn masked_write(name: &'static str, summary: &'static str) -> OpDef {
    const OPERANDS: &[Slot] =
        &[Slot::of("value", VECTOR), Slot::of("data", POINTERS), Slot::of("mask", VECTOR)];
    OpDef::new(name, summary)
        .operands(OPERANDS)
        .props(ALIGNMENT)
        .format("%value, %data, %mask {} : type(%value), type(%mask) into type(%data)")
        .effects(Effects::WRITE.and(Effects::PARTIAL))
}

const fn annotation(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("value", VALUE)] })
        .props(VARIABLE)
        .format("$varInfo $locationExpr = %value : type(%value) {}")
        .pure()
        .implements(&[&Annotation])
}

calls! {
    OpDef::new("llvm.intr.stacksave", "The stack's extent.").results(A_POINTER).format("{} : type(%res)").effects(Effects::OTHER) => ("", "r");
    on_pointer("llvm.intr.stackrestore", "Frees the stack slots made since a `stacksave`.") => ("0", "0");
    on_pointer("llvm.intr.vastart", "Starts a list of variadic arguments.") => "va_start" ("0", "0");
    on_pointer("llvm.intr.vaend", "Ends such a list.") => "va_end" ("0", "0");
    on_pointer("llvm.intr.vacopy", "Copies such a list.")
        .operands(&[Slot::of("dest", POINTER), Slot::of("src", POINTER)])
        .format("%src to %dest {} : type(%dest), type(%src)") => "va_copy" ("01", "0");
    OpDef::new("llvm.intr.eh.typeid.for", "The number that `llvm.landingpad` gives for a type.")
        .operands(ONE_POINTER).results(&[Slot::fixed("res", Type::i32)]).format("%ptr {} : signature(operands)").pure() => ("0", "0");
    OpDef::new("llvm.intr.threadlocal.address", "This thread's copy of a global.")
        .operands(ONE_POINTER).results(A_POINTER).effects(Effects::READ) => ("0", "0");
    on_pointer("llvm.intr.prefetch", "Asks for memory ahead of its use.").shape(Shape::Generic).props(&[
        Prop::required("rw", PropKind::Int(32)), Prop::required("hint", PropKind::Int(32)), Prop::required("cache", PropKind::Int(32)),
    ]) => ("0abc", "0");
    on_pointer("llvm.intr.invariant.start", "Promises that memory stays as it is.")
        .props(SIZE).results(&[Slot::fixed("res", Type::ptr)]).format("$size, %ptr {} : type(%ptr)") => ("a0", "1");
    on_pointer("llvm.intr.invariant.end", "Ends that promise.")
        .operands(&[Slot::fixed("start", Type::ptr), Slot::of("ptr", POINTER)]).props(SIZE).format("%start, $size, %ptr {} : type(%ptr)") => ("0a1", "2");
    on_pointer("llvm.intr.launder.invariant.group", "A pointer that starts a new invariant group.").results(&[Slot::same("res", "ptr")]) => ("0", "0");
    on_pointer("llvm.intr.strip.invariant.group", "A pointer that is in no invariant group.").results(&[Slot::same("res", "ptr")]).pure() => ("0", "0");
    on_pointer("llvm.intr.memcpy.inline", "A `memcpy` that never becomes a call.").shape(Shape::Generic)
        .operands(&[Slot::of("dst", POINTER), Slot::of("src", POINTER)]).props(&[LENGTH, VOLATILE, ARG_ATTRS]) => ("01ab", "012");
    on_pointer("llvm.intr.memset.inline", "A `memset` that never becomes a call.").shape(Shape::Generic)
        .operands(&[Slot::of("dst", POINTER), Slot::fixed("val", Type::i8)]).props(&[LENGTH, VOLATILE, ARG_ATTRS]) => ("01ab", "02");
    OpDef::new("llvm.intr.ptrmask", "A pointer with some of its bits cleared.")
        .operands(&[Slot::of("ptr", POINTERS), Slot::of("mask", INTEGERS)]).results(&[Slot::same("res", "ptr")])
        .format("%ptr, %mask {} : signature(operands)").pure() => ("01", "01");
    OpDef::new("llvm.intr.debugtrap", "Stops in a debugger.").format("{}").effects(Effects::OTHER) => ("", "");
    OpDef::new("llvm.intr.ubsantrap", "Stops the program for a sanitiser.")
        .props(&[Prop::required("failureKind", PropKind::Int(8))]).format("<prop_dict($failureKind)> {}").effects(Effects::OTHER) => ("a", "");
    integer("llvm.intr.expect", 2, "`a`, which is most often `b`.").operands(EXPECTED).format("%a, %b {} : type(%a)") => ("01", "0");
    integer("llvm.intr.expect.with.probability", 2, "`a`, which is `b` this often.").operands(EXPECTED)
        .props(&[Prop::required("prob", PropKind::Other("an f64", |it| it.ty() == Some(Type::f64())))])
        .format("%a, %b, $prob {} : type(%a)") => ("01a", "0");
    OpDef::new("llvm.intr.is.constant", "Whether the optimiser knows a value.")
        .operands(&[Slot::of("a", VALUE)]).results(&[Slot::fixed("res", Type::i1)]).pure() => ("0", "0");
    rounding("llvm.intr.is.fpclass", "Whether a float is of the classes in a mask.").shape(Shape::Generic)
        .props(&[Prop::required("bit", PropKind::Int(32))]) => ("0a", "0");

    float("llvm.intr.tan", 1, "The tangent.") => ("0", "0");
    float("llvm.intr.asin", 1, "The inverse sine.") => ("0", "0");
    float("llvm.intr.acos", 1, "The inverse cosine.") => ("0", "0");
    float("llvm.intr.atan", 1, "The inverse tangent.") => ("0", "0");
    float("llvm.intr.atan2", 2, "The angle of the point (`b`, `a`).") => ("01", "0");
    float("llvm.intr.sinh", 1, "The hyperbolic sine.") => ("0", "0");
    float("llvm.intr.cosh", 1, "The hyperbolic cosine.") => ("0", "0");
    float("llvm.intr.tanh", 1, "The hyperbolic tangent.") => ("0", "0");
    float("llvm.intr.exp10", 1, "10 to a power.") => ("0", "0");
    float("llvm.intr.nearbyint", 1, "Rounds in the current mode, and raises no flag.") => ("0", "0");
    float("llvm.intr.powi", 2, "`a` to the integer power `b`.").operands(SCALED) => ("01", "01");
    float("llvm.intr.ldexp", 2, "`a` times 2 to the power `b`.").operands(SCALED) => ("01", "01");
    float("llvm.intr.frexp", 1, "A float's fraction and exponent.").results(A_VALUE) => ("0", "f");
    float("llvm.intr.sincos", 1, "The sine and the cosine.").results(A_VALUE) => ("0", "0");
    rounding("llvm.intr.lround", "The nearest `long`, with halves away from zero.") => ("0", "r0");
    rounding("llvm.intr.llround", "The nearest `long long`, with halves away from zero.") => ("0", "r0");
    rounding("llvm.intr.lrint", "A `long`, rounded in the current mode.") => ("0", "r0");
    rounding("llvm.intr.llrint", "A `long long`, rounded in the current mode.") => ("0", "r0");
    integer("llvm.intr.scmp", 2, "-1, 0 or 1, as signed integers compare.").results(AN_INTEGER) => ("01", "r0");
    integer("llvm.intr.ucmp", 2, "-1, 0 or 1, as unsigned integers compare.").results(AN_INTEGER) => ("01", "r0");
    integer("llvm.intr.sshl.sat", 2, "A signed left shift that saturates.") => ("01", "0");
    integer("llvm.intr.ushl.sat", 2, "An unsigned left shift that saturates.") => ("01", "0");

    reduction("llvm.intr.vector.reduce.add", "The sum of the lanes.") => ("0", "0");
    reduction("llvm.intr.vector.reduce.mul", "The product of the lanes.") => ("0", "0");
    reduction("llvm.intr.vector.reduce.and", "The bits that all lanes have.") => ("0", "0");
    reduction("llvm.intr.vector.reduce.or", "The bits that any lane has.") => ("0", "0");
    reduction("llvm.intr.vector.reduce.xor", "The bits that an odd number of lanes have.") => ("0", "0");
    reduction("llvm.intr.vector.reduce.smax", "The greatest signed lane.") => ("0", "0");
    reduction("llvm.intr.vector.reduce.smin", "The least signed lane.") => ("0", "0");
    reduction("llvm.intr.vector.reduce.umax", "The greatest unsigned lane.") => ("0", "0");
    reduction("llvm.intr.vector.reduce.umin", "The least unsigned lane.") => ("0", "0");
    float_reduction("llvm.intr.vector.reduce.fmax", "The greatest lane, passing over NaN.") => ("0", "0");
    float_reduction("llvm.intr.vector.reduce.fmin", "The least lane, passing over NaN.") => ("0", "0");
    float_reduction("llvm.intr.vector.reduce.fmaximum", "The greatest lane, or NaN.") => ("0", "0");
    float_reduction("llvm.intr.vector.reduce.fminimum", "The least lane, or NaN.") => ("0", "0");
    ordered_reduction("llvm.intr.vector.reduce.fadd", "A float plus each lane in turn.") => ("01", "1");
    ordered_reduction("llvm.intr.vector.reduce.fmul", "A float times each lane in turn.") => ("01", "1");
    masked_read("llvm.intr.masked.load", "Reads the lanes in a mask.") => ("012", "r0");
    masked_read("llvm.intr.masked.gather", "Reads the lanes in a mask, each from its own address.") => ("012", "r0");
    masked_write("llvm.intr.masked.store", "Writes the lanes in a mask.") => ("012", "01");
    masked_write("llvm.intr.masked.scatter", "Writes the lanes in a mask, each to its own address.") => ("012", "01");
    ;
    annotation("llvm.intr.dbg.value", "Tells a debugger a variable's value.");
    annotation("llvm.intr.dbg.declare", "Tells a debugger a variable's address.");
    annotation("llvm.intr.dbg.label", "Tells a debugger where a label is.")
        .operands(&[]).props(&[Prop::required("label", DESCRIPTION)]).format("$label {}");
    annotation("llvm.intr.experimental.noalias.scope.decl", "Marks where an alias scope begins.")
        .operands(&[]).props(&[Prop::required("scope", DESCRIPTION)]).format("$scope {}");
}
