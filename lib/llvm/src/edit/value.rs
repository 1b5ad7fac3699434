//! LLVM's values, types and instruction builder, as methods.

use std::ffi::{c_char, c_int, c_uint};
use std::fmt;

use super::{list, llvm};
use crate::sys::{
    self, AttributeRef, BlockRef, Bool, ContextRef, MetadataRef, UseRef, c_api, c_handles,
};

c_handles!(Value, Type, BuilderRef);

pub(super) const FUNCTION_INDEX: c_uint = c_uint::MAX;
const PTX_KERNEL: c_uint = 71;
const ALLOW_CONTRACT: c_uint = 1 << 5;
const NO_NAME: *const c_char = c"".as_ptr();

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) enum Linkage {
    External = 0,
    /// Linked in only where it is used.
    LinkOnce = 3,
    Internal = 8,
}

/// `LLVMAtomicOrdering`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Ordering(c_int);

impl Ordering {
    pub(crate) const NOT_ATOMIC: Self = Self(0);
    pub(crate) const RELAXED: Self = Self(2);
    pub(crate) const ACQUIRE: Self = Self(4);
    pub(crate) const RELEASE: Self = Self(5);
    pub(crate) const ACQ_REL: Self = Self(6);
    pub(crate) const SEQ_CST: Self = Self(7);
}

