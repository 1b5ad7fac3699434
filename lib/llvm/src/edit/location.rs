//! Finds the line of the user's source that an instruction came from.

use std::ffi::c_uint;

use oxide_passes::llvm_ir::is_library;
use oxide_runtime::Location;
use rustc_hash::FxHashMap;

use super::{Kind, Value, llvm, text};
use crate::sys::{MetadataRef, c_api};
use crate::{Error, Module};

c_api! {
    fn LLVMDILocationGetLine(location: MetadataRef) -> c_uint;
    fn LLVMDILocationGetColumn(location: MetadataRef) -> c_uint;
    fn LLVMDILocationGetScope(location: MetadataRef) -> MetadataRef;
    fn LLVMDILocationGetInlinedAt(location: MetadataRef) -> MetadataRef;
    fn LLVMInstructionSetDebugLoc(instruction: Value, location: MetadataRef);
    fn LLVMDIScopeGetFile(scope: MetadataRef) -> MetadataRef;
    fn LLVMDIFileGetFilename(file: MetadataRef, len: *mut c_uint) -> *const u8;
}

pub(crate) fn file_of(scope: MetadataRef) -> String {
    let file = llvm!(LLVMDIScopeGetFile(scope)).non_null();
    file.map_or(String::new(), |file| text(|len| llvm!(LLVMDIFileGetFilename(file, len))))
}

impl Module {
    /// Puts each instruction that was inlined from a library at the user's call.
    pub(crate) fn skip_library_locations(&self) {
        let mut is_users = FxHashMap::default();
        for instruction in self.instructions() {
            let users = instruction.frames().find(|&at| {
                let scope = llvm!(LLVMDILocationGetScope(at));
                *is_users.entry(scope).or_insert_with(|| !is_library(&file_of(scope)))
            });
            if let Some(at) = users {
                llvm!(LLVMInstructionSetDebugLoc(instruction, at));
            }
        }
    }
}

impl Value {
    fn frames(self) -> impl Iterator<Item = MetadataRef> {
        let first = self.debug_location().non_null();
        std::iter::successors(first, |at| llvm!(LLVMDILocationGetInlinedAt(*at)).non_null())
    }

    /// The scope of each of this instruction's [`Self::locations`].
    pub(crate) fn scopes(self) -> impl Iterator<Item = MetadataRef> {
        let has_line = |&at: &MetadataRef| llvm!(LLVMDILocationGetLine(at)) != 0;
        self.frames().filter(has_line).map(|at| llvm!(LLVMDILocationGetScope(at)))
    }

    /// This instruction's location, then that of each call through which it was inlined.
    pub(crate) fn locations(self) -> Vec<Location> {
        self.frames()
            .map(|at| Location {
                file: file_of(llvm!(LLVMDILocationGetScope(at))),
                line: llvm!(LLVMDILocationGetLine(at)),
                column: llvm!(LLVMDILocationGetColumn(at)),
            })
            .filter(|location| location.line != 0)
            .collect()
    }

    /// The innermost of those locations that is in the user's code.
    pub(crate) fn user_location(self) -> Option<Location> {
        let locations = self.locations();
        locations.iter().find(|at| !is_library(&at.file)).or(locations.last()).cloned()
    }

    /// An error at this instruction, or at the first one that uses this symbol.
    pub(crate) fn error(self, message: String) -> Error {
        let (mut work, mut locations) = (vec![self], Vec::new());
        while let Some(value) = work.pop() {
            if value.is(Kind::Instruction) {
                locations.extend(value.user_location());
            } else if value == self || value.is(Kind::ConstantExpression) {
                work.extend(value.users());
            }
        }
        let location = locations.into_iter().min();
        Error::Unsupported { location, message }
    }
}
