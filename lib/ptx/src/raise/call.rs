//! `call`, direct and indirect.

use super::emit::raw;
use super::function::words;
use super::instruction::Inst;
use super::scope::{Addressed, Param, Place, Symbol};
use super::signature::{Formal, SLOT_ALIGN, Signature, slot_type, value_type};
use super::value::Val;
use super::{Raiser, Result};
use crate::space;
use crate::syntax::Operand;
use crate::ty::Ty;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Type, ensure};
use std::rc::Rc;

impl<'a> Raiser<'a> {
    pub(super) fn call(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.flag("uni");
        let (results, rest) = split_list(inst.operands);
        let (callee, rest) = rest.split_first().ok_or("needs a function")?;
        let (arguments, rest) = split_list(rest);
        let name = callee.name().ok_or("expected a function or a register")?;
        let (signature, pointer) = match (self.scopes.find(name)?, rest) {
            (Symbol::Function(_), []) => (self.signatures[name].clone(), None),
            (Symbol::Register(_), [prototype]) => {
                let pointer = self.read(callee, Ty::U64)?.pointer(space::GENERIC);
                (self.prototype(prototype)?, Some(pointer))
            }
            _ => return Err("expected a function, or a register and a prototype".into()),
        };
        ensure!(!signature.is_kernel, "'{name}' is a kernel");
        let (wanted, given) = (signature.results.len(), results.len());
        ensure!(wanted == given, "'{name}' has {wanted} results, not {given}");

        let arguments = self.arguments(&signature, arguments)?;
        let result = signature.result_type();
        let call = match (pointer, self.definitions.get(name)) {
            (Some(pointer), _) => {
                let operands = [&[pointer.raw], &raw(&arguments)[..]].concat();
                Some(llvm::CALL.with_slots(&[&operands, &[]]).results(result))
            }
            (None, defined) => {
                defined.map(|callee| build::call(callee.name, &raw(&arguments), result))
            }
        };
        let value = match call {
            Some(call) => self.emit.call(call.attrs(signature.attrs())),
            None => self.system_call(name, &signature, &arguments)?,
        };
        let values = value.map_or_else(Vec::new, |value| value.members(wanted));
        for ((operand, &formal), value) in results.iter().zip(&signature.results).zip(values) {
            self.write_formal(operand, formal, value)?;
        }
        if signature.never_returns {
            self.emit.fault("noreturn");
        }
        Ok(())
    }

    /// The signature that a `.callprototype`, a `.calltargets` or a table of functions gives.
    fn prototype(&self, operand: &Operand) -> Result<Rc<Signature>> {
        let name = operand.name().ok_or("expected a prototype")?;
        let signature = match self.scopes.find(name)? {
            Symbol::Prototype(signature) => Some(signature),
            Symbol::Variable(Addressed { place: Place::Global(table), .. }) => {
                let first = self.variables[table].relocations.first();
                first.and_then(|first| self.signatures.get(first.symbol.as_str())).cloned()
            }
            _ => None,
        };
        signature.ok_or_else(|| format!("'{name}' is no prototype or list of functions"))
    }

    fn arguments(
        &mut self,
        signature: &Signature,
        operands: &[Operand<'a>],
    ) -> Result<Vec<Val<'a>>> {
        let (wanted, given) = (signature.params.len(), operands.len());
        let ends_open = signature.params.last().is_some_and(|last| last.size == 0);
        let omits_last = ends_open && given + 1 == wanted;
        ensure!(given == wanted || omits_last, "the callee takes {wanted} arguments, not {given}");
        let argument = |(position, &formal): (usize, &Formal)| {
            let Some(operand) = operands.get(position) else {
                return Ok(self.local(0, 1).address(64));
            };
            match self.param_named(operand) {
                Some(Param { slot, size, .. }) if formal.size == 0 => {
                    let ty = if value_type(size).int_width().is_some() {
                        value_type(size)
                    } else {
                        words(size)
                    };
                    let copy = self.local(size.next_multiple_of(8), SLOT_ALIGN).address(64);
                    copy.pointer(space::LOCAL).store(slot.load(ty, 1), 1);
                    Ok(copy)
                }
                Some(param) if formal.is_in_memory() && param.size == formal.size => Ok(param.slot),
                _ if formal.is_in_memory() => {
                    let copy = self.emit.slot(slot_type(formal.size), SLOT_ALIGN);
                    copy.store(self.read_formal(operand, formal)?, 0);
                    Ok(copy)
                }
                _ => self.read_formal(operand, formal),
            }
        };
        signature.params.iter().enumerate().map(argument).collect()
    }

