// ARGS: --kernel k --grid 1 --block 1 --arg u32[3]=0,1,2 --arg u32[2]=1,2
// EXPECT: 3072 3072
// The atomic load is in a function that is inlined only after read-only parameters are proved.

use core::sync::atomic::{AtomicU32, Ordering};
use oxide_device::kernel;
macro_rules! x4 { ($($t:tt)*) => { $($t)* $($t)* $($t)* $($t)* } }
fn peek(p: &u32, mut x: u32) -> u32 {
    x4!(x4!(x4!(x4!(x4!(x = x.wrapping_add(3););););););
    x ^ unsafe { AtomicU32::from_ptr(p as *const u32 as *mut u32) }.load(Ordering::Relaxed)
}
#[kernel]
pub fn k(flags: &[u32], out: &mut [u32]) {
    out[0] = peek(&flags[1], out[0]);
    out[1] = peek(&flags[2], out[1]);
}
