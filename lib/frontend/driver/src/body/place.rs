//! Places. One routine walks a place's projections, for reads, writes and borrows.

use rustc_abi::{Align, Size};
use rustc_middle::ty::{self, Ty};
use rustc_public::mir::{self, ProjectionElem};
use rustc_public::rustc_internal::internal;

use super::Translator;
use super::operand::Operand;
use crate::host_rules::Refusal;
use crate::text::{self, Type, Value};
use crate::types::Layout;

#[derive(Clone)]
pub struct Place<'tcx> {
    /// Of the place itself, or with `deferred`, of the enum that holds it.
    pointer: Value,
    /// Steps into a local enum that no op has taken yet. A read takes them on the enum's value,
    /// which leaves the slot to `mem2reg`.
    deferred: Option<Deferred<'tcx>>,
    pub layout: Layout<'tcx>,
    /// The variant that the next field belongs to.
    variant: Option<usize>,
    /// The length or vtable of an unsized place.
    pub metadata: Option<Value>,
    pub align: Align,
    mutable: bool,
    is_in_slot: bool,
}

#[derive(Clone)]
struct Deferred<'tcx> {
    start: Box<Place<'tcx>>,
    /// Each step's properties, and the type that it leads to.
    steps: Vec<(String, Type)>,
}

impl<'tcx> Place<'tcx> {
    /// The place behind an aligned, mutable pointer to the layout's type.
    pub fn at(pointer: Value, layout: Layout<'tcx>) -> Self {
        let (deferred, variant, metadata, align) = (None, None, None, layout.align.abi);
        Place {
            pointer,
            deferred,
            layout,
            variant,
            metadata,
            align,
            mutable: true,
            is_in_slot: false,
        }
    }

    /// A part of this place, `offset` bytes or a multiple of that into it.
    fn part(&self, pointer: Value, layout: Layout<'tcx>, offset: Size) -> Self {
        let align = self.align.restrict_for_offset(offset);
        let metadata = self.metadata.clone().filter(|_| layout.is_unsized());
        let (mutable, is_in_slot) = (self.mutable, self.is_in_slot);
        Place { metadata, align, mutable, is_in_slot, ..Place::at(pointer, layout) }
    }
}

