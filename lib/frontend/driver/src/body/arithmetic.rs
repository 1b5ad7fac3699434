//! MIR's unary and binary operators.

use rustc_public::mir::{BinOp, UnOp};

use super::Translator;
use super::operand::{Form, Operand};
use crate::text::Value;
use crate::types::Layout;

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn unary(
        &mut self,
        op: UnOp,
        operand: &Operand<'tcx>,
        result: Layout<'tcx>,
    ) -> Operand<'tcx> {
        let value = operand.value();
        let value = match op {
            UnOp::Not => self.ops.op("not", &[value], "", value.ty.clone()),
            UnOp::Neg => self.ops.op("neg", &[value], "", value.ty.clone()),
            UnOp::PtrMetadata => self.split_pointer(operand).1.expect("the metadata has a size"),
        };
        self.transmute_value(&value, result)
    }

    pub(super) fn binary(
        &mut self,
        op: BinOp,
        left: &Operand<'tcx>,
        right: &Operand<'tcx>,
        result: Layout<'tcx>,
    ) -> Operand<'tcx> {
        let mut arithmetic = |name, flags| {
            // Only a shift's amount may have another type. Its low bits are all that count.
            let right = self.ops.cast(right.value(), left.value().ty.clone());
            self.ops.binary(name, left.value(), &right, flags)
        };
        let value = match op {
            BinOp::Add => arithmetic("add", ""),
            BinOp::AddUnchecked => arithmetic("add", "unchecked"),
            BinOp::Sub => arithmetic("sub", ""),
            BinOp::SubUnchecked => arithmetic("sub", "unchecked"),
            BinOp::Mul => arithmetic("mul", ""),
            BinOp::MulUnchecked => arithmetic("mul", "unchecked"),
            BinOp::Div => arithmetic("div", ""),
            BinOp::Rem => arithmetic("rem", ""),
            BinOp::BitXor => arithmetic("xor", ""),
            BinOp::BitAnd => arithmetic("and", ""),
            BinOp::BitOr => arithmetic("or", ""),
            BinOp::Shl => arithmetic("shl", ""),
            BinOp::ShlUnchecked => arithmetic("shl", "unchecked"),
            BinOp::Shr => arithmetic("shr", ""),
            BinOp::ShrUnchecked => arithmetic("shr", "unchecked"),
            BinOp::Eq => self.comparison("eq", left, right),
            BinOp::Ne => self.comparison("ne", left, right),
            BinOp::Lt => self.comparison("lt", left, right),
            BinOp::Le => self.comparison("le", left, right),
            BinOp::Gt => self.comparison("gt", left, right),
            BinOp::Ge => self.comparison("ge", left, right),
            BinOp::Cmp => {
                let operands = [left.value(), right.value()];
                self.ops.op("intrinsic", &operands, "name = \"compare\"", "si8")
            }
            BinOp::Offset => self.offset(left, right.value(), ""),
        };
        self.transmute_value(&value, result)
    }

    /// Wide pointers compare by address first, then by metadata.
    fn comparison(
        &mut self,
        predicate: &str,
        left: &Operand<'tcx>,
        right: &Operand<'tcx>,
    ) -> Value {
        let ((left, left_extra), (right, right_extra)) =
            (self.split_pointer(left), self.split_pointer(right));
        let right = self.ops.cast(&right, left.ty.clone());
        let first = self.ops.compare(predicate, &left, &right);
        let (Some(left_extra), Some(right_extra)) = (left_extra, right_extra) else { return first };
        let same = self.ops.compare("eq", &left, &right);
        let second = self.ops.compare(predicate, &left_extra, &right_extra);
        self.ops.select(&same, &second, &first)
    }

    /// The pair of a wrapped result and whether it overflowed.
    pub(super) fn overflowing(
        &mut self,
        op: BinOp,
        left: &Value,
        right: &Value,
        pair: Layout<'tcx>,
    ) -> Operand<'tcx> {
        let name = match op {
            BinOp::Add => "name = \"add_with_overflow\"",
            BinOp::Sub => "name = \"sub_with_overflow\"",
            BinOp::Mul => "name = \"mul_with_overflow\"",
            _ => unreachable!("{op:?} has no checked form"),
        };
        self.paired("intrinsic", &[left, right], name, left, pair)
    }

    /// An op with two results, one like `first` and a flag, as a tuple.
    pub(super) fn paired(
        &mut self,
        op: &str,
        operands: &[&Value],
        properties: &str,
        first: &Value,
        pair: Layout<'tcx>,
    ) -> Operand<'tcx> {
        let results = [&self.ops.fresh(first.ty.clone()), &self.ops.fresh("i1")];
        self.ops.write(op, operands, &[], properties, &results);
        let ty = self.ty(pair);
        Form::Value(self.ops.op("construct_struct", &results, "", ty)).typed(pair)
    }
}
