//! Rust's types and scopes, read from debug information: stable rustc has no other way to tell them.
//!
//! The C API shows a node only as a list of operands, whose order changes between versions. So an
//! operand is found by its tag, but for the scope and the name, which always come second and third.

use std::ffi::{c_int, c_uint, c_void};

use oxide_runtime::Location;

use crate::edit::{Value, llvm, text};
use crate::sys::{ContextRef, MetadataRef, c_api};

c_api! {
    fn LLVMMetadataAsValue(context: ContextRef, metadata: MetadataRef) -> Value;
    fn LLVMValueAsMetadata(value: Value) -> MetadataRef;
    fn LLVMGetValueContext(value: Value) -> ContextRef;
    fn LLVMGetMetadataKind(metadata: MetadataRef) -> c_int;
    fn LLVMGetMDNodeNumOperands(node: Value) -> c_uint;
    fn LLVMGetMDNodeOperands(node: Value, operands: *mut Value);
    fn LLVMGetMDString(string: Value, len: *mut c_uint) -> *const u8;
    fn LLVMGetDINodeTag(node: MetadataRef) -> u16;
    fn LLVMDITypeGetSizeInBits(ty: MetadataRef) -> u64;
    fn LLVMDITypeGetOffsetInBits(ty: MetadataRef) -> u64;
    fn LLVMDITypeGetAlignInBits(ty: MetadataRef) -> u32;
    fn LLVMDISubprogramGetLine(subprogram: MetadataRef) -> c_uint;
    fn LLVMGlobalCopyAllMetadata(symbol: Value, count: *mut usize) -> *mut c_void;
    fn LLVMValueMetadataEntriesGetMetadata(entries: *mut c_void, index: c_uint) -> MetadataRef;
    fn LLVMDisposeValueMetadataEntries(entries: *mut c_void);
}

/// `LLVMMetadataKind`s. All that come later have a DWARF tag.
const TUPLE: c_int = 4;
const GLOBAL_VARIABLE_EXPRESSION: c_int = 7;

// DWARF's tags.
pub(super) const ARRAY: u16 = 0x01;
const ENUMERATION: u16 = 0x04;
const MEMBER: u16 = 0x0d;
pub(super) const POINTER: u16 = 0x0f;
pub(super) const STRUCT: u16 = 0x13;
const SIGNATURE: u16 = 0x15;
pub(super) const UNION: u16 = 0x17;
pub(super) const PRIMITIVE: u16 = 0x24;
const SUBPROGRAM: u16 = 0x2e;
const VARIANTS: u16 = 0x33;
const TYPES: [u16; 6] = [ARRAY, ENUMERATION, POINTER, STRUCT, UNION, PRIMITIVE];

/// A node of debug information.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node(Value);

impl Node {
    fn new(near: Value, metadata: MetadataRef) -> Option<Self> {
        Some(Self(llvm!(LLVMMetadataAsValue(LLVMGetValueContext(near), metadata.non_null()?))))
    }

    pub(super) fn of_function(function: Value) -> Option<Self> {
        Self::new(function, function.subprogram())
    }

    pub(super) fn type_of_variable(variable: Value) -> Option<Self> {
        let mut count = 0;
        let entries = llvm!(LLVMGlobalCopyAllMetadata(variable, &mut count));
        let attached = (0..count as c_uint)
            .filter_map(|at| {
                Self::new(variable, llvm!(LLVMValueMetadataEntriesGetMetadata(entries, at)))
            })
            .find(|node| node.kind() == GLOBAL_VARIABLE_EXPRESSION);
        llvm!(LLVMDisposeValueMetadataEntries(entries));
        (*attached?.operands().first()?)?.base()
    }

    /// The crates and names of the functions that rustc inlined to give `instruction`, from the innermost to
    /// the one that holds it.
    pub(super) fn inlined_functions(instruction: Value) -> Vec<(String, String)> {
        (instruction.scopes())
            .map(|scope| {
                let scope = Self::new(instruction, scope);
                let mut scopes = std::iter::successors(scope, |scope| scope.scope());
                let function = scopes.find(|scope| scope.tag() == SUBPROGRAM);
                [scopes.last(), function].map(|it| it.map(Self::name).unwrap_or_default()).into()
            })
            .collect()
    }

