// ARGS: --kernel k --grid 1 --block 1 --arg u32[8]=1,2,3,4,5,6,7,8 --arg u32:1 --arg u32[2]
// EXPECT: 2 7
// A parameter that is passed by value is local memory, where PTX has no atomics.

use core::sync::atomic::{AtomicU32, Ordering};
use oxide_device::kernel;
#[inline(never)]
fn bump(p: &mut u32) -> u32 {
    unsafe { AtomicU32::from_ptr(p) }.fetch_add(5, Ordering::Relaxed)
}
#[kernel]
pub fn k(mut v: [u32; 8], i: u32, out: &mut [u32]) {
    out[0] = bump(&mut v[i as usize & 7]);
    out[1] = v[1];
}
