//! The functions of MLIR's runner libraries that `mlir-opt`'s own lowerings call.

/// The name and the address of each.
pub(crate) fn functions() -> [(&'static str, usize); 3] {
    [
        ("memrefCopy", memref_copy as *const () as usize),
        ("mgpuMemHostRegisterMemRef", host_register as *const () as usize),
        ("mgpuMemHostUnregisterMemRef", host_register as *const () as usize),
    ]
}

/// A kernel on the CPU can reach all of the host's memory as it is.
extern "C" fn host_register(_rank: i64, _descriptor: *const isize, _element_size: i64) {}

#[repr(C)]
struct Unranked {
    rank: usize,
    /// Two pointers, the offset, the sizes and the strides.
    descriptor: *const isize,
}

/// # Safety
/// Both describe memrefs of one shape, whose elements have `size` bytes.
unsafe extern "C" fn memref_copy(size: isize, source: &Unranked, target: &Unranked) {
    // SAFETY: the caller's promise.
    let [from, to] = [source, target]
        .map(|it| unsafe { std::slice::from_raw_parts(it.descriptor, 3 + 2 * it.rank) });
    let sizes = &from[3..][..source.rank];
    for number in 0..sizes.iter().product() {
        let [from, to] = [from, to].map(|fields| {
            let dims = sizes.iter().zip(&fields[3 + sizes.len()..]).rev();
            let (_, place) =
                dims.fold((number, fields[2]), |(rest, place): (isize, _), (size, stride)| {
                    (rest / size, place + rest % size * stride)
                });
            (fields[1] + place * size) as *mut u8
        });
        // SAFETY: each is the address of an element.
        unsafe { std::ptr::copy(from, to, size as usize) };
    }
}
