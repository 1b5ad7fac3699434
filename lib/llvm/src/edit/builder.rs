//! Makes new instructions.

use std::ffi::{c_char, c_int, c_uint};

use super::{Kind, Ordering, Type, Value, llvm};
use crate::sys::{ContextRef, MetadataRef, c_api, c_handles};

c_handles!(BuilderRef);

const NO_NAME: *const c_char = c"".as_ptr();

c_api! {
    fn LLVMGetConstOpcode(expression: Value) -> c_int;
    fn LLVMGetGEPSourceElementType(gep: Value) -> Type;
    fn LLVMCreateBuilderInContext(context: ContextRef) -> BuilderRef;
    fn LLVMDisposeBuilder(builder: BuilderRef);
    fn LLVMPositionBuilderBefore(builder: BuilderRef, instruction: Value);
    fn LLVMSetCurrentDebugLocation2(builder: BuilderRef, location: MetadataRef);
    fn LLVMBuildCall2(builder: BuilderRef, ty: Type, callee: Value, args: *const Value, count: c_uint, name: *const c_char) -> Value;
    fn LLVMBuildFenceSyncScope(builder: BuilderRef, ordering: Ordering, scope: c_uint, name: *const c_char) -> Value;
    fn LLVMBuildGEP2(builder: BuilderRef, ty: Type, base: Value, indices: *const Value, count: c_uint, name: *const c_char) -> Value;
    fn LLVMBuildCast(builder: BuilderRef, opcode: c_int, value: Value, ty: Type, name: *const c_char) -> Value;
    fn LLVMBuildBinOp(builder: BuilderRef, opcode: c_int, left: Value, right: Value, name: *const c_char) -> Value;
    fn LLVMBuildInsertValue(builder: BuilderRef, whole: Value, part: Value, index: c_uint, name: *const c_char) -> Value;
    fn LLVMBuildInsertElement(builder: BuilderRef, whole: Value, part: Value, index: Value, name: *const c_char) -> Value;
}

/// Inserts instructions ahead of one, with its source location.
pub(crate) struct Builder(BuilderRef);

impl Builder {
    pub(crate) fn before(instruction: Value) -> Self {
        let builder = llvm!(LLVMCreateBuilderInContext(instruction.ty().context()));
        llvm!(LLVMPositionBuilderBefore(builder, instruction));
        llvm!(LLVMSetCurrentDebugLocation2(builder, instruction.debug_location()));
        Self(builder)
    }

    pub(crate) fn call(&self, function: Value, args: &[Value]) -> Value {
        self.call_as(function.value_type(), function, args)
    }

    /// Calls a function as one of type `ty`, whatever it was declared with.
    pub(crate) fn call_as(&self, ty: Type, function: Value, args: &[Value]) -> Value {
        llvm!(LLVMBuildCall2(self.0, ty, function, args.as_ptr(), args.len() as c_uint, NO_NAME))
    }

    pub(crate) fn binary(&self, opcode: c_int, left: Value, right: Value) -> Value {
        llvm!(LLVMBuildBinOp(self.0, opcode, left, right, NO_NAME))
    }

    pub(crate) fn fence(&self, ordering: Ordering, scope: u32) {
        llvm!(LLVMBuildFenceSyncScope(self.0, ordering, scope, NO_NAME));
    }

    /// Computes a constant expression or aggregate with instructions, from other operands.
    pub(crate) fn rebuild(
        &self,
        constant: Value,
        operands: &[Value],
        index: impl Fn(u32) -> Value,
    ) -> Value {
        let ty = constant.ty();
        if !constant.is(Kind::ConstantExpression) {
            return (0..).zip(operands).fold(ty.poison(), |whole, (at, &part)| match ty.lanes() {
                Some(_) => llvm!(LLVMBuildInsertElement(self.0, whole, part, index(at), NO_NAME)),
                None => llvm!(LLVMBuildInsertValue(self.0, whole, part, at, NO_NAME)),
            });
        }
        let opcode = llvm!(LLVMGetConstOpcode(constant));
        match *operands {
            [value] if value.ty() == ty => value,
            [value] => llvm!(LLVMBuildCast(self.0, opcode, value, ty, NO_NAME)),
            [left, right] if ty.scalar().bits().is_some() => self.binary(opcode, left, right),
            _ => {
                let (base, indices) = (operands[0], &operands[1..]);
                let element = llvm!(LLVMGetGEPSourceElementType(constant));
                llvm!(LLVMBuildGEP2(
                    self.0,
                    element,
                    base,
                    indices.as_ptr(),
                    indices.len() as c_uint,
                    NO_NAME
                ))
            }
        }
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.0));
    }
}
