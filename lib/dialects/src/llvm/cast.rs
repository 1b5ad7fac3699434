//! Conversions between LLVM's types.

use super::Verdict;
use super::attrs::{DEREFERENCEABLE, OVERFLOW, flag};
use super::types::{FLOATS, INTEGERS, POINTERS, VALUE, lanes};
use crate::interfaces::{Arithmetic, Fold, Folded};
use oxide_ir::{Attr, Ir, Op, OpDef, Prop, Slot, Type, ensure};

macro_rules! cast {
    ($name:literal, $from:ident to $to:ident, $summary:literal) => {
        OpDef::new($name, $summary)
            .operands(&[Slot::of("arg", $from)])
            .results(&[Slot::of("res", $to)])
            .format("%arg {} : type(%arg) to type(%res)")
            .pure()
            .verify(|ir, op| scalars(ir, op).map(drop))
    };
}

const NON_NEGATIVE: &[Prop] = &[flag("nonNeg", "nneg")];
const NON_NEGATIVE_FORMAT: &str = "$nonNeg %arg {} : type(%arg) to type(%res)";

pub static TRUNC: OpDef = cast!("llvm.trunc", INTEGERS to INTEGERS, "Drops high bits.")
    .props(&[OVERFLOW])
    .format("%arg $overflowFlags {} : type(%arg) to type(%res)")
    .implements(&[&Arithmetic::ResizeU]);
pub static ZEXT: OpDef = cast!("llvm.zext", INTEGERS to INTEGERS, "Widens with zeros.")
    .props(NON_NEGATIVE)
    .format(NON_NEGATIVE_FORMAT)
    .verify(widens)
    .implements(&[&Arithmetic::ResizeU]);
pub static SEXT: OpDef = cast!("llvm.sext", INTEGERS to INTEGERS, "Widens with the sign.")
    .verify(widens)
    .implements(&[&Arithmetic::ResizeS]);
pub static FPTRUNC: OpDef = cast!("llvm.fptrunc", FLOATS to FLOATS, "Rounds to a narrower float.")
    .implements(&[&Arithmetic::ResizeF]);
pub static FPEXT: OpDef =
    cast!("llvm.fpext", FLOATS to FLOATS, "Widens a float.").implements(&[&Arithmetic::ResizeF]);
pub static SITOFP: OpDef = cast!("llvm.sitofp", INTEGERS to FLOATS, "Signed integer to float.")
    .implements(&[&Arithmetic::SignedToFloat]);
pub static UITOFP: OpDef = cast!("llvm.uitofp", INTEGERS to FLOATS, "Unsigned integer to float.")
    .props(NON_NEGATIVE)
    .format(NON_NEGATIVE_FORMAT)
    .implements(&[&Arithmetic::UnsignedToFloat]);
pub static FPTOSI: OpDef = cast!("llvm.fptosi", FLOATS to INTEGERS, "Float to signed integer.")
    .implements(&[&Arithmetic::FloatToSigned]);
pub static FPTOUI: OpDef = cast!("llvm.fptoui", FLOATS to INTEGERS, "Float to unsigned integer.")
    .implements(&[&Arithmetic::FloatToUnsigned]);
pub static BITCAST: OpDef =
    cast!("llvm.bitcast", VALUE to VALUE, "Reads the same bits as another type.")
        .verify(verify_bitcast)
        .implements(&[&Arithmetic::Bitcast, &Fold(fold_round_trip)]);
pub static ADDRSPACECAST: OpDef =
    cast!("llvm.addrspacecast", POINTERS to POINTERS, "The same address in another space.")
        .implements(&[&Fold(fold_round_trip)]);
pub static PTRTOINT: OpDef = cast!("llvm.ptrtoint", POINTERS to INTEGERS, "Pointer to integer.");
pub static INTTOPTR: OpDef = cast!("llvm.inttoptr", INTEGERS to POINTERS, "Integer to pointer.")
    .props(&[DEREFERENCEABLE])
    .format("%arg $dereferenceable {} : type(%arg) to type(%res)");

/// The element types cast from and to, of a cast that keeps its shape.
fn scalars(ir: &Ir, op: Op) -> Result<(Type, Type), String> {
    let (from, to) = (op.operand(ir, 0).ty(ir), op.result_type(ir, 0));
    ensure!(lanes(from) == lanes(to), "cannot change the shape from '{from}' to '{to}'");
    Ok((from.scalar(), to.scalar()))
}

fn widens(ir: &Ir, op: Op) -> Verdict {
    let (from, to) = scalars(ir, op)?;
    ensure!(from.bit_width() < to.bit_width(), "must widen, but '{to}' is no wider than '{from}'");
    Ok(())
}

fn verify_bitcast(ir: &Ir, op: Op) -> Verdict {
    let (from, to) = (op.operand(ir, 0).ty(ir), op.result_type(ir, 0));
    let is_aggregate = |ty: Type| super::fields(ty).is_some() || ty.scalar().element().is_some();
    ensure!(!is_aggregate(from) && !is_aggregate(to), "cannot cast an aggregate");
    if from.scalar().is_pointer() || to.scalar().is_pointer() {
        ensure!(
            from.scalar().is_pointer() && to.scalar().is_pointer(),
            "can only cast pointers from and to pointers"
        );
        let (from, to) = scalars(ir, op)?;
        ensure!(from == to, "cannot change the address space; use 'llvm.addrspacecast'");
    }
    Ok(())
}

/// Folds a cast to its operand's own type, and one that undoes a cast of the same kind.
fn fold_round_trip(ir: &Ir, op: Op, _: &[Option<Attr>]) -> Option<Folded> {
    let operand = op.operand(ir, 0);
    let inner = operand.op().filter(|inner| inner.is(ir, op.def(ir)));
    let mut sources = std::iter::once(operand).chain(inner.map(|inner| inner.operand(ir, 0)));
    sources.find(|source| source.ty(ir) == op.result_type(ir, 0)).map(Folded::Value)
}
