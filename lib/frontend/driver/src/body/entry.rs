//! A function's way in and out: its header, its arguments and its result.

use rustc_hir::attrs::InlineAttr;
use rustc_middle::middle::codegen_fn_attrs::CodegenFnAttrFlags;
use rustc_middle::ty::InstanceKind;
use rustc_public::mir::Mutability;
use rustc_public::ty::{RigidTy, Ty, UintTy};

use super::Translator;
use super::operand::{Form, Operand};
use super::place::Place;
use crate::host_rules::Refusal;
use crate::module::Function;
use crate::parameters::KernelParameter;
use crate::signature::{self, Parameter};
use crate::text::{self, Value};
use crate::types::Layout;

impl<'tcx> Translator<'_, 'tcx> {
    /// Takes the arguments in, and returns the function's properties.
    pub(super) fn enter_function(&mut self, function: &Function<'tcx>) -> String {
        let signature = &function.callee.signature;
        let parameters = signature.parameters(&mut self.module.types);
        let values: Vec<Value> =
            parameters.iter().map(|it| self.ops.parameter(it.ty.clone())).collect();
        let mut values = values.into_iter();
        if self.module.types.stays_in_memory(signature.result) {
            let place = Place::at(values.next().unwrap(), signature.result);
            self.locals[0] = Some(self.reinterpret(&place, self.layout(self.body.ret_local().ty)));
        }
        let mut arguments = Vec::new();
        for &layout in &signature.arguments {
            arguments.push(match layout.is_zst() {
                true => Form::Empty.typed(layout),
                false => self.received(values.next().unwrap(), layout),
            });
        }
        self.caller = values.next();

        let mut arguments = arguments.into_iter();
        for local in 1..=self.body.arg_locals().len() {
            if self.body.spread_arg() == Some(local) {
                let tuple = self.local(local);
                for (index, argument) in arguments.by_ref().enumerate() {
                    let field = self.field(&tuple, index);
                    let argument = self.as_declared(argument, field.layout);
                    self.write(&field, &argument);
                }
                continue;
            }
            let declared = self.layout(self.body.locals()[local].ty);
            let argument = self.as_declared(arguments.next().unwrap(), declared);
            match argument.form {
                Form::Memory(place) => self.locals[local] = Some(place),
                Form::Value(_) => {
                    let slot = self.local(local);
                    self.write(&slot, &argument);
                }
                Form::Empty => {}
            }
        }
        let result = signature.result_type(&mut self.module.types);
        let header = signature::header(&function.callee.symbol, &parameters, result);
        format!("{header}, sym_visibility = \"private\"{}", self.hints(signature.result))
    }

    /// An argument as its own type, which may wrap the one that it was passed as.
    fn as_declared(&mut self, argument: Operand<'tcx>, layout: Layout<'tcx>) -> Operand<'tcx> {
        if argument.layout.ty == layout.ty { argument } else { self.transmute(&argument, layout) }
    }

    fn received(&mut self, value: Value, layout: Layout<'tcx>) -> Operand<'tcx> {
        match self.module.types.stays_in_memory(layout) {
            true => Form::Memory(Place::at(value, layout)).typed(layout),
            false => Form::Value(value).typed(layout),
        }
    }

    /// What the source says about inlining and about how often the function runs.
    fn hints(&self, result: Layout<'tcx>) -> String {
        let attributes = self.tcx.codegen_instance_attrs(self.instance.def);
        let is_cold = attributes.flags.contains(CodegenFnAttrFlags::COLD);
        let is_library = self.tcx.crate_name(self.instance.def_id().krate).as_str() == "core";
        let inline = match attributes.inline {
            // On a GPU, core's panic helpers shrink to a trap, which must not hide behind a call.
            _ if is_library && result.ty.is_never() => ", always_inline",
            InlineAttr::Always | InlineAttr::Force { .. } => ", always_inline",
            InlineAttr::Never => ", no_inline",
            InlineAttr::Hint => ", inline_hint",
            InlineAttr::None if matches!(self.instance.def, InstanceKind::Item(_)) => "",
            InlineAttr::None => ", inline_hint",
        };
        let rarity = match is_cold {
            true if is_library && result.ty.is_never() => ", cold, panics",
            true => ", cold",
            false => "",
        };
        format!("{inline}{rarity}")
    }

    /// Takes a kernel's arguments in, and returns its properties and its attributes.
    pub(super) fn enter_kernel(&mut self, function: &Function<'tcx>) -> (String, String) {
        let signature = &function.callee.signature;
        if !signature.result.is_zst() {
            self.module.reject(Refusal::new(
                "return a value",
                "write the result to a buffer that it takes",
            ));
        }
        let (mut parameters, mut descriptions) = (Vec::new(), Vec::new());
        for index in 0..signature.arguments.len() {
            let local = index + 1;
            let layout = self.layout(self.body.locals()[local].ty);
            let variable = self.body.var_debug_info.iter().find(|variable| {
                variable.argument_index == Some(local as u16) && variable.name != "_"
            });
            let name = variable.map_or(format!("arg{index}"), |variable| variable.name.clone());
            let described = KernelParameter::new(self.tcx, &mut self.module.types, &name, layout);
            descriptions.push(described.description);
            let Some(parameter) = described.parameter else { continue };
            let value = self.ops.parameter(parameter.ty.clone());
            parameters.push(parameter);
            if described.by_value {
                self.locals[local] = Some(Place::at(value, layout));
                continue;
            }
            let mut slot = self.local(local);
            if let Some(description) = described.row_width {
                let (field, word) =
                    (self.field(&slot, 2), self.layout(Ty::unsigned_ty(UintTy::U32)));
                let parameter = Parameter::direct(&mut self.module.types, word);
                let width = Form::Value(self.ops.parameter(parameter.ty.clone())).typed(word);
                let field = self.reinterpret(&field, word);
                self.write(&field, &width);
                parameters.push(parameter);
                descriptions.push(description);
            }
            if layout.size.bytes() > 16 {
                // Only the pointer and the length of a `DisjointSlice` are in the value.
                let words = Ty::new_ptr(Ty::from_rigid_kind(RigidTy::Str), Mutability::Mut);
                slot = self.reinterpret(&slot, self.layout(words));
            }
            let value = self.transmute_value(&value, slot.layout);
            self.write(&slot, &value);
        }
        let header = signature::header(&function.callee.symbol, &parameters, None);
        let mut attributes =
            vec![format!("{} = [{}]", crate::kernel_params::ATTRIBUTE, text::list(descriptions))];
        attributes.extend(function.bounds.iter().cloned());
        (format!("{header}, gpu_kernel"), format!("{{{}}}", text::list(attributes)))
    }

    pub(super) fn leave(&mut self) {
        let layout =
            signature::passed_as(&self.module.types, self.layout(self.body.ret_local().ty));
        if layout.is_zst() || self.module.types.stays_in_memory(layout) {
            return self.ops.effect("return", &[], "");
        }
        let slot = self.local(0);
        let result = self.read(&slot);
        let result =
            if result.layout.ty == layout.ty { result } else { self.transmute(&result, layout) };
        self.ops.effect("return", &[result.value()], "");
    }
}