impl<'tcx> Translator<'_, 'tcx> {
    fn pointer_type(&mut self, layout: Layout<'tcx>, mutable: bool) -> Type {
        text::pointer(&self.ty(layout), mutable)
    }

    pub(super) fn temporary(&mut self, layout: Layout<'tcx>) -> Place<'tcx> {
        if layout.is_unsized() {
            self.module.reject(Refusal::new("hold an unsized value in a variable", ""));
        }
        let ty = self.ty(layout);
        Place { is_in_slot: true, ..Place::at(self.ops.alloca(&ty), layout) }
    }

    pub(super) fn local(&mut self, local: usize) -> Place<'tcx> {
        if self.locals[local].is_none() {
            self.locals[local] = Some(self.temporary(self.layout(self.body.locals()[local].ty)));
        }
        self.locals[local].clone().unwrap()
    }

    pub(super) fn place_layout(&self, place: &mir::Place) -> Layout<'tcx> {
        self.layout(place.ty(self.body.locals()).expect("rustc has checked the place"))
    }

    pub(super) fn place(&mut self, place: &mir::Place) -> Place<'tcx> {
        let mut current = self.local(place.local);
        for projection in &place.projection {
            current = match *projection {
                ProjectionElem::Deref => {
                    let pointer = self.read(&current);
                    self.dereference(&pointer)
                }
                ProjectionElem::Field(index, _) => self.field(&current, index),
                ProjectionElem::Downcast(variant) => {
                    self.downcast(&current, internal(self.tcx, variant).as_usize())
                }
                ProjectionElem::Index(local) => {
                    let index = self.value(&mir::Operand::Copy(local.into()));
                    self.element(&current, &index)
                }
                ProjectionElem::ConstantIndex { offset, from_end: false, .. } => {
                    self.constant_element(&current, offset)
                }
                ProjectionElem::ConstantIndex { offset, from_end: true, .. } => {
                    let index = self.length_less(&current, offset);
                    self.element(&current, &index)
                }
                ProjectionElem::Subslice { from, to, from_end } => {
                    self.subslice(&current, from, to, from_end)
                }
                ProjectionElem::OpaqueCast(ty) => self.reinterpret(&current, self.layout(ty)),
            };
        }
        current
    }

    /// The place that a reference or a raw pointer points at.
    pub(super) fn dereference(&mut self, pointer: &Operand<'tcx>) -> Place<'tcx> {
        let pointee =
            pointer.layout.ty.builtin_deref(true).expect("only pointers are dereferenced");
        let (layout, mutable) =
            (self.module.types.layout(pointee), pointer.layout.ty.is_mutable_ptr());
        let (address, metadata) = self.split_pointer(pointer);
        let ty = self.pointer_type(layout, mutable);
        Place { metadata, mutable, ..Place::at(self.ops.cast(&address, ty), layout) }
    }

    pub(super) fn address(&mut self, place: &Place<'tcx>) -> Value {
        let steps = place.deferred.iter().flat_map(|deferred| &deferred.steps);
        steps.fold(place.pointer.clone(), |pointer, (step, ty)| {
            self.ops.op("field_addr", &[&pointer], step, text::pointer(ty, place.mutable))
        })
    }

    /// The value of a place inside a local enum, taken from the value of that enum.
    pub(super) fn extract_deferred(&mut self, place: &Place<'tcx>) -> Option<Value> {
        let Deferred { start, steps } = place.deferred.as_ref()?;
        let whole = self.load(start, "");
        Some(steps.iter().fold(whole, |value, (step, ty)| {
            self.ops.op("extract_field", &[&value], step, ty.clone())
        }))
    }

    pub(super) fn downcast(&mut self, place: &Place<'tcx>, variant: usize) -> Place<'tcx> {
        let layout = self.module.types.variant(place.layout, variant);
        Place { layout, variant: Some(variant), ..place.clone() }
    }

    pub(super) fn field(&mut self, place: &Place<'tcx>, index: usize) -> Place<'tcx> {
        let types = &mut self.module.types;
        let (layout, offset) =
            (types.field(place.layout, index), place.layout.fields.offset(index));
        if layout.is_unsized() {
            let offset = self.tail_offset(place, layout, offset);
            let (start, ty) = (self.address(place), self.pointer_type(layout, place.mutable));
            let pointer = self.ops.byte_offset(&start, &offset, "", ty);
            return Place {
                align: place.align.min(layout.align.abi),
                ..place.part(pointer, layout, Size::ZERO)
            };
        }
        let is_listed = matches!(
            place.layout.ty.kind(),
            ty::Adt(..) | ty::Tuple(_) | ty::Closure(..) | ty::CoroutineClosure(..)
        );
        if !is_listed || layout.is_zst() || place.layout.is_unsized() {
            return self.bytes_into(place, offset, layout);
        }
        let mut step = format!("index = {}", types.field_index(place.layout, index));
        let mut deferred = place.deferred.clone();
        if place.layout.ty.is_enum() {
            step += &format!(", variant = {}", place.variant.unwrap_or(0));
            let whole = types.layout(place.layout.ty);
            if deferred.is_none() && place.is_in_slot && !types.stays_in_memory(whole) {
                let start = Box::new(Place { layout: whole, variant: None, ..place.clone() });
                deferred = Some(Deferred { start, steps: Vec::new() });
            }
        }
        let ty = self.ty(layout);
        if let Some(deferred) = &mut deferred {
            deferred.steps.push((step, ty));
        } else {
            let ty = text::pointer(&ty, place.mutable);
            let pointer = self.ops.op("field_addr", &[&place.pointer], &step, ty);
            return place.part(pointer, layout, offset);
        }
        Place { deferred, ..place.part(place.pointer.clone(), layout, offset) }
    }

    /// The place of type `layout` that begins `offset` bytes into another.
    pub(super) fn bytes_into(
        &mut self,
        place: &Place<'tcx>,
        offset: Size,
        layout: Layout<'tcx>,
    ) -> Place<'tcx> {
        let (start, ty) = (self.address(place), self.pointer_type(layout, place.mutable));
        let pointer = match offset.bytes() {
            0 => self.ops.cast(&start, ty),
            bytes => {
                let bytes = self.ops.usize(bytes);
                self.ops.byte_offset(&start, &bytes, "", ty)
            }
        };
        place.part(pointer, layout, offset)
    }

    /// The same bytes as a place of another type.
    pub(super) fn reinterpret(&mut self, place: &Place<'tcx>, layout: Layout<'tcx>) -> Place<'tcx> {
        self.bytes_into(place, Size::ZERO, layout)
    }

    /// An element of an array or a slice.
    pub(super) fn element(&mut self, place: &Place<'tcx>, index: &Value) -> Place<'tcx> {
        let layout = self.module.types.field(place.layout, 0);
        let (start, ty) = (self.address(place), self.pointer_type(layout, place.mutable));
        let op = if place.layout.ty.is_array() { "element_addr" } else { "offset" };
        let pointer = self.ops.op(op, &[&start, index], "", ty);
        place.part(pointer, layout, layout.size)
    }

    pub(super) fn constant_element(&mut self, place: &Place<'tcx>, index: u64) -> Place<'tcx> {
        let value = self.ops.usize(index);
        let element = self.element(place, &value);
        let offset = Size::from_bytes(element.layout.size.bytes().wrapping_mul(index));
        Place { align: place.align.restrict_for_offset(offset), ..element }
    }

    /// The length of an array or a slice, less a number that it is known to reach.
    pub(super) fn length_less(&mut self, place: &Place<'tcx>, less: u64) -> Value {
        let Some(length) = &place.metadata else {
            return self.ops.usize(place.layout.fields.count() as u64 - less);
        };
        let less = self.ops.usize(less);
        self.ops.binary("sub", length, &less, "unchecked")
    }

    fn subslice(&mut self, place: &Place<'tcx>, from: u64, to: u64, from_end: bool) -> Place<'tcx> {
        let first = self.constant_element(place, from);
        if place.layout.is_unsized() {
            let metadata = Some(self.length_less(place, from + to));
            return Place { layout: place.layout, metadata, ..first };
        }
        let end = if from_end { place.layout.fields.count() as u64 - to } else { to };
        let layout = self.module.types.layout(Ty::new_array(self.tcx, first.layout.ty, end - from));
        self.reinterpret(&first, layout)
    }
}
