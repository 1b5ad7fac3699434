//! How the dialect's ops simplify. An operand's type says which of the shared operations applies.

use super::layout::{Layout, Pointer, is_signed};
use super::{
    ADD, AND, CAST, CONSTRUCT_ARRAY, CONSTRUCT_ENUM, CONSTRUCT_STRUCT, CONSTRUCT_UNION, DIV, EQ,
    EXTRACT_FIELD, GE, GT, Intrinsic, LE, LT, MUL, NE, NEG, OR, REF, REM, SHL, SHR, SUB, TRANSMUTE,
    XOR, count,
};
use crate::interfaces::{Arithmetic, Folded, compare};
use oxide_ir::{Attr, Builder, Ir, Op, OpDef, Type};

type Constants<'a> = &'a [Option<Attr>];

/// The one of three things that is for unsigned integers, signed ones or floats.
fn by_type<T: Copy>(ty: Type, choices: [T; 3]) -> T {
    choices[if ty.is_float() { 2 } else { usize::from(is_signed(ty)) }]
}

/// The row of `table` for `op`.
fn choices<T: Copy>(ir: &Ir, op: Op, table: &[(&OpDef, [T; 3])]) -> Option<[T; 3]> {
    let def = op.def(ir);
    table.iter().find(|row| row.0 == def).map(|row| row.1)
}

pub(super) fn arithmetic(ir: &Ir, op: Op, constants: Constants) -> Option<Folded> {
    use Arithmetic::*;
    static OPERATIONS: [(&OpDef, [Arithmetic; 3]); 11] = [
        (&ADD, [Add, Add, AddF]),
        (&SUB, [Sub, Sub, SubF]),
        (&MUL, [Mul, Mul, MulF]),
        (&DIV, [DivU, DivS, DivF]),
        (&REM, [RemU, RemS, RemF]),
        (&NEG, [Neg, Neg, NegF]),
        (&AND, [And; 3]),
        (&OR, [Or; 3]),
        (&XOR, [Xor; 3]),
        (&SHL, [Shl; 3]),
        (&SHR, [ShrU, ShrS, ShrS]),
    ];
    by_type(op.result_type(ir, 0), choices(ir, op, &OPERATIONS)?).fold(ir, op, constants)
}

pub(super) fn comparison(ir: &Ir, op: Op, constants: Constants) -> Option<Folded> {
    static PREDICATES: [(&OpDef, [&str; 3]); 6] = [
        (&EQ, ["eq", "eq", "oeq"]),
        (&NE, ["ne", "ne", "une"]),
        (&LT, ["ult", "slt", "olt"]),
        (&LE, ["ule", "sle", "ole"]),
        (&GT, ["ugt", "sgt", "ogt"]),
        (&GE, ["uge", "sge", "oge"]),
    ];
    let (lhs, rhs) = (constants[0]?, constants[1]?);
    compare(by_type(lhs.ty()?, choices(ir, op, &PREDICATES)?), lhs, rhs).map(Folded::from)
}

pub(super) fn intrinsic(ir: &Ir, op: Op, constants: Constants) -> Option<Folded> {
    let intrinsic = Intrinsic::named(op.attr(ir, "name")?.as_str()?)?;
    intrinsic.arithmetic(op.operand(ir, 0).ty(ir))?.fold(ir, op, constants)
}

/// Folds a `mir.cast` or a `mir.ref`.
pub(super) fn cast(ir: &Ir, op: Op, constants: Constants) -> Option<Folded> {
    use Arithmetic::*;
    let (value, to) = (op.operand(ir, 0), op.result_type(ir, 0));
    let from = value.ty(ir);
    if from == to {
        return Some(value.into());
    }
    if let Some(constant) = constants[0] {
        let to_integer = by_type(
            from,
            [ResizeU, ResizeS, by_type(to, [FloatToUnsigned, FloatToSigned, ResizeF])],
        );
        let to_float = by_type(from, [UnsignedToFloat, SignedToFloat, ResizeF]);
        return if to.is_float() { to_float } else { to_integer }
            .apply(&[constant], to)
            .map(Folded::from);
    }
    let space = |ty| Some(Pointer::of(ty)?.space);
    let loses_nothing = space(from).is_some() && space(from) == space(to)
        || from.int_width().zip(to.int_width()).is_some_and(|(middle, ends)| middle >= ends);
    let inner =
        value.op().filter(|inner| inner.is(ir, &CAST) || inner.is(ir, &REF))?.operand(ir, 0);
    (loses_nothing && inner.ty(ir) == to).then_some(inner.into())
}

pub(super) fn transmute(ir: &Ir, op: Op, constants: Constants) -> Option<Folded> {
    let (value, to) = (op.operand(ir, 0), op.result_type(ir, 0));
    if let Some(constant) =
        constants[0].and_then(|constant| Arithmetic::Bitcast.apply(&[constant], to))
    {
        return Some(constant.into());
    }
    // The way there and back can only have lost bytes, so the first value will do.
    let before =
        value.op().filter(|inner| inner.is(ir, &TRANSMUTE)).map(|inner| inner.operand(ir, 0));
    [Some(value), before].into_iter().flatten().find(|value| value.ty(ir) == to).map(Folded::from)
}

pub(super) fn offset(ir: &Ir, op: Op, constants: Constants) -> Option<Folded> {
    (constants[1]?.as_i64()? == 0).then(|| op.operand(ir, 0).into())
}

pub(super) fn extract_field(ir: &Ir, op: Op, _: Constants) -> Option<Folded> {
    let (maker, index) = (op.operand(ir, 0).op()?, count(ir, op, "index")?);
    let agrees = |name| maker.attr(ir, name) == op.attr(ir, name);
    let is_listed = maker.is(ir, &CONSTRUCT_STRUCT)
        || maker.is(ir, &CONSTRUCT_ARRAY)
        || maker.is(ir, &CONSTRUCT_ENUM) && agrees("variant");
    let position = if maker.is(ir, &CONSTRUCT_UNION) {
        agrees("index").then_some(0)
    } else {
        is_listed.then_some(index)
    };
    Some(maker.operand(ir, position?).into())
}

/// A record or an array made of all the fields of another is that other.
pub(super) fn construction(ir: &Ir, op: Op, _: Constants) -> Option<Folded> {
    if op.is(ir, &CONSTRUCT_ENUM) || op.is(ir, &CONSTRUCT_UNION) {
        return None;
    }
    let mut sources = op.operands(ir).into_iter().enumerate().map(|(index, field)| {
        let extract = field.op().filter(|extract| extract.is(ir, &EXTRACT_FIELD))?;
        (count(ir, extract, "index") == Some(index)).then(|| extract.operand(ir, 0))
    });
    let whole = sources.next()??;
    (whole.ty(ir) == op.result_type(ir, 0) && sources.all(|other| other == Some(whole)))
        .then_some(whole.into())
}

pub(super) fn discriminant(ir: &Ir, op: Op, _: Constants) -> Option<Folded> {
    let maker = op.operand(ir, 0).op().filter(|maker| maker.is(ir, &CONSTRUCT_ENUM))?;
    let variants = &Layout::of(maker.result_type(ir, 0))?.as_enum()?.variants;
    let discriminant = variants[count(ir, maker, "variant")?].discriminant.clone();
    Some(Attr::int(op.result_type(ir, 0), discriminant).into())
}

pub(super) fn erase_if_true(builder: &mut Builder, op: Op) -> bool {
    let holds = op.operand(builder.ir, 0).constant(builder.ir) == Some(Attr::bool(true));
    if holds {
        op.erase(builder.ir);
    }
    holds
}