/// Declares the C functions, and for each `name = Function` a method that calls it on `self`.
macro_rules! methods {
    (
        $(impl $owner:ty { $($method:ident = $name:ident($($arg:ident: $ty:ty),*) $(-> $ret:ty)?;)* })*
        kinds { $($kind:ident = $test:ident,)* }
        $($others:tt)*
    ) => {
        c_api! {
            $($(fn $name(this: $owner $(, $arg: $ty)*) $(-> $ret)?;)*)*
            $(fn $test(value: Value) -> Value;)*
            $($others)*
        }
        $(impl $owner {
            $(pub(crate) fn $method(self $(, $arg: $ty)*) $(-> $ret)? { llvm!($name(self $(, $arg)*)) })*
        })*

        /// A class of values. Opcodes are not used, since their numbers change between versions.
        #[derive(Clone, Copy)]
        pub(crate) enum Kind { $($kind),* }

        impl Value {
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
        set_operand = LLVMSetOperand(index: c_uint, value: Value);
        replace_uses = LLVMReplaceAllUsesWith(new: Value);
        opcode = LLVMGetInstructionOpcode() -> c_int;
        callee = LLVMGetCalledValue() -> Value;
        erase = LLVMInstructionEraseFromParent();
        next_instruction = LLVMGetNextInstruction() -> Value;
        debug_location = LLVMInstructionGetDebugLoc() -> MetadataRef;
        ordering = LLVMGetOrdering() -> Ordering;
        update_operation = LLVMGetAtomicRMWBinOp() -> c_int;
        parameter_of = LLVMGetParamParent() -> Value;
        set_ordering = LLVMSetOrdering(ordering: Ordering);
        sync_scope = LLVMGetAtomicSyncScopeID() -> c_uint;
        set_sync_scope = LLVMSetAtomicSyncScopeID(scope: c_uint);
        set_volatile = LLVMSetVolatile(volatile: Bool);
        alignment = LLVMGetAlignment() -> c_uint;
        set_alignment = LLVMSetAlignment(bytes: c_uint);
        next_function = LLVMGetNextFunction() -> Value;
        next_variable = LLVMGetNextGlobal() -> Value;
        next_alias = LLVMGetNextGlobalAlias() -> Value;
        value_type = LLVMGlobalGetValueType() -> Type;
        initialiser = LLVMGetInitializer() -> Value;
        subprogram = LLVMGetSubprogram() -> MetadataRef;
    }
    impl Type {
        poison = LLVMGetPoison() -> Value;
        element = LLVMGetElementType() -> Type;
        address_space = LLVMGetPointerAddressSpace() -> c_uint;
        result = LLVMGetReturnType() -> Type;
    }
    kinds {
        Instruction = LLVMIsAInstruction,
        Call = LLVMIsACallInst,
        Alloca = LLVMIsAAllocaInst,
        ElementAddress = LLVMIsAGetElementPtrInst,
        Phi = LLVMIsAPHINode,
        Select = LLVMIsASelectInst,
        SpaceCast = LLVMIsAAddrSpaceCastInst,
        Parameter = LLVMIsAArgument,
        Load = LLVMIsALoadInst,
        Store = LLVMIsAStoreInst,
        Fence = LLVMIsAFenceInst,
        ReadModifyWrite = LLVMIsAAtomicRMWInst,
        CompareExchange = LLVMIsAAtomicCmpXchgInst,
        Binary = LLVMIsABinaryOperator,
        SignedToFloat = LLVMIsASIToFPInst,
        UnsignedToFloat = LLVMIsAUIToFPInst,
        FloatToSigned = LLVMIsAFPToSIInst,
        FloatToUnsigned = LLVMIsAFPToUIInst,
        InlineAsm = LLVMIsAInlineAsm,
        Constant = LLVMIsAConstant,
        ConstantExpression = LLVMIsAConstantExpr,
        Undefined = LLVMIsAUndefValue,
        Symbol = LLVMIsAGlobalValue,
        Function = LLVMIsAFunction,
        Variable = LLVMIsAGlobalVariable,
    }
    fn LLVMGetValueName2(value: Value, len: *mut usize) -> *const u8;
    fn LLVMSetValueName2(value: Value, name: *const u8, len: usize);
    fn LLVMGetNumOperands(value: Value) -> c_int;
    fn LLVMGetNumArgOperands(call: Value) -> c_uint;
    fn LLVMGetFirstUse(value: Value) -> UseRef;
    fn LLVMGetNextUse(usage: UseRef) -> UseRef;
    fn LLVMGetUser(usage: UseRef) -> Value;
    fn LLVMIsDeclaration(symbol: Value) -> Bool;
    fn LLVMSetNUW(instruction: Value, is_set: Bool);
    fn LLVMSetNSW(instruction: Value, is_set: Bool);
    fn LLVMIsNull(constant: Value) -> Bool;
    fn LLVMGetVolatile(access: Value) -> Bool;
    fn LLVMSetLinkage(symbol: Value, linkage: Linkage);
    fn LLVMSetVisibility(symbol: Value, visibility: c_int);
    fn LLVMSetComdat(symbol: Value, comdat: usize);
    fn LLVMGetFunctionCallConv(function: Value) -> c_uint;
    fn LLVMSetFunctionCallConv(function: Value, convention: c_uint);
    fn LLVMCountParams(function: Value) -> c_uint;
    fn LLVMGetParam(function: Value, index: c_uint) -> Value;
    fn LLVMGetFirstBasicBlock(function: Value) -> BlockRef;
    fn LLVMGetNextBasicBlock(block: BlockRef) -> BlockRef;
    fn LLVMGetFirstInstruction(block: BlockRef) -> Value;
    fn LLVMGetInstructionParent(instruction: Value) -> BlockRef;
    fn LLVMGetBasicBlockParent(block: BlockRef) -> Value;
    fn LLVMGetFastMathFlags(instruction: Value) -> c_uint;
    fn LLVMSetFastMathFlags(instruction: Value, flags: c_uint);
    fn LLVMCanValueUseFastMathFlags(instruction: Value) -> Bool;
    fn LLVMGetInlineAsmAsmString(asm: Value, len: *mut usize) -> *const u8;
    fn LLVMGetEnumAttributeKindForName(name: *const u8, len: usize) -> c_uint;
    fn LLVMCreateEnumAttribute(context: ContextRef, kind: c_uint, value: u64) -> AttributeRef;
    fn LLVMCreateStringAttribute(context: ContextRef, key: *const u8, key_len: c_uint, value: *const u8, len: c_uint) -> AttributeRef;
    fn LLVMAddAttributeAtIndex(function: Value, index: c_uint, attribute: AttributeRef);
    fn LLVMGetEnumAttributeAtIndex(function: Value, index: c_uint, kind: c_uint) -> AttributeRef;
    fn LLVMGetStringAttributeAtIndex(function: Value, index: c_uint, key: *const u8, len: c_uint) -> AttributeRef;
    fn LLVMGetEnumAttributeValue(attribute: AttributeRef) -> u64;
    fn LLVMGetTypeAttributeValue(attribute: AttributeRef) -> Type;
    fn LLVMGetStringAttributeValue(attribute: AttributeRef, len: *mut c_uint) -> *const u8;
    fn LLVMRemoveEnumAttributeAtIndex(function: Value, index: c_uint, kind: c_uint);
    fn LLVMRemoveStringAttributeAtIndex(function: Value, index: c_uint, key: *const u8, len: c_uint);
    fn LLVMAddCallSiteAttribute(call: Value, index: c_uint, attribute: AttributeRef);
    fn LLVMRemoveCallSiteEnumAttribute(call: Value, index: c_uint, kind: c_uint);
    fn LLVMGetTypeContext(ty: Type) -> ContextRef;
    fn LLVMPrintTypeToString(ty: Type) -> *mut c_char;
    fn LLVMFunctionType(result: Type, params: *const Type, count: c_uint, variadic: Bool) -> Type;
    fn LLVMConstInt(ty: Type, value: u64, sign_extend: Bool) -> Value;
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

/// Reads a string through a getter that returns its length by pointer.
pub(crate) fn text<N: Default + TryInto<usize>>(get: impl FnOnce(*mut N) -> *const u8) -> String {
    let mut len = N::default();
    let start = get(&mut len);
    String::from_utf8_lossy(llvm!(sys::borrow_bytes(start, len.try_into().unwrap_or(0))))
        .into_owned()
}

/// Zero for an attribute that is a string.
pub(super) fn attribute_kind(name: &str) -> c_uint {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr(), name.len()))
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

    /// A call's arguments, or another instruction's operands.
    pub(crate) fn inputs(self) -> Vec<Value> {
        if !self.is(Kind::Call) {
            return self.operands();
        }
        (0..llvm!(LLVMGetNumArgOperands(self))).map(|index| self.operand(index)).collect()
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

    pub(crate) fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self)) != 0
    }

    pub(crate) fn is_kernel(self) -> bool {
        self.is(Kind::Function) && llvm!(LLVMGetFunctionCallConv(self)) == PTX_KERNEL
    }

    /// Makes a kernel an ordinary function.
    pub(crate) fn demote_kernel(self) {
        llvm!(LLVMSetFunctionCallConv(self, 0));
    }

    pub(crate) fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self)) != 0
    }

    pub(crate) fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self)) != 0
    }

    pub(crate) fn is_atomic(self) -> bool {
        [Kind::Fence, Kind::ReadModifyWrite, Kind::CompareExchange]
            .into_iter()
            .any(|kind| self.is(kind))
            || (self.is(Kind::Load) || self.is(Kind::Store))
                && self.ordering() != Ordering::NOT_ATOMIC
    }

    pub(crate) fn is_float_arithmetic(self) -> bool {
        self.is(Kind::Binary) && llvm!(LLVMCanValueUseFastMathFlags(self)) != 0
    }

    pub(crate) fn allow_contraction(self) {
        llvm!(LLVMSetFastMathFlags(self, LLVMGetFastMathFlags(self) | ALLOW_CONTRACT));
    }

    /// The template of the inline assembly that this instruction calls, if it does.
    pub(crate) fn assembly(self) -> Option<String> {
        (self.is(Kind::Call) && self.callee().is(Kind::InlineAsm))
            .then(|| text(|len| llvm!(LLVMGetInlineAsmAsmString(self.callee(), len))))
    }

    pub(crate) fn set_linkage(self, linkage: Linkage) {
        if self.is(Kind::Function) || self.is(Kind::Variable) {
            llvm!(LLVMSetComdat(self, 0));
        }
        llvm!(LLVMSetVisibility(self, 0));
        llvm!(LLVMSetLinkage(self, linkage));
    }

    pub(crate) fn params(self) -> Vec<Value> {
        (0..llvm!(LLVMCountParams(self))).map(|index| llvm!(LLVMGetParam(self, index))).collect()
    }

    pub(crate) fn first_instruction(self) -> Value {
        llvm!(LLVMGetFirstInstruction(LLVMGetFirstBasicBlock(self)))
    }

    pub(crate) fn instructions(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstBasicBlock(self)).non_null();
        std::iter::successors(first, |block| llvm!(LLVMGetNextBasicBlock(*block)).non_null())
            .flat_map(|block| list(llvm!(LLVMGetFirstInstruction(block)), Value::next_instruction))
            .collect()
    }

    pub(crate) fn is_in_block_of(self, other: Value) -> bool {
        llvm!(LLVMGetInstructionParent(self)) == llvm!(LLVMGetInstructionParent(other))
    }

    /// The function that holds this instruction.
    pub(crate) fn function(self) -> Value {
        llvm!(LLVMGetBasicBlockParent(LLVMGetInstructionParent(self)))
    }

    /// Says whether an addition or a truncation may wrap, signed and unsigned.
    pub(crate) fn set_never_wraps(self, never_wraps: bool) {
        llvm!(LLVMSetNUW(self, never_wraps.into()));
        llvm!(LLVMSetNSW(self, never_wraps.into()));
    }

    /// Adds an attribute to a function or a call. `value` is for those that are strings.
    pub(crate) fn add_attribute(self, name: &str, value: &str) {
        let context = self.ty().context();
        let (name_len, value_len) = (name.len() as c_uint, value.len() as c_uint);
        let attribute = match attribute_kind(name) {
            0 => llvm!(LLVMCreateStringAttribute(
                context,
                name.as_ptr(),
                name_len,
                value.as_ptr(),
                value_len
            )),
            kind => llvm!(LLVMCreateEnumAttribute(context, kind, 0)),
        };
        if self.is(Kind::Call) {
            llvm!(LLVMAddCallSiteAttribute(self, FUNCTION_INDEX, attribute));
        } else {
            llvm!(LLVMAddAttributeAtIndex(self, FUNCTION_INDEX, attribute));
        }
    }

    pub(crate) fn string_attribute(self, name: &str) -> Option<String> {
        let len = name.len() as c_uint;
        let attribute =
            llvm!(LLVMGetStringAttributeAtIndex(self, FUNCTION_INDEX, name.as_ptr(), len))
                .non_null()?;
        Some(text(|len| llvm!(LLVMGetStringAttributeValue(attribute, len))))
    }

    /// Removes an attribute from a function or a call.
    pub(crate) fn remove_attribute(self, name: &str) {
        match attribute_kind(name) {
            kind if self.is(Kind::Call) => {
                llvm!(LLVMRemoveCallSiteEnumAttribute(self, FUNCTION_INDEX, kind))
            }
            0 => llvm!(LLVMRemoveStringAttributeAtIndex(
                self,
                FUNCTION_INDEX,
                name.as_ptr(),
                name.len() as c_uint
            )),
            kind => llvm!(LLVMRemoveEnumAttributeAtIndex(self, FUNCTION_INDEX, kind)),
        }
    }

    fn param_attribute(self, param: usize, name: &str) -> Option<AttributeRef> {
        llvm!(LLVMGetEnumAttributeAtIndex(self, param as c_uint + 1, attribute_kind(name)))
            .non_null()
    }

    pub(crate) fn param_has(self, param: usize, attribute: &str) -> bool {
        self.param_attribute(param, attribute).is_some()
    }

    /// The type that a `byval` parameter points to.
    pub(crate) fn param_by_value(self, param: usize) -> Option<Type> {
        Some(llvm!(LLVMGetTypeAttributeValue(self.param_attribute(param, "byval")?)))
    }

    pub(crate) fn param_alignment(self, param: usize) -> Option<u64> {
        Some(llvm!(LLVMGetEnumAttributeValue(self.param_attribute(param, "align")?)))
    }

    pub(crate) fn remove_param_attribute(self, param: usize, name: &str) {
        let (index, kind) = (param as c_uint + 1, attribute_kind(name));
        if self.is(Kind::Call) {
            llvm!(LLVMRemoveCallSiteEnumAttribute(self, index, kind));
        } else {
            llvm!(LLVMRemoveEnumAttributeAtIndex(self, index, kind));
        }
    }
}

impl Type {
    fn context(self) -> ContextRef {
        llvm!(LLVMGetTypeContext(self))
    }

    /// The type of functions that return this one.
    pub(crate) fn function_of(self, params: &[Type]) -> Type {
        llvm!(LLVMFunctionType(self, params.as_ptr(), params.len() as c_uint, 0))
    }

    pub(crate) fn constant(self, value: u64) -> Value {
        llvm!(LLVMConstInt(self, value, 0))
    }

    /// The number of elements, if this is a vector.
    pub(crate) fn lanes(self) -> Option<u32> {
        self.to_string().strip_prefix('<')?.split(' ').next()?.parse().ok()
    }

    /// The element of a vector, or else the type itself.
    pub(crate) fn scalar(self) -> Type {
        if self.lanes().is_some() { self.element() } else { self }
    }

    /// The width, if this is an integer.
    pub(crate) fn bits(self) -> Option<u32> {
        self.to_string().strip_prefix('i')?.parse().ok()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&llvm!(sys::take_message(LLVMPrintTypeToString(*self))))
    }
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
        llvm!(LLVMBuildCall2(
            self.0,
            function.value_type(),
            function,
            args.as_ptr(),
            args.len() as c_uint,
            NO_NAME
        ))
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
