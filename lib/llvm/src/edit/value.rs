//! LLVM's values: their kinds, their uses, and what instructions and functions hold.

use std::ffi::{c_int, c_uint};

use super::{Type, list, llvm};
use crate::sys::{self, BlockRef, Bool, MetadataRef, UseRef, c_api, c_handles};

c_handles!(Value);

/// Declares the C functions, and for each `name = Function` a method that calls it on `self`.
macro_rules! methods {
    (
        impl Value { $($method:ident = $name:ident($($arg:ident: $ty:ty),*) $(-> $ret:ty)?;)* }
        kinds { $($kind:ident = $test:ident,)* }
        $($others:tt)*
    ) => {
        c_api! {
            $(fn $name(this: Value $(, $arg: $ty)*) $(-> $ret)?;)*
            $(fn $test(value: Value) -> Value;)*
            $($others)*
        }

        /// A class of values. Opcodes are not used, since their numbers change between versions.
        #[derive(Clone, Copy)]
        pub(crate) enum Kind { $($kind),* }

        impl Value {
            $(pub(crate) fn $method(self $(, $arg: $ty)*) $(-> $ret)? { llvm!($name(self $(, $arg)*)) })*

            pub(crate) fn is(self, kind: Kind) -> bool {
                match kind { $(Kind::$kind => llvm!($test(self)),)* }.non_null().is_some()
            }
        }
    };
}

methods! {
    impl Value {
        ty = LLVMTypeOf() -> Type;
        operand = LLVMGetOperand(index: c_uint) -> Value;
        replace_uses = LLVMReplaceAllUsesWith(new: Value);
        callee = LLVMGetCalledValue() -> Value;
        erase = LLVMInstructionEraseFromParent();
        next_instruction = LLVMGetNextInstruction() -> Value;
        debug_location = LLVMInstructionGetDebugLoc() -> MetadataRef;
        alignment = LLVMGetAlignment() -> c_uint;
        set_alignment = LLVMSetAlignment(bytes: c_uint);
        next_function = LLVMGetNextFunction() -> Value;
        next_variable = LLVMGetNextGlobal() -> Value;
        next_alias = LLVMGetNextGlobalAlias() -> Value;
        value_type = LLVMGlobalGetValueType() -> Type;
        initialiser = LLVMGetInitializer() -> Value;
        subprogram = LLVMGetSubprogram() -> MetadataRef;
        integer = LLVMConstIntGetZExtValue() -> u64;
    }
    kinds {
        Instruction = LLVMIsAInstruction,
        Call = LLVMIsACallInst,
        InlineAsm = LLVMIsAInlineAsm,
        Constant = LLVMIsAConstant,
        Integer = LLVMIsAConstantInt,
        ConstantExpression = LLVMIsAConstantExpr,
        Undefined = LLVMIsAUndefValue,
        Symbol = LLVMIsAGlobalValue,
        Function = LLVMIsAFunction,
        Variable = LLVMIsAGlobalVariable,
    }
    fn LLVMGetValueName2(value: Value, len: *mut usize) -> *const u8;
    fn LLVMSetValueName2(value: Value, name: *const u8, len: usize);
    fn LLVMGetNumOperands(value: Value) -> c_int;
    fn LLVMGetFirstUse(value: Value) -> UseRef;
    fn LLVMGetNextUse(usage: UseRef) -> UseRef;
    fn LLVMGetUser(usage: UseRef) -> Value;
    fn LLVMIsNull(constant: Value) -> Bool;
    fn LLVMCountParams(function: Value) -> c_uint;
    fn LLVMGetParam(function: Value, index: c_uint) -> Value;
    fn LLVMGetFirstBasicBlock(function: Value) -> BlockRef;
    fn LLVMGetNextBasicBlock(block: BlockRef) -> BlockRef;
    fn LLVMGetFirstInstruction(block: BlockRef) -> Value;
    fn LLVMGetInstructionParent(instruction: Value) -> BlockRef;
    fn LLVMGetBasicBlockParent(block: BlockRef) -> Value;
    fn LLVMGetInlineAsmAsmString(asm: Value, len: *mut usize) -> *const u8;
}

/// Reads a string through a getter that returns its length by pointer.
pub(crate) fn text<N: Default + TryInto<usize>>(get: impl FnOnce(*mut N) -> *const u8) -> String {
    let mut len = N::default();
    let start = get(&mut len);
    String::from_utf8_lossy(llvm!(sys::borrow_bytes(start, len.try_into().unwrap_or(0))))
        .into_owned()
}

impl Value {
    pub(crate) fn name(self) -> String {
        text(|len| llvm!(LLVMGetValueName2(self, len)))
    }

    /// LLVM adds a number to a name that is taken.
    pub(crate) fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self, name.as_ptr(), name.len()));
    }

    pub(crate) fn operands(self) -> Vec<Value> {
        (0..llvm!(LLVMGetNumOperands(self))).map(|index| self.operand(index as u32)).collect()
    }

    pub(crate) fn is_used(self) -> bool {
        llvm!(LLVMGetFirstUse(self)).non_null().is_some()
    }

    /// One entry for each use, oldest first.
    pub(crate) fn users(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstUse(self)).non_null();
        let uses = std::iter::successors(first, |usage| llvm!(LLVMGetNextUse(*usage)).non_null());
        let mut users: Vec<_> = uses.map(|usage| llvm!(LLVMGetUser(usage))).collect();
        users.reverse();
        users
    }

    /// The direct calls of this function.
    pub(crate) fn calls(self) -> Vec<Value> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut calls = self.users();
        calls.retain(|user| user.is(Kind::Call) && user.callee() == self && seen.insert(*user));
        calls
    }

    /// Erases a call, whose users get zeros.
    pub(crate) fn replace_with_zeros(self) {
        if self.is_used() {
            self.replace_uses(self.ty().zeros());
        }
        self.erase();
    }

    pub(crate) fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self)) != 0
    }

    /// The template of the inline assembly that this instruction calls, if it does.
    pub(crate) fn assembly(self) -> Option<String> {
        (self.is(Kind::Call) && self.callee().is(Kind::InlineAsm))
            .then(|| text(|len| llvm!(LLVMGetInlineAsmAsmString(self.callee(), len))))
    }

    pub(crate) fn params(self) -> Vec<Value> {
        (0..llvm!(LLVMCountParams(self))).map(|index| llvm!(LLVMGetParam(self, index))).collect()
    }

    pub(crate) fn instructions(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstBasicBlock(self)).non_null();
        std::iter::successors(first, |block| llvm!(LLVMGetNextBasicBlock(*block)).non_null())
            .flat_map(|block| list(llvm!(LLVMGetFirstInstruction(block)), Value::next_instruction))
            .collect()
    }

    /// The function that holds this instruction.
    pub(crate) fn function(self) -> Value {
        llvm!(LLVMGetBasicBlockParent(LLVMGetInstructionParent(self)))
    }
}