    fn metadata(self) -> MetadataRef {
        llvm!(LLVMValueAsMetadata(self.0))
    }

    fn kind(self) -> c_int {
        llvm!(LLVMGetMetadataKind(self.metadata()))
    }

    /// Zero for what has none.
    pub(super) fn tag(self) -> u16 {
        if self.kind() > GLOBAL_VARIABLE_EXPRESSION {
            llvm!(LLVMGetDINodeTag(self.metadata()))
        } else {
            0
        }
    }

    fn operands(self) -> Vec<Option<Self>> {
        if self.kind() < TUPLE {
            return Vec::new();
        }
        let mut operands = vec![Value::NULL; llvm!(LLVMGetMDNodeNumOperands(self.0)) as usize];
        llvm!(LLVMGetMDNodeOperands(self.0, operands.as_mut_ptr()));
        operands.into_iter().map(|operand| operand.non_null().map(Self)).collect()
    }

    /// The operands after the scope and the name.
    fn parts(self) -> impl Iterator<Item = Self> {
        self.operands().into_iter().skip(3).flatten()
    }

    /// What the lists among those operands hold.
    fn children(self, tag: u16) -> Vec<Self> {
        let lists = self.parts().filter(|part| part.kind() == TUPLE);
        lists.flat_map(Self::operands).flatten().filter(|child| child.tag() == tag).collect()
    }

    fn scope(self) -> Option<Self> {
        *self.operands().get(1)?
    }

    pub(super) fn name(self) -> String {
        let name = self.operands().get(2).copied().flatten();
        name.map(|name| text(|len| llvm!(LLVMGetMDString(name.0, len)))).unwrap_or_default()
    }

    /// Where this subprogram starts.
    pub(super) fn location(self) -> Location {
        let line = llvm!(LLVMDISubprogramGetLine(self.metadata()));
        Location { file: crate::edit::file_of(self.metadata()), line, column: 1 }
    }

    /// The types of this subprogram's parameters.
    pub(super) fn parameter_types(self) -> Option<Vec<Self>> {
        let signature = self.parts().find(|part| part.tag() == SIGNATURE)?;
        let types = signature.parts().find(|part| part.kind() == TUPLE)?;
        types.operands().into_iter().skip(1).collect()
    }

    /// The type of a variable or a member, of an array's elements, or that a pointer points to.
    pub(super) fn base(self) -> Option<Self> {
        self.parts().find(|part| TYPES.contains(&part.tag()))
    }

    pub(super) fn members(self) -> Vec<Self> {
        self.children(MEMBER)
    }

    pub(super) fn size(self) -> u64 {
        llvm!(LLVMDITypeGetSizeInBits(self.metadata())) / 8
    }

    pub(super) fn offset(self) -> u64 {
        llvm!(LLVMDITypeGetOffsetInBits(self.metadata())) / 8
    }

    pub(super) fn align(self) -> u64 {
        match llvm!(LLVMDITypeGetAlignInBits(self.metadata())) / 8 {
            0 if self.tag() == PRIMITIVE => self.size().max(1),
            bytes => bytes.max(1).into(),
        }
    }

    /// Whether this is the generic struct `name` of the crate `krate`.
    pub(super) fn is_struct(self, krate: &str, name: &str) -> bool {
        self.tag() == STRUCT
            && self.name().strip_prefix(name).is_some_and(|rest| rest.starts_with('<'))
            && std::iter::successors(self.scope(), |scope| scope.scope())
                .last()
                .is_some_and(|root| root.name() == krate)
    }

    /// Whether this type is that struct, or holds one by value.
    pub(super) fn holds(self, krate: &str, name: &str) -> bool {
        let mut seen = rustc_hash::FxHashSet::from_iter([self]);
        let mut work = vec![self];
        while let Some(ty) = work.pop() {
            if ty.is_struct(krate, name) {
                return true;
            }
            let variants = ty.children(VARIANTS).into_iter().flat_map(Self::members);
            let members = ty.members().into_iter().chain(variants);
            let parts = members.chain((ty.tag() == ARRAY).then_some(ty)).filter_map(Self::base);
            work.extend(parts.filter(|&part| seen.insert(part)));
        }
        false
    }
}
