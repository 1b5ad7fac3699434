//! Operands: values of Rust's types, each in the form that its type gives it.

use rustc_middle::ty;
use rustc_public::mir;

use super::Translator;
use super::place::Place;
use crate::host_rules::Refusal;
use crate::text::{Type, Value};
use crate::types::Layout;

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
            self.module.reject(Refusal::new("compute with `f128`", ""));
        }
        self.module.types.of(layout.ty)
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

    /// An operand whose bytes do not matter.
    pub(super) fn undef(&mut self, layout: Layout<'tcx>) -> Operand<'tcx> {
        let form = if layout.is_zst() {
            Form::Empty
        } else if self.module.types.stays_in_memory(layout) {
            Form::Memory(self.temporary(layout))
        } else {
            let ty = self.ty(layout);
            Form::Value(self.ops.undef(ty))
        };
        form.typed(layout)
    }

    /// A field of a tuple or a struct.
    pub(super) fn operand_field(&mut self, record: &Operand<'tcx>, index: usize) -> Operand<'tcx> {
        let layout = self.module.types.field(record.layout, index);
        match &record.form {
            Form::Value(value) if !layout.is_zst() => {
                let (index, ty) =
                    (self.module.types.field_index(record.layout, index), self.ty(layout));
                Form::Value(self.ops.extract(value, index, ty)).typed(layout)
            }
            Form::Memory(place) => {
                let field = self.field(place, index);
                self.read(&field)
            }
            Form::Value(_) | Form::Empty => Form::Empty.typed(layout),
        }
    }
}
