//! Places and operands. One routine walks a place's projections, for reads, writes and borrows.

use rustc_abi::{Align, Size};
use rustc_middle::ty::{self, Ty};
use rustc_public::mir::{self, ProjectionElem};
use rustc_public::rustc_internal::internal;

use super::Translator;
use crate::text::{self, Type, Value};
use crate::types::{Layout, Metadata, Tag};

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

/// A value of a Rust type.
#[derive(Clone)]
pub struct Operand<'tcx> {
    pub form: Form<'tcx>,
    pub layout: Layout<'tcx>,
}

/// The form follows from the type: see `Types::stays_in_memory`.
#[derive(Clone)]
pub enum Form<'tcx> {
    Empty,
    Value(Value),
    Memory(Place<'tcx>),
}

impl<'tcx> Form<'tcx> {
    pub fn typed(self, layout: Layout<'tcx>) -> Operand<'tcx> {
        Operand { form: self, layout }
    }
}

impl Operand<'_> {
    /// The SSA value of an operand whose type is known to have one.
    pub fn value(&self) -> &Value {
        match &self.form {
            Form::Value(value) => value,
            Form::Empty | Form::Memory(_) => unreachable!("{:?} has no SSA value", self.layout.ty),
        }
    }
}

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn ty(&mut self, layout: Layout<'tcx>) -> Type {
        if let ty::Float(ty::FloatTy::F128) = layout.ty.kind() {
            self.module.reject("compute with `f128`", "");
        }
        self.module.types.of(layout.ty)
    }

    fn pointer_type(&mut self, layout: Layout<'tcx>, mutable: bool) -> Type {
        text::pointer(&self.ty(layout), mutable)
    }

    pub(super) fn temporary(&mut self, layout: Layout<'tcx>) -> Place<'tcx> {
        if layout.is_unsized() {
            self.module.reject("hold an unsized value in a variable", "");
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

    /// A pointer's address, and its length or vtable if it is wide.
    pub(super) fn split_pointer(&mut self, pointer: &Operand<'tcx>) -> (Value, Option<Value>) {
        let ty = pointer.layout.ty;
        let Some(pointee) = ty.builtin_deref(true) else { return (pointer.value().clone(), None) };
        let metadata = match self.module.types.metadata(pointee) {
            Metadata::None => return (pointer.value().clone(), None),
            Metadata::Length => "ui64",
            Metadata::Vtable => super::unsized_value::VTABLE,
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

    pub(super) fn address(&mut self, place: &Place<'tcx>) -> Value {
        let steps = place.deferred.iter().flat_map(|deferred| &deferred.steps);
        steps.fold(place.pointer.clone(), |pointer, (step, ty)| {
            self.ops.op("field_addr", &[&pointer], step, text::pointer(ty, place.mutable))
        })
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
    fn bytes_into(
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

    pub(super) fn operand(&mut self, operand: &mir::Operand) -> Operand<'tcx> {
        match operand {
            mir::Operand::Copy(place) | mir::Operand::Move(place) => {
                let layout = self.place_layout(place);
                if layout.is_zst() {
                    return Form::Empty.typed(layout);
                }
                let place = self.place(place);
                self.read(&place)
            }
            mir::Operand::Constant(constant) => self.constant(&constant.const_),
            mir::Operand::RuntimeChecks(checks) => {
                let value = self.ops.constant(self.is_enabled(checks).into(), "i1");
                Form::Value(value).typed(self.module.types.layout(self.tcx.types.bool))
            }
        }
    }

    pub(super) fn value(&mut self, operand: &mir::Operand) -> Value {
        self.operand(operand).value().clone()
    }

    pub(super) fn read(&mut self, place: &Place<'tcx>) -> Operand<'tcx> {
        let form = if place.layout.is_zst() {
            Form::Empty
        } else if self.module.types.stays_in_memory(place.layout) {
            Form::Memory(place.clone())
        } else if let Some(Deferred { start, steps }) = &place.deferred {
            let whole = self.load(start, "");
            Form::Value(steps.iter().fold(whole, |value, (step, ty)| {
                self.ops.op("extract_field", &[&value], step, ty.clone())
            }))
        } else {
            Form::Value(self.load(place, ""))
        };
        form.typed(place.layout)
    }

    pub(super) fn load(&mut self, place: &Place<'tcx>, flags: &str) -> Value {
        let (address, ty) = (self.address(place), self.ty(place.layout));
        self.ops.op("load", &[&address], &access(place.layout, place.align, flags), ty)
    }

    pub(super) fn write(&mut self, place: &Place<'tcx>, operand: &Operand<'tcx>) {
        self.write_with(place, operand, "");
    }

    pub(super) fn write_with(&mut self, place: &Place<'tcx>, operand: &Operand<'tcx>, flags: &str) {
        match &operand.form {
            Form::Empty => {}
            Form::Value(value) => {
                let address = self.address(place);
                self.ops.effect(
                    "store",
                    &[value, &address],
                    &access(place.layout, place.align, flags),
                );
            }
            Form::Memory(source) => {
                let one = self.ops.usize(1);
                self.copy(source, place, &one, flags);
            }
        }
    }

    /// Copies `count` values that begin at one place to another.
    pub(super) fn copy(
        &mut self,
        from: &Place<'tcx>,
        to: &Place<'tcx>,
        count: &Value,
        flags: &str,
    ) {
        let properties = access(to.layout, from.align.min(to.align), flags);
        let (from, to) = (self.address(from), self.address(to));
        self.ops.effect("copy", &[&from, &to, count], &properties);
    }

    pub(super) fn copy_elements(
        &mut self,
        from: &Operand<'tcx>,
        to: &Operand<'tcx>,
        count: &Value,
        flags: &str,
    ) {
        let (from, to) = (self.dereference(from), self.dereference(to));
        self.copy(&from, &to, count, flags);
    }

    /// Sets every byte of `count` values that begin at the place.
    pub(super) fn fill(&mut self, place: &Place<'tcx>, byte: &Value, count: &Value, flags: &str) {
        let address = self.address(place);
        self.ops.effect(
            "fill",
            &[byte, &address, count],
            &access(place.layout, place.align, flags),
        );
    }

    /// The operand in memory: where it is already, or in a new slot.
    pub(super) fn spill(&mut self, operand: &Operand<'tcx>) -> Place<'tcx> {
        match &operand.form {
            Form::Memory(place) => place.clone(),
            Form::Empty | Form::Value(_) => self.spill_copy(operand),
        }
    }

    pub(super) fn spill_copy(&mut self, operand: &Operand<'tcx>) -> Place<'tcx> {
        let slot = self.temporary(operand.layout);
        self.write(&slot, operand);
        slot
    }

    pub(super) fn discriminant(&mut self, place: &Place<'tcx>, result: Layout<'tcx>) -> Value {
        let ty = self.ty(result);
        let Some(tag) = Tag::of(&self.module.types, place.layout) else {
            let only = match place.layout.variants {
                rustc_abi::Variants::Single { index } => {
                    place.layout.ty.discriminant_for_variant(self.tcx, index)
                }
                _ => None,
            };
            return self.ops.constant(only.map_or(0, |discriminant| discriminant.val), &ty);
        };
        if place.layout.ty.is_coroutine() {
            let tag = self.coroutine_tag(place, &tag);
            let state = self.load(&tag, "");
            return self.ops.cast(&state, ty);
        }
        match self.read(place).form {
            Form::Value(value) => self.ops.op("discriminant", &[&value], "", ty),
            Form::Empty | Form::Memory(_) => {
                let address = self.address(place);
                self.ops.op(
                    "load_discriminant",
                    &[&address],
                    &access(place.layout, place.align, ""),
                    ty,
                )
            }
        }
    }

    pub(super) fn set_discriminant(&mut self, place: &Place<'tcx>, variant: usize) {
        let Some(tag) = Tag::of(&self.module.types, place.layout) else { return };
        if place.layout.ty.is_coroutine() {
            let (state, tag) =
                (self.ops.constant(variant as u128, &tag.ty()), self.coroutine_tag(place, &tag));
            return self.write(&tag, &Form::Value(state).typed(tag.layout));
        }
        let properties = access(place.layout, place.align, &format!("variant = {variant}"));
        let address = self.address(place);
        self.ops.effect("set_discriminant", &[&address], &properties);
    }

    fn coroutine_tag(&mut self, place: &Place<'tcx>, tag: &Tag) -> Place<'tcx> {
        let types = &self.tcx.types;
        let ty = match tag.width {
            8 => types.u8,
            16 => types.u16,
            _ => types.u32,
        };
        self.bytes_into(place, Size::from_bytes(tag.offset), self.module.types.layout(ty))
    }
}

/// The properties of a memory access: `flags`, and the alignment if it is not the type's own.
fn access(layout: Layout<'_>, align: Align, flags: &str) -> String {
    match (align == layout.align.abi, flags) {
        (true, _) => flags.to_owned(),
        (false, "") => format!("align = {}", align.bytes()),
        (false, _) => format!("{flags}, align = {}", align.bytes()),
    }
}
