//! Makes new instructions.

use std::ffi::{c_char, c_uint};

use super::{Type, Value, llvm};
use crate::sys::{ContextRef, MetadataRef, c_api, c_handles};

c_handles!(BuilderRef);

const NO_NAME: *const c_char = c"".as_ptr();

c_api! {
    fn LLVMCreateBuilderInContext(context: ContextRef) -> BuilderRef;
    fn LLVMDisposeBuilder(builder: BuilderRef);
    fn LLVMPositionBuilderBefore(builder: BuilderRef, instruction: Value);
    fn LLVMSetCurrentDebugLocation2(builder: BuilderRef, location: MetadataRef);
    fn LLVMBuildCall2(builder: BuilderRef, ty: Type, callee: Value, args: *const Value, count: c_uint, name: *const c_char) -> Value;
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
        let ty = function.value_type();
        llvm!(LLVMBuildCall2(self.0, ty, function, args.as_ptr(), args.len() as c_uint, NO_NAME))
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.0));
    }
}
