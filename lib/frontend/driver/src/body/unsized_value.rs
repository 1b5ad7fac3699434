//! Slices and trait objects: making their pointers, and finding their size and alignment.

use rustc_abi::Size;
use rustc_middle::ty::{self, Ty};
use rustc_public::rustc_internal::stable;

use super::Translator;
use super::operand::Operand;
use super::place::Place;
use crate::text::{self, Type, Value};
use crate::types::Layout;

/// A vtable is a row of words: the drop function, the size, the alignment, then the methods.
pub const VTABLE: &str = "!mir.ptr<ui64>";

impl<'tcx> Translator<'_, 'tcx> {
    /// The reference or raw pointer inside wrappers that hold nothing else, such as `Pin`.
    pub(super) fn inner_pointer(&self, mut layout: Layout<'tcx>) -> Layout<'tcx> {
        let types = &self.module.types;
        loop {
            layout = match *layout.ty.kind() {
                ty::Ref(..) | ty::RawPtr(..) => return layout,
                ty::Pat(base, _) => types.layout(base),
                _ => types.sized_fields(layout)[0].1,
            };
        }
    }

    /// Widens a pointer, or the one pointer inside a struct such as `Pin` or `cell::Ref`.
    pub(super) fn unsize(&mut self, operand: &Operand<'tcx>, to: Layout<'tcx>) -> Operand<'tcx> {
        if !to.ty.is_adt() {
            return self.unsize_pointer(operand, to);
        }
        let record = self.temporary(to);
        for (index, layout) in self.module.types.sized_fields(to) {
            let mut field = self.operand_field(operand, index);
            if field.layout.ty != layout.ty {
                field = self.unsize(&field, layout);
            }
            let place = self.field(&record, index);
            self.write(&place, &field);
        }
        self.read(&record)
    }

    fn unsize_pointer(&mut self, operand: &Operand<'tcx>, to: Layout<'tcx>) -> Operand<'tcx> {
        let (source, target) = (self.inner_pointer(operand.layout), self.inner_pointer(to));
        let pointer = self.transmute(operand, source);
        let (address, old) = self.split_pointer(&pointer);
        let [from, into] = [source, target].map(|layout| layout.ty.builtin_deref(true).unwrap());
        let env = self.module.types.cx().typing_env;
        let (from, into) = self.tcx.struct_lockstep_tails_for_codegen(from, into, env);
        let metadata = self.new_metadata(from, into, old);
        let wide = self.join_pointer("cast", &address, Some(&metadata), target);
        self.transmute(&wide, to)
    }

    fn new_metadata(&mut self, from: Ty<'tcx>, into: Ty<'tcx>, old: Option<Value>) -> Value {
        let tcx = self.tcx;
        let ty::Dynamic(traits, _) = into.kind() else {
            let length = || self.module.types.layout(from).fields.count() as u64;
            return old.unwrap_or_else(|| self.ops.usize(length()));
        };
        let (ty::Dynamic(old_traits, _), Some(vtable)) = (from.kind(), old) else {
            let principal =
                traits.principal().map(|it| tcx.instantiate_bound_regions_with_erased(it));
            let vtable = stable(tcx.vtable_allocation((from, principal)));
            return self.pointer_into(vtable, 0, VTABLE.into());
        };
        let is_upcast =
            traits.principal_def_id().is_some_and(|id| Some(id) != old_traits.principal_def_id());
        match is_upcast.then(|| tcx.supertrait_vtable_slot((from, into))).flatten() {
            Some(slot) => self.vtable_entry(&vtable, slot, VTABLE.into()),
            None => vtable,
        }
    }

    pub(super) fn vtable_entry(&mut self, vtable: &Value, slot: usize, ty: Type) -> Value {
        let slot = self.ops.usize(slot as u64);
        let entry = self.ops.binary("offset", vtable, &slot, "");
        let entry = self.ops.cast(&entry, text::pointer(&ty, false));
        self.ops.op("load", &[&entry], "", ty)
    }

    /// What `size_of_val` and `align_of_val` give.
    pub(super) fn size_and_align(
        &mut self,
        layout: Layout<'tcx>,
        metadata: Option<&Value>,
    ) -> (Value, Value) {
        let own_align = self.ops.usize(layout.align.bytes());
        let Some(metadata) = metadata else {
            return (self.ops.usize(layout.size.bytes()), own_align);
        };
        match layout.ty.kind() {
            ty::Dynamic(..) => (
                self.vtable_entry(metadata, ty::COMMON_VTABLE_ENTRIES_SIZE, "ui64".into()),
                self.vtable_entry(metadata, ty::COMMON_VTABLE_ENTRIES_ALIGN, "ui64".into()),
            ),
            ty::Slice(_) | ty::Str => {
                let stride = self.ops.usize(self.module.types.field(layout, 0).size.bytes());
                (self.ops.binary("mul", metadata, &stride, "unchecked"), own_align)
            }
            _ => {
                let last = layout.fields.count() - 1;
                let tail = self.module.types.field(layout, last);
                let (tail_size, tail_align) =
                    self.tail_size_and_align(layout, tail, Some(metadata));
                let is_stricter = self.ops.compare("gt", &tail_align, &own_align);
                let align = self.ops.select(&is_stricter, &tail_align, &own_align);
                // The tail's size is a multiple of its alignment, so one rounding covers both gaps.
                let head = self.ops.usize(layout.fields.offset(last).bytes());
                let size = self.ops.binary("add", &head, &tail_size, "");
                (self.round_up(&size, &align), align)
            }
        }
    }

    /// Where a struct's unsized last field begins, given the least offset that it can have.
    pub(super) fn tail_offset(
        &mut self,
        place: &Place<'tcx>,
        tail: Layout<'tcx>,
        least: Size,
    ) -> Value {
        let offset = self.ops.usize(least.bytes());
        if least == Size::ZERO || tail.ty.is_slice() || tail.ty.is_str() {
            return offset;
        }
        let (_, align) = self.tail_size_and_align(place.layout, tail, place.metadata.as_ref());
        self.round_up(&offset, &align)
    }

    fn tail_size_and_align(
        &mut self,
        record: Layout<'tcx>,
        tail: Layout<'tcx>,
        metadata: Option<&Value>,
    ) -> (Value, Value) {
        let (size, align) = self.size_and_align(tail, metadata);
        let Some(packed) = record.ty.ty_adt_def().and_then(|adt| adt.repr().pack) else {
            return (size, align);
        };
        let packed = self.ops.usize(packed.bytes());
        let is_looser = self.ops.compare("lt", &align, &packed);
        (size, self.ops.select(&is_looser, &align, &packed))
    }

    fn round_up(&mut self, value: &Value, align: &Value) -> Value {
        let one = self.ops.usize(1);
        let low_bits = self.ops.binary("sub", align, &one, "");
        let sum = self.ops.binary("add", value, &low_bits, "");
        let high_bits = self.ops.op("not", &[&low_bits], "", "ui64");
        self.ops.binary("and", &sum, &high_bits, "")
    }
}
