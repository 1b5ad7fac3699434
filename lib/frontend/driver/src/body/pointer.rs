//! Takes thin and wide pointers apart, and puts them together.

use super::Translator;
use super::operand::{Form, Operand};
use super::place::Place;
use super::unsized_value::VTABLE;
use crate::text::{self, Value};
use crate::types::{Layout, Metadata};

impl<'tcx> Translator<'_, 'tcx> {
    /// A pointer's address, and its length or vtable if it is wide.
    pub(super) fn split_pointer(&mut self, pointer: &Operand<'tcx>) -> (Value, Option<Value>) {
        let ty = pointer.layout.ty;
        let Some(pointee) = ty.builtin_deref(true) else { return (pointer.value().clone(), None) };
        let metadata = match self.module.types.metadata(pointee) {
            Metadata::None => return (pointer.value().clone(), None),
            Metadata::Length => "ui64",
            Metadata::Vtable => VTABLE,
        };
        let thin = text::pointer(&self.module.types.pointee(pointee), ty.is_mutable_ptr());
        let address = self.ops.extract(pointer.value(), 0, thin);
        (address, Some(self.ops.extract(pointer.value(), 1, metadata)))
    }

    /// A pointer of type `layout`. `op` converts the address, and the metadata is used if it is wide.
    pub(super) fn join_pointer(
        &mut self,
        op: &str,
        address: &Value,
        metadata: Option<&Value>,
        layout: Layout<'tcx>,
    ) -> Operand<'tcx> {
        let pointee = layout.ty.builtin_deref(true).expect("a pointer type");
        let thin = text::pointer(&self.module.types.pointee(pointee), layout.ty.is_mutable_ptr());
        let mut value = match op {
            "cast" => self.ops.cast(address, thin),
            _ => self.ops.op(op, &[address], "", thin),
        };
        if let Some(metadata) = metadata.filter(|_| layout.size.bytes() > 8) {
            let ty = self.ty(layout);
            value = self.ops.op("construct_struct", &[&value, metadata], "", ty);
        }
        Form::Value(value).typed(layout)
    }

    /// A reference or a raw pointer to the place.
    pub(super) fn borrow(&mut self, place: &Place<'tcx>, layout: Layout<'tcx>) -> Operand<'tcx> {
        let (address, op) = (self.address(place), if layout.ty.is_ref() { "ref" } else { "cast" });
        self.join_pointer(op, &address, place.metadata.as_ref(), layout)
    }

    pub(super) fn raw_pointer(
        &mut self,
        address: &Operand<'tcx>,
        metadata: &Operand<'tcx>,
        layout: Layout<'tcx>,
    ) -> Operand<'tcx> {
        let metadata = match &metadata.form {
            Form::Value(length) if metadata.layout.ty.is_usize() => Some(length.clone()),
            Form::Value(vtable) => Some(self.ops.transmute(vtable, VTABLE)),
            Form::Empty | Form::Memory(_) => None,
        };
        self.join_pointer("cast", address.value(), metadata.as_ref(), layout)
    }

    /// A thin pointer moved by a number of elements.
    pub(super) fn offset(&mut self, pointer: &Operand<'tcx>, count: &Value, flags: &str) -> Value {
        let start = self.dereference(pointer);
        let start = self.address(&start);
        self.ops.binary("offset", &start, count, flags)
    }
}