    fn param_named(&self, operand: &Operand) -> Option<Param<'a>> {
        if let Symbol::Param(param) = self.scopes.get(operand.name()?)? {
            Some(param)
        } else {
            None
        }
    }

    /// The slot of the `.param` that `operand` names, if it names one.
    fn slot_for(&self, operand: &Operand, formal: Formal) -> Result<Option<Val<'a>>> {
        let Some(Param { slot, size, .. }) = self.param_named(operand) else {
            ensure!(!formal.is_array, "an array must be passed in a .param variable");
            return Ok(None);
        };
        ensure!(size == formal.size, "a .param of {size} bytes stands for one of {}", formal.size);
        Ok(Some(slot))
    }

    /// An argument or a result, as a value of its [`value_type`].
    pub(super) fn read_formal(&mut self, operand: &Operand<'a>, formal: Formal) -> Result<Val<'a>> {
        let ty = value_type(formal.size);
        if let Some((_, Addressed { space: space::LOCAL, is_param: true, .. })) =
            self.variable_in(operand)
        {
            return Ok(self.pointer(operand, space::LOCAL)?.load(ty, 1));
        }
        if let Some(slot) = self.slot_for(operand, formal)? {
            return Ok(slot.load(ty, 1));
        }
        let bits = Val::join(&self.read_vector(operand, formal.ty, formal.lanes)?);
        if !formal.is_in_memory() {
            return Ok(bits.width(8 * formal.size as u32));
        }
        let copy = self.emit.slot(ty, SLOT_ALIGN);
        copy.store(bits, 0);
        Ok(copy.load(ty, 0))
    }

    pub(super) fn write_formal(
        &mut self,
        operand: &Operand<'a>,
        formal: Formal,
        value: Val<'a>,
    ) -> Result {
        if matches!(operand, Operand::Sink) {
            return Ok(());
        }
        if let Some(slot) = self.slot_for(operand, formal)? {
            slot.store(value, 1);
            return Ok(());
        }
        let bits = formal.ty.bits() * formal.lanes as u32;
        let value = if formal.is_in_memory() {
            let copy = self.emit.slot(value.ty(), SLOT_ALIGN);
            copy.store(value, 0);
            copy.load(Type::int(bits), 0)
        } else {
            value.width(bits)
        };
        self.write_vector(operand, formal.ty, &value.split(formal.lanes as u32))
    }

    /// Calls one of the functions that the driver defines.
    fn system_call(
        &self,
        name: &str,
        signature: &Signature,
        arguments: &[Val<'a>],
    ) -> Result<Option<Val<'a>>> {
        let (ptr, i32, i64) = (Type::ptr(), Type::i32(), Type::i64());
        let (inputs, result): (&[Type], _) = match name {
            "vprintf" => (&[ptr, ptr], Some(i32)),
            "malloc" => (&[i64], Some(ptr)),
            "free" => (&[ptr], None),
            "__assertfail" => (&[ptr, ptr, i32, ptr, i64], None),
            _ if name.starts_with("cudaLaunchDevice") || name.starts_with("__cudaCDP") => {
                return Err(format!(
                    "'{name}' is not supported: it is for launches from the device"
                ));
            }
            _ => return Err(format!("'{name}' is declared but never defined")),
        };
        let integer = |&ty: &Type| if ty == ptr { i64 } else { ty };
        let integers: Vec<_> = inputs.iter().map(integer).collect();
        let expected = build::function_type(integers, result.as_ref().map(integer));
        ensure!(signature.function_type() == expected, "'{name}' is declared with the wrong sizes");
        let typed = |(argument, &ty): (&Val<'a>, _)| argument.cast(&llvm::INTTOPTR, ty);
        let arguments: Vec<_> = arguments.iter().zip(inputs).map(typed).collect();
        let value = self.emit.call_external(name, &arguments, result);
        Ok(value.map(|value| value.cast(&llvm::PTRTOINT, integer(&value.ty()))))
    }

    /// The symbol of the function whose address `name` stands for.
    pub(super) fn function_symbol(&self, name: &str) -> Result<&'a str> {
        let function = self.definitions.get(name);
        function
            .map(|function| function.name)
            .ok_or_else(|| format!("'{name}' is declared but never defined"))
    }
}

/// The items of a leading list, if there is one, and the other operands.
fn split_list<'a>(operands: &'a [Operand<'a>]) -> (&'a [Operand<'a>], &'a [Operand<'a>]) {
    match operands {
        [Operand::List(items), rest @ ..] => (items, rest),
        // The parser cannot tell a list of one constant from a constant in parentheses.
        [Operand::Constant(_), ..] => operands.split_at(1),
        _ => (&[], operands),
    }
}
