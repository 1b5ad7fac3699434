//! Reads the bitcode in an `.rlib`, which is an `ar` archive. A member is bitcode itself, or, in
//! the standard library, an object file with bitcode in one of its sections.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::ptr;

use crate::module::buffer_of;
use crate::sys::{self, Bool, BufferRef, ContextRef, c_api, c_handles};
use crate::{Context, Error, Module, Result};

c_handles!(BinaryRef, SectionRef);

c_api! {
    fn LLVMCreateBinary(buffer: BufferRef, context: ContextRef, message: *mut *mut c_char) -> BinaryRef;
    fn LLVMDisposeBinary(binary: BinaryRef);
    fn LLVMObjectFileCopySectionIterator(binary: BinaryRef) -> SectionRef;
    fn LLVMObjectFileIsSectionIteratorAtEnd(binary: BinaryRef, section: SectionRef) -> Bool;
    fn LLVMMoveToNextSection(section: SectionRef);
    fn LLVMDisposeSectionIterator(section: SectionRef);
    fn LLVMGetSectionName(section: SectionRef) -> *const c_char;
    fn LLVMGetSectionContents(section: SectionRef) -> *const u8;
    fn LLVMGetSectionSize(section: SectionRef) -> u64;
}

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";
const OBJECT_MAGICS: [&[u8]; 2] = [b"\x7fELF", b"\xcf\xfa\xed\xfe"];
const BITCODE_SECTIONS: [&CStr; 2] = [c".llvmbc", c"__bitcode"];

/// The library's modules, whose functions are read only when the linker takes them.
pub(super) fn modules(context: &Context, rlib: &Path) -> Result<Vec<Module>> {
    let name = rlib.display().to_string();
    let archive = std::fs::read(rlib).map_err(|error| Error::Parse(format!("{name}: {error}")))?;
    let members = members(&archive).ok_or_else(|| Error::Parse(format!("{name} is damaged")))?;
    let mut modules = Vec::new();
    for member in members {
        if member.starts_with(BITCODE_MAGIC) {
            modules.push(context.parse_lazily(member, &name)?);
        } else if OBJECT_MAGICS.iter().any(|magic| member.starts_with(magic))
            && let Some(bitcode) = embedded_bitcode(member)
        {
            modules.push(context.parse_lazily(&bitcode, &name)?);
        }
    }
    Ok(modules)
}

fn members(archive: &[u8]) -> Option<Vec<&[u8]>> {
    let number = |field: &[u8]| str::from_utf8(field).ok()?.trim().parse::<usize>().ok();
    let mut rest = archive.strip_prefix(b"!<arch>\n")?;
    let mut members = Vec::new();
    while let Some((header, after)) = rest.split_at_checked(60) {
        let size = number(&header[48..58])?;
        // BSD's format puts a long name ahead of the content.
        let name_len = header[..16].strip_prefix(b"#1/").map_or(Some(0), number)?;
        members.push(after.get(name_len..size)?);
        rest = after.get(size.next_multiple_of(2)..).unwrap_or_default();
    }
    Some(members)
}

fn embedded_bitcode(object: &[u8]) -> Option<Vec<u8>> {
    let (mut bitcode, mut message) = (None, ptr::null_mut());
    // SAFETY: the iterator lives within the binary, that within the buffer, and each is freed once.
    unsafe {
        let buffer = buffer_of(object, "object");
        if let Some(binary) = LLVMCreateBinary(buffer, ContextRef::NULL, &mut message).non_null() {
            if let Some(section) = LLVMObjectFileCopySectionIterator(binary).non_null() {
                while LLVMObjectFileIsSectionIteratorAtEnd(binary, section) == 0 {
                    let name = LLVMGetSectionName(section);
                    if !name.is_null() && BITCODE_SECTIONS.contains(&CStr::from_ptr(name)) {
                        let size = LLVMGetSectionSize(section) as usize;
                        bitcode =
                            Some(sys::borrow_bytes(LLVMGetSectionContents(section), size).to_vec());
                    }
                    LLVMMoveToNextSection(section);
                }
                LLVMDisposeSectionIterator(section);
            }
            LLVMDisposeBinary(binary);
        }
        sys::take_message(message);
        sys::LLVMDisposeMemoryBuffer(buffer);
    }
    bitcode
}
