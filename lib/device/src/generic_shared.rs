//! Shared arrays that use their function's generics, which `#[kernel]` makes of a `static mut`.

/// The address of the shared variable of type `T` that `Key` stands for.
#[inline(never)]
pub fn shared_address<Key, T>() -> *mut T {
    // Each call in the compiled code gets a variable, so there must be one for each instance.
    crate::__foreign! { safe fn allocate(size: usize, alignment: usize) -> *mut u8 = "shared"; }
    allocate(const { size_of::<T>() }, const { align_of::<T>() }).cast()
}

/// That variable.
///
/// # Safety
/// As for naming a `static mut`.
#[inline(always)]
pub unsafe fn shared<'a, Key, T>() -> &'a mut T {
    // SAFETY: the caller's promise.
    unsafe { &mut *shared_address::<Key, T>() }
}
