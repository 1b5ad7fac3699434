//! The functions that LLVM calls to round to `bf16` on a processor that cannot.
//!
//! Many C libraries lack them, so a module that computes in `bf16` brings weak ones of its own.

use super::Lowerer;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Builder, OpDef, Type, Value};

/// Defines what an op that gives a `bf16` may call, given the type of its first operand.
pub(super) fn define_rounding(lower: &mut Lowerer, from: Type) {
    define(lower, "__truncsfbf2", Type::f32(), |b, float| {
        let bits = cast(b, &llvm::BITCAST, float, Type::i32());
        round(b, bits)
    });
    if from == Type::f64() {
        define(lower, "__truncdfbf2", from, |b, double| {
            let bits = round_to_odd(b, double);
            round(b, bits)
        });
    }
}

fn define(lower: &mut Lowerer, name: &str, from: Type, body: fn(&mut Builder, Value) -> Value) {
    lower.add_global(name, |b| {
        let ty = build::function_type([from], Some(Type::bf16()));
        let function = build::function(name, ty).case("linkage", "weak").build(b);
        let entry = function.region(b.ir, 0).add_block(b.ir, &[from]);
        let argument = entry.argument(b.ir, 0);
        b.set_at_end(entry);
        llvm::RETURN.with([body(b, argument)]).build(b);
        function
    });
}

/// The `bf16` nearest to the `f32` with these bits, ties to even. A NaN stays one.
fn round(b: &mut Builder, bits: Value) -> Value {
    let high = by_number(b, &llvm::LSHR, bits, 16);
    let is_odd = by_number(b, &llvm::AND, high, 1);
    let half = by_number(b, &llvm::ADD, is_odd, 0x7FFF);
    let rounded = llvm::ADD.with([bits, half]).value(b);
    let quiet = by_number(b, &llvm::OR, bits, 1 << 22);
    let float = cast(b, &llvm::BITCAST, bits, Type::f32());
    let is_nan = compare(b, "uno", [float; 2]);
    let chosen = llvm::SELECT.with([is_nan, quiet, rounded]).value(b);
    let high = by_number(b, &llvm::LSHR, chosen, 16);
    let short = cast(b, &llvm::TRUNC, high, Type::i16());
    cast(b, &llvm::BITCAST, short, Type::bf16())
}

/// The bits of an `f32` that is cut toward zero, and odd unless exact, so that rounding again is right.
fn round_to_odd(b: &mut Builder, double: Value) -> Value {
    let float = cast(b, &llvm::FPTRUNC, double, Type::f32());
    let widened = cast(b, &llvm::FPEXT, float, Type::f64());
    let sizes = [widened, double].map(|value| llvm::FABS.with([value]).value(b));
    let [is_above, is_inexact] = ["ogt", "one"].map(|predicate| {
        let holds = compare(b, predicate, sizes);
        cast(b, &llvm::ZEXT, holds, Type::i32())
    });
    let bits = cast(b, &llvm::BITCAST, float, Type::i32());
    let cut = llvm::SUB.with([bits, is_above]).value(b);
    llvm::OR.with([cut, is_inexact]).value(b)
}

fn compare(b: &mut Builder, predicate: &str, floats: [Value; 2]) -> Value {
    llvm::FCMP.with(floats).case("predicate", predicate).value(b)
}

fn cast(b: &mut Builder, def: &'static OpDef, value: Value, ty: Type) -> Value {
    def.with([value]).result(ty).value(b)
}

fn by_number(b: &mut Builder, def: &'static OpDef, value: Value, number: i32) -> Value {
    def.with([value, build::int(b, Type::i32(), number)]).value(b)
}
