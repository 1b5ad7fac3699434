//! Calls: direct, through a pointer or a vtable, and of drop glue.

use rustc_abi::ExternAbi;
use rustc_middle::ty::{self, Instance, InstanceKind, Ty};
use rustc_public::mir;
use rustc_public::rustc_internal::internal;

use super::Translator;
use super::operand::{Form, Operand};
use super::place::Place;
use crate::foreign;
use crate::host_rules::{self, Refusal};
use crate::signature::Signature;
use crate::text::{self, Value, quote};
use crate::types::Layout;

/// An argument, and whether the callee may overwrite the memory that it is in.
struct Argument<'tcx> {
    operand: Operand<'tcx>,
    is_moved: bool,
}

enum Target {
    Symbol(String),
    Pointer(Value),
}

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn operand_type(&self, operand: &mir::Operand) -> Ty<'tcx> {
        internal(self.tcx, operand.ty(self.body.locals()).expect("rustc has checked the operand"))
    }

    pub(super) fn call(
        &mut self,
        function: &mir::Operand,
        operands: &[mir::Operand],
        destination: &mir::Place,
    ) {
        let (tcx, ty) = (self.tcx, self.operand_type(function));
        let mut arguments: Vec<_> = operands
            .iter()
            .map(|it| Argument {
                operand: self.operand(it),
                is_moved: matches!(it, mir::Operand::Move(_)),
            })
            .collect();
        if ty.fn_sig(tcx).abi() == ExternAbi::RustCall
            && let Some(Argument { operand: tuple, is_moved }) = arguments.pop()
        {
            for index in 0..tuple.layout.fields.count() {
                arguments.push(Argument { operand: self.operand_field(&tuple, index), is_moved });
            }
        }
        let ty::FnDef(id, generics) = *ty.kind() else {
            let pointer = self.value(function);
            return self.call_pointer(pointer, arguments, Some(destination), false);
        };
        let env = self.module.types.cx().typing_env;
        let instance = Instance::expect_resolve(tcx, env, id, generics, self.source_info.span);
        match instance.def {
            InstanceKind::Virtual(_, slot) => {
                self.call_virtual(instance, slot, arguments, destination)
            }
            InstanceKind::DropGlue(_, None) => {}
            InstanceKind::Intrinsic(id) if tcx.item_name(id).as_str() == "catch_unwind" => {
                self.call_uncaught(arguments, destination)
            }
            InstanceKind::Intrinsic(id) => {
                let operands: Vec<_> = arguments.iter().map(|it| it.operand.clone()).collect();
                match self.intrinsic(instance, &operands, self.place_layout(destination)) {
                    Some(result) => self.deliver(destination, &result),
                    None if tcx.intrinsic(id).is_some_and(|it| !it.must_be_overridden) => {
                        self.call_instance(
                            Instance::new_raw(id, generics),
                            arguments,
                            Some(destination),
                        );
                    }
                    None => self.module.reject(Refusal::new(
                        format!("use the intrinsic `{}`", tcx.item_name(id)),
                        "",
                    )),
                }
            }
            _ if tcx.is_foreign_item(id)
                && host_rules::is_ignored(tcx.symbol_name(instance).name) => {}
            _ if foreign::is_feature_probe(tcx, id) => self.deliver_zeros(destination),
            _ if let Some(message) = foreign::stand_in_panic(tcx, id) => self.fail(message),
            _ => self.call_instance(instance, arguments, Some(destination)),
        }
    }

    fn call_instance(
        &mut self,
        instance: Instance<'tcx>,
        arguments: Vec<Argument<'tcx>>,
        destination: Option<&mir::Place>,
    ) {
        let Some(callee) = self.module.callee(instance) else { return };
        self.emit_call(
            Target::Symbol(quote(&callee.symbol)),
            &callee.signature,
            arguments,
            destination,
        );
    }

    /// A panic ends the launch, so `catch_unwind` only calls its function, and reports success.
    fn call_uncaught(&mut self, mut arguments: Vec<Argument<'tcx>>, destination: &mir::Place) {
        let (function, data) = (arguments[0].operand.value().clone(), arguments.remove(1));
        self.call_pointer(function, vec![data], None, false);
        let layout = self.place_layout(destination);
        let ty = self.ty(layout);
        let success = Form::Value(self.ops.constant(0, &ty)).typed(layout);
        self.deliver(destination, &success);
    }

    fn call_virtual(
        &mut self,
        method: Instance<'tcx>,
        slot: usize,
        mut arguments: Vec<Argument<'tcx>>,
        destination: &mir::Place,
    ) {
        let receiver = &arguments[0].operand;
        if receiver.layout.is_unsized() {
            return self.module.reject(Refusal::new("pass an unsized value to a function", ""));
        }
        let receiver = self.transmute(receiver, self.inner_pointer(receiver.layout));
        let (address, vtable) = self.split_pointer(&receiver);
        arguments[0].operand = self.erased(&address);
        let function = self.method(&vtable.expect("a trait object has a vtable"), slot);
        let tracks_caller = method.def.requires_caller_location(self.tcx);
        self.call_pointer(function, arguments, Some(destination), tracks_caller);
    }

    /// An address as a `*mut u8`.
    fn erased(&mut self, address: &Value) -> Operand<'tcx> {
        let layout = self.module.types.layout(Ty::new_mut_ptr(self.tcx, self.tcx.types.u8));
        self.transmute_value(address, layout)
    }

    fn method(&mut self, vtable: &Value, slot: usize) -> Value {
        self.vtable_entry(vtable, slot, text::pointer(&text::opaque("fn"), false))
    }

    fn call_pointer(
        &mut self,
        pointer: Value,
        arguments: Vec<Argument<'tcx>>,
        destination: Option<&mir::Place>,
        tracks_caller: bool,
    ) {
        let unit = self.module.types.layout(self.tcx.types.unit);
        let result = destination.map_or(unit, |place| self.place_layout(place));
        let layouts = arguments.iter().map(|argument| argument.operand.layout);
        let signature = Signature::new(&self.module.types, layouts, result, tracks_caller);
        self.emit_call(Target::Pointer(pointer), &signature, arguments, destination);
    }

    fn emit_call(
        &mut self,
        target: Target,
        signature: &Signature<'tcx>,
        arguments: Vec<Argument<'tcx>>,
        destination: Option<&mir::Place>,
    ) {
        let sized = |layouts: &mut dyn Iterator<Item = Layout<'tcx>>| -> Vec<u64> {
            layouts.map(|layout| layout.size.bytes()).collect()
        };
        if sized(&mut signature.arguments.iter().copied())
            != sized(&mut arguments.iter().map(|it| it.operand.layout))
        {
            return self.module.reject(Refusal::new(
                "call a variadic function, or one declared with two different signatures",
                "",
            ));
        }
        let mut values = Vec::new();
        let mut result_slot = None;
        if self.module.types.stays_in_memory(signature.result) {
            let place = destination.map(|place| self.place(place));
            let place = match place.filter(|place| place.align >= signature.result.align.abi) {
                Some(place) => self.reinterpret(&place, signature.result),
                None => result_slot.insert(self.temporary(signature.result)).clone(),
            };
            values.push(self.lend(&place));
        }
        for (argument, &layout) in arguments.iter().zip(&signature.arguments) {
            // The types may differ slightly: `call_mut` hands `&mut` to a closure that takes `&`.
            let operand = self.transmute(&argument.operand, layout);
            values.extend(match &operand.form {
                Form::Empty => None,
                Form::Value(value) => Some(value.clone()),
                Form::Memory(place) if argument.is_moved && place.align >= layout.align.abi => {
                    Some(self.lend(place))
                }
                Form::Memory(_) => {
                    let copy = self.spill_copy(&operand);
                    Some(self.lend(&copy))
                }
            });
        }
        if signature.tracks_caller {
            values.push(self.caller_location());
        }
        let (op, properties) = match target {
            Target::Symbol(symbol) => ("call", format!("callee = @{symbol}")),
            Target::Pointer(pointer) => {
                values.insert(0, pointer);
                ("call_indirect", String::new())
            }
        };
        let values: Vec<&Value> = values.iter().collect();
        let result = match signature.result_type(&mut self.module.types) {
            Some(ty) => Some(Form::Value(self.ops.op(op, &values, &properties, ty))),
            None => {
                self.ops.effect(op, &values, &properties);
                result_slot.map(Form::Memory)
            }
        };
        if let (Some(result), Some(destination)) = (result, destination) {
            let result =
                self.transmute(&result.typed(signature.result), self.place_layout(destination));
            self.deliver(destination, &result);
        }
    }

    /// The place's address as the parameter of an argument or a result that stays in memory.
    fn lend(&mut self, place: &Place<'tcx>) -> Value {
        let (address, ty) = (self.address(place), self.ty(place.layout));
        self.ops.cast(&address, text::pointer(&ty, true))
    }

    /// Sets a place that is as large as an integer to zeros.
    pub(super) fn deliver_zeros(&mut self, destination: &mir::Place) {
        let layout = self.place_layout(destination);
        let zeros = self.ops.constant(0, &format!("ui{}", layout.size.bits()));
        let zeros = self.transmute_value(&zeros, layout);
        self.deliver(destination, &zeros);
    }

    fn deliver(&mut self, destination: &mir::Place, result: &Operand<'tcx>) {
        if !result.layout.is_zst() {
            let place = self.place(destination);
            self.write(&place, result);
        }
    }

    pub(super) fn drop(&mut self, place: &mir::Place) {
        let ty = self.place_layout(place).ty;
        if !ty.needs_drop(self.tcx, self.module.types.cx().typing_env) {
            return;
        }
        let place = self.place(place);
        let (ty::Dynamic(..), Some(vtable)) = (ty.kind(), &place.metadata) else {
            let operand =
                self.borrow(&place, self.module.types.layout(Ty::new_mut_ptr(self.tcx, ty)));
            let glue = Instance::resolve_drop_in_place(self.tcx, ty);
            return self.call_instance(glue, vec![Argument { operand, is_moved: true }], None);
        };
        // The entry is null for a type that has nothing to drop.
        let glue = self.method(vtable, ty::COMMON_VTABLE_ENTRIES_DROPINPLACE);
        let (bits, null) = (self.ops.cast(&glue, "ui64"), self.ops.usize(0));
        let is_present = self.ops.compare("ne", &bits, &null);
        let (present, done) = (self.ops.new_block(), self.ops.new_block());
        self.ops.branch(&is_present, present, done);
        self.ops.label(present, &[]);
        let address = self.address(&place);
        let operand = self.erased(&address);
        self.call_pointer(glue, vec![Argument { operand, is_moved: true }], None, false);
        self.ops.goto(done, &[]);
        self.ops.label(done, &[]);
    }
}
