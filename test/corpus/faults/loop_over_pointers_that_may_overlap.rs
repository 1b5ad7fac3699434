// ARGS: --kernel k --grid 1 --block 1 --arg u16[3]=1,2,3 --arg u64:3 --arg u16[3]
// EXPECT: 1 2 3
// EXPECT: 2 3 4
// LLVM compares these pointers with `ptrtoaddr` before it vectorises the loop.

use oxide_device::kernel;

#[kernel]
pub fn k(from: *mut u16, n: usize, to: *mut u16) {
    for i in 0..n {
        // SAFETY: both buffers hold `n` elements.
        unsafe { *to.add(i) = (*from.add(i)).wrapping_add(1) }
    }
}
