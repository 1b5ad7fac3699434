//! The attributes of functions, calls and their parameters.

use std::ffi::c_uint;

use super::{Kind, Value, llvm, text};
use crate::sys::{AttributeRef, ContextRef, c_api};

const FUNCTION_INDEX: c_uint = c_uint::MAX;

c_api! {
    fn LLVMGetEnumAttributeKindForName(name: *const u8, len: usize) -> c_uint;
    fn LLVMCreateEnumAttribute(context: ContextRef, kind: c_uint, value: u64) -> AttributeRef;
    fn LLVMCreateStringAttribute(context: ContextRef, key: *const u8, key_len: c_uint, value: *const u8, len: c_uint) -> AttributeRef;
    fn LLVMAddAttributeAtIndex(function: Value, index: c_uint, attribute: AttributeRef);
    fn LLVMGetEnumAttributeAtIndex(function: Value, index: c_uint, kind: c_uint) -> AttributeRef;
    fn LLVMGetStringAttributeAtIndex(function: Value, index: c_uint, key: *const u8, len: c_uint) -> AttributeRef;
    fn LLVMGetStringAttributeValue(attribute: AttributeRef, len: *mut c_uint) -> *const u8;
    fn LLVMRemoveEnumAttributeAtIndex(function: Value, index: c_uint, kind: c_uint);
    fn LLVMRemoveStringAttributeAtIndex(function: Value, index: c_uint, key: *const u8, len: c_uint);
    fn LLVMAddCallSiteAttribute(call: Value, index: c_uint, attribute: AttributeRef);
    fn LLVMRemoveCallSiteEnumAttribute(call: Value, index: c_uint, kind: c_uint);
}

/// Zero for an attribute that is a string.
fn attribute_kind(name: &str) -> c_uint {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr(), name.len()))
}

impl Value {
    /// Whether this function has an attribute that is no string.
    pub(crate) fn has_attribute(self, name: &str) -> bool {
        llvm!(LLVMGetEnumAttributeAtIndex(self, FUNCTION_INDEX, attribute_kind(name)))
            .non_null()
            .is_some()
    }

    pub(crate) fn string_attribute(self, name: &str) -> Option<String> {
        let (key, len) = (name.as_ptr(), name.len() as c_uint);
        let attribute =
            llvm!(LLVMGetStringAttributeAtIndex(self, FUNCTION_INDEX, key, len)).non_null()?;
        Some(text(|len| llvm!(LLVMGetStringAttributeValue(attribute, len))))
    }

    /// Has `always-inline` inline this function, whatever it or its calls asked for.
    pub(crate) fn inline_always(self) {
        if !self.is_declaration() {
            self.calls().into_iter().chain([self]).for_each(|it| it.remove_attribute("noinline"));
            self.add_attribute("alwaysinline", "");
        }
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

    pub(crate) fn remove_param_attribute(self, param: usize, name: &str) {
        let (index, kind) = (param as c_uint + 1, attribute_kind(name));
        if self.is(Kind::Call) {
            llvm!(LLVMRemoveCallSiteEnumAttribute(self, index, kind));
        } else {
            llvm!(LLVMRemoveEnumAttributeAtIndex(self, index, kind));
        }
    }
}
