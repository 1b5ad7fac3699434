//! Assignments: what each kind of right-hand side computes.

use rustc_middle::ty;
use rustc_public::mir::{self, AggregateKind, Rvalue};
use rustc_public::rustc_internal::internal;

use super::Translator;
use super::operand::{Form, Operand};
use super::place::Place;
use crate::host_rules::Refusal;
use crate::text::Value;
use crate::types::Layout;

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn assign(&mut self, destination: &mir::Place, rvalue: &Rvalue) {
        let layout = self.place_layout(destination);
        // No right-hand side has an effect of its own.
        if layout.is_zst() {
            return;
        }
        let value = |value| Form::Value(value).typed(layout);
        let in_memory = self.module.types.stays_in_memory(layout);
        let result = match rvalue {
            Rvalue::Use(operand) => self.operand(operand),
            Rvalue::CopyForDeref(place) => self.operand(&mir::Operand::Copy(place.clone())),
            Rvalue::Ref(_, _, place) | Rvalue::AddressOf(_, place) => {
                let place = self.place(place);
                self.borrow(&place, layout)
            }
            Rvalue::Len(place) => {
                let place = self.place(place);
                value(self.length_less(&place, 0))
            }
            Rvalue::Discriminant(place) => {
                let place = self.place(place);
                value(self.discriminant(&place, layout))
            }
            Rvalue::Cast(kind, operand, _) => {
                let operand = self.operand(operand);
                self.cast(*kind, &operand, layout)
            }
            Rvalue::UnaryOp(op, operand) => {
                let operand = self.operand(operand);
                self.unary(*op, &operand, layout)
            }
            Rvalue::BinaryOp(op, left, right) => {
                let (left, right) = (self.operand(left), self.operand(right));
                self.binary(*op, &left, &right, layout)
            }
            Rvalue::CheckedBinaryOp(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                self.overflowing(*op, &left, &right, layout)
            }
            Rvalue::Repeat(operand, _) if in_memory => {
                let place = self.place(destination);
                return self.repeat_into(&place, operand);
            }
            Rvalue::Repeat(operand, _) => {
                let elements = vec![self.operand(operand); layout.fields.count()];
                self.construct(layout, 0, &elements)
            }
            Rvalue::Aggregate(kind, operands) => {
                let fields: Vec<_> = operands.iter().map(|operand| self.operand(operand)).collect();
                match *kind {
                    AggregateKind::RawPtr(..) => self.raw_pointer(&fields[0], &fields[1], layout),
                    AggregateKind::Adt(_, _, _, _, Some(field)) => {
                        self.construct_union(layout, field, &fields[0])
                    }
                    AggregateKind::Adt(_, variant, ..) if layout.ty.is_enum() && !in_memory => {
                        self.construct(layout, internal(self.tcx, variant).as_usize(), &fields)
                    }
                    _ if in_memory => {
                        let place = self.place(destination);
                        return self.construct_into(&place, kind, &fields);
                    }
                    _ => self.construct(layout, 0, &fields),
                }
            }
            Rvalue::ThreadLocalRef(_) => return self.module.reject(Refusal::thread_local()),
        };
        let place = self.place(destination);
        self.write(&place, &result);
    }

    /// The SSA value of a record, an array or an enum's variant.
    pub(super) fn construct(
        &mut self,
        layout: Layout<'tcx>,
        variant: usize,
        fields: &[Operand<'tcx>],
    ) -> Operand<'tcx> {
        let sized = fields.iter().filter(|field| !field.layout.is_zst());
        let values: Vec<&Value> = sized.map(Operand::value).collect();
        let ty = self.ty(layout);
        let value = match layout.ty.kind() {
            ty::Array(..) => self.ops.op("construct_array", &values, "", ty),
            _ if layout.ty.is_enum() => {
                self.ops.op("construct_enum", &values, &format!("variant = {variant}"), ty)
            }
            _ => self.ops.op("construct_struct", &values, "", ty),
        };
        Form::Value(value).typed(layout)
    }

    fn construct_union(
        &mut self,
        layout: Layout<'tcx>,
        index: usize,
        field: &Operand<'tcx>,
    ) -> Operand<'tcx> {
        if self.module.types.stays_in_memory(layout) {
            let slot = self.temporary(layout);
            let place = self.field(&slot, index);
            self.write(&place, field);
            return self.read(&slot);
        }
        if field.layout.is_zst() {
            return self.undef(layout);
        }
        let (index, ty) = (self.module.types.field_index(layout, index), self.ty(layout));
        let value =
            self.ops.op("construct_union", &[field.value()], &format!("index = {index}"), ty);
        Form::Value(value).typed(layout)
    }

    /// Builds an aggregate in place. MIR keeps the place apart from the operands.
    fn construct_into(
        &mut self,
        place: &Place<'tcx>,
        kind: &AggregateKind,
        fields: &[Operand<'tcx>],
    ) {
        let variant = match *kind {
            AggregateKind::Adt(_, variant, ..) => internal(self.tcx, variant).as_usize(),
            _ => 0,
        };
        let record =
            if place.layout.ty.is_enum() { self.downcast(place, variant) } else { place.clone() };
        for (index, field) in fields.iter().enumerate().filter(|(_, field)| !field.layout.is_zst())
        {
            let part = match kind {
                AggregateKind::Array(_) => self.constant_element(place, index as u64),
                _ => self.field(&record, index),
            };
            self.write(&part, field);
        }
        self.set_discriminant(place, variant);
    }

    /// Fills an array in memory with copies of an operand.
    fn repeat_into(&mut self, array: &Place<'tcx>, operand: &mir::Operand) {
        if let mir::Operand::Constant(constant) = operand {
            match super::constant::repeated_byte(&constant.const_) {
                Some(Some(byte)) => {
                    let (byte, one) = (self.ops.constant(byte.into(), "ui8"), self.ops.usize(1));
                    return self.fill(array, &byte, &one, "");
                }
                Some(None) => return,
                None => {}
            }
        }
        let element = self.operand(operand);
        let [zero, one, length] =
            [0, 1, array.layout.fields.count() as u64].map(|n| self.ops.usize(n));
        let [head, body, done] = [(); 3].map(|()| self.ops.new_block());
        let index = self.ops.fresh("ui64");
        self.ops.goto(head, &[&zero]);
        self.ops.label(head, std::slice::from_ref(&index));
        let more = self.ops.compare("lt", &index, &length);
        self.ops.branch(&more, body, done);
        self.ops.label(body, &[]);
        let place = self.element(array, &index);
        self.write(&place, &element);
        let next = self.ops.binary("add", &index, &one, "unchecked");
        self.ops.goto(head, &[&next]);
        self.ops.label(done, &[]);
    }
}
