//! Casts, coercions and transmutes.

use rustc_middle::ty::{self, ClosureKind, Instance};
use rustc_public::mir::{CastKind, PointerCoercion};

use super::Translator;
use super::operand::{Form, Operand};
use crate::text::Value;
use crate::types::Layout;

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn cast(
        &mut self,
        kind: CastKind,
        operand: &Operand<'tcx>,
        to: Layout<'tcx>,
    ) -> Operand<'tcx> {
        match kind {
            CastKind::IntToInt
            | CastKind::IntToFloat
            | CastKind::FloatToInt
            | CastKind::FloatToFloat
            | CastKind::FnPtrToPtr
            | CastKind::PointerExposeAddress
            | CastKind::PointerWithExposedProvenance => {
                let ty = self.ty(to);
                Form::Value(self.ops.cast(operand.value(), ty)).typed(to)
            }
            CastKind::PtrToPtr
            | CastKind::PointerCoercion(
                PointerCoercion::MutToConstPointer | PointerCoercion::ArrayToPointer,
            ) => {
                let (address, metadata) = self.split_pointer(operand);
                self.join_pointer("cast", &address, metadata.as_ref(), to)
            }
            CastKind::PointerCoercion(PointerCoercion::Unsize) => self.unsize(operand, to),
            CastKind::PointerCoercion(
                PointerCoercion::ReifyFnPointer(_) | PointerCoercion::ClosureFnPointer(_),
            ) => self.function_pointer(operand.layout, to),
            CastKind::PointerCoercion(PointerCoercion::UnsafeFnPointer)
            | CastKind::Subtype
            | CastKind::Transmute => self.transmute(operand, to),
        }
    }

    /// The address of a function item, or of a closure that captures nothing.
    fn function_pointer(&mut self, function: Layout<'tcx>, to: Layout<'tcx>) -> Operand<'tcx> {
        let instance = match *function.ty.kind() {
            ty::FnDef(id, arguments) => Instance::resolve_for_fn_ptr(
                self.tcx,
                self.module.types.cx().typing_env,
                id,
                arguments,
            ),
            ty::Closure(id, arguments) => {
                Some(Instance::resolve_closure(self.tcx, id, arguments, ClosureKind::FnOnce))
            }
            _ => unreachable!("{:?} is no function", function.ty),
        };
        let Some(symbol) = instance.and_then(|instance| self.module.function_address(instance))
        else {
            return self.undef(to);
        };
        let ty = self.ty(to);
        Form::Value(self.address_of(&symbol, ty)).typed(to)
    }

    pub(super) fn transmute(&mut self, operand: &Operand<'tcx>, to: Layout<'tcx>) -> Operand<'tcx> {
        // Generic code holds transmutes between different sizes, on paths that never run.
        if operand.layout.size != to.size || to.is_zst() {
            return self.undef(to);
        }
        if let Form::Value(value) = &operand.form
            && !self.module.types.stays_in_memory(to)
        {
            return self.transmute_value(value, to);
        }
        let source = self.spill(operand);
        let source = self.reinterpret(&source, to);
        self.read(&source)
    }

    /// An SSA value's bytes as a type that has SSA values.
    pub(super) fn transmute_value(&mut self, value: &Value, to: Layout<'tcx>) -> Operand<'tcx> {
        let ty = self.ty(to);
        Form::Value(self.ops.transmute(value, ty)).typed(to)
    }
}
