//! Rewrites of two or more `arith` ops into fewer, which `canonicalize` tries after an op's own.

mod choices;
mod floats;
mod integers;

use super::*;
use crate::declare::patterns;
use crate::interfaces::{Rewrites, constant_of};
use oxide_ir::{BigInt, Dense};

pub(super) const PATTERNS: Rewrites = patterns! {
    integers::join_offsets => ADDI, SUBI;
    integers::add_negation => ADDI;
    integers::subtract_minuend => SUBI;
    integers::divide_product => DIVSI, DIVUI;
    integers::absorb => ANDI, ORI;
    integers::narrow_bitwise => ANDI, ORI, XORI;
    integers::extreme_bound => MINSI, MAXSI;
    integers::simplify_extended => ADDUI_EXTENDED, MULSI_EXTENDED, MULUI_EXTENDED;
    integers::high_half => TRUNCI;
    integers::join_resizes => INDEX_CAST, INDEX_CASTUI, EXTSI, EXTUI, TRUNCI;
    integers::join_bitcasts => BITCAST;
    choices::compare_narrow => CMPI;
    choices::compare_as_integer => CMPF;
    choices::choose_by_equality => SELECT;
    choices::choose_bit => SELECT;
    floats::neutral_bound => MINIMUMF, MAXIMUMF, MINNUMF, MAXNUMF;
    floats::cancel_signs => MULF, DIVF;
    floats::multiply_by_zero => MULF;
    floats::skip_exact_cast => EXTF, TRUNCF, SITOFP, UITOFP;
};

/// The op that gave `value`, if it is one of `defs`.
fn made_by(ir: &Ir, value: Value, defs: &[&OpDef]) -> Option<Op> {
    value.op().filter(|op| defs.contains(&op.def(ir)))
}

/// The number that `value` is, or that fills it.
fn number_of(ir: &Ir, value: Value) -> Option<Attr> {
    fold::uniform(constant_of(ir, value)?)
}

/// As a signed number, so true is -1.
fn is_integer(ir: &Ir, value: Value, wanted: i64) -> bool {
    number_of(ir, value).and_then(Attr::as_i64) == Some(wanted)
}

fn width(ir: &Ir, value: Value) -> Option<u32> {
    value.ty(ir).scalar().bit_width()
}

/// Builds an integer constant of a scalar or vector type.
fn integer(b: &mut Builder, ty: Type, number: impl Into<BigInt>) -> Option<Value> {
    let number = ty.scalar().bit_width().map(|_| Attr::int(ty.scalar(), number))?;
    let value =
        if ty.scalar() == ty { number } else { Dense::from_numbers(ty, [number]).ok()?.into() };
    Some(constant(b, value))
}

fn replace(b: &mut Builder, op: Op, value: Value) -> Option<()> {
    op.replace(b.ir, &[value]);
    Some(())
}

/// Replaces `op` with a `def` that has the same result type.
fn replace_with<const N: usize>(
    b: &mut Builder,
    op: Op,
    def: &'static OpDef,
    operands: [Value; N],
) -> Option<()> {
    let new = def.with(operands).result(op.result_type(b.ir, 0)).value(b);
    replace(b, op, new)
}
